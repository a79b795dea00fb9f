//! The activity feed: the only record of when a branch was pushed that a client cannot forge. It lags.

use serde::Deserialize;
use swarm_model::{Activity, IssueNumber, Sha, Stop, Timestamp, refs};

use crate::GitHub;
use crate::http::{Page, encode};

const MAX_PAGES: usize = 10;

#[derive(Deserialize)]
struct Entry {
    #[serde(rename = "ref")]
    branch: String,
    after: Sha,
    timestamp: Timestamp,
}

impl GitHub {
    /// A work branch's newest entries, and all that share the newest time, since their order is not promised.
    pub async fn branch_activity(&self, issue: IssueNumber) -> Result<Vec<Activity>, Stop> {
        let filter = format!("&ref={}", encode(&refs::branch(issue)));
        self.activity(&filter, MAX_PAGES, &|newest, oldest| oldest < newest).await
    }

    /// Entries of all branches back to `since`, as far as `pages` reach. What it lacks proves nothing.
    pub async fn recent_activity(&self, since: Timestamp, pages: usize) -> Result<Vec<Activity>, Stop> {
        self.activity("", pages, &|_, oldest| oldest < since).await
    }

    async fn activity(
        &self,
        filter: &str,
        pages: usize,
        enough: &dyn Fn(Timestamp, Timestamp) -> bool,
    ) -> Result<Vec<Activity>, Stop> {
        let mut entries: Vec<Activity> = Vec::new();
        let mut url = self.path(&format!("activity?per_page=100{filter}"));
        for _ in 0..pages {
            let page: Page<Vec<Entry>> = self.client.get_page(&url).await?;
            entries.extend(page.items.into_iter().map(|it| Activity {
                branch: it.branch,
                after: it.after,
                at: it.timestamp,
            }));
            match (page.next, entries.first().zip(entries.last())) {
                (Some(next), Some((newest, oldest))) if !enough(newest.at, oldest.at) => url = next,
                _ => break,
            }
        }
        Ok(entries)
    }
}
