//! What follows from a job's end, for its issue, its agent and the launcher.

use std::time::Duration;

use swarm_model::{Exit, IssueNumber, Stop};
use swarm_ops::merge::Merge;
use swarm_ops::plan::Task;
use tokio::time::Instant;

use super::{FAULTS, Scheduler};
use crate::run::agents::Agent;
use crate::run::crew::FRUITLESS_ISSUES;
use crate::run::display::spoken;
use crate::run::seat::{Outcome, Seat};

/// How long after a lost race the launcher keeps out of the others' way.
const SPREAD_FOR: Duration = Duration::from_secs(60);
const PAUSE_AFTER_FAULTS: Duration = Duration::from_secs(5 * 60);

impl<'a> Scheduler<'a> {
    pub(super) fn job_ended(&mut self, issue: IssueNumber, setback: Option<Stop>) {
        self.shop.busy.borrow_mut().remove(&issue);
        self.lookout.touch(issue);
        self.is_confirmed = false;
        match setback {
            Some(stop) => self.rests.add(issue, stop, false),
            None => self.rests.clear(issue),
        }
    }

    pub(super) fn run_ended(&mut self, seat: &Seat, agent: &'a Agent, outcome: Outcome) {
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
                if self.crew.failed(agent, issue, seat.purpose) {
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
                self.machine_failed(&stop);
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

    /// A launcher that watches outlasts the fault, which may be a package registry's outage. Any other gives up.
    fn machine_failed(&mut self, stop: &Stop) {
        self.faults += 1;
        if self.faults >= FAULTS && !self.args.watch {
            self.halt(stop.clone());
        } else if self.faults >= FAULTS && self.runs_resume_at <= Instant::now() {
            self.runs_resume_at = Instant::now() + PAUSE_AFTER_FAULTS;
            self.shop.display.say(&format!("No run starts for {}: {stop}", spoken(PAUSE_AFTER_FAULTS)));
        }
    }

    pub(super) fn merge_ended(&mut self, issue: IssueNumber, result: Result<Merge, Stop>) {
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
}
