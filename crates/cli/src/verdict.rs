//! Saving a review: its record is made durable first, and only then is its verdict posted.

use std::time::Duration;

use serde::Serialize;
use swarm_git::verdict::{Draft, Drafts, Durable, QUEUE_WAIT, Queue, StatusLock, Store, place};
use swarm_git::{Git, Remote};
use swarm_model::{AgentName, Case, Exit, Generation, IssueNumber, PrNumber, Repository, Sha, Stop};
use swarm_ops::{Report, Swarm, verdict};
use swarm_review::verdict::{Content, Event, Verdict, blocks, findings};

/// A save that has already failed does not wait long to leave its draft behind.
const LAST_WAIT: Duration = Duration::from_secs(1);

/// What a reviewer has to say.
pub struct Review {
    pub verdict: Verdict,
    pub reviewer: AgentName,
    /// The commit that was read.
    pub head: Sha,
    /// The run that read it.
    pub generation: Option<Generation>,
    pub body: String,
    /// Besides those that the findings name.
    pub files: Vec<String>,
    /// Write the draft and stop.
    pub local_only: bool,
}

impl Review {
    fn event(&self, cycle: u32, path: String, commit: Sha) -> Event {
        let Self { verdict, generation, .. } = *self;
        Event { verdict, reviewer: self.reviewer.clone(), head: self.head.clone(), cycle, path, commit, generation }
    }

    fn words(&self, event: &Event) -> Result<String, Stop> {
        event.write(&self.body).map_err(|error| Stop::usage("too_large", error.to_string(), ""))
    }
}

/// How far a save got. It has failed if [`Report::stop`] gives a reason.
#[derive(Debug, Serialize)]
pub struct Saved {
    pub issue: IssueNumber,
    pub pr: PrNumber,
    pub verdict: Verdict,
    pub reviewer: AgentName,
    pub head: Sha,
    /// The record was read back from the governed ref.
    pub durable: bool,
    pub cycle: Option<u32>,
    /// On the governed ref if it is durable, and else on this machine.
    pub path: Option<String>,
    pub r#ref: String,
    pub commit: Option<Sha>,
    /// The local file, which stays until the verdict is posted.
    pub draft: Option<String>,
    pub event: Emitted,
    #[serde(skip)]
    only_minor: bool,
    #[serde(skip)]
    failure: Option<Stop>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Emitted {
    None,
    Posted,
    AlreadyPosted,
}

/// Saves a review and posts its verdict. `case` must show the run that `review` names.
///
/// An `Err` is a refusal that wrote nothing. Any later failure is in the result, beside what was kept.
pub async fn save(
    swarm: &Swarm,
    git: &Git,
    remote: &Remote,
    repo: &Repository,
    case: &Case,
    review: &Review,
) -> Result<Saved, Stop> {
    let (issue, (pr, current)) = (case.number(), verdict::target(case)?);
    if review.head != current {
        return Err(verdict::head_moved(pr, review.head.short(), &current));
    }
    let placement = place(&repo.config, issue);
    let longest = review.event(u32::MAX, placement.path(u32::MAX), current);
    review.words(&longest)?;
    verdict::check_trust(repo, case, &longest)?;

    let content = Content::new(issue, review.head.clone(), review.reviewer.clone(), &review.files, &review.body);
    let listed = findings(&content.body);
    let mut saved = Saved {
        issue,
        pr,
        verdict: review.verdict,
        reviewer: review.reviewer.clone(),
        head: review.head.clone(),
        durable: false,
        cycle: None,
        path: None,
        r#ref: placement.governed.clone(),
        commit: None,
        draft: None,
        event: Emitted::None,
        only_minor: !listed.is_empty() && !listed.iter().any(blocks),
        failure: None,
    };
    if swarm.dry_run {
        return Ok(saved);
    }
    let store = Store { git, remote, placement: &placement, content: &content, now: swarm.github.now()? };
    if review.local_only {
        saved.note_draft(&store.keep_locally(StatusLock::WAIT).await?);
        return Ok(saved);
    }
    let finished = async {
        let Durable { cycle, path, commit, .. } = make_durable(&store).await?;
        (saved.durable, saved.cycle) = (true, Some(cycle));
        (saved.path, saved.commit) = (Some(path.clone()), Some(commit.clone()));
        let event = review.event(cycle, path, commit);
        let words = review.words(&event)?;
        let status = StatusLock::acquire(git, issue, StatusLock::WAIT).await?;
        let is_new = verdict::emit(&swarm.github, case, pr, &event, &words).await?;
        saved.event = if is_new { Emitted::Posted } else { Emitted::AlreadyPosted };
        // A draft that stays is harmless: its number is taken on the ref.
        let _ = Drafts::of(git, &placement).discard(&status, &content);
        Ok(())
    };
    if let Err(failure) = finished.await {
        saved.fail(failure, &store).await;
    }
    Ok(saved)
}

/// The only place that joins the queue. The lease ends before the record is read back.
async fn make_durable(store: &Store<'_>) -> Result<Durable, Stop> {
    let base = store.base().await?;
    let lease = Queue::of(store.git).wait().await?.ok_or_else(|| {
        let message = format!("other verdicts have held this checkout's queue for {} s", QUEUE_WAIT.as_secs());
        Stop::new(Exit::Busy, "busy", message, "Run the same command again.")
    })?;
    let pending = store.save(&lease, base).await?;
    drop(lease);
    Ok(store.read_back(pending).await?)
}

impl Saved {
    fn note_draft(&mut self, draft: &Draft) {
        self.draft = Some(draft.file.display().to_string());
        if !self.durable {
            (self.cycle, self.path) = (Some(draft.cycle), self.draft.clone());
        }
    }

    /// Makes sure that the review is somewhere, and says where.
    async fn fail(&mut self, mut failure: Stop, store: &Store<'_>) {
        let draft = match Drafts::of(store.git, store.placement).find(store.content) {
            Ok(None) if !self.durable => store.keep_locally(LAST_WAIT).await.ok(),
            found => found.ok().flatten(),
        };
        if let Some(draft) = draft {
            self.note_draft(&draft);
            let next = format!("{} The review is kept at {}", failure.reason.next, draft.file.display());
            failure.reason.next = next.trim_start().into();
        }
        self.failure = Some(failure);
    }
}

impl Report for Saved {
    fn text(&self) -> String {
        let Self { reviewer, pr, r#ref: governed, .. } = self;
        let verdict = format!("{reviewer} {} {} of pull request #{pr}", self.verdict.verb(), self.head.short());
        let record = match (&self.path, &self.commit) {
            (Some(path), Some(commit)) => format!("The record is {path} on {governed}, in {}.", commit.short()),
            _ if self.failure.is_some() => return "The record is not durable, and no verdict was posted.".into(),
            (Some(path), None) => {
                return format!(
                    "Wrote {path}\nIt is not durable, and no verdict was posted. For both, run the same command \
                     without `--no-auto-commit`."
                );
            }
            (None, _) => return format!("Would record on {governed} that {verdict}."),
        };
        let caveat = match self.verdict {
            Verdict::RequestChanges if self.only_minor => "\nEvery finding is minor or a nit, so it blocks nothing.",
            _ => "",
        };
        match self.event {
            Emitted::Posted => format!("Posted: {verdict}.\n{record}{caveat}"),
            Emitted::AlreadyPosted => format!("Already posted: {verdict}.\n{record}{caveat}"),
            Emitted::None => record,
        }
    }

    fn stop(&self) -> Option<Stop> {
        self.failure.clone()
    }
}
