//! The one place that runs git. Nothing here prompts, and no error holds a credential.

mod checkout;
mod command;
mod diff;
mod error;
mod lock;
mod push;
mod remote;
mod remote_url;
pub mod verdict;
pub mod worktree;

pub use checkout::Git;
pub use command::{Command, INHERITED_LOCATION, Output};
pub use error::{GitError, Result};
pub use push::Pushed;
pub use remote::Remote;
pub use remote_url::RemoteUrl;
