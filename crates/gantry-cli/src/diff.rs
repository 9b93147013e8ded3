//! `gantry diff`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use gantry_stats::{Comparison, Thresholds};

use crate::stats_files;

/// Compare the counters of two runs, and exit with 1 on a regression.
///
/// Side exits, dynamic sends, instance variable fallbacks, invalidations and compile errors are watched. One regresses
/// when it grows by more than both --threshold and --slack. So does a run that compiled nothing, or a new compiler
/// panic. Record both runs with GANTRY_OPTS="--sync --stats=FILE", so that the counts repeat.
#[derive(clap::Args)]
pub struct Diff {
    /// The baseline: a stats file, or a folder of them to add up.
    #[arg(value_name = "BEFORE", required_unless_present = "before_files", conflicts_with = "before_files")]
    before: Option<PathBuf>,

    /// The run to judge: a stats file, or a folder of them to add up.
    #[arg(value_name = "AFTER", required_unless_present = "before_files", conflicts_with = "after_files")]
    after: Option<PathBuf>,

    /// Several files to add up, in place of BEFORE.
    #[arg(long = "before", value_name = "FILE", num_args = 1.., requires = "after_files")]
    before_files: Vec<PathBuf>,

    /// Several files to add up, in place of AFTER.
    #[arg(long = "after", value_name = "FILE", num_args = 1.., requires = "before_files")]
    after_files: Vec<PathBuf>,

    /// The growth allowed, in percent.
    #[arg(long, value_name = "PERCENT", default_value_t = Thresholds::default().percent, value_parser = percentage)]
    threshold: f64,

    /// The growth allowed whatever the percentage, as a count.
    #[arg(long, value_name = "COUNT", default_value_t = Thresholds::default().slack)]
    slack: u64,

    /// Watch these counters too.
    #[arg(long, value_name = "KEY", value_delimiter = ',')]
    watch: Vec<String>,

    /// Do not watch these counters.
    #[arg(long, value_name = "KEY", value_delimiter = ',')]
    ignore: Vec<String>,

    /// Show every counter, not only the watched ones.
    #[arg(long)]
    all: bool,
}

impl Diff {
    pub fn run(mut self) -> Result<ExitCode> {
        self.before_files.extend(self.before);
        self.after_files.extend(self.after);
        let (before, after) = (stats_files::read(&self.before_files)?, stats_files::read(&self.after_files)?);
        for key in self.watch.iter().chain(&self.ignore) {
            ensure!(
                gantry_stats::entry(key).is_some()
                    || gantry_stats::OPEN_TABLES.iter().any(|table| key.starts_with(table.prefix))
                    || before.counters.contains_key(key)
                    || after.counters.contains_key(key),
                "there is no counter {key:?}; `gantry counters` lists them"
            );
        }

        let thresholds =
            Thresholds { percent: self.threshold, slack: self.slack, watch: self.watch, ignore: self.ignore };
        let comparison = Comparison::new(&before, &after, &thresholds);
        crate::print(&if self.all { comparison.to_full_text() } else { comparison.to_text() })?;
        Ok(if comparison.regressed() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }
}

fn percentage(text: &str) -> Result<f64, &'static str> {
    let number = text.trim_end_matches('%').parse::<f64>().ok();
    number.filter(|number| number.is_finite() && *number >= 0.0).ok_or("expected a percentage such as 5 or 0.5")
}
