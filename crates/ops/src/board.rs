//! What a launcher knows of the backlog: read whole now and then, and in between only where it has changed.

use std::collections::{HashMap, HashSet};

use futures_util::future::try_join;
use swarm_claims::{handoff, intake, queue, staleness};
use swarm_model::{Case, Issue, IssueNumber, PullRequest, Reason, Sha, Span, State, Stop, Timestamp, labels};
use swarm_review::{Plan, Step};

use crate::reap::{self, Sweep};
use crate::survey::Item;
use crate::{Project, Swarm};

/// The longest wait before another look at something that GitHub changes without any sign.
const SLOWEST_RECHECK: Span = Span::minutes(5);
const IN_HAND_FOR: Span = Span(30);

/// Issues that were read and swept together.
pub struct Reading {
    pub sweep: Sweep,
    project: Project,
    items: Vec<Item>,
    /// Every ready issue, if the whole backlog was read.
    ready: Option<Vec<Issue>>,
    /// The issues that were asked for by number.
    named: HashSet<IssueNumber>,
    at: Timestamp,
}

/// Says which issues the caller is at work on. They are left alone.
pub type IsBusy<'a> = &'a dyn Fn(IssueNumber) -> bool;

impl Reading {
    /// Sweeps everything in flight, and lists the ready issues.
    pub async fn whole(swarm: &Swarm, is_busy: IsBusy<'_>) -> Result<Self, Stop> {
        let (mut survey, (listed, ready)) = try_join(swarm.survey(), swarm.github.labelled(&[labels::READY])).await?;
        survey.project.repo.roles.extend(listed.roles);
        survey.items.retain(|item| !is_busy(item.case.number()));
        let (at, sweep) = (swarm.github.now()?, reap::sweep(swarm, &mut survey).await?);
        Ok(Self { sweep, project: survey.project, items: survey.items, ready: Some(ready), named: [].into(), at })
    }

    /// Sweeps these issues, each given with its live ref's value if that is known.
    pub async fn of(swarm: &Swarm, wanted: &[(IssueNumber, Option<Sha>)]) -> Result<Self, Stop> {
        let mut project = Project::new(swarm.github.repository().await?)?;
        let (items, failures) = swarm.items(&mut project, wanted, None).await?;
        let at = swarm.github.now()?;
        let (in_hand, mut items): (Vec<_>, Vec<_>) = items.into_iter().partition(|item| is_in_hand(&item.case, at));
        let sweep = reap::sweep_items(swarm, &project, &mut items, failures).await?;
        items.extend(in_hand);
        Ok(Self { sweep, project, items, ready: None, named: wanted.iter().map(|it| it.0).collect(), at })
    }

    pub fn is_whole(&self) -> bool {
        self.ready.is_some()
    }

    /// The issues that it shows, in flight or ready.
    pub fn issues(&self) -> impl Iterator<Item = IssueNumber> {
        self.cases().map(Case::number).chain(self.ready.iter().flatten().map(|issue| issue.number))
    }

    pub fn cases(&self) -> impl Iterator<Item = &Case> {
        self.items.iter().map(|item| &item.case)
    }
}

/// Its worker acted a moment ago, and may still be writing the labels and the stamp that a sweep would add again.
fn is_in_hand(case: &Case, now: Timestamp) -> bool {
    let is_wanted = case.issue.open && case.ended_pr().is_none();
    is_wanted && case.record.state == State::Working && now.since(case.record.at) < IN_HAND_FOR
}

/// An issue that somebody holds, or that has an open pull request.
#[derive(Clone)]
pub struct Flight {
    pub case: Case,
    pub review: Option<(PullRequest, Plan)>,
    /// When its holder's silence becomes too long.
    pub stale_at: Option<Timestamp>,
    /// The hand-off that was made when it was read, whose comment the case does not show.
    pub(crate) handoff: Option<Reason>,
    read_at: Timestamp,
    /// When it was first seen at this head and this step.
    since: Timestamp,
}

impl Flight {
    pub fn step(&self) -> Option<&Step> {
        self.review.as_ref().map(|(_, plan)| &plan.step)
    }

    /// Whether its step is to wait, for one of these causes.
    pub fn waits_for(&self, codes: &[&str]) -> bool {
        matches!(self.step(), Some(Step::Wait(reason)) if codes.contains(&reason.code.as_str()))
    }

    /// Whether time alone may have changed where it stands.
    pub fn is_due(&self, now: Timestamp) -> bool {
        let plan = self.review.as_ref().map(|(_, plan)| plan);
        let ask_at = if let Some(Step::Review(wanted)) = self.step() { wanted.ask_again_at } else { None };
        let unsettled = self.waits_for(&["moving", "queued"])
            || self.step() == Some(&Step::Unknown)
            || (self.waits_for(&["checks"]) && plan.is_some_and(|plan| plan.conflicted.is_none()));
        let recheck = unsettled.then(|| self.read_at + self.read_at.since(self.since).clamp(Span(1), SLOWEST_RECHECK));
        let undated = staleness::is_held(&self.case) && self.stale_at.is_none();
        let times = [plan.and_then(|plan| plan.idle_at), ask_at, self.stale_at, recheck];
        let mut times = times.into_iter().flatten().chain(undated.then(|| self.read_at + SLOWEST_RECHECK));
        times.any(|at| at <= now && now > self.read_at)
    }

