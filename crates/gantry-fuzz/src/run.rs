//! Runs a generated script in a Ruby process.

use anyhow::{Context, Result};
use std::fs;
use std::process::Command;
use std::time::Duration;
use xtask::process::{self, Outcome};

/// Backtraces are part of the output, so every script has the same name.
const SCRIPT_NAME: &str = "fuzz.rb";

pub(crate) fn script(mut ruby: Command, source: &str, time_limit: Duration) -> Result<Outcome> {
    let folder = tempfile::tempdir().context("cannot create a temporary folder")?;
    fs::write(folder.path().join(SCRIPT_NAME), source)?;
    process::capture(ruby.current_dir(&folder).args(["--disable-gems", SCRIPT_NAME]), time_limit)
}

/// Gantry's `compiled_iseq_count`, which the prelude prints at exit.
pub(crate) fn compiled_count(outcome: &Outcome) -> u64 {
    outcome.stderr.lines().find_map(|line| line.strip_prefix("compiled: ")?.parse().ok()).unwrap_or(0)
}
