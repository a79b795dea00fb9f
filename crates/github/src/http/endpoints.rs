//! Where requests go, and the credential that may go only there.

use std::fmt;

use http::Uri;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::Error;

/// The REST base and the GraphQL URL of one GitHub server, without trailing slashes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Endpoints {
    pub api: String,
    pub graphql: String,
}

impl Endpoints {
    /// From the values of `GITHUB_API_URL` and `GITHUB_GRAPHQL_URL`. One implies the other; with neither, `None`.
    pub fn from_urls(api: Option<&str>, graphql: Option<&str>) -> Result<Option<Self>, Error> {
        let (api, graphql) = match (base_url("GITHUB_API_URL", api)?, base_url("GITHUB_GRAPHQL_URL", graphql)?) {
            (None, None) => return Ok(None),
            (Some(api), Some(graphql)) => (api.to_owned(), graphql.to_owned()),
            (Some(api), None) => (api.to_owned(), format!("{}/graphql", api.strip_suffix("/v3").unwrap_or(api))),
            (None, Some(graphql)) => {
                let base = graphql.strip_suffix("/graphql").ok_or_else(|| {
                    Error::Setup("GITHUB_GRAPHQL_URL does not end in /graphql; set GITHUB_API_URL as well".into())
                })?;
                let is_enterprise = base.parse::<Uri>().is_ok_and(|uri| uri.path().ends_with("/api"));
                (if is_enterprise { format!("{base}/v3") } else { base.to_owned() }, graphql.to_owned())
            }
        };
        Ok(Some(Self { api, graphql }))
    }

    /// From the host of a git remote: github.com, a `*.ghe.com` tenant, or a GitHub Enterprise Server.
    pub fn for_host(host: &str) -> Self {
        let host = host.trim().to_ascii_lowercase();
        let api = match host.as_str() {
            "github.com" | "www.github.com" | "ssh.github.com" => "https://api.github.com".to_owned(),
            tenant if tenant.ends_with(".ghe.com") => format!("https://api.{tenant}"),
            server => {
                return Self {
                    api: format!("https://{server}/api/v3"),
                    graphql: format!("https://{server}/api/graphql"),
                };
            }
        };
        Self { graphql: format!("{api}/graphql"), api }
    }
}

fn base_url<'a>(variable: &str, value: Option<&'a str>) -> Result<Option<&'a str>, Error> {
    let Some(url) = value.map(|url| url.trim().trim_end_matches('/')).filter(|url| !url.is_empty()) else {
        return Ok(None);
    };
    if Origin::of(url).is_none() || url.contains(['?', '#']) {
        // The value is left out: it may hold a password.
        return Err(Error::Setup(format!(
            "{variable} must be an http or https URL with no user name or query, such as https://HOST/api/v3"
        )));
    }
    Ok(Some(url))
}

/// The part of a URL that decides who receives a request.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Origin {
    pub secure: bool,
    host: String,
    port: u16,
}

impl Origin {
    /// `None` for anything but a plain http(s) URL. User names are refused: URL parsers disagree on where they end.
    pub fn of(url: &str) -> Option<Self> {
        let uri: Uri = url.parse().ok()?;
        let secure = match uri.scheme_str()? {
            "https" => true,
            "http" => false,
            _ => return None,
        };
        let authority = uri.authority().filter(|authority| !authority.as_str().contains('@'))?;
        let port = authority.port_u16().unwrap_or(if secure { 443 } else { 80 });
        Some(Self { secure, host: authority.host().to_ascii_lowercase(), port })
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}://{}:{}", if self.secure { "https" } else { "http" }, self.host, self.port)
    }
}

/// A GitHub token. It has no `Display`, and its `Debug` hides it.
#[derive(Clone)]
pub struct Token(String);

impl Token {
    /// Drops the white space and byte order mark that come with a token read from a file.
    pub fn new(text: &str) -> Result<Self, Error> {
        let token = text.trim_start_matches('\u{feff}').trim();
        if token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(Error::Setup(
                "the token is empty, or holds a space or a character that no GitHub token has; copy it again".into(),
            ));
        }
        Ok(Self(token.to_owned()))
    }

    /// The secret itself, for an `Authorization` header and nothing else.
    pub fn expose(&self) -> &str {
        &self.0
    }

    /// `text` without the token, which a gateway's error page may repeat.
    pub(super) fn redact(&self, text: &str) -> String {
        // A stand-in such as `x` is no secret, and hiding it would garble every message.
        const SHORTEST_SECRET: usize = 8;
        if self.0.len() < SHORTEST_SECRET { text.to_owned() } else { text.replace(&self.0, "***") }
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Token(***)")
    }
}

/// Percent-encodes one path segment or query value.
pub fn encode(segment: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    utf8_percent_encode(segment, RESERVED).to_string()
}
