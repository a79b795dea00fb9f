//! Getting a worktree's commits to the remote, and ending a claim, whatever became of the run.

use std::collections::BTreeMap;

use swarm_claims::transition::Ending;
use swarm_git::{Git, Pushed, Remote};
use swarm_model::refs::{self, RefUpdate};
use swarm_model::{Case, Exit, IssueNumber, Sha, Stop, text};
use swarm_ops::submit::{self, Description, Submitted};
use swarm_ops::worker::{self, Hold};
use swarm_ops::{Project, ledger};

use super::desk::{Desk, Note};
use super::process;
use super::shop::Shop;
use crate::fence::Pusher;

/// The code of the stop for work that still holds conflict markers.
pub const UNRESOLVED: &str = "unresolved";

/// The way from one worktree to its issue's branch.
pub struct Saver<'a> {
    shop: &'a Shop<'a>,
    pub git: Git,
    note: Note,
    remote: Remote,
    signed: BTreeMap<String, Sha>,
    /// The last commit that reached the branch: as it is here, and as it is there.
    pushed: (Sha, Sha),
}

impl<'a> Saver<'a> {
    pub fn new(shop: &'a Shop<'a>, git: Git, note: &Note) -> Self {
        let (remote, pushed) = (shop.remote.in_worktree(&git), (note.start.clone(), note.start.clone()));
        Self { shop, git, note: note.clone(), remote, signed: BTreeMap::new(), pushed }
    }

    fn hold(&self) -> Hold {
        Hold { issue: self.note.issue, generation: self.note.generation }
    }

    /// Pushes the agent's newest commit if it builds on its start. It needs no API request: the server checks the claim.
    pub async fn push_progress(&mut self, read: &mut (Project, Case), head: &Sha) -> Result<(), Stop> {
        let is_progress = !self.git.is_in_transit()
            && self.git.is_ancestor(&self.note.start, head).await?
            && !self.git.is_ancestor(head, &self.pushed.0).await?;
        if is_progress { self.push(read, head).await } else { Ok(()) }
    }

    /// Commits what is left. Gives HEAD, unless the run has made nothing.
    ///
    /// Some conflicts leave no markers. Only an agent that `finished` has chosen to leave those as they are.
    pub async fn commit_rest(&self, title: &str, finished: bool) -> Result<Option<Sha>, Stop> {
        let Note { issue, purpose, start, base, set_up, conflicts, merged, .. } = &self.note;
        if let Some(merged) = merged.as_ref().filter(|_| !conflicts.is_empty())
            && self.git.snapshot().await? == *merged
            && (!finished || self.git.has_markers(merged, [start, base], conflicts).await?)
        {
            return Ok(None);
        }
        let message = format!("{}\n\nUncommitted when the {purpose} of issue {issue} ended.\n", text::line(title, 200));
        let head = self.git.commit_rest(&message, set_up.as_ref().map(|tree| (start, tree))).await?;
        Ok((!self.git.is_ancestor(&head, start).await?).then_some(head))
    }

    async fn push(&mut self, (project, case): &mut (Project, Case), head: &Sha) -> Result<(), Stop> {
        let Note { start, base, conflicts, .. } = &self.note;
        if self.git.has_markers(head, [start, base], conflicts).await? {
            return Err(Stop::refused(UNRESOLVED, "conflict markers were left in the files", ""));
        }
        let sent = match self.shop.signs {
            true => self.git.sign(head, &[start, base], &mut self.signed).await?,
            false => head.clone(),
        };
        let pusher = Pusher { git: &self.git, remote: &self.remote };
        pusher.push(self.shop.swarm, project, case, self.hold(), &sent, Some(&self.pushed.1)).await?;
        self.pushed = (head.clone(), sent);
        Ok(())
    }

    /// Pushes `head` after a fresh read, which it gives back.
    pub async fn push_final(&mut self, head: &Sha) -> Result<(Project, Case), Stop> {
        let shop = self.shop;
        shop.patiently(async || {
            let mut read = shop.swarm.held_case(self.hold()).await?;
            self.push(&mut read, head).await.map(|()| read)
        })
        .await
    }

    /// Keeps `head`, which the branch would not take, under an archive ref.
    pub async fn archive(&self, head: &Sha) -> Result<(), Stop> {
        if *head == self.pushed.0 {
            return Ok(());
        }
        let (issue, new) = (self.note.issue, Some(head.clone()));
        let name = refs::archive(issue, head);
        let update = [RefUpdate { name: name.clone(), expected: None, new: new.clone() }];
        let shown = [RefUpdate { name: refs::branch(issue), expected: Some(self.pushed.1.clone()), new }];
        let push = async || match self.remote.push_atomic_as(&update, &shown).await? {
            Pushed::Applied => Ok(()),
            _ if self.remote.list(&[&name]).await?.get(&name) == Some(head) => Ok(()),
            Pushed::Rejected(words) => Err(Stop::failed(ledger::REJECTED, words, "")),
            Pushed::Mismatch => Err(Stop::failed("git", format!("{name} could not be written"), "")),
        };
        self.shop.patiently(push).await?;
        say_kept(self.shop, issue, &name);
        Ok(())
    }
}

fn say_kept(shop: &Shop<'_>, issue: IssueNumber, archive: &str) {
    shop.say(issue, &format!("work is kept: git fetch origin {archive}"));
}

/// Submits the run. `read` is a fresh read, if there is one, which spares the first try its own.
pub async fn submit(
    shop: &Shop<'_>,
    hold: Hold,
    mut read: Option<(Project, Case)>,
    description: &Description,
) -> Result<Submitted, Stop> {
    shop.patiently(async || match read.take() {
        Some((project, case)) => submit::submit_case(shop.swarm, project, case, hold, description).await,
        None => submit::submit(shop.swarm, hold, description).await,
    })
    .await
}

/// Gives the claim up. One that is gone already needs nothing.
pub async fn release(shop: &Shop<'_>, hold: Hold, ending: &Ending) {
    match shop.patiently(async || worker::release(shop.swarm, hold, ending).await).await {
        Ok(released) => {
            released.archived.iter().for_each(|name| say_kept(shop, hold.issue, name));
            let handoff = released.settled.and_then(|settled| settled.handoff);
            handoff.iter().for_each(|cause| shop.say(hold.issue, &format!("needs a person: {cause}")));
        }
        Err(stop) if stop.exit == Exit::Superseded => {}
        Err(stop) => shop.say(hold.issue, &format!("could not be released, and will be reaped: {stop}")),
    }
}

pub fn ending(spends_attempt: bool, cause: &Stop) -> Ending {
    Ending { spends_attempt, note: Some(cause.to_string()), handoff: None }
}

/// Removes the worktree if its work is `saved`, and otherwise says where it is.
pub async fn leave(shop: &Shop<'_>, desk: Desk, saved: Result<(), Stop>) {
    let Err(stop) = saved else { return desk.clear(shop.checkout).await };
    let words =
        format!("work could not be saved on the remote, and is kept in {}: {stop}", desk.note.worktree.display());
    process::log(&desk.note.log, &format!("swarm: {words}"));
    shop.say(desk.note.issue, &words);
    shop.kept.borrow_mut().push(desk.note.worktree.clone());
}
