//! Counting review rounds, and telling whether a block has had its amend.

use swarm_model::{Generation, PullRequest, Purpose, Record, Run, Sha, State, distinct};

use crate::{Evidence, Outcome};

/// The heads that drew blocking findings. Dismissing a review lifts its block, and refunds nothing.
pub fn blocked_heads(evidence: &[Evidence]) -> Vec<&Sha> {
    distinct(evidence.iter().filter(|it| it.outcome == Outcome::Blocking).map(|it| &it.head))
}

/// The rounds spent since the last resume.
pub fn rounds(pr: &PullRequest, record: &Record, evidence: &[Evidence]) -> u32 {
    let forgiven = record.resumed.iter().flat_map(|resumed| &resumed.rounds);
    let round = |head| trace(pr, record, head, &|run| is_dead(record, run));
    let forgiven: Vec<_> = forgiven.map(round).collect();
    distinct(blocked_heads(evidence).into_iter().map(round).filter(|round| !forgiven.contains(round))).len() as u32
}

/// Whether the head is still the work that was blocked at `blocked`: only repairs and dead runs lie between.
pub(crate) fn is_unanswered(pr: &PullRequest, record: &Record, blocked: &Sha) -> bool {
    let work = |head| trace(pr, record, head, &|run| is_dead(record, run) || run.purpose == Purpose::Repair);
    work(blocked) == work(&pr.head)
}

/// What counts as one piece of work: a run with all its heads, or a head that no run wrote.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Work<'a> {
    Run(Generation),
    Head(&'a Sha),
}

/// The work that `head` belongs to. A run that is `transparent` belongs to the work that it started from.
fn trace<'a>(pr: &PullRequest, record: &'a Record, mut head: &'a Sha, transparent: &dyn Fn(&Run) -> bool) -> Work<'a> {
    for run in record.runs.iter().rev().filter(|run| run.purpose != Purpose::Review) {
        if wrote(pr, record, run, head) {
            if run.purpose == Purpose::Build || !transparent(run) {
                return Work::Run(run.generation);
            }
            head = &run.from;
        }
    }
    Work::Head(head)
}

fn is_current(record: &Record, run: &Run) -> bool {
    record.state == State::Working && run.generation == record.generation
}

fn is_dead(record: &Record, run: &Run) -> bool {
    !run.answered && !is_current(record, run)
}

/// The ledger knows only fenced pushes; a plain one shows as a commit between the run's first and last.
fn wrote(pr: &PullRequest, record: &Record, run: &Run, head: &Sha) -> bool {
    let position = |commit: &Sha| pr.commits.iter().position(|listed| listed == commit);
    let last = if is_current(record, run) { Some(&pr.head) } else { run.heads.last() };
    let between =
        position(head).is_some_and(|at| position(&run.from) < Some(at) && Some(at) <= last.and_then(position));
    *head != run.from && (run.heads.contains(head) || between)
}
