//! The `triage` Action. The event only says where to look.

use serde_json::{Value, json};
use swarm_model::labels::{self, PAUSED};
use swarm_model::{IssueNumber, Stop, refs};
use swarm_ops::triage::{Target, Triaged, triage};
use swarm_ops::{Report, Swarm};

use super::Ending;
use crate::log::Level;
use crate::step::{Event, Step};

pub async fn run(swarm: &mut Swarm, step: &Step) -> Result<Ending, Stop> {
    let event = step.event()?;
    // Looking at everything is never wrong, so it serves for any event that names nothing.
    let target = step.pull_input()?.map(Target::Pull).or_else(|| target(&event)).unwrap_or(Target::All);
    loop {
        let result = triage(swarm, &target).await;
        let stop = result.as_ref().map_or_else(|stop| Some(stop.clone()), Report::stop);
        if swarm.dry_run || !has_read_only_token(&event) || stop.is_none_or(|stop| stop.reason.code != "forbidden") {
            let triaged = result?;
            let outputs = outputs(&triaged);
            return Ok(Ending::new(swarm, triaged, outputs));
        }
        let notice = "This run's token cannot write, as is usual for a fork or Dependabot, so this is a dry run. \
                      The `workflow_run` event that follows, or the next sweep, publishes the status.";
        step.annotate(Level::Notice, notice);
        swarm.dry_run = true;
    }
}

fn target(event: &Event) -> Option<Target> {
    let Event { name, payload } = event;
    let commit = |sha: &Value| sha.as_str()?.parse().ok();
    let issue = || Some(Target::Issue(IssueNumber(payload["issue"]["number"].as_u64()?.try_into().ok()?)));
    if let Some(issue) = work_branch(event) {
        return Some(Target::WorkBranch(issue));
    }
    match name.as_str() {
        "issues" if concerns_the_pause(payload) => Some(Target::All),
        "issues" if matches!(payload["action"].as_str(), Some("deleted" | "transferred")) => Some(Target::All),
        "issues" => issue(),
        "issue_comment" => event.pull().map(Target::Pull).or_else(issue),
        "status" => commit(&payload["sha"]).map(Target::Commit),
        // Not their `pull_requests`, which leaves out forks and can name others from the same branch.
        "workflow_run" | "check_suite" | "check_run" => commit(&payload[name]["head_sha"]).map(Target::Commit),
        "merge_group" => commit(&payload[name]["head_sha"]).map(Target::Queue),
        _ => event.pull().map(Target::Pull),
    }
}

/// The issue whose branch the event is about. Knowing it, triage reads everything in one query.
fn work_branch(Event { name, payload }: &Event) -> Option<IssueNumber> {
    let (run, head) = (&payload["workflow_run"], &payload["pull_request"]["head"]);
    let (branch, home) = if name == "workflow_run" {
        (&run["head_branch"], &run["head_repository"])
    } else {
        (&head["ref"], &head["repo"])
    };
    let is_ours = home["full_name"].as_str()? == payload["repository"]["full_name"];
    refs::issue_of_branch(branch.as_str()?).filter(|_| is_ours)
}

/// The pause is a label on any open issue, and it moves every gate.
fn concerns_the_pause(payload: &Value) -> bool {
    let labels = payload["issue"]["labels"].as_array().into_iter().flatten().chain([&payload["label"]]);
    labels.filter_map(|label| label["name"].as_str()).any(|name| labels::normal(name) == PAUSED)
}

/// Whether GitHub usually withholds write access from this run. Elsewhere a refused write is a fault to report.
fn has_read_only_token(Event { payload, .. }: &Event) -> bool {
    let pull = &payload["pull_request"];
    let is_fork = pull["head"]["repo"]["full_name"] != payload["repository"]["full_name"];
    pull.is_object()
        && (is_fork || [&payload["sender"], &pull["user"]].iter().any(|it| it["login"] == "dependabot[bot]"))
}

/// These describe one pull request, so they are empty when the run looked at several or at none.
fn outputs(triaged: &Triaged) -> Vec<(&'static str, Value)> {
    let only = triaged.issues.first().filter(|_| triaged.issues.len() == 1);
    let plan = only.and_then(|settled| settled.plan.as_ref());
    vec![
        ("issue", json!(only.map(|settled| settled.issue))),
        ("gate", json!(plan.map(|plan| if plan.gate.open { "open" } else { "shut" }))),
        ("step", json!(plan.map(|plan| &plan.step))["kind"].take()),
        ("rounds", json!(plan.map(|plan| plan.rounds))),
    ]
}

