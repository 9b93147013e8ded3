//! Removes what nothing uses. Once frames are placed, that includes allocations which only exits need: they make the
//! object themselves.

use super::clean_cfg::remove_param;
use crate::*;
use cranelift_entity::{EntitySet, SecondaryMap};

#[derive(Default)]
struct Liveness {
    live: EntitySet<Val>,
    live_states: EntitySet<StateId>,
    remade: EntitySet<Val>,
    pending: Vec<Val>,
}

impl Liveness {
    fn mark(&mut self, value: Val) {
        if self.live.insert(value) {
            self.pending.push(value);
        }
    }

    fn mark_state(&mut self, f: &Function, state: StateId) {
        for state in f.chain(state) {
            if self.live_states.insert(state) {
                let frame = &f.frames[f.states[state].frame];
                f.states[state]
                    .values()
                    .chain([frame.method, frame.link, frame.flags])
                    .for_each(|value| self.mark(value));
            }
        }
    }

    fn mark_for_exit(&mut self, f: &Function, value: Val) {
        if !f[value].op.is_allocation() && !f[value].op.is_box() {
            self.mark(value);
        } else if self.remade.insert(value) {
            f[value].args.iter().for_each(|&part| self.mark_for_exit(f, part));
        }
    }
}

fn is_needless(f: &Function, insn: Val) -> bool {
    matches!(f[insn].op, Op::Barrier | Op::EnvBarrier) && f[f[insn].args[1]].ty.is(gantry_bytecode::Kinds::IMMEDIATE)
}

pub(super) fn run(f: &mut Function) {
    let cfg = Cfg::new(f);
    let are_frames_placed = !f.plans.is_empty();
    let mut homes: SecondaryMap<Val, Option<(Block, usize)>> = SecondaryMap::new();
    let mut liveness = Liveness::default();
    for &block in &cfg.order {
        let data = &f.blocks[block];
        data.params.iter().enumerate().for_each(|(index, &param)| homes[param] = Some((block, index)));
        for &insn in data.insns.iter().filter(|&&insn| f[insn].op != Op::Jump && !is_needless(f, insn)) {
            // Until frames are placed, a load also tells that the slot may have changed.
            let is_load = matches!(f[insn].op, Op::LoadSlot(_));
            if !(f[insn].op.effects().is_removable || is_load && are_frames_placed) {
                liveness.mark(insn);
            }
        }
        if let Some(state) = data.entry_state.filter(|_| !are_frames_placed && cfg.predecessors[block].len() > 1) {
            liveness.mark_state(f, state);
        }
    }
    while let Some(value) = liveness.pending.pop() {
        let insn = &f[value];
        insn.args.iter().for_each(|&arg| liveness.mark(arg));
        insn.state.into_iter().for_each(|state| liveness.mark_state(f, state));
        for used in insn.plan.into_iter().flat_map(|plan| f.plans[plan].values()) {
            if insn.op == Op::Sync { liveness.mark(used) } else { liveness.mark_for_exit(f, used) }
        }
        if let Some((block, index)) = homes[value] {
            cfg.predecessors[block].iter().for_each(|&from| liveness.mark(f[f.terminator(from)].args[index]));
        }
    }
    for &block in &cfg.order {
        let jumps: Vec<Val> = cfg.predecessors[block].iter().map(|&from| f.terminator(from)).collect();
        for index in (0..f.blocks[block].params.len()).rev() {
            if !liveness.live.contains(f.blocks[block].params[index]) {
                remove_param(f, &jumps, block, index);
            }
        }
        f.blocks[block].insns.retain(|&insn| liveness.live.contains(insn) || f.insns[insn].op == Op::Jump);
    }
}
