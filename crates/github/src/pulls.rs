//! Pull requests, with everything that the gate is decided from.

use serde_json::{Value, json};
use swarm_model::{
    GATE, InlineComment, PrNumber, PrState, PullRequest, Repository, Review, ReviewState, Sha, Stop, refs,
};

use crate::branch::{checks_selection, rules_selection};
use crate::query::{
    AUTHORSHIP, Batch, Field, List, REPOSITORY, actor, comment, comment_list, edited_by_other, items, part, read, sha,
    take,
};
use crate::{GitHub, all, unexpected};

/// GitHub lists no more of a pull request's files than this.
const MAX_LISTED_FILES: usize = 3000;
const MERGEABILITY: &str = "headRefOid mergeable mergeStateStatus reviewDecision";

/// The little that is needed of an open pull request to tell whether it is ours.
#[derive(Clone, Debug)]
pub struct Head {
    pub number: PrNumber,
    pub sha: Sha,
    /// Its head is a work branch of this repository.
    pub from_work_branch: bool,
    pub gate_is_open: bool,
}

fn pr_list(field: &str, selection: String) -> List {
    List { owner_type: "PullRequest", field: field.into(), selection }
}

fn timeline_list() -> List {
    let selection =
        "...on ReviewDismissedEvent{previousReviewState review{id}} ...on RemovedFromMergeQueueEvent{createdAt reason}";
    pr_list("timelineItems(itemTypes:[REVIEW_DISMISSED_EVENT,REMOVED_FROM_MERGE_QUEUE_EVENT],", selection.into())
}

pub(crate) fn field(number: PrNumber, selection: &str) -> Vec<Field> {
    vec![Field { alias: format!("pr{number}"), selection: format!("pullRequest(number:{number}){{{selection}}}") }]
}

impl GitHub {
    fn inline_list(&self) -> List {
        // An unknown field fails a whole query, and Enterprise Server has no such reviews.
        let on_server = self.client.endpoints().graphql.ends_with("/api/graphql");
        let severity = if on_server { "" } else { "severity:copilotCodeReviewSeverity" };
        let selection =
            format!("body path line originalLine originalCommit{{oid}} replyTo{{id}} {severity} {AUTHORSHIP}");
        List { owner_type: "PullRequestReview", field: "comments(".into(), selection }
    }

    fn review_list(&self) -> List {
        let inline = self.inline_list().first("comments", 50);
        pr_list(
            "reviews(",
            format!("id state body submittedAt commit{{oid}} authorCanPushToRepository {AUTHORSHIP} {inline}"),
        )
    }

    /// Each review's comments cost a query's points as a list of their own, so the first page of reviews is short.
    pub(crate) fn pull_fragment(&self) -> String {
        const ROOT: &str = "target{oid ...on Commit{tree{entries{name oid}}}}";
        format!(
            "fragment PullFacts on PullRequest{{id number title state isDraft createdAt author{{__typename login}} \
             isCrossRepository headRefName baseRefName baseRefOid {MERGEABILITY} autoMergeRequest{{enabledAt}} isInMergeQueue \
             baseRef{{{rules} {ROOT}}} headRef{{{ROOT}}} files(first:100){{pageInfo{{hasNextPage}} nodes{{path changeType}}}} \
             commits(last:100){{nodes{{commit{{oid}}}}}} {checks} {reviews} {comments} {timeline}}}",
            rules = rules_selection(),
            checks = checks_selection(),
            reviews = self.review_list().first("reviews", 25),
            comments = comment_list("PullRequest").first("comments", 100),
            timeline = timeline_list().first("timeline", 100),
        )
    }

    /// The repository and one pull request, in one request.
    pub async fn pull(&self, number: PrNumber) -> Result<(Repository, PullRequest), Stop> {
        let (repo, values) =
            self.repository_with("Pull", &field(number, "...PullFacts"), &self.pull_fragment()).await?;
        Ok((repo, self.read_pull(number, values).await?))
    }

    /// Many pull requests. Each is read, or fails, alone.
    pub async fn pulls(&self, numbers: &[PrNumber]) -> Vec<Result<PullRequest, Stop>> {
        let fields: Vec<_> = numbers.iter().map(|number| field(*number, "...PullFacts")).collect();
        let values = self.batch(&Batch { name: "Pulls", size: 25, fragment: &self.pull_fragment() }, &fields).await;
        let read = async |(number, values): (&PrNumber, Result<_, _>)| self.read_pull(*number, values?).await;
        all(numbers.iter().zip(values).map(read)).await
    }

