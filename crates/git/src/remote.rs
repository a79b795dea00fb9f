//! The repository on the server: how it is reached, and reading from it.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use swarm_model::{RepoName, Sha};
use url::Url;

use crate::{Command, Git, GitError, Output, RemoteUrl, Result};

/// Long enough for a large transfer. A connection that falls silent ends sooner.
const TRANSFER_LIMIT: Duration = Duration::from_secs(15 * 60);
const SILENT_SECONDS: &str = "60";

/// What git says when neither the URL nor a credential helper has a password.
const NO_PASSWORD: [&str; 3] = ["could not read Username", "could not read Password", "unable to get password"];

/// What git says when the server does not let these credentials in. A private repository is "not found".
const NOT_LET_IN: [&str; 6] = [
    "Authentication failed",
    "returned error: 401",
    "returned error: 403",
    "Repository not found",
    "' not found",
    "Could not read from remote repository",
];

/// One repository on its server. It has no `Debug`, because it holds the token.
#[derive(Clone)]
pub struct Remote {
    pub(crate) git: Git,
    /// The checkout's remote that points at the repository.
    name: Option<String>,
    pub(crate) url: String,
    pub(crate) token: String,
    /// The user's own credentials have failed once, so they are not tried again.
    needs_token: Arc<AtomicBool>,
}

impl Git {
    /// Reaches `repo` through the remote that points at it, or else by its own URL on the server of `web_url`.
    pub async fn remote(&self, repo: &RepoName, web_url: &str, token: &str) -> Result<Remote> {
        let server = Url::parse(web_url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let origin = server.ok_or(GitError::BadServerUrl)?.origin().ascii_serialization();
        let url = format!("{origin}/{repo}.git");
        let wanted = RemoteUrl::parse("", &url);
        // A remote may push somewhere else than it fetches from, so all its addresses must agree.
        let name = (self.remote_addresses().await?.chunk_by(|a, b| a.name == b.name))
            .find(|addresses| addresses.iter().all(|address| address.same_place(&wanted)))
            .map(|addresses| addresses[0].name.clone());
        Ok(Remote { git: self.clone(), name, url, token: token.into(), needs_token: Arc::default() })
    }
}

impl Remote {
    /// The same server and credentials, from another worktree of the same checkout.
    pub fn in_worktree(&self, git: &Git) -> Self {
        Self { git: git.clone(), ..self.clone() }
    }

    /// Downloads the objects of full ref names or commit ids. No ref is written, so any number can run at once.
    pub async fn fetch(&self, wanted: &[impl AsRef<str>]) -> Result<()> {
        self.fetch_with(wanted, |fetch| fetch.config("fetch.negotiationAlgorithm", "skipping")).await
    }

    /// Like [`Self::fetch`], for a history that shares nothing with the code. It saves the round trips that
    /// look for common commits: only `known`, which the checkout must have, is offered.
    pub async fn fetch_unrelated(&self, wanted: &[impl AsRef<str>], known: Option<&Sha>) -> Result<()> {
        self.fetch_with(wanted, |fetch| match known {
            Some(known) => fetch.arg(format!("--negotiation-tip={known}")),
            None => fetch.config("fetch.negotiationAlgorithm", "noop"),
        })
        .await
    }

    async fn fetch_with(&self, wanted: &[impl AsRef<str>], negotiate: impl Fn(Command) -> Command) -> Result<()> {
        if wanted.is_empty() {
            return Ok(());
        }
        let lines: String = wanted.iter().map(|name| format!("{}\n", name.as_ref())).collect();
        let fetch = |target: &str| {
            negotiate(self.git.command(["fetch", "--quiet", "--stdin", "--refmap=", "--no-write-fetch-head"]))
                .args(["--no-tags", "--no-prune", "--no-recurse-submodules", "--no-auto-gc"])
                .args(["--no-write-commit-graph", "--", target])
                .stdin(lines.as_str())
        };
        self.run(fetch).await?.checked().map(drop)
    }

    /// The values of those of these full ref names that exist.
    pub async fn list(&self, names: &[impl AsRef<str>]) -> Result<BTreeMap<String, Sha>> {
        let names: Vec<&str> = names.iter().map(AsRef::as_ref).collect();
        if names.is_empty() {
            return Ok(BTreeMap::new());
        }
        // Git filters by name on this side; `--heads` is the one filter that it asks the server to apply.
        let only_branches = names.iter().all(|name| name.starts_with("refs/heads/")).then_some("--heads");
        let list = |target: &str| self.git.command(["ls-remote"]).args(only_branches).args(["--", target]).args(&names);
        let listing = self.run(list).await?.checked()?.text();
        (listing.lines().filter_map(|line| line.split_once('\t')))
            .filter(|(_, name)| names.contains(name))
            .map(|(sha, name)| Ok((name.to_owned(), sha.parse().map_err(GitError::Unreadable)?)))
            .collect()
    }

    /// The remote's name, or else the repository's URL.
    pub(crate) fn target(&self) -> &str {
        self.name.as_deref().unwrap_or(&self.url)
    }

    /// Runs a network command with the user's own credentials, and with the token if those are not let in.
    pub(crate) async fn run(&self, command: impl Fn(&str) -> Command) -> Result<Output> {
        if !self.needs_token.load(Ordering::Relaxed) {
            let output = self.guarded(command(self.target())).output().await?;
            if output.success() || self.token.is_empty() || !is_shut_out(&output) {
                return Ok(output);
            }
            self.needs_token.store(true, Ordering::Relaxed);
        }
        self.with_token(self.guarded(command(&self.url))).output().await
    }

    /// Like [`Self::run`], for a command that always needs credentials. Git would first ask without them; sending a
    /// known password at once saves that round trip.
    pub(crate) async fn run_signed_in(&self, command: impl Fn(&str) -> Command) -> Result<Output> {
        if !self.needs_token.load(Ordering::Relaxed) {
            let output = self.guarded(command(self.target())).config("http.proactiveAuth", "basic").output().await?;
            if output.success() || !is_shut_out(&output) {
                return Ok(output);
            }
            // With no password, the user may still have a header or a .netrc file that gets in.
            if !output.says_any(&NO_PASSWORD) && !self.token.is_empty() {
                self.needs_token.store(true, Ordering::Relaxed);
            }
        }
        self.run(command).await
    }

    fn guarded(&self, command: Command) -> Command {
        let command = match &self.name {
            Some(name) if !name.contains('=') => command.config(&format!("remote.{name}.mirror"), "false"),
            _ => command,
        };
        command
            .without_hooks()
            .config("protocol.version", "2")
            .config("http.lowSpeedLimit", "1")
            .config("http.lowSpeedTime", SILENT_SECONDS)
            .timeout(TRANSFER_LIMIT)
            .hide(&self.token)
    }

    /// A header, because git would hand a password to the user's credential helpers to store.
    fn with_token(&self, command: Command) -> Command {
        let credentials = BASE64_STANDARD.encode(format!("x-access-token:{}", self.token));
        let header = format!("http.{}.extraHeader", self.url);
        command
            .config("credential.helper", "")
            // After a redirect, git would send the header to the new server.
            .config(&format!("http.{}.followRedirects", self.url), "false")
            .config(&header, "")
            .secret_config(&header, &format!("Authorization: Basic {credentials}"))
            .hide(&credentials)
    }
}

fn is_shut_out(output: &Output) -> bool {
    output.says_any(&NO_PASSWORD) || output.says_any(&NOT_LET_IN)
}
