//! Whether the reaper workflow is running. GitHub drops scheduled runs, and turns idle repositories' schedules off.

use serde::Serialize;
use swarm_github::Runs;
use swarm_model::{Reason, Span, Timestamp};

use super::view::age;
use crate::Swarm;

pub const FILE: &str = "agent-reaper.yml";
/// Three missed runs of the slowest schedule that `swarm init` writes.
const LATE: Span = Span::minutes(6 * 60);

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum Reaper {
    NotInstalled,
    NeverRan,
    Ran { at: Timestamp, succeeded: bool, url: String },
    Unknown { reason: Reason },
}

impl Reaper {
    pub async fn read(swarm: &Swarm, file: &str) -> Self {
        match swarm.github.last_run(file).await {
            Ok(Runs::NoSuchWorkflow) => Self::NotInstalled,
            Ok(Runs::Never) => Self::NeverRan,
            Ok(Runs::Last(run)) => {
                let succeeded = run.conclusion.as_deref() == Some("success");
                Self::Ran { at: run.created_at, succeeded, url: run.html_url }
            }
            Err(stop) => Self::Unknown { reason: *stop.reason },
        }
    }

    pub fn describe(&self, now: Timestamp) -> String {
        match self {
            Self::NotInstalled => "the reaper workflow is not installed".into(),
            Self::NeverRan => "the reaper has not run yet".into(),
            Self::Ran { at, succeeded, .. } => {
                format!(
                    "the reaper last ran {} ago{}",
                    age(now.since(*at)),
                    if *succeeded { "" } else { ", and failed" }
                )
            }
            Self::Unknown { reason } => format!("cannot tell when the reaper last ran: {reason}"),
        }
    }

    /// Set if it has run before, and has stopped or is failing.
    pub fn problem(&self, now: Timestamp) -> Option<Reason> {
        let (code, next) = match self {
            Self::Ran { at, .. } if now.since(*at) > LATE => (
                "reaper_late",
                format!("Run `gh workflow enable {FILE}`, and check the Actions minutes. `swarm reap` sweeps now."),
            ),
            Self::Ran { succeeded: false, url, .. } => ("reaper_failed", format!("Its log says why: {url}")),
            _ => return None,
        };
        Some(Reason::new(code, self.describe(now), next))
    }
}
