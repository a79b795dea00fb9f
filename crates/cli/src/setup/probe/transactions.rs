//! The ref transaction that every claim, push and reap rests on, through the API and through git.

use swarm_git::{Git, Remote};
use swarm_github::{Written, try_all};
use swarm_model::refs::RefUpdate;
use swarm_model::{Sha, Stop};

use super::{Probe, Seen, Verdict, holds};
use crate::{fence, output};

const RACERS: usize = 4;
const TOGETHER: &str = "a branch and a custom ref are made in one transaction";

pub(super) enum Transport<'a> {
    Api,
    Git(&'a Git, &'a Remote),
}

/// A branch and a ledger ref, and the commit that both hold.
struct Pair<'a> {
    probe: &'a Probe<'a>,
    transport: &'a Transport<'a>,
    branch: String,
    ledger: String,
    tip: Sha,
}

fn update(name: &str, expected: Option<&Sha>, new: Option<&Sha>) -> RefUpdate {
    RefUpdate { name: name.into(), expected: expected.cloned(), new: new.cloned() }
}

fn fails(detail: impl Into<String>) -> Seen {
    Ok((Verdict::Fails, detail.into()))
}

impl Transport<'_> {
    fn name(&self) -> &'static str {
        if matches!(self, Self::Api) { "api" } else { "git" }
    }

    async fn commit(&self, probe: &Probe<'_>, name: &str, parent: Option<&Sha>) -> Result<Sha, Stop> {
        let record = probe.record(&format!("{} {name}", self.name()));
        match self {
            Self::Api => probe.swarm.github.store_record(&record, parent).await,
            Self::Git(git, _) => Ok(git.commit_empty(&record.encode(), parent).await?),
        }
    }

    async fn write(&self, probe: &Probe<'_>, updates: &[RefUpdate]) -> Result<Written, Stop> {
        let Self::Git(_, remote) = self else { return probe.swarm.github.update_refs(probe.repo, updates).await };
        Ok(fence::written(remote.push_atomic_without_hook(updates).await?))
    }
}

impl Probe<'_> {
    pub(super) async fn transactions(&self, transport: &Transport<'_>) {
        let name = transport.name();
        let tip = match transport.commit(self, "first", None).await {
            Ok(tip) => tip,
            Err(stop) => return self.note(name, TOGETHER, Err(stop)),
        };
        let mut pair = Pair { probe: self, transport, branch: self.branch(name), ledger: self.custom(name), tip };
        let made = pair.applies(&[&pair.branch, &pair.ledger].map(|it| update(it, None, Some(&pair.tip)))).await;
        let can_go_on = made == holds();
        self.note(name, TOGETHER, made);
        if !can_go_on {
            return;
        }
        self.note(name, "a wrong expected value on the custom ref stops the branch too", pair.stale(false).await);
        self.note(name, "a wrong expected value on the branch stops the custom ref too", pair.stale(true).await);
        self.note(name, "a ref that must be absent, and is not, stops the transaction", pair.taken().await);
        if matches!(transport, Transport::Api) {
            self.note(name, "the deletion of an absent ref passes, and only if it is absent", pair.absent().await);
        }
        self.note(name, "of four transactions at once, exactly one wins", pair.race().await);
        self.note(name, "a branch is archived and deleted in one transaction", pair.archive().await);
    }
}

impl Pair<'_> {
    async fn child(&self, name: &str) -> Result<Sha, Stop> {
        self.transport.commit(self.probe, name, Some(&self.tip)).await
    }

    async fn applies(&self, updates: &[RefUpdate]) -> Seen {
        let wanted: Vec<_> = updates.iter().map(|it| (it.name.as_str(), it.new.as_ref())).collect();
        let (detail, words) = match self.transport.write(self.probe, updates).await? {
            Written::Applied if self.probe.reads_back(&wanted).await? => return holds(),
            Written::Applied => return fails("it was reported as done, but the refs read otherwise"),
            Written::Unknown(words) => ("it failed with no stated cause", words),
            Written::Rejected(words) => ("a rule or a permission forbids it", words),
        };
        output::note(&words);
        fails(detail)
    }

    /// Sends a transaction that must lose, and look like a lost race. Refs that move anyway are followed.
    async fn loses(&mut self, updates: &[RefUpdate], new: Sha) -> Seen {
        match self.transport.write(self.probe, updates).await? {
            Written::Applied => {
                self.tip = new;
                fails("it was applied")
            }
            _ if !self.is_at(&self.tip).await? => fails("it was refused, but a ref moved"),
            Written::Rejected(words) => {
                output::note(&words);
                fails("it was refused as a rule is, so a lost race would be taken for an error")
            }
            Written::Unknown(_) => holds(),
        }
    }

    async fn is_at(&self, commit: &Sha) -> Result<bool, Stop> {
        self.probe.reads_back(&[(&self.branch, Some(commit)), (&self.ledger, Some(commit))]).await
    }

    async fn stale(&mut self, on_branch: bool) -> Seen {
        let (wrong, new) = (self.child("never the tip").await?, self.child("stale").await?);
        let (stale, sound) = if on_branch { (&self.branch, &self.ledger) } else { (&self.ledger, &self.branch) };
        let updates = [update(sound, Some(&self.tip), Some(&new)), update(stale, Some(&wrong), Some(&new))];
        self.loses(&updates, new).await
    }

    async fn taken(&mut self) -> Seen {
        let new = self.child("second claim").await?;
        let updates = [update(&self.ledger, Some(&self.tip), Some(&new)), update(&self.branch, None, Some(&new))];
        self.loses(&updates, new).await
    }

    async fn absent(&mut self) -> Seen {
        let new = self.child("absence").await?;
        let moves = |name: &str| update(name, Some(&self.tip), Some(&new));
        let present = [moves(&self.branch), update(&self.ledger, None, None)];
        let absent = [moves(&self.branch), moves(&self.ledger), update(&self.probe.custom("absent"), None, None)];
        let mut seen = self.loses(&present, new.clone()).await;
        if seen == holds() {
            seen = self.applies(&absent).await;
        }
        if seen == holds() {
            self.tip = new;
        }
        seen
    }

    /// Git checks a lease itself before it sends, so only a race shows that the server checks it too.
    async fn race(&mut self) -> Seen {
        let pair = &*self;
        let commits = try_all((0..RACERS).map(async |racer| pair.child(&format!("racer {racer}")).await)).await?;
        let send = async |new: &Sha| {
            let updates = [&pair.branch, &pair.ledger].map(|name| update(name, Some(&pair.tip), Some(new)));
            pair.transport.write(pair.probe, &updates).await
        };
        let results = try_all(commits.iter().map(send)).await?;
        let won = commits.iter().zip(&results).filter(|(_, result)| matches!(result, Written::Applied));
        let winners: Vec<_> = won.map(|(commit, _)| commit).collect();
        let [winner] = winners[..] else { return fails(format!("{} won", winners.len())) };
        self.tip = winner.clone();
        if !self.is_at(winner).await? {
            return fails("the refs do not both hold the winner's commit");
        }
        match results.iter().any(|result| matches!(result, Written::Rejected(_))) {
            true => fails("a loser was refused as by a rule, so a lost race would be taken for an error"),
            false => holds(),
        }
    }

    async fn archive(&self) -> Seen {
        let (new, tip) = (self.child("reap").await?, Some(&self.tip));
        let archive = self.probe.custom(&format!("{}-archive", self.transport.name()));
        self.applies(&[
            update(&self.ledger, tip, Some(&new)),
            update(&self.branch, tip, None),
            update(&archive, None, tip),
        ])
        .await
    }
}
