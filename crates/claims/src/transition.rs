//! The ledger's transitions. Each is one atomic ref transaction, decided from a [`Case`].

use swarm_model::refs::{self, RefUpdate};
use swarm_model::{
    AgentName, Ask, Case, Counters, Event, Exit, Generation, Handoff, PrNumber, PrState, Purpose, Reason, Record,
    Repository, Resumed, Run, Sha, State, Stop, Timestamp, caps, distinct, labels, text,
};

use crate::approval::{self, Approval};
use crate::intake;

/// How many of a run's pushes are remembered, to tell which round a review belongs to.
const HEADS_PER_RUN: usize = 30;

/// The next record, and what happens to the branch with it.
#[derive(Clone, Debug)]
pub struct Transition {
    pub record: Record,
    /// The branch's tip afterwards.
    pub branch: Option<Sha>,
    /// The tip that this deletes or rewrites, if it holds unmerged work.
    pub archive: Option<Sha>,
}

/// How a run that did not submit came to an end.
#[derive(Clone, Debug)]
pub struct Ending {
    /// False where the issue is not to blame, as when a vendor is out of quota.
    pub spends_attempt: bool,
    pub note: Option<String>,
    /// Set where another attempt would end the same way.
    pub handoff: Option<Handoff>,
}

impl Transition {
    fn begin(case: &Case, event: Event, now: Timestamp) -> Self {
        let housekeeping = matches!(event, Event::Reap | Event::Ask | Event::HandOff);
        let active_at = if housekeeping { case.record.active_at } else { now };
        let (issue, sequence) = (case.number(), case.record.sequence.saturating_add(1));
        let record = Record { issue, sequence, event, at: now, active_at, note: None, ..case.record.clone() };
        Self { record, branch: case.branch.clone(), archive: None }
    }

    /// Every ref that moves, each with the value that it must still hold. `commit` holds the new record.
    pub fn updates(&self, case: &Case, commit: &Sha) -> Vec<RefUpdate> {
        let (issue, commit) = (case.number(), Some(commit.clone()));
        let live = |record: &Record| (record.state != State::Free).then(|| refs::live(issue, record.generation));
        let mut updates = Vec::new();
        let mut update = |name, expected: &Option<Sha>, new: &Option<Sha>| {
            updates.push(RefUpdate { name, expected: expected.clone(), new: new.clone() });
        };
        update(refs::ledger(issue), &case.ledger, &commit);
        if self.branch != case.branch {
            update(refs::branch(issue), &case.branch, &self.branch);
        }
        match (live(&case.record), live(&self.record)) {
            (Some(old), Some(new)) if old == new => update(new, &case.ledger, &commit),
            (old, new) => {
                old.into_iter().for_each(|name| update(name, &case.ledger, &None));
                new.into_iter().for_each(|name| update(name, &None, &commit));
            }
        }
        if let Some(tip) = &self.archive {
            update(refs::archive(issue, tip), &None, &self.archive);
        }
        updates
    }

    /// The case once this has landed as `commit`.
    pub fn apply(self, case: &mut Case, commit: Option<Sha>) {
        (case.ledger, case.record, case.branch) = (commit, self.record, self.branch);
    }

    /// The same ending with the branch left in place, for when GitHub will not archive or delete it.
    pub fn keeping_branch(mut self, case: &Case, refusal: &str) -> Self {
        let number = case.number();
        self.record.handoff = Some(Handoff::new(
            BRANCH_KEPT,
            format!(
                "GitHub refused to archive and delete `{}`: {}",
                refs::branch_name(number),
                text::line(refusal, 300)
            ),
            format!("Save or delete the branch yourself, then run `swarm resume {number}`."),
        ));
        self.record.archived = case.record.archived.clone();
        Self { branch: case.branch.clone(), archive: None, ..self }
    }

    fn start_run(&mut self, repo: &Repository, case: &Case, purpose: Purpose, agent: &AgentName, from: &Sha) {
        let record = &mut self.record;
        let generation = Generation(record.generation.0.saturating_add(1));
        (record.state, record.generation, record.purpose) = (State::Working, generation, purpose);
        record.agent = Some(agent.clone());
        record.agents = distinct(record.agents.iter().chain([agent]).cloned());
        record.login = Some(repo.viewer.login.clone());
        record.scope_sha256 = Some(case.issue.scope_hash());
        let (agent, from) = (agent.clone(), from.clone());
        record.runs.push(Run { generation, purpose, agent, from, heads: Vec::new(), answered: false });
    }

