use swarm_ops::Rendered;

use crate::context::Context;
use crate::paint;
use crate::setup::init::{self, Initialised, Options};
use crate::setup::templates::{ActionsRef, REAPER, SCOPE_GUARD, TRIAGE, WORKERS};

/// Set this repository up: workflows, configuration, an issue form and labels
///
/// It looks for your CI workflows and review bots, and configures for them. It also adds a section to AGENTS.md and a
/// skill, for agents that you drive by hand. It overwrites nothing and commits nothing, so it is safe to run again.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  swarm init\n  swarm init --only scope-guard\n  swarm init --actions-ref my-org/swarm@v1"
)]
pub struct Args {
    /// Install one part alone
    #[arg(long, value_name = "PART", ignore_case = true)]
    only: Option<Part>,

    /// Also write agent-workers.yml, which runs the agents on GitHub's runners
    #[arg(long, conflicts_with = "only")]
    workers: bool,

    /// Where the Actions live: this project, or your fork of it
    #[arg(long, value_name = "OWNER/NAME@REF", default_value = "org/swarm@v1")]
    actions_ref: ActionsRef,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Part {
    /// The diff budget's workflow and the size labels
    ScopeGuard,
}

impl Args {
    pub async fn run(self, context: &Context) -> Rendered {
        let workflows = match self.only {
            Some(Part::ScopeGuard) => vec![SCOPE_GUARD],
            None if self.workers => vec![TRIAGE, REAPER, SCOPE_GUARD, WORKERS],
            None => vec![TRIAGE, REAPER, SCOPE_GUARD],
        };
        let options = Options { actions: self.actions_ref, workflows, only_scope_guard: self.only.is_some() };
        let result = async {
            let root = context.checkout().await?.root();
            init::init(&context.connect([]).await?, root, &options).await
        };
        paint::show(context, result.await, Initialised::sheet)
    }
}
