//! Checking that a repository is set up. Each problem comes with its fix.

mod agents;
mod workflows;

use futures_util::future::join3;
use serde::Serialize;
use swarm_github::{Permission, Setup, try_all};
use swarm_model::{GATE, Reason, Repository, Role, Stop, config, text};
use swarm_ops::sheet::{Cell, Row, Sheet, Table, Tone};
use swarm_ops::{Report, Swarm};
use swarm_review::Profiles;

use super::files::Files;
use super::workflow::Workflow;
use crate::context::Context;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Level {
    Ok,
    /// Swarm works, but less well than it could.
    Warning,
    Problem,
}

#[derive(Serialize)]
struct Finding {
    check: &'static str,
    level: Level,
    #[serde(flatten)]
    reason: Reason,
}

impl Finding {
    fn ok(check: &'static str, message: impl Into<String>) -> Self {
        Self { check, level: Level::Ok, reason: Reason::new("ok", message, "") }
    }

    fn warning(check: &'static str, reason: Reason) -> Self {
        Self { check, level: Level::Warning, reason }
    }

    fn problem(check: &'static str, reason: Reason) -> Self {
        Self { check, level: Level::Problem, reason }
    }
}

#[derive(Default, Serialize)]
pub struct Diagnosis {
    findings: Vec<Finding>,
    /// What kept the repository from being examined at all.
    #[serde(skip)]
    obstacle: Option<Stop>,
}

pub async fn doctor(context: &Context) -> Diagnosis {
    let mut findings = Vec::new();
    let obstacle = examine(context, &mut findings).await.err();
    Diagnosis { findings, obstacle }
}

async fn examine(context: &Context, findings: &mut Vec<Finding>) -> Result<(), Stop> {
    let files = context.git().await?.map(|git| Files { root: git.root(), dry_run: true });
    // First, so that an edit can be checked before it is pushed, and with no token.
    match files.map(|files| files.config()) {
        Some(Ok(Some(_))) => findings.push(Finding::ok("configuration", format!("{} is valid here", config::PATH))),
        Some(Err(stop)) => findings.push(Finding::problem("configuration", *stop.reason)),
        Some(Ok(None)) | None => {}
    }
    let local = files.map(|files| files.workflows()).transpose()?.unwrap_or_default();
    let swarm = context.connect([]).await?;
    let setup = swarm.github.setup().await?;
    let (repo, profiles) = (&setup.repo, Profiles::load(&setup.repo.config)?);
    let pushed: Vec<_> = setup.workflow_files.iter().filter_map(|(file, text)| Workflow::parse(file, text)).collect();

    let (token, workflows, agents) = join3(
        token(&swarm, &setup),
        workflows::check(&swarm, repo, &pushed, &local),
        agents::check(&swarm, repo, context.git().await?),
    )
    .await;
    findings.push(ci(repo, super::has_ci(&setup, &pushed, &profiles)));
    findings.extend([token, labels(&setup)]);
    findings.extend(workflows?);
    findings.extend(settings(&setup));
    findings.extend(agents);
    Ok(())
}

async fn token(swarm: &Swarm, setup: &Setup) -> Finding {
    const CHECK: &str = "token";
    let (repo, login) = (&setup.repo, &setup.repo.viewer.login);
    if setup.role == Some(Role::Read) {
        let message = format!("{login} can only read {}", swarm.github.repo);
        return Finding::problem(CHECK, Reason::new("read_only", message, "Ask an admin for the write role."));
    }
    if swarm.dry_run {
        let message = format!("it is {login}'s; a dry run does not test its permissions");
        return Finding::warning(CHECK, Reason::new("untested", message, "Leave `--dry-run` out; nothing is changed."));
    }
    let allowed = match try_all(Permission::ALL.map(|it| swarm.github.may_write(repo, it))).await {
        Ok(allowed) => allowed,
        Err(stop) => return Finding::problem(CHECK, *stop.reason),
    };
    let missing: Vec<_> = Permission::ALL.iter().zip(allowed).filter(|it| !it.1).map(|it| it.0.name()).collect();
    if !missing.is_empty() {
        let message = format!("{login}'s token cannot write {}", missing.join(", "));
        let next =
            "Grant that in the token's settings, or under `permissions:` in a workflow. A classic token needs `repo`.";
        return Finding::problem(CHECK, Reason::new("missing_permission", message, next));
    }
    if repo.is_workflow_token() {
        let message = "it is GITHUB_TOKEN, whose pushes and merges start no CI";
        return Finding::warning(
            CHECK,
            Reason::new("workflow_token", message, "Give workers a person's or an App's token."),
        );
    }
    let approves = setup.role >= Some(Role::Maintain) || repo.is_approver(&repo.viewer);
    Finding::ok(CHECK, format!("{login} can work issues, {} approve them", if approves { "and" } else { "but not" }))
}

