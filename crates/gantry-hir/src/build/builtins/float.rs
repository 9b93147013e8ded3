//! Float and Math.

use super::{Builder, Builtin, Call, builtin};
use crate::*;
use gantry_bytecode::{Core, FIXNUM_MAX, Kinds};
use gantry_stats::ExitReason;

pub(super) const ALL: &[Builtin] = &[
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
        let may_convert = !call.arguments.positional.is_empty() && self.seen(call, 0).contains(Kinds::FIXNUM);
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
}
