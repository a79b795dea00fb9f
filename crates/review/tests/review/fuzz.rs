//! Seeded noise through every parser of text that other people control.

use fastrand::Rng;
use swarm_model::{Config, PullRequest, Record, ReviewState, marker, text};
use swarm_review::verdict::{Event, Verdict, findings};
use swarm_review::{Outcome, Profiles, gather};

use crate::facts::*;
use crate::verdict::event;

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
