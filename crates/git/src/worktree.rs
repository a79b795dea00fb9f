//! The launcher's worktrees. Each has a detached HEAD, so the user's branches, index and files stay as they are.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use swarm_model::{Generation, IssueNumber, Sha};

use crate::checkout::IDENTITY;
use crate::lock::acquire;
use crate::{Command, Git, GitError, Result};

/// Starts the name of every worktree of ours, which is how git knows to use our hooks there and nowhere else.
const PREFIX: &str = "swarm-run-";
const HOOK: &str = include_str!("hook.sh");
const HOOKS: [&str; 13] = [
    "applypatch-msg",
    "commit-msg",
    "post-applypatch",
    "post-checkout",
    "post-commit",
    "post-merge",
    "post-rewrite",
    "pre-applypatch",
    "pre-commit",
    "pre-merge-commit",
    "pre-push",
    "pre-rebase",
    "prepare-commit-msg",
];
const LOCK_WAIT: Duration = Duration::from_secs(120);
/// A signing program may be waiting for a passphrase that nobody will type.
const SIGNING_LIMIT: Duration = Duration::from_secs(30);

/// The folder name of a run's worktree.
pub fn worktree_name(issue: IssueNumber, generation: Generation) -> String {
    format!("{PREFIX}{issue}-{generation}")
}

