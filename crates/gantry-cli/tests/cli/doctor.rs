use std::process::Command;

use crate::{Run, Sandbox};

/// Examines a shell script that answers as a Ruby would.
fn doctor(options: &str, script: &str) -> Run {
    let sandbox = Sandbox::new();
    sandbox.write("script", &format!("#!/bin/sh\n{script}\n"));
    // A file that this process wrote may still be open in another test's child, and could then not be executed.
    assert!(Command::new("install").args(["script", "ruby"]).current_dir(&sandbox.0).status().unwrap().success());
    sandbox.gantry_with(options, "doctor --ruby ./ruby")
}

#[test]
fn passes_a_ruby_that_compiles_under_strict() {
    let script = r"case $GANTRY_OPTS in *--strict*) printf 'ok\tcompiled\n' ;; esac";
    doctor("", script).expect(0, "Gantry can run here.");
    doctor("--disable", script).expect(0, "waits for Gantry.enable");
    doctor("--mem-size=lots", script).expect(1, "Problem:  GANTRY_OPTS: invalid value 'lots'");
}

#[test]
fn relays_the_cause_and_the_cure() {
    let run = doctor("", r"printf 'ruby\truby 4.0.6\nproblem\tYJIT is on; drop --yjit\n'");
    run.expect(1, "Ruby:     ruby 4.0.6\nProblem:  YJIT is on; drop --yjit\nGantry cannot run here.\n");
}

#[test]
fn reports_a_ruby_that_dies_or_is_missing() {
    doctor("", "echo '[BUG] Segmentation fault' >&2; exit 134").expect(1, "(exit status: 134)\n[BUG] Segmentation");
    Sandbox::new().gantry("doctor --ruby ./none").expect(2, "cannot run ./none");
}
