//! Keeping the board up to date: a pulse, and then a read of what it shows to have changed.

use std::collections::BTreeSet;

use futures_util::FutureExt;
use swarm_model::Stop;
use swarm_ops::board::{Board, Reading};
use swarm_ops::reap::Action;

use super::{Event, FAULTS, Scheduler};
use crate::run::display::spoken;
use crate::run::retry;

impl Scheduler<'_> {
    pub(super) fn look(&mut self) {
        let (commits, before) = (self.lookout.begin(&self.board), self.lookout.pulse.clone());
        let github = &self.shop.swarm.github;
        self.tasks
            .push(async move { Event::Pulsed(github.pulse(&before, &commits).await.map(Box::new)) }.boxed_local());
    }

    /// Reads what the pulse has shown to be out of date, if anything.
    pub(super) fn read(&mut self) {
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

    pub(super) fn absorb(&mut self, reading: Reading) {
        let display = self.shop.display;
        for swept in &reading.sweep.issues {
            if matches!(swept.action, Action::Reaped | Action::Finished)
                || swept.settled.handoff.is_some()
                || !swept.settled.asked.is_empty()
            {
                display.say(swept.line().trim_end());
            }
        }
        let found: BTreeSet<_> = reading.issues().collect();
        let failed = |issue| reading.sweep.failures.iter().any(|failure| failure.issue == issue);
        found
            .union(&self.lookout.reading)
            .filter(|issue| !failed(**issue))
            .for_each(|issue| self.rests.was_read(*issue));
        for failure in &reading.sweep.failures {
            self.shop.say(failure.issue, &format!("is skipped for now: {}", failure.error));
            self.rests.add(failure.issue, failure.error.clone(), true);
            self.lookout.stale.insert(failure.issue);
        }
        reading.cases().for_each(|case| self.summary.observe(case));
        if reading.is_whole() {
            self.lookout.read_whole(&found, self.now());
        }
        let outdated = self.board.absorb(reading);
        self.lookout.stale.extend(outdated);
        self.lookout.end(true, self.board.flights.len());
    }

    pub(super) fn look_failed(&mut self, stop: Stop) {
        let wait = self.lookout.fail();
        self.shop.display.say(&format!("Looking again in {}: {stop}", spoken(wait)));
        // Somebody may mend a broken configuration, but nobody can give this process a new token.
        let may_pass = retry::is_transient(&stop) || (self.args.watch && stop.reason.code != "bad_token");
        if self.lookout.failures >= FAULTS && (!may_pass || (self.args.once && self.shop.busy.borrow().is_empty())) {
            self.halt(stop);
        }
    }
}