/// A value as git's configuration files spell it.
pub fn quoted(value: &str) -> String {
    format!("\"{}\"", value.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}

fn names(listing: &[u8]) -> impl Iterator<Item = &[u8]> {
    listing.split(|byte| *byte == 0).filter(|name| !name.is_empty())
}

impl Git {
    /// Git reads every worktree's files when it adds or removes one, and fails on one that is half made.
    async fn lock_worktrees(&self) -> Result<fs::File> {
        let lock = acquire(&self.common_dir().join("swarm/worktrees.lock"), LOCK_WAIT).await?;
        lock.ok_or(GitError::TimedOut { command: "worktree".into(), limit: LOCK_WAIT })
    }

    /// Gives our worktrees their hooks, through one conditional include in the checkout's configuration.
    pub async fn install_worktree_hooks(&self) -> Result<()> {
        let _lock = self.lock_worktrees().await?;
        let (home, hooks) = (self.common_dir().join("swarm"), self.common_dir().join("swarm/hooks"));
        fs::create_dir_all(&hooks).map_err(GitError::file(&hooks))?;
        for name in HOOKS {
            replace_file(&hooks.join(name), HOOK)?;
        }
        let path = quoted(&hooks.to_string_lossy().replace('\\', "/"));
        replace_file(&home.join("worktree.config"), &format!("[core]\n\thooksPath = {path}\n"))?;
        let key = format!("includeIf.gitdir:**/worktrees/{PREFIX}*.path");
        if !self.command(["config", "--local", "--get", &key]).succeeds().await? {
            self.command(["config", "--local", &key, "swarm/worktree.config"]).text().await?;
        }
        Ok(())
    }

    /// Checks `commit` out at `path`, whose last part comes from [`worktree_name`].
    pub async fn add_worktree(&self, path: &Path, commit: &Sha) -> Result<Git> {
        let lock = self.lock_worktrees().await?;
        let add = self.command(["worktree", "add", "--quiet", "--detach", "--no-checkout", "--force"]);
        add.arg(path).arg(commit.as_str()).config("core.logAllRefUpdates", "true").without_hooks().text().await?;
        drop(lock);
        let missing = || GitError::Unreadable(format!("{} is no worktree", path.display()));
        let git = Git::discover(path).await?.ok_or_else(missing)?;
        git.command(["reset", "--quiet", "--hard", "--no-recurse-submodules"]).without_hooks().text().await?;
        Ok(git)
    }

    /// Deletes a worktree of ours with all that is in it, however little of it is left.
    pub async fn remove_worktree(&self, path: &Path) -> Result<()> {
        let folder = path.to_owned();
        // It may hold a hundred thousand installed files, so this is done outside the lock, on another thread.
        let _ = tokio::task::spawn_blocking(move || fs::remove_dir_all(folder)).await;
        let _lock = self.lock_worktrees().await?;
        let removed = self.command(["worktree", "remove", "--force", "--force"]).arg(path).output().await?;
        if removed.success() || !path.exists() { Ok(()) } else { Err(removed.into_error()) }
    }

    pub async fn is_shallow(&self) -> Result<bool> {
        Ok(self.command(["rev-parse", "--is-shallow-repository"]).text().await? == "true")
    }

    /// The variables that give commits an author where git knows none, as on a runner. Empty where it does.
    pub async fn missing_identity(&self) -> Result<&'static [(&'static str, &'static str)]> {
        let known = self.command(["var", "GIT_COMMITTER_IDENT"]).output().await?.success();
        Ok(if known { &[] } else { &IDENTITY })
    }

    /// Every setting whose key matches `pattern`, in the order in which git reads them.
    pub async fn settings(&self, pattern: &str) -> Result<Vec<(String, String)>> {
        let listing = self.command(["config", "--null", "--get-regexp", pattern]).output().await?;
        let listing = if listing.code == Some(1) { String::new() } else { listing.checked()?.text() };
        Ok(listing.split('\0').filter_map(|it| it.split_once('\n')).map(|(k, v)| (k.into(), v.into())).collect())
    }

    pub async fn signs_by_default(&self) -> Result<bool> {
        Ok(self.command(["config", "--type=bool", "--get", "commit.gpgSign"]).output().await?.text() == "true")
    }

    /// Fails unless a commit can be signed with nobody's help.
    pub async fn try_signing(&self) -> Result<()> {
        let tree = self.command(["mktree"]).sha().await?;
        self.signed_commit(tree.as_str()).await?.stdin("A trial signature\n").sha().await.map(drop)
    }

    async fn signed_commit(&self, tree: &str) -> Result<Command> {
        Ok(self.authored(self.command(["commit-tree", "--gpg-sign", tree])).await?.timeout(SIGNING_LIMIT))
    }

    async fn authored(&self, command: Command) -> Result<Command> {
        Ok(self.missing_identity().await?.iter().fold(command, |command, (name, value)| command.env(name, value)))
    }

    /// A signed copy of `head`, and of its ancestors that `known` lacks. `copies` remembers those made so far.
    pub async fn sign(&self, head: &Sha, known: &[&Sha], copies: &mut BTreeMap<String, Sha>) -> Result<Sha> {
        let list = self.command(["rev-list", "--reverse", "--topo-order", "--parents", head.as_str(), "--not"]);
        for line in list.args(known.iter().map(|sha| sha.as_str())).text().await?.lines() {
            let mut ids = line.split(' ');
            let Some(commit) = ids.next().filter(|commit| !copies.contains_key(*commit)) else { continue };
            let show = self.command(["log", "-1", "--no-show-signature", "--format=%an%x00%ae%x00%aI%x00%B", commit]);
            let facts = show.text().await?;
            let mut facts = facts.splitn(4, '\0');
            let mut copy = self.signed_commit(&format!("{commit}^{{tree}}")).await?;
            for name in ["GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_AUTHOR_DATE"] {
                copy = copy.env(name, facts.next().unwrap_or_default());
            }
            let parents = ids.flat_map(|parent| ["-p", copies.get(parent).map_or(parent, Sha::as_str)]);
            let copy = copy.args(parents).stdin(format!("{}\n", facts.next().unwrap_or_default())).sha().await?;
            copies.insert(commit.into(), copy);
        }
        Ok(copies.get(head.as_str()).unwrap_or(head).clone())
    }

    pub async fn head(&self) -> Result<Sha> {
        self.command(["rev-parse", "--verify", "HEAD"]).sha().await
    }

    pub async fn tree(&self, commit: &Sha) -> Result<Sha> {
        self.command(["rev-parse", "--verify", &format!("{commit}^{{tree}}")]).sha().await
    }

    /// Whether HEAD is at some step of a rebase or a bisection, and so is not the work.
    pub fn is_in_transit(&self) -> bool {
        ["rebase-merge", "rebase-apply", "BISECT_LOG"].iter().any(|name| self.git_dir().join(name).exists())
    }

    /// The tree of the files as they are now, but for ignored ones. The index is not touched.
    pub async fn snapshot(&self) -> Result<Sha> {
        let index = self.git_dir().join("swarm-index");
        // Starting from the real index spares hashing every file. The lock is one that a killed launcher left.
        let _ = fs::remove_file(index.with_extension("lock"));
        let _ = copy_index(&self.git_dir().join("index"), &index);
        self.command(["add", "--all"]).env("GIT_INDEX_FILE", &index).without_hooks().text().await?;
        self.command(["write-tree"]).env("GIT_INDEX_FILE", &index).sha().await
    }

    async fn changed_paths(&self, from: &Sha, to: &Sha) -> Result<Vec<u8>> {
        self.command(["diff-tree", "-r", "-z", "--name-only", from.as_str(), to.as_str()]).bytes().await
    }

    /// Commits whatever is uncommitted, which also concludes a merge, and returns HEAD. No hook can refuse it.
    ///
    /// `litter` is a commit and the snapshot after its set-up: what only the set-up changed is left out.
    pub async fn commit_rest(&self, message: &str, litter: Option<(&Sha, &Sha)>) -> Result<Sha> {
        // Whoever made it has been stopped.
        let _ = fs::remove_file(self.git_dir().join("index.lock"));
        self.command(["add", "--all"]).without_hooks().text().await?;
        if let Some((start, set_up)) = litter {
            let now = self.command(["write-tree"]).sha().await?;
            let (littered, worked) =
                (self.changed_paths(start, set_up).await?, self.changed_paths(set_up, &now).await?);
            let worked: BTreeSet<_> = names(&worked).collect();
            let untouched: Vec<_> = names(&littered).filter(|name| !worked.contains(name)).collect();
            if !untouched.is_empty() {
                let reset = self.command(["reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul"]);
                reset.env("GIT_LITERAL_PATHSPECS", "1").stdin(untouched.join(&0)).text().await?;
            }
        }
        let is_merging = self.git_dir().join("MERGE_HEAD").exists();
        if is_merging || !self.command(["diff-index", "--cached", "--quiet", "HEAD", "--"]).succeeds().await? {
            let commit = self.command(["commit", "--quiet", "--no-gpg-sign", "--cleanup=whitespace", "--file=-"]);
            let commit = commit.config("gc.auto", "0").config("maintenance.auto", "false").without_hooks();
            self.authored(commit).await?.stdin(message).text().await?;
        }
        self.head().await
    }

    /// Starts merging `commit`, and returns the paths that conflict. Their files hold the usual markers.
    pub async fn start_merge(&self, commit: &Sha) -> Result<Vec<String>> {
        let merge = self.command(["merge", "--no-commit", "--no-ff", "--no-verify-signatures", commit.as_str()]);
        let merged = self.authored(merge.config("rerere.enabled", "false").without_hooks()).await?.output().await?;
        let listing = self.command(["diff", "--name-only", "-z", "--diff-filter=U"]).bytes().await?;
        let conflicts: Vec<String> = names(&listing).map(|name| String::from_utf8_lossy(name).into()).collect();
        if merged.success() || !conflicts.is_empty() { Ok(conflicts) } else { Err(merged.into_error()) }
    }

    /// Whether `head` has more conflict markers in any of `paths` than its two `sides` had between them.
    pub async fn has_markers(&self, head: &Sha, sides: [&Sha; 2], paths: &[String]) -> Result<bool> {
        if paths.is_empty() {
            return Ok(false);
        }
        let count = async |commit: &Sha| {
            let grep = self.command(["grep", "-h", "--no-color", "-E", "^(<{7}|>{7})( |$)", commit.as_str(), "--"]);
            let found = grep.args(paths).env("GIT_LITERAL_PATHSPECS", "1").output().await?;
            Ok::<_, GitError>(if found.code == Some(1) { 0 } else { found.checked()?.text().lines().count() })
        };
        Ok(count(head).await? > count(sides[0]).await?.max(count(sides[1]).await?))
    }

    /// What `head` changes since it left `base`: a summary of the files, then the patch.
    pub async fn patch(&self, base: &Sha, head: &Sha) -> Result<String> {
        let diff = self.command(["diff", "--no-color", "--no-ext-diff", "--no-textconv", "--stat=160", "--patch"]);
        diff.arg(format!("{base}...{head}")).arg("--").config("core.quotePath", "false").text().await
    }
}

/// The copy keeps its time: only by that does git know to check a file that was edited in the second of its checkout.
fn copy_index(from: &Path, to: &Path) -> std::io::Result<()> {
    fs::copy(from, to)?;
    fs::File::options().write(true).open(to)?.set_modified(fs::metadata(from)?.modified()?)
}

/// Other launchers' worktrees may be running the file, so it is never seen half written.
fn replace_file(path: &Path, content: &str) -> Result<()> {
    if fs::read_to_string(path).is_ok_and(|old| old == content) {
        return Ok(());
    }
    let draft: PathBuf = path.with_extension("new");
    let write = || {
        fs::write(&draft, content)?;
        #[cfg(unix)]
        fs::set_permissions(&draft, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
        fs::rename(&draft, path)
    };
    write().map_err(GitError::file(path))
}
