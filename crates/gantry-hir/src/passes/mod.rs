//! The passes, in order.

mod carry_fields;
mod clean_cfg;
mod elide_recursion;
mod float_identity;
mod fold_constants;
mod hoist_invariants;
mod narrow_ranges;
mod number_values;
mod place_allocations;
mod place_boxes;
mod place_frames;
mod remove_dead_code;
mod unbox_phis;

use crate::{Cfg, Function};
use gantry_options::Pass;

/// Runs the passes not in `skip`, and shows the function to `observe` after each, with the pass's name.
pub fn optimize(function: &mut Function, skip: &[Pass], mut observe: impl FnMut(&str, &Function)) {
    let mut run = |function: &mut Function, name: &str, optional: Option<Pass>, pass: fn(&mut Function)| {
        if optional.is_none_or(|optional| !skip.contains(&optional)) {
            pass(function);
            observe(name, function);
        }
    };
    run(function, "clean-cfg", None, clean_cfg::run);
    let cfg = Cfg::new(function);
    let has_joins = cfg.order.iter().any(|&block| !function.blocks[block].params.is_empty());
    let has_loops = !cfg.loops().is_empty();
    if has_joins {
        run(function, "fold-constants", Some(Pass::FoldConstants), fold_constants::run);
    }
    run(function, "number-values", Some(Pass::NumberValues), number_values::run);
    if has_joins {
        run(function, "unbox-phis", Some(Pass::UnboxPhis), unbox_phis::run);
    }
    run(function, "fold-constants", Some(Pass::FoldConstants), fold_constants::run);
    if has_loops {
        run(function, "hoist-invariants", Some(Pass::HoistInvariants), hoist_invariants::run);
        run(function, "number-values", Some(Pass::NumberValues), number_values::run);
        let values = function.insns.len();
        run(function, "carry-fields", Some(Pass::HoistInvariants), carry_fields::run);
        if function.insns.len() > values {
            run(function, "number-values", Some(Pass::NumberValues), number_values::run);
            run(function, "unbox-phis", Some(Pass::UnboxPhis), unbox_phis::run);
            run(function, "fold-constants", Some(Pass::FoldConstants), fold_constants::run);
        }
    }
    // Nothing moves from here on, so a check can go without leaving anything for its dependents to hold on to.
    run(function, "narrow-ranges", Some(Pass::NarrowRanges), narrow_ranges::run);
    run(function, "remove-dead-code", None, remove_dead_code::run);
    run(function, "elide-recursion", Some(Pass::Inline), elide_recursion::run);
    run(function, "place-frames", None, place_frames::run);
    run(function, "sink-allocations", None, remove_dead_code::run);
    run(function, "place-allocations", Some(Pass::SinkAllocations), place_allocations::run);
    run(function, "place-boxes", None, place_boxes::run);
}
