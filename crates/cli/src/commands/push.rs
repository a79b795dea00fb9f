use swarm_model::Stop;

use crate::arguments::HoldArgs;
use crate::context::Context;
use crate::fence::{PushReport, Pusher};
use crate::ticket::Ticket;

/// Push HEAD to the branch, if the claim still holds
///
/// The server refuses it once the claim is superseded. After a rebase or an amend the old tip is archived, so there is
/// no --force. Each push is also the sign of life that keeps the claim from going stale.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  swarm push 7")]
pub struct Args {
    #[command(flatten)]
    hold: HoldArgs,
}

impl Args {
    pub async fn run(self, context: &Context) -> Result<PushReport, Stop> {
        let git = context.checkout().await?;
        let (swarm, hold) = self.hold.connect(context).await?;
        let (read, head) = tokio::join!(swarm.held_case(hold), git.resolve("HEAD"));
        let head = head?.ok_or_else(|| Stop::usage("no_commit", "this checkout has no commit", "Commit first."))?;
        let (mut project, mut case) = read?;
        let remote = context.remote(&swarm, &project.repo).await?;
        let report = Pusher { git, remote: &remote }.push(&swarm, &mut project, &mut case, hold, &head, None).await?;
        Ticket::update(git, &swarm, hold);
        Ok(report)
    }
}
