//! The end of a peer review run: its answer becomes a verdict on the head that it was given.

use swarm_model::Stop;
use swarm_ops::Report;
use swarm_ops::submit::Description;
use swarm_review::verdict::Verdict;

use super::desk::Desk;
use super::save;
use super::seat::Seat;
use super::shop::Shop;
use crate::verdict::{self, Review};

/// Saves the verdict, and then submits the run. Both are safe to repeat.
pub async fn deliver(
    shop: &Shop<'_>,
    seat: &Seat,
    desk: &Desk,
    (verdict, body): (Verdict, String),
) -> Result<(), Stop> {
    let (swarm, hold) = (shop.swarm, desk.hold());
    let review = Review {
        verdict,
        reviewer: seat.agent.clone(),
        head: desk.note.start.clone(),
        generation: Some(hold.generation),
        body,
        files: Vec::new(),
        local_only: false,
    };
    let record = async || {
        let _turn = shop.delivering.lock().await;
        let (mut project, mut case) = swarm.held_case(hold).await?;
        swarm.check_before_writing(&mut project, &mut case, hold).await?;
        let saved = verdict::save(swarm, shop.checkout, &shop.remote, &project.repo, &case, &review).await?;
        saved.stop().map_or(Ok((project, case)), Err)
    };
    let read = shop.patiently(record).await?;
    let says = if verdict == Verdict::Approve { "approves" } else { "requests changes" };
    shop.say(hold.issue, &format!("review: {} {says}", seat.agent));
    save::submit(shop, hold, Some(read), &Description::default()).await.map(drop)
}
