//! Making an issue's labels, comments and gate say what its state is. Every command that writes ends here, and a
//! sweep does the same for whatever a killed command left undone.

use std::time::Duration;

use serde::Serialize;
use swarm_claims::{handoff, mirror, staleness};
use swarm_github::{Edits, try_all};
use swarm_model::labels::{self, LabelChange};
use swarm_model::{
    Case, Check, CheckState, GATE, Generation, Handoff, IssueNumber, MergeState, Mergeable, PrNumber, PullRequest, Sha,
    State, Stop,
};
use swarm_review::{Evidence, Facts, Gate, IDLE, Plan, Step, standing};

use crate::{Project, Swarm, materiality};

/// What has just happened to the issue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Occasion {
    Routine,
    /// A claim or a take: it needs its stamp.
    Started,
    /// Nothing dates its hold: it needs a stamp.
    Undated,
    /// A live claim has ended.
    Left,
}

impl Occasion {
    /// For a release, reap or finish that is about to land.
    pub fn after_leaving(case: &Case) -> Self {
        if case.is_live() { Self::Left } else { Self::Routine }
    }
}

/// A pull request's plan, with what it was made from.
#[derive(Clone, Debug)]
pub struct Assessment {
    pub plan: Plan,
    pub evidence: Vec<Evidence>,
    material_since: Vec<Sha>,
}

/// Where an issue stands, and what was written to say so.
#[derive(Clone, Debug, Serialize)]
pub struct Settled {
    pub issue: IssueNumber,
    pub state: State,
    pub generation: Generation,
    pub pr: Option<PrNumber>,
    pub head: Option<Sha>,
    #[serde(flatten)]
    pub plan: Option<Plan>,
    pub labels: LabelChange,
    /// The hand-off that was made just now.
    pub handoff: Option<Handoff>,
    /// The review bots that were asked just now.
    pub asked: Vec<String>,
    pub changed: bool,
}

impl Swarm {
    /// Reads the case's open pull request, if it has one.
    pub async fn open_pull(&self, project: &mut Project, case: &mut Case) -> Result<Option<PullRequest>, Stop> {
        let Some(summary) = case.open_pr() else { return Ok(None) };
        let mut pr =
            self.github.pulls(&[summary.number]).await.pop().transpose()?.and_then(|pr| case.if_still_open(pr));
        self.prepare(project, pr.iter_mut().map(|pr| (&*case, pr)).collect()).await?;
        Ok(pr)
    }

    /// Finds out what a first read of pull requests leaves open: their commenters' roles, and unknown mergeability.
    pub(crate) async fn prepare(
        &self,
        project: &mut Project,
        pulls: Vec<(&Case, &mut PullRequest)>,
    ) -> Result<(), Stop> {
        self.github.learn_roles(&mut project.repo, pulls.iter().flat_map(|(_, pr)| &pr.comments).collect()).await?;
        // While a worker holds the claim, no step depends on it.
        let unknown = pulls
            .into_iter()
            .filter(|(case, pr)| pr.mergeable == Mergeable::Unknown && case.record.state != State::Working);
        self.github.refresh_mergeability(unknown.map(|(_, pr)| pr).collect()).await;
        Ok(())
    }

    /// Decides where a pull request stands. It writes nothing.
    pub async fn assess(&self, project: &Project, case: &Case, pr: &PullRequest) -> Result<Assessment, Stop> {
        let Project { repo, profiles } = project;
        let evidence = swarm_review::gather(pr, &case.record, profiles);
        let known = standing::material_since(repo, pr);
        let (now, can_review) = (self.github.now()?, self.can_review.get());
        let mut facts =
            Facts { repo, case, pr, profiles, evidence: &evidence, same_change: &[], pushed_at: None, can_review, now };
        let mut plan = swarm_review::decide(&facts);
        // A comparison costs requests, and one that fails must not keep a gate from shutting.
        let heads = swarm_review::heads_to_compare(pr, &evidence).into_iter().filter(|_| plan.lacks_reviews);
        let compared = try_all(heads.map(async |head| {
            let material = known.contains(head)
                || !materiality::material_files(self, &repo.config, &pr.base, head, &pr.head).await?.is_empty();
            Ok::<_, Stop>((head.clone(), material))
        }))
        .await?;
        let heads = |material| compared.iter().filter(|it| it.1 == material).map(|it| it.0.clone()).collect::<Vec<_>>();
        let same_change = heads(false);
        if !same_change.is_empty() {
            facts.same_change = &same_change;
            plan = swarm_review::decide(&facts);
        }
        if matches!(&plan.step, Step::HandOff(handoff) if handoff.code == IDLE) {
            // If the feed lags, the gate dates the head: it was published after the push.
            let activity = self.github.branch_activity(case.number()).await?;
            let gated_at = pr.gate().and_then(|gate| gate.at);
            facts.pushed_at = staleness::pushed_at(&activity, &pr.head).or(gated_at).or(Some(now));
            plan = swarm_review::decide(&facts);
        }
        Ok(Assessment { plan, material_since: heads(true), evidence })
    }

