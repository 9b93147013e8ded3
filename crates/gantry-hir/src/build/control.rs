//! Jumps, branches, loops, and leaving a frame.

use super::{Builder, Edge, Flow};
use crate::*;
use gantry_bytecode::{Core, Insn, Kinds, Opcode};
use gantry_stats::ExitReason;
use std::collections::BTreeMap;
use std::rc::Rc;

impl Builder<'_> {
    /// Translates the innermost frame's code from the current path on, and ends every path.
    pub(super) fn translate_body(&mut self, flow: Flow) {
        let (flow, iseq) = (Rc::new(flow), self.scope().iseq.clone());
        let entry = self.suspend();
        self.scope_mut().flow = Some(flow.clone());
        self.scope_mut().waiting.insert(0, vec![entry]);
        for node in 0..flow.node_count() {
            let (edges, insns) = (self.scope_mut().waiting.remove(&node), flow.insns(node));
            (self.scope_mut().node, self.scope_mut().insn) = (node, insns.start);
            if !self.join(edges.unwrap_or_default()) {
                continue;
            }
            if let Some(body) = flow.loop_insns(node) {
                self.start_loop(body.map(|index| &iseq.insns[index]));
            }
            for index in insns.clone() {
                if self.is_running() {
                    self.scope_mut().insn = index;
                    self.top_mut().pc = iseq.insns[index].pc;
                    self.size += 1;
                    self.scope_mut().size += 1;
                    self.translate(&iseq.insns[index]);
                }
            }
            if self.is_running() {
                self.go_to(iseq.insns[insns.end - 1].next_pc());
            }
        }
    }

    fn start_loop<'i>(&mut self, body: impl Iterator<Item = &'i Insn>) {
        let assigned = self.assigned_in_loop(body);
        let header = self.open_loop(&assigned);
        let exit = Exit::Failed { reason: ExitReason::LoopEntry, site: self.site() };
        self.f.blocks[header].entry_exit = Some(exit).filter(|_| !self.has_failed(ExitReason::LoopEntry));
        let node = self.scope().node;
        self.scope_mut().headers.insert(node, header);
    }

    pub(super) fn is_in_loop(&self) -> bool {
        self.scopes.iter().any(|scope| scope.flow.as_ref().is_some_and(|flow| flow.is_in_loop(scope.node)))
    }

    /// Ends the path by going on at `pc`.
    pub(super) fn go_to(&mut self, pc: u32) {
        self.top_mut().pc = pc;
        let scope = self.scope();
        let node = scope.flow.as_ref().expect("only bodies jump").successor(scope.node, pc);
        if node <= scope.node {
            return self.close_loop(scope.headers[&node]);
        }
        let edge = self.suspend();
        self.scope_mut().waiting.entry(node).or_default().push(edge);
    }

    /// An interrupt is left to the interpreter, which finds it when it runs the same jump.
    pub(super) fn check_interrupts(&mut self) {
        let is_interrupted = self.emit(Op::IsInterrupted, &[]);
        self.guard(is_interrupted, false, ExitReason::Interrupt, None);
    }

    pub(super) fn jump(&mut self, insn: &Insn, pops: usize) {
        let target = insn.target().expect("a jump has a target");
        if target <= insn.pc {
            self.check_interrupts();
        }
        self.pop(pops);
        self.go_to(target);
    }

    pub(super) fn branch(&mut self, insn: &Insn) {
        let value = self.peek(0);
        let tested = if insn.opcode == Opcode::BranchNil { Kinds::NIL } else { Kinds::TRUTHY };
        let condition = self.is_kind(value, tested);
        for (edge, holds) in self.fork(condition).into_iter().zip([true, false]) {
            let Some(edge) = edge else { continue };
            self.resume(edge);
            if self.state.frames.iter().flat_map(FrameState::values).filter(|&held| held == value).count() > 1 {
                self.refine(value, Type::of(if holds { tested } else { Kinds::ANY - tested }));
            }
            if holds != (insn.opcode == Opcode::BranchUnless) {
                // An exit at the jump only needs something that takes the same branch again.
                if tested == Kinds::TRUTHY {
                    self.pop(1);
                    let outcome = self.constant(gantry_bytecode::Value::boolean(holds));
                    self.push(outcome);
                }
                self.jump(insn, 1);
            } else {
                self.pop(1);
                self.go_to(insn.next_pc());
            }
        }
    }

    /// Keys that the table cannot decide fall through to the `===` tests that follow it.
    pub(super) fn case_dispatch(&mut self, insn: &Insn) {
        let key = self.peek(0);
        self.pop(1);
        if !self.vm.operator_is_intact(insn, Core::Integer) {
            return;
        }
        let table = self.vm.case_table(insn.value(0));
        let target = |offset: u32| insn.next_pc().wrapping_add(offset);
        let otherwise = insn.target().expect("a case has an else");
        let kinds = table.iter().fold(Kinds::empty(), |kinds, &(key, _)| kinds | self.vm.embed(key).0);
        if !kinds.within(Kinds::IDENTITY_KEY) {
            let handle = self.constant(insn.value(0));
            let offset = self.helper(Helper::CaseOffset, &[handle, key]);
            let cases = table.iter().map(|&(_, offset)| (i64::from(offset), target(offset)));
            return self.switch(offset, cases.chain([(-1, insn.next_pc())]).collect(), otherwise);
        }
        let is_dense = kinds == Kinds::FIXNUM;
        let decided = if is_dense { Kinds::FIXNUM } else { Kinds::IDENTITY_KEY };
        let is_decided = self.is_kind(key, decided);
        self.when(is_decided, |b| {
            b.refine(key, Type::of(decided));
            let selector = if is_dense { b.emit(Op::Untag, &[key]) } else { key };
            let cases = table.iter().map(|&(key, offset)| (key.0 as i64 >> u32::from(is_dense), target(offset)));
            b.switch(selector, cases.collect(), otherwise);
        });
    }

    fn switch(&mut self, selector: Val, cases: BTreeMap<i64, u32>, otherwise: u32) {
        if let Some(bits) = self.f.as_const(selector).map(|value| value.0 as i64).or(self.f.as_integer(selector)) {
            return self.go_to(cases.get(&bits).copied().unwrap_or(otherwise));
        }
        let mut by_target: BTreeMap<u32, Vec<i64>> = BTreeMap::new();
        cases.into_iter().for_each(|(case, pc)| by_target.entry(pc).or_default().push(case));
        let arms: Vec<_> = by_target.into_iter().chain([(otherwise, Vec::new())]).collect();
        let blocks: Vec<Block> = arms.iter().map(|_| self.new_block(self.is_cold())).collect();
        self.state.fresh.retain(|value| *value != selector);
        self.terminate(Op::Switch, &[selector], &blocks);
        let state = self.suspend().state;
        for (block, (pc, cases)) in blocks.into_iter().zip(arms) {
            self.f.blocks[block].cases = cases;
            self.resume(Edge { block, state: state.clone() });
            self.go_to(pc);
        }
    }

    /// Ends the frames from scope `index` inwards, and with them the instruction that the frame outside is running.
    pub(super) fn leave(&mut self, index: usize, result: Val) {
        self.emit(Op::Leave(self.scopes[index].frame), &[]);
        if index == 0 {
            self.terminate(Op::Return, &[result], &[]);
            self.suspend();
            return;
        }
        self.state.frames.truncate(index);
        self.top_mut().block = None;
        self.push(result);
        let edge = self.suspend();
        self.scopes[index - 1].finished.push(edge);
    }
}
