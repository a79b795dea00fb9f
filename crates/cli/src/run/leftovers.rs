//! Clearing up after a launcher that was killed, or that could not save a worktree.

use swarm_git::Git;
use swarm_model::{Purpose, Stop};

use super::desk::Desk;
use super::process;
use super::save::{self, Saver};
use super::shop::Shop;

/// Stops the run's agent, saves its work, and frees its issue. As with a reaped run, that is one failed attempt.
pub async fn recover(shop: &Shop<'_>, desk: Desk) {
    let cause = Stop::failed("abandoned", "its launcher ended in mid-run", "");
    shop.say(desk.note.issue, &format!("generation {} was left behind by an earlier launcher", desk.note.generation));
    process::stop_orphans(&desk).await;
    let saved = save_work(shop, &desk).await;
    save::release(shop, desk.hold(), &save::ending(desk.note.began, &cause)).await;
    save::leave(shop, desk, saved).await;
}

async fn save_work(shop: &Shop<'_>, desk: &Desk) -> Result<(), Stop> {
    let note = &desk.note;
    if !note.began || note.purpose == Purpose::Review || !note.worktree.exists() {
        return Ok(());
    }
    let git = Git::discover(&note.worktree).await?.filter(|git| git.common_dir() == shop.checkout.common_dir());
    let git = git.ok_or_else(|| Stop::failed("git", "it is no longer a worktree of this checkout", ""))?;
    let mut saver = Saver::new(shop, git, note);
    let Some(head) = saver.commit_rest(&format!("Unfinished work on issue {}", note.issue), false).await? else {
        return Ok(());
    };
    match saver.push_final(&head).await {
        Ok(_) => Ok(()),
        Err(_) => saver.archive(&head).await,
    }
}
