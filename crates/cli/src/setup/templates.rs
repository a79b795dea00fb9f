//! The files that `swarm init` writes.

use std::str::FromStr;

use serde_json::json;
use swarm_model::{RepoName, Sha, text};

/// The values in the workflow templates that are replaced. As they stand, the templates are valid workflows.
const USES: (&str, &str) = ("org/swarm", "@v1");
const INSTALLED: &str = "--tag v1";
const FOLLOWED: &str = "[CI, scope-guard]";
const CRON: &str = "23 * * * *";

pub const TRIAGE: Template = Template("agent-triage", include_str!("../../templates/workflows/agent-triage.yml"));
pub const REAPER: Template = Template("agent-reaper", include_str!("../../templates/workflows/agent-reaper.yml"));
pub const SCOPE_GUARD: Template = Template("scope-guard", include_str!("../../templates/workflows/scope-guard.yml"));
pub const WORKERS: Template = Template("agent-workers", include_str!("../../templates/workflows/agent-workers.yml"));
pub const ISSUE_FORM: &str = include_str!("../../templates/agent-task.yml");
pub const SKILL: &str = include_str!("../../templates/SKILL.md");
pub const AGENTS_SECTION: &str = include_str!("../../templates/agents-section.md");

/// A workflow's name, and its text.
#[derive(Clone, Copy)]
pub struct Template(pub &'static str, &'static str);

impl Template {
    pub fn file(self) -> String {
        format!("{}.yml", self.0)
    }

    /// `ci` holds the patterns of the repository's CI workflows.
    pub fn render(self, actions: &ActionsRef, schedule: &Schedule, ci: &[String]) -> String {
        let point = |line: &str| {
            if !line.contains(USES.0) {
                return line.to_owned();
            }
            let line = line.replacen(USES.1, &format!("@{}", actions.version), 1);
            let line = line.replacen(INSTALLED, &actions.cargo_option(), 1);
            let line = line.replacen(USES.0, &actions.repo.to_string(), 1);
            // A commit needs no excuse for being unpinned.
            match line.split_once(" # zizmor: ignore[unpinned-uses]") {
                Some((pinned, _)) if actions.is_commit() => pinned.into(),
                _ => line,
            }
        };
        // A JSON string is a YAML string, whatever it holds.
        let followed: Vec<_> = ci.iter().map(|name| json!(name).to_string()).chain([SCOPE_GUARD.0.into()]).collect();
        let pointed: String = text::unix_lines(self.1).lines().map(|line| point(line) + "\n").collect();
        pointed.replace(CRON, schedule.cron).replace(FOLLOWED, &format!("[{}]", followed.join(", ")))
    }
}

/// Where the Actions live.
#[derive(Clone, Debug)]
pub struct ActionsRef {
    repo: RepoName,
    version: String,
}

impl ActionsRef {
    fn is_commit(&self) -> bool {
        self.version.parse::<Sha>().is_ok()
    }

    /// How `cargo install --git` names the same version. A name that starts like `v1` or `1.0` is taken for a tag.
    fn cargo_option(&self) -> String {
        let is_tag = self.version.trim_start_matches('v').starts_with(|c: char| c.is_ascii_digit());
        let option = match is_tag {
            _ if self.is_commit() => "--rev",
            true => "--tag",
            false => "--branch",
        };
        format!("{option} {}", self.version)
    }
}

impl FromStr for ActionsRef {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (repo, version) = text.trim().split_once('@').unwrap_or((text, &USES.1[1..]));
        let is_ref = !version.is_empty() && version.chars().all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c));
        match repo.parse() {
            Ok(repo) if is_ref => Ok(Self { repo, version: version.into() }),
            _ => Err("write it as OWNER/NAME@REF, where REF is a tag, a branch or a commit".into()),
        }
    }
}

/// How often the reaper runs, and what that costs.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Schedule {
    pub cron: &'static str,
    pub every_minutes: u32,
    /// In a month of 31 days. GitHub bills each job as a whole minute, and bills no public repository.
    pub billed_minutes: u32,
}

impl Schedule {
    pub fn fitting(private: bool) -> Self {
        let (cron, every_minutes) = if private { ("23 */2 * * *", 120) } else { ("8,23,38,53 * * * *", 15) };
        Self { cron, every_minutes, billed_minutes: if private { 31 * 24 * 60 / every_minutes } else { 0 } }
    }

    pub fn describe(&self) -> String {
        const FREE_MINUTES: u32 = 2000;
        const DOLLARS_A_MINUTE: f64 = 0.006;
        let Self { every_minutes, billed_minutes, .. } = self;
        let cost = match billed_minutes {
            0 => "it costs $0 a month in a public repository".into(),
            _ => format!(
                "{billed_minutes} of the {FREE_MINUTES} free minutes a month, or ${:.2} once those are spent",
                f64::from(*billed_minutes) * DOLLARS_A_MINUTE
            ),
        };
        format!("every {every_minutes} minutes: {cost}")
    }
}

/// `.github/swarm.toml`. The `required` bots must review every pull request; the `trusted` ones count when they do.
pub fn config(actions: &ActionsRef, has_ci: bool, required: &[String], trusted: &[String]) -> String {
    let ActionsRef { repo, version } = actions;
    let reviewers = match required {
        [] => "# reviewers = [\"peer\"]".into(),
        names => format!("reviewers = {}", json!(names).to_string().replace(',', ", ")),
    };
    let ci = match has_ci {
        true => "",
        false => {
            "\n# No CI was found, so a review alone lets work merge. Delete this line once you have CI.\nci = false\n"
        }
    };
    let trusted: String = trusted
        .iter()
        .map(|name| format!("\n# This bot's reviews count, but are not required.\n[profiles.{name}]\n"))
        .collect();
    format!(
        r#"#:schema https://raw.githubusercontent.com/{repo}/{version}/docs/swarm.schema.json
# Swarm reads this file from the default branch. Every key is optional:
# https://github.com/{repo}/blob/{version}/docs/configuration.md

# Reviews that every pull request needs: "person", "peer" (another agent) or a bot's name. Unset: any one will do.
{reviewers}
{ci}
# A claim with no push for this long is taken away.
# stale_after = "90m"

[scope]
# The budget of a pull request with no size label: XS 50, S 150, M 400 or L 900 added lines.
# default_size = "M"

[run]
# How many agents `swarm run` starts at once, and what prepares each one's worktree.
# slots = 4
# setup = ["npm", "ci"]
{trusted}"#
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_templates_hold_what_is_replaced() {
        assert!(TRIAGE.1.contains(FOLLOWED) && REAPER.1.contains(CRON) && WORKERS.1.contains(INSTALLED));
    }

    #[test]
    fn the_configuration_is_valid_with_every_example_switched_on() {
        let file = config(&"a/b".parse().unwrap(), false, &[], &["codex".into()]);
        let is_example = |line: &&str| line.starts_with("# ") && line.contains(" = ");
        let examples = file.lines().filter(is_example).fold(file.clone(), |file, line| file.replace(line, &line[2..]));
        let parsed = swarm_model::Config::parse(&examples).unwrap();
        assert_eq!((parsed.ci, parsed.reviewers, parsed.profiles.len()), (false, vec!["peer".into()], 1));
    }
}
