//! Giving a new record another number, the one change to prose that is not material.

use std::collections::{BTreeMap, HashMap, HashSet};

use swarm_model::diff::split_path;
use swarm_model::distinct;

use super::Versions;

/// A numbered file of any other kind, such as a migration, may run in the order of its number.
const PROSE: [&str; 5] = ["md", "markdown", "rst", "adoc", "asciidoc"];

/// A record that the pull request adds, under its old number and under its new one.
pub struct Renumbering {
    /// The name that its numbers are reserved under, such as `adr`.
    series: String,
    new_path: String,
    old: u64,
    new: u64,
    /// Its file name after the number, without the extension.
    slug: String,
}

/// `docs/adr/` and `adr-`, 7, and `-use-refs.md`.
struct RecordPath<'a> {
    before: &'a str,
    number: u64,
    after: &'a str,
}

impl<'a> RecordPath<'a> {
    fn parse(path: &'a str, folder: &str) -> Option<Self> {
        let (directory, name) = split_path(path);
        if directory != folder || !is_prose(name) {
            return None;
        }
        let (prefix, digits, after) = split_at_number(name)?;
        Some(Self { before: &path[..path.len() - name.len() + prefix.len()], number: digits.parse().ok()?, after })
    }
}

fn is_prose(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, extension)| PROSE.contains(&extension.to_ascii_lowercase().as_str()))
}

/// The text before the first run of digits, that run, and the rest.
fn split_at_number(text: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = text.split_at(text.find(|c: char| c.is_ascii_digit())?);
    let (digits, after) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len()));
    Some((before, digits, after))
}

/// Finds the renumbered records, and makes each one file, under its new path.
pub fn pair_records(suspects: &mut HashMap<String, Versions>, numbers: &BTreeMap<String, String>) -> Vec<Renumbering> {
    let only_at = |corners: [bool; 4]| -> Vec<String> {
        let found = suspects.iter().filter(|(_, file)| file.each().map(Option::is_some) == corners);
        distinct(found.map(|(path, _)| path.clone()))
    };
    let (dropped, added) = (only_at([false, true, false, false]), only_at([false, false, false, true]));
    let mut renumberings = Vec::new();
    for (series, folder) in numbers {
        let mut targets: HashMap<_, _> = added
            .iter()
            .filter_map(|path| RecordPath::parse(path, folder).map(|new| ((new.before, new.after), (path, new.number))))
            .collect();
        for old_path in &dropped {
            let Some(old) = RecordPath::parse(old_path, folder) else { continue };
            let Some((new_path, new)) = targets.remove(&(old.before, old.after)) else { continue };
            let (Some(source), Some(target)) = (suspects.remove(old_path), suspects.get_mut(new_path)) else {
                continue;
            };
            target.old_head = source.old_head;
            renumberings.push(Renumbering {
                series: series.clone(),
                new_path: new_path.clone(),
                old: old.number,
                new,
                slug: old.after.rsplit_once('.').map_or("", |(slug, _)| slug).to_owned(),
            });
        }
    }
    renumberings
}

/// Whether `actual` is `expected` with nothing changed but mentions of renumbered records.
///
/// A line that the base has is not the pull request's to renumber: it means whichever record kept the number.
pub fn explains(renumberings: &[Renumbering], path: &str, base: &[u8], expected: &[u8], actual: &[u8]) -> bool {
    if renumberings.is_empty() || !is_prose(path) {
        return false;
    }
    let [Ok(base), Ok(expected), Ok(actual)] = [base, expected, actual].map(str::from_utf8) else { return false };
    let base: HashSet<_> = base.split('\n').collect();
    let [expected, actual] = [expected, actual].map(|text| text.split('\n').collect::<Vec<_>>());
    let is_heading = |line: &&str| line.trim_start_matches('\u{feff}').starts_with(['#', '=']);
    let title = expected.iter().position(is_heading).unwrap_or(0);
    expected.len() == actual.len()
        && expected.iter().zip(&actual).enumerate().all(|(index, (old, new))| {
            let line = Line { path, text: new, is_title: index == 0 || index == title };
            old == new || (!base.contains(old) && line.only_renumbers(old, renumberings))
        })
}

/// A line as the new head has it.
struct Line<'a> {
    path: &'a str,
    text: &'a str,
    is_title: bool,
}

impl Line<'_> {
    fn only_renumbers(&self, mut old: &str, renumberings: &[Renumbering]) -> bool {
        let mut new = self.text;
        while let (Some(was), Some(now)) = (split_at_number(old), split_at_number(new)) {
            let ((old_gap, old_digits, old_rest), (new_gap, new_digits, new_rest)) = (was, now);
            let before = &self.text[..self.text.len() - new_rest.len() - new_digits.len()];
            let is_mention = |record: &Renumbering| {
                (old_digits.parse(), new_digits.parse()) == (Ok(record.old), Ok(record.new))
                    && self.names(record, before, new_digits, new_rest)
            };
            if old_gap != new_gap || (old_digits != new_digits && !renumberings.iter().any(is_mention)) {
                return false;
            }
            (old, new) = (old_rest, new_rest);
        }
        old == new
    }

    /// Whether the number between `before` and `after` names the record, and is not a quantity that happens to match.
    fn names(&self, record: &Renumbering, before: &str, digits: &str, after: &str) -> bool {
        let is_word = |c: char| c.is_alphanumeric();
        let file_name = split_path(&record.new_path).1;
        let lead = before.trim_end_matches([' ', '-', '_', '#']);
        let last_word = lead.rsplit(|c| !is_word(c)).next().unwrap_or_default();
        let opens_line = !before.contains(is_word);
        let ends_label = digits.starts_with('0')
            || after
                .trim_start()
                .strip_prefix(['.', ':', ')', ']', '|', '-', '–', '—'])
                .is_some_and(|rest| !rest.starts_with(is_word));

        let in_file_name = record.slug.contains(is_word)
            && after.strip_prefix(&record.slug).is_some_and(|rest| !rest.starts_with(|c| is_word(c) || c == '-'));
        let after_series = last_word.eq_ignore_ascii_case(&record.series);
        let in_own_title = self.path == record.new_path && self.is_title && opens_line && ends_label;
        let labels_a_link = (opens_line || before.ends_with('[')) && ends_label && after.contains(file_name);
        in_file_name || after_series || in_own_title || labels_a_link
    }
}
