//! Runs a range of seeds in batches, and turns each mismatch into a reproducer.

use crate::compare::{Mismatch, Symptom, Verdict};
use crate::generate::{generate, redefines_core, script};
use crate::run::{self, compiled_count};
use crate::shrink::shrink;
use crate::tree::Node;
use anyhow::{Context, Result, ensure};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::{Duration, Instant};
use std::{fmt, fs, thread};
use xtask::process::Outcome;
use xtask::ruby::Ruby;

/// Starting Ruby costs as much as several programs, so consecutive seeds share a process and a mode.
const BATCH_SIZE: u64 = 100;
const MODES: [&str; 3] =
    ["--sync --call-threshold=2", "--sync --call-threshold=5", "--sync --call-threshold=2 --stress"];
/// Generous, for debug builds on busy machines.
const TIME_PER_PROCESS: Duration = Duration::from_secs(5);
const TIME_PER_PROGRAM: Duration = Duration::from_millis(500);

/// What to test, and with how much effort.
pub struct Campaign {
    /// The Ruby that runs both sides.
    pub ruby: Ruby,
    /// The folder from which `require "gantry"` loads.
    pub gantry: PathBuf,
    /// One program is generated for each.
    pub seeds: Range<u64>,
    /// How many batches run at once.
    pub jobs: usize,
    /// Gantry's options, in place of the rotating modes. `--strict` is always added.
    pub options: Option<String>,
    /// The folder for reproducers.
    pub output: PathBuf,
    /// No further programs are started once this many have failed.
    pub max_failures: usize,
    /// How long to shrink each failure.
    pub shrink_time: Duration,
}

/// The outcome of a campaign.
#[derive(Debug, Default)]
pub struct Summary {
    /// How many programs printed what the interpreter prints.
    pub passed: usize,
    /// How many methods and blocks Gantry compiled in the processes without a failure.
    pub compiled: u64,
    /// The seeds of programs that the interpreter itself cannot compile or finish.
    pub skipped: Vec<u64>,
    /// In the order in which they were found.
    pub failures: Vec<Failure>,
}

/// A program that went wrong.
#[derive(Debug)]
pub struct Failure {
    /// The program's seed.
    pub seed: u64,
    /// What went wrong.
    pub symptom: Symptom,
    /// The shrunk program, as a file that runs by itself.
    pub reproducer: PathBuf,
    /// The command that shows the failure, then the first differing line or the crash report.
    pub details: String,
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "seed {}: {}\n{}", self.seed, self.symptom, self.details)
    }
}

impl Campaign {
    /// Runs every seed, calling `progress` after each Ruby process.
    ///
    /// Wrong programs are part of the summary. It is an error if Gantry does not load, or compiles nothing.
    pub fn run(&self, progress: impl FnMut(&Summary) + Send) -> Result<Summary> {
        self.check_that_gantry_loads()?;
        let batches = Mutex::new(batches(self.seeds.clone()));
        let shared = Mutex::new((Summary::default(), progress));
        let wants_more = || shared.lock().unwrap().0.failures.len() < self.max_failures;
        let next_batch = || batches.lock().unwrap().next().filter(|_| wants_more());
        let work = || -> Result<()> {
            while let Some(mut seeds) = next_batch() {
                while !seeds.is_empty() && wants_more() {
                    let outcome = self.run_until_failure(&seeds)?;
                    seeds.drain(..outcome.passed + outcome.failures.len());
                    seeds.retain(|seed| !outcome.skipped.contains(seed));
                    let (summary, progress) = &mut *shared.lock().unwrap();
                    summary.passed += outcome.passed;
                    summary.compiled += outcome.compiled;
                    summary.skipped.extend(outcome.skipped);
                    summary.failures.extend(outcome.failures);
                    progress(summary);
                }
            }
            Ok(())
        };
        thread::scope(|scope| {
            let workers: Vec<_> = (0..self.jobs).map(|_| scope.spawn(work)).collect();
            workers.into_iter().try_for_each(|worker| worker.join().expect("a worker panicked"))
        })?;
        Ok(shared.into_inner().unwrap().0)
    }

    fn check_that_gantry_loads(&self) -> Result<()> {
        let options = self.options_for(self.seeds.start);
        let run = self.run_with_gantry(&options, &script(&Node::Lines(vec![])), TIME_PER_PROCESS)?;
        ensure!(run.succeeded(), "Gantry does not start from {}: {run}", self.gantry.display());
        Ok(())
    }

    fn options_for(&self, seed: u64) -> String {
        let mode = MODES[(seed / BATCH_SIZE) as usize % MODES.len()];
        format!("--strict {}", self.options.as_deref().unwrap_or(mode))
    }

    fn run_with_gantry(&self, options: &str, script: &str, time_limit: Duration) -> Result<Outcome> {
        let mut command = self.ruby.interpreter();
        command.env("GANTRY_OPTS", options).arg("-I").arg(std::path::absolute(&self.gantry)?).arg("-rgantry");
        run::script(command, script, time_limit)
    }

