//! One issue and its pull request, moved only by the real ledger transitions and the real decision.

use std::sync::LazyLock;

use swarm_claims::transition::{self, Ancestry, Ending, Transition};
use swarm_claims::{approval, mirror};
use swarm_model::*;
use swarm_review::{Evidence, Facts, Finding, Outcome, Plan, Profiles, Reviewer, decide};

use crate::facts::{check, comment, profiles, pull_request, sha};

static PROFILES: LazyLock<Profiles> = LazyLock::new(|| profiles(""));

#[derive(Clone, Debug)]
pub struct World {
    pub repo: Repository,
    pub case: Case,
    pub pr: PullRequest,
    pub evidence: Vec<Evidence>,
    pub same_change: Vec<Sha>,
    pub now: Timestamp,
}

pub fn peer(name: &str) -> Reviewer {
    Reviewer::Peer(name.parse().unwrap())
}

pub fn person(login: &str) -> Reviewer {
    Reviewer::Person(login.into())
}

pub fn required(names: &[&str]) -> Vec<RequiredCheck> {
    names.iter().map(|name| RequiredCheck { name: (*name).into(), app_id: None }).collect()
}

impl World {
    /// An approved issue that was claimed, built and submitted, and whose checks pass.
    pub fn submitted() -> Self {
        let repo = Repository {
            parsers: swarm_model::Parsers {
                equivalent: swarm_syntax::equivalent,
                unquoted_html: swarm_syntax::unquoted_html,
            },
            id: String::new(),
            url: String::new(),
            private: true,
            viewer: Actor::parse("agent"),
            default_branch: DefaultBranch {
                name: "main".into(),
                tip: sha(0),
                rules: BranchRules::default(),
                checks: Vec::new(),
            },
            config: Config::default(),
            auto_merge_allowed: false,
            merge_methods: vec![MergeMethod::Squash],
            paused_by: Vec::new(),
            newest_pr: PrNumber(0),
            labels: Labels::default(),
            roles: [("boss".into(), Role::Admin)].into(),
        };
        let labels = [labels::READY].into_iter().collect();
        let mut issue = Issue { number: IssueNumber(7), open: true, labels, ..Issue::default() };
        issue.comments.push(comment("boss", &approval::comment(&issue)));
        let (case, pr) = (Case { issue, ..Case::default() }, PullRequest { commits: Vec::new(), ..pull_request() });
        let mut world = Self { repo, case, pr, evidence: Vec::new(), same_change: Vec::new(), now: Timestamp(100) };
        world.land(transition::claim(&world.repo, &world.case, &"ada".parse().unwrap(), world.now).unwrap());
        world.push(true);
        let PullRequest { number, state, head, .. } = world.pr.clone();
        world.case.prs.push(PrSummary { number, state, head });
        world.submit().unwrap();
        world.settle(Some(CheckState::Passed), Mergeable::Mergeable);
        world
    }

    fn land(&mut self, transition: Transition) {
        transition.apply(&mut self.case, Some(sha(0xff)));
    }

    pub fn decide(&self) -> Plan {
        let Self { repo, case, pr, evidence, same_change, now } = self;
        let profiles = &PROFILES;
        decide(&Facts {
            repo,
            case,
            pr,
            profiles,
            evidence,
            same_change,
            pushed_at: None,
            can_review: false,
            now: *now,
        })
    }

    /// Decides and writes the labels and the gate. Also says whether anything had to be written.
    pub fn triage(&mut self) -> (Plan, bool) {
        let plan = self.decide();
        let mut change = mirror::labels(&self.case, false);
        let current = &mut self.case.issue.labels;
        plan.label(current, &mut change);
        change.set(current, labels::HUMAN, plan.step.is_handed_off());
        current.apply(&change, &self.repo.labels);

        let state = if plan.gate.open { CheckState::Passed } else { CheckState::Pending };
        let is_published =
            self.pr.gate().is_some_and(|it| it.state == state && it.description == plan.gate.description);
        if !is_published {
            self.pr.checks.retain(|check| check.name != GATE);
            self.pr.checks.push(Check::status(GATE, state, plan.gate.description.clone(), self.now));
        }
        self.follow_rules();
        (plan, !change.is_empty() || !is_published)
    }

