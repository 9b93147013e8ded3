//! Runs child processes, including ones that may crash or hang.

use std::fmt;
use std::fs;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use rustix::process::{Pid, Signal, kill_process_group, set_parent_process_death_signal};
use tempfile::NamedTempFile;
use wait_timeout::ChildExt;

/// Runs `command` on the terminal, and fails unless it succeeds.
pub fn run(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot start {:?}", command.get_program()))?;
    ensure!(status.success(), "{command:?} ended with {status}");
    Ok(())
}

#[derive(Debug, PartialEq, Eq)]
pub struct Outcome {
    /// `None` if the process ran out of time.
    pub status: Option<ExitStatus>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    pub fn succeeded(&self) -> bool {
        self.status.is_some_and(|status| status.success())
    }

    pub fn require_success(self) -> Result<Self> {
        ensure!(self.succeeded(), "{self}");
        Ok(self)
    }
}

/// How the process ended, and some of its stderr: from where a crash is reported, or else from the start.
impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.status {
            Some(status) => write!(f, "{status}")?,
            None => write!(f, "timed out")?,
        }
        let crash = self.stderr.lines().position(|line| line.contains("[BUG]") || line.contains("panicked at"));
        self.stderr.lines().skip(crash.unwrap_or(0)).take(40).try_for_each(|line| write!(f, "\n    {line}"))
    }
}

/// Runs `command` for at most `timeout`, then ends it and whatever it started.
pub fn capture(command: &mut Command, timeout: Duration) -> Result<Outcome> {
    // Files rather than pipes: a stray grandchild that holds them open cannot block us.
    let (stdout, stderr) = (NamedTempFile::new()?, NamedTempFile::new()?);
    command.stdin(Stdio::null()).stdout(stdout.reopen()?).stderr(stderr.reopen()?).process_group(0);
    // Ctrl-C does not reach another process group, so the child has to die with us.
    // SAFETY: prctl is async-signal-safe, and the closure does not allocate.
    unsafe { command.pre_exec(|| Ok(set_parent_process_death_signal(Some(Signal::KILL))?)) };

    let mut child = command.spawn().with_context(|| format!("cannot start {:?}", command.get_program()))?;
    let status = child.wait_timeout(timeout)?;
    // This fails when nothing is left in the group, which is the usual case.
    let _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
    child.wait()?;

    let text = |file| fs::read(file).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    Ok(Outcome { status, stdout: text(stdout)?, stderr: text(stderr)? })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shell(script: &str, timeout: Duration) -> Outcome {
        capture(Command::new("sh").args(["-c", script]), timeout).unwrap()
    }

    #[test]
    fn keeps_both_streams_and_the_status() {
        let outcome = shell("echo out; echo err >&2; exit 3", Duration::from_secs(60));
        assert_eq!((outcome.stdout.as_str(), outcome.stderr.as_str()), ("out\n", "err\n"));
        assert_eq!(outcome.status.unwrap().code(), Some(3));
    }

    #[test]
    fn shows_a_crash_that_follows_other_messages() {
        let outcome = shell("seq 100 >&2; echo 'a.rb:1: [BUG] oops' >&2; exit 1", Duration::from_secs(60));
        assert_eq!(outcome.to_string(), "exit status: 1\n    a.rb:1: [BUG] oops");
    }

    #[test]
    fn ends_a_process_that_hangs() {
        let outcome = shell("sleep 600 & sleep 600", Duration::from_millis(100));
        assert_eq!(outcome.require_success().unwrap_err().to_string(), "timed out");
    }
}
