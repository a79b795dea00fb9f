//! What an agent is told. In a template, `{name}` is a placeholder, and a paragraph with an empty one is left out.

use std::collections::{BTreeMap, HashMap};

use swarm_github::{GitHub, all};
use swarm_model::config::{self, ConfigError};
use swarm_model::{Check, Labels, Purpose, Repository, Stop, caps, text};
use swarm_ops::claim::Claimed;
use swarm_review::Finding;
use swarm_scope::Budget;

/// Where an agent words its pull request, in a folder of the worktree that git ignores.
pub const PR_FILE: &str = ".swarm-run/pr.md";

const PLACEHOLDERS: [&str; 13] = [
    "number",
    "title",
    "body",
    "budget",
    "earlier",
    "round",
    "rounds",
    "findings",
    "failures",
    "conflicts",
    "base",
    "diff",
    "pr_file",
];
const MAX_TEMPLATE_BYTES: usize = 64 * 1024;
/// A reviewer reads the rest of a larger change in the worktree.
const MAX_DIFF_BYTES: usize = 100_000;
const LOGS: usize = 3;
const LOG_LINES: usize = 60;
const LOG_LINE_CHARS: usize = 300;

enum Piece {
    Words(String),
    Placeholder(&'static str),
}

/// Paragraphs, each a row of pieces.
struct Template(Vec<Vec<Piece>>);

/// The four templates, in the order of [`Purpose`].
pub struct Briefs(Vec<Template>);

/// What the worktree has to add to the facts of a claim.
#[derive(Default)]
pub struct Local {
    /// The earlier attempt was fetched.
    pub has_earlier: bool,
    pub conflicts: Vec<String>,
    pub diff: String,
}

impl Template {
    fn parse(source: &str) -> Result<Self, String> {
        let source = text::unix_lines(source.trim_start_matches('\u{feff}'));
        let source = source.lines().map(str::trim_end).collect::<Vec<_>>().join("\n");
        let template = Self(source.trim().split("\n\n").map(paragraph).collect::<Result<_, _>>()?);
        let has_facts = template.0.iter().flatten().any(|piece| matches!(piece, Piece::Placeholder(_)));
        if has_facts { Ok(template) } else { Err("it has no placeholder, such as {title} or {body}".into()) }
    }

    fn render(&self, values: &BTreeMap<&str, String>) -> String {
        let fill = |pieces: &Vec<Piece>| -> Option<String> {
            let filled = pieces.iter().map(|piece| match piece {
                Piece::Words(words) => Some(words.as_str()),
                // An issue may be its title alone, and that must stay wherever the body stands.
                Piece::Placeholder("body") => values.get("body").map(String::as_str),
                Piece::Placeholder(name) => values.get(name).map(String::as_str).filter(|value| !value.is_empty()),
            });
            filled.collect::<Option<String>>().filter(|filled| !filled.is_empty())
        };
        self.0.iter().filter_map(fill).collect::<Vec<_>>().join("\n\n") + "\n"
    }
}

fn paragraph(mut rest: &str) -> Result<Vec<Piece>, String> {
    let mut pieces = Vec::new();
    while let Some((words, after)) = rest.split_once('{') {
        pieces.push(Piece::Words(words.replace("}}", "}")));
        if let Some(after) = after.strip_prefix('{') {
            pieces.push(Piece::Words("{".into()));
            rest = after;
            continue;
        }
        let (name, after) = after.split_once('}').ok_or("a { is never closed; write {{ for a brace")?;
        let known = PLACEHOLDERS.into_iter().find(|known| name.trim().eq_ignore_ascii_case(known));
        pieces.push(Piece::Placeholder(known.ok_or_else(|| {
            let (name, nearest) = (text::line(name, 40), config::nearest(name, PLACEHOLDERS).unwrap_or_default());
            format!("{{{name}}} is no placeholder; the nearest is {{{nearest}}}, and {{{{ is a brace")
        })?));
        rest = after;
    }
    pieces.push(Piece::Words(rest.replace("}}", "}")));
    Ok(pieces)
}

impl Briefs {
    /// The built-in templates, with those that the configuration replaces read from the default branch.
    pub async fn load(github: &GitHub, repo: &Repository) -> Result<Self, Stop> {
        let own = &repo.config.run.briefs;
        let path =
            |path: &Option<String>| Some(path.as_ref()?.trim().replace('\\', "/").trim_start_matches("./").into());
        let sources: [(Option<String>, &str); 4] = [
            (path(&own.build), include_str!("../../templates/briefs/build.md")),
            (path(&own.amend), include_str!("../../templates/briefs/amend.md")),
            (path(&own.repair), include_str!("../../templates/briefs/repair.md")),
            (path(&own.review), include_str!("../../templates/briefs/review.md")),
        ];
        let paths: Vec<String> = sources.iter().filter_map(|(path, _)| path.clone()).collect();
        let files =
            if paths.is_empty() { HashMap::new() } else { github.files_at(&repo.default_branch.tip, &paths).await? };
        let load = |(path, built_in): &(Option<String>, &str)| {
            let Some(path) = path else { return Ok(Template::parse(built_in).expect("the built-in briefs are valid")) };
            let template = match files.get(path) {
                None => Err("there is no such file on the default branch".into()),
                Some(bytes) if bytes.len() > MAX_TEMPLATE_BYTES => Err("it is larger than 64 KiB".into()),
                Some(bytes) => {
                    str::from_utf8(bytes).map_err(|_| "it is not UTF-8 text".into()).and_then(Template::parse)
                }
            };
            template.map_err(|cause| ConfigError::new(format!("the brief template {path} cannot be used: {cause}")))
        };
        Ok(Self(sources.iter().map(load).collect::<Result<_, _>>()?))
    }

