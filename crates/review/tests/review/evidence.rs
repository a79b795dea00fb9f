//! Whose word counts, and for which head.

use swarm_model::ReviewState::{Approved, ChangesRequested, Commented, Pending};
use swarm_model::{Config, PullRequest, Record, Review, Timestamp};
use swarm_review::Outcome::{Blocking, Clean};
use swarm_review::{Profiles, Request, gather};

use crate::facts::*;

const CODEX: &str = "chatgpt-codex-connector[bot]";
const P1: &str = "![P1 Badge](x) Bound the loop";
const P3: &str = "![P3 Badge](x) Rename it";

fn clean_at(id: &str) -> swarm_model::Comment {
    comment(CODEX, &format!("Codex Review: Didn't find any major issues.\n\n**Reviewed commit:** `{id}`"))
}

#[test]
fn only_a_writers_submitted_verdict_counts() {
    assert_eq!(outcomes(&[review("ana", Approved, "", &["typo"])], &[]), [(Clean, sha(HEAD))]);
    let ignored = [
        review("outsider", Approved, "", &[]),
        review("outsider", ChangesRequested, "no", &[]),
        review("ana", Commented, "LGTM", &["why?"]),
        review("ana", Pending, "", &["why?"]),
        Review { author: None, ..review("ana", Approved, "", &[]) },
        Review { author_can_push: true, ..review("github-actions[bot]", Approved, "", &[]) },
    ];
    assert_eq!(outcomes(&ignored, &[]), []);
}

#[test]
fn a_request_for_changes_gathers_its_authors_comments_on_that_head() {
    let mut earlier = review("ana", Commented, "", &["on the old head"]);
    earlier.comments[0].original_commit = Some(sha(OLD));
    let reviews = [
        earlier,
        review("ana", Commented, "", &["single"]),
        review("bo", Commented, "", &["by another"]),
        review("ana", ChangesRequested, "body\r\nmore", &["inline"]),
    ];
    let found = evidence(&reviews, &[]);
    let texts: Vec<&str> = found[0].blocking.iter().map(|finding| finding.text.as_str()).collect();
    assert_eq!(texts, ["body\nmore", "single", "inline"]);
}

#[test]
fn a_review_belongs_to_the_head_that_it_read() {
    let mut moved = review(CODEX, Commented, "", &[P1]);
    moved.comments[0].original_commit = Some(sha(OLD));
    assert_eq!(outcomes(&[moved], &[]), [(Blocking, sha(OLD))]);
    assert_eq!(outcomes(&[review(CODEX, Commented, "Reviewed commit: aaaaaaa", &[P3])], &[]), [(Clean, sha(OLD))]);
    assert_eq!(outcomes(&[], &[clean_at("AAAAAAAAAA")]), [(Clean, sha(OLD))]);
}

#[test]
fn a_commit_that_cannot_be_found_passes_nothing_and_still_blocks() {
    assert_eq!(outcomes(&[], &[clean_at("ccccccc"), clean_at("bbb")]), []);
    let body = "Reviewed commit: ccccccc";
    assert_eq!(outcomes(&[review(CODEX, Commented, body, &[P3])], &[]), []);
    assert_eq!(outcomes(&[review(CODEX, Commented, body, &[P1])], &[]), [(Blocking, sha(HEAD))]);
}

#[test]
fn a_reply_is_neither_a_round_nor_a_pass() {
    for text in [P1, P3] {
        let mut reply = review(CODEX, Commented, "", &[text]);
        reply.comments[0].is_reply = true;
        assert_eq!(outcomes(&[reply], &[]), []);
    }
}

#[test]
fn a_clean_summary_hides_no_finding_on_the_same_head() {
    for at in [5, 50] {
        let findings = Review { submitted_at: Some(Timestamp(at)), ..review(CODEX, Commented, "", &[P1]) };
        assert_eq!(outcomes(&[findings], &[clean_at("bbbbbbb")]), [(Blocking, sha(HEAD))]);
    }
    let taken_back = [review(CODEX, ChangesRequested, "", &[P1]), review(CODEX, Approved, "", &[])];
    assert_eq!(outcomes(&taken_back, &[]), [(Blocking, sha(HEAD)), (Clean, sha(HEAD))]);
}

#[test]
fn an_edit_makes_no_pass_and_lowers_no_severity() {
    let edited = swarm_model::Comment { edited_by_other: true, ..clean_at("bbbbbbb") };
    assert_eq!(outcomes(&[], &[edited]), []);
    let mut lowered = review(CODEX, Commented, "", &[P3]);
    lowered.comments[0].edited_by_other = true;
    assert_eq!(outcomes(&[lowered], &[]), [(Blocking, sha(HEAD))]);
    let emptied = Review { edited_by_other: true, ..review(CODEX, Commented, "", &[]) };
    assert_eq!(outcomes(&[emptied], &[clean_at("bbbbbbb")]), []);
}

#[test]
fn a_bot_counts_only_when_configured_and_only_as_an_app() {
    let count = |config, login| {
        let pr = PullRequest { reviews: vec![review(login, Commented, "", &[P1])], ..pull_request() };
        gather(&pr, &Record::default(), &profiles(config)).len()
    };
    assert_eq!(count("", CODEX), 0);
    assert_eq!(count("[profiles.Codex]", CODEX), 1);
    assert_eq!(count("reviewers = ['codex']", "chatgpt-codex-connector"), 0);
}

#[test]
fn a_table_changes_only_the_keys_that_it_gives() {
    let profiles = profiles("[profiles.codex]\nfloor = 'P3'\n[profiles.copilot]\nrequest = '/review'");
    let pr = PullRequest { reviews: vec![review(CODEX, Commented, "", &[P3])], ..pull_request() };
    assert_eq!(gather(&pr, &Record::default(), &profiles)[0].blocking[0].severity.as_deref(), Some("p3"));
    assert_eq!(profiles.request("codex"), Some(Request::Comment("@codex review".into())));
    assert_eq!(profiles.request("copilot"), Some(Request::Comment("/review".into())));
    assert_eq!(profiles.trusted().collect::<Vec<_>>(), ["codex", "copilot"]);
}

#[test]
fn a_mistake_in_a_profile_is_named() {
    for (config, expected) in [
        ("reviewers = ['coderabit']", "the nearest is `coderabbit`"),
        ("[profiles.acme]", "needs a `login`"),
        ("[profiles.peer]", "that name is taken"),
        ("[profiles.codex]\nfloor = 'p11'", "the nearest is `p1`"),
        ("[profiles.codex]\nclean = '('", "`profiles.codex.clean` is not a regular expression"),
        ("[profiles.codex]\nclean = 'ok|'", "matches even empty text"),
        ("[profiles.codex]\ncommit = 'at \\w+'", "has no group"),
    ] {
        let error = Profiles::load(&Config::parse(config).unwrap()).unwrap_err().to_string();
        assert!(error.contains(expected), "{config}: {error}");
    }
}
