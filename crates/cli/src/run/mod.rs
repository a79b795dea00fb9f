//! The launcher. [`scheduler`] decides what starts, [`lookout`] what to read again, and [`worker`] sees one run through.

pub mod agents;
mod answer;
pub mod brief;
mod crew;
mod desk;
mod display;
mod environment;
mod leftovers;
mod lookout;
mod process;
mod rests;
mod retry;
mod review;
mod save;
mod scheduler;
mod seat;
mod shop;
mod summary;
mod worker;

use std::collections::BTreeSet;
use std::rc::Rc;
use std::time::Duration;

use swarm_github::Pulse;
use swarm_model::{IssueNumber, Stop, distinct};
use swarm_ops::board::{Board, Reading};
use swarm_ops::plan::{self, Agenda};

use self::brief::Briefs;
use self::display::Display;
use self::lookout::Lookout;
use self::scheduler::Scheduler;
use self::shop::Shop;
pub use self::shop::time_limit;
use self::summary::Summary;
use crate::arguments::Numbered;
use crate::commands::run::Args;
use crate::context::Context;
use crate::output;

/// GitHub's hourly limits reset within this, and a launcher waits them out.
const LONGEST_RATE_LIMIT: Duration = Duration::from_secs(65 * 60);
/// How often the first read is tried. A wrong address should be an error soon, and a blip should be none.
const FIRST_READS: u32 = 3;

fn only(args: &Args) -> Vec<IssueNumber> {
    distinct(args.issues.iter().map(Numbered::issue))
}

/// The plan that a launch would start with. It needs no checkout and no agent.
pub async fn preview(args: &Args, context: &Context) -> Result<Agenda, Stop> {
    let swarm = context.connect(&args.issues).await?;
    let (board, agenda) = plan::plan(&swarm, &only(args)).await?;
    let repo = &board.project.repo;
    Briefs::load(&swarm.github, repo).await?;
    shop::time_limit(args.time_limit, &repo.config)?;
    match agents::choose(&repo.config, &args.agents, &args.command, context.git().await?) {
        Ok(agents) => output::note(&format!("Agents: {}.", agents::names(&agents))),
        Err(stop) => output::note(&format!("A real run would not start: {stop}. {}", stop.reason.next)),
    }
    Ok(agenda)
}

pub async fn launch(args: &Args, context: &Context) -> Result<Summary, Stop> {
    context.checkout().await?;
    let display = Rc::new(Display::new());
    let mut swarm = context.connect(&args.issues).await?;
    let listener = Rc::clone(&display);
    swarm.github.client = swarm.github.client.on_wait(move |words| listener.say(words));
    swarm.github.client.set_longest_wait(LONGEST_RATE_LIMIT);
    swarm.can_review.set(true);

    let only = only(args);
    let first_read = async || -> Result<(Pulse, Reading), Stop> {
        // The pulse comes first, so that whatever changes during the read shows in the next one.
        let (pulse, _) = swarm.github.pulse(&Pulse::default(), &BTreeSet::new()).await?;
        Ok((pulse, Board::read(&swarm, &only).await?))
    };
    let tries = if args.watch { u32::MAX } else { FIRST_READS };
    // Later on, a wrong certificate may be a network's passing fault. At the start it is a setting to mend.
    let unless_untrusted = async || match first_read().await {
        Err(stop) if stop.reason.code == "certificate" => Ok(Err(stop)),
        read => read.map(Ok),
    };
    let (pulse, reading) = retry::up_to(tries, &display, unless_untrusted).await??;
    let board = Board::empty(&reading);
    let shop = Shop::open(args, context, &swarm, &board.project.repo, &display).await?;
    let lookout = Lookout::new(pulse, only, args.poll);
    Scheduler::new(&shop, args, board, lookout).run(reading).await
}
