//! When to look at GitHub, and which issues to read again after a look.

use std::collections::BTreeSet;
use std::time::Duration;

use swarm_github::{Changes, Pulse};
use swarm_model::{IssueNumber, Sha, Span, Timestamp, labels};
use swarm_ops::board::{Board, Flight};
use swarm_review::Step;
use tokio::time::Instant;

use super::retry;

const QUICKEST: Duration = Duration::from_secs(1);
/// With more in flight, a look takes more requests, and even free ones count towards GitHub's limit for each minute.
const PER_FLIGHT: Duration = Duration::from_millis(400);
/// How often everything is read, for what no pulse shows: rules, settings, a blocker in another repository.
const RESYNC: Span = Span::minutes(20);

pub struct Lookout {
    pub pulse: Pulse,
    /// The issues that the launch is limited to, if any.
    pub only: Vec<IssueNumber>,
    /// What the board says of these is out of date.
    pub stale: BTreeSet<IssueNumber>,
    /// Those that are being read now.
    pub reading: BTreeSet<IssueNumber>,
    pub wants_whole: bool,
    /// When the next look starts; `None` during one.
    pub next: Option<Instant>,
    /// When the look began, and the issues that jobs have touched since: its pulse is too old for those.
    pub asked: Instant,
    touched: BTreeSet<IssueNumber>,
    pub failures: u32,
    whole_at: Timestamp,
    interval: Duration,
    slowest: Duration,
}

impl Lookout {
    pub fn new(pulse: Pulse, only: Vec<IssueNumber>, slowest: Duration) -> Self {
        let (stale, reading, touched, whole_at) = Default::default();
        let (asked, interval) = (Instant::now(), QUICKEST);
        Self {
            pulse,
            only,
            stale,
            reading,
            wants_whole: false,
            next: None,
            asked,
            touched,
            failures: 0,
            whole_at,
            interval,
            slowest,
        }
    }

    fn covers(&self, issue: IssueNumber) -> bool {
        self.only.is_empty() || self.only.contains(&issue)
    }

    /// Notes that a job of ours has acted on the issue.
    pub fn touch(&mut self, issue: IssueNumber) {
        self.stale.extend(self.covers(issue).then_some(issue));
        self.touched.insert(issue);
        self.hurry();
    }

    /// Brings the next look forward, unless GitHub is failing.
    pub fn hurry(&mut self) {
        self.interval = QUICKEST;
        if self.failures == 0 {
            self.next = self.next.map(|next| next.min(Instant::now()));
        }
    }

    pub fn doubts(&self, issue: IssueNumber) -> bool {
        self.stale.contains(&issue) || self.reading.contains(&issue)
    }

    /// Starts a look, and gives the commits whose checks it should watch.
    pub fn begin(&mut self, board: &Board) -> BTreeSet<String> {
        (self.next, self.asked) = (None, Instant::now());
        self.touched.clear();
        let waiting = || board.flights.values().filter(|flight| is_waiting(flight));
        let base = waiting().next().map(|_| board.project.repo.default_branch.name.clone());
        waiting().filter_map(|flight| flight.case.branch.as_ref()).map(Sha::to_string).chain(base).collect()
    }

    /// Takes a pulse in, and marks what it has made out of date.
    pub fn notice(&mut self, board: &Board, pulse: Pulse, changes: &Changes, now: Timestamp) {
        let repo = &board.project.repo;
        let mut stale = BTreeSet::new();
        let mut pause_moved = false;
        for (number, listed) in changes.updated.iter().filter_map(|number| Some((*number, pulse.listed.get(number)?))) {
            let has = |label| listed.open && listed.labels.has(label);
            stale.extend(board.affected_by(number).chain(has(labels::READY).then_some(IssueNumber(number))));
            pause_moved |= has(labels::PAUSED) != repo.paused_by.contains(&IssueNumber(number));
        }
        stale.extend(&changes.ledgers);
        let base = &repo.default_branch;
        let base_moved =
            changes.tips.get(&base.name).is_some_and(|tip| *tip != base.tip) || changes.checks.contains(&base.name);
        for (issue, flight) in &board.flights {
            let checks_moved = flight.case.branch.as_ref().is_some_and(|head| changes.checks.contains(head.as_str()));
            let is_suspect = flight.review.as_ref().is_some_and(|(pr, _)| changes.suspect.contains(&pr.number.0));
            if flight.is_due(now) || checks_moved || (is_waiting(flight) && (base_moved || is_suspect)) {
                stale.insert(*issue);
            }
        }
        stale.retain(|issue| self.covers(*issue));
        self.stale.append(&mut stale);
        self.wants_whole |= changes.overflowed || pause_moved || now.since(self.whole_at) >= RESYNC;
        self.pulse = pulse;
    }

    /// Takes the stale issues that can be read now, each with its ledger's tip.
    pub fn take_stale(&mut self, may_read: impl Fn(IssueNumber) -> bool) -> Vec<(IssueNumber, Option<Sha>)> {
        self.reading = self.stale.extract_if(.., |issue| may_read(*issue) && !self.touched.contains(issue)).collect();
        self.reading.iter().map(|issue| (*issue, self.pulse.live.get(issue).map(|(_, tip)| tip.clone()))).collect()
    }

    /// Notes a read of everything in flight or ready, which `found` these. Other stale issues are still to be read.
    pub fn read_whole(&mut self, found: &BTreeSet<IssueNumber>, now: Timestamp) {
        self.stale.extend(self.reading.difference(found));
        (self.wants_whole, self.whole_at) = (false, now);
    }

    /// Ends a look. The next comes soon after a change, and ever later while there is none.
    pub fn end(&mut self, saw_change: bool, flights: usize) {
        self.reading.clear();
        self.failures = 0;
        self.interval = if saw_change { QUICKEST } else { self.interval.mul_f32(1.5).min(self.slowest) };
        let wait = self.interval.max(PER_FLIGHT * u32::try_from(flights).unwrap_or(u32::MAX)).min(self.slowest);
        self.next = Some(Instant::now() + if self.touched.is_empty() { wait } else { Duration::ZERO });
    }

    /// Ends a look that failed, and gives the wait before the next.
    pub fn fail(&mut self) -> Duration {
        self.stale.append(&mut self.reading);
        self.failures += 1;
        let wait = retry::back_off(self.failures);
        self.next = Some(Instant::now() + wait);
        wait
    }
}

/// Whether a finished check, a review or a move of the base could give it a step to take.
fn is_waiting(flight: &Flight) -> bool {
    flight.waits_for(&["checks", "repaired", "red_base", "needs_person"])
        || matches!(flight.step(), Some(Step::Review(_)))
}
