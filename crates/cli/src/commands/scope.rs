use futures_util::future::try_join;
use swarm_git::Git;
use swarm_model::config::{self, ConfigError};
use swarm_model::{Config, Labels, Sha, Stop};
use swarm_ops::materiality::{self, Detail};
use swarm_ops::scope::{self, Options, PushSince, Scope, unknown_commit};
use swarm_scope::{Budget, Exclusions, attribute_files, measure};

use crate::arguments::Numbered;
use crate::context::Context;

/// Measure a change against its budget, and tell whether a push was material
///
/// It counts the lines added since the merge base, leaving out lock files and whatever the base marks as excluded,
/// generated or vendored. With --base it uses this checkout alone, and needs no token or network.
#[derive(clap::Args)]
#[command(
    group = clap::ArgGroup::new("change").required(true).args(["pr", "base"]),
    after_help = "Examples:\n  swarm scope --pr 12\n  swarm scope --pr 12 --since 4f2a91c\n  \
                  swarm scope --base origin/main --size S --fail-over-budget"
)]
pub struct Args {
    /// A pull request: 12, '#12' or its URL
    #[arg(long, value_name = "P")]
    pr: Option<Numbered>,

    /// The branch or commit that the change would merge into, which also gives the configuration
    #[arg(long, value_name = "REV")]
    base: Option<String>,

    /// The change's last commit [default: HEAD]
    #[arg(long, value_name = "REV", conflicts_with = "pr")]
    head: Option<String>,

    /// An earlier head: report whether the change is materially different from what it was there
    #[arg(long, value_name = "REV")]
    since: Option<String>,

    /// The size to hold it to, such as S or exempt [default: its label, its issue's, or scope.default_size]
    #[arg(long)]
    size: Option<String>,

    /// Exit 3 if it is over budget, and 1 if it could not be counted in full
    #[arg(long)]
    fail_over_budget: bool,
}

impl Args {
    pub async fn run(self, context: &Context) -> Result<Scope, Stop> {
        let options = Options { since: self.since, size: self.size, fail_over_budget: self.fail_over_budget };
        if let Some(pr) = &self.pr {
            return scope::scope(&context.connect([pr]).await?, pr.pr(), &options).await;
        }
        let git = context.checkout().await?;
        let (base, head) = (self.base.unwrap_or_default(), self.head.unwrap_or("HEAD".into()));
        let (base, head) = try_join(commit(git, &base), commit(git, &head)).await?;
        in_checkout(git, base, head, &options).await
    }
}

async fn in_checkout(git: &Git, base: Sha, head: Sha, options: &Options) -> Result<Scope, Stop> {
    let merge_base = git.merge_base(&base, &head).await?.ok_or_else(|| {
        let message = format!("{} and {} have no common ancestor here", base.short(), head.short());
        Stop::failed("no_merge_base", message, "If this is a shallow clone, run `git fetch --unshallow`.")
    })?;
    let diff = git.diff(&merge_base, &head, &base).await?;
    let mut paths = attribute_files(&diff.files);
    paths.push(config::PATH.into());
    let mut rules = git.files_at(&base, &paths).await?;
    let config = match rules.remove(config::PATH) {
        Some(bytes) => Config::parse(str::from_utf8(&bytes).map_err(|_| ConfigError::not_text())?)?,
        None => Config::default(),
    };
    let unlabelled = || Budget::from_labels(&config.scope, &Labels::default(), &[]);
    let budget = options.budget(&config)?.unwrap_or_else(unlabelled);
    let size = measure(&diff, &Exclusions::new(&config.scope, &rules), budget);
    let push = match &options.since {
        Some(since) => Some(push_since(git, &config, &base, since, &head).await?),
        None => None,
    };
    Ok(Scope { pr: None, base, head, size, push, fail_over_budget: options.fail_over_budget })
}

async fn push_since(git: &Git, config: &Config, base: &Sha, since: &str, head: &Sha) -> Result<PushSince, Stop> {
    // A full id that is not here is a head that was discarded, which is an answer. Any other name is a slip.
    let since = commit(git, since).await.or_else(|stop| match stop.reason.code.as_str() {
        "unknown_commit" => since.parse().map_err(|_| stop),
        _ => Err(stop),
    })?;
    let trees = git.push_trees(base, &since, head).await?;
    let read = async |ids: &_| git.blobs(ids).await;
    let materiality = materiality::classify(trees, config, &swarm_syntax::equivalent, Detail::EveryFile, read).await?;
    Ok(PushSince { since, materiality })
}

async fn commit(git: &Git, revision: &str) -> Result<Sha, Stop> {
    git.resolve(revision.trim()).await?.ok_or_else(|| unknown_commit(revision))
}
