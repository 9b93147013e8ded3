//! `gantry bisect`: first the methods, through `--only-from`, then the passes, through `--skip-pass`.

mod runner;
mod search;

use std::collections::HashSet;
use std::ffi::OsString;
use std::process::ExitCode;
use std::time::{Duration, Instant};
use std::{env, fs};

use anyhow::{Result, anyhow, bail, ensure};
use gantry_options::{Options, Pass, VARIABLE};
use tempfile::NamedTempFile;

use runner::{Outcome, Runner};

/// Narrow a misbehaving run to one method and one pass.
///
/// The command must load Gantry, as in `gantry bisect -- ruby -rgantry app.rb`. It misbehaves when its exit status or
/// its standard output differs from a run with nothing compiled, or when it hangs. It is run many times, without input,
/// with the options in GANTRY_OPTS. The exit status is 1 if it does not misbehave.
#[derive(clap::Args)]
pub struct Bisect {
    /// Count a longer run as a hang. The default is ten times the interpreter's time, plus ten seconds.
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..))]
    timeout: Option<u64>,

    /// Compile in the background, as usual. Without this, --sync is added so that runs repeat.
    #[arg(long)]
    no_sync: bool,

    /// The command and its arguments.
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

impl Bisect {
    pub fn run(self) -> Result<ExitCode> {
        let mut options = env::var_os(VARIABLE).unwrap_or_default().to_string_lossy().into_owned();
        Options::parse(&options).map_err(|error| anyhow!(error))?;
        if !self.no_sync {
            options += " --sync";
        }
        let mut runner = Runner::new(self.command, options, self.timeout.map(Duration::from_secs))?;

        let start = Instant::now();
        let expected = runner.run_only(&[], &[])?;
        eprintln!("nothing compiled: {expected}");
        ensure!(expected.status.is_some(), "the command timed out with nothing compiled; raise --timeout");
        runner.timeout.get_or_insert(start.elapsed() * 10 + Duration::from_secs(10));

        let log = NamedTempFile::new()?;
        let actual = runner.run(&[format!("--log={}", log.path().display())])?;
        let methods = logged_methods(&String::from_utf8_lossy(&fs::read(&log)?));
        eprintln!("{} compiled: {actual}", count(&methods));
        ensure!(
            !methods.is_empty(),
            "the command compiled nothing; check that it runs, and loads Gantry with -rgantry"
        );
        if actual == expected {
            crate::print("The command gives the same exit status and output with and without compiled code.\n")?;
            return Ok(ExitCode::FAILURE);
        }

        // Test runners print times and seeds, so the output counts only when the status does not tell.
        let compares_output = actual.status == expected.status;
        let experiment = Experiment { runner, expected, compares_output };
        crate::print(&experiment.investigate(&methods)?)?;
        Ok(ExitCode::SUCCESS)
    }
}

struct Experiment {
    runner: Runner,
    expected: Outcome,
    compares_output: bool,
}

impl Experiment {
    fn investigate(&self, methods: &[String]) -> Result<String> {
        if self.fails(&[], &[])? {
            bail!(
                "the command's {} varies even with nothing compiled; make it repeat, or exit with a failure when it is wrong",
                if self.compares_output { "output" } else { "exit status" }
            );
        }
        ensure!(
            self.fails(methods, &[])?,
            "the failure did not repeat with the same methods compiled; try --call-threshold=2 in {VARIABLE}"
        );
        let culprits = search::minimize(&[], methods, &mut |methods| self.fails(methods, &[]))?;
        ensure!(self.fails(&culprits, &[])?, "the failure comes and goes; make the command try several times per run");

        let heading = if culprits.len() == 1 { "Method" } else { "Methods, which fail only together" };
        let passes = self.blame_passes(&culprits)?;
        let workaround = self.workaround(&culprits[0])?;
        Ok(format!("{heading}:\n  {}\n{passes}\n{workaround}\n", culprits.join("\n  ")))
    }

    fn blame_passes(&self, culprits: &[String]) -> Result<String> {
        let mut needed = Vec::new();
        for pass in Pass::ALL {
            if !self.fails(culprits, &[pass.name()])? {
                needed.push(pass.name());
            }
        }
        let all: Vec<_> = Pass::ALL.iter().map(|pass| pass.name()).collect();
        Ok(match needed.split_last() {
            Some((last, [])) => format!("Pass: {last}"),
            // An earlier pass usually just produces the code that a later one gets wrong.
            Some((last, earlier)) => format!("Pass: {last} (skipping {} also hides it)", earlier.join(" or ")),
            None if self.fails(culprits, &all)? => "Pass: none; it also fails with every optional pass skipped".into(),
            None => {
                let skipped = search::minimize(&[], &all, &mut |skipped| Ok(!self.fails(culprits, skipped)?))?;
                format!("Passes: {} (each fails without the others)", skipped.join(", "))
            }
        })
    }

    fn workaround(&self, culprit: &str) -> Result<String> {
        let option = format!("--exclude={culprit}");
        let quoted = format!("--exclude={}", shlex::try_quote(culprit)?);
        Ok(if self.differs(&self.runner.run(&[option])?) {
            format!("Other methods fail too: add this to {VARIABLE} and bisect again.\n  {quoted}")
        } else {
            format!("The command behaves with this added to {VARIABLE}:\n  {quoted}")
        })
    }

    fn fails(&self, methods: &[String], skipped: &[&str]) -> Result<bool> {
        let options: Vec<_> = skipped.iter().map(|pass| format!("--skip-pass={pass}")).collect();
        let fails = self.differs(&self.runner.run_only(methods, &options)?);
        let without = if skipped.is_empty() { String::new() } else { format!(" without {}", skipped.join(", ")) };
        eprintln!("{}{without}: {}", count(methods), if fails { "bad" } else { "good" });
        Ok(fails)
    }

    fn differs(&self, outcome: &Outcome) -> bool {
        outcome.status != self.expected.status || (self.compares_output && outcome.stdout != self.expected.stdout)
    }
}

/// Each method that the compiler worked on, in the order of its first line in the log.
fn logged_methods(log: &str) -> Vec<String> {
    let mut seen = HashSet::new();
    let names = log.lines().filter_map(|line| {
        let mut fields = line.split('\t');
        matches!(fields.next()?, "compile" | "recompile" | "fail").then(|| fields.next())?
    });
    names.filter(|name| seen.insert(*name)).map(str::to_owned).collect()
}

fn count(methods: &[String]) -> String {
    format!("{} method{}", methods.len(), if methods.len() == 1 { "" } else { "s" })
}
