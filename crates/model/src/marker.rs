//! Data that rides in a comment unseen: `<!-- swarm-KIND {json} -->`.

use serde::Serialize;
use serde::de::DeserializeOwned;

/// Every marker starts with this.
pub const PREFIX: &str = "<!-- swarm-";

pub fn write(kind: &str, data: &impl Serialize) -> String {
    let json = serde_json::to_string(data).expect("marker data serialises");
    format!("{PREFIX}{kind} {} -->", json.replace('>', "\\u003e"))
}

/// The data of the marker that `text` starts with. One further down may be quoted, so it does not count.
pub fn read<T: DeserializeOwned>(kind: &str, text: &str) -> Option<T> {
    let rest = text.trim_start().strip_prefix("<!--")?.trim_start().strip_prefix("swarm-")?.strip_prefix(kind)?;
    serde_json::from_slice(rest.split_once("-->")?.0.as_bytes()).ok()
}