    /// Notes the branch's tip as the current run's work.
    fn note_head(&mut self) {
        let (Some(run), Some(tip)) = (self.record.runs.last_mut(), &self.branch) else { return };
        if run.purpose != Purpose::Review && run.heads.last().unwrap_or(&run.from) != tip {
            run.heads.push(tip.clone());
            run.heads.drain(..run.heads.len().saturating_sub(HEADS_PER_RUN));
        }
    }

    /// Deletes the branch. Its tip is archived unless it is one of `merged`.
    fn free(&mut self, merged: &[Option<&Sha>]) {
        self.archive = self.branch.take().filter(|tip| !merged.contains(&Some(tip)));
        let record = &mut self.record;
        record.archived = self.archive.clone().or(record.archived.take());
        (record.state, record.pr, record.runs, record.asks) = (State::Free, None, Vec::new(), Vec::new());
    }
}

/// The code of the hand-off for a branch that could not be archived. Sweeps leave such a branch alone.
const BRANCH_KEPT: &str = "branch_kept";

/// Whether the branch is one that GitHub would not archive.
pub fn is_kept(case: &Case) -> bool {
    case.record.handoff.as_ref().is_some_and(|handoff| handoff.code == BRANCH_KEPT)
}

fn lost(case: &Case) -> Stop {
    let (number, record) = (case.number(), &case.record);
    let message = match record.agent.as_ref().filter(|_| case.is_live()) {
        Some(agent) => format!("#{number} is held by {agent} (generation {})", record.generation),
        None => format!("#{number} is held: its branch `{}` exists", refs::branch_name(number)),
    };
    Stop::new(Exit::Lost, "held", message, "Take another issue: `swarm claim` with no number picks one.")
}

/// Fails if a worker or a hand-made branch has the issue.
pub fn check_unheld(case: &Case) -> Result<(), Stop> {
    if crate::staleness::is_held(case) { Err(lost(case)) } else { Ok(()) }
}

pub fn claim(repo: &Repository, case: &Case, agent: &AgentName, now: Timestamp) -> Result<Transition, Stop> {
    if case.is_live() || case.is_orphan() {
        return Err(lost(case));
    }
    if let Some(handoff) = case.record.handoff.clone() {
        return Err(handoff.into());
    }
    intake::check_ready(repo, &case.issue)?;
    let base = &repo.default_branch.tip;
    let mut next = Transition::begin(case, Event::Claim, now);
    next.start_run(repo, case, Purpose::Build, agent, base);
    next.branch = Some(base.clone());
    next.record.base = Some(base.clone());
    // With no branch there is no open pull request, so every one so far is of earlier work.
    next.record.finished_pr = next.record.finished_pr.max(repo.newest_pr);
    Ok(next)
}

/// Starts a further run on a submitted issue. Its caps are its own: it does not rely on triage withholding a label.
pub fn take(
    repo: &Repository,
    case: &Case,
    purpose: Purpose,
    agent: &AgentName,
    now: Timestamp,
) -> Result<Transition, Stop> {
    let (number, record) = (case.number(), &case.record);
    let (Some(pr), Some(head), true) = (case.open_pr(), &case.branch, case.is_submitted()) else {
        return Err(lost(case));
    };
    let refuse = |code, cause: String| {
        Err(Stop::refused(code, cause, format!("A maintainer can grant fresh caps with `swarm resume {number}`.")))
    };
    let rounds_spent = [labels::REVIEW_CAPPED, labels::ROUND_2].iter().any(|name| case.issue.labels.has(name));
    match purpose {
        Purpose::Build => return Err(lost(case)),
        Purpose::Amend if rounds_spent || record.counters.amends >= caps::AMENDS => {
            return refuse("review_cap", format!("#{number} is at its cap of {} review rounds", caps::ROUNDS));
        }
        Purpose::Repair if record.counters.repairs >= caps::REPAIRS => {
            return refuse("repair_cap", format!("#{number} is at its cap of {} repairs", caps::REPAIRS));
        }
        Purpose::Review if record.answers(purpose, head).count() >= caps::REVIEWS_PER_HEAD => {
            return refuse("review_cap", format!("{} has had {} peer reviews", head.short(), caps::REVIEWS_PER_HEAD));
        }
        _ => {}
    }
    if record.answers(purpose, head).any(|run| purpose != Purpose::Review || run.agent == *agent) {
        return refuse("answered", format!("the {purpose} of #{number} at {} is already done", head.short()));
    }
    if let Some(handoff) = record.handoff.clone() {
        return Err(handoff.into());
    }
    intake::check_unedited(repo, case)?;
    intake::check_workable(repo, &case.issue, record.login.as_deref())?;
    let mut next = Transition::begin(case, Event::Take, now);
    next.start_run(repo, case, purpose, agent, head);
    next.record.pr = Some(pr.number);
    Ok(next)
}

