//! The repository as a whole: its configuration, default branch, and who holds which role.

use std::collections::HashSet;

use serde_json::Value;
use swarm_model::config::{self, ConfigError};
use swarm_model::{
    Comment, Config, DefaultBranch, MergeMethod, PrNumber, Repository, Role, SortOn, Stop, distinct, labels,
};

use crate::branch::{checks_selection, rules_selection};
use crate::http::{Answer, encode};
use crate::query::{Field, REPOSITORY, actor, fields, items, part, read, take, values};
use crate::{GitHub, issues, try_all, unexpected};

/// Anybody can post a marker, and each look-up is a request. The markers of later strangers count for nothing.
const MAX_STRANGERS: usize = 3;

impl GitHub {
    pub async fn repository(&self) -> Result<Repository, Stop> {
        Ok(self.repository_with("Repository", &[], "").await?.0)
    }

    /// The repository and, in the same request, some more of its fields.
    pub(crate) async fn repository_with(
        &self,
        name: &str,
        more: &[Field],
        fragment: &str,
    ) -> Result<(Repository, Vec<Value>), Stop> {
        let body = format!(
            "{{viewer{{__typename login}} \
             whole:{REPOSITORY}{{id url isPrivate viewerPermission autoMergeAllowed squashMergeAllowed mergeCommitAllowed rebaseMergeAllowed \
             {config} \
             defaultBranchRef{{name {rules} target{{oid ...on Commit{{{checks}}}}}}} \
             paused:issues(labels:[\"{paused}\"],states:OPEN,first:100){{nodes{{number}}}} \
             newest:pullRequests(first:1,orderBy:{{field:CREATED_AT,direction:DESC}}){{nodes{{number}}}} \
             labels(first:100){{nodes{{id name}}}} \
             collaborators(first:100){{edges{{permission node{{login}}}}}}}} \
             {REPOSITORY}{{id {more}}}}}{fragment}",
            config = config_selection(),
            rules = rules_selection(),
            checks = checks_selection(),
            paused = labels::PAUSED,
            more = fields(more),
        );
        let mut answer = self.select(name, &body, &[]).await?;
        Ok((self.read_repository(&mut answer).await?, values(&mut answer, more)?))
    }

    async fn read_repository(&self, answer: &mut Answer) -> Result<Repository, Stop> {
        let mut node = part(answer, &["whole"])?;
        let viewer = actor(&part(answer, &["viewer"])?).ok_or_else(|| unexpected("the token has no login"))?;
        let mut branch = take(&mut node, "defaultBranchRef");
        if branch.is_null() {
            let message = format!("{} is empty: it has no default branch", self.repo);
            return Err(Stop::usage("empty_repository", message, "Push a first commit, then try again."));
        }
        let default_branch = DefaultBranch {
            name: read(take(&mut branch, "name"))?,
            tip: read(branch["target"]["oid"].clone())?,
            rules: self.rules(&mut branch).await?,
            checks: self.checks(&mut branch["target"]).await?,
        };
        let methods = [
            ("squashMergeAllowed", MergeMethod::Squash),
            ("mergeCommitAllowed", MergeMethod::Merge),
            ("rebaseMergeAllowed", MergeMethod::Rebase),
        ];
        let role = |edge: &Value| Some((actor(&edge["node"])?.login, read(edge["permission"].clone()).ok()?));
        // An App has none, and somebody who cannot push is not shown the collaborators.
        let own_role = read(node["viewerPermission"].clone()).ok().map(|role| (viewer.login.clone(), role));
        Ok(Repository {
            parsers: self.parsers,
            id: read(take(&mut node, "id"))?,
            url: read(take(&mut node, "url"))?,
            private: node["isPrivate"] == true,
            viewer,
            default_branch,
            config: parse_config(&node["config"])?,
            auto_merge_allowed: node["autoMergeAllowed"] == true,
            merge_methods: methods.into_iter().filter(|(key, _)| node[key] == true).map(|(_, it)| it).collect(),
            paused_by: items(&node["paused"]["nodes"])
                .map(|it| read(it["number"].clone()))
                .collect::<Result<_, _>>()?,
            newest_pr: read::<Option<PrNumber>>(node["newest"]["nodes"][0]["number"].clone())?.unwrap_or_default(),
            labels: issues::labels(&node["labels"]["nodes"]),
            roles: own_role.into_iter().chain(items(&node["collaborators"]["edges"]).filter_map(role)).collect(),
        })
    }

    /// Looks up whoever posted one of our markers and was not among the collaborators that came with the repository.
    pub async fn learn_roles(&self, repo: &mut Repository, mut comments: Vec<&Comment>) -> Result<(), Stop> {
        comments.retain(|comment| comment.body.contains("<!--") && comment.body.contains("swarm-"));
        comments.sort_on(|comment| comment.created_at);
        let (mut logins, mut strangers) = (HashSet::new(), HashSet::new());
        for comment in comments {
            let Some(person) = comment.author.as_ref().filter(|author| !author.bot) else { continue };
            if !comment.by_stranger {
                logins.insert(person.login.as_str());
            } else if strangers.len() < MAX_STRANGERS && !repo.roles.contains_key(&person.login) {
                strangers.insert(person.login.as_str());
            }
        }
        self.learn_roles_of(repo, distinct(logins.union(&strangers).copied())).await
    }

    pub async fn learn_roles_of(&self, repo: &mut Repository, mut logins: Vec<&str>) -> Result<(), Stop> {
        logins.retain(|login| !repo.roles.contains_key(*login));
        let roles = try_all(logins.iter().map(|login| self.role(login))).await?;
        repo.roles.extend(logins.into_iter().map(str::to_owned).zip(roles));
        Ok(())
    }

    async fn role(&self, login: &str) -> Result<Role, Stop> {
        let path = self.path(&format!("collaborators/{}/permission", encode(login)));
        let answer: Value = self.client.get_optional(&path).await?.unwrap_or_default();
        Ok(match (answer["permission"].as_str(), answer["role_name"].as_str()) {
            (Some("admin"), _) => Role::Admin,
            (Some("write"), Some("maintain")) => Role::Maintain,
            (Some("write"), _) => Role::Write,
            _ => Role::Read,
        })
    }
}

pub(crate) fn config_selection() -> String {
    format!("config:object(expression:\"HEAD:{}\"){{...on Blob{{text isTruncated}}}}", config::PATH)
}

pub(crate) fn parse_config(blob: &Value) -> Result<Config, ConfigError> {
    match blob["text"].as_str() {
        _ if blob.is_null() => Ok(Config::default()),
        Some(_) if blob["isTruncated"] == true => Err(ConfigError::new("the file is too large to read; shorten it")),
        Some(text) => Config::parse(text),
        None => Err(ConfigError::not_text()),
    }
}
