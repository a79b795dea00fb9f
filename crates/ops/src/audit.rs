//! What recently merged pull requests really cost, and the budgets that they suggest.

use std::collections::BTreeMap;

use futures_util::future::try_join;
use serde::Serialize;
use swarm_github::{MergedPull, SizedPull, try_all};
use swarm_model::config::{EXEMPT, PATH};
use swarm_model::text::{self, count};
use swarm_model::{Config, IssueNumber, PrNumber, PullRequest, Record, Sha, Stop, Timestamp, caps, refs};
use swarm_review::{Evidence, Outcome, gather, heads_to_compare, last_words, rounds};
use swarm_scope::{Exclusions, MIN_HISTORY, Measurement, Rung, attribute_files, measure, suggest_ladder};

use crate::materiality::material_files;
use crate::scope::labelled_budget;
use crate::{Project, Report, Swarm};

/// What the reviews said of the change at the moment when it merged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Coverage {
    Reviewed,
    /// A block still stood.
    Blocked,
    /// Every clean review was of a materially different change.
    Outdated,
    None,
}

#[derive(Debug, Serialize)]
pub struct Row {
    pub pr: PrNumber,
    pub title: String,
    pub merged_at: Timestamp,
    pub issue: Option<IssueNumber>,
    /// Those before a resume too.
    pub rounds: u32,
    pub past_cap: bool,
    pub review: Coverage,
    pub added: u64,
    pub size: Option<String>,
    pub budget: Option<u64>,
    pub over_budget: Option<bool>,
    pub complete: bool,
}

#[derive(Debug, Serialize)]
pub struct Audit {
    pub merged: usize,
    pub past_cap: Vec<PrNumber>,
    pub without_evidence: Vec<PrNumber>,
    pub over_budget: Vec<PrNumber>,
    pub ladder: Vec<Rung>,
    /// Newest merge first.
    pub pull_requests: Vec<Row>,
}

pub async fn audit(swarm: &Swarm, limit: usize) -> Result<Audit, Stop> {
    let github = &swarm.github;
    let (repo, mut merged) = github.recently_merged().await?;
    merged.truncate(limit);
    let project = Project::new(repo)?;
    let numbers: Vec<_> = merged.iter().map(|pull| pull.number).collect();
    let reviewed = async { github.pulls(&numbers).await.into_iter().collect::<Result<Vec<_>, _>>() };
    let (pulls, sized) = try_join(reviewed, github.sized_pulls(&numbers)).await?;

    let (sizes, mut records) = try_join(sizes(swarm, &project, &sized), records(swarm, &sized)).await?;
    let rows = merged.iter().zip(&pulls).zip(&sized).zip(sizes).map(|(((merge, pr), sized), size)| {
        row(swarm, &project, *merge, pr, sized, records.remove(&pr.number).unwrap_or_default(), size)
    });
    let rows = try_all(rows).await?;

    let those = |wanted: fn(&Row) -> bool| rows.iter().filter(|row| wanted(row)).map(|row| row.pr).collect();
    let typical = rows.iter().filter(|row| row.complete && row.size.as_deref() != Some(EXEMPT));
    Ok(Audit {
        merged: rows.len(),
        past_cap: those(|row| row.past_cap),
        without_evidence: those(|row| row.review != Coverage::Reviewed),
        over_budget: those(|row| row.over_budget == Some(true)),
        ladder: suggest_ladder(&project.repo.config.scope, &typical.map(|row| row.added).collect::<Vec<_>>()),
        pull_requests: rows,
    })
}

/// Today's rules apply to all of them, since it is today's budgets that are being calibrated.
async fn sizes(swarm: &Swarm, project: &Project, pulls: &[SizedPull]) -> Result<Vec<Measurement>, Stop> {
    let (github, config) = (&swarm.github, &project.repo.config);
    let read = |pull| try_join(github.diff(pull, None), labelled_budget(swarm, config, pull));
    let changes = try_all(pulls.iter().map(read)).await?;
    let paths = attribute_files(changes.iter().flat_map(|(diff, _)| &diff.files));
    let exclusions = Exclusions::new(&config.scope, &github.files_at(&project.repo.default_branch.tip, &paths).await?);
    Ok(changes.into_iter().map(|(diff, budget)| measure(&diff, &exclusions, budget)).collect())
}

