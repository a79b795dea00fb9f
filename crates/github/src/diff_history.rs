//! What has been merged lately, and what the ledgers said of it.

use serde::Deserialize;
use serde_json::Value;
use swarm_model::{IssueNumber, PrNumber, Record, Repository, Sha, SortOn, Stop, Timestamp};

use crate::query::{Batch, Field, items, read, take};
use crate::{GitHub, ledger};

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct MergedPull {
    pub number: PrNumber,
    pub merged_at: Timestamp,
}

/// A hundred merged pull requests. GitHub cannot order by the time of the merge, but a merge is an update.
pub(crate) fn merged_selection(fields: &str) -> String {
    format!("pullRequests(states:MERGED,first:100,orderBy:{{field:UPDATED_AT,direction:DESC}}){{nodes{{{fields}}}}}")
}

impl GitHub {
    /// The repository, and up to a hundred merged pull requests, newest merge first.
    pub async fn recently_merged(&self) -> Result<(Repository, Vec<MergedPull>), Stop> {
        let field = Field { alias: "merged".into(), selection: merged_selection("number mergedAt") };
        let (repo, mut values) = self.repository_with("Merged", &[field], "").await?;
        let mut merged: Vec<MergedPull> = read(take(&mut values.pop().unwrap_or_default(), "nodes"))?;
        merged.sort_on(|pull| std::cmp::Reverse((pull.merged_at, pull.number)));
        Ok((repo, merged))
    }

    /// For each ledger, given by its tip, the hundred newest records, newest first.
    pub async fn recent_records(&self, ledgers: &[(IssueNumber, &Sha)]) -> Result<Vec<Vec<Record>>, Stop> {
        let field = |(issue, tip): &(IssueNumber, &Sha)| {
            let selection = format!("object(oid:\"{tip}\"){{...on Commit{{history(first:100){{nodes{{message}}}}}}}}");
            vec![Field { alias: format!("ledger{issue}"), selection }]
        };
        let fields: Vec<_> = ledgers.iter().map(field).collect();
        let chains = self.batch(&Batch { name: "Ledgers", size: 50, fragment: "" }, &fields).await;
        let records = |((issue, _), values): (&(IssueNumber, _), Result<Vec<Value>, Stop>)| {
            let tip = values?.pop().unwrap_or_default();
            items(&tip["history"]["nodes"]).map(|commit| ledger::record(*issue, commit)).collect()
        };
        ledgers.iter().zip(chains).map(records).collect()
    }
}
