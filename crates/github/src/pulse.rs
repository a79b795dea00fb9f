//! Finding out what has changed, with conditional requests: while nothing has, they cost no quota.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::future::join;
use serde::Deserialize;
use serde_json::Value;
use swarm_model::{GATE, Generation, Issue, IssueNumber, Labels, Sha, Span, Stop, Timestamp, refs};

use crate::http::encode;
use crate::query::{items, read};
use crate::{GitHub, all};

/// How many of the most recently updated issues are watched. If all of them change at once, so may others have.
const WATCHED: usize = 50;
/// Update times are whole seconds, so a second change this soon after the first may look like none.
const BLIND_SPOT: Span = Span(2);
const COMMENTS_PER_PAGE: u64 = 100;

/// An issue or a pull request, as the list by update time shows it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Listed {
    pub open: bool,
    pub labels: Labels,
    pub scope_hash: String,
    updated_at: Timestamp,
    comments: u64,
    open_blockers: u64,
}

impl Listed {
    /// Reading it again costs a request for each page of comments, and anybody can add one more. Where that is all that
    /// has changed, it can wait for the next reading of everything.
    fn is_only_chatter_since(&self, before: &Self) -> bool {
        let Self { updated_at, comments, .. } = *before;
        comments > COMMENTS_PER_PAGE
            && self.comments != comments
            && Self { updated_at, comments, ..self.clone() } == *before
    }
}

/// What was seen last.
#[derive(Clone, Default)]
pub struct Pulse {
    /// By number, which issues and pull requests share.
    pub listed: BTreeMap<u32, Listed>,
    /// Each live claim's generation and ledger tip.
    pub live: BTreeMap<IssueNumber, (Generation, Sha)>,
    listed_etag: Option<String>,
    live_etag: Option<String>,
    /// Those that were seen within [`BLIND_SPOT`] of their update.
    fresh: BTreeSet<u32>,
    checks: BTreeMap<String, Probe>,
}

/// The finished checks of one commit or branch.
#[derive(Clone, Default)]
struct Probe {
    statuses_etag: Option<String>,
    runs_etag: Option<String>,
    statuses: Vec<Value>,
    runs: Vec<Value>,
    tip: Option<Sha>,
}

#[derive(Debug, Default)]
pub struct Changes {
    /// More may have changed than is listed here.
    pub overflowed: bool,
    /// Issues and pull requests, by number.
    pub updated: BTreeSet<u32>,
    /// Those that may have been updated again, within the same second.
    pub suspect: BTreeSet<u32>,
    /// The issues whose ledger moved.
    pub ledgers: BTreeSet<IssueNumber>,
    /// The commits and branches on which a check has finished or been run again.
    pub checks: BTreeSet<String>,
    /// Where the commits and branches that were asked about point.
    pub tips: BTreeMap<String, Sha>,
}

