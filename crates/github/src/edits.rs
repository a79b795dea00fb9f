//! Comments, labels and other small writes, several to a request.

use futures_util::future::join;
use serde_json::{Map, Value, json};
use swarm_model::{GATE, Issue, IssueNumber, MergeMethod, PullRequest, Repository, Sha, Stop, distinct};

use crate::GitHub;
use crate::http::{Error, Method, Resend};
use crate::query::read;

/// Writes that go out together. GitHub runs each even if an earlier one failed.
#[derive(Default)]
pub struct Edits {
    /// Each mutation's name and input.
    mutations: Vec<(&'static str, Value)>,
    /// Labels that may not exist yet. Only REST creates a label as it adds it.
    new_labels: Option<(IssueNumber, Vec<String>)>,
}

impl Edits {
    pub fn is_empty(&self) -> bool {
        self.mutations.is_empty() && self.new_labels.is_none()
    }

    pub fn comment(&mut self, subject_id: &str, body: &str) {
        self.mutations.push(("addComment", json!({ "subjectId": subject_id, "body": body })));
    }

    pub fn edit_comment(&mut self, id: &str, body: &str) {
        self.mutations.push(("updateIssueComment", json!({ "id": id, "body": body })));
    }

    pub fn delete_comment(&mut self, id: &str) {
        self.mutations.push(("deleteIssueComment", json!({ "id": id })));
    }

    pub fn add_labels(&mut self, repo: &Repository, issue: &Issue, names: &[String]) {
        let ids: Option<Vec<&str>> =
            names.iter().map(|name| Some(repo.labels.iter().find(|label| label.name == *name)?.id.as_str())).collect();
        match ids {
            Some(ids) if ids.is_empty() => {}
            Some(ids) => {
                self.mutations.push(("addLabelsToLabelable", json!({ "labelableId": issue.id, "labelIds": ids })))
            }
            None => {
                self.new_labels = Some((issue.number, names.iter().map(|name| repo.labels.spelling(name)).collect()))
            }
        }
    }

    /// A label that was added by name a moment ago has no id yet, and is left for the next triage.
    pub fn remove_labels(&mut self, repo: &Repository, issue: &Issue, names: &[String]) {
        let named = issue.labels.iter().chain(repo.labels.iter()).filter(|it| names.contains(&it.name));
        let ids = distinct(named.map(|it| it.id.clone()).filter(|id| !id.is_empty()));
        if !ids.is_empty() {
            self.mutations.push(("removeLabelsFromLabelable", json!({ "labelableId": issue.id, "labelIds": ids })));
        }
    }

    pub fn close_issue(&mut self, id: &str) {
        self.mutations.push(("closeIssue", json!({ "issueId": id })));
    }

    pub fn arm(&mut self, pr: &PullRequest, method: MergeMethod) {
        let input = json!({ "pullRequestId": pr.id, "expectedHeadOid": pr.head, "mergeMethod": method });
        self.mutations.push(("enablePullRequestAutoMerge", input));
    }

    /// Takes back auto-merge and the place in the merge queue, whichever it has.
    pub fn hold(&mut self, pr: &PullRequest) {
        if pr.in_merge_queue {
            self.mutations.push(("dequeuePullRequest", json!({ "id": pr.id })));
        } else if pr.auto_merge_armed {
            self.mutations.push(("disablePullRequestAutoMerge", json!({ "pullRequestId": pr.id })));
        }
    }

    pub fn enqueue(&mut self, pr: &PullRequest) {
        self.mutations.push(("enqueuePullRequest", json!({ "pullRequestId": pr.id, "expectedHeadOid": pr.head })));
    }

    pub fn update_branch(&mut self, pr: &PullRequest) {
        self.mutations.push(("updatePullRequestBranch", json!({ "pullRequestId": pr.id, "expectedHeadOid": pr.head })));
    }
}

impl GitHub {
    pub async fn send(&self, edits: Edits) -> Result<(), Stop> {
        let (mutated, labelled) = join(self.mutate_all(edits.mutations), self.add_new_labels(edits.new_labels)).await;
        Ok(mutated.and(labelled)?)
    }

    async fn mutate_all(&self, mutations: Vec<(&str, Value)>) -> Result<(), Error> {
        if mutations.is_empty() {
            return Ok(());
        }
        let repeatable = ["addLabelsToLabelable", "removeLabelsFromLabelable", "updateIssueComment", "closeIssue"];
        let resend =
            if mutations.iter().all(|(name, _)| repeatable.contains(name)) { Resend::Safe } else { Resend::Never };
        let deletes: Vec<bool> = mutations.iter().map(|(name, _)| *name == "deleteIssueComment").collect();
        let (mut declared, mut fields, mut variables) = (Vec::new(), String::new(), Map::new());
        for (index, (name, input)) in mutations.into_iter().enumerate() {
            declared.push(format!("$m{index}:{}{}Input!", name[..1].to_ascii_uppercase(), &name[1..]));
            fields += &format!("m{index}:{name}(input:$m{index}){{clientMutationId}} ");
            variables.insert(format!("m{index}"), input);
        }
        let document = format!("mutation Edits({}){{{fields}}}", declared.join(","));
        let mut answer = self.client.mutate(&document, variables.into(), resend).await?;
        // Somebody else deleting the same duplicate comment is as good as our doing it.
        let is_delete = |path: &[String]| path.first().and_then(|at| deletes.get(at.get(1..)?.parse::<usize>().ok()?));
        answer
            .errors
            .retain(|error| !(error.kind.as_deref() == Some("NOT_FOUND") && is_delete(&error.path) == Some(&true)));
        answer.complete().map(drop)
    }

    async fn add_new_labels(&self, labels: Option<(IssueNumber, Vec<String>)>) -> Result<(), Error> {
        let Some((number, names)) = labels else { return Ok(()) };
        let path = self.path(&format!("issues/{number}/labels"));
        self.client.write::<Value>(Method::Post, &path, &json!({ "labels": names }), Resend::Safe).await.map(drop)
    }

    /// Publishes the gate on a commit.
    pub async fn set_gate(&self, commit: &Sha, open: bool, description: &str) -> Result<(), Stop> {
        let state = if open { "success" } else { "pending" };
        let body = json!({ "context": GATE, "state": state, "description": description });
        self.client
            .write::<Value>(Method::Post, &self.path(&format!("statuses/{commit}")), &body, Resend::Safe)
            .await?;
        Ok(())
    }

    pub async fn create_issue(&self, title: &str, body: &str, labels: &[&str]) -> Result<IssueNumber, Stop> {
        let body = json!({ "title": title, "body": body, "labels": labels });
        let issue: Value = self.client.write(Method::Post, &self.path("issues"), &body, Resend::Never).await?;
        read(issue["number"].clone())
    }
}
