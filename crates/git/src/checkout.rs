//! A local checkout and its commits.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use swarm_model::Sha;

use crate::{Command, GitError, Result};

/// The author of the commits that hold Swarm's own records.
pub(crate) const IDENTITY: [(&str, &str); 4] = [
    ("GIT_AUTHOR_NAME", "Swarm"),
    ("GIT_AUTHOR_EMAIL", "swarm@swarm.invalid"),
    ("GIT_COMMITTER_NAME", "Swarm"),
    ("GIT_COMMITTER_EMAIL", "swarm@swarm.invalid"),
];

/// One worktree of a repository.
#[derive(Clone, Debug)]
pub struct Git {
    root: PathBuf,
    git_dir: PathBuf,
    common_dir: PathBuf,
}

impl Git {
    /// The worktree that holds `dir`, or `None` outside a checkout.
    pub async fn discover(dir: &Path) -> Result<Option<Self>> {
        let query = ["rev-parse", "--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir"];
        let output = Command::new(dir, query).output().await?;
        if !output.success() && output.says_any(&["not a git repository", "must be run in a work tree"]) {
            return Ok(None);
        }
        let paths = output.checked()?.text();
        match paths.lines().collect::<Vec<_>>()[..] {
            [root, git_dir, common_dir] => {
                Ok(Some(Self { root: root.into(), git_dir: git_dir.into(), common_dir: common_dir.into() }))
            }
            _ => Err(GitError::Unreadable(format!("{paths:?} is not three paths; Swarm needs git 2.31 or later"))),
        }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// This worktree's own git directory.
    pub fn git_dir(&self) -> &Path {
        &self.git_dir
    }

    /// The git directory that all linked worktrees share.
    pub fn common_dir(&self) -> &Path {
        &self.common_dir
    }

    /// A command that runs at the worktree's root. `args` starts with the subcommand.
    pub fn command(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
        Command::new(&self.root, args)
    }

    /// The commit that `rev` names, if this checkout has it.
    pub async fn resolve(&self, rev: &str) -> Result<Option<Sha>> {
        let command = self.command(["rev-parse", "--verify", "--quiet", "--end-of-options"]);
        command.arg(format!("{rev}^{{commit}}")).env("GIT_NO_LAZY_FETCH", "1").sha_if_any().await
    }

    pub async fn has_commit(&self, commit: &Sha) -> Result<bool> {
        Ok(self.resolve(commit.as_str()).await?.is_some())
    }

    /// Whether `descendant` is or contains `ancestor`. It contains no commit that this checkout lacks.
    pub async fn is_ancestor(&self, ancestor: &Sha, descendant: &Sha) -> Result<bool> {
        match self.command(["merge-base", "--is-ancestor", ancestor.as_str(), descendant.as_str()]).succeeds().await {
            Err(_) if !self.has_commit(ancestor).await? => Ok(false),
            answer => answer,
        }
    }

    /// Whether this worktree's HEAD has ever contained `commit`. Having fetched it is not enough.
    pub async fn was_checked_out(&self, commit: &Sha) -> Result<bool> {
        let (known, head) = tokio::try_join!(self.has_commit(commit), self.resolve("HEAD"))?;
        let (true, Some(head)) = (known, head) else { return Ok(false) };
        let reflog = self.command(["rev-list", "--walk-reflogs", "HEAD", "--"]).text().await?;
        let seen: String = reflog.lines().chain([head.as_str()]).map(|entry| format!("^{entry}\n")).collect();
        let unseen = self.command(["rev-list", "--max-count=1", commit.as_str(), "--stdin"]).stdin(seen);
        Ok(unseen.text().await?.is_empty())
    }

    /// A commit's whole message, as it was written.
    pub async fn message(&self, commit: &Sha) -> Result<String> {
        let object = self.command(["cat-file", "commit", commit.as_str()]).bytes().await?;
        Ok(String::from_utf8_lossy(&object).split_once("\n\n").map_or("", |(_, message)| message).to_owned())
    }

    /// Writes a commit with no files. No ref moves.
    pub async fn commit_empty(&self, message: &str, parent: Option<&Sha>) -> Result<Sha> {
        let tree = self.command(["mktree"]).sha().await?;
        self.commit_tree(&tree, message, parent).await
    }

    /// Writes a commit in Swarm's name: unsigned, with no hook, and whether or not git knows the user.
    pub async fn commit_tree(&self, tree: &Sha, message: &str, parent: Option<&Sha>) -> Result<Sha> {
        let command = self
            .command(["commit-tree", "--no-gpg-sign", tree.as_str()])
            .args(parent.into_iter().flat_map(|parent| ["-p", parent.as_str()]))
            .config("i18n.commitEncoding", "UTF-8")
            .stdin(message);
        IDENTITY.iter().fold(command, |command, (name, value)| command.env(name, value)).sha().await
    }
}
