//! Turns frame states into writes to VM frames, and makes as few as it can.
//!
//! A frame is pushed by the first call that could see it and stays until it ends, because popping would lose `$~`. At
//! a join it is pushed on the other paths too if a later call needs it anyway. Otherwise it is left "possibly pushed",
//! so that a rare call costs the usual path nothing. A slot that already holds its value is not written again.

use crate::*;
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

/// What is known about the VM's frames at one point.
#[derive(Clone, Default, PartialEq, Eq)]
struct Memory {
    /// This many frames are pushed for sure, and up to this many may be.
    certain: u32,
    possible: u32,
    contents: FxHashMap<Place, Val>,
}

struct Placement<'a> {
    cfg: &'a Cfg,
    /// How many of the frames at a block's start a usual path from it pushes before they end.
    needed: SecondaryMap<Block, u32>,
    at_start: SecondaryMap<Block, Option<Memory>>,
    at_end: SecondaryMap<Block, Option<Memory>>,
}

pub(super) fn run(f: &mut Function) {
    let cfg = Cfg::new(f);
    remove_refinements(f, &cfg);
    let mut placement = Placement {
        cfg: &cfg,
        needed: find_needs(f, &cfg),
        at_start: SecondaryMap::new(),
        at_end: SecondaryMap::new(),
    };
    placement.solve(f, false);
    placement.push_on_edges(f);
    (placement.needed, placement.at_start, placement.at_end) = Default::default();
    placement.solve(f, true);
    for &block in &cfg.order {
        let mut memory = placement.at_start[block].take().expect("solved");
        for insn in std::mem::take(&mut f.blocks[block].insns) {
            rewrite(f, block, insn, &memory);
            step(f, insn, &mut memory, true);
            f.insns[insn].state = None;
        }
    }
}

/// Nothing moves any more, and a slot holds a value whatever is known about it.
fn remove_refinements(f: &mut Function, cfg: &Cfg) {
    for &block in &cfg.order {
        for insn in std::mem::take(&mut f.blocks[block].insns) {
            f.resolve_args(insn);
            let kinds = [0, 1].map(|index| f[insn].args.get(index).map(|&arg| f[arg].ty.kinds).unwrap_or_default());
            f.insns[insn].operand_kinds = kinds;
            if !matches!(f[insn].op, Op::Refine(_)) {
                f.blocks[block].insns.push(insn);
            }
        }
    }
    let origins: Vec<Operands> =
        f.insns.values().map(|insn| insn.args.iter().map(|&arg| f.origin(arg)).collect()).collect();
    for (insn, mut args) in f.insns.values_mut().zip(origins) {
        if matches!(insn.op, Op::Guard { .. }) {
            args.truncate(1);
            insn.ty = Type::NONE;
        }
        insn.args = args;
    }
}

fn find_needs(f: &Function, cfg: &Cfg) -> SecondaryMap<Block, u32> {
    let mut needed: SecondaryMap<Block, u32> = SecondaryMap::new();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in cfg.order.iter().rev().filter(|&&block| !f.blocks[block].is_cold) {
            let after = f.blocks[block].successors.iter().map(|&next| needed[next]).max().unwrap_or(0);
            let before = f.blocks[block].insns.iter().rev().fold(after, |depth, &insn| match f[insn].op {
                Op::Sync => u32::MAX,
                Op::Leave(frame) => depth.min(f.frames[frame].depth - 1),
                _ => depth,
            });
            changed |= std::mem::replace(&mut needed[block], before) != before;
        }
    }
    needed
}

