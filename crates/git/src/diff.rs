//! What commits change. Only plumbing is used, so that the user's diff settings cannot alter a count.

use std::collections::{BTreeMap, HashMap};

use swarm_model::Sha;
use swarm_model::diff::{Blobs, ChangedFile, Corners, Diff, Entry, MAX_BLOB_BYTES, PushTrees, Tree};

use crate::{Command, Git, GitError, Result};

/// GitHub lists no more files than this either. Past it, only renames without edits are found.
const RENAME_LIMIT: &str = "-l3000";

/// A path's entries before and after.
type Changes = BTreeMap<String, [Option<Entry>; 2]>;

impl Git {
    /// `None` if the two have no common ancestor in this checkout.
    pub async fn merge_base(&self, one: &Sha, other: &Sha) -> Result<Option<Sha>> {
        self.command(["merge-base", one.as_str(), other.as_str()]).sha_if_any().await
    }

    /// The lines that differ between two commits. What is binary is for `rules_from` to say, not for the worktree.
    pub async fn diff(&self, from: &Sha, to: &Sha, rules_from: &Sha) -> Result<Diff> {
        let command = self
            .diff_tree(["--numstat", "--find-renames", RENAME_LIMIT], from, to)
            .env("GIT_ATTR_SOURCE", rules_from.as_str())
            .config("core.attributesFile", "/dev/null");
        let output = command.bytes().await?;
        let mut fields = fields(&output);
        let mut files = Vec::new();
        while let Some(record) = fields.next() {
            let [added, deleted, path] = record.splitn(3, '\t').collect::<Vec<_>>()[..] else {
                return Err(unreadable(&record));
            };
            // A binary has `-` for its counts, and a rename has its two paths in fields of their own.
            let lines = |count: &str| if count == "-" { Ok(0) } else { count.parse().map_err(|_| unreadable(&record)) };
            let (previous_path, path) = match path {
                "" => (fields.next(), fields.next().ok_or_else(|| unreadable(&record))?),
                path => (None, path.to_owned()),
            };
            files.push(ChangedFile { path, previous_path, added: lines(added)?, deleted: lines(deleted)? });
        }
        Ok(Diff { files, ..Diff::default() })
    }

    /// The two heads and their merge bases with `base`, at every path where any of the four differ.
    pub async fn push_trees(&self, base: &Sha, old_head: &Sha, new_head: &Sha) -> Result<PushTrees> {
        if !self.has_commit(old_head).await? {
            return Ok(PushTrees::lost(old_head));
        }
        let bases = tokio::try_join!(self.merge_base(base, old_head), self.merge_base(base, new_head))?;
        let (Some(old_base), Some(new_base)) = bases else { return Ok(PushTrees::lost(old_head)) };
        let since_old_base = |commit| self.changes(&old_base, commit);
        let (old_head, new_base, new_head) =
            tokio::try_join!(since_old_base(old_head), since_old_base(&new_base), since_old_base(new_head))?;
        let changes = Corners { old_base: Changes::new(), old_head, new_base, new_head };
        let all = changes.each().into_iter().flatten();
        let origin: Tree = all.filter_map(|(path, [before, _])| Some((path.clone(), before.clone()?))).collect();
        Ok(PushTrees::Known(changes.map(|changes| {
            let mut tree = origin.clone();
            tree.retain(|path, _| !changes.contains_key(path));
            tree.extend(changes.iter().filter_map(|(path, [_, after])| Some((path.clone(), after.clone()?))));
            tree
        })))
    }

    /// Those of `ids` that are text, and not too large to compare.
    pub async fn blobs(&self, ids: &[Sha]) -> Result<Blobs> {
        let names = ids.iter().map(|id| format!("{id}\n")).collect::<String>();
        let sizes = self.command(["cat-file", "--batch-check=%(objectname) %(objectsize)"]).stdin(names).text().await?;
        let mut small = Vec::new();
        for line in sizes.lines() {
            let (id, size) = line.split_once(' ').ok_or_else(|| unreadable(line))?;
            if size.parse::<usize>().map_err(|_| unreadable(line))? <= MAX_BLOB_BYTES {
                small.push(id.parse::<Sha>().map_err(GitError::Unreadable)?);
            }
        }
        let contents = self.read_objects(small.iter().map(Sha::to_string).collect()).await?;
        let found = small.into_iter().zip(contents).filter_map(|(id, content)| Some((id, content?)));
        Ok(found.filter(|(_, content)| !content.contains(&0)).collect())
    }

