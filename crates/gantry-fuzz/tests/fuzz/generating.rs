use gantry_fuzz::{Node, generate, script};
use std::fs;
use std::time::Duration;
use xtask::process;
use xtask::ruby::Ruby;

#[test]
fn the_seed_decides_the_program() {
    assert_eq!(generate(7), generate(7));
    assert_ne!(generate(7).to_string().replace("P7", "P8"), generate(8).to_string());
}

/// A program that raises early tests little.
#[test]
fn most_rounds_run_to_their_end() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, script(&Node::Lines((0..150).map(generate).collect()))).unwrap();
    let outcome = process::capture(Ruby::find().unwrap().interpreter().arg(file.path()), Duration::from_secs(60));
    let output = outcome.unwrap().require_success().unwrap().stdout;
    let rounds = output.lines().filter(|line| line.starts_with('[')).count();
    let raised = output.matches("[:raised, ").count();
    assert!((rounds / 100..rounds / 5).contains(&raised), "{raised} of {rounds} rounds raised");
}
