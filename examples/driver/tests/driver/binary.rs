//! The driver, run as a user would.

use std::process::Command;

#[test]
fn lists_runs_exits_and_counts() {
    let output = Command::new(env!("CARGO_BIN_EXE_gantry-driver")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let text = String::from_utf8(output.stdout).unwrap();
    let section = |title: &str| text.split("\n== ").find(|section| section.starts_with(title)).expect(title);

    for (title, expected) in [
        ("HIR of power after all passes", "FloatArith(Mul)"),
        ("Cranelift IR of power for x86_64", "fmul"),
        ("Machine code of power for x86_64", "mulsd"),
        ("Machine code of power for aarch64", "fmul d"),
        ("Running", "add[40, 2] => 42\n"),
        ("Running", "sum_below[1000] => 499500\n"),
        ("Running", "power[1.5, 4] => 5.0625\n"),
        ("Running", "exit_guard_type\n  add at pc 6: self=nil a=40 b=2.5, operands [40, 2.5]\n"),
        ("Running", "\n  Integer#times_itself at pc 2: self=5000000000,"),
    ] {
        assert!(section(title).contains(expected), "no {expected:?} in {}", section(title));
    }

    let count = |key: &str| section("Counters").split_whitespace().skip_while(|&word| word != key).nth(1);
    assert_eq!(count("compiled_iseq_count"), Some("4"));
    assert_eq!(count("side_exit_count"), Some("2"));
    assert_eq!(count("inlined_send_count"), Some("2"));
    assert_eq!(count("dynamic_send_count"), Some("0"));
}
