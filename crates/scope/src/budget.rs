//! Added lines against the budget of a size.

use serde::Serialize;
use swarm_model::config::{PATH, SIZE_PREFIX, ScopeConfig, Size};
use swarm_model::diff::{ChangedFile, Diff};
use swarm_model::text::count;
use swarm_model::{Labels, Reason, SortOn};

use crate::{Exclusion, Exclusions};

/// How many of the counted files a measurement names.
const LARGEST: usize = 5;

/// Where a size came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum SizeSource {
    Argument,
    PullRequest,
    Issue,
    Default,
}

/// The size that a change is held to, and what was wrong with its labels.
#[derive(Clone, Debug)]
pub struct Budget {
    size: Option<(Size, SizeSource)>,
    findings: Vec<Reason>,
}

impl Budget {
    /// The size that the caller named, whatever the labels say.
    pub fn named(config: &ScopeConfig, name: &str) -> Result<Self, String> {
        Ok(Self { size: Some((config.size(name)?, SizeSource::Argument)), findings: Vec::new() })
    }

    /// The pull request's size, or else its issues', or else the default. Of several, the smallest holds.
    pub fn from_labels(config: &ScopeConfig, pull: &Labels, issues: &[Labels]) -> Self {
        let mut findings = Vec::new();
        let size = smallest(config, std::slice::from_ref(pull), &mut findings)
            .map(|size| (size, SizeSource::PullRequest))
            .or_else(|| Some((smallest(config, issues, &mut findings)?, SizeSource::Issue)))
            .or_else(|| Some((config.size(config.default_size.as_deref()?).ok()?, SizeSource::Default)));
        if size.is_none() {
            findings.push(Reason::new(
                "no_size",
                "there is no size label and no default size, so no budget applies",
                format!("Add a label such as `size:M`, pass `--size`, or set `scope.default_size` in {PATH}."),
            ));
        }
        Self { size, findings }
    }

    /// How many lines may be added, if there is a limit.
    pub fn lines(&self) -> Option<u64> {
        self.size.as_ref()?.0.budget
    }

    /// Whether a pull request's own labels leave its size to its issue.
    pub fn needs_issue(config: &ScopeConfig, pull: &Labels) -> bool {
        !pull.with_prefix(SIZE_PREFIX).any(|label| config.size(label).is_ok())
    }
}

fn smallest(config: &ScopeConfig, labels: &[Labels], findings: &mut Vec<Reason>) -> Option<Size> {
    let mut sizes = Vec::new();
    for label in labels.iter().flat_map(|labels| labels.with_prefix(SIZE_PREFIX)) {
        match config.size(label) {
            Ok(size) if sizes.contains(&size) => {}
            Ok(size) => sizes.push(size),
            Err(problem) => {
                let next = format!("Change the label, or add it to `scope.budgets` in {PATH}.");
                findings.push(Reason::new("unknown_size", problem, next));
            }
        }
    }
    sizes.sort_on(|size| size.budget.unwrap_or(u64::MAX));
    if sizes.len() > 1 {
        let names: Vec<_> = sizes.iter().map(|size| format!("`{}`", size.label())).collect();
        let message = format!("there are {} size labels ({}); the smallest applies", names.len(), names.join(", "));
        findings.push(Reason::new("several_sizes", message, "Remove all but one."));
    }
    sizes.into_iter().next()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    WithinBudget,
    OverBudget,
    /// What could be counted is not over a budget, but not everything could be.
    Incomplete,
    Exempt,
    NoBudget,
}

/// A file whose lines do not count.
#[derive(Clone, Debug, Serialize)]
pub struct Excluded {
    pub path: String,
    pub reason: Exclusion,
    pub added: u64,
    pub deleted: u64,
}

#[derive(Clone, Debug, Serialize)]
pub struct Counted {
    pub path: String,
    pub added: u64,
}

/// The size of a change. `added` and `deleted` leave out the excluded files.
#[derive(Clone, Debug, Serialize)]
pub struct Measurement {
    pub status: Status,
    pub added: u64,
    pub deleted: u64,
    /// Every changed file, excluded and unlisted ones too.
    pub files: usize,
    /// Binaries, empty files, pure renames and changes of mode.
    pub files_without_lines: usize,
    pub size: Option<String>,
    pub size_source: Option<SizeSource>,
    pub budget: Option<u64>,
    /// `None` when lines that could not be counted would decide it.
    pub over_budget: Option<bool>,
    pub complete: bool,
    pub excluded: Vec<String>,
    pub exclusions: Vec<Excluded>,
    /// The counted files that add the most.
    pub largest: Vec<Counted>,
    pub findings: Vec<Reason>,
}

