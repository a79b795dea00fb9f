//! The verdict queue and the status locks.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::Duration;

use swarm_model::IssueNumber;

use super::{SaveError, home};
use crate::lock::acquire;
use crate::{Git, GitError, Result};

/// How long a save waits in line.
pub const QUEUE_WAIT: Duration = Duration::from_secs(10);

/// The one line in which all of a checkout's verdict saves wait. The command owns it; the store is never given it.
pub struct Queue {
    home: PathBuf,
}

/// Proof of being at the front of the queue, until it is dropped. Only [`Queue::wait`] makes one:
///
/// ```compile_fail
/// let lease = swarm_git::verdict::Lease { _lock: todo!(), index: todo!() };
/// ```
pub struct Lease {
    _lock: File,
    index: PathBuf,
}

impl Queue {
    pub fn of(git: &Git) -> Self {
        Self { home: home(git) }
    }

    /// `None` if the queue is still busy after [`QUEUE_WAIT`]. A save waits once, so this consumes the queue.
    pub async fn wait(self) -> Result<Option<Lease>> {
        let lock = acquire(&self.home.join("queue.lock"), QUEUE_WAIT).await?;
        Ok(lock.map(|lock| Lease { _lock: lock, index: self.home.join("index") }))
    }
}

impl Lease {
    /// A folder for the holder's private index, without what a killed holder left there.
    pub(super) fn scratch(&self) -> Result<tempfile::TempDir> {
        // The git process of a killed holder may still be at work, so each holder also gets a new name.
        let _ = fs::remove_dir_all(&self.index);
        fs::create_dir_all(&self.index)
            .and_then(|()| tempfile::tempdir_in(&self.index))
            .map_err(GitError::file(&self.index))
    }
}

/// Guards one issue's drafts and events. It is never held while waiting for the queue, or while git runs.
pub struct StatusLock {
    _lock: File,
}

impl StatusLock {
    /// Long enough for every save in a full queue to post its event first.
    pub const WAIT: Duration = Duration::from_secs(60);

    pub async fn acquire(git: &Git, issue: IssueNumber, limit: Duration) -> Result<Self, SaveError> {
        let lock = acquire(&home(git).join(format!("status-{issue}.lock")), limit).await?;
        lock.map(|lock| Self { _lock: lock }).ok_or(SaveError::StatusBusy(limit.as_secs()))
    }
}
