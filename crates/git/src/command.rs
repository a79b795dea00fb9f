//! One git process.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use swarm_model::{Sha, text};
use tokio::io::AsyncWriteExt;

use crate::{GitError, Result};

const QUIET_AND_STABLE: [(&str, &str); 7] = [
    ("LC_ALL", "C"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("GIT_ASKPASS", ""),
    ("GCM_INTERACTIVE", "never"),
    // ssh opens the terminal by itself, unless it is made to ask a program.
    ("SSH_ASKPASS", "false"),
    ("SSH_ASKPASS_REQUIRE", "force"),
    ("GIT_OPTIONAL_LOCKS", "0"),
];

/// Set when a git hook or alias starts us. They would aim every command at that one worktree.
pub const INHERITED_LOCATION: [&str; 5] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX"];

/// A git command that has not run yet. Dropping its future kills the process.
#[must_use]
pub struct Command {
    process: tokio::process::Command,
    args: Vec<OsString>,
    stdin: Option<Vec<u8>>,
    timeout: Option<Duration>,
    secrets: Vec<String>,
}

/// What a finished command said.
#[derive(Debug)]
pub struct Output {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: Vec<u8>,
    /// Printable, and without credentials.
    pub stderr: String,
    command: String,
}

impl Command {
    pub(crate) fn new(dir: &Path, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        let mut process = tokio::process::Command::new("git");
        process.arg("-C").arg(dir).envs(QUIET_AND_STABLE).kill_on_drop(true);
        for name in INHERITED_LOCATION {
            process.env_remove(name);
        }
        Self { process, args: Vec::new(), stdin: None, timeout: None, secrets: Vec::new() }.args(args)
    }

    pub fn arg(self, arg: impl AsRef<OsStr>) -> Self {
        self.args([arg])
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.args.extend(args.into_iter().map(|arg| arg.as_ref().to_owned()));
        self
    }

    /// Overrides one setting for this command.
    pub fn config(mut self, key: &str, value: &str) -> Self {
        self.process.arg("-c").arg(format!("{key}={value}"));
        self
    }

    /// Like [`Self::config`], for one value that must stay out of the process list.
    pub(crate) fn secret_config(mut self, key: &str, value: &str) -> Self {
        self.process.arg(format!("--config-env={key}=SWARM_GIT_SECRET"));
        self.env("SWARM_GIT_SECRET", value)
    }

    /// Keeps `secret` out of the error output.
    pub(crate) fn hide(mut self, secret: &str) -> Self {
        self.secrets.extend((!secret.is_empty()).then(|| secret.to_owned()));
        self
    }

    /// Runs none of the user's hooks.
    pub fn without_hooks(self) -> Self {
        self.config("core.hooksPath", "/dev/null").config("core.fsmonitor", "")
    }

    pub fn stdin(mut self, input: impl Into<Vec<u8>>) -> Self {
        self.stdin = Some(input.into());
        self
    }

    pub fn env(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.process.env(name, value);
        self
    }

    pub fn env_remove(mut self, name: impl AsRef<OsStr>) -> Self {
        self.process.env_remove(name);
        self
    }

    pub fn timeout(mut self, limit: Duration) -> Self {
        self.timeout = Some(limit);
        self
    }

    /// Runs it. Any exit code is a result.
    pub async fn output(mut self) -> Result<Output> {
        let command = self.args.first().map(|name| name.to_string_lossy().into_owned()).unwrap_or_default();
        let stdin = if self.stdin.is_some() { Stdio::piped() } else { Stdio::null() };
        self.process.args(&self.args).stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = self.process.spawn().map_err(GitError::Start)?;
        let pipe = child.stdin.take();
        let feed = async {
            if let (Some(mut pipe), Some(input)) = (pipe, &self.stdin) {
                // If git stops reading, its exit code says why.
                let _ = pipe.write_all(input).await;
            }
        };
        let run = async { tokio::join!(feed, child.wait_with_output()).1 };
        let finished = match self.timeout {
            Some(limit) => tokio::time::timeout(limit, run)
                .await
                .map_err(|_| GitError::TimedOut { command: command.clone(), limit })?,
            None => run.await,
        };
        let output = finished.map_err(GitError::Start)?;
        let stderr = redact(&String::from_utf8_lossy(&output.stderr), &self.secrets);
        Ok(Output { code: output.status.code(), stdout: output.stdout, stderr, command })
    }

    /// Its output, if it exits with 0.
    pub async fn bytes(self) -> Result<Vec<u8>> {
        Ok(self.output().await?.checked()?.stdout)
    }

    /// Its output without the final line breaks, if it exits with 0.
    pub async fn text(self) -> Result<String> {
        Ok(self.output().await?.checked()?.text())
    }

    /// The object id that it prints.
    pub async fn sha(self) -> Result<Sha> {
        self.text().await?.parse().map_err(GitError::Unreadable)
    }

    /// The same, or `None` where git says by exit code 1 that there is no such object.
    pub(crate) async fn sha_if_any(self) -> Result<Option<Sha>> {
        let output = self.output().await?;
        if output.code == Some(1) {
            return Ok(None);
        }
        output.checked()?.text().parse().map(Some).map_err(GitError::Unreadable)
    }

    /// Git's yes (0) or no (1). Any other exit is an error, because unknown is not no.
    pub async fn succeeds(self) -> Result<bool> {
        let output = self.output().await?;
        if output.code == Some(1) { Ok(false) } else { output.checked().map(|_| true) }
    }
}

impl Output {
    pub fn success(&self) -> bool {
        self.code == Some(0)
    }

    /// Standard output without the final line breaks.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.stdout).trim_end_matches('\n').to_owned()
    }

    pub fn checked(self) -> Result<Self> {
        if self.success() { Ok(self) } else { Err(self.into_error()) }
    }

    pub fn into_error(self) -> GitError {
        let message = match (self.stderr.is_empty(), self.code) {
            (false, _) => self.stderr,
            (true, Some(code)) => format!("exit code {code}"),
            (true, None) => "it was killed".into(),
        };
        GitError::Failed { command: self.command, message }
    }

    pub(crate) fn says_any(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.stderr.contains(phrase))
    }
}

/// Removes `secrets`, and the user and password of every URL.
fn redact(message: &str, secrets: &[String]) -> String {
    let message = secrets.iter().fold(message.to_owned(), |message, secret| message.replace(secret, "***"));
    let mut pieces = message.split("://");
    let mut safe = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let authority = piece.split(['/', ' ', '\n']).next().unwrap_or_default();
        safe.push_str("://");
        safe.push_str(&piece[authority.rfind('@').map_or(0, |at| at + 1)..]);
    }
    text::printable(safe.trim())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_never_reach_a_message() {
        let message = "fatal: 'https://me:p@ss@host/o/r@1' and http://tok@host said s3cret\n";
        assert_eq!(redact(message, &["s3cret".into()]), "fatal: 'https://host/o/r@1' and http://host said ***");
    }
}
