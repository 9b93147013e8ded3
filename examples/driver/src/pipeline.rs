//! From a toy method to optimized HIR.

use crate::ToyVm;
use anyhow::{Context, Result, anyhow};
use gantry_bytecode::Start;
use gantry_hir::{Function, Request};

/// Builds and optimizes a method. After `build` and after each pass, validates the HIR and shows it to `observe`.
///
/// # Panics
///
/// If the HIR is invalid, which is a bug in the compiler.
pub fn compile(vm: &ToyVm, label: &str, mut observe: impl FnMut(&str, &Function)) -> Result<Function> {
    let iseq = vm.method_named(label).with_context(|| format!("no method {label}"))?.iseq.handle;
    let start = Start::Call { pc: 0, has_receiver_slot: true };
    let request =
        Request { iseq, start, generation: 0, is_thrifty: false, call_counter: None, skip: &[], stress: None };
    let mut hir = gantry_hir::build(vm, request).map_err(|error| anyhow!("cannot compile {label}: {}", error.key()))?;
    let mut check = |step: &str, hir: &Function| {
        gantry_hir::validate(hir).unwrap_or_else(|problem| panic!("invalid HIR after {step}: {problem}\n{hir}"));
        observe(step, hir);
    };
    check("build", &hir);
    gantry_hir::optimize(&mut hir, &[], check);
    Ok(hir)
}
