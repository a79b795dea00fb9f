//! Arguments that several commands take.

use std::io::{self, Read};
use std::path::Path;
use std::str::FromStr;

use swarm_model::{Generation, IssueNumber, PrNumber, RepoName, Stop};
use swarm_ops::Swarm;
use swarm_ops::worker::Hold;

use crate::context::Context;
use crate::ticket::Ticket;

/// No comment or description that GitHub accepts comes near this.
const MAX_FILE_BYTES: u64 = 1024 * 1024;

/// An issue or a pull request: `7`, `#7` or its URL.
#[derive(Clone, Debug)]
pub struct Numbered {
    number: u32,
    /// The repository that its URL names.
    pub repo: Option<RepoName>,
}

impl Numbered {
    pub fn issue(&self) -> IssueNumber {
        IssueNumber(self.number)
    }

    pub fn pr(&self) -> PrNumber {
        PrNumber(self.number)
    }
}

impl FromStr for Numbered {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // GraphQL's integers are signed.
        let number = |digits: &str| digits.parse::<i32>().ok().filter(|number| *number > 0).map(i32::unsigned_abs);
        let parse = |text: &str| match text.split_once("://") {
            None => Some(Self { number: number(text.trim_start_matches('#').trim())?, repo: None }),
            Some((_, url)) => match url.split(['/', '?', '#']).collect::<Vec<_>>()[..] {
                [_, owner, name, "issues" | "pull", digits, ..] => {
                    Some(Self { number: number(digits)?, repo: Some(format!("{owner}/{name}").parse().ok()?) })
                }
                _ => None,
            },
        };
        parse(text.trim()).ok_or_else(|| "give a number such as 7 or '#7', or its URL".into())
    }
}

/// The claim that a command acts for.
#[derive(clap::Args)]
pub struct HoldArgs {
    /// The issue: 7, '#7' or its URL
    pub issue: Numbered,

    /// The generation that `swarm claim` gave [default: the one that this worktree claimed]
    #[arg(long, value_name = "G")]
    pub generation: Option<u32>,
}

impl HoldArgs {
    pub async fn connect(&self, context: &Context) -> Result<(Swarm, Hold), Stop> {
        let (swarm, issue) = (context.connect([&self.issue]).await?, self.issue.issue());
        let claimed = Ticket::recall(context, &swarm, issue).await?;
        let Some(generation) = self.generation.map(Generation).or(claimed) else {
            return Err(Stop::usage(
                "no_generation",
                format!("#{issue} was not claimed from this worktree"),
                "Run it where you ran `swarm claim`, or give `--generation G` from that command's output.",
            ));
        };
        Ok((swarm, Hold { issue, generation }))
    }
}

/// A text file's content, or stdin's for `-`.
pub fn read_text(path: &Path) -> Result<String, Stop> {
    let bad = |cause: String, next| Stop::usage("bad_file", format!("cannot read {}: {cause}", path.display()), next);
    let source: Box<dyn Read> = match path.to_str() {
        Some("-") => Box::new(io::stdin()),
        _ => Box::new(std::fs::File::open(path).map_err(|error| bad(error.to_string(), "Check the path."))?),
    };
    let mut bytes = Vec::new();
    source
        .take(MAX_FILE_BYTES + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| bad(error.to_string(), "Check the path."))?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(bad("it is larger than 1 MiB".into(), "Shorten it."));
    }
    let text = String::from_utf8(bytes).map_err(|_| bad("it is not UTF-8 text".into(), "Save it as UTF-8."))?;
    Ok(text.trim_start_matches('\u{feff}').into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_issue_is_a_number_a_reference_or_a_url() {
        for text in ["7", " #7 ", "https://github.com/o/r/issues/7", "https://h/o/r/issues/7#issuecomment-1"] {
            assert_eq!(text.parse::<Numbered>().unwrap().issue(), IssueNumber(7), "{text}");
        }
        for text in ["", "0", "-7", "7x", "99999999999", "https://github.com/o/r"] {
            assert!(text.parse::<Numbered>().is_err(), "{text}");
        }
    }
}
