//! Landing a transition, and finding out whether it landed.

use std::time::Duration;

use swarm_claims::mirror;
use swarm_claims::transition::{self, Transition};
use swarm_github::{Edits, GitHub, Written, try_all};
use swarm_model::refs::{self, RefUpdate};
use swarm_model::{Case, Exit, Record, Repository, Sha, State, Stop, Timestamp};

use crate::{Project, Swarm};

/// The first sending, and three more while nothing has moved.
const SENDS: u32 = 4;
/// How often a command decides anew because somebody else moved a ref first.
pub const DECISIONS: u32 = 5;
/// A ref can read as it was for a moment after it has moved.
const REPLICA_LAG: Duration = Duration::from_millis(250);

/// A way to make a ledger commit and move refs: the API, or a `git push` that brings the worker's commits along.
#[expect(async_fn_in_trait, reason = "everything runs on one thread")]
pub trait Writer {
    async fn store(&self, record: &Record, parent: Option<&Sha>) -> Result<Sha, Stop>;
    async fn write(&self, updates: &[RefUpdate]) -> Result<Written, Stop>;
}

struct Api<'a>(&'a GitHub, &'a Repository);

impl Writer for Api<'_> {
    async fn store(&self, record: &Record, parent: Option<&Sha>) -> Result<Sha, Stop> {
        self.0.store_record(record, parent).await
    }

    async fn write(&self, updates: &[RefUpdate]) -> Result<Written, Stop> {
        self.0.update_refs(self.1, updates).await
    }
}

#[derive(Debug, PartialEq, Eq)]
#[must_use]
pub enum Landing {
    /// The case now shows the transition.
    Landed,
    /// Somebody else moved a ref first, and nothing was written. Read again and decide again.
    Outdated,
}

/// The code of the stop for a write that a rule, a hook or a permission forbids.
pub const REJECTED: &str = "rejected";

/// Decides a transition from the facts as they are now.
pub type Decide<'a> = &'a dyn Fn(&Repository, &Case, Timestamp) -> Result<Transition, Stop>;

impl Swarm {
    /// Lands what `decide` gives, reading and deciding again whenever somebody else was first.
    pub async fn transact(&self, project: &mut Project, case: &mut Case, decide: Decide<'_>) -> Result<(), Stop> {
        for _ in 0..DECISIONS {
            let next = decide(&project.repo, case, self.github.now()?)?;
            if self.land(&project.repo, case, next).await? == Landing::Landed {
                return Ok(());
            }
            (*project, *case) = self.case(case.number()).await?;
        }
        Err(contended(case))
    }

    /// Lands one transition through the API. A branch that GitHub will not archive and delete stays.
    pub async fn land(&self, repo: &Repository, case: &mut Case, next: Transition) -> Result<Landing, Stop> {
        if case.is_live() && next.record.state == State::Free {
            let (change, mut edits) = (mirror::before_leaving(&repo.labels, &case.issue), Edits::default());
            edits.add_labels(repo, &case.issue, &mirror::added_with(&repo.labels, case, change.add.clone()));
            self.send(edits).await?;
            case.issue.labels.apply(&change, &repo.labels);
        }
        let api = Api(&self.github, repo);
        let deletes_branch = case.branch.is_some() && next.branch.is_none();
        match self.land_with(&api, case, next.clone()).await {
            Err(stop) if stop.reason.code == REJECTED && deletes_branch => {
                let next = next.keeping_branch(case, &stop.reason.message);
                self.land_with(&api, case, next).await
            }
            landing => landing,
        }
    }

    pub async fn land_with(
        &self,
        writer: &impl Writer,
        case: &mut Case,
        mut next: Transition,
    ) -> Result<Landing, Stop> {
        if self.dry_run {
            next.apply(case, case.ledger.clone());
            return Ok(Landing::Landed);
        }
        next.record.nonce = format!("{:016x}", self.nonces.borrow_mut().u64(..));
        let commit = writer.store(&next.record, case.ledger.as_ref()).await?;
        let landing = self.send_until_known(writer, case, &commit, next.updates(case, &commit)).await;
        let landing =
            landing.inspect_err(|_| drop(self.unconfirmed.borrow_mut().insert(case.number(), commit.clone())))?;
        let tip = (landing == Landing::Landed).then_some(commit);
        self.remember_tip(case.number(), tip.clone());
        if tip.is_some() {
            next.apply(case, tip);
        }
        Ok(landing)
    }

