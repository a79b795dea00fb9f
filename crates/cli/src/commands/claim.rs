use swarm_model::{AgentName, Purpose, Stop};
use swarm_ops::claim::{self, Claimed};
use swarm_ops::worker::Hold;

use crate::arguments::Numbered;
use crate::context::Context;
use crate::ticket::Ticket;

/// Claim an issue, so that nobody else works on it
///
/// With no issue, it claims the best ready one: by priority, then age. On a submitted issue it starts the amend or
/// repair that the pull request needs, within the caps, and prints what is to be mended.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  swarm claim --agent claude\n  swarm claim 7 --agent codex --json")]
pub struct Args {
    /// The issue: 7, '#7' or its URL
    issue: Option<Numbered>,

    /// Who does the work; it becomes the label agent:NAME
    #[arg(long, env = "SWARM_AGENT", value_name = "NAME")]
    agent: AgentName,

    /// Start a peer review of the issue's pull request
    #[arg(long, requires = "issue")]
    review: bool,
}

impl Args {
    pub async fn run(self, context: &Context) -> Result<Claimed, Stop> {
        let swarm = context.connect(&self.issue).await?;
        let claiming = async {
            match &self.issue {
                Some(issue) => {
                    claim::claim(&swarm, issue.issue(), &self.agent, self.review.then_some(Purpose::Review)).await
                }
                None => claim::claim_next(&swarm, &self.agent).await,
            }
        };
        // A claim needs no checkout, nor even git.
        let (claimed, git) = tokio::join!(claiming, context.git());
        let claimed = claimed?;
        if let Ok(Some(git)) = git {
            Ticket::save(git, &swarm, Hold { issue: claimed.issue, generation: claimed.generation });
        }
        Ok(claimed)
    }
}
