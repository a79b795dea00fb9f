//! Whether `swarm run` could start here. Vendors rename their options often, so those are looked up in each one's help.

use std::collections::BTreeSet;
use std::process::Stdio;
use std::time::Duration;

use futures_util::future::join;
use swarm_git::Git;
use swarm_github::all;
use swarm_model::{Reason, Repository, config};
use swarm_ops::Swarm;

use super::Finding;
use crate::run::agents::{self, Agent, Invocation};
use crate::run::brief::Briefs;

const CHECK: &str = "agents";
const HELP_TIMEOUT: Duration = Duration::from_secs(20);

pub(super) async fn check(swarm: &Swarm, repo: &Repository, git: Option<&Git>) -> Vec<Finding> {
    let mut findings = match agents::choose(&repo.config, &[], &[], git) {
        Ok(agents) => all(agents.iter().map(|agent| examine(agent, repo))).await,
        // Agents may well run on another machine, or be driven by hand.
        Err(stop) => vec![Finding::warning(CHECK, *stop.reason)],
    };
    let faults = [Briefs::load(&swarm.github, repo).await.err(), crate::run::time_limit(None, &repo.config).err()];
    findings.extend(faults.into_iter().flatten().map(|stop| Finding::problem(CHECK, *stop.reason)));
    findings
}

async fn examine(agent: &Agent, repo: &Repository) -> Finding {
    let name = agent.name.as_str();
    // Anybody's own script might take `--help` for a task, so only a preset's command is started.
    if repo.config.agents.get(name).is_some_and(|own| own.command.is_some() || own.review_command.is_some()) {
        return Finding::ok(CHECK, format!("{name} is {}", agent.command.program.display()));
    }
    let (working, reviewing) = join(unlisted_options(&agent.command), unlisted_options(&agent.review_command)).await;
    let next = format!("Update it, or give `[agents.{name}]` a `command` and a `review_command` in {}.", config::PATH);
    match working.zip(reviewing).map(|(working, reviewing)| Vec::from_iter(&working | &reviewing).join(", ")) {
        Some(options) if options.is_empty() => {
            Finding::ok(CHECK, format!("{name} knows the options that it will be given"))
        }
        Some(options) => Finding::warning(
            CHECK,
            Reason::new("unknown_options", format!("{name}'s help does not list {options}"), next),
        ),
        None => Finding::warning(CHECK, Reason::new("broken_agent", format!("`{name} --help` does not work"), next)),
    }
}

/// The long options that the program's help does not mention. `None` if it gives no help.
async fn unlisted_options(invocation: &Invocation) -> Option<BTreeSet<&str>> {
    let arguments = invocation.arguments.iter().map(String::as_str);
    let mut command = tokio::process::Command::new(&invocation.program);
    command.args(arguments.clone().take_while(|word| !word.starts_with('-'))).arg("--help");
    for name in crate::context::TOKEN_VARIABLES {
        command.env_remove(name);
    }
    let output = tokio::time::timeout(HELP_TIMEOUT, command.stdin(Stdio::null()).kill_on_drop(true).output()).await;
    let output = output.ok()?.ok().filter(|output| output.status.success())?;
    let help = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    let listed: BTreeSet<&str> = help.split(|c: char| !c.is_ascii_alphanumeric() && c != '-').collect();
    Some(arguments.filter(|word| word.starts_with("--") && !listed.contains(word)).collect())
}
