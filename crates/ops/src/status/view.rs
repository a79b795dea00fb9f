//! The status as tables.

use swarm_github::http::Allowance;
use swarm_model::{IssueNumber, PrNumber, Span, Timestamp, caps, text};
use swarm_review::Step;

use super::{Held, Proposed, Queued, Status, Subject};
use crate::sheet::{Cell, Row, Sheet, Table, Tone};

/// The rows of one table that fit a glance. What needs a person is never cut.
const ROWS: usize = 20;
const TITLE_CHARS: usize = 36;

/// `5m`, `2h 10m`, `3 days`.
pub(super) fn age(span: Span) -> String {
    match span.0 / 60 {
        minutes @ ..60 => format!("{minutes}m"),
        minutes @ ..2880 if minutes % 60 == 0 => format!("{}h", minutes / 60),
        minutes @ ..2880 => format!("{}h {}m", minutes / 60, minutes % 60),
        minutes => format!("{} days", minutes / 1440),
    }
}

impl Status {
    pub fn sheet(&self) -> Sheet {
        let alerts = self.alerts.iter().map(|it| Row::new([Cell::new(&it.message, Tone::Bad)]).then(&it.next));
        let attention = self
            .needs_person
            .iter()
            .map(|it| self.row(&it.subject, [Cell::new(&it.reason.message, Tone::Warning)]).then(&it.reason.next));
        let failures =
            self.failures.iter().map(|it| Row::new([self.issue(it.issue), Cell::new(it.error.to_string(), Tone::Bad)]));
        let merged = self.merged.iter().map(|it| {
            let subject = Subject { issue: it.issue, title: it.title.clone() };
            self.row(&subject, [self.pull(it.pr), Cell::new(format!("{} ago", self.age(it.merged_at)), Tone::Good)])
        });
        let queue = |blocked| self.queue.iter().filter(move |it| it.obstacle.is_some() == blocked);
        let queued = |blocked| queue(blocked).map(|it| self.queued(it));

        let mut tables = vec![
            Table::new("Alerts", &["Problem"], alerts),
            Table::new("Needs a person", &["Issue", "Title", "Why"], attention),
            Table::new("Could not be read", &["Issue", "Why"], failures),
        ];
        let never_cut = tables.len();
        tables.extend([
            Table::new(
                "Working",
                &["Issue", "Title", "Agent", "Run", "For"],
                self.claims.iter().map(|it| self.held(it)),
            ),
            Table::new(
                "Pull requests",
                &["Issue", "Title", "Pull request", "Rounds", "Next"],
                self.pulls.iter().map(|it| self.proposed(it)),
            ),
            Table::new(
                format!("Merged in the last {}", age(self.window)),
                &["Issue", "Title", "Pull request", "When"],
                merged,
            ),
            Table::new("Next in the queue", &["Issue", "Title", "Priority"], queued(false)),
            Table::new("Ready, but held back", &["Issue", "Title", "Priority", "Why"], queued(true)),
        ]);
        for (index, table) in tables.iter_mut().enumerate().skip(1) {
            let total = table.rows.len();
            if index >= never_cut && total > ROWS && !self.unabridged {
                table.rows.truncate(ROWS);
                table.title += &format!(" ({ROWS} of {total}; `swarm status --all` lists all)");
            } else {
                table.title += &format!(" ({total})");
            }
        }
        let is_idle = tables.iter().skip(1).all(|table| table.rows.is_empty());
        Sheet { tables, footer: self.footer(is_idle) }
    }

    fn footer(&self, is_idle: bool) -> Vec<Cell> {
        let mut lines = Vec::new();
        if is_idle {
            lines.push(Cell::plain("Nothing is in flight or ready. `swarm approve N` gives an issue to the agents."));
        }
        if !self.complete {
            let words = "Only the oldest 50 ready and 50 handed-off issues were read. `swarm status` reads all.";
            lines.push(Cell::new(words, Tone::Warning));
        }
        if let Some(reaper) = self.reaper.as_ref().filter(|it| it.problem(self.now).is_none()) {
            lines.push(Cell::new(format!("Sweeps: {}.", reaper.describe(self.now)), Tone::Quiet));
        }
        let left = |(name, allowance): (&str, Option<Allowance>)| {
            let Allowance { remaining, limit, reset } = allowance?;
            Some(format!("{remaining} of {limit} {name} (resets in {})", age(reset.since(self.now))))
        };
        let quota: Vec<_> = [("requests", self.quota.rest), ("GraphQL points", self.quota.graphql)]
            .into_iter()
            .filter_map(left)
            .collect();
        if !quota.is_empty() {
            lines.push(Cell::new(format!("Quota left: {}.", quota.join(", ")), Tone::Quiet));
        }
        lines
    }

    fn age(&self, since: Timestamp) -> String {
        age(self.now.since(since))
    }

    fn issue(&self, number: IssueNumber) -> Cell {
        Cell::plain(format!("#{number}")).linked(format!("{}/issues/{number}", self.url))
    }

    fn pull(&self, number: PrNumber) -> Cell {
        Cell::plain(format!("PR #{number}")).linked(format!("{}/pull/{number}", self.url))
    }

    fn row(&self, subject: &Subject, rest: impl IntoIterator<Item = Cell>) -> Row {
        let leading = [self.issue(subject.issue), Cell::plain(text::line(&subject.title, TITLE_CHARS))];
        Row::new(Vec::from_iter(leading.into_iter().chain(rest)))
    }

    fn held(&self, held: &Held) -> Row {
        let (agent, run) = match &held.agent {
            Some(agent) => (agent.as_str(), format!("{}, generation {}", held.purpose, held.generation)),
            None => ("unknown", "a branch with no claim".into()),
        };
        let mut times = Vec::from_iter(held.since.map(|since| format!("held {}", self.age(since))));
        if held.overdue {
            times.push("overdue: a sweep frees it unless it finds a push".into());
        } else if let Some(at) = held.active_at.filter(|at| Some(*at) > held.since) {
            times.push(format!("active {} ago", self.age(at)));
        }
        let tone = if held.overdue { Tone::Warning } else { Tone::Plain };
        self.row(&held.subject, [Cell::plain(agent), Cell::new(run, Tone::Quiet), Cell::new(times.join(", "), tone)])
    }

    fn proposed(&self, it: &Proposed) -> Row {
        let next = match &it.step {
            Step::Merge => Cell::new(it.step.to_string(), Tone::Good),
            Step::Repair if !it.checks.failed.is_empty() => {
                Cell::plain(format!("{}: it fails {}", it.step, it.checks.failed_names()))
            }
            step if step.is_handed_off() => Cell::new(Step::HandedOff.to_string(), Tone::Warning),
            step => Cell::plain(step.to_string()),
        };
        let rounds = if it.rounds == 0 { String::new() } else { format!("round {} of {}", it.rounds, caps::ROUNDS) };
        self.row(&it.subject, [self.pull(it.pr), Cell::new(rounds, Tone::Quiet), next])
    }

    fn queued(&self, it: &Queued) -> Row {
        let priority = Cell::new(it.priority.map(|level| format!("P{level}")).unwrap_or_default(), Tone::Quiet);
        self.row(&it.subject, [priority].into_iter().chain(it.obstacle.iter().map(|it| Cell::plain(&it.message))))
    }
}
