//! What a worktree remembers of the claims that were made from it. It is a convenience: the ledger is the authority.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use swarm_git::Git;
use swarm_model::{Generation, IssueNumber, Sha, Stop};
use swarm_ops::Swarm;
use swarm_ops::worker::Hold;

use crate::context::Context;
use crate::output;

#[derive(Serialize, Deserialize)]
pub struct Ticket {
    generation: Generation,
    /// The ledger's tip after this worktree's last write.
    ledger: Option<Sha>,
}

fn path(git: &Git, swarm: &Swarm, issue: IssueNumber) -> PathBuf {
    let repo = &swarm.github.repo;
    let folder =
        git.git_dir().join("swarm").join("claims").join(repo.owner.to_lowercase()).join(repo.name.to_lowercase());
    folder.join(format!("{issue}.json"))
}

impl Ticket {
    /// The generation that this worktree claimed. The session is told of the ledger's tip, which spares a round trip.
    pub async fn recall(context: &Context, swarm: &Swarm, issue: IssueNumber) -> Result<Option<Generation>, Stop> {
        let Some(ticket) = context.git().await?.and_then(|git| Self::read(git, swarm, issue)) else { return Ok(None) };
        swarm.remember_tip(issue, ticket.ledger);
        Ok(Some(ticket.generation))
    }

    fn read(git: &Git, swarm: &Swarm, issue: IssueNumber) -> Option<Self> {
        serde_json::from_slice(&std::fs::read(path(git, swarm, issue)).ok()?).ok()
    }

    /// Notes a write that has landed, so failing to is only worth a remark.
    pub fn save(git: &Git, swarm: &Swarm, hold: Hold) {
        if swarm.dry_run {
            return;
        }
        let (path, ticket) =
            (path(git, swarm, hold.issue), Self { generation: hold.generation, ledger: swarm.known_tip(hold.issue) });
        let folder = path.parent().map_or(Ok(()), std::fs::create_dir_all);
        if let Err(error) = folder.and_then(|()| std::fs::write(&path, serde_json::json!(ticket).to_string())) {
            output::note(&format!("Cannot write {}: {error}. Use `--generation {}`.", path.display(), hold.generation));
        }
    }

    /// Notes the ledger's new tip, if the worktree's own claim is the one that wrote it.
    pub fn update(git: &Git, swarm: &Swarm, hold: Hold) {
        if Self::read(git, swarm, hold.issue).is_some_and(|ticket| ticket.generation == hold.generation) {
            Self::save(git, swarm, hold);
        }
    }
}
