//! Why something was refused or handed to a person.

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
