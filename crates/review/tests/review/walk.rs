//! Every combination of facts, and every way that workers, reviewers, CI and time can answer the decision.
//!
//! The walk is a depth-first search that fails on a cycle and on a state with no move, so every path ends in a merge
//! or a hand-off. States that differ only in commit ids, generations and clock readings count as one.

use std::collections::{BTreeMap, HashMap};

use swarm_model::{CheckState, GATE, IssueNumber, MergeState, Mergeable, Purpose, State, caps, labels};
use swarm_review::Outcome::{Blocking, Clean, OutOfQuota};
use swarm_review::{Evidence, Plan, Step, Wanted, rounds};

use crate::world::{World, peer, person, required};

type Choice = fn(&mut World);

/// Evidence and rounds. They come first, because they need runs that the later choices would refuse.
const HISTORIES: &[Choice] = &[
    |_| {},
    |w| w.review(peer("bea"), OutOfQuota),
    |w| w.review(peer("bea"), Clean),
    |w| approved_then_repaired(w, true),
    |w| approved_then_repaired(w, false),
    |w| w.review(peer("bea"), Blocking),
    |w| {
        w.review(person("ana"), Clean);
        w.review(peer("bea"), Blocking);
    },
    amended,
    |w| {
        amended(w);
        w.review(peer("bea"), Clean);
    },
    |w| {
        amended(w);
        w.review(peer("bea"), Blocking);
    },
];
const COUNTERS: &[Choice] = &[
    |_| {},
    |w| w.case.record.counters.repairs = caps::REPAIRS,
    |w| w.case.record.counters.failures = caps::FAILURES - 1,
];
const LEDGERS: &[Choice] = &[
    |_| {},
    |w| w.take(Purpose::Review, "cy").unwrap(),
    // A branch and a pull request that were made by hand.
    |w| {
        w.case.record = swarm_model::Record { active_at: w.now, counters: w.case.record.counters, ..Default::default() }
    },
];
const ISSUES: &[Choice] = &[
    |_| {},
    |w| w.case.issue.open = false,
    |w| w.label("needs:design"),
    |w| w.case.issue.body = "edited".into(),
    |w| w.case.issue.comments.clear(),
    |w| w.repo.paused_by.push(IssueNumber(1)),
];
const RULES: &[Choice] = &[
    |_| {},
    |w| w.pr.rules.required_checks = required(&[GATE, "ci"]),
    |w| (w.pr.rules.required_checks, w.pr.awaits_approval) = (required(&[GATE, "ci"]), true),
];
const CHECKS: &[Choice] = &[
    |_| {},
    |w| w.settle(None, w.pr.mergeable),
    |w| w.settle(Some(CheckState::Pending), w.pr.mergeable),
    |w| w.settle(Some(CheckState::Failed), w.pr.mergeable),
];
const CONFLICTS: &[Choice] =
    &[|_| {}, |w| w.pr.mergeable = Mergeable::Conflicting, |w| w.pr.mergeable = Mergeable::Unknown];
const DRAFTS: &[Choice] = &[|_| {}, |w| w.pr.draft = true];
const CLOCKS: &[Choice] = &[|_| {}, World::idle];

fn approved_then_repaired(world: &mut World, material: bool) {
    world.review(peer("bea"), Clean);
    world.work(Purpose::Repair, material).unwrap();
}

fn amended(world: &mut World) {
    world.review(peer("bea"), Blocking);
    world.work(Purpose::Amend, true).unwrap();
}

fn last_words(world: &World) -> impl Iterator<Item = &Evidence> {
    let read = world.evidence.iter().filter(|it| it.outcome != OutOfQuota);
    read.map(|it| (&it.reviewer, it)).collect::<BTreeMap<_, _>>().into_values()
}

fn covers_head(world: &World, evidence: &Evidence) -> bool {
    evidence.head == world.pr.head || world.same_change.contains(&evidence.head)
}

