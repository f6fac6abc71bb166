//! Runs a command under a time limit.

use std::io::{Read, Seek};
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

const MOST_OUTPUT_BYTES: u64 = 1 << 20;

pub struct Finished {
    pub status: ExitStatus,
    /// The standard output and the standard error, as they were written.
    pub output: String,
}

impl Finished {
    pub fn succeeded(self) -> Result<String> {
        ensure!(self.status.success(), "{}\n{}", self.status, self.output);
        Ok(self.output)
    }
}

/// A command that passes `limit` is ended, with all that it started, and is an error.
pub fn run(command: &mut Command, limit: Duration) -> Result<Finished> {
    // Cargo points this at its own output, where another libferry.so may lie.
    if command.get_envs().all(|(name, _)| name != "LD_LIBRARY_PATH") {
        command.env_remove("LD_LIBRARY_PATH");
    }
    let mut log = tempfile::tempfile()?;
    command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log.try_clone()?).process_group(0);
    let mut child = command.spawn().with_context(|| format!("cannot run {command:?}"))?;
    let group = libc::pid_t::try_from(child.id())?;
    let (done, watched) = mpsc::channel::<()>();
    let watchdog = std::thread::spawn(move || {
        let is_late = watched.recv_timeout(limit) == Err(mpsc::RecvTimeoutError::Timeout);
        if is_late {
            // SAFETY: `killpg` touches no memory, and the group is the child's own.
            unsafe { libc::killpg(group, libc::SIGKILL) };
        }
        is_late
    });
    let status = child.wait()?;
    drop(done);
    let is_late = watchdog.join().unwrap_or(false);

    let mut bytes = Vec::new();
    log.rewind()?;
    log.take(MOST_OUTPUT_BYTES).read_to_end(&mut bytes)?;
    let output = String::from_utf8_lossy(&bytes).into_owned();
    ensure!(!is_late, "no end after {} s\n{output}", limit.as_secs());
    Ok(Finished { status, output })
}
