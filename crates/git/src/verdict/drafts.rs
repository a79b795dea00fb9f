//! The local files of saves that have not finished. A cycle number is allocated by writing one.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use swarm_model::Timestamp;
use swarm_review::verdict::{Content, ReviewRecord};

use super::placement::cycle_of;
use super::{Placement, SaveError, StatusLock, home};
use crate::{Git, GitError, Result};

/// An issue's files, by cycle. One that is not a record still holds its number.
pub(super) type Cycles = BTreeMap<u32, Option<ReviewRecord>>;

/// A record on this machine's disk.
#[derive(Clone, Debug)]
pub struct Draft {
    pub cycle: u32,
    pub file: PathBuf,
}

/// One issue's drafts. Changing them takes its status lock.
pub struct Drafts {
    home: PathBuf,
    placement: Placement,
}

impl Drafts {
    pub fn of(git: &Git, placement: &Placement) -> Self {
        Self { home: home(git), placement: placement.clone() }
    }

    /// Adopts the draft that has this content, or writes one. Its cycle is none of `taken` and no other draft's.
    pub(super) fn allocate(
        &self,
        _status: &StatusLock,
        content: &Content,
        now: Timestamp,
        taken: &Cycles,
    ) -> Result<(Draft, ReviewRecord), SaveError> {
        let drafts = self.read()?;
        let earlier = holding(&drafts, content).map(|(cycle, record)| (cycle, record.saved_at));
        let cycle = match earlier {
            Some((cycle, _)) if !taken.contains_key(&cycle) => cycle,
            _ => (taken.keys().chain(drafts.keys()).max().unwrap_or(&0).checked_add(1))
                .ok_or_else(|| SaveError::OutOfCycles(self.placement.folder()))?,
        };
        let file = self.file(cycle);
        // Moved before it is rewritten, so that a crash between the two leaves one draft.
        if let Some((old, _)) = earlier {
            fs::rename(self.file(old), &file).map_err(GitError::file(&file))?;
        }
        let record = ReviewRecord { cycle, saved_at: earlier.map_or(now, |(_, at)| at), content: content.clone() };
        write_whole(&file, &record.encode()).map_err(GitError::file(&file))?;
        Ok((Draft { cycle, file }, record))
    }

    /// The draft that has this content.
    pub fn find(&self, content: &Content) -> Result<Option<Draft>> {
        Ok(holding(&self.read()?, content).map(|(cycle, _)| Draft { cycle, file: self.file(cycle) }))
    }

    /// Removes the draft of a save that has finished.
    pub fn discard(&self, _status: &StatusLock, content: &Content) -> Result<()> {
        self.find(content)?.map_or(Ok(()), |Draft { file, .. }| fs::remove_file(&file).map_err(GitError::file(&file)))
    }

    fn file(&self, cycle: u32) -> PathBuf {
        self.home.join(self.placement.path(cycle))
    }

    fn read(&self) -> Result<Cycles> {
        let folder = self.home.join(self.placement.folder());
        let read = || {
            fs::create_dir_all(&folder)?;
            let mut drafts = BTreeMap::new();
            for entry in fs::read_dir(&folder)? {
                let entry = entry?;
                if let Some(cycle) = entry.file_name().to_str().and_then(cycle_of) {
                    drafts
                        .insert(cycle, fs::read_to_string(entry.path()).ok().as_deref().and_then(ReviewRecord::decode));
                }
            }
            Ok(drafts)
        };
        read().map_err(GitError::file(&folder))
    }
}

/// The cycle that holds `content`, with its record.
pub(super) fn holding<'a>(cycles: &'a Cycles, content: &Content) -> Option<(u32, &'a ReviewRecord)> {
    cycles.iter().find_map(|(cycle, file)| {
        Some((*cycle, file.as_ref().filter(|record| record.content.is_same_review(content))?))
    })
}

/// Nobody ever sees half a file.
fn write_whole(path: &Path, text: &str) -> io::Result<()> {
    let partial = path.with_file_name("partial");
    File::create(&partial)?.write_all(text.as_bytes())?;
    fs::rename(partial, path)
}
