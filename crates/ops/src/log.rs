//! An issue's history, from its ledger.

use serde::Serialize;
use swarm_model::{Event, IssueNumber, Record, Sha, Stop, refs};

use crate::{Report, Swarm};

#[derive(Debug, Serialize)]
pub struct Logged {
    pub commit: Sha,
    #[serde(flatten)]
    pub record: Record,
}

#[derive(Debug, Serialize)]
pub struct Log {
    pub issue: IssueNumber,
    /// Oldest first.
    pub events: Vec<Logged>,
}

pub async fn log(swarm: &Swarm, issue: IssueNumber) -> Result<Log, Stop> {
    let (_, case) = swarm.case(issue).await?;
    let Some(tip) = &case.ledger else { return Ok(Log { issue, events: Vec::new() }) };
    let history = swarm.github.history(issue, tip).await?;
    let mut events: Vec<_> = history.into_iter().map(|it| Logged { commit: it.commit, record: it.record }).collect();
    events.sort_by_key(|it| it.record.sequence);
    Ok(Log { issue, events })
}

fn line(record: &Record) -> String {
    let head = record.runs.last().and_then(|run| run.heads.last()).map(Sha::short);
    let mut details = match record.event {
        Event::Claim | Event::Take => {
            vec![format!("{} by {}", record.purpose, record.agent.iter().map(ToString::to_string).collect::<String>())]
        }
        Event::Push => head.into_iter().map(Into::into).collect(),
        Event::Submit => record.pr.iter().map(|pr| format!("pull request #{pr}")).collect(),
        _ => record.note.iter().cloned().collect(),
    };
    if matches!(record.event, Event::Release | Event::Reap | Event::Finish | Event::HandOff) {
        details.extend(record.archived.iter().map(|tip| format!("work kept at {}", refs::archive(record.issue, tip))));
        details.extend(record.handoff.iter().map(|handoff| format!("handed off: {handoff}")));
    }
    format!("{}  g{}  {:<8}  {}", record.at, record.generation, record.event, details.join("; ")).trim_end().into()
}

impl Report for Log {
    fn text(&self) -> String {
        if self.events.is_empty() {
            return format!("#{} has never been claimed.", self.issue);
        }
        self.events.iter().map(|it| line(&it.record)).collect::<Vec<_>>().join("\n")
    }
}
