use swarm_model::Stop;
use swarm_ops::resume::{self, Switched};

use crate::context::Context;

/// Stop every launcher from starting work, and every pull request from merging
///
/// It opens an issue labelled swarm:paused, and shuts the gates. Workers that are running finish and submit.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  swarm pause")]
pub struct Args {}

impl Args {
    pub async fn run(self, context: &Context) -> Result<Switched, Stop> {
        resume::pause(&context.connect([]).await?).await
    }
}
