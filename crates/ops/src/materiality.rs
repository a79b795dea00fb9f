//! Whether a push changed a pull request's own change.

use swarm_model::{Config, Sha, Stop};

use crate::Swarm;

/// The files that make the push from `old` to `new` material. For now every push is.
pub async fn material_files(_: &Swarm, _: &Config, _base: &Sha, old: &Sha, new: &Sha) -> Result<Vec<String>, Stop> {
    Ok(Vec::from_iter((old != new).then(|| ".".into())))
}
