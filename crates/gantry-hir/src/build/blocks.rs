//! Blocks: passing them, yielding to them, and calling them as Procs or methods.

use super::arguments::Arity;
use super::cases::{Cases, Miss};
use super::frames::Invocation;
use super::sends::Call;
use super::{Builder, Link};
use crate::*;
use gantry_bytecode::{
    CallFlags, Closure, Core, Detail, Distribution, Handler, Insn, Kinds, Local, MAX_CASES, Method, Opcode, Value,
    frame_flags, handler_tag,
};
use gantry_stats::{ExitReason, ProxyHandler, SendFallback, YieldHandler};

/// The position in `YieldHandler` and `ProxyHandler`, which list the same cases, that describes `handlers`.
fn classify<T: Copy + PartialEq>(samples: Option<&Distribution<T>>, handler: impl Fn(T) -> Option<Handler>) -> usize {
    let handlers = samples.map(|samples| samples.ranked(handler)).unwrap_or_default();
    let kind = |handler: Handler| match handler {
        Handler::None => YieldHandler::Nil,
        Handler::Iseq(_) => YieldHandler::Iseq,
        Handler::Ifunc => YieldHandler::Ifunc,
        Handler::Proc { .. } => YieldHandler::Proc,
        Handler::Symbol(_) => YieldHandler::Symbol,
    };
    (match handlers.first() {
        None => YieldHandler::Unprofiled,
        _ if handlers.len() > MAX_CASES => YieldHandler::Megamorphic,
        Some(&(first, _)) if handlers.iter().all(|&(other, _)| kind(other) == kind(first)) => kind(first),
        _ => YieldHandler::Polymorphic,
    }) as usize
}

fn as_handler(detail: Detail) -> Option<Handler> {
    if let Detail::Handler(handler) = detail { Some(handler) } else { None }
}

