//! The issues that no worker has: those that are ready, those that wait for a person, and those just merged.

use futures_util::future::try_join;
use serde::Serialize;
use serde_json::{Value, json};
use swarm_model::{Issue, IssueNumber, PrNumber, Repository, SortOn, Stop, Timestamp, labels, refs};

use crate::diff_history::merged_selection;
use crate::issues::{labelled_list, selection};
use crate::query::{Field, List, items, read, take};
use crate::{GitHub, try_all};

/// How much of a long list is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// The oldest fifty, so that the whole read is one request and four points.
    FirstPage,
    Everything,
}

pub struct Backlog {
    pub repo: Repository,
    pub ready: Vec<Issue>,
    pub handed_off: Vec<Issue>,
    /// False if [`Depth::FirstPage`] left some issues out.
    pub complete: bool,
    /// Among the hundred merged pull requests that were updated last. The newest merge is first.
    pub merged: Vec<MergedWork>,
}

/// A merged pull request from a work branch.
#[derive(Clone, Debug, Serialize)]
pub struct MergedWork {
    pub issue: IssueNumber,
    pub pr: PrNumber,
    pub title: String,
    pub merged_at: Timestamp,
}

impl GitHub {
    pub async fn backlog(&self, depth: Depth) -> Result<Backlog, Stop> {
        let [ready, handed_off] = [labels::READY, labels::HUMAN].map(|it| labelled_list(&[it], "OPEN", selection()));
        let merged = merged_selection("number title mergedAt headRefName isCrossRepository");
        let size = if depth == Depth::FirstPage { 50 } else { 100 };
        let fields = [("ready", ready.page(size)), ("handedOff", handed_off.page(size)), ("merged", merged)]
            .map(|(alias, selection)| Field { alias: alias.into(), selection });
        let (mut repo, values) = self.repository_with("Backlog", &fields, "").await?;
        let complete = depth == Depth::Everything || values.iter().all(|it| it["pageInfo"]["hasNextPage"] != true);
        let mut values = values.into_iter();
        let [ready_page, handed_off_page, merged] = std::array::from_fn(|_| values.next().unwrap_or_default());
        let (ready, handed_off) = try_join(
            self.issues_from(&repo, ready_page, &ready, depth),
            self.issues_from(&repo, handed_off_page, &handed_off, depth),
        )
        .await?;
        self.learn_roles(&mut repo, ready.iter().chain(&handed_off).flat_map(|it| &it.comments).collect()).await?;
        Ok(Backlog { repo, ready, handed_off, complete, merged: merged_work(&merged["nodes"])? })
    }

    async fn issues_from(
        &self,
        repo: &Repository,
        mut page: Value,
        list: &List,
        depth: Depth,
    ) -> Result<Vec<Issue>, Stop> {
        let nodes = match depth {
            Depth::FirstPage => read(take(&mut page, "nodes"))?,
            Depth::Everything => self.pages(json!(repo.id), page, list).await?,
        };
        try_all(nodes.into_iter().map(|node| self.read_issue(node))).await
    }
}

fn merged_work(nodes: &Value) -> Result<Vec<MergedWork>, Stop> {
    let mut merged = Vec::new();
    for node in items(nodes).filter(|node| node["isCrossRepository"] == false) {
        if let Some(issue) = node["headRefName"].as_str().and_then(refs::issue_of_branch) {
            let (pr, title) = (read(node["number"].clone())?, read(node["title"].clone())?);
            merged.push(MergedWork { issue, pr, title, merged_at: read(node["mergedAt"].clone())? });
        }
    }
    merged.sort_on(|it| std::cmp::Reverse((it.merged_at, it.pr)));
    Ok(merged)
}
