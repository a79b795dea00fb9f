//! Where a checkout's remotes point.

use swarm_model::RepoName;
use url::Url;

use crate::{Git, Result};

/// One remote's address, without its credentials.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RemoteUrl {
    pub name: String,
    /// In lower case, with the port if that is a web server's unusual one. `None` for a local path.
    pub host: Option<String>,
    pub repo: Option<RepoName>,
}

impl RemoteUrl {
    pub(crate) fn parse(name: &str, address: &str) -> Self {
        let url = parse_address(address);
        Self { name: name.into(), host: url.as_ref().and_then(host_of), repo: url.as_ref().and_then(repo_of) }
    }

    /// Whether both are one repository on one server. GitHub ignores letter case.
    pub(crate) fn same_place(&self, other: &Self) -> bool {
        let repo = |remote: &Self| remote.repo.as_ref().map(|repo| repo.to_string().to_lowercase());
        self.host == other.host && repo(self) == repo(other)
    }
}

impl Git {
    /// Where each remote fetches from, `origin` first.
    pub async fn remotes(&self) -> Result<Vec<RemoteUrl>> {
        let mut remotes = self.remote_addresses().await?;
        remotes.dedup_by(|later, first| later.name == first.name);
        Ok(remotes)
    }

    /// Each remote's fetch address and then its push addresses, `origin` first.
    pub(crate) async fn remote_addresses(&self) -> Result<Vec<RemoteUrl>> {
        let listing = self.command(["remote", "--verbose"]).text().await?;
        let parse = |line: &str| {
            let (name, rest) = line.split_once('\t')?;
            Some(RemoteUrl::parse(name, rest.rsplit_once(" (")?.0))
        };
        let mut addresses: Vec<_> = listing.lines().filter_map(parse).collect();
        addresses.sort_by_key(|remote| remote.name != "origin");
        Ok(addresses)
    }
}

fn parse_address(address: &str) -> Option<Url> {
    if address.contains("://") {
        return Url::parse(address).ok().filter(|url| url.scheme() != "file");
    }
    // `user@host:path`. A slash before the colon, or a drive letter, makes it a local path.
    let (host, path) = address.split_once(':').filter(|(host, _)| host.len() > 1 && !host.contains(['/', '\\']))?;
    Url::parse(&format!("ssh://{host}/{path}")).ok()
}

fn host_of(url: &Url) -> Option<String> {
    let host = url.host_str()?.to_lowercase();
    Some(match (url.scheme(), url.port()) {
        _ if matches!(host.as_str(), "ssh.github.com" | "www.github.com") => "github.com".into(),
        ("http" | "https", Some(port)) => format!("{host}:{port}"),
        _ => host,
    })
}

fn repo_of(url: &Url) -> Option<RepoName> {
    let mut segments = url.path().rsplit('/').filter(|segment| !segment.is_empty());
    let (name, owner) = (segments.next()?, segments.next()?);
    format!("{owner}/{}", name.strip_suffix(".git").unwrap_or(name)).parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_address_is_understood() {
        for (address, host) in [
            ("https://github.com/o/r", "github.com"),
            ("https://me:secret@GitHub.com:443/o/r.git/", "github.com"),
            ("http://x:y@127.0.0.1:8080/o/r.git", "127.0.0.1:8080"),
            ("git@github.com:o/r.git", "github.com"),
            ("ghe.example:/o/r", "ghe.example"),
            ("ssh://git@ghe.example:2222/o/r.git", "ghe.example"),
            ("ssh://git@ssh.github.com:443/o/r.git", "github.com"),
        ] {
            let remote = RemoteUrl::parse("origin", address);
            assert_eq!((remote.host.as_deref(), remote.repo), (Some(host), "o/r".parse().ok()), "{address}");
        }
    }

    #[test]
    fn a_local_path_is_no_repository() {
        for address in ["/srv/o/r.git", "../o:x/r", "C:\\o\\r", "C:/o/r", "file:///o/r.git"] {
            let remote = RemoteUrl::parse("origin", address);
            assert_eq!((remote.host, remote.repo), (None, None), "{address}");
        }
    }
}
