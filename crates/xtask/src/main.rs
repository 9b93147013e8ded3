//! `cargo xtask`: builds, runs, tests and measures Gantry.

mod bench;
mod build;
mod compare;
mod counters;
mod gem;
mod upstream;

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use anyhow::Result;
use clap::{Parser, Subcommand};
use xtask::ruby::{Ruby, gantry_flags};
use xtask::{paths, process};

/// Builds, runs, tests and measures Gantry.
///
/// Uses $RUBY, else a suitable ruby on the PATH, else installs one from conda-forge in the build folder.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
struct Arguments {
    /// Use the last build as it is
    #[arg(long, global = true)]
    no_build: bool,
    #[command(subcommand)]
    task: Task,
}

#[derive(Subcommand)]
enum Task {
    /// Make a release build for `ruby -I target/gantry -rgantry`
    Build,
    /// Run a Ruby program with Gantry, which reads its options from GANTRY_OPTS
    Run {
        /// The program and its arguments
        #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true, value_name = "FILE [ARGS]")]
        command_line: Vec<OsString>,
    },
    /// Run the Rust tests and the Ruby programs
    Test {
        /// Passed on to `cargo test`, such as part of a test's name
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
    /// Run CRuby's own suites, and report what passes in the interpreter but fails with Gantry
    Upstream(upstream::Arguments),
    /// Time the programs in tests/bench under the interpreter, YJIT, ZJIT and Gantry
    Bench(bench::Arguments),
    /// Time ruby-bench's benchmarks under YJIT and Gantry
    Compare(compare::Arguments),
    /// Compare the workloads' exit and fallback counters with the committed baseline
    Counters {
        /// Replace the baseline with this run's counters
        #[arg(long)]
        update: bool,
    },
    /// Pack a precompiled gem for this platform
    Gem,
    /// Print the path of the Ruby in use
    Ruby,
}

fn main() -> ExitCode {
    // Returning the error would bury its message in a backtrace when RUST_BACKTRACE is set.
    let result = perform(Arguments::parse()).inspect_err(|error| eprintln!("error: {error:#}"));
    if result.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn perform(Arguments { no_build, task }: Arguments) -> Result<()> {
    if !no_build {
        match &task {
            Task::Ruby => {}
            Task::Bench(arguments) if !arguments.uses_gantry() => {}
            Task::Test { .. } => build::build(build::PRODUCT_AND_TESTS)?,
            _ => build::build(build::PRODUCT)?,
        }
    }
    match task {
        Task::Build => eprintln!("Use it with: ruby {} FILE", gantry_flags().join(" ")),
        Task::Run { command_line } => {
            return Err(Command::new(Ruby::find()?.path).args(gantry_flags()).args(command_line).exec().into());
        }
        Task::Test { arguments } => {
            let mut test = build::cargo("test");
            test.env("RUBY", Ruby::find()?.path).env(paths::GEM_DIR_VARIABLE, paths::gem_dir());
            process::run(test.args(["--workspace", "--no-fail-fast"]).args(arguments))?;
        }
        Task::Upstream(arguments) => upstream::run(&Ruby::find()?, &arguments)?,
        Task::Bench(arguments) => bench::run(&Ruby::find()?, &arguments)?,
        Task::Compare(arguments) => compare::run(&Ruby::find()?, &arguments)?,
        Task::Counters { update } => counters::run(&Ruby::find()?, update)?,
        Task::Gem => gem::pack(&Ruby::find()?)?,
        Task::Ruby => println!("{}", Ruby::find()?.path.display()),
    }
    Ok(())
}
