//! Integer.

use super::{Builder, Builtin, Call, builtin};
use crate::*;
use gantry_bytecode::{Core, FIXNUM_MAX, Kinds, Opcode};
use gantry_stats::ExitReason;

const FIXNUM: Kinds = Kinds::FIXNUM;
/// The sum of two such numbers is still a fixnum.
const WIDEST_MASK: i64 = FIXNUM_MAX >> 1;

pub(super) const ALL: &[Builtin] = &[
    builtin("Integer#+", FIXNUM, |b, call, _| b.arithmetic(call, |b, x, y| b.checked(Arith::Add, x, y), FloatOp::Add)),
    builtin("Integer#-", FIXNUM, |b, call, _| b.arithmetic(call, |b, x, y| b.checked(Arith::Sub, x, y), FloatOp::Sub)),
    builtin("Integer#*", FIXNUM, |b, call, _| b.arithmetic(call, Builder::multiply, FloatOp::Mul)),
    builtin("Integer#/", FIXNUM, |b, call, _| b.arithmetic(call, |b, x, y| b.divide(IntOp::Div, x, y), FloatOp::Div)),
    builtin("Integer#div", FIXNUM, |b, call, _| {
        b.only_argument(call, FIXNUM).map(|y| b.divide(IntOp::Div, call.receiver, y))
    }),
    builtin("Integer#% Integer#modulo", FIXNUM, |b, call, _| {
        b.only_argument(call, FIXNUM).map(|y| b.divide(IntOp::Mod, call.receiver, y))
    }),
    builtin("Integer#&", FIXNUM, |b, call, _| b.bitwise(call, Arith::And)),
    builtin("Integer#|", FIXNUM, |b, call, _| b.bitwise(call, Arith::Or)),
    builtin("Integer#^", FIXNUM, |b, call, _| b.bitwise(call, Arith::Xor)),
    builtin("Integer#<<", FIXNUM, |b, call, _| {
        let (count, one) = (b.shift_count(call, 62)?, b.word(1));
        let factor = b.emit(Op::Int(IntOp::ShiftLeft), &[one, count]);
        let factor = b.emit(Op::Tag, &[factor]);
        Some(b.multiply(call.receiver, factor))
    }),
    builtin("Integer#>>", FIXNUM, |b, call, _| b.shift_right(call)),
    builtin("Integer#[]", FIXNUM, |b, call, _| {
        b.shift_right(call).map(|shifted| b.with_constant(Arith::And, shifted, 1))
    }),
    builtin("Integer#**", FIXNUM, |b, call, _| {
        let exponent = b.only_argument(call, FIXNUM)?;
        if b.f.as_integer(exponent) == Some(2) {
            return Some(b.checked(Arith::Mul, call.receiver, call.receiver));
        }
        let power = b.helper(Helper::FixnumPower, &[call.receiver, exponent]);
        Some(b.expect_result(power, FIXNUM))
    }),
    builtin("Integer#== Integer#===", FIXNUM, |b, call, args| {
        // With another class of operand, the operand is asked instead.
        let may_be_nil = args.len() == 1 && b.seen(call, 0).contains(Kinds::NIL);
        if may_be_nil
            && b.seen(call, 0).within(FIXNUM | Kinds::NIL)
            && b.has_builtin(b.vm.core(Core::NilClass), "BasicObject#==")
        {
            b.expect_kinds(args[0], FIXNUM | Kinds::NIL);
            return b.identical(call, args);
        }
        b.comparison(call, Cond::Eq)
    }),
    builtin("Integer#<", FIXNUM, |b, call, _| b.comparison(call, Cond::Lt)),
    builtin("Integer#<=", FIXNUM, |b, call, _| b.comparison(call, Cond::Le)),
    builtin("Integer#>", FIXNUM, |b, call, _| b.comparison(call, Cond::Gt)),
    builtin("Integer#>=", FIXNUM, |b, call, _| b.comparison(call, Cond::Ge)),
    builtin("Integer#<=>", FIXNUM, |b, call, _| {
        let other = b.only_argument(call, FIXNUM)?;
        let tests = [Cond::Lt, Cond::Gt].map(|cond| b.compare(cond, call.receiver, other));
        Some(b.ordering(tests))
    }),
    builtin("Integer#divmod", FIXNUM, |b, call, _| {
        let divisor = b.only_argument(call, FIXNUM)?;
        let parts = [IntOp::Div, IntOp::Mod].map(|op| b.divide(op, call.receiver, divisor));
        Some(b.new_array(&parts))
    }),
    builtin("Comparable#clamp", FIXNUM, |b, call, args| {
        (args.len() == 2 && b.has_builtin(b.vm.core(Core::Integer), "Integer#<=>")).then_some(())?;
        let (low, high) = (b.argument(call, 0, FIXNUM)?, b.argument(call, 1, FIXNUM)?);
        let is_empty = b.compare(Cond::Gt, low, high);
        b.check(is_empty, false, ExitReason::Operand);
        let capped = [b.compare(Cond::Gt, call.receiver, high), high, call.receiver];
        let raised = [b.compare(Cond::Lt, call.receiver, low), low, b.emit(Op::Select, &capped)];
        Some(b.emit(Op::Select, &raised))
    }),
    builtin("Integer#round Integer#floor Integer#ceil Integer#truncate", FIXNUM, |_, call, args| {
        args.is_empty().then_some(call.receiver)
    }),
    builtin("Integer#succ", FIXNUM, |b, call, args| {
        args.is_empty().then(|| b.with_constant(Arith::Add, call.receiver, 1))
    }),
    builtin("Integer#pred", FIXNUM, |b, call, args| {
        args.is_empty().then(|| b.with_constant(Arith::Sub, call.receiver, 1))
    }),
    builtin("Integer#~", FIXNUM, |b, call, args| {
        args.is_empty().then(|| b.with_constant(Arith::Xor, call.receiver, -1))
    }),
    builtin("Integer#-@", FIXNUM, |b, call, args| args.is_empty().then(|| b.negated(call.receiver))),
    builtin("Integer#abs", FIXNUM, |b, call, args| {
        let zero = args.is_empty().then(|| b.fixnum(0))?;
        let choices = [b.compare(Cond::Lt, call.receiver, zero), b.negated(call.receiver), call.receiver];
        Some(b.emit(Op::Select, &choices))
    }),
    builtin("Integer#zero?", FIXNUM, |b, call, args| args.is_empty().then(|| b.masked_is(call.receiver, -1, Cond::Eq))),
    builtin("Integer#even?", FIXNUM, |b, call, args| args.is_empty().then(|| b.masked_is(call.receiver, 1, Cond::Eq))),
    builtin("Integer#odd?", FIXNUM, |b, call, args| args.is_empty().then(|| b.masked_is(call.receiver, 1, Cond::Ne))),
    builtin("Integer#to_f", FIXNUM, |b, call, args| args.is_empty().then(|| b.map_float(call.receiver, |_, x| x))),
    builtin("Integer#to_s", FIXNUM, |b, call, args| {
        args.is_empty().then(|| b.allocate(Op::NewDigits, &[call.receiver]))
    }),
];

