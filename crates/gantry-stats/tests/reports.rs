use gantry_stats::{Comparison, Site, Snapshot, TABLES, Thresholds};

type Counts<'a> = &'a [(&'a str, u64)];

fn snapshot(counts: Counts) -> Snapshot {
    let mut snapshot = Snapshot::new();
    counts.iter().for_each(|&(key, count)| snapshot.add(key, count));
    snapshot
}

fn regressed(before: Counts, after: Counts, thresholds: &Thresholds) -> bool {
    Comparison::new(&snapshot(before), &snapshot(after), thresholds).regressed()
}

#[test]
fn catalog_keys_are_distinct() {
    assert_eq!(Snapshot::new().counters.len(), TABLES.iter().map(|table| table.entries.len()).sum::<usize>());
}

#[test]
fn text_ranks_each_table() {
    let mut snapshot = snapshot(&[
        ("side_exit_count", 4000),
        ("guard_count", 8_000_000),
        ("exit_table_bytes", 999),
        ("exit_guard_type", 1000),
        ("exit_overflow", 3000),
        ("not_inlined_cfunc_String#upcase", 12),
        ("counter_from_the_future", 1),
    ]);
    let site = Site { key: "exit_overflow".into(), file: "a.rb".into(), line: 3, method: "f\x1b".into(), count: 1500 };
    snapshot.sites = vec![site.clone(), site];
    let text = snapshot.to_text();
    let (totals, tables) = text.split_once("\n\n").unwrap();
    assert!(totals.lines().any(|line| line.contains("Guard exit ratio") && line.ends_with(" 0.050%")), "{totals}");
    let expected = "\
Side exits (4,000)
  3,000  75.0%  overflow
  1,000  25.0%  guard_type

C methods not inlined (12)
  12  100.0%  String#upcase

Other counters (1)
  1  100.0%  counter_from_the_future

Top sites
  3,000  exit_overflow  a.rb:3 in f\\u{1b}
";
    assert_eq!(tables, expected);
}

#[test]
fn a_regression_passes_both_thresholds() {
    for (before, after, expected) in [(1000, 1050, false), (1000, 1051, true), (0, 10, false), (0, 11, true)] {
        for key in ["side_exit_count", "exit_guard_type", "send_fallback_from_the_future"] {
            assert_eq!(regressed(&[(key, before)], &[(key, after)], &Thresholds::default()), expected, "{key} {after}");
        }
    }
}

#[test]
fn only_watched_counters_regress() {
    let grown: Counts = &[("send_count", 900), ("exit_table_bytes", 900), ("compile_time_ns", 900)];
    assert!(!regressed(&[], grown, &Thresholds::default()));
    assert!(regressed(&[], grown, &Thresholds { watch: vec!["send_count".into()], ..Thresholds::default() }));
    let ignoring = Thresholds { ignore: vec!["exit_interrupt".into()], ..Thresholds::default() };
    assert!(!regressed(&[], &[("exit_interrupt", 900)], &ignoring));
}

#[test]
fn compiling_nothing_or_panicking_regresses() {
    assert!(regressed(&[("compiled_iseq_count", 3), ("side_exit_count", 500)], &[], &Thresholds::default()));
    assert!(regressed(&[], &[("compile_error_panic", 1)], &Thresholds::default()));
}

#[test]
fn the_table_puts_regressions_first() {
    let before = snapshot(&[("dynamic_send_count", 200), ("side_exit_count", 1000), ("send_count", 5000)]);
    let after = snapshot(&[("dynamic_send_count", 50), ("side_exit_count", 1500), ("send_count", 5000)]);
    let expected = "  counter             before  after  change
  side_exit_count      1,000  1,500  +50.0%  REGRESSED
  dynamic_send_count     200     50  -75.0%  improved
  send_count           5,000  5,000       =
1 counter regressed.
";
    assert_eq!(Comparison::new(&before, &after, &Thresholds::default()).to_text(), expected);
}

#[test]
fn the_manual_names_every_table() {
    let manual = include_str!("../../../docs/counters.md");
    for table in TABLES.iter().chain(gantry_stats::OPEN_TABLES) {
        assert!(manual.contains(&format!("`{}", table.prefix)), "docs/counters.md lacks {}", table.prefix);
    }
}
