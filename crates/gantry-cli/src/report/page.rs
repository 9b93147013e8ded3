//! The data behind `page.html`. The template escapes every value.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::Result;
use gantry_stats::format::{grouped, percent, quantity};
use gantry_stats::{Inlined, Ranking, Site, Snapshot, Total};
use minijinja::{Environment, UndefinedBehavior, Value, context};

use super::source::Sources;

const LINE_LIMIT: usize = 100;

pub fn render(snapshot: &Snapshot, files: &[PathBuf], mut sources: Option<Sources>) -> Result<String> {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_trim_blocks(true);
    environment.add_filter("grouped", grouped);
    environment.add_function("percent", percent);
    environment.add_function("quantity", quantity);
    environment.add_template("page.html", include_str!("page.html"))?;

    let lines = ranked_lines(snapshot);
    let (splits, inlined): (Vec<Inlined>, _) =
        snapshot.distinct_inlined().into_iter().partition(|call| call.polymorphic);
    Ok(environment.get_template("page.html")?.render(context! {
        files => Value::from_iter(files.iter().map(|file| file.display().to_string())),
        compiled => snapshot.get(Total::CompiledIseqs.key()),
        ratios => Value::from_iter(snapshot.ratios().map(|it| context! { title => it.title, part => it.part, whole => it.whole })),
        line_count => lines.len(),
        line_total => lines.iter().map(|sites| total(sites)).fold(0, u64::saturating_add),
        lines => Value::from_iter(lines.iter().take(LINE_LIMIT).map(|sites| line(sites, sources.as_mut()))),
        quotes_source => sources.is_some(),
        rankings => Value::from_iter(snapshot.rankings().iter().map(ranking)),
        totals => Value::from_iter(Total::ALL.iter().map(|total| counter(total.key(), snapshot.get(total.key())))),
        splits,
        inlined,
    })?)
}

/// Sites grouped by source line, busiest line first.
fn ranked_lines(snapshot: &Snapshot) -> Vec<Vec<Site>> {
    let mut by_line: BTreeMap<_, Vec<Site>> = BTreeMap::new();
    for site in snapshot.ranked_sites() {
        by_line.entry((site.file.clone(), site.line)).or_default().push(site);
    }
    let mut lines: Vec<_> = by_line.into_values().collect();
    lines.sort_by_key(|sites| Reverse(total(sites)));
    lines
}

fn total(sites: &[Site]) -> u64 {
    sites.iter().map(|site| site.count).fold(0, u64::saturating_add)
}

fn line(sites: &[Site], sources: Option<&mut Sources>) -> Value {
    let Site { file, line, method, .. } = &sites[0];
    context! {
        file,
        line,
        method,
        other_methods => sites.iter().map(|site| &site.method).collect::<BTreeSet<_>>().len() - 1,
        is_built_in => file.starts_with("<internal:"),
        count => total(sites),
        source => sources.map(|sources| sources.excerpt(file, *line)).unwrap_or_default(),
        reasons => Value::from_iter(reasons(sites).into_iter().map(|(key, count)| counter(key, count))),
    }
}

/// Each reason once, commonest first. One line can define many methods, as `delegate` does.
fn reasons(sites: &[Site]) -> Vec<(&str, u64)> {
    let mut counts: BTreeMap<&str, u64> = BTreeMap::new();
    for site in sites {
        let count = counts.entry(&site.key).or_default();
        *count = count.saturating_add(site.count);
    }
    let mut reasons = Vec::from_iter(counts);
    reasons.sort_by_key(|&(_, count)| Reverse(count));
    reasons
}

fn ranking(ranking: &Ranking) -> Value {
    let rows = ranking.rows.iter().map(|row| context! { name => row.name, ..counter(row.key, row.count) });
    context! { title => ranking.title, total => ranking.total, rows => Value::from_iter(rows) }
}

fn counter(key: &str, count: u64) -> Value {
    let (meaning, advice) = gantry_stats::entry(key).map_or(("", ""), |entry| (entry.meaning, entry.advice));
    context! { key, count, meaning, advice }
}
