//! Starting Gantry, declining to start, and living beside the other JITs.

use std::process::Command;
use std::sync::LazyLock;
use std::time::Duration;

use gantry_stats::Snapshot;
use xtask::process::{self, Outcome};
use xtask::ruby::Ruby;

static RUBY: LazyLock<Ruby> = LazyLock::new(|| Ruby::find().unwrap());

/// Defines `compiles?`, which runs a new method until it is hot and tells whether anything was compiled.
const PRELUDE: &str = r#"
    def compiles?
      before = Gantry.stats.fetch(:compiled_iseq_count, 0)
      eval "def twice(n) = n * 2; undef twice if 3000.times.sum { twice(it) } == 8_997_000"
      raise "wrong sum" if respond_to?(:twice, true)
      Gantry.stats.fetch(:compiled_iseq_count, 0) > before
    end
"#;

fn evaluate(command: &mut Command, code: &str) -> Outcome {
    process::capture(command.args(["-e", PRELUDE, "-e", code]), Duration::from_secs(60)).unwrap()
}

/// The stdout of `code`, which must succeed and leave stderr empty.
#[track_caller]
fn quiet_output(options: &str, code: &str) -> String {
    let outcome = evaluate(&mut RUBY.gantry(&format!("--strict --sync --stats=quiet {options}")), code);
    assert!(outcome.succeeded() && outcome.stderr.is_empty(), "{outcome}");
    outcome.stdout
}

/// Gantry must give one line that names `cause` and leave the program alone, or raise under `--strict`.
#[track_caller]
fn assert_declines(cause: &str, variable: &str) {
    let start = |options| {
        evaluate(RUBY.gantry(options).env(variable, "1").arg("-W:no-experimental"), "p Gantry.enabled?, compiles?")
    };
    let lenient = start("--sync --stats=quiet").require_success().unwrap();
    assert_eq!(lenient.stdout, "false\nfalse\n");
    let ours: Vec<_> = lenient.stderr.lines().filter(|line| line.to_lowercase().contains("gantry")).collect();
    assert!(matches!(ours[..], [line] if line.contains(cause)), "{lenient}");

    let strict = start("--strict");
    assert_eq!((strict.status.unwrap().code(), strict.stdout.as_str()), (Some(1), ""), "{strict}");
    assert!(strict.stderr.contains(cause), "{strict}");
}

#[test]
fn requiring_enables_it() {
    assert_eq!(quiet_output("", "p Gantry.enabled?, compiles?"), "true\ntrue\n");
}

#[test]
fn a_bad_option_is_an_error_that_names_it() {
    for option in ["--no-such-option", "--call-threshold=soon", "--call-threshold=0", "--mem-size=-1", "--sync=yes"] {
        let outcome = evaluate(&mut RUBY.gantry(option), "puts :ran");
        assert_eq!((outcome.status.unwrap().code(), outcome.stdout.as_str()), (Some(1), ""), "{option}: {outcome}");
        assert!(outcome.stderr.contains(option.split('=').next().unwrap()), "{option}: {outcome}");
    }
}

#[test]
fn disable_waits_for_enable() {
    let code = "p [Gantry.enabled?, compiles?]; 2.times { Gantry.enable; p [Gantry.enabled?, compiles?] }";
    assert_eq!(quiet_output("--disable", code), "[false, false]\n[true, true]\n[true, true]\n");
}

#[test]
fn declines_when_yjit_is_on() {
    assert_declines("YJIT", "RUBY_YJIT_ENABLE");
}

#[test]
fn declines_when_zjit_is_on() {
    assert_declines("ZJIT", "RUBY_ZJIT_ENABLE");
}

#[test]
fn declines_in_a_box() {
    assert_declines("Box", "RUBY_BOX");
}

#[test]
fn enabling_yjit_afterwards_is_quiet_and_does_nothing() {
    let code = "RubyVM::YJIT.enable; RubyVM::YJIT.enable(stats: false); p RubyVM::YJIT.enabled?, compiles?";
    assert_eq!(quiet_output("", code), "false\ntrue\n");
}

#[test]
fn every_zjit_method_is_harmless() {
    let code = r#"
        require "tmpdir"
        Dir.mktmpdir do |folder|
          RubyVM::ZJIT.singleton_methods.each do |name|
            method = RubyVM::ZJIT.method(name)
            method.call(*[File.join(folder, "out")] * method.arity.clamp(0..))
          rescue StandardError
            next
          end
        end
        p compiles?
    "#;
    assert_eq!(quiet_output("", code), "true\n");
}

#[test]
fn resetting_clears_the_event_counters() {
    let code = "compiles?; p Gantry.stats[:send_count] > 0; Gantry.reset_stats!; p Gantry.stats[:send_count]";
    assert_eq!(quiet_output("", code), "true\n0\n");
}

#[test]
fn the_stats_hash_and_the_stats_file_have_the_same_keys() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let code = "compiles?; stats = Gantry.stats; puts stats.keys.grep(Symbol).sort if stats.values.all?(Numeric)";
    let in_hash = quiet_output(&format!("'--stats={}'", file.path().display()), code);
    let in_file = Snapshot::read(file.path()).unwrap().counters;
    assert_eq!(in_hash.lines().collect::<Vec<_>>(), in_file.keys().collect::<Vec<_>>());
    assert!(Snapshot::new().counters.keys().all(|key| in_file.contains_key(key)));
}

#[test]
fn a_full_code_region_leaves_the_rest_interpreted() {
    let code = r#"
        sums = Array.new(1500) do |n|
          eval "def m#{n}(a) = [a].each { a += it.to_s.size }.size + a + #{n}"
          Array.new(3) { send(:"m#{n}", 10) }.sum - 3 * n
        end
        stats = Gantry.stats
        p sums.uniq, stats[:compiled_iseq_count].between?(10, 2999), stats[:code_region_bytes] + stats[:metadata_bytes] < 1.05 * 2**20
    "#;
    assert_eq!(quiet_output("--mem-size=1 --call-threshold=2", code), "[39]\ntrue\ntrue\n");
}

/// Printing a dump to a full device panics, on the thread that compiles.
#[test]
fn a_panic_leaves_the_method_interpreted_and_is_counted() {
    let code = "$stderr.reopen('/dev/full'); p compiles?, Gantry.stats[:compile_error_panic] > 0";
    assert_eq!(
        evaluate(&mut RUBY.gantry("--sync --dump=hir"), code).require_success().unwrap().stdout,
        "false\ntrue\n"
    );
}
