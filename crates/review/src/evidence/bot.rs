//! Review bots, read through their profiles.
//!
//! A bot spreads one review over inline comments, a review body, a summary comment and a check. Each part is read
//! alone, and then the parts about one head are weighed together.

use swarm_model::{CheckState, InlineComment, PullRequest, Record, Review, ReviewState, Sha, SortOn, Timestamp, text};

use super::{Evidence, Finding, Outcome, Reviewer, commit_read, submitted, threads};
use crate::profile::{Profile, Severity};
use crate::profiles::Bot;

/// Git's own shortest abbreviation. A shorter one is too easy to hit on purpose.
const SHORTEST_SHA: usize = 7;

/// What a summary says, apart from the findings in it.
#[derive(Clone, Copy, PartialEq)]
enum Says {
    Nothing,
    Clean,
    /// The review's state is an approval: the one way to take back findings on the same head.
    Approved,
    Objection,
    OutOfQuota,
}

/// One review, comment or check.
struct Part {
    text: String,
    says: Says,
    blocking: Vec<Finding>,
    minor: Vec<Finding>,
    /// Finished, in the bot's own words, and about a known head.
    can_pass: bool,
    /// Somebody else changed its text, and may have taken findings out of it.
    edited: bool,
    dismissed: bool,
}

impl Part {
    fn new(profile: &Profile, summary: &str, edited: bool) -> Self {
        let text = text::unix_lines(summary);
        let says = if profile.out_of_quota.matches(&text) {
            Says::OutOfQuota
        } else if profile.objection.matches(&text) {
            Says::Objection
        } else if profile.clean.matches(&text) || profile.nothing_to_review.matches(&text) {
            Says::Clean
        } else {
            Says::Nothing
        };
        let can_pass = !edited && says != Says::OutOfQuota && !profile.unfinished.matches(&text);
        let mut part =
            Self { text: text.clone(), says, blocking: vec![], minor: vec![], can_pass, edited, dismissed: false };
        for found in profile.summary_finding.all(&text) {
            part.add(Finding::general(found), profile.worst_severity(found).filter(|_| !edited));
        }
        part
    }

    fn add(&mut self, finding: Finding, severity: Option<&Severity>) {
        let list = if severity.is_none_or(|severity| severity.blocks) { &mut self.blocking } else { &mut self.minor };
        list.push(Finding { severity: severity.map(|severity| severity.name.clone()), ..finding });
    }

    fn has_findings(&self) -> bool {
        !self.blocking.is_empty() || !self.minor.is_empty()
    }
}

struct Reader<'a> {
    pr: &'a PullRequest,
    record: &'a Record,
    profile: &'a Profile,
}

/// A part, with the head that it is about and its time.
type Placed = (Sha, Timestamp, Part);

pub(super) fn read(pr: &PullRequest, record: &Record, bot: &Bot, profile: &Profile) -> Vec<Evidence> {
    let reader = Reader { pr, record, profile };
    let mut parts: Vec<Placed> = Vec::new();
    for (review, at) in submitted(pr).filter(|(review, _)| bot.wrote(review.author.as_ref())) {
        parts.push(reader.review(review, at));
    }
    for comment in pr.comments.iter().filter(|comment| bot.wrote(comment.author.as_ref())) {
        let part = Part::new(profile, &comment.body, comment.edited_by_other);
        let stated = profile.commit.group(&part.text).and_then(|id| reader.resolve(id));
        // A quota notice names no commit, and passes nothing, so the current head is as good as any.
        let head = if part.says == Says::OutOfQuota { Some(pr.head.clone()) } else { stated };
        parts.extend(head.map(|head| (head, comment.updated_at, part)));
    }
    for check in pr.checks.iter().filter(|check| bot.posted(check) && check.state != CheckState::Pending) {
        let mut part = Part::new(profile, &check.description, false);
        part.can_pass &= check.state != CheckState::Failed;
        parts.extend(check.at.map(|at| (pr.head.clone(), at, part)));
    }
    parts.sort_on(|(_, at, _)| *at);
    weigh(&Reviewer::Bot(bot.name.clone()), parts)
}

