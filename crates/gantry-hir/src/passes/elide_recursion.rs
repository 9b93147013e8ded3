//! Lets a method that calls nothing but itself recurse without VM frames.
//!
//! No unaudited code runs in such a method, so nothing can look at its frames. When one level exits, each level
//! outside it exits in turn, and the runtime builds all their frames at once.

use crate::*;
use gantry_bytecode::{Start, Value};

const CONTROL_FRAME_BYTES: u32 = 56;

pub(super) fn run(f: &mut Function) {
    let cfg = Cfg::new(f);
    let has_calls = f.makes_calls(&cfg);
    if !has_calls {
        return remove_entry_checks(f);
    }
    let is_method_call = matches!(f.start, Start::Call { has_receiver_slot: true, .. });
    f.is_frameless = is_method_call && cfg.order.iter().all(|&block| calls_only_itself(f, &f.blocks[block].insns));
    if f.is_frameless {
        cfg.order.iter().for_each(|&block| convert_calls(f, block));
    }
}

/// A function that calls nothing cannot recurse, and its callers and loops look for interrupts.
fn remove_entry_checks(f: &mut Function) {
    let mut insns = std::mem::take(&mut f.blocks[Function::ENTRY].insns);
    let is_check_of = |insn: Val, op: Op| matches!(f[insn].op, Op::Guard { .. }) && f[f[insn].args[0]].op == op;
    if let Some(first) = insns.iter().position(|&insn| is_check_of(insn, Op::IsStackLow)) {
        let state = f[insns.remove(first)].state;
        insns.retain(|&insn| {
            !(is_check_of(insn, Op::IsInterrupted) && f[insn].state == state && matches!(f.start, Start::Call { .. }))
        });
    }
    f.blocks[Function::ENTRY].insns = insns;
}

fn calls_only_itself(f: &Function, insns: &[Val]) -> bool {
    let is_own_call = |insn: Val| match f[insn].op {
        Op::CallDirect(callee) => Some(callee.code_slot) == f.own_code_slot && f.as_integer(f[insn].args[1]) == Some(0),
        _ => false,
    };
    let needs_frame = |value: &Val| {
        use Op::*;
        matches!(f[*value].op, Argument(1) | CalleeMethod | CalleeFlags | StackAddress { .. } | BlockHandler { .. })
    };
    insns.iter().enumerate().all(|(index, &insn)| match f[insn].op {
        Op::Sync => is_own_call(insns[index + 1]),
        Op::LoadSlot(_) | Op::FrameEnv(_) => false,
        _ => !f[insn].args.iter().any(needs_frame),
    })
}

fn convert_calls(f: &mut Function, block: Block) {
    let mut state = None;
    for insn in std::mem::take(&mut f.blocks[block].insns) {
        match f[insn].op {
            Op::Sync => state = f[insn].state,
            Op::Checkpoint => {}
            Op::CallDirect(callee) => {
                let waiting = &f.states[state.expect("a call follows a sync")];
                let frame = &f.frames[waiting.frame];
                let bytes = frame.depth * CONTROL_FRAME_BYTES + 8 * frame.operand_slot(waiting.stack.len() as u32);
                f.insns[insn].op = Op::CallSelf { bytes };
                f.insns[insn].args.remove(1);
                let undefined = f.word(Value::UNDEF.0 as i64);
                let has_exited = f.make(Op::Compare(Cond::Eq), &[insn, undefined]);
                let exit = Exit::AfterCallee { descriptor: callee.descriptor };
                let guard =
                    f.make(Op::Guard { expect: false, refine: Type::NONE, exit, may_hoist: false }, &[has_exited]);
                f.insns[guard].state = state;
                f.blocks[block].insns.extend([insn, has_exited, guard]);
            }
            _ => f.blocks[block].insns.push(insn),
        }
    }
}
