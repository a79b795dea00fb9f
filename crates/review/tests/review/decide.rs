//! Corners of the decision that the walk's dimensions leave out.

use swarm_model::CheckState::{self, Failed, Passed, Skipped};
use swarm_model::{BranchRules, Check, GATE, Purpose, labels};
use swarm_review::Outcome::{Blocking, Clean};
use swarm_review::{Checks, Step};

use crate::facts::{check, profiles};
use crate::world::{World, peer, person, required};

fn is_green(requires: &[&str], checks: &[(&str, CheckState)]) -> bool {
    let run =
        |(id, (name, state)): (usize, &(&str, _))| Check { id: Some(id as u64), ..check(name, "app", *state, "") };
    let checks: Vec<Check> = checks.iter().enumerate().map(run).collect();
    let rules = BranchRules { required_checks: required(requires), ..BranchRules::default() };
    Checks::of(&checks, &rules, &profiles(""), true).green
}

#[test]
fn green() {
    assert!(is_green(&["ci"], &[("ci", Failed), ("ci", Passed), ("optional", Failed)]));
    assert!(is_green(&[GATE], &[("ci", Passed), ("CodeRabbit", Failed), ("scope-guard", Failed)]));
    assert!(!is_green(&["ci"], &[("other", Passed)]));
    assert!(!is_green(&[], &[("ci", Skipped), ("CodeRabbit", Passed)]));
}

#[test]
fn requiring_only_our_jobs_or_a_bots_leaves_every_check_counting() {
    for name in ["scope-guard", "CodeRabbit"] {
        assert!(is_green(&[GATE, name], &[(name, Passed), ("ci", Passed)]));
        assert!(!is_green(&[GATE, name], &[(name, Passed), ("ci", Failed)]));
        assert!(!is_green(&[GATE, name], &[(name, Failed), ("ci", Passed)]));
        assert!(!is_green(&[GATE, name], &[(name, Passed)]));
    }
}

#[test]
fn a_late_clean_review_of_an_older_head_lifts_no_block() {
    let mut world = World::submitted();
    let older = world.pr.head.clone();
    world.work(Purpose::Repair, true).unwrap();
    world.review(person("ana"), Clean);
    world.review(peer("bea"), Blocking);
    world.review(peer("bea"), Clean);
    world.evidence[2].head = older;
    assert_eq!(world.decide().step, Step::Amend);
}

#[test]
fn a_dismissal_lifts_the_block_and_refunds_nothing() {
    let mut world = World::submitted();
    world.review(peer("bea"), Blocking);
    world.review(person("ana"), Clean);
    world.evidence[0].dismissed = true;
    let plan = world.decide();
    assert_eq!((plan.step, plan.rounds), (Step::Merge, 1));
}

#[test]
fn high_risk_takes_two_reviewers_and_a_list_takes_every_leg() {
    let mut risky = World::submitted();
    risky.label(labels::RISK_HIGH);
    let mut listed = World::submitted();
    listed.repo.config.reviewers = vec!["person".into(), "peer".into()];
    for mut world in [risky, listed] {
        for (reviewer, open) in [(person("ana"), false), (person("ana"), false), (peer("bea"), true)] {
            world.review(reviewer, Clean);
            assert_eq!(world.decide().gate.open, open);
        }
    }
}
