//! Reading through GraphQL: which part of an answer an error spoils, following cursors, and batching.

use std::cell::Cell;

use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use swarm_model::{Actor, Comment, Sha, Stop, Timestamp};

use crate::http::{Answer, Error, GraphqlError};
use crate::{GitHub, all, unexpected};

/// Opens a selection on this repository.
pub(crate) const REPOSITORY: &str = "repository(owner:$owner,name:$name)";
pub(crate) const MORE: &str = "pageInfo{hasNextPage endCursor}";
pub(crate) const AUTHORSHIP: &str = "author{__typename login} editor{__typename login} lastEditedAt";

/// With 100 to a page: 10,000 of anything.
const MAX_PAGES: usize = 100;
/// Further queries that one batched read may spend on finding out which of its items is unreadable.
const MAX_SPLITS: usize = 16;

/// A list that belongs to a node.
pub(crate) struct List {
    pub owner_type: &'static str,
    /// The field with its arguments, open for more: `comments(`, or `issues(states:OPEN,`.
    pub field: String,
    pub selection: String,
}

impl List {
    /// Selects its first `size` items.
    pub fn page(&self, size: u32) -> String {
        format!("{}first:{size}){{{MORE} nodes{{{}}}}}", self.field, self.selection)
    }

    /// The same under an alias.
    pub fn first(&self, alias: &str, size: u32) -> String {
        format!("{alias}:{}", self.page(size))
    }
}

impl GitHub {
    /// Runs `query NAME { BODY }`. BODY may hold [`REPOSITORY`]; `extra` declares and gives other variables.
    pub(crate) async fn select(&self, name: &str, body: &str, extra: &[(&str, &str, Value)]) -> Result<Answer, Stop> {
        let repository = [("owner", "String!", json!(self.repo.owner)), ("name", "String!", json!(self.repo.name))];
        let used = repository.iter().filter(|_| body.contains(REPOSITORY)).chain(extra);
        let declared: Vec<String> = used.clone().map(|(name, kind, _)| format!("${name}:{kind}")).collect();
        let mut variables = json!({});
        used.for_each(|(name, _, value)| variables[name] = value.clone());
        let document = format!("query {name}({}){body}", declared.join(","));
        let answer = self.client.query(&document, variables.clone()).await?;
        let is_passing = |error: &GraphqlError| !matches!(error.kind.as_deref(), Some("NOT_FOUND" | "FORBIDDEN"));
        if answer.data.is_object() && answer.errors.iter().any(is_passing) {
            return Ok(self.client.query(&document, variables).await?);
        }
        Ok(answer)
    }

    /// Fetches the rest of the list at `node[alias]`, and leaves its items there as a plain array.
    pub(crate) async fn complete(&self, node: &mut Value, alias: &str, list: &List) -> Result<(), Stop> {
        let page = take(node, alias);
        node[alias] = self.pages(node["id"].clone(), page, list).await?.into();
        Ok(())
    }

    /// The items of `page` and of every page after it.
    pub(crate) async fn pages(&self, owner_id: Value, mut page: Value, list: &List) -> Result<Vec<Value>, Stop> {
        let mut items = Vec::new();
        for _ in 0..MAX_PAGES {
            let (Value::Array(nodes), Some(more)) =
                (take(&mut page, "nodes"), page["pageInfo"]["hasNextPage"].as_bool())
            else {
                return Err(unexpected(format!("{}) is missing from a {}", list.field, list.owner_type)));
            };
            items.extend(nodes);
            if !more {
                return Ok(items);
            }
            let List { owner_type, field, selection } = list;
            let body = format!(
                "{{node(id:$id){{...on {owner_type}{{list:{field}first:100,after:$after){{{MORE} nodes{{{selection}}}}}}}}}}}"
            );
            let variables =
                [("id", "ID!", owner_id.clone()), ("after", "String", page["pageInfo"]["endCursor"].clone())];
            page = part(&mut self.select("More", &body, &variables).await?, &["node", "list"])?;
        }
        let message = format!("a {} has more than {} items in {})", list.owner_type, MAX_PAGES * 100, list.field);
        Err(Stop::failed("too_large", message, "Swarm reads no list longer than that; close or delete some."))
    }

    /// Reads many things of one kind, `size` to a query and all queries at once. Each item is a list of aliased
    /// fields of the repository, and fails alone.
    pub(crate) async fn batch(&self, batch: &Batch<'_>, items: &[Vec<Field>]) -> Vec<Result<Vec<Value>, Stop>> {
        let splits = Cell::new(MAX_SPLITS);
        let chunks = items.chunks(batch.size).map(|chunk| self.read_or_split(batch, chunk, &splits));
        all(chunks).await.into_iter().flatten().collect()
    }

