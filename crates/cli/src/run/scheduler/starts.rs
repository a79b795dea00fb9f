//! Starting the jobs that the plan calls for.

use std::cell::{Cell, OnceCell};
use std::hash::BuildHasher;
use std::rc::Rc;

use futures_util::FutureExt;
use swarm_model::{IssueNumber, Purpose, Reason, Timestamp};
use swarm_ops::merge;
use swarm_ops::plan::{Agenda, Awaited, Job, Waiting};
use swarm_ops::survey::Failure;
use tokio::sync::Notify;
use tokio::time::Instant;

use super::{Event, Scheduler};
use crate::run::crew::{Pick, Unmanned};
use crate::run::seat::Seat;
use crate::run::worker;

/// After a lost race, a launcher takes equal jobs in an order of its own: this many for each of its slots.
const SPREAD_PER_SLOT: usize = 4;

impl<'a> Scheduler<'a> {
    /// The board's plan, less what this launcher is doing, cannot do, or has given up on.
    pub(super) fn agenda(&self) -> Agenda {
        let now = self.now();
        let mut agenda = self.board.agenda(now);
        agenda.waiting.retain(|it| !self.shop.is_busy(it.issue));
        for job in std::mem::take(&mut agenda.jobs).into_iter().filter(|job| !self.shop.is_busy(job.issue)) {
            let pick = job.task.purpose().map(|_| self.pick(&job, now));
            let (on, reason) = match (pick, self.rests.given_up(job.issue)) {
                (_, Some(stop)) if !self.args.watch || self.rests.holds(job.issue) => {
                    (Awaited::Person, Reason::clone(&stop.reason))
                }
                (Some(Err(Unmanned::Cooling)), _) => {
                    (Awaited::Time, Reason::new("cooling", format!("no agent is available for its {}", job.task), ""))
                }
                (Some(Err(Unmanned::Absent(name))), _) => {
                    let next = format!("Run a launcher with `--agent {name}`, or dismiss that review.");
                    (Awaited::Person, Reason::new("reviewer_absent", format!("{name} must review it again"), next))
                }
                _ => {
                    agenda.jobs.push(job);
                    continue;
                }
            };
            agenda.waiting.push(Waiting { issue: job.issue, on, reason });
        }
        let unread = self.rests.unread().map(|(issue, error)| Failure { issue, error: error.clone() });
        Agenda { failures: unread.collect(), ..agenda }
    }

    fn pick(&self, job: &Job, now: Timestamp) -> Result<Pick<'a>, Unmanned> {
        self.crew.pick(job.issue, self.board.flights.get(&job.issue), now)
    }

    pub(super) fn may_run(&self) -> bool {
        self.args.max_runs.is_none_or(|most| self.summary.runs.len() + self.seats.len() < most)
    }

    pub(super) fn start_jobs(&mut self, agenda: &Agenda) {
        if self.summary.stop.is_some() || self.lookout.failures > 0 {
            return;
        }
        let can_start = |job: &&Job| !self.lookout.doubts(job.issue) && !self.rests.holds(job.issue);
        let mut jobs: Vec<&Job> = agenda.jobs.iter().filter(can_start).collect();
        if Instant::now() < self.spread.1 {
            for equals in jobs.chunk_by_mut(|a, b| a.rank() == b.rank()) {
                let first = equals.len().min(self.slots.saturating_mul(SPREAD_PER_SLOT));
                equals[..first].sort_by_key(|job| self.spread.0.hash_one(job.issue));
            }
        }
        for job in jobs {
            match job.task.purpose() {
                Some(purpose) => self.start_run(job, purpose),
                None => self.start_merge(job.issue),
            }
        }
    }

    pub(super) fn spawn(&mut self, issue: IssueNumber, job: impl Future<Output = Event<'a>> + 'a) {
        self.shop.busy.borrow_mut().insert(issue);
        self.tasks.push(job.boxed_local());
    }

    fn start_run(&mut self, job: &Job, purpose: Purpose) {
        let is_free = |slot: &usize| !self.seats.values().any(|seat| seat.slot == *slot && seat.fills_slot.get());
        let Some(slot) =
            (1..=self.slots).find(is_free).filter(|_| self.may_run() && self.runs_resume_at <= Instant::now())
        else {
            return;
        };
        let Ok(Pick { agent, name }) = self.pick(job, self.now()) else { return };
        let seat = Rc::new(Seat {
            slot,
            issue: job.issue,
            title: job.title.clone(),
            purpose,
            agent: name,
            since: Instant::now(),
            phase: Cell::new("claiming"),
            fills_slot: Cell::new(true),
            tenure: OnceCell::new(),
            doubt: Notify::new(),
        });
        self.crew.started(agent);
        self.seats.insert(job.issue, Rc::clone(&seat));
        let shop = self.shop;
        self.spawn(job.issue, async move {
            let outcome = worker::work(shop, &seat, agent).await;
            Event::Ran(seat, agent, outcome)
        });
    }

    /// One at a time: each merge changes what the next one would merge into.
    fn start_merge(&mut self, issue: IssueNumber) {
        if !std::mem::replace(&mut self.is_merging, true) {
            let merging = merge::merge(self.shop.swarm, issue);
            self.spawn(issue, merging.map(move |report| Event::Merged(issue, report.map(|it| it.result))));
        }
    }
}
