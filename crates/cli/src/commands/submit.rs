use std::path::PathBuf;

use swarm_git::Git;
use swarm_model::{Case, Sha, Stop, refs};
use swarm_ops::submit::{self, Description, Submitted};

use crate::arguments::{HoldArgs, read_text};
use crate::context::Context;
use crate::fence::Pusher;

/// Open the pull request and end the run
///
/// It adopts a tip and a pull request that you made with plain git and gh. If the work branch is checked out and ahead,
/// it is pushed first. Afterwards this generation can write no more.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  swarm submit 7\n  swarm submit 7 --title 'fix: retry on 502' --body-file notes.md"
)]
pub struct Args {
    #[command(flatten)]
    hold: HoldArgs,

    /// The pull request's title [default: `pr_title` from the configuration]
    #[arg(long, allow_hyphen_values = true)]
    title: Option<String>,

    /// A file with its description, or - for stdin; "Closes #N" is added
    #[arg(long, value_name = "FILE")]
    body_file: Option<PathBuf>,
}

impl Args {
    pub async fn run(self, context: &Context) -> Result<Submitted, Stop> {
        let description =
            Description { title: self.title, body: self.body_file.as_deref().map(read_text).transpose()? };
        let (swarm, hold) = self.hold.connect(context).await?;
        let (mut project, mut case) = swarm.held_case(hold).await?;
        if let Some(git) = context.git().await?
            && let Some(head) = unpushed(git, &case).await?
        {
            let remote = context.remote(&swarm, &project.repo).await?;
            Pusher { git, remote: &remote }.push(&swarm, &mut project, &mut case, hold, &head, None).await?;
        }
        submit::submit_case(&swarm, project, case, hold, &description).await
    }
}

/// HEAD, if the work branch is checked out and has commits that the remote one lacks.
async fn unpushed(git: &Git, case: &Case) -> Result<Option<Sha>, Stop> {
    let checked_out = git.command(["symbolic-ref", "--quiet", "HEAD"]).output().await?.text();
    if checked_out != refs::branch(case.number()) {
        return Ok(None);
    }
    let (Some(head), Some(tip)) = (git.resolve("HEAD").await?, &case.branch) else { return Ok(None) };
    // A tip that this checkout lacks may well contain HEAD; either way it is somebody's newer work.
    Ok((git.has_commit(tip).await? && !git.is_ancestor(&head, tip).await?).then_some(head))
}