impl Placement<'_> {
    fn solve(&mut self, f: &mut Function, tracks_contents: bool) {
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &self.cfg.order {
                let mut memory = self.join(f, block);
                if self.at_start[block].as_ref() == Some(&memory) {
                    continue;
                }
                self.at_start[block] = Some(memory.clone());
                for index in 0..f.blocks[block].insns.len() {
                    step(f, f.blocks[block].insns[index], &mut memory, tracks_contents);
                }
                self.at_end[block] = Some(memory);
                changed = true;
            }
        }
    }

    fn join(&self, f: &mut Function, block: Block) -> Memory {
        let incoming: Vec<(Block, &Memory)> =
            self.cfg.predecessors[block].iter().filter_map(|&from| Some((from, self.at_end[from].as_ref()?))).collect();
        if self.cfg.predecessors[block].len() <= 1 {
            let depth = u32::from(matches!(f.start, gantry_bytecode::Start::Resume { .. }));
            return incoming
                .first()
                .map_or(Memory { certain: depth, possible: depth, ..Memory::default() }, |only| only.1.clone());
        }
        let on_all = incoming.iter().map(|(_, memory)| memory.certain).min().unwrap_or(0);
        let usual =
            incoming.iter().filter(|(from, _)| !f.blocks[*from].is_cold).map(|(_, memory)| memory.certain).max();
        let certain = on_all.max(usual.unwrap_or(0).min(self.needed[block]));
        let possible = incoming.iter().map(|(_, memory)| memory.possible).fold(certain, u32::max);

        let mut contents = incoming[0].1.contents.clone();
        contents.retain(|place, value| incoming.iter().all(|(_, memory)| memory.contents.get(place) == Some(value)));
        if !incoming[0].1.contents.is_empty() {
            let state = f.blocks[block].entry_state.expect("a join has an entry state");
            for (place, value) in
                f.chain(state).into_iter().take(certain as usize).flat_map(|state| body(f, state)).collect::<Vec<_>>()
            {
                let Some(index) = f.blocks[block].params.iter().position(|&param| param == value) else { continue };
                let holds_argument = |&(from, memory): &(Block, &Memory)| {
                    memory.contents.get(&place) == f[f.terminator(from)].args.get(index)
                };
                if incoming.iter().all(holds_argument) {
                    contents.insert(place, value);
                }
            }
        }
        // Knowledge only ever shrinks, which makes the iteration end.
        if let Some(earlier) = &self.at_start[block] {
            contents.retain(|place, value| earlier.contents.get(place) == Some(value));
        }
        Memory { certain, possible, contents }
    }

    fn push_on_edges(&self, f: &mut Function) {
        for &block in &self.cfg.order {
            let certain = |memory: &Option<Memory>| memory.as_ref().expect("solved").certain;
            let wanted = certain(&self.at_start[block]);
            for &from in self.cfg.predecessors[block].iter().filter(|&&from| certain(&self.at_end[from]) < wanted) {
                let (state, sync) = (f.state_on_edge(from, block), f.make(Op::Sync, &[]));
                f.insns[sync].state = Some(f.chain(state)[wanted as usize - 1]);
                f.insert_before_terminator(from, sync);
            }
        }
    }
}

fn control(frame: &Frame, word: Control) -> Place {
    Place::Control { depth: frame.depth as u16, word }
}

/// What is written once, when the frame is pushed.
fn header(f: &mut Function, state: StateId) -> Vec<(Place, Val)> {
    let state = f.states[state].clone();
    let frame = f.frames[state.frame].clone();
    let (env, zero) = (frame.env_slot(), f.word(0));
    let mut stores = vec![
        (Place::Stack(env - 2), frame.method),
        (Place::Stack(env - 1), frame.link),
        (Place::Stack(env), frame.flags),
        (control(&frame, Control::Iseq), f.word(frame.iseq.0 as i64)),
        (control(&frame, Control::Env), f.floating(Op::StackAddress { offset: env, tag: 0 })),
        (control(&frame, Control::JitReturn), zero),
    ];
    stores.extend(state.block.is_none().then_some((control(&frame, Control::BlockCode), zero)));
    stores.extend(frame.has_receiver_slot.then_some((Place::Stack(frame.base), state.receiver)));
    stores.extend(
        frame.block_param.map(|index| (Place::Stack(frame.local_slot(index)), f.constant(gantry_bytecode::Value::NIL))),
    );
    stores
}

fn body(f: &mut Function, state: StateId) -> Vec<(Place, Val)> {
    let (pc, block, frame) = (f.states[state].pc, f.states[state].block, f.states[state].frame);
    let pc = f.word((f.frames[frame].code_address + 8 * u64::from(pc)) as i64);
    let sp = f.floating(Op::StackAddress { offset: top(f, state), tag: 0 });
    let block = block.map(|block| f.word(block.0 as i64));
    let (state, frame) = (&f.states[state], &f.frames[frame]);
    let locals = (0..).zip(&state.locals).filter(|&(index, _)| Some(index) != frame.block_param);
    let locals = locals.map(|(index, &value)| (Place::Stack(frame.local_slot(index)), value));
    let operands = (0..).zip(&state.stack).map(|(index, &value)| (Place::Stack(frame.operand_slot(index)), value));
    let words = [
        (Control::Pc, Some(pc)),
        (Control::Sp, Some(sp)),
        (Control::Receiver, Some(state.receiver)),
        (Control::BlockCode, block),
    ];
    words
        .into_iter()
        .filter_map(|(word, value)| Some((control(frame, word), value?)))
        .chain(locals)
        .chain(operands)
        .collect()
}

