//! What a launch came to.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::Serialize;
use swarm_model::{AgentName, Case, Generation, IssueNumber, PrNumber, PrState, Purpose, Span, Stop, text};
use swarm_ops::Report;
use swarm_ops::plan::{Awaited, Waiting, abridged};

use super::seat::{Outcome, Seat};

#[derive(Serialize)]
pub struct Ran {
    issue: IssueNumber,
    generation: Generation,
    purpose: Purpose,
    agent: AgentName,
    result: &'static str,
    cause: Option<String>,
    seconds: u64,
}

#[derive(Default, Serialize)]
pub struct Summary {
    pub runs: Vec<Ran>,
    /// The issues whose pull request merged while the launcher was there, whoever merged it.
    pub merged: BTreeSet<IssueNumber>,
    pub waiting: Vec<Waiting>,
    /// How many jobs could have started.
    pub left: usize,
    /// The worktrees whose work is not on the remote.
    pub kept: Vec<PathBuf>,
    pub logs: PathBuf,
    pub seconds: u64,
    #[serde(skip)]
    pub stop: Option<Stop>,
    #[serde(skip)]
    pub seen_open: BTreeSet<PrNumber>,
}

impl Summary {
    /// Notes a merge that somebody else made, such as GitHub's auto-merge.
    pub fn observe(&mut self, case: &Case) {
        self.seen_open.extend(case.open_pr().map(|pr| pr.number));
        if case.prs.iter().any(|pr| pr.state == PrState::Merged && self.seen_open.contains(&pr.number)) {
            self.merged.insert(case.number());
        }
    }

    /// Notes a run, if its claim was won.
    pub fn record(&mut self, seat: &Seat, outcome: &Outcome) {
        let Some(tenure) = seat.tenure.get() else { return };
        let (result, cause) = match outcome {
            Outcome::Submitted => ("submitted", None),
            Outcome::OutOfQuota => ("out_of_quota", None),
            Outcome::Failed(cause) | Outcome::Broken(cause) => ("failed", Some(cause.to_string())),
            Outcome::Stopped(cause) | Outcome::NotStarted(cause) => ("stopped", Some(cause.to_string())),
        };
        let (issue, purpose, agent, seconds) =
            (seat.issue, seat.purpose, seat.agent.clone(), seat.since.elapsed().as_secs());
        self.runs.push(Ran { issue, generation: tenure.generation, purpose, agent, result, cause, seconds });
    }
}

impl Report for Summary {
    fn text(&self) -> String {
        let tally = ["submitted", "failed", "stopped", "out_of_quota"].into_iter().filter_map(|result| {
            let count = self.runs.iter().filter(|run| run.result == result).count();
            (count > 0).then(|| format!("{count} {}", result.replace('_', " ")))
        });
        let tally =
            if self.runs.is_empty() { String::new() } else { format!(" ({})", Vec::from_iter(tally).join(", ")) };
        let (merged, runs) = (self.merged.len(), text::count(self.runs.len(), "run"));
        let mut lines = vec![format!("{merged} merged, {runs}{tally}, in {}.", Span(self.seconds).rounded())];
        let (people, others): (Vec<_>, Vec<_>) = self.waiting.iter().partition(|it| it.on == Awaited::Person);
        for (heading, waiting) in [("Needs a person:", people), ("Still waiting:", others)] {
            lines.extend((!waiting.is_empty()).then(|| heading.into()));
            lines.extend(abridged(waiting.into_iter().map(Waiting::line)));
        }
        if self.left > 0 {
            lines.push(format!("{} could start now.", text::count(self.left, "more job")));
        } else if self.runs.is_empty() && self.merged.is_empty() && self.waiting.is_empty() {
            lines.push("No issue is ready. A maintainer approves one with `swarm approve N`.".into());
        }
        lines.extend(self.kept.iter().map(|path| format!("Unsaved work: {}", path.display())));
        lines.extend((!self.runs.is_empty()).then(|| format!("Logs: {}", self.logs.display())));
        lines.join("\n")
    }

    fn stop(&self) -> Option<Stop> {
        let unsaved = || {
            let message = format!("the work in {} is not on the remote", text::count(self.kept.len(), "worktree"));
            Stop::failed(
                "unsaved",
                message,
                "The next `swarm run` here tries again. `git worktree remove --force` discards it.",
            )
        };
        self.stop.clone().or_else(|| (!self.kept.is_empty()).then(unsaved))
    }
}
