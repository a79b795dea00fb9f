//! The verdicts that a pull request already carries.

use serde::Serialize;
use swarm_model::{PullRequest, Record, Timestamp};

use super::Event;
use crate::evidence::is_from_writer;

#[derive(Clone, Debug, Serialize)]
pub struct Posted {
    pub at: Timestamp,
    #[serde(flatten)]
    pub event: Event,
}

/// The events that count as they stand, oldest first: from a writer, unedited by others, and not from the author.
pub fn posted(pr: &PullRequest, record: &Record) -> Vec<Posted> {
    (pr.reviews.iter())
        .filter(|review| !review.edited_by_other && is_from_writer(pr, record, review))
        .filter_map(|review| Some(Posted { at: review.submitted_at?, event: Event::read(&review.body)?.0 }))
        .filter(|posted| !posted.event.is_by_author(record))
        .collect()
}

impl Event {
    /// Whether posting it would say nothing new: it is there, and its reviewer has not said the opposite since.
    pub fn is_among(&self, posted: &[Posted]) -> bool {
        (posted.iter().rev().map(|posted| &posted.event))
            .filter(|event| event.reviewer == self.reviewer && event.head == self.head)
            .take_while(|event| event.verdict == self.verdict)
            .any(|event| event.path == self.path && event.commit == self.commit)
    }
}
