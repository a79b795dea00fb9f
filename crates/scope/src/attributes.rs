//! What `.gitattributes` files say about a path, by git's rules of precedence.

use std::collections::{HashMap, HashSet};

use gix_attributes::parse::Kind;
use gix_attributes::{Assignment, StateRef};
use gix_glob::Pattern;
use swarm_model::diff::{ChangedFile, split_path};
use swarm_model::distinct;

const FILE_NAME: &str = ".gitattributes";

/// The paths of all the `.gitattributes` files that could speak of `files`.
pub fn attribute_files<'a>(files: impl IntoIterator<Item = &'a ChangedFile>) -> Vec<String> {
    let directories = distinct(files.into_iter().flat_map(ChangedFile::paths).flat_map(prefixes));
    directories.into_iter().map(|prefix| format!("{prefix}{FILE_NAME}")).collect()
}

/// `a/b/c` gives `a/b/`, `a/` and the empty prefix.
fn prefixes(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices('/').map(|(slash, _)| &path[..=slash]).chain([""])
}

/// Whether `pattern` matches `path` itself, which is relative to where the pattern was written.
pub(crate) fn matches(pattern: &Pattern, path: &str, is_directory: bool) -> bool {
    let name_start = path.rfind('/').map(|slash| slash + 1);
    let (case, mode) = (gix_glob::pattern::Case::Sensitive, gix_glob::wildmatch::Mode::NO_MATCH_SLASH_LITERAL);
    pattern.matches_repo_relative_path(path.into(), name_start, Some(is_directory), case, mode)
}

#[derive(Default)]
pub(crate) struct Attributes {
    /// By the prefix of the paths that they speak of.
    rules: HashMap<String, Vec<(Pattern, Vec<Assignment>)>>,
    macros: HashMap<String, Vec<Assignment>>,
}

impl Attributes {
    /// `files` holds contents by path. Lines that git would ignore are ignored.
    pub fn parse(files: &HashMap<String, Vec<u8>>) -> Self {
        let mut attributes = Self::default();
        for (path, content) in files {
            let prefix = path.strip_suffix(split_path(path).1).unwrap_or_default();
            for (kind, assignments, _) in gix_attributes::parse(content).flatten() {
                let Ok(assignments) = assignments.map(|each| each.map(|each| each.to_owned())).collect() else {
                    continue;
                };
                match kind {
                    Kind::Pattern(pattern) => {
                        attributes.rules.entry(prefix.into()).or_default().push((pattern, assignments));
                    }
                    Kind::Macro(name) if prefix.is_empty() => {
                        attributes.macros.insert(name.as_str().into(), assignments);
                    }
                    Kind::Macro(_) => {}
                }
            }
        }
        attributes
    }

    /// The attributes that are switched on for `path`. As on GitHub, so is one with any value but `false`.
    pub fn of(&self, path: &str) -> HashSet<&str> {
        // A stack, so the first to be popped is the last assignment of the last line of the nearest file, which wins.
        let mut pending: Vec<&Assignment> = Vec::new();
        for prefix in prefixes(path).collect::<Vec<_>>().into_iter().rev() {
            let rules = self.rules.get(prefix).into_iter().flatten();
            let matching = rules.filter(|(pattern, _)| matches(pattern, &path[prefix.len()..], false));
            pending.extend(matching.flat_map(|(_, assignments)| assignments));
        }
        let (mut decided, mut on) = (HashSet::new(), HashSet::new());
        while let Some(Assignment { name, state }) = pending.pop() {
            let name = name.as_str();
            if !decided.insert(name) {
                continue;
            }
            match state.as_ref() {
                StateRef::Set => {
                    on.insert(name);
                    pending.extend(self.macros.get(name).into_iter().flatten());
                }
                StateRef::Value(value) if !value.as_bstr().eq_ignore_ascii_case(b"false") => {
                    on.insert(name);
                }
                _ => {}
            }
        }
        on
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn generated(files: &[(&str, &str)], path: &str) -> bool {
        let files = files.iter().map(|(path, text)| (path.to_string(), text.as_bytes().to_vec())).collect();
        Attributes::parse(&files).of(path).contains("g")
    }

    #[test]
    fn no_noise_outweighs_the_last_line() {
        let pieces =
            ["*", "**/", "[", "]", "[attr]", "\"", "\\", "!", "-", "=", " ", "\n", "\r", "\0", "é", "g", "x", "#"];
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let noise: String = (0..rng.usize(..40)).map(|_| pieces[rng.usize(..pieces.len())]).collect();
            assert!(generated(&[(".gitattributes", &format!("{noise}\nx g"))], "x"), "{noise:?}");
            assert!(!generated(&[(".gitattributes", &format!("{noise}\nx -g"))], "x"), "{noise:?}");
        }
    }

    #[test]
    fn patterns_follow_gits_rules() {
        for (text, path, expected) in [
            ("*.pb.go g", "a/b/x.pb.go", true),
            ("/x.go g", "a/x.go", false),
            ("gen/* g", "gen/a/x", false),
            ("gen/** g", "gen/a/x", true),
            ("gen/ g", "gen/x", false),
            ("gen g", "gen/x", false),
            ("**/gen/*.[ch] g=true", "a/gen/x.c", true),
            ("\"a b\" g", "a b", true),
            ("\u{feff}x g\r\n", "x", true),
            ("# x g", "x", false),
            ("!x g", "x", false),
            ("* g\nx -g", "x", false),
            ("* g\nx !g", "x", false),
            ("* g\nx g=false", "x", false),
            ("[attr]built g\nx built", "x", true),
            ("[attr]built g\n* built\nx -built", "x", false),
            ("[attr]a b\n[attr]b a g\nx a", "x", true),
        ] {
            assert_eq!(generated(&[(".gitattributes", text)], path), expected, "{text:?} on {path}");
        }
    }

    #[test]
    fn the_nearest_file_wins_within_its_own_directory() {
        let files = [(".gitattributes", "*.js g"), ("a/.gitattributes", "/own.js -g\n*.css g")];
        let paths = ["a/own.js", "a/b/own.js", "a/b/x.css", "ab/x.css"];
        assert_eq!(paths.map(|path| generated(&files, path)), [false, true, true, false]);
    }
}
