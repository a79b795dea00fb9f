//! The launcher's loop: start what the plan calls for, take in what ends, and leave when only people can help.

mod endings;
mod looks;
mod starts;

use std::collections::BTreeMap;
use std::hash::RandomState;
use std::rc::Rc;
use std::time::Duration;

use futures_util::future::LocalBoxFuture;
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use swarm_github::{Changes, Pulse};
use swarm_model::{IssueNumber, Stop, Timestamp, text};
use swarm_ops::board::{Board, Reading};
use swarm_ops::merge::Merge;
use swarm_ops::plan::{Agenda, Awaited};
use swarm_ops::survey::failed_in_part;
use tokio::time::{Instant, sleep_until};

use super::agents::{self, Agent};
use super::crew::Crew;
use super::desk::{self, Desk};
use super::leftovers;
use super::lookout::Lookout;
use super::process::Interrupts;
use super::rests::Rests;
use super::seat::{Outcome, Seat};
use super::shop::Shop;
use super::summary::Summary;
use crate::commands::run::Args;

/// Runs in a row that this machine may spoil, or looks that may be refused, before the launcher gives up.
const FAULTS: u32 = 3;
const REDRAW: Duration = Duration::from_millis(500);

enum Event<'a> {
    Pulsed(Result<Box<(Pulse, Changes)>, Stop>),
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
    /// Runs in a row that this machine has spoilt.
    faults: u32,
    runs_resume_at: Instant,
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
            runs_resume_at: Instant::now(),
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
        for desk in Desk::abandoned(shop.checkout, &self.board.project.repo.id) {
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
        let stop = self.summary.stop.take().or(failed_in_part(&failures));
        let (kept, seconds) = (shop.kept.take(), began.elapsed().as_secs());
        Ok(Summary { waiting, left: jobs.len(), kept, seconds, stop, ..self.summary })
    }

    fn now(&self) -> Timestamp {
        self.shop.swarm.github.now().unwrap_or_default()
    }

    fn handle(&mut self, event: Event<'a>) {
        match event {
            Event::Pulsed(Ok(pulsed)) => {
                let (pulse, changes) = *pulsed;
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