/// How a worker's commit relates to the branch's tip.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ancestry {
    Descends,
    /// The worker had the tip checked out, and has rewritten it since.
    Rewrites,
    Unseen,
}

/// Moves the branch to `head`. The caller has checked whether the work is still wanted; the fence is checked here.
pub fn push(
    case: &Case,
    generation: Generation,
    head: &Sha,
    ancestry: Ancestry,
    now: Timestamp,
) -> Result<Transition, Stop> {
    intake::check_holder(case, generation)?;
    let (number, branch) = (case.number(), refs::branch_name(case.number()));
    if case.record.purpose == Purpose::Review {
        let next = format!("Record the review with `swarm verdict {number}`.");
        return Err(Stop::refused(
            "read_only",
            format!("generation {generation} is a review, and pushes nothing"),
            next,
        ));
    }
    let mut next = Transition::begin(case, Event::Push, now);
    next.archive = match (case.branch.as_ref().filter(|tip| Some(*tip) != case.record.base.as_ref()), ancestry) {
        (None, _) | (_, Ancestry::Descends) => None,
        (Some(tip), Ancestry::Rewrites) => Some(tip.clone()),
        (Some(tip), Ancestry::Unseen) => {
            return Err(Stop::refused(
                "unseen_tip",
                format!("`{branch}` is at {}, which this worktree has not seen", tip.short()),
                format!("Fetch `{branch}`, merge it or rebase onto it, and push again."),
            ));
        }
    };
    next.branch = Some(head.clone());
    next.note_head();
    Ok(next)
}

/// Fails unless `generation` has something to submit.
pub fn check_submittable(repo: &Repository, case: &Case, generation: Generation) -> Result<(), Stop> {
    intake::check_worker(repo, case, generation)?;
    if case.open_pr().is_none() && (case.branch.is_none() || case.branch == case.record.base) {
        let number = case.number();
        let next = format!("Commit and run `swarm push {number}`, or give it up with `swarm release {number}`.");
        return Err(Stop::refused("nothing_pushed", format!("nothing has been pushed for #{number}"), next));
    }
    Ok(())
}

pub fn submit(
    repo: &Repository,
    case: &Case,
    generation: Generation,
    pr: PrNumber,
    now: Timestamp,
) -> Result<Transition, Stop> {
    check_submittable(repo, case, generation)?;
    let mut next = Transition::begin(case, Event::Submit, now);
    next.note_head();
    let record = &mut next.record;
    (record.state, record.pr) = (State::Submitted, Some(pr));
    record.runs.last_mut().into_iter().for_each(|run| run.answered = true);
    match record.purpose {
        Purpose::Amend => record.counters.amends += 1,
        Purpose::Repair => record.counters.repairs += 1,
        Purpose::Build | Purpose::Review => {}
    }
    Ok(next)
}

pub fn release(
    repo: &Repository,
    case: &Case,
    generation: Generation,
    ending: &Ending,
    now: Timestamp,
) -> Result<Transition, Stop> {
    intake::check_holder(case, generation)?;
    Ok(finish(repo, case, now).unwrap_or_else(|| end_run(repo, case, Event::Release, ending, now)))
}

/// Ends a hold that the caller has found stale.
pub fn reap(repo: &Repository, case: &Case, silent_since: Timestamp, now: Timestamp) -> Transition {
    let note = Some(format!("silent for {}", now.since(silent_since).rounded()));
    // An orphan was no run of ours, and a late push must not cost the issue an attempt.
    end_run(repo, case, Event::Reap, &Ending { spends_attempt: case.is_live(), note, handoff: None }, now)
}

