//! The command line of the fuzzer.

use anyhow::{Context, Result, ensure};
use clap::Parser;
use gantry_fuzz::{Campaign, Node, generate, script};
use std::io::{self, Write};
use std::num::NonZero;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};
use xtask::paths;
use xtask::ruby::Ruby;

const PROGRESS_INTERVAL: Duration = Duration::from_secs(10);

/// Compares Gantry with the interpreter on generated Ruby programs, and shrinks those that differ.
///
/// Exits with 0 if all programs agree, 1 if some do not, and 2 if they could not be compared.
#[derive(Parser)]
struct Arguments {
    /// The Ruby executable [default: the one that `cargo xtask` uses]
    #[arg(long)]
    ruby: Option<PathBuf>,
    /// The folder that `cargo xtask build` filled
    #[arg(long, value_name = "DIR", default_value_os_t = paths::gem_dir())]
    gantry: PathBuf,
    /// The seed of the first program; the others follow it
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many programs to run
    #[arg(long, default_value = "1000")]
    count: NonZero<u64>,
    /// How many Ruby processes to run at once
    #[arg(long, default_value = "1")]
    jobs: NonZero<usize>,
    /// Gantry's options, in place of the rotating modes; --strict is always added
    #[arg(long, allow_hyphen_values = true)]
    opts: Option<String>,
    /// Where to write reproducers
    #[arg(long, value_name = "DIR", default_value_os_t = paths::target_dir().join("fuzz"))]
    out: PathBuf,
    /// Stop after this many failures
    #[arg(long, default_value = "5")]
    max_failures: NonZero<usize>,
    /// How long to shrink each failure
    #[arg(long, default_value_t = 60)]
    shrink_seconds: u32,
    /// Print the programs as one script instead of running them
    #[arg(long)]
    print: bool,
}

fn main() -> ExitCode {
    fuzz(Arguments::parse()).unwrap_or_else(|error| {
        eprintln!("gantry-fuzz: {error:#}");
        ExitCode::from(2)
    })
}

fn fuzz(arguments: Arguments) -> Result<ExitCode> {
    let seeds = arguments.seed..arguments.seed.checked_add(arguments.count.get()).context("--seed is too large")?;
    if arguments.print {
        io::stdout().write_all(script(&Node::Lines(seeds.map(generate).collect())).as_bytes())?;
        return Ok(ExitCode::SUCCESS);
    }
    let ruby = match arguments.ruby {
        // Scripts run in a temporary folder, where a relative path would mean something else.
        Some(path) if path.components().count() > 1 => Ruby { path: std::path::absolute(path)? },
        Some(name) => Ruby { path: name },
        None => Ruby::find()?,
    };
    let campaign = Campaign {
        ruby,
        gantry: arguments.gantry,
        seeds,
        jobs: arguments.jobs.get(),
        options: arguments.opts,
        output: arguments.out,
        max_failures: arguments.max_failures.get(),
        shrink_time: Duration::from_secs(arguments.shrink_seconds.into()),
    };
    let started = Instant::now();
    let (mut last_progress, mut failures_shown) = (started, 0);
    let summary = campaign.run(|summary| {
        summary.failures[failures_shown..].iter().for_each(|failure| println!("{failure}\n"));
        failures_shown = summary.failures.len();
        if last_progress.elapsed() >= PROGRESS_INTERVAL {
            last_progress = Instant::now();
            eprintln!("{} of {} passed", summary.passed, arguments.count);
        }
    })?;
    if !summary.skipped.is_empty() {
        println!("skipped, because the interpreter fails on them: seeds {:?}", summary.skipped);
    }
    ensure!(summary.passed + summary.failures.len() > 0, "no program could be compared");
    let (passed, failed, compiled) = (summary.passed, summary.failures.len(), summary.compiled);
    println!("{passed} passed, {failed} failed, {compiled} compilations, {:.1?}", started.elapsed());
    Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
