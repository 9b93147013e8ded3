//! The steps of a compilation that need no VM.

use crate::ruby_api::options;
use crate::stats;
use cranelift_codegen::isa::OwnedTargetIsa;
use gantry_hir::Function;
use gantry_lower::{Assembler, Code};
use gantry_options::Dump;
use gantry_stats::{CompileError, Total};
use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

thread_local! {
    static ASSEMBLER: RefCell<Option<Assembler>> = const { RefCell::new(None) };
}

#[derive(Clone)]
pub struct Targets {
    pub host: OwnedTargetIsa,
    /// For `--also-target`.
    pub other: Option<OwnedTargetIsa>,
}

/// They are as large as the largest function needed.
pub fn release_buffers() {
    ASSEMBLER.take();
}

/// Turns a panic into a method that stays interpreted.
pub fn contain<T>(name: &str, step: impl FnOnce() -> T) -> Result<T, CompileError> {
    catch_unwind(AssertUnwindSafe(step)).map_err(|_| {
        if options().strict {
            eprintln!("gantry: the compiler failed on {name}");
            std::process::abort();
        }
        CompileError::Panic
    })
}

pub fn optimize(hir: &mut Function, name: &str) {
    let (options, started) = (options(), Instant::now());
    let observe = |pass: &str, hir: &Function| {
        if options.dumps(Dump::Hir, name) {
            eprintln!("== HIR of {name} after {pass}\n{hir}");
        }
        if let Some(Err(problem)) = options.validate.then(|| gantry_hir::validate(hir)) {
            panic!("invalid HIR after {pass}: {problem}");
        }
    };
    observe("build", hir);
    gantry_hir::optimize(hir, &options.skip_passes, observe);
    stats::add_time(Total::OptimizeTime, started);
}

/// `lower` is told whether listings are wanted.
pub fn assemble(
    targets: Targets,
    name: &str,
    mut lower: impl FnMut(&mut Assembler, bool) -> Result<Code, String>,
) -> Code {
    if let Some(Err(problem)) = targets.other.map(|isa| lower(&mut Assembler::new(isa), false)) {
        panic!("Cranelift failed for the other target: {problem}");
    }
    let (started, dumps) = (Instant::now(), [Dump::Clif, Dump::Asm].map(|dump| options().dumps(dump, name)));
    // A panic drops the assembler, whose state may be broken.
    let mut assembler = ASSEMBLER.take().unwrap_or_else(|| Assembler::new(targets.host));
    let code = lower(&mut assembler, dumps.contains(&true));
    let code = code.unwrap_or_else(|problem| panic!("Cranelift failed: {problem}"));
    ASSEMBLER.set(Some(assembler));
    stats::add_time(Total::CodegenTime, started);
    if let Some((clif, assembly)) = &code.listings {
        let listings = [("Cranelift IR", clif), ("Machine code", assembly)].into_iter().zip(dumps);
        listings
            .filter(|&(_, is_wanted)| is_wanted)
            .for_each(|((title, text), _)| eprintln!("== {title} of {name}\n{text}"));
    }
    code
}
