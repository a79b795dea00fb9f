//! Facts about the repository as a whole.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use crate::{Actor, Check, Comment, Config, GATE, IssueNumber, Labels, PrNumber, Sha};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Role {
    #[serde(alias = "TRIAGE", alias = "TRIAGE_PLUS", alias = "MODERATE")]
    Read,
    Write,
    Maintain,
    Admin,
}

/// In order of preference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum MergeMethod {
    Squash,
    Merge,
    Rebase,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RequiredCheck {
    pub name: String,
    /// The App that must report it, if the rule names one.
    pub app_id: Option<u64>,
}

/// What rulesets and classic protection together ask of a branch.
#[derive(Clone, Debug, Default)]
pub struct BranchRules {
    pub required_checks: Vec<RequiredCheck>,
    pub forbidden_methods: Vec<MergeMethod>,
    pub merge_queue: bool,
    pub signed_commits: bool,
}

impl BranchRules {
    pub fn requires_gate(&self) -> bool {
        self.required_checks.iter().any(|check| check.name == GATE)
    }
}

#[derive(Clone, Debug)]
pub struct DefaultBranch {
    pub name: String,
    pub tip: Sha,
    pub rules: BranchRules,
    pub checks: Vec<Check>,
}

/// The functions of `swarm_syntax`. The Actions load them only at the first call, which few runs make.
#[derive(Clone, Copy, Debug)]
pub struct Parsers {
    pub equivalent: fn(path: &str, old: &[u8], new: &[u8]) -> bool,
    pub unquoted_html: fn(markdown: &str) -> String,
}

#[derive(Clone, Debug)]
pub struct Repository {
    pub id: String,
    pub url: String,
    pub private: bool,
    /// Whose token this is.
    pub viewer: Actor,
    pub default_branch: DefaultBranch,
    pub config: Config,
    pub auto_merge_allowed: bool,
    /// In order of preference.
    pub merge_methods: Vec<MergeMethod>,
    /// The open issues that carry the pause label.
    pub paused_by: Vec<IssueNumber>,
    /// The highest number that a pull request has so far.
    pub newest_pr: PrNumber,
    /// Labels known to exist. There may be more.
    pub labels: Labels,
    /// By login. It covers everybody whose marker is in the facts that were read with it, short of a crowd of strangers.
    pub roles: HashMap<String, Role>,
    /// For reading its approvals.
    pub parsers: Parsers,
}

impl Repository {
    fn has_role(&self, actor: &Actor, least: Role) -> bool {
        !actor.bot && self.roles.get(&actor.login).is_some_and(|role| *role >= least)
    }

    pub fn is_approver(&self, actor: &Actor) -> bool {
        self.has_role(actor, Role::Maintain) || self.config.approvers.iter().any(|login| Actor::parse(login) == *actor)
    }

    /// Whether a writer or an installed App posted it: the ones who can run Swarm here.
    pub fn is_ours(&self, comment: &Comment) -> bool {
        comment.author.as_ref().is_some_and(|author| author.bot || self.has_role(author, Role::Write))
    }

    /// Whether the token is a workflow's `GITHUB_TOKEN`, whose merges start no CI and whose comments bots ignore.
    pub fn is_workflow_token(&self) -> bool {
        self.viewer == Actor::parse("github-actions[bot]")
    }

    /// The method to merge with under `rules`, if any is allowed.
    pub fn merge_method(&self, rules: &BranchRules) -> Option<MergeMethod> {
        self.merge_methods.iter().copied().find(|method| !rules.forbidden_methods.contains(method))
    }
}
