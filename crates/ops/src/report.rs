//! One result, shown as JSON, as text or as Markdown.

use serde::Serialize;
use serde_json::{Value, json};
use swarm_model::{Exit, Stop, text};

/// The version of every JSON object that Swarm prints.
const VERSION: u32 = 1;

/// The result of an operation that ran to its end. It serialises as an object.
pub trait Report: Serialize {
    /// Plain lines. The front end makes them safe for where they go.
    fn text(&self) -> String;

    fn markdown(&self) -> String {
        self.text().lines().map(text::prose).collect::<Vec<_>>().join("\\\n")
    }

    /// Set if some of the work failed, or a limit was passed, though there is still something to report.
    fn stop(&self) -> Option<Stop> {
        None
    }
}

/// An operation's ending in every form.
pub struct Rendered {
    pub json: Value,
    /// The report alone; empty if there is none.
    pub text: String,
    /// The report and the stop.
    pub markdown: String,
    pub stop: Option<Stop>,
}

impl Rendered {
    pub fn new(result: Result<impl Report, Stop>, dry_run: bool) -> Self {
        match result {
            Ok(report) => Self::assemble(json!(report), report.text(), report.markdown(), report.stop(), dry_run),
            Err(stop) => Self::stopped(stop, dry_run),
        }
    }

    pub fn stopped(stop: Stop, dry_run: bool) -> Self {
        Self::assemble(json!({}), String::new(), String::new(), Some(stop), dry_run)
    }

    fn assemble(json: Value, text: String, mut markdown: String, stop: Option<Stop>, dry_run: bool) -> Self {
        if let Some(Stop { reason, .. }) = &stop {
            markdown += &format!("\n\n**{}** {}", text::prose(&format!("{reason}.")), text::prose(&reason.next));
        }
        if dry_run {
            markdown = format!("*Dry run: nothing was written.*\n\n{markdown}");
        }
        let mut rendered = Self { json, text, markdown, stop };
        rendered.json["version"] = json!(VERSION);
        rendered.json["outcome"] = json!(rendered.exit());
        rendered.json["dry_run"] = json!(dry_run);
        if let Some(stop) = &rendered.stop {
            rendered.json["error"] = json!(stop);
        }
        rendered
    }

    pub fn exit(&self) -> Exit {
        self.stop.as_ref().map_or(Exit::Done, |stop| stop.exit)
    }
}
