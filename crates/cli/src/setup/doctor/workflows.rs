//! Whether Swarm's workflows are installed, switched on, and running.

use futures_util::future::join;
use swarm_github::all;
use swarm_model::{Reason, Repository, Stop};
use swarm_ops::Swarm;
use swarm_ops::status::reaper::Reaper;

use super::{Finding, Level};
use crate::setup::templates::{REAPER, SCOPE_GUARD, TRIAGE, Template};
use crate::setup::workflow::Workflow;

const CHECK: &str = "workflows";

/// `pushed` are the default branch's workflows, and `local` the checkout's.
pub(super) async fn check(
    swarm: &Swarm,
    repo: &Repository,
    pushed: &[Workflow],
    local: &[Workflow],
) -> Result<Vec<Finding>, Stop> {
    let one = async |template: Template| {
        let fault = match find(pushed, template) {
            Some(workflow) => switched_off(swarm, workflow).await,
            None => Some(Finding::problem(CHECK, absent(repo, template, pushed, local))),
        };
        // The scope guard only advises.
        fault.map(|it| if template.0 == SCOPE_GUARD.0 { Finding { level: Level::Warning, ..it } } else { it })
    };
    let reaper = async { Some(Reaper::read(swarm, &find(pushed, REAPER)?.file).await) };
    let (faults, reaper) = join(all([TRIAGE, REAPER, SCOPE_GUARD].map(one)), reaper).await;
    let mut findings: Vec<_> = faults.into_iter().flatten().collect();
    findings.extend(find(pushed, TRIAGE).and_then(|triage| unfollowed(triage, pushed)));
    if findings.is_empty() {
        findings.push(Finding::ok(CHECK, "all three are on, and triage follows every CI workflow"));
    }
    let now = swarm.github.now()?;
    findings.extend(reaper.map(|reaper| match (reaper.problem(now), &reaper) {
        (Some(problem), _) => Finding::problem("reaper", problem),
        (None, Reaper::Ran { .. }) => Finding::ok("reaper", reaper.describe(now)),
        (None, Reaper::Unknown { reason }) => {
            Finding::warning("reaper", Reason { message: reaper.describe(now), ..reason.clone() })
        }
        (None, _) => {
            let next = format!("Wait for its schedule, or run `gh workflow run {}`.", REAPER.0);
            Finding::warning("reaper", Reason::new("reaper_never_ran", reaper.describe(now), next))
        }
    }));
    Ok(findings)
}

fn find(workflows: &[Workflow], template: Template) -> Option<&Workflow> {
    workflows.iter().find(|workflow| workflow.name == template.0)
}

fn absent(repo: &Repository, template: Template, pushed: &[Workflow], local: &[Workflow]) -> Reason {
    let (file, branch) = (template.file(), &repo.default_branch.name);
    if let Some(other) = pushed.iter().find(|workflow| workflow.file == file) {
        let message = match &other.error {
            Some(error) => format!("{file} cannot be read: {error}"),
            None => format!("{file} is not named `{}`, so Swarm would take its job for CI", template.0),
        };
        return Reason::new("bad_workflow", message, "Mend it, or delete it and run `swarm init`.");
    }
    let next = if find(local, template).is_some() { "Commit it and get it there." } else { "Run `swarm init`." };
    Reason::new("missing_workflow", format!("{file} is not on {branch}"), next)
}

async fn switched_off(swarm: &Swarm, workflow: &Workflow) -> Option<Finding> {
    let file = &workflow.file;
    match swarm.github.workflow_state(file).await {
        Ok(Some(state)) if state == "active" => None,
        Ok(Some(state)) => {
            let (message, next) =
                (format!("{file} is off ({state})"), format!("Run `gh workflow enable {}`.", workflow.name));
            Some(Finding::problem(CHECK, Reason::new("workflow_off", message, next)))
        }
        Ok(None) => {
            let message = format!("GitHub does not list {file} as a workflow");
            Some(Finding::problem(
                CHECK,
                Reason::new("workflow_off", message, "Allow Actions in the repository's settings."),
            ))
        }
        Err(Stop { reason, .. }) => Some(Finding::warning(
            CHECK,
            Reason { message: format!("cannot tell whether {file} is on: {reason}"), ..*reason },
        )),
    }
}

/// The CI workflows whose end starts no triage, so that their pull requests wait for a sweep.
fn unfollowed(triage: &Workflow, pushed: &[Workflow]) -> Option<Finding> {
    let is_followed = |workflow: &Workflow| {
        let by_wildcard =
            |pattern: &str| pattern.strip_suffix('*').is_some_and(|start| workflow.name.starts_with(start));
        triage.follows.iter().any(|pattern| *pattern == workflow.pattern() || by_wildcard(pattern))
    };
    let missed: Vec<_> =
        pushed.iter().filter(|it| it.is_ci() && !is_followed(it)).map(|it| format!("'{}'", it.pattern())).collect();
    (!missed.is_empty()).then(|| {
        let message =
            format!("triage does not run when {} ends, so pull requests wait for a sweep", missed.join(" or "));
        let next = format!("Add {} under `workflow_run` in {}.", missed.join(", "), triage.file);
        Finding::warning(CHECK, Reason::new("ci_not_followed", message, next))
    })
}
