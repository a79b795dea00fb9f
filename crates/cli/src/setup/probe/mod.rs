//! Testing, on scratch refs, the behaviour of GitHub that Swarm relies on and that GitHub does not document.
//!
//! The report is meant for a public bug, so it holds only our own words and codes. The server's words go to stderr.

mod reads;
mod transactions;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::time::Duration;

use serde::Serialize;
use serde_json::Value;
use swarm_github::http::{Method, Resend};
use swarm_github::{all, try_all};
use swarm_model::{IssueNumber, Record, Repository, Sha, Stop, text};
use swarm_ops::sheet::{Cell, Row, Sheet, Table, Tone};
use swarm_ops::{Report, Swarm};

use self::transactions::Transport;
use crate::context::Context;
use crate::output;

/// Milliseconds before each look at refs that should have moved. A read can lag behind a write.
const LOOKS: [u64; 4] = [0, 250, 1000, 3000];
const NOT_PROBED: &str = "Not probed, since they need a pull request or days of waiting: auto-merge after a later \
                          push, the activity feed's retention, and which writes count towards the content limit.";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Verdict {
    Holds,
    /// It is otherwise, and Swarm copes.
    Differs,
    Fails,
    Skipped,
}

#[derive(Serialize)]
struct Observation {
    /// `api`, `git` or `read`.
    through: &'static str,
    behaviour: &'static str,
    verdict: Verdict,
    detail: String,
}

#[derive(Serialize)]
pub struct Probed {
    setting: String,
    observations: Vec<Observation>,
    /// Scratch refs that could not be deleted.
    left_behind: Vec<String>,
}

/// How one test came out.
type Seen = Result<(Verdict, String), Stop>;

fn holds() -> Seen {
    Ok((Verdict::Holds, String::new()))
}

struct Probe<'a> {
    swarm: &'a Swarm,
    repo: &'a Repository,
    /// Random, so that no two probes share a ref.
    id: String,
    /// Every ref that a write has named.
    scratch: RefCell<BTreeSet<String>>,
    observations: RefCell<Vec<Observation>>,
}

pub async fn probe(context: &Context) -> Result<Probed, Stop> {
    let swarm = context.connect([]).await?;
    let repo = swarm.github.repository().await?;
    let remote = match context.git().await? {
        Some(git) => Some((git, context.remote(&swarm, &repo).await?)),
        None => None,
    };
    let id = format!("{:08x}", fastrand::u32(..));
    let probe = Probe { swarm: &swarm, repo: &repo, id, scratch: RefCell::default(), observations: RefCell::default() };
    let run = async {
        probe.transactions(&Transport::Api).await;
        match &remote {
            Some((git, remote)) => probe.transactions(&Transport::Git(git, remote)).await,
            None => probe.skip("git", "atomic pushes", "run it in a clone"),
        }
        probe.reads().await;
    };
    if swarm.dry_run {
        probe.skip("api", "everything", "a dry run makes no scratch refs");
    } else {
        tokio::select! {
            () = run => {}
            _ = tokio::signal::ctrl_c() => probe.note("api", "the rest", Err(Stop::failed("interrupted", "interrupted", ""))),
        }
    }
    let left_behind = probe.clean_up().await;
    Ok(Probed { setting: setting(&swarm, &repo), observations: probe.observations.take(), left_behind })
}

fn setting(swarm: &Swarm, repo: &Repository) -> String {
    let server = match swarm.github.client.endpoints().api.as_str() {
        "https://api.github.com" => "github.com",
        api if api.ends_with(".ghe.com") => "ghe.com",
        api if api.ends_with("/api/v3") => "Enterprise Server",
        _ => "another server",
    };
    let token = match repo.viewer.bot {
        _ if repo.is_workflow_token() => "GITHUB_TOKEN",
        true => "an App's token",
        false => "a user's token",
    };
    let (version, visibility) = (env!("CARGO_PKG_VERSION"), if repo.private { "private" } else { "public" });
    format!("swarm {version} on {}; {server}; a {visibility} repository; {token}", std::env::consts::OS)
}

