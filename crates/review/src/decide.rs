//! The one function that triage, the reaper, the launcher and `merge` all ask: where does this pull request stand?

use swarm_claims::{approval, intake};
use swarm_model::{
    Case, Check, Handoff, MergeState, Mergeable, PullRequest, Purpose, Reason, Repository, Sha, State, Timestamp, caps,
    distinct, labels,
};

use crate::{Checks, Evidence, Gate, Outcome, Plan, Profiles, Reviewer, Step, Wanted, legs, rounds};

const PAUSED: &str = "the swarm is paused";
const AFTER_PAUSE: &str = " (after a pause)";

/// Everything that the decision rests on.
#[derive(Clone, Copy)]
pub struct Facts<'a> {
    pub repo: &'a Repository,
    pub case: &'a Case,
    /// The case's open pull request.
    pub pr: &'a PullRequest,
    pub profiles: &'a Profiles,
    pub evidence: &'a [Evidence],
    /// Those of [`heads_to_compare`] at which the pull request's own change was the same as now.
    pub same_change: &'a [Sha],
    /// When the head was pushed. Leave it out, and read it only if the plan is then to hand off as idle.
    pub pushed_at: Option<Timestamp>,
    /// The caller is about to start peer reviews, so wanting one is not being idle.
    pub can_review: bool,
    pub now: Timestamp,
}

/// The earlier heads whose clean reviews survive if the pushes since were not material.
pub fn heads_to_compare<'a>(pr: &PullRequest, evidence: &'a [Evidence]) -> Vec<&'a Sha> {
    let clean = legs::standing(pr, evidence).into_iter().filter(|it| it.outcome == Outcome::Clean);
    distinct(clean.map(|it| &it.head).filter(|head| **head != pr.head))
}

pub fn decide(facts: &Facts) -> Plan {
    let view = View::of(facts);
    let (gate, step) = (view.gate(), view.step());
    let (step, idle_at) = view.bound_the_wait(step);
    Plan {
        gate,
        step,
        idle_at,
        was_approved: view.was_approved,
        lacks_reviews: view.lacks_reviews(),
        rounds: view.rounds,
        conflicted: view.conflicted,
        approved_by: view.clean.into_iter().cloned().collect(),
        blocks: view.blocks.into_iter().cloned().collect(),
        checks: view.checks,
    }
}

/// The facts, with what follows from them directly.
struct View<'a> {
    facts: &'a Facts<'a>,
    checks: Checks,
    /// The default branch's failures, unless this issue is urgent enough to ignore them.
    red_base: Vec<Check>,
    conflicted: Option<bool>,
    was_approved: bool,
    clean: Vec<&'a Reviewer>,
    blocks: Vec<&'a Evidence>,
    owes_amend: bool,
    wanted: Option<Wanted>,
    rounds: u32,
}

impl<'a> View<'a> {
    fn of(facts: &'a Facts<'a>) -> Self {
        let Facts { repo, case, pr, profiles, evidence, .. } = *facts;
        let (blocks, clean): (Vec<_>, Vec<_>) =
            legs::standing(pr, evidence).into_iter().partition(|it| it.outcome == Outcome::Blocking);
        let was_approved = clean.iter().any(|it| it.outcome == Outcome::Clean);
        let holds = |it: &&Evidence| it.head == pr.head || facts.same_change.contains(&it.head);
        let clean: Vec<_> = clean.into_iter().filter(holds).map(|it| &it.reviewer).collect();
        let by_hand = if case.issue.labels.has(labels::ROUND_2) { caps::ROUNDS } else { 0 };
        let red_base = Checks::of_default(&repo.default_branch, profiles).failed;
        Self {
            facts,
            checks: Checks::of(&pr.checks, &pr.rules, profiles, repo.config.ci),
            red_base: if case.issue.labels.priority() > 0 { red_base } else { Vec::new() },
            conflicted: (pr.mergeable != Mergeable::Unknown).then_some(pr.mergeable == Mergeable::Conflicting),
            owes_amend: blocks.iter().any(|block| rounds::is_unanswered(pr, &case.record, &block.head)),
            wanted: legs::wanted(facts, &clean, &blocks.iter().map(|it| &it.reviewer).collect::<Vec<_>>()),
            rounds: rounds::rounds(pr, &case.record, evidence).max(by_hand),
            was_approved,
            clean,
            blocks,
        }
    }

