//! The environment of an agent or a set-up command: the launcher's own, without any way in to GitHub.
//!
//! This prevents accidents. It is no sandbox: the program runs as the user, and can read the user's files.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fmt::Write;

use swarm_git::worktree::quoted;
use swarm_git::{Git, INHERITED_LOCATION};
use swarm_model::Stop;

use super::brief::PR_FILE;
use super::desk::Desk;

pub type Variables = BTreeMap<OsString, OsString>;

/// Ways to a credential, or to the later steps of a workflow.
const WITHHELD: [&str; 13] = [
    "SSH_AUTH_SOCK",
    "SSH_AGENT_PID",
    "SSH_ASKPASS",
    "GIT_SSH",
    "GIT_CONFIG_PARAMETERS",
    "GITHUB_ENV",
    "GITHUB_PATH",
    "GITHUB_OUTPUT",
    "GITHUB_STATE",
    "GITHUB_STEP_SUMMARY",
    "INPUT_TOKEN",
    "SWARM_TOKEN",
    "SWARM_FENCED_PUSH",
];
const WITHHELD_PREFIXES: [&str; 4] = ["GIT_CONFIG_KEY_", "GIT_CONFIG_VALUE_", "VSCODE_GIT_", "ACTIONS_ID_TOKEN_"];
/// How GitHub's tokens begin.
const TOKEN_PREFIXES: [&str; 6] = ["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"];
const KEYLESS_SSH: &str =
    "ssh -F none -o BatchMode=yes -o IdentitiesOnly=yes -o IdentityAgent=none -o IdentityFile=none";
/// Git finds no helper for this scheme, and its error names it.
const NO_PUSH: &str = "swarm-pushes-for-you://";

pub struct Environment {
    token: String,
    identity: &'static [(&'static str, &'static str)],
    /// Settings that override the user's. They are a file, because they name the remotes' URLs with their credentials.
    git_config: String,
}

impl Environment {
    pub async fn new(checkout: &Git, token: &str) -> Result<Self, Stop> {
        // The launcher signs what it pushes; the agent could not, with no SSH agent.
        let mut git_config = String::from("[credential]\nhelper =\n[core]\naskPass =\n[commit]\ngpgSign = false\n");
        for (key, value) in checkout.settings(r"^(remote\..*\.(push)?url|http\.(.*\.)?extraheader)$").await? {
            let _ = match key.strip_prefix("http.").map(|rest| rest.strip_suffix(".extraheader")) {
                Some(Some(url)) => writeln!(git_config, "[http {}]\nextraHeader =", quoted(url)),
                Some(None) => writeln!(git_config, "[http]\nextraHeader ="),
                None if value.is_empty() => Ok(()),
                None => {
                    let (url, bare) = (quoted(&value), quoted(&without_credentials(&value)));
                    writeln!(git_config, "[url {bare}]\ninsteadOf = {url}\n[url \"{NO_PUSH}\"]\npushInsteadOf = {url}")
                }
            };
        }
        Ok(Self { token: token.into(), identity: checkout.missing_identity().await?, git_config })
    }

    /// `passed` are the names that this program gets in any case, unless they hold our own token.
    pub fn variables(&self, desk: &Desk, passed: &[String]) -> Result<Variables, Stop> {
        let is_kept = |(name, value): &(OsString, OsString)| {
            let (name, value) = (name.to_string_lossy().to_uppercase(), value.to_string_lossy());
            let is_passed = passed.iter().any(|it| it.trim().eq_ignore_ascii_case(&name));
            !holds(&value, &self.token) && (is_passed || !is_credential(&name, &value))
        };
        let mut variables: Variables = std::env::vars_os().filter(is_kept).collect();
        let note = &desk.note;
        let ours: [(&str, OsString); 13] = [
            ("SWARM_ISSUE", note.issue.to_string().into()),
            ("SWARM_PURPOSE", note.purpose.to_string().into()),
            ("SWARM_GENERATION", note.generation.to_string().into()),
            ("SWARM_PR_FILE", note.worktree.join(PR_FILE).into()),
            ("PWD", note.worktree.clone().into()),
            ("GH_CONFIG_DIR", desk.path("gh").into()),
            ("GIT_ASKPASS", "".into()),
            ("GIT_TERMINAL_PROMPT", "0".into()),
            ("GIT_EDITOR", "true".into()),
            ("GIT_SSH_COMMAND", KEYLESS_SSH.into()),
            ("GIT_CONFIG_COUNT", "1".into()),
            ("GIT_CONFIG_KEY_0", "include.path".into()),
            ("GIT_CONFIG_VALUE_0", desk.write("gitconfig", &self.git_config)?.into()),
        ];
        variables.extend(ours.map(|(name, value)| (name.into(), value)));
        variables.extend(self.identity.iter().map(|(name, value)| (name.into(), value.into())));
        Ok(variables)
    }
}

/// Only a server for tests has tokens so short that ordinary text contains them.
fn holds(value: &str, token: &str) -> bool {
    if token.len() < 12 { value.trim() == token } else { value.contains(token) }
}

fn is_credential(name: &str, value: &str) -> bool {
    let has_word = |words: &[&str]| name.split('_').any(|word| words.contains(&word));
    let is_token = |word: &str| word.len() >= 30 && TOKEN_PREFIXES.iter().any(|prefix| word.starts_with(prefix));
    WITHHELD.contains(&name)
        || INHERITED_LOCATION.contains(&name)
        || WITHHELD_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || (has_word(&["GH", "GITHUB", "ACTIONS"]) && has_word(&["TOKEN", "PAT", "KEY", "SECRET", "PASSWORD"]))
        || value.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').any(is_token)
}

/// An SSH address keeps its user, which is no secret.
fn without_credentials(url: &str) -> String {
    let Some((scheme, rest)) = url.split_once("://").filter(|(scheme, _)| scheme.starts_with("http")) else {
        return url.into();
    };
    let authority = rest.split('/').next().unwrap_or_default();
    format!("{scheme}://{}", &rest[authority.rfind('@').map_or(0, |at| at + 1)..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn github_credentials_are_told_from_other_variables() {
        for name in ["GH_TOKEN", "GH_ENTERPRISE_TOKEN", "HOMEBREW_GITHUB_API_TOKEN", "ACTIONS_RUNTIME_TOKEN", "GH_PAT"]
        {
            assert!(is_credential(name, "x"), "{name}");
        }
        assert!(is_credential("MIRROR", &format!("https://x:ghp_{}@host", "a".repeat(36))));
        for name in ["ANTHROPIC_API_KEY", "GITHUB_REPOSITORY", "HIGH_TOKEN", "PATH"] {
            assert!(!is_credential(name, "ghp_"), "{name}");
        }
    }
}
