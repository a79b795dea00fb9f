//! The `[profiles.NAME]` tables.

use serde::Deserialize;

/// How one review bot speaks. A key that is left out keeps the preset's value, and an empty pattern matches nothing.
/// Patterns are regular expressions that ignore letter case.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct ProfileConfig {
    /// The account that it posts as. `name[bot]` matches only an App.
    pub login: Option<String>,
    /// Its severity scale, most severe first. A finding that matches none blocks.
    pub severities: Option<Vec<SeverityConfig>>,
    /// The least severity that blocks. Without one, every finding blocks.
    pub floor: Option<String>,
    /// A pattern for a review, comment or check that reports nothing wrong.
    pub clean: Option<String>,
    /// A pattern whose first group is the commit that it read. A comment counts only if it names one.
    pub commit: Option<String>,
    /// A pattern for a summary that asks for changes. It blocks if the bot lists no finding on that commit.
    pub objection: Option<String>,
    /// A pattern for findings that sit in a summary and have no inline comment. Each match is one finding.
    pub summary_finding: Option<String>,
    /// A pattern for the notice that it read nothing because its quota is used up.
    pub out_of_quota: Option<String>,
    /// A pattern for the notice that the change holds nothing that it reviews. That counts as clean.
    pub nothing_to_review: Option<String>,
    /// A pattern for a summary whose review is still running or has failed. That is never clean.
    pub unfinished: Option<String>,
    /// The names of its check runs and commit statuses. They are not CI.
    pub checks: Option<Vec<String>>,
    /// The comment that asks it for a review.
    pub request: Option<String>,
    /// The login to request as a reviewer, for a bot that no comment summons.
    pub request_reviewer: Option<String>,
}

/// One step of a bot's severity scale.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct SeverityConfig {
    /// What `floor` calls it. It also matches a severity that GitHub keeps outside the comment's text.
    pub name: String,
    /// A pattern for its label. In an inline comment, the label that comes first counts.
    #[serde(default)]
    pub pattern: String,
}

impl ProfileConfig {
    /// These keys, and the preset's for those that are left out.
    pub fn over(self, preset: Self) -> Self {
        Self {
            login: self.login.or(preset.login),
            severities: self.severities.or(preset.severities),
            floor: self.floor.or(preset.floor),
            clean: self.clean.or(preset.clean),
            commit: self.commit.or(preset.commit),
            objection: self.objection.or(preset.objection),
            summary_finding: self.summary_finding.or(preset.summary_finding),
            out_of_quota: self.out_of_quota.or(preset.out_of_quota),
            nothing_to_review: self.nothing_to_review.or(preset.nothing_to_review),
            unfinished: self.unfinished.or(preset.unfinished),
            checks: self.checks.or(preset.checks),
            // The two ways to ask are one setting: giving either replaces both.
            request: self.request.clone().or(preset.request.filter(|_| self.request_reviewer.is_none())),
            request_reviewer: self.request_reviewer.or(preset.request_reviewer.filter(|_| self.request.is_none())),
        }
    }
}
