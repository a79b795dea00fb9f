use swarm_model::Stop;
use swarm_ops::triage::{self, Target, Triaged};

use crate::arguments::Numbered;
use crate::context::Context;

/// Recompute the gate and the next step of pull requests
///
/// It publishes swarm/review, sets the labels, and keeps one comment on the pull request. Run twice, it writes
/// nothing the second time.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  swarm triage\n  swarm triage --pr 12 --dry-run")]
pub struct Args {
    /// One pull request: 12, '#12' or its URL [default: all]
    #[arg(long, value_name = "P")]
    pr: Option<Numbered>,
}

impl Args {
    pub async fn run(self, context: &Context) -> Result<Triaged, Stop> {
        let swarm = context.connect(&self.pr).await?;
        triage::triage(&swarm, &self.pr.map_or(Target::All, |pr| Target::Pull(pr.pr()))).await
    }
}
