//! Under `--validate`, checks each frameless call against the effects that the compiler claims for it.

use gantry_bytecode::Value;
use gantry_cruby::{Context, api, intern, is_single_ractor};
use gantry_hir::Helper;
use std::cell::Cell;

/// The VM clears a frame's mark when it pushes the frame.
const UNTOUCHED: u64 = 0xa0d1;

thread_local! {
    /// The function being called, and the collector's counts before the call.
    static CALL: Cell<Option<(u64, [usize; 2])>> = const { Cell::new(None) };
}

fn collector_counts() -> [usize; 2] {
    ["total_allocated_objects", "count"].map(|name| api::rb_gc_stat(api::rb_id2sym(intern(name))))
}

fn fail(function: u64, deed: &str) -> ! {
    let helper = Helper::ALL.get(function as usize).map(|helper| helper.symbol().into());
    eprintln!("gantry: {} {deed}, against its description", helper.unwrap_or(format!("the C method at {function:#x}")));
    std::process::abort()
}

/// `function` is a `Helper` or an address.
pub extern "C" fn before(context: Context, function: u64) {
    if let Some((earlier, _)) = CALL.replace(is_single_ractor().then(|| (function, collector_counts()))) {
        fail(earlier, "raised");
    }
    context.frame().at_depth(1).set_mark(UNTOUCHED);
}

pub extern "C" fn after(context: Context, may_collect: Value) {
    let Some((function, counts)) = CALL.take() else { return };
    if context.frame().at_depth(1).mark() != UNTOUCHED {
        fail(function, "called a method");
    }
    if !may_collect.is_truthy() && counts != collector_counts() {
        fail(function, "allocated");
    }
}
