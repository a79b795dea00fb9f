//! The launcher's loop: start what the plan calls for, take in what ends, and leave when only people can help.

use std::cell::{Cell, OnceCell};
use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::rc::Rc;
use std::time::Duration;

use futures_util::future::LocalBoxFuture;
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use swarm_github::{Changes, Pulse};
use swarm_model::{Exit, IssueNumber, PrState, Purpose, Reason, Stop, Timestamp, text};
use swarm_ops::Report;
use swarm_ops::board::{Board, Reading};
use swarm_ops::merge::{self, Merge};
use swarm_ops::plan::{Agenda, Awaited, Job, Task, Waiting};
use swarm_ops::reap::Action;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep_until};

use super::agents::{self, Agent};
use super::crew::{Crew, FRUITLESS_ISSUES, Pick, Unmanned};
use super::desk::{self, Desk};
use super::display::spoken;
use super::lookout::Lookout;
use super::process::Interrupts;
use super::rests::Rests;
use super::seat::{Outcome, Seat};
use super::shop::Shop;
use super::summary::Summary;
use super::{leftovers, retry, worker};
use crate::commands::run::Args;

/// Runs in a row that this machine may spoil, or looks that may be refused, before the launcher gives up.
const FAULTS: u32 = 3;
/// After a lost race, launchers choose at random among this many equal jobs for each of their slots.
const SPREAD_PER_SLOT: usize = 4;
const SPREAD_FOR: Duration = Duration::from_secs(60);
const REDRAW: Duration = Duration::from_millis(500);

enum Event<'a> {
    Pulsed(Result<(Pulse, Changes), Stop>),
    Read(Result<Box<Reading>, Stop>),
    Ran(Rc<Seat>, &'a Agent, Outcome),
    Merged(IssueNumber, Result<Merge, Stop>),
    Recovered(IssueNumber),
}

pub struct Scheduler<'a> {
    shop: &'a Shop<'a>,
    args: &'a Args,
    slots: usize,
    board: Board,
    lookout: Lookout,
    crew: Crew<'a>,
    rests: Rests,
    tasks: FuturesUnordered<LocalBoxFuture<'a, Event<'a>>>,
    seats: BTreeMap<IssueNumber, Rc<Seat>>,
    is_merging: bool,
    /// Everything has been read since our last job ended, so an empty plan can be believed.
    is_confirmed: bool,
    faults: u32,
    /// This launcher's own order of equal jobs, and until when it is used.
    spread: (RandomState, Instant),
    /// The last that was said of a wait, so that it is said once.
    said: String,
    summary: Summary,
}

impl<'a> Scheduler<'a> {
    pub fn new(shop: &'a Shop<'a>, args: &'a Args, board: Board, lookout: Lookout) -> Self {
        Self {
            slots: args.slots.unwrap_or(board.project.repo.config.run.slots).get(),
            crew: Crew::new(&shop.agents),
            rests: Rests::default(),
            tasks: FuturesUnordered::new(),
            seats: BTreeMap::new(),
            is_merging: false,
            is_confirmed: true,
            faults: 0,
            spread: (RandomState::new(), Instant::now()),
            said: String::new(),
            summary: Summary { logs: desk::logs(shop.checkout), ..Summary::default() },
            shop,
            args,
            board,
            lookout,
        }
    }

