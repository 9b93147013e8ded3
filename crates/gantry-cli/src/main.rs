//! The `gantry` command.

mod bisect;
mod counters;
mod diff;
mod doctor;
mod report;
mod stats_files;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

/// Tools for the Gantry JIT.
///
/// Run a program with GANTRY_OPTS=--stats=stats.json to get a stats file. The exit status is 0 for success, 1 for a
/// negative answer, and 2 for an error.
#[derive(Parser)]
#[command(name = "gantry", version)]
enum Command {
    Doctor(doctor::Doctor),
    /// Print stats files as text.
    Show {
        /// Stats files, or folders of them, to add up.
        #[arg(required = true)]
        stats: Vec<PathBuf>,
    },
    Report(report::Report),
    Diff(diff::Diff),
    /// List every counter, with its meaning and what to do about it.
    Counters {
        /// List only the counters whose key contains this.
        filter: Option<String>,
    },
    Bisect(bisect::Bisect),
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Doctor(doctor) => doctor.run(),
        Command::Show { stats } => show(&stats),
        Command::Report(report) => report.run(),
        Command::Diff(diff) => diff.run(),
        Command::Counters { filter } => counters::run(&filter.unwrap_or_default()),
        Command::Bisect(bisect) => bisect.run(),
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("gantry: {error:#}");
        ExitCode::from(2)
    })
}

fn show(paths: &[PathBuf]) -> Result<ExitCode> {
    print(&stats_files::read(paths)?.to_text())?;
    Ok(ExitCode::SUCCESS)
}

/// Writes to standard output. A reader that stops early, such as `head`, is no error.
fn print(text: &str) -> io::Result<()> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}
