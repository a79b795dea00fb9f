//! Issues, alone or with their refs.

use futures_util::future::try_join;
use serde_json::{Value, json};
use swarm_model::{
    Blocker, BlockerState, Case, Issue, IssueNumber, Labels, PrSummary, PullRequest, Record, Repository, Sha, SortOn,
    Stop, refs,
};

use crate::query::{Batch, Field, List, actor, comment, comment_list, items, read, sha, take};
use crate::{GitHub, all, ledger, try_all};

/// An issue found by one of its labels.
#[derive(Clone, Debug)]
pub struct Tagged {
    pub number: IssueNumber,
    pub open: bool,
    pub labels: Labels,
}

fn list(field: &str, selection: &str) -> List {
    List { owner_type: "Issue", field: field.into(), selection: selection.into() }
}

/// Each list of an issue, with its alias.
fn lists() -> [(&'static str, List); 4] {
    [
        ("labels", list("labels(", "id name")),
        ("assignees", list("assignees(", "login")),
        ("blockedBy", list("blockedBy(", "number state stateReason repository{nameWithOwner}")),
        ("comments", comment_list("Issue")),
    ]
}

pub(crate) fn selection() -> String {
    let lists: String = lists().iter().map(|(alias, list)| list.first(alias, 100)).collect();
    format!(
        "id number title body state createdAt repository{{nameWithOwner}} issueDependenciesSummary{{blockedBy}} {lists}"
    )
}

fn fragment() -> String {
    format!("fragment IssueFacts on Issue{{{}}}", selection())
}

fn pr_list(number: IssueNumber) -> List {
    List {
        owner_type: "Repository",
        field: format!("pullRequests(headRefName:\"{}\",", refs::branch_name(number)),
        selection: "number state isCrossRepository headRefOid".into(),
    }
}

/// The issue, its branch, its pull requests, and the ledger commit if there is one to read.
fn case_fields(number: IssueNumber, ledger: Option<&Sha>) -> Vec<Field> {
    let field = |prefix, selection| Field { alias: format!("{prefix}{number}"), selection };
    let mut fields = vec![
        field("issue", format!("issueOrPullRequest(number:{number}){{__typename ...IssueFacts}}")),
        field("branch", format!("ref(qualifiedName:\"{}\"){{target{{oid}}}}", refs::branch(number))),
        field("prs", pr_list(number).page(20)),
    ];
    fields.extend(ledger.map(|commit| field("ledger", ledger::selection(commit))));
    fields
}

pub(crate) fn labelled_list(labels: &[&str], states: &str, selection: String) -> List {
    List { owner_type: "Repository", field: format!("issues(labels:{},states:{states},", json!(labels)), selection }
}

pub(crate) fn labels(nodes: &Value) -> Labels {
    let mut labels = Labels::default();
    for (id, name) in items(nodes).filter_map(|node| node["id"].as_str().zip(node["name"].as_str())) {
        labels.insert(id, name);
    }
    labels
}

impl GitHub {
    /// The repository and one case: one round trip, if the ledger is absent or still at `hint`.
    pub async fn case(&self, number: IssueNumber, hint: Option<&Sha>) -> Result<(Repository, Case), Stop> {
        let (fields, fragment, name) = (case_fields(number, hint), fragment(), refs::ledger(number));
        let facts = self.repository_with("Case", &fields, &fragment);
        let ((mut repo, mut values), tip) = try_join(facts, self.ref_tip(&name)).await?;
        let hinted = hint.and_then(|_| values.pop());
        let mut case = self.read_case(&repo, number, values, None).await?;
        let hinted = hinted.and_then(|commit| ledger::record(number, &commit).ok());
        if hinted.is_none() || tip.as_ref() != hint {
            self.load_record(&mut case, tip).await?;
        }
        // A ref can still read as it was before the write that gave us the hint.
        if let Some(record) = hinted.filter(|record| record.sequence > case.record.sequence) {
            (case.record, case.ledger) = (record, hint.cloned());
        }
        self.learn_roles(&mut repo, case.issue.comments.iter().collect()).await?;
        Ok((repo, case))
    }

    /// The repository, a case and its open pull request in one query, which costs one point, after the ledger's tip.
    pub async fn case_with_pull(&self, number: IssueNumber) -> Result<(Repository, Case, Option<PullRequest>), Stop> {
        let tip = self.ref_tip(&refs::ledger(number)).await?;
        let mut fields = case_fields(number, tip.as_ref());
        let selection = format!("{}states:OPEN,first:1){{nodes{{...PullFacts}}}}", pr_list(number).field);
        fields.push(Field { alias: "open".into(), selection });
        let (mut repo, mut values) =
            self.repository_with("Work", &fields, &(fragment() + &self.pull_fragment())).await?;
        let found: Vec<Value> = read(take(&mut values.pop().unwrap_or_default(), "nodes"))?;
        let case = self.read_case(&repo, number, values, tip).await?;
        self.learn_roles(&mut repo, case.issue.comments.iter().collect()).await?;
        let pr = match case.open_pr().map(|pr| pr.number) {
            Some(pr) if found.iter().any(|node| node["number"] == pr.0) => Some(self.read_pull(pr, found).await),
            // A fork's branch may have the same name.
            Some(pr) => self.pulls(&[pr]).await.pop(),
            None => None,
        };
        Ok((repo, case, pr.transpose()?))
    }

    /// Many cases, each with its ledger's tip. Each is read, or fails, alone. The caller learns the roles.
    pub async fn cases(&self, repo: &Repository, wanted: &[(IssueNumber, Option<Sha>)]) -> Vec<Result<Case, Stop>> {
        let fields: Vec<_> = wanted.iter().map(|(number, tip)| case_fields(*number, tip.as_ref())).collect();
        let values = self.batch(&Batch { name: "Cases", size: 50, fragment: &fragment() }, &fields).await;
        let read = async |((number, tip), values): (&(_, Option<Sha>), Result<_, _>)| {
            self.read_case(repo, *number, values?, tip.clone()).await
        };
        all(wanted.iter().zip(values).map(read)).await
    }

    async fn read_case(
        &self,
        repo: &Repository,
        number: IssueNumber,
        values: Vec<Value>,
        ledger: Option<Sha>,
    ) -> Result<Case, Stop> {
        let mut values = values.into_iter();
        let [issue, branch, prs, commit] = std::array::from_fn(|_| values.next().unwrap_or_default());
        if issue.is_null() {
            let message = format!("{} has no issue #{number}", self.repo);
            return Err(Stop::refused("no_such_issue", message, "Check the number and the repository."));
        }
        if issue["__typename"] != "Issue" {
            let message = format!("#{number} is a pull request, not an issue");
            return Err(Stop::refused("not_an_issue", message, "Give the number of the issue that it closes."));
        }
        let mut summaries = Vec::new();
        for mut pr in self.pages(json!(repo.id), prs, &pr_list(number)).await? {
            if pr["isCrossRepository"] == false {
                summaries.push(PrSummary {
                    number: read(take(&mut pr, "number"))?,
                    state: read(take(&mut pr, "state"))?,
                    head: read(take(&mut pr, "headRefOid"))?,
                });
            }
        }
        summaries.sort_on(|pr| pr.number);
        Ok(Case {
            issue: self.read_issue(issue).await?,
            record: if ledger.is_some() { ledger::record(number, &commit)? } else { Record::blank(number) },
            ledger,
            branch: sha(&branch["target"]["oid"]),
            prs: summaries,
        })
    }

    pub(crate) async fn read_issue(&self, mut node: Value) -> Result<Issue, Stop> {
        for (alias, list) in lists() {
            self.complete(&mut node, alias, &list).await?;
        }
        let blocker = |it: &Value| {
            let home = &it["repository"]["nameWithOwner"];
            let state = match (it["state"].as_str(), it["stateReason"].as_str()) {
                (Some("CLOSED"), Some("NOT_PLANNED" | "DUPLICATE")) => BlockerState::NotPlanned,
                (Some("CLOSED"), _) => BlockerState::Done,
                _ => BlockerState::Open,
            };
            let repository = home.as_str().filter(|_| *home != node["repository"]["nameWithOwner"]).map(Into::into);
            Ok(Blocker { number: read(it["number"].clone())?, repository, state })
        };
        let blockers =
            items(&node["blockedBy"]).filter(|it| !it.is_null()).map(blocker).collect::<Result<_, Stop>>()?;
        let unread = items(&node["blockedBy"]).map(|it| u32::from(it.is_null())).sum();
        let comments: Vec<Value> = read(take(&mut node, "comments"))?;
        Ok(Issue {
            id: read(take(&mut node, "id"))?,
            number: read(take(&mut node, "number"))?,
            title: read(take(&mut node, "title"))?,
            body: read(take(&mut node, "body"))?,
            open: node["state"] == "OPEN",
            created_at: read(take(&mut node, "createdAt"))?,
            labels: labels(&node["labels"]),
            assignees: items(&node["assignees"]).filter_map(actor).map(|it| it.login).collect(),
            blockers,
            open_blockers: read::<u32>(node["issueDependenciesSummary"]["blockedBy"].clone())?.max(unread),
            comments: comments.into_iter().map(comment).collect::<Result<_, _>>()?,
        })
    }

    /// The repository, and every open issue that has any of `labels`: a request for each hundred.
    pub async fn labelled(&self, labels: &[&str]) -> Result<(Repository, Vec<Issue>), Stop> {
        let (mut repo, nodes) = self.listing(&labelled_list(labels, "OPEN", selection())).await?;
        let issues = try_all(nodes.into_iter().map(|node| self.read_issue(node))).await?;
        self.learn_roles(&mut repo, issues.iter().flat_map(|issue| &issue.comments).collect()).await?;
        Ok((repo, issues))
    }

    /// The same for open and closed issues, with only their labels.
    pub async fn tagged(&self, wanted: &[&str]) -> Result<(Repository, Vec<Tagged>), Stop> {
        let selection = "number state labels(first:100){nodes{id name}}".into();
        let (repo, nodes) = self.listing(&labelled_list(wanted, "[OPEN,CLOSED]", selection)).await?;
        let tagged = |mut node: Value| {
            let (number, open) = (read(take(&mut node, "number"))?, node["state"] == "OPEN");
            Ok(Tagged { number, open, labels: labels(&node["labels"]["nodes"]) })
        };
        Ok((repo, nodes.into_iter().map(tagged).collect::<Result<_, Stop>>()?))
    }

    async fn listing(&self, list: &List) -> Result<(Repository, Vec<Value>), Stop> {
        let first = [Field { alias: "listed".into(), selection: list.page(100) }];
        let (repo, mut values) = self.repository_with("Listing", &first, "").await?;
        let nodes = self.pages(json!(repo.id), values.pop().unwrap_or_default(), list).await?;
        Ok((repo, nodes))
    }
}
