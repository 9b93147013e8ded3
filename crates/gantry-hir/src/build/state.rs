//! The abstract interpreter state, and how paths through it split and join.

use super::Builder;
use crate::*;
use gantry_bytecode::Value;
use smallvec::SmallVec;

#[derive(Clone, Default)]
pub(super) struct State {
    /// One for each scope. They hold unrefined values, and their `caller` is unset.
    pub frames: Vec<FrameState>,
    /// The best known refinement of a value.
    pub facts: Vec<(Val, Val)>,
    /// Allocations that nothing has used yet, so their contents are still their operands.
    pub fresh: SmallVec<[Val; 4]>,
}

impl State {
    pub fn view(&self, value: Val) -> Val {
        self.facts.iter().rev().find(|&&(original, _)| original == value).map_or(value, |&(_, refined)| refined)
    }

    fn values(&self) -> impl Iterator<Item = Val> + '_ {
        self.frames.iter().flat_map(FrameState::values)
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut Val> {
        self.frames.iter_mut().flat_map(FrameState::values_mut)
    }
}

/// An unterminated block, and the state at its end.
pub(super) struct Edge {
    pub block: Block,
    pub state: State,
}

impl Builder<'_> {
    pub(super) fn top(&self) -> &FrameState {
        self.state.frames.last().expect("a running path has a frame")
    }

    pub(super) fn top_mut(&mut self) -> &mut FrameState {
        self.state.frames.last_mut().expect("a running path has a frame")
    }

    pub(super) fn peek(&self, depth: usize) -> Val {
        self.operands(depth + 1)[0]
    }

    pub(super) fn operands(&self, count: usize) -> &[Val] {
        let stack = &self.top().stack;
        &stack[stack.len() - count..]
    }

    pub(super) fn pop(&mut self, count: usize) {
        let stack = &mut self.top_mut().stack;
        stack.truncate(stack.len() - count);
    }

    pub(super) fn push(&mut self, value: Val) {
        let original = self.adopt(value);
        self.top_mut().stack.push(original);
    }

    /// The unrefined value, with the refinement kept as a fact.
    pub(super) fn adopt(&mut self, value: Val) -> Val {
        let original = self.f.origin(value);
        if original != value && self.state.view(original) < value {
            self.state.facts.push((original, value));
        }
        original
    }

    pub(super) fn snapshot(&mut self) -> StateId {
        let mut caller = None;
        for (frame, scope) in self.state.frames.iter_mut().zip(&self.scopes) {
            frame.caller = caller;
            let latest = self.snapshots.get(&scope.frame).filter(|&&latest| self.f.states[latest] == *frame);
            let state = latest.copied().unwrap_or_else(|| self.f.states.push(frame.clone()));
            self.snapshots.insert(scope.frame, state);
            caller = Some(state);
        }
        caller.expect("a running path has a frame")
    }

    /// Stops the current path. Nothing may be emitted until another is resumed.
    pub(super) fn suspend(&mut self) -> Edge {
        Edge { block: self.block, state: std::mem::take(&mut self.state) }
    }

    pub(super) fn resume(&mut self, edge: Edge) {
        (self.block, self.state) = (edge.block, edge.state);
    }

    pub(super) fn is_running(&self) -> bool {
        !self.state.frames.is_empty()
    }

    pub(super) fn new_block(&mut self, is_cold: bool) -> Block {
        self.f.blocks.push(BlockData { is_cold, ..BlockData::default() })
    }

    pub(super) fn is_cold(&self) -> bool {
        self.f.blocks[self.block].is_cold
    }

    pub(super) fn terminate(&mut self, op: Op, args: &[Val], successors: &[Block]) -> Val {
        let terminator = self.f.make(op, args);
        let block = &mut self.f.blocks[self.block];
        block.insns.push(terminator);
        block.successors = successors.into();
        terminator
    }

    /// Ends the current path, and gives the paths on which `condition` holds and does not, as far as they can happen.
    pub(super) fn fork(&mut self, condition: Val) -> [Option<Edge>; 2] {
        if let Some(truth) = self.f.as_bool(condition) {
            let edge = Some(self.suspend());
            return if truth { [edge, None] } else { [None, edge] };
        }
        let blocks = [self.new_block(self.is_cold()), self.new_block(self.is_cold())];
        self.terminate(Op::Branch, &[condition], &blocks);
        let state = self.suspend().state;
        [Some(Edge { block: blocks[0], state: state.clone() }), Some(Edge { block: blocks[1], state })]
    }

    /// Runs `body`, which must end its path, where `condition` holds. Returns whether the other path goes on.
    pub(super) fn when(&mut self, condition: Val, body: impl FnOnce(&mut Self)) -> bool {
        let [holds, fails] = self.fork(condition);
        if let Some(edge) = holds {
            self.resume(edge);
            body(self);
        }
        fails.map(|edge| self.resume(edge)).is_some()
    }

    /// Resumes the union of `edges`, which are all at the same point of the program. False if there are none.
    pub(super) fn join(&mut self, mut edges: Vec<Edge>) -> bool {
        if edges.len() <= 1 {
            return edges.pop().map(|edge| self.resume(edge)).is_some();
        }
        let block = self.new_block(edges.iter().all(|edge| self.f.blocks[edge.block].is_cold));
        let columns: Vec<Vec<Val>> = edges.iter().map(|edge| edge.state.values().collect()).collect();
        let mut joined = State { frames: edges[0].state.frames.clone(), ..State::default() };
        let mut rows: Vec<SmallVec<[Val; 4]>> = Vec::new();
        let mut shared = Vec::new();
        for (slot, value) in joined.values_mut().enumerate() {
            if columns.iter().all(|column| column[slot] == *value) {
                shared.push(*value);
                continue;
            }
            let row: SmallVec<_> =
                edges.iter().zip(&columns).map(|(edge, column)| edge.state.view(column[slot])).collect();
            let index = rows.iter().position(|seen| *seen == row).unwrap_or_else(|| {
                let ty = row.iter().fold(Type::EMPTY, |ty, &arg| ty.union(self.f[arg].ty));
                let param = self.f.make_typed(Op::Param, &[], ty);
                self.f.blocks[block].params.push(param);
                rows.push(row);
                rows.len() - 1
            });
            *value = self.f.blocks[block].params[index];
        }
        // An allocation that has gone into a parameter has two names, so it can no longer be changed by renaming.
        let is_fresh = |value: &Val| edges.iter().all(|edge| edge.state.fresh.contains(value));
        let is_merged = |value: Val| rows.iter().flatten().any(|&arg| self.f.origin(arg) == value);
        joined.fresh =
            edges[0].state.fresh.iter().copied().filter(|value| is_fresh(value) && !is_merged(*value)).collect();
        for (index, edge) in edges.iter().enumerate() {
            self.block = edge.block;
            let args: Vec<Val> = rows.iter().map(|row| row[index]).collect();
            self.terminate(Op::Jump, &args, &[block]);
        }
        self.resume(Edge { block, state: joined });
        self.f.blocks[block].entry_state = Some(self.snapshot());
        shared.sort_unstable();
        shared.dedup();
        shared.into_iter().for_each(|value| self.join_facts(value, &edges));
        true
    }

    fn join_facts(&mut self, value: Val, edges: &[Edge]) {
        let views = || edges.iter().map(|edge| edge.state.view(value));
        let first = edges[0].state.view(value);
        if views().all(|view| view == first) {
            self.adopt(first);
            return;
        }
        let is_common =
            |fact: &&(Val, Val)| fact.0 == value && edges.iter().all(|edge| edge.state.facts.contains(fact));
        if let Some(&fact) = edges[0].state.facts.iter().rev().find(is_common) {
            self.state.facts.push(fact);
        }
        let ty = views().fold(Type::EMPTY, |ty, view| ty.union(self.f[view].ty));
        self.refine(value, ty);
    }

    /// Starts a loop, in which the locals `assigned`, by scope and index, and the operands may change.
    pub(super) fn open_loop(&mut self, assigned: &[(usize, usize)]) -> Block {
        let header = self.new_block(self.is_cold());
        let mut inside = State { fresh: SmallVec::new(), ..self.state.clone() };
        let mut args = Vec::new();
        let innermost = inside.frames.len() - 1;
        for (scope, frame) in inside.frames.iter_mut().enumerate() {
            let locals = frame.locals.iter_mut().enumerate().filter(|(local, _)| assigned.contains(&(scope, *local)));
            let operands = frame.stack.iter_mut().filter(|_| scope == innermost);
            for value in locals.map(|(_, value)| value).chain(operands) {
                args.push(self.state.view(*value));
                *value = self.f.make(Op::Param, &[]);
                self.f.blocks[header].params.push(*value);
            }
        }
        self.terminate(Op::Jump, &args, &[header]);
        self.resume(Edge { block: header, state: inside });
        self.f.blocks[header].entry_state = Some(self.snapshot());
        header
    }

    pub(super) fn close_loop(&mut self, header: Block) {
        let data = &self.f.blocks[header];
        let states = self.f.chain(data.entry_state.expect("a loop header has an entry state"));
        let at_header = states.into_iter().flat_map(|state| self.f.states[state].values());
        let changed = at_header.zip(self.state.values()).filter(|(before, _)| data.params.contains(before));
        let args: Vec<Val> = changed.map(|(_, value)| self.state.view(value)).collect();
        self.terminate(Op::Jump, &args, &[header]);
        self.suspend();
    }

    /// The elements of an Array that nothing has used since it was made.
    pub(super) fn fresh_elements(&self, array: Val) -> Option<Vec<Val>> {
        self.fresh_insn(array).filter(|insn| insn.op == Op::NewArray).map(|insn| insn.args.to_vec())
    }

    pub(super) fn fresh_pairs(&self, hash: Val) -> Option<Vec<(Value, Val)>> {
        let pairs = self.fresh_insn(hash).filter(|insn| matches!(insn.op, Op::NewHash { .. }))?.args.chunks(2);
        pairs.map(|pair| Some((self.f.as_const(pair[0])?, pair[1]))).collect()
    }

    /// For code that only reads `value`: the literal, if it is an unused copy of one, which then need not be made.
    pub(super) fn read_only(&self, value: Val) -> Val {
        self.fresh_insn(value).filter(|insn| matches!(insn.op, Op::NewString { .. })).map_or(value, |insn| insn.args[0])
    }

    pub(super) fn fresh_insn(&self, value: Val) -> Option<&Insn> {
        let value = self.f.origin(value);
        self.state.fresh.contains(&value).then(|| &self.f[value])
    }

    /// Changes a fresh allocation by making another and renaming all references. The first becomes dead.
    pub(super) fn reallocate(&mut self, old: Val, op: Op, contents: &[Val]) -> Val {
        let old = self.f.origin(old);
        let new = self.emit(op, contents);
        self.f.insns[new].ty = self.f[old].ty;
        self.state.fresh.retain(|value| *value != old);
        self.state.fresh.push(new);
        self.state.values_mut().filter(|value| **value == old).for_each(|value| *value = new);
        new
    }
}