    pub async fn run(mut self, first: Reading) -> Result<Summary, Stop> {
        let (shop, began, mut interrupts) = (self.shop, Instant::now(), Interrupts::listen());
        let (repo, agents) = (&shop.swarm.github.repo, agents::names(&shop.agents));
        shop.display.say(&format!("Working on {repo} with {agents}, in {}.", text::count(self.slots, "slot")));
        self.absorb(first);
        for desk in Desk::abandoned(shop.checkout) {
            let issue = desk.note.issue;
            self.spawn(issue, leftovers::recover(shop, desk).map(move |()| Event::Recovered(issue)));
        }
        loop {
            let agenda = self.agenda();
            self.start_jobs(&agenda);
            if self.is_done(&agenda) {
                break;
            }
            if self.lookout.next.is_some_and(|next| next <= Instant::now()) {
                self.look();
            }
            self.show(&agenda);
            let redraw = Instant::now() + if shop.display.is_live() { REDRAW } else { self.args.poll };
            let wake = [self.lookout.next, self.rests.next_end()].into_iter().flatten().fold(redraw, Instant::min);
            tokio::select! {
                Some(event) = self.tasks.next() => self.handle(event),
                () = sleep_until(wake) => {}
                () = shop.slot_freed.notified() => {}
                () = interrupts.next() => {
                    if shop.interrupted.send_replace(true) {
                        break;
                    }
                    shop.display.say("Stopping the agents and saving their work. Interrupt again to leave at once.");
                    self.halt(Stop::failed("interrupted", "interrupted", "`swarm run` goes on from here."));
                }
            }
        }
        shop.display.close();
        let Agenda { jobs, waiting, failures } = self.agenda();
        let stop = self.summary.stop.take().or(Agenda { failures, ..Agenda::default() }.stop());
        let (kept, seconds) = (shop.kept.take(), began.elapsed().as_secs());
        Ok(Summary { waiting, left: jobs.len(), kept, seconds, stop, ..self.summary })
    }

    fn now(&self) -> Timestamp {
        self.shop.swarm.github.now().unwrap_or_default()
    }

