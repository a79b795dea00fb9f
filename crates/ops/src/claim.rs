//! Starting a run: a claim of a ready issue, or a take of a submitted one.

use std::collections::HashMap;

use serde::Serialize;
use swarm_claims::{intake, queue, transition};
use swarm_model::{
    AgentName, Case, Exit, Generation, Issue, IssueNumber, PrNumber, PullRequest, Purpose, Reason, Record, Sha, Stop,
    Timestamp, labels, refs, text,
};
use swarm_review::{Gate, Plan, Step};

use crate::ledger::{DECISIONS, Landing, contended};
use crate::settle::Occasion;
use crate::{Project, Report, Swarm};

#[derive(Debug, Serialize)]
pub struct Claimed {
    pub issue: IssueNumber,
    pub generation: Generation,
    pub branch: String,
    pub purpose: Purpose,
    pub agent: AgentName,
    pub title: String,
    /// The branch's tip, where the work starts.
    pub head: Option<Sha>,
    pub pr: Option<PrNumber>,
    /// An earlier attempt's ref.
    pub archived: Option<String>,
    /// When it is reaped if nothing is pushed.
    pub stale_at: Timestamp,
    /// The claim holds, but its labels or stamp could not be written. The next sweep writes them.
    pub warning: Option<Stop>,
    #[serde(skip)]
    pub project: Project,
    #[serde(skip)]
    pub case: Case,
    /// For a take: the pull request, and the plan that called for this run.
    #[serde(skip)]
    pub review: Option<(PullRequest, Plan)>,
}

/// Starts the run that `number` needs. With a `purpose`, it starts that run or none. A review is never the default.
pub async fn claim(
    swarm: &Swarm,
    number: IssueNumber,
    agent: &AgentName,
    purpose: Option<Purpose>,
) -> Result<Claimed, Stop> {
    let (project, case) = swarm.case(number).await?;
    start(swarm, project, case, agent, purpose).await
}

/// Claims the best ready issue, moving on to the next after a lost race.
pub async fn claim_next(swarm: &Swarm, agent: &AgentName) -> Result<Claimed, Stop> {
    let (repo, mut issues) = swarm.github.labelled(&[labels::READY]).await?;
    intake::check_running(&repo)?;
    queue::sort(&mut issues);
    let obstacles = queue::obstacles(&repo, &issues);
    let project = Project::new(repo)?;
    let (mut held, mut stop, mut is_fresh) = (HashMap::new(), None::<Stop>, true);
    for (issue, _) in issues.into_iter().zip(&obstacles).filter(|(_, obstacle)| obstacle.is_none()) {
        let result = match std::mem::take(&mut is_fresh) {
            true => claim_listed(swarm, project.clone(), issue, agent).await,
            false if held.contains_key(&issue.number) => continue,
            false => claim(swarm, issue.number, agent, Some(Purpose::Build)).await,
        };
        match result {
            // Others are racing down the same list, so skip all that they have got to.
            Err(lost) if lost.exit == Exit::Lost => (held, stop) = (swarm.work_branches().await?, stop.or(Some(lost))),
            Err(refused) if refused.exit == Exit::Refused => {}
            Err(unreadable) if unreadable.reason.code == "bad_ledger" => stop = Some(unreadable),
            other => return other,
        }
    }
    Err(stop.unwrap_or_else(|| nothing_to_claim(obstacles.into_iter().flatten().collect())))
}

fn nothing_to_claim(obstacles: Vec<Reason>) -> Stop {
    let Some(first) = obstacles.first() else {
        return Stop::refused(
            "nothing_ready",
            "no issue is ready",
            "A maintainer approves one with `swarm approve N`.",
        );
    };
    let message = format!("{} cannot be claimed; the first: {first}", text::count(obstacles.len(), "ready issue"));
    Stop::refused("nothing_ready", message, "`swarm status` gives each reason.")
}

/// A listing that was read just now is as good as reading the issue again. The transaction guards the rest.
async fn claim_listed(swarm: &Swarm, project: Project, issue: Issue, agent: &AgentName) -> Result<Claimed, Stop> {
    let mut case = Case { record: Record::blank(issue.number), issue, ..Case::default() };
    let tip = swarm.github.ref_tip(&refs::ledger(case.number())).await?;
    swarm.github.load_record(&mut case, tip).await?;
    if case.is_live() {
        return claim(swarm, case.number(), agent, Some(Purpose::Build)).await;
    }
    start(swarm, project, case, agent, Some(Purpose::Build)).await
}

