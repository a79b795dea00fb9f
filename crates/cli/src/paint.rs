//! Tables in colour and with links. Both are dropped when stdout is no terminal, or `NO_COLOR` is set.

use anstyle::{AnsiColor, Style};
use swarm_model::Stop;
use swarm_ops::sheet::{Cell, Sheet, Tone};
use swarm_ops::{Rendered, Report};

use crate::context::Context;
use crate::output;

/// Prints the report's tables in place of its plain text.
pub fn show<R: Report>(context: &Context, result: Result<R, Stop>, sheet: fn(&R) -> Sheet) -> Rendered {
    if let (Ok(report), false) = (&result, context.json) {
        let page = sheet(report).painted(&paint);
        if !page.is_empty() {
            output::print_styled(&page);
        }
    }
    Rendered { text: String::new(), ..context.render(result) }
}

/// The report with its Markdown in place of its plain text.
pub fn as_markdown(context: &Context, result: Result<impl Report, Stop>) -> Rendered {
    let text = result.as_ref().map(Report::markdown).unwrap_or_default();
    Rendered { text, ..context.render(result) }
}

fn paint(cell: &Cell) -> String {
    let style = match cell.tone {
        Tone::Plain if cell.link.is_some() => AnsiColor::Cyan.on_default(),
        Tone::Plain => Style::new(),
        Tone::Heading => Style::new().bold(),
        Tone::Quiet => Style::new().dimmed(),
        Tone::Good => AnsiColor::Green.on_default(),
        Tone::Warning => AnsiColor::Yellow.on_default(),
        Tone::Bad => AnsiColor::Red.on_default().bold(),
    };
    let words = output::inert(&cell.text);
    match &cell.link {
        _ if words.is_empty() => words,
        Some(url) => format!("\x1b]8;;{url}\x1b\\{style}{words}{style:#}\x1b]8;;\x1b\\"),
        None => format!("{style}{words}{style:#}"),
    }
}