    /// The board's plan, less what this launcher is doing, cannot do, or has given up on.
    fn agenda(&self) -> Agenda {
        let now = self.now();
        let mut agenda = self.board.agenda(now);
        agenda.waiting.retain(|it| !self.shop.is_busy(it.issue));
        for job in std::mem::take(&mut agenda.jobs).into_iter().filter(|job| !self.shop.is_busy(job.issue)) {
            let pick = job.task.purpose().map(|_| self.pick(&job, now));
            let (on, reason) = match (pick, self.rests.given_up(job.issue)) {
                (_, Some(stop)) if !self.args.watch || self.rests.holds(job.issue) => {
                    (Awaited::Person, stop.reason.clone())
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
        let unread =
            self.rests.unread().map(|(issue, error)| swarm_ops::survey::Failure { issue, error: error.clone() });
        Agenda { failures: unread.collect(), ..agenda }
    }

    fn pick(&self, job: &Job, now: Timestamp) -> Result<Pick<'a>, Unmanned> {
        self.crew.pick(job.issue, self.board.flights.get(&job.issue), now)
    }

    fn may_run(&self) -> bool {
        self.args.max_runs.is_none_or(|most| self.summary.runs.len() + self.seats.len() < most)
    }

    fn start_jobs(&mut self, agenda: &Agenda) {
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

    fn spawn(&mut self, issue: IssueNumber, job: impl Future<Output = Event<'a>> + 'a) {
        self.shop.busy.borrow_mut().insert(issue);
        self.tasks.push(job.boxed_local());
    }

    fn start_run(&mut self, job: &Job, purpose: Purpose) {
        let is_free = |slot: &usize| !self.seats.values().any(|seat| seat.slot == *slot && seat.fills_slot.get());
        let Some(slot) = (1..=self.slots).find(is_free).filter(|_| self.may_run()) else { return };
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

    fn look(&mut self) {
        let (commits, before) = (self.lookout.begin(&self.board), self.lookout.pulse.clone());
        let github = &self.shop.swarm.github;
        self.tasks.push(async move { Event::Pulsed(github.pulse(&before, &commits).await) }.boxed_local());
    }

    /// Reads what the pulse has shown to be out of date, if anything.
    fn read(&mut self) {
        let (shop, rests, is_whole) = (self.shop, &self.rests, self.lookout.wants_whole);
        let wanted = self.lookout.take_stale(|issue| !shop.is_busy(issue) && (is_whole || !rests.holds(issue)));
        let only = self.lookout.only.clone();
        if wanted.is_empty() && !is_whole {
            return self.lookout.end(false, self.board.flights.len());
        }
        self.is_confirmed |= is_whole;
        let reading = async move {
            match (is_whole, only.is_empty()) {
                (false, _) => Reading::of(shop.swarm, &wanted).await,
                (true, true) => Reading::whole(shop.swarm, &|issue| shop.is_busy(issue)).await,
                (true, false) => Board::read(shop.swarm, &only).await,
            }
        };
        self.tasks.push(reading.map(|reading| Event::Read(reading.map(Box::new))).boxed_local());
    }

    fn handle(&mut self, event: Event<'a>) {
        match event {
            Event::Pulsed(Ok((pulse, changes))) => {
                self.seats.values().for_each(|seat| seat.compare(&pulse, self.lookout.asked));
                let now = self.now();
                self.lookout.notice(&self.board, pulse, &changes, now);
                self.read();
            }
            Event::Read(Ok(reading)) => self.absorb(*reading),
            Event::Pulsed(Err(stop)) | Event::Read(Err(stop)) => self.look_failed(stop),
            Event::Ran(seat, agent, outcome) => self.run_ended(&seat, agent, outcome),
            Event::Merged(issue, result) => self.merge_ended(issue, result),
            Event::Recovered(issue) => self.job_ended(issue, None),
        }
    }

    fn absorb(&mut self, reading: Reading) {
        let display = self.shop.display;
        for swept in &reading.sweep.issues {
            self.rests.was_read(swept.settled.issue);
            if matches!(swept.action, Action::Reaped | Action::Finished)
                || swept.settled.handoff.is_some()
                || !swept.settled.asked.is_empty()
            {
                display.say(swept.line().trim_end());
            }
        }
        for failure in &reading.sweep.failures {
            self.shop.say(failure.issue, &format!("is skipped for now: {}", failure.error));
            self.rests.add(failure.issue, failure.error.clone(), true);
            self.lookout.stale.insert(failure.issue);
        }
        for case in reading.cases().filter(|case| self.board.flights.contains_key(&case.number())) {
            let flown = self.board.flights[&case.number()].case.open_pr().map(|pr| pr.number);
            if case.prs.iter().any(|pr| Some(pr.number) == flown && pr.state == PrState::Merged) {
                self.summary.merged.insert(case.number());
            }
        }
        if reading.is_whole() {
            self.lookout.read_whole(self.now());
        }
        let outdated = self.board.absorb(reading);
        self.lookout.stale.extend(outdated);
        self.lookout.end(true, self.board.flights.len());
    }

    fn look_failed(&mut self, stop: Stop) {
        let wait = self.lookout.fail();
        self.shop.display.say(&format!("Looking again in {}: {stop}", spoken(wait)));
        // Somebody may mend a broken configuration, but nobody can give this process a new token.
        let may_pass = retry::is_transient(&stop) || (self.args.watch && stop.reason.code != "bad_token");
        if self.lookout.failures >= FAULTS && (!may_pass || (self.args.once && self.shop.busy.borrow().is_empty())) {
            self.halt(stop);
        }
    }

    fn job_ended(&mut self, issue: IssueNumber, setback: Option<Stop>) {
        self.shop.busy.borrow_mut().remove(&issue);
        self.lookout.touch(issue);
        self.is_confirmed = false;
        match setback {
            Some(stop) => self.rests.add(issue, stop, false),
            None => self.rests.clear(issue),
        }
    }

    fn run_ended(&mut self, seat: &Seat, agent: &'a Agent, outcome: Outcome) {
        let (shop, issue) = (self.shop, seat.issue);
        self.seats.remove(&issue);
        self.crew.ended(agent);
        self.summary.record(seat, &outcome);
        let setback = match outcome {
            Outcome::Submitted => {
                self.faults = 0;
                self.crew.succeeded(agent);
                None
            }
            Outcome::OutOfQuota => {
                let rest = self.board.project.repo.config.run.cool_down;
                self.crew.cool(agent, self.now() + rest);
                shop.display.say(&format!("{} cools down for {rest}.", agent.name));
                None
            }
            Outcome::Failed(stop) => {
                if self.crew.failed(agent, issue) {
                    let message =
                        format!("{} has failed at {FRUITLESS_ISSUES} issues and succeeded at none", agent.name);
                    shop.display.say(&format!("{message}, so it gets no more work."));
                    if self.crew.is_all_retired() {
                        self.halt(Stop::failed("agent_broken", message, "See its logs: is it logged in?"));
                    }
                }
                // The ledger caps these, so they are no reason to give up on the issue.
                self.rests.clear(issue);
                Some(stop)
            }
            Outcome::Broken(stop) => {
                self.faults += 1;
                if self.faults >= FAULTS {
                    self.halt(stop.clone());
                }
                Some(stop)
            }
            Outcome::NotStarted(stop) if stop.exit == Exit::Lost || stop.reason.code == "nothing_owed" => {
                self.spread.1 = Instant::now() + SPREAD_FOR;
                Some(stop)
            }
            Outcome::NotStarted(stop) => {
                shop.say(issue, &format!("is skipped for now: {stop}"));
                if ["forbidden", "bad_token", swarm_ops::ledger::REJECTED].contains(&stop.reason.code.as_str()) {
                    self.halt(stop.clone());
                }
                Some(stop)
            }
            Outcome::Stopped(stop) => Some(stop),
        };
        self.job_ended(issue, setback);
    }

    fn merge_ended(&mut self, issue: IssueNumber, result: Result<Merge, Stop>) {
        self.is_merging = false;
        let setback = match result {
            Ok(Merge::Merged) => {
                self.summary.merged.insert(issue);
                self.shop.say(issue, "merged");
                None
            }
            Ok(Merge::Enqueued) => {
                self.shop.say(issue, "is in the merge queue");
                None
            }
            Ok(Merge::Updated) => {
                self.shop.say(issue, "was behind its base, and is updated");
                // The others are behind too, which the plan must know to hold them back.
                let merges = self.board.agenda(self.now()).jobs.into_iter().filter(|job| job.task == Task::Merge);
                self.lookout.stale.extend(merges.map(|job| job.issue));
                Some(Stop::new(Exit::Busy, "updating", "GitHub has not updated its branch", ""))
            }
            Err(stop) => {
                self.shop.say(issue, &format!("is not merged: {stop}"));
                Some(stop)
            }
        };
        self.job_ended(issue, setback);
    }

    /// Starts nothing more. Running workers finish.
    fn halt(&mut self, stop: Stop) {
        self.summary.stop.get_or_insert(stop);
    }

    fn is_done(&mut self, agenda: &Agenda) -> bool {
        if !self.shop.busy.borrow().is_empty() || self.summary.stop.is_some() {
            return self.shop.busy.borrow().is_empty();
        }
        let (may_run, waits) = (self.may_run(), self.may_run() && !self.args.once);
        let stays = (self.args.watch && may_run)
            || self.lookout.failures > 0
            || self.lookout.wants_whole
            || !self.lookout.reading.is_empty()
            || self.lookout.stale.iter().any(|issue| self.rests.given_up(*issue).is_none())
            || agenda.jobs.iter().any(|job| may_run || job.task.purpose().is_none())
            || (waits && agenda.waiting.iter().any(|it| it.on == Awaited::Time));
        if !stays && !self.is_confirmed {
            self.lookout.wants_whole = true;
            self.lookout.hurry();
        }
        !stays && self.is_confirmed
    }

    fn show(&mut self, agenda: &Agenda) {
        let display = self.shop.display;
        if display.is_live() {
            let people = agenda.waiting.iter().filter(|it| it.on == Awaited::Person).count();
            let (queued, waiting, merged) =
                (agenda.jobs.len(), agenda.waiting.len() - people, self.summary.merged.len());
            let footer = format!("{queued} queued, {waiting} waiting, {merged} merged, {people} for a person");
            display.show(self.seats.values().map(Rc::as_ref), self.slots, &footer);
        }
        if self.shop.busy.borrow().is_empty()
            && agenda.jobs.is_empty()
            && self.lookout.stale.is_empty()
            && self.tasks.is_empty()
        {
            let awaited = agenda.waiting.iter().find(|it| it.on == Awaited::Time);
            let words = awaited
                .map_or("Nothing can start. Watching for work.".into(), |it| format!("Staying for {}", it.line()));
            if (awaited.is_some() || self.args.watch) && words != self.said {
                display.say(&words);
                self.said = words;
            }
        }
    }
}
