use swarm_model::Stop;
use swarm_ops::log::{self, Log};

use crate::arguments::Numbered;
use crate::context::Context;

/// Show an issue's history: claims, pushes, verdicts and how each run ended
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  swarm log 7")]
pub struct Args {
    /// The issue: 7, '#7' or its URL
    issue: Numbered,
}

impl Args {
    pub async fn run(self, context: &Context) -> Result<Log, Stop> {
        log::log(&context.connect([&self.issue]).await?, self.issue.issue()).await
    }
}