fn end_run(repo: &Repository, case: &Case, event: Event, ending: &Ending, now: Timestamp) -> Transition {
    let mut next = Transition::begin(case, event, now);
    if let Some(pr) = case.open_pr() {
        next.note_head();
        next.record.runs.pop_if(|run| run.heads.is_empty());
        (next.record.state, next.record.pr) = (State::Submitted, Some(pr.number));
    } else {
        next.free(&[case.record.base.as_ref(), Some(&repo.default_branch.tip)]);
    }
    let edited = intake::check_unedited(repo, case)
        .err()
        .filter(|_| case.is_live() && case.open_pr().is_none() && approval::of(repo, &case.issue) != Approval::Current);
    let record = &mut next.record;
    record.note = ending.note.as_deref().map(|note| text::line(note, 300));
    record.counters.failures += u32::from(ending.spends_attempt && edited.is_none());
    let exhausted = (record.counters.failures >= caps::FAILURES).then(|| {
        let (number, last) = (case.number(), record.note.as_deref().unwrap_or("released"));
        Handoff::new(
            "failure_cap",
            format!("{} attempts at #{number} failed (the last: {last})", caps::FAILURES),
            format!("`swarm log {number}` lists them. Clarify or split the issue, then run `swarm resume {number}`."),
        )
    });
    record.handoff = record.handoff.take().or(ending.handoff.clone()).or(edited).or(exhausted);
    next
}

/// Frees an issue whose pull request was merged or closed, or that was itself closed with none open.
pub fn finish(repo: &Repository, case: &Case, now: Timestamp) -> Option<Transition> {
    let (number, ended) = (case.number(), case.ended_pr());
    let over = ended.is_some() || (!case.issue.open && case.open_pr().is_none());
    if !over || is_kept(case) || !(case.is_live() || case.is_orphan()) {
        return None;
    }
    let merged = ended.filter(|pr| pr.state == PrState::Merged);
    let mut next = Transition::begin(case, Event::Finish, now);
    next.record.archived.take_if(|_| merged.is_some());
    next.free(&[merged.map(|pr| &pr.head), case.record.base.as_ref(), Some(&repo.default_branch.tip)]);
    let record = &mut next.record;
    (record.counters, record.resumed) = (Counters::default(), None);
    record.finished_pr = case.prs.iter().map(|pr| pr.number).fold(record.finished_pr, PrNumber::max);
    record.note = Some(match (merged, ended) {
        (Some(pr), _) => format!("#{} was merged", pr.number),
        (None, Some(pr)) => format!("#{} was closed", pr.number),
        (None, None) => "the issue was closed".into(),
    });
    record.handoff = ended.filter(|_| merged.is_none() && case.issue.open).map(|pr| {
        Handoff::new(
            "pr_closed",
            format!("pull request #{} was closed without being merged; its work is archived", pr.number),
            format!("Close the issue, or run `swarm resume {number}` to have it built again."),
        )
    });
    Some(next)
}

/// Grants fresh caps. `rounds` are the heads that have drawn blocking findings so far.
pub fn resume(repo: &Repository, case: &Case, rounds: Vec<Sha>, now: Timestamp) -> Result<Transition, Reason> {
    let mut next = Transition::begin(case, Event::Resume, now);
    if intake::check_unedited(repo, case).is_err() {
        approval::require(repo, &case.issue)?;
        next.record.scope_sha256 = Some(case.issue.scope_hash());
    }
    let record = &mut next.record;
    (record.counters, record.asks, record.handoff) = (Counters::default(), Vec::new(), None);
    record.resumed = Some(Resumed { at: now, generation: record.generation, rounds });
    Ok(next)
}

/// Counts a request to each of `legs` about `head`. Of several launchers, only the one that lands this sends it.
pub fn ask(case: &Case, legs: &[String], head: &Sha, now: Timestamp) -> Transition {
    let mut next = Transition::begin(case, Event::Ask, now);
    let asks = &mut next.record.asks;
    asks.retain(|ask| ask.head == *head);
    for leg in legs {
        match asks.iter_mut().find(|ask| ask.leg == *leg) {
            Some(ask) => (ask.count, ask.at) = (ask.count + 1, now),
            None => asks.push(Ask { leg: leg.clone(), head: head.clone(), count: 1, at: now }),
        }
    }
    next.record.note = Some(format!("asked {} about {}", legs.join(", "), head.short()));
    next
}

/// Records a hand-off whose cause could not be worked out again from the facts.
pub fn hand_off(case: &Case, handoff: Handoff, now: Timestamp) -> Transition {
    let mut next = Transition::begin(case, Event::HandOff, now);
    next.record.handoff = Some(handoff);
    next
}