/// What the gate promises, worked out without the code under test.
fn may_merge(world: &World) -> bool {
    let issue = &world.case.issue;
    world.ci() == Some(CheckState::Passed)
        && last_words(world).all(|it| it.outcome == Clean)
        && last_words(world).any(|it| covers_head(world, it))
        && world.case.record.state != State::Working
        && world.repo.paused_by.is_empty()
        && issue.open
        && issue.body.is_empty()
        && !issue.labels.has("needs:design")
        && !world.pr.draft
}

/// Everything about a state that its future depends on.
fn key(world: &World) -> Vec<u8> {
    let World { repo, case, pr, evidence, .. } = world;
    let (issue, record) = (&case.issue, &case.record);
    let answers = |purpose| record.answers(purpose, &pr.head).count() as u32;
    let last_amend = record.runs.iter().rfind(|run| run.purpose == Purpose::Amend && run.answered);
    let was_amended = |it: &Evidence| last_amend.is_some_and(|run| run.from >= it.head && !run.heads.is_empty());
    let counts = [
        record.state as u32,
        record.current_run().map_or(0, |run| run.purpose as u32),
        record.counters.amends,
        record.counters.repairs,
        record.counters.failures,
        answers(Purpose::Repair),
        answers(Purpose::Review),
        rounds(pr, record, evidence),
        pr.rules.required_checks.len() as u32,
        pr.mergeable as u32,
        world.ci().map_or(u32::MAX, |state| state as u32),
    ];
    let flags = [
        issue.open,
        issue.body.is_empty(),
        issue.comments.is_empty(),
        issue.labels.has("needs:design"),
        issue.labels.has(labels::CONFLICTED),
        repo.paused_by.is_empty(),
        record.handoff.is_some(),
        record.agent.as_ref().is_some_and(|agent| agent.as_str() == "cy"),
        evidence.last().is_some_and(|it| it.outcome == OutOfQuota),
        pr.awaits_approval,
        pr.draft,
        world.is_idle(),
    ];
    let words = last_words(world).flat_map(|it| {
        [
            it.reviewer == peer("bea"),
            it.outcome == Clean,
            covers_head(world, it),
            it.outcome == Blocking && was_amended(it),
        ]
    });
    counts.into_iter().map(|count| count as u8).chain(flags.into_iter().chain(words).map(u8::from)).collect()
}

/// The most amends, repairs and failed attempts on any path from a state.
type Spent = [u32; 3];
const NOTHING: Spent = [0; 3];

/// The states that can follow, each with what getting there costs.
fn moves(world: &World, plan: &Plan) -> Vec<(World, Spent)> {
    let mut moves = Vec::new();
    let mut add = |spent, change: &dyn Fn(&mut World)| {
        let mut next = world.clone();
        change(&mut next);
        moves.push((next, spent));
    };
    if let Some(run) = world.case.record.current_run() {
        let spent = [u32::from(run.purpose == Purpose::Amend), u32::from(run.purpose == Purpose::Repair), 0];
        let end = |w: &mut World| w.submit().unwrap_or_else(|_| w.die());
        add([0, 0, 1], &World::die);
        if run.purpose == Purpose::Review {
            for outcome in [Clean, Blocking] {
                add(NOTHING, &|w| {
                    w.review(peer("bea"), outcome);
                    end(w);
                });
            }
        } else {
            add(spent, &end);
            for (material, lives) in [(true, true), (false, true), (true, false)] {
                add(if lives { spent } else { [0, 0, 1] }, &|w| {
                    w.push(material);
                    if lives { end(w) } else { w.die() }
                });
            }
        }
        return moves;
    }
    if let Some(purpose) = plan.step.purpose() {
        let agent = if purpose == Purpose::Review { "bea" } else { "ada" };
        let is_taken = matches!(&plan.step, Step::Review(Wanted { peer: Some(seat), .. })
            if seat.returning.is_empty() && seat.taken.iter().any(|name| name.as_str() == agent));
        add(NOTHING, &|w| w.take(purpose, if is_taken { "di" } else { agent }).expect("take grants what triage asks"));
    }
    if !world.repo.paused_by.is_empty() {
        add(NOTHING, &|w| w.repo.paused_by.clear());
    } else if !matches!(plan.step, Step::Amend | Step::Repair) {
        add(NOTHING, &World::idle);
    }
    if world.pr.mergeable == Mergeable::Unknown {
        for mergeable in [Mergeable::Mergeable, Mergeable::Conflicting] {
            add(NOTHING, &|w| w.settle(w.ci(), mergeable));
        }
    } else if world.ci() == Some(CheckState::Pending) {
        for ci in [CheckState::Passed, CheckState::Failed] {
            add(NOTHING, &|w| w.settle(Some(ci), w.pr.mergeable));
        }
    }
    moves
}

