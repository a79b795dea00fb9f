//! Which files' lines do not count against a budget.

use std::collections::HashMap;

use gix_glob::Pattern;
use serde::Serialize;
use swarm_model::config::ScopeConfig;
use swarm_model::diff::{ChangedFile, split_path};

use crate::attributes::{Attributes, matches};

/// Named one by one, since a pattern such as `*.lock` would also hide files that people write.
const LOCK_FILES: &[&str] = &[
    ".terraform.lock.hcl",
    "Berksfile.lock",
    "Brewfile.lock.json",
    "Cargo.lock",
    "Cartfile.resolved",
    "Chart.lock",
    "Gemfile.lock",
    "Gopkg.lock",
    "MODULE.bazel.lock",
    "Package.resolved",
    "Pipfile.lock",
    "Podfile.lock",
    "bun.lock",
    "bun.lockb",
    "cabal.project.freeze",
    "composer.lock",
    "conan.lock",
    "conda-lock.yml",
    "deno.lock",
    "devbox.lock",
    "flake.lock",
    "gems.locked",
    "glide.lock",
    "go.sum",
    "go.work.sum",
    "gradle.lockfile",
    "mise.lock",
    "mix.lock",
    "npm-shrinkwrap.json",
    "package-lock.json",
    "packages.lock.json",
    "paket.lock",
    "pdm.lock",
    "pixi.lock",
    "pnpm-lock.yaml",
    "poetry.lock",
    "pubspec.lock",
    "pylock.toml",
    "rebar.lock",
    "renv.lock",
    "shard.lock",
    "stack.yaml.lock",
    "uv.lock",
    "yarn.lock",
];

/// Why a file's lines do not count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Exclusion {
    LockFile,
    Configured,
    Generated,
    Vendored,
}

impl Exclusion {
    pub fn describe(self) -> &'static str {
        match self {
            Self::LockFile => "lock file",
            Self::Configured => "scope.exclude",
            Self::Generated => "generated",
            Self::Vendored => "vendored",
        }
    }
}

/// The rules in force. None of them may come from the change that is being measured.
pub struct Exclusions {
    patterns: Vec<Pattern>,
    attributes: Attributes,
}

impl Exclusions {
    /// `attribute_files` holds the base's `.gitattributes` files, by path.
    pub fn new(config: &ScopeConfig, attribute_files: &HashMap<String, Vec<u8>>) -> Self {
        let parse = |text: &str| match text.strip_prefix("./") {
            Some(_) => gix_glob::parse(&text[1..]),
            None => gix_glob::parse(text),
        };
        Self {
            patterns: config.exclude.iter().filter_map(|text| parse(text.trim())).collect(),
            attributes: Attributes::parse(attribute_files),
        }
    }

    /// A renamed file is excluded only if it already was, so that moving it hides no lines.
    pub fn of(&self, file: &ChangedFile) -> Option<Exclusion> {
        if let Some(previous) = &file.previous_path {
            self.of_path(previous)?;
        }
        self.of_path(&file.path)
    }

    fn of_path(&self, path: &str) -> Option<Exclusion> {
        let covers = |pattern: &&Pattern| {
            matches(pattern, path, false)
                || path.match_indices('/').any(|(slash, _)| matches(pattern, &path[..slash], true))
        };
        if let Some(pattern) = self.patterns.iter().rfind(covers) {
            return (!pattern.is_negative()).then_some(Exclusion::Configured);
        }
        if LOCK_FILES.contains(&split_path(path).1) {
            return Some(Exclusion::LockFile);
        }
        let attributes = self.attributes.of(path);
        [("linguist-generated", Exclusion::Generated), ("linguist-vendored", Exclusion::Vendored)]
            .into_iter()
            .find_map(|(name, exclusion)| attributes.contains(name).then_some(exclusion))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn exclusion(previous: Option<&str>, path: &str) -> Option<Exclusion> {
        let exclude = ["snapshots/", " *.min.js", "./docs/api", "!snapshots/own.rs", "!tools/go.sum"];
        let config = ScopeConfig { exclude: exclude.map(String::from).into(), ..ScopeConfig::default() };
        let attributes = [(".gitattributes".to_owned(), b"third/** linguist-vendored".to_vec())].into();
        let file = ChangedFile { path: path.into(), previous_path: previous.map(String::from), added: 1, deleted: 0 };
        Exclusions::new(&config, &attributes).of(&file)
    }

    #[test]
    fn each_rule_excludes_its_paths_and_no_others() {
        for (path, expected) in [
            ("a/b/Cargo.lock", Some(Exclusion::LockFile)),
            ("Cargo.lock/main.rs", None),
            ("src/spin.lock", None),
            ("tools/go.sum", None),
            ("a/snapshots/b/c", Some(Exclusion::Configured)),
            ("snapshots/own.rs", None),
            ("web/app.min.js", Some(Exclusion::Configured)),
            ("docs/api/index.md", Some(Exclusion::Configured)),
            ("x/docs/api/index.md", None),
            ("third/a/b.c", Some(Exclusion::Vendored)),
        ] {
            assert_eq!(exclusion(None, path), expected, "{path}");
        }
    }

    #[test]
    fn a_rename_cannot_hide_lines() {
        assert_eq!(exclusion(Some("src/a.c"), "third/a.c"), None);
        assert_eq!(exclusion(Some("third/a.c"), "src/a.c"), None);
        assert_eq!(exclusion(Some("third/a.c"), "third/b.c"), Some(Exclusion::Vendored));
    }
}
