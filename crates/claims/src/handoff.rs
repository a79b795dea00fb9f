//! Handing an issue to a person: the `agent:human` label, and one comment with the cause and the next step.

use serde::{Deserialize, Serialize};
use swarm_model::{Case, Comment, Generation, Handoff, Issue, Repository, Timestamp, labels, marker, text};

use crate::intake;

const KIND: &str = "handoff";

/// One hand-off: the same cause after more work, or after a resume, is another.
#[derive(PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Occasion {
    code: String,
    generation: Generation,
    resumed_at: Option<Timestamp>,
}

impl Occasion {
    fn of(case: &Case, handoff: &Handoff) -> Self {
        let resumed_at = case.record.resumed.as_ref().map(|resumed| resumed.at);
        Self { code: handoff.code.clone(), generation: case.record.generation, resumed_at }
    }
}

/// The hand-off that the record holds or that follows from the issue. Triage adds those of its pull request.
pub fn due(repo: &Repository, case: &Case) -> Option<Handoff> {
    let in_flight = case.is_live() || case.open_pr().is_some();
    let edited = || intake::check_unedited(repo, case).err().filter(|_| in_flight);
    case.record.handoff.clone().or_else(edited).filter(|_| case.issue.open || case.open_pr().is_some())
}

pub fn comment(case: &Case, handoff: &Handoff) -> String {
    let marker = marker::write(KIND, &Occasion::of(case, handoff));
    format!("{marker}\n{LEAD}{}.\n\n{}", text::prose(&handoff.message), text::prose(&handoff.next))
}

const LEAD: &str = "**This needs a person:** ";

fn announcements<'a>(repo: &'a Repository, issue: &'a Issue) -> impl Iterator<Item = (&'a Comment, Occasion)> {
    issue.comments.iter().filter(|it| repo.is_ours(it)).filter_map(|it| Some((it, marker::read(KIND, &it.body)?)))
}

pub fn is_announced(repo: &Repository, case: &Case, handoff: &Handoff) -> bool {
    announcements(repo, &case.issue).any(|(_, occasion)| occasion == Occasion::of(case, handoff))
}

/// The comments that announce a hand-off a second time, as two triages at once can.
pub fn repeats<'a>(repo: &'a Repository, issue: &'a Issue) -> Vec<&'a Comment> {
    let mut seen = std::collections::HashSet::new();
    announcements(repo, issue).filter_map(|(comment, occasion)| (!seen.insert(occasion)).then_some(comment)).collect()
}

/// Why an issue that is labelled `agent:human` needs a person: the newest hand-off that its comments announce, if any.
pub fn of_labelled(repo: &Repository, issue: &Issue) -> Handoff {
    let announced = announcements(repo, issue).last().and_then(|(comment, occasion)| {
        let body = text::unix_lines(&comment.body);
        let (message, next) = body.split_once(LEAD)?.1.split_once(".\n\n")?;
        Some(Handoff::new(&occasion.code, text::from_prose(message), text::from_prose(next)))
    });
    announced.unwrap_or_else(|| unexplained(issue))
}

/// All that the label alone says.
pub fn unexplained(issue: &Issue) -> Handoff {
    let number = issue.number;
    let next = format!("Settle what it needs, then run `swarm resume {number}`.");
    Handoff::new("handed_off", format!("#{number} is labelled `{}`", labels::HUMAN), next)
}
