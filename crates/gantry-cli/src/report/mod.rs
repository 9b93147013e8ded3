//! `gantry report`.

mod page;
mod source;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use gantry_stats::Snapshot;

use crate::stats_files;
use source::{PathMapping, Sources};

/// Write one self-contained HTML page that explains a run.
///
/// It ranks exits and fallbacks, quotes the source lines that cause them, says what to do about each, and lists what
/// was inlined. Source files are read now, from the paths that the program had.
#[derive(clap::Args)]
pub struct Report {
    /// Stats files, or folders of them, to add up.
    #[arg(required = true)]
    stats: Vec<PathBuf>,

    /// The page to write, or - for standard output.
    #[arg(short, long, value_name = "FILE", default_value = "gantry-report.html")]
    output: PathBuf,

    /// Read the source under OLD from NEW, for stats from a container or a server.
    #[arg(long, value_name = "OLD=NEW")]
    map_path: Vec<PathMapping>,

    /// Leave source text out of the page.
    #[arg(long)]
    no_source: bool,
}

impl Report {
    pub fn run(self) -> Result<ExitCode> {
        let files = stats_files::list(&self.stats)?;
        let snapshot = Snapshot::read_all(&files)?;
        let sources = (!self.no_source).then(|| Sources::new(self.map_path));
        let html = page::render(&snapshot, &files, sources)?;

        if self.output == Path::new("-") {
            crate::print(&html)?;
        } else {
            ensure!(
                !files.contains(&self.output),
                "{} is a stats file; choose another --output",
                self.output.display()
            );
            fs::write(&self.output, html).with_context(|| format!("cannot write {}", self.output.display()))?;
            crate::print(&format!("Wrote {}\n", self.output.display()))?;
        }
        Ok(ExitCode::SUCCESS)
    }
}
