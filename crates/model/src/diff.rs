//! Facts about what commits change, the same whether they come from GitHub or from local git.

use std::collections::HashMap;

use crate::Sha;

/// One line of a diff's statistics.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ChangedFile {
    pub path: String,
    /// Where it was before a rename.
    pub previous_path: Option<String>,
    pub added: u64,
    pub deleted: u64,
}

impl ChangedFile {
    /// Its path, and then its previous one.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        [self.path.as_str()].into_iter().chain(self.previous_path.as_deref())
    }
}

/// What a head changes since its merge base.
#[derive(Clone, Debug, Default)]
pub struct Diff {
    pub files: Vec<ChangedFile>,
    /// Files that GitHub counts but does not list.
    pub unlisted_files: usize,
    /// Added lines that GitHub counts but gives to no listed file.
    pub unlisted_lines: u64,
}

/// What a tree holds at a path, unless that is a directory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub mode: u32,
    pub id: Sha,
}

impl Entry {
    /// `None` for a directory, which is only the paths within it.
    pub fn new(mode: u32, id: Sha) -> Option<Self> {
        (mode != 0o040_000).then_some(Self { mode, id })
    }

    /// Neither a symbolic link nor a submodule.
    pub fn is_file(&self) -> bool {
        self.mode & 0o170_000 == 0o100_000
    }
}

/// Some or all of a commit's entries, by path.
pub type Tree = HashMap<String, Entry>;

/// Exact contents by id. One that is missing could not be read as text.
pub type Blobs = HashMap<Sha, Vec<u8>>;

/// Larger files are compared by id alone.
pub const MAX_BLOB_BYTES: usize = 4 * 1024 * 1024;

/// One value for each of the four commits that a push is judged by: each head, and its merge base.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Corners<T> {
    pub old_base: T,
    pub old_head: T,
    pub new_base: T,
    pub new_head: T,
}

impl<T> Corners<T> {
    pub fn each(&self) -> [&T; 4] {
        [&self.old_base, &self.old_head, &self.new_base, &self.new_head]
    }

    pub fn map<'a, U>(&'a self, convert: impl FnMut(&'a T) -> U) -> Corners<U> {
        let [old_base, old_head, new_base, new_head] = self.each().map(convert);
        Corners { old_base, old_head, new_base, new_head }
    }
}

/// `a/b/c` gives `a/b` and `c`; `c` gives the empty directory and `c`.
pub fn split_path(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

/// The inverse of [`split_path`].
pub fn join_path(directory: &str, name: &str) -> String {
    if directory.is_empty() { name.to_owned() } else { format!("{directory}/{name}") }
}

/// What the four commits of a push hold, at every path that either head changes.
#[derive(Clone, Debug)]
pub enum PushTrees {
    Known(Corners<Tree>),
    /// Why no read can tell, as a phrase.
    Unknown(String),
}

impl PushTrees {
    /// The old head has been discarded, or has nothing in common with the base.
    pub fn lost(old_head: &Sha) -> Self {
        Self::Unknown(format!("{} is gone, or shares no history with the base", old_head.short()))
    }
}
