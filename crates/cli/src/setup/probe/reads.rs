//! The reads that the client leans on.

use std::time::Duration;

use serde_json::{Value, json};
use swarm_github::http::{Method, Resend, encode};
use swarm_github::{Depth, Written};
use swarm_model::{Case, PrNumber, Sha, Stop};

use super::{Probe, Seen, Verdict, holds};

/// Seconds before each look at the activity feed.
const FEED_LOOKS: [u64; 5] = [0, 1, 2, 4, 8];

fn verdict(is_so: bool, otherwise: Verdict, detail: &str) -> Seen {
    if is_so { holds() } else { Ok((otherwise, detail.into())) }
}

impl Probe<'_> {
    pub(super) async fn reads(&self) {
        let note = |behaviour, seen| self.note("read", behaviour, seen);
        note("a ledger is listed by prefix, and its commits are read with `object(oid:)`", self.ledger().await);
        note("the queries for issues and pull requests fit this server's schema", self.queries().await);
        note("`Ref.rules` lists the required checks that REST lists", self.rules().await);
        note("`collaborators` gives the role that REST gives", self.collaborators().await);
        note("the activity feed shows a new branch, with the server's time", self.activity().await);
        self.note("api", "this token can archive a commit that adds a workflow", self.workflow_archive().await);
    }

    async fn ledger(&self) -> Seen {
        let (github, name, record) = (&self.swarm.github, self.custom("ledger"), self.record("second"));
        let first = github.store_record(&self.record("first"), None).await?;
        let tip = github.store_record(&record, Some(&first)).await?;
        github.create_ref(&name, &tip).await?;
        let is_listed = self.reads_back(&[(&name, Some(&tip))]).await?
            && github.matching_refs(&format!("refs/swarm/probe/{}/", self.id)).await?.contains(&(name, tip.clone()));
        let mut case = Case::default();
        github.load_record(&mut case, Some(tip.clone())).await?;
        let is_read = case.record == record && github.chain_holds(&tip, &first).await?;
        verdict(
            is_listed && is_read,
            Verdict::Fails,
            if is_listed { "it reads differently" } else { "it is not listed" },
        )
    }

    /// A field that the server lacks fails the whole query, whether or not there is anything to find.
    async fn queries(&self) -> Seen {
        self.swarm.github.backlog(Depth::FirstPage).await?;
        match self.swarm.github.pull(self.repo.newest_pr.max(PrNumber(1))).await {
            Err(stop) if stop.reason.code != "no_such_pr" => Err(stop),
            _ => holds(),
        }
    }

    async fn rules(&self) -> Seen {
        let (github, branch) = (&self.swarm.github, &self.repo.default_branch);
        let path = github.path(&format!("rules/branches/{}", encode(&branch.name)));
        let rules: Vec<Value> = match github.client.get_all(&path).await {
            Err(error) if error.is_forbidden() => {
                return Ok((
                    Verdict::Holds,
                    "REST withholds rules, as on a free private plan; the query still works".into(),
                ));
            }
            listed => listed?,
        };
        let mut required =
            rules.iter().filter_map(|it| it["parameters"]["required_status_checks"].as_array()).flatten();
        let is_known = |check: &Value| branch.rules.required_checks.iter().any(|it| check["context"] == it.name);
        verdict(required.all(is_known), Verdict::Fails, "GraphQL leaves a required check out")
    }

    async fn collaborators(&self) -> Seen {
        let Some((login, role)) = self.repo.roles.iter().max() else {
            return Ok((Verdict::Differs, "it is withheld from this token; each role costs a request instead".into()));
        };
        let mut asked = self.repo.clone();
        asked.roles.clear();
        self.swarm.github.learn_roles_of(&mut asked, [login.as_str()].into()).await?;
        verdict(asked.roles.get(login) == Some(role), Verdict::Fails, "the two disagree")
    }

    async fn activity(&self) -> Seen {
        let (github, name) = (&self.swarm.github, self.branch("feed"));
        let commit = github.store_record(&self.record("feed"), None).await?;
        let before = github.now()?;
        github.create_ref(&name, &commit).await?;
        for pause in FEED_LOOKS {
            github.client.sleep(Duration::from_secs(pause)).await;
            let feed = github.recent_activity(before, 3).await?;
            if let Some(entry) = feed.iter().find(|entry| entry.branch == name && entry.after == commit) {
                let skew = before.since(entry.at).max(entry.at.since(github.now()?));
                return verdict(skew.0 <= 60, Verdict::Fails, "its time is over a minute from the `Date` header's");
            }
        }
        Ok((Verdict::Differs, "not within 15 s; after a plain `git push`, a dead claim is kept for longer".into()))
    }

    /// The reaper's token may never write workflows. Only a branch or a tag can start one, so this runs nothing.
    async fn workflow_archive(&self) -> Seen {
        const REFUSED: &str = "refused for this token; such a branch is kept and handed to a person, not archived";
        let github = &self.swarm.github;
        let create = async |kind: &str, body: Value| {
            let path = github.path(&format!("git/{kind}"));
            let made = github.client.write::<Value>(Method::Post, &path, &body, Resend::Safe).await;
            made.map(|object| object["sha"].as_str().and_then(|sha| sha.parse::<Sha>().ok()))
        };
        let file = json!({ "path": ".github/workflows/swarm-probe.yml", "mode": "100644", "type": "blob", "content": self.id });
        let made = async {
            let tree = create("trees", json!({ "tree": [file] })).await?;
            create("commits", json!({ "message": "Probe", "tree": tree, "parents": [] })).await
        };
        let commit = match made.await {
            Err(error) if matches!(error.status(), Some(403 | 404)) => None,
            made => made.map_err(Stop::from)?,
        };
        let Some(commit) = commit else { return Ok((Verdict::Skipped, "this token cannot make such a commit".into())) };
        let update = swarm_model::refs::RefUpdate { name: self.custom("workflow"), expected: None, new: Some(commit) };
        let written = github.update_refs(self.repo, &[update]).await?;
        verdict(matches!(written, Written::Applied), Verdict::Differs, REFUSED)
    }
}
