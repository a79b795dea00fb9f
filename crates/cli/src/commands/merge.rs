use swarm_model::Stop;
use swarm_ops::merge::{self, MergeReport};

use crate::arguments::Numbered;
use crate::context::Context;

/// Merge an issue's pull request, if it is green and reviewed
///
/// It merges the head that passed the gate, by squash if the rules allow. It enqueues where there is a merge queue, and
/// updates a branch that is behind a strict rule. It never bypasses a rule, even if the token could.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  swarm merge 7")]
pub struct Args {
    /// The issue: 7, '#7' or its URL
    issue: Numbered,
}

impl Args {
    pub async fn run(self, context: &Context) -> Result<MergeReport, Stop> {
        merge::merge(&context.connect([&self.issue]).await?, self.issue.issue()).await
    }
}
