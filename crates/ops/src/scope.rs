//! Measuring a change against its budget. It only reads, so any pull request and a read-only token will do.

use futures_util::future::try_join3;
use serde::Serialize;
use swarm_github::SizedPull;
use swarm_model::text::{self, count};
use swarm_model::{Config, PrNumber, Sha, Stop};
use swarm_scope::{Budget, Exclusions, Measurement, Status, attribute_files, measure};

use crate::materiality::{self, Detail, Materiality};
use crate::{Report, Swarm};

/// A longer list of files is cut short for people. The JSON has them all.
const MAX_SHOWN: usize = 50;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// An earlier head, to classify the push since.
    pub since: Option<String>,
    /// Overrides the labels.
    pub size: Option<String>,
    pub fail_over_budget: bool,
}

#[derive(Debug, Serialize)]
pub struct Scope {
    pub pr: Option<PrNumber>,
    pub base: Sha,
    pub head: Sha,
    #[serde(flatten)]
    pub size: Measurement,
    #[serde(flatten)]
    pub push: Option<PushSince>,
    #[serde(skip)]
    pub fail_over_budget: bool,
}

#[derive(Debug, Serialize)]
pub struct PushSince {
    pub since: Sha,
    #[serde(flatten)]
    pub materiality: Materiality,
}

impl Options {
    /// The budget of the size that was asked for, if any was.
    pub fn budget(&self, config: &Config) -> Result<Option<Budget>, Stop> {
        let named = self.size.as_deref().map(|name| Budget::named(&config.scope, name)).transpose();
        named.map_err(|problem| Stop::usage("unknown_size", problem, "Name one of those."))
    }
}

pub fn unknown_commit(revision: &str) -> Stop {
    let message = format!("`{revision}` is not a commit of this repository");
    Stop::usage("unknown_commit", message, "Check the spelling; in a checkout, fetch it first.")
}

pub async fn scope(swarm: &Swarm, number: PrNumber, options: &Options) -> Result<Scope, Stop> {
    let github = &swarm.github;
    let (config, pull) = github.sized_pull(number).await?;
    let named = options.budget(&config)?;
    let since = match options.since.as_deref().map(|revision| (revision.trim(), revision.parse::<Sha>())) {
        None => None,
        Some((_, Ok(commit))) => Some(commit),
        Some((revision, Err(_))) => Some(github.resolve(revision).await?.ok_or_else(|| unknown_commit(revision))?),
    };
    let comparisons = match since.as_ref().filter(|since| **since != pull.head) {
        Some(since) => Some(github.compare_heads(&pull.base, since, &pull.head).await?),
        None => None,
    };

    let budget = async {
        match named {
            Some(budget) => Ok(budget),
            None => labelled_budget(swarm, &config, &pull).await,
        }
    };
    let lines = async {
        let diff = github.diff(&pull, comparisons.as_ref().map(|it| &it.new)).await?;
        let attributes = github.files_at(&pull.base, &attribute_files(&diff.files)).await?;
        Ok((diff, Exclusions::new(&config.scope, &attributes)))
    };
    let push = async {
        match &comparisons {
            Some(comparisons) => materiality::on_github(swarm, &config, comparisons, Detail::EveryFile).await,
            None => Ok(Materiality::default()),
        }
    };
    let (budget, (diff, exclusions), materiality) = try_join3(budget, lines, push).await?;
    Ok(Scope {
        pr: Some(number),
        base: pull.base,
        head: pull.head,
        size: measure(&diff, &exclusions, budget),
        push: since.map(|since| PushSince { since, materiality }),
        fail_over_budget: options.fail_over_budget,
    })
}

pub(crate) async fn labelled_budget(swarm: &Swarm, config: &Config, pull: &SizedPull) -> Result<Budget, Stop> {
    let needs_issue = Budget::needs_issue(&config.scope, &pull.labels);
    let issues = if needs_issue { swarm.github.issue_labels(pull).await } else { Ok(Vec::new()) };
    let issues = issues.map_err(|mut stop| {
        if stop.reason.code == "forbidden" {
            stop.reason.next = "Give the token `issues: read`, or put the size label on the pull request.".into();
        }
        stop
    })?;
    Ok(Budget::from_labels(&config.scope, &pull.labels, &issues))
}

