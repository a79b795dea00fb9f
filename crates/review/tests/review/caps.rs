//! The round cap is two refusals, and each must hold with the other taken away.

use swarm_model::{Purpose, labels};
use swarm_review::Outcome::{Blocking, Clean};
use swarm_review::Step;

use crate::world::{World, person};

/// How many amends a reviewer who objects to every push can buy from a worker who always asks.
fn amends(mut may_start: impl FnMut(&mut World) -> bool) -> usize {
    let mut world = World::submitted();
    let attempt = |_: &u32| {
        world.review(person("ana"), Blocking);
        may_start(&mut world) && world.work(Purpose::Amend, true).is_ok()
    };
    (0..16).filter(attempt).count()
}

#[test]
fn triage_alone_stops_at_one_amend() {
    let count = amends(|world| {
        // With no counter and no label, `take` refuses nothing.
        world.case.record.counters.amends = 0;
        assert!(world.clone().take(Purpose::Amend, "ada").is_ok());
        world.decide().step == Step::Amend
    });
    assert_eq!(count, 1);
}

#[test]
fn take_alone_stops_at_one_amend_by_the_ledger() {
    let count = amends(|world| {
        world.label(labels::NEEDS_AMEND);
        true
    });
    assert_eq!(count, 1);
}

#[test]
fn take_alone_stops_at_one_amend_by_the_round_labels() {
    let count = amends(|world| {
        world.case.record.counters.amends = 0;
        world.triage();
        let lift = labels::LabelChange { add: Vec::new(), remove: vec![labels::HUMAN.into()] };
        world.case.issue.labels.apply(&lift, &world.repo.labels);
        world.label(labels::NEEDS_AMEND);
        true
    });
    assert_eq!(count, 1);
}

#[test]
fn the_heads_of_one_run_are_one_round() {
    let mut world = World::submitted();
    world.take(Purpose::Repair, "ada").unwrap();
    for _ in 0..3 {
        world.push(true);
        world.review(person("ana"), Blocking);
    }
    world.submit().unwrap();
    let plan = world.decide();
    assert_eq!((plan.rounds, plan.step), (1, Step::Amend));
}

#[test]
fn an_amend_that_dies_after_a_push_spends_no_round() {
    let mut world = World::submitted();
    world.review(person("ana"), Blocking);
    world.take(Purpose::Amend, "ada").unwrap();
    world.push(true);
    world.review(person("ana"), Blocking);
    world.die();
    let plan = world.decide();
    assert_eq!((plan.rounds, plan.step), (1, Step::Amend));
    world.work(Purpose::Amend, true).unwrap();
    world.review(person("ana"), Clean);
    assert_eq!(world.decide().step, Step::Merge);
}
