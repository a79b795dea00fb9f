//! What can go wrong with a request, and what a person can do about it.

use serde_json::Value;
use swarm_model::{Span, Timestamp};

use super::{Fault, GraphqlError, Response, TransportError};

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// No answer. `request` reads like `GET /repos/o/r`.
    #[error("{request} got no answer: {cause}")]
    Transport { request: String, cause: TransportError },
    /// An answer that is not a success.
    #[error("{request} failed with HTTP {status}: {message}")]
    Status {
        request: String,
        status: u16,
        message: String,
        /// What GitHub says that the token needs, such as `issues=write`.
        permissions: Option<String>,
        /// The organization wants the token authorized for single sign-on.
        sso: bool,
    },
    /// Errors inside an HTTP 200.
    #[error("GitHub's GraphQL API answered: {}", summarize(.0))]
    Graphql(Vec<GraphqlError>),
    /// A rate limit that lasts longer than the client may wait. GitHub did not act.
    #[error("GitHub's rate limit holds for another {wait}")]
    RateLimited { wait: Span, reset: Option<Timestamp> },
    /// A URL or token that cannot be used. Nothing was sent.
    #[error("{0}")]
    Setup(String),
    /// An answer that cannot be read.
    #[error("unexpected answer from GitHub: {0}")]
    Unexpected(String),
}

const NOT_FOUND: &str = "check the name or number, and that the token has access to the repository: \
                         GitHub reports what a token cannot see as not found";
const FORBIDDEN: &str = "give the token write access to the repository's contents, issues, pull requests and \
                         commit statuses (in a workflow, under `permissions:`)";

impl Error {
    pub(super) fn from_status(request: &str, response: &Response, message: String) -> Self {
        Self::Status {
            request: request.to_owned(),
            status: response.status,
            message,
            permissions: response.header("x-accepted-github-permissions").filter(|p| !p.is_empty()).map(str::to_owned),
            sso: response.header("x-github-sso").is_some_and(|value| value.starts_with("required")),
        }
    }

    /// The HTTP status of a refusal.
    pub fn status(&self) -> Option<u16> {
        match self {
            Self::Status { status, .. } => Some(*status),
            _ => None,
        }
    }

    /// Whether GitHub refused for lack of permission, through either API. Rate limits are never this.
    pub fn is_forbidden(&self) -> bool {
        self.status() == Some(403) || self.has_kind("FORBIDDEN") || self.has_kind("INSUFFICIENT_SCOPES")
    }

    /// Whether it holds a GraphQL error of this type.
    pub fn has_kind(&self, kind: &str) -> bool {
        matches!(self, Self::Graphql(errors) if errors.iter().any(|error| error.kind.as_deref() == Some(kind)))
    }

    /// The next step for whoever reads the error.
    pub fn hint(&self) -> Option<String> {
        let hint = match self {
            Self::Transport { cause, .. } => match cause.fault {
                Fault::Certificate => {
                    "if a proxy or your server uses a private certificate authority, name its PEM file in \
                     SSL_CERT_FILE (for an Action, in NODE_EXTRA_CA_CERTS)"
                }
                Fault::Unreachable => "check the network, GITHUB_API_URL, and HTTPS_PROXY if you use a proxy",
                Fault::Interrupted => "run the command again: it is safe to repeat",
                Fault::TooLarge | Fault::Setup => return None,
            },
            Self::Status { status: 401, .. } => {
                "the token is wrong, expired or revoked: run `gh auth login`, or put a new one in GH_TOKEN \
                 (for an Action, in its `token` input)"
            }
            Self::Status { sso: true, .. } => {
                "authorize the token for the organization's single sign-on, in the token's settings on GitHub"
            }
            Self::Status { status: 403, permissions: Some(needed), .. } => {
                let needed = needed.replace('=', ": ").replace('_', "-").replace(';', " or");
                return Some(format!("give the token `{needed}` (in a workflow, under `permissions:`)"));
            }
            Self::Status { status: 404, .. } => NOT_FOUND,
            Self::Status { status: 407, .. } => "put the proxy's user name and password in HTTPS_PROXY",
            Self::Status { status: 500.., .. } => "GitHub is having trouble; try again in a few minutes",
            Self::RateLimited { reset: Some(reset), .. } => return Some(format!("try again after {reset}")),
            Self::RateLimited { wait, .. } => return Some(format!("try again in {wait}")),
            _ if self.is_forbidden() => FORBIDDEN,
            _ if self.has_kind("NOT_FOUND") => NOT_FOUND,
            _ => return None,
        };
        Some(hint.to_owned())
    }
}

fn summarize(errors: &[GraphqlError]) -> String {
    match errors {
        [] => "an error with no message".to_owned(),
        [only] => only.message.clone(),
        [first, rest @ ..] => format!("{} (and {} more)", first.message, rest.len()),
    }
}

/// A failed answer's explanation on one line: GitHub's message with its details, or else the start of the body.
pub(super) fn explanation(body: &str) -> String {
    const MAX_CHARS: usize = 400;
    let json: Value = serde_json::from_slice(body.as_bytes()).unwrap_or_default();
    let mut parts = vec![json["message"].as_str().unwrap_or(body).to_owned()];
    for detail in json["errors"].as_array().into_iter().flatten() {
        parts.push(match detail.as_str().or(detail["message"].as_str()) {
            Some(message) => message.to_owned(),
            None => [&detail["field"], &detail["code"]].map(|part| part.as_str().unwrap_or_default()).join(" "),
        });
    }
    let line = parts.join(": ").split_whitespace().collect::<Vec<_>>().join(" ");
    if line.is_empty() {
        return "no explanation".to_owned();
    }
    line.chars().filter(|c| !c.is_control()).take(MAX_CHARS).collect()
}
