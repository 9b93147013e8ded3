//! Runs campaigns against a Ruby file that poses as Gantry and changes core methods as a miscompile would.

use crate::campaign;
use anyhow::Result;
use gantry_fuzz::{Summary, Symptom};
use std::fs;
use std::ops::Range;
use std::os::unix::fs::PermissionsExt;
use tempfile::TempDir;

fn pose_as_gantry(planted: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let library = format!("module Gantry\n  def self.stats = {{ compiled_iseq_count: 1 }}\nend\n{planted}");
    fs::write(folder.path().join("gantry.rb"), library).unwrap();
    folder
}

fn run_with(planted: &str, seeds: Range<u64>) -> (Result<Summary>, TempDir) {
    let folder = pose_as_gantry(planted);
    (campaign(folder.path().into(), folder.path().join("found"), seeds).run(|_| ()), folder)
}

/// The programs of the reproducer that `planted` leads to, without the prelude and the report.
fn reproducer_for(planted: &str, symptom: Symptom) -> String {
    let (summary, _folder) = run_with(planted, 0..100);
    let failure = summary.unwrap().failures.pop().expect("the bug went unnoticed");
    assert_eq!(failure.symptom, symptom, "{failure}");
    let source = fs::read_to_string(failure.reproducer).unwrap();
    source[source.find("\nmodule P").unwrap()..source.find("__END__").unwrap()].to_owned()
}

#[test]
fn without_a_bug_every_program_passes() {
    let summary = run_with("", 150..450).0.unwrap();
    assert_eq!((summary.passed, summary.failures.len()), (300, 0), "{summary:?}");
}

#[test]
fn a_missing_overflow_check_is_found_and_shrunk() {
    let wrapping = "class Integer; alias exact *; def *(other) = other.is_a?(Integer) ? \
                    exact(other).remainder(2**62) : exact(other); end";
    let programs = reproducer_for(wrapping, Symptom::Difference);
    assert!(programs.contains('*') && programs.lines().count() < 50, "{programs}");
}

#[test]
fn a_crash_is_found_and_shrunk() {
    let programs = reproducer_for("class Integer; def bit_length = Process.kill(:KILL, $$); end", Symptom::Crash);
    assert!(programs.contains("bit_length") && programs.lines().count() < 50, "{programs}");
}

#[test]
fn a_bug_that_needs_earlier_programs_keeps_them() {
    let third_program_fails = "class Class; def inherited(it) = it.name&.end_with?('::Main') && \
                               ($programs = $programs.to_i + 1) == 3 && exit!(1); end";
    assert_eq!(reproducer_for(third_program_fails, Symptom::Crash).matches("module P").count(), 3);
}

#[test]
fn a_program_that_the_interpreter_rejects_is_skipped_and_the_rest_are_compared() {
    let folder = pose_as_gantry("");
    let mut campaign = campaign(folder.path().into(), folder.path().join("found"), 0..5);
    let picky_ruby = folder.path().join("ruby");
    let ruby = campaign.ruby.path.display();
    fs::write(&picky_ruby, format!("#!/bin/sh\n! grep -q 'module P3' fuzz.rb && exec '{ruby}' \"$@\"\n")).unwrap();
    fs::set_permissions(&picky_ruby, fs::Permissions::from_mode(0o755)).unwrap();
    campaign.ruby.path = picky_ruby;
    let summary = campaign.run(|_| ()).unwrap();
    assert_eq!((summary.passed, summary.skipped, summary.failures.len()), (4, vec![3], 0));
}

#[test]
fn a_jit_that_compiles_nothing_or_does_not_load_is_an_error() {
    let error_with = |planted| run_with(planted, 0..1).0.unwrap_err().to_string();
    assert!(error_with("def Gantry.stats = { compiled_iseq_count: 0 }").contains("compiled nothing"));
    assert!(error_with("raise 'unsupported Ruby'").contains("unsupported Ruby"));
}
