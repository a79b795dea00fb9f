//! The `[scope]` table.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::ConfigError;
use crate::{SortOn, labels};

/// What every size label starts with.
pub const SIZE_PREFIX: &str = "size:";
/// The size that has no budget.
pub const EXEMPT: &str = "exempt";
const DEFAULT_BUDGETS: [(&str, u64); 4] = [("XS", 50), ("S", 150), ("M", 400), ("L", 900)];

/// How many lines a pull request may add, and which lines count.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct ScopeConfig {
    /// The added lines that each `size:` label allows. A name here changes or joins XS = 50, S = 150, M = 400, L = 900.
    pub budgets: BTreeMap<String, u64>,
    /// The size of a pull request when neither it nor its issue has a `size:` label. Unset: it has no budget.
    pub default_size: Option<String>,
    /// Paths whose lines do not count, written as in `.gitignore`. A `!` pattern makes a path count, even a lock file.
    pub exclude: Vec<String>,
}

/// A step of the ladder of budgets.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Size {
    /// Without the label's prefix.
    pub name: String,
    /// `None` for the exempt size.
    pub budget: Option<u64>,
}

impl Size {
    pub fn label(&self) -> String {
        format!("{SIZE_PREFIX}{}", self.name)
    }
}

/// `M`, ` m` and `Size: M` all give `m`.
fn size_key(name: &str) -> String {
    let name = labels::normal(name);
    name.strip_prefix(SIZE_PREFIX).unwrap_or(&name).to_owned()
}

impl ScopeConfig {
    /// Every size, smallest first and ending with the exempt one.
    pub fn sizes(&self) -> Vec<Size> {
        let defaults = DEFAULT_BUDGETS
            .into_iter()
            .filter(|(name, _)| !self.budgets.keys().any(|it| size_key(it) == size_key(name)));
        let all = defaults.chain(self.budgets.iter().map(|(name, budget)| (name.as_str(), *budget)));
        let mut sizes: Vec<_> = all
            .map(|(name, budget)| Size { name: size_key(name).to_ascii_uppercase(), budget: Some(budget) })
            .collect();
        sizes.sort_on(|size| (size.budget, size.name.clone()));
        sizes.push(Size { name: EXEMPT.into(), budget: None });
        sizes
    }

    /// The size with this name or label, or a sentence that lists the sizes there are.
    pub fn size(&self, name: &str) -> Result<Size, String> {
        let sizes = self.sizes();
        sizes.iter().find(|size| size_key(&size.name) == size_key(name)).cloned().ok_or_else(|| {
            let known: Vec<_> = sizes.iter().map(|size| size.name.as_str()).collect();
            format!("`{}` is not a size; the sizes are {}", name.trim(), known.join(", "))
        })
    }

    pub(super) fn check(&self) -> Result<(), ConfigError> {
        let mut seen = Vec::new();
        for name in self.budgets.keys() {
            let key = size_key(name);
            if key.is_empty() || key == EXEMPT {
                return Err(ConfigError::new(format!("`scope.budgets` cannot give {name:?} a budget; remove it")));
            }
            if seen.contains(&key) {
                return Err(ConfigError::new(format!("`scope.budgets` gives `{name}` twice; keep one")));
            }
            seen.push(key);
        }
        if let Some(name) = &self.default_size {
            self.size(name).map_err(|problem| ConfigError::new(format!("`scope.default_size`: {problem}")))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use crate::Config;

    #[test]
    fn configured_budgets_change_or_join_the_defaults() {
        let config = Config::parse("[scope.budgets]\ns = 200\n\"size:XL\" = 2000\n").unwrap();
        let sizes = config.scope.sizes();
        let ladder: Vec<_> = sizes.iter().map(|size| (size.name.as_str(), size.budget.unwrap_or(0))).collect();
        assert_eq!(ladder, [("XS", 50), ("S", 200), ("M", 400), ("L", 900), ("XL", 2000), ("exempt", 0)]);
        assert_eq!(config.scope.size(" Size: xl").unwrap().label(), "size:XL");
    }

    #[test]
    fn sizes_that_cannot_be_meant_are_refused() {
        let error = |text: &str| Config::parse(text).unwrap_err().message;
        assert!(error("scope.default_size = 'XXL'").ends_with("the sizes are XS, S, M, L, exempt"));
        assert!(error("scope.budgets = { M = 1, m = 2 }").contains("twice"));
        assert!(error("scope.budgets.Exempt = 1").contains("cannot give"));
    }
}
