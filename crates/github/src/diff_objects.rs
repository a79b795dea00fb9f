//! Git objects in bulk: entries by path and contents by id, many to a request.

use std::collections::{HashMap, HashSet};

use serde::Deserialize;
use serde_json::{Value, json};
use sha1::{Digest, Sha1};
use swarm_model::diff::{Blobs, Entry, MAX_BLOB_BYTES, Tree, join_path, split_path};
use swarm_model::{Sha, Stop, distinct};

use crate::query::{REPOSITORY, part, read};
use crate::{GitHub, try_all, unexpected};

/// Enough for four versions of 50 files, and few enough for GitHub's ten seconds.
const OBJECTS_PER_QUERY: usize = 200;
/// Each download is a request of its own. Past this, a blob stays unread.
const MAX_DOWNLOADS: usize = 12;
const BLOB: &str = "...on Blob{oid text isTruncated isBinary byteSize}";

/// A blob as GraphQL gives it, which may be cut short or converted from another encoding.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Blob {
    oid: Sha,
    text: Option<String>,
    is_truncated: bool,
    is_binary: Option<bool>,
    byte_size: usize,
}

#[derive(Deserialize)]
struct TreeEntry {
    name: String,
    mode: u32,
    oid: Sha,
}

/// Whether `content` is, byte for byte, the blob called `id`.
fn is_blob(id: &Sha, content: &[u8]) -> bool {
    let digest = Sha1::new().chain_update(format!("blob {}\0", content.len())).chain_update(content).finalize();
    format!("{digest:x}") == id.as_str()
}

impl GitHub {
    /// For each revision expression in turn, `selection` of the object that it names, or null.
    async fn objects(&self, name: &str, expressions: &[String], selection: &str) -> Result<Vec<Value>, Stop> {
        let query = async |expressions: &[String]| {
            let aliases: Vec<_> = (0..expressions.len()).map(|index| format!("o{index}")).collect();
            let fields: String = aliases.iter().map(|it| format!("{it}:object(expression:${it}){{...It}} ")).collect();
            let body = format!("{{{REPOSITORY}{{{fields}}}}}fragment It on GitObject{{{selection}}}");
            let variables: Vec<_> =
                aliases.iter().zip(expressions).map(|(alias, text)| (alias.as_str(), "String!", json!(text))).collect();
            let mut answer = self.select(name, &body, &variables).await?;
            aliases.iter().map(|alias| part(&mut answer, &["repository", alias])).collect::<Result<Vec<_>, _>>()
        };
        Ok(try_all(expressions.chunks(OBJECTS_PER_QUERY).map(query)).await?.into_iter().flatten().collect())
    }

    /// Each commit's entries at `paths`. Whole directories are listed, since there are fewer of them than of files.
    pub(crate) async fn entries(&self, commits: &[&Sha], paths: &HashSet<&str>) -> Result<HashMap<Sha, Tree>, Stop> {
        let directories = distinct(paths.iter().map(|path| split_path(path).0));
        let places: Vec<_> =
            commits.iter().flat_map(|commit| directories.iter().map(move |directory| (*commit, *directory))).collect();
        let expressions: Vec<_> = places.iter().map(|(commit, directory)| format!("{commit}:{directory}")).collect();
        let listings = self.objects("Entries", &expressions, "__typename ...on Tree{entries{name mode oid}}").await?;
        let mut trees: HashMap<_, _> = commits.iter().map(|commit| ((*commit).clone(), Tree::new())).collect();
        for ((commit, directory), mut listing) in places.into_iter().zip(listings) {
            if listing["__typename"] != "Tree" {
                continue;
            }
            let entries = read::<Vec<TreeEntry>>(listing["entries"].take())?.into_iter();
            let entries = entries.filter_map(|it| Some((join_path(directory, &it.name), Entry::new(it.mode, it.oid)?)));
            trees.entry(commit.clone()).or_default().extend(entries.filter(|(path, _)| paths.contains(path.as_str())));
        }
        Ok(trees)
    }

    /// Those of `ids` that are text and not too large to compare, each checked against its id.
    pub async fn blobs(&self, ids: &[Sha]) -> Result<Blobs, Stop> {
        let expressions: Vec<_> = ids.iter().map(Sha::to_string).collect();
        let (mut blobs, mut inexact) = (Blobs::new(), Vec::new());
        for (id, found) in ids.iter().zip(self.objects("Blobs", &expressions, BLOB).await?) {
            let blob = read::<Option<Blob>>(found)?.ok_or_else(|| unexpected(format!("blob {id} is missing")))?;
            match blob.text {
                _ if blob.is_binary == Some(true) || blob.byte_size > MAX_BLOB_BYTES => {}
                Some(text) if is_blob(id, text.as_bytes()) => drop(blobs.insert(blob.oid, text.into_bytes())),
                _ => inexact.push(id),
            }
        }
        inexact.truncate(MAX_DOWNLOADS);
        let contents = try_all(inexact.iter().map(|id| self.download(id))).await?;
        blobs.extend(inexact.into_iter().cloned().zip(contents));
        blobs.retain(|_, content| !content.contains(&0));
        Ok(blobs)
    }

    /// The contents of those of `paths` that are text files at `commit`.
    pub async fn files_at(&self, commit: &Sha, paths: &[String]) -> Result<HashMap<String, Vec<u8>>, Stop> {
        let expressions: Vec<_> = paths.iter().map(|path| format!("{commit}:{path}")).collect();
        let mut files = HashMap::new();
        for (path, found) in paths.iter().zip(self.objects("Files", &expressions, BLOB).await?) {
            if found["text"].is_string() {
                let Blob { oid, text, is_truncated, .. } = read(found)?;
                let content = if is_truncated { self.download(&oid).await? } else { text.unwrap_or_default().into() };
                files.insert(path.clone(), content);
            }
        }
        Ok(files)
    }

    /// The commit that an abbreviated id, a branch or a tag names.
    pub async fn resolve(&self, revision: &str) -> Result<Option<Sha>, Stop> {
        let selection = "...on Commit{oid} ...on Tag{target{oid}}";
        let mut found = self.objects("Resolve", &[revision.to_owned()], selection).await?.pop().unwrap_or_default();
        read(if found["target"].is_object() { found["target"]["oid"].take() } else { found["oid"].take() })
    }

    async fn download(&self, id: &Sha) -> Result<Vec<u8>, Stop> {
        let path = self.path(&format!("git/blobs/{id}"));
        let content = self.client.get_bytes(&path, "application/vnd.github.raw+json").await?;
        if is_blob(id, &content) { Ok(content) } else { Err(unexpected(format!("blob {id} arrived altered"))) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_exact_bytes_match_an_id() {
        let id = "ce013625030ba8dba906f756967f9e9ca394464a".parse().unwrap();
        assert!(is_blob(&id, b"hello\n"));
        assert!(!is_blob(&id, b"hello\r\n"));
    }
}
