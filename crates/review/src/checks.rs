//! What "green" means.

use serde::Serialize;
use swarm_model::{BranchRules, Check, CheckState, DefaultBranch, GATE, SortOn, Timestamp};

use crate::Profiles;

/// The workflows that Swarm ships. Their jobs say nothing about the code.
pub const OUR_WORKFLOWS: [&str; 4] = ["agent-triage", "agent-reaper", "agent-workers", "scope-guard"];

/// The checks that count on one commit.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Checks {
    pub failed: Vec<Check>,
    /// The names of those that are running, or are required and have not started.
    pub pending: Vec<String>,
    pub green: bool,
    #[serde(skip)]
    pub changed_at: Option<Timestamp>,
}

impl Checks {
    /// `ci` is false where the configuration says that no check will ever come.
    pub fn of(checks: &[Check], rules: &BranchRules, profiles: &Profiles, ci: bool) -> Self {
        let required: Vec<_> = rules.required_checks.iter().filter(|rule| rule.name != GATE).collect();
        let meets = |check: &Check, rule: &swarm_model::RequiredCheck| {
            // A status does not say which App posted it.
            check.name == rule.name && rule.app_id.zip(check.app_id).is_none_or(|(wanted, app)| wanted == app)
        };
        let is_required = |check: &Check| required.iter().any(|rule| meets(check, rule));
        let is_ci = |check: &Check| is_ci(check, profiles);
        // Requiring the scope guard or a review bot does not make every test optional.
        let requires_ci = required.iter().any(|rule| checks.iter().filter(|check| meets(check, rule)).all(is_ci));
        let counts = |check: &&Check| is_required(check) || (!requires_ci && is_ci(check));
        let counted = newest(checks.iter().filter(counts));
        let in_state = |state| counted.iter().copied().filter(move |check| check.state == state);
        let missing = required.iter().filter(|rule| !counted.iter().any(|check| meets(check, rule))).map(|it| &it.name);
        let pending: Vec<String> = in_state(CheckState::Pending).map(|it| &it.name).chain(missing).cloned().collect();
        let failed: Vec<Check> = in_state(CheckState::Failed).cloned().collect();
        let has_run = !ci || requires_ci || in_state(CheckState::Passed).any(is_ci);
        Self {
            green: failed.is_empty() && pending.is_empty() && has_run,
            changed_at: counted.iter().filter_map(|check| check.at).max(),
            failed,
            pending,
        }
    }

    /// The default branch's. A nightly job or a dependency update runs on its tip too, and must not stop merges.
    pub fn of_default(branch: &DefaultBranch, profiles: &Profiles) -> Self {
        let tests_the_tip = |check: &&Check| matches!(check.event.as_deref(), None | Some("push" | "merge_group"));
        let checks: Vec<Check> = branch.checks.iter().filter(tests_the_tip).cloned().collect();
        Self::of(&checks, &branch.rules, profiles, false)
    }

    pub fn failed_names(&self) -> String {
        self.failed.iter().map(|check| check.name.as_str()).collect::<Vec<_>>().join(", ")
    }
}

/// Whether it says something about the code: it is neither Swarm's nor a review bot's.
pub fn is_ci(check: &Check, profiles: &Profiles) -> bool {
    !is_ours(check) && !profiles.owns_check(check)
}

fn is_ours(check: &Check) -> bool {
    check.name == GATE || OUR_WORKFLOWS.contains(&check.workflow.as_deref().unwrap_or(&check.name))
}

/// Drops the runs that a rerun has superseded.
fn newest<'a>(checks: impl Iterator<Item = &'a Check>) -> Vec<&'a Check> {
    let mut checks = Vec::from_iter(checks);
    let identity = |check: &&'a Check| (&check.name, check.app_id, &check.workflow, &check.event);
    checks.sort_on(|check| (identity(check), check.id, check.at));
    checks.chunk_by(|a, b| identity(a) == identity(b)).filter_map(|runs| runs.last().copied()).collect()
}
