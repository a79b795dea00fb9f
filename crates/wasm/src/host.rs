//! What Node lends the module (`host` in actions/main.cjs), and the client's transport and clock on top of it.

use std::cell::OnceCell;
use std::time::Duration;

use futures_util::future::LocalBoxFuture;
use js_sys::{Promise, Uint8Array};
use serde::{Deserialize, Serialize};
use swarm_github::http::{Clock, Fault, Request, Response, Transport, TransportError};
use swarm_model::Parsers;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

#[wasm_bindgen]
extern "C" {
    #[derive(Clone)]
    pub type Host;

    #[wasm_bindgen(method)]
    fn env(this: &Host, name: &str) -> Option<String>;
    #[wasm_bindgen(method, catch)]
    pub fn read(this: &Host, path: &str) -> Result<String, js_sys::Error>;
    #[wasm_bindgen(method, catch)]
    pub fn append(this: &Host, path: &str, text: &str) -> Result<(), js_sys::Error>;
    /// Raw standard output, which the runner reads for commands. Only [`crate::log`] makes text for it.
    #[wasm_bindgen(method)]
    pub fn print(this: &Host, text: &str);
    #[wasm_bindgen(method)]
    pub fn exit(this: &Host, status: u8);
    #[wasm_bindgen(method)]
    fn equivalent(this: &Host, path: &str, old: &[u8], new: &[u8]) -> bool;

    #[wasm_bindgen(method, js_name = unquotedHtml)]
    fn unquoted_html(this: &Host, markdown: &str) -> String;

    #[wasm_bindgen(method, js_name = send)]
    fn exchange(this: &Host, request: JsValue) -> Promise;
    #[wasm_bindgen(method)]
    fn uptime(this: &Host) -> f64;
    #[wasm_bindgen(method, js_name = sleep)]
    fn timer(this: &Host, milliseconds: f64) -> Promise;
}

impl Host {
    /// Calls into the other module.
    pub fn parsers(&self) -> Parsers {
        thread_local!(static HOST: OnceCell<Host> = const { OnceCell::new() });
        fn host() -> Host {
            HOST.with(|host| host.get().cloned().expect("it is set below"))
        }
        HOST.with(|host| drop(host.set(self.clone())));
        Parsers {
            equivalent: |path, old, new| host().equivalent(path, old, new),
            unquoted_html: |markdown| host().unquoted_html(markdown),
        }
    }

    /// An environment variable, trimmed. The runner sets an input that was left out to the empty string.
    pub fn variable(&self, name: &str) -> Option<String> {
        self.env(name).map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct JsRequest {
    method: &'static str,
    url: String,
    headers: Vec<(&'static str, String)>,
    body: Option<String>,
    timeout_ms: f64,
    max_bytes: usize,
}

#[derive(Deserialize)]
struct JsResponse {
    status: u16,
    headers: Vec<(String, String)>,
    /// Kept as it is, to be copied in one piece.
    #[serde(with = "serde_wasm_bindgen::preserve")]
    body: Uint8Array,
}

impl Transport for Host {
    fn send(&self, request: Request) -> LocalBoxFuture<'_, Result<Response, TransportError>> {
        let Request { method, url, headers, body, timeout, max_bytes } = request;
        let request =
            JsRequest { method: method.as_str(), url, headers, body, timeout_ms: milliseconds(timeout), max_bytes };
        let malformed = |error: serde_wasm_bindgen::Error| TransportError::new(Fault::Interrupted, error.to_string());
        Box::pin(async move {
            match JsFuture::from(self.exchange(serde_wasm_bindgen::to_value(&request).map_err(malformed)?)).await {
                Ok(response) => {
                    let JsResponse { status, headers, body } =
                        serde_wasm_bindgen::from_value(response).map_err(malformed)?;
                    Ok(Response { status, headers, body: body.to_vec() })
                }
                Err(failure) => Err(serde_wasm_bindgen::from_value(failure).unwrap_or_else(malformed)),
            }
        })
    }
}

impl Clock for Host {
    fn elapsed(&self) -> Duration {
        Duration::from_secs_f64(self.uptime())
    }

    fn sleep(&self, duration: Duration) -> LocalBoxFuture<'_, ()> {
        Box::pin(async move {
            JsFuture::from(self.timer(milliseconds(duration))).await.expect("a timer does not fail");
        })
    }
}

fn milliseconds(duration: Duration) -> f64 {
    (duration.as_secs_f64() * 1000.0).ceil()
}
