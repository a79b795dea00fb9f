//! Small pull requests to decide about.

use swarm_model::*;
use swarm_review::{Evidence, Outcome, Profiles, gather};

/// The commit whose id is `byte`, twenty times over.
pub fn sha(byte: u8) -> Sha {
    format!("{byte:02x}").repeat(20).parse().unwrap()
}

pub const OLD: u8 = 0xaa;
pub const HEAD: u8 = 0xbb;

pub fn pull_request() -> PullRequest {
    PullRequest {
        id: "PR".into(),
        number: PrNumber(8),
        title: "Add retry".into(),
        state: PrState::Open,
        draft: false,
        author: Some(Actor::parse("agent")),
        created_at: Timestamp(0),
        from_fork: false,
        head_branch: "agent/issue-7".into(),
        head: sha(HEAD),
        base_branch: "main".into(),
        base: sha(0),
        rules: BranchRules::default(),
        mergeable: Mergeable::Mergeable,
        merge_state: MergeState::Clean,
        awaits_approval: false,
        auto_merge_armed: false,
        in_merge_queue: false,
        dequeued_at: Vec::new(),
        changes_github_dir: false,
        commits: vec![sha(OLD), sha(HEAD)],
        checks: Vec::new(),
        reviews: Vec::new(),
        comments: Vec::new(),
    }
}

/// A review of the head, with one inline comment for each of `inline`.
pub fn review(login: &str, state: ReviewState, body: &str, inline: &[&str]) -> Review {
    let comment = |body: &&str| InlineComment {
        body: (*body).into(),
        path: "src/retry.rs".into(),
        line: Some(12),
        original_commit: Some(sha(HEAD)),
        ..InlineComment::default()
    };
    let author = Actor::parse(login);
    Review {
        author_can_push: !author.bot && login != "outsider",
        author: Some(author),
        edited_by_other: false,
        state,
        dismissed: false,
        body: body.into(),
        commit: Some(sha(HEAD)),
        submitted_at: Some(Timestamp(10)),
        comments: inline.iter().map(comment).collect(),
    }
}

pub fn comment(login: &str, body: &str) -> Comment {
    Comment { author: Some(Actor::parse(login)), body: body.into(), updated_at: Timestamp(20), ..Comment::default() }
}

pub fn check(name: &str, source: &str, state: CheckState, description: &str) -> Check {
    Check {
        name: name.into(),
        state,
        at: Some(Timestamp(30)),
        id: Some(1),
        source: Some(source.into()),
        app_id: None,
        workflow: None,
        event: None,
        description: description.into(),
        url: None,
    }
}

pub fn profiles(config: &str) -> Profiles {
    Profiles::load(&Config::parse(config).unwrap()).unwrap()
}

pub const EVERY_PRESET: &str = r#"reviewers = ["coderabbit", "codex", "copilot", "greptile", "claude", "bugbot"]"#;

/// The evidence in these reviews and comments, with every preset trusted.
pub fn evidence(reviews: &[Review], comments: &[Comment]) -> Vec<Evidence> {
    let pr = PullRequest { reviews: reviews.into(), comments: comments.into(), ..pull_request() };
    gather(&pr, &Record::default(), &profiles(EVERY_PRESET))
}

pub fn outcomes(reviews: &[Review], comments: &[Comment]) -> Vec<(Outcome, Sha)> {
    evidence(reviews, comments).into_iter().map(|found| (found.outcome, found.head)).collect()
}
