//! Sends and `super`: from the call site to a method.

use super::arguments::{Arguments, Arity};
use super::cases::{Cases, ClassCase, Miss};
use super::frames::Invocation;
use super::ivars::Access;
use super::{Builder, Link};
use crate::*;
use gantry_bytecode::{
    Activation, CallFlags, CallInfo, Detail, Id, Insn, IseqKind, Kinds, Method, MethodBody, Opcode, Value, Visibility,
    frame_flags,
};
use gantry_stats::{ArgumentFeature, ExitReason, MethodType, SendFallback, Total};

/// A call with its splats spread and its block argument converted.
#[derive(Clone)]
pub(super) struct Call {
    pub receiver: Val,
    /// The classes that the receiver may have; empty if unknown.
    pub classes: Vec<Value>,
    pub arguments: Arguments,
    /// The block handler.
    pub block: Val,
    pub flags: CallFlags,
    /// The operands that the instruction consumes.
    pub pops: usize,
    /// The call and its operands before spreading, unless it has been redirected since.
    pub as_written: Option<(CallInfo, Vec<Val>)>,
    /// Set for a call to `method_missing`.
    pub missing_reason: Option<u64>,
    /// How many leading arguments the profile describes that `arguments` no longer has.
    pub shifted: usize,
    /// For a builtin, its method, and whether `!=` is calling it.
    pub method: Option<Method>,
    pub is_negated: bool,
}

impl Call {
    pub fn class(&self) -> Option<Value> {
        if let [class] = self.classes[..] { Some(class) } else { None }
    }
}

