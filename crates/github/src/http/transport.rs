//! What a platform supplies: one HTTP exchange, and a way to wait.

use std::time::Duration;

use futures_util::future::LocalBoxFuture;
use serde::Deserialize;

/// One exchange. It decodes gzip and uses the proxy variables, but never follows a redirect or resends.
pub trait Transport {
    fn send(&self, request: Request) -> LocalBoxFuture<'_, Result<Response, TransportError>>;
}

/// A stopwatch for pacing. It cannot tell the time of day: that comes from GitHub.
pub trait Clock {
    /// Monotonic time since any fixed moment.
    fn elapsed(&self) -> Duration;
    fn sleep(&self, duration: Duration) -> LocalBoxFuture<'_, ()>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Get,
    Post,
    Put,
    Patch,
    Delete,
}

impl Method {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Get => "GET",
            Self::Post => "POST",
            Self::Put => "PUT",
            Self::Patch => "PATCH",
            Self::Delete => "DELETE",
        }
    }
}

/// Not `Debug`, because the headers hold the token.
pub struct Request {
    pub method: Method,
    pub url: String,
    pub headers: Vec<(&'static str, String)>,
    pub body: Option<String>,
    /// For the whole exchange, the body included.
    pub timeout: Duration,
    /// The largest body to accept, after decoding.
    pub max_bytes: usize,
}

#[derive(Clone, Debug)]
pub struct Response {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Response {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.trim())
    }

    pub(super) fn number(&self, header: &str) -> Option<u64> {
        self.header(header)?.parse().ok()
    }
}

/// Why there is no answer. The client decides from this whether sending again is safe and useful.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum Fault {
    /// No connection was made, so the server saw nothing.
    Unreachable,
    /// The server's certificate is not trusted, so it saw nothing.
    Certificate,
    /// The connection broke or timed out. The server may have acted.
    Interrupted,
    /// The body is past [`Request::max_bytes`].
    TooLarge,
    /// The request cannot be made on this machine, as with a malformed proxy setting.
    Setup,
}

#[derive(Clone, Debug, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct TransportError {
    pub fault: Fault,
    pub message: String,
}

impl TransportError {
    pub fn new(fault: Fault, message: impl Into<String>) -> Self {
        Self { fault, message: message.into() }
    }
}
