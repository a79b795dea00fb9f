//! The parsers' own WASM module. It is large, so the Actions load it only when two blobs differ.

use wasm_bindgen::prelude::wasm_bindgen;

/// See [`swarm_syntax::equivalent`].
#[wasm_bindgen]
pub fn equivalent(path: &str, old_bytes: &[u8], new_bytes: &[u8]) -> bool {
    swarm_syntax::equivalent(path, old_bytes, new_bytes)
}
