//! Seeded noise through every parser of text that other people control.

use fastrand::Rng;
use swarm_claims::approval::{self, Approval};
use swarm_model::{Config, Issue, IssueNumber, PullRequest, Record, ReviewState, Timestamp, marker, text};
use swarm_review::verdict::{Content, Event, ReviewRecord, Verdict, findings};
use swarm_review::{Outcome, Profiles, gather};

use crate::facts::*;
use crate::verdict::event;
use crate::world::World;

const ROUNDS: usize = 500;
const PIECES: [&str; 32] = [
    "\n",
    "\r\n",
    "\r",
    " ",
    "`",
    "```",
    "~~~",
    "@",
    "@bot",
    "\u{200b}",
    "\u{feff}",
    "é",
    "🔴",
    "\0",
    "-->",
    "<!--",
    "- ",
    "# ",
    "[major]",
    "[nit]",
    "a.rs:1",
    ":99999999999",
    "\"",
    "'",
    "\\",
    "{",
    "}",
    "(",
    "*",
    "markdown",
    "#7",
    "word",
];

fn noise(rng: &mut Rng) -> String {
    (0..rng.usize(..24)).map(|_| PIECES[rng.usize(..PIECES.len())]).collect()
}

/// `text` with a short stretch replaced by one piece of noise.
fn damage(rng: &mut Rng, text: &str) -> String {
    let mut chars: Vec<char> = text.chars().collect();
    let start = rng.usize(..chars.len());
    let end = chars.len().min(start + rng.usize(..4));
    chars.splice(start..end, PIECES[rng.usize(..PIECES.len())].chars());
    chars.into_iter().collect()
}

#[test]
fn a_verdict_comes_back_whole_and_summons_nobody() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..ROUNDS {
        let (body, event) =
            (noise(&mut rng), Event { path: noise(&mut rng), ..event(Verdict::RequestChanges, "b", None) });
        let written = event.write(&body).unwrap();
        assert!(written.split('@').skip(1).all(|rest| rest.starts_with('\u{200b}')), "{written:?}");
        let expected = Some((event, text::unix_lines(&body).trim().to_owned()));
        assert_eq!(Event::read(&written), expected);
        assert_eq!(Event::read(written.replace('\n', "\r\n").trim_end()), expected);
        assert_eq!(findings(&body), findings(&text::unix_lines(&body).replace('\n', "\r\n")));
        let damaged = Event::read(&damage(&mut rng, &written));
        assert!(damaged.is_none_or(|(event, _)| event.verdict == Verdict::RequestChanges));
    }
}

#[test]
fn markers_and_records_hold_any_text() {
    let mut rng = Rng::with_seed(2);
    for _ in 0..ROUNDS {
        let data = noise(&mut rng);
        assert_eq!(marker::read("kind", &(marker::write("kind", &data) + &noise(&mut rng))), Some(data.clone()));
        let record = Record { note: Some(data), ..Record::default() };
        assert_eq!(Record::decode(&record.encode()).unwrap(), record);
        if let Ok(read) = Record::decode(&damage(&mut rng, &record.encode())) {
            assert_eq!(
                (read.state, read.generation, read.counters),
                (record.state, record.generation, record.counters)
            );
        }
    }
}

#[test]
fn noise_from_a_bot_is_never_a_pass() {
    let (mut rng, profiles) = (Rng::with_seed(3), profiles(EVERY_PRESET));
    let logins = [
        "coderabbitai",
        "chatgpt-codex-connector",
        "copilot-pull-request-reviewer",
        "greptile-apps",
        "claude",
        "cursor",
    ];
    for login in logins.iter().cycle().take(ROUNDS).map(|login| format!("{login}[bot]")) {
        let inline = noise(&mut rng);
        let inline: &[&str] = if rng.bool() { &[&inline] } else { &[] };
        let reviews = vec![review(&login, ReviewState::Commented, &noise(&mut rng), inline)];
        let pr = PullRequest { reviews, comments: vec![comment(&login, &noise(&mut rng))], ..pull_request() };
        let outcomes: Vec<_> = gather(&pr, &Record::default(), &profiles).iter().map(|found| found.outcome).collect();
        assert_eq!(outcomes, vec![Outcome::Blocking; inline.len()]);
    }
}