fn top(f: &Function, state: StateId) -> u32 {
    f.frames[f.states[state].frame].operand_slot(f.states[state].stack.len() as u32)
}

fn forget_from(memory: &mut Memory, depth: u32, slot: u32) {
    memory.contents.retain(|place, _| match *place {
        Place::Stack(index) => index < slot,
        Place::Control { depth: own, .. } => u32::from(own) < depth,
    });
}

fn step(f: &mut Function, insn: Val, memory: &mut Memory, tracks_contents: bool) {
    match (f[insn].op, f[insn].state) {
        (Op::Sync, Some(state)) => {
            let depth = f.depth(state);
            (memory.certain, memory.possible) = (memory.certain.max(depth), memory.possible.max(depth));
            if tracks_contents {
                f.chain(state).into_iter().for_each(|state| memory.contents.extend(body(f, state)));
                forget_from(memory, depth + 1, top(f, state));
            }
        }
        (Op::Consumed { frame, height }, _) => {
            let frame = &f.frames[frame];
            forget_from(memory, frame.depth + 1, frame.operand_slot(height));
            memory.contents.remove(&control(frame, Control::Sp));
        }
        (Op::Leave(frame), _) => {
            let frame = &f.frames[frame];
            (memory.certain, memory.possible) =
                (memory.certain.min(frame.depth - 1), memory.possible.min(frame.depth - 1));
            forget_from(memory, frame.depth, frame.base);
        }
        (Op::LoadSlot(slot), _) if tracks_contents => {
            memory.contents.insert(Place::Stack(slot), insn);
        }
        (Op::FrameSelf, _) if tracks_contents => {
            memory.contents.insert(Place::Control { depth: 1, word: Control::Receiver }, insn);
        }
        _ => {}
    }
}

fn plan(f: &mut Function, state: StateId, memory: &Memory) -> Plan {
    let mut writes = Vec::new();
    for (state, depth) in f.chain(state).into_iter().zip(1..) {
        if depth > memory.certain {
            writes
                .push(Writes { unless_pushed: (depth <= memory.possible).then_some(depth), stores: header(f, state) });
        }
        let mut stores = body(f, state);
        stores.retain(|(place, value)| memory.contents.get(place) != Some(value));
        writes.extend((!stores.is_empty()).then_some(Writes { unless_pushed: None, stores }));
    }
    let innermost = &f.frames[f.states[state].frame];
    let limit = innermost.operand_slot(innermost.stack_max);
    Plan { writes, depth: f.depth(state), pushes: f.depth(state) > memory.certain, limit }
}

/// Appends to `block` what replaces `insn`.
fn rewrite(f: &mut Function, block: Block, insn: Val, memory: &Memory) {
    if matches!(f[insn].op, Op::Consumed { .. }) {
        return;
    }
    if let Op::Leave(frame) = f[insn].op {
        let depth = f.frames[frame].depth;
        let pop = (depth <= memory.possible)
            .then(|| f.make(Op::PopFrames { depth, are_pushed: depth <= memory.certain }, &[]));
        return f.blocks[block].insns.extend(pop);
    }
    if let Some(state) = f[insn].state {
        let plan = plan(f, state, memory);
        let counts = f.counters.map_or(Vec::new(), |counters| match f[insn].op {
            Op::Sync => vec![
                (counters.frame_pushes, plan.depth.saturating_sub(memory.certain)),
                (counters.frame_writes, plan.values().count() as u32),
            ],
            _ => vec![(counters.guards, 1)],
        });
        for (address, amount) in counts.into_iter().filter(|&(_, amount)| amount > 0) {
            let count = f.make(Op::Count { address, amount }, &[]);
            f.blocks[block].insns.push(count);
        }
        f.insns[insn].plan = Some(f.plans.push(plan));
    }
    f.blocks[block].insns.push(insn);
}
