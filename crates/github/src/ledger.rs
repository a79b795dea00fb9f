//! Reading and writing ledger commits. GraphQL cannot see their refs, so a tip always comes from REST.

use serde_json::{Value, json};
use swarm_model::{Case, IssueNumber, Record, Sha, Stop, refs};

use crate::http::{Method, Resend};
use crate::query::{List, REPOSITORY, part, read, take};
use crate::{GitHub, unexpected};

const EMPTY_TREE: &str = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";

/// One commit of a ledger.
#[derive(Clone, Debug)]
pub struct Entry {
    pub commit: Sha,
    pub record: Record,
}

pub(crate) fn selection(commit: &Sha) -> String {
    format!("object(oid:\"{commit}\"){{...on Commit{{message}}}}")
}

/// The record in a commit that selected `message`.
pub(crate) fn record(number: IssueNumber, commit: &Value) -> Result<Record, Stop> {
    let name = refs::ledger(number);
    let message = commit["message"].as_str().ok_or_else(|| unexpected(format!("the commit at {name} is missing")))?;
    Record::decode(message).map_err(|error| Stop::failed("bad_ledger", format!("cannot read {name}: {error}"), ""))
}

impl GitHub {
    /// Gives `case` the ledger whose tip is `tip`.
    pub async fn load_record(&self, case: &mut Case, tip: Option<Sha>) -> Result<(), Stop> {
        if let Some(commit) = &tip {
            let body = format!("{{{REPOSITORY}{{ledger:{}}}}}", selection(commit));
            let commit = part(&mut self.select("Record", &body, &[]).await?, &["repository", "ledger"])?;
            case.record = record(case.number(), &commit)?;
        }
        case.ledger = tip;
        Ok(())
    }

    /// The ledger from `tip` back to its start, newest first.
    pub async fn history(&self, number: IssueNumber, tip: &Sha) -> Result<Vec<Entry>, Stop> {
        let list = List { owner_type: "Commit", field: "history(".into(), selection: "oid message".into() };
        let mut commit = self.commit_with(tip, &list.first("history", 100)).await?;
        let first = take(&mut commit, "history");
        let entry = |node: Value| Ok(Entry { commit: read(node["oid"].clone())?, record: record(number, &node)? });
        self.pages(take(&mut commit, "id"), first, &list).await?.into_iter().map(entry).collect()
    }

    /// Whether `commit` is among the hundred newest of the chain that ends at `tip`.
    pub async fn chain_holds(&self, tip: &Sha, commit: &Sha) -> Result<bool, Stop> {
        let mut found = self.commit_with(tip, "history(first:100){nodes{oid}}").await?;
        let chain: Vec<Value> = read(take(&mut take(&mut found, "history"), "nodes"))?;
        Ok(chain.iter().any(|node| node["oid"] == commit.as_str()))
    }

    async fn commit_with(&self, commit: &Sha, selection: &str) -> Result<Value, Stop> {
        let body = format!("{{{REPOSITORY}{{object(oid:\"{commit}\"){{id ...on Commit{{{selection}}}}}}}}}");
        part(&mut self.select("History", &body, &[]).await?, &["repository", "object"])
    }

    /// Stores `record` as a commit that no ref points to yet.
    pub async fn store_record(&self, record: &Record, parent: Option<&Sha>) -> Result<Sha, Stop> {
        let body = json!({ "message": record.encode(), "tree": EMPTY_TREE, "parents": Vec::from_iter(parent) });
        let mut commit: Value = self.client.write(Method::Post, &self.path("git/commits"), &body, Resend::Safe).await?;
        read(take(&mut commit, "sha"))
    }
}
