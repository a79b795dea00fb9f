//! One run, from its claim to its submission or release.

use std::fs;
use std::path::Path;
use std::process::ExitStatus;

use swarm_git::Git;
use swarm_git::worktree::worktree_name;
use swarm_model::{Case, Exit, Handoff, Purpose, Stop, text};
use swarm_ops::claim::{self, Claimed};
use swarm_ops::worker::{self, Hold};
use swarm_ops::{Project, ledger};
use tokio::sync::Notify;
use tokio::time::{Instant, sleep, sleep_until};

use super::agents::{Agent, Invocation, OUT_OF_QUOTA};
use super::brief::{Local, PR_FILE};
use super::desk::{self, Desk, Note, file_error};
use super::process::{self, Process};
use super::save::{self, Saver};
use super::seat::{Outcome, Seat, Tenure};
use super::shop::Shop;
use super::{answer, retry, review};
use crate::arguments::read_text;

/// How much of the end of a failed run's output is searched for its vendor's words.
const LAST_WORDS: u64 = 2000;
/// Far more than a verdict can hold, even after an echo of the brief.
const MAX_ANSWER: u64 = 1024 * 1024;

struct Run<'a> {
    shop: &'a Shop<'a>,
    seat: &'a Seat,
    agent: &'a Agent,
    desk: Desk,
    /// Set once the worktree is there.
    deadline: Instant,
    /// Whether all the work is on the remote.
    saved: Result<(), Stop>,
}

pub async fn work(shop: &Shop<'_>, seat: &Seat, agent: &Agent) -> Outcome {
    let claimed = match claim::claim(shop.swarm, seat.issue, &seat.agent, Some(seat.purpose)).await {
        Ok(claimed) => claimed,
        Err(stop) => {
            undo_unconfirmed_claim(shop, seat, &stop).await;
            return Outcome::NotStarted(stop);
        }
    };
    let (hold, scope_hash) =
        (Hold { issue: seat.issue, generation: claimed.generation }, claimed.case.issue.scope_hash());
    let _ = seat.tenure.set(Tenure { generation: hold.generation, scope_hash, pr: claimed.pr, since: Instant::now() });
    let desk = match Desk::create(shop.checkout, note(shop, &claimed)) {
        Ok(desk) => desk,
        Err(stop) => {
            save::release(shop, hold, &save::ending(false, &stop)).await;
            return Outcome::Broken(stop);
        }
    };
    shop.say(seat.issue, &format!("{} by {} started: {}", seat.purpose, seat.agent, text::line(&seat.title, 100)));
    let mut run = Run { shop, seat, agent, desk, deadline: Instant::now(), saved: Ok(()) };
    let outcome = run.carry_out(claimed).await.err().unwrap_or(Outcome::Submitted);
    run.conclude(&outcome).await;
    save::leave(shop, run.desk, run.saved).await;
    outcome
}

/// A claim can land although GitHub fails before it says so. Left alone, it would be reaped as a failed attempt.
async fn undo_unconfirmed_claim(shop: &Shop<'_>, seat: &Seat, stop: &Stop) {
    let Some(sent) = shop.swarm.take_unconfirmed(seat.issue) else { return };
    let read = shop.patiently(async || shop.swarm.case(seat.issue).await).await;
    if let Some((_, case)) = read.ok().filter(|(_, case)| case.ledger == Some(sent)) {
        let hold = Hold { issue: seat.issue, generation: case.record.generation };
        save::release(shop, hold, &save::ending(false, stop)).await;
    }
}

fn note(shop: &Shop<'_>, claimed: &Claimed) -> Note {
    let Claimed { issue, generation, purpose, .. } = *claimed;
    let base = claimed.review.as_ref().map_or(&claimed.project.repo.default_branch.tip, |(pr, _)| &pr.base);
    Note {
        repo: claimed.project.repo.id.clone(),
        issue,
        generation,
        purpose,
        worktree: shop.worktrees.join(worktree_name(issue, generation)),
        log: desk::logs(shop.checkout).join(format!("{issue}-{generation}-{purpose}.log")),
        start: claimed.head.as_ref().unwrap_or(base).clone(),
        base: base.clone(),
        set_up: None,
        conflicts: Vec::new(),
        merged: None,
        began: false,
        group: None,
    }
}

