//! Emitting instructions, checks, and the generic form that failed checks fall back to.

use super::Builder;
use crate::simplify::Simpler;
use crate::*;
use gantry_bytecode::{Core, Event, Kinds, Value};
use gantry_stats::{Counter, ExitReason, SendFallback};

/// After this many recompilations caused by one instruction, its checks no longer exit.
const MAX_FAILURES: u8 = 2;

impl Builder<'_> {
    pub(super) fn view(&self, value: Val) -> Val {
        self.state.view(self.f.origin(value)).max(value)
    }

    pub(super) fn ty(&self, value: Val) -> Type {
        self.f[self.view(value)].ty
    }

    pub(super) fn emit(&mut self, op: Op, args: &[Val]) -> Val {
        let args: Operands = args.iter().map(|&arg| self.view(arg)).collect();
        match self.f.simplify(op, &args) {
            Some(Simpler::Value(value)) => value,
            Some(Simpler::Insn(op, args)) => self.emit(op, &args),
            None => self.append(op, &args),
        }
    }

    fn append(&mut self, op: Op, args: &[Val]) -> Val {
        self.state.fresh.retain(|value| args.iter().all(|&arg| self.f.origin(arg) != *value));
        let value = self.f.make(op, args);
        self.f.blocks[self.block].insns.push(value);
        value
    }

    pub(super) fn helper(&mut self, helper: Helper, args: &[Val]) -> Val {
        self.count(Event::CFunction(helper.symbol()));
        self.emit(Op::Helper(helper), args)
    }

    pub(super) fn constant(&mut self, value: Value) -> Val {
        let constant = self.f.constant(value);
        if value.is_heap() {
            let (kinds, class) = self.vm.embed(value);
            let class = class.non_null().filter(|_| !kinds.within(Kinds::FIXED_CLASS));
            self.f.insns[constant].ty = Type { class, ..Type::of(kinds) };
        }
        constant
    }

    pub(super) fn nil(&mut self) -> Val {
        self.f.constant(Value::NIL)
    }

    pub(super) fn fixnum(&mut self, number: i64) -> Val {
        self.f.constant(Value::fixnum(number))
    }

    pub(super) fn word(&mut self, bits: u64) -> Val {
        self.f.word(bits as i64)
    }

    pub(super) fn context(&mut self) -> Val {
        self.f.floating(Op::ExecutionContext)
    }

    pub(super) fn is_kind(&mut self, value: Val, kinds: Kinds) -> Val {
        self.emit(Op::IsKind(kinds), &[value])
    }

    pub(super) fn compare(&mut self, cond: Cond, a: Val, b: Val) -> Val {
        self.emit(Op::Compare(cond), &[a, b])
    }

    pub(super) fn compare_word(&mut self, cond: Cond, a: Val, b: i64) -> Val {
        let b = self.f.word(b);
        self.compare(cond, a, b)
    }

    pub(super) fn is_same(&mut self, value: Val, constant: Value) -> Val {
        let constant = self.constant(constant);
        self.compare(Cond::Eq, value, constant)
    }

    pub(super) fn int(&mut self, op: IntOp, a: Val, b: i64) -> Val {
        let b = self.f.word(b);
        self.emit(Op::Int(op), &[a, b])
    }

    pub(super) fn has_flags(&mut self, base: Val, field: Field, mask: i64) -> Val {
        let flags = self.emit(Op::Load(field), &[base]);
        let set = self.int(IntOp::And, flags, mask);
        self.compare_word(Cond::Ne, set, 0)
    }

    pub(super) fn any_of(&mut self, conditions: Vec<Val>) -> Val {
        let never = self.f.boolean(false);
        conditions.into_iter().fold(never, |any, next| self.emit(Op::Either, &[any, next]))
    }

    /// Records that `value` has type `ty` on this path.
    pub(super) fn refine(&mut self, value: Val, ty: Type) {
        let known = self.ty(value);
        if known.refined(ty) != known {
            let fresh = self.state.fresh.clone();
            let refined = self.emit(Op::Refine(ty), &[value]);
            self.state.fresh = fresh;
            self.adopt(refined);
        }
    }

    pub(super) fn count(&mut self, event: Event<'_>) {
        if let Some(address) = self.vm.counter(event) {
            self.emit(Op::Count { address, amount: 1 }, &[]);
        }
    }

    pub(super) fn count_total(&mut self, counter: impl Into<Counter>) {
        self.count(Event::Total(counter.into()));
    }

    pub(super) fn has_failed(&self, reason: ExitReason) -> bool {
        self.failures().contains(reason)
    }

    /// Whether the instruction has no profile, but exiting for `reason` would give it one.
    pub(super) fn lacks_samples(&self, reason: ExitReason) -> bool {
        let profile = &self.scope().profile;
        !self.is_in_twin()
            && profile.site_index(self.insn().pc).is_some()
            && self.site_profile().is_none()
            && !self.has_failed(reason)
    }

    /// Whether a failed check should take the instruction's generic form instead of exiting. A first surprise about
    /// types does not count, as the profile has learnt from it.
    fn tolerates(&self, reason: ExitReason) -> bool {
        let failures = self.failures();
        failures.count >= MAX_FAILURES
            || matches!(reason, ExitReason::Overflow | ExitReason::Operand) && failures.contains(reason)
    }

    /// Exits unless `condition` is `expect`.
    pub(super) fn guard(
        &mut self,
        condition: Val,
        expect: bool,
        reason: ExitReason,
        passed: Option<(Val, Type)>,
    ) -> Val {
        let exit = Exit::Failed { reason, site: self.site() };
        let refine = passed.map_or(Type::NONE, |(_, ty)| ty);
        let op = Op::Guard { expect, refine, exit, may_hoist: !self.has_failed(ExitReason::LoopEntry) };
        let args: Operands = [condition].into_iter().chain(passed.map(|(value, _)| self.view(value))).collect();
        let guard = self.append(op, &args);
        self.f.insns[guard].state = Some(self.snapshot());
        guard
    }

    /// Goes on only if `condition` is `expect`. The result is `value`, made to depend on the check.
    pub(super) fn check_value(
        &mut self,
        condition: Val,
        expect: bool,
        reason: ExitReason,
        value: Val,
        ty: Type,
    ) -> Val {
        if self.f.as_bool(condition) == Some(expect) {
            return self.view(value);
        }
        if !self.tolerates(reason) {
            return self.guard(condition, expect, reason, Some((value, ty)));
        }
        self.defer_unless(condition, expect, value, ty)
    }

    /// Like `check_value`, for a check that is expected to fail now and then.
    pub(super) fn defer_unless(&mut self, condition: Val, expect: bool, value: Val, ty: Type) -> Val {
        // Not `fork`: the path must go on even if the check is sure to fail.
        let (pass, fail) = (self.new_block(self.is_cold()), self.new_block(true));
        self.terminate(Op::Branch, &[condition], &if expect { [pass, fail] } else { [fail, pass] });
        let state = self.state.clone();
        self.scope_mut().deferred.push(super::Edge { block: fail, state });
        self.block = pass;
        self.append(Op::Refine(ty), &[self.view(value)])
    }

    pub(super) fn check(&mut self, condition: Val, expect: bool, reason: ExitReason) {
        if self.tolerates(reason) {
            self.check_value(condition, expect, reason, condition, Type::BOOL);
        } else if self.f.as_bool(condition) != Some(expect) {
            self.guard(condition, expect, reason, None);
        }
    }

    /// Goes on only if `condition` holds, which proves that `value` has type `ty`.
    pub(super) fn check_type(&mut self, condition: Val, reason: ExitReason, value: Val, ty: Type) {
        let checked = self.check_value(condition, true, reason, value, ty);
        self.adopt(checked);
    }

    pub(super) fn expect_kinds(&mut self, value: Val, kinds: Kinds) {
        let is_kind = self.is_kind(value, kinds);
        self.check_type(is_kind, ExitReason::GuardType, value, Type::of(kinds));
    }

    /// Goes on only if a helper did not decline.
    pub(super) fn expect_result(&mut self, result: Val, kinds: Kinds) -> Val {
        let declined = self.is_same(result, Value::UNDEF);
        self.check_value(declined, false, ExitReason::Operand, result, Type::of(kinds))
    }

    /// Like `expect_result`, for a helper that is expected to decline now and then.
    pub(super) fn defer_if_declined(&mut self, result: Val, kinds: Kinds) -> Val {
        let declined = self.is_same(result, Value::UNDEF);
        self.defer_unless(declined, false, result, Type::of(kinds))
    }

    /// Ends the path in the interpreter.
    pub(super) fn exit(&mut self, reason: ExitReason) {
        let exit = self.terminate(Op::Exit(Exit::Failed { reason, site: self.site() }), &[], &[]);
        self.f.insns[exit].state = Some(self.snapshot());
        self.f.blocks[self.block].is_cold |= self.block != Function::ENTRY;
        self.suspend();
    }

    /// Ends the path in the instruction's generic form.
    pub(super) fn defer(&mut self) {
        let edge = self.suspend();
        self.scope_mut().deferred.push(edge);
    }

    pub(super) fn give_up(&mut self, reason: SendFallback, detail: Option<Counter>) {
        self.scope_mut().fallback = Some((reason, detail));
        self.defer();
    }

    /// Ends the path by finishing the instruction: `pops` operands make way for `results`.
    pub(super) fn finish(&mut self, pops: usize, results: &[Val]) {
        self.pop(pops);
        results.iter().for_each(|&result| self.push(result));
        self.top_mut().pc = self.insn().next_pc();
        let edge = self.suspend();
        self.scope_mut().finished.push(edge);
    }

    /// Translates an instruction as `specialized`, then as `generic` for the paths that it deferred, and joins all
    /// that finish. Both end every path that they start.
    pub(super) fn with_fallback(&mut self, specialized: impl FnOnce(&mut Self), generic: impl FnOnce(&mut Self)) {
        specialized(self);
        let deferred = std::mem::take(&mut self.scope_mut().deferred);
        if self.join(deferred) {
            generic(self);
        }
        self.scope_mut().fallback = None;
        let finished = std::mem::take(&mut self.scope_mut().finished);
        self.join(finished);
    }

    /// Allocation tracing reads the top frame, which compiled code does not keep current, and nothing announces it.
    pub(super) fn before_allocating(&mut self) {
        let is_tracing = self.emit(Op::IsTracingAllocations, &[]);
        self.guard(is_tracing, false, ExitReason::AllocationTracing, None);
    }

    pub(super) fn allocate(&mut self, op: Op, contents: &[Val]) -> Val {
        self.before_allocating();
        let object = self.emit(op, contents);
        let class = match op {
            Op::NewHash { .. } => Some(self.vm.core(Core::Hash)),
            Op::NewString { .. } | Op::NewDigits => Some(self.vm.core(Core::String)),
            Op::NewRange { .. } => Some(self.vm.core(Core::Range)),
            _ => self.f[object].ty.class,
        };
        self.f.insns[object].ty.class = class;
        if self.runs(gantry_options::Pass::SinkAllocations) {
            self.state.fresh.push(object);
        }
        object
    }

    /// Calls a helper that makes an instance of a core class.
    pub(super) fn allocate_with(&mut self, helper: Helper, args: &[Val], class: Core) -> Val {
        self.before_allocating();
        let object = self.helper(helper, args);
        self.f.insns[object].ty.class = Some(self.vm.core(class));
        object
    }

    /// Under `--stress`, plants an exit that is taken whenever the instruction is reached.
    pub(super) fn plant_stress_exit(&mut self) {
        if self.request.stress.is_none() {
            return;
        }
        self.random = self.random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        if (self.random >> 33).is_multiple_of(40) {
            let always = self.f.boolean(true);
            self.guard(always, false, ExitReason::Stress, None);
        }
    }
}
