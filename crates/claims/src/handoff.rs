//! Handing an issue to a person: the `agent:human` label, and one comment with the cause and the next step.

use serde::{Deserialize, Serialize};
use swarm_model::{Case, Comment, Generation, Handoff, Issue, Repository, Timestamp, marker, text};

use crate::intake;

const KIND: &str = "handoff";

/// One hand-off: the same cause after more work, or after a resume, is another.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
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
    let mut seen = std::collections::BTreeSet::new();
    announcements(repo, issue).filter_map(|(comment, occasion)| (!seen.insert(occasion)).then_some(comment)).collect()
}

/// The newest hand-off that the issue's comments announce, as plain text again.
pub fn last_announced(repo: &Repository, issue: &Issue) -> Option<Handoff> {
    let (comment, occasion) = announcements(repo, issue).last()?;
    let body = text::unix_lines(&comment.body);
    let (message, next) = body.split_once(LEAD)?.1.split_once(".\n\n")?;
    Some(Handoff::new(&occasion.code, plain(message), plain(next)))
}

fn plain(markdown: &str) -> String {
    let pieces = pulldown_cmark::Parser::new(markdown).filter_map(|event| match event {
        pulldown_cmark::Event::Text(text) => Some(text.into_string()),
        pulldown_cmark::Event::Code(code) => Some(format!("`{code}`")),
        _ => None,
    });
    pieces.collect()
}
