//! The `[verdicts]` table.

use serde::Deserialize;

use crate::refs;

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct VerdictsConfig {
    /// The branch, or full ref name, that keeps the review records. The default is the branch `swarm/reviews`.
    pub r#ref: GovernedRef,
}

/// The full name of a ref that may hold review records: never a work branch, a tag or one of Swarm's other refs.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(try_from = "String")]
pub struct GovernedRef(String);

impl GovernedRef {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl Default for GovernedRef {
    fn default() -> Self {
        Self("refs/heads/swarm/reviews".into())
    }
}

/// Nothing may be placed in these, or at a name that would keep them from being made.
const RESERVED: [&str; 9] = [
    refs::BRANCHES,
    refs::LIVE,
    refs::LEDGERS,
    "refs/swarm/archive/",
    "refs/swarm/numbers/",
    "refs/tags/",
    "refs/pull/",
    "refs/remotes/",
    "refs/replace/",
];

impl TryFrom<String> for GovernedRef {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let name = text.trim();
        let full = if name.starts_with("refs/") { name.to_owned() } else { format!("refs/heads/{name}") };
        let valid = |part: &str| {
            part.starts_with(|c: char| c.is_alphanumeric() || c == '_')
                && part.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c))
                && !(part.contains("..") || part.ends_with('.') || part.ends_with(".lock") || part == "HEAD")
        };
        if full.len() > 200 || full.split('/').count() < 3 || !full.split('/').all(valid) {
            return Err(format!("{text:?} is not a branch or ref name; write it like \"swarm/reviews\""));
        }
        let folder = format!("{}/", full.to_lowercase());
        if RESERVED.iter().any(|reserved| folder.starts_with(reserved) || reserved.starts_with(&folder)) {
            return Err(format!("{text:?} has another use; give review records a branch of their own"));
        }
        Ok(Self(full))
    }
}

#[cfg(test)]
mod tests {
    use crate::Config;

    fn governed(name: &str) -> Result<String, String> {
        let config = Config::parse(&format!("[verdicts]\nref = {name:?}\n")).map_err(|error| error.to_string())?;
        Ok(config.verdicts.r#ref.as_str().into())
    }

    #[test]
    fn a_short_name_is_a_branch() {
        assert_eq!(governed(" audit/Reviews ").unwrap(), "refs/heads/audit/Reviews");
        assert_eq!(governed("refs/swarm/reviews").unwrap(), "refs/swarm/reviews");
    }

    #[test]
    fn records_never_go_to_a_work_branch_or_a_name_that_git_refuses() {
        for name in ["agent/issue-7", "Agent", "refs/swarm/issues/7", "refs/tags/v1", "", "a b", "a:b", "-x", "a/../b"]
        {
            assert!(governed(name).unwrap_err().contains("line 2"), "{name}");
        }
    }
}
