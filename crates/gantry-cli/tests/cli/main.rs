//! The command, run as a user runs it.

mod bisect;
mod doctor;
mod stats;

use std::fs;
use std::process::Command;

use tempfile::TempDir;

/// An empty folder to run the command in.
struct Sandbox(TempDir);

#[derive(Debug)]
struct Run {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Sandbox {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.0.path().join(name), text).unwrap();
    }

    fn gantry(&self, arguments: &str) -> Run {
        self.gantry_with("", arguments)
    }

    fn gantry_with(&self, options: &str, arguments: &str) -> Run {
        let output = Command::new(env!("CARGO_BIN_EXE_gantry"))
            .args(shlex::split(arguments).unwrap())
            .current_dir(&self.0)
            .env("GANTRY_OPTS", options)
            .output()
            .unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Run { status: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl Run {
    /// Errors go to standard error and answers to standard output.
    #[track_caller]
    fn expect(&self, status: i32, text: &str) {
        let stream = if status == 2 { &self.stderr } else { &self.stdout };
        assert!(self.status == status && stream.contains(text), "expected {status} and {text:?}: {self:#?}");
    }
}
