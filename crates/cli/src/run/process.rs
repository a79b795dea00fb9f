//! Running an agent or a set-up command as a process group, and ending all of it.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use swarm_model::Stop;
use tokio::time::{sleep, timeout};

use super::agents::Invocation;
use super::desk::{Desk, file_error};
use super::environment::Variables;

/// How long a program has to end by itself once it is asked to.
const GRACE: Duration = Duration::from_secs(5);

pub struct Process {
    child: tokio::process::Child,
    group: u32,
}

fn open_log(path: &Path) -> io::Result<File> {
    File::options().create(true).read(true).append(true).open(path)
}

/// Adds the launcher's own words to a run's log.
pub fn log(path: &Path, words: &str) {
    let _ = open_log(path).and_then(|mut log| writeln!(log, "{words}"));
}

/// At most the last `bytes` of a file.
pub fn tail(path: &Path, bytes: u64) -> String {
    let mut end = Vec::new();
    let _ = File::open(path).and_then(|mut file| {
        file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(bytes)))?;
        file.take(bytes).read_to_end(&mut end)
    });
    String::from_utf8_lossy(&end).into()
}

impl Process {
    /// Starts it in the worktree. It reads and writes files and not pipes, so it never waits for the launcher.
    pub fn start(
        invocation: &Invocation,
        desk: &mut Desk,
        variables: &Variables,
        input: Option<&Path>,
        output: Option<&Path>,
    ) -> Result<Self, Stop> {
        let spawn = || {
            let log = open_log(&desk.note.log)?;
            // Every process that inherits the log holds this lock, which shows a later launcher that one still runs.
            #[cfg(unix)]
            let _ = log.try_lock_shared();
            let mut command = tokio::process::Command::new(&invocation.program);
            command.args(&invocation.arguments).current_dir(&desk.note.worktree).env_clear().envs(variables);
            command.stdin(input.map(File::open).transpose()?.map_or_else(Stdio::null, Stdio::from));
            command.stdout(output.map_or_else(|| log.try_clone(), File::create)?).stderr(log);
            #[cfg(unix)]
            command.process_group(0);
            command.spawn()
        };
        let child = spawn().map_err(file_error(&invocation.program))?;
        let process = Self { group: child.id().unwrap_or_default(), child };
        desk.note.group = Some(process.group);
        desk.save()?;
        Ok(process)
    }

    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.child.wait().await
    }

    /// Asks the whole group to end. Whatever is left of it is killed when this is dropped.
    pub async fn stop(mut self) {
        signal(self.group, false);
        let _ = timeout(GRACE, self.child.wait()).await;
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        signal(self.group, true);
    }
}

/// Ends what a killed launcher left running. The log's lock is the proof that the group's number is still its own.
pub async fn stop_orphans(desk: &Desk) {
    let still_runs = || open_log(&desk.note.log).is_ok_and(|log| log.try_lock().is_err());
    let Some(group) = desk.note.group.filter(|_| still_runs()) else { return };
    signal(group, false);
    let _ = timeout(GRACE, async {
        while still_runs() {
            sleep(Duration::from_millis(50)).await;
        }
    })
    .await;
    signal(group, true);
}

#[cfg(unix)]
fn signal(group: u32, by_force: bool) {
    use rustix::process::{Pid, Signal, kill_process_group};
    // To the system, group 1 means every process.
    if let Some(group) = i32::try_from(group).ok().filter(|group| *group > 1).and_then(Pid::from_raw) {
        let _ = kill_process_group(group, if by_force { Signal::KILL } else { Signal::TERM });
    }
}

#[cfg(not(unix))]
fn signal(group: u32, _by_force: bool) {
    let _ = std::process::Command::new("taskkill").args(["/T", "/F", "/PID", &group.to_string()]).output();
}

/// The requests to stop: Ctrl-C, and on Unix also SIGTERM and a closed terminal.
pub struct Interrupts {
    #[cfg(unix)]
    signals: Vec<tokio::signal::unix::Signal>,
}

impl Interrupts {
    #[cfg(unix)]
    pub fn listen() -> Self {
        use tokio::signal::unix::{SignalKind, signal};
        // Under `nohup`, stderr is a file, and the launcher is meant to outlive the terminal.
        let hang_up = io::IsTerminal::is_terminal(&io::stderr()).then(SignalKind::hangup);
        let kinds = [SignalKind::interrupt(), SignalKind::terminate()].into_iter().chain(hang_up);
        Self { signals: kinds.filter_map(|kind| signal(kind).ok()).collect() }
    }

    #[cfg(not(unix))]
    pub fn listen() -> Self {
        Self {}
    }

    pub async fn next(&mut self) {
        #[cfg(unix)]
        std::future::poll_fn(|context| match self.signals.iter_mut().any(|it| it.poll_recv(context).is_ready()) {
            true => std::task::Poll::Ready(()),
            false => std::task::Poll::Pending,
        })
        .await;
        #[cfg(not(unix))]
        let _ = tokio::signal::ctrl_c().await;
    }
}
