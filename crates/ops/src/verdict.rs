//! A verdict's dealings with GitHub: whether it may be given, and its event.

use swarm_github::GitHub;
use swarm_model::{Case, PrNumber, PrState, PullRequest, Repository, Role, Sha, Stop};
use swarm_review::verdict::{Event, posted};

/// The open pull request that a verdict on this case is about, and its head.
pub fn target(case: &Case) -> Result<(PrNumber, Sha), Stop> {
    let pr = case.open_pr().ok_or_else(|| {
        let message = format!("#{} has no open pull request", case.number());
        Stop::refused("no_open_pr", message, "A verdict is given after `swarm submit`, and before the merge.")
    })?;
    Ok((pr.number, pr.head.clone()))
}

/// The refusal of a review of anything but the current head.
pub fn head_moved(pr: PrNumber, reviewed: &str, current: &Sha) -> Stop {
    let message = format!("the head of pull request #{pr} is {}, not {reviewed}", current.short());
    Stop::refused("head_moved", message, "Review the current head, and give a verdict on that.")
}

/// Refuses an event that triage would ignore, before anything is written.
pub fn check_trust(repo: &Repository, case: &Case, event: &Event) -> Result<(), Stop> {
    if event.is_by_author(&case.record) {
        let message = match event.generation {
            Some(generation) => format!("generation {generation} of #{} is not an independent review", case.number()),
            None => format!("{} wrote {}, so its verdict would not count", event.reviewer, event.head.short()),
        };
        let next = "Have another agent review it, or let `swarm run` start a fresh review run.";
        return Err(Stop::refused("own_work", message, next));
    }
    // An App has no role. Whether it counts shows once its review is there.
    if repo.roles.get(&repo.viewer.login) == Some(&Role::Read) {
        return Err(not_a_writer(repo));
    }
    Ok(())
}

fn not_a_writer(repo: &Repository) -> Stop {
    let message = format!("{} has no write access, so its verdict does not count", repo.viewer.login);
    Stop::refused("not_a_writer", message, "Use a writer's token, or that of the App that claimed the issue.")
}

/// Checks the state and posts the event, unless it is there: `false` then. The caller holds the status lock.
pub async fn emit(github: &GitHub, case: &Case, pr: PrNumber, event: &Event, review: &str) -> Result<bool, Stop> {
    let is_there = |pull: &PullRequest| event.is_among(&posted(pull, &case.record));
    let (repo, pull) = github.pull(pr).await?;
    if is_there(&pull) {
        return Ok(false);
    }
    if pull.state != PrState::Open {
        let message = format!("pull request #{pr} is no longer open");
        return Err(Stop::refused("no_open_pr", message, "It needs no verdict."));
    }
    if pull.head != event.head {
        return Err(head_moved(pr, event.head.short(), &pull.head));
    }
    let sent = github.post_review(pr, &event.head, review).await;
    if sent.is_ok() && !repo.viewer.bot && repo.roles.contains_key(&repo.viewer.login) {
        return Ok(true);
    }
    // Either the answer was lost and the review may have arrived, or an App's review may not be trusted.
    match github.pull(pr).await {
        Ok((_, pull)) if is_there(&pull) => Ok(true),
        Ok(_) => Err(sent.err().unwrap_or_else(|| not_a_writer(&repo))),
        Err(unread) => Err(sent.err().unwrap_or(unread)),
    }
}