    /// The commit of this issue's last transition that failed after it was sent, and so may have landed.
    pub fn take_unconfirmed(&self, issue: swarm_model::IssueNumber) -> Option<Sha> {
        self.unconfirmed.borrow_mut().remove(&issue)
    }

    async fn send_until_known(
        &self,
        writer: &impl Writer,
        case: &Case,
        commit: &Sha,
        mut updates: Vec<RefUpdate>,
    ) -> Result<Landing, Stop> {
        let (number, mut cause) = (case.number(), String::new());
        for attempt in 1..=SENDS {
            cause = match writer.write(&updates).await? {
                Written::Applied => return Ok(Landing::Landed),
                Written::Unknown(cause) => cause,
                Written::Rejected(words) => {
                    let next = "Allow it in the repository's rules, or give the token write access to contents.";
                    return Err(Stop::failed(REJECTED, format!("the refs of #{number} may not move: {words}"), next));
                }
            };
            if let Some(landing) = self.read_ledger_back(case, commit).await? {
                return Ok(landing);
            }
            let others = &mut updates[1..];
            let found = try_all(others.iter().map(|update| self.github.ref_tip(&update.name))).await?;
            if found.contains(&Some(commit.clone())) {
                return Ok(Landing::Landed);
            }
            self.github.client.sleep(REPLICA_LAG * attempt).await;
            if let Some(landing) = self.read_ledger_back(case, commit).await? {
                return Ok(landing);
            }
            for (update, found) in others.iter_mut().zip(found) {
                if update.name == refs::branch(number) && found != update.expected {
                    return Ok(Landing::Outdated);
                }
                // The ledger and the branch are the guards. The rest follow them, whatever they held: this tip may
                // have been archived before, or a live ref deleted by hand.
                update.expected = found;
            }
            // A ref that was just made can read as absent, so its deletion stays, and the server checks the absence.
            updates.retain(|update| update.new.is_none() || update.expected != update.new);
        }
        let message =
            format!("the refs of #{number} did not move in {SENDS} tries, and nobody else moved them: {cause}");
        Err(Stop::failed("write_failed", message, "Try again in a few minutes."))
    }

    /// `None` while the ledger still reads as it did before.
    async fn read_ledger_back(&self, case: &Case, commit: &Sha) -> Result<Option<Landing>, Stop> {
        Ok(match self.github.ref_tip(&refs::ledger(case.number())).await? {
            tip if tip == case.ledger => None,
            Some(tip) if tip == *commit || self.github.chain_holds(&tip, commit).await? => Some(Landing::Landed),
            _ => Some(Landing::Outdated),
        })
    }

    /// Whether the ledger now has a later record than the case's.
    pub(crate) async fn is_superseded(&self, case: &Case) -> Result<bool, Stop> {
        let tip = self.github.ref_tip(&refs::ledger(case.number())).await?;
        if tip == case.ledger {
            return Ok(false);
        }
        let mut now = case.clone();
        self.github.load_record(&mut now, tip).await?;
        Ok(now.record.sequence > case.record.sequence)
    }

    /// Deletes the case's live ref if the ledger has gone on without it. A sweep takes a live ref for the ledger's tip,
    /// so it would lose every write to that issue. A ref that has moved with the ledger fails the expected value.
    pub(crate) async fn drop_stray_live_ref(&self, repo: &Repository, case: &Case) -> Result<(), Stop> {
        let name = refs::live(case.number(), case.record.generation);
        if case.is_live() && self.github.ref_tip(&name).await? == case.ledger && self.is_superseded(case).await? {
            self.github.update_refs(repo, &[RefUpdate { name, expected: case.ledger.clone(), new: None }]).await?;
        }
        Ok(())
    }

    /// Frees an issue whose work has ended, so that a command need not wait for a sweep.
    pub async fn finish_if_over(&self, project: &mut Project, case: &mut Case) -> Result<(), Stop> {
        for _ in 0..DECISIONS {
            let Some(next) = transition::finish(&project.repo, case, self.github.now()?) else { return Ok(()) };
            let occasion = crate::settle::Occasion::after_leaving(case);
            if self.land(&project.repo, case, next).await? == Landing::Landed {
                return self.settle(project, case, None, occasion).await.map(drop);
            }
            (*project, *case) = self.case(case.number()).await?;
        }
        Err(contended(case))
    }
}

pub fn contended(case: &Case) -> Stop {
    let message = format!("the refs of #{} moved {DECISIONS} times while this command ran", case.number());
    Stop::new(Exit::Busy, "contended", message, "Try again.")
}