    /// GitHub's part: a merge is blocked while a rule is unmet.
    pub fn follow_rules(&mut self) {
        let pr = &mut self.pr;
        let passes =
            |rule: &RequiredCheck| pr.checks.iter().any(|it| it.name == rule.name && it.state == CheckState::Passed);
        let allowed = pr.rules.required_checks.iter().all(passes) && !pr.awaits_approval && !pr.draft;
        pr.merge_state = match pr.mergeable {
            Mergeable::Unknown => MergeState::Unknown,
            Mergeable::Mergeable if allowed => MergeState::Clean,
            _ => MergeState::Blocked,
        };
    }

    pub fn ci(&self) -> Option<CheckState> {
        self.pr.checks.iter().find(|check| check.name == "ci").map(|check| check.state)
    }

    pub fn settle(&mut self, ci: Option<CheckState>, mergeable: Mergeable) {
        self.pr.checks.retain(|check| check.name != "ci");
        self.pr.checks.extend(ci.map(|state| check("ci", "github-actions", state, "")));
        self.pr.mergeable = mergeable;
        self.follow_rules();
    }

    pub fn label(&mut self, name: &str) {
        self.case.issue.labels.insert(name, name);
    }

    pub fn take(&mut self, purpose: Purpose, agent: &str) -> Result<(), Stop> {
        self.land(transition::take(&self.repo, &self.case, purpose, &agent.parse().unwrap(), self.now)?);
        Ok(())
    }

    pub fn push(&mut self, material: bool) {
        let (head, generation) = (sha(self.pr.commits.len() as u8 + 1), self.case.record.generation);
        self.land(transition::push(&self.case, generation, &head, Ancestry::Descends, self.now).unwrap());
        self.pr.commits.push(head.clone());
        self.same_change.push(std::mem::replace(&mut self.pr.head, head));
        self.same_change.retain(|_| !material);
        self.pr.checks.clear();
        self.settle(Some(CheckState::Pending), Mergeable::Unknown);
    }

    pub fn submit(&mut self) -> Result<(), Stop> {
        self.land(transition::submit(&self.repo, &self.case, self.case.record.generation, self.pr.number, self.now)?);
        Ok(())
    }

    pub fn die(&mut self) {
        let ending = Ending { spends_attempt: true, note: None, handoff: None };
        self.land(transition::release(&self.repo, &self.case, self.case.record.generation, &ending, self.now).unwrap());
    }

    pub fn review(&mut self, reviewer: Reviewer, outcome: Outcome) {
        let blocking = if outcome == Outcome::Blocking { vec![Finding::default()] } else { Vec::new() };
        let (head, at) = (self.pr.head.clone(), self.now);
        self.evidence.push(Evidence { reviewer, head, at, outcome, dismissed: false, blocking, minor: Vec::new() });
    }

    /// A whole run that pushes once, and whose checks then pass.
    pub fn work(&mut self, purpose: Purpose, material: bool) -> Result<(), Stop> {
        self.take(purpose, "ada")?;
        self.push(material);
        self.submit()?;
        self.settle(Some(CheckState::Passed), Mergeable::Mergeable);
        Ok(())
    }

    pub fn idle(&mut self) {
        self.now = self.now + self.repo.config.idle_after;
    }

    pub fn is_idle(&self) -> bool {
        let pause = self.pr.gate().filter(|gate| gate.description.contains("pause"));
        let active_at = pause.and_then(|gate| gate.at).unwrap_or_default().max(self.case.record.active_at);
        self.now >= active_at + self.repo.config.idle_after
    }
}