    /// What stops both runs and merges, whatever the code is like.
    fn hold(&self) -> Result<(), Reason> {
        let Facts { repo, case, pr, .. } = *self.facts;
        if case.record.state == State::Working {
            return Err(Reason::new("working", Gate::held().description, "It submits, releases, or is reaped."));
        }
        intake::check_running(repo)?;
        intake::check_unedited(repo, case)?;
        intake::check_open(&case.issue)?;
        intake::check_unblocked(&case.issue)?;
        // A pull request shows its old head for a moment after a push, and that one has been answered.
        if case.branch.as_ref() != Some(&pr.head) {
            return Err(Reason::new("moving", "the pull request does not show the branch's tip yet", "Push again."));
        }
        if pr.draft {
            return Err(Reason::new("draft", "the pull request is a draft", "Mark it ready for review."));
        }
        Ok(())
    }

    /// What keeps a green, reviewed pull request from merging.
    fn last_condition(&self) -> Result<(), Reason> {
        if self.facts.pr.changes_github_dir && !self.clean.iter().any(|it| matches!(it, Reviewer::Person(_))) {
            let message = "waiting for a person: it changes `.github/`";
            return Err(Reason::new("needs_person", message, "Approve the pull request, or merge it yourself."));
        }
        if self.red_base.is_empty() { Ok(()) } else { Err(red_base()) }
    }

    fn lacks_reviews(&self) -> bool {
        let is_due = self.hold().is_ok() && self.checks.green && !self.owes_amend;
        is_due && (self.wanted.is_some() || self.last_condition().is_err())
    }

    /// A pause is not idleness. Only the gate remembers one: its wording changes when triage first finds it lifted.
    fn unpaused_at(&self) -> Option<Timestamp> {
        let gate = self.facts.pr.gate()?;
        match gate.description.as_str() {
            PAUSED => Some(self.facts.now),
            description => gate.at.filter(|_| description.ends_with(AFTER_PAUSE)),
        }
    }

    fn gate(&self) -> Gate {
        let note = if self.unpaused_at().is_some() { AFTER_PAUSE } else { "" };
        let gate = |open, description: &str| Gate { open, description: format!("{description}{note}") };
        let shut = |description: &str| gate(false, description);
        if let Err(reason) = self.hold() {
            match reason.code.as_str() {
                "working" => Gate::held(),
                "paused" => Gate { open: false, description: PAUSED.into() },
                _ => shut(&reason.message),
            }
        } else if !self.blocks.is_empty() {
            shut("a review has blocking findings")
        } else if !self.checks.green || self.wanted.is_some() {
            // One wording for both, so that each finished check does not cost a write.
            shut("not yet green and reviewed")
        } else if let Err(reason) = self.last_condition() {
            shut(&reason.message)
        } else {
            gate(true, "green and reviewed")
        }
    }

    fn step(&self) -> Step {
        let Facts { repo, case, .. } = *self.facts;
        if case.issue.labels.has(labels::HUMAN) {
            return Step::HandedOff;
        }
        if let Some(handoff) = swarm_claims::handoff::due(repo, case) {
            return Step::HandOff(handoff);
        }
        if let Err(reason) = self.hold() {
            return Step::Wait(reason);
        }
        let step = self.amend().or_else(|| self.repair()).unwrap_or_else(|| self.review_or_merge());
        if step.purpose().is_none() {
            return step;
        }
        // A run that `take` would refuse must not be asked for, or the issue would wait for it for ever.
        let ours = [case.record.login.as_deref(), self.facts.pr.author.as_ref().map(|it| it.login.as_str())];
        match (intake::check_unassigned(&case.issue, &ours).and_then(|()| approval::require(repo, &case.issue)), step) {
            (Ok(()), step) => step,
            (Err(_), Step::Review(wanted)) => Step::Review(Wanted { peer: None, ..wanted }),
            (Err(reason), _) => Step::Wait(reason),
        }
    }

    fn hand_off(&self, code: &str, cause: String, remedy: &str) -> Step {
        let (issue, pr) = (self.facts.case.number(), self.facts.pr.number);
        let next = format!("{remedy} `swarm resume {issue}` hands it back to the agents with fresh caps.");
        Step::HandOff(Handoff::new(code, format!("pull request #{pr} {cause}"), next))
    }

    fn amend(&self) -> Option<Step> {
        let spent = self.rounds >= caps::ROUNDS || self.facts.case.record.counters.amends >= caps::AMENDS;
        self.owes_amend.then(|| match spent {
            true => {
                let cause = format!("still has blocking findings at the cap of {} review rounds", caps::ROUNDS);
                self.hand_off("review_cap", cause, "Mend it, dismiss the review, or close it.")
            }
            false => Step::Amend,
        })
    }

