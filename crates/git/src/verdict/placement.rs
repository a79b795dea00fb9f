//! Where an issue's review records go.

use swarm_model::{Config, IssueNumber};

#[derive(Clone, Debug)]
pub struct Placement {
    pub issue: IssueNumber,
    /// The full name of the governed ref. It is never a work branch, so a pull request's head does not move.
    pub governed: String,
}

/// The one function that chooses the governed ref.
pub fn place(config: &Config, issue: IssueNumber) -> Placement {
    Placement { issue, governed: config.verdicts.r#ref.as_str().into() }
}

impl Placement {
    pub fn folder(&self) -> String {
        format!("reviews/issue-{}", self.issue)
    }

    pub fn path(&self, cycle: u32) -> String {
        format!("{}/{}", self.folder(), file_name(cycle))
    }
}

fn file_name(cycle: u32) -> String {
    format!("review-cycle-{cycle}.md")
}

/// The cycle that a file's name stands for.
pub(super) fn cycle_of(name: &str) -> Option<u32> {
    let cycle = name.strip_prefix("review-cycle-")?.strip_suffix(".md")?.parse().ok()?;
    (file_name(cycle) == name).then_some(cycle)
}
