//! Each preset against text in its bot's layouts. The samples are made up; only the markers are the vendors'.

use swarm_model::{CheckState, PullRequest, Record, ReviewState};
use swarm_review::Outcome::{self, Blocking, Clean, OutOfQuota};
use swarm_review::gather;

use crate::facts::*;

const CODERABBIT: &str = "coderabbitai[bot]";
const CODEX: &str = "chatgpt-codex-connector[bot]";
const COPILOT: &str = "copilot-pull-request-reviewer[bot]";
const GREPTILE: &str = "greptile-apps[bot]";
const CLAUDE: &str = "claude[bot]";
const BUGBOT: &str = "cursor[bot]";

#[test]
fn inline_severities() {
    let picture = "<!-- coderabbit-ai-generated:v1 -->\n\n**<picture><img src=\"i.svg\"></picture>";
    for (login, text, severity, outcome) in [
        (CODERABBIT, "_⚠️ Potential issue_ | _🟠 Major_\n\nNot _🟡 Minor_ at all", Some("major"), Blocking),
        (CODERABBIT, "**Stability** | **Quick win** | **🔴 Critical**", Some("critical"), Blocking),
        (CODERABBIT, &format!("{picture} Minor** · Style\r\n\r\nNo major change"), Some("minor"), Clean),
        (CODERABBIT, "_🧹 Nitpick_ | _🔵 Trivial_", Some("trivial"), Clean),
        (CODERABBIT, "A new layout, and a minor worry", None, Blocking),
        (CODEX, "**<sub><sub>![P1 Badge](https://x/P1)</sub></sub> Bound it**", Some("p1"), Blocking),
        (CODEX, "**<sub><sub>![P2 Badge](https://x/P2)</sub></sub> Not a P0**", Some("p2"), Clean),
        (GREPTILE, "<a href=\"#\"><img alt=\"P0\" src=\"x\"></a> Leak", Some("p0"), Blocking),
        (GREPTILE, "<img alt=\"P2\" src=\"x\"> Name", Some("p2"), Clean),
        (CLAUDE, "🔴 **Important**: it never ends", Some("important"), Blocking),
        (CLAUDE, "🟣 **Pre-existing**: not this change", Some("pre-existing"), Clean),
        (BUGBOT, "### Loop\n\n**Medium Severity**\n\nIt never ends", Some("medium"), Blocking),
        (BUGBOT, "### Name\n\n**Low Severity**", Some("low"), Clean),
        (COPILOT, "This could overflow", None, Blocking),
    ] {
        let found = evidence(&[review(login, ReviewState::Commented, "", &[text])], &[]).remove(0);
        let finding = found.blocking.iter().chain(&found.minor).next().unwrap();
        assert_eq!((finding.severity.as_deref(), found.outcome), (severity, outcome), "{text}");
    }
}

#[test]
fn a_severity_kept_outside_the_text() {
    for (severity, outcome) in [("LOW", Clean), ("MEDIUM", Blocking), ("NEW_KIND", Blocking)] {
        let mut review = review(COPILOT, ReviewState::Commented, "### 🟡 Changes recommended", &["Rename it"]);
        review.comments[0].severity = Some(severity.into());
        assert_eq!(outcomes(&[review], &[]), [(outcome, sha(HEAD))]);
    }
}

