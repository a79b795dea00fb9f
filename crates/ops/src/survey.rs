//! Reading everything that is in flight, in three round trips however much there is.

use std::collections::HashMap;

use futures_util::future::try_join3;
use serde::Serialize;
use swarm_claims::staleness;
use swarm_github::all;
use swarm_model::{Case, IssueNumber, PullRequest, Sha, Stop, distinct, labels, refs};

use crate::{Project, Swarm};

/// An issue in flight, with its open pull request.
#[derive(Clone, Debug)]
pub struct Item {
    pub case: Case,
    pub pr: Option<PullRequest>,
}

/// An issue that could not be read or written. It is left as it is, and the rest go on.
#[derive(Clone, Debug, Serialize)]
pub struct Failure {
    pub issue: IssueNumber,
    pub error: Stop,
}

pub struct Survey {
    pub project: Project,
    /// By issue number.
    pub items: Vec<Item>,
    pub failures: Vec<Failure>,
    /// The tip of every work branch.
    pub branches: HashMap<IssueNumber, Sha>,
}

impl Swarm {
    /// Every issue that has a live ref, a work branch, or a label that only a live claim should have.
    pub async fn survey(&self) -> Result<Survey, Stop> {
        let in_flight: Vec<&str> = labels::TRIAGED.into_iter().chain([labels::IN_PROGRESS]).collect();
        let ((repo, tagged), live, branches) =
            try_join3(self.github.tagged(&in_flight), self.live_claims(), self.work_branches()).await?;
        // People may leave `status:in-progress` on issues that they close; ours have an agent's label beside it.
        let strays = tagged.iter().filter(|it| it.open || it.labels.with_prefix("agent:").next().is_some());
        let numbers = strays.map(|it| it.number).chain(branches.keys().copied());
        let numbers = distinct(numbers.chain(live.keys().copied()));
        let wanted = Vec::from_iter(numbers.into_iter().map(|number| (number, live.get(&number).cloned())));
        let mut project = Project::new(repo)?;
        let (items, failures) = self.items(&mut project, &wanted, None).await?;
        Ok(Survey { project, items, failures, branches })
    }

    /// One issue with its open pull request, in two round trips.
    pub async fn item(&self, number: IssueNumber) -> Result<(Project, Item), Stop> {
        // A tip that this process has seen guards against a ledger that reads as it was before.
        if self.known_tip(number).is_some() {
            let (mut project, mut case) = self.case(number).await?;
            let pr = self.open_pull(&mut project, &mut case).await?;
            return Ok((project, Item { case, pr }));
        }
        let (repo, mut case, pr) = self.github.case_with_pull(number).await?;
        let mut pr = pr.and_then(|pr| case.if_still_open(pr));
        self.remember_tip(number, case.ledger.clone());
        let mut project = Project::new(repo)?;
        self.prepare(&mut project, pr.iter_mut().map(|pr| (&case, pr)).collect()).await?;
        Ok((project, Item { case, pr }))
    }

    /// The ledger tip of every claimed issue.
    pub async fn live_claims(&self) -> Result<HashMap<IssueNumber, Sha>, Stop> {
        let listed = self.github.matching_refs(refs::LIVE).await?;
        Ok(listed.into_iter().filter_map(|(name, tip)| Some((refs::issue_of_live(&name)?, tip))).collect())
    }

    pub async fn work_branches(&self) -> Result<HashMap<IssueNumber, Sha>, Stop> {
        let listed = self.github.matching_refs(refs::BRANCHES).await?;
        Ok(listed.into_iter().filter_map(|(name, tip)| Some((refs::issue_of_branch(&name)?, tip))).collect())
    }

    /// Reads these issues, each given with its live ref's value if it has one. `known` spares reading one again.
    pub async fn items(
        &self,
        project: &mut Project,
        wanted: &[(IssueNumber, Option<Sha>)],
        known: Option<PullRequest>,
    ) -> Result<(Vec<Item>, Vec<Failure>), Stop> {
        let mut failures = Vec::new();
        let mut cases = Vec::new();
        let read = self.github.cases(&project.repo, wanted).await;
        for ((issue, _), case) in wanted.iter().zip(all(read.into_iter().map(|it| self.with_ledger(it))).await) {
            match case {
                Ok(case) => cases.push(case),
                Err(error) if is_lookalike(&error) => {}
                Err(error) => failures.push(Failure { issue: *issue, error }),
            }
        }
        let mut pulls: HashMap<_, _> = known.map(|pr| (pr.number, Ok(pr))).into_iter().collect();
        let open = cases.iter().filter_map(Case::open_pr).map(|pr| pr.number);
        let unread: Vec<_> = open.filter(|number| !pulls.contains_key(number)).collect();
        pulls.extend(unread.iter().copied().zip(self.github.pulls(&unread).await));

        let mut items = Vec::new();
        for mut case in cases {
            match case.open_pr().and_then(|pr| pulls.remove(&pr.number)).transpose() {
                Ok(pr) => items.push(Item { pr: pr.and_then(|pr| case.if_still_open(pr)), case }),
                Err(error) => failures.push(Failure { issue: case.number(), error }),
            }
        }
        self.github
            .learn_roles(&mut project.repo, items.iter().flat_map(|it| &it.case.issue.comments).collect())
            .await?;
        self.prepare(project, items.iter_mut().filter_map(|it| Some((&it.case, it.pr.as_mut()?))).collect()).await?;
        Ok((items, failures))
    }

    /// Looks for the ledger of an issue with no live ref, unless nothing suggests that it was ever ours.
    async fn with_ledger(&self, case: Result<Case, Stop>) -> Result<Case, Stop> {
        let mut case = case?;
        let issue = &case.issue;
        let touched =
            issue.comments.iter().any(staleness::is_stamp) || issue.labels.with_prefix("agent:").next().is_some();
        if case.ledger.is_none() && (touched || case.branch.is_some()) {
            let tip = self.github.ref_tip(&refs::ledger(case.number())).await?;
            self.github.load_record(&mut case, tip).await?;
        }
        Ok(case)
    }
}

/// Whether reading a branch's issue has shown it to be somebody's branch that only looks like ours.
pub(crate) fn is_lookalike(error: &Stop) -> bool {
    ["no_such_issue", "not_an_issue"].contains(&error.reason.code.as_str())
}

/// The stop of a command that did the rest of its work.
pub fn failed_in_part(failures: &[Failure]) -> Option<Stop> {
    let first = failures.first()?;
    let count = swarm_model::text::count(failures.len(), "issue");
    let message = format!("{count} could not be handled; #{}: {}", first.issue, first.error);
    Some(Stop::failed(&first.error.reason.code, message, &first.error.reason.next))
}
