//! What Integer and Float share: operands of either class, and comparisons.

use super::{Builder, Call};
use crate::*;
use gantry_bytecode::Kinds;
use gantry_stats::ExitReason;

const FIXNUM: Kinds = Kinds::FIXNUM;
const NUMBER: Kinds = Kinds::FIXNUM.union(Kinds::FLOAT);
/// Integers up to this size convert to Float exactly.
const EXACT_IN_FLOAT: i64 = 1 << 53;

impl Builder<'_> {
    /// Runs `operate` for the only argument as a fixnum, as a Float, or each in turn.
    pub(super) fn by_operand(&mut self, call: &Call, operate: impl Fn(&mut Self, Val) -> Val) -> Option<Val> {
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

    pub(super) fn map_float(&mut self, number: Val, compute: impl FnOnce(&mut Self, Val) -> Val) -> Val {
        let operand = self.unbox(number);
        let result = compute(self, operand);
        self.emit(Op::BoxFloat, &[result])
    }

    pub(super) fn comparison(&mut self, call: &Call, cond: Cond) -> Option<Val> {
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
