//! One module for each command: its arguments, whose comments are its help, and a `run`.

mod approve;
mod audit;
mod check;
mod claim;
mod completions;
mod doctor;
mod init;
mod log;
mod merge;
mod pause;
mod push;
mod reap;
mod release;
mod reserve;
mod resume;
pub mod run;
mod scope;
mod status;
mod submit;
mod triage;
mod verdict;

use swarm_ops::Rendered;

use crate::context::Context;

#[derive(clap::Subcommand)]
pub enum Command {
    Init(init::Args),
    Doctor(doctor::Args),
    Status(status::Args),
    Approve(approve::Args),
    Run(run::Args),
    Claim(claim::Args),
    Check(check::Args),
    Push(push::Args),
    Submit(submit::Args),
    Verdict(verdict::Args),
    Release(release::Args),
    Reserve(reserve::Args),
    Merge(merge::Args),
    Pause(pause::Args),
    Resume(resume::Args),
    Triage(triage::Args),
    Scope(scope::Args),
    Audit(audit::Args),
    Reap(reap::Args),
    Log(log::Args),
    Completions(completions::Args),
}

impl Command {
    pub async fn run(self, context: &Context) -> Rendered {
        match self {
            Self::Init(args) => args.run(context).await,
            Self::Doctor(args) => args.run(context).await,
            Self::Completions(args) => context.render(Ok(args.run())),
            Self::Status(args) => args.run(context).await,
            Self::Approve(args) => context.render(args.run(context).await),
            Self::Run(args) => args.run(context).await,
            Self::Claim(args) => context.render(args.run(context).await),
            Self::Check(args) => context.render(args.run(context).await),
            Self::Push(args) => context.render(args.run(context).await),
            Self::Submit(args) => context.render(args.run(context).await),
            Self::Verdict(args) => context.render(args.run(context).await),
            Self::Release(args) => context.render(args.run(context).await),
            Self::Reserve(args) => context.render(args.run(context).await),
            Self::Merge(args) => context.render(args.run(context).await),
            Self::Pause(args) => context.render(args.run(context).await),
            Self::Resume(args) => args.run(context).await,
            Self::Triage(args) => context.render(args.run(context).await),
            Self::Scope(args) => context.render(args.run(context).await),
            Self::Audit(args) => context.render(args.run(context).await),
            Self::Reap(args) => context.render(args.run(context).await),
            Self::Log(args) => context.render(args.run(context).await),
        }
    }
}
