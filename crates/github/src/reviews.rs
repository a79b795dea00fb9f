//! Posting a pull request review.

use serde_json::{Value, json};
use swarm_model::{PrNumber, Sha, Stop};

use crate::GitHub;
use crate::http::{Method, Resend};

impl GitHub {
    /// Posts a review of `head` that only comments. It is sent once, so after an error it may or may not be there.
    pub async fn post_review(&self, pr: PrNumber, head: &Sha, body: &str) -> Result<(), Stop> {
        let request = json!({ "commit_id": head, "event": "COMMENT", "body": body });
        let path = self.path(&format!("pulls/{pr}/reviews"));
        self.client.write::<Value>(Method::Post, &path, &request, Resend::Never).await?;
        Ok(())
    }
}
