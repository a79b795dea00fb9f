//! What a pull request's heads change, read so that a list cut short is never taken for the whole.

use std::collections::HashMap;

use futures_util::future::try_join;
use serde::Deserialize;
use swarm_model::diff::{ChangedFile, Corners, Entry, PushTrees, Tree};
use swarm_model::{Sha, Stop, distinct};

use crate::{GitHub, try_all, unexpected};

/// A comparison lists no more files than this, and does not say when there were more.
pub(crate) const MAX_COMPARED_FILES: usize = 300;

/// A file as REST lists it.
#[derive(Deserialize)]
pub(crate) struct ListedFile {
    filename: String,
    status: String,
    previous_filename: Option<String>,
    additions: u64,
    deletions: u64,
}

impl From<ListedFile> for ChangedFile {
    fn from(file: ListedFile) -> Self {
        let previous_path = file.previous_filename.filter(|_| file.status == "renamed");
        Self { path: file.filename, previous_path, added: file.additions, deleted: file.deletions }
    }
}

/// What a head changes since its merge base.
#[derive(Clone, Debug)]
pub struct Comparison {
    merge_base: Sha,
    head: Sha,
    /// `None` if the list may be cut short.
    pub(crate) files: Option<Vec<ChangedFile>>,
}

/// The comparisons of a push's two heads with the base.
#[derive(Clone, Debug)]
pub struct Comparisons {
    old_head: Sha,
    /// `None` if the old head is gone, or unrelated to the base.
    old: Option<Comparison>,
    pub new: Comparison,
}

impl GitHub {
    /// `None` if either commit is unknown, or they have no common ancestor.
    pub(crate) async fn compare(&self, base: &Sha, head: &Sha) -> Result<Option<Comparison>, Stop> {
        #[derive(Deserialize)]
        struct Commit {
            sha: Sha,
        }
        #[derive(Deserialize)]
        struct Wire {
            merge_base_commit: Commit,
            files: Option<Vec<ListedFile>>,
        }
        // Paging applies to the commits, which are not needed. The files all come with the first page.
        let path = self.path(&format!("compare/{base}...{head}?per_page=1"));
        Ok(self.client.get_optional::<Wire>(&path).await?.map(|Wire { merge_base_commit, files }| {
            let files = files.filter(|files| files.len() < MAX_COMPARED_FILES);
            let files = files.map(|files| files.into_iter().map(ChangedFile::from).collect());
            Comparison { merge_base: merge_base_commit.sha, head: head.clone(), files }
        }))
    }

    pub async fn compare_heads(&self, base: &Sha, old_head: &Sha, new_head: &Sha) -> Result<Comparisons, Stop> {
        let (old, new) = try_join(self.compare(base, old_head), self.compare(base, new_head)).await?;
        let new = new.ok_or_else(|| unexpected(format!("{new_head} cannot be compared with its base, {base}")))?;
        Ok(Comparisons { old_head: old_head.clone(), old, new })
    }

    /// The two heads and their merge bases, at every path that either head changes.
    pub async fn push_trees(&self, comparisons: &Comparisons) -> Result<PushTrees, Stop> {
        let Comparisons { old: Some(old), new, .. } = comparisons else {
            return Ok(PushTrees::lost(&comparisons.old_head));
        };
        let corners =
            Corners { old_base: &old.merge_base, old_head: &old.head, new_base: &new.merge_base, new_head: &new.head };
        let commits = distinct(corners.each().into_iter().copied());
        let arrange = |trees: HashMap<Sha, Tree>| corners.map(|commit| trees.get(commit).cloned().unwrap_or_default());

        if let (Some(old_files), Some(new_files)) = (&old.files, &new.files) {
            let paths = old_files.iter().chain(new_files).flat_map(ChangedFile::paths).collect();
            let trees = arrange(self.entries(&commits, &paths).await?);
            // A name that does not survive the trip as text would look absent, and so unchanged, everywhere.
            let shows = |files: &[ChangedFile], base: &Tree, head: &Tree| {
                files.iter().flat_map(ChangedFile::paths).all(|path| base.get(path) != head.get(path))
            };
            if shows(old_files, &trees.old_base, &trees.old_head) && shows(new_files, &trees.new_base, &trees.new_head)
            {
                return Ok(PushTrees::Known(trees));
            }
            return Ok(PushTrees::Unknown("GitHub's list of changed files does not match its trees".into()));
        }
        let whole = try_all(commits.iter().map(|commit| self.whole_tree(commit))).await?;
        Ok(match whole.into_iter().collect::<Option<Vec<_>>>() {
            Some(trees) => PushTrees::Known(arrange(commits.into_iter().cloned().zip(trees).collect())),
            None => PushTrees::Unknown("there are more files than GitHub will list".into()),
        })
    }

    /// `None` if GitHub cut it short, or two names became one on the way.
    async fn whole_tree(&self, commit: &Sha) -> Result<Option<Tree>, Stop> {
        #[derive(Deserialize)]
        struct Item {
            path: String,
            mode: String,
            sha: Sha,
        }
        #[derive(Deserialize)]
        struct Wire {
            truncated: bool,
            tree: Vec<Item>,
        }
        let listing: Wire = self.client.get(&self.path(&format!("git/trees/{commit}?recursive=1"))).await?;
        let mut tree = Tree::new();
        for Item { path, mode, sha } in listing.tree {
            let mode = u32::from_str_radix(&mode, 8).map_err(|_| unexpected(format!("{mode:?} is not a file mode")))?;
            if Entry::new(mode, sha).is_some_and(|entry| tree.insert(path, entry).is_some()) {
                return Ok(None);
            }
        }
        Ok((!listing.truncated).then_some(tree))
    }
}
