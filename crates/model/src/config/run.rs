//! The `[run]` and `[agents.NAME]` tables.

use std::num::NonZeroUsize;

use serde::Deserialize;

use crate::{AgentName, Span};

/// How `swarm run` works. Its options override these.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct RunConfig {
    /// The agents that share the slots. Empty: every `[agents.NAME]` table, or else every preset that is on PATH.
    pub agents: Vec<AgentName>,
    /// How many agents one launcher runs at once.
    pub slots: NonZeroUsize,
    /// How long one run may take, with its set-up. It must be under `stale_after`; unset, it is two thirds of that.
    pub time_limit: Option<Span>,
    /// A program and its arguments, run in each new worktree before the agent, such as `["npm", "ci"]`.
    pub setup: Vec<String>,
    /// How long an agent that is out of quota gets no work.
    pub cool_down: Span,
    /// Templates that replace the built-in briefs.
    pub briefs: BriefsConfig,
}

impl Default for RunConfig {
    fn default() -> Self {
        Self {
            agents: Vec::new(),
            slots: const { NonZeroUsize::new(4).expect("it is not zero") },
            time_limit: None,
            setup: Vec::new(),
            cool_down: Span::minutes(15),
            briefs: BriefsConfig::default(),
        }
    }
}

/// Paths of brief templates on the default branch.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct BriefsConfig {
    /// The template for a first attempt at an issue.
    pub build: Option<String>,
    /// The template for answering blocking findings.
    pub amend: Option<String>,
    /// The template for mending red checks or a conflict.
    pub repair: Option<String>,
    /// The template for a peer review.
    pub review: Option<String>,
}

/// One agent's command line. A key that is left out keeps the preset's value.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct AgentConfig {
    /// The program and its arguments. It runs in the worktree, with the brief on stdin.
    pub command: Option<Vec<String>>,
    /// The same for a peer review: read-only, with the answer as plain text on stdout. Unset, it is `command`.
    pub review_command: Option<Vec<String>>,
    /// Phrases, besides the usual ones, that mean "out of quota" at the end of a failed run's output.
    pub quota_phrases: Option<Vec<String>>,
    /// Variables that it gets although they look like GitHub credentials. Swarm's own token is never passed.
    pub pass_env: Option<Vec<String>>,
}
