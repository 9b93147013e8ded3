//! The steps of a compilation that need the VM: deciding on it, building HIR, and installing the code.

use crate::jit::jit;
use crate::oracle::Oracle;
use crate::ruby_api::options;
use crate::unit::{Body, Entry, Unit};
use crate::version::{self, Version};
use crate::{codegen, regexps, sampled, stats, worker};
use gantry_bytecode::{IseqKind, Start};
use gantry_cruby::{LAYOUT, without_gc};
use gantry_hir::{Cfg, HOT_CALLS, Request};
use gantry_lower::{Code, Identity};
use gantry_stats::{CompileError, ExitReason, Total};
use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

/// Under `--stress`, the compilations of an entry that get needless exits.
const STRESSED_GENERATIONS: u32 = 3;
/// The least VM stack that one level of recursion takes.
const SMALLEST_FRAME_BYTES: u32 = 88;

struct Outcome {
    number: u64,
    code: Result<Code, CompileError>,
    is_frameless: bool,
    is_leaf: bool,
    stack_need: (u32, u32),
}

/// Counts one interpreted use of an entry that has no code.
pub fn count_use(unit: &Unit, entry: &Entry) {
    worker::install_finished();
    let is_due = entry.countdown.replace(entry.countdown.get().saturating_sub(1)) <= 1;
    // A place in the short queue goes to whatever is used next, which is most likely the hottest.
    if is_due && worker::has_room() && entry.pending.borrow().is_none() && entry.body().is_none() {
        unit.shared_entry(entry.start).into_iter().for_each(|entry| request(entry, None));
        if matches!(entry.start, Start::Resume { .. }) {
            unit.hurry(jit().call_threshold() / 30);
        }
        // A hot block runs best inlined into its method.
        if unit.kind == IseqKind::Block && matches!(entry.start, Start::Call { .. }) {
            let parents = std::iter::successors(unit.iseq.parent(), |iseq| iseq.parent())
                .take_while(|iseq| iseq.kind() != IseqKind::Script);
            parents.filter_map(Unit::ensure).for_each(|parent| parent.hurry(jit().call_threshold() / 10));
        }
    }
}

fn fail(entry: &Entry, name: &str, error: CompileError) {
    entry.back_off();
    if !matches!(error, CompileError::Traced | CompileError::OutOfMemory | CompileError::Collected) {
        entry.countdown.set(u32::MAX);
    }
    stats::count_failure(name, error);
}

/// Starts a compilation. `cause` is the exit that made the current code insufficient.
pub fn request(entry: Rc<Entry>, cause: Option<ExitReason>) {
    let (name, started) = (entry.iseq.name(), Instant::now());
    regexps::look_for_scanner();
    let job = without_gc(|| {
        version::free_the_dead();
        sampled::forget_garbage();
        build(&entry, &name, cause)
    });
    stats::add_time(Total::BuildTime, started);
    match job {
        // Exits cost more than the interpreter does.
        Ok(job) => worker::submit(cause.is_some_and(|reason| reason != ExitReason::Hot), job, install),
        Err(error) => fail(&entry, &name, error),
    }
}

/// Unless the program is small, code inlines little until it has proved hot.
fn call_counter(entry: &Entry, stress: Option<u64>) -> Option<u64> {
    let counter = &entry.calls_not_inlined;
    let is_stressed = stress.is_some_and(|seed| (seed >> 32).is_multiple_of(3));
    if is_stressed {
        counter.fetch_max(HOT_CALLS - 10, Relaxed);
    }
    (counter.load(Relaxed) < HOT_CALLS && (is_stressed || !jit().is_small_program())).then_some(counter.as_ptr() as u64)
}

