//! Array.

use super::{Builder, Builtin, Call, builtin};
use crate::*;
use gantry_bytecode::{Core, Kinds};
use gantry_stats::ExitReason;

const ARRAY: Kinds = Kinds::ARRAY;

pub(super) const ALL: &[Builtin] = &[
    builtin("Array#length Array#size", ARRAY, |b, call, _| b.length(Container::Array, call)),
    builtin("Array#empty?", ARRAY, |b, call, _| b.is_empty(Container::Array, call)),
    builtin("Array#[] Array#slice", ARRAY, |b, call, args| match args.len() {
        1 => (b.index_argument(call, 0).map(|index| b.element(call.receiver, index)))
            .or_else(|| b.select_range(call, Helper::ArrayRange, ARRAY)),
        2 => {
            let (start, count) = (b.index_argument(call, 0)?, b.index_argument(call, 1)?);
            let is_from_end = b.compare_word(Cond::Lt, start, 0);
            b.check(is_from_end, false, ExitReason::Operand);
            b.before_allocating();
            Some(b.helper(Helper::ArraySlice, &[call.receiver, start, count]))
        }
        _ => None,
    }),
    builtin("Array#at", ARRAY, |b, call, args| {
        (args.len() == 1).then(|| b.index_argument(call, 0))?.map(|index| b.element(call.receiver, index))
    }),
    builtin("Array#first", ARRAY, |b, call, _| b.end_element(call, 0).or_else(|| b.take(call))),
    builtin("Array#take", ARRAY, |b, call, _| b.take(call)),
    builtin("Array#+", ARRAY, |b, call, _| b.combine(call, Helper::ArrayPlus)),
    builtin("Array#zip", ARRAY, |b, call, _| b.combine(call, Helper::ArrayZip)),
    builtin("Array#<=>", ARRAY, |b, call, _| {
        let other = b.has_builtin(b.vm.core(Core::Integer), "Integer#<=>").then(|| b.only_argument(call, ARRAY))??;
        let order = b.helper(Helper::ArrayCompare, &[call.receiver, other]);
        Some(b.defer_if_declined(order, Kinds::FIXNUM))
    }),
    builtin("Array#last", ARRAY, |b, call, _| b.end_element(call, -1)),
    builtin("Array#[]=", ARRAY, |b, call, args| {
        let &[_, value] = args else { return None };
        b.index_argument(call, 0).map(|index| b.store_element(call.receiver, index, value))
    }),
    builtin("Array#<< Array#push", ARRAY, |b, call, args| {
        let &[value] = args else { return None };
        b.extend_fresh_array(call.receiver, args).or_else(|| {
            b.expect_no_array_flags(call.receiver, flag::FROZEN);
            b.helper(Helper::ArrayPush, &[call.receiver, value]);
            Some(call.receiver)
        })
    }),
    builtin("Array#concat", ARRAY, |b, call, _| {
        let more = b.only_argument(call, ARRAY)?;
        b.expect_no_array_flags(call.receiver, flag::FROZEN);
        b.helper(Helper::ArrayConcat, &[call.receiver, more]);
        Some(call.receiver)
    }),
    builtin("Array#join", ARRAY, |b, call, args| {
        let separator = if args.is_empty() { b.nil() } else { b.string_operand(call)? };
        b.make_string(Helper::ArrayJoin, &[call.receiver, separator])
    }),
    builtin("Array#pack", ARRAY, |b, call, _| {
        b.string_operand(call).and_then(|format| b.make_string(Helper::ArrayPack, &[call.receiver, format]))
    }),
    builtin("Array#to_ary", ARRAY, |_, call, args| args.is_empty().then_some(call.receiver)),
    builtin("Array#to_a", ARRAY, |b, call, _| b.plain_receiver(call, Core::Array)),
    builtin("Array#compact Array#reverse", ARRAY, |b, call, _| b.leaf(call, ARRAY, false)),
    builtin("Array#freeze", ARRAY, |b, call, _| b.leaf(call, ARRAY, true).map(|_| call.receiver)),
    builtin("Array#pop", ARRAY, |b, call, _| b.remove_element(call, Helper::ArrayPop)),
    builtin("Array#shift", ARRAY, |b, call, _| b.remove_element(call, Helper::ArrayShift)),
    builtin("Array#==", ARRAY, |b, call, _| {
        let is_intact = b.has_builtin(b.vm.core(Core::Integer), "Integer#==")
            && b.has_builtin(b.vm.core(Core::Symbol), "Symbol#==");
        let other = is_intact.then(|| b.only_argument(call, ARRAY))??;
        let answer = b.helper(Helper::ArraysEqual, &[call.receiver, other]);
        Some(b.defer_if_declined(answer, Kinds::BOOLEAN))
    }),
    builtin("Array#include?", ARRAY, |b, call, args| {
        let &[wanted] = args else { return None };
        let compared = [(Core::Integer, "Integer#=="), (Core::Symbol, "Symbol#=="), (Core::String, "String#==")];
        let are_intact = compared.iter().all(|&(class, name)| b.has_builtin(b.vm.core(class), name));
        (are_intact && b.seen(call, 0).within(Kinds::FIXNUM | Kinds::SYMBOL | Kinds::STRING)).then_some(())?;
        let found = b.helper(Helper::ArrayIncludes, &[call.receiver, b.read_only(wanted)]);
        Some(b.expect_result(found, Kinds::BOOLEAN))
    }),
];

