//! Making a call whose target is known: inlined, direct, or to C. And the generic forms for one that is not.

use super::arguments::{Arguments, Arity};
use super::frames::{Binding, Invocation};
use super::sends::Call;
use super::{Builder, Flow};
use crate::*;
use gantry_bytecode::{
    CallFlags, CallKey, Event, Iseq, IseqKind, MAX_DIRECT_PARAMS, Method, Opcode, Start, frame_flags,
};
use gantry_stats::{ArgumentFeature, CachedSend, SendFallback, Total};

/// C functions take at most this many fixed arguments.
const MAX_C_ARITY: i32 = 15;

impl Builder<'_> {
    pub(super) fn call_ruby(&mut self, call: &Call, invocation: &Invocation, arity: Arity) {
        if invocation.iseq.params.forwarding {
            return self.call_forwarder(call, invocation);
        }
        match self.bind(&invocation.iseq.params, &call.arguments, arity) {
            Ok(binding) => self.invoke(call, invocation, binding),
            Err(feature) => self.reject_arguments(feature),
        }
    }

    /// A `...` parameter keeps the caller's operands under the frame, so the frame's size depends on the caller.
    fn call_forwarder(&mut self, call: &Call, invocation: &Invocation) {
        let params = &invocation.iseq.params;
        let Some(((info, values), flow)) =
            call.as_written.clone().filter(|_| params.size == 1).zip(self.plan_inlining(invocation, 0))
        else {
            return self.reject_arguments(ArgumentFeature::Forwarding);
        };
        let params = values.into_iter().chain([self.constant(info.handle)]).collect();
        self.invoke_inline(call, invocation, Binding { pc: 0, params, forwarded: Some(info) }, flow);
    }

    fn invoke_inline(&mut self, call: &Call, invocation: &Invocation, binding: Binding, flow: Flow) {
        self.count_total(Total::InlinedSends);
        let is_split = self.certain_class(invocation.receiver).is_some() && self.sees_many_receivers(&invocation.iseq)
            || matches!(self.f[invocation.link_value].op, Op::BlockHandler { .. });
        self.vm.note_inlined(&invocation.iseq, self.site(), is_split);
        self.before_method_missing(call);
        self.begin_call(call.pops);
        self.inline(invocation, binding, flow);
    }

    fn sees_many_receivers(&self, iseq: &Iseq) -> bool {
        self.vm.profile(iseq.handle).sites.iter().any(|(_, site)| site.receivers.iter().nth(1).is_some())
    }

    fn invoke(&mut self, call: &Call, invocation: &Invocation, binding: Binding) {
        if let Some(flow) = self.plan_inlining(invocation, binding.pc) {
            return self.invoke_inline(call, invocation, binding, flow);
        }
        if binding.params.len() > MAX_DIRECT_PARAMS {
            return self.reject_arguments(ArgumentFeature::TooMany);
        }
        self.count_total(Total::DirectSends);
        let callee = self.vm.callee(invocation.iseq.handle, binding.pc, invocation.method, invocation.flags);
        let own_start = Start::Call { pc: binding.pc, has_receiver_slot: true };
        if invocation.iseq.handle == self.request.iseq && own_start == self.request.start {
            self.f.own_code_slot = Some(callee.code_slot);
        }
        self.before_method_missing(call);
        let args: Vec<Val> = [invocation.receiver, invocation.link_value].into_iter().chain(binding.params).collect();
        self.begin_call(call.pops);
        self.sync();
        let result = self.emit(Op::CallDirect(callee), &args);
        invocation.owner.map(|owner| self.emit(Op::KeepAlive, &[owner]));
        let runs_blocks = invocation.iseq.kind == IseqKind::Block || self.may_be_block(call.block);
        self.end_call(result, runs_blocks);
    }

    fn before_method_missing(&mut self, call: &Call) {
        if let Some(reason) = call.missing_reason {
            let operands = [self.context(), self.word(reason)];
            self.emit(Op::Store(Field::MissingReason), &operands);
        }
    }

    fn may_be_block(&self, handler: Val) -> bool {
        self.f.as_integer(handler) != Some(0)
    }

    /// Finishes the instruction after a call to unaudited code.
    pub(super) fn end_call(&mut self, result: Val, runs_blocks: bool) {
        self.emit(Op::Checkpoint, &[result]);
        self.take_result(result, runs_blocks);
    }

    fn take_result(&mut self, result: Val, runs_blocks: bool) {
        if runs_blocks {
            self.reload_assigned_locals();
        }
        self.top_mut().block = None;
        self.finish(0, &[result]);
    }

    pub(super) fn call_c(&mut self, call: &Call, method: Method, function: u64, arity: i32) {
        let Arguments { mut positional, keywords } = call.arguments.clone();
        if arity > MAX_C_ARITY || arity >= 0 && arity as usize != positional.len() + usize::from(!keywords.is_empty()) {
            return self.reject_arguments(ArgumentFeature::Mismatch);
        }
        let mut flags = frame_flags::C_METHOD;
        if !keywords.is_empty() {
            positional.push(self.keyword_hash(&keywords, false));
            flags |= frame_flags::C_KEYWORDS;
        }
        if arity == -2 {
            positional = vec![self.allocate(Op::NewArray, &positional)];
        }
        self.count_total(Total::CSends);
        self.count(Event::CMethod(method.entry));
        self.before_method_missing(call);
        self.begin_call(call.pops);
        let header = [self.word(method.entry.0), call.block, self.word(flags)];
        let frame = self.sync_with_c_frame(header, call.receiver, &positional);
        let args = if arity == -1 {
            let first = self.f.floating(Op::StackAddress { offset: self.f.frames[frame].local_slot(0), tag: 0 });
            vec![self.word(positional.len() as u64), first, call.receiver]
        } else {
            [call.receiver].into_iter().chain(positional).collect()
        };
        let result = self.emit(Op::CallC { function }, &args);
        // With the frame still there, so that its return can be traced if the method has switched tracing on.
        self.emit(Op::Checkpoint, &[result]);
        self.emit(Op::Leave(frame), &[]);
        self.take_result(result, self.may_be_block(call.block));
    }

    /// Finishes the instruction with a helper that may run any code but gets no frame of its own.
    pub(super) fn call_helper(&mut self, pops: usize, helper: Helper, args: &[Val]) -> Val {
        self.begin_call(pops);
        self.sync();
        let result = self.helper(helper, args);
        self.end_call(result, false);
        result
    }

    /// The generic form of a send, `super` or `yield`: the runtime finds the target and takes `pops` operands.
    pub(super) fn dispatch(&mut self, pops: usize) {
        let is_megamorphic =
            self.site_profile().map(|profile| profile.receivers.iter().nth(gantry_bytecode::MAX_CASES).is_some());
        let (reason, detail) = self.scope().fallback.unwrap_or(match is_megamorphic {
            Some(true) => (SendFallback::Megamorphic, None),
            Some(false) => (SendFallback::Polymorphic, None),
            None => (SendFallback::Unprofiled, None),
        });
        if matches!(reason, SendFallback::Megamorphic | SendFallback::BlockHandler) && !self.is_cold() {
            self.call_found(pops);
        }
        let site = self.vm.dispatch_site(self.site(), self.insn(), reason, detail);
        let args = [self.context(), self.word(site)];
        self.begin_call(0);
        self.sync();
        let result = self.emit(Op::Helper(Helper::Dispatch), &args);
        self.consume(pops);
        let insn = self.insn();
        let passes_no_block = insn.opcode == Opcode::SendWithoutBlock && !self.may_be_proxy_call()
            || insn.opcode as u8 >= Opcode::Plus as u8;
        self.end_call(result, !passes_no_block);
    }

    /// Calls a Ruby method or literal block that takes the arguments as they are, if the site finds one at run time.
    fn call_found(&mut self, pops: usize) {
        let insn = self.insn().clone();
        let info = insn.call.as_deref().expect("a call has call data");
        let plain = CallFlags::SIMPLE | CallFlags::FUNCTION | CallFlags::VARIABLE;
        if !plain.contains(info.flags) || info.argc >= MAX_DIRECT_PARAMS || insn.opcode == Opcode::ObjToString {
            return;
        }
        let (first, is_yield) = (self.operands(pops).first().copied(), insn.opcode == Opcode::InvokeBlock);
        let (subject, descriptor) = match first {
            _ if is_yield => {
                let args = [self.method_block(), self.word(info.argc as u64)];
                (args[0], self.helper(Helper::BlockEntry, &args))
            }
            Some(receiver) if self.vm.is_single_ractor() && self.proxied_handler(receiver).is_none() => {
                let sees_private = info.flags.contains(CallFlags::FUNCTION);
                let key = CallKey { name: info.name, argc: info.argc, sees_private, has_block: insn.block().is_some() };
                (receiver, self.emit(Op::FindMethod(key.bits()), &[receiver]))
            }
            _ => return,
        };
        let is_found = self.compare_word(Cond::Ne, descriptor, 0);
        self.when(is_found, |b| {
            let [receiver, link] = if is_yield {
                let handler = b.emit(Op::Refine(Type::WORD), &[subject]);
                let captured = b.untag_pointer(handler);
                b.captured_frame(captured)
            } else {
                let frame = b.scope().frame;
                [subject, b.f.floating(insn.block().map_or(Op::Word(0), |iseq| Op::BlockHandler { frame, iseq }))]
            };
            let nil = b.nil();
            let args = [&[receiver, descriptor, link], b.operands(info.argc), &[nil]].concat();
            b.count_total(Total::CachedSends);
            b.count(Event::At(CachedSend::Megamorphic.into(), b.site()));
            b.begin_call(pops);
            b.sync();
            let result = b.emit(Op::CallFound, &args);
            b.end_call(result, is_yield || insn.block().is_some());
        });
    }

    fn consume(&mut self, pops: usize) {
        self.pop(pops);
        self.emit(Op::Consumed { frame: self.scope().frame, height: self.top().stack.len() as u32 }, &[]);
    }

    fn may_be_proxy_call(&self) -> bool {
        self.insn().call.as_ref().is_some_and(|info| info.name == self.vm.intern("call"))
    }

    /// The generic form of any other instruction: the runtime runs it on the VM stack.
    pub(super) fn interpret(&mut self, pops: usize, pushes: usize) {
        self.interpret_in_place(pops, pushes);
        self.finish(0, &[]);
    }

    pub(super) fn interpret_in_place(&mut self, pops: usize, pushes: usize) {
        let opcode = self.insn().opcode;
        let args = [self.context(), self.word(opcode as u64)];
        self.begin_call(0);
        self.sync();
        self.count(Event::CFunction(opcode.name()));
        self.emit(Op::Helper(Helper::Instruction), &args);
        self.emit(Op::Checkpoint, &[]);
        if matches!(opcode, Opcode::InvokeBuiltin | Opcode::BuiltinDelegate | Opcode::BuiltinDelegateLeave) {
            self.reload_assigned_locals();
        }
        self.consume(pops);
        for _ in 0..pushes {
            let slot = self.f.frames[self.scope().frame].operand_slot(self.top().stack.len() as u32);
            let result = self.emit(Op::LoadSlot(slot), &[]);
            self.push(result);
        }
    }
}
