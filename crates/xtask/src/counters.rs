//! Compares the workloads' counters with the committed baseline.
//!
//! The baseline is an ordinary stats file whose keys are `workload/counter`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use gantry_stats::{Comparison, ExitReason, Snapshot, Thresholds};
use rayon::prelude::*;
use xtask::paths;
use xtask::ruby::Ruby;

const TIMEOUT: Duration = Duration::from_secs(300);
const CURE: &str = "`cargo xtask counters --update` records a new baseline";

type ByWorkload = BTreeMap<String, Snapshot>;

pub fn run(ruby: &Ruby, update: bool) -> Result<()> {
    let baseline = paths::root().join("tests/counters.json");
    if update {
        write_baseline(&baseline, &measure_all(ruby)?)?;
        println!("Wrote {}", baseline.display());
        return Ok(());
    }
    let before = read_baseline(&baseline).with_context(|| format!("the baseline is unusable; {CURE}"))?;
    check(&before, &measure_all(ruby)?)
}

fn measure_all(ruby: &Ruby) -> Result<ByWorkload> {
    let folder = paths::root().join("tests/workloads");
    let measured = paths::files(&folder, "*.rb")?.into_par_iter().map(|file| {
        // A workload enables Gantry once its libraries are loaded, because loading depends on the installed gems.
        let (outcome, stats) = ruby.run_counted("--strict --sync --disable", &folder.join(&file), TIMEOUT)?;
        outcome.require_success().with_context(|| file.clone())?;
        Ok((file.trim_end_matches(".rb").to_owned(), stats?))
    });
    measured.collect()
}

fn write_baseline(path: &Path, workloads: &ByWorkload) -> Result<()> {
    let mut baseline = Snapshot::default();
    for (name, stats) in workloads {
        // Times would rewrite the file on every update.
        for (key, &count) in stats.counters.iter().filter(|(key, count)| **count > 0 && !key.ends_with("_ns")) {
            baseline.add(&format!("{name}/{key}"), count);
        }
    }
    Ok(baseline.write(path)?)
}

fn read_baseline(path: &Path) -> Result<ByWorkload> {
    let mut workloads = ByWorkload::new();
    for (key, count) in Snapshot::read(path)?.counters {
        let foreign = || format!("{}: not a baseline: {key:?} names no workload", path.display());
        let (name, counter) = key.split_once('/').with_context(foreign)?;
        workloads.entry(name.to_owned()).or_default().add(counter, count);
    }
    Ok(workloads)
}

fn check(before: &ByWorkload, after: &ByWorkload) -> Result<()> {
    let [known, found] = [before, after].map(|workloads| workloads.keys().collect::<BTreeSet<_>>());
    let unmatched: Vec<_> = known.symmetric_difference(&found).collect();
    ensure!(unmatched.is_empty(), "the baseline and tests/workloads disagree about {unmatched:?}; {CURE}");

    // Ruby seeds its hash function in each process, which moves a few events from run to run.
    let thresholds = Thresholds { slack: 50, ignore: vec![ExitReason::Interrupt.key().into()], ..Default::default() };
    let mut regressed = Vec::new();
    for (name, stats) in after {
        let comparison = Comparison::new(&before[name], stats, &thresholds);
        println!("== {name}\n{}", comparison.to_text());
        regressed.extend(comparison.regressions().map(|change| format!("{name}/{}", change.key)));
    }
    ensure!(regressed.is_empty(), "regressed: {}\nIf that is intended, {CURE}", regressed.join(", "));
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::fs;

    use tempfile::NamedTempFile;

    use super::*;

    fn workload(name: &str, key: &str, count: u64) -> ByWorkload {
        let mut stats = Snapshot::new();
        stats.add(key, count);
        ByWorkload::from([(name.to_owned(), stats)])
    }

    fn check_through_file(before: &ByWorkload, after: &ByWorkload) -> Result<()> {
        let file = NamedTempFile::new()?;
        write_baseline(file.path(), before)?;
        check(&read_baseline(file.path())?, after)
    }

    #[test]
    fn fails_on_a_regression_but_not_on_noise_or_an_improvement() {
        for key in ["side_exit_count", "dynamic_send_count", "dynamic_getivar_count", "dynamic_setivar_count"] {
            let after = |count| check_through_file(&workload("erb", key, 2000), &workload("erb", key, count));
            assert!(after(2040).is_ok() && after(0).is_ok());
            assert!(after(2500).unwrap_err().to_string().starts_with(&format!("regressed: erb/{key}\n")));
        }
    }

    #[test]
    fn fails_when_the_workloads_have_changed() {
        let [before, after] = ["erb", "pp"].map(|name| workload(name, "send_count", 1));
        let error = check_through_file(&before, &after).unwrap_err().to_string();
        assert!(error.contains(r#"disagree about ["erb", "pp"]"#), "{error}");
    }

    #[test]
    fn explains_a_damaged_or_foreign_baseline() {
        let header = r#""format": "gantry-stats", "format_version": 1"#;
        for (contents, explanation) in [
            (format!(r#"{{{header}, "erb/send_count": 1"#), "truncated"),
            (format!(r#"{{{header}, "erb/send_count": "many"}}"#), "damaged"),
            (format!(r#"{{{header}, "send_count": 1}}"#), "not a baseline"),
            (r#"{"name": "left-pad"}"#.to_owned(), "not a Gantry stats file"),
        ] {
            let file = NamedTempFile::new().unwrap();
            fs::write(&file, contents).unwrap();
            let error = read_baseline(file.path()).unwrap_err().to_string();
            assert!(error.starts_with(file.path().to_str().unwrap()) && error.contains(explanation), "{error}");
        }
    }
}