    /// Reads the open pull request, if any, and settles.
    pub async fn read_and_settle(
        &self,
        project: &mut Project,
        case: &mut Case,
        occasion: Occasion,
    ) -> Result<Settled, Stop> {
        let mut pr = self.open_pull(project, case).await?;
        self.settle(project, case, pr.as_mut(), occasion).await
    }

    /// `pr` is the case's open pull request. Both are kept in step with what is written.
    pub async fn settle(
        &self,
        project: &Project,
        case: &mut Case,
        mut pr: Option<&mut PullRequest>,
        occasion: Occasion,
    ) -> Result<Settled, Stop> {
        let mut change = mirror::labels(case, occasion == Occasion::Left);
        let mut notes = Edits::default();
        let (mut plan, mut gate_changed) = (None, false);
        let mut handoff = handoff::due(&project.repo, case);
        if let Some(pr) = pr.as_deref_mut() {
            let assessment;
            (assessment, gate_changed) = self.assess_and_publish(project, case, pr).await?;
            assessment.plan.label(&case.issue.labels, &mut change);
            keep_standing_comment(project, case, pr, &assessment, &mut notes);
            if let Step::HandOff(due) = &assessment.plan.step {
                handoff = Some(due.clone());
            }
            plan = Some(assessment.plan);
        }
        if matches!(occasion, Occasion::Started | Occasion::Undated) {
            notes.comment(&case.issue.id, &staleness::stamp(case));
        }
        let mut handoff = handoff.filter(|_| !case.issue.labels.has(labels::HUMAN));
        // No sweep takes a hand-off back, so it must not rest on a record that a resume has replaced since it was read.
        if handoff.is_some() && self.is_superseded(case).await? {
            (handoff, change, notes) = Default::default();
        }
        if let Some(handoff) = &handoff {
            change.set(&case.issue.labels, labels::HUMAN, true);
            if !handoff::is_announced(&project.repo, case, handoff) {
                notes.comment(&case.issue.id, &handoff::comment(case, handoff));
            }
        }
        handoff::repeats(&project.repo, &case.issue).into_iter().for_each(|comment| notes.delete_comment(&comment.id));

        let changed = gate_changed || !notes.is_empty() || !change.is_empty();
        self.relabel(project, case, &change, notes).await?;
        if occasion != Occasion::Started && mirror::shows_claim(case, &change) && !self.dry_run {
            self.restore_if_freed(case).await?;
        }
        Ok(Settled {
            issue: case.number(),
            state: case.record.state,
            generation: case.record.generation,
            pr: pr.as_ref().map(|pr| pr.number),
            head: pr.map(|pr| pr.head.clone()),
            plan,
            labels: change,
            handoff,
            asked: Vec::new(),
            changed,
        })
    }

    /// The labels now show a claim that may have ended since the ledger was read. If this is cut short,
    /// `status:in-progress` leads the next sweep to the issue, but nobody could claim it until then.
    async fn restore_if_freed(&self, case: &mut Case) -> Result<(), Stop> {
        let (project, fresh) = self.case(case.number()).await?;
        if fresh.is_live() {
            return Ok(());
        }
        *case = fresh;
        self.relabel(&project, case, &mirror::labels(case, true), Edits::default()).await
    }

