//! The one comment on a pull request that says where it stands and what happens next.

use std::fmt::Write;

use serde::{Deserialize, Serialize};
use swarm_model::{Comment, IssueNumber, PullRequest, Repository, Sha, caps, marker, text};

use crate::{Evidence, Plan, Step};

const KIND: &str = "standing";
const MAX_LISTED: usize = 20;

/// Remembers only which pushes were material, so that a forged comment can cost a review and never skip one.
#[derive(Serialize, Deserialize)]
struct Marker {
    head: Sha,
    material_since: Vec<Sha>,
}

/// Our comments of this kind, oldest first. Two triages at once can leave more than one.
pub fn find<'a>(repo: &Repository, pr: &'a PullRequest) -> Vec<&'a Comment> {
    pr.comments.iter().filter(|it| repo.is_ours(it) && marker::read::<Marker>(KIND, &it.body).is_some()).collect()
}

/// The reviewed heads from which the current one is already known to differ materially.
pub fn material_since(repo: &Repository, pr: &PullRequest) -> Vec<Sha> {
    let marker = find(repo, pr).first().and_then(|comment| marker::read::<Marker>(KIND, &comment.body));
    marker.filter(|marker| marker.head == pr.head).map(|marker| marker.material_since).unwrap_or_default()
}

/// The text depends on no time, so that a triage that finds nothing new writes nothing.
pub fn comment(
    issue: IssueNumber,
    pr: &PullRequest,
    plan: &Plan,
    evidence: &[Evidence],
    material_since: &[Sha],
) -> String {
    let marker = marker::write(KIND, &Marker { head: pr.head.clone(), material_since: material_since.into() });
    let (standing, next) = match &plan.step {
        Step::HandOff(_) | Step::HandedOff => (
            Step::HandedOff.to_string(),
            format!("Agents leave it alone until `swarm resume {issue}`. The cause is on #{issue}."),
        ),
        Step::Amend => (plan.step.to_string(), "An agent answers the blocking findings, once.".into()),
        Step::Repair if plan.conflicted == Some(true) => {
            (plan.step.to_string(), "An agent resolves the conflict.".into())
        }
        Step::Repair => (plan.step.to_string(), format!("An agent mends {}.", plan.checks.failed_names())),
        Step::Review(_) => (plan.step.to_string(), "A clean review opens the gate.".into()),
        Step::Merge => (plan.step.to_string(), format!("`swarm run` or `swarm merge {issue}` merges it.")),
        Step::Wait(reason) => (reason.message.clone(), reason.next.clone()),
        Step::Unknown => (plan.step.to_string(), "Triage looks again.".into()),
    };
    let mut body = format!("{marker}\n**Swarm: {}.** {}\n\n", text::prose(&standing), text::prose(&next));
    let mut item = |label: &str, value: String| {
        if !value.is_empty() {
            let _ = writeln!(body, "- {label}: {}", text::markdown(&value));
        }
    };
    let names = |names: Vec<String>| names.join(", ");
    item("Gate", format!("{} at {}", if plan.gate.open { "open" } else { "shut" }, pr.head.short()));
    item("Rounds spent", format!("{} of {}", plan.rounds.min(caps::ROUNDS), caps::ROUNDS));
    item("Clean review", names(plan.approved_by.iter().map(ToString::to_string).collect()));
    item("Blocked by", names(plan.blocks.iter().map(|it| format!("{} at {}", it.reviewer, it.head.short())).collect()));
    item("Changed materially since", names(material_since.iter().map(|head| head.short().into()).collect()));

    let minor: Vec<_> = crate::legs::standing(pr, evidence).into_iter().flat_map(|it| &it.minor).collect();
    if !minor.is_empty() {
        let count = text::count(minor.len(), "finding");
        let _ = write!(body, "\n<details><summary>{count} below the floor, and not owed</summary>\n\n");
        for finding in minor.iter().take(MAX_LISTED) {
            let place = finding.path.as_ref().map(|path| format!("{path}: ")).unwrap_or_default();
            let _ = writeln!(body, "- {}", text::markdown(&text::line(&format!("{place}{}", finding.text), 200)));
        }
        body.push_str("\n</details>");
    }
    body.trim_end().into()
}
