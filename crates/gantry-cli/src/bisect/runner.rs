//! Running the user's command under different options.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{fmt, fs, thread};

use anyhow::{Context, Result, ensure};
use gantry_options::VARIABLE;
use rustix::process::{Pid, Signal, kill_process_group};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use tempfile::NamedTempFile;

/// What a run did.
#[derive(PartialEq)]
pub struct Outcome {
    /// `None` if it ran out of time.
    pub status: Option<ExitStatus>,
    pub stdout: Vec<u8>,
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.status {
            Some(status) => status.fmt(f),
            None => f.write_str("timed out"),
        }
    }
}

pub struct Runner {
    command: Vec<OsString>,
    base_options: String,
    pub timeout: Option<Duration>,
    interrupted: Arc<AtomicBool>,
}

impl Runner {
    pub fn new(command: Vec<OsString>, base_options: String, timeout: Option<Duration>) -> Result<Self> {
        // Each run has its own process group, so that a timeout can end all of it. Ctrl-C does not reach that group.
        let interrupted = Arc::new(AtomicBool::new(false));
        for signal in [SIGHUP, SIGINT, SIGTERM] {
            signal_hook::flag::register(signal, Arc::clone(&interrupted))?;
        }
        Ok(Self { command, base_options, timeout, interrupted })
    }

    /// Runs the command with only these methods compiled.
    pub fn run_only(&self, methods: &[String], options: &[String]) -> Result<Outcome> {
        let list = NamedTempFile::new()?;
        fs::write(&list, methods.join("\n"))?;
        self.run(&[options, &[format!("--only-from={}", list.path().display())]].concat())
    }

    pub fn run(&self, options: &[String]) -> Result<Outcome> {
        let options = shlex::try_join(options.iter().map(String::as_str))?;
        // A file, unlike a pipe, does not make us wait for a daemon that the command left behind.
        let stdout = NamedTempFile::new()?;
        let mut child = Command::new(&self.command[0])
            .args(&self.command[1..])
            .env(VARIABLE, format!("{} {options}", self.base_options))
            .stdin(Stdio::null())
            .stdout(stdout.reopen()?)
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()
            .with_context(|| format!("cannot run {}", self.command[0].display()))?;
        let status = self.wait(&mut child)?;
        ensure!(!self.interrupted.load(Ordering::Relaxed), "interrupted");
        Ok(Outcome { status, stdout: fs::read(&stdout)? })
    }

    fn wait(&self, child: &mut Child) -> Result<Option<ExitStatus>> {
        let start = Instant::now();
        while !self.interrupted.load(Ordering::Relaxed) && self.timeout.is_none_or(|limit| start.elapsed() < limit) {
            if let Some(status) = child.try_wait()? {
                return Ok(Some(status));
            }
            thread::sleep(Duration::from_millis(5));
        }
        kill_process_group(Pid::from_child(child), Signal::KILL)?;
        child.wait()?;
        Ok(None)
    }
}