async fn start(
    swarm: &Swarm,
    mut project: Project,
    mut case: Case,
    agent: &AgentName,
    purpose: Option<Purpose>,
) -> Result<Claimed, Stop> {
    for _ in 0..DECISIONS {
        swarm.finish_if_over(&mut project, &mut case).await?;
        transition::check_unheld(&case)?;
        let (mut review, now) = (None, swarm.github.now()?);
        let next = if purpose == Some(Purpose::Build) || (purpose.is_none() && !case.is_submitted()) {
            transition::claim(&project.repo, &case, agent, now)?
        } else {
            let (mut pr, plan, purpose) = owed_run(swarm, &mut project, &mut case, purpose).await?;
            let next = transition::take(&project.repo, &case, purpose, agent, now)?;
            // Before the take, so that an armed pull request cannot merge under the worker.
            swarm.publish(&mut pr, &Gate::held()).await?;
            review = Some((pr, plan));
            next
        };
        if swarm.land(&project.repo, &mut case, next).await? == Landing::Outdated {
            (project, case) = swarm.case(case.number()).await?;
            continue;
        }
        let pr = review.as_mut().map(|(pr, _)| pr);
        let warning = swarm.settle(&project, &mut case, pr, Occasion::Started).await.err();
        let (issue, record) = (case.number(), &case.record);
        return Ok(Claimed {
            issue,
            generation: record.generation,
            branch: refs::branch_name(issue),
            purpose: record.purpose,
            agent: agent.clone(),
            title: case.issue.title.clone(),
            head: case.branch.clone(),
            pr: record.pr,
            archived: record.archived.as_ref().map(|tip| refs::archive(issue, tip)),
            stale_at: now + project.repo.config.stale_after,
            warning,
            project,
            case,
            review,
        });
    }
    Err(contended(&case))
}

/// The run that the pull request calls for now, whatever its labels say.
async fn owed_run(
    swarm: &Swarm,
    project: &mut Project,
    case: &mut Case,
    asked: Option<Purpose>,
) -> Result<(PullRequest, Plan, Purpose), Stop> {
    let number = case.number();
    let Some(mut pr) = swarm.open_pull(project, case).await? else {
        return Err(Stop::refused(
            "nothing_owed",
            format!("#{number} has no open pull request"),
            "Claim it for a build.",
        ));
    };
    let plan = swarm.assess(project, case, &pr).await?.plan;
    match (&plan.step, plan.step.purpose()) {
        (_, Some(owed)) if asked.map_or(owed != Purpose::Review, |asked| asked == owed) => Ok((pr, plan, owed)),
        (Step::HandOff(handoff), _) => {
            // Whoever keeps asking gets the hand-off made, even with no triage running.
            swarm.settle(project, case, Some(&mut pr), Occasion::Routine).await?;
            Err(handoff.clone().into())
        }
        (step, _) => {
            intake::check_workable(&project.repo, &case.issue, case.record.login.as_deref())?;
            let message =
                format!("#{number} is submitted, and has no such run to start: pull request #{}: {step}", pr.number);
            let exit = if case.is_live() { Exit::Refused } else { Exit::Lost };
            Err(Stop::new(exit, "nothing_owed", message, "Take another issue: `swarm claim` with no number picks one."))
        }
    }
}

impl Report for Claimed {
    fn text(&self) -> String {
        let Self { issue, generation, branch, purpose, agent, .. } = self;
        let mut lines = vec![
            format!(
                "Claimed #{issue} for {agent}: {purpose}, generation {generation}. {}",
                text::line(&self.title, 200)
            ),
            format!("  git fetch origin {branch} && git switch -C {branch} FETCH_HEAD"),
        ];
        if let Some((pr, plan)) = &self.review {
            lines.push(format!("Pull request #{} {}.", pr.number, plan.step));
            lines.extend(plan.checks.failed.iter().map(|check| format!("- {} fails", text::line(&check.name, 200))));
            lines.extend((plan.conflicted == Some(true)).then(|| format!("- It conflicts with {}", pr.base_branch)));
            let findings = plan.blocks.iter().flat_map(|block| &block.blocking);
            lines.extend(findings.map(|finding| text::list_item(&finding.to_string())));
        } else if let Some(archived) = &self.archived {
            lines.push(format!("An earlier attempt is kept: git fetch origin {archived}"));
        }
        let limit = self.project.repo.config.stale_after;
        lines.push(format!("Commit, `swarm push {issue}`, then `swarm submit {issue}`."));
        lines.push(format!("It goes stale after {limit} without a push: at {}.", self.stale_at));
        lines.extend(
            self.warning.iter().map(|stop| format!("Its labels are not written yet; the next sweep does it: {stop}")),
        );
        lines.join("\n")
    }
}
