//! Reading TOML by way of JSON, whose deserializer the Actions have anyway and is a third of the size.

use serde::de::DeserializeOwned;
use serde_json::Value;
use toml::de::{DeTable, DeValue};

use super::{ConfigError, nearest};

pub fn from_toml<T: DeserializeOwned>(text: &str) -> Result<T, ConfigError> {
    let table = DeTable::parse(text).map_err(|error| locate(text, error.span().map(|it| it.start), error.message()))?;
    let mut json = Json { text: String::new(), origins: vec![0] };
    json.write(&DeValue::Table(table.into_inner())).map_err(|problem| locate(text, json.origin(None), problem))?;
    serde_json::from_slice(json.text.as_bytes()).map_err(|error| {
        let message = error.to_string();
        let message = message.rsplit_once(" at line ").map_or(&*message, |(message, _)| message);
        locate(text, json.origin(Some(error.line())), &name_nearest_key(message))
    })
}

/// Each key and each item of a list starts a line, so that an error's line leads back to the TOML.
struct Json {
    text: String,
    /// For each line, its offset in the TOML.
    origins: Vec<usize>,
}

impl Json {
    /// Without a `line`, that of the last one.
    fn origin(&self, line: Option<usize>) -> Option<usize> {
        self.origins.get(line.unwrap_or(self.origins.len()).checked_sub(1)?).copied()
    }

    fn start_entry(&mut self, index: usize, origin: usize) {
        self.text += if index == 0 { "\n" } else { ",\n" };
        self.origins.push(origin);
    }

    fn write_scalar(&mut self, value: impl Into<Value>) {
        self.text += &value.into().to_string();
    }

    fn write(&mut self, value: &DeValue) -> Result<(), &'static str> {
        match value {
            DeValue::String(text) => self.write_scalar(text.as_ref()),
            DeValue::Boolean(flag) => self.write_scalar(*flag),
            DeValue::Integer(number) => {
                let number = i64::from_str_radix(number.as_str(), number.radix());
                self.write_scalar(number.map_err(|_| "the number is too large")?);
            }
            DeValue::Float(_) | DeValue::Datetime(_) => {
                return Err("no setting is a fraction or a date; write a whole number, or text in quotes");
            }
            DeValue::Array(items) => {
                self.text.push('[');
                for (index, item) in items.iter().enumerate() {
                    self.start_entry(index, item.span().start);
                    self.write(item.get_ref())?;
                }
                self.text.push(']');
            }
            DeValue::Table(table) => {
                self.text.push('{');
                for (index, (key, item)) in table.iter().enumerate() {
                    self.start_entry(index, key.span().start);
                    self.write_scalar(key.get_ref().as_ref());
                    self.text.push(':');
                    self.write(item.get_ref())?;
                }
                self.text.push('}');
            }
        }
        Ok(())
    }
}

fn locate(text: &str, offset: Option<usize>, message: &str) -> ConfigError {
    let index = offset.map(|offset| text.bytes().take(offset).filter(|byte| *byte == b'\n').count());
    let mut message = message.trim().to_owned();
    // These come with text that is pasted from a web page, and nobody can see them.
    let is_invisible = |c: &char| !c.is_ascii() && (c.is_whitespace() || *c == '\u{200b}');
    if let Some(space) = index.and_then(|index| text.lines().nth(index)?.chars().find(is_invisible)) {
        message += &format!("; the line holds an unusual space (U+{:04X}), so type it again", u32::from(space));
    }
    ConfigError { line: index.map(|index| index + 1), message }
}

/// Turns serde's "unknown field `a`, expected one of `b`, `c`" into a suggestion.
fn name_nearest_key(message: &str) -> String {
    let unknown = message.strip_prefix("unknown field `").and_then(|rest| rest.split_once("`, expected "));
    match unknown.and_then(|(key, known)| Some((key, nearest(key, known.split('`').skip(1).step_by(2))?))) {
        Some((key, nearest)) => format!("unknown key `{key}`; the nearest is `{nearest}`"),
        None => message.into(),
    }
}

#[cfg(test)]
mod tests {
    use crate::Config;

    #[test]
    fn an_error_names_its_own_line_whatever_the_order_of_the_keys() {
        for (line, words, text) in [
            (2, "expected a boolean", "stale_after = '2h'\nci = 'no'\napprovers = []"),
            (1, "its unit", "stale_after = 120\nci = true\n[run]\nslots = 2"),
            (3, "expected a string", "approvers = [\n  'a',\n  7,\n  'b',\n]"),
            (5, "the nearest is `slots`", "[scope]\nexclude = []\n\n[run]\nslot = 2\nsetup = []"),
            (2, "nonzero", "[run]\nslots = 0\ntime_limit = '5m'"),
            (2, "a fraction", "[run]\nslots = 1.5"),
            (3, "a date", "ci = true\n\npr_title = 2027-01-02"),
            (2, "too large", "[scope.budgets]\nM = 99999999999999999999"),
            (2, "missing field `name`", "[profiles.x]\nseverities = [{ pattern = 'a at line 9' }]"),
        ] {
            let error = Config::parse(text).unwrap_err();
            assert!(error.line == Some(line) && error.message.contains(words), "{text}: {error}");
        }
    }

    #[test]
    fn numbers_may_be_written_in_any_of_tomls_ways() {
        let config = Config::parse("scope.budgets = { a = 1_000, b = 0x10, c = +7 }").unwrap();
        assert_eq!(Vec::from_iter(config.scope.budgets.into_values()), [1000, 16, 7]);
    }
}
