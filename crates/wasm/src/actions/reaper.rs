//! The `reaper` Action. Whatever the event, it sweeps everything.

use serde_json::json;
use swarm_model::Stop;
use swarm_ops::Swarm;
use swarm_ops::reap::{Action, reap};

use super::Ending;

pub async fn run(swarm: &Swarm) -> Result<Ending, Stop> {
    let sweep = reap(swarm).await?;
    let issues = |action: Action| {
        json!(sweep.issues.iter().filter(|it| it.action == action).map(|it| it.settled.issue).collect::<Vec<_>>())
    };
    let outputs = vec![("reaped", issues(Action::Reaped)), ("finished", issues(Action::Finished))];
    Ok(Ending::new(swarm, sweep, outputs))
}
