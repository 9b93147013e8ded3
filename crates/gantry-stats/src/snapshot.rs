//! The counts of one run, or of several added up.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::TABLES;

/// Counters, and the places in the source that they came from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Snapshot {
    pub counters: BTreeMap<String, u64>,
    pub sites: Vec<Site>,
    pub inlined: Vec<Inlined>,
}

/// How often one line exited or fell back for one reason.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Site {
    /// A catalog key: `exit_*`, `send_fallback_*`, `send_cached_*` or `ivar_fallback_*`.
    pub key: String,
    pub file: String,
    pub line: u32,
    pub method: String,
    pub count: u64,
}

/// A call, at `file` and `line`, that was replaced by the callee's body.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Inlined {
    pub callee: String,
    pub into: String,
    pub file: String,
    pub line: u32,
    /// The callee's shared profile was polymorphic and this copy is specialized for the caller: a split.
    pub polymorphic: bool,
}

impl Snapshot {
    /// A snapshot with every key of the catalog at 0.
    pub fn new() -> Self {
        let entries = TABLES.iter().flat_map(|table| table.entries);
        Self { counters: entries.map(|entry| (entry.key.to_owned(), 0)).collect(), ..Self::default() }
    }

    /// The count under `key`, or 0 if there is none.
    pub fn get(&self, key: &str) -> u64 {
        self.counters.get(key).copied().unwrap_or(0)
    }

    pub fn add(&mut self, key: &str, n: u64) {
        let count = self.counters.entry(key.to_owned()).or_default();
        *count = count.saturating_add(n);
    }

    /// Adds the counts of another process to these.
    pub fn merge(&mut self, other: &Self) {
        for (key, &count) in &other.counters {
            self.add(key, count);
        }
        self.sites.extend_from_slice(&other.sites);
        self.sites = self.ranked_sites();
        self.inlined.extend_from_slice(&other.inlined);
        self.inlined = self.distinct_inlined();
    }

    /// The sites that were hit, busiest first. Recompiled and inlined copies of a site are added up.
    pub fn ranked_sites(&self) -> Vec<Site> {
        fn place(site: &Site) -> (&str, u32, &str, &str) {
            (&site.file, site.line, &site.key, &site.method)
        }
        let mut sites: Vec<_> = self.sites.iter().filter(|site| site.count > 0).cloned().collect();
        sites.sort_by(|a, b| place(a).cmp(&place(b)));
        sites.dedup_by(|copy, kept| {
            let same = place(copy) == place(kept);
            if same {
                kept.count = kept.count.saturating_add(copy.count);
            }
            same
        });
        sites.sort_by_key(|site| std::cmp::Reverse(site.count));
        sites
    }

    /// Each inlined call once, in source order.
    pub fn distinct_inlined(&self) -> Vec<Inlined> {
        let mut calls = self.inlined.clone();
        calls.sort_by(|a, b| (&a.file, a.line, a).cmp(&(&b.file, b.line, b)));
        calls.dedup();
        calls
    }
}
