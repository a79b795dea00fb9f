//! The budgets that a repository's own history suggests.

use serde::Serialize;
use swarm_model::config::ScopeConfig;

/// Fewer pull requests than this suggest nothing.
pub const MIN_HISTORY: usize = 5;
/// The percentage of past pull requests that the largest size should fit.
const TOP_PERCENTILE: usize = 95;

/// A size, as it is and as history suggests.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Rung {
    pub size: String,
    pub budget: u64,
    pub suggested: u64,
    /// How many of the pull requests fit the suggested budget.
    pub fits: usize,
}

/// Spreads the sizes evenly over history: four sizes fit 25, 50, 75 and 95 percent of the pull requests.
pub fn suggest_ladder(config: &ScopeConfig, added: &[u64]) -> Vec<Rung> {
    if added.len() < MIN_HISTORY {
        return Vec::new();
    }
    let mut sorted = added.to_vec();
    sorted.sort_unstable();
    let sizes: Vec<_> = config.sizes().into_iter().filter_map(|size| Some((size.budget?, size.name))).collect();
    let steps = sizes.len();
    let mut ladder: Vec<Rung> = Vec::new();
    for (step, (budget, size)) in (1..).zip(sizes) {
        let percentile = (100 * step / steps).clamp(1, TOP_PERCENTILE);
        let lines = sorted[(sorted.len() * percentile).div_ceil(100) - 1];
        let suggested = round_up(lines.max(ladder.last().map_or(0, |below| below.suggested) + 1));
        ladder.push(Rung { size, budget, suggested, fits: sorted.partition_point(|lines| *lines <= suggested) });
    }
    ladder
}

/// To a number that a person would choose.
fn round_up(lines: u64) -> u64 {
    lines.next_multiple_of(match lines {
        0..=100 => 10,
        101..=1000 => 50,
        _ => 100,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn suggested(added: &[u64]) -> Vec<u64> {
        suggest_ladder(&ScopeConfig::default(), added).iter().map(|rung| rung.suggested).collect()
    }

    #[test]
    fn the_sizes_are_spread_over_history() {
        assert_eq!(suggested(&(1..=100).map(|n| n * 13).collect::<Vec<_>>()), [350, 650, 1000, 1300]);
    }

    #[test]
    fn a_flat_history_still_rises_and_a_short_one_suggests_nothing() {
        assert_eq!(suggested(&[0; 9]), [10, 20, 30, 40]);
        assert!(suggested(&[100; 4]).is_empty());
    }
}