#[cfg(test)]
mod tests {
    use swarm_model::{PrNumber, Sha};
    use wasm_bindgen_test::wasm_bindgen_test;

    use super::*;

    fn event(name: &str, payload: Value) -> Event {
        Event { name: name.into(), payload }
    }

    #[wasm_bindgen_test]
    fn each_event_names_its_target() {
        let sha: Sha = "a".repeat(40).parse().unwrap();
        let (pull, issue) = (Some(Target::Pull(PrNumber(7))), Some(Target::Issue(IssueNumber(7))));
        let commit = Some(Target::Commit(sha.clone()));
        for (name, payload, expected) in [
            ("pull_request", json!({ "pull_request": { "number": 7 } }), &pull),
            ("pull_request_review", json!({ "pull_request": { "number": 7 } }), &pull),
            ("issue_comment", json!({ "issue": { "number": 7, "pull_request": {} } }), &pull),
            ("issue_comment", json!({ "issue": { "number": 7 } }), &issue),
            ("issues", json!({ "issue": { "number": 7, "labels": [{ "name": "bug" }] } }), &issue),
            ("status", json!({ "sha": sha }), &commit),
            (
                "workflow_run",
                json!({ "workflow_run": { "head_sha": sha, "pull_requests": [{ "number": 9 }] } }),
                &commit,
            ),
            ("check_suite", json!({ "check_suite": { "head_sha": sha } }), &commit),
            ("check_run", json!({ "check_run": { "head_sha": sha } }), &commit),
            ("merge_group", json!({ "merge_group": { "head_sha": sha } }), &Some(Target::Queue(sha.clone()))),
            ("schedule", json!({ "schedule": "23 * * * *" }), &None),
            ("workflow_dispatch", Value::Null, &None),
        ] {
            assert_eq!(&target(&event(name, payload)), expected, "{name}");
        }
    }

    #[wasm_bindgen_test]
    fn a_work_branch_names_its_issue_unless_it_is_a_forks() {
        let targets = |home: &str| {
            let (home, repository) = (json!({ "full_name": home }), json!({ "full_name": "o/r" }));
            let pull = json!({ "number": 9, "head": { "ref": "agent/issue-7", "repo": home } });
            let run = json!({ "head_branch": "agent/issue-7", "head_repository": home });
            [("pull_request", pull), ("workflow_run", run)]
                .map(|(name, about)| target(&event(name, json!({ name: about, "repository": repository }))))
        };
        assert!(targets("o/r").iter().all(|it| *it == Some(Target::WorkBranch(IssueNumber(7)))));
        assert_eq!(targets("fork/r"), [Some(Target::Pull(PrNumber(9))), None]);
    }

    #[wasm_bindgen_test]
    fn the_pause_concerns_every_pull_request() {
        for payload in [
            json!({ "action": "unlabeled", "label": { "name": "Swarm: Paused" }, "issue": { "number": 7 } }),
            json!({ "action": "closed", "issue": { "number": 7, "labels": [{ "name": "swarm:paused" }] } }),
        ] {
            assert_eq!(target(&event("issues", payload)), Some(Target::All));
        }
    }

    #[wasm_bindgen_test]
    fn only_forks_and_dependabot_are_excused_from_writing() {
        let excused = |head: Value, sender: &str| {
            let (repository, sender) = (json!({ "full_name": "o/r" }), json!({ "login": sender }));
            let payload = json!({ "repository": repository, "sender": sender, "pull_request": { "head": head } });
            has_read_only_token(&event("pull_request", payload))
        };
        assert!(!excused(json!({ "repo": { "full_name": "o/r" } }), "someone"));
        assert!(excused(json!({ "repo": { "full_name": "o/r" } }), "dependabot[bot]"));
        assert!(excused(json!({ "repo": { "full_name": "fork/r" } }), "someone"));
        assert!(!has_read_only_token(&event("schedule", json!({ "repository": { "full_name": "o/r" } }))));
    }
}
