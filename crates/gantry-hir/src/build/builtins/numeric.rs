//! Integer, Float and Math.

use super::{Builder, Builtin, Call, builtin};
use crate::*;
use gantry_bytecode::{Core, FIXNUM_MAX, Kinds};
use gantry_stats::ExitReason;

const FIXNUM: Kinds = Kinds::FIXNUM;
const NUMBER: Kinds = Kinds::FIXNUM.union(Kinds::FLOAT);
/// Integers up to this size convert to Float exactly.
const EXACT_IN_FLOAT: i64 = 1 << 53;

pub(super) const INTEGER: &[Builtin] = &[
    builtin("Integer#+", FIXNUM, |b, call, _| b.arithmetic(call, |b, x, y| b.checked(Arith::Add, x, y), FloatOp::Add)),
    builtin("Integer#-", FIXNUM, |b, call, _| b.arithmetic(call, |b, x, y| b.checked(Arith::Sub, x, y), FloatOp::Sub)),
    builtin("Integer#*", FIXNUM, |b, call, _| b.arithmetic(call, |b, x, y| b.checked(Arith::Mul, x, y), FloatOp::Mul)),
    builtin("Integer#/", FIXNUM, |b, call, _| b.arithmetic(call, |b, x, y| b.divide(IntOp::Div, x, y), FloatOp::Div)),
    builtin("Integer#div", FIXNUM, |b, call, _| b.fixnum_operand(call).map(|y| b.divide(IntOp::Div, call.receiver, y))),
    builtin("Integer#% Integer#modulo", FIXNUM, |b, call, _| {
        b.fixnum_operand(call).map(|y| b.divide(IntOp::Mod, call.receiver, y))
    }),
    builtin("Integer#&", FIXNUM, |b, call, _| b.bitwise(call, Arith::And)),
    builtin("Integer#|", FIXNUM, |b, call, _| b.bitwise(call, Arith::Or)),
    builtin("Integer#^", FIXNUM, |b, call, _| b.bitwise(call, Arith::Xor)),
    builtin("Integer#<<", FIXNUM, |b, call, _| {
        let (count, one) = (b.shift_count(call, 62)?, b.word(1));
        let factor = b.emit(Op::Int(IntOp::ShiftLeft), &[one, count]);
        let factor = b.emit(Op::Tag, &[factor]);
        Some(b.checked(Arith::Mul, call.receiver, factor))
    }),
    builtin("Integer#>>", FIXNUM, |b, call, _| b.shift_right(call)),
    builtin("Integer#[]", FIXNUM, |b, call, _| {
        b.shift_right(call).map(|shifted| b.with_constant(Arith::And, shifted, 1))
    }),
    builtin("Integer#**", FIXNUM, |b, call, _| {
        let exponent = b.fixnum_operand(call)?;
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
        let other = b.fixnum_operand(call)?;
        let tests = [Cond::Lt, Cond::Gt].map(|cond| b.compare(cond, call.receiver, other));
        Some(b.ordering(tests))
    }),
    builtin("Integer#divmod", FIXNUM, |b, call, _| {
        let divisor = b.fixnum_operand(call)?;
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

pub(super) const FLOAT: &[Builtin] = &[
    builtin("Float#+", Kinds::FLOAT, |b, call, _| b.float_arithmetic(call, FloatOp::Add)),
    builtin("Float#-", Kinds::FLOAT, |b, call, _| b.float_arithmetic(call, FloatOp::Sub)),
    builtin("Float#*", Kinds::FLOAT, |b, call, _| b.float_arithmetic(call, FloatOp::Mul)),
    builtin("Float#/", Kinds::FLOAT, |b, call, _| b.float_arithmetic(call, FloatOp::Div)),
    builtin("Float#%", Kinds::FLOAT, |b, call, _| {
        b.with_floats(call, |b, x, y| {
            b.expect_sign(y, Cond::Gt);
            b.helper(Helper::FloatModulo, &[x, y])
        })
    }),
    builtin("Float#**", Kinds::FLOAT, |b, call, args| {
        let whole = args.first().and_then(|&exponent| b.f.as_const(exponent)?.as_fixnum());
        b.with_floats(call, |b, x, y| match whole {
            Some(2) => b.emit(Op::FloatArith(FloatOp::Mul), &[x, x]),
            Some(_) => b.helper(Helper::Pow, &[x, y]),
            None => {
                // A negative base may give a Complex.
                b.expect_sign(x, Cond::Ge);
                b.helper(Helper::Pow, &[x, y])
            }
        })
    }),
    builtin("Float#== Float#===", Kinds::FLOAT, |b, call, _| b.comparison(call, Cond::Eq)),
    builtin("Float#<", Kinds::FLOAT, |b, call, _| b.comparison(call, Cond::Lt)),
    builtin("Float#<=", Kinds::FLOAT, |b, call, _| b.comparison(call, Cond::Le)),
    builtin("Float#>", Kinds::FLOAT, |b, call, _| b.comparison(call, Cond::Gt)),
    builtin("Float#>=", Kinds::FLOAT, |b, call, _| b.comparison(call, Cond::Ge)),
    builtin("Float#-@", Kinds::FLOAT, |b, call, _| b.float_unary(call, FloatOp::Negate)),
    builtin("Float#abs", Kinds::FLOAT, |b, call, _| b.float_unary(call, FloatOp::Abs)),
    builtin("Float#to_i Float#truncate", Kinds::FLOAT, |b, call, _| b.round_to_integer(call, |_, x| x)),
    builtin("Float#floor", Kinds::FLOAT, |b, call, _| {
        b.round_to_integer(call, |b, x| b.emit(Op::FloatArith(FloatOp::Floor), &[x]))
    }),
    builtin("Float#ceil", Kinds::FLOAT, |b, call, _| {
        b.round_to_integer(call, |b, x| b.emit(Op::FloatArith(FloatOp::Ceil), &[x]))
    }),
    builtin("Float#round", Kinds::FLOAT, |b, call, _| b.round_to_integer(call, |b, x| b.helper(Helper::Round, &[x]))),
    builtin("Float#zero?", Kinds::FLOAT, |b, call, args| args.is_empty().then(|| b.sign_is(call.receiver, Cond::Eq))),
    builtin("Float#positive?", Kinds::FLOAT, |b, call, args| {
        args.is_empty().then(|| b.sign_is(call.receiver, Cond::Gt))
    }),
    builtin("Float#negative?", Kinds::FLOAT, |b, call, args| {
        args.is_empty().then(|| b.sign_is(call.receiver, Cond::Lt))
    }),
    builtin("Math.sqrt Math#sqrt", Kinds::ANY, |b, call, _| {
        b.math(call, |b, x| {
            b.expect_sign(x, Cond::Ge);
            // Ruby gives 0.0 for -0.0.
            let magnitude = b.emit(Op::FloatArith(FloatOp::Abs), &[x]);
            b.emit(Op::FloatArith(FloatOp::Sqrt), &[magnitude])
        })
    }),
    builtin("Math.log Math#log", Kinds::ANY, |b, call, _| {
        b.math(call, |b, x| {
            b.expect_sign(x, Cond::Gt);
            b.helper(Helper::Log, &[x])
        })
    }),
    builtin("Math.sin Math#sin", Kinds::ANY, |b, call, _| b.math(call, |b, x| b.helper(Helper::Sin, &[x]))),
    builtin("Math.cos Math#cos", Kinds::ANY, |b, call, _| b.math(call, |b, x| b.helper(Helper::Cos, &[x]))),
    builtin("Math.tan Math#tan", Kinds::ANY, |b, call, _| b.math(call, |b, x| b.helper(Helper::Tan, &[x]))),
    builtin("Math.atan Math#atan", Kinds::ANY, |b, call, _| b.math(call, |b, x| b.helper(Helper::Atan, &[x]))),
    builtin("Math.hypot Math#hypot", Kinds::ANY, |b, call, _| {
        b.two_floats(call).map(|[x, y]| b.float_helper(Helper::Hypot, &[x, y]))
    }),
    builtin("Math.atan2 Math#atan2", Kinds::ANY, |b, call, _| {
        b.two_floats(call).map(|[y, x]| b.float_helper(Helper::Atan2, &[y, x]))
    }),
    builtin("Math.exp Math#exp", Kinds::ANY, |b, call, _| b.math(call, |b, x| b.helper(Helper::Exp, &[x]))),
];

impl Builder<'_> {
    fn fixnum_operand(&mut self, call: &Call) -> Option<Val> {
        (call.arguments.positional.len() == 1).then(|| self.argument(call, 0, FIXNUM))?
    }

    /// Runs `operate` for the only argument as a fixnum, as a Float, or each in turn.
    fn by_operand(&mut self, call: &Call, operate: impl Fn(&mut Self, Val) -> Val) -> Option<Val> {
        let &[operand] = &call.arguments.positional[..] else { return None };
        let seen = Some(self.seen(call, 0)).filter(|seen| seen.within(NUMBER))?;
        if seen != FIXNUM && seen.contains(FIXNUM) {
            let is_fixnum = self.is_kind(operand, FIXNUM);
            self.when(is_fixnum, |b| {
                b.refine(operand, Type::FIXNUM);
                let result = operate(b, operand);
                b.give(call, result);
            });
        }
        self.expect_kinds(operand, if seen == FIXNUM { FIXNUM } else { Kinds::FLOAT });
        Some(operate(self, operand))
    }

    /// A fixnum or Float as a machine float.
    pub(in crate::build) fn unbox(&mut self, number: Val) -> Val {
        if self.ty(number).is(FIXNUM) {
            let whole = self.emit(Op::Untag, &[number]);
            return self.emit(Op::IntToFloat, &[whole]);
        }
        match self.f.as_const(number).filter(|_| self.ty(number).is(Kinds::FLOAT)) {
            Some(float) => self.f.float(self.vm.float_value(float)),
            None => self.emit(Op::Unbox, &[number]),
        }
    }

    fn map_float(&mut self, number: Val, compute: impl FnOnce(&mut Self, Val) -> Val) -> Val {
        let operand = self.unbox(number);
        let result = compute(self, operand);
        self.emit(Op::BoxFloat, &[result])
    }

    fn with_floats(&mut self, call: &Call, compute: impl Fn(&mut Self, Val, Val) -> Val) -> Option<Val> {
        self.by_operand(call, |b, operand| {
            let right = b.unbox(operand);
            b.map_float(call.receiver, |b, left| compute(b, left, right))
        })
    }

    fn float_arithmetic(&mut self, call: &Call, op: FloatOp) -> Option<Val> {
        self.with_floats(call, |b, x, y| b.emit(Op::FloatArith(op), &[x, y]))
    }

    fn float_unary(&mut self, call: &Call, op: FloatOp) -> Option<Val> {
        call.arguments
            .positional
            .is_empty()
            .then(|| self.map_float(call.receiver, |b, x| b.emit(Op::FloatArith(op), &[x])))
    }

    fn math(&mut self, call: &Call, compute: impl Fn(&mut Self, Val) -> Val) -> Option<Val> {
        let may_convert = !call.arguments.positional.is_empty() && self.seen(call, 0).contains(FIXNUM);
        if may_convert && !self.has_builtin(self.vm.core(Core::Integer), "Integer#to_f") {
            return None;
        }
        self.by_operand(call, |b, operand| b.map_float(operand, &compute))
    }

    fn two_floats(&mut self, call: &Call) -> Option<[Val; 2]> {
        (call.arguments.positional.len() == 2).then_some(())?;
        Some(
            [self.argument(call, 0, Kinds::FLOAT)?, self.argument(call, 1, Kinds::FLOAT)?]
                .map(|value| self.unbox(value)),
        )
    }

    fn float_helper(&mut self, helper: Helper, args: &[Val]) -> Val {
        let result = self.helper(helper, args);
        self.emit(Op::BoxFloat, &[result])
    }

    fn compare_with_zero(&mut self, float: Val, cond: Cond) -> Val {
        let zero = self.f.float(0.0);
        self.emit(Op::FloatCompare(cond), &[float, zero])
    }

    fn expect_sign(&mut self, float: Val, cond: Cond) {
        let holds = self.compare_with_zero(float, cond);
        self.check(holds, true, ExitReason::Operand);
    }

    fn sign_is(&mut self, number: Val, cond: Cond) -> Val {
        let float = self.unbox(number);
        let holds = self.compare_with_zero(float, cond);
        self.boolean(holds)
    }

    fn round_to_integer(&mut self, call: &Call, round: impl FnOnce(&mut Self, Val) -> Val) -> Option<Val> {
        let float = call.arguments.positional.is_empty().then(|| self.unbox(call.receiver))?;
        let bounds = [self.emit(Op::FloatArith(FloatOp::Abs), &[float]), self.f.float(FIXNUM_MAX as f64)];
        let fits = self.emit(Op::FloatCompare(Cond::Lt), &bounds);
        let float = self.check_value(fits, true, ExitReason::Overflow, float, Type::FLOAT);
        let rounded = round(self, float);
        let whole = self.emit(Op::FloatToInt, &[rounded]);
        Some(self.emit(Op::Tag, &[whole]))
    }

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
        self.fixnum_operand(call).map(|other| self.checked(arith, call.receiver, other))
    }

    fn shift_count(&mut self, call: &Call, limit: i64) -> Option<Val> {
        let count = self.fixnum_operand(call).map(|count| self.emit(Op::Untag, &[count]))?;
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

    fn comparison(&mut self, call: &Call, cond: Cond) -> Option<Val> {
        self.by_operand(call, |b, operand| {
            let sides = [call.receiver, operand];
            let holds = if sides.iter().all(|&side| b.ty(side).is(FIXNUM)) {
                b.compare(cond, sides[0], sides[1])
            } else {
                let floats = sides.map(|side| b.unbox_exactly(side));
                b.emit(Op::FloatCompare(cond), &floats)
            };
            b.boolean(holds)
        })
    }

    fn unbox_exactly(&mut self, number: Val) -> Val {
        if self.ty(number).is(FIXNUM) {
            let whole = self.emit(Op::Untag, &[number]);
            let biased = self.int(IntOp::Add, whole, EXACT_IN_FLOAT);
            let is_exact = self.compare_word(Cond::Below, biased, 2 * EXACT_IN_FLOAT);
            self.check(is_exact, true, ExitReason::Operand);
        }
        self.unbox(number)
    }

    /// Checks that the values are all fixnums or all flonums, guessing which where nothing tells.
    pub(in crate::build) fn expect_like_numbers(&mut self, values: &[Val]) -> Option<()> {
        let possible = values.iter().fold(Kinds::ANY, |kinds, &value| kinds & self.ty(value).kinds.widened());
        let is_known = values.iter().any(|&value| self.ty(value).is(FIXNUM));
        let kinds = if is_known || possible.contains(FIXNUM) && !self.has_failed(ExitReason::GuardType) {
            FIXNUM
        } else {
            Kinds::FLONUM
        };
        possible.contains(kinds).then(|| values.iter().for_each(|&value| self.expect_kinds(value, kinds)))
    }

    pub(in crate::build) fn compare_like_numbers(&mut self, cond: Cond, a: Val, b: Val) -> Val {
        if self.ty(a).is(FIXNUM) {
            return self.compare(cond, a, b);
        }
        let floats = [a, b].map(|value| self.unbox(value));
        self.emit(Op::FloatCompare(cond), &floats)
    }

    /// -1, 0 or 1, from tests for less and greater.
    pub(in crate::build) fn ordering(&mut self, [is_less, is_greater]: [Val; 2]) -> Val {
        let [less, equal, greater] = [-1, 0, 1].map(|number| self.fixnum(number));
        let not_less = self.emit(Op::Select, &[is_greater, greater, equal]);
        self.emit(Op::Select, &[is_less, less, not_less])
    }
}
