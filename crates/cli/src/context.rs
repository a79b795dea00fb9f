//! Finding the repository, its server and a token for it.

use std::process::Stdio;

use swarm_git::{Git, Remote, RemoteUrl};
use swarm_github::GitHub;
use swarm_github::http::{Endpoints, Token, native};
use swarm_model::{Parsers, RepoName, Repository, Stop};
use swarm_ops::{Rendered, Report, Swarm};
use tokio::sync::OnceCell;

use crate::arguments::Numbered;
use crate::output;

/// The global options, and what is found out from the surroundings when it is first needed.
pub struct Context {
    repo: Option<RepoName>,
    pub json: bool,
    pub dry_run: bool,
    git: OnceCell<Option<Git>>,
    remotes: OnceCell<Vec<RemoteUrl>>,
    token: OnceCell<Token>,
}

/// An environment variable that is set and not blank.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

impl Context {
    pub fn new(repo: Option<RepoName>, json: bool, dry_run: bool) -> Self {
        Self { repo, json, dry_run, git: OnceCell::new(), remotes: OnceCell::new(), token: OnceCell::new() }
    }

    pub fn render(&self, result: Result<impl Report, Stop>) -> Rendered {
        Rendered::new(result, self.dry_run)
    }

    /// The worktree that we are in, if any.
    pub async fn git(&self) -> Result<Option<&Git>, Stop> {
        Ok(self.git.get_or_try_init(|| Git::discover(".".as_ref())).await?.as_ref())
    }

    /// The worktree, for a command that needs local commits.
    pub async fn checkout(&self) -> Result<&Git, Stop> {
        let outside =
            || Stop::usage("no_checkout", "this is not a git checkout", "Run it in a clone of the repository.");
        self.git().await?.ok_or_else(outside)
    }

    /// The way to push to and fetch from the repository that `swarm` is connected to.
    pub async fn remote(&self, swarm: &Swarm, repo: &Repository) -> Result<Remote, Stop> {
        Ok(self.checkout().await?.remote(&swarm.github.repo, &repo.url, self.token()).await?)
    }

    /// The token of the session that was opened, to use with git or to keep from other programs.
    pub fn token(&self) -> &str {
        self.token.get().map_or("", Token::expose)
    }

    /// Opens a session. `named` are the issues on the command line, whose URLs may name the repository.
    pub async fn connect(&self, named: impl IntoIterator<Item = &Numbered>) -> Result<Swarm, Stop> {
        let repo = self.repository(named.into_iter().filter_map(|it| it.repo.as_ref()).collect()).await?;
        let (endpoints, token) = self.server(&repo).await?;
        let _ = self.token.set(token.clone());
        let mut seed = [0; 8];
        getrandom::getrandom(&mut seed)
            .map_err(|error| Stop::failed("runtime", format!("no randomness: {error}"), ""))?;
        let parsers = Parsers { equivalent: swarm_syntax::equivalent, unquoted_html: swarm_syntax::unquoted_html };
        let github = GitHub { client: native::client(endpoints, token).on_wait(output::note), repo, parsers };
        Ok(Swarm::new(github, self.dry_run, u64::from_le_bytes(seed)))
    }

    async fn remotes(&self) -> Result<&[RemoteUrl], Stop> {
        let Some(git) = self.git().await? else { return Ok(&[]) };
        Ok(self.remotes.get_or_try_init(|| git.remotes()).await?)
    }

    async fn repository(&self, in_urls: Vec<&RepoName>) -> Result<RepoName, Stop> {
        if let Some(repo) = self.repo.as_ref().or(in_urls.first().copied()) {
            return match in_urls.iter().find(|other| !other.is(repo)) {
                None => Ok(repo.clone()),
                Some(other) => {
                    let message = format!("the arguments name both {repo} and {other}");
                    Err(Stop::usage("bad_usage", message, "Work on one repository at a time."))
                }
            };
        }
        for name in ["GH_REPO", "GITHUB_REPOSITORY"] {
            if let Some(value) = variable(name) {
                return value.parse().map_err(|cause| Stop::usage("bad_setup", format!("{name}: {cause}"), ""));
            }
        }
        let found = self.remotes().await?.iter().filter(|it| it.host.is_some()).find_map(|it| it.repo.clone());
        let cause = if self.git().await?.is_some() {
            "this checkout has no remote on GitHub"
        } else {
            "this is not a git checkout"
        };
        found.ok_or_else(|| {
            let next = "Give `--repo OWNER/NAME`, set GH_REPO, or run it in a clone that has a remote.";
            Stop::usage("no_repository", format!("cannot tell which repository: {cause}"), next)
        })
    }

    async fn server(&self, repo: &RepoName) -> Result<(Endpoints, Token), Stop> {
        let urls = (variable("GITHUB_API_URL"), variable("GITHUB_GRAPHQL_URL"));
        let (endpoints, is_named) =
            match (Endpoints::from_urls(urls.0.as_deref(), urls.1.as_deref())?, variable("GH_HOST")) {
                (Some(endpoints), _) => (endpoints, true),
                (None, Some(host)) => (Endpoints::for_host(&host), true),
                (None, None) => {
                    let hosted = || self.remotes.get().into_iter().flatten().filter(|it| it.host.is_some());
                    self.remotes().await?;
                    let remote = hosted().find(|it| it.repo.as_ref().is_some_and(|it| it.is(repo))).or(hosted().next());
                    (Endpoints::for_host(remote.and_then(|it| it.host.as_deref()).unwrap_or(GITHUB)), false)
                }
            };
        let host = web_host(&endpoints);
        // A remote may be on any server at all. A token from the environment goes only to one that the user has named.
        let is_trusted = is_named || host == GITHUB;
        let given = variable("GH_TOKEN").or_else(|| variable("GITHUB_TOKEN")).filter(|_| is_trusted);
        let token = match given {
            Some(token) => Some(token),
            None => gh_login(&host, is_trusted).await,
        };
        let Some(token) = token else {
            let next = match is_trusted {
                true => "Run `gh auth login`, or set GH_TOKEN.".into(),
                false => {
                    format!("Run `gh auth login --hostname {host}`, or set GH_TOKEN and name its server in GH_HOST.")
                }
            };
            return Err(Stop::usage("no_token", format!("no token for {host}"), next));
        };
        Ok((endpoints, Token::new(&token)?))
    }
}

const GITHUB: &str = "github.com";
/// Where `gh` looks for a token.
pub const TOKEN_VARIABLES: [&str; 4] = ["GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"];

/// The host that `gh` knows the server by.
fn web_host(endpoints: &Endpoints) -> String {
    let host = endpoints.api.split('/').nth(2).unwrap_or_default();
    host.strip_prefix("api.").filter(|_| !endpoints.api.ends_with("/api/v3")).unwrap_or(host).into()
}

async fn gh_login(host: &str, is_trusted: bool) -> Option<String> {
    let mut gh = tokio::process::Command::new("gh");
    gh.args(["auth", "token", "--hostname", host]).stdin(Stdio::null());
    // `gh` would answer with these for any host.
    for name in TOKEN_VARIABLES.iter().filter(|_| !is_trusted) {
        gh.env_remove(name);
    }
    let output = gh.output().await.ok().filter(|output| output.status.success())?;
    String::from_utf8(output.stdout).ok().filter(|token| !token.trim().is_empty())
}