#[test]
fn a_verdict_file_comes_back_whole_and_a_damaged_one_keeps_its_head() {
    let mut rng = Rng::with_seed(5);
    let Event { head, reviewer, .. } = event(Verdict::Approve, "b", None);
    for _ in 0..ROUNDS {
        let content =
            Content::new(IssueNumber(7), head.clone(), reviewer.clone(), &[noise(&mut rng)], &noise(&mut rng));
        let record = ReviewRecord { cycle: 1, saved_at: Timestamp(1), content };
        assert_eq!(ReviewRecord::decode(&record.encode()).as_ref(), Some(&record));
        let damaged = ReviewRecord::decode(&damage(&mut rng, &record.encode()));
        assert!(damaged.is_none_or(|damaged| damaged.content.head == head));
    }
}

#[test]
fn no_noise_makes_an_approval_of_a_quoted_marker_or_unmakes_a_plain_one() {
    let (mut rng, mut repo, mut issue) = (Rng::with_seed(6), World::submitted().repo, Issue::default());
    repo.config.approvers.push("boss".into());
    let marker = approval::comment(&issue);
    let mut approves = |body: String| {
        issue.comments = vec![comment("boss", &body)];
        approval::of(&repo, &issue) == Approval::Current
    };
    for _ in 0..ROUNDS {
        let words = text::unix_lines(&format!("{}{marker}{}", noise(&mut rng), noise(&mut rng)));
        assert!(!approves(format!("> {}", words.replace('\n', "\n> "))), "{words:?}");
        let fence = "~".repeat(100);
        assert!(!approves(format!("{fence}\n{words}\n{fence}")), "{words:?}");
        assert!(approves(format!("{marker}\n{words}")), "{words:?}");
    }
}

#[test]
fn a_damaged_configuration_loads_or_names_a_line_that_it_has() {
    let mut rng = Rng::with_seed(7);
    let good = "approvers = ['boss']\nstale_after = '45m'\npr_title = '{title} ({number})'\n[numbers]\nadr = 'docs/adr'\n\
                [run]\nslots = 4\ntime_limit = '20m'\n[agents.a]\ncommand = ['a', '-p']";
    Config::parse(good).unwrap();
    for _ in 0..ROUNDS {
        let once = damage(&mut rng, good);
        let damaged = damage(&mut rng, &once);
        if let Err(error) = Config::parse(&damaged) {
            assert!(error.line <= Some(damaged.split('\n').count()) && !error.message.is_empty(), "{damaged:?}");
        }
    }
}

#[test]
fn a_damaged_profile_loads_or_names_the_file() {
    let mut rng = Rng::with_seed(4);
    let good = "[profiles.acme]\nlogin = 'acme[bot]'\nfloor = 'high'\nclean = 'all (good|fine)'\n\
                commit = 'at ([0-9a-f]+)'\nseverities = [{ name = 'high', pattern = '\\[high\\]' }]";
    let mut loaded = 0;
    for _ in 0..ROUNDS {
        match Config::parse(&damage(&mut rng, good)).and_then(|config| Profiles::load(&config)) {
            Ok(profiles) => {
                let reviews = vec![review("acme[bot]", ReviewState::Commented, "", &[&noise(&mut rng)])];
                let found = gather(&PullRequest { reviews, ..pull_request() }, &Record::default(), &profiles);
                assert!(found.iter().all(|found| found.outcome == Outcome::Blocking));
                loaded += 1;
            }
            Err(error) => assert!(error.to_string().starts_with(".github/swarm.toml")),
        }
    }
    assert!(loaded > ROUNDS / 10);
}
