//! Moves guards, loads and computations that do not change in a loop in front of it.
//!
//! A load is safe wherever its operands exist, because those that need a check are the results of that check. A
//! moved guard resumes the interpreter at the start of the loop; if it fails often it is not moved again.

use super::number_values::written_in;
use crate::*;
use cranelift_entity::EntitySet;
use gantry_stats::ExitReason;

pub(super) fn run(f: &mut Function) {
    let cfg = Cfg::new(f);
    for each in cfg.loops() {
        let written = written_in(f, &each.blocks);
        let states = f.blocks[each.header].entry_state.into_iter().flat_map(|state| f.chain(state));
        let frames: Vec<FrameId> = states.map(|state| f.states[state].frame).collect();
        let mut varying = EntitySet::new();
        let mut entry_state = None;
        for &block in &each.blocks {
            varying.extend(f.blocks[block].params.iter().copied());
            let always_runs = each.latches.iter().all(|&latch| cfg.dominates(block, latch));
            for insn in std::mem::take(&mut f.blocks[block].insns) {
                let is_invariant = always_runs && !f[insn].args.iter().any(|&arg| varying.contains(arg));
                if !is_invariant || !can_move(f[insn].op, written, &frames) {
                    varying.insert(insn);
                    f.blocks[block].insns.push(insn);
                    continue;
                }
                if let Op::Guard { exit: Exit::Failed { reason, .. }, .. } = &mut f.insns[insn].op {
                    if *reason != ExitReason::AllocationTracing {
                        *reason = ExitReason::LoopEntry;
                    }
                    f.insns[insn].state =
                        Some(*entry_state.get_or_insert_with(|| f.state_on_edge(each.preheader, each.header)));
                }
                f.insert_before_terminator(each.preheader, insn);
            }
        }
    }
}

/// `frames` are those that exist before the loop.
fn can_move(op: Op, written: Heap, frames: &[FrameId]) -> bool {
    match op {
        Op::FrameEnv(frame) if !frames.contains(&frame) => false,
        Op::Guard { may_hoist, .. } => may_hoist,
        _ => op.effects().is_repeatable && !op.effects().reads.overlaps(written),
    }
}
