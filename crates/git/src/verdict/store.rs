//! Puts a record on the governed ref. It uses plumbing and a private index, so the user's files stay as they are.

use std::time::Duration;

use swarm_model::refs::RefUpdate;
use swarm_model::{Sha, Timestamp};
use swarm_review::verdict::{Content, ReviewRecord};

use super::drafts::{Cycles, holding};
use super::placement::cycle_of;
use super::{Draft, Drafts, Lease, Placement, SaveError, StatusLock};
use crate::{Git, Pushed, Remote, Result};

/// A local ref: the governed ref as the queue's last holder left it. The next holder builds on it without asking the
/// server, which keeps the queue short. It is only a hint, because every push has a lease.
const SEEN: &str = "refs/swarm/verdict-tip";

/// Each failed attempt means that another machine's record landed.
const MAX_ATTEMPTS: u32 = 12;

/// One save of one review.
pub struct Store<'a> {
    pub git: &'a Git,
    pub remote: &'a Remote,
    pub placement: &'a Placement,
    pub content: &'a Content,
    pub now: Timestamp,
}

/// The governed ref, as it was before the save joined the queue.
pub struct Base {
    tip: Option<Sha>,
    seen: Option<Sha>,
}

/// A record that was committed and pushed, and has yet to be read back.
pub struct Pending {
    cycle: u32,
    commit: Sha,
}

/// A record that was read back from the governed ref. Only [`Store::read_back`] makes one.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Durable {
    pub cycle: u32,
    pub path: String,
    pub commit: Sha,
}

