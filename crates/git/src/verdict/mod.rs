//! Keeps review records: first as a local draft, then on the governed ref.

mod drafts;
mod locks;
mod placement;
mod store;

use std::path::PathBuf;

pub use drafts::{Draft, Drafts};
pub use locks::{Lease, QUEUE_WAIT, Queue, StatusLock};
pub use placement::{Placement, place};
pub use store::{Base, Durable, Pending, Store};
use swarm_model::{Exit, Stop};

use crate::{Git, GitError};

/// Why a record is not durable.
#[derive(Debug, thiserror::Error)]
pub enum SaveError {
    #[error(transparent)]
    Git(#[from] GitError),
    #[error("another verdict on this issue has held its status lock for {0} s")]
    StatusBusy(u64),
    #[error("the push to {governed} was refused: {words}")]
    Rejected { governed: String, words: String },
    #[error("the push to {0} did not arrive")]
    Lost(String),
    #[error("other machines pushed to {governed} first, {attempts} times in a row")]
    Beaten { governed: String, attempts: u32 },
    #[error("{path} is not on {governed} when it is read back")]
    Missing { governed: String, path: String },
    #[error("no cycle number is left in {0}; remove the file with the highest one")]
    OutOfCycles(String),
}

impl From<SaveError> for Stop {
    fn from(error: SaveError) -> Self {
        const AGAIN: &str = "Run the same command again.";
        const ALLOW: &str = "Allow pushes to it, or set `ref` under `[verdicts]` in .github/swarm.toml.";
        let (exit, code, next) = match &error {
            SaveError::Git(_) => (Exit::Failed, "git", ""),
            SaveError::StatusBusy(_) => (Exit::Busy, "busy", AGAIN),
            SaveError::Rejected { .. } => (Exit::Failed, "rejected", ALLOW),
            SaveError::Lost(_) | SaveError::Beaten { .. } | SaveError::Missing { .. } => {
                (Exit::Failed, "not_durable", AGAIN)
            }
            SaveError::OutOfCycles(_) => (Exit::Failed, "too_large", ""),
        };
        Self::new(exit, code, error.to_string(), next)
    }
}

/// Linked worktrees share this folder, and neither `git add` nor `git clean` reaches it.
fn home(git: &Git) -> PathBuf {
    git.common_dir().join("swarm").join("verdicts")
}
