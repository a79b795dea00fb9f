//! `.github/swarm.toml`. Every key is optional.

mod document;
mod profile;
mod run;
#[cfg(test)]
mod schema;
mod scope;
mod verdicts;

use std::collections::BTreeMap;

use serde::Deserialize;

pub use self::document::from_toml;
pub use self::profile::*;
pub use self::run::*;
pub use self::scope::*;
pub use self::verdicts::*;
use crate::Span;

pub const PATH: &str = ".github/swarm.toml";
const MAX_BYTES: usize = 256 * 1024;

/// Swarm's settings, read from the default branch.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// Logins that may approve issues and resume them, besides everybody with the admin or maintain role.
    pub approvers: Vec<String>,
    /// Reviews that every pull request needs: `person`, `peer`, or a bot's profile. Empty: any one will do.
    pub reviewers: Vec<String>,
    /// Set to false if the repository has no CI, so that a pull request with no checks counts as green.
    pub ci: bool,
    /// A claim with no push for this long is reaped.
    pub stale_after: Span,
    /// A pull request that has waited this long, with no run to start, is handed to a person.
    pub idle_after: Span,
    /// The title of a pull request whose author gave none. `{title}` and `{number}` are the issue's.
    pub pr_title: String,
    /// For each name that `swarm reserve` takes, the folder whose files already use numbers.
    pub numbers: BTreeMap<String, String>,
    /// Diff budgets.
    pub scope: ScopeConfig,
    /// Review bots, by name. A preset's name changes that preset.
    pub profiles: BTreeMap<String, ProfileConfig>,
    /// Where `swarm verdict` keeps its records.
    pub verdicts: VerdictsConfig,
    /// How `swarm run` works.
    pub run: RunConfig,
    /// Agent command lines, by name. A preset's name changes that preset.
    pub agents: BTreeMap<String, AgentConfig>,
}

impl Default for Config {
    fn default() -> Self {
        let mut numbers = BTreeMap::new();
        numbers.insert("adr".into(), "docs/adr".into());
        Self {
            approvers: Vec::new(),
            reviewers: Vec::new(),
            ci: true,
            stale_after: Span::minutes(90),
            idle_after: Span::minutes(6 * 60),
            pr_title: "{title}".into(),
            numbers,
            scope: ScopeConfig::default(),
            profiles: BTreeMap::new(),
            verdicts: VerdictsConfig::default(),
            run: RunConfig::default(),
            agents: BTreeMap::new(),
        }
    }
}

/// What is wrong with the configuration, and where.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{PATH}{}: {message}", line.map(|line| format!(", line {line}")).unwrap_or_default())]
pub struct ConfigError {
    pub line: Option<usize>,
    pub message: String,
}

impl ConfigError {
    pub fn new(message: impl Into<String>) -> Self {
        Self { line: None, message: message.into() }
    }

    pub fn not_text() -> Self {
        Self::new("it is not a UTF-8 text file; save it as UTF-8")
    }
}

impl Config {
    pub fn parse(text: &str) -> Result<Self, ConfigError> {
        if text.len() > MAX_BYTES {
            return Err(ConfigError::new(format!("the file is larger than {} KiB; shorten it", MAX_BYTES / 1024)));
        }
        let mut config: Self = from_toml(text)?;
        config.reviewers = config.reviewers.iter().map(|leg| normal(leg)).collect();
        config.numbers = normal_keys(config.numbers)?;
        for folder in config.numbers.values_mut() {
            *folder = folder.trim().replace('\\', "/").trim_start_matches("./").trim_matches('/').into();
        }
        config.profiles = normal_keys(config.profiles)?;
        config.agents = normal_keys(config.agents)?;
        config.check()?;
        Ok(config)
    }

    fn check(&self) -> Result<(), ConfigError> {
        self.scope.check()?;
        for (key, span) in [("stale_after", self.stale_after), ("idle_after", self.idle_after)] {
            if span < Span::minutes(1) {
                return Err(ConfigError::new(format!("`{key}` is {span}; make it at least 1m")));
            }
        }
        if self.pr_title.trim().is_empty() || self.pr_title.replace("{title}", "").replace("{number}", "").contains('{')
        {
            return Err(ConfigError::new("`pr_title` must be text with no placeholder but {title} and {number}"));
        }
        Ok(())
    }
}

fn normal(name: &str) -> String {
    name.trim().to_lowercase()
}

fn normal_keys<T>(table: BTreeMap<String, T>) -> Result<BTreeMap<String, T>, ConfigError> {
    let mut normalised = BTreeMap::new();
    for (key, value) in table {
        if normalised.insert(normal(&key), value).is_some() {
            return Err(ConfigError::new(format!("`{key}` is given twice, in different letter case; keep one")));
        }
    }
    Ok(normalised)
}

/// The known word that `word` is most likely a slip for.
pub fn nearest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = normal(word);
    known.into_iter().max_by(|a, b| strsim::jaro_winkler(&word, a).total_cmp(&strsim::jaro_winkler(&word, b)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_key_names_its_line_and_the_nearest_key() {
        let error = Config::parse("ci = false\nreveiwers = []\n").unwrap_err();
        assert_eq!(
            error.to_string(),
            ".github/swarm.toml, line 2: unknown key `reveiwers`; the nearest is `reviewers`"
        );
    }

    #[test]
    fn a_file_saved_on_windows_reads_the_same() {
        let config =
            Config::parse("\u{feff}ci = false\r\nstale_after = \" 45M \"\r\nreviewers = [\"Peer \"]\r\n").unwrap();
        assert_eq!((config.ci, config.stale_after, config.reviewers), (false, Span::minutes(45), vec!["peer".into()]));
    }
}