    fn stands_like(&self, other: &Self) -> bool {
        (self.step(), &self.case.branch) == (other.step(), &other.case.branch)
    }
}

pub struct Board {
    pub project: Project,
    pub flights: HashMap<IssueNumber, Flight>,
    /// The ready issues, best first.
    pub(crate) ready: Vec<Issue>,
    /// For each of them, why it cannot be claimed.
    pub(crate) obstacles: Vec<Option<Reason>>,
    /// Issues that were in flight or asked for, and are now out of the agents' hands.
    pub(crate) parked: HashMap<IssueNumber, Reason>,
    /// When each left the flights. GitHub closes a merged issue a moment later.
    pub(crate) landed: HashMap<IssueNumber, Timestamp>,
}

impl Board {
    /// A board that knows only the repository that `reading` found.
    pub fn empty(reading: &Reading) -> Self {
        let (flights, parked, landed) = Default::default();
        Self { project: reading.project.clone(), flights, ready: Vec::new(), obstacles: Vec::new(), parked, landed }
    }

    /// The whole backlog, or else `only` these issues, after a sweep.
    pub async fn read(swarm: &Swarm, only: &[IssueNumber]) -> Result<Reading, Stop> {
        if only.is_empty() {
            return Reading::whole(swarm, &|_| false).await;
        }
        let live = swarm.live_claims().await?;
        let wanted: Vec<_> = only.iter().map(|issue| (*issue, live.get(issue).cloned())).collect();
        let reading = Reading::of(swarm, &wanted).await?;
        let found: HashSet<_> = reading.issues().chain(reading.sweep.failures.iter().map(|it| it.issue)).collect();
        match only.iter().find(|issue| !found.contains(issue)) {
            None => Ok(Reading { ready: Some(Vec::new()), ..reading }),
            Some(missing) => {
                let message = format!("{} has no issue #{missing}", swarm.github.repo);
                Err(Stop::refused("no_such_issue", message, "Give an issue's number, and not a pull request's."))
            }
        }
    }

    /// Takes a reading in. Returns the issues that somebody acted on while they were read: read those again.
    pub fn absorb(&mut self, reading: Reading) -> Vec<IssueNumber> {
        let Reading { sweep, mut project, items, ready, named, at } = reading;
        let mut before = std::mem::take(&mut self.flights);
        let was_flying: Vec<_> = before.keys().copied().collect();
        if let Some(ready) = ready {
            self.ready = ready;
        } else {
            // The approvals of the issues that were not read again still need their authors' roles.
            let learnt = std::mem::replace(&mut project.repo.roles, std::mem::take(&mut self.project.repo.roles));
            project.repo.roles.extend(learnt);
            (before, self.flights) = before.into_iter().partition(|(issue, _)| named.contains(issue));
        }
        self.project = project;
        let read: HashSet<_> = items.iter().map(|item| item.case.number()).chain(named).collect();
        self.ready.retain(|issue| !read.contains(&issue.number));

        let repo = &self.project.repo;
        let mut swept: HashMap<_, _> = sweep.issues.into_iter().map(|it| (it.settled.issue, it)).collect();
        let mut outdated = Vec::new();
        for Item { case, pr } in items {
            let number = case.number();
            self.parked.remove(&number);
            let (heard_at, plan, handoff) = match swept.remove(&number) {
                Some(swept) => (swept.active_at, swept.settled.plan, swept.settled.handoff),
                None if is_in_hand(&case, at) => (Some(case.record.at), None, None),
                None => {
                    outdated.push(number);
                    continue;
                }
            };
            if case.is_live() || case.is_orphan() {
                let stale_at = heard_at.map(|heard| heard + repo.config.stale_after + Span(1));
                let mut flight = Flight { case, review: pr.zip(plan), handoff, stale_at, read_at: at, since: at };
                flight.since = before.get(&number).filter(|old| old.stands_like(&flight)).map_or(at, |old| old.since);
                self.flights.insert(number, flight);
            } else if case.issue.open && case.issue.labels.has(labels::READY) {
                self.ready.push(case.issue);
            } else if case.issue.open {
                let reason = handoff::due(repo, &case).or_else(|| intake::check_ready(repo, &case.issue).err());
                self.parked.extend(reason.map(|reason| (number, reason)));
            }
        }
        self.landed.extend(was_flying.into_iter().filter(|it| !self.flights.contains_key(it)).map(|it| (it, at)));
        for issue in self.ready.iter().map(|issue| &issue.number).chain(self.flights.keys()) {
            self.parked.remove(issue);
            self.landed.remove(issue);
        }
        queue::sort(&mut self.ready);
        self.obstacles = queue::obstacles(repo, &self.ready);
        outdated
    }

    /// The issues that a change to issue or pull request `number` bears on: its own, and those that it blocks.
    pub fn affected_by(&self, number: u32) -> impl Iterator<Item = IssueNumber> {
        let bears = move |issue: &&Issue| {
            issue.number.0 == number || issue.blockers.iter().any(|it| it.number.0 == number && it.repository.is_none())
        };
        let issues = self.ready.iter().chain(self.flights.values().map(|flight| &flight.case.issue));
        let by_pull = self.flights.values().filter(move |it| it.case.open_pr().is_some_and(|pr| pr.number.0 == number));
        let parked = self.parked.contains_key(&IssueNumber(number)).then_some(IssueNumber(number));
        issues.filter(bears).map(|issue| issue.number).chain(by_pull.map(|it| it.case.number())).chain(parked)
    }
}
