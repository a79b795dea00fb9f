//! Outlasting a fault that passes.

use std::time::Duration;

use swarm_model::{Exit, Stop};

use super::display::{Display, spoken};

const FIRST_WAIT: Duration = Duration::from_millis(500);
const LONGEST_WAIT: Duration = Duration::from_secs(60);
/// Git words an outage and a broken checkout alike, so it gets less patience than the API.
const GIT_TRIES: u32 = 6;

pub fn is_transient(stop: &Stop) -> bool {
    let codes = ["github", "certificate", "rate_limited", "write_failed", "not_durable", "git"];
    stop.exit == Exit::Busy || codes.contains(&stop.reason.code.as_str())
}

/// The wait after this many failures in a row.
pub fn back_off(failures: u32) -> Duration {
    (FIRST_WAIT * (1 << failures.saturating_sub(1).min(10))).min(LONGEST_WAIT)
}

/// Repeats `attempt`, which must be safe to repeat, while it fails in a way that may pass.
pub async fn up_to<T>(
    tries: u32,
    display: &Display,
    mut attempt: impl AsyncFnMut() -> Result<T, Stop>,
) -> Result<T, Stop> {
    let (mut failures, mut git_failures) = (0, 0);
    loop {
        let stop = match attempt().await {
            Err(stop) if is_transient(&stop) => stop,
            ended => return ended,
        };
        (failures, git_failures) = (failures + 1, git_failures + u32::from(stop.reason.code == "git"));
        if failures >= tries || git_failures >= GIT_TRIES {
            return Err(stop);
        }
        display.say(&format!("Trying again in {}: {stop}", spoken(back_off(failures))));
        tokio::time::sleep(back_off(failures)).await;
    }
}
