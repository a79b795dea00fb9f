//! What to do next, in order, and what everything else waits for. `run`, `run --dry-run` and `dispatch` share it.

use std::fmt;

use serde::Serialize;
use swarm_claims::{handoff, staleness, transition};
use swarm_model::{
    BlockerState, Check, CheckState, GATE, Issue, IssueNumber, MergeState, PullRequest, Purpose, Reason, SortOn, Span,
    Stop, Timestamp, labels, text,
};
use swarm_review::{Plan, Step};

use crate::board::{Board, Flight};
use crate::survey::{Failure, failed_in_part};
use crate::{Report, Swarm};

/// How long a head may go with no check running before none is expected.
const CI_STARTS_WITHIN: Span = Span::minutes(10);
/// The same where nothing shows that the repository has CI at all.
const UNSEEN_CI_STARTS_WITHIN: Span = Span::minutes(1);
/// How long GitHub may take to close the issue of a merged pull request.
const CLOSES_WITHIN: Span = Span(30);
/// How many jobs and waits are spelled out as text. The JSON has them all.
const SHOWN: usize = 30;

/// In the order in which they are done.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Task {
    Merge,
    Amend,
    Repair,
    Review,
    Build,
}

impl Task {
    /// The run that it takes, if it takes an agent.
    pub fn purpose(self) -> Option<Purpose> {
        match self {
            Self::Merge => None,
            Self::Amend => Some(Purpose::Amend),
            Self::Repair => Some(Purpose::Repair),
            Self::Review => Some(Purpose::Review),
            Self::Build => Some(Purpose::Build),
        }
    }
}

impl fmt::Display for Task {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.purpose() {
            Some(purpose) => purpose.fmt(f),
            None => f.pad("merge"),
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Job {
    pub issue: IssueNumber,
    #[serde(rename = "purpose")]
    pub task: Task,
    pub title: String,
    #[serde(skip)]
    priority: u8,
    #[serde(skip)]
    created_at: Timestamp,
}

impl Job {
    fn new(issue: &Issue, task: Task) -> Self {
        let (priority, created_at) = (issue.labels.priority(), issue.created_at);
        Self { issue: issue.number, task, title: issue.title.clone(), priority, created_at }
    }