/// Gives the rest of the compilation.
fn build(
    entry: &Rc<Entry>,
    name: &str,
    cause: Option<ExitReason>,
) -> Result<impl FnOnce() -> Outcome + use<>, CompileError> {
    static VERSIONS: AtomicU64 = AtomicU64::new(0);
    if !options().compiles(name) {
        return Err(CompileError::Excluded);
    }
    if gantry_cruby::traces_c_calls() || gantry_cruby::traces_allocations() {
        return Err(CompileError::Traced);
    }
    let has_room = jit().code.borrow().has_room_for(0);
    let environment =
        has_room.then(|| jit().code.borrow_mut().environment()).flatten().ok_or(CompileError::OutOfMemory)?;
    let (number, generation) = (VERSIONS.fetch_add(1, Relaxed), entry.generation.get());
    stats::log(if cause.is_some() { "recompile" } else { "compile" }, name, || {
        let way = if matches!(entry.start, Start::Call { .. }) { "called" } else { "resumed" };
        format!(
            "{way} at line {}{}",
            entry.iseq.line_at(entry.start.pc()),
            cause.map(|reason| format!(" after {}", reason.key())).unwrap_or_default()
        )
    });
    let stress = options().stress.filter(|_| generation < STRESSED_GENERATIONS).map(|seed| seed ^ number << 32);
    let request = Request {
        iseq: entry.iseq.0,
        start: entry.start,
        generation,
        is_thrifty: jit().is_large_program(),
        call_counter: call_counter(entry, stress),
        skip: &options().skip_passes,
        stress,
    };
    let oracle = Oracle::new(name, entry);
    let mut hir = codegen::contain(name, || gantry_hir::build(&oracle, request))??;
    let (objects, assumptions, records) = oracle.finish()?;
    let version = Version {
        number,
        name: name.into(),
        entry: entry.clone(),
        token: Default::default(),
        objects,
        assumptions,
        records,
        is_frameless: false.into(),
        exits_allocate: false.into(),
        is_valid: true.into(),
        installed: None.into(),
        exit_table: Default::default(),
        exit_counts: Default::default(),
    }
    .adopt();
    entry.generation.set(generation + 1);
    let identity = Identity { exit_context: Rc::as_ptr(&version) as u64, token: version.token.get().0 };
    let (name, targets) = (name.to_owned(), jit().code.borrow().targets.clone());
    Ok(move || {
        let code = codegen::contain(&name, || {
            codegen::optimize(&mut hir, &name);
            codegen::assemble(targets, &name, |assembler, lists| {
                assembler.function(&hir, &environment, identity, lists)
            })
        });
        let is_leaf = code.is_ok() && !hir.is_frameless && !hir.makes_calls(&Cfg::new(&hir));
        Outcome { number, code, is_frameless: hir.is_frameless, is_leaf, stack_need: hir.stack_need() }
    })
}

fn install(outcome: Outcome) {
    // A version that is no longer pending has lost an assumption, or its iseq, while it was compiled.
    let Some(version) = jit().pending.borrow().get(&outcome.number).cloned() else { return };
    let (entry, started) = (&version.entry, Instant::now());
    version.withdraw();
    let code = match outcome.code {
        Ok(code) => code,
        Err(error) => return fail(entry, &version.name, error),
    };
    let Some(installed) = jit().code.borrow_mut().install(&code, &version.name) else {
        return fail(entry, &version.name, CompileError::OutOfMemory);
    };
    let (frames, words) = outcome.stack_need;
    let stack_ratio = if outcome.is_frameless { code.frame_bytes.div_ceil(SMALLEST_FRAME_BYTES) } else { 0 };
    version.is_frameless.set(outcome.is_frameless);
    version.set_exits(code.exits);
    let stack_bytes = (frames + 3) * LAYOUT.frame_size as u32 + 8 * words;
    entry.set_body(Body { address: installed.address() as u64, stack_ratio, stack_bytes, is_leaf: outcome.is_leaf });
    version.installed.replace(Some(installed));
    let replaced = entry.current.replace(Some(version.clone()));
    // A loop might otherwise stay in the old code for ever.
    replaced.filter(|_| matches!(entry.start, Start::Resume { .. })).map(|old| old.retire());
    stats::add(Total::CompiledIseqs, 1);
    stats::add_time(Total::InstallTime, started);
}
