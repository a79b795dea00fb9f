//! One trusted bot's patterns, compiled.

use regex_lite::{Regex, RegexBuilder};
use swarm_model::config::{ConfigError, ProfileConfig, nearest};

/// A pattern that may be left out, and then matches nothing.
#[derive(Clone, Debug)]
pub(crate) struct Pattern(Option<Regex>);

impl Pattern {
    fn compile(profile: &str, key: &str, pattern: Option<&str>) -> Result<Self, ConfigError> {
        let Some(pattern) = pattern.filter(|pattern| !pattern.trim().is_empty()) else { return Ok(Self(None)) };
        let invalid = |why: String| ConfigError::new(format!("`profiles.{profile}.{key}` {why}"));
        let regex = RegexBuilder::new(pattern)
            .case_insensitive(true)
            .build()
            .map_err(|error| invalid(format!("is not a regular expression: {error}")))?;
        if regex.is_match("") {
            return Err(invalid("matches even empty text; make it name the bot's words".into()));
        }
        Ok(Self(Some(regex)))
    }

    pub fn matches(&self, text: &str) -> bool {
        self.0.as_ref().is_some_and(|regex| regex.is_match(text))
    }

    fn position(&self, text: &str) -> Option<usize> {
        Some(self.0.as_ref()?.find(text)?.start())
    }

    pub fn all<'a>(&'a self, text: &'a str) -> impl Iterator<Item = &'a str> {
        self.0.iter().flat_map(move |regex| regex.find_iter(text)).map(|found| found.as_str())
    }

    /// The first group that took part in the first match.
    pub fn group<'a>(&self, text: &'a str) -> Option<&'a str> {
        Some(self.0.as_ref()?.captures(text)?.iter().skip(1).flatten().next()?.as_str())
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Severity {
    pub name: String,
    pub blocks: bool,
    label: Pattern,
}

/// The fields mean what the keys of [`ProfileConfig`] do.
#[derive(Clone, Debug)]
pub(crate) struct Profile {
    severities: Vec<Severity>,
    pub clean: Pattern,
    pub commit: Pattern,
    pub objection: Pattern,
    pub summary_finding: Pattern,
    pub out_of_quota: Pattern,
    pub nothing_to_review: Pattern,
    pub unfinished: Pattern,
}

impl Profile {
    pub fn compile(name: &str, config: &ProfileConfig) -> Result<Self, ConfigError> {
        let pattern = |key, pattern: &Option<String>| Pattern::compile(name, key, pattern.as_deref());
        let commit = pattern("commit", &config.commit)?;
        if commit.0.as_ref().is_some_and(|regex| regex.captures_len() < 2) {
            return Err(ConfigError::new(format!(
                "`profiles.{name}.commit` has no group; put brackets around the commit id, as in ([0-9a-f]{{7,}})"
            )));
        }
        Ok(Self {
            severities: scale(name, config)?,
            clean: pattern("clean", &config.clean)?,
            commit,
            objection: pattern("objection", &config.objection)?,
            summary_finding: pattern("summary_finding", &config.summary_finding)?,
            out_of_quota: pattern("out_of_quota", &config.out_of_quota)?,
            nothing_to_review: pattern("nothing_to_review", &config.nothing_to_review)?,
            unfinished: pattern("unfinished", &config.unfinished)?,
        })
    }

    pub fn severity_named(&self, name: &str) -> Option<&Severity> {
        self.severities.iter().find(|severity| severity.name.eq_ignore_ascii_case(name))
    }

    /// For one finding, whose label comes before any that its text may quote.
    pub fn first_severity(&self, text: &str) -> Option<&Severity> {
        let found = self.severities.iter().filter_map(|severity| Some((severity.label.position(text)?, severity)));
        found.min_by_key(|(position, _)| *position).map(|(_, severity)| severity)
    }

    /// For text that may hold several findings.
    pub fn worst_severity(&self, text: &str) -> Option<&Severity> {
        self.severities.iter().find(|severity| severity.label.matches(text))
    }
}

fn scale(profile: &str, config: &ProfileConfig) -> Result<Vec<Severity>, ConfigError> {
    let steps = config.severities.as_deref().unwrap_or_default();
    let names: Vec<String> = steps.iter().map(|step| step.name.trim().to_lowercase()).collect();
    let floor = match config.floor.as_deref().map(|floor| floor.trim().to_lowercase()) {
        Some(floor) if !floor.is_empty() => names.iter().position(|name| *name == floor).ok_or_else(|| {
            let next = match nearest(&floor, names.iter().map(String::as_str)) {
                Some(name) => format!("the nearest is `{name}`"),
                None => "list them in `severities`".into(),
            };
            ConfigError::new(format!(
                "`profiles.{profile}.floor` is `{floor}`, which is none of its severities; {next}"
            ))
        })?,
        _ => names.len(),
    };
    let mut scale = Vec::new();
    for (rank, (step, name)) in steps.iter().zip(names).enumerate() {
        let label = Pattern::compile(profile, &format!("severities.{name}"), Some(&step.pattern))?;
        scale.push(Severity { name, blocks: rank <= floor, label });
    }
    Ok(scale)
}