    /// Asks again whether each can merge. One that cannot be read, or whose head has moved, keeps its old answer.
    pub async fn refresh_mergeability(&self, pulls: Vec<&mut PullRequest>) {
        let fields: Vec<_> = pulls.iter().map(|pr| field(pr.number, MERGEABILITY)).collect();
        let values = self.batch(&Batch { name: "Mergeability", size: 100, fragment: "" }, &fields).await;
        for (pr, node) in pulls.into_iter().zip(values).filter_map(|(pr, values)| Some((pr, values.ok()?.pop()?))) {
            let fresh = (read(node["mergeable"].clone()), read(node["mergeStateStatus"].clone()));
            if let ((Ok(mergeable), Ok(state)), true) = (fresh, node["headRefOid"] == pr.head.as_str()) {
                (pr.mergeable, pr.merge_state, pr.awaits_approval) = (mergeable, state, awaits_approval(&node));
            }
        }
    }

    /// Every open pull request's head.
    pub async fn open_heads(&self) -> Result<Vec<Head>, Stop> {
        let selection = format!(
            "number headRefName headRefOid isCrossRepository \
             statusCheckRollup{{commit{{oid status{{context(name:\"{GATE}\"){{state}}}}}}}}"
        );
        let list = List { owner_type: "Repository", field: "pullRequests(states:OPEN,".into(), selection };
        let body = format!("{{{REPOSITORY}{{id {}}}}}", list.first("open", 100));
        let mut repo = part(&mut self.select("Heads", &body, &[]).await?, &["repository"])?;
        self.complete(&mut repo, "open", &list).await?;
        let head = |node: &Value| {
            let (commit, branch) = (&node["statusCheckRollup"]["commit"], node["headRefName"].as_str());
            Ok(Head {
                number: read(node["number"].clone())?,
                sha: read(node["headRefOid"].clone())?,
                from_work_branch: node["isCrossRepository"] == false
                    && branch.and_then(refs::issue_of_branch).is_some(),
                gate_is_open: commit["oid"] == node["headRefOid"] && commit["status"]["context"]["state"] == "SUCCESS",
            })
        };
        items(&repo["open"]).map(head).collect()
    }

    pub(crate) fn no_such_pr(&self, number: PrNumber) -> Stop {
        let message = format!("{} has no pull request #{number}", self.repo);
        Stop::refused("no_such_pr", message, "Check the number and the repository.")
    }

    pub(crate) async fn read_pull(&self, number: PrNumber, mut values: Vec<Value>) -> Result<PullRequest, Stop> {
        let Some(mut node) = values.pop().filter(|node| !node.is_null()) else {
            return Err(self.no_such_pr(number));
        };
        let checked = &node["statusCheckRollup"]["commit"]["oid"];
        if !checked.is_null() && *checked != node["headRefOid"] {
            return Err(unexpected(format!("the checks of #{number} are still those of an earlier head")));
        }
        self.complete(&mut node, "comments", &comment_list("PullRequest")).await?;
        self.complete(&mut node, "timeline", &timeline_list()).await?;
        self.complete(&mut node, "reviews", &self.review_list()).await?;
        let mut reviews = Vec::new();
        for mut review in read::<Vec<Value>>(take(&mut node, "reviews"))? {
            self.complete(&mut review, "comments", &self.inline_list()).await?;
            reviews.push(read_review(review, &node["timeline"])?);
        }
        let comments: Vec<Value> = read(take(&mut node, "comments"))?;
        let state = read(take(&mut node, "state"))?;
        let head_branch: String = read(take(&mut node, "headRefName"))?;
        let from_fork = node["isCrossRepository"] != false;
        let is_gated = state == PrState::Open && !from_fork && refs::issue_of_branch(&head_branch).is_some();
        let by_hand = |event: &&Value| event["reason"].as_str().is_some_and(|it| it.eq_ignore_ascii_case("manual"));
        let dequeues = items(&node["timeline"])
            .filter(|event| !by_hand(event))
            .map(|event| &event["createdAt"])
            .filter(|at| !at.is_null());
        Ok(PullRequest {
            dequeued_at: read(Value::from_iter(dequeues.cloned()))?,
            changes_github_dir: is_gated && self.changes_github_dir(number, &node).await?,
            id: read(take(&mut node, "id"))?,
            number,
            title: read(take(&mut node, "title"))?,
            state,
            draft: node["isDraft"] == true,
            author: actor(&node["author"]),
            created_at: read(take(&mut node, "createdAt"))?,
            from_fork,
            head_branch,
            head: read(take(&mut node, "headRefOid"))?,
            base_branch: read(take(&mut node, "baseRefName"))?,
            base: sha(&node["baseRef"]["target"]["oid"]).map_or_else(|| read(node["baseRefOid"].clone()), Ok)?,
            rules: self.rules(&mut node["baseRef"]).await?,
            mergeable: read(take(&mut node, "mergeable"))?,
            merge_state: read(take(&mut node, "mergeStateStatus"))?,
            awaits_approval: awaits_approval(&node),
            auto_merge_armed: !node["autoMergeRequest"].is_null(),
            in_merge_queue: node["isInMergeQueue"] == true,
            commits: items(&node["commits"]["nodes"]).filter_map(|it| sha(&it["commit"]["oid"])).collect(),
            checks: self.checks(&mut node).await?,
            reviews,
            comments: comments.into_iter().map(comment).collect::<Result<_, _>>()?,
        })
    }