    /// Sends `notes` and changes the labels, in one request where a half-done write cannot lose anything.
    pub(crate) async fn relabel(
        &self,
        project: &Project,
        case: &mut Case,
        change: &LabelChange,
        mut edits: Edits,
    ) -> Result<(), Stop> {
        let adds = |name: &str| change.add.iter().any(|added| added == name);
        // The label says that the hand-off's comment is there.
        if adds(labels::HUMAN) {
            self.send(std::mem::take(&mut edits)).await?;
        }
        let mut added = change.add.clone();
        // With no live ref, only the labels that go now would bring a sweep back to this issue.
        if !case.is_live() && !added.is_empty() {
            edits.add_labels(&project.repo, &case.issue, &std::mem::take(&mut added));
            self.send(std::mem::take(&mut edits)).await?;
        }
        edits.remove_labels(&project.repo, &case.issue, &mirror::removed_with(case, change.remove.clone()));
        added.extend(mirror::successor(&case.issue, change).map(String::from));
        edits.add_labels(&project.repo, &case.issue, &mirror::added_with(&project.repo.labels, case, added));
        self.send(edits).await?;
        case.issue.labels.apply(change, &project.repo.labels);
        Ok(())
    }

    async fn assess_and_publish(
        &self,
        project: &Project,
        case: &Case,
        pr: &mut PullRequest,
    ) -> Result<(Assessment, bool), Stop> {
        let mut assessment = self.assess(project, case, pr).await?;
        let plan = &assessment.plan;
        // A shut gate holds an armed pull request only where it is required, and a queued one not at all.
        let shut_out = !plan.gate.open && (pr.in_merge_queue || !pr.rules.requires_gate());
        let held = (pr.auto_merge_armed || pr.in_merge_queue) && (shut_out || plan.step.is_handed_off());
        // A gate shuts before the hold and opens after it, so that a hold that fails leaves nothing free to merge.
        let shuts = !plan.gate.open && self.publish(pr, &plan.gate).await?;
        if held {
            let mut edits = Edits::default();
            edits.hold(pr);
            self.send(edits).await?;
            (pr.auto_merge_armed, pr.in_merge_queue) = (false, false);
        }
        let opens = plan.gate.open && !pr.gate_is_open();
        let published = shuts || self.publish(pr, &plan.gate).await?;
        if opens && pr.rules.requires_gate() && plan.step == Step::Merge && !self.dry_run {
            // Only now can GitHub say whether anything else blocks the merge, and it takes a moment to notice.
            for pause in [0, 1, 2] {
                self.github.client.sleep(Duration::from_secs(pause)).await;
                self.github.refresh_mergeability(vec![pr]).await;
                if pr.merge_state != MergeState::Blocked {
                    break;
                }
            }
            assessment = self.assess(project, case, pr).await?;
        }
        Ok((assessment, held || published))
    }

    /// Publishes the gate on the head unless it is there already. Says whether it wrote.
    pub(crate) async fn publish(&self, pr: &mut PullRequest, gate: &Gate) -> Result<bool, Stop> {
        let state = if gate.open { CheckState::Passed } else { CheckState::Pending };
        let description = swarm_model::text::line(&gate.description, 140);
        if pr.gate().is_some_and(|it| it.state == state && it.description == description) {
            return Ok(false);
        }
        if !self.dry_run {
            self.github.set_gate(&pr.head, gate.open, &description).await?;
        }
        pr.checks.retain(|check| check.name != GATE);
        pr.checks.push(Check::status(GATE, state, description, self.github.now()?));
        Ok(true)
    }
}

fn keep_standing_comment(project: &Project, case: &Case, pr: &PullRequest, assessment: &Assessment, edits: &mut Edits) {
    let Assessment { plan, evidence, material_since } = assessment;
    let body = standing::comment(case.number(), pr, plan, evidence, material_since);
    match standing::find(&project.repo, pr).split_first() {
        None => edits.comment(&pr.id, &body),
        Some((kept, repeats)) => {
            if plan.step != Step::Unknown && swarm_model::text::unix_lines(&kept.body) != body {
                edits.edit_comment(&kept.id, &body);
            }
            repeats.iter().for_each(|comment| edits.delete_comment(&comment.id));
        }
    }
}

impl Settled {
    pub fn step(&self) -> Option<&Step> {
        self.plan.as_ref().map(|plan| &plan.step)
    }

    /// Where it stands, in a few words.
    pub fn standing(&self) -> String {
        match (self.step(), &self.handoff) {
            (Some(step), _) => step.to_string(),
            (None, Some(handoff)) => Step::HandOff(handoff.clone()).to_string(),
            (None, None) => self.state.to_string(),
        }
    }

    /// `+added -removed`.
    pub fn relabelled(&self) -> String {
        let added = self.labels.add.iter().map(|name| format!("+{name}"));
        added.chain(self.labels.remove.iter().map(|name| format!("-{name}"))).collect::<Vec<_>>().join(" ")
    }
}
