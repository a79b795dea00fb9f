//! What all of a launcher's workers share. Opening it finds every fault that can be found before a claim.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::time::Duration;

use swarm_git::{Git, Remote};
use swarm_model::{Config, IssueNumber, Repository, Sha, Span, Stop};
use swarm_ops::Swarm;
use tokio::sync::{Mutex, Notify, watch};

use super::agents::{self, Agent};
use super::brief::Briefs;
use super::desk::file_error;
use super::display::Display;
use super::environment::Environment;
use super::retry;
use crate::commands::run::Args;
use crate::context::{Context, variable};

/// About an hour of trying, by which time the claim would be going stale.
const TRIES: u32 = 60;
const TRIES_WHEN_INTERRUPTED: u32 = 3;
const COMMIT_POLL: Duration = Duration::from_secs(2);

pub struct Shop<'a> {
    pub swarm: &'a Swarm,
    pub display: &'a Display,
    pub checkout: &'a Git,
    pub remote: Remote,
    pub agents: Vec<Agent>,
    pub briefs: Briefs,
    pub environment: Environment,
    pub setup: Vec<String>,
    pub time_limit: Span,
    /// How often a worktree is looked at for new commits.
    pub commit_poll: Duration,
    pub signs: bool,
    pub worktrees: PathBuf,
    /// The issues that a job of ours is on.
    pub busy: RefCell<BTreeSet<IssueNumber>>,
    /// The worktrees whose work could not be saved.
    pub kept: RefCell<Vec<PathBuf>>,
    pub slot_freed: Notify,
    pub interrupted: watch::Sender<bool>,
    /// Reviews that end together take turns here, where waiting has no limit, and not in the checkout's verdict queue.
    pub delivering: Mutex<()>,
    /// Slots that start together want the same commit, and one fetch serves them all.
    fetching: Mutex<()>,
}

impl<'a> Shop<'a> {
    pub async fn open(
        args: &Args,
        context: &'a Context,
        swarm: &'a Swarm,
        repo: &Repository,
        display: &'a Display,
    ) -> Result<Self, Stop> {
        let (checkout, config) = (context.checkout().await?, &repo.config);
        let briefs =
            retry::up_to(super::FIRST_READS, display, async || Briefs::load(&swarm.github, repo).await).await?;
        let agents = agents::choose(config, &args.agents, &args.command, Some(checkout))?;
        let time_limit = time_limit(args.time_limit, config)?;
        if checkout.is_shallow().await? {
            let next = "Run `git fetch --unshallow`; in a workflow, give the checkout step `fetch-depth: 0`.";
            return Err(Stop::usage("shallow", "this clone is shallow, and merges and reviews need its history", next));
        }
        let shop = Self {
            signs: signs(checkout, repo).await?,
            remote: context.remote(swarm, repo).await?,
            environment: Environment::new(checkout, context.token()).await?,
            setup: config.run.setup.clone(),
            commit_poll: args.poll.min(COMMIT_POLL),
            worktrees: worktrees(args, checkout, swarm)?,
            busy: RefCell::default(),
            kept: RefCell::default(),
            slot_freed: Notify::new(),
            interrupted: watch::Sender::new(false),
            delivering: Mutex::default(),
            fetching: Mutex::default(),
            swarm,
            display,
            checkout,
            agents,
            briefs,
            time_limit,
        };
        checkout.install_worktree_hooks().await?;
        Ok(shop)
    }

    pub fn say(&self, issue: IssueNumber, words: &str) {
        self.display.say(&format!("#{issue} {words}"));
    }

    pub fn is_busy(&self, issue: IssueNumber) -> bool {
        self.busy.borrow().contains(&issue)
    }

    pub fn is_interrupted(&self) -> bool {
        *self.interrupted.borrow()
    }

    pub async fn interruption(&self) {
        let _ = self.interrupted.subscribe().wait_for(|interrupted| *interrupted).await;
    }

    /// Repeats `attempt` through an outage, because giving up would cost the issue an attempt.
    pub async fn patiently<T>(&self, attempt: impl AsyncFnMut() -> Result<T, Stop>) -> Result<T, Stop> {
        retry::up_to(if self.is_interrupted() { TRIES_WHEN_INTERRUPTED } else { TRIES }, self.display, attempt).await
    }

    /// Downloads those of `commits` that the checkout lacks.
    pub async fn fetch(&self, commits: &[&Sha]) -> Result<(), Stop> {
        let _turn = self.fetching.lock().await;
        let mut missing = Vec::new();
        for commit in BTreeSet::from_iter(commits.iter().copied()) {
            missing.extend((!self.checkout.has_commit(commit).await?).then_some(commit));
        }
        Ok(self.remote.fetch(&missing).await?)
    }
}

/// A run must end before its claim can go stale, even if it pushes nothing.
pub fn time_limit(given: Option<Span>, config: &Config) -> Result<Span, Stop> {
    let stale = config.stale_after;
    match given.or(config.run.time_limit) {
        None => Ok(Span(stale.0 / 3 * 2)),
        Some(limit) if limit > Span(0) && limit < stale => Ok(limit),
        Some(limit) => Err(Stop::usage(
            "bad_time_limit",
            format!("the time limit is {limit}, and must be from 1s to under `stale_after` ({stale})"),
            "Change it, or raise `stale_after` in `.github/swarm.toml`.",
        )),
    }
}

/// Signs where the rules require it, and also where the user signs by default and that works unattended.
async fn signs(checkout: &Git, repo: &Repository) -> Result<bool, Stop> {
    if !repo.default_branch.rules.signed_commits {
        return Ok(checkout.signs_by_default().await? && checkout.try_signing().await.is_ok());
    }
    checkout.try_signing().await.map(|()| true).map_err(|error| {
        Stop::refused(
            "cannot_sign",
            format!("{} requires signed commits, and this checkout cannot sign: {error}", repo.default_branch.name),
            "Set `user.signingKey` (and `gpg.format`) to a key that needs no prompt, and that GitHub knows.",
        )
    })
}

/// Not under `.git`, where agents refuse to edit, nor in the checkout, where the user's tools would find them.
fn worktrees(args: &Args, checkout: &Git, swarm: &Swarm) -> Result<PathBuf, Stop> {
    let state = variable("XDG_STATE_HOME").or_else(|| variable("LOCALAPPDATA")).map(PathBuf::from);
    let state = state.or_else(|| Some(std::env::home_dir()?.join(".local/state"))).unwrap_or_else(std::env::temp_dir);
    let mut clone = DefaultHasher::new();
    checkout.common_dir().hash(&mut clone);
    let home = args.worktrees.clone().unwrap_or_else(|| state.join("swarm").join("worktrees"));
    let folder = home.join(format!("{}-{:08x}", swarm.github.repo.name, clone.finish() as u32));
    std::path::absolute(&folder).map_err(file_error(&folder))
}