    pub async fn write(&self, github: &GitHub, claimed: &Claimed, local: &Local) -> String {
        let (repo, issue) = (&claimed.project.repo, &claimed.case.issue);
        let budget = Budget::from_labels(&repo.config.scope, &Labels::default(), std::slice::from_ref(&issue.labels));
        let earlier = claimed.case.record.archived.as_ref().filter(|_| local.has_earlier);
        let mut values = BTreeMap::from([
            ("number", issue.number.to_string()),
            ("title", issue.title.clone()),
            ("body", text::unix_lines(&issue.body).trim_end().into()),
            ("budget", budget.lines().map(|lines| lines.to_string()).unwrap_or_default()),
            ("earlier", earlier.map(ToString::to_string).unwrap_or_default()),
            ("rounds", caps::ROUNDS.to_string()),
            ("conflicts", list(local.conflicts.iter().map(|path| text::line(path, 500)))),
            ("base", repo.default_branch.name.clone()),
            ("diff", diff(&local.diff)),
            ("pr_file", PR_FILE.into()),
        ]);
        if let Some((pr, plan)) = &claimed.review {
            let failed = if claimed.purpose == Purpose::Repair { plan.checks.failed.as_slice() } else { &[] };
            let failures = failed.iter().enumerate().map(|(index, check)| failure(github, check, index < LOGS));
            values.extend([
                ("base", pr.base_branch.clone()),
                ("round", plan.rounds.max(1).to_string()),
                ("findings", list(plan.blocks.iter().flat_map(|block| &block.blocking).map(Finding::to_string))),
                ("failures", all(failures).await.join("\n")),
            ]);
        }
        self.0[claimed.purpose as usize].render(&values)
    }
}

fn list(entries: impl Iterator<Item = String>) -> String {
    entries.map(|entry| text::list_item(&entry)).collect::<Vec<_>>().join("\n")
}

fn diff(patch: &str) -> String {
    if patch.is_empty() {
        return String::new();
    }
    let shown = &patch[..patch.floor_char_boundary(MAX_DIFF_BYTES)];
    let cut =
        if shown.len() < patch.len() { "\nIt is cut short here. Read the other files in the worktree." } else { "" };
    text::fenced("", shown) + cut
}

/// A failed check's name, and the end of its log. Only Actions has logs; other checks have their description.
async fn failure(github: &GitHub, check: &Check, with_log: bool) -> String {
    let log = match check.id.filter(|_| with_log && check.workflow.is_some()) {
        Some(job) => github.job_log(job).await.unwrap_or_default(),
        None => Vec::new(),
    };
    let log = String::from_utf8_lossy(&log);
    let name = format!("- {}", text::line(&check.name, 200));
    match end_of_log(if log.trim().is_empty() { &check.description } else { &log }) {
        end if end.is_empty() => name,
        end => format!("{name}\n{}", text::fenced("", &end)),
    }
}

/// The lines up to the last error, after which a job only cleans up, without colours or time stamps.
fn end_of_log(log: &str) -> String {
    let log = text::unix_lines(&anstream::adapter::strip_str(log.trim_start_matches('\u{feff}')).to_string());
    let lines: Vec<&str> = log.trim().lines().collect();
    let end = lines.iter().rposition(|line| line.contains("##[error]")).map_or(lines.len(), |last| last + 1);
    let tidy = |line: &&str| -> String {
        let unstamped = line.split_once(' ').filter(|(stamp, _)| humantime::parse_rfc3339(stamp).is_ok());
        unstamped.map_or(*line, |(_, rest)| rest).chars().take(LOG_LINE_CHARS).collect()
    };
    lines[end.saturating_sub(LOG_LINES)..end].iter().map(tidy).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_stay_text_and_a_paragraph_with_an_empty_one_goes() {
        let template = Template::parse("\u{feff}{Title} {{x}} {body}\r\n \r\nAt most {budget}.\r\n\r\nEnd").unwrap();
        let values = BTreeMap::from([("title", "{budget}".into()), ("body", String::new()), ("budget", String::new())]);
        assert_eq!(template.render(&values), "{budget} {x} \n\nEnd\n");
    }

    #[test]
    fn a_broken_template_is_explained() {
        let error = |source| Template::parse(source).err().unwrap();
        assert!(error("{titel}").contains("the nearest is {title}"));
        assert!(error("{title").contains("never closed"));
        assert!(error("Do it.").contains("no placeholder"));
    }

    #[test]
    fn a_log_ends_at_its_last_error() {
        let log = "2026-01-02T03:04:05.1234567Z \u{1b}[31mexpected 2\u{1b}[0m\r\n##[error]exit 1\nCleaning up";
        assert_eq!(end_of_log(log), "expected 2\n##[error]exit 1");
    }
}