pub fn measure(diff: &Diff, rules: &Exclusions, Budget { size, mut findings }: Budget) -> Measurement {
    let (mut counted, mut exclusions) = (Vec::<&ChangedFile>::new(), Vec::new());
    for file in &diff.files {
        match rules.of(file) {
            Some(reason) => {
                exclusions.push(Excluded { path: file.path.clone(), reason, added: file.added, deleted: file.deleted });
            }
            None => counted.push(file),
        }
    }
    counted.sort_on(|file| std::cmp::Reverse(file.added));
    let added = counted.iter().map(|file| file.added).sum();
    let budget = size.as_ref().and_then(|(size, _)| size.budget);
    let gap = incompleteness(diff);
    let complete = gap.is_none();
    findings.extend(gap);
    let (status, over_budget) = match budget {
        Some(budget) if added > budget => (Status::OverBudget, Some(true)),
        Some(_) if complete => (Status::WithinBudget, Some(false)),
        Some(_) => (Status::Incomplete, None),
        None if size.is_some() => (Status::Exempt, Some(false)),
        None if complete => (Status::NoBudget, Some(false)),
        None => (Status::Incomplete, None),
    };
    let largest = counted.iter().take(LARGEST).filter(|file| file.added > 0);
    Measurement {
        status,
        added,
        deleted: counted.iter().map(|file| file.deleted).sum(),
        files: diff.files.len() + diff.unlisted_files,
        files_without_lines: diff.files.iter().filter(|file| file.added + file.deleted == 0).count(),
        size_source: size.as_ref().map(|(_, source)| *source),
        size: size.map(|(size, _)| size.name),
        budget,
        over_budget,
        complete,
        excluded: exclusions.iter().map(|file| file.path.clone()).collect(),
        exclusions,
        largest: largest.map(|file| Counted { path: file.path.clone(), added: file.added }).collect(),
        findings,
    }
}

fn incompleteness(diff: &Diff) -> Option<Reason> {
    let listed = diff.files.len();
    let gap = match (diff.unlisted_files, diff.unlisted_lines) {
        (0, 0) => return None,
        (0, lines) => format!("GitHub does not say which files hold {}", count(lines as usize, "added line")),
        (files, _) => format!("GitHub lists only {listed} of the {} changed files", listed + files),
    };
    let next = "Split the pull request, or count it in a checkout with `swarm scope --base BRANCH`.";
    Some(Reason::new("incomplete", format!("the count is incomplete: {gap}"), next))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn measured(pull: &[&str], issue: &[&str], default: Option<&str>, added: u64, unlisted: usize) -> Measurement {
        let config = ScopeConfig { default_size: default.map(String::from), ..ScopeConfig::default() };
        let file = |path: &str, added| ChangedFile { path: path.into(), added, deleted: 2000, previous_path: None };
        let files = vec![file("a.rs", added), file("Cargo.lock", 4000)];
        let labels = |names: &[&str]| names.iter().copied().collect::<Labels>();
        let budget = Budget::from_labels(&config, &labels(pull), &[labels(issue)]);
        let diff = Diff { files, unlisted_files: unlisted, unlisted_lines: 0 };
        measure(&diff, &Exclusions::new(&config, &[].into()), budget)
    }

    fn codes(measurement: &Measurement) -> Vec<&str> {
        measurement.findings.iter().map(|finding| finding.code.as_str()).collect()
    }

    #[test]
    fn only_counted_added_lines_spend_the_budget() {
        let at_limit = measured(&["size:XS"], &[], None, 50, 0);
        assert_eq!((at_limit.status, at_limit.added, at_limit.deleted), (Status::WithinBudget, 50, 2000));
        assert_eq!(at_limit.excluded, ["Cargo.lock"]);
        assert_eq!(measured(&["size:XS"], &[], None, 51, 0).status, Status::OverBudget);
    }

    #[test]
    fn the_pull_request_goes_before_its_issue_and_that_before_the_default() {
        assert_eq!(measured(&["Size: l"], &["size:S"], Some("M"), 1, 0).budget, Some(900));
        assert_eq!(measured(&[], &["SIZE:S"], Some("M"), 1, 0).budget, Some(150));
        assert_eq!(measured(&[], &[], Some("M"), 1, 0).budget, Some(400));
        assert_eq!(measured(&["size:exempt"], &["size:S"], None, 9999, 0).status, Status::Exempt);
    }

    #[test]
    fn doubtful_labels_are_findings() {
        assert_eq!(codes(&measured(&[], &[], None, 1, 0)), ["no_size"]);
        let two = measured(&["size:exempt", "size:S"], &[], None, 1, 0);
        assert_eq!((two.budget, codes(&two)), (Some(150), vec!["several_sizes"]));
        let unknown = measured(&["size:XXL"], &[], Some("M"), 1, 0);
        assert_eq!((unknown.budget, codes(&unknown)), (Some(400), vec!["unknown_size"]));
    }

    #[test]
    fn a_partial_list_is_never_within_budget() {
        let partial = measured(&["size:L"], &[], None, 1, 453);
        assert_eq!((partial.status, partial.over_budget, partial.files), (Status::Incomplete, None, 455));
        assert_eq!(measured(&["size:L"], &[], None, 901, 453).over_budget, Some(true));
    }
}