    async fn changes_github_dir(&self, number: PrNumber, node: &Value) -> Result<bool, Stop> {
        let inside = |path: &Value| path.as_str().is_some_and(|path| path.split('/').next() == Some(".github"));
        let folder = |side: &str| {
            let entries = items(&node[side]["target"]["tree"]["entries"]);
            entries.filter(|entry| inside(&entry["name"])).map(|entry| &entry["oid"]).collect::<Vec<_>>()
        };
        if node["headRef"]["target"]["oid"] == node["headRefOid"] && folder("headRef") == folder("baseRef") {
            return Ok(false);
        }
        let files = &node["files"];
        if files["pageInfo"]["hasNextPage"] == json!(false)
            && items(&files["nodes"]).all(|it| it["changeType"] != "RENAMED")
        {
            return Ok(items(&files["nodes"]).any(|file| inside(&file["path"])));
        }
        // Only REST says where a renamed file came from.
        let files: Vec<Value> = self.client.get_all(&self.path(&format!("pulls/{number}/files"))).await?;
        Ok(files.len() >= MAX_LISTED_FILES
            || files.iter().any(|it| inside(&it["filename"]) || inside(&it["previous_filename"])))
    }
}

fn awaits_approval(node: &Value) -> bool {
    matches!(node["reviewDecision"].as_str(), Some("REVIEW_REQUIRED" | "CHANGES_REQUESTED"))
}

fn read_review(mut node: Value, timeline: &Value) -> Result<Review, Stop> {
    let state = read(take(&mut node, "state"))?;
    let dismissed = state == ReviewState::Dismissed;
    let dismissal = items(timeline).find(|event| dismissed && event["review"]["id"] == node["id"]);
    let inline = |it: &Value| {
        Ok(InlineComment {
            body: read(it["body"].clone())?,
            path: read(it["path"].clone())?,
            line: read::<Option<u32>>(it["line"].clone())?.or(read(it["originalLine"].clone())?),
            original_commit: sha(&it["originalCommit"]["oid"]),
            is_reply: !it["replyTo"].is_null(),
            edited_by_other: edited_by_other(it),
            severity: it["severity"].as_str().map(Into::into),
        })
    };
    Ok(Review {
        state: dismissal.map_or(Ok(state), |event| read(event["previousReviewState"].clone()))?,
        dismissed,
        comments: items(&node["comments"]).map(inline).collect::<Result<_, Stop>>()?,
        author: actor(&node["author"]),
        author_can_push: node["authorCanPushToRepository"] == true,
        edited_by_other: edited_by_other(&node),
        body: read(take(&mut node, "body"))?,
        commit: sha(&node["commit"]["oid"]),
        submitted_at: read(take(&mut node, "submittedAt"))?,
    })
}