impl Reader<'_> {
    fn review(&self, review: &Review, at: Timestamp) -> Placed {
        let mut part = Part::new(self.profile, &review.body, review.edited_by_other);
        part.dismissed = review.dismissed || review.state == ReviewState::Dismissed;
        for comment in threads(review) {
            part.add(Finding::inline(comment), self.severity(comment));
        }
        match review.state {
            ReviewState::Approved if part.says != Says::OutOfQuota => part.says = Says::Approved,
            ReviewState::ChangesRequested => part.says = Says::Objection,
            _ => {}
        }
        let stated = self.profile.commit.group(&part.text).filter(|_| !review.edited_by_other);
        let head = stated.map_or_else(|| commit_read(review).cloned(), |id| self.resolve(id));
        part.can_pass &= head.is_some();
        (head.unwrap_or_else(|| commit_read(review).unwrap_or(&self.pr.head).clone()), at, part)
    }

    fn severity(&self, comment: &InlineComment) -> Option<&Severity> {
        match &comment.severity {
            Some(name) => self.profile.severity_named(name),
            None if comment.edited_by_other => None,
            None => self.profile.first_severity(&text::unix_lines(&comment.body)),
        }
    }

    /// The one commit of this pull request that `id` abbreviates.
    fn resolve(&self, id: &str) -> Option<Sha> {
        if let Ok(full) = id.parse() {
            return Some(full);
        }
        let id = id.to_ascii_lowercase();
        let pushed = self.record.runs.iter().flat_map(|run| run.heads.iter().chain([&run.from]));
        let reviewed = self.pr.reviews.iter().filter_map(commit_read);
        let known = self.pr.commits.iter().chain([&self.pr.head]).chain(pushed).chain(reviewed);
        let mut matching = known.filter(|sha| id.len() >= SHORTEST_SHA && sha.as_str().starts_with(&id));
        let first = matching.next()?;
        matching.all(|other| other == first).then(|| first.clone())
    }
}

/// One piece of evidence for each head, in which findings outweigh a clean summary whichever came first. Only a
/// dismissal or an approval closes it, so that the next part starts another.
fn weigh(reviewer: &Reviewer, parts: Vec<Placed>) -> Vec<Evidence> {
    let listed: Vec<Sha> =
        parts.iter().filter(|(.., part)| part.has_findings()).map(|(head, ..)| head.clone()).collect();
    let mut evidence: Vec<Evidence> = Vec::new();
    let tampered: Vec<Sha> = parts.iter().filter(|(.., part)| part.edited).map(|(head, ..)| head.clone()).collect();
    for (head, at, mut part) in parts {
        part.can_pass &= part.says == Says::Approved || !tampered.contains(&head);
        if part.says == Says::Objection && !listed.contains(&head) {
            part.blocking.push(Finding::general(&part.text));
        }
        let outcome = match part.says {
            _ if !part.blocking.is_empty() => Outcome::Blocking,
            Says::OutOfQuota => Outcome::OutOfQuota,
            Says::Clean | Says::Approved if part.can_pass => Outcome::Clean,
            _ if part.can_pass && part.has_findings() => Outcome::Clean,
            _ => continue,
        };
        let Part { mut blocking, mut minor, dismissed, says, .. } = part;
        let stands_alone = dismissed || says == Says::Approved || outcome == Outcome::OutOfQuota;
        let earlier = (evidence.iter_mut().rev())
            .find(|found| found.head == head && !found.dismissed && found.outcome != Outcome::OutOfQuota);
        match earlier {
            Some(earlier) if !stands_alone => {
                if outcome == Outcome::Blocking {
                    (earlier.outcome, earlier.at) = (outcome, at);
                }
                earlier.blocking.append(&mut blocking);
                earlier.minor.append(&mut minor);
            }
            _ => evidence.push(Evidence { reviewer: reviewer.clone(), head, at, outcome, dismissed, blocking, minor }),
        }
    }
    evidence
}
