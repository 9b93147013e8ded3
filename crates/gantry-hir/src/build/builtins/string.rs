//! String, Symbol and Regexp.

use super::{Builder, Builtin, Call, builtin};
use crate::*;
use gantry_bytecode::{Core, Kinds, Value};
use gantry_stats::ExitReason;

const STRING: Kinds = Kinds::STRING;

pub(super) const ALL: &[Builtin] = &[
    builtin("String#bytesize", STRING, |b, call, _| b.length(Container::String, call)),
    builtin("String#empty?", STRING, |b, call, _| b.is_empty(Container::String, call)),
    builtin("String#length String#size", STRING, |b, call, args| {
        args.is_empty().then(|| b.helper(Helper::StringLength, &[call.receiver]))
    }),
    builtin("String#== String#=== String#eql?", STRING, |b, call, args| {
        for kinds in [Kinds::NIL, Kinds::SYMBOL, Kinds::FIXNUM] {
            let class = b.class_of_kinds(kinds)?.class;
            let is_likely = args.len() == 1 && b.seen(call, 0).intersects(kinds) && b.seen(call, 0) != Kinds::ANY;
            if is_likely && !b.may_respond(class, "to_str") {
                let (is_other, unequal) = (b.is_kind(args[0], kinds), b.constant(Value::FALSE));
                if !b.when(is_other, |b| b.give(call, unequal)) {
                    return Some(unequal);
                }
                b.refine(args[0], Type::of(Kinds::ANY - kinds));
            }
        }
        b.string_operand(call).map(|other| b.helper(Helper::StringEqual, &[b.read_only(call.receiver), other]))
    }),
    builtin("String#<=>", STRING, |b, call, _| {
        let order = b.string_operand(call).map(|other| b.helper(Helper::StringCompare, &[call.receiver, other]))?;
        Some(b.emit(Op::Tag, &[order]))
    }),
    builtin("String#start_with?", STRING, |b, call, _| b.with_string(call, Helper::StringStartsWith, Kinds::BOOLEAN)),
    builtin("String#end_with?", STRING, |b, call, _| b.with_string(call, Helper::StringEndsWith, Kinds::BOOLEAN)),
    builtin("String#<<", STRING, |b, call, args| {
        let &[other] = args else { return None };
        b.seen(call, 0).within(STRING | Kinds::FIXNUM).then_some(())?;
        let appended = b.helper(Helper::StringAppend, &[call.receiver, b.read_only(other)]);
        b.expect_result(appended, STRING);
        Some(call.receiver)
    }),
    builtin("String#getbyte", STRING, |b, call, args| {
        let index = (args.len() == 1).then(|| b.index_argument(call, 0))??;
        let length = b.emit(Op::Length(Container::String), &[call.receiver]);
        if b.has_failed(ExitReason::Operand) {
            let is_past_end = b.compare(Cond::Ge, index, length);
            b.when(is_past_end, |b| {
                let nil = b.nil();
                b.give(call, nil);
            });
        }
        let is_inside = b.compare(Cond::Below, index, length);
        let index = b.check_value(is_inside, true, ExitReason::Operand, index, Type::WORD);
        let storage = b.emit(Op::Storage(Container::String), &[call.receiver]);
        let byte = b.emit(Op::LoadElement(Element::Byte), &[storage, index]);
        Some(b.emit(Op::Tag, &[byte]))
    }),
    builtin("String#setbyte", STRING, |b, call, args| {
        let (index, byte) = (args.len() == 2).then(|| b.index_argument(call, 0).zip(b.index_argument(call, 1)))??;
        let stored = b.helper(Helper::StringSetByte, &[call.receiver, index, byte]);
        b.expect_result(stored, Kinds::ANY);
        Some(args[1])
    }),
    builtin("String#[] String#slice", STRING, |b, call, args| {
        let Some(start) = b.argument(call, 0, Kinds::FIXNUM) else {
            return b.select_range(call, Helper::StringRange, STRING);
        };
        let count = match args.len() {
            1 => b.fixnum(1),
            2 => b.argument(call, 1, Kinds::FIXNUM)?,
            _ => return None,
        };
        let may_be_empty = b.word(u64::from(args.len() == 2));
        b.before_allocating();
        Some(b.helper(Helper::StringSlice, &[call.receiver, start, count, may_be_empty]))
    }),
    builtin("String#byteslice", STRING, |b, call, args| {
        let (start, count) =
            (args.len() == 2).then(|| b.argument(call, 0, Kinds::FIXNUM).zip(b.argument(call, 1, Kinds::FIXNUM)))??;
        b.before_allocating();
        Some(b.helper(Helper::StringByteSlice, &[call.receiver, start, count]))
    }),
    builtin("String#chars", STRING, |b, call, args| {
        let all = args.is_empty().then(|| b.allocate_with(Helper::StringCharacters, &[call.receiver], Core::Array))?;
        Some(b.defer_if_declined(all, Kinds::ARRAY))
    }),
    builtin("String.new", Kinds::MODULE, |b, call, args| {
        let class = b.f.as_const(call.receiver).filter(|&class| class == b.vm.core(Core::String))?;
        b.has_builtin(class, "String#initialize").then_some(())?;
        if args.is_empty() {
            return Some(b.allocate_with(Helper::StringEmpty, &[], Core::String));
        }
        let args = [b.string_operand(call)?, b.word(0)];
        Some(b.allocate_with(Helper::StringLiteral, &args, Core::String))
    }),
    builtin("Integer#chr", Kinds::FIXNUM, |b, call, _| b.transform(call, Helper::FixnumToCharacter)),
    builtin("String#ord", STRING, |b, call, args| {
        let code = args.is_empty().then(|| b.helper(Helper::StringOrd, &[call.receiver]))?;
        Some(b.expect_result(code, Kinds::FIXNUM))
    }),
    builtin("String#to_s String#to_str", STRING, |b, call, _| b.plain_receiver(call, Core::String)),
    builtin("String#dup", STRING, |b, call, _| {
        b.plain_receiver(call, Core::String).map(|string| b.allocate_with(Helper::StringCopy, &[string], Core::String))
    }),
    builtin("String#+@", STRING, |b, call, args| {
        if args.is_empty()
            && b.fresh_insn(call.receiver).is_some_and(|insn| insn.op == Op::NewString { is_chilled: false })
        {
            return Some(call.receiver);
        }
        b.plain_receiver(call, Core::String)
            .and_then(|string| b.copy_literal(string))
            .or_else(|| b.leaf(call, STRING, false))
    }),
    builtin("String#+", STRING, |b, call, _| {
        let other = b.string_operand(call)?;
        b.make_string(Helper::StringPlus, &[b.read_only(call.receiver), other])
    }),
    builtin("String#downcase", STRING, |b, call, _| b.transform(call, Helper::StringDowncase)),
    builtin("String#upcase", STRING, |b, call, _| b.transform(call, Helper::StringUpcase)),
    builtin("String#strip", STRING, |b, call, _| b.transform(call, Helper::StringStrip)),
    builtin("String#casecmp", STRING, |b, call, _| b.with_string(call, Helper::StringCaseCompare, Kinds::FIXNUM)),
    builtin("String#-@ String#dedup", STRING, |b, call, _| {
        b.plain_receiver(call, Core::String).and_then(|_| b.leaf(call, STRING, true))
    }),
    builtin("String#b", STRING, |b, call, _| b.leaf(call, STRING, false)),
    builtin("String#freeze", STRING, |b, call, _| b.leaf(call, STRING, true).map(|_| call.receiver)),
    builtin("String#ascii_only? String#valid_encoding?", STRING, |b, call, _| b.leaf(call, Kinds::BOOLEAN, false)),
    builtin("String#encoding", STRING, |b, call, _| b.leaf(call, Kinds::OTHER, false)),
    builtin("String#hash", STRING, |b, call, _| b.leaf(call, Kinds::FIXNUM, false)),
    builtin("String#to_sym String#intern", STRING, |b, call, args| {
        args.is_empty().then(|| b.before_allocating())?;
        let symbol = b.helper(Helper::StringToSymbol, &[call.receiver]);
        Some(b.expect_result(symbol, Kinds::SYMBOL))
    }),
    builtin("String#include?", STRING, |b, call, _| b.with_string(call, Helper::StringIncludes, Kinds::BOOLEAN)),
    builtin("String#match?", STRING, |b, call, args| {
        let &[regexp] = args else { return None };
        b.test_pattern(b.read_only(call.receiver), regexp)
    }),
    builtin("Regexp#match?", Kinds::OTHER, |b, call, _| {
        b.string_operand(call).and_then(|text| b.test_pattern(text, call.receiver))
    }),
    builtin("Symbol#== Symbol#===", Kinds::SYMBOL, |b, call, args| b.identical(call, args)),
    builtin("Symbol#name", Kinds::SYMBOL, |b, call, args| {
        args.is_empty().then(|| b.helper(Helper::SymbolName, &[call.receiver]))
    }),
    builtin("Symbol#to_s", Kinds::SYMBOL, |b, call, args| {
        // Interpolation copies the name anyway.
        if b.insn().opcode == gantry_bytecode::Opcode::ObjToString {
            return Some(b.helper(Helper::SymbolName, &[call.receiver]));
        }
        args.is_empty().then(|| b.allocate_with(Helper::SymbolToString, &[call.receiver], Core::String))
    }),
    builtin("NilClass#to_s", Kinds::NIL, |b, _, args| args.is_empty().then(|| b.constant(b.vm.core(Core::NilString)))),
];