    /// The contents of those of `paths` that are files at `commit`.
    pub async fn files_at(&self, commit: &Sha, paths: &[String]) -> Result<HashMap<String, Vec<u8>>> {
        // Names are sent one to a line, so a path with a line break cannot be asked for.
        let paths: Vec<_> = paths.iter().filter(|path| !path.contains('\n')).collect();
        let contents = self.read_objects(paths.iter().map(|path| format!("{commit}:{path}")).collect()).await?;
        Ok(paths.into_iter().zip(contents).filter_map(|(path, content)| Some((path.clone(), content?))).collect())
    }

    /// For each name in turn, the blob that it names, if any.
    async fn read_objects(&self, names: Vec<String>) -> Result<Vec<Option<Vec<u8>>>> {
        let input: String = names.iter().map(|name| format!("{name}\n")).collect();
        let output = self.command(["cat-file", "--batch=%(objecttype) %(objectsize)"]).stdin(input).bytes().await?;
        let mut rest = output.as_slice();
        let mut contents = Vec::new();
        for name in &names {
            let end = rest.iter().position(|byte| *byte == b'\n').ok_or_else(|| unreadable(name))?;
            let header = String::from_utf8_lossy(&rest[..end]);
            rest = &rest[end + 1..];
            let found = header.split_once(' ').and_then(|(kind, size)| Some((kind, size.parse::<usize>().ok()?)));
            let Some((kind, size)) = found else {
                contents.push(None);
                continue;
            };
            let (content, after) = rest.split_at_checked(size + 1).ok_or_else(|| unreadable(name))?;
            contents.push((kind == "blob").then(|| content[..size].to_vec()));
            rest = after;
        }
        Ok(contents)
    }

    async fn changes(&self, from: &Sha, to: &Sha) -> Result<Changes> {
        let output = self.diff_tree(["--raw", "--no-renames", "--no-abbrev"], from, to).bytes().await?;
        let mut fields = fields(&output);
        let mut changes = Changes::new();
        while let (Some(record), Some(path)) = (fields.next(), fields.next()) {
            let [old_mode, new_mode, old_id, new_id, _] = record[1..].split(' ').collect::<Vec<_>>()[..] else {
                return Err(unreadable(&record));
            };
            let entry = |mode: &str, id: &str| match u32::from_str_radix(mode, 8).map_err(|_| unreadable(&record))? {
                0 => Ok(None),
                mode => Ok(Entry::new(mode, id.parse().map_err(GitError::Unreadable)?)),
            };
            changes.insert(path, [entry(old_mode, old_id)?, entry(new_mode, new_id)?]);
        }
        Ok(changes)
    }

    fn diff_tree(&self, options: [&str; 3], from: &Sha, to: &Sha) -> Command {
        let command = self.command(["diff-tree", "-r", "-z", "--ignore-submodules=none"]);
        command.args(options).args([from.as_str(), to.as_str(), "--"])
    }
}

/// The NUL-terminated fields. Bytes that are not UTF-8 are spelled out, so that two paths never become one.
fn fields(output: &[u8]) -> impl Iterator<Item = String> {
    let spell = |chunk: std::str::Utf8Chunk| {
        chunk.invalid().iter().fold(chunk.valid().to_owned(), |text, byte| format!("{text}\u{fffd}{byte:02x}"))
    };
    let fields = output.split(|byte| *byte == 0).filter(|field| !field.is_empty());
    fields.map(move |field| field.utf8_chunks().map(spell).collect())
}

fn unreadable(record: &str) -> GitError {
    GitError::Unreadable(format!("{record:?}"))
}
