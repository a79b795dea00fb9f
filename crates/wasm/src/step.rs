//! The runner's side of one step: its inputs and event, and its log, outputs and summary.

use std::fmt::Display;
use std::str::FromStr;

use serde_json::Value;
use swarm_model::{PrNumber, Stop};

use crate::host::Host;
use crate::log::{self, Level};

/// The runner refuses a larger summary whole.
const MAX_SUMMARY_BYTES: usize = 1 << 20;

#[derive(Clone)]
pub struct Step {
    pub host: Host,
}

/// What started the workflow.
pub struct Event {
    pub name: String,
    pub payload: Value,
}

impl Event {
    /// The pull request that the event is about. In a comment's event it goes by the name of an issue.
    pub fn pull(&self) -> Option<PrNumber> {
        let issue = &self.payload["issue"];
        let pull = if issue["pull_request"].is_object() { issue } else { &self.payload["pull_request"] };
        pull["number"].as_u64()?.try_into().ok().map(PrNumber)
    }
}

impl Step {
    /// An input, or `None` if it was left out.
    pub fn input<T: FromStr<Err: Display>>(&self, name: &str) -> Result<Option<T>, Stop> {
        let value = self.host.variable(&format!("INPUT_{}", name.to_ascii_uppercase()));
        value.map(|text| text.parse().map_err(|error| bad_input(name, &format!("is wrong: {error}")))).transpose()
    }

    /// Anything but true or false is refused: a misspelt `dry-run` must not write.
    pub fn flag(&self, name: &str) -> Result<bool, Stop> {
        let Some(text) = self.input::<String>(name)? else { return Ok(false) };
        text.to_ascii_lowercase().parse().map_err(|_| bad_input(name, &format!("is {text:?}, not true or false")))
    }

    /// The `pr` input, as `7` or `#7`.
    pub fn pull_input(&self) -> Result<Option<PrNumber>, Stop> {
        let Some(text) = self.input::<String>("pr")? else { return Ok(None) };
        let number = text.trim_start_matches('#').parse().ok().filter(|&number| number > 0).map(PrNumber);
        number.map(Some).ok_or_else(|| bad_input("pr", &format!("is {text:?}, not a pull request's number")))
    }

    pub fn event(&self) -> Result<Event, Stop> {
        let name = self.host.variable("GITHUB_EVENT_NAME").unwrap_or_default();
        let Some(path) = self.host.variable("GITHUB_EVENT_PATH") else {
            return Ok(Event { name, payload: Value::Null });
        };
        let unreadable = |cause: String| {
            Stop::usage("bad_event", format!("cannot read the event in {path}: {cause}"), "Check GITHUB_EVENT_PATH.")
        };
        let text = self.host.read(&path).map_err(|error| unreadable(error.message().into()))?;
        let payload = serde_json::from_slice(text.trim_start_matches('\u{feff}').as_bytes());
        Ok(Event { name, payload: payload.map_err(|error| unreadable(error.to_string()))? })
    }

    pub fn log(&self, text: &str) {
        self.host.print(&log::lines(text));
    }

    pub fn annotate(&self, level: Level, message: &str) {
        self.host.print(&log::annotation(level, message));
    }

    /// Each output takes one line, so no value can end early and define another. Null is the empty string.
    pub fn set_outputs(&self, outputs: &[(&str, Value)]) -> Result<(), String> {
        let line = |(name, value): &(&str, Value)| match value {
            Value::Null => format!("{name}=\n"),
            Value::String(text) if !text.contains(['\r', '\n']) => format!("{name}={text}\n"),
            json => format!("{name}={json}\n"),
        };
        self.append("GITHUB_OUTPUT", &outputs.iter().map(line).collect::<String>())
    }

    pub fn summarize(&self, markdown: &str) -> Result<(), String> {
        const CUT: &str = "\n\n*The summary is cut short here. The step's log has the rest.*";
        let kept = &markdown[..markdown.floor_char_boundary(MAX_SUMMARY_BYTES - CUT.len() - 1)];
        let notice = if kept.len() < markdown.len() { CUT } else { "" };
        self.append("GITHUB_STEP_SUMMARY", &format!("{}{notice}\n", kept.trim_end()))
    }

    /// Outside a runner the variable is unset, and there is nobody to tell.
    fn append(&self, variable: &str, text: &str) -> Result<(), String> {
        let Some(path) = self.host.variable(variable) else { return Ok(()) };
        self.host.append(&path, text).map_err(|error| format!("cannot write to {variable}: {}", error.message()))
    }
}

fn bad_input(name: &str, problem: &str) -> Stop {
    Stop::usage("bad_input", format!("the `{name}` input {problem}"), "Correct it under `with:` in the workflow.")
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use wasm_bindgen::JsCast;
    use wasm_bindgen_test::wasm_bindgen_test;

    use super::*;

    /// A step whose host keeps its files in memory.
    fn step(env: Value) -> Step {
        let source = format!(
            "const env = {{ GITHUB_OUTPUT: 'output', GITHUB_STEP_SUMMARY: 'summary', ...{env} }}, files = {{}};
             return {{
               env: (name) => env[name],
               read: (path) => files[path],
               append: (path, text) => (files[path] = (files[path] ?? '') + text),
             }};"
        );
        let host = js_sys::Function::new_no_args(&source).call0(&wasm_bindgen::JsValue::NULL).unwrap();
        Step { host: host.unchecked_into() }
    }

    #[wasm_bindgen_test]
    fn a_flag_is_true_or_false_in_any_case_and_nothing_else() {
        let flag = |text: &str| step(json!({ "INPUT_DRY-RUN": text })).flag("dry-run");
        assert_eq!([flag(" True\r\n"), flag("FALSE"), flag("")], [Ok(true), Ok(false), Ok(false)]);
        assert_eq!(flag("ture").unwrap_err().to_string(), "the `dry-run` input is \"ture\", not true or false");
    }

    #[wasm_bindgen_test]
    fn a_pull_request_is_a_number() {
        let pull = |text: &str| step(json!({ "INPUT_PR": text })).pull_input();
        assert_eq!([pull("7"), pull("#7 "), pull(" ")], [Ok(Some(PrNumber(7))), Ok(Some(PrNumber(7))), Ok(None)]);
        assert!(["0", "-1", "seven", "99999999999"].into_iter().all(|text| pull(text).is_err()));
    }

    #[wasm_bindgen_test]
    fn no_value_can_define_another_output() {
        let step = step(json!({}));
        step.set_outputs(&[("a", json!("x\nb=1")), ("c", Value::Null), ("d", json!("y")), ("e", json!([1]))]).unwrap();
        assert_eq!(step.host.read("output").unwrap(), "a=\"x\\nb=1\"\nc=\nd=y\ne=[1]\n");
    }

    #[wasm_bindgen_test]
    fn a_long_summary_is_cut_to_what_the_runner_takes() {
        let step = step(json!({}));
        step.summarize(&"é".repeat(MAX_SUMMARY_BYTES)).unwrap();
        let summary = step.host.read("summary").unwrap();
        assert!(summary.len() <= MAX_SUMMARY_BYTES && summary.starts_with('é') && summary.contains("cut short"));
    }
}