impl Builder<'_> {
    pub(super) fn call_instruction(&mut self, insn: &Insn) {
        let info = insn.call.as_deref().expect("a call has call data");
        let pops = info.operands() + usize::from(insn.opcode != Opcode::InvokeBlock);
        self.count_total(Total::Sends);
        let specialized = |b: &mut Self| {
            b.prepare_call(insn, pops, &|b, call| match insn.opcode {
                Opcode::InvokeBlock => b.yield_to_method_block(&call),
                Opcode::InvokeSuper | Opcode::InvokeSuperForward => b.call_super(&call),
                Opcode::ObjToString => b.convert_to_string(&call, info.name),
                _ => b.send(&call, info.name),
            });
        };
        self.with_fallback(specialized, |b| b.dispatch(pops));
    }

    fn prepare_call(&mut self, insn: &Insn, pops: usize, then: &dyn Fn(&mut Self, Call)) {
        let mut info = insn.call.as_deref().expect("a call has call data").clone();
        if info.flags.contains(CallFlags::TAIL) {
            return self.reject_arguments(ArgumentFeature::TailCall);
        }
        let operands = self.operands(pops).to_vec();
        let receiver = if insn.opcode == Opcode::InvokeBlock { self.top().receiver } else { operands[0] };
        let mut values = operands[pops - info.operands()..][..info.argc].to_vec();
        let (flags, mut is_as_written) = (info.flags, true);
        if flags.contains(CallFlags::FORWARDING) {
            let home = self.home_scope();
            let forwarded = self.scopes[home].forwarded.clone().filter(|_| !self.scopes[home].is_in_memory);
            let Some(forwarded) = forwarded.filter(|_| !flags.contains(CallFlags::SPLAT)) else {
                return self.reject_arguments(ArgumentFeature::Forwarding);
            };
            is_as_written = values.is_empty();
            values.extend(&self.state.frames[home].locals[..forwarded.argc]);
            info = forwarded;
        }
        self.with_block(insn, &|b, block| {
            b.spread(&info, &values, &|b, arguments| {
                let as_written = is_as_written.then(|| (info.clone(), values.clone()));
                let classes = Vec::new();
                then(
                    b,
                    Call {
                        receiver,
                        classes,
                        arguments,
                        block,
                        flags,
                        pops,
                        as_written,
                        missing_reason: None,
                        shifted: 0,
                        method: None,
                        is_negated: false,
                    },
                );
            });
        });
    }

    pub(super) fn send(&mut self, call: &Call, name: Id) {
        if let Some(handler) = self.proxied_handler(call.receiver).filter(|_| name == self.vm.intern("call")) {
            return self.call_block_param(call, handler);
        }
        self.send_to_classes(call, name, self.receiver_classes(call.receiver));
    }

    pub(super) fn send_to_classes(&mut self, call: &Call, name: Id, classes: Cases<ClassCase>) {
        let is_simple = call.flags.contains(CallFlags::SIMPLE) && call.as_written.is_some();
        let argc = is_simple.then_some(call.arguments.positional.len());
        let is_numeric = classes.list.iter().all(|case| case.kinds.within(Kinds::FIXED_CLASS));
        let cases = classes.map(|case| (case, self.vm.find_method(case.class, name, argc)));
        // Builtins and missing methods depend on the very class, and a subclass may have changed the visibility.
        let cases =
            cases.merged(|(_, method)| {
                (method.builtin.is_none() && !matches!(method.body, MethodBody::Undefined | MethodBody::Send))
                    .then_some((method.entry, method.visibility, method.owner))
            });
        let test = |b: &mut Self, group: &Vec<(ClassCase, Method)>| {
            b.has_any_class(call.receiver, group.iter().map(|case| case.0))
        };
        let miss = if is_numeric { Miss::Exits } else { Miss::Defers };
        self.split(call.receiver, cases, (ExitReason::GuardType, miss), test, |b, group| {
            let call = Call { classes: group.iter().map(|(case, _)| case.class).collect(), ..call.clone() };
            b.call_visible_method(&call, name, group[0].1);
        });
    }

    /// Sends to a receiver whose class has been checked.
    pub(super) fn send_to_class(&mut self, call: &Call, class: Value, name: Id) {
        self.call_visible_method(call, name, self.vm.find_method(class, name, None));
    }

    fn call_visible_method(&mut self, call: &Call, name: Id, method: Method) {
        if method.body == MethodBody::Undefined {
            return self.call_method_missing(call, name);
        }
        match method.visibility {
            _ if call.flags.contains(CallFlags::FUNCTION) => {}
            Visibility::Public => {}
            Visibility::Protected if call.as_written.is_some() && method.owner != Value::FALSE => {
                let is_related = self.is_instance_of(self.top().receiver, method.owner);
                self.check(is_related, true, ExitReason::GuardType);
            }
            _ => return self.give_up(SendFallback::Visibility, None),
        }
        self.call_method(call, method);
    }

    fn reject_method(&mut self, kind: MethodType) {
        self.give_up(SendFallback::MethodType, Some(kind.into()));
    }

    fn call_method_missing(&mut self, call: &Call, name: Id) {
        let handler = call.class().map(|class| self.vm.find_method(class, self.vm.intern("method_missing"), None));
        let Some(handler @ Method { body: MethodBody::Ruby { .. }, .. }) =
            handler.filter(|_| call.as_written.is_some())
        else {
            return self.reject_method(MethodType::Missing);
        };
        let reason = call.flags.missing_reason().into();
        let mut call = Call { as_written: None, missing_reason: Some(reason), ..call.clone() };
        call.arguments.positional.insert(0, self.constant(self.vm.symbol(name)));
        self.call_method(&call, handler);
    }

    fn call_method(&mut self, call: &Call, method: Method) {
        if method.builtin.is_some() {
            // What the description does not cover is an ordinary call of the same method.
            let outer = std::mem::take(&mut self.scope_mut().deferred);
            if !self.call_builtin(call, method) {
                self.defer();
            }
            let uncovered = std::mem::replace(&mut self.scope_mut().deferred, outer);
            if !self.join(uncovered) {
                return;
            }
        }
        let Call { receiver, pops, .. } = *call;
        let finish = |b: &mut Self, result: Val| b.finish_builtin(pops, result);
        let plain = Some(&call.arguments.positional[..]).filter(|_| call.arguments.keywords.is_empty());
        match (method.body, plain) {
            (MethodBody::Ruby { iseq, scope }, _) => self.call_ruby_method(call, method, iseq, scope),
            (MethodBody::C { function, arity }, _) => self.call_c_method(call, method, function, arity),
            (MethodBody::Reader(name), Some([])) => {
                self.access_ivar(receiver, &call.classes, name, Access::Read, &finish)
            }
            (MethodBody::Writer(name), Some(&[value])) => {
                self.access_ivar(receiver, &call.classes, name, Access::Write(value), &finish)
            }
            (MethodBody::StructReader(index), Some([])) => self.call_member(call, index, Access::Read),
            (MethodBody::StructWriter(index), Some(&[value])) => self.call_member(call, index, Access::Write(value)),
            (MethodBody::Block(_), _) if !self.vm.is_single_ractor() => self.give_up(SendFallback::Ractors, None),
            (MethodBody::Block(Some(closure)), _) => self.call_block_method(call, method, closure),
            (MethodBody::Block(None), _) => self.reject_method(MethodType::Procedure),
            (MethodBody::Send, _) => self.send_by_name(call, CallFlags::FUNCTION),
            (MethodBody::ProcCall, _) => self.call_proc(call),
            (MethodBody::BlockCall, _) => self.reject_method(MethodType::Reflective),
            (MethodBody::Refined, _) => self.reject_method(MethodType::Refined),
            (MethodBody::Undefined, _) => self.reject_method(MethodType::Missing),
            (MethodBody::Other, _) => self.reject_method(MethodType::Other),
            _ => self.reject_arguments(ArgumentFeature::Mismatch),
        }
    }

    pub(super) fn finish_builtin(&mut self, pops: usize, result: Val) {
        self.count_total(Total::BuiltinSends);
        self.finish(pops, &[result]);
    }

    fn call_ruby_method(&mut self, call: &Call, method: Method, iseq: Value, scope: Value) {
        let iseq = self.vm.iseq(iseq);
        let may_warn = !iseq.params.uses_block && call.as_written.is_some() && !call.flags.contains(CallFlags::SUPER);
        if may_warn && self.f.as_integer(call.block) != Some(0) && self.vm.warns_about_unused_blocks() {
            return self.reject_arguments(ArgumentFeature::UnusedBlock);
        }
        let invocation = Invocation {
            iseq,
            receiver: call.receiver,
            method: method.entry,
            flags: frame_flags::METHOD,
            link: Link::Dynamic,
            link_value: call.block,
            lexical_scope: Some(scope),
            owner: None,
        };
        self.call_ruby(call, &invocation, Arity::Strict);
    }

    /// Where the interpreter has a shortcut for an operator, no frame for the C method shows in backtraces.
    fn call_c_method(&mut self, call: &Call, method: Method, function: u64, arity: i32) {
        use gantry_bytecode::Core::{Array, Float, Hash, Regexp, String};
        let shortcuts: &[_] = match self.insn().opcode {
            Opcode::Plus | Opcode::LtLt => &[String, Array],
            Opcode::Aref | Opcode::Aset => &[Array, Hash],
            Opcode::Succ => &[String],
            Opcode::Mod => &[Float],
            Opcode::RegexpMatch => &[String, Regexp],
            _ => &[],
        };
        let is_taken =
            |&class: &_| call.classes.contains(&self.vm.core(class)) && self.vm.operator_is_intact(self.insn(), class);
        if call.as_written.is_some() && shortcuts.iter().any(is_taken) {
            let helper = if self.insn().opcode == Opcode::Aref { Helper::HashGet } else { Helper::HashSet };
            if call.class() != Some(self.vm.core(Hash)) {
                return self.defer();
            }
            self.count_total(Total::BuiltinSends);
            self.call_helper(call.pops, helper, &[&[call.receiver], &call.arguments.positional[..]].concat());
            return;
        }
        self.call_c(call, method, function, arity);
    }

    fn call_member(&mut self, call: &Call, index: u32, access: Access) {
        let result = self.access_member(call.receiver, index, access);
        self.finish_builtin(call.pops, result);
    }

    /// The Symbols that `name`, the call's first argument, may be.
    pub(super) fn name_cases(&self, call: &Call, name: Val) -> Cases<Value> {
        if let Some(symbol) = self.f.as_const(name) {
            return if self.ty(name).is(Kinds::SYMBOL) { Cases::only(symbol) } else { Cases::none() };
        }
        let symbol = |detail| if let Detail::Name(symbol) = detail { Some(symbol) } else { None };
        let profile = self.site_profile().filter(|_| call.shifted == 0);
        profile.map_or(Cases::none(), |profile| Cases::from_profile(&profile.details, symbol))
    }

    pub(super) fn send_by_name(&mut self, call: &Call, flags: CallFlags) {
        let (Some(class), Some((&name, rest))) = (call.class(), call.arguments.positional.split_first()) else {
            return self.reject_method(MethodType::Reflective);
        };
        let names = self.name_cases(call, name);
        if names.is_incomplete {
            self.scope_mut().fallback = Some((SendFallback::Megamorphic, None));
        }
        let arguments = Arguments { positional: rest.to_vec(), keywords: call.arguments.keywords.clone() };
        let call = Call { arguments, flags, as_written: None, shifted: call.shifted + 1, ..call.clone() };
        let test = |b: &mut Self, &symbol: &Value| (b.is_same(name, symbol), Type::ANY);
        self.split(name, names, (ExitReason::GuardValue, Miss::Defers), test, |b, &symbol| {
            b.send_to_class(&call, class, b.vm.symbol_name(symbol));
        });
    }

    fn call_super(&mut self, call: &Call) {
        let home = self.home_scope();
        let in_method = self.scopes[home].iseq.kind == IseqKind::Method;
        let own_entry = self.f.frames[self.scopes[home].frame].method;
        let known = self.f.as_integer(own_entry).map(|entry| Value(entry as u64)).and_then(Value::non_null);
        let certain = self.certain_class(call.receiver);
        // A block may run with another `self`, which the VM checks.
        let needs_class = !in_method;
        let cases = match known {
            Some(method) if certain.is_some() || !needs_class => Cases::only((method, certain)),
            _ => Cases::from_profile(&self.scope().profile.activations, |Activation { method, receiver_class }| {
                Some((method, Some(receiver_class).filter(|_| needs_class)))
            }),
        };
        self.scope_mut().fallback = Some((SendFallback::Super, None));
        let entry = match (known, self.request.start) {
            (Some(_), _) => own_entry,
            (_, gantry_bytecode::Start::Call { .. }) if in_method => own_entry,
            _ => self.search_frames(Helper::FrameMethod),
        };
        let test = |b: &mut Self, &(method, class): &(Value, Option<Value>)| {
            b.vm.embed(method);
            let is_method = b.compare_word(Cond::Eq, entry, method.0 as i64);
            let Some(class) = class else { return (is_method, Type::ANY) };
            let (has_class, ty) = b.has_class(call.receiver, ClassCase { class, kinds: Kinds::HEAP });
            let (has_class, never) =
                (if certain == Some(class) { b.f.boolean(true) } else { has_class }, b.f.boolean(false));
            (b.emit(Op::Select, &[is_method, has_class, never]), if certain.is_some() { Type::ANY } else { ty })
        };
        self.split(call.receiver, cases, (ExitReason::GuardValue, Miss::Defers), test, |b, &(current, class)| match b
            .vm
            .find_super_method(current, class)
        {
            Some((Method { body: MethodBody::Block(_), .. }, _)) if call.flags.contains(CallFlags::IMPLICIT_SUPER) => {
                b.defer()
            }
            Some((_, method)) => b.call_method(&Call { classes: class.into_iter().collect(), ..call.clone() }, method),
            None => b.defer(),
        });
    }
}
