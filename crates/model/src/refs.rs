//! The names of Swarm's refs, and the one way in which they are written.

use serde::Serialize;

use crate::{Generation, IssueNumber, Sha};

pub const BRANCHES: &str = "refs/heads/agent/issue-";
pub const LEDGERS: &str = "refs/swarm/issues/";
pub const LIVE: &str = "refs/swarm/live/";

/// The work branch's short name.
pub fn branch_name(issue: IssueNumber) -> String {
    format!("agent/issue-{issue}")
}

/// The mutex and the work branch.
pub fn branch(issue: IssueNumber) -> String {
    format!("{BRANCHES}{issue}")
}

/// The chain of records; never deleted.
pub fn ledger(issue: IssueNumber) -> String {
    format!("{LEDGERS}{issue}")
}

/// The ledger's tip again, while the issue is claimed.
pub fn live(issue: IssueNumber, generation: Generation) -> String {
    format!("{LIVE}{issue}/{generation}")
}

/// Keeps a tip that was deleted or rewritten.
pub fn archive(issue: IssueNumber, tip: &Sha) -> String {
    format!("refs/swarm/archive/{issue}/{tip}")
}

/// The directory of the numbers reserved under `name`.
pub fn numbers(name: &str) -> String {
    format!("refs/swarm/numbers/{name}/")
}

/// The issue whose work branch this is, given a short or a full name.
pub fn issue_of_branch(name: &str) -> Option<IssueNumber> {
    let short = name.strip_prefix("refs/heads/").unwrap_or(name);
    let issue = IssueNumber(short.strip_prefix("agent/issue-")?.parse().ok()?);
    (branch_name(issue) == short).then_some(issue)
}

/// The issue whose live ref this is.
pub fn issue_of_live(name: &str) -> Option<IssueNumber> {
    name.strip_prefix(LIVE)?.split_once('/')?.0.parse().ok().map(IssueNumber)
}

/// One entry of an atomic ref transaction. `None` is an absent ref.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct RefUpdate {
    pub name: String,
    pub expected: Option<Sha>,
    pub new: Option<Sha>,
}
