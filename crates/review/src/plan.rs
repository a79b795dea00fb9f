//! What triage concludes about one pull request.

use std::fmt;

use serde::Serialize;
use swarm_model::labels::{self, LabelChange};
use swarm_model::{Handoff, Labels, Purpose, Reason, Timestamp, caps};

use crate::{Checks, Evidence, Reviewer, Wanted};

/// The commit status `swarm/review`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Gate {
    pub open: bool,
    pub description: String,
}

impl Gate {
    /// The gate while a worker holds the claim.
    pub fn held() -> Self {
        Self { open: false, description: "a worker holds the claim".into() }
    }
}

/// The one thing that happens next.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Step {
    Amend,
    Repair,
    Review(Wanted),
    /// Merge it, enqueue it, or bring it up to date, whichever the rules want.
    Merge,
    Wait(Reason),
    HandOff(Handoff),
    /// It is with a person already.
    HandedOff,
    /// It conflicted, and GitHub has yet to say whether it still does. Labels and comments stay as they are.
    Unknown,
}

#[derive(Clone, Debug, Serialize)]
pub struct Plan {
    pub gate: Gate,
    pub step: Step,
    pub rounds: u32,
    /// `None` while GitHub does not know.
    pub conflicted: Option<bool>,
    pub checks: Checks,
    /// Whose clean review holds for this head.
    pub approved_by: Vec<Reviewer>,
    /// Whether a clean review stands, of any head. It is known while checks run, when no push has been compared yet.
    #[serde(skip)]
    pub was_approved: bool,
    /// Whether a clean review of an earlier head could change this plan. If not, no push need be compared.
    #[serde(skip)]
    pub lacks_reviews: bool,
    /// The blocks that stand.
    pub blocks: Vec<Evidence>,
    /// When it is handed off if nothing happens.
    pub idle_at: Option<Timestamp>,
}

impl Step {
    /// The run that this step calls for.
    pub fn purpose(&self) -> Option<Purpose> {
        match self {
            Self::Amend => Some(Purpose::Amend),
            Self::Repair => Some(Purpose::Repair),
            Self::Review(Wanted { peer: Some(_), .. }) => Some(Purpose::Review),
            _ => None,
        }
    }

    pub fn label(&self) -> Option<&'static str> {
        match self {
            Self::Amend | Self::Repair => Some(labels::NEEDS_AMEND),
            Self::Review(_) => Some(labels::NEEDS_REVIEW),
            Self::Merge => Some(labels::NEEDS_MERGE),
            _ => None,
        }
    }

    pub fn is_handed_off(&self) -> bool {
        matches!(self, Self::HandOff(_) | Self::HandedOff)
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Amend => f.write_str("needs an amend"),
            Self::Repair => f.write_str("needs a repair"),
            Self::Review(wanted) if wanted.from.is_empty() => f.write_str("needs a review"),
            Self::Review(wanted) => write!(f, "needs a review from {}", wanted.from.join(" and ")),
            Self::Merge => f.write_str("ready to merge"),
            Self::Wait(reason) => reason.fmt(f),
            Self::HandOff(handoff) => write!(f, "needs a person: {handoff}"),
            Self::HandedOff => f.write_str("needs a person"),
            Self::Unknown => f.write_str("GitHub is working out whether it still conflicts"),
        }
    }
}

impl Plan {
    /// Adds this plan's labels to `change`.
    pub fn label(&self, current: &Labels, change: &mut LabelChange) {
        if self.step != Step::Unknown {
            for name in labels::NEXT_STEPS {
                change.set(current, name, self.step.label() == Some(name));
            }
        }
        change.set(current, labels::ROUND_1, self.rounds == 1);
        change.set(current, labels::REVIEW_CAPPED, self.rounds >= caps::ROUNDS);
        if let Some(conflicted) = self.conflicted {
            change.set(current, labels::CONFLICTED, conflicted);
        }
    }
}