/// For each pull request that a worker made, its ledger's last record of the runs that went into it.
async fn records(swarm: &Swarm, pulls: &[SizedPull]) -> Result<BTreeMap<PrNumber, Record>, Stop> {
    let issues: BTreeMap<_, _> =
        pulls.iter().filter_map(|pull| pull.work_issue).map(|issue| (refs::ledger(issue), issue)).collect();
    if issues.is_empty() {
        return Ok(BTreeMap::new());
    }
    let tips = swarm.github.matching_refs(refs::LEDGERS).await?;
    let ledgers: Vec<_> = tips.iter().filter_map(|(name, tip)| Some((*issues.get(name)?, tip))).collect();
    let oldest_first = swarm.github.recent_records(&ledgers).await?.into_iter().flatten().rev();
    Ok(oldest_first.filter(|record| !record.runs.is_empty()).filter_map(|record| Some((record.pr?, record))).collect())
}

async fn row(
    swarm: &Swarm,
    project: &Project,
    merge: MergedPull,
    pr: &PullRequest,
    sized: &SizedPull,
    record: Record,
    size: Measurement,
) -> Result<Row, Stop> {
    let mut evidence = gather(pr, &record, &project.profiles);
    evidence.retain(|it| it.at <= merge.merged_at);
    Ok(Row {
        pr: pr.number,
        title: pr.title.clone(),
        merged_at: merge.merged_at,
        issue: sized.work_issue,
        past_cap: rounds(pr, &record, &evidence) > caps::ROUNDS,
        rounds: rounds(pr, &Record { resumed: None, ..record }, &evidence),
        review: coverage(swarm, &project.repo.config, pr, &sized.base, &evidence).await?,
        added: size.added,
        size: size.size,
        budget: size.budget,
        over_budget: size.over_budget,
        complete: size.complete,
    })
}

async fn coverage(
    swarm: &Swarm,
    config: &Config,
    pr: &PullRequest,
    base: &Sha,
    evidence: &[Evidence],
) -> Result<Coverage, Stop> {
    let standing = last_words(pr, evidence);
    if standing.iter().any(|it| it.outcome == Outcome::Blocking) {
        return Ok(Coverage::Blocked);
    }
    if standing.iter().any(|it| it.head == pr.head) {
        return Ok(Coverage::Reviewed);
    }
    for head in heads_to_compare(pr, evidence) {
        if material_files(swarm, config, base, head, &pr.head).await?.is_empty() {
            return Ok(Coverage::Reviewed);
        }
    }
    Ok(if standing.is_empty() { Coverage::None } else { Coverage::Outdated })
}

impl Row {
    fn line(&self) -> String {
        let review = match self.review {
            Coverage::Reviewed => "reviewed",
            Coverage::Blocked => "blocked",
            Coverage::Outdated => "outdated",
            Coverage::None => "none",
        };
        let added = format!("{}{}", self.added, if self.complete { "" } else { "+" });
        let budget = self.budget.map(|lines| lines.to_string()).or(self.size.clone()).unwrap_or("-".into());
        columns([
            &format!("#{}", self.pr),
            &self.rounds.to_string(),
            review,
            &added,
            &budget,
            &text::line(&self.title, 60),
        ])
    }
}

fn columns([pr, rounds, review, added, budget, title]: [&str; 6]) -> String {
    format!("{pr:<7} {rounds:>6}  {review:<8} {added:>6} {budget:>6}  {title}")
}

impl Report for Audit {
    fn text(&self) -> String {
        if self.merged == 0 {
            return "No pull request has been merged yet.".into();
        }
        let mut lines = vec![columns(["PR", "ROUNDS", "REVIEW", "ADDED", "BUDGET", "TITLE"])];
        lines.extend(self.pull_requests.iter().map(Row::line));
        let spent: u32 = self.pull_requests.iter().map(|row| row.rounds).sum();
        let (merged, spent) = (count(self.merged, "merged pull request"), count(spent as usize, "review round"));
        lines.push(format!("\n{merged} spent {spent}."));
        for (title, numbers) in [
            ("Past the cap", &self.past_cap),
            ("Without a clean review of what merged", &self.without_evidence),
            ("Over budget", &self.over_budget),
        ] {
            let numbers: Vec<_> = numbers.iter().map(|number| format!("#{number}")).collect();
            lines.push(format!("{title}: {}", if numbers.is_empty() { "none".into() } else { numbers.join(" ") }));
        }
        if self.ladder.is_empty() {
            lines.push(format!("\nA ladder of budgets is suggested from {MIN_HISTORY} pull requests on."));
        } else {
            lines.push(format!("\nThis history suggests, for {PATH}:\n\n[scope.budgets]"));
            lines.extend(self.ladder.iter().map(|Rung { size, budget, suggested, fits }| {
                format!("{size:?} = {suggested}  # now {budget}; {fits} would fit")
            }));
        }
        lines.join("\n")
    }
}
