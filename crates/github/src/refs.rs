//! Refs: listing them, and the atomic transaction that is the only way we move them.

use serde::Deserialize;
use serde_json::{Value, json};
use swarm_model::refs::RefUpdate;
use swarm_model::{Repository, Sha, Stop};

use crate::GitHub;
use crate::http::{Error, Method, Resend};
use crate::query::{REPOSITORY, items, part};

const ABSENT: &str = "0000000000000000000000000000000000000000";

/// What is known of a ref write from its own answer.
#[derive(Clone, Debug)]
pub enum Written {
    Applied,
    /// A lost race, a fault or a lost answer: GitHub words them alike, so read the refs back.
    Unknown(String),
    /// A rule or a permission forbids it, in these words.
    Rejected(String),
}

#[derive(Deserialize)]
struct Ref {
    #[serde(rename = "ref")]
    name: String,
    object: Object,
}

#[derive(Deserialize)]
struct Object {
    sha: Sha,
}

impl GitHub {
    /// `name` is a full ref name that is safe in a URL.
    pub async fn ref_tip(&self, name: &str) -> Result<Option<Sha>, Stop> {
        match self.client.get_optional::<Ref>(&self.path(&name.replacen("refs/", "git/ref/", 1))).await {
            // An empty repository has no refs.
            Err(error) if error.status() == Some(409) => Ok(None),
            found => Ok(found?.map(|found| found.object.sha)),
        }
    }

    /// Every ref whose full name starts with `prefix`. GitHub sends them all at once.
    pub async fn matching_refs(&self, prefix: &str) -> Result<Vec<(String, Sha)>, Stop> {
        match self.client.get_all::<Ref>(&self.path(&prefix.replacen("refs/", "git/matching-refs/", 1))).await {
            Err(error) if error.status() == Some(409) => Ok(Vec::new()),
            found => Ok(found?.into_iter().map(|found| (found.name, found.object.sha)).collect()),
        }
    }

    /// All of `updates` or none, each only if its ref still holds the expected value.
    pub async fn update_refs(&self, repo: &Repository, updates: &[RefUpdate]) -> Result<Written, Stop> {
        let oid = |sha: &Option<Sha>| sha.as_ref().map_or(ABSENT, Sha::as_str).to_owned();
        let entry =
            |it: &RefUpdate| json!({ "name": it.name, "beforeOid": oid(&it.expected), "afterOid": oid(&it.new) });
        let input = json!({ "repositoryId": repo.id, "refUpdates": Value::from_iter(updates.iter().map(entry)) });
        let document = "mutation UpdateRefs($input:UpdateRefsInput!){updateRefs(input:$input){clientMutationId}}";
        let answer = self.client.mutate(document, json!({ "input": input }), Resend::Never).await;
        match answer.and_then(|answer| answer.complete()) {
            Ok(_) => Ok(Written::Applied),
            Err(Error::Graphql(errors))
                if errors.iter().any(|it| matches!(it.kind.as_deref(), Some("UNPROCESSABLE" | "FORBIDDEN"))) =>
            {
                Ok(Written::Rejected(errors.iter().map(|it| it.message.trim()).collect::<Vec<_>>().join("; ")))
            }
            Err(error) => unknown(error),
        }
    }

    /// Creates `name` if it is absent.
    pub async fn create_ref(&self, name: &str, target: &Sha) -> Result<Written, Stop> {
        let body = json!({ "ref": name, "sha": target });
        match self.client.write::<Value>(Method::Post, &self.path("git/refs"), &body, Resend::Safe).await {
            Ok(_) => Ok(Written::Applied),
            Err(error) if matches!(error.status(), Some(409 | 422)) => Ok(Written::Unknown(error.to_string())),
            Err(error) => Err(error.into()),
        }
    }

    /// The names in a folder at a commit; none if there is no such folder.
    pub async fn folder(&self, commit: &Sha, folder: &str) -> Result<Vec<String>, Stop> {
        let body = format!("{{{REPOSITORY}{{object(expression:$at){{...on Tree{{entries{{name}}}}}}}}}}");
        let mut answer =
            self.select("Folder", &body, &[("at", "String!", json!(format!("{commit}:{folder}")))]).await?;
        let tree = part(&mut answer, &["repository", "object"])?;
        Ok(items(&tree["entries"]).filter_map(|entry| entry["name"].as_str()).map(Into::into).collect())
    }
}

/// Only an error that proves that nothing was written is final.
fn unknown(error: Error) -> Result<Written, Stop> {
    let refused = matches!(error, Error::RateLimited { .. } | Error::Setup(_) | Error::Status { status: ..500, .. });
    if refused || error.is_forbidden() { Err(error.into()) } else { Ok(Written::Unknown(error.to_string())) }
}
