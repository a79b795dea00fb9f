use std::path::PathBuf;
use std::time::Duration;

use serde::Serialize;
use swarm_git::verdict::{Draft, Drafts, Durable, QUEUE_WAIT, Queue, StatusLock, Store, place};
use swarm_git::{Git, Remote};
use swarm_model::{AgentName, Case, Exit, Generation, IssueNumber, PrNumber, Repository, Sha, Stop};
use swarm_ops::{Report, Swarm, verdict};
use swarm_review::verdict::{Content, Event, Verdict, blocks, findings};

use crate::arguments::{Numbered, read_text};
use crate::context::{Context, variable};
use crate::ticket::Ticket;

/// A save that has already failed does not wait long to leave its draft behind.
const LAST_WAIT: Duration = Duration::from_secs(1);

/// Record a review of the pull request's head
///
/// The record is committed, pushed and read back first, and only then is the verdict posted on the pull request. Your
/// files, index and branches are not touched. After any failure, run the same command again: it makes one record and
/// one verdict.
///
/// Write each finding as a list item: `- [major] src/retry.rs:12: what is wrong`. `blocker` and `major` block, and so
/// does a finding with no severity; `minor` and `nit` do not.
#[derive(clap::Args)]
#[command(
    group(clap::ArgGroup::new("verdict").required(true)),
    after_help = "Examples:\n  swarm verdict 7 --approve --reviewer codex --body-file review.md\n  \
                  swarm verdict 7 --request-changes --reviewer codex --head 1a2b3c4 --body-file -"
)]
pub struct Args {
    /// The issue: 7, '#7' or its URL
    issue: Numbered,

    /// The change can merge as it is
    #[arg(long, group = "verdict")]
    approve: bool,

    /// The findings must be answered first
    #[arg(long, group = "verdict")]
    request_changes: bool,

    /// The reviewer's name, such as the agent's
    #[arg(long, value_name = "NAME")]
    reviewer: AgentName,

    /// A Markdown file with the review, or - for stdin
    #[arg(long, value_name = "FILE")]
    body_file: PathBuf,

    /// The commit that was reviewed; refused unless it is still the head [default: the pull request's head]
    #[arg(long, value_name = "COMMIT")]
    head: Option<String>,

    /// An affected file, besides those that the findings name; may be repeated
    #[arg(long = "file", value_name = "PATH")]
    files: Vec<String>,

    /// The run that reviewed it [default: SWARM_GENERATION, or the claim that this worktree holds]
    #[arg(long, value_name = "G")]
    generation: Option<u32>,

    /// Write the local file only: nothing is durable, and no verdict is posted
    #[arg(long)]
    no_auto_commit: bool,
}

impl Args {
    pub async fn run(self, context: &Context) -> Result<Saved, Stop> {
        let body = read_text(&self.body_file)?;
        if self.request_changes && body.trim().is_empty() {
            let message = format!("{} is empty, so the author would not know what to change", self.body_file.display());
            return Err(Stop::usage("bad_file", message, "Write the findings in it."));
        }
        let git = context.checkout().await?;
        let (swarm, issue) = (context.connect([&self.issue]).await?, self.issue.issue());
        let ticket = Ticket::load(context, &swarm, issue).await?;
        swarm.remember_tip(issue, ticket.as_ref().and_then(|ticket| ticket.ledger.clone()));
        let (project, case) = swarm.case(issue).await?;
        // Once a run has submitted, whoever works in its worktree next is somebody else.
        let held = case.record.current_run().map(|run| run.generation);
        let own = ticket.map(|ticket| ticket.generation).filter(|generation| Some(*generation) == held);
        let generation = match self.generation {
            Some(given) => Some(Generation(given)),
            None => launched_generation(issue)?.or(own),
        };
        let review = Review {
            verdict: if self.approve { Verdict::Approve } else { Verdict::RequestChanges },
            reviewer: self.reviewer,
            head: reviewed_head(git, &case, self.head.as_deref()).await?,
            generation,
            body,
            files: self.files,
            local_only: self.no_auto_commit,
        };
        let remote = context.remote(&swarm, &project.repo).await?;
        save(&swarm, git, &remote, &project.repo, &case, &review).await
    }
}

/// The generation of the `swarm run` run that we are part of, if that run is on this issue.
fn launched_generation(issue: IssueNumber) -> Result<Option<Generation>, Stop> {
    let given = variable("SWARM_GENERATION").filter(|_| variable("SWARM_ISSUE") == Some(issue.to_string()));
    let bad = |text: &str| Stop::usage("bad_setup", format!("SWARM_GENERATION is {text:?}, not a number"), "Unset it.");
    given.map(|text| text.parse().map(Generation).map_err(|_| bad(&text))).transpose()
}

/// `named` is a commit id, whole or shortened, or any name that this checkout has for a commit.
async fn reviewed_head(git: &Git, case: &Case, named: Option<&str>) -> Result<Sha, Stop> {
    let (pr, current) = verdict::target(case)?;
    let Some(named) = named.map(str::trim) else { return Ok(current) };
    if named.len() >= 7 && named.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        let is_current = current.as_str().starts_with(&named.to_lowercase());
        return if is_current { Ok(current) } else { Err(verdict::head_moved(pr, named, &current)) };
    }
    git.resolve(named).await?.ok_or_else(|| {
        Stop::usage("bad_usage", format!("--head {named:?} names no commit"), "Give at least 7 digits of its id.")
    })
}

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
        let says = match self.verdict {
            Verdict::Approve => "approves",
            Verdict::RequestChanges => "requests changes to",
        };
        let verdict = format!("{reviewer} {says} {} of pull request #{pr}", self.head.short());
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
