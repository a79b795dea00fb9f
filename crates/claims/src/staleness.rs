//! Whether a worker is still alive, by GitHub's clock alone.

use serde::{Deserialize, Serialize};
use swarm_model::{Activity, Case, Comment, Generation, Repository, Sha, State, Timestamp, marker};

const KIND: &str = "stamp";

#[derive(Serialize, Deserialize)]
struct Stamp {
    generation: Generation,
    tip: Option<Sha>,
    /// An orphan has no generation of its own, so its stamp names the record that it came after.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    orphan_after: Option<u32>,
}

impl Stamp {
    fn of(case: &Case) -> Self {
        let orphan_after = (!case.is_live()).then_some(case.record.sequence);
        Self { generation: case.record.generation, tip: case.branch.clone(), orphan_after }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Liveness {
    /// Last heard from at this time.
    Alive(Timestamp),
    /// Nothing dates the claim or its tip. Keep it and stamp it, which bounds the wait.
    Undated,
    /// Only the branch's activity can tell.
    NeedsActivity,
    /// Silent since this time.
    Stale(Timestamp),
}

/// A worker, or whoever made a branch by hand, has the issue to itself.
pub fn is_held(case: &Case) -> bool {
    case.record.state == State::Working || (case.is_orphan() && case.open_pr().is_none())
}

/// The one-line comment whose creation time dates this generation and this tip.
pub fn stamp(case: &Case) -> String {
    let record = &case.record;
    let marker = marker::write(KIND, &Stamp::of(case));
    match record.agent.as_ref().filter(|_| case.is_live()) {
        Some(agent) => format!("{marker}Generation {}: {} by {agent}.", record.generation, record.purpose),
        None => {
            format!("{marker}This issue has a work branch that no claim accounts for. It is archived if it stays idle.")
        }
    }
}

pub fn is_stamp(comment: &Comment) -> bool {
    marker::read::<Stamp>(KIND, &comment.body).is_some()
}

/// The time and the tip of each stamp that dates the current hold.
fn stamps(repo: &Repository, case: &Case) -> Vec<(Timestamp, Option<Sha>)> {
    let own = Stamp::of(case);
    (case.issue.comments.iter())
        .filter(|comment| repo.is_ours(comment) && !comment.edited_by_other)
        .filter_map(|comment| Some((comment.created_at, marker::read::<Stamp>(KIND, &comment.body)?)))
        .filter(|(_, stamp)| (stamp.generation, stamp.orphan_after) == (own.generation, own.orphan_after))
        .map(|(at, stamp)| (at, stamp.tip))
        .collect()
}

/// When the current hold began, if it has been stamped.
pub fn held_since(repo: &Repository, case: &Case) -> Option<Timestamp> {
    stamps(repo, case).into_iter().map(|(at, _)| at).min()
}

/// Judges a held issue. `activity` is its branch's newest feed entries, if they have been read.
pub fn judge(repo: &Repository, case: &Case, activity: Option<&[Activity]>, now: Timestamp) -> Liveness {
    let record = &case.record;
    let stamps = stamps(repo, case);
    let Some(stamped) = stamps.iter().map(|(at, _)| *at).max() else { return Liveness::Undated };
    let is_recent = |at| now.since(at) <= repo.config.stale_after;

    // A fenced push records GitHub's time, which spares reading the feed.
    let heard = if case.is_live() && record.active_at <= now { stamped.max(record.active_at) } else { stamped };
    if is_recent(heard) {
        return Liveness::Alive(heard);
    }
    let Some(tip) = &case.branch else { return Liveness::Stale(heard) };
    let Some(activity) = activity else { return Liveness::NeedsActivity };
    let heard = activity.iter().map(|entry| entry.at).fold(heard, Timestamp::max);
    if is_recent(heard) {
        Liveness::Alive(heard)
    } else if pushed_at(activity, tip).is_some() || stamps.iter().any(|(_, stamped)| stamped.as_ref() == Some(tip)) {
        Liveness::Stale(heard)
    } else {
        Liveness::Undated
    }
}

/// When `tip` was pushed, if the feed has caught up with it.
pub fn pushed_at(activity: &[Activity], tip: &Sha) -> Option<Timestamp> {
    let newest = activity.iter().map(|entry| entry.at).max()?;
    activity.iter().any(|entry| entry.at == newest && entry.after == *tip).then_some(newest)
}
