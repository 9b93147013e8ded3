//! Local rewrite rules, shared by the builder and by constant folding.

use crate::*;
use gantry_bytecode::{Kinds, Value};

/// An existing value, or a cheaper instruction, that can stand for an instruction.
pub(crate) enum Simpler {
    Value(Val),
    Insn(Op, Operands),
}

impl Function {
    pub(crate) fn simplify(&mut self, op: Op, args: &[Val]) -> Option<Simpler> {
        if let Some(truth) = self.decide(op, args) {
            return Some(Simpler::Value(self.boolean(truth)));
        }
        self.evaluate(op, args).map(Simpler::Value).or_else(|| self.reduce(op, args))
    }

    /// The outcome of a test, where types or constants settle it.
    fn decide(&self, op: Op, args: &[Val]) -> Option<bool> {
        let ty = self[*args.first()?].ty;
        let excludes = |kinds| (!ty.kinds.is_empty() && !ty.kinds.intersects(kinds)).then_some(false);
        match op {
            Op::IsKind(kinds) => ty.is(kinds).then_some(true).or(excludes(kinds)),
            Op::HasClass { class, is_stable } => match ty.class {
                Some(known) if is_stable => Some(known == class),
                _ => excludes(Kinds::FIXED_CLASS.complement()),
            },
            Op::InheritsFrom { class, .. } if ty.class == Some(class) => Some(true),
            Op::HasShape(_) | Op::InheritsFrom { .. } => excludes(Kinds::HEAP),
            Op::IsKeywordHash => match self.definition(args[0]).op {
                Op::NewHash { is_marked, .. } => Some(is_marked),
                _ => excludes(Kinds::HASH),
            },
            Op::Not => self.as_bool(args[0]).map(|truth| !truth),
            Op::Either => args.iter().any(|&arg| self.as_bool(arg) == Some(true)).then_some(true),
            Op::Compare(cond) => self.decide_comparison(cond, args[0], args[1]),
            Op::FloatCompare(cond) => Some(cond.holds(self.as_float(args[0])?, self.as_float(args[1])?)),
            Op::Overflows(Arith::Add | Arith::Sub) if self.as_integer(args[1]) == Some(0) => Some(false),
            Op::Overflows(arith) => Some(self.exact(arith, args)?.is_none()),
            _ => None,
        }
    }

    fn decide_comparison(&self, cond: Cond, a: Val, b: Val) -> Option<bool> {
        let bits = |value| match self.definition(value).op {
            Op::Const(Value(bits)) => Some(bits as i64),
            Op::Word(number) => Some(number),
            _ => None,
        };
        if let (Some(a), Some(b)) = (bits(a), bits(b)) {
            return Some(if cond == Cond::Below { cond.holds(a as u64, b as u64) } else { cond.holds(a, b) });
        }
        if self.origin(a) == self.origin(b) {
            return Some(cond.holds(0, 0));
        }
        let (left, right) = (self[a].ty.kinds, self[b].ty.kinds);
        let differ = !left.is_empty() && !right.is_empty() && !left.intersects(right)
            || matches!(self.definition(a).op, Op::BlockHandler { .. }) && bits(b) == Some(0);
        (differ && matches!(cond, Cond::Eq | Cond::Ne)).then_some(cond == Cond::Ne)
    }

    /// For constant operands, the result if it is a fixnum.
    fn exact(&self, arith: Arith, args: &[Val]) -> Option<Option<Value>> {
        let result = arith.apply(self.as_integer(args[0])?, self.as_integer(args[1])?);
        Some(i64::try_from(result).ok().and_then(Value::try_fixnum))
    }

    fn as_float(&self, value: Val) -> Option<f64> {
        if let Op::Float(bits) = self.definition(value).op { Some(f64::from_bits(bits)) } else { None }
    }

    /// A constant, or an operand of an operand, that equals the result.
    fn evaluate(&mut self, op: Op, args: &[Val]) -> Option<Val> {
        let first = *args.first()?;
        let inner = self.definition(first);
        let (inner_op, inner_arg) = (inner.op, inner.args.first().map(|&arg| self.resolve(arg)));
        Some(match (op, inner_op) {
            (Op::Untag, Op::Tag) | (Op::Unbox, Op::BoxFloat) | (Op::Not, Op::Not) => inner_arg?,
            (Op::IsKind(Kinds::TRUTHY), Op::BoxBool) => inner_arg?,
            (Op::Untag, Op::Const(value)) => self.word(value.as_fixnum()?),
            (Op::Tag, Op::Word(number)) => self.constant(Value::try_fixnum(number)?),
            (Op::Unbox, Op::Const(value)) => self.float(value.as_flonum()?),
            (Op::BoxFloat, Op::Float(bits)) => self.constant(Value::flonum(f64::from_bits(bits))?),
            (Op::BoxBool, Op::Bool(truth)) => self.constant(Value::boolean(truth)),
            (Op::IntToFloat, Op::Word(number)) => self.float(number as f64),
            (Op::Select, Op::Bool(truth)) => args[if truth { 1 } else { 2 }],
            (Op::Either, Op::Bool(false)) => args[1],
            (Op::Either, _) if self.as_bool(args[1]) == Some(false) => first,
            (Op::Fixnum(Arith::Add | Arith::Sub), _) if self.as_integer(args[1]) == Some(0) => first,
            (Op::Fixnum(arith), _) => {
                let result = self.exact(arith, args)??;
                self.constant(result)
            }
            (Op::Int(IntOp::ShiftLeft), Op::Word(a)) => self.word(a.wrapping_shl(self.as_integer(args[1])? as u32)),
            (Op::Int(IntOp::Add), Op::Word(a)) => self.word(a.wrapping_add(self.as_integer(args[1])?)),
            (Op::Int(IntOp::And), Op::Word(a)) => self.word(a & self.as_integer(args[1])?),
            (Op::Int(IntOp::Or), Op::Word(a)) => self.word(a | self.as_integer(args[1])?),
            (Op::BlockProxy, Op::Word(0)) => self.constant(Value::NIL),
            _ => return None,
        })
    }

    fn reduce(&mut self, op: Op, args: &[Val]) -> Option<Simpler> {
        let inner = self.definition(*args.first()?);
        let (inner_op, inner_arg) = (inner.op, inner.args.first().map(|&arg| self.resolve(arg)));
        let (op, args): (Op, &[Val]) = match (op, inner_op) {
            (Op::IsKind(kinds), Op::BlockProxy) if [Kinds::TRUTHY, Kinds::FALSY, Kinds::NIL].contains(&kinds) => {
                (Op::Compare(if kinds == Kinds::TRUTHY { Cond::Ne } else { Cond::Eq }), &[inner_arg?, self.word(0)])
            }
            (Op::IsKind(Kinds::FALSY), Op::BoxBool) => (Op::Not, &[inner_arg?]),
            (Op::Compare(cond), Op::Tag) if cond != Cond::Below => match self.definition(args[1]).op {
                Op::Tag => (op, &[inner_arg?, self.resolve(self.definition(args[1]).args[0])]),
                Op::Const(value) => (op, &[inner_arg?, self.word(value.as_fixnum()?)]),
                _ => return None,
            },
            _ => return None,
        };
        Some(Simpler::Insn(op, args.into()))
    }
}