    fn run_until_failure(&self, seeds: &[u64]) -> Result<Summary> {
        let options = self.options_for(seeds[0]);
        let programs = Node::Lines(seeds.iter().map(|&seed| generate(seed)).collect());
        match self.compare(&programs, &options)? {
            Verdict::Agree(compiled) => {
                ensure!(compiled > 0, "Gantry compiled nothing with {options}, so the comparison shows nothing");
                Ok(Summary { passed: seeds.len(), compiled, ..Summary::default() })
            }
            Verdict::Invalid => Ok(Summary { skipped: self.invalid_among(seeds)?, ..Summary::default() }),
            Verdict::Differ(mismatch) => {
                // A crash at exit comes after every program has passed.
                let passed = mismatch.programs_passed.min(seeds.len() - 1);
                let (programs, mismatch) = self.isolate_and_shrink(programs, passed, mismatch, &options);
                let failure = self.write_reproducer(seeds[passed], &programs, mismatch, &options)?;
                Ok(Summary { passed, failures: vec![failure], ..Summary::default() })
            }
        }
    }

    fn invalid_among(&self, seeds: &[u64]) -> Result<Vec<u64>> {
        let interpret = |seed| run::script(self.ruby.interpreter(), &script(&generate(seed)), TIME_PER_PROCESS);
        let is_invalid = |&seed: &u64| interpret(seed).is_ok_and(|outcome| !outcome.succeeded());
        let invalid: Vec<_> = seeds.iter().copied().filter(is_invalid).collect();
        ensure!(!invalid.is_empty(), "the interpreter fails on the batch from seed {}, but on no part of it", seeds[0]);
        Ok(invalid)
    }

    fn compare(&self, programs: &Node, options: &str) -> Result<Verdict> {
        let script = script(programs);
        let time_limit = TIME_PER_PROCESS + TIME_PER_PROGRAM * programs.children().len() as u32;
        let expected = run::script(self.ruby.interpreter(), &script, time_limit)?;
        if !expected.succeeded() {
            return Ok(Verdict::Invalid);
        }
        let actual = self.run_with_gantry(options, &script, time_limit)?;
        Ok(Mismatch::between(&expected, &actual).map_or(Verdict::Agree(compiled_count(&actual)), Verdict::Differ))
    }

    /// Shrinks the suspect alone if it fails alone, and otherwise together with the programs that it needs.
    fn isolate_and_shrink(&self, batch: Node, suspect: usize, mut last: Mismatch, options: &str) -> (Node, Mismatch) {
        let mismatch_of = |programs: &Node| match self.compare(programs, options) {
            Ok(Verdict::Differ(mismatch)) => Some(mismatch),
            _ => None,
        };
        let candidates = [suspect..=suspect, 0..=suspect].map(|range| Node::Lines(batch.children()[range].to_vec()));
        let Some(programs) = candidates.into_iter().find(|it| mismatch_of(it).map(|found| last = found).is_some())
        else {
            last.details += "\nThis is the whole batch: the failure did not repeat in a part of it.";
            return (batch, last);
        };
        let symptom = last.symptom;
        let shrunk = shrink(programs, Instant::now() + self.shrink_time, |candidate| {
            mismatch_of(candidate).filter(|found| found.symptom == symptom).map(|found| last = found).is_some()
        });
        (shrunk, last)
    }

    fn write_reproducer(&self, seed: u64, programs: &Node, mismatch: Mismatch, options: &str) -> Result<Failure> {
        let reproducer = self.output.join(format!("seed_{seed}.rb"));
        let [ruby, gantry, file] = [&self.ruby.path, &self.gantry, &reproducer].map(|path| path.display());
        let command = format!("GANTRY_OPTS='{options}' {ruby} --disable-gems -I {gantry} -rgantry {file}");
        let failure = Failure {
            seed,
            symptom: mismatch.symptom,
            reproducer: reproducer.clone(),
            details: format!("{command}\n{}", mismatch.details),
        };
        // The report goes last, so that the line numbers in it stay right.
        fs::create_dir_all(&self.output)
            .and_then(|()| fs::write(&reproducer, format!("{}\n__END__\n{failure}\n", script(programs))))
            .with_context(|| format!("cannot write {file}"))?;
        Ok(failure)
    }
}

/// Groups the seeds that can share a process.
fn batches(seeds: Range<u64>) -> impl Iterator<Item = Vec<u64>> {
    (seeds.start / BATCH_SIZE..seeds.end.div_ceil(BATCH_SIZE)).flat_map(move |batch| {
        let first = batch * BATCH_SIZE;
        let members = first.max(seeds.start)..first.saturating_add(BATCH_SIZE).min(seeds.end);
        let (alone, together): (Vec<_>, Vec<_>) = members.partition(|&seed| redefines_core(seed));
        [together].into_iter().chain(alone.into_iter().map(|seed| vec![seed]))
    })
}
