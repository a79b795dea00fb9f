//! What a workflow file says about its name and its triggers.

use saphyr::{LoadableYamlNode, Yaml};
use swarm_review::OUR_WORKFLOWS;

pub const FOLDER: &str = ".github/workflows";

#[derive(Debug, Default)]
pub struct Workflow {
    pub file: String,
    /// What `workflow_run` knows it by.
    pub name: String,
    /// Why its YAML cannot be read.
    pub error: Option<String>,
    /// It can put checks on a pull request or on the default branch.
    pub checks_commits: bool,
    /// It can put checks on an agent's pull request, or cannot be read.
    pub may_check_pulls: bool,
    /// The patterns of its `workflow_run` trigger.
    pub follows: Vec<String>,
}

impl Workflow {
    /// `None` for a file that GitHub does not take for a workflow.
    pub fn parse(file: &str, text: &str) -> Option<Self> {
        if !file.ends_with(".yml") && !file.ends_with(".yaml") {
            return None;
        }
        let unnamed = Self { file: file.into(), name: format!("{FOLDER}/{file}"), ..Self::default() };
        let document = match Yaml::load_from_str(text.trim_start_matches('\u{feff}')) {
            Ok(documents) => documents.into_iter().next()?,
            Err(error) => return Some(Self { error: Some(error.to_string()), may_check_pulls: true, ..unnamed }),
        };
        let on = document.as_mapping_get("on");
        let events = words(on);
        let has = |event: &str| events.iter().any(|it| it == event);
        let filter = |event, key| words(on.and_then(|on| on.as_mapping_get(event)?.as_mapping_get(key)));

        let branches = filter("push", "branches");
        let only_tags = branches.is_empty()
            && filter("push", "branches-ignore").is_empty()
            && !(filter("push", "tags").is_empty() && filter("push", "tags-ignore").is_empty());
        let on_push = has("push") && !only_tags;
        let on_agent_push =
            branches.is_empty() || branches.iter().any(|it| it.starts_with('*') || it.starts_with("agent"));
        let on_pull = has("pull_request") || has("pull_request_target");
        Some(Self {
            name: words(document.as_mapping_get("name")).pop().unwrap_or(unnamed.name),
            checks_commits: on_pull || on_push,
            may_check_pulls: on_pull || (on_push && on_agent_push),
            follows: filter("workflow_run", "workflows"),
            ..unnamed
        })
    }

    pub fn is_ours(&self) -> bool {
        OUR_WORKFLOWS.contains(&self.name.as_str())
    }

    /// Triage must run when this ends.
    pub fn is_ci(&self) -> bool {
        self.checks_commits && !self.is_ours()
    }

    /// Its name for a `workflow_run` trigger, which reads names as patterns and fails on one such as `C++`.
    pub fn pattern(&self) -> String {
        self.name.chars().flat_map(|c| "\\*?+[]!".contains(c).then_some('\\').into_iter().chain([c])).collect()
    }
}

/// A scalar, the items of a list or the keys of a mapping: GitHub takes any of these for a set of names.
fn words(node: Option<&Yaml>) -> Vec<String> {
    let word = |node: &Yaml| node.as_str().map(str::to_owned).or_else(|| Some(node.as_integer()?.to_string()));
    match node {
        Some(Yaml::Sequence(items)) => items.iter().filter_map(word).collect(),
        Some(Yaml::Mapping(entries)) => entries.keys().filter_map(word).collect(),
        other => other.and_then(word).into_iter().collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn triggers_tell_ci_from_other_workflows() {
        for (on, checks_commits, may_check_pulls) in [
            ("push", true, true),
            ("[pull_request]", true, true),
            ("{ push: { branches: [main] } }", true, false),
            ("{ push: { branches: ['**'] } }", true, true),
            ("{ push: { tags: ['v*'] } }", false, false),
            ("{ push: { tags: ['v*'] }, pull_request: }", true, true),
            ("{ schedule: [{ cron: '0 0 * * *' }] }", false, false),
            ("[unclosed", false, true),
        ] {
            let workflow = Workflow::parse("a.yml", &format!("on: {on}\n")).unwrap();
            assert_eq!((workflow.checks_commits, workflow.may_check_pulls), (checks_commits, may_check_pulls), "{on}");
        }
    }

    #[test]
    fn a_name_is_matched_literally_and_defaults_to_the_path() {
        let pattern = |text| Workflow::parse("a.yaml", text).unwrap().pattern();
        assert_eq!(pattern("\u{feff}name: 'C++ [x]' # why\r\n\"on\": push\r\n"), r"C\+\+ \[x\]");
        assert_eq!(pattern("on: push\njobs: { a: { name: no } }"), ".github/workflows/a.yaml");
    }
}
