//! The Actions, and what they share: a session before the operation, and the step's results after it.

mod dispatch;
mod reaper;
mod scope_guard;
mod triage;

use futures_util::FutureExt;
use serde_json::Value;
use swarm_github::GitHub;
use swarm_github::http::{Client, Endpoints, Token};
use swarm_model::{Exit, Stop};
use swarm_ops::{Rendered, Report, Swarm};

use crate::log::Level;
use crate::step::Step;

/// `name` is the directory of the Action's action.yml.
pub async fn run(name: &str, step: &Step) -> Ending {
    let mut swarm = match connect(step) {
        Ok(swarm) => swarm,
        Err(stop) => return Ending::stopped(stop, step.flag("dry-run").unwrap_or_default()),
    };
    // Boxed, so that each Action stays a function of its own, which Node compiles only if it is called.
    let running = match name {
        "dispatch" => dispatch::run(&swarm, step).boxed_local(),
        "reaper" => reaper::run(&swarm).boxed_local(),
        "scope-guard" => scope_guard::run(&swarm, step).boxed_local(),
        "triage" => triage::run(&mut swarm, step).boxed_local(),
        _ => {
            let stop = Stop::usage("bad_setup", format!("there is no Action named {name:?}"), "Rebuild dist/.");
            return Ending::stopped(stop, swarm.dry_run);
        }
    };
    running.await.unwrap_or_else(|stop| Ending::stopped(stop, swarm.dry_run))
}

fn connect(step: &Step) -> Result<Swarm, Stop> {
    let host = &step.host;
    let dry_run = step.flag("dry-run")?;
    let outside_a_runner =
        |problem: String| Stop::usage("bad_setup", problem, "Run this from a workflow, whose runner sets it.");
    let (api, graphql) = (host.variable("GITHUB_API_URL"), host.variable("GITHUB_GRAPHQL_URL"));
    let endpoints = Endpoints::from_urls(api.as_deref(), graphql.as_deref())?
        .ok_or_else(|| outside_a_runner("GITHUB_API_URL is not set".into()))?;
    let repo = host.variable("GITHUB_REPOSITORY").unwrap_or_default();
    let repo = repo.parse().map_err(|error| outside_a_runner(format!("GITHUB_REPOSITORY: {error}")))?;
    let token: String = step.input("token")?.ok_or_else(|| {
        let next = "Leave it out to use the workflow's own token, or check that this run can read the secret.";
        Stop::usage("no_token", "the `token` input is empty", next)
    })?;

    let waiting = step.clone();
    let client = Client::new(endpoints, Token::new(&token)?, Box::new(host.clone()), Box::new(host.clone()))
        .on_wait(move |note| waiting.log(note));
    // Node seeds this from the operating system. The seed must differ between processes, but is no secret.
    let seed = js_sys::Math::random().to_bits();
    Ok(Swarm::new(GitHub { client, repo, parsers: host.parsers() }, dry_run, seed))
}

/// How an Action ended: its report, and the outputs that it has beside `result` and `outcome`.
pub struct Ending {
    rendered: Rendered,
    outputs: Vec<(&'static str, Value)>,
}

impl Ending {
    fn new(swarm: &Swarm, report: impl Report, outputs: Vec<(&'static str, Value)>) -> Self {
        Self { rendered: Rendered::new(Ok(report), swarm.dry_run), outputs }
    }

    fn stopped(stop: Stop, dry_run: bool) -> Self {
        Self { rendered: Rendered::stopped(stop, dry_run), outputs: Vec::new() }
    }

    /// Writes the log, the outputs and the summary.
    pub fn publish(self, step: &Step) -> Exit {
        let Self { rendered, mut outputs } = self;
        let exit = rendered.exit();
        if rendered.json["dry_run"] == true {
            step.log("Dry run: nothing was written.");
        }
        step.log(&rendered.text);
        if let Some(Stop { reason, .. }) = &rendered.stop {
            step.annotate(Level::Error, &format!("{reason}\n{}", reason.next));
        }
        if let Err(problem) = step.summarize(&rendered.markdown) {
            step.annotate(Level::Warning, &problem);
        }
        outputs.extend([("outcome", rendered.json["outcome"].clone()), ("result", rendered.json)]);
        // A later step would take a missing output for an empty one.
        step.set_outputs(&outputs).map_or_else(
            |problem| {
                step.annotate(Level::Error, &problem);
                Exit::Failed
            },
            |()| exit,
        )
    }
}