impl Store<'_> {
    /// Fetches the governed ref. This is the slow part, so it comes before the queue.
    pub async fn base(&self) -> Result<Base> {
        let seen = self.git.resolve(SEEN).await?;
        Ok(Base { tip: self.fetch_tip().await?, seen })
    }

    /// Allocates a cycle, writes the draft, commits it and pushes it; or finds that an earlier save did.
    pub async fn save(&self, lease: &Lease, base: Base) -> Result<Pending, SaveError> {
        let governed = || self.placement.governed.clone();
        let seen = self.git.resolve(SEEN).await?;
        let mut tip = if seen == base.seen { base.tip } else { seen };
        for _ in 0..MAX_ATTEMPTS {
            let records = self.records(tip.as_ref()).await?;
            if let (Some(tip), Some((cycle, _))) = (&tip, holding(&records, self.content)) {
                self.remember(lease, tip).await;
                return Ok(Pending { cycle, commit: self.commit_of(tip, cycle).await? });
            }
            let (_, record) = self.allocate(&records, StatusLock::WAIT).await?;
            let commit = self.commit(lease, &record, tip.as_ref()).await?;
            let update = RefUpdate { name: governed(), expected: tip.clone(), new: Some(commit.clone()) };
            match self.remote.push_atomic_without_hook(&[update]).await? {
                Pushed::Applied => {
                    self.remember(lease, &commit).await;
                    return Ok(Pending { cycle: record.cycle, commit });
                }
                Pushed::Rejected(words) => return Err(SaveError::Rejected { governed: governed(), words }),
                Pushed::Mismatch => match self.fetch_tip().await? {
                    unmoved if unmoved == tip => return Err(SaveError::Lost(governed())),
                    moved => tip = moved,
                },
            }
        }
        Err(SaveError::Beaten { governed: governed(), attempts: MAX_ATTEMPTS })
    }

    /// Asks the server for the governed ref, and finds the commit in its history and the record in its files.
    pub async fn read_back(&self, Pending { cycle, commit }: Pending) -> Result<Durable, SaveError> {
        let path = self.placement.path(cycle);
        if let Some(tip) = self.fetch_tip().await?
            && (tip == commit || self.git.is_ancestor(&commit, &tip).await?)
            && holding(&self.records(Some(&tip)).await?, self.content).is_some_and(|(found, _)| found == cycle)
        {
            return Ok(Durable { cycle, path, commit });
        }
        Err(SaveError::Missing { governed: self.placement.governed.clone(), path })
    }

    /// Writes the draft and nothing else. It needs neither the queue nor the server.
    pub async fn keep_locally(&self, patience: Duration) -> Result<Draft, SaveError> {
        let records = self.records(self.git.resolve(SEEN).await?.as_ref()).await?;
        Ok(self.allocate(&records, patience).await?.0)
    }

    async fn allocate(&self, taken: &Cycles, patience: Duration) -> Result<(Draft, ReviewRecord), SaveError> {
        let status = StatusLock::acquire(self.git, self.placement.issue, patience).await?;
        Drafts::of(self.git, self.placement).allocate(&status, self.content, self.now, taken)
    }

    async fn commit(&self, lease: &Lease, record: &ReviewRecord, parent: Option<&Sha>) -> Result<Sha> {
        let scratch = lease.scratch()?;
        let indexed = |args: &[&str]| {
            (self.git.command(args).env("GIT_INDEX_FILE", scratch.path().join("index")).without_hooks())
                .config("core.splitIndex", "false")
                .config("core.sparseCheckout", "false")
        };
        let (blob, _) = tokio::try_join!(
            self.git.command(["hash-object", "-w", "--stdin"]).stdin(record.encode()).sha(),
            indexed(&["read-tree", parent.map_or("--empty", Sha::as_str)]).bytes(),
        )?;
        let path = self.placement.path(record.cycle);
        indexed(&["update-index", "--add", "--cacheinfo", "100644", blob.as_str(), &path]).bytes().await?;
        let tree = indexed(&["write-tree", "--missing-ok"]).sha().await?;
        let Content { issue, head, reviewer, .. } = &record.content;
        let subject = format!("Record review {} of issue {issue} by {reviewer} at {}\n", record.cycle, head.short());
        self.git.commit_tree(&tree, &subject, parent).await
    }

    async fn remember(&self, _lease: &Lease, tip: &Sha) {
        // Only the lease's holder writes this ref, so a lock file on it was left by a kill.
        let _ = std::fs::remove_file(self.git.common_dir().join(format!("{SEEN}.lock")));
        // Without the hint, the next save loses one push and then asks the server.
        let _ = self.git.command(["update-ref", SEEN, tip.as_str()]).without_hooks().output().await;
    }

    /// The governed ref's value on the server, with its objects here.
    async fn fetch_tip(&self) -> Result<Option<Sha>> {
        let governed = &self.placement.governed;
        let Some(tip) = self.remote.list(&[governed]).await?.remove(governed) else { return Ok(None) };
        // Having the commit is not enough: another save's fetch may have yet to write its files.
        match self.git.resolve(SEEN).await? {
            Some(seen) if seen == tip => {}
            Some(seen) => self.remote.fetch_unrelated(&[&tip], Some(&seen)).await?,
            None => self.remote.fetch(&[&tip]).await?,
        }
        Ok(Some(tip))
    }

    /// The issue's files at `tip`.
    async fn records(&self, tip: Option<&Sha>) -> Result<Cycles> {
        let Some(tip) = tip else { return Ok(Cycles::new()) };
        let folder = format!("{}/", self.placement.folder());
        let names = self.git.command(["ls-tree", "--name-only", tip.as_str(), &folder]).text().await?;
        let cycles: Vec<u32> = names.lines().filter_map(|path| cycle_of(path.strip_prefix(&folder)?)).collect();
        if cycles.is_empty() {
            return Ok(Cycles::new());
        }
        let files =
            self.git.files_at(tip, &Vec::from_iter(cycles.iter().map(|cycle| self.placement.path(*cycle)))).await?;
        let record = |cycle| ReviewRecord::decode(str::from_utf8(files.get(&self.placement.path(cycle))?).ok()?);
        Ok(cycles.into_iter().map(|cycle| (cycle, record(cycle))).collect())
    }

    /// The commit that wrote a record.
    async fn commit_of(&self, tip: &Sha, cycle: u32) -> Result<Sha> {
        self.git.command(["rev-list", "--max-count=1", tip.as_str(), "--", &self.placement.path(cycle)]).sha().await
    }
}
