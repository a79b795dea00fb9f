//! Handing out a number that nobody else gets, such as a decision record's.

use futures_util::future::try_join;
use serde::Serialize;
use swarm_claims::numbers;
use swarm_github::Written;
use swarm_model::{AgentName, Exit, Stop, refs};

use crate::{Report, Swarm};

/// Each lost race means that somebody else got a number, so this many can ask at once.
const RACES: usize = 64;

#[derive(Debug, Serialize)]
pub struct Reserved {
    pub name: AgentName,
    pub number: u64,
    /// With the leading zeros.
    pub padded: String,
    #[serde(rename = "ref")]
    pub ref_name: String,
}

pub async fn reserve(swarm: &Swarm, name: &AgentName) -> Result<Reserved, Stop> {
    let (github, directory) = (&swarm.github, refs::numbers(name.as_str()));
    let (repo, mut reserved) = try_join(github.repository(), github.matching_refs(&directory)).await?;
    let tip = &repo.default_branch.tip;
    let files = match repo.config.numbers.get(name.as_str()) {
        Some(folder) => github.folder(tip, folder).await?,
        None => Vec::new(),
    };
    let (mut lowest, mut unexplained) = (1, 0);
    for _ in 0..RACES {
        let used = reserved.iter().filter_map(|(name, _)| name.strip_prefix(&directory));
        let number = numbers::next(used.chain(files.iter().map(String::as_str))).max(lowest);
        let padded = format!("{number:04}");
        let ref_name = format!("{directory}{padded}");
        let written = if swarm.dry_run { Written::Applied } else { github.create_ref(&ref_name, tip).await? };
        let (Written::Unknown(cause) | Written::Rejected(cause)) = written else {
            return Ok(Reserved { name: name.clone(), number, padded, ref_name });
        };
        reserved = github.matching_refs(&directory).await?;
        // Whoever made the ref, it is not known to be ours: a gap is legal, and reuse is not.
        if cause.contains("already exists") || reserved.iter().any(|(name, _)| *name == ref_name) {
            lowest = number + 1;
        } else if unexplained == 2 {
            return Err(Stop::failed("write_failed", format!("cannot create {ref_name}: {cause}"), "Try again."));
        } else {
            unexplained += 1;
        }
    }
    Err(Stop::new(Exit::Busy, "contended", format!("lost the race for a number {RACES} times"), "Try again."))
}

impl Report for Reserved {
    fn text(&self) -> String {
        self.padded.clone()
    }
}
