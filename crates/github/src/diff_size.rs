//! A pull request's lines and size labels. Nothing here needs more than read permission.

use serde::Deserialize;
use serde_json::Value;
use swarm_model::diff::{ChangedFile, Diff};
use swarm_model::{Config, IssueNumber, Labels, PrNumber, Sha, Stop, refs};

use crate::GitHub;
use crate::diff_push::{Comparison, ListedFile, MAX_COMPARED_FILES};
use crate::issues::labels;
use crate::pulls::field;
use crate::query::{Batch, REPOSITORY, items, part, read, sha, take};
use crate::repository::{config_selection, parse_config};

const LABELS: &str = "labels(first:100){nodes{id name}}";
const SIZE: &str = "number state baseRefOid baseRef{target{oid}} headRefOid headRefName isCrossRepository \
                    mergeCommit{oid parents(first:1){nodes{oid}}} \
                    additions changedFiles files(first:100){nodes{path additions deletions changeType}}";

/// What a pull request's size is judged from.
#[derive(Clone, Debug)]
pub struct SizedPull {
    pub number: PrNumber,
    /// The base branch's tip: now if it is open, or else just before it ended.
    pub base: Sha,
    pub head: Sha,
    pub labels: Labels,
    /// The issue whose work branch it comes from.
    pub work_issue: Option<IssueNumber>,
    /// The issues that it closes. The token may not be allowed to see them.
    closes: Result<Vec<(IssueNumber, Labels)>, Stop>,
    added: u64,
    changed_files: usize,
    /// The files, if the first page has them all and none is renamed: only REST says where one came from.
    files: Option<Vec<ChangedFile>>,
}

fn closes_selection() -> String {
    format!("closingIssuesReferences(first:10){{nodes{{number {LABELS}}}}}")
}

impl GitHub {
    /// The configuration and one pull request, in one request.
    pub async fn sized_pull(&self, number: PrNumber) -> Result<(Config, SizedPull), Stop> {
        let (config, closes) = (config_selection(), closes_selection());
        let body = format!(
            "{{{REPOSITORY}{{{config} pull:pullRequest(number:{number}){{{SIZE} {LABELS}}} \
             closes:pullRequest(number:{number}){{{closes}}}}}}}"
        );
        let mut answer = self.select("Size", &body, &[]).await?;
        let config = parse_config(&part(&mut answer, &["repository", "config"])?)?;
        let pull = part(&mut answer, &["repository", "pull"])?;
        if pull.is_null() {
            return Err(self.no_such_pr(number));
        }
        let closes = part(&mut answer, &["repository", "closes"]).and_then(|node| closed_issues(&node));
        Ok((config, read_sized(pull, closes)?))
    }

    pub async fn sized_pulls(&self, numbers: &[PrNumber]) -> Result<Vec<SizedPull>, Stop> {
        let selection = format!("{SIZE} {LABELS} {}", closes_selection());
        let fields: Vec<_> = numbers.iter().map(|number| field(*number, &selection)).collect();
        let values = self.batch(&Batch { name: "Sizes", size: 25, fragment: "" }, &fields).await;
        let read = |values: Result<Vec<Value>, Stop>| {
            let node = values?.pop().unwrap_or_default();
            let closes = closed_issues(&node);
            read_sized(node, closes)
        };
        values.into_iter().map(read).collect()
    }

    /// The labels of the issue whose work branch it comes from, or else of each issue that it closes.
    pub async fn issue_labels(&self, pull: &SizedPull) -> Result<Vec<Labels>, Stop> {
        let closes = pull.closes.clone()?.into_iter();
        let Some(issue) = pull.work_issue else { return Ok(closes.map(|(_, labels)| labels).collect()) };
        if let Some((_, labels)) = closes.into_iter().find(|(number, _)| *number == issue) {
            return Ok(vec![labels]);
        }
        let body = format!("{{{REPOSITORY}{{issue(number:{issue}){{{LABELS}}}}}}}");
        let node = part(&mut self.select("IssueLabels", &body, &[]).await?, &["repository", "issue"])?;
        Ok(vec![labels(&node["labels"]["nodes"])])
    }

    /// Its files, by the cheapest read that has them all. `compared` is its head's comparison, if that is at hand.
    pub async fn diff(&self, pull: &SizedPull, compared: Option<&Comparison>) -> Result<Diff, Stop> {
        let whole = |files: &Vec<ChangedFile>| files.len() == pull.changed_files;
        let mut files = pull.files.clone().or_else(|| compared?.files.clone());
        if files.is_none() && pull.changed_files < MAX_COMPARED_FILES {
            files = self.compare(&pull.base, &pull.head).await?.and_then(|comparison| comparison.files);
        }
        let files = match files.filter(whole) {
            Some(files) => files,
            None => {
                let path = self.path(&format!("pulls/{}/files", pull.number));
                self.client.get_all::<ListedFile>(&path).await?.into_iter().map(ChangedFile::from).collect()
            }
        };
        Ok(Diff {
            unlisted_files: pull.changed_files.saturating_sub(files.len()),
            unlisted_lines: pull.added.saturating_sub(files.iter().map(|file| file.added).sum()),
            files,
        })
    }
}

fn closed_issues(pull: &Value) -> Result<Vec<(IssueNumber, Labels)>, Stop> {
    let issues = items(&pull["closingIssuesReferences"]["nodes"]).filter(|issue| !issue.is_null());
    issues.map(|issue| Ok((read(issue["number"].clone())?, labels(&issue["labels"]["nodes"])))).collect()
}

fn read_sized(mut node: Value, closes: Result<Vec<(IssueNumber, Labels)>, Stop>) -> Result<SizedPull, Stop> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct File {
        path: String,
        additions: u64,
        deletions: u64,
        change_type: String,
    }
    let changed_files = read(take(&mut node, "changedFiles"))?;
    let files = read::<Option<Vec<File>>>(take(&mut node["files"], "nodes"))?
        .filter(|files| files.len() == changed_files && files.iter().all(|file| file.change_type != "RENAMED"));
    let changed =
        |it: File| ChangedFile { path: it.path, previous_path: None, added: it.additions, deleted: it.deletions };
    let merge = &node["mergeCommit"];
    let tip = match node["state"].as_str() {
        Some("OPEN") => sha(&node["baseRef"]["target"]["oid"]),
        _ => sha(&merge["parents"]["nodes"][0]["oid"]).filter(|_| merge["oid"] != node["headRefOid"]),
    };
    let own_branch = node["headRefName"].as_str().filter(|_| node["isCrossRepository"] == false);
    Ok(SizedPull {
        work_issue: own_branch.and_then(refs::issue_of_branch),
        number: read(take(&mut node, "number"))?,
        base: tip.map_or_else(|| read(take(&mut node, "baseRefOid")), Ok)?,
        head: read(take(&mut node, "headRefOid"))?,
        labels: labels(&node["labels"]["nodes"]),
        closes,
        added: read(take(&mut node, "additions"))?,
        changed_files,
        files: files.map(|files| files.into_iter().map(changed).collect()),
    })
}
