//! GraphQL requests, whose failures arrive inside an HTTP 200.

use serde::Deserialize;
use serde_json::{Value, json};

use super::client::{Call, Verdict};
use super::limits::{Api, names_a_limit};
use super::rest::unreadable;
use super::{Client, Error, Method, Resend, Response};

/// An answer that may be partial. A null under an error's path means "unknown", not "absent".
#[derive(Clone, Debug)]
pub struct Answer {
    pub data: Value,
    pub errors: Vec<GraphqlError>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GraphqlError {
    /// GitHub's `type`, such as `NOT_FOUND`. A server fault has none, and nor has a lost `updateRefs`.
    pub kind: Option<String>,
    pub message: String,
    /// Field names and list positions, from the root.
    pub path: Vec<String>,
}

impl Answer {
    /// The data, if nothing at all went wrong.
    pub fn complete(self) -> Result<Value, Error> {
        if self.errors.is_empty() { Ok(self.data) } else { Err(Error::Graphql(self.errors)) }
    }

    fn read(response: &Response) -> Result<Self, Error> {
        let mut body: Value = serde_json::from_slice(&response.body).map_err(|error| unreadable("GraphQL", &error))?;
        let errors: Vec<_> = body["errors"].as_array().into_iter().flatten().map(GraphqlError::read).collect();
        let data = body.get_mut("data").map(Value::take).unwrap_or_default();
        if !data.is_object() && errors.is_empty() {
            return Err(Error::Unexpected("GraphQL gave neither data nor errors".into()));
        }
        Ok(Self { data, errors })
    }
}

impl GraphqlError {
    fn read(error: &Value) -> Self {
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        Self {
            kind: error["type"].as_str().map(str::to_owned),
            message: text(&error["message"]),
            path: error["path"].as_array().into_iter().flatten().map(text).collect(),
        }
    }

    fn is_rate_limit(&self) -> bool {
        match self.kind.as_deref() {
            Some("RATE_LIMIT" | "RATE_LIMITED") => true,
            // This message repeats the name that was asked for, which is a user's text.
            Some("NOT_FOUND") => false,
            _ => names_a_limit(&self.message),
        }
    }
}

impl Client {
    pub async fn query(&self, document: &str, variables: Value) -> Result<Answer, Error> {
        self.graphql(document, variables, None).await
    }

    /// An error inside the answer is returned, never retried: only the caller can find out whether the write landed.
    pub async fn mutate(&self, document: &str, variables: Value, resend: Resend) -> Result<Answer, Error> {
        self.graphql(document, variables, Some(resend)).await
    }

    async fn graphql(&self, document: &str, variables: Value, write: Option<Resend>) -> Result<Answer, Error> {
        let body = Some(json!({ "query": document, "variables": variables }).to_string());
        let content = ["addComment(", "addPullRequestReview("].iter().map(|name| document.matches(name).count()).sum();
        let call =
            Call { body, write, content, ..Call::read(Api::Graphql, Method::Post, self.endpoints().graphql.clone()) };
        Answer::read(&self.perform(call).await?)
    }
}

pub(super) fn judge(response: &Response, is_mutation: bool) -> Verdict {
    /// Skips over the data without building it, since nearly every answer has no errors.
    #[derive(Deserialize)]
    struct Errors {
        errors: Option<serde::de::IgnoredAny>,
    }
    if matches!(serde_json::from_slice(&response.body), Ok(Errors { errors: None })) {
        return Verdict::Final;
    }
    let Ok(Answer { data, errors }) = Answer::read(response) else {
        return if is_mutation { Verdict::Final } else { Verdict::Transient };
    };
    let has_data = data.as_object().is_some_and(|fields| fields.values().any(|field| !field.is_null()));
    if errors.iter().any(GraphqlError::is_rate_limit) && !(is_mutation && has_data) {
        Verdict::RateLimited
    } else if !is_mutation && !has_data && errors.iter().any(|error| error.kind.is_none()) {
        Verdict::Transient
    } else {
        Verdict::Final
    }
}
