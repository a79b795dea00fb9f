//! Ending a run with a pull request, and setting in motion what comes next.

use serde::Serialize;
use swarm_claims::transition;
use swarm_github::Edits;
use swarm_model::{Case, Event, Exit, IssueNumber, PrNumber, PrState, PrSummary, PullRequest, Sha, State, Stop, text};
use swarm_review::{Request, Step};

use crate::ledger::Landing;
use crate::merge::{self, Merge};
use crate::settle::{Occasion, Settled};
use crate::worker::{self, Hold};
use crate::{Project, Report, Swarm};

/// GitHub's limits, in characters.
const MAX_TITLE: usize = 256;
const MAX_BODY: usize = 65_000;

/// What the author wants the pull request to say. What is left out keeps its default, or stays as it is.
#[derive(Clone, Debug, Default)]
pub struct Description {
    pub title: Option<String>,
    pub body: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum AutoMerge {
    Armed,
    /// The base does not require the gate, the repository forbids it, or GitHub declined: `swarm merge` does it.
    NotArmed,
    Merged,
}

#[derive(Debug, Serialize)]
pub struct Submitted {
    #[serde(flatten)]
    pub hold: Hold,
    /// Absent only in a dry run that would have opened it.
    pub pr: Option<PrNumber>,
    pub url: Option<String>,
    pub head: Option<Sha>,
    pub auto_merge: AutoMerge,
    pub settled: Option<Settled>,
    /// It is submitted, but not triaged. The next triage or sweep does that.
    pub warning: Option<Stop>,
}

pub async fn submit(swarm: &Swarm, hold: Hold, description: &Description) -> Result<Submitted, Stop> {
    let (project, case) = swarm.held_case(hold).await?;
    submit_case(swarm, project, case, hold, description).await
}

/// The same, for a caller that has just read the case.
pub async fn submit_case(
    swarm: &Swarm,
    mut project: Project,
    mut case: Case,
    hold: Hold,
    description: &Description,
) -> Result<Submitted, Stop> {
    description.check()?;
    let record = &case.record;
    let is_repeat = record.state == State::Submitted
        && record.generation == hold.generation
        && record.event != Event::Resume
        && record.runs.last().is_some_and(|run| run.generation == hold.generation && run.answered);
    let mut pr = record.pr;
    if !is_repeat {
        swarm.check_before_writing(&mut project, &mut case, hold).await?;
        transition::check_submittable(&project.repo, &case, hold.generation)?;
        pr = match propose(swarm, &mut project, &mut case, description).await {
            // A reap just now would have taken the branch away.
            Err(stop) if stop.exit == Exit::Refused => return worker::check(swarm, hold).await.and(Err(stop)),
            proposed => proposed?,
        };
        if let Some(pr) = pr {
            let decide = |repo: &_, case: &_, now| transition::submit(repo, case, hold.generation, pr, now);
            swarm.transact(&mut project, &mut case, &decide).await?;
        }
    }
    let url = pr.map(|pr| format!("{}/pull/{pr}", project.repo.url));
    let (head, auto_merge) = (case.branch.clone(), AutoMerge::NotArmed);
    let mut submitted = Submitted { hold, pr, url, head, auto_merge, settled: None, warning: None };
    submitted.warning = follow_up(swarm, &mut project, &mut case, &mut submitted).await.err();
    Ok(submitted)
}

/// Opens the pull request, or adopts and describes the one that is open.
async fn propose(
    swarm: &Swarm,
    project: &mut Project,
    case: &mut Case,
    wanted: &Description,
) -> Result<Option<PrNumber>, Stop> {
    let issue = case.number();
    let title = wanted.title.as_deref().map(|title| text::line(title, MAX_TITLE));
    if case.open_pr().is_none() && !swarm.dry_run {
        let template = project.repo.config.pr_title.replace("{number}", &issue.to_string());
        let title =
            title.clone().unwrap_or_else(|| text::line(&template.replace("{title}", &case.issue.title), MAX_TITLE));
        let (base, body) =
            (&project.repo.default_branch.name, closing(issue, wanted.body.as_deref().unwrap_or_default()));
        match (swarm.github.open_pull(issue, base, &title, &body).await?, case.branch.clone()) {
            (Some(number), Some(head)) => {
                case.prs.push(PrSummary { number, state: PrState::Open, head });
                return Ok(Some(number));
            }
            _ => (*project, *case) = swarm.case(issue).await?,
        }
    }
    let Some(pr) = case.open_pr().map(|pr| pr.number) else {
        let message = format!("GitHub says that #{issue} has a pull request, and does not list it yet");
        return if swarm.dry_run { Ok(None) } else { Err(Stop::failed("github", message, "Submit again.")) };
    };
    if title.is_some() || wanted.body.is_some() || case.record.pr != Some(pr) {
        let old = swarm.github.description(pr).await?;
        let new = (title.unwrap_or_else(|| old.0.clone()), closing(issue, wanted.body.as_ref().unwrap_or(&old.1)));
        if new != old && !swarm.dry_run {
            swarm.github.describe(pr, &new.0, &new.1).await?;
        }
    }
    Ok(Some(pr))
}

/// The line goes first, where no code fence or comment that the author left open can swallow it.
fn closing(issue: IssueNumber, body: &str) -> String {
    let (line, body) = (format!("Closes #{issue}"), text::unix_lines(body));
    if body.lines().next() == Some(&line) { body } else { format!("{line}\n\n{body}").trim_end().into() }
}

impl Description {
    fn check(&self) -> Result<(), Stop> {
        if self.title.as_ref().is_some_and(|title| title.trim().is_empty()) {
            return Err(Stop::usage("bad_title", "the title is empty", "Give one, or leave it out for the default."));
        }
        if self.body.as_ref().is_some_and(|body| body.chars().count() > MAX_BODY) {
            return Err(Stop::usage(
                "too_large",
                format!("the description is over {MAX_BODY} characters"),
                "Shorten it.",
            ));
        }
        Ok(())
    }
}

/// Triages, asks the review bots, and arms auto-merge.
async fn follow_up(
    swarm: &Swarm,
    project: &mut Project,
    case: &mut Case,
    submitted: &mut Submitted,
) -> Result<(), Stop> {
    let Some(mut pr) = swarm.open_pull(project, case).await? else { return Ok(()) };
    let settled = submitted.settled.insert(swarm.settle(project, case, Some(&mut pr), Occasion::Routine).await?);
    let Some(step) = settled.step().cloned() else { return Ok(()) };
    ask(swarm, project, case, &pr, &step).await?;

    // Where the gate is not required, auto-merge would not wait for it.
    let repo = &project.repo;
    let may_arm = pr.rules.requires_gate() && repo.auto_merge_allowed && !repo.is_workflow_token();
    let Some(method) = repo.merge_method(&pr.rules).filter(|_| may_arm && !pr.draft && !step.is_handed_off()) else {
        return Ok(());
    };
    let mut edits = Edits::default();
    if !pr.auto_merge_armed {
        edits.arm(&pr, method);
    }
    match swarm.send(edits).await {
        Ok(()) => submitted.auto_merge = AutoMerge::Armed,
        // GitHub will not arm what could merge now.
        Err(_) if step == Step::Merge => {
            if merge::merge(swarm, case.number()).await?.result == Merge::Merged {
                submitted.auto_merge = AutoMerge::Merged;
            }
        }
        // Arming is a shortcut: the open gate brings `agent:needs-merge` all the same.
        Err(_) => {}
    }
    Ok(())
}

/// Asks the review bots that `step` says are due. Says whether this call was the one that did.
pub async fn ask(
    swarm: &Swarm,
    project: &Project,
    case: &mut Case,
    pr: &PullRequest,
    step: &Step,
) -> Result<bool, Stop> {
    let Step::Review(wanted) = step else { return Ok(false) };
    if wanted.ask.is_empty() || project.repo.is_workflow_token() {
        return Ok(false);
    }
    let next = transition::ask(case, &wanted.ask, &pr.head, swarm.github.now()?);
    if swarm.land(&project.repo, case, next).await? == Landing::Outdated {
        return Ok(false);
    }
    let (mut edits, mut reviewers) = (Edits::default(), Vec::new());
    for request in wanted.ask.iter().filter_map(|leg| project.profiles.request(leg)) {
        match request {
            Request::Comment(words) => edits.comment(&pr.id, &words),
            Request::Reviewer(login) => reviewers.push(login),
        }
    }
    // The comments first: GitHub refuses a reviewer that the repository has not enabled.
    swarm.send(edits).await?;
    for login in reviewers.iter().filter(|_| !swarm.dry_run) {
        swarm.github.request_reviewer(pr.number, login).await?;
    }
    Ok(true)
}

impl Report for Submitted {
    fn text(&self) -> String {
        let url = self.url.as_deref().unwrap_or("a new pull request");
        let mut lines = vec![format!("Submitted #{}: {url}", self.hold.issue)];
        lines.extend(self.settled.iter().map(Settled::line));
        match self.auto_merge {
            AutoMerge::Armed => lines.push("It merges by itself once the gate opens.".into()),
            AutoMerge::Merged => lines.push("It was green and reviewed, and is merged.".into()),
            AutoMerge::NotArmed => {}
        }
        lines.extend(self.warning.iter().map(|stop| format!("It is not triaged yet; the next sweep does it: {stop}")));
        lines.join("\n")
    }
}