fn ci(repo: &Repository, has_ci: bool) -> Finding {
    const CHECK: &str = "ci";
    match (repo.config.ci, has_ci) {
        (true, true) => Finding::ok(CHECK, "pull requests wait for their checks"),
        (false, false) => Finding::ok(CHECK, "there is none, and `ci = false` says so: a review alone lets work merge"),
        (true, false) => {
            let next = format!("Add CI, or set `ci = false` in {} on {}.", config::PATH, repo.default_branch.name);
            Finding::problem(CHECK, Reason::new("no_ci", "no CI was found, so no pull request would turn green", next))
        }
        (false, true) => {
            let message = "there is CI, but with `ci = false` work can merge before it has started";
            Finding::problem(
                CHECK,
                Reason::new("ci_ignored", message, format!("Delete that line from {}.", config::PATH)),
            )
        }
    }
}

fn labels(setup: &Setup) -> Finding {
    let missing = super::missing_labels(setup, &setup.repo.config, false);
    let names: Vec<_> = missing.iter().map(|label| label.name.as_str()).collect();
    if names.is_empty() {
        return Finding::ok("labels", "all are there");
    }
    let message = format!("{} missing: {}", names.len(), names.join(", "));
    Finding::warning("labels", Reason::new("missing_labels", message, "Run `swarm init`."))
}

fn settings(setup: &Setup) -> Vec<Finding> {
    const CHECK: &str = "settings";
    let (repo, rules) = (&setup.repo, &setup.repo.default_branch.rules);
    let cannot_merge = repo.merge_method(rules).is_none() && !rules.merge_queue;
    let problems = [
        (setup.archived, "archived", "the repository is archived", "Unarchive it in its settings."),
        (!setup.has_issues, "no_issues", "issues are turned off", "Run `gh repo edit --enable-issues`."),
        (cannot_merge, "no_merge_method", "the rules allow none of the merge methods", "Allow squash merging in both."),
    ];
    let problems = problems.into_iter().filter(|it| it.0);
    let mut findings: Vec<_> =
        problems.map(|(_, code, message, next)| Finding::problem(CHECK, Reason::new(code, message, next))).collect();
    if rules.signed_commits {
        let next = "Turn `commit.gpgsign` on wherever agents run.";
        findings.push(Finding::warning(CHECK, Reason::new("signed_commits", "the rules want signed commits", next)));
    }
    findings.push(match super::settings_advice(repo) {
        Some(advice) => Finding::warning(CHECK, advice),
        None => {
            Finding::ok(CHECK, format!("{} requires `{GATE}`, and auto-merge is allowed", repo.default_branch.name))
        }
    });
    findings
}

impl Diagnosis {
    fn count(&self, level: Level) -> usize {
        self.findings.iter().filter(|it| it.level == level).count()
    }

    pub fn sheet(&self) -> Sheet {
        let row = |it: &Finding| {
            let level = match it.level {
                Level::Ok => Cell::new("ok", Tone::Good),
                Level::Warning => Cell::new("warning", Tone::Warning),
                Level::Problem => Cell::new("problem", Tone::Bad),
            };
            Row::new([level, Cell::plain(it.check), Cell::plain(&it.reason.message)]).then(&it.reason.next)
        };
        let ready = self.stop().is_none().then(|| Cell::new("Swarm can work here.", Tone::Good));
        let table = Table::new("Checks", &["Result", "Check", "Finding"], self.findings.iter().map(row));
        Sheet { tables: vec![table], footer: ready.into_iter().collect() }
    }
}

impl Report for Diagnosis {
    fn text(&self) -> String {
        self.sheet().text()
    }

    fn stop(&self) -> Option<Stop> {
        let problems = self.count(Level::Problem);
        let message = format!("found {}", text::count(problems, "problem"));
        let found = (problems > 0).then(|| Stop::failed("unhealthy", message, "Each has its fix under it."));
        self.obstacle.clone().or(found)
    }
}
