//! How a repository is set up, for `init` and `doctor`.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::future::try_join;
use serde_json::{Value, json};
use swarm_model::{Actor, Check, Labels, Repository, Role, Stop};

use crate::GitHub;
use crate::branch::checks_selection;
use crate::http::{Method, Resend};
use crate::query::{Field, actor, items, read};

/// Enough pull requests to tell a bot that reviews every one from a bot that was tried once.
const RECENT_PULLS: u32 = 20;

pub struct Setup {
    pub repo: Repository,
    /// The token's owner's. An App has none.
    pub role: Option<Role>,
    pub has_issues: bool,
    pub archived: bool,
    /// All of them.
    pub labels: Labels,
    /// The text of each file in the default branch's `.github/workflows`, by name.
    pub workflow_files: BTreeMap<String, String>,
    pub recent_pulls: Vec<RecentPull>,
}

pub struct RecentPull {
    /// Who reviewed it or commented early on, apart from its author.
    pub voices: BTreeSet<Actor>,
    pub checks: Vec<Check>,
}

/// What Swarm's token must be able to write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Permission {
    Contents,
    Issues,
    PullRequests,
    Statuses,
}

impl Permission {
    pub const ALL: [Self; 4] = [Self::Contents, Self::Issues, Self::PullRequests, Self::Statuses];

    pub fn name(self) -> &'static str {
        match self {
            Self::Contents => "contents",
            Self::Issues => "issues",
            Self::PullRequests => "pull requests",
            Self::Statuses => "commit statuses",
        }
    }
}

impl GitHub {
    pub async fn setup(&self) -> Result<Setup, Stop> {
        let author = "author{__typename login}";
        let pulls = format!(
            "pullRequests(first:{RECENT_PULLS},orderBy:{{field:CREATED_AT,direction:DESC}}){{nodes{{{author} {checks} \
             reviews(first:30){{nodes{{{author}}}}} comments(first:30){{nodes{{{author}}}}}}}}}",
            checks = checks_selection(),
        );
        let files = "object(expression:\"HEAD:.github/workflows\"){...on Tree{entries{name object{...on Blob{text}}}}}";
        let fields = [
            ("role", "viewerPermission"),
            ("hasIssues", "hasIssuesEnabled"),
            ("archived", "isArchived"),
            ("files", files),
            ("pulls", &pulls),
        ]
        .map(|(alias, selection)| Field { alias: alias.into(), selection: selection.into() });
        let (repo, values) = self.repository_with("Setup", &fields, "").await?;
        let mut values = values.into_iter();
        let [role, has_issues, archived, files, pulls] = std::array::from_fn(|_| values.next().unwrap_or_default());

        let (labels, recent_pulls) = try_join(self.all_labels(), self.recent_pulls(&pulls)).await?;
        let file = |entry: &Value| Some((entry["name"].as_str()?.into(), entry["object"]["text"].as_str()?.into()));
        Ok(Setup {
            repo,
            role: read(role)?,
            has_issues: read(has_issues)?,
            archived: read(archived)?,
            labels,
            workflow_files: items(&files["entries"]).filter_map(file).collect(),
            recent_pulls,
        })
    }

    async fn all_labels(&self) -> Result<Labels, Stop> {
        let labels: Vec<Value> = self.client.get_all(&self.path("labels")).await?;
        Ok(labels.iter().filter_map(|label| label["name"].as_str()).collect())
    }

    async fn recent_pulls(&self, list: &Value) -> Result<Vec<RecentPull>, Stop> {
        let mut pulls = Vec::new();
        for mut node in items(&list["nodes"]).cloned() {
            let spoken = items(&node["reviews"]["nodes"]).chain(items(&node["comments"]["nodes"]));
            let author = actor(&node["author"]);
            let voices =
                spoken.filter_map(|it| actor(&it["author"])).filter(|it| Some(it) != author.as_ref()).collect();
            pulls.push(RecentPull { voices, checks: self.checks(&mut node).await? });
        }
        Ok(pulls)
    }

    /// A label that exists already is left as it is.
    pub async fn create_label(&self, name: &str, color: &str, description: &str) -> Result<(), Stop> {
        let body = json!({ "name": name, "color": color, "description": description });
        match self.client.write::<Value>(Method::Post, &self.path("labels"), &body, Resend::Safe).await {
            Err(error) if !error.to_string().contains("already_exists") => Err(error.into()),
            _ => Ok(()),
        }
    }

    /// No endpoint lists a token's permissions. So this sends a request with its required fields left out, which
    /// changes nothing: GitHub calls it invalid if the token may make it, and refuses it otherwise.
    pub async fn may_write(&self, repo: &Repository, permission: Permission) -> Result<bool, Stop> {
        let path = self.path(&match permission {
            Permission::Contents => "git/refs".into(),
            Permission::Issues => "issues".into(),
            Permission::PullRequests => "pulls".into(),
            Permission::Statuses => format!("statuses/{}", repo.default_branch.tip),
        });
        match self.client.write::<Value>(Method::Post, &path, &json!({}), Resend::Safe).await {
            Err(error) if matches!(error.status(), Some(403 | 404 | 410)) => Ok(false),
            Err(error) if error.status() != Some(422) => Err(error.into()),
            _ => Ok(true),
        }
    }

    /// `active`, or how the workflow in `file` came to be off. `None` if GitHub does not know it.
    pub async fn workflow_state(&self, file: &str) -> Result<Option<String>, Stop> {
        let path = self.path(&format!("actions/workflows/{}", crate::http::encode(file)));
        let workflow: Option<Value> = self.client.get_optional(&path).await?;
        workflow.map(|it| read(it["state"].clone())).transpose()
    }
}
