//! The `scope-guard` Action. It only reads.

use serde_json::json;
use swarm_model::Stop;
use swarm_ops::scope::{Options, scope};
use swarm_ops::{Report, Swarm};

use super::Ending;
use crate::log::Level;
use crate::step::Step;

pub async fn run(swarm: &Swarm, step: &Step) -> Result<Ending, Stop> {
    let event = step.event()?;
    let number = step.pull_input()?.or(event.pull()).ok_or_else(|| {
        let next = "Run it on `pull_request`, or give a number in the `pr` input.";
        Stop::usage("bad_input", format!("the {:?} event names no pull request", event.name), next)
    })?;
    let before_push = event.payload["before"].as_str().filter(|_| event.pull() == Some(number));
    let options = Options {
        since: step.input("since")?.or(before_push.map(str::to_owned)),
        size: step.input("size")?,
        fail_over_budget: step.flag("fail-over-budget")?,
    };
    let report = scope(swarm, number, &options).await?;

    // Nobody opens the summary of a green job, so advice also goes where the pull request shows it.
    let size = &report.size;
    if report.stop().is_none() && (size.over_budget == Some(true) || !size.complete) {
        step.annotate(Level::Warning, report.text().lines().next().unwrap_or_default());
    }
    let outputs = vec![
        ("added", json!(size.added)),
        ("deleted", json!(size.deleted)),
        ("budget", json!(size.budget)),
        ("over-budget", json!(size.over_budget)),
        ("material", json!(report.push.as_ref().map(|push| push.materiality.material))),
    ];
    Ok(Ending::new(swarm, report, outputs))
}
