//! After a change to the compiler, `INSTA_UPDATE=always cargo test -p gantry-driver` renews the snapshots for review.

mod assembler;
mod binary;
mod builder;
mod passes;

use gantry_driver::{ToyVm, compile};

/// The HIR of the method `main` after `build` and after each pass. All of it has passed the validator.
fn steps(source: &str) -> Vec<(String, String)> {
    let (vm, mut steps) = (ToyVm::new(source).unwrap(), Vec::new());
    compile(&vm, "main", |step, hir| steps.push((step.to_owned(), hir.to_string()))).unwrap();
    steps
}
