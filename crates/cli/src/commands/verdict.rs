use std::path::PathBuf;

use swarm_git::Git;
use swarm_model::{AgentName, Case, Generation, IssueNumber, Sha, Stop};
use swarm_ops::verdict;
use swarm_review::verdict::Verdict;

use crate::arguments::{Numbered, read_text};
use crate::context::{Context, variable};
use crate::ticket::Ticket;
use crate::verdict::{Review, Saved, save};

/// Record a review of the pull request's head
///
/// The record is committed, pushed and read back first, and only then is the verdict posted on the pull request. Your
/// files, index and branches are not touched. After any failure, run the same command again: it makes one record and
/// one verdict.
///
/// Write each finding as a list item: `- [major] src/retry.rs:12: what is wrong`. `blocker` and `major` block, and so
/// does a finding with no severity; `minor` and `nit` do not.
#[derive(clap::Args)]
#[command(
    group(clap::ArgGroup::new("verdict").required(true)),
    after_help = "Examples:\n  swarm verdict 7 --approve --reviewer codex --body-file review.md\n  \
                  swarm verdict 7 --request-changes --reviewer codex --head 1a2b3c4 --body-file -"
)]
pub struct Args {
    /// The issue: 7, '#7' or its URL
    issue: Numbered,

    /// The change can merge as it is
    #[arg(long, group = "verdict")]
    approve: bool,

    /// The findings must be answered first
    #[arg(long, group = "verdict")]
    request_changes: bool,

    /// The reviewer's name, such as the agent's
    #[arg(long, value_name = "NAME")]
    reviewer: AgentName,

    /// A Markdown file with the review, or - for stdin
    #[arg(long, value_name = "FILE")]
    body_file: PathBuf,

    /// The commit that was reviewed; refused unless it is still the head [default: the pull request's head]
    #[arg(long, value_name = "COMMIT")]
    head: Option<String>,

    /// An affected file, besides those that the findings name; may be repeated
    #[arg(long = "file", value_name = "PATH")]
    files: Vec<String>,

    /// The run that reviewed it [default: SWARM_GENERATION, or the claim that this worktree holds]
    #[arg(long, value_name = "G")]
    generation: Option<u32>,

    /// Write the local file only: nothing is durable, and no verdict is posted
    #[arg(long)]
    no_auto_commit: bool,
}

impl Args {
    pub async fn run(self, context: &Context) -> Result<Saved, Stop> {
        let body = read_text(&self.body_file)?;
        if self.request_changes && body.trim().is_empty() {
            let message = format!("{} is empty, so the author would not know what to change", self.body_file.display());
            return Err(Stop::usage("bad_file", message, "Write the findings in it."));
        }
        let git = context.checkout().await?;
        let (swarm, issue) = (context.connect([&self.issue]).await?, self.issue.issue());
        let claimed = Ticket::recall(context, &swarm, issue).await?;
        let (project, case) = swarm.case(issue).await?;
        // Once a run has submitted, whoever works in its worktree next is somebody else.
        let held = case.record.current_run().map(|run| run.generation);
        let own = claimed.filter(|generation| Some(*generation) == held);
        let generation = match self.generation {
            Some(given) => Some(Generation(given)),
            None => launched_generation(issue)?.or(own),
        };
        let review = Review {
            verdict: if self.approve { Verdict::Approve } else { Verdict::RequestChanges },
            reviewer: self.reviewer,
            head: reviewed_head(git, &case, self.head.as_deref()).await?,
            generation,
            body,
            files: self.files,
            local_only: self.no_auto_commit,
        };
        let remote = context.remote(&swarm, &project.repo).await?;
        save(&swarm, git, &remote, &project.repo, &case, &review).await
    }
}

/// The generation of the `swarm run` run that we are part of, if that run is on this issue.
fn launched_generation(issue: IssueNumber) -> Result<Option<Generation>, Stop> {
    let given = variable("SWARM_GENERATION").filter(|_| variable("SWARM_ISSUE") == Some(issue.to_string()));
    let bad = |text: &str| Stop::usage("bad_setup", format!("SWARM_GENERATION is {text:?}, not a number"), "Unset it.");
    given.map(|text| text.parse().map(Generation).map_err(|_| bad(&text))).transpose()
}

/// `named` is a commit id, whole or shortened, or any name that this checkout has for a commit.
async fn reviewed_head(git: &Git, case: &Case, named: Option<&str>) -> Result<Sha, Stop> {
    let (pr, current) = verdict::target(case)?;
    let Some(named) = named.map(str::trim) else { return Ok(current) };
    if named.len() >= 7 && named.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        let is_current = current.as_str().starts_with(&named.to_lowercase());
        return if is_current { Ok(current) } else { Err(verdict::head_moved(pr, named, &current)) };
    }
    git.resolve(named).await?.ok_or_else(|| {
        Stop::usage("bad_usage", format!("--head {named:?} names no commit"), "Give at least 7 digits of its id.")
    })
}
