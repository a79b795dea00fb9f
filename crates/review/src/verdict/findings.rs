//! The findings in a verdict's body: a Markdown list whose items read `- [major] src/retry.rs:12: what is wrong`.

use std::sync::LazyLock;

use regex_lite::Regex;
use swarm_model::text;

use crate::Finding;

const BELOW_FLOOR: [&str; 2] = ["minor", "nit"];

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

static ITEM: LazyLock<Regex> = LazyLock::new(|| regex(r"^(?:[-*+]|\d{1,9}[.)])\s+"));
static HEADING: LazyLock<Regex> = LazyLock::new(|| regex(r"^#{1,6}\s+"));
/// The word needs brackets, emphasis or a colon: "Minor versions are dropped" names no severity.
static SEVERITY: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?i)^[*_`\[(]*\s*(blocker|major|minor|nit)\s*[*_`\]):][*_\]):]*(?:\s+[-–—:]\s)?\s*"));
static PLACE: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"^(?:`([^`]+):(\d+)(?:-\d+)?`|([^\s`:]+):(\d+)(?:-\d+)?|`?([^\s`:]*[./][^\s`:]+)`?:)(?::|\s+[-–—])?(?:\s+|$)",
    )
});

/// Whether it is at or above the floor. One with no severity is.
pub fn blocks(finding: &Finding) -> bool {
    !finding.severity.as_deref().is_some_and(|severity| BELOW_FLOOR.contains(&severity))
}

/// Every top-level list item, and every other line that starts with a severity, with the lines that follow it.
pub fn findings(body: &str) -> Vec<Finding> {
    let body = text::unix_lines(body.trim_start_matches('\u{feff}'));
    let mut findings: Vec<Finding> = Vec::new();
    // The indentation of the finding that is being read, and whether it is a list item.
    let mut open: Option<(usize, bool)> = None;
    let mut fence: Option<&str> = None;
    for line in body.lines() {
        let trimmed = line.trim_start();
        let in_code = fence.is_some();
        fence = fence_after(fence, trimmed);
        if !in_code {
            let indent = line.len() - trimmed.len();
            let (item, heading) = (ITEM.find(trimmed), HEADING.find(trimmed));
            let finding = start(&trimmed[item.or(heading).map_or(0, |mark| mark.end())..]);
            let nested = open.is_some_and(|(outer, is_item)| indent > outer + 1 || !is_item);
            if finding.severity.is_some() || (item.is_some() && !nested) {
                // What is listed under a finding that costs nothing must not vanish with it.
                open = Some((indent, item.is_some() || !blocks(&finding)));
                findings.push(finding);
                continue;
            }
            if heading.is_some() {
                open = None;
            }
        }
        if let Some(finding) = findings.last_mut().filter(|_| open.is_some()) {
            finding.text.extend(["\n", line]);
        }
    }
    for finding in &mut findings {
        finding.text = finding.text.trim().into();
    }
    findings
}

/// The fence of the code block that is open after `line`.
fn fence_after<'a>(open: Option<&'a str>, line: &'a str) -> Option<&'a str> {
    let mark = line.chars().next().filter(|c| matches!(c, '`' | '~'));
    let rest = mark.map_or(line, |mark| line.trim_start_matches(mark));
    let run = &line[..line.len() - rest.len()];
    match open {
        Some(fence) if run.starts_with(fence) && rest.trim().is_empty() => None,
        None if run.len() >= 3 && !rest.contains('`') => Some(run),
        _ => open,
    }
}

fn start(line: &str) -> Finding {
    let label = SEVERITY.captures(line);
    let rest = &line[label.as_ref().map_or(0, |label| label[0].len())..];
    let place = PLACE.captures(rest);
    let mut parts = place.iter().flat_map(|place| place.iter().skip(1).flatten());
    Finding {
        severity: label.map(|label| label[1].to_lowercase()),
        path: parts.next().map(|path| path.as_str().into()),
        line: parts.next().and_then(|line| line.as_str().parse().ok()),
        text: rest[place.as_ref().map_or(0, |place| place[0].len())..].into(),
    }
}
