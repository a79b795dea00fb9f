use swarm_model::Stop;
use swarm_ops::reap::{self, Sweep};

use crate::context::Context;

/// Sweep: free stale claims, finish ended ones, and mend labels
///
/// A claim with no push for `stale_after` is archived and its issue is ready again. Every open pull request is triaged.
/// An issue that cannot be read is left alone, and the command then exits 1.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  swarm reap --dry-run")]
pub struct Args {}

impl Args {
    pub async fn run(self, context: &Context) -> Result<Sweep, Stop> {
        reap::reap(&context.connect([]).await?).await
    }
}