impl GitHub {
    /// What is there now, and how it differs from `before`. `commits` are ids or branches whose checks matter.
    pub async fn pulse(&self, before: &Pulse, commits: &BTreeSet<String>) -> Result<(Pulse, Changes), Stop> {
        let (mut pulse, mut changes) = (before.clone(), Changes::default());
        let list = self.path(&format!("issues?state=all&sort=updated&direction=desc&per_page={WATCHED}"));
        let live = self.path(&refs::LIVE.replacen("refs/", "git/matching-refs/", 1));
        let lists = join(
            self.client.get_if_changed::<Vec<Value>>(&list, &mut pulse.listed_etag),
            self.client.get_if_changed::<Vec<Value>>(&live, &mut pulse.live_etag),
        );
        let probes = commits.iter().map(|commit| self.probe(commit, before.checks.get(commit).cloned()));
        let ((listed, live), probes) = join(lists, all(probes)).await;

        if let Some(listed) = listed? {
            pulse.listed = listed.into_iter().map(read_listed).collect::<Result<_, _>>()?;
            let updated = pulse.listed.iter().filter(|(number, now)| {
                before.listed.get(number).is_none_or(|then| then != *now && !now.is_only_chatter_since(then))
            });
            changes.updated = updated.map(|(number, _)| *number).collect();
            changes.overflowed = changes.updated.len() >= WATCHED;
        }
        let now = self.now()?;
        let is_fresh = |number: &u32| pulse.listed.get(number).is_some_and(|it| now < it.updated_at + BLIND_SPOT);
        changes.suspect = before.fresh.iter().copied().filter(|number| !is_fresh(number)).collect();
        pulse.fresh = before.fresh.union(&changes.updated).copied().filter(is_fresh).collect();

        // An empty repository has no refs.
        if let Some(live) = live.or_else(|error| if error.status() == Some(409) { Ok(None) } else { Err(error) })? {
            pulse.live = live.iter().filter_map(read_live).collect();
            let known = before.live.keys().chain(pulse.live.keys());
            changes.ledgers = known.filter(|it| before.live.get(it) != pulse.live.get(it)).copied().collect();
        }
        pulse.checks.clear();
        for (commit, (probe, changed)) in commits.iter().zip(probes) {
            changes.checks.extend(changed.then(|| commit.clone()));
            changes.tips.extend(probe.tip.clone().map(|tip| (commit.clone(), tip)));
            pulse.checks.insert(commit.clone(), probe);
        }
        Ok((pulse, changes))
    }

    /// A token may be unable to read one kind of check, so a failure here only leaves that kind as it was.
    async fn probe(&self, commit: &str, before: Option<Probe>) -> (Probe, bool) {
        let mut probe = before.unwrap_or_default();
        let path = |kind| self.path(&format!("commits/{}/{kind}?per_page=100", encode(commit)));
        let (statuses, runs) = join(
            self.client.get_if_changed::<Value>(&path("status"), &mut probe.statuses_etag),
            self.client.get_if_changed::<Value>(&path("check-runs"), &mut probe.runs_etag),
        )
        .await;
        let known = (probe.statuses.clone(), probe.runs.clone());
        if let Ok(Some(answer)) = statuses {
            let finished = items(&answer["statuses"]).filter(|it| it["state"] != "pending" && it["context"] != GATE);
            probe.statuses = finished.map(|it| it["id"].clone()).collect();
            probe.tip = read(answer["sha"].clone()).ok();
        }
        if let Ok(Some(answer)) = runs {
            let finished = items(&answer["check_runs"]).filter(|it| it["status"] == "completed");
            probe.runs = finished.flat_map(|it| [it["id"].clone(), it["conclusion"].clone()]).collect();
        }
        let changed = (&probe.statuses, &probe.runs) != (&known.0, &known.1);
        (probe, changed)
    }
}

fn read_listed(node: Value) -> Result<(u32, Listed), Stop> {
    #[derive(Deserialize)]
    struct Row {
        number: u32,
        title: String,
        body: Option<String>,
        state: String,
        updated_at: Timestamp,
        comments: u64,
    }
    let labels = items(&node["labels"]).filter_map(|label| label["name"].as_str()).collect();
    let open_blockers = node["issue_dependencies_summary"]["blocked_by"].as_u64().unwrap_or_default();
    let Row { number, title, body, state, updated_at, comments } = read(node)?;
    let scope_hash = Issue { title, body: body.unwrap_or_default(), ..Issue::default() }.scope_hash();
    Ok((number, Listed { open: state == "open", labels, scope_hash, updated_at, comments, open_blockers }))
}

fn read_live(node: &Value) -> Option<(IssueNumber, (Generation, Sha))> {
    let name = node["ref"].as_str()?;
    let generation = Generation(name.rsplit('/').next()?.parse().ok()?);
    Some((refs::issue_of_live(name)?, (generation, node["object"]["sha"].as_str()?.parse().ok()?)))
}
