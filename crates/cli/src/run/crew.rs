//! Which agent takes a job, and which ones cannot take any just now.

use std::collections::{BTreeMap, BTreeSet};

use swarm_model::{AgentName, IssueNumber, Purpose, Timestamp};
use swarm_ops::board::Flight;
use swarm_review::{PeerSeat, Step, Wanted};

use super::agents::Agent;

/// An agent that fails this many different issues and succeeds at none is itself at fault, as when it is logged out.
pub const FRUITLESS_ISSUES: usize = 8;

#[derive(Default)]
struct Standing {
    running: usize,
    started: usize,
    cooling_until: Option<Timestamp>,
    failed_at: BTreeSet<IssueNumber>,
    /// The issues that it failed to review, which alone lets their author's agent review them.
    failed_to_review: BTreeSet<IssueNumber>,
    has_succeeded: bool,
}

impl Standing {
    fn is_retired(&self) -> bool {
        !self.has_succeeded && self.failed_at.len() >= FRUITLESS_ISSUES
    }
}

pub struct Crew<'a> {
    agents: &'a [Agent],
    standings: BTreeMap<&'a AgentName, Standing>,
}

/// An agent, and the name that it goes by for one run.
pub struct Pick<'a> {
    pub agent: &'a Agent,
    pub name: AgentName,
}

/// Why nobody takes a job.
pub enum Unmanned {
    Cooling,
    /// Only this reviewer can lift its own block, and it is not one of ours.
    Absent(AgentName),
}

impl<'a> Crew<'a> {
    pub fn new(agents: &'a [Agent]) -> Self {
        Self { agents, standings: agents.iter().map(|agent| (&agent.name, Standing::default())).collect() }
    }

    /// `flight` is the issue's, unless this is a build.
    pub fn pick(&self, issue: IssueNumber, flight: Option<&Flight>, now: Timestamp) -> Result<Pick<'a>, Unmanned> {
        let runs = flight.iter().flat_map(|flight| &flight.case.record.runs);
        let author = runs.rev().find(|run| run.purpose != Purpose::Review && !run.heads.is_empty());
        let is_author = |agent: &Agent| author.is_some_and(|run| run.agent == agent.name);
        let able = self.agents.iter().map(|agent| (agent, &self.standings[&agent.name]));
        let able = able.filter(|(_, it)| !it.is_retired() && it.cooling_until.is_none_or(|until| until <= now));
        let load = |it: &Standing| (it.running, it.started);
        let Some(Step::Review(Wanted { peer: Some(seat), .. })) = flight.and_then(Flight::step) else {
            let best = able.min_by_key(|(agent, it)| (it.failed_at.contains(&issue), !is_author(agent), load(it)));
            return best.map(|(agent, _)| Pick { agent, name: agent.name.clone() }).ok_or(Unmanned::Cooling);
        };

        let returning = seat.returning.iter().filter_map(|name| Some((self.behind(name)?, name)));
        let is_able = |agent: &Agent| able.clone().any(|(it, _)| it.name == agent.name);
        if let Some((agent, name)) = returning.clone().find(|(agent, _)| is_able(agent)) {
            return Ok(Pick { agent, name: name.clone() });
        }
        if let Some(absent) = seat.returning.first().filter(|_| !seat.open) {
            return Err(if returning.count() > 0 { Unmanned::Cooling } else { Unmanned::Absent(absent.clone()) });
        }
        let has_spoken = |agent: &Agent| seat.taken.contains(&agent.name);
        let best = able.min_by_key(|(agent, it)| {
            (it.failed_to_review.contains(&issue), is_author(agent), has_spoken(agent), load(it))
        });
        best.and_then(|(agent, _)| Some(Pick { agent, name: free_name(agent, seat)? })).ok_or(Unmanned::Cooling)
    }

    /// The agent that goes by `name`, which may be a second seat's.
    fn behind(&self, name: &AgentName) -> Option<&'a Agent> {
        let named = |name: &str| self.agents.iter().find(|agent| agent.name.as_str() == name);
        let first_seat = name.as_str().rsplit_once('-').filter(|(_, seat)| seat.parse::<u8>().is_ok());
        named(name.as_str()).or_else(|| named(first_seat?.0))
    }

    fn standing(&mut self, agent: &'a Agent) -> &mut Standing {
        self.standings.entry(&agent.name).or_default()
    }

    pub fn started(&mut self, agent: &'a Agent) {
        let standing = self.standing(agent);
        (standing.running, standing.started) = (standing.running + 1, standing.started + 1);
    }

    pub fn ended(&mut self, agent: &'a Agent) {
        self.standing(agent).running -= 1;
    }

    pub fn succeeded(&mut self, agent: &'a Agent) {
        self.standing(agent).has_succeeded = true;
    }

    /// Says whether this failure is the one that retires it.
    pub fn failed(&mut self, agent: &'a Agent, issue: IssueNumber, purpose: Purpose) -> bool {
        let standing = self.standing(agent);
        standing.failed_to_review.extend((purpose == Purpose::Review).then_some(issue));
        !standing.is_retired() && standing.failed_at.insert(issue) && standing.is_retired()
    }

    pub fn cool(&mut self, agent: &'a Agent, until: Timestamp) {
        self.standing(agent).cooling_until = Some(until);
    }

    pub fn is_all_retired(&self) -> bool {
        self.standings.values().all(Standing::is_retired)
    }
}

/// `NAME`, or else `NAME-2`, `NAME-3`: a reviewer counts once under each name.
fn free_name(agent: &Agent, seat: &PeerSeat) -> Option<AgentName> {
    let numbered = (2..=seat.taken.len() + 1).filter_map(|number| format!("{}-{number}", agent.name).parse().ok());
    [agent.name.clone()].into_iter().chain(numbered).find(|name| !seat.taken.contains(name))
}
