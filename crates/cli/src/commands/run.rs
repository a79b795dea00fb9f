use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use swarm_model::{AgentName, Span};
use swarm_ops::Rendered;

use crate::arguments::Numbered;
use crate::context::Context;

/// Take the approved backlog to merged pull requests
///
/// It merges what is ready, then starts amends and repairs, then peer reviews, then new builds. Each run is one agent
/// in a worktree of its own, with a brief on stdin and no GitHub credential; the launcher pushes and submits for it.
/// It leaves when nothing can advance without a person. Any number of launchers can work one backlog.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  swarm run\n  swarm run --slots 8 --agent claude --agent codex --watch\n  \
                        swarm run --issue 7 -- my-agent --unattended\n  swarm run --dry-run")]
pub struct Args {
    /// How many agents run at once [default: `run.slots`, 4]
    #[arg(long, value_name = "K")]
    pub slots: Option<NonZeroUsize>,

    /// A preset or a configured agent; may be repeated. With COMMAND, the name that it goes by [default:
    /// `run.agents`, or the configured agents, or the presets on PATH]
    #[arg(long = "agent", value_name = "NAME")]
    pub agents: Vec<AgentName>,

    /// Work on this issue only; may be repeated
    #[arg(long = "issue", value_name = "N")]
    pub issues: Vec<Numbered>,

    /// Stay, and wait for more work
    #[arg(long, conflicts_with = "once")]
    pub watch: bool,

    /// Leave as soon as nothing can start, without waiting for checks or reviews
    #[arg(long)]
    pub once: bool,

    /// Start at most this many agent runs, and leave when they have ended
    #[arg(long, value_name = "N")]
    pub max_runs: Option<usize>,

    /// End a run after this long, such as 45m [default: `run.time_limit`, or two thirds of `stale_after`]
    #[arg(long, value_name = "TIME")]
    pub time_limit: Option<Span>,

    /// The longest wait between two looks at GitHub; it looks sooner after a change
    #[arg(long, value_name = "TIME", default_value = "30s", value_parser = interval)]
    pub poll: Duration,

    /// Where the worktrees go [default: swarm/worktrees in your state folder]
    #[arg(long, env = "SWARM_WORKTREES", value_name = "DIR")]
    pub worktrees: Option<PathBuf>,

    /// Any agent: a program and its arguments, run in the worktree with the brief on stdin
    #[arg(last = true)]
    pub command: Vec<String>,
}

fn interval(text: &str) -> Result<Duration, String> {
    let parsed = humantime::parse_duration(&text.trim().to_lowercase()).ok();
    let sensible = Duration::from_millis(10)..=Duration::from_secs(3600);
    parsed.filter(|it| sensible.contains(it)).ok_or_else(|| "give a time from 10ms to 1h, such as 30s".into())
}

impl Args {
    pub async fn run(self, context: &Context) -> Rendered {
        match context.dry_run {
            true => context.render(crate::run::preview(&self, context).await),
            false => context.render(crate::run::launch(&self, context).await),
        }
    }
}
