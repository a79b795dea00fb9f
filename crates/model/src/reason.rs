//! Why something stopped, or was handed to a person.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A stable code for programs, and the cause and the next step for people. Both texts are plain text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reason {
    pub code: String,
    pub message: String,
    pub next: String,
}

impl Reason {
    pub fn new(code: &str, message: impl Into<String>, next: impl Into<String>) -> Self {
        Self { code: code.into(), message: message.into(), next: next.into() }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.message.fmt(f)
    }
}

/// The reason why an issue now needs a person.
pub type Handoff = Reason;

/// How a command ended. The values are its exit codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Exit {
    Done = 0,
    /// It failed, or could not find out.
    Failed = 1,
    /// Bad usage or configuration.
    Usage = 2,
    Refused = 3,
    /// Somebody else holds the issue.
    Lost = 4,
    /// This generation no longer holds the issue.
    Superseded = 5,
    Busy = 6,
}

/// Any ending but [`Exit::Done`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, thiserror::Error)]
#[error("{reason}")]
pub struct Stop {
    #[serde(skip)]
    pub exit: Exit,
    /// Boxed, because nearly every function returns a `Result` that must have room for it.
    #[serde(flatten)]
    pub reason: Box<Reason>,
}

impl Stop {
    pub fn new(exit: Exit, code: &str, message: impl Into<String>, next: impl Into<String>) -> Self {
        Self { exit, reason: Reason::new(code, message, next).into() }
    }

    pub fn failed(code: &str, message: impl Into<String>, next: impl Into<String>) -> Self {
        Self::new(Exit::Failed, code, message, next)
    }

    pub fn usage(code: &str, message: impl Into<String>, next: impl Into<String>) -> Self {
        Self::new(Exit::Usage, code, message, next)
    }

    pub fn refused(code: &str, message: impl Into<String>, next: impl Into<String>) -> Self {
        Self::new(Exit::Refused, code, message, next)
    }
}

/// A bare reason is a refusal.
impl From<Reason> for Stop {
    fn from(reason: Reason) -> Self {
        Self { exit: Exit::Refused, reason: reason.into() }
    }
}

impl From<crate::config::ConfigError> for Stop {
    fn from(error: crate::config::ConfigError) -> Self {
        Self::usage("bad_config", error.to_string(), "Fix the file on the default branch.")
    }
}