    /// Jobs of one rank differ only in age. Amends and repairs share theirs.
    pub fn rank(&self) -> (Task, u8) {
        (if self.task == Task::Repair { Task::Amend } else { self.task }, self.priority)
    }
}

/// Who can end a wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Awaited {
    Person,
    /// Another worker, or the work on another issue.
    Others,
    /// It moves on by itself, and a launcher should be there when it does.
    Time,
}

#[derive(Clone, Debug, Serialize)]
pub struct Waiting {
    pub issue: IssueNumber,
    pub on: Awaited,
    #[serde(flatten)]
    pub reason: Reason,
}

impl Waiting {
    pub fn line(&self) -> String {
        let next = if self.on == Awaited::Person { self.reason.next.as_str() } else { "" };
        let subject = format!("#{}", self.issue);
        let is_named = self.reason.message.starts_with(&format!("{subject} "));
        let lead = if is_named { String::new() } else { format!("{subject}: ") };
        text::line(&format!("{lead}{}. {next}", self.reason), 600)
    }
}

#[derive(Debug, Default, Serialize)]
pub struct Agenda {
    /// At most one for each issue.
    pub jobs: Vec<Job>,
    pub waiting: Vec<Waiting>,
    /// The issues that could not be read.
    pub failures: Vec<Failure>,
}

/// Sweeps, and plans the whole backlog or `only` these issues.
pub async fn plan(swarm: &Swarm, only: &[IssueNumber]) -> Result<(Board, Agenda), Stop> {
    swarm.can_review.set(true);
    let reading = Board::read(swarm, only).await?;
    let (mut board, failures) = (Board::empty(&reading), reading.sweep.failures.clone());
    board.absorb(reading);
    let agenda = Agenda { failures, ..board.agenda(swarm.github.now()?) };
    Ok((board, agenda))
}

impl Board {
    pub fn agenda(&self, now: Timestamp) -> Agenda {
        let mut agenda = Agenda::default();
        let mut wait = |issue, (on, reason)| agenda.waiting.push(Waiting { issue, on, reason });
        let mut jobs = Vec::new();
        for (number, flight) in &self.flights {
            match self.next_for(flight, now) {
                Ok(task) => jobs.push(Job::new(&flight.case.issue, task)),
                Err(cause) => wait(*number, cause),
            }
        }
        for (issue, obstacle) in self.ready.iter().zip(&self.obstacles) {
            match obstacle {
                None => jobs.push(Job::new(issue, Task::Build)),
                Some(reason) => wait(issue.number, (self.awaited_by(issue, reason, now), reason.clone())),
            }
        }
        self.parked.iter().for_each(|(number, reason)| wait(*number, (Awaited::Person, reason.clone())));
        jobs.sort_on(|job| (job.rank(), job.created_at, job.issue));

        // Each merge puts every other branch behind again, so updating them together would waste their CI runs.
        let is_behind = |flight: &Flight| {
            flight.review.as_ref().is_some_and(|(pr, _)| pr.merge_state == MergeState::Behind && !pr.rules.merge_queue)
        };
        let is_next_to_merge = |flight: &Flight| {
            let was_approved = flight.review.as_ref().is_some_and(|(_, plan)| plan.was_approved);
            let goes_on = matches!(self.next_for(flight, now), Ok(Task::Merge) | Err((Awaited::Time, _)));
            // Just after its update, a pull request still shows the head that was behind.
            let is_current = !is_behind(flight) || flight.waits_for(&["moving"]);
            was_approved && goes_on && is_current && !matches!(flight.step(), Some(Step::Review(_)))
        };
        let mut turn_is_taken = self.flights.values().any(is_next_to_merge);
        jobs.retain(|job| {
            let updates = job.task == Task::Merge && self.flights.get(&job.issue).is_some_and(is_behind);
            let must_wait = updates && std::mem::replace(&mut turn_is_taken, true);
            if must_wait {
                wait(job.issue, (Awaited::Others, Reason::new("behind", "it waits for its turn to be updated", "")));
            }
            !must_wait
        });
        agenda.waiting.sort_on(|it| (it.on, it.issue));
        Agenda { jobs, ..agenda }
    }

    fn next_for(&self, flight: &Flight, now: Timestamp) -> Result<Task, (Awaited, Reason)> {
        let (repo, case) = (&self.project.repo, &flight.case);
        let handed_off = || {
            let cause = flight.handoff.clone().or_else(|| handoff::due(repo, case));
            (Awaited::Person, cause.unwrap_or_else(|| handoff::of_labelled(repo, &case.issue)))
        };
        if case.issue.labels.has(labels::HUMAN) {
            return Err(handed_off());
        }
        let Some((pr, plan)) = flight.review.as_ref().filter(|_| !staleness::is_held(case)) else {
            let held = transition::check_unheld(case).err().map(|stop| stop.reason.message);
            let until = flight.stale_at.map(|at| format!(", until {at} if it stays silent")).unwrap_or_default();
            let message = held.map_or("its pull request is not listed yet".into(), |held| held + &until);
            return Err((Awaited::Others, Reason::new("held", message, "")));
        };
        let awaited = |goes_on| if goes_on { Awaited::Time } else { Awaited::Person };
        match &plan.step {
            Step::Merge => Ok(Task::Merge),
            Step::Amend => Ok(Task::Amend),
            Step::Repair => Ok(Task::Repair),
            Step::Review(wanted) if wanted.peer.is_some() => Ok(Task::Review),
            Step::Review(wanted) => {
                let is_asked = case.record.asks.iter().any(|ask| ask.head == pr.head);
                let from_bot = self.project.profiles.trusted().any(|bot| wanted.from.iter().any(|leg| leg == bot));
                let reason = Reason::new("unreviewed", format!("pull request #{} {}", pr.number, plan.step), "");
                Err((awaited(from_bot || is_asked), reason))
            }
            Step::Wait(reason) => Err(match reason.code.as_str() {
                "checks" | "repaired" if self.expects_checks(pr, plan, now) => (Awaited::Time, reason.clone()),
                "checks" => (Awaited::Person, no_checks(pr, plan, reason)),
                "red_base" => (awaited(is_running(&repo.default_branch.checks)), reason.clone()),
                "waiting" => (self.awaited_by(&case.issue, reason, now), reason.clone()),
                code => (awaited(["moving", "queued"].contains(&code)), reason.clone()),
            }),
            Step::Unknown => Err((Awaited::Time, Reason::new("unknown", plan.step.to_string(), ""))),
            Step::HandOff(_) | Step::HandedOff => Err(handed_off()),
        }
    }

