use swarm_claims::transition::Ending;
use swarm_model::Stop;
use swarm_ops::worker::{self, Released};

use crate::arguments::HoldArgs;
use crate::context::Context;

/// Give a claim up; what was pushed is kept
///
/// The branch is archived and the issue is ready again. With an open pull request, the branch stays. It counts as one
/// of the 3 failed attempts.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  swarm release 7 --reason 'needs a database that I cannot reach'")]
pub struct Args {
    #[command(flatten)]
    hold: HoldArgs,

    /// Why, for `swarm log`
    #[arg(long)]
    reason: Option<String>,

    /// Count no attempt: the issue is not to blame, as when a vendor is out of quota
    #[arg(long)]
    no_fault: bool,
}

impl Args {
    pub async fn run(self, context: &Context) -> Result<Released, Stop> {
        let (swarm, hold) = self.hold.connect(context).await?;
        worker::release(&swarm, hold, &Ending { spends_attempt: !self.no_fault, note: self.reason, handoff: None })
            .await
    }
}
