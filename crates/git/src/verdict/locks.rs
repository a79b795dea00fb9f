//! The verdict queue and the status locks. They are the operating system's, so they end with their process.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{io, thread};

use swarm_model::IssueNumber;
use tokio::sync::oneshot;

use super::{SaveError, home};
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

/// The file is never deleted: a waiter would be left holding a lock that nobody else can see.
pub(crate) async fn acquire(path: &Path, limit: Duration) -> Result<Option<File>> {
    let attempt = async {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        let file = File::options().create(true).write(true).truncate(false).open(path)?;
        match file.try_lock() {
            Ok(()) => return Ok(Some(file)),
            Err(TryLockError::Error(error)) => return Err(error),
            Err(TryLockError::WouldBlock) => {}
        }
        // A blocked thread gets the lock the moment that it is free. If the wait is over by then, it drops it.
        let (sender, receiver) = oneshot::channel();
        thread::Builder::new().spawn(move || drop(sender.send(file.lock().map(|()| file))))?;
        match tokio::time::timeout(limit, receiver).await {
            Ok(locked) => locked.map_err(io::Error::other)?.map(Some),
            Err(_elapsed) => Ok(None),
        }
    };
    attempt.await.map_err(GitError::file(path))
}
