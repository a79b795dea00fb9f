//! Setting a repository up, and checking that it is.

pub mod doctor;
mod files;
pub mod init;
pub mod probe;
pub mod templates;
mod workflow;

use swarm_github::Setup;
use swarm_model::{Config, GATE, Reason, Repository, labels};
use swarm_review::{Profiles, is_ci};

use self::workflow::Workflow;

struct Label {
    name: String,
    color: &'static str,
    description: String,
}

/// The labels that Swarm reads and that the repository lacks.
fn missing_labels(setup: &Setup, config: &Config, sizes_only: bool) -> Vec<Label> {
    let fixed = labels::ALL.iter().filter(|_| !sizes_only);
    let fixed = fixed.map(|it| Label { name: it.name.into(), color: it.color, description: it.description.into() });
    let sizes = config.scope.sizes().into_iter().map(|size| Label {
        name: size.label(),
        color: "bfdadc",
        description: size.budget.map_or("No limit on added lines".into(), |lines| format!("Up to {lines} added lines")),
    });
    fixed.chain(sizes).filter(|label| !setup.labels.has(&labels::normal(&label.name))).collect()
}

/// Whether there is any sign of CI on pull requests. Wrongly finding none would let untested work merge.
fn has_ci(setup: &Setup, workflows: &[Workflow], profiles: &Profiles) -> bool {
    let base = &setup.repo.default_branch;
    // A workflow that ran on the default branch may well run nowhere else; its file tells.
    let other_services = base.checks.iter().filter(|check| check.workflow.is_none());
    let mut seen = setup.recent_pulls.iter().flat_map(|pull| &pull.checks).chain(other_services);
    workflows.iter().any(|it| it.may_check_pulls && !it.is_ours())
        || seen.any(|check| is_ci(check, profiles))
        || base.rules.required_checks.iter().any(|check| !check.name.starts_with("swarm"))
}

/// What GitHub's own settings still need for the gate to bind everybody, and for merges to need no launcher.
fn settings_advice(repo: &Repository) -> Option<Reason> {
    let (branch, url) = (&repo.default_branch, &repo.url);
    if !branch.rules.requires_gate() {
        let plan = if repo.private { " A private repository needs a paid plan for that." } else { "" };
        let message =
            format!("{} does not require `{GATE}`: Swarm obeys it, but a person could merge past it", branch.name);
        let next = format!("Once the workflows are pushed, require it at {url}/settings/rules.{plan}");
        return Some(Reason::new("gate_not_required", message, next));
    }
    (!repo.auto_merge_allowed).then(|| {
        let message = "auto-merge is off, so only `swarm run` or `swarm merge` merges";
        Reason::new("no_auto_merge", message, "Run `gh repo edit --enable-auto-merge`.")
    })
}
