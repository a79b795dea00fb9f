//! Writing the workflows, the configuration and the labels.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::Serialize;
use swarm_github::{Setup, all};
use swarm_model::{Config, Reason, Stop, config, text};
use swarm_ops::sheet::{Cell, Row, Sheet, Table, Tone};
use swarm_ops::{Report, Swarm};
use swarm_review::Profiles;

use super::files::{Files, Outcome};
use super::templates::{self, ActionsRef, Schedule, Template};
use super::workflow::{FOLDER, Workflow};

pub struct Options {
    pub actions: ActionsRef,
    pub workflows: Vec<Template>,
    pub only_scope_guard: bool,
}

#[derive(Serialize)]
struct Written {
    path: String,
    outcome: Outcome,
}

/// What was found out about the repository, and shaped the files.
#[derive(Serialize)]
struct Found {
    has_ci: bool,
    ci_workflows: Vec<String>,
    /// The bots that spoke on at least half of the recent pull requests.
    required_bots: Vec<String>,
    trusted_bots: Vec<String>,
    reaper: Schedule,
}

#[derive(Serialize)]
pub struct Initialised {
    files: Vec<Written>,
    labels_created: Vec<String>,
    found: Option<Found>,
    to_do: Vec<Reason>,
    #[serde(skip)]
    label_failure: Option<Stop>,
}

pub async fn init(swarm: &Swarm, root: &Path, options: &Options) -> Result<Initialised, Stop> {
    let files = Files { root, dry_run: swarm.dry_run };
    let (local_config, workflows) = (files.config()?, files.workflows()?);
    let setup = swarm.github.setup().await?;
    let config = local_config.as_ref().unwrap_or(&setup.repo.config);
    let profiles = Profiles::load(config)?;
    let found = Found::of(&setup, &workflows, &profiles);

    let written = write_files(files, options, &workflows, &found)?;
    let missing = super::missing_labels(&setup, config, options.only_scope_guard);
    let create = async |label: &super::Label| match swarm.dry_run {
        true => Ok(()),
        false => swarm.github.create_label(&label.name, label.color, &label.description).await,
    };
    let (mut labels_created, mut label_failure) = (Vec::new(), None);
    for (label, result) in missing.iter().zip(all(missing.iter().map(create)).await) {
        match result {
            Ok(()) => labels_created.push(label.name.clone()),
            Err(stop) => label_failure = Some(stop),
        }
    }
    let found = (!options.only_scope_guard).then_some(found);
    let kept =
        local_config.as_ref().zip(found.as_ref()).and_then(|(config, found)| found.missing_from(config, &profiles));
    let to_do = kept.into_iter().chain(to_do(&setup, options, &workflows, &written)).collect();
    Ok(Initialised { files: written, labels_created, found, to_do, label_failure })
}

fn write_files(files: Files, options: &Options, workflows: &[Workflow], found: &Found) -> Result<Vec<Written>, Stop> {
    let ci: BTreeSet<String> = workflows.iter().filter(|it| it.is_ci()).map(Workflow::pattern).collect();
    let ci = Vec::from_iter(ci);
    let mut contents: Vec<(String, String)> = Vec::new();
    for template in &options.workflows {
        // One that the user has renamed is not written a second time.
        let file = workflows.iter().find(|it| it.name == template.0).map_or(template.file(), |it| it.file.clone());
        contents.push((format!("{FOLDER}/{file}"), template.render(&options.actions, &found.reaper, &ci)));
    }
    if !options.only_scope_guard {
        let config = templates::config(&options.actions, found.has_ci, &found.required_bots, &found.trusted_bots);
        contents.push((config::PATH.into(), config));
        contents.push((".github/ISSUE_TEMPLATE/agent-task.yml".into(), templates::ISSUE_FORM.into()));
        // No one folder is read by every vendor's agent.
        contents
            .extend([".agents", ".claude"].map(|it| (format!("{it}/skills/swarm/SKILL.md"), templates::SKILL.into())));
    }
    let mut written = Vec::new();
    for (path, content) in contents {
        written.push(Written { outcome: files.create(&path, &content)?, path });
    }
    if !options.only_scope_guard {
        let path = "AGENTS.md".to_owned();
        written.push(Written { outcome: files.append(&path, templates::AGENTS_SECTION)?, path });
    }
    Ok(written)
}

fn to_do(setup: &Setup, options: &Options, workflows: &[Workflow], written: &[Written]) -> Vec<Reason> {
    let mut steps = Vec::new();
    let is_new = |it: &Written| matches!(it.outcome, Outcome::Created | Outcome::Appended);
    let is_unpushed =
        |it: &Template| !setup.workflow_files.values().any(|text| text.contains(&format!("name: {}", it.0)));
    if written.iter().any(is_new) || options.workflows.iter().any(is_unpushed) {
        let message =
            format!("get these files onto {}, where GitHub and Swarm read them", setup.repo.default_branch.name);
        steps.push(Reason::new("push", message, "Commit them, then push or open a pull request."));
    }
    if options.only_scope_guard {
        let next = "Or set `default_size` under `[scope]` in `.github/swarm.toml`.";
        steps.push(Reason::new("size", "label each pull request, or its issue, with a size such as `size:M`", next));
        return steps;
    }
    for (file, error) in workflows.iter().filter_map(|it| Some((&it.file, it.error.as_ref()?))) {
        let next = "If it is CI, add its name under `workflow_run` in agent-triage.yml.";
        steps.push(Reason::new("bad_workflow", format!("{FOLDER}/{file} cannot be read: {error}"), next));
    }
    if options.workflows.iter().any(|it| it.0 == templates::WORKERS.0) {
        let next = "The comment at the top of agent-workers.yml says what the token needs.";
        steps.push(Reason::new("secrets", "add the secret SWARM_TOKEN, and your agent's key", next));
        if setup.repo.private {
            // Its planning job runs every hour, and after every sweep.
            let minutes = 31 * 24 + Schedule::fitting(true).billed_minutes;
            let message =
                format!("budget for agent-workers: {minutes} more minutes a month while idle, and each agent's time");
            steps.push(Reason::new("minutes", message, "Deleting its `schedule` saves 744 of them."));
        }
    }
    steps.extend(super::settings_advice(&setup.repo));
    steps.push(Reason::new("start", "check it all with `swarm doctor`", "Then `swarm approve N` and `swarm run`."));
    steps
}

