//! Each operation once, as read, decide, write. The CLI and the Actions only gather arguments and show the report.

pub mod approve;
pub mod audit;
pub mod board;
pub mod claim;
pub mod dispatch;
pub mod ledger;
pub mod log;
pub mod materiality;
pub mod merge;
pub mod plan;
pub mod reap;
mod report;
pub mod reserve;
pub mod resume;
pub mod scope;
pub mod settle;
pub mod sheet;
pub mod status;
pub mod submit;
pub mod survey;
pub mod triage;
pub mod verdict;
pub mod worker;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

pub use report::{Rendered, Report};
use swarm_github::{Edits, GitHub};
use swarm_model::{Case, IssueNumber, Repository, Sha, Stop};
use swarm_review::Profiles;

/// One session with one repository. Tasks share it by reference.
pub struct Swarm {
    pub github: GitHub,
    /// Decide and report as usual, and write nothing.
    pub dry_run: bool,
    /// Set by a launcher that starts peer reviews: a pull request that only wants one is then not idle.
    pub can_review: Cell<bool>,
    nonces: RefCell<fastrand::Rng>,
    /// The newest ledger tips seen. Naming one with the next read saves a round trip while it is still the tip.
    tips: RefCell<HashMap<IssueNumber, Sha>>,
    /// The ledger commits whose landing is not known, because GitHub failed before it could be read back.
    unconfirmed: RefCell<HashMap<IssueNumber, Sha>>,
}

/// The repository, with the reviewer profiles that its configuration gives.
#[derive(Clone, Debug)]
pub struct Project {
    pub repo: Repository,
    pub profiles: Profiles,
}

impl Project {
    pub fn new(repo: Repository) -> Result<Self, Stop> {
        Ok(Self { profiles: Profiles::load(&repo.config)?, repo })
    }
}

impl Swarm {
    /// `seed` must be random: it is what tells two racers' ledger commits apart.
    pub fn new(github: GitHub, dry_run: bool, seed: u64) -> Self {
        let nonces = RefCell::new(fastrand::Rng::with_seed(seed));
        Self {
            github,
            dry_run,
            can_review: Cell::new(false),
            nonces,
            tips: RefCell::default(),
            unconfirmed: RefCell::default(),
        }
    }

    /// Reads one issue with its refs, and the repository with it.
    pub async fn case(&self, number: IssueNumber) -> Result<(Project, Case), Stop> {
        let (repo, case) = self.github.case(number, self.known_tip(number).as_ref()).await?;
        self.remember_tip(number, case.ledger.clone());
        Ok((Project::new(repo)?, case))
    }

    pub fn known_tip(&self, number: IssueNumber) -> Option<Sha> {
        self.tips.borrow().get(&number).cloned()
    }

    pub fn remember_tip(&self, number: IssueNumber, tip: Option<Sha>) {
        match tip {
            Some(tip) => self.tips.borrow_mut().insert(number, tip),
            None => self.tips.borrow_mut().remove(&number),
        };
    }

    /// Sends `edits`, unless this is a dry run.
    pub async fn send(&self, edits: Edits) -> Result<(), Stop> {
        if self.dry_run { Ok(()) } else { self.github.send(edits).await }
    }
}
