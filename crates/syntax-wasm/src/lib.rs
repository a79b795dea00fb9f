//! The parsers' own WASM module. It is large, so the Actions load it only when they need it.

use wasm_bindgen::prelude::wasm_bindgen;

/// See [`swarm_syntax::equivalent`].
#[wasm_bindgen]
pub fn equivalent(path: &str, old_bytes: &[u8], new_bytes: &[u8]) -> bool {
    swarm_syntax::equivalent(path, old_bytes, new_bytes)
}

/// See [`swarm_syntax::unquoted_html`].
#[wasm_bindgen(js_name = unquotedHtml)]
pub fn unquoted_html(markdown: &str) -> String {
    swarm_syntax::unquoted_html(markdown)
}
