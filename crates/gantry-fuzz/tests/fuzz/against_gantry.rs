use crate::campaign;
use xtask::paths;

/// These seeds cover each mode, and one program that redefines operators.
#[test]
fn gantry_agrees_with_the_interpreter() {
    let summary = campaign(paths::gem_dir(), paths::target_dir().join("fuzz"), 0..300).run(|_| ()).unwrap();
    if let Some(failure) = summary.failures.first() {
        panic!("{failure}");
    }
    assert_eq!(summary.passed, 300);
    assert!(summary.compiled >= 300, "only {} compilations", summary.compiled);
}
