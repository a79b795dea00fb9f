//! REST requests. A path starts with `/` and is relative to the API's base.

use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::client::Call;
use super::endpoints::Origin;
use super::limits::Api;
use super::{Client, Error, Method, Resend, Response};

/// 10,000 items. A longer list is an error, never a shorter list.
const MAX_PAGES: usize = 100;
const DOWNLOAD_TIMEOUT: Duration = Duration::from_secs(120);

/// One page of a list.
#[derive(Clone, Debug)]
pub struct Page<T> {
    pub items: T,
    /// The URL to give to [`Client::get_page`] for the following page.
    pub next: Option<String>,
}

impl Client {
    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T, Error> {
        parse(path, &self.perform(self.call(Method::Get, path)?).await?)
    }

    /// `None` for a 404, and for nothing else.
    pub async fn get_optional<T: DeserializeOwned>(&self, path: &str) -> Result<Option<T>, Error> {
        match self.get(path).await {
            Err(error) if error.status() == Some(404) => Ok(None),
            other => other.map(Some),
        }
    }

    pub async fn get_page<T: DeserializeOwned>(&self, path_or_next: &str) -> Result<Page<T>, Error> {
        let response = self.perform(self.call(Method::Get, path_or_next)?).await?;
        Ok(Page { items: parse(path_or_next, &response)?, next: response.header("link").and_then(next_link) })
    }

    /// Every item of a list, 100 to a page unless the path says otherwise.
    pub async fn get_all<T: DeserializeOwned>(&self, path: &str) -> Result<Vec<T>, Error> {
        let mut all = Vec::new();
        let mut url = with_full_pages(path);
        for _ in 0..MAX_PAGES {
            let page: Page<Vec<T>> = self.get_page(&url).await?;
            all.extend(page.items);
            let Some(next) = page.next else { return Ok(all) };
            url = next;
        }
        Err(Error::Unexpected(format!("{path} has more than {MAX_PAGES} pages")))
    }

    /// A body that is not JSON, such as a job's log or a raw blob.
    pub async fn get_bytes(&self, path: &str, accept: &str) -> Result<Vec<u8>, Error> {
        Ok(self.perform(Call { accept, timeout: DOWNLOAD_TIMEOUT, ..self.call(Method::Get, path)? }).await?.body)
    }

    /// `None` while the resource still matches `etag`, which costs no quota. Otherwise `etag` is brought up to date.
    pub async fn get_if_changed<T: DeserializeOwned>(
        &self,
        path: &str,
        etag: &mut Option<String>,
    ) -> Result<Option<T>, Error> {
        let response = self.perform(Call { etag: etag.as_deref(), ..self.call(Method::Get, path)? }).await?;
        if response.status == 304 {
            return Ok(None);
        }
        let value = parse(path, &response)?;
        *etag = response.header("etag").map(str::to_owned);
        Ok(Some(value))
    }

    /// A null `body` sends none, and an answer with no body reads as null.
    pub async fn write<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        body: &Value,
        resend: Resend,
    ) -> Result<T, Error> {
        let body = (!body.is_null()).then(|| body.to_string());
        let lists = ["/comments", "/reviews", "/issues", "/pulls"];
        let content = usize::from(method == Method::Post && lists.iter().any(|list| path.ends_with(list)));
        parse(path, &self.perform(Call { body, content, write: Some(resend), ..self.call(method, path)? }).await?)
    }

    fn call(&self, method: Method, path_or_url: &str) -> Result<Call<'static>, Error> {
        let api = &self.endpoints().api;
        let url = if path_or_url.starts_with('/') {
            // URL parsers resolve these even when they are percent-encoded, and would name another resource.
            if path_or_url.split('?').take(1).flat_map(|path| path.split('/')).any(|part| matches!(part, "." | "..")) {
                return Err(Error::Setup(format!("{path_or_url} holds a name that is only dots, which no URL can")));
            }
            format!("{api}{path_or_url}")
        } else if Origin::of(path_or_url) == Origin::of(api) {
            path_or_url.to_owned()
        } else {
            return Err(Error::Unexpected(format!("a link to a next page leads away from {api}")));
        };
        Ok(Call::read(Api::Rest, method, url))
    }
}

fn parse<T: DeserializeOwned>(path: &str, response: &Response) -> Result<T, Error> {
    let has_no_content = response.body.is_empty() && response.status != 200;
    let body: &[u8] = if has_no_content { b"null" } else { &response.body };
    serde_json::from_slice(body).map_err(|error| unreadable(path, &error))
}

pub(super) fn unreadable(source: &str, error: &serde_json::Error) -> Error {
    Error::Unexpected(format!("{source} did not give the expected JSON ({error})"))
}

fn with_full_pages(path: &str) -> String {
    match path.split_once('?') {
        None => format!("{path}?per_page=100"),
        Some((_, query)) if query.split('&').any(|pair| pair.starts_with("per_page=")) => path.to_owned(),
        Some(_) => format!("{path}&per_page=100"),
    }
}

/// The `rel="next"` target of a `Link` header. It is split at brackets, because a URL may hold commas.
fn next_link(header: &str) -> Option<String> {
    let mut links = header.split('<').filter_map(|link| link.split_once('>'));
    let is_next = |parameter: &str| matches!(parameter.trim(), "rel=\"next\"" | "rel=next");
    links.find(|(_, parameters)| parameters.split([';', ',']).any(is_next)).map(|(url, _)| url.to_owned())
}
