//! Whether a push altered a pull request's own change.
//!
//! The old change is carried onto the new merge base with a three-way merge, and the result is compared with the new
//! head. Only proof makes a file immaterial, so whatever is missing, conflicting or unreadable is material.

mod merge;
mod renumber;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap, HashSet};

use swarm_model::diff::{Blobs, Corners, Entry, Tree};
use swarm_model::{Sha, SortOn, distinct};

use self::merge::{merge_text, pick, similarity};
use self::renumber::Renumbering;

/// Whether two versions of the file at a path differ in nothing but formatting and comments.
pub type Equivalent<'a> = &'a dyn Fn(&str, &[u8], &[u8]) -> bool;

/// The percentage of lines that a renamed file must keep. It is git's own default.
const RENAME_SIMILARITY: usize = 50;
/// With more pairs than this to compare, a rename is followed only if it changed nothing.
const MAX_RENAME_PAIRS: usize = 2500;

/// One file at each of the four commits.
type Versions = Corners<Option<Entry>>;

/// The paths at which object ids alone do not show the new head to be the old change on the new base.
pub struct Push {
    suspects: HashMap<String, Versions>,
    renumberings: Vec<Renumbering>,
}

impl Push {
    /// Each tree must cover every path that either head changes. `numbers` gives the folders of numbered records.
    pub fn new(trees: &Corners<Tree>, numbers: &BTreeMap<String, String>) -> Self {
        let paths: HashSet<_> = trees.each().into_iter().flat_map(|tree| tree.keys()).collect();
        let mut suspects: HashMap<_, _> = paths
            .into_iter()
            .map(|path| (path, trees.map(|tree| tree.get(path).cloned())))
            .filter(|(path, file)| !file_is_carried(file) || (is_garbled(path) && file.new_base != file.new_head))
            .map(|(path, file)| (path.clone(), file))
            .collect();
        let renumberings = renumber::pair_records(&mut suspects, numbers);
        Self { suspects, renumberings }
    }

    /// The files that are material whatever their contents are.
    pub fn surely_material(&self) -> Vec<String> {
        let open = self.open_paths();
        distinct(self.suspects.keys().filter(|path| !open.contains(path.as_str())).cloned())
    }

    /// The contents that could still show a file to be immaterial.
    pub fn blobs_needed(&self) -> Vec<Sha> {
        let files = self.open_paths().into_iter().filter_map(|path| self.suspects.get(path));
        distinct(files.flat_map(|file| self.versions_to_read(file)).map(|entry| entry.id.clone()))
    }

    /// The files that make the push material, in order. None means that the pull request's own change is the same.
    pub fn material_files(&self, blobs: &Blobs, equivalent: Equivalent) -> Vec<String> {
        let judge = Judge { blobs, equivalent, renumberings: &self.renumberings };
        let mut files = self.suspects.clone();
        for (from, to, joined) in self.renames(blobs) {
            files.remove(from);
            files.insert(to.into(), joined);
        }
        distinct(files.into_iter().filter(|(path, file)| !judge.is_same(path, file)).map(|(path, _)| path))
    }