impl Builder<'_> {
    /// Runs `then` with the handler for the block that `insn` passes.
    pub(super) fn with_block(&mut self, insn: &Insn, then: &dyn Fn(&mut Self, Val)) {
        let flags = insn.call.as_ref().map(|info| info.flags).unwrap_or_default();
        let passes_own = flags.contains(CallFlags::FORWARDING) || insn.opcode == Opcode::InvokeSuper;
        let handler = match insn.block() {
            Some(iseq) if insn.opcode != Opcode::SendForward => {
                self.f.floating(Op::BlockHandler { frame: self.scope().frame, iseq })
            }
            _ if flags.contains(CallFlags::BLOCK_ARGUMENT) => return self.with_block_argument(self.peek(0), then),
            _ if passes_own => self.current_method_block(),
            _ => self.word(0),
        };
        then(self, handler);
    }

    /// Unlike `method_block`, gives the Proc that the block has become if the environment has escaped.
    fn current_method_block(&mut self) -> Val {
        let home = self.home_scope();
        let is_method = self.scopes[home].iseq.kind == gantry_bytecode::IseqKind::Method;
        if is_method { self.link_of(home) } else { self.method_block() }
    }

    fn with_block_argument(&mut self, value: Val, then: &dyn Fn(&mut Self, Val)) {
        if let Some(handler) = self.proxied_handler(value) {
            return then(self, handler);
        }
        let seen = self.site_profile().map_or(Kinds::ANY, |profile| profile.block_argument);
        let handler = if self.ty(value).is(Kinds::NIL) {
            self.word(0)
        } else if seen.within(Kinds::SYMBOL) && self.symbols_are_blocks() {
            self.expect_kinds(value, Kinds::SYMBOL);
            self.as_word(value)
        } else if seen.intersects(Kinds::OTHER | Kinds::NIL | Kinds::OBJECT) {
            self.scope_mut().fallback = Some((SendFallback::BlockArgument, None));
            let link = self.current_method_block();
            let handler = self.helper(Helper::BlockHandler, &[value, link]);
            let needs_to_proc = self.compare_word(Cond::Eq, handler, Value::UNDEF.0 as i64);
            self.check_value(needs_to_proc, false, ExitReason::GuardBlock, handler, Type::WORD)
        } else {
            return self.give_up(SendFallback::BlockArgument, None);
        };
        then(self, handler);
    }

    /// Whether `&:name` passes the Symbol itself.
    fn symbols_are_blocks(&self) -> bool {
        let to_proc = self.vm.find_method(self.vm.core(Core::Symbol), self.vm.intern("to_proc"), None);
        self.is_builtin(to_proc, "Symbol#to_proc")
    }

    fn as_word(&mut self, value: Val) -> Val {
        match self.f.as_const(value) {
            Some(constant) => self.word(constant.0),
            None => self.int(IntOp::Or, value, 0),
        }
    }

    /// If `value` is what a block parameter reads as, the block's handler.
    pub(super) fn proxied_handler(&self, value: Val) -> Option<Val> {
        Some(self.f.definition(value)).filter(|insn| insn.op == Op::BlockProxy).map(|insn| insn.args[0])
    }

    pub(super) fn read_block_param_proxy(&mut self, local: Local) {
        self.with_fallback(
            |b| {
                let handler = b.unmodified_block_param(local);
                let handlers = &b.scopes[b.home_scope()].profile.handlers;
                let is_known = b.f[handler].op.is_floating() && b.f[handler].op != Op::Argument(1);
                b.count_total(ProxyHandler::ALL[if is_known { 0 } else { classify(Some(handlers), Some) }]);
                let proxy = b.emit(Op::BlockProxy, &[handler]);
                b.finish(0, &[proxy]);
            },
            |_| unreachable!("reading a block parameter checks nothing"),
        );
    }

    pub(super) fn yield_to_method_block(&mut self, call: &Call) {
        let handler = self.method_block();
        if let Some(name) = self.symbol_block(handler).filter(|_| self.is_in_twin()) {
            return self.yield_to_symbol(call, name);
        }
        let is_known = matches!(self.f[handler].op, Op::BlockHandler { .. });
        let profiled = classify(self.site_profile().map(|profile| &profile.details), as_handler);
        self.count_total(YieldHandler::ALL[if is_known { 0 } else { profiled }]);
        self.call_handler(call, handler);
    }

    /// `block.call`, which yields without making a Proc.
    pub(super) fn call_block_param(&mut self, call: &Call, handler: Val) {
        let is_intact = self.vm.operator_is_intact(self.insn(), Core::Proc);
        if !is_intact || self.f.as_integer(call.block) != Some(0) {
            return self.give_up(SendFallback::BlockHandler, None);
        }
        self.call_handler(call, handler);
    }

    pub(super) fn call_proc(&mut self, call: &Call) {
        if self.f.as_integer(call.block) != Some(0) || call.shifted > 0 {
            return self.give_up(SendFallback::BlockHandler, None);
        }
        self.call_profiled_handlers(call, call.receiver);
    }

    fn call_handler(&mut self, call: &Call, handler: Val) {
        let Op::BlockHandler { frame, iseq } = self.f[handler].op else {
            return self.call_profiled_handlers(call, handler);
        };
        let parent =
            self.scopes.iter().position(|scope| scope.frame == frame).expect("a block does not outlive its frame");
        let (receiver, env) = (self.state.frames[parent].receiver, self.env_of(parent, handler_tag::ISEQ as u8));
        let invocation = self.block_invocation(iseq, receiver, env, frame_flags::BLOCK);
        self.call_ruby(call, &Invocation { link: Link::Parent(parent), ..invocation }, Arity::Loose);
    }

    pub(super) fn block_invocation(&self, iseq: Value, receiver: Val, env: Val, flags: u64) -> Invocation {
        let iseq = self.vm.iseq(iseq);
        Invocation {
            iseq,
            receiver,
            method: Value::FALSE,
            flags,
            link: Link::Dynamic,
            link_value: env,
            lexical_scope: None,
            owner: None,
        }
    }

    /// `handler` is a block handler or a Proc.
    fn call_profiled_handlers(&mut self, call: &Call, handler: Val) {
        let is_callable = |seen: &Handler| match seen {
            Handler::Ifunc => call.arguments.keywords.is_empty(),
            _ => matches!(seen, Handler::Iseq(_) | Handler::Proc { iseq: Some(_), .. }),
        };
        let callable = |detail| as_handler(detail).filter(is_callable);
        let mut cases =
            self.site_profile().map_or(Cases::none(), |profile| Cases::from_profile(&profile.details, callable));
        let others = |(detail, _)| as_handler(detail).is_some() && callable(detail).is_none();
        cases.is_incomplete |= self.site_profile().is_some_and(|profile| profile.details.iter().any(others));
        if cases.is_incomplete {
            self.scope_mut().fallback = Some((SendFallback::BlockHandler, None));
        }
        let test = |b: &mut Self, &seen: &Handler| (b.is_handler(handler, seen), Type::ANY);
        self.split(handler, cases, (ExitReason::GuardBlock, Miss::Defers), test, |b, &seen| {
            if seen == Handler::Ifunc {
                return b.yield_to_c(call, handler);
            }
            let owner = Some(handler).filter(|_| matches!(seen, Handler::Proc { .. }));
            let captured =
                if owner.is_some() { b.emit(Op::Load(Field::ProcBlock), &[handler]) } else { b.untag_pointer(handler) };
            let [receiver, env] = b.captured_frame(captured);
            let (flags, arity) = match seen {
                Handler::Proc { lambda: true, .. } => (frame_flags::BLOCK | frame_flags::LAMBDA, Arity::Strict),
                _ => (frame_flags::BLOCK, Arity::Loose),
            };
            let invocation = b.block_invocation(seen.iseq().expect("a Ruby block"), receiver, env, flags);
            b.call_ruby(call, &Invocation { owner, ..invocation }, arity);
        });
    }

    fn is_handler(&mut self, handler: Val, seen: Handler) -> Val {
        if seen == Handler::Ifunc {
            let tag = self.int(IntOp::And, handler, handler_tag::MASK as i64);
            return self.compare_word(Cond::Eq, tag, handler_tag::IFUNC as i64);
        }
        let (code, is_lambda) =
            (seen.iseq().expect("a Ruby block"), matches!(seen, Handler::Proc { lambda: true, .. }));
        self.vm.embed(code);
        self.emit(
            if matches!(seen, Handler::Iseq(_)) { Op::IsBlock(code) } else { Op::IsProc { code, is_lambda } },
            &[handler],
        )
    }

    /// The blocks that an iterator has been given as an argument, if they are few and `handler` is not known.
    pub(super) fn passed_blocks(&self, handler: Val) -> Vec<Handler> {
        let is_known = matches!(self.f[handler].op, Op::BlockHandler { .. } | Op::Word(_));
        let yields = self.site_profile().and_then(|site| site.elements.as_deref());
        let cases = yields
            .filter(|_| !is_known && !self.is_in_twin())
            .map(|yields| Cases::from_profile(&yields.details, as_handler));
        cases.filter(|cases| !cases.is_incomplete).map_or(Vec::new(), |cases| cases.list)
    }

    /// Goes on only with one of `passed_blocks`, if there are any.
    pub(super) fn expect_passed_block(&mut self, handler: Val) {
        let tests: Vec<Val> =
            self.passed_blocks(handler).into_iter().map(|seen| self.is_handler(handler, seen)).collect();
        if !tests.is_empty() {
            let is_expected = self.any_of(tests);
            self.check(is_expected, true, ExitReason::GuardBlock);
        }
    }

    fn yield_to_c(&mut self, call: &Call, handler: Val) {
        let values = &call.arguments.positional;
        let args = [
            self.context(),
            self.untag_pointer(handler),
            self.word(values.len() as u64),
            self.emit(Op::Buffer, values),
        ];
        self.count_total(gantry_stats::Total::CSends);
        self.call_helper(call.pops, Helper::YieldToC, &args);
    }

    /// The receiver and link for a frame of the captured block at this address.
    pub(super) fn captured_frame(&mut self, captured: Val) -> [Val; 2] {
        let [receiver, env] = [Field::BlockSelf, Field::BlockEnv].map(|field| self.emit(Op::Load(field), &[captured]));
        [receiver, self.int(IntOp::Or, env, handler_tag::ISEQ as i64)]
    }

    /// Calls a method made by `define_method`.
    pub(super) fn call_block_method(&mut self, call: &Call, method: Method, closure: Closure) {
        let env = self.word(closure.env | handler_tag::ISEQ);
        let invocation = self.block_invocation(closure.iseq, call.receiver, env, frame_flags::BLOCK_METHOD);
        if invocation.iseq.params.block.is_some() && self.f.as_integer(call.block) != Some(0) {
            return self.give_up(SendFallback::BlockHandler, None);
        }
        self.call_ruby(call, &Invocation { method: method.entry, ..invocation }, Arity::Strict);
    }
}
