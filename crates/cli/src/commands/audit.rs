use swarm_model::Stop;
use swarm_ops::audit::{self, Audit};

use crate::context::Context;

/// Show what recently merged pull requests cost, and the budgets that they suggest
///
/// For each: the review rounds spent, whether a clean review covered what merged, and its size against its budget.
/// Run it before you make the scope guard fail anything.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  swarm audit\n  swarm audit --limit 100 --json")]
pub struct Args {
    /// How many pull requests to read, at most 100
    #[arg(long, value_name = "N", default_value_t = 50, value_parser = clap::value_parser!(u8).range(1..=100))]
    limit: u8,
}

impl Args {
    pub async fn run(self, context: &Context) -> Result<Audit, Stop> {
        audit::audit(&context.connect([]).await?, self.limit.into()).await
    }
}
