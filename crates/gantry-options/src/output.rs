//! Where stats and the log go.

use std::io;
use std::path::{self, Path, PathBuf};

/// The value that a bare `--stats` or `--log` stands for.
pub(crate) const STDERR: &str = "-";

/// What happens to the stats at exit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StatsOutput {
    Print,
    Quiet,
    File(PathBuf),
}

impl StatsOutput {
    pub(crate) fn parse(text: &str) -> io::Result<Self> {
        match text {
            STDERR => Ok(Self::Print),
            "quiet" => Ok(Self::Quiet),
            _ => path::absolute(text).map(Self::File),
        }
    }
}

/// Where the log goes. Every process appends one line per event: `EVENT<TAB>NAME<TAB>details`, where the event is
/// `compile`, `recompile`, `invalidate` or `fail`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LogOutput {
    Stderr,
    File(PathBuf),
}

impl LogOutput {
    pub(crate) fn parse(text: &str) -> io::Result<Self> {
        match text {
            STDERR => Ok(Self::Stderr),
            _ => path::absolute(text).map(Self::File),
        }
    }
}

/// The stats file of a forked child: `stats.json` becomes `stats.PID.json`.
pub fn forked_path(path: &Path, pid: u32) -> PathBuf {
    let stem = path.with_extension("").with_added_extension(pid.to_string());
    stem.with_added_extension(path.extension().unwrap_or_default())
}