/// A sentence of ours, and the files that it speaks of, each with a note.
struct Section {
    sentence: String,
    files: Vec<(String, String)>,
}

impl Section {
    fn new(sentence: impl Into<String>, files: impl IntoIterator<Item = (String, String)>) -> Self {
        let mut files: Vec<_> = files.into_iter().collect();
        if files.len() > MAX_SHOWN {
            let rest = files.split_off(MAX_SHOWN).len();
            files.push((format!("and {rest} more"), String::new()));
        }
        Self { sentence: sentence.into(), files }
    }
}

impl Scope {
    fn headline(&self) -> String {
        let size = &self.size;
        let verdict = match size.status {
            Status::WithinBudget => "Within budget",
            Status::OverBudget => "Over budget",
            Status::Incomplete => "Incomplete",
            Status::Exempt => "Exempt",
            Status::NoBudget => "No budget",
        };
        let allowance = size.size.as_ref().zip(size.budget);
        format!(
            "{verdict}: {}{}{}",
            if size.complete { "" } else { "at least " },
            count(size.added as usize, "added line"),
            allowance.map(|(name, budget)| format!(", and `size:{name}` allows {budget}")).unwrap_or_default(),
        )
    }

    fn sections(&self) -> Vec<Section> {
        let size = &self.size;
        let mut totals = format!("{} changed", count(size.files, "file"));
        if size.files_without_lines > 0 {
            totals += &format!(" ({} binary, empty or only moved)", size.files_without_lines);
        }
        let mut sections =
            vec![Section::new(format!("{totals}, {}.", count(size.deleted as usize, "deleted line")), [])];
        if size.status == Status::OverBudget {
            let largest = size.largest.iter().map(|file| (file.path.clone(), format!(" +{}", file.added)));
            sections.push(Section::new("Largest:", largest));
        }
        if !size.exclusions.is_empty() {
            let excluded = size.exclusions.iter();
            let noted = excluded.map(|it| (it.path.clone(), format!(" +{} ({})", it.added, it.reason.describe())));
            sections.push(Section::new("Not counted:", noted));
        }
        sections.extend(size.findings.iter().map(|it| Section::new(format!("Note: {}. {}", it.message, it.next), [])));
        if let Some(PushSince { since, materiality }) = &self.push {
            let verdict = match &materiality.material_unknown {
                Some(cause) => format!("counts as material: {cause}."),
                None if materiality.material => "is material, in:".into(),
                None => "is not material: a clean review still holds.".into(),
            };
            let files = materiality.material_files.iter().map(|path| (path.clone(), String::new()));
            sections.push(Section::new(format!("The push since {} {verdict}", since.short()), files));
        }
        sections
    }
}

impl Report for Scope {
    fn text(&self) -> String {
        let mut lines = vec![format!("{}.", self.headline())];
        for Section { sentence, files } in self.sections() {
            lines.push(sentence);
            lines.extend(files.iter().map(|(path, note)| format!("  {}{note}", text::line(path, 500))));
        }
        lines.join("\n")
    }

    fn markdown(&self) -> String {
        let mut blocks = vec![format!("**{}.**", text::prose(&self.headline()))];
        for Section { sentence, files } in self.sections() {
            let items: String =
                files.iter().map(|(path, note)| format!("\n- {}{note}", text::markdown(path))).collect();
            blocks.push(text::prose(&sentence) + &items);
        }
        blocks.join("\n\n")
    }

    fn stop(&self) -> Option<Stop> {
        let budget = self.size.budget.filter(|_| self.fail_over_budget)?;
        match self.size.over_budget {
            Some(false) => None,
            Some(true) => Some(Stop::refused(
                "over_budget",
                format!("the change is {} over its budget", count((self.size.added - budget) as usize, "line")),
                "Split it, or give it a larger size or `size:exempt`.",
            )),
            None => Some(Stop::failed(
                "incomplete",
                "the change could not be counted in full",
                "Split it, or label it `size:exempt`.",
            )),
        }
    }
}
