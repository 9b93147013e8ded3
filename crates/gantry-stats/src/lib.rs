//! Counters and reasons, each declared once; stats files, reports and their comparison.

mod catalog;
mod comparison;
mod file;
pub mod format;
mod ranking;
mod snapshot;
mod text;

pub use catalog::*;
pub use comparison::{Change, Comparison, Thresholds, Verdict};
pub use file::{FORMAT_VERSION, Problem, ReadError};
pub use ranking::{C_FUNCTION_PREFIX, C_METHOD_PREFIX, INSTRUCTION_PREFIX, OPEN_TABLES, Ranked, Ranking, Ratio, entry};
pub use snapshot::{Inlined, Site, Snapshot};
