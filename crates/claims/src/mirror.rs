//! The labels that follow from the ledger. Triage adds those that follow from a pull request.

use swarm_model::labels::{self, LabelChange, Labels};
use swarm_model::{AgentName, Case, Event, Issue, State, distinct};

use crate::intake;

/// `just_freed` says that the caller itself ended a live claim, so the issue's labels need not show that there was one.
pub fn labels(case: &Case, just_freed: bool) -> LabelChange {
    let (issue, record) = (&case.issue, &case.record);
    let mut change = LabelChange::default();
    let mut set = |name: &str, wanted| change.set(&issue.labels, name, wanted);

    if case.open_pr().is_none() {
        labels::TRIAGED.iter().for_each(|name| set(name, false));
    } else if record.state == State::Working {
        labels::NEXT_STEPS.iter().for_each(|name| set(name, false));
    }
    for agent in &record.agents {
        set(&agent.label(), case.is_live() && record.agent.as_ref() == Some(agent));
    }

    // An issue that was never ours, or that a person has taken over, keeps the status that people gave it.
    let taken_over = intake::check_unassigned(issue, &[record.login.as_deref()]).is_err();
    let left_behind = issue.labels.has(labels::IN_PROGRESS) && record.login.is_some() && !taken_over;
    if case.is_live() {
        set(labels::READY, false);
        set(labels::IN_PROGRESS, issue.labels.foreign_status().is_none());
    } else if just_freed || left_behind {
        set(labels::IN_PROGRESS, false);
        if record.event == Event::Finish {
            set(labels::ROUND_2, false);
            if record.handoff.is_none() {
                set(labels::HUMAN, false);
            }
        } else if record.handoff.is_none() && !issue.labels.has(labels::HUMAN) && may_be_ready(issue) {
            set(labels::READY, true);
        }
    }
    change
}

/// Whether `change` makes the labels say that the issue is claimed.
pub fn shows_claim(case: &Case, change: &LabelChange) -> bool {
    let agent = case.record.agent.as_ref().map(AgentName::label);
    change.add.iter().any(|name| name == labels::IN_PROGRESS || Some(name) == agent.as_ref())
        || change.remove.iter().any(|name| name == labels::READY)
}

/// What must be there before a live claim ends. With the live ref gone, only this label brings a sweep back to an issue
/// whose other labels were never written, and a person may have removed it.
pub fn before_leaving(known: &Labels, issue: &Issue) -> LabelChange {
    let mut change = LabelChange::default();
    // A label that is new to the repository has no id to remove it by, and would keep the freed issue from a claim.
    if known.has(labels::IN_PROGRESS) {
        change.set(&issue.labels, labels::IN_PROGRESS, true);
    }
    change
}

/// The status that takes the place of the one that `change` removes. It is written last, even if it seems to be there:
/// two writers who read at different times could otherwise each remove one, and no sweep finds an issue with neither.
pub fn successor(issue: &Issue, change: &LabelChange) -> Option<&'static str> {
    let among = |names: &[String], name: &str| names.iter().any(|it| it == name);
    let stays = |name| among(&change.add, name) || (issue.labels.has(name) && !among(&change.remove, name));
    let swaps = [(labels::READY, labels::IN_PROGRESS), (labels::IN_PROGRESS, labels::READY)];
    swaps.into_iter().find(|(old, new)| among(&change.remove, old) && stays(new)).map(|(_, new)| new)
}

/// What to add in order to add `names`. A write can land after the claim has ended, and a sweep then finds the issue by
/// `status:in-progress`, with the agent's label beside it if it is closed. So each takes the other along, even if
/// that seems to be there already.
pub fn added_with(known: &Labels, case: &Case, mut names: Vec<String>) -> Vec<String> {
    let Some(agent) = case.record.agent.as_ref().filter(|_| case.is_live()).map(AgentName::label) else { return names };
    if names.contains(&agent) && case.issue.labels.foreign_status().is_none() {
        names.push(labels::IN_PROGRESS.into());
    } else if names.contains(&labels::IN_PROGRESS.into()) && known.has(&agent) {
        names.push(agent);
    }
    distinct(names)
}

/// What to remove in order to remove `names`, for the reason that [`added_with`] gives.
pub fn removed_with(case: &Case, mut names: Vec<String>) -> Vec<String> {
    if !case.is_live() && names.contains(&labels::IN_PROGRESS.into()) {
        names.extend(case.record.agents.iter().map(AgentName::label));
    }
    names
}

/// Whether `status:ready` may be put back without overruling a person.
pub fn may_be_ready(issue: &Issue) -> bool {
    issue.open && intake::blocking_label(issue).is_none()
}
