//! Whether a push changed a pull request's own change. Triage, the scope guard and the audit all ask here.

use serde::Serialize;
use swarm_github::Comparisons;
use swarm_model::diff::{Blobs, PushTrees};
use swarm_model::{Config, Sha, Stop};
use swarm_scope::{Equivalent, Push};

use crate::Swarm;

/// Past this many blobs, the remaining files stay unread, and so material.
const MAX_BLOBS: usize = 4000;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Materiality {
    pub material: bool,
    pub material_files: Vec<String>,
    /// Why no files can be named.
    pub material_unknown: Option<String>,
}

/// How much the caller wants to know.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// One material file settles it, so no contents are read once one is known.
    Verdict,
    EveryFile,
}

/// Some of the files that make the push from `old` to `new` material; none if it is not. `base` is the base's tip.
///
/// Where GitHub cannot tell, the one entry is the cause.
pub async fn material_files(
    swarm: &Swarm,
    config: &Config,
    base: &Sha,
    old: &Sha,
    new: &Sha,
) -> Result<Vec<String>, Stop> {
    if old == new {
        return Ok(Vec::new());
    }
    let comparisons = swarm.github.compare_heads(base, old, new).await?;
    let found = on_github(swarm, config, &comparisons, Detail::Verdict).await?;
    Ok(found.material_files.into_iter().chain(found.material_unknown).collect())
}

pub(crate) async fn on_github(
    swarm: &Swarm,
    config: &Config,
    comparisons: &Comparisons,
    detail: Detail,
) -> Result<Materiality, Stop> {
    let trees = swarm.github.push_trees(comparisons).await?;
    classify(trees, config, &swarm.github.parsers.equivalent, detail, async |ids| swarm.github.blobs(ids).await).await
}

/// Judges a push, wherever its objects are kept. `read` is asked only for contents that could change the answer.
pub async fn classify<E>(
    trees: PushTrees,
    config: &Config,
    equivalent: Equivalent<'_>,
    detail: Detail,
    read: impl AsyncFnOnce(&[Sha]) -> Result<Blobs, E>,
) -> Result<Materiality, E> {
    let push = match trees {
        PushTrees::Known(trees) => Push::new(&trees, &config.numbers),
        PushTrees::Unknown(cause) => {
            return Ok(Materiality { material: true, material_files: Vec::new(), material_unknown: Some(cause) });
        }
    };
    let mut material_files = push.surely_material();
    if detail == Detail::EveryFile || material_files.is_empty() {
        let mut needed = push.blobs_needed();
        needed.truncate(MAX_BLOBS);
        let blobs = if needed.is_empty() { Blobs::new() } else { read(&needed).await? };
        material_files = push.material_files(&blobs, equivalent);
    }
    Ok(Materiality { material: !material_files.is_empty(), material_files, material_unknown: None })
}
