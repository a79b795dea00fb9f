//! Agents as data: the presets, the configuration's changes to them, and the programs that they come down to.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde::Deserialize;
use swarm_git::Git;
use swarm_model::config::{self, AgentConfig, ConfigError};
use swarm_model::{AgentName, Config, Purpose, Stop};

#[derive(Deserialize)]
struct Presets {
    quota_phrases: Vec<String>,
    agents: BTreeMap<String, AgentConfig>,
}

static PRESETS: LazyLock<Presets> =
    LazyLock::new(|| config::from_toml(include_str!("../../templates/agents.toml")).expect("the presets are valid"));

/// `EX_TEMPFAIL`: a wrapper script's way to say that its vendor is out of quota.
pub const OUT_OF_QUOTA: i32 = 75;

/// A program that was found, with its arguments.
#[derive(Clone, Debug)]
pub struct Invocation {
    pub program: PathBuf,
    pub arguments: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Agent {
    pub name: AgentName,
    pub command: Invocation,
    pub review_command: Invocation,
    pub pass_env: Vec<String>,
    quota_phrases: Vec<String>,
}

impl Invocation {
    /// Looks a bare name up on PATH, and takes any other path from `folder`.
    pub fn find(words: &[String], folder: &Path) -> Result<Self, String> {
        let (name, arguments) = words.split_first().ok_or("its command is empty")?;
        let program = which::which_in(name, std::env::var_os("PATH"), folder).map_err(|_| {
            let advice = if name.contains(' ') { "; give the program and each argument separately" } else { "" };
            format!("`{name}` is not a program that can be found{advice}")
        })?;
        Ok(Self { program, arguments: arguments.into() })
    }
}

impl Agent {
    pub fn invocation(&self, purpose: Purpose) -> &Invocation {
        if purpose == Purpose::Review { &self.review_command } else { &self.command }
    }

    /// Whether its `last_words` say so. A phrase of the brief does not count: the issue may be about quotas.
    pub fn says_out_of_quota(&self, last_words: &str, brief: &str) -> bool {
        let (last_words, brief) = (last_words.to_lowercase(), brief.to_lowercase());
        self.quota_phrases.iter().any(|phrase| last_words.contains(phrase) && !brief.contains(phrase))
    }

    fn new(name: AgentName, layers: &[&AgentConfig], folder: &Path) -> Result<Self, Stop> {
        let missing = |cause| {
            let next = "Install it and put it on PATH, or choose another agent with `--agent`.";
            Stop::usage("no_agent", format!("the agent {name} cannot run: {cause}"), next)
        };
        let command = layers.iter().find_map(|it| it.command.clone()).unwrap_or_default();
        // A preset's review command would not go with a program that the user has replaced.
        let review = layers.iter().find_map(|it| match (&it.review_command, command.first()) {
            (Some(review), program) if it.command.as_ref().is_none_or(|own| own.first() == program) => Some(review),
            _ => None,
        });
        let phrases = layers.iter().flat_map(|it| it.quota_phrases.iter().flatten()).chain(&PRESETS.quota_phrases);
        Ok(Self {
            command: Invocation::find(&command, folder).map_err(missing)?,
            review_command: Invocation::find(review.unwrap_or(&command), folder).map_err(missing)?,
            pass_env: layers.iter().find_map(|it| it.pass_env.clone()).unwrap_or_default(),
            quota_phrases: phrases.map(|it| it.trim().to_lowercase()).filter(|it| !it.is_empty()).collect(),
            name,
        })
    }
}

/// The agents of a launch: `command`, or else those `named`, configured, or on PATH. Each one's program exists.
pub fn choose(config: &Config, named: &[AgentName], command: &[String], git: Option<&Git>) -> Result<Vec<Agent>, Stop> {
    let here = std::env::current_dir().unwrap_or_default();
    let layers =
        |name: &str| Vec::from_iter([&config.agents, &PRESETS.agents].into_iter().filter_map(|it| it.get(name)));
    if !command.is_empty() {
        let name = name_of_command(named, command)?;
        let given =
            AgentConfig { command: Some(command.into()), review_command: Some(command.into()), ..Default::default() };
        let layers = [vec![&given], layers(name.as_str())].concat();
        return Ok(vec![Agent::new(name, &layers, &here)?]);
    }
    let known = || config.agents.keys().chain(PRESETS.agents.keys()).map(String::as_str);
    let load = |name: &str| {
        let layers = layers(name);
        if layers.is_empty() {
            let nearest = config::nearest(name, known()).unwrap_or_default();
            let next = format!("Add `[agents.{name}]` with a `command` to {}, or put one after `--`.", config::PATH);
            return Err(Stop::usage("no_agent", format!("no agent is named {name}; the nearest is {nearest}"), next));
        }
        let name = name.parse().map_err(|cause| ConfigError::new(format!("`[agents]`: {cause}")))?;
        Agent::new(name, &layers, git.map_or(&here, Git::root))
    };
    let named = if named.is_empty() { &config.run.agents } else { named };
    if !named.is_empty() {
        let mut seen = BTreeSet::new();
        return named.iter().filter(|name| seen.insert(*name)).map(|name| load(name.as_str())).collect();
    }
    // The configuration is shared, and each machine may have only some of its agents.
    let candidates = if config.agents.is_empty() { &PRESETS.agents } else { &config.agents };
    let (found, missing): (Vec<_>, Vec<_>) = candidates.keys().map(|name| load(name)).partition(Result::is_ok);
    match missing.into_iter().find_map(Result::err).filter(|_| found.is_empty()) {
        None => found.into_iter().collect(),
        Some(stop) if !config.agents.is_empty() => Err(stop),
        Some(_) => Err(Stop::usage(
            "no_agent",
            format!("no agent is on PATH: looked for {}", Vec::from_iter(known()).join(", ")),
            "Install one, or give any command: `swarm run -- PROGRAM ARGUMENTS…`.",
        )),
    }
}

fn name_of_command(named: &[AgentName], command: &[String]) -> Result<AgentName, Stop> {
    if named.len() > 1 {
        let next = format!("Give `--agent` once, or describe each agent in {}.", config::PATH);
        return Err(Stop::usage("bad_usage", "one command cannot be several agents", next));
    }
    let program = command.first().and_then(|program| Path::new(program).file_stem()?.to_str()?.parse().ok());
    Ok(named.first().cloned().or(program).unwrap_or_else(|| "command".parse().expect("it is a valid name")))
}

pub fn names(agents: &[Agent]) -> String {
    agents.iter().map(|agent| agent.name.as_str()).collect::<Vec<_>>().join(", ")
}