impl Probe<'_> {
    /// Under `agent/`, so that the rules for work branches apply, but no issue's branch.
    fn branch(&self, name: &str) -> String {
        self.track(format!("refs/heads/agent/probe-{}-{name}", self.id))
    }

    fn custom(&self, name: &str) -> String {
        self.track(format!("refs/swarm/probe/{}/{name}", self.id))
    }

    fn track(&self, name: String) -> String {
        self.scratch.borrow_mut().insert(name.clone());
        name
    }

    /// A record for a commit with no files, which starts no `push` workflow.
    fn record(&self, name: &str) -> Record {
        Record { nonce: format!("probe {} {name}", self.id), ..Record::blank(IssueNumber(0)) }
    }

    fn note(&self, through: &'static str, behaviour: &'static str, seen: Seen) {
        let (verdict, detail) = seen.unwrap_or_else(|Stop { reason, .. }| {
            output::note(format!("{behaviour} ({through}): {reason}\n{}", reason.next).trim_end());
            (Verdict::Fails, format!("error `{}`", reason.code))
        });
        self.observations.borrow_mut().push(Observation { through, behaviour, verdict, detail });
    }

    fn skip(&self, through: &'static str, behaviour: &'static str, why: &str) {
        self.note(through, behaviour, Ok((Verdict::Skipped, why.into())));
    }

    /// Whether the refs come to hold these values.
    async fn reads_back(&self, expected: &[(&str, Option<&Sha>)]) -> Result<bool, Stop> {
        let github = &self.swarm.github;
        for pause in LOOKS {
            github.client.sleep(Duration::from_millis(pause)).await;
            let found = try_all(expected.iter().map(|(name, _)| github.ref_tip(name))).await?;
            if found.iter().zip(expected).all(|(found, (_, expected))| found.as_ref() == *expected) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Deletes through REST, which works even where the transactions do not. Gives the refs that may be left.
    async fn clean_up(&self) -> Vec<String> {
        let github = &self.swarm.github;
        let remove = async |name: String| {
            let path = github.path(&format!("git/{name}"));
            let deleted = github.client.write::<Value>(Method::Delete, &path, &Value::Null, Resend::Safe).await;
            // Deleting a ref that is not there is an error too.
            (deleted.is_err() && github.ref_tip(&name).await != Ok(None)).then_some(name)
        };
        all(self.scratch.take().into_iter().map(remove)).await.into_iter().flatten().collect()
    }
}

impl Probed {
    pub fn sheet(&self) -> Sheet {
        let row = |it: &Observation| {
            let verdict = match it.verdict {
                Verdict::Holds => Cell::new("holds", Tone::Good),
                Verdict::Differs => Cell::new("differs", Tone::Warning),
                Verdict::Fails => Cell::new("FAILS", Tone::Bad),
                Verdict::Skipped => Cell::new("skipped", Tone::Quiet),
            };
            Row::new([verdict, Cell::plain(it.through), Cell::plain(it.behaviour)]).then(&it.detail)
        };
        let columns = &["Result", "Through", "Behaviour"];
        let table = Table::new(format!("Probe: {}", self.setting), columns, self.observations.iter().map(row));
        let cleaned = match self.left_behind.join(" ") {
            names if names.is_empty() => Cell::plain("No scratch ref is left."),
            names => Cell::new(format!("Left behind; delete them with `git push origin --delete {names}`."), Tone::Bad),
        };
        Sheet { tables: vec![table], footer: vec![cleaned, Cell::new(NOT_PROBED, Tone::Quiet)] }
    }
}

impl Report for Probed {
    fn text(&self) -> String {
        self.sheet().text()
    }

    fn stop(&self) -> Option<Stop> {
        let failed = self.observations.iter().filter(|it| it.verdict == Verdict::Fails).count();
        if failed == 0 {
            let message = format!("{} could not be deleted", text::count(self.left_behind.len(), "scratch ref"));
            return (!self.left_behind.is_empty())
                .then(|| Stop::failed("left_behind", message, "The report names them."));
        }
        let next = "If `swarm doctor` finds the token sound, paste the report into a bug: it holds nothing private.";
        Some(Stop::failed("probe_failed", format!("{} failed", text::count(failed, "probe")), next))
    }
}
