//! File locks. They are the operating system's, so they end with their process.

use std::fs::{self, File, TryLockError};
use std::path::Path;
use std::time::Duration;
use std::{io, thread};

use tokio::sync::oneshot;

use crate::{GitError, Result};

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