    /// Without a merge, a rename or a renumbering, only the two versions that are compared matter.
    fn versions_to_read<'a>(&self, file: &'a Versions) -> Vec<&'a Entry> {
        match pick(&file.old_base, &file.old_head, &file.new_base) {
            Some(expected) if self.renumberings.is_empty() => expected.iter().chain(&file.new_head).collect(),
            _ => file.each().into_iter().flatten().collect(),
        }
    }

    fn open_paths(&self) -> HashSet<&str> {
        let comparable = self.suspects.iter().filter(|(path, file)| is_comparable(path, file));
        let renamed = self.rename_candidates().flat_map(|(from, to, _)| [from, to]);
        comparable.map(|(path, _)| path.as_str()).chain(renamed).collect()
    }

    /// Pairs of paths that are one file if one side renamed it while the other edited it, each with that file.
    fn rename_candidates(&self) -> impl Iterator<Item = (&str, &str, Versions)> {
        let left = |(_, file): &(&String, &Versions)| {
            file.old_base.is_some() && file.new_head.is_none() && file.old_head.is_some() != file.new_base.is_some()
        };
        let arrived = |(_, file): &(&String, &Versions)| {
            file.old_base.is_none() && file.new_head.is_some() && file.old_head.is_some() != file.new_base.is_some()
        };
        let targets: Vec<_> = self.suspects.iter().filter(arrived).collect();
        let sources: Vec<_> = self.suspects.iter().filter(left).collect();
        let exact_only = sources.len() * targets.len() > MAX_RENAME_PAIRS;
        let mut candidates = Vec::new();
        for (from, source) in sources {
            for (to, target) in &targets {
                let moved = target.old_head.as_ref().or(target.new_base.as_ref());
                if source.old_head.is_some() == target.old_head.is_some()
                    || (exact_only && moved != source.old_base.as_ref())
                {
                    continue;
                }
                let joined = Corners {
                    old_base: source.old_base.clone(),
                    old_head: source.old_head.clone().or_else(|| target.old_head.clone()),
                    new_base: source.new_base.clone().or_else(|| target.new_base.clone()),
                    new_head: target.new_head.clone(),
                };
                candidates.push((from.as_str(), to.as_str(), joined));
            }
        }
        candidates.into_iter().filter(|(_, to, joined)| is_comparable(to, joined))
    }

    /// The candidates that are renames: the most alike first, and each path in one at most.
    fn renames(&self, blobs: &Blobs) -> Vec<(&str, &str, Versions)> {
        let likeness = |to: &str, joined: &Versions| {
            let target = self.suspects.get(to)?;
            let moved = target.old_head.as_ref().or(target.new_base.as_ref())?;
            Some(similarity(blobs.get(&joined.old_base.as_ref()?.id)?, blobs.get(&moved.id)?))
        };
        let mut scored: Vec<_> = self
            .rename_candidates()
            .filter_map(|(from, to, joined)| Some((likeness(to, &joined)?, (from, to, joined))))
            .filter(|(score, _)| *score >= RENAME_SIMILARITY)
            .collect();
        scored.sort_on(|(score, (from, to, _))| (std::cmp::Reverse(*score), *from, *to));
        let mut used = HashSet::new();
        let mut renames: Vec<_> = scored.into_iter().map(|(_, rename)| rename).collect();
        renames.retain(|(from, to, _)| {
            !used.contains(from) && !used.contains(to) && used.insert(*from) && used.insert(*to)
        });
        renames
    }
}

/// Whether the new head has exactly what a merge that looks at no contents gives.
fn file_is_carried(file: &Versions) -> bool {
    // The base may have moved what the old head deleted, in which case the file lives on and git reports a conflict.
    let both_removed = file.old_base.is_some() && file.old_head.is_none() && file.new_base.is_none();
    !both_removed && pick(&file.old_base, &file.old_head, &file.new_base) == Some(&file.new_head)
}

/// A name that was not UTF-8 may stand for several files.
fn is_garbled(path: &str) -> bool {
    path.contains(char::REPLACEMENT_CHARACTER)
}

/// Whether only contents are in question: it is a plain file, it should exist and does, and its mode is as expected.
fn is_comparable(path: &str, file: &Versions) -> bool {
    let modes = file.map(|entry| entry.as_ref().map(|entry| entry.mode));
    let merges =
        pick(&file.old_base, &file.old_head, &file.new_base).is_some() || file.each().into_iter().all(Option::is_some);
    merges
        && modes.new_head.is_some()
        && pick(&modes.old_base, &modes.old_head, &modes.new_base) == Some(&modes.new_head)
        && file.each().into_iter().flatten().all(Entry::is_file)
        && !is_garbled(path)
}

struct Judge<'a> {
    blobs: &'a Blobs,
    equivalent: Equivalent<'a>,
    renumberings: &'a [Renumbering],
}

impl Judge<'_> {
    fn is_same(&self, path: &str, file: &Versions) -> bool {
        if !is_comparable(path, file) {
            return false;
        }
        let (Some(expected), Some(actual)) = (self.carried(file), self.content(&file.new_head)) else {
            return file_is_carried(file);
        };
        let base = if file.new_base.is_some() { self.content(&file.new_base) } else { Some(&[][..]) };
        *expected == *actual
            || base.is_some_and(|base| renumber::explains(self.renumberings, path, base, &expected, actual))
            || (self.equivalent)(path, &expected, actual)
    }

    /// The old head's contents, carried onto the new base. `None` for a conflict.
    fn carried(&self, file: &Versions) -> Option<Cow<'_, [u8]>> {
        let ids = file.map(|entry| entry.as_ref().map(|entry| &entry.id));
        match pick(&ids.old_base, &ids.old_head, &ids.new_base) {
            Some(id) => self.blobs.get((*id)?).map(Cow::from),
            None => {
                let texts = file.map(|entry| self.content(entry));
                merge_text(texts.old_base?, texts.old_head?, texts.new_base?).map(Cow::from)
            }
        }
    }

    fn content(&self, entry: &Option<Entry>) -> Option<&[u8]> {
        self.blobs.get(&entry.as_ref()?.id).map(Vec::as_slice)
    }
}
