use swarm_model::Span;
use swarm_ops::Rendered;
use swarm_ops::status::{self, Status};

use crate::context::Context;
use crate::paint;

/// Show what needs a person, who holds what, what merged, and the queue
///
/// Each pull request has its next step, and each ready issue that cannot be claimed has the reason. It writes nothing.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  swarm status\n  swarm status --since 3d --all\n  swarm status --markdown")]
pub struct Args {
    /// How far back to show merges, among the repository's newest 100
    #[arg(long, value_name = "TIME", default_value = "24h")]
    since: Span,

    /// List every row of a long table
    #[arg(long)]
    all: bool,

    /// Print Markdown, with a Mermaid graph of what blocks what
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
}

impl Args {
    pub async fn run(self, context: &Context) -> Rendered {
        let read = async {
            let mut status = status::status(&context.connect([]).await?, self.since).await?;
            status.unabridged = self.all;
            Ok(status)
        };
        if self.markdown {
            paint::as_markdown(context, read.await)
        } else {
            paint::show(context, read.await, Status::sheet)
        }
    }
}
