//! Runs CRuby's suites with and without Gantry, and reports the difference.

mod suites;

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use xtask::paths;
use xtask::process::{self, Outcome};
use xtask::ruby::Ruby;

use suites::{Batch, Failures};

const MESSAGE_LINES: usize = 30;

#[derive(clap::Args)]
pub struct Arguments {
    /// A writable copy of CRuby 4.0's source
    source_tree: PathBuf,
    /// bootstraptest, language, core, vm (test/ruby's files on calls and control flow), test/ruby, or a part of one:
    /// core/array, language/def_spec.rb, test_call, bootstraptest/test_flow.rb
    #[arg(default_values = ["bootstraptest", "language", "core"])]
    suites: Vec<String>,
    /// Gantry's options. --strict is always added
    #[arg(long, allow_hyphen_values = true, default_value = "--sync --call-threshold=2")]
    opts: String,
    /// Processes to run at once [default: one per core]
    #[arg(long, short)]
    jobs: Option<usize>,
    /// Seconds after which a process counts as hung
    #[arg(long, default_value_t = 600)]
    timeout: u64,
}

struct Session<'a> {
    ruby: &'a Ruby,
    tree: PathBuf,
    options: String,
    timeout: Duration,
}

impl Session<'_> {
    fn execute(&self, batch: &Batch, options: Option<&str>) -> Result<Outcome> {
        let scratch = tempfile::tempdir()?;
        process::capture(&mut batch.command(self.ruby, &self.tree, scratch.path(), options)?, self.timeout)
    }

    fn cache_file(&self, batch: &Batch) -> Result<PathBuf> {
        let mut key = DefaultHasher::new();
        for file in batch.files.iter().map(|file| self.tree.join(file)).chain([self.ruby.path.clone()]) {
            (fs::metadata(&file)?.modified()?, file).hash(&mut key);
        }
        Ok(paths::target_dir().join(format!("upstream/{:016x}.json", key.finish())))
    }

    /// What fails in the interpreter, or `None` if it cannot finish the batch.
    fn expected_failures(&self, batch: &Batch) -> Result<Option<Failures>> {
        let cache = self.cache_file(batch)?;
        if let Some(cached) = fs::read(&cache).ok().and_then(|json| serde_json::from_slice(&json).ok()) {
            return Ok(cached);
        }
        let outcome = self.execute(batch, None)?;
        let failures = batch.runner.failures(&outcome);
        // A longer timeout or a quieter machine may let it finish.
        if outcome.status.is_some() {
            fs::create_dir_all(cache.parent().context("the cache has no folder")?)?;
            fs::write(cache, serde_json::to_vec(&failures)?)?;
        }
        Ok(failures)
    }

    /// What fails only with Gantry, or `None` if the interpreter cannot finish the batch and so gives no answer.
    /// The interpreter runs only if something fails.
    fn regressions(&self, batch: &Batch) -> Result<Option<Failures>> {
        let outcome = self.execute(batch, Some(&self.options))?;
        let actual = batch.runner.failures(&outcome);
        if actual.as_ref().is_some_and(Failures::is_empty) {
            return Ok(actual);
        }
        let Some(expected) = self.expected_failures(batch)? else { return Ok(None) };
        if let Some(mut actual) = actual {
            actual.retain(|name, _| !expected.contains_key(name));
            return Ok(Some(actual));
        }
        let mut regressions = Failures::from([(format!("{} did not finish", batch.name), outcome.to_string())]);
        if batch.files.len() > 1 {
            // One crash must not hide the rest of the folder.
            for file in &batch.files {
                regressions.extend(self.regressions(&Batch::single(batch.runner, file))?.unwrap_or_default());
            }
        }
        Ok(Some(regressions))
    }

    /// Runs the batch, and prints its verdict in one piece.
    fn check(&self, batch: &Batch) -> Result<Option<Failures>> {
        let start = Instant::now();
        let regressions = self.regressions(batch)?;
        let verdict = match &regressions {
            None => "skipped",
            Some(regressions) if regressions.is_empty() => "ok",
            Some(_) => "FAILED",
        };
        let mut report = format!("{verdict:9}{} ({:.1} s)", batch.name, start.elapsed().as_secs_f64());
        for (name, message) in regressions.iter().flatten() {
            report += &format!("\n  {name}");
            report.extend(message.lines().take(MESSAGE_LINES).map(|line| format!("\n    {line}")));
        }
        println!("{report}");
        Ok(regressions)
    }
}

pub fn run(ruby: &Ruby, arguments: &Arguments) -> Result<()> {
    let Arguments { source_tree, suites, opts, jobs, timeout } = arguments;
    let tree = source_tree.canonicalize().with_context(|| format!("cannot open {}", source_tree.display()))?;
    let batches = suites::select(&tree, suites)?;
    let session = Session { ruby, tree, options: format!("--strict {opts}"), timeout: Duration::from_secs(*timeout) };
    let start_up = process::capture(ruby.gantry(&session.options).args(["-e", ""]), session.timeout)?;
    start_up.require_success().context("Gantry does not start")?;

    rayon::ThreadPoolBuilder::new().num_threads(jobs.unwrap_or(0)).build_global()?;
    let results = batches.iter().par_bridge().map(|batch| session.check(batch)).collect::<Result<Vec<_>>>()?;
    let skipped = results.iter().filter(|result| result.is_none()).count();
    let compared = results.len() - skipped;
    println!(
        "With {}: {compared} compared, {skipped} skipped as the interpreter does not finish them",
        session.options
    );
    let failed: Vec<_> = results.into_iter().flatten().flat_map(Failures::into_keys).collect();
    ensure!(failed.is_empty(), "{} fail only with Gantry:\n  {}", failed.len(), failed.join("\n  "));
    println!("Everything that passes in the interpreter passes with Gantry");
    Ok(())
}
