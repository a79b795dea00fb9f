//! What a run keeps on disk, so that the next launcher on this checkout can clear up after a killed one.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use swarm_git::{Git, GitError};
use swarm_model::{Generation, IssueNumber, Purpose, Sha, Stop};
use swarm_ops::worker::Hold;

#[derive(Clone, Serialize, Deserialize)]
pub struct Note {
    /// The repository's id. A checkout can have several remotes.
    pub repo: String,
    pub issue: IssueNumber,
    pub generation: Generation,
    pub purpose: Purpose,
    pub worktree: PathBuf,
    pub log: PathBuf,
    /// The branch's tip when the run began.
    pub start: Sha,
    /// The base branch's tip then.
    pub base: Sha,
    /// The files as the set-up command left them.
    pub set_up: Option<Sha>,
    /// The paths that conflicted, and the files as the merge left them.
    pub conflicts: Vec<String>,
    pub merged: Option<Sha>,
    /// The agent was started, so the worktree may hold work.
    pub began: bool,
    /// The process group of what is running now.
    pub group: Option<u32>,
}

/// One run's private folder. It is ours for as long as we hold its lock, which ends with this process.
pub struct Desk {
    pub note: Note,
    folder: PathBuf,
    _lock: File,
}

fn desks(git: &Git) -> PathBuf {
    git.common_dir().join("swarm").join("runs")
}

pub fn logs(git: &Git) -> PathBuf {
    git.common_dir().join("swarm").join("logs")
}

/// For `map_err`, on an operation on `path`.
pub fn file_error(path: &Path) -> impl FnOnce(io::Error) -> Stop {
    move |cause| GitError::file(path)(cause).into()
}

fn lock(folder: &Path) -> io::Result<File> {
    let file = File::options().create(true).append(true).open(folder.join("lock"))?;
    file.try_lock()?;
    Ok(file)
}

impl Desk {
    pub fn create(git: &Git, note: Note) -> Result<Self, Stop> {
        let home = desks(git);
        let create = || {
            fs::create_dir_all(logs(git))?;
            fs::create_dir_all(&home)?;
            let mut builder = tempfile::Builder::new();
            #[cfg(unix)]
            builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
            let folder = builder.prefix(&format!("{}-{}-", note.issue, note.generation)).tempdir_in(&home)?.keep();
            Ok(Self { _lock: lock(&folder)?, folder, note })
        };
        let desk: Self = create().map_err(file_error(&home))?;
        desk.save()?;
        Ok(desk)
    }

    /// The desks for `repo` whose launcher is gone. They are now ours.
    pub fn abandoned(git: &Git, repo: &str) -> Vec<Self> {
        let adopt = |folder: PathBuf| {
            // A desk with no note is being made just now, and its maker is about to lock it.
            let read = || serde_json::from_slice(&fs::read(folder.join("note.json")).ok()?).ok();
            read().filter(|note: &Note| note.repo == repo)?;
            Some(Self { _lock: lock(&folder).ok()?, note: read()?, folder })
        };
        fs::read_dir(desks(git)).into_iter().flatten().flatten().filter_map(|entry| adopt(entry.path())).collect()
    }

    pub fn hold(&self) -> Hold {
        Hold { issue: self.note.issue, generation: self.note.generation }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    pub fn write(&self, name: &str, content: &str) -> Result<PathBuf, Stop> {
        let path = self.path(name);
        fs::write(&path, content).map_err(file_error(&path))?;
        Ok(path)
    }

    pub fn save(&self) -> Result<(), Stop> {
        let note = serde_json::to_string(&self.note).map_err(io::Error::other).map_err(file_error(&self.folder))?;
        fs::rename(self.write("note.new", &note)?, self.path("note.json")).map_err(file_error(&self.folder))
    }

    /// Removes the worktree, and then the desk. What cannot be removed is tried again at the next start.
    pub async fn clear(self, checkout: &Git) {
        if checkout.remove_worktree(&self.note.worktree).await.is_ok() {
            let _ = fs::remove_file(self.path("note.json"));
            drop(self._lock);
            let _ = fs::remove_dir_all(&self.folder);
        }
    }
}