    fn repair(&self) -> Option<Step> {
        let Facts { case, pr, .. } = *self.facts;
        let fault = if self.conflicted == Some(true) {
            format!("conflicts with {}", pr.base_branch)
        } else if self.checks.failed.is_empty() {
            return (self.conflicted.is_none() && case.issue.labels.has(labels::CONFLICTED)).then_some(Step::Unknown);
        } else if self.checks.failed.iter().all(|check| self.red_base.iter().any(|it| it.name == check.name)) {
            // The fault is probably not this branch's, and every open pull request would spend its repairs on it.
            return Some(Step::Wait(red_base()));
        } else {
            format!("fails {}", self.checks.failed_names())
        };
        Some(if case.record.answers(Purpose::Repair, &pr.head).next().is_some() {
            // A repair that mended only the title or the description makes the check run again.
            Step::Wait(Reason::new("repaired", format!("it {fault}, after a repair at this head"), "Rerun or mend it."))
        } else if case.record.counters.repairs >= caps::REPAIRS {
            self.hand_off("repair_cap", format!("{fault}, after {} repairs", caps::REPAIRS), "Mend it, or close it.")
        } else {
            Step::Repair
        })
    }

    fn review_or_merge(&self) -> Step {
        let Facts { repo, case, pr, .. } = *self.facts;
        let wait = |code, message: &str, next| Step::Wait(Reason::new(code, message, next));
        if !self.checks.green {
            let next = "If the repository has no CI, set `ci = false` in `.github/swarm.toml`.";
            return wait("checks", "waiting for checks", next);
        }
        if let Some(wanted) = &self.wanted {
            return Step::Review(wanted.clone());
        }
        let resumed_at = case.record.resumed.as_ref().map(|resumed| resumed.at);
        // Until a required gate is published as open, it alone makes GitHub report the merge as blocked.
        let gate_blocks = pr.rules.requires_gate() && !pr.gate_is_open();
        if let Err(reason) = self.last_condition() {
            Step::Wait(reason)
        } else if pr.in_merge_queue {
            wait("queued", "in the merge queue", "See the queue for what holds it up.")
        } else if pr.dequeued_at.iter().filter(|at| Some(**at) > resumed_at).count() >= caps::DEQUEUES {
            let cause = format!("has left the merge queue unmerged {} times", caps::DEQUEUES);
            self.hand_off("queue_cap", cause, "See why the queue's checks fail.")
        } else if pr.awaits_approval {
            wait("needs_person", "waiting for a person: the branch rules want an approval", "Approve the pull request.")
        } else if pr.merge_state == MergeState::Blocked && !gate_blocks {
            wait(
                "needs_person",
                "waiting for a person: a branch rule blocks the merge",
                "Its merge box names the rule.",
            )
        } else if repo.merge_method(&pr.rules).is_none() && !pr.rules.merge_queue {
            wait(
                "needs_person",
                "waiting for a person: no merge method is allowed",
                "Allow one in the settings and rules.",
            )
        } else {
            Step::Merge
        }
    }

    /// Nothing waits for ever: with no run to start, it is handed off once it has been idle for too long.
    fn bound_the_wait(&self, step: Step) -> (Step, Option<Timestamp>) {
        let Facts { repo, case, pr, evidence, now, .. } = *self.facts;
        let (cause, remedy) = match &step {
            Step::Wait(reason) if ["working", "paused"].contains(&reason.code.as_str()) => return (step, None),
            Step::Wait(reason) if reason.code == "checks" => match self.checks.pending.join(", ") {
                names if names.is_empty() => ("no check has run".into(), reason.next.as_str()),
                names => (format!("waiting for {names}"), "Find out why that has not finished."),
            },
            Step::Wait(reason) => (reason.message.clone(), reason.next.as_str()),
            Step::Review(wanted) if !(wanted.peer.is_some() && self.facts.can_review) => {
                (format!("it {step}"), "Review it, or see to its reviewers.")
            }
            Step::Unknown => (step.to_string(), "Look at its merge box."),
            _ => return (step, None),
        };
        // Until the default branch turned red, it may only have been waiting for its turn to merge.
        let red_at = self.red_base.iter().filter_map(|check| check.at).min().filter(|_| step == Step::Wait(red_base()));
        let reviewed_at = evidence.last().map(|it| it.at);
        let times = [self.facts.pushed_at, self.unpaused_at(), red_at, self.checks.changed_at, reviewed_at];
        let active_at = times.into_iter().flatten().chain([case.record.active_at]).fold(pr.created_at, Timestamp::max);
        let idle_at = active_at + repo.config.idle_after;
        if now < idle_at {
            return (step, Some(idle_at));
        }
        (self.hand_off(IDLE, format!("has been idle for {}: {cause}", repo.config.idle_after), remedy), None)
    }
}

/// The code of the hand-off for a pull request that has waited too long.
pub const IDLE: &str = "idle";

/// Why nothing merges while the default branch fails a check.
pub fn red_base() -> Reason {
    Reason::new("red_base", "the default branch is red", "Mend it; an issue labelled `priority:P0` still merges.")
}
