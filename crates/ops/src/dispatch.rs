//! The part of the plan that runners can start on now, each with one issue.

use std::num::NonZeroUsize;

use serde::Serialize;
use swarm_model::{IssueNumber, State, Stop, text};

use crate::plan::{self, Agenda, Job, Task};
use crate::{Report, Swarm};

/// GitHub's limit on the jobs of one matrix.
const MAX_ENTRIES: usize = 256;

/// It holds none of an issue's text, which a workflow could paste into a script.
#[derive(Debug, Serialize)]
pub struct Entry {
    pub issue: IssueNumber,
    pub purpose: Task,
}

#[derive(Debug, Serialize)]
pub struct Matrix {
    pub include: Vec<Entry>,
}

#[derive(Debug, Serialize)]
pub struct Dispatched {
    #[serde(flatten)]
    pub agenda: Agenda,
    pub matrix: Matrix,
}

/// Fills the `slots` that no worker holds. A merge takes none, and only the first goes: it changes the others' base.
pub async fn dispatch(swarm: &Swarm, slots: Option<NonZeroUsize>) -> Result<Dispatched, Stop> {
    let (board, agenda) = plan::plan(swarm, &[]).await?;
    let working = board.flights.values().filter(|flight| flight.case.record.state == State::Working).count();
    let free = slots.unwrap_or(board.project.repo.config.run.slots).get().saturating_sub(working);
    let (merges, runs): (Vec<&Job>, Vec<&Job>) = agenda.jobs.iter().partition(|job| job.task == Task::Merge);
    let chosen = merges.into_iter().take(1).chain(runs.into_iter().take(free)).take(MAX_ENTRIES);
    let include = chosen.map(|job| Entry { issue: job.issue, purpose: job.task }).collect();
    Ok(Dispatched { agenda, matrix: Matrix { include } })
}

/// It never stops: an issue that cannot be read must not fail the step, and so hold back all the others' workers.
impl Report for Dispatched {
    fn text(&self) -> String {
        let unread = self.agenda.failures.iter().map(|it| format!("\n#{} is skipped: {}", it.issue, it.error));
        let count = text::count(self.matrix.include.len(), "worker");
        format!("{count} to start.\n{}{}", self.agenda.text(), String::from_iter(unread))
    }
}
