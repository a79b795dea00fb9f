//! Where each reviewer stands, and whose review is still wanted.

use serde::Serialize;
use swarm_model::{AgentName, PullRequest, Purpose, SortOn, Span, Timestamp, caps, distinct, labels};

use crate::{Evidence, Facts, Outcome, PEER, PERSON, Reviewer};

/// A bot is asked again after this long, and then after twice as long each time.
const FIRST_BACK_OFF: Span = Span::minutes(20);

/// The reviews that a head still needs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Wanted {
    /// Legs and reviewers, by name. Empty where any reviewer will do.
    pub from: Vec<String>,
    /// The bots to ask now.
    pub ask: Vec<String>,
    /// When a bot is next to be asked.
    pub ask_again_at: Option<Timestamp>,
    /// Present if a peer review run would help.
    pub peer: Option<PeerSeat>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct PeerSeat {
    /// The reviewers whose blocks stand until they look again.
    pub returning: Vec<AgentName>,
    /// Whether a reviewer who has not spoken yet is wanted.
    pub open: bool,
    /// Names that a new reviewer cannot go by, because they are counted already.
    pub taken: Vec<AgentName>,
}

/// Each reviewer's last word, unless it was dismissed.
pub fn standing<'a>(pr: &PullRequest, evidence: &'a [Evidence]) -> Vec<&'a Evidence> {
    let position = |it: &Evidence| pr.commits.iter().position(|commit| *commit == it.head);
    let mut words = Vec::from_iter(evidence.iter().filter(|it| it.outcome != Outcome::OutOfQuota));
    words.sort_on(|it| &it.reviewer);
    // A clean result for an older head can arrive late, and knows nothing of what was found since.
    let later = |kept: &'a Evidence, next: &'a Evidence| {
        if next.outcome == Outcome::Blocking || position(next) >= position(kept) { next } else { kept }
    };
    let last = words.chunk_by(|a, b| a.reviewer == b.reviewer).filter_map(|own| own.iter().copied().reduce(later));
    last.filter(|it| !it.dismissed).collect()
}

fn leg(reviewer: &Reviewer) -> &str {
    match reviewer {
        Reviewer::Person(_) => PERSON,
        Reviewer::Peer(_) => PEER,
        Reviewer::Bot(name) => name,
    }
}

/// `None` once every leg is met and no block stands.
pub(crate) fn wanted(facts: &Facts, clean: &[&Reviewer], blocking: &[&Reviewer]) -> Option<Wanted> {
    let (record, head) = (&facts.case.record, &facts.pr.head);
    // A reviewer who must look again will fill a leg by doing so.
    let mut unmet: Vec<&str> = facts.repo.config.reviewers.iter().map(String::as_str).collect();
    for reviewer in clean.iter().chain(blocking) {
        unmet.iter().position(|name| *name == leg(reviewer)).map(|at| unmet.remove(at));
    }
    let seats = if facts.case.issue.labels.has(labels::RISK_HIGH) { 2 } else { 1 };
    let anybody = facts.repo.config.reviewers.is_empty() && clean.len() + blocking.len() < seats;
    if unmet.is_empty() && blocking.is_empty() && !anybody {
        return None;
    }

    let mut wanted = Wanted::default();
    wanted.from.extend(blocking.iter().map(ToString::to_string).chain(unmet.iter().map(ToString::to_string)));
    let is_wanted = |bot: &&str| {
        let among = |reviewers: &[&Reviewer]| reviewers.iter().any(|reviewer| leg(reviewer) == *bot);
        unmet.contains(bot) || among(blocking) || (anybody && !among(clean))
    };
    for bot in facts.profiles.trusted().filter(is_wanted).filter(|bot| facts.profiles.request(bot).is_some()) {
        let due = match record.asks.iter().find(|ask| ask.leg == bot && ask.head == *head) {
            Some(ask) if ask.count >= caps::ASKS => continue,
            Some(ask) => ask.at + Span(FIRST_BACK_OFF.0 << ask.count.saturating_sub(1)),
            None => facts.now,
        };
        if due <= facts.now {
            wanted.ask.push(bot.into());
        } else {
            wanted.ask_again_at = wanted.ask_again_at.into_iter().chain([due]).min();
        }
    }

    let peers = |reviewers: &[&Reviewer]| -> Vec<AgentName> {
        reviewers
            .iter()
            .filter_map(|it| if let Reviewer::Peer(name) = it { Some(name.clone()) } else { None })
            .collect()
    };
    let done = distinct(record.answers(Purpose::Review, head).map(|run| run.agent.clone()));
    let seat = PeerSeat {
        returning: peers(blocking).into_iter().filter(|name| !done.contains(name)).collect(),
        open: anybody || unmet.contains(&PEER),
        taken: distinct([peers(clean), peers(blocking), done.clone()].concat()),
    };
    let helps = (seat.open || !seat.returning.is_empty()) && done.len() < caps::REVIEWS_PER_HEAD;
    wanted.peer = helps.then_some(seat);
    Some(wanted)
}
