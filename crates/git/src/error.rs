//! Why git could not do something.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub type Result<T, E = GitError> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum GitError {
    #[error("cannot run git ({0}); install git 2.31 or later and put it on PATH")]
    Start(io::Error),
    #[error("`git {command}` failed: {message}")]
    Failed { command: String, message: String },
    #[error("`git {command}` did not finish within {} s; check the connection and try again", limit.as_secs())]
    TimedOut { command: String, limit: Duration },
    #[error("git gave an answer that cannot be read: {0}")]
    Unreadable(String),
    #[error("the repository's address is not an http or https URL; check the server settings")]
    BadServerUrl,
    #[error("cannot use {}: {cause}", path.display())]
    File { path: PathBuf, cause: io::Error },
}

impl GitError {
    /// For `map_err`, on an operation on `path`.
    pub fn file(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::File { path: path.into(), cause }
    }
}

impl From<GitError> for swarm_model::Stop {
    fn from(error: GitError) -> Self {
        Self::failed("git", error.to_string(), "")
    }
}
