//! A line for each event on stderr and, on a terminal, a live table under them.

use std::cell::{Cell, RefCell};
use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use anstyle::Style;
use swarm_model::{Span, text};

use super::seat::Seat;
use crate::context::variable;
use crate::output;

const ERASE_BELOW: &str = "\x1b[J";
/// A wrapped row would take two lines, and the cursor would not find its way back.
const NO_WRAP: (&str, &str) = ("\x1b[?7l", "\x1b[?7h");

pub struct Display {
    is_live: Cell<bool>,
    table: RefCell<Vec<String>>,
}

impl Display {
    pub fn new() -> Self {
        let is_live = io::stderr().is_terminal() && variable("TERM").is_none_or(|term| term != "dumb");
        Self { is_live: Cell::new(is_live), table: RefCell::default() }
    }

    pub fn is_live(&self) -> bool {
        self.is_live.get()
    }

    pub fn say(&self, words: &str) {
        if self.is_live() { self.draw(&format!("{}\n", output::inert(words))) } else { output::note(words) }
    }

    pub fn show<'s>(&self, seats: impl Iterator<Item = &'s Seat>, slots: usize, footer: &str) {
        let mut seats: Vec<&Seat> = seats.collect();
        seats.sort_by_key(|seat| (!seat.fills_slot.get(), seat.slot));
        let width = seats.iter().map(|seat| seat.agent.as_str().len()).fold("AGENT".len(), usize::max);
        let row = |[slot, issue, purpose, agent, time, state, title]: [&str; 7]| {
            format!("{slot:>4}  {issue:<6} {purpose:<7}  {agent:<width$}  {time:>7}  {state:<9}  {title}")
        };
        let style = |style: Style, words: String| match variable("NO_COLOR") {
            Some(_) => words,
            None => format!("{style}{words}{style:#}"),
        };
        let mut table = vec![String::new()];
        if !seats.is_empty() {
            table
                .push(style(Style::new().bold(), row(["SLOT", "ISSUE", "PURPOSE", "AGENT", "TIME", "STATE", "TITLE"])));
        }
        let height = terminal_size::terminal_size_of(io::stderr()).map_or(24, |(_, height)| usize::from(height.0));
        table.extend(seats.iter().take(height.saturating_sub(4)).map(|seat| {
            let slot = if seat.fills_slot.get() { seat.slot.to_string() } else { String::new() };
            let (issue, purpose, time) =
                (format!("#{}", seat.issue), seat.purpose.to_string(), clock(seat.since.elapsed()));
            row([&slot, &issue, &purpose, seat.agent.as_str(), &time, seat.phase.get(), &text::line(&seat.title, 60)])
        }));
        let busy = seats.iter().filter(|seat| seat.fills_slot.get()).count();
        table.push(style(Style::new().dimmed(), format!("{busy} of {slots} slots busy, {footer}")));
        if self.table.replace(table) != *self.table.borrow() {
            self.draw("");
        }
    }

    /// Removes the table for good.
    pub fn close(&self) {
        if self.is_live.replace(false) {
            self.table.take();
            self.draw("");
        }
    }

    /// The cursor rests at the table's top, so whatever is printed next takes its place.
    fn draw(&self, above: &str) {
        let table = self.table.borrow();
        let back = if table.len() > 1 { format!("\x1b[{}A", table.len() - 1) } else { String::new() };
        let frame = format!("\r{ERASE_BELOW}{above}{}{}{}\r{back}", NO_WRAP.0, table.join("\n"), NO_WRAP.1);
        let _ = io::stderr().write_all(frame.as_bytes());
    }
}

fn clock(elapsed: Duration) -> String {
    format!("{}:{:02}", elapsed.as_secs() / 60, elapsed.as_secs() % 60)
}

/// A duration as people say it, in whole seconds.
pub fn spoken(duration: Duration) -> Span {
    Span(duration.as_secs_f64().ceil() as u64)
}
