//! Times the programs in `tests/bench` under each JIT, one process at a time.

use std::env;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use xtask::ruby::Ruby;
use xtask::{paths, process};

const TIMEOUT: Duration = Duration::from_secs(120);

#[derive(clap::Args)]
pub struct Arguments {
    /// Run only the programs whose name contains one of these
    names: Vec<String>,
    /// What to time. Speeds are relative to YJIT, or to the first if YJIT is left out
    #[arg(long, value_delimiter = ',', default_value = "interpreter,yjit,zjit,gantry")]
    jits: Vec<Jit>,
}

impl Arguments {
    pub fn uses_gantry(&self) -> bool {
        self.jits.contains(&Jit::Gantry)
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Jit {
    #[value(alias = "interp")]
    Interpreter,
    Yjit,
    Zjit,
    Gantry,
}

impl Jit {
    fn name(self) -> String {
        self.to_possible_value().expect("no variant is hidden").get_name().to_owned()
    }

    pub fn command(self, ruby: &Ruby) -> Command {
        let mut command = ruby.interpreter();
        match self {
            Self::Interpreter => {}
            Self::Yjit | Self::Zjit => _ = command.arg(format!("--{}", self.name())),
            Self::Gantry => command = ruby.gantry(&format!("--strict {}", env::var("GANTRY_OPTS").unwrap_or_default())),
        }
        command
    }
}

struct Measurement {
    seconds: f64,
    /// What the program computed, which must not depend on the JIT.
    result: String,
}

fn measure(ruby: &Ruby, jit: Jit, program: &Path) -> Result<Measurement> {
    let output = process::capture(jit.command(ruby).arg(program), TIMEOUT)?.require_success()?.stdout;
    let (seconds, result) = output.split_once(' ').context("the program printed no measurement")?;
    Ok(Measurement { seconds: seconds.parse()?, result: result.trim_end().to_owned() })
}

/// Seconds per iteration under each of `jits`.
fn measure_all(ruby: &Ruby, jits: &[Jit], program: &Path) -> Result<Vec<f64>> {
    let row = jits.iter().map(|&jit| measure(ruby, jit, program).with_context(|| jit.name()));
    let row = row.collect::<Result<Vec<_>>>()?;
    for (jit, Measurement { result, .. }) in jits.iter().zip(&row) {
        ensure!(*result == row[0].result, "{} computed {result}, {} {}", jit.name(), jits[0].name(), row[0].result);
    }
    Ok(row.iter().map(|measurement| measurement.seconds).collect())
}

pub fn geometric_mean(values: &[f64]) -> f64 {
    (values.iter().map(|value| value.ln()).sum::<f64>() / values.len() as f64).exp()
}

fn print_row(name: &str, cells: impl Iterator<Item = String>) {
    println!("{name:34}{}", cells.map(|cell| format!("{cell:>22}")).collect::<String>());
}

pub fn run(ruby: &Ruby, Arguments { names, jits }: &Arguments) -> Result<()> {
    let folder = paths::root().join("tests/bench");
    let mut programs = paths::files(&folder, "*/*.rb")?;
    programs.retain(|program| names.is_empty() || names.iter().any(|name| program.contains(name)));
    ensure!(!programs.is_empty(), "no program in {} matches {names:?}", folder.display());

    let reference = jits.iter().position(|&jit| jit == Jit::Yjit).unwrap_or(0);
    print_row(&format!("time, and speed against {}", jits[reference].name()), jits.iter().map(|jit| jit.name()));
    let mut speeds = vec![Vec::new(); jits.len()];
    for program in &programs {
        let name = program.trim_end_matches(".rb");
        match measure_all(ruby, jits, &folder.join(program)) {
            Ok(times) => {
                let speed = |time| times[reference] / time;
                speeds.iter_mut().zip(&times).for_each(|(column, time)| column.push(speed(time)));
                print_row(name, times.iter().map(|time| format!("{:.3} ms {:6.2}x", time * 1e3, speed(time))));
            }
            Err(error) => println!("{name:34}FAILED {error:#}"),
        }
    }
    let failures = programs.len() - speeds[0].len();
    if failures < programs.len() {
        let slowest = |column: &Vec<f64>| column.iter().copied().fold(f64::INFINITY, f64::min);
        print_row("geometric mean", speeds.iter().map(|column| format!("{:.2}x", geometric_mean(column))));
        print_row("worst", speeds.iter().map(|column| format!("{:.2}x", slowest(column))));
    }
    ensure!(failures == 0, "{failures} of {} programs failed", programs.len());
    Ok(())
}
