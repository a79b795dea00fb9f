use swarm_model::Stop;
use swarm_ops::worker::{self, Checked};

use crate::arguments::HoldArgs;
use crate::context::Context;

/// Check that a claim still holds, and that its issue is open and unedited
///
/// It exits 5 if the claim is superseded, and 3 if the work is no longer wanted. It writes nothing.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  swarm check 7\n  swarm check 7 --generation 2")]
pub struct Args {
    #[command(flatten)]
    hold: HoldArgs,
}

impl Args {
    pub async fn run(self, context: &Context) -> Result<Checked, Stop> {
        let (swarm, hold) = self.hold.connect(context).await?;
        worker::check(&swarm, hold).await
    }
}
