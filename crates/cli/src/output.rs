//! Data goes to stdout and commentary to stderr. Nobody's text reaches either as a terminal escape or a workflow command.

use std::io::{self, Write};
use std::process::ExitCode;

use anstyle::{AnsiColor, Style};
use swarm_model::{Exit, Stop, text};
use swarm_ops::Rendered;

use crate::context::Context;

/// Text that is inert on a terminal, and in the log of an Actions runner.
pub fn inert(words: &str) -> String {
    if std::env::var_os("GITHUB_ACTIONS").is_some() {
        text::without_workflow_commands(words)
    } else {
        text::printable(words)
    }
}

/// Prints a result. A reader that has gone away, such as `head`, is no error.
pub fn print(words: &str) {
    print_styled(&inert(words));
}

/// The same for text that is inert already, apart from styles of our own. They are dropped where colour is off.
pub fn print_styled(styled: &str) {
    let _ = writeln!(anstream::stdout(), "{styled}");
}

/// Says something beside the result.
pub fn note(words: &str) {
    let _ = writeln!(io::stderr(), "{}", inert(words));
}

pub fn finish(rendered: &Rendered, context: &Context) -> ExitCode {
    if context.json {
        print_json(rendered);
    } else if !rendered.text.is_empty() {
        print(&rendered.text);
    }
    if let Some(stop) = &rendered.stop {
        explain(stop);
    } else if context.dry_run {
        note("Dry run: nothing was written.");
    }
    ExitCode::from(rendered.exit() as u8)
}

/// Shows help, or what is wrong with the arguments.
pub fn usage(error: &clap::Error) -> ExitCode {
    if !error.use_stderr() {
        let _ = error.print();
        return ExitCode::SUCCESS;
    }
    // It quotes the argument, which a script may have taken from anybody's text.
    note(error.to_string().trim_end());
    if std::env::args_os().take_while(|arg| arg != "--").any(|arg| arg == "--json") {
        let message = error.to_string();
        let message = message.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
        print_json(&Rendered::stopped(
            Stop::usage("bad_usage", text::line(message, 500), "See `swarm --help`."),
            false,
        ));
    }
    ExitCode::from(Exit::Usage as u8)
}

fn print_json(rendered: &Rendered) {
    let _ = writeln!(io::stdout(), "{}", text::inert_json(&rendered.json.to_string()));
}

fn explain(stop: &Stop) {
    let (label, color) = match stop.exit {
        Exit::Refused => ("refused", AnsiColor::Yellow),
        Exit::Lost => ("lost", AnsiColor::Yellow),
        Exit::Superseded => ("superseded", AnsiColor::Yellow),
        Exit::Busy => ("busy", AnsiColor::Yellow),
        Exit::Done | Exit::Failed | Exit::Usage => ("error", AnsiColor::Red),
    };
    let style = Style::new().bold().fg_color(Some(color.into()));
    let words = inert(format!("{}\n{}", stop.reason.message, stop.reason.next).trim_end());
    let _ = writeln!(anstream::stderr(), "{style}{label}:{style:#} {words}");
}
