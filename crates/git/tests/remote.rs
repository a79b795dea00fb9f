//! Real git against a bare repository on disk.
#![allow(clippy::unwrap_used)]

use std::fs;
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use swarm_git::{Git, Pushed, Remote};
use swarm_model::Sha;
use swarm_model::refs::RefUpdate;
use tempfile::TempDir;

const SERVER: &str = "http://127.0.0.1:1";
const BRANCH: &str = "refs/heads/work";
const LEDGER: &str = "refs/swarm/issues/1";

fn init(dir: &Path, options: &[&str]) {
    assert!(std::process::Command::new("git").args(["init", "-q"]).args(options).arg(dir).status().unwrap().success());
}

fn server() -> TempDir {
    let dir = TempDir::new().unwrap();
    init(&dir.path().join("o/r.git"), &["--bare"]);
    dir
}

/// A checkout for which the server's URL leads to the bare repository.
async fn checkout(server: &TempDir, name: &str) -> (Git, Remote) {
    init(&server.path().join(name), &[]);
    let git = Git::discover(&server.path().join(name)).await.unwrap().unwrap();
    let key = format!("url.{}.insteadOf", server.path().display());
    git.command(["config", &key, SERVER]).text().await.unwrap();
    let remote = git.remote(&"o/r".parse().unwrap(), SERVER, "token").await.unwrap();
    (git, remote)
}

fn update(name: &str, expected: Option<&Sha>, new: Option<&Sha>) -> RefUpdate {
    RefUpdate { name: name.into(), expected: expected.cloned(), new: new.cloned() }
}

#[tokio::test]
async fn a_folder_is_not_a_checkout() {
    assert!(Git::discover(TempDir::new().unwrap().path()).await.unwrap().is_none());
}

#[tokio::test]
async fn one_stale_lease_refuses_every_ref_and_an_equal_ref_is_no_win() {
    let server = server();
    let (git, remote) = checkout(&server, "a").await;
    let first = git.commit_empty("first\n", None).await.unwrap();
    let second = git.commit_empty("second\n", Some(&first)).await.unwrap();
    let create = [update(BRANCH, None, Some(&first)), update(LEDGER, None, Some(&first))];
    assert_eq!(remote.push_atomic(&create).await.unwrap(), Pushed::Applied);
    assert_eq!(remote.push_atomic(&create).await.unwrap(), Pushed::Mismatch);

    let stale = [update(BRANCH, Some(&first), Some(&second)), update(LEDGER, None, Some(&second))];
    assert_eq!(remote.push_atomic(&stale).await.unwrap(), Pushed::Mismatch);
    assert_eq!(remote.list(&[BRANCH]).await.unwrap()[BRANCH], first);

    let finish = [update(BRANCH, Some(&first), None), update(LEDGER, Some(&first), Some(&second))];
    assert_eq!(remote.push_atomic(&finish).await.unwrap(), Pushed::Applied);
    assert_eq!(remote.list(&[BRANCH, LEDGER]).await.unwrap(), [(LEDGER.into(), second)].into());
}

#[tokio::test]
async fn a_fetched_commit_is_known_but_was_not_checked_out() {
    let server = server();
    let ((git, remote), (other, other_remote)) = (checkout(&server, "a").await, checkout(&server, "b").await);
    let first = git.commit_empty("é\n\n# body\n", None).await.unwrap();
    let second = git.commit_empty("second\n", Some(&first)).await.unwrap();
    remote.push_atomic(&[update(BRANCH, None, Some(&second))]).await.unwrap();
    let own = other.commit_empty("own\n", None).await.unwrap();
    other.command(["checkout", "--detach", own.as_str()]).text().await.unwrap();
    assert!(!other.is_ancestor(&first, &own).await.unwrap());

    other_remote.fetch(&[&second]).await.unwrap();
    assert_eq!(other.message(&first).await.unwrap(), "é\n\n# body\n");
    assert!(other.is_ancestor(&first, &second).await.unwrap());
    assert_eq!(other.command(["for-each-ref"]).text().await.unwrap(), "");
    assert!(!other.git_dir().join("FETCH_HEAD").exists());
    assert!(!other.was_checked_out(&first).await.unwrap());

    for commit in [&second, &own] {
        other.command(["checkout", "--detach", commit.as_str()]).text().await.unwrap();
    }
    assert!(other.was_checked_out(&first).await.unwrap());
}

#[cfg(unix)]
#[tokio::test]
async fn a_hook_that_says_no_is_quoted() {
    use std::os::unix::fs::PermissionsExt;
    let server = server();
    let (git, remote) = checkout(&server, "a").await;
    let hooks = [
        (git.git_dir().join("hooks/pre-push"), "cat"),
        (server.path().join("o/r.git/hooks/pre-receive"), "echo frozen"),
    ];
    for (path, script) in hooks {
        fs::write(&path, format!("#!/bin/sh\n{script}\nexit 1\n")).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
    }
    let create = [update(BRANCH, None, Some(&git.commit_empty("first\n", None).await.unwrap()))];
    let hooked = remote.push_atomic(&create).await.unwrap();
    assert!(matches!(hooked, Pushed::Rejected(words) if words.contains("pre-push") && words.contains(BRANCH)));
    let refused = remote.push_atomic_without_hook(&create).await.unwrap();
    assert_eq!(refused, Pushed::Rejected(format!("{BRANCH}: pre-receive hook declined\nfrozen")));
}

#[tokio::test]
async fn a_snapshot_sees_an_edit_made_in_the_second_of_the_checkout() {
    let server = server();
    let (git, _) = checkout(&server, "a").await;
    let backdate = |path: &Path| {
        fs::File::options().write(true).open(path).unwrap().set_modified(UNIX_EPOCH + Duration::from_secs(60)).unwrap();
    };
    let file = git.root().join("VERSION");
    git.command(["config", "core.trustctime", "false"]).text().await.unwrap();
    fs::write(&file, "1.0").unwrap();
    backdate(&file);
    git.command(["add", "VERSION"]).text().await.unwrap();
    backdate(&git.git_dir().join("index"));

    fs::write(&file, "1.1").unwrap();
    backdate(&file);
    let tree = git.snapshot().await.unwrap();
    assert_eq!(git.command(["show", &format!("{tree}:VERSION")]).text().await.unwrap(), "1.1");
}
