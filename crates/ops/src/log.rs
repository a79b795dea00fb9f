//! An issue's history, from its ledger and its pull requests' verdicts.

use std::iter;

use futures_util::future::join;
use serde::Serialize;
use swarm_github::Entry;
use swarm_model::{Event, IssueNumber, PrNumber, Purpose, Record, Run, Sha, SortOn, Stop, refs, text};
use swarm_review::verdict::{Posted, posted};

use crate::{Report, Swarm};

#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum Logged {
    Ledger {
        commit: Sha,
        #[serde(flatten)]
        record: Box<Record>,
    },
    Verdict {
        /// Always `verdict`, where a ledger entry names its transition.
        event: &'static str,
        pr: PrNumber,
        #[serde(flatten)]
        posted: Posted,
    },
}

#[derive(Debug, Serialize)]
pub struct Log {
    pub issue: IssueNumber,
    /// Oldest first.
    pub events: Vec<Logged>,
}

pub async fn log(swarm: &Swarm, issue: IssueNumber) -> Result<Log, Stop> {
    let (_, case) = swarm.case(issue).await?;
    let history = async {
        match &case.ledger {
            Some(tip) => swarm.github.history(issue, tip).await,
            None => Ok(Vec::new()),
        }
    };
    let numbers: Vec<_> = case.prs.iter().map(|pr| pr.number).collect();
    let (history, pulls) = join(history, swarm.github.pulls(&numbers)).await;
    let mut history = history?;
    history.sort_on(|entry| entry.record.sequence);
    let mut verdicts = Vec::new();
    for pr in pulls {
        let pr = pr?;
        // Finishing an issue clears its runs, so the authors are in the last record that names this pull request.
        let named = history.iter().rfind(|entry| entry.record.pr == Some(pr.number) && !entry.record.runs.is_empty());
        let record = named.map_or(&case.record, |entry| &entry.record);
        verdicts.extend(posted(&pr, record).into_iter().map(|posted| (pr.number, posted)));
    }
    verdicts.sort_on(|(_, posted)| posted.at);

    let mut verdicts = verdicts.into_iter().peekable();
    let logged = |(pr, posted)| Logged::Verdict { event: "verdict", pr, posted };
    let mut events = Vec::new();
    for Entry { commit, record } in history {
        events.extend(iter::from_fn(|| verdicts.next_if(|(_, posted)| precedes(posted, &record))).map(logged));
        events.push(Logged::Ledger { commit, record: Box::new(record) });
    }
    events.extend(verdicts.map(logged));
    Ok(Log { issue, events })
}

/// Times are whole seconds, so within one second the order follows from what the record did.
fn precedes(posted: &Posted, record: &Record) -> bool {
    let answers = |run: &Run| run.purpose != Purpose::Review && run.from == posted.event.head;
    let follows = match posted.event.generation {
        Some(own) => (record.generation, record.event != Event::Take) > (own, false),
        None => record.event == Event::Finish || record.runs.last().is_some_and(answers),
    };
    posted.at < record.at || (posted.at == record.at && follows)
}

fn verdict_line(Posted { at, event }: &Posted) -> String {
    let generation = event.generation.map_or("- ".into(), |generation| format!("g{generation}"));
    let (head, path) = (event.head.short(), text::line(&event.path, 200));
    format!("{at}  {generation}  verdict   {} by {} at {head}; {path}", event.verdict, event.reviewer)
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
        let describe = |logged: &Logged| match logged {
            Logged::Ledger { record, .. } => line(record),
            Logged::Verdict { posted, .. } => verdict_line(posted),
        };
        self.events.iter().map(describe).collect::<Vec<_>>().join("\n")
    }
}
