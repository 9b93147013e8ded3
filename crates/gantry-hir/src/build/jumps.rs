//! `break` and `return` from inlined blocks, with the `ensure` clauses on their way.

use super::frames::{Binding, Invocation};
use super::{Builder, Flow, Link, Scope};
use crate::*;
use gantry_bytecode::{CatchEntry, CatchKind, Insn, IseqKind, Value, frame_flags, handler_tag};

const THROW_AGAIN: u64 = 0;
const THROW_RETURN: u64 = 1;
const THROW_BREAK: u64 = 2;
/// In bytecode instructions, of all the clauses that one jump runs.
const MAX_CLAUSE_SIZE: usize = 80;

/// A `break` or `return` that is under way.
#[derive(Clone)]
pub(super) struct Jump {
    /// The outermost scope that it ends.
    target: usize,
    value: Val,
    /// The VM's record of it, with which the interpreter can go on from inside a clause.
    record: Val,
    /// The clauses still to run, each with its scope, last first.
    clauses: Vec<(usize, CatchEntry)>,
}

impl Builder<'_> {
    pub(super) fn throw(&mut self, insn: &Insn) {
        let under_way = self.scope().jump.clone().filter(|_| insn.operands[0] == THROW_AGAIN);
        if let Some(jump) = under_way.or_else(|| self.start_jump(insn)) {
            return self.continue_jump(jump);
        }
        self.interpret_in_place(1, 0);
        self.terminate(Op::Unreachable, &[], &[]);
        self.suspend();
    }

    /// The scope that a `break` or `return` ends, if it is known.
    fn jump_target(&self, insn: &Insn) -> Option<usize> {
        let scope = self.scope();
        match (insn.operands[0], scope.link) {
            _ if scope.iseq.kind != IseqKind::Block => None,
            (THROW_BREAK | THROW_RETURN, _) if scope.is_lambda => Some(self.scopes.len() - 1),
            (THROW_BREAK, Link::Parent(parent)) => {
                let resumes_at = self.state.frames[parent].pc;
                let mut entries = self.scopes[parent].iseq.catch_table.iter();
                let entry = entries
                    .find(|e| e.kind == CatchKind::Break && e.iseq == scope.iseq.handle && e.covers(resumes_at))?;
                (entry.continuation == resumes_at).then_some(parent + 1)
            }
            (THROW_RETURN, Link::Parent(_)) => {
                let home = self.lexical_chain().last()?;
                (self.scopes[home].is_lambda || self.scopes[home].iseq.kind == IseqKind::Method).then_some(home)
            }
            _ => None,
        }
    }

    /// The `ensure` clauses that run if the scopes from `target` inwards end now, in that order.
    fn clauses_up_to(&self, target: usize) -> Vec<(usize, CatchEntry)> {
        let clauses_of = |index: usize| {
            let pc = if index + 1 == self.scopes.len() { self.insn().next_pc() } else { self.state.frames[index].pc };
            let table = &self.scopes[index].iseq.catch_table;
            let around = |pc| table.iter().find(|entry| entry.kind == CatchKind::Ensure && entry.covers(pc));
            let nested = std::iter::successors(around(pc), move |inner| around(inner.continuation));
            nested.take(MAX_CLAUSE_SIZE).map(move |entry| (index, entry.clone()))
        };
        (target..self.scopes.len()).rev().flat_map(clauses_of).collect()
    }

    fn is_plain_twin(&self, index: usize) -> bool {
        matches!(self.scopes[index].link, Link::Twin) && !self.scopes[index].is_in_memory
    }

    fn can_inline_clauses(&self, target: usize, clauses: &[&(usize, CatchEntry)]) -> bool {
        let bodies: Vec<_> = clauses.iter().map(|(_, entry)| self.vm.iseq(entry.iseq)).collect();
        // Nothing would keep the Proc of such a frame alive on this path.
        let has_proc = |scope: &Scope| scope.iseq.kind == IseqKind::Block && matches!(scope.link, Link::Dynamic);
        self.may_inline()
            && !self.scopes[target.max(1)..].iter().any(has_proc)
            && bodies.iter().map(|body| body.insns.len()).sum::<usize>() <= MAX_CLAUSE_SIZE
            && bodies.iter().all(|body| !body.is_traced && self.has_run(body) && Flow::new(self.vm, body, 0).is_some())
    }

    /// `None`, with nothing emitted, if only the VM can make the jump.
    fn start_jump(&mut self, insn: &Insn) -> Option<Jump> {
        let (target, value) = (self.jump_target(insn)?, self.peek(0));
        let mut clauses = self.clauses_up_to(target);
        let with_frames: Vec<_> = clauses.iter().filter(|&&(index, _)| !self.is_plain_twin(index)).collect();
        let mut record = self.nil();
        if !with_frames.is_empty() {
            self.can_inline_clauses(target, &with_frames).then(|| self.before_allocating())?;
            let is_break = insn.operands[0] == THROW_BREAK && !self.scope().is_lambda;
            let (catcher, kind) = if is_break { (target - 1, THROW_BREAK) } else { (target, THROW_RETURN) };
            let handler = self.f.floating(Op::BlockHandler { frame: self.scopes[catcher].frame, iseq: Value::FALSE });
            let args = [value, handler, self.word(kind)];
            record = self.helper(Helper::JumpRecord, &args);
        }
        clauses.reverse();
        Some(Jump { target, value, record, clauses })
    }

    fn continue_jump(&mut self, mut jump: Jump) {
        while let Some((index, entry)) = jump.clauses.pop() {
            if !self.is_plain_twin(index) {
                return self.run_clause(index, &entry, jump);
            }
            self.end_hash_iteration(index);
        }
        self.leave(jump.target, jump.value);
    }

    /// Ends the frames inside scope `index`, and translates its clause in their place.
    fn run_clause(&mut self, index: usize, entry: &CatchEntry, jump: Jump) {
        let inner = self.scopes.split_off(index + 1);
        inner.first().map(|scope| self.emit(Op::Leave(scope.frame), &[]));
        self.state.frames.truncate(index + 1);
        let (iseq, nil) = (self.vm.iseq(entry.iseq), self.nil());
        let owner = self.top_mut();
        (owner.pc, owner.block) = (entry.continuation, None);
        owner.stack.resize(entry.stack_height as usize, nil);
        let flow = Flow::new(self.vm, &iseq, 0).expect("the jump has checked its clauses");
        let env = self.env_of(index, handler_tag::ISEQ as u8);
        let invocation = self.block_invocation(entry.iseq, self.top().receiver, env, frame_flags::CLAUSE);
        let binding = Binding { pc: 0, params: vec![jump.record], forwarded: None };
        self.in_frame(&Invocation { link: Link::Parent(index), ..invocation }, binding, |b| {
            b.scope_mut().jump = Some(jump);
            b.translate_body(flow);
        });
        self.scopes.extend(inner);
    }
}