#[test]
fn review_bodies() {
    let outside = "**Actionable comments posted: 0**\n> <summary>⚠️ Outside diff range comments (1)</summary>\n> `3`:";
    let overview = "<!-- ccr-overview-v2 -->\n## Copilot review overview\n\n###";
    for (login, body, outcome) in [
        (CODERABBIT, "**Actionable comments posted: 0**", Some(Clean)),
        (CODERABBIT, "**Actionable comments posted: 2**", Some(Blocking)),
        (CODERABBIT, "<details>\n<summary>🧹 Nitpick comments (2)</summary>", Some(Clean)),
        (CODERABBIT, &format!("{outside} _🟡 Minor_ and _🟠 Major_"), Some(Blocking)),
        (CODERABBIT, &format!("{outside} _🟡 Minor_"), Some(Clean)),
        (COPILOT, "Copilot reviewed 2 out of 2 changed files and generated no new comments.", Some(Clean)),
        (COPILOT, &format!("{overview} 🟢 Approval recommended\n\n**Findings:** None"), Some(Clean)),
        (COPILOT, &format!("{overview} 🟡 Changes recommended\n\n**Findings:** None"), Some(Blocking)),
        (
            COPILOT,
            &format!("{overview} 🔵 Needs a closer look\n**Findings:** None\nPreviously missed (1)"),
            Some(Blocking),
        ),
        (COPILOT, &format!("{overview} 🔵 Needs a closer look"), None),
        (COPILOT, "Copilot wasn't able to review any files in this pull request.", Some(Clean)),
        (COPILOT, "Copilot wasn't able to review any files in this pull request. Limits were exceeded.", None),
        (COPILOT, "Copilot was unable to review this pull request: the quota is used up.", Some(OutOfQuota)),
        (BUGBOT, "<!-- BUGBOT_REVIEW -->\n✅ Bugbot reviewed your changes and found no new issues!", Some(Clean)),
        (BUGBOT, "<!-- BUGBOT_REVIEW -->\nBugbot found 2 potential issues.", Some(Blocking)),
        (CODEX, "### 💡 Codex Review\n\n**<sub>![P1 Badge](x)</sub> Bound it**", Some(Blocking)),
        (CODEX, "Something new", None),
    ] {
        let expected: Vec<_> = outcome.map(|outcome| (outcome, sha(HEAD))).into_iter().collect();
        assert_eq!(outcomes(&[review(login, ReviewState::Commented, body, &[])], &[]), expected, "{body}");
    }
}

#[test]
fn summary_comments() {
    let (base, old, head) = (sha(0), sha(OLD), sha(HEAD));
    let recent =
        format!("<!-- recent_review_start -->\nNo actionable comments were generated.\nbetween {base} and {old}.");
    let last = format!("Last reviewed commit: [\"deadbeef01\"](https://github.com/o/r/commit/{old})");
    for (login, body, expected) in [
        (CODERABBIT, recent.as_str(), Some((Clean, OLD))),
        (CODERABBIT, &format!("Queued: between {old} and {head}.\n{recent}"), Some((Clean, OLD))),
        (CODERABBIT, &format!("<!-- review in progress by coderabbit.ai -->\n{recent}"), None),
        (CODERABBIT, &format!("## Review limit reached\n{recent}"), Some((OutOfQuota, HEAD))),
        (CODERABBIT, &format!("No files to review between {old} and {head}."), Some((Clean, HEAD))),
        (CODERABBIT, "No actionable comments were generated.", None),
        (CODEX, "Codex Review: Didn’t find any major issues.\n**Reviewed commit:** `aaaaaaaaaa`", Some((Clean, OLD))),
        (CODEX, "You have reached your Codex usage limits.", Some((OutOfQuota, HEAD))),
        (GREPTILE, &format!("<h3>Confidence Score: 5/5</h3>\n{last}"), Some((Clean, OLD))),
        (GREPTILE, "Confidence Score: 4/5\n<sub>Last reviewed commit: bbbbbbb</sub>", Some((Clean, HEAD))),
        (GREPTILE, &format!("Confidence Score: 5/5\n- <img alt=\"P1\"> Leak\n{last}"), Some((Blocking, OLD))),
        (GREPTILE, &format!("Confidence Score: 2/5\n{last}"), Some((Blocking, OLD))),
    ] {
        let expected: Vec<_> = expected.map(|(outcome, head)| (outcome, sha(head))).into_iter().collect();
        assert_eq!(outcomes(&[], &[comment(login, body)]), expected, "{body}");
    }
}

#[test]
fn checks() {
    let read = |name, source, state, text: &str| -> Vec<Outcome> {
        let pr = PullRequest { checks: vec![check(name, source, state, text)], ..pull_request() };
        assert!(profiles("").owns_check(&pr.checks[0]));
        gather(&pr, &Record::default(), &profiles(EVERY_PRESET)).iter().map(|found| found.outcome).collect()
    };
    let counts = |normal| format!("<!-- bughunter-severity: {{\"normal\": {normal}, \"nit\": 1}} -->");
    let name = "Claude Code Review";
    assert_eq!(read(name, "claude", CheckState::Skipped, &counts(0)), [Clean]);
    assert_eq!(read(name, "claude", CheckState::Skipped, &format!("🟡 a\n{}", counts(10))), [Blocking]);
    assert_eq!(read(name, "claude", CheckState::Pending, &counts(0)), []);
    assert_eq!(read(name, "github-actions", CheckState::Passed, &counts(0)), []);
    assert_eq!(read("CodeRabbit", "coderabbitai", CheckState::Passed, "Review completed"), []);
    assert_eq!(read("CodeRabbit", "coderabbitai", CheckState::Passed, "Review rate limited"), [OutOfQuota]);
}
