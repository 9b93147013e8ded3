//! `gantry counters`: the catalog as a manual.

use std::fmt::Write;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use gantry_stats::{OPEN_TABLES, TABLES};

pub fn run(filter: &str) -> Result<ExitCode> {
    let mut sections = Vec::new();
    for table in TABLES {
        let mut lines = String::new();
        for entry in table.entries.iter().filter(|entry| entry.key.contains(filter)) {
            writeln!(lines, "  {}\n      {}.", entry.key, entry.meaning)?;
            if !entry.advice.is_empty() {
                writeln!(lines, "      {}", entry.advice)?;
            }
        }
        if !lines.is_empty() {
            sections.push(format!("{}\n{lines}", table.title));
        }
    }
    for table in OPEN_TABLES.iter().filter(|table| table.prefix.contains(filter) || filter.starts_with(table.prefix)) {
        sections.push(format!("{}\n  {}NAME\n      One counter for each name.\n", table.title, table.prefix));
    }
    ensure!(!sections.is_empty(), "no counter's key contains {filter:?}");
    crate::print(&sections.join("\n"))?;
    Ok(ExitCode::SUCCESS)
}
