//! The verdict event: its text, and when it is believed.

use swarm_model::{Actor, Generation, PullRequest, Purpose, Record, Review, ReviewState, Run};
use swarm_review::Outcome::{self, Blocking, Clean};
use swarm_review::gather;
use swarm_review::verdict::{Event, Verdict, findings};

use crate::facts::*;

pub fn event(verdict: Verdict, reviewer: &str, generation: Option<u32>) -> Event {
    Event {
        verdict,
        reviewer: reviewer.parse().unwrap(),
        head: sha(HEAD),
        cycle: 1,
        path: "reviews/issue-7/review-cycle-1.md".into(),
        commit: sha(1),
        generation: generation.map(Generation),
    }
}

fn posted(login: &str, event: &Event, body: &str) -> Review {
    review(login, ReviewState::Commented, &event.write(body).unwrap(), &[])
}

/// `ada` built the head in generation 1, died reviewing it in 2, and reviews it in 3.
fn judge(review: Review) -> Option<Outcome> {
    let run = |generation, purpose, heads| Run {
        generation: Generation(generation),
        purpose,
        agent: "ada".parse().unwrap(),
        from: sha(0),
        heads,
        answered: true,
    };
    let runs = vec![run(1, Purpose::Build, vec![sha(HEAD)]), run(3, Purpose::Review, vec![])];
    let record = Record { generation: Generation(3), runs, ..Record::default() };
    let pr = PullRequest { reviews: vec![review], author: Some(Actor::parse("ours[bot]")), ..pull_request() };
    gather(&pr, &record, &profiles("")).first().map(|found| found.outcome)
}

#[test]
fn the_author_is_never_the_reviewer_but_a_fresh_run_may_be() {
    for (reviewer, generation, trusted) in [
        ("bea", None, true),
        ("ada", None, false),
        ("bea", Some(1), false),
        ("ada", Some(2), true),
        ("ada", Some(3), true),
        ("ada", Some(4), false),
    ] {
        let outcome = judge(posted("agent", &event(Verdict::Approve, reviewer, generation), ""));
        assert_eq!(outcome, trusted.then_some(Clean), "{reviewer} {generation:?}");
    }
}

#[test]
fn only_a_writers_own_unedited_words_approve() {
    let approve = event(Verdict::Approve, "bea", None);
    assert_eq!(judge(posted("ours[bot]", &approve, "")), Some(Clean));
    assert_eq!(judge(posted("other[bot]", &approve, "")), None);
    assert_eq!(judge(posted("outsider", &approve, "")), None);
    assert_eq!(judge(Review { edited_by_other: true, ..posted("agent", &approve, "") }), None);
    let text = approve.write("").unwrap();
    for body in [format!("> {text}"), text.replace("\"version\":1", "\"version\":2")] {
        assert_eq!(judge(review("agent", ReviewState::Commented, &body, &[])), None);
    }
}

#[test]
fn the_verdict_decides_and_the_floor_applies() {
    for (verdict, body, outcome) in [
        (Verdict::Approve, "- [blocker] it leaks", Clean),
        (Verdict::RequestChanges, "It leaks.", Blocking),
        (Verdict::RequestChanges, "", Blocking),
        (Verdict::RequestChanges, "- [nit] a\n- [minor] b", Clean),
        (Verdict::RequestChanges, "- [nit] a\n- [critical] b", Blocking),
        (Verdict::RequestChanges, "- [nit] a\n  - [major] b", Blocking),
        (Verdict::RequestChanges, "- Minor versions are dropped", Blocking),
    ] {
        assert_eq!(judge(posted("agent", &event(verdict, "bea", None), body)), Some(outcome), "{body}");
    }
    let lowered = posted("agent", &event(Verdict::RequestChanges, "bea", None), "- [nit] a");
    assert_eq!(judge(Review { edited_by_other: true, ..lowered }), Some(Blocking));
}

#[test]
fn findings_are_read_as_people_type_them() {
    for body in [
        "- [major] src/a.rs:12: It leaks",
        "\u{feff}* **MAJOR** `src/a.rs:12` It leaks\r\n",
        "1. Major: src/a.rs:12-14 — It leaks",
        "Intro\n\n### [Major] `src/a.rs:12`\n\nIt leaks\n\n## Summary\nDone",
    ] {
        let [found] = &findings(body)[..] else { panic!("not one finding: {body}") };
        let read = (found.severity.as_deref(), found.path.as_deref(), found.line, found.text.as_str());
        assert_eq!(read, (Some("major"), Some("src/a.rs"), Some(12), "It leaks"), "{body}");
    }
    let text = "Use:\n```diff\n- old\n# comment\n```\n  - because";
    assert_eq!(findings(&format!("- [blocker] {text}\n- [nit] b"))[0].text, text);
}

#[test]
fn a_review_that_github_would_refuse_is_not_cut_short() {
    let event = event(Verdict::RequestChanges, "bea", None);
    assert!(event.write(&"é".repeat(64_000)).is_ok());
    assert!(event.write(&"@".repeat(33_000)).unwrap_err().to_string().contains("shorten"));
}