fn failed(message: impl Into<String>) -> Outcome {
    Outcome::Failed(Stop::failed("run_failed", message, ""))
}

fn interrupted() -> Outcome {
    Outcome::Stopped(Stop::failed("interrupted", "the launcher was interrupted", ""))
}

/// What it means for a run that its push, its verdict or its submission was refused.
fn refused(stop: Stop) -> Outcome {
    match stop.reason.code.as_str() {
        save::UNRESOLVED | "too_large" | "nothing_pushed" => Outcome::Failed(stop),
        ledger::REJECTED => Outcome::Stopped(stop),
        _ if matches!(stop.exit, Exit::Refused | Exit::Superseded) => Outcome::Stopped(stop),
        _ => Outcome::Broken(stop),
    }
}

impl Run<'_> {
    /// `Ok` once it is submitted.
    async fn carry_out(&mut self, claimed: Claimed) -> Result<(), Outcome> {
        let (git, brief) = self.prepare(&claimed).await?;
        let (shop, purpose) = (self.shop, self.seat.purpose);
        let answer = (purpose == Purpose::Review).then(|| self.desk.path("answer"));
        let process = self.start_agent(&brief, answer.as_deref())?;
        let mut saver = Saver::new(shop, git, &self.desk.note);
        let (mut read, ended) = ((claimed.project, claimed.case), Notify::new());
        let supervising = async {
            let exit = self.supervise(process).await;
            ended.notify_one();
            exit
        };
        let (exit, ()) = tokio::join!(supervising, self.push_commits(&mut saver, &mut read, &ended));

        let answer = answer.map(|path| process::tail(&path, MAX_ANSWER));
        answer.iter().for_each(|answer| process::log(&self.desk.note.log, answer));
        let status = exit.as_ref().ok().copied();
        let is_out_of_quota = status.and_then(|it| it.code()) == Some(OUT_OF_QUOTA)
            || self.agent.says_out_of_quota(&process::tail(&self.desk.note.log, LAST_WORDS), &brief);
        let exited_well = status.is_some_and(|status| status.success());
        self.seat.phase.set("saving");
        if exited_well && !is_out_of_quota {
            self.seat.fills_slot.set(false);
            shop.slot_freed.notify_one();
        }
        let exit = exit.and_then(|status| match status.code() {
            _ if is_out_of_quota && !exited_well => Err(Outcome::OutOfQuota),
            None => Err(failed(format!("the agent was killed ({status})"))),
            Some(code) => Ok(code),
        });
        let fruitless = |what: &str, code| match code {
            _ if is_out_of_quota => Outcome::OutOfQuota,
            0 => failed(format!("the agent {what}")),
            code => failed(format!("the agent {what}, and exited with {code}")),
        };

        if let Some(answer) = answer {
            let code = exit?;
            let verdict = answer::verdict(&answer, &brief).filter(|_| exited_well);
            let verdict = verdict.ok_or_else(|| fruitless("gave no verdict that can be read", code))?;
            return review::deliver(shop, self.seat, &self.desk, verdict).await.map_err(refused);
        }
        let description = answer::description(&read_text(&self.desk.note.worktree.join(PR_FILE)).unwrap_or_default());
        let title = description.title.as_deref().unwrap_or(&self.seat.title);
        let pushed = self.save_work(&mut saver, title, exited_well).await;
        let (code, pushed) = (exit?, pushed?);
        let is_reworded = purpose == Purpose::Repair && description.title.is_some() && self.desk.note.merged.is_none();
        if pushed.is_none() && !is_reworded {
            return Err(fruitless("changed nothing", code));
        }
        let submitted = save::submit(shop, self.desk.hold(), pushed, &description).await.map_err(refused)?;
        let Seat { issue, agent, .. } = self.seat;
        shop.say(*issue, &format!("{purpose} by {agent} submitted: {}", submitted.url.unwrap_or_default()));
        Ok(())
    }

    /// Makes the worktree and the brief.
    async fn prepare(&mut self, claimed: &Claimed) -> Result<(Git, String), Outcome> {
        let (shop, Note { start, base, worktree, purpose, .. }) = (self.shop, self.desk.note.clone());
        self.seat.phase.set("preparing");
        let fetched = retry::up_to(3, shop.display, async || shop.fetch(&[&start, &base]).await).await;
        fetched.map_err(Outcome::NotStarted)?;
        let git = shop.checkout.add_worktree(&worktree, &start).await.map_err(|error| Outcome::Broken(error.into()))?;
        let earlier = claimed.case.record.archived.as_ref().filter(|_| purpose == Purpose::Build);
        let has_earlier = if let Some(earlier) = earlier { shop.fetch(&[earlier]).await.is_ok() } else { false };
        // A slow fetch is not the agent's fault.
        self.deadline = Instant::now() + shop.time_limit.into();
        self.set_up(&git).await?;
        let mut local = Local { has_earlier, ..Local::default() };
        let note = &mut self.desk.note;
        let gather = async {
            match (purpose, &claimed.review) {
                (Purpose::Review, _) => local.diff = git.patch(&base, &start).await?,
                (Purpose::Repair, Some((_, plan))) if plan.conflicted == Some(true) => {
                    local.conflicts = git.start_merge(&base).await?;
                    (note.conflicts, note.merged) = (local.conflicts.clone(), Some(git.snapshot().await?));
                }
                _ => {}
            }
            let ignore = worktree.join(PR_FILE).with_file_name(".gitignore");
            let folder = ignore.parent().map_or(Ok(()), fs::create_dir_all);
            folder.and_then(|()| fs::write(&ignore, "*\n")).map_err(file_error(&ignore))
        };
        gather.await.map_err(Outcome::Broken)?;
        Ok((git, shop.briefs.write(&shop.swarm.github, claimed, &local).await))
    }

    async fn set_up(&mut self, git: &Git) -> Result<(), Outcome> {
        if self.shop.setup.is_empty() {
            return Ok(());
        }
        let broken = |cause: String| {
            Outcome::Broken(Stop::failed(
                "setup_failed",
                format!("the set-up command failed: {cause}"),
                "Mend `run.setup`.",
            ))
        };
        self.seat.phase.set("set-up");
        let invocation = Invocation::find(&self.shop.setup, git.root()).map_err(broken)?;
        let variables = self.shop.environment.variables(&self.desk, &[]).map_err(Outcome::Broken)?;
        let process = Process::start(&invocation, &mut self.desk, &variables, None, None).map_err(Outcome::Broken)?;
        match self.supervise(process).await {
            // On a pull request, the fault may be the very one that the agent is to mend.
            Ok(status) if status.success() || self.seat.purpose != Purpose::Build => {}
            Ok(status) => return Err(broken(status.to_string())),
            Err(Outcome::Failed(late)) if self.seat.purpose == Purpose::Build => return Err(broken(late.to_string())),
            Err(outcome) => return Err(outcome),
        }
        self.desk.note.set_up = Some(git.snapshot().await.map_err(|error| Outcome::Broken(error.into()))?);
        Ok(())
    }

    fn start_agent(&mut self, brief: &str, answer: Option<&Path>) -> Result<Process, Outcome> {
        if self.shop.is_interrupted() {
            return Err(interrupted());
        }
        self.seat.phase.set("running");
        self.desk.note.began = true;
        let mut start = || {
            let input = self.desk.write("brief", brief)?;
            let _ = fs::write(self.desk.note.log.with_extension("brief.md"), brief);
            let variables = self.shop.environment.variables(&self.desk, &self.agent.pass_env)?;
            self.desk.save()?;
            Process::start(self.agent.invocation(self.seat.purpose), &mut self.desk, &variables, Some(&input), answer)
        };
        start().map_err(Outcome::Broken)
    }

    /// Waits for the program, and ends it early if its time is up or its work is no longer wanted.
    async fn supervise(&self, mut process: Process) -> Result<ExitStatus, Outcome> {
        let unwanted = async {
            loop {
                self.seat.doubt.notified().await;
                match worker::check(self.shop.swarm, self.desk.hold()).await {
                    Err(stop) if matches!(stop.exit, Exit::Refused | Exit::Superseded) => return stop,
                    _ => {}
                }
            }
        };
        let outcome = tokio::select! {
            status = process.wait() => return status.map_err(|error| failed(error.to_string())),
            () = sleep_until(self.deadline) => failed(format!("it timed out after {}", self.shop.time_limit)),
            () = self.shop.interruption() => interrupted(),
            stop = unwanted => Outcome::Stopped(stop),
        };
        process.stop().await;
        Err(outcome)
    }

    /// Pushes commits as they appear, until `ended`. A push that is under way is never cut short.
    async fn push_commits(&self, saver: &mut Saver<'_>, read: &mut (Project, Case), ended: &Notify) {
        if self.seat.purpose == Purpose::Review {
            return;
        }
        let (mut seen, mut failures) = (self.desk.note.start.clone(), 0);
        loop {
            let wait = if failures == 0 { self.shop.commit_poll } else { retry::back_off(failures) };
            tokio::select! {
                () = ended.notified() => return,
                () = sleep(wait) => {}
            }
            let Some(head) = saver.git.head().await.ok().filter(|head| *head != seen) else { continue };
            match saver.push_progress(read, &head).await {
                Err(stop) if retry::is_transient(&stop) => failures += 1,
                // The agent may yet mend what a rule or a hook refuses, so only the last push decides.
                pushed => {
                    (seen, failures) = (head, 0);
                    pushed.unwrap_or_else(|_| self.seat.doubt.notify_one());
                }
            }
        }
    }

    /// Commits and pushes. Gives the case as it then is, unless the run changed nothing.
    async fn save_work(
        &mut self,
        saver: &mut Saver<'_>,
        title: &str,
        finished: bool,
    ) -> Result<Option<(Project, Case)>, Outcome> {
        // A terminal's Ctrl-C reaches the git command that is running, too.
        let committed = retry::up_to(2, self.shop.display, async || saver.commit_rest(title, finished).await).await;
        self.saved = committed.clone().map(drop);
        let Some(head) = committed.map_err(Outcome::Failed)? else { return Ok(None) };
        let read = match saver.push_final(&head).await {
            Ok(read) => read,
            Err(stop) => {
                self.saved = saver.archive(&head).await;
                return Err(refused(stop));
            }
        };
        // An empty commit can be a repair, by making the checks run again.
        let trees = tokio::try_join!(saver.git.tree(&head), saver.git.tree(&self.desk.note.start));
        let is_empty = self.seat.purpose != Purpose::Repair && trees.is_ok_and(|(now, before)| now == before);
        Ok((!is_empty).then_some(read))
    }

    /// Says how a run ended that did not submit, and releases its claim.
    async fn conclude(&self, outcome: &Outcome) {
        let (issue, purpose, agent, log) = (self.seat.issue, self.seat.purpose, &self.seat.agent, &self.desk.note.log);
        let no_quota = Stop::failed("out_of_quota", format!("{} is out of quota", self.agent.name), "");
        let (word, cause) = match outcome {
            Outcome::Submitted => return,
            Outcome::Failed(cause) | Outcome::Broken(cause) => ("failed", cause),
            Outcome::Stopped(cause) | Outcome::NotStarted(cause) => ("stopped", cause),
            Outcome::OutOfQuota => ("stopped", &no_quota),
        };
        process::log(log, &format!("swarm: {word}: {cause}"));
        self.shop.say(issue, &format!("{purpose} by {agent} {word}: {cause} (log: {})", log.display()));
        let mut ending = save::ending(matches!(outcome, Outcome::Failed(_)), cause);
        if cause.reason.code == ledger::REJECTED {
            // Another run would be refused in the same way.
            let next = format!("Mend the cause, then run `swarm resume {issue}`.");
            ending.handoff = Some(Handoff::new("push_refused", text::line(&cause.reason.message, 600), next));
        }
        save::release(self.shop, self.desk.hold(), &ending).await;
    }
}
