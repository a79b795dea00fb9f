//! Log lines in which nobody's text can be a workflow command.

use swarm_model::text::without_workflow_commands;

#[derive(Clone, Copy)]
pub enum Level {
    Notice,
    Warning,
    Error,
}

/// `text` as plain lines.
pub fn lines(text: &str) -> String {
    without_workflow_commands(text).lines().map(|line| format!("{line}\n")).collect()
}

/// A message that also shows on the run's page and the pull request's checks.
pub fn annotation(level: Level, message: &str) -> String {
    let level = match level {
        Level::Notice => "notice",
        Level::Warning => "warning",
        Level::Error => "error",
    };
    let data = without_workflow_commands(message.trim_end()).replace('%', "%25").replace('\n', "%0A");
    format!("::{level}::{data}\n")
}

#[cfg(test)]
mod tests {
    use wasm_bindgen_test::wasm_bindgen_test;

    use super::*;

    #[wasm_bindgen_test]
    fn ordinary_text_is_unchanged() {
        assert_eq!(lines("#7 uses std::fs [ok]\r\n  café"), "#7 uses std::fs [ok]\n  café\n");
    }

    #[wasm_bindgen_test]
    fn no_line_starts_a_command() {
        assert_eq!(lines("a\r \t::add-mask::x\n\u{200b}:\u{200b}:b"), "a\n>  \t::add-mask::x\n> \u{200b}:\u{200b}:b\n");
    }

    #[wasm_bindgen_test]
    fn the_legacy_form_is_broken_up_anywhere() {
        assert_eq!(lines("a ###[error]b #\u{200b}#[c]"), "a ### [error]b #\u{200b}# [c]\n");
    }

    #[wasm_bindgen_test]
    fn an_annotation_is_one_line() {
        assert_eq!(annotation(Level::Error, "5%0A\r\n::x:: ##[y]\n"), "::error::5%250A%0A> ::x:: ## [y]\n");
    }
}
