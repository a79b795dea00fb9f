//! Three-way merges, of single values and of text.

use std::collections::HashMap;
use std::hash::Hash;

/// A merge takes time in proportion to lines times edits, so past either limit it counts as a conflict.
const MAX_LINES: usize = 100_000;
const MAX_EDITS: usize = 10_000;

/// The side that changed, or `None` if both did, differently.
pub fn pick<'a, T: PartialEq>(ancestor: &T, ours: &'a T, theirs: &'a T) -> Option<&'a T> {
    if ours == ancestor { Some(theirs) } else { (theirs == ancestor || theirs == ours).then_some(ours) }
}

/// `None` for a conflict, a binary, or more than can be merged quickly.
pub fn merge_text(ancestor: &[u8], ours: &[u8], theirs: &[u8]) -> Option<Vec<u8>> {
    let versions = [ancestor, ours, theirs];
    let [before, sides @ ..] = versions.map(lines);
    // Neighbouring pairs are compared, and not single lines, so that reordering counts too.
    let edits = |side: &[&[u8]]| before.len() + side.len() - 2 * shared(before.windows(2), side.windows(2));
    if versions.iter().any(|text| text.contains(&0))
        || sides.iter().any(|side| side.len() > MAX_LINES || edits(side) > MAX_EDITS)
    {
        return None;
    }
    diffy::merge_bytes(ancestor, ours, theirs).ok()
}

/// The percentage of the longer text's lines that the other has too.
pub fn similarity(old: &[u8], new: &[u8]) -> usize {
    let (old, new) = (lines(old), lines(new));
    100 * shared(old.chunks(1), new.chunks(1)) / old.len().max(new.len()).max(1)
}

fn lines(text: &[u8]) -> Vec<&[u8]> {
    text.split_inclusive(|byte| *byte == b'\n').collect()
}

/// How many items of `new` can each be paired with an equal one of `old`.
fn shared<T: Eq + Hash>(old: impl Iterator<Item = T>, new: impl Iterator<Item = T>) -> usize {
    let mut unpaired = HashMap::<T, usize>::new();
    for item in old {
        *unpaired.entry(item).or_default() += 1;
    }
    new.filter(|item| unpaired.get_mut(item).filter(|left| **left > 0).map(|left| *left -= 1).is_some()).count()
}
