//! Opening, describing and merging pull requests.

use serde_json::{Value, json};
use swarm_model::{IssueNumber, MergeMethod, PrNumber, PullRequest, Stop, refs};

use crate::GitHub;
use crate::http::{Error, Method, Resend};
use crate::query::read;

/// GitHub's answer to a merge.
#[derive(Clone, Debug)]
pub enum Merged {
    Yes,
    /// Not now, or not at all, in these words. It may also mean that somebody else has just merged it.
    Declined(String),
}

impl GitHub {
    /// Opens the pull request of an issue's branch. `None` if there already is one.
    pub async fn open_pull(
        &self,
        issue: IssueNumber,
        base: &str,
        title: &str,
        body: &str,
    ) -> Result<Option<PrNumber>, Stop> {
        let request = json!({ "head": refs::branch_name(issue), "base": base, "title": title, "body": body });
        match self.client.write::<Value>(Method::Post, &self.path("pulls"), &request, Resend::Safe).await {
            Ok(pr) => read(pr["number"].clone()),
            Err(Error::Status { status: 422, message, .. }) if message.contains("already exists") => Ok(None),
            Err(Error::Status { status: 422, message, .. }) => {
                let message = format!("GitHub would not open a pull request for #{issue}: {message}");
                Err(Stop::refused("pr_refused", message, "The branch is untouched; mend the cause and submit again."))
            }
            Err(error) => Err(error.into()),
        }
    }

    /// A pull request's title and description.
    pub async fn description(&self, pr: PrNumber) -> Result<(String, String), Stop> {
        let found: Value = self.client.get(&self.path(&format!("pulls/{pr}"))).await?;
        Ok((read(found["title"].clone())?, found["body"].as_str().unwrap_or_default().into()))
    }

    pub async fn describe(&self, pr: PrNumber, title: &str, body: &str) -> Result<(), Stop> {
        let request = json!({ "title": title, "body": body });
        self.client.write::<Value>(Method::Patch, &self.path(&format!("pulls/{pr}")), &request, Resend::Safe).await?;
        Ok(())
    }

    pub async fn request_reviewer(&self, pr: PrNumber, login: &str) -> Result<(), Stop> {
        let path = self.path(&format!("pulls/{pr}/requested_reviewers"));
        self.client.write::<Value>(Method::Post, &path, &json!({ "reviewers": [login] }), Resend::Safe).await?;
        Ok(())
    }

    /// Merges the head that was read, and no other.
    pub async fn merge(&self, pr: &PullRequest, method: MergeMethod) -> Result<Merged, Stop> {
        let method = match method {
            MergeMethod::Squash => "squash",
            MergeMethod::Merge => "merge",
            MergeMethod::Rebase => "rebase",
        };
        let (path, request) = (format!("pulls/{}/merge", pr.number), json!({ "sha": pr.head, "merge_method": method }));
        // Not resent: by then the facts that allowed it may be old.
        match self.client.write::<Value>(Method::Put, &self.path(&path), &request, Resend::Never).await {
            Ok(_) => Ok(Merged::Yes),
            Err(Error::Status { status: 405 | 409 | 422, message, .. }) => Ok(Merged::Declined(message)),
            Err(error) => Err(error.into()),
        }
    }
}