#[derive(Default)]
struct Walk {
    /// `None` while a state is on the current path.
    seen: HashMap<Vec<u8>, Option<Spent>>,
    starts: usize,
    merges: usize,
    handoffs: usize,
}

impl Walk {
    fn combine(&mut self, world: &World, dimensions: &[&[Choice]]) {
        let Some((choices, rest)) = dimensions.split_first() else {
            let mut world = world.clone();
            world.follow_rules();
            let before = world.case.record.counters;
            let [amends, repairs, failures] = self.visit(world);
            assert!(before.amends + amends < caps::ROUNDS);
            assert!(before.repairs + repairs <= caps::REPAIRS && before.failures + failures <= caps::FAILURES);
            self.starts += 1;
            return;
        };
        for choose in *choices {
            let mut world = world.clone();
            choose(&mut world);
            self.combine(&world, rest);
        }
    }

    fn visit(&mut self, mut world: World) -> Spent {
        let key = key(&world);
        if let Some(seen) = self.seen.insert(key.clone(), None) {
            self.seen.insert(key, seen);
            return seen.unwrap_or_else(|| panic!("a loop: {world:#?}"));
        }
        let (plan, _) = world.triage();
        let (again, wrote) = world.triage();
        assert!(!wrote && (again.step == plan.step || plan.step.is_handed_off()), "unsettled: {world:#?}");
        assert_eq!(plan.gate.open, may_merge(&world), "{world:#?}");
        let next_steps = labels::NEXT_STEPS.iter().filter(|name| world.case.issue.labels.has(name)).count();
        assert!(next_steps <= usize::from(!plan.step.is_handed_off()), "{world:#?}");

        let mut most = NOTHING;
        if plan.step == Step::Merge {
            assert!(plan.gate.open && world.pr.merge_state != MergeState::Blocked, "{world:#?}");
            self.merges += 1;
        } else if plan.step.is_handed_off() {
            for purpose in [Purpose::Amend, Purpose::Repair, Purpose::Review] {
                assert!(world.take(purpose, "di").is_err(), "{world:#?}");
            }
            self.handoffs += 1;
        } else {
            let moves = moves(&world, &plan);
            assert!(!moves.is_empty(), "a dead end: {world:#?}");
            for (next, spent) in moves {
                let later = self.visit(next);
                most = std::array::from_fn(|kind| most[kind].max(spent[kind] + later[kind]));
            }
        }
        self.seen.insert(key, Some(most));
        most
    }
}

#[test]
#[allow(clippy::print_stdout)]
fn every_state_ends_in_a_safe_merge_or_a_hand_off_within_the_caps() {
    // No move changes the rules, so these walks share no state.
    let walk_under = |rules: &Choice| {
        let mut walk = Walk::default();
        let dimensions = [&[*rules], HISTORIES, COUNTERS, LEDGERS, ISSUES, CHECKS, CONFLICTS, DRAFTS, CLOCKS];
        walk.combine(&World::submitted(), &dimensions);
        [walk.starts, walk.seen.len(), walk.merges, walk.handoffs]
    };
    let totals: Vec<[usize; 4]> = std::thread::scope(|scope| {
        let threads: Vec<_> = RULES.iter().map(|rules| scope.spawn(move || walk_under(rules))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    let [starts, states, merges, handoffs] = std::array::from_fn(|at| totals.iter().map(|it| it[at]).sum::<usize>());
    assert!(merges > 0 && handoffs > 0);
    println!("{starts} starts, {states} states, {merges} merges, {handoffs} hand-offs");
}
