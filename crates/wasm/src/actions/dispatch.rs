//! The `dispatch` Action: the head of the launcher's plan, as a job matrix.

use serde_json::json;
use swarm_model::Stop;
use swarm_ops::Swarm;
use swarm_ops::dispatch::dispatch;

use super::Ending;
use crate::step::Step;

pub async fn run(swarm: &Swarm, step: &Step) -> Result<Ending, Stop> {
    let dispatched = dispatch(swarm, step.input("slots")?).await?;
    let outputs = vec![("matrix", json!(dispatched.matrix)), ("count", json!(dispatched.matrix.include.len()))];
    Ok(Ending::new(swarm, dispatched, outputs))
}
