//! Swarm's Actions. Each turns its inputs and event into one operation, and the report into the step's results.

mod actions;
mod host;
mod log;
mod step;

use std::panic;

use swarm_model::Exit;
use wasm_bindgen::prelude::wasm_bindgen;

use crate::host::Host;
use crate::log::Level;
use crate::step::Step;

/// Runs the Action of this name, and ends the process with the exit code that the CLI would give.
#[wasm_bindgen]
pub async fn run(action: String, host: Host) {
    let step = Step { host };
    report_panics(step.clone());
    let exit = actions::run(&action, &step).await.publish(&step);
    step.host.exit(exit as u8);
}

/// Left alone, a panic reaches Node as a bare `unreachable` trap with no message.
fn report_panics(step: Step) {
    panic::set_hook(Box::new(move |panic| {
        step.annotate(Level::Error, &format!("Swarm {panic}\nThis is a bug in Swarm. Please report it."));
        step.host.exit(Exit::Failed as u8);
    }));
}
