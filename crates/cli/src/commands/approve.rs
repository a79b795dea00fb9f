use std::io::{self, IsTerminal};

use serde::Serialize;
use swarm_github::all;
use swarm_model::{Issue, Stop};
use swarm_ops::approve::{self, Approved};
use swarm_ops::survey::Failure;
use swarm_ops::{Report, Swarm};

use crate::arguments::Numbered;
use crate::context::Context;
use crate::output;

/// Approve the exact title and body of issues, and mark them ready
///
/// It shows each text as agents will get it, hidden comments included. On a terminal it asks before approving. An edit
/// afterwards needs a new approval.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  swarm approve 7\n  swarm approve 7 8 9 --yes")]
pub struct Args {
    /// The issues: 7, '#7' or a URL
    #[arg(required = true, value_name = "ISSUE")]
    issues: Vec<Numbered>,

    /// Do not ask
    #[arg(long, short)]
    yes: bool,
}

#[derive(Default, Serialize)]
pub struct Approvals {
    approved: Vec<Approved>,
    failures: Vec<Failure>,
}

impl Args {
    pub async fn run(self, context: &Context) -> Result<Approvals, Stop> {
        let swarm = context.connect(&self.issues).await?;
        let asks = !self.yes && !context.dry_run && io::stdin().is_terminal();
        let mut report = Approvals::default();
        // Without questions to wait for, several go at once.
        for issues in self.issues.chunks(if asks { 1 } else { 10 }) {
            let results = all(issues.iter().map(|it| approve_one(context, &swarm, it, asks))).await;
            for (issue, result) in issues.iter().map(Numbered::issue).zip(results) {
                match result {
                    Ok(approved) => report.approved.push(approved),
                    Err(error) => report.failures.push(Failure { issue, error }),
                }
            }
        }
        Ok(report)
    }
}

async fn approve_one(context: &Context, swarm: &Swarm, issue: &Numbered, asks: bool) -> Result<Approved, Stop> {
    let proposal = approve::read(swarm, issue.issue()).await?;
    let Issue { number, title, body, .. } = &proposal.case.issue;
    let text = format!("#{number}: {title}\n{}", body.lines().map(|line| format!("  | {line}\n")).collect::<String>());
    if asks {
        output::note(&format!("{text}Approve #{number}? [y/N]"));
        let answer = io::stdin().lines().next().and_then(Result::ok).unwrap_or_default();
        if !["y", "yes"].contains(&answer.trim().to_lowercase().as_str()) {
            return Err(Stop::refused("declined", format!("#{number} was not approved"), ""));
        }
    } else if !context.json {
        output::print(text.trim_end());
    }
    approve::approve(swarm, proposal).await
}

impl Report for Approvals {
    fn text(&self) -> String {
        let approved = self.approved.iter().map(|it| match &it.obstacle {
            None => format!("Approved #{}.", it.issue),
            Some(obstacle) => format!("Approved #{}, but {obstacle}. {}", it.issue, obstacle.next),
        });
        let failures = self.failures.iter().skip(1).map(|it| format!("Not approved: #{}: {}", it.issue, it.error));
        approved.chain(failures).collect::<Vec<_>>().join("\n")
    }

    fn stop(&self) -> Option<Stop> {
        self.failures.first().map(|failure| failure.error.clone())
    }
}