impl Builder<'_> {
    fn combine(&mut self, call: &Call, helper: Helper) -> Option<Val> {
        self.only_argument(call, ARRAY).map(|other| self.allocate_with(helper, &[call.receiver, other], Core::Array))
    }

    fn take(&mut self, call: &Call) -> Option<Val> {
        let count = (call.arguments.positional.len() == 1).then(|| self.index_argument(call, 0))??;
        let (is_negative, start) = (self.compare_word(Cond::Lt, count, 0), self.word(0));
        self.check(is_negative, false, ExitReason::Operand);
        let part = self.allocate_with(Helper::ArraySlice, &[call.receiver, start, count], Core::Array);
        Some(self.emit(Op::Refine(Type::of(ARRAY)), &[part]))
    }

    pub(super) fn expect_no_array_flags(&mut self, array: Val, flags: i64) {
        let has_flags = self.has_flags(array, Field::Flags(Container::Array), flags);
        self.check(has_flags, false, ExitReason::Operand);
    }

    /// Counts a negative index from the end; `may_be_negative` says whether one that is not constant can be.
    fn absolute_index(&mut self, index: Val, length: Val, may_be_negative: bool) -> Val {
        if self.f.as_integer(index).map_or(!may_be_negative, |index| index >= 0) {
            return index;
        }
        let choices = [self.compare_word(Cond::Lt, index, 0), self.emit(Op::Int(IntOp::Add), &[length, index]), index];
        self.emit(Op::Select, &choices)
    }

    fn checked_index(&mut self, array: Val, index: Val) -> Val {
        let length = self.emit(Op::Length(Container::Array), &[array]);
        let index = self.absolute_index(index, length, self.has_failed(ExitReason::Operand));
        let is_inside = self.compare(Cond::Below, index, length);
        self.check_value(is_inside, true, ExitReason::Operand, index, Type::WORD)
    }

    fn element(&mut self, array: Val, index: Val) -> Val {
        if let (Some(elements), Some(index)) = (self.fresh_elements(array), self.f.as_integer(index)) {
            let index = if index < 0 { index + elements.len() as i64 } else { index };
            return elements.get(index as usize).copied().unwrap_or_else(|| self.nil());
        }
        if self.has_failed(ExitReason::Operand) {
            return self.element_or_nil(array, index);
        }
        let index = self.checked_index(array, index);
        self.unchecked_element(array, index)
    }

    pub(in crate::build) fn unchecked_element(&mut self, array: Val, index: Val) -> Val {
        let storage = self.emit(Op::Storage(Container::Array), &[array]);
        self.emit(Op::LoadElement(Element::Value), &[storage, index])
    }

    pub(in crate::build) fn element_or_nil(&mut self, array: Val, index: Val) -> Val {
        let length = self.emit(Op::Length(Container::Array), &[array]);
        let index = self.absolute_index(index, length, true);
        let storage = self.emit(Op::Storage(Container::Array), &[array]);
        self.emit(Op::LoadElementOrNil, &[storage, index, length])
    }

    fn end_element(&mut self, call: &Call, index: i64) -> Option<Val> {
        let index = call.arguments.positional.is_empty().then(|| self.f.word(index))?;
        let is_fresh = self.fresh_insn(call.receiver).is_some();
        Some(if is_fresh { self.element(call.receiver, index) } else { self.element_or_nil(call.receiver, index) })
    }

    pub(in crate::build) fn store_element(&mut self, array: Val, index: Val, value: Val) -> Val {
        if self.has_failed(ExitReason::Operand) {
            let stored = self.helper(Helper::ArrayStore, &[array, index, value]);
            self.expect_result(stored, Kinds::ANY);
            return value;
        }
        self.expect_no_array_flags(array, flag::FROZEN | flag::SHARED);
        let index = self.checked_index(array, index);
        let storage = self.emit(Op::Storage(Container::Array), &[array]);
        self.emit(Op::StoreElement(Element::Value), &[storage, index, value]);
        self.emit(Op::Barrier, &[array, value]);
        value
    }

    fn remove_element(&mut self, call: &Call, helper: Helper) -> Option<Val> {
        call.arguments.positional.is_empty().then(|| self.expect_no_array_flags(call.receiver, flag::FROZEN))?;
        Some(self.helper(helper, &[call.receiver]))
    }
}