    fn expects_checks(&self, pr: &PullRequest, plan: &Plan, now: Timestamp) -> bool {
        let repo = &self.project.repo;
        let has_ci = !plan.checks.pending.is_empty() || repo.default_branch.checks.iter().any(|it| it.name != GATE);
        let patience = if has_ci { CI_STARTS_WITHIN } else { UNSEEN_CI_STARTS_WITHIN };
        // The gate is among the checks, and was published when this head was first seen.
        let changed_at = pr.checks.iter().filter_map(|check| check.at).max().unwrap_or(now);
        is_running(&pr.checks) || now.since(changed_at) < patience
    }

    /// An issue behind another's claim is worth staying for: that worker may be nobody's launcher.
    fn awaited_by(&self, issue: &Issue, obstacle: &Reason, now: Timestamp) -> Awaited {
        if obstacle.code != "waiting" {
            return Awaited::Person;
        }
        let frees_it = |number| match self.flights.get(number) {
            Some(it) if it.case.issue.labels.has(labels::HUMAN) => Awaited::Others,
            Some(it) if staleness::is_held(&it.case) => Awaited::Time,
            _ if self.landed.get(number).is_some_and(|at| now.since(*at) < CLOSES_WITHIN) => {
                if self.parked.contains_key(number) { Awaited::Others } else { Awaited::Time }
            }
            _ => Awaited::Others,
        };
        let open = issue.blockers.iter().filter(|it| it.state == BlockerState::Open && it.repository.is_none());
        open.map(|blocker| frees_it(&blocker.number)).min().unwrap_or(Awaited::Others)
    }
}

fn is_running(checks: &[Check]) -> bool {
    checks.iter().any(|check| check.state == CheckState::Pending && check.name != GATE)
}

fn no_checks(pr: &PullRequest, plan: &Plan, waiting: &Reason) -> Reason {
    match plan.checks.pending.join(", ") {
        names if names.is_empty() => {
            Reason::new("no_checks", format!("no check has run on pull request #{}", pr.number), &waiting.next)
        }
        names => Reason::new(
            "no_checks",
            format!("{names} has not started on pull request #{}", pr.number),
            "Find out why; the branch rules require it.",
        ),
    }
}

/// The first lines of a long list, and how many more there are.
pub fn abridged(lines: impl ExactSizeIterator<Item = String>) -> impl Iterator<Item = String> {
    let more = lines.len().checked_sub(SHOWN).filter(|more| *more > 0);
    lines.take(SHOWN).chain(more.map(|more| format!("and {more} more"))).map(|line| format!("  {line}"))
}

impl Report for Agenda {
    fn text(&self) -> String {
        let job = |job: &Job| format!("{:<6} #{} {}", job.task, job.issue, text::line(&job.title, 100));
        let mut lines = vec![if self.jobs.is_empty() { "Nothing can start." } else { "Next, in order:" }.to_owned()];
        lines.extend(abridged(self.jobs.iter().map(job)));
        lines.extend((!self.waiting.is_empty()).then(|| "Waiting:".into()));
        lines.extend(abridged(self.waiting.iter().map(Waiting::line)));
        lines.join("\n")
    }

    fn stop(&self) -> Option<Stop> {
        failed_in_part(&self.failures)
    }
}