impl Builder<'_> {
    fn arithmetic(&mut self, call: &Call, whole: impl Fn(&mut Self, Val, Val) -> Val, op: FloatOp) -> Option<Val> {
        self.by_operand(call, |b, operand| {
            if b.ty(operand).is(FIXNUM) {
                return whole(b, call.receiver, operand);
            }
            let right = b.unbox(operand);
            b.map_float(call.receiver, |b, left| b.emit(Op::FloatArith(op), &[left, right]))
        })
    }

    fn checked(&mut self, arith: Arith, mut a: Val, b: Val) -> Val {
        if matches!(arith, Arith::Add | Arith::Sub | Arith::Mul) {
            let overflows = self.emit(Op::Overflows(arith), &[a, b]);
            a = self.check_value(overflows, false, ExitReason::Overflow, a, Type::FIXNUM);
        }
        self.emit(Op::Fixnum(arith), &[a, b])
    }

    /// A product that is only masked may lose its high bits. The interpreter would make the same result of it.
    fn multiply(&mut self, a: Val, b: Val) -> Val {
        if !(self.has_failed(ExitReason::Overflow) && self.is_masked_next()) {
            return self.checked(Arith::Mul, a, b);
        }
        let factors = [a, b].map(|factor| self.emit(Op::Untag, &[factor]));
        let product = self.emit(Op::Int(IntOp::Mul), &factors);
        let low_bits = self.int(IntOp::And, product, WIDEST_MASK);
        self.emit(Op::Tag, &[low_bits])
    }

    /// Whether the instruction is followed by `& constant`, or by `+ constant` and then that.
    fn is_masked_next(&self) -> bool {
        let constant = |insn: &gantry_bytecode::Insn| match insn.opcode {
            Opcode::PutOne => Some(1),
            Opcode::PutObject => insn.value(0).as_fixnum(),
            Opcode::GetConstantPath => {
                self.vm.constant(insn.operands[0]).filter(|found| found.scope.is_none())?.value.as_fixnum()
            }
            _ => None,
        };
        let applies = |pair: &[gantry_bytecode::Insn], opcode: Opcode, name: &str| {
            matches!(pair, [_, operator] if operator.opcode == opcode)
                && constant(&pair[0]).is_some_and(|number| (0..=WIDEST_MASK).contains(&number))
                && self.has_builtin(self.vm.core(Core::Integer), name)
        };
        let mut pairs = self.scope().iseq.insns[self.scope().insn + 1..].chunks(2).peekable();
        pairs.next_if(|pair| applies(pair, Opcode::Plus, "Integer#+"));
        matches!(self.insn().opcode, Opcode::Mult | Opcode::LtLt)
            && pairs.next().is_some_and(|pair| applies(pair, Opcode::And, "Integer#&"))
    }

    fn with_constant(&mut self, arith: Arith, a: Val, b: i64) -> Val {
        let b = self.fixnum(b);
        self.checked(arith, a, b)
    }

    fn negated(&mut self, number: Val) -> Val {
        let zero = self.fixnum(0);
        self.checked(Arith::Sub, zero, number)
    }

    fn masked_is(&mut self, number: Val, mask: i64, cond: Cond) -> Val {
        let (masked, zero) = (self.with_constant(Arith::And, number, mask), self.fixnum(0));
        let holds = self.compare(cond, masked, zero);
        self.boolean(holds)
    }

    fn bitwise(&mut self, call: &Call, arith: Arith) -> Option<Val> {
        self.only_argument(call, FIXNUM).map(|other| self.checked(arith, call.receiver, other))
    }

    fn shift_count(&mut self, call: &Call, limit: i64) -> Option<Val> {
        let count = self.only_argument(call, FIXNUM).map(|count| self.emit(Op::Untag, &[count]))?;
        let is_small = self.compare_word(Cond::Below, count, limit);
        Some(self.check_value(is_small, true, ExitReason::Operand, count, Type::WORD))
    }

    fn shift_right(&mut self, call: &Call) -> Option<Val> {
        self.shift_count(call, 64).map(|count| self.emit(Op::Fixnum(Arith::ShiftRight), &[call.receiver, count]))
    }

    fn divide(&mut self, op: IntOp, dividend: Val, divisor: Val) -> Val {
        match (op, self.f.as_integer(divisor).filter(|&divisor| divisor > 0 && divisor.count_ones() == 1)) {
            (IntOp::Mod, Some(power)) => return self.with_constant(Arith::And, dividend, power - 1),
            (_, Some(power)) => {
                let count = self.word(power.trailing_zeros().into());
                return self.emit(Op::Fixnum(Arith::ShiftRight), &[dividend, count]);
            }
            _ => {}
        }
        let [dividend, divisor] = [dividend, divisor].map(|value| self.emit(Op::Untag, &[value]));
        let is_zero = self.compare_word(Cond::Eq, divisor, 0);
        let divisor = self.check_value(is_zero, false, ExitReason::Operand, divisor, Type::WORD);
        let mut result = self.emit(Op::Int(op), &[dividend, divisor]);
        if op == IntOp::Div && self.f.as_integer(divisor).is_none_or(|divisor| divisor == -1) {
            let fits = self.compare_word(Cond::Le, result, FIXNUM_MAX);
            result = self.check_value(fits, true, ExitReason::Overflow, result, Type::WORD);
        }
        self.emit(Op::Tag, &[result])
    }
}
