//! The review bots that Swarm knows, and which of them this repository trusts.

use std::collections::BTreeMap;

use swarm_model::config::{ConfigError, ProfileConfig, from_toml, nearest};
use swarm_model::{Actor, Check, Config};

use crate::profile::Profile;

/// The leg that a person with write access meets.
pub const PERSON: &str = "person";
/// The leg that a `swarm verdict` meets.
pub const PEER: &str = "peer";

/// How to ask a bot for a review.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Request {
    /// Post this comment.
    Comment(String),
    /// Request this login as a reviewer.
    Reviewer(String),
}

#[derive(Clone, Debug)]
pub(crate) struct Bot {
    pub name: String,
    login: Actor,
    checks: Vec<String>,
    request: Option<Request>,
    /// Present only if it is trusted.
    profile: Option<Profile>,
}

impl Bot {
    fn new(name: String, config: ProfileConfig, trusted: bool) -> Result<Self, ConfigError> {
        let given = |text: &Option<String>| text.as_deref().map(str::trim).filter(|t| !t.is_empty()).map(String::from);
        let Some(login) = given(&config.login) else {
            return Err(ConfigError::new(format!(
                "`profiles.{name}` is not a preset, so it needs a `login`, such as \"{name}[bot]\""
            )));
        };
        Ok(Self {
            login: Actor::parse(&login),
            request: (given(&config.request).map(Request::Comment))
                .or(given(&config.request_reviewer).map(Request::Reviewer)),
            profile: trusted.then(|| Profile::compile(&name, &config)).transpose()?,
            checks: config.checks.unwrap_or_default(),
            name,
        })
    }

    /// Anybody can register a user with an App's name, so `name[bot]` never matches a user.
    fn is(&self, actor: &Actor) -> bool {
        self.login.login == actor.login && (actor.bot || !self.login.bot)
    }

    pub fn wrote(&self, author: Option<&Actor>) -> bool {
        author.is_some_and(|author| self.is(author))
    }

    fn names(&self, check: &Check) -> bool {
        self.checks.iter().any(|name| name.trim().eq_ignore_ascii_case(&check.name))
    }

    /// Any workflow can give a check the bot's name, so its words count only if the bot also posted it.
    pub fn posted(&self, check: &Check) -> bool {
        self.names(check)
            && check.source.as_deref().is_some_and(|source| Actor::parse(source).login == self.login.login)
    }
}

/// The presets, with the repository's `[profiles.NAME]` tables laid over them.
#[derive(Clone, Debug)]
pub struct Profiles(Vec<Bot>);

impl Profiles {
    pub fn load(config: &Config) -> Result<Self, ConfigError> {
        let mut tables: BTreeMap<String, ProfileConfig> =
            from_toml(include_str!("presets.toml")).expect("the presets are valid");
        for (name, table) in &config.profiles {
            if [PERSON, PEER].contains(&name.as_str()) {
                return Err(ConfigError::new(format!("`profiles.{name}`: that name is taken; choose another")));
            }
            let preset = tables.get(name).cloned().unwrap_or_default();
            tables.insert(name.clone(), table.clone().over(preset));
        }
        let legs = || [PERSON, PEER].into_iter().chain(tables.keys().map(String::as_str));
        if let Some(leg) = config.reviewers.iter().find(|leg| !legs().any(|known| known == *leg)) {
            return Err(ConfigError::new(format!(
                "`reviewers` names `{leg}`, which is not `{PERSON}`, `{PEER}` or a profile; the nearest is `{}`",
                nearest(leg, legs()).unwrap_or(PERSON)
            )));
        }
        let bots = tables.into_iter().map(|(name, table)| {
            let trusted = config.reviewers.contains(&name) || config.profiles.contains_key(&name);
            Bot::new(name, table, trusted)
        });
        bots.collect::<Result<_, _>>().map(Self)
    }

    /// Whether it is a review bot's check or status, trusted or not, and so says nothing about CI.
    pub fn owns_check(&self, check: &Check) -> bool {
        self.0.iter().any(|bot| bot.names(check))
    }

    pub fn request(&self, name: &str) -> Option<Request> {
        self.0.iter().find(|bot| bot.name == name)?.request.clone()
    }

    /// The names of the bots whose reviews count.
    pub fn trusted(&self) -> impl Iterator<Item = &str> {
        self.compiled().map(|(bot, _)| bot.name.as_str())
    }

    /// The name of the profile that describes `actor`, trusted or not.
    pub fn recognise(&self, actor: &Actor) -> Option<&str> {
        self.0.iter().find(|bot| bot.is(actor)).map(|bot| bot.name.as_str())
    }

    pub(crate) fn compiled(&self) -> impl Iterator<Item = (&Bot, &Profile)> {
        self.0.iter().filter_map(|bot| Some((bot, bot.profile.as_ref()?)))
    }
}
