//! What blocks what, as a Mermaid flowchart.

use std::collections::HashMap;

use swarm_model::{BlockerState, text};

use super::Status;

/// More cannot be read, and Mermaid refuses a very large graph.
const MAX_EDGES: usize = 100;

/// Empty if nothing is blocked.
pub fn mermaid(status: &Status) -> String {
    let edges: Vec<_> =
        status.dependencies.iter().flat_map(|it| it.blocked_by.iter().map(move |by| (by, &it.subject))).collect();
    if edges.is_empty() {
        return String::new();
    }
    let subjects = (status.queue.iter().map(|it| &it.subject))
        .chain(status.claims.iter().map(|it| &it.subject))
        .chain(status.pulls.iter().map(|it| &it.subject))
        .chain(status.needs_person.iter().map(|it| &it.subject));
    let titles: HashMap<_, _> = subjects.map(|it| (format!("#{}", it.issue), it.title.as_str())).collect();

    let mut ids = HashMap::new();
    let mut node = |name: String| {
        let (fresh, words) = (ids.len(), format!("{name} {}", titles.get(&name).unwrap_or(&"")));
        match *ids.entry(name).or_insert(fresh) {
            id if id == fresh => format!("n{id}[\"{}\"]", escape(&text::line(&words, 40))),
            id => format!("n{id}"),
        }
    };
    let mut page = String::from("\n### What blocks what\n\n```mermaid\nflowchart LR\n");
    for (blocker, blocked) in edges.iter().take(MAX_EDGES) {
        let from = node(format!("{}#{}", blocker.repository.as_deref().unwrap_or_default(), blocker.number));
        let arrow = if blocker.state == BlockerState::NotPlanned { "-. not planned .->" } else { "-->" };
        page += &format!("  {from} {arrow} {}\n", node(format!("#{}", blocked.issue)));
    }
    page += "```\n";
    if edges.len() > MAX_EDGES {
        page += &format!("\nThese are the first {MAX_EDGES} of {} dependencies.\n", edges.len());
    }
    page
}

/// Mermaid reads `#35;` as a character, so no punctuation is left to be read as syntax.
fn escape(label: &str) -> String {
    label.chars().map(|c| if c.is_ascii_punctuation() { format!("#{};", u32::from(c)) } else { c.into() }).collect()
}