impl Builder<'_> {
    /// Calls a helper that makes a String, or declines for contents that it does not cover.
    pub(super) fn make_string(&mut self, helper: Helper, args: &[Val]) -> Option<Val> {
        let string = self.allocate_with(helper, args, Core::String);
        Some(self.defer_if_declined(string, STRING))
    }

    fn test_pattern(&mut self, text: Val, regexp: Val) -> Option<Val> {
        let answer = self.helper(Helper::RegexpMatches, &[text, regexp]);
        Some(self.defer_if_declined(answer, Kinds::BOOLEAN))
    }

    fn transform(&mut self, call: &Call, helper: Helper) -> Option<Val> {
        call.arguments.positional.is_empty().then(|| self.make_string(helper, &[call.receiver]))?
    }

    pub(super) fn string_operand(&mut self, call: &Call) -> Option<Val> {
        self.only_argument(call, STRING).map(|other| self.read_only(other))
    }

    /// A new copy of a literal, given the literal or an unused copy.
    fn copy_literal(&mut self, string: Val) -> Option<Val> {
        let literal = self.read_only(string);
        self.f.as_const(literal).and_then(|literal| self.vm.key_hash(literal))?;
        Some(self.allocate(Op::NewString { is_chilled: false }, &[literal]))
    }

    fn with_string(&mut self, call: &Call, helper: Helper, result: Kinds) -> Option<Val> {
        let answer = self.string_operand(call).map(|other| self.helper(helper, &[call.receiver, other]))?;
        Some(self.expect_result(answer, result))
    }
}