impl Found {
    fn of(setup: &Setup, workflows: &[Workflow], profiles: &Profiles) -> Self {
        let mut pulls_by_bot: BTreeMap<String, usize> = BTreeMap::new();
        for name in setup.recent_pulls.iter().flat_map(|pull| &pull.voices).filter_map(|it| profiles.recognise(it)) {
            *pulls_by_bot.entry(name.into()).or_default() += 1;
        }
        // Requiring a bot that was only tried out would hold up every pull request.
        let is_regular = |name: &String| pulls_by_bot[name] * 2 >= setup.recent_pulls.len();
        let (required_bots, trusted_bots) = pulls_by_bot.keys().cloned().partition(is_regular);
        Self {
            has_ci: super::has_ci(setup, workflows, profiles),
            ci_workflows: workflows.iter().filter(|it| it.is_ci()).map(|it| it.name.clone()).collect(),
            required_bots,
            trusted_bots,
            reaper: Schedule::fitting(setup.repo.private),
        }
    }

    /// What a configuration that was there already, and is left alone, does not say yet.
    fn missing_from(&self, config: &Config, profiles: &Profiles) -> Option<Reason> {
        let ci = (config.ci != self.has_ci).then(|| format!("set `ci = {}`", self.has_ci));
        let untrusted = self.required_bots.iter().filter(|name| !profiles.trusted().any(|it| it == *name));
        let edits: Vec<_> =
            ci.into_iter().chain(untrusted.map(|name| format!("add `{name}` to `reviewers`"))).collect();
        let message = format!("your {} is kept, and differs from what was found", config::PATH);
        (!edits.is_empty()).then(|| Reason::new("config", message, format!("To match, {}.", edits.join(" and "))))
    }

    fn rows(&self) -> [Row; 3] {
        let ci = match (self.has_ci, self.ci_workflows.join(", ")) {
            (false, _) => {
                Cell::new("none on pull requests: with `ci = false`, a review alone lets work merge", Tone::Warning)
            }
            (true, names) if names.is_empty() => Cell::plain("no CI workflow, but other checks, which count"),
            (true, names) => Cell::plain(format!("triage follows these workflows: {names}")),
        };
        let required = self.required_bots.iter().map(|name| format!("{name} (required)"));
        let bots: Vec<_> = required.chain(self.trusted_bots.iter().map(|name| format!("{name} (optional)"))).collect();
        let bots = if bots.is_empty() { "none; a person or another agent reviews".into() } else { bots.join(", ") };
        [("CI", ci), ("Review bots", Cell::plain(bots)), ("Reaper", Cell::plain(self.reaper.describe()))]
            .map(|(topic, cell)| Row::new([Cell::plain(topic), cell]))
    }
}

impl Initialised {
    pub fn sheet(&self) -> Sheet {
        let file = |it: &Written| {
            let path = Cell::plain(&it.path);
            match it.outcome {
                Outcome::Created => Row::new([Cell::new("created", Tone::Good), path]),
                Outcome::Appended => Row::new([Cell::new("added to", Tone::Good), path]),
                Outcome::Unchanged => Row::new([Cell::new("unchanged", Tone::Quiet), path]),
                Outcome::Kept => Row::new([Cell::new("kept yours", Tone::Warning), path]),
            }
        };
        let labels = (!self.labels_created.is_empty()).then(|| {
            let count = text::count(self.labels_created.len(), "label");
            Row::new([Cell::new("created", Tone::Good), Cell::plain(format!("{count} on GitHub"))])
        });
        let step = |(it, number): (&Reason, u32)| {
            Row::new([Cell::plain(format!("{number}.")), Cell::plain(&it.message)]).then(&it.next)
        };
        let tables = vec![
            Table::new("Found", &["Topic", "Finding"], self.found.iter().flat_map(Found::rows)),
            Table::new("Set up", &["Outcome", "What"], self.files.iter().map(file).chain(labels)),
            Table::new("Left to do", &["Step", "What"], self.to_do.iter().zip(1..).map(step)),
        ];
        let kept = self.files.iter().any(|it| it.outcome == Outcome::Kept);
        let footer =
            kept.then(|| Cell::new("To get a fresh copy of a kept file, delete it and run this again.", Tone::Quiet));
        Sheet { tables, footer: footer.into_iter().collect() }
    }
}

impl Report for Initialised {
    fn text(&self) -> String {
        self.sheet().text()
    }

    fn stop(&self) -> Option<Stop> {
        let Reason { code, message, next } = &*self.label_failure.as_ref()?.reason;
        let message = format!("the files are written, but not all the labels: {message}");
        Some(Stop::failed(code, message, format!("{next} Then run `swarm init` again.").trim()))
    }
}
