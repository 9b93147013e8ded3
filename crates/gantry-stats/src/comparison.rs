//! Two snapshots side by side, with a verdict. `gantry diff` and `cargo xtask counters` both use this.

use std::collections::BTreeSet;

use crate::format::Align::{Left, Right};
use crate::format::{columns, percent, quantity};
use crate::ranking::table_of;
use crate::{CachedSend, CompileError, ExitReason, Invalidation, IvarFallback, SendFallback, Snapshot, Table, Total};

// Counters for which more is worse, and which repeat from run to run under `--sync`.
const WATCHED_TOTALS: &[Total] = &[
    Total::SideExits,
    Total::DynamicSends,
    Total::DynamicGetivars,
    Total::DynamicSetivars,
    Total::DynamicDefinedivars,
    Total::Recompilations,
    Total::Invalidations,
];
const WATCHED_TABLES: &[Table] = &[
    ExitReason::TABLE,
    SendFallback::TABLE,
    CachedSend::TABLE,
    IvarFallback::TABLE,
    CompileError::TABLE,
    Invalidation::TABLE,
];

/// How much a watched counter may grow. It regresses when it grows by more than both `percent` and `slack`.
#[derive(Clone, Debug, PartialEq)]
pub struct Thresholds {
    pub percent: f64,
    pub slack: u64,
    /// Keys to watch besides exits, fallbacks, invalidations and compile errors.
    pub watch: Vec<String>,
    /// Keys not to watch.
    pub ignore: Vec<String>,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self { percent: 5.0, slack: 10, watch: Vec::new(), ignore: Vec::new() }
    }
}

impl Thresholds {
    fn watches(&self, key: &str) -> bool {
        let title = table_of(key).title;
        WATCHED_TOTALS.iter().any(|total| total.key() == key)
            || WATCHED_TABLES.iter().any(|table| table.title == title)
            || self.watch.iter().any(|watched| watched == key)
    }

    fn exceeded(&self, from: u64, to: u64) -> bool {
        let growth = to.saturating_sub(from);
        growth > self.slack && growth as f64 * 100.0 > from as f64 * self.percent
    }

    fn judge(&self, key: &str, before: u64, after: u64) -> Verdict {
        if self.ignore.iter().any(|ignored| ignored == key) {
            return Verdict::Unwatched;
        }
        // A run that compiled nothing has no exits, which must not pass for an improvement.
        let stopped_compiling = key == Total::CompiledIseqs.key() && before > 0 && after == 0;
        // Nor is there a harmless number of panics.
        let new_panic = key == CompileError::Panic.key() && after > before;
        if stopped_compiling || new_panic {
            Verdict::Regressed
        } else if !self.watches(key) {
            Verdict::Unwatched
        } else if self.exceeded(before, after) {
            Verdict::Regressed
        } else if self.exceeded(after, before) {
            Verdict::Improved
        } else {
            Verdict::Steady
        }
    }
}

/// What a counter's change means, most urgent first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Regressed,
    Improved,
    Steady,
    Unwatched,
}

/// One counter, before and after.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub key: String,
    pub before: u64,
    pub after: u64,
    pub verdict: Verdict,
}

/// Every counter that is not zero on both sides, regressions first.
#[derive(Clone, Debug)]
pub struct Comparison {
    pub changes: Vec<Change>,
}

impl Comparison {
    /// A counter that one side lacks is 0 there.
    pub fn new(before: &Snapshot, after: &Snapshot, thresholds: &Thresholds) -> Self {
        let keys: BTreeSet<_> = before.counters.keys().chain(after.counters.keys()).collect();
        let mut changes: Vec<_> = (keys.into_iter())
            .map(|key| {
                let (before, after) = (before.get(key), after.get(key));
                Change { key: key.clone(), before, after, verdict: thresholds.judge(key, before, after) }
            })
            .filter(|change| change.before > 0 || change.after > 0)
            .collect();
        changes.sort_by_key(|change| change.verdict);
        Self { changes }
    }

    pub fn regressions(&self) -> impl Iterator<Item = &Change> {
        self.changes.iter().filter(|change| change.verdict == Verdict::Regressed)
    }

    pub fn regressed(&self) -> bool {
        self.regressions().next().is_some()
    }

    /// The table of watched counters and the main totals, then the verdict.
    pub fn to_text(&self) -> String {
        let context = [Total::CompiledIseqs.key(), Total::Sends.key(), Total::Guards.key(), Total::CodeBytes.key()];
        self.table(|change| change.verdict != Verdict::Unwatched || context.contains(&change.key.as_str()))
    }

    /// The table of all counters, then the verdict.
    pub fn to_full_text(&self) -> String {
        self.table(|_| true)
    }

    fn table(&self, shows: impl Fn(&Change) -> bool) -> String {
        let header = ["counter", "before", "after", "change", ""].map(str::to_owned);
        let rows = self.changes.iter().filter(|change| shows(change)).map(Change::cells);
        let table = columns([Left, Right, Right, Right, Left], [header].into_iter().chain(rows));
        match self.regressions().count() {
            0 => format!("{table}No counter regressed.\n"),
            1 => format!("{table}1 counter regressed.\n"),
            count => format!("{table}{count} counters regressed.\n"),
        }
    }
}

impl Change {
    fn cells(&self) -> [String; 5] {
        let Self { key, before, after, verdict } = self;
        let change = match (*before, *after) {
            _ if before == after => "=".to_owned(),
            (0, _) => "new".to_owned(),
            (before, after) => {
                format!("{}{}", if after > before { '+' } else { '-' }, percent(before.abs_diff(after), before))
            }
        };
        let verdict = match verdict {
            Verdict::Regressed => "REGRESSED",
            Verdict::Improved => "improved",
            Verdict::Steady | Verdict::Unwatched => "",
        };
        [key.clone(), quantity(key, *before), quantity(key, *after), change, verdict.to_owned()]
    }
}
