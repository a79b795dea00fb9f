//! The `reaper` Action. Whatever the event, it sweeps everything.

use serde_json::json;
use swarm_model::Stop;
use swarm_ops::Swarm;
use swarm_ops::reap::{Action, sweep};
use swarm_ops::status;

use super::Ending;

pub async fn run(swarm: &Swarm) -> Result<Ending, Stop> {
    let mut survey = swarm.survey().await?;
    let sweep = sweep(swarm, &mut survey).await?;
    let status = status::summary(swarm, &survey, &sweep).await;
    let issues = |action: Action| {
        json!(sweep.issues.iter().filter(|it| it.action == action).map(|it| it.settled.issue).collect::<Vec<_>>())
    };
    let outputs = vec![("reaped", issues(Action::Reaped)), ("finished", issues(Action::Finished))];
    let mut ending = Ending::new(swarm, sweep, outputs);
    ending.rendered.markdown += &format!("\n\n{status}");
    Ok(ending)
}