    fn read_or_split<'a>(
        &'a self,
        batch: &'a Batch<'a>,
        items: &'a [Vec<Field>],
        splits: &'a Cell<usize>,
    ) -> LocalBoxFuture<'a, Vec<Result<Vec<Value>, Stop>>> {
        async move {
            let body = format!("{{{REPOSITORY}{{{}}}}}{}", fields(items.iter().flatten()), batch.fragment);
            let read: Vec<_> = match self.select(batch.name, &body, &[]).await {
                Ok(mut answer) => items.iter().map(|item| values(&mut answer, item)).collect(),
                Err(stop) => vec![Err(stop); items.len()],
            };
            // One heavy item can time a whole query out, or use up its resources.
            let spoiled = read.iter().filter(|item| item.as_ref().is_err_and(|stop| stop.reason.code == "github"));
            if spoiled.count() < 2 || splits.get() < 2 {
                return read;
            }
            splits.set(splits.get() - 2);
            let halves = items.chunks(items.len().div_ceil(2)).map(|half| self.read_or_split(batch, half, splits));
            all(halves).await.into_iter().flatten().collect()
        }
        .boxed_local()
    }
}

pub(crate) struct Batch<'a> {
    pub name: &'a str,
    pub size: usize,
    /// The definition of any fragment that the fields spread.
    pub fragment: &'a str,
}

/// One aliased field of the repository. Only numbers and object ids may be written into `selection`.
pub(crate) struct Field {
    pub alias: String,
    pub selection: String,
}

pub(crate) fn fields<'a>(fields: impl IntoIterator<Item = &'a Field>) -> String {
    fields.into_iter().map(|field| format!("{}:{} ", field.alias, field.selection)).collect()
}

pub(crate) fn values(answer: &mut Answer, fields: &[Field]) -> Result<Vec<Value>, Stop> {
    fields.iter().map(|field| part(answer, &["repository", &field.alias])).collect()
}

/// Takes the value at `path`, unless an error lies on, above or below it. Something that is not found is null.
pub(crate) fn part(answer: &mut Answer, path: &[&str]) -> Result<Value, Stop> {
    let spoils = |error: &&GraphqlError| {
        let absent = error.kind.as_deref() == Some("NOT_FOUND") && path.len() > 1 && error.path == path;
        error.path.iter().zip(path).all(|(at, step)| at == step)
            && !absent
            && !is_withheld(error)
            && !nulls_a_blocker(error)
    };
    let errors: Vec<_> = answer.errors.iter().filter(spoils).cloned().collect();
    if !errors.is_empty() {
        return Err(Error::Graphql(errors).into());
    }
    // A null that bubbled up from an error elsewhere takes this value with it.
    let value = answer.data.pointer_mut(&format!("/{}", path.join("/"))).map(Value::take);
    value.ok_or_else(|| Error::Graphql(answer.errors.clone()).into())
}

/// A blocker that cannot be read is null, and counts as open: it holds back its own issue, and not a whole listing.
fn nulls_a_blocker(error: &GraphqlError) -> bool {
    let is_inside = error.path.windows(3).any(|steps| steps[0] == "blockedBy" && steps[1] == "nodes");
    is_inside && error.path.last().is_some_and(|field| field != "stateReason")
}

/// Errors that leave nothing unknown: the list of collaborators is only a shortcut, and a plan without branch rules
/// has none.
fn is_withheld(error: &GraphqlError) -> bool {
    let at = |field: &str| error.path.iter().any(|step| step == field);
    at("collaborators") || ((at("rules") || at("refUpdateRule")) && error.message.contains("Upgrade to GitHub"))
}

pub(crate) fn take(node: &mut Value, key: &str) -> Value {
    node.get_mut(key).map(Value::take).unwrap_or_default()
}

pub(crate) fn read<T: DeserializeOwned>(value: Value) -> Result<T, Stop> {
    serde_json::from_value(value).map_err(|error| unexpected(error.to_string()))
}

pub(crate) fn sha(value: &Value) -> Option<Sha> {
    value.as_str()?.parse().ok()
}

pub(crate) fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

pub(crate) fn actor(value: &Value) -> Option<Actor> {
    let actor = Actor::parse(value["login"].as_str()?);
    Some(Actor { bot: actor.bot || value["__typename"] == "Bot", ..actor })
}

/// From a node that selected [`AUTHORSHIP`]. An edit by a deleted account has a time and no editor.
pub(crate) fn edited_by_other(node: &Value) -> bool {
    let editor = actor(&node["editor"]);
    (editor.is_some() || !node["lastEditedAt"].is_null()) && editor != actor(&node["author"])
}

pub(crate) fn comment_list(owner_type: &'static str) -> List {
    List {
        owner_type,
        field: "comments(".into(),
        selection: format!("id body createdAt updatedAt authorAssociation {AUTHORSHIP}"),
    }
}

pub(crate) fn comment(node: Value) -> Result<Comment, Stop> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Wire {
        id: String,
        body: String,
        created_at: Timestamp,
        updated_at: Timestamp,
    }
    let (author, edited_by_other) = (actor(&node["author"]), edited_by_other(&node));
    let by_stranger =
        !matches!(node["authorAssociation"].as_str(), Some("OWNER" | "MEMBER" | "COLLABORATOR" | "CONTRIBUTOR"));
    let Wire { id, body, created_at, updated_at } = read(node)?;
    Ok(Comment { id, author, edited_by_other, by_stranger, body, created_at, updated_at })
}
