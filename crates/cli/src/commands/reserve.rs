use swarm_model::{AgentName, Stop};
use swarm_ops::reserve::{self, Reserved};

use crate::context::Context;

/// Reserve the next number of a series, such as a decision record's
///
/// It starts above every number that is reserved, and above those in the folder that `numbers` in the configuration
/// gives for the series. A number is never handed out twice.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  touch docs/adr/$(swarm reserve adr)-use-http2.md")]
pub struct Args {
    /// The series
    name: AgentName,
}

impl Args {
    pub async fn run(self, context: &Context) -> Result<Reserved, Stop> {
        reserve::reserve(&context.connect([]).await?, &self.name).await
    }
}
