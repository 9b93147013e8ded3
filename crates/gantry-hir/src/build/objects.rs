//! Instructions that make or take apart objects.

use super::Builder;
use super::cases::{Cases, Miss};
use super::sends::Call;
use crate::*;
use gantry_bytecode::{Core, Id, Insn, Kinds, Opcode, Value};
use gantry_stats::ExitReason;
use std::collections::BTreeSet;

/// The most elements that an Array holds in itself.
const MAX_EMBEDDED_ELEMENTS: usize = 78;
/// Literals up to this size are taken apart, in the hope that they need never be made.
const MAX_TRACKED_ELEMENTS: usize = 8;

impl Builder<'_> {
    pub(super) fn new_array(&mut self, elements: &[Val]) -> Val {
        if elements.len() <= MAX_EMBEDDED_ELEMENTS {
            return self.allocate(Op::NewArray, elements);
        }
        self.before_allocating();
        let args = [self.word(elements.len() as u64), self.emit(Op::Buffer, elements)];
        self.allocate_with(Helper::ArrayNew, &args, Core::Array)
    }

    pub(super) fn copy_array_literal(&mut self, literal: Value) -> Val {
        match self.vm.frozen_elements(literal).filter(|elements| elements.len() <= MAX_TRACKED_ELEMENTS) {
            Some(elements) => {
                let elements: Vec<Val> = elements.into_iter().map(|element| self.constant(element)).collect();
                self.new_array(&elements)
            }
            None => {
                let literal = self.constant(literal);
                self.allocate_with(Helper::ArrayCopy, &[literal], Core::Array)
            }
        }
    }

    /// How to make a Hash of `pairs`, whose keys are distinct and have hash codes.
    pub(super) fn hash_allocation(&mut self, pairs: &[(Value, Val)], is_marked: bool) -> (Op, Vec<Val>) {
        let hint = |&(key, _): &(Value, Val)| self.vm.key_hash(key).expect("a plain key") & 0xff;
        let hints = pairs.iter().take(8).rev().fold(0, |hints, pair| hints << 8 | hint(pair));
        (Op::NewHash { hints, is_marked }, pairs.iter().flat_map(|&(key, value)| [self.constant(key), value]).collect())
    }

    pub(super) fn allocate_hash(&mut self, pairs: &[(Value, Val)], is_marked: bool) -> Val {
        let (op, contents) = self.hash_allocation(pairs, is_marked);
        self.allocate(op, &contents)
    }

    /// Keys and values as pairs, if the keys are constants that are sure to differ.
    fn with_constant_keys(&self, contents: &[Val]) -> Option<Vec<(Value, Val)>> {
        let pairs: Vec<_> =
            contents.chunks(2).map(|pair| Some((self.f.as_const(pair[0])?, pair[1]))).collect::<Option<_>>()?;
        let codes: BTreeSet<u64> = pairs.iter().map(|&(key, _)| self.vm.key_hash(key)).collect::<Option<_>>()?;
        (codes.len() == pairs.len()).then_some(pairs)
    }

    pub(super) fn new_hash(&mut self, count: usize) {
        let Some(pairs) = self.with_constant_keys(self.operands(count)) else { return self.defer() };
        let hash = self.allocate_hash(&pairs, false);
        self.finish(count, &[hash]);
    }

    pub(super) fn copy_hash_literal(&mut self, literal: Value) -> Val {
        let contents =
            Some(self.vm.literal_pairs(literal)).filter(|contents| contents.len() <= 2 * MAX_TRACKED_ELEMENTS);
        let contents =
            contents.map(|contents| contents.into_iter().map(|value| self.constant(value)).collect::<Vec<_>>());
        if let Some(pairs) = contents.and_then(|contents| self.with_constant_keys(&contents)) {
            return self.allocate_hash(&pairs, false);
        }
        let literal = self.constant(literal);
        self.allocate_with(Helper::HashCopy, &[literal], Core::Hash)
    }

    /// The VM does not profile this instruction, so bounds of unknown type are taken for fixnums until that fails.
    pub(super) fn new_range(&mut self, excludes_end: bool) {
        let bounds = [self.peek(1), self.peek(0)];
        let closed: Vec<Val> = bounds.into_iter().filter(|&bound| !self.ty(bound).is(Kinds::NIL)).collect();
        if closed.iter().any(|&bound| !self.ty(bound).kinds.contains(Kinds::FIXNUM))
            || self.has_failed(ExitReason::GuardType)
        {
            return self.defer();
        }
        closed.iter().for_each(|&bound| self.expect_kinds(bound, Kinds::FIXNUM));
        let range = self.allocate(Op::NewRange { excludes_end }, &bounds);
        self.finish(2, &[range]);
    }

    pub(super) fn expand_array(&mut self, count: usize, flags: u64) {
        let array = self.peek(0);
        if flags != 0 || !self.ty(array).kinds.contains(Kinds::ARRAY) || self.has_failed(ExitReason::GuardType) {
            return self.defer();
        }
        let mut elements = self.destructure(array, count);
        elements.reverse();
        self.finish(1, &elements);
    }

    pub(super) fn splat_array(&mut self, copies: bool) {
        let array = self.peek(0);
        let result = match self.fresh_elements(array) {
            Some(elements) if copies => self.new_array(&elements),
            _ if !self.ty(array).kinds.contains(Kinds::ARRAY) || self.has_failed(ExitReason::GuardType) => {
                return self.defer();
            }
            _ => {
                self.expect_kinds(array, Kinds::ARRAY);
                if copies { self.allocate_with(Helper::ArrayCopy, &[array], Core::Array) } else { array }
            }
        };
        self.finish(1, &[result]);
    }

    /// Appends to a fresh Array, if the result is still small.
    pub(super) fn extend_fresh_array(&mut self, array: Val, more: &[Val]) -> Option<Val> {
        let mut elements = self.fresh_elements(array)?;
        elements.extend(more);
        let contains_itself = more.iter().any(|&element| self.f.origin(element) == self.f.origin(array));
        (elements.len() <= MAX_TRACKED_ELEMENTS && !contains_itself)
            .then(|| self.reallocate(array, Op::NewArray, &elements))
    }

    /// `pushtoarray` and `concattoarray`, which add to an Array that the bytecode has just made.
    pub(super) fn append_operands(&mut self, count: usize, more: &[Val]) {
        let array = self.peek(count);
        let array = self.extend_fresh_array(array, more).unwrap_or_else(|| {
            for &element in more {
                self.helper(Helper::ArrayPush, &[array, element]);
            }
            array
        });
        self.finish(count + 1, &[array]);
    }

    pub(super) fn append_array(&mut self) {
        let (array, more) = (self.peek(1), self.peek(0));
        if let Some(elements) = self.fresh_elements(more) {
            return self.append_operands(1, &elements);
        }
        self.expect_kinds(more, Kinds::ARRAY);
        self.helper(Helper::ArrayConcat, &[array, more]);
        self.finish(2, &[array]);
    }

    /// `[a, b].max` and `[a, b].min`.
    pub(super) fn array_literal_send(&mut self, insn: &Insn) {
        let cond = match insn.operands[1] {
            1 => Cond::Gt,
            2 => Cond::Lt,
            _ => return self.defer(),
        };
        let values = self.operands(insn.count(0)).to_vec();
        if values.is_empty() || !self.vm.operator_is_intact(insn, Core::Array) {
            return self.defer();
        }
        if self.expect_like_numbers(&values).is_none() {
            return self.defer();
        }
        let best = values[1..].iter().fold(values[0], |best, &next| {
            let is_better = self.compare_like_numbers(cond, next, best);
            self.emit(Op::Select, &[is_better, next, best])
        });
        self.finish(values.len(), &[best]);
    }

    pub(super) fn allocate_plain_object(&mut self, class: Value) -> Option<Val> {
        let shape = self.vm.initial_shape(class)?;
        Some(self.allocate(Op::NewObject { class, shape, capacity: self.vm.shape(shape).embedded_capacity }, &[]))
    }

    /// `opt_new` allocates and falls through to a send of `initialize`, or jumps to a send of `new`.
    pub(super) fn new_instance(&mut self, insn: &Insn) {
        let info = insn.call.as_deref().expect("a call has call data");
        let (argc, class) = (info.argc, self.peek(info.argc));
        let known = self.f.as_const(class).or_else(|| self.vm.class_info(self.certain_class(class)?).attached);
        let classes = match known {
            Some(known) if !self.vm.has_plain_new(known) => return self.jump(insn, 0),
            Some(known) => Cases::only(known),
            None => self.scope().profile.site(insn.next_pc()).map_or(Cases::none(), |initialize| {
                Cases::from_profile(&initialize.receivers, |seen| {
                    Some(seen.class).filter(|&class| self.vm.has_plain_new(class))
                })
            }),
        };
        let test = |b: &mut Self, &case: &Value| {
            (if known.is_some() { b.f.boolean(true) } else { b.is_same(class, case) }, Type::ANY)
        };
        let allocate = |b: &mut Self, &case: &Value| {
            let object = match b.allocate_plain_object(case).or_else(|| b.allocate_struct(case)) {
                Some(object) => object,
                None if case == b.vm.core(Core::Hash) => b.allocate_hash(&[], false),
                None => return b.defer(),
            };
            let rest: Vec<Val> = [object, object].into_iter().chain(b.operands(argc).iter().copied()).collect();
            b.finish(argc + 2, &rest);
        };
        let generic = |b: &mut Self| {
            if known.is_none() {
                let args = [b.word(b.site().iseq.0), b.word(insn.operands[0]), class];
                let allocates = b.helper(Helper::UsesClassNew, &args);
                let is_overridden = b.compare_word(Cond::Eq, allocates, 0);
                b.when(is_overridden, |b| b.jump(insn, 0));
            }
            b.interpret(argc + 2, argc + 2);
        };
        self.with_fallback(
            |b| b.split(class, classes, (ExitReason::GuardValue, Miss::Defers), test, allocate),
            generic,
        );
    }

    /// `objtostring`, which leaves a String as it is and otherwise sends `to_s`.
    pub(super) fn convert_to_string(&mut self, call: &Call, to_s: Id) {
        let mut classes = self.receiver_classes(call.receiver);
        let is_string = self.is_kind(call.receiver, Kinds::STRING);
        let has_strings = classes.list.iter().any(|case| case.kinds == Kinds::STRING);
        classes.list.retain(|case| case.kinds != Kinds::STRING);
        if has_strings && classes.list.is_empty() && !classes.is_incomplete {
            self.check_type(is_string, ExitReason::GuardType, call.receiver, Type::of(Kinds::STRING));
            return self.finish_builtin(1, call.receiver);
        }
        let keep = |b: &mut Self| {
            b.refine(call.receiver, Type::of(Kinds::STRING));
            b.finish_builtin(1, call.receiver);
        };
        if !(has_strings || classes.is_incomplete) || self.when(is_string, keep) {
            self.send_to_classes(call, to_s, classes);
        }
    }

    /// `anytostring`, which only has work to do if `to_s` gave no String.
    pub(super) fn expect_string_result(&mut self) {
        let string = self.peek(0);
        self.expect_kinds(string, Kinds::STRING);
        self.finish(2, &[string]);
    }

    pub(super) fn join_strings(&mut self, count: usize) {
        let number = |part: Val| self.fresh_insn(part).filter(|insn| insn.op == Op::NewDigits).map(|insn| insn.args[0]);
        let parts: Vec<Val> =
            self.operands(count).iter().map(|&part| number(part).unwrap_or(self.read_only(part))).collect();
        self.before_allocating();
        let args = [self.word(count as u64), self.emit(Op::Buffer, &parts)];
        let string = self.allocate_with(Helper::StringJoin, &args, Core::String);
        let string = self.expect_result(string, Kinds::STRING);
        self.finish(count, &[string]);
    }

    /// For strings whose encodings may clash.
    pub(super) fn concat_strings(&mut self, count: usize) {
        let parts = self.operands(count).to_vec();
        let args = [self.word(count as u64), self.emit(Op::Buffer, &parts)];
        let string = self.call_helper(count, Helper::StringConcat, &args);
        self.f.insns[string].ty.class = Some(self.vm.core(Core::String));
    }

    /// `"text".freeze`, `-"text"`, `[].freeze` and `{}.freeze`.
    pub(super) fn frozen_literal(&mut self, insn: &Insn) {
        let class = match insn.opcode {
            Opcode::ArrayFreeze => Core::Array,
            Opcode::HashFreeze => Core::Hash,
            _ => Core::String,
        };
        if !self.vm.operator_is_intact(insn, class) {
            return self.exit(ExitReason::Instruction);
        }
        let literal = self.constant(insn.value(0));
        self.push(literal);
    }
}
