//! The `swarm` command. It gathers arguments, calls one operation, and shows the report.

mod arguments;
mod commands;
mod context;
mod fence;
mod output;
mod paint;
mod run;
mod setup;
mod ticket;
mod verdict;

use std::process::ExitCode;

use clap::Parser;
use swarm_github::http::native;
use swarm_model::{RepoName, Stop};
use swarm_ops::Rendered;

use crate::commands::Command;
use crate::context::Context;

const EXIT_CODES: &str = "Exit codes: 0 done, 1 failed or could not find out, 2 bad usage or configuration, 3 refused, \
                          4 lost the race, 5 superseded, 6 busy.";

/// Lets many coding agents work one GitHub backlog, with GitHub as the only coordinator.
#[derive(Parser)]
#[command(name = "swarm", version, after_help = EXIT_CODES, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// The repository [default: GH_REPO, GITHUB_REPOSITORY, or the git remote]
    #[arg(long, short = 'R', global = true, value_name = "OWNER/NAME", help_heading = "Global options")]
    repo: Option<RepoName>,

    /// Print one JSON object on stdout
    #[arg(long, global = true, help_heading = "Global options")]
    json: bool,

    /// Decide and report as usual, and write nothing
    #[arg(long, global = true, help_heading = "Global options")]
    dry_run: bool,
}

fn main() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => return output::usage(&error),
    };
    let context = Context::new(cli.repo, cli.json, cli.dry_run);
    let rendered = native::block_on(cli.command.run(&context)).unwrap_or_else(|error| {
        Rendered::stopped(Stop::failed("runtime", format!("cannot start: {error}"), ""), context.dry_run)
    });
    output::finish(&rendered, &context)
}
