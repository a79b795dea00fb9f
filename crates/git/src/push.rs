//! A ref transaction, sent as an atomic push.

use std::env;

use swarm_model::Sha;
use swarm_model::refs::RefUpdate;

use crate::{GitError, Output, Remote, Result};

/// How a push ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Pushed {
    /// This push moved every ref.
    Applied,
    /// A ref did not hold its expected value, or the outcome is unknown. Read the refs back.
    Mismatch,
    /// A rule, a hook or a missing permission said no, in these words.
    Rejected(String),
}

/// Reasons for refusing a ref that are a race, a server fault, or the echo of another ref's refusal.
const NOT_A_RULE: [&str; 9] = [
    "atomic",
    "cannot lock ref",
    "failed to update ref",
    "failed to delete",
    "incorrect old value",
    "reference already exists",
    "reference does not exist",
    "internal server error",
    "unpacker error",
];
const FORBIDDEN: [&str; 4] = ["returned error: 403", "HTTP 403", "HTTP 413", "Permission to "];
const CONNECTION_LOST: [&str; 4] = ["RPC failed", "hung up unexpectedly", "unexpected disconnect", "Broken pipe"];

/// Runs the hook as git would, on every platform, but from a process that holds no token.
const PRE_PUSH: &str =
    r#"!f() { hook=$(git rev-parse --git-path hooks/pre-push); test ! -x "$hook" || "$hook" "$@" >&2; }; f"#;

impl Remote {
    /// Moves all the refs or none, each only from its expected value, if the user's pre-push hook agrees.
    pub async fn push_atomic(&self, updates: &[RefUpdate]) -> Result<Pushed> {
        self.push_atomic_as(updates, updates).await
    }

    /// The same, with the hook asked about `shown`: it guards the user's commits whichever ref they go to.
    pub async fn push_atomic_as(&self, updates: &[RefUpdate], shown: &[RefUpdate]) -> Result<Pushed> {
        let hook = self.run_pre_push_hook(shown).await?;
        if !hook.success() {
            return Ok(Pushed::Rejected(format!("the pre-push hook refused it\n{}", hook.stderr).trim_end().into()));
        }
        self.push_atomic_without_hook(updates).await
    }

    /// Like [`Self::push_atomic`], for a push that holds none of the user's work.
    pub async fn push_atomic_without_hook(&self, updates: &[RefUpdate]) -> Result<Pushed> {
        // With no refspec, git would push the current branch.
        if updates.is_empty() {
            return Ok(Pushed::Applied);
        }
        let value = |sha: &Option<Sha>| sha.as_ref().map(Sha::to_string).unwrap_or_default();
        let lease = |update: &RefUpdate| format!("--force-with-lease={}:{}", update.name, value(&update.expected));
        let refspec = |update: &RefUpdate| format!("{}:{}", value(&update.new), update.name);
        let push = |target: &str| {
            (self.git.command(["push", "--porcelain", "--atomic", "--no-verify", "--no-follow-tags", "--no-signed"]))
                .args(["--recurse-submodules=no", "--no-force-if-includes"])
                .args(updates.iter().map(lease))
                .args(["--", target])
                .args(updates.iter().map(refspec))
                .config("push.pushOption", "")
                .config("push.negotiate", "false")
        };
        match self.run_signed_in(push).await {
            Ok(output) => outcome(output, updates),
            Err(GitError::TimedOut { .. }) => Ok(Pushed::Mismatch),
            Err(error) => Err(error),
        }
    }

    /// The hook is told of the branches alone: Swarm's other refs are not the user's to check.
    async fn run_pre_push_hook(&self, updates: &[RefUpdate]) -> Result<Output> {
        let lines: String = updates.iter().filter_map(hook_line).collect();
        let hook = self.git.command(["swarm-pre-push", self.target(), &self.url]);
        let mut hook = hook.config("alias.swarm-pre-push", PRE_PUSH).stdin(lines).hide(&self.token);
        // Tells the hook of the launcher's worktrees that the server will check the claim.
        hook = hook.env("SWARM_FENCED_PUSH", "1");
        hook = match env::var_os("LC_ALL") {
            Some(locale) => hook.env("LC_ALL", locale),
            None => hook.env_remove("LC_ALL"),
        };
        for (name, value) in env::vars_os() {
            if value.to_string_lossy().trim() == self.token {
                hook = hook.env_remove(name);
            }
        }
        hook.output().await
    }
}

fn hook_line(update: &RefUpdate) -> Option<String> {
    let absent = "0".repeat(update.new.as_ref().or(update.expected.as_ref())?.as_str().len());
    let (source, new) = update.new.as_ref().map_or(("(delete)", absent.as_str()), |new| (new.as_str(), new.as_str()));
    let old = update.expected.as_ref().map_or(absent.as_str(), Sha::as_str);
    update.name.starts_with("refs/heads/").then(|| format!("{source} {new} {} {old}\n", update.name))
}

/// One ref's line of `git push --porcelain`.
struct RefStatus<'a> {
    flag: &'a str,
    name: &'a str,
    summary: &'a str,
}

impl<'a> RefStatus<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let mut fields = line.splitn(3, '\t');
        Some(Self { flag: fields.next()?, name: fields.next()?.split_once(':')?.1, summary: fields.next()? })
    }

    /// Git checks no lease on a ref that already has the new value (`=`), so that is somebody else's write.
    fn fulfils(&self, update: &RefUpdate) -> bool {
        self.name == update.name && self.flag != "!" && (self.flag != "=" || update.expected == update.new)
    }

    fn broken_rule(&self) -> Option<String> {
        let reason = self.summary.strip_prefix("[remote rejected] (")?.strip_suffix(')')?;
        let lower = reason.to_lowercase();
        let is_rule = !matches!(reason, "failed" | "failure") && !NOT_A_RULE.iter().any(|words| lower.contains(words));
        is_rule.then(|| format!("{}: {}", self.name, swarm_model::text::line(reason, 500)))
    }
}

fn outcome(output: Output, updates: &[RefUpdate]) -> Result<Pushed> {
    let report = output.text();
    let statuses: Vec<_> = report.lines().filter_map(RefStatus::parse).collect();
    if output.success() && updates.iter().all(|update| statuses.iter().any(|status| status.fulfils(update))) {
        return Ok(Pushed::Applied);
    }
    let mut refusals: Vec<_> = statuses.iter().filter_map(RefStatus::broken_rule).collect();
    if !refusals.is_empty() {
        let server_words = output.stderr.lines().filter_map(|line| line.strip_prefix("remote:")).map(str::trim);
        refusals.extend(server_words.filter(|line| !line.is_empty()).map(String::from));
        return Ok(Pushed::Rejected(refusals.join("\n")));
    }
    if output.says_any(&FORBIDDEN) {
        return Ok(Pushed::Rejected(output.stderr));
    }
    if !statuses.is_empty() || output.success() || output.code.is_none() || output.says_any(&CONNECTION_LOST) {
        return Ok(Pushed::Mismatch);
    }
    Err(output.into_error())
}
