use swarm_ops::{Rendered, resume};

use crate::arguments::Numbered;
use crate::context::Context;

/// Hand an issue back to the agents with fresh caps, or end a pause
///
/// With an issue, it clears agent:human, and earlier rounds, repairs and failed attempts stop counting. That takes an
/// approver.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  swarm resume 7\n  swarm resume")]
pub struct Args {
    /// The issue: 7, '#7' or its URL [default: the whole swarm]
    issue: Option<Numbered>,
}

impl Args {
    pub async fn run(self, context: &Context) -> Rendered {
        match (context.connect(&self.issue).await, self.issue) {
            (Err(stop), _) => Rendered::stopped(stop, context.dry_run),
            (Ok(swarm), Some(issue)) => context.render(resume::resume(&swarm, issue.issue()).await),
            (Ok(swarm), None) => context.render(resume::unpause(&swarm).await),
        }
    }
}
