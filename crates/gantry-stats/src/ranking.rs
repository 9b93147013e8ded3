//! Counters sorted into ranked tables, which the text and HTML reports both show.

use std::cmp::Reverse;

use crate::{Entry, Snapshot, TABLES, Table, Total};

/// Starts the key of each C method that was called rather than inlined, as in `not_inlined_cfunc_String#upcase`.
pub const C_METHOD_PREFIX: &str = "not_inlined_cfunc_";
/// Starts the key of each C function that compiled code called.
pub const C_FUNCTION_PREFIX: &str = "ccall_";
/// Starts the key of each instruction that was left to the interpreter.
pub const INSTRUCTION_PREFIX: &str = "unhandled_insn_";

/// The tables whose keys end in a name from the running program, and so have no entries in the catalog.
pub const OPEN_TABLES: &[Table] = &[
    Table { title: "C methods not inlined", prefix: C_METHOD_PREFIX, entries: &[] },
    Table { title: "C functions called", prefix: C_FUNCTION_PREFIX, entries: &[] },
    Table { title: "Unhandled instructions", prefix: INSTRUCTION_PREFIX, entries: &[] },
];

/// Holds the keys of other versions of Gantry that fit no table.
const OTHER: Table = Table { title: "Other counters", prefix: "", entries: &[] };

/// The catalog's line for `key`.
pub fn entry(key: &str) -> Option<&'static Entry> {
    TABLES.iter().flat_map(|table| table.entries).find(|entry| entry.key == key)
}

/// The table that `key` belongs to. The catalog decides first, as `exit_table_bytes` is a total and not an exit.
pub(crate) fn table_of(key: &str) -> &'static Table {
    let listed = TABLES.iter().find(|table| table.entries.iter().any(|entry| entry.key == key));
    listed.or_else(|| ranked_tables().find(|table| key.starts_with(table.prefix))).unwrap_or(&OTHER)
}

fn ranked_tables() -> impl Iterator<Item = &'static Table> {
    TABLES.iter().filter(|table| table.title != Total::TABLE.title).chain(OPEN_TABLES).chain([&OTHER])
}

/// The counters of one table that are not zero, largest first.
#[derive(Clone, Debug)]
pub struct Ranking<'a> {
    pub title: &'static str,
    pub total: u64,
    pub rows: Vec<Ranked<'a>>,
}

/// One row of a [`Ranking`].
#[derive(Clone, Debug)]
pub struct Ranked<'a> {
    pub key: &'a str,
    /// The key without the table's prefix.
    pub name: &'a str,
    pub count: u64,
}

/// One total as a share of another.
#[derive(Clone, Copy, Debug)]
pub struct Ratio {
    pub title: &'static str,
    pub part: u64,
    pub whole: u64,
}

impl Snapshot {
    /// Every table in which something was counted, apart from the totals.
    pub fn rankings(&self) -> Vec<Ranking<'_>> {
        ranked_tables().map(|table| self.ranking(table)).filter(|ranking| ranking.total > 0).collect()
    }

    fn ranking(&self, table: &Table) -> Ranking<'_> {
        let mut rows: Vec<_> = (self.counters.iter())
            .filter_map(|(key, &count)| Some(Ranked { key, name: key.strip_prefix(table.prefix)?, count }))
            .filter(|row| row.count > 0 && table_of(row.key).title == table.title)
            .collect();
        rows.sort_by_key(|row| Reverse(row.count));
        Ranking { title: table.title, total: rows.iter().fold(0, |sum, row| sum.saturating_add(row.count)), rows }
    }

    /// The figures that say at a glance how well a program compiled.
    pub fn ratios(&self) -> [Ratio; 3] {
        let ratio = |title, part: Total, whole: Total| Ratio {
            title,
            part: self.get(part.key()),
            whole: self.get(whole.key()),
        };
        [
            ratio("Guard exit ratio", Total::SideExits, Total::Guards),
            ratio("Share of dynamic sends", Total::DynamicSends, Total::Sends),
            ratio("Share of inlined sends", Total::InlinedSends, Total::Sends),
        ]
    }
}
