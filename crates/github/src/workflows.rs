//! When a workflow last ran.

use serde::Deserialize;
use swarm_model::{Stop, Timestamp};

use crate::GitHub;
use crate::http::encode;

#[derive(Clone, Debug, Deserialize)]
pub struct WorkflowRun {
    pub created_at: Timestamp,
    /// `None` while it runs.
    pub conclusion: Option<String>,
    pub html_url: String,
}

/// What GitHub knows of one workflow's runs.
#[derive(Clone, Debug)]
pub enum Runs {
    NoSuchWorkflow,
    Never,
    Last(WorkflowRun),
}

impl GitHub {
    /// The newest run of the workflow in `file` that ran a job to its end.
    pub async fn last_run(&self, file: &str) -> Result<Runs, Stop> {
        #[derive(Deserialize)]
        struct Listing {
            workflow_runs: Vec<WorkflowRun>,
        }
        let file = encode(file);
        let path = self.path(&format!("actions/workflows/{file}/runs?per_page=100&exclude_pull_requests=true"));
        let Some(listing) = self.client.get_optional::<Listing>(&path).await? else { return Ok(Runs::NoSuchWorkflow) };
        let ran = |run: &WorkflowRun| !matches!(run.conclusion.as_deref(), None | Some("skipped" | "cancelled"));
        Ok(listing
            .workflow_runs
            .into_iter()
            .filter(ran)
            .max_by_key(|run| run.created_at)
            .map_or(Runs::Never, Runs::Last))
    }
}
