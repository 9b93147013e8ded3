//! Entering frames: the outermost one, inlined ones, and those of C functions.

use super::{Builder, Flow, Link, Scope};
use crate::*;
use gantry_bytecode::{CallInfo, ENV_WORDS, Iseq, IseqKind, Opcode, Start, Value, frame_flags};
use gantry_stats::ExitReason;
use std::sync::Arc;

/// All that is needed to start a frame for a Ruby body.
pub(super) struct Invocation {
    pub iseq: Arc<Iseq>,
    pub receiver: Val,
    /// The method entry; `FALSE` for a block.
    pub method: Value,
    pub flags: u64,
    pub link: Link,
    pub link_value: Val,
    pub lexical_scope: Option<Value>,
    /// The Proc whose environment the body uses.
    pub owner: Option<Val>,
}

/// Arguments, bound to parameters.
pub(super) struct Binding {
    pub pc: u32,
    pub params: Vec<Val>,
    pub forwarded: Option<CallInfo>,
}

impl Builder<'_> {
    fn push_scope(&mut self, iseq: Arc<Iseq>, frame: Frame, receiver: Val, pc: u32) {
        let profile = self.vm.profile(iseq.handle);
        let is_in_memory = profile.env_escapes || self.captures(iseq.handle).uses_block_param_slot;
        if !is_in_memory {
            self.vm.assume_env_stays(iseq.handle);
        }
        let frame = self.push_frame(frame, receiver, pc);
        self.scopes.push(Scope {
            frame,
            insn: iseq.index_at(pc),
            iseq,
            profile,
            flow: None,
            link: Link::Dynamic,
            is_in_memory,
            is_lambda: false,
            weight: 1.0,
            size: 0,
            lexical_scope: None,
            forwarded: None,
            jump: None,
            node: 0,
            waiting: Default::default(),
            headers: Default::default(),
            finished: Vec::new(),
            deferred: Vec::new(),
            fallback: None,
        });
    }

    fn push_frame(&mut self, frame: Frame, receiver: Val, pc: u32) -> FrameId {
        let (frame, receiver) = (self.f.frames.push(frame), self.adopt(receiver));
        let state =
            FrameState { frame, caller: None, pc, block: None, receiver, locals: Vec::new(), stack: Vec::new() };
        self.state.frames.push(state);
        frame
    }

    /// A frame above the current ones. `header` is its method entry, link and flags.
    fn next_frame(&self, iseq: Option<&Iseq>, has_receiver_slot: bool, locals: usize, header: [Val; 3]) -> Frame {
        let base =
            self.state.frames.last().map_or(0, |top| self.f.frames[top.frame].operand_slot(top.stack.len() as u32));
        let [method, link, flags] = header.map(|value| self.f.origin(value));
        let block_param = iseq.filter(|iseq| iseq.kind == IseqKind::Method).and_then(|iseq| iseq.params.block);
        Frame {
            label: iseq.map_or("C".into(), |iseq| iseq.label.clone()),
            depth: self.state.frames.len() as u32 + 1,
            iseq: iseq.map_or(Value::FALSE, |iseq| iseq.handle),
            code_address: iseq.map_or(0, |iseq| iseq.code_address),
            base,
            has_receiver_slot,
            locals: locals as u32,
            stack_max: iseq.map_or(0, |iseq| iseq.stack_max),
            block_param: block_param.map(|index| index as u32),
            method,
            link,
            flags,
        }
    }

    fn set_initial_locals(&mut self, params: &[Val]) {
        let (count, nil) = (self.f.frames[self.scope().frame].locals as usize, self.nil());
        let mut locals: Vec<Val> = params.iter().map(|&param| self.adopt(param)).collect();
        locals.resize(count, nil);
        self.top_mut().locals = locals;
    }

    fn move_locals_to_memory(&mut self) {
        if self.scope().is_in_memory {
            self.sync();
            self.top_mut().locals.clear();
        }
    }

    pub(super) fn enter_outermost(&mut self, iseq: Arc<Iseq>) {
        match self.request.start {
            Start::Call { pc, has_receiver_slot } => {
                let header = [Op::CalleeMethod, Op::Argument(1), Op::CalleeFlags].map(|op| self.f.floating(op));
                let frame = self.next_frame(Some(&iseq), has_receiver_slot, iseq.locals as usize, header);
                let params: Vec<Val> =
                    (0..iseq.params.size as u32).map(|i| self.f.floating(Op::Argument(2 + i))).collect();
                let receiver = self.f.floating(Op::Argument(0));
                self.push_scope(iseq, frame, receiver, pc);
                self.set_initial_locals(&params);
            }
            Start::Resume { pc, stack } => self.take_over_frame(iseq, pc, stack),
        }
        let is_low = self.emit(Op::IsStackLow, &[]);
        self.guard(is_low, false, ExitReason::StackLow, None);
        if matches!(self.request.start, Start::Call { .. }) {
            self.check_interrupts();
            self.move_locals_to_memory();
        }
    }

    fn take_over_frame(&mut self, iseq: Arc<Iseq>, pc: u32, stack: u32) {
        let env = self.emit(Op::FrameEnv(FrameId::OUTERMOST), &[]);
        let header = [2, 1, 0].map(|offset| self.emit(Op::Load(Field::Env(offset)), &[env]));
        let locals = iseq.locals;
        let frame = self.next_frame(Some(&iseq), false, locals as usize, header);
        let receiver = self.emit(Op::FrameSelf, &[]);
        self.push_scope(iseq, frame, receiver, pc);
        if !self.scope().is_in_memory {
            self.top_mut().locals = (0..locals).map(|slot| self.emit(Op::LoadSlot(slot), &[])).collect();
        }
        self.top_mut().stack = (0..stack).map(|slot| self.emit(Op::LoadSlot(locals + ENV_WORDS + slot), &[])).collect();
    }

    /// Makes the innermost frame wait for a callee, which takes `pops` operands and perhaps a literal block.
    pub(super) fn begin_call(&mut self, pops: usize) {
        self.pop(pops);
        (self.top_mut().pc, self.top_mut().block) = (self.insn().next_pc(), self.insn().block());
    }

    /// Enters a Ruby frame above a caller that waits for it, and runs `body`, which ends every path.
    pub(super) fn in_frame(&mut self, invocation: &Invocation, binding: Binding, body: impl FnOnce(&mut Self)) {
        let (iseq, weight) = (&invocation.iseq, self.weight_of(invocation));
        let header = [self.word(invocation.method.0), invocation.link_value, self.word(invocation.flags)];
        let locals = iseq.locals as usize + binding.forwarded.as_ref().map_or(0, |call| call.argc);
        let frame = self.next_frame(Some(iseq), frame_flags::has_receiver_slot(invocation.flags), locals, header);
        self.push_scope(iseq.clone(), frame, invocation.receiver, binding.pc);
        let scope = self.scope_mut();
        (scope.link, scope.lexical_scope, scope.weight) = (invocation.link, invocation.lexical_scope, weight);
        (scope.is_lambda, scope.forwarded) = (invocation.flags & frame_flags::LAMBDA != 0, binding.forwarded);
        self.set_initial_locals(&binding.params);
        self.move_locals_to_memory();
        body(self);
        self.scopes.pop();
    }

    pub(super) fn inline(&mut self, invocation: &Invocation, binding: Binding, flow: Flow) {
        let already_finished = self.scope().finished.len();
        self.in_frame(invocation, binding, |b| b.translate_body(flow));
        for edge in &self.scopes[self.scopes.len() - 1].finished[already_finished..] {
            let keep_alive = invocation.owner.map(|owner| self.f.make(Op::KeepAlive, &[owner]));
            self.f.blocks[edge.block].insns.extend(keep_alive);
        }
    }

    /// Runs `body` inside a frame that waits for it, as if it were the `nil` with which the frame's code starts.
    pub(super) fn in_waiting_frame(&mut self, invocation: &Invocation, params: Vec<Val>, body: impl FnOnce(&mut Self)) {
        let nil = invocation.iseq.insns.iter().find(|insn| insn.opcode == Opcode::PutNil);
        let pc = nil.expect("a waiting twin has a nil").next_pc();
        self.in_frame(invocation, Binding { pc, params, forwarded: None }, |b| {
            body(b);
            let finished = std::mem::take(&mut b.scope_mut().finished);
            if b.join(finished) {
                b.translate_body(Flow::new(b.vm, &invocation.iseq, pc).expect("a waiting twin has no loop"));
            }
        });
    }

    /// Makes the VM frames complete.
    pub(super) fn sync(&mut self) {
        let sync = self.emit(Op::Sync, &[]);
        self.f.insns[sync].state = Some(self.snapshot());
        self.state.fresh.clear();
    }

    /// Pushes the frame of a C method, whose arguments are its locals, and gives the frame.
    pub(super) fn sync_with_c_frame(&mut self, header: [Val; 3], receiver: Val, args: &[Val]) -> FrameId {
        let frame = self.f.frames.push(self.next_frame(None, true, args.len(), header));
        let (receiver, locals) = (self.f.origin(receiver), args.iter().map(|&arg| self.f.origin(arg)).collect());
        self.sync();
        let sync = *self.f.blocks[self.block].insns.last().expect("just emitted");
        let state =
            FrameState { frame, caller: self.f[sync].state, pc: 0, block: None, receiver, locals, stack: Vec::new() };
        self.f.insns[sync].state = Some(self.f.states.push(state));
        frame
    }
}
