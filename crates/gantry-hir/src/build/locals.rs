//! Local variables and environments, including what blocks run by unaudited code may do to them.

use super::{Builder, Link};
use crate::*;
use gantry_bytecode::{ENV_WORDS, Insn, IseqKind, Local, Opcode, Value, handler_tag};
use std::rc::Rc;

/// What an iseq, with the blocks and clauses inside it, does to locals.
#[derive(Default)]
pub(super) struct Captures {
    /// Its writes to locals outside it, with levels counted from its parent.
    outer_writes: Vec<Local>,
    /// It makes a block parameter a real Proc or assigns it, which the VM records in the environment.
    pub uses_block_param_slot: bool,
}

enum Home {
    /// By scope and index.
    Register(usize, usize),
    Env(Val),
}

impl Builder<'_> {
    pub(super) fn captures(&mut self, handle: Value) -> Rc<Captures> {
        if let Some(known) = self.captures.get(&handle) {
            return known.clone();
        }
        let iseq = self.vm.iseq(handle);
        let mut writes: Vec<Local> = iseq.insns.iter().filter_map(Insn::assigned_local).collect();
        let mut uses_block_param_slot =
            iseq.insns.iter().any(|insn| matches!(insn.opcode, Opcode::GetBlockParam | Opcode::SetBlockParam));
        for child in iseq.children() {
            let inner = self.captures(child);
            writes.extend(&inner.outer_writes);
            uses_block_param_slot |= inner.uses_block_param_slot;
        }
        let outward = |local: Local| Some(Local { level: local.level.checked_sub(1)?, ..local });
        let captures =
            Rc::new(Captures { outer_writes: writes.into_iter().filter_map(outward).collect(), uses_block_param_slot });
        self.captures.insert(handle, captures.clone());
        captures
    }

    fn lexical_chain_from(&self, index: usize) -> impl Iterator<Item = usize> + '_ {
        std::iter::successors(Some(index), |&index| match self.scopes[index].link {
            Link::Parent(parent) => Some(parent),
            Link::Dynamic | Link::Twin => None,
        })
    }

    /// The innermost scope and the inlined scopes that lexically enclose it.
    pub(super) fn lexical_chain(&self) -> impl Iterator<Item = usize> + '_ {
        self.lexical_chain_from(self.scopes.len() - 1)
    }

    /// The outermost of `lexical_chain`.
    pub(super) fn home_scope(&self) -> usize {
        self.lexical_chain().last().expect("the chain starts with the innermost scope")
    }

    fn register(&self, from: usize, local: Local) -> Option<(usize, usize)> {
        let index = self.lexical_chain_from(from).nth(local.level as usize)?;
        let locals = self.f.frames[self.scopes[index].frame].locals;
        (!self.scopes[index].is_in_memory).then(|| (index, (locals + ENV_WORDS - 1 - local.offset) as usize))
    }

    /// The environment pointer of a scope, plus `tag`.
    pub(super) fn env_of(&mut self, index: usize, tag: u8) -> Val {
        let frame = self.scopes[index].frame;
        if !self.scopes[index].is_in_memory {
            return self.f.floating(Op::StackAddress { offset: self.f.frames[frame].env_slot(), tag });
        }
        let env = self.emit(Op::FrameEnv(frame), &[]);
        if tag == 0 { env } else { self.int(IntOp::Or, env, tag.into()) }
    }

    /// A scope's block handler or tagged parent environment. Both change when its environment escapes.
    pub(super) fn link_of(&mut self, index: usize) -> Val {
        if !self.scopes[index].is_in_memory {
            return self.f.frames[self.scopes[index].frame].link;
        }
        let env = self.env_of(index, 0);
        self.emit(Op::Load(Field::Env(1)), &[env])
    }

    pub(super) fn untag_pointer(&mut self, pointer: Val) -> Val {
        self.int(IntOp::And, pointer, !(handler_tag::MASK as i64))
    }

    fn env_at(&mut self, level: u32) -> Val {
        let chain: Vec<usize> = self.lexical_chain().collect();
        if let Some(&index) = chain.get(level as usize) {
            return self.env_of(index, 0);
        }
        let mut link = self.link_of(chain[chain.len() - 1]);
        for _ in chain.len()..level as usize {
            let env = self.untag_pointer(link);
            link = self.emit(Op::Load(Field::Env(1)), &[env]);
        }
        self.untag_pointer(link)
    }

    fn home(&mut self, local: Local) -> Home {
        match self.register(self.scopes.len() - 1, local) {
            Some((scope, index)) => Home::Register(scope, index),
            None => Home::Env(self.env_at(local.level)),
        }
    }

    pub(super) fn read_local(&mut self, local: Local) -> Val {
        match self.home(local) {
            Home::Register(scope, index) => self.state.frames[scope].locals[index],
            Home::Env(env) => self.emit(Op::Load(Field::Env(local.offset)), &[env]),
        }
    }

    pub(super) fn write_local(&mut self, local: Local, value: Val) {
        match self.home(local) {
            Home::Register(scope, index) => self.state.frames[scope].locals[index] = value,
            Home::Env(env) => {
                self.emit(Op::Store(Field::Env(local.offset)), &[env, value]);
                self.emit(Op::EnvBarrier, &[env, value]);
            }
        }
    }

    /// The block of the method that the current code belongs to.
    pub(super) fn method_block(&mut self) -> Val {
        let home = self.home_scope();
        if self.scopes[home].iseq.kind == IseqKind::Method {
            return self.f.frames[self.scopes[home].frame].link;
        }
        let is_script = self.scopes[home].iseq.kind == IseqKind::Script;
        let env = if is_script { self.env_of(home, 0) } else { self.link_of(home) };
        self.helper(Helper::MethodBlock, &[env])
    }

    /// The block that the block parameter at `local` stands for, unless the parameter has a value of its own.
    pub(super) fn unmodified_block_param(&mut self, local: Local) -> Val {
        if let Some((scope, _)) = self.register(self.scopes.len() - 1, local) {
            return self.link_of(scope);
        }
        let env = self.env_at(local.level);
        let is_modified = self.has_flags(env, Field::Env(0), gantry_bytecode::frame_flags::MODIFIED_BLOCK_PARAM as i64);
        self.when(is_modified, |b| {
            let value = b.read_local(local);
            b.finish(0, &[value]);
        });
        self.emit(Op::Load(Field::Env(1)), &[env])
    }

    /// The locals held in registers that the literal blocks now being passed may assign.
    fn assigned_by_passed_blocks(&mut self) -> Vec<(usize, usize)> {
        let passed: Vec<_> =
            self.state.frames.iter().enumerate().filter_map(|(i, frame)| Some((i, frame.block?))).collect();
        passed.into_iter().flat_map(|(scope, block)| self.assigned_by(scope, block)).collect()
    }

    fn assigned_by(&mut self, scope: usize, block: Value) -> Vec<(usize, usize)> {
        self.captures(block).outer_writes.iter().filter_map(|&local| self.register(scope, local)).collect()
    }

    pub(super) fn assigned_in_loop<'i>(&mut self, body: impl Iterator<Item = &'i Insn>) -> Vec<(usize, usize)> {
        let (innermost, mut assigned) = (self.scopes.len() - 1, Vec::new());
        let mut may_run_blocks = false;
        for insn in body {
            assigned.extend(insn.assigned_local().and_then(|local| self.register(innermost, local)));
            assigned.extend(insn.block().map(|block| self.assigned_by(innermost, block)).unwrap_or_default());
            may_run_blocks |= insn.call.is_some() || insn.opcode == Opcode::InvokeBuiltin;
        }
        if may_run_blocks {
            assigned.extend(self.assigned_by_passed_blocks());
        }
        assigned
    }

    /// Follows a call that was given a block, and so may have run any that is being passed.
    pub(super) fn reload_assigned_locals(&mut self) {
        let mut assigned = self.assigned_by_passed_blocks();
        assigned.sort_unstable();
        assigned.dedup();
        for (scope, index) in assigned {
            let slot = self.f.frames[self.scopes[scope].frame].local_slot(index as u32);
            self.state.frames[scope].locals[index] = self.emit(Op::LoadSlot(slot), &[]);
        }
    }

    /// Asks a helper about the method entry or lexical scope that the VM would find for the current code.
    pub(super) fn search_frames(&mut self, helper: Helper) -> Val {
        let home = self.home_scope();
        let method = self.f.frames[self.scopes[home].frame].method;
        let is_nested = self.scopes[home].iseq.kind != IseqKind::Method;
        let (flags, link) =
            (self.f.frames[self.scopes[home].frame].flags, if is_nested { self.link_of(home) } else { self.word(0) });
        self.helper(helper, &[method, link, flags])
    }
}
