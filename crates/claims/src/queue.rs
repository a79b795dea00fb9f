//! Which ready issue comes next.

use std::collections::{HashMap, HashSet};

use swarm_model::{BlockerState, Issue, IssueNumber, Reason, Repository, SortOn};

use crate::intake;

/// Sorts by priority, then age.
pub fn sort(issues: &mut [Issue]) {
    issues.sort_on(|issue| (issue.labels.priority(), issue.created_at, issue.number));
}

/// For each issue, in the same order, why it cannot be claimed now.
pub fn obstacles(repo: &Repository, issues: &[Issue]) -> Vec<Option<Reason>> {
    let stuck = deadlocked(issues);
    let obstacle = |issue: &Issue| match intake::check_ready(repo, issue).err()? {
        reason if reason.code == "waiting" && stuck.contains(&issue.number) => Some(Reason::new(
            "deadlock",
            format!("{reason}, and that leads to issues that block each other"),
            "Remove one of the dependencies in the circle.",
        )),
        reason => Some(reason),
    };
    issues.iter().map(obstacle).collect()
}

/// The issues that are in a circle of blockers, or wait on one: those left after peeling off all that can finish.
fn deadlocked(issues: &[Issue]) -> HashSet<IssueNumber> {
    let mut waits_on: HashMap<IssueNumber, usize> = issues.iter().map(|issue| (issue.number, 0)).collect();
    let mut blocks: HashMap<IssueNumber, Vec<IssueNumber>> = HashMap::new();
    for issue in issues {
        for blocker in issue.blockers.iter().filter(|it| it.state == BlockerState::Open && it.repository.is_none()) {
            if waits_on.contains_key(&blocker.number) {
                *waits_on.entry(issue.number).or_default() += 1;
                blocks.entry(blocker.number).or_default().push(issue.number);
            }
        }
    }
    let mut free: Vec<IssueNumber> = waits_on.iter().filter(|(_, count)| **count == 0).map(|(it, _)| *it).collect();
    while let Some(done) = free.pop() {
        for waiter in blocks.remove(&done).unwrap_or_default() {
            let count = waits_on.entry(waiter).or_default();
            *count -= 1;
            if *count == 0 {
                free.push(waiter);
            }
        }
    }
    waits_on.into_iter().filter(|(_, count)| *count > 0).map(|(number, _)| number).collect()
}

#[cfg(test)]
mod tests {
    use swarm_model::{Blocker, Timestamp};

    use super::*;

    fn issue(number: u32, blocked_by: &[u32]) -> Issue {
        let blocker = |it: &u32| Blocker { number: IssueNumber(*it), repository: None, state: BlockerState::Open };
        Issue { number: IssueNumber(number), blockers: blocked_by.iter().map(blocker).collect(), ..Issue::default() }
    }

    #[test]
    fn a_circle_and_what_waits_on_it_are_deadlocked_and_a_chain_is_not() {
        let issues = [issue(1, &[2]), issue(2, &[1]), issue(3, &[2]), issue(4, &[5]), issue(5, &[99])];
        assert_eq!(deadlocked(&issues), [1, 2, 3].map(IssueNumber).into());
    }

    #[test]
    fn priority_comes_before_age() {
        let make = |number, label, created| Issue {
            labels: [label].into_iter().collect(),
            created_at: Timestamp(created),
            ..issue(number, &[])
        };
        let mut issues =
            [make(1, "bug", 1), make(2, "priority:P2", 5), make(3, "Priority: p0", 9), make(4, "priority:P2", 2)];
        sort(&mut issues);
        assert_eq!(issues.map(|issue| issue.number.0), [3, 4, 2, 1]);
    }
}
