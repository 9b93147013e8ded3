//! Numbers: tagging, boxing and arithmetic.

use crate::lowering::{Lowering, TRUSTED};
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F64, I64};
use cranelift_codegen::ir::{self, InstBuilder, MemFlagsData};
use gantry_bytecode::{Kinds, Value};
use gantry_hir::{Arith, Cond, FloatOp, IntOp, Op, Val};

pub(crate) fn conditions(cond: Cond) -> (IntCC, FloatCC) {
    match cond {
        Cond::Eq => (IntCC::Equal, FloatCC::Equal),
        Cond::Ne => (IntCC::NotEqual, FloatCC::NotEqual),
        Cond::Lt => (IntCC::SignedLessThan, FloatCC::LessThan),
        Cond::Le => (IntCC::SignedLessThanOrEqual, FloatCC::LessThanOrEqual),
        Cond::Gt => (IntCC::SignedGreaterThan, FloatCC::GreaterThan),
        Cond::Ge => (IntCC::SignedGreaterThanOrEqual, FloatCC::GreaterThanOrEqual),
        Cond::Below => (IntCC::UnsignedLessThan, FloatCC::LessThan),
    }
}

impl Lowering<'_, '_> {
    pub fn lower_arithmetic(&mut self, insn: Val) -> ir::Value {
        let data = &self.hir[insn];
        if let Op::Fixnum(arith) | Op::Overflows(arith) = data.op {
            return self.fixnum_arithmetic(arith, data.args[0], data.args[1], matches!(data.op, Op::Overflows(_)));
        }
        let args = self.operands(insn);
        match data.op {
            Op::Compare(cond) => self.b.ins().icmp(conditions(cond).0, args[0], args[1]),
            Op::FloatCompare(cond) => self.b.ins().fcmp(conditions(cond).1, args[0], args[1]),
            Op::Select => self.b.ins().select(args[0], args[1], args[2]),
            Op::Tag => {
                let doubled = self.b.ins().ishl_imm_u(args[0], 1);
                self.b.ins().iadd_imm_s(doubled, 1)
            }
            Op::Untag => self.b.ins().sshr_imm_u(args[0], 1),
            Op::BoxBool => {
                let [yes, no] = [Value::TRUE, Value::FALSE].map(|value| self.word(value.0));
                self.b.ins().select(args[0], yes, no)
            }
            Op::BoxFloat => self.box_float(args[0]),
            Op::Unbox => self.unbox_float(args[0], data.operand_kinds[0]),
            Op::IntToFloat => self.b.ins().fcvt_from_sint(F64, args[0]),
            Op::FloatToInt => self.b.ins().fcvt_to_sint_sat(I64, args[0]),
            Op::Int(op) => {
                self.word_arithmetic(op, args[0], args[1], self.hir.as_integer(data.args[1]).is_some_and(|b| b > 0))
            }
            Op::FloatArith(op) => self.float_arithmetic(op, &args),
            op => unreachable!("{op} is no arithmetic"),
        }
    }

    /// The result, or whether it overflows.
    fn fixnum_arithmetic(&mut self, arith: Arith, a: Val, b: Val, checks: bool) -> ir::Value {
        if let Some(&(result, _)) =
            self.checked.get(&(arith, a, b)).filter(|known| !checks && self.cfg.dominates(known.1, self.block))
        {
            return result;
        }
        let commutes = !matches!(arith, Arith::Sub | Arith::ShiftRight) && self.hir.as_integer(a).is_some();
        let [x, y] = if commutes { [b, a] } else { [a, b] }.map(|value| self.value(value));
        let constant = self.hir.as_integer(if commutes { a } else { b });
        let (result, overflows) = match arith {
            Arith::And => return self.b.ins().band(x, y),
            Arith::Or => return self.b.ins().bor(x, y),
            Arith::Xor | Arith::ShiftRight => {
                let untagged = if arith == Arith::Xor { self.b.ins().bxor(x, y) } else { self.b.ins().sshr(x, y) };
                return self.b.ins().bor_imm_s(untagged, 1);
            }
            Arith::Add | Arith::Sub => {
                let doubled = match constant {
                    Some(number) => self.word((2 * number) as u64),
                    None => self.b.ins().iadd_imm_s(y, -1),
                };
                match (arith, checks) {
                    (Arith::Add, false) => return self.b.ins().iadd(x, doubled),
                    (_, false) => return self.b.ins().isub(x, doubled),
                    // Cranelift cannot branch on the overflow flag, but with a known sign a comparison tells too.
                    _ if let Some(step) = constant => {
                        let result = if arith == Arith::Add {
                            self.b.ins().iadd(x, doubled)
                        } else {
                            self.b.ins().isub(x, doubled)
                        };
                        let grows = (arith == Arith::Add) == (step > 0);
                        (
                            result,
                            self.b.ins().icmp(
                                if grows { IntCC::SignedLessThan } else { IntCC::SignedGreaterThan },
                                result,
                                x,
                            ),
                        )
                    }
                    (Arith::Add, true) => self.b.ins().sadd_overflow(x, doubled),
                    (_, true) => self.b.ins().ssub_overflow(x, doubled),
                }
            }
            Arith::Mul => {
                let doubled = self.b.ins().iadd_imm_s(x, -1);
                let factor = match constant {
                    Some(number) => self.word(number as u64),
                    None => self.b.ins().sshr_imm_u(y, 1),
                };
                if !checks {
                    let product = self.b.ins().imul(doubled, factor);
                    return self.b.ins().iadd_imm_s(product, 1);
                }
                let (product, overflows) = self.b.ins().smul_overflow(doubled, factor);
                (self.b.ins().iadd_imm_s(product, 1), overflows)
            }
        };
        self.checked.insert((arith, a, b), (result, self.block));
        overflows
    }

    fn word_arithmetic(&mut self, op: IntOp, a: ir::Value, b: ir::Value, is_b_positive: bool) -> ir::Value {
        match op {
            IntOp::Add => self.b.ins().iadd(a, b),
            IntOp::And => self.b.ins().band(a, b),
            IntOp::Mul => self.b.ins().imul(a, b),
            IntOp::Or => self.b.ins().bor(a, b),
            IntOp::ShiftLeft => self.b.ins().ishl(a, b),
            IntOp::UnsignedDiv => self.b.ins().udiv(a, b),
            IntOp::UnsignedMod => self.b.ins().urem(a, b),
            IntOp::Div | IntOp::Mod => {
                // The machine rounds towards zero, which is one too high if the remainder opposes the divisor.
                let quotient = self.b.ins().sdiv(a, b);
                let product = self.b.ins().imul(quotient, b);
                let remainder = self.b.ins().isub(a, product);
                let sign = if is_b_positive {
                    remainder
                } else {
                    let opposed = self.b.ins().bxor(remainder, b);
                    self.b.ins().select(remainder, opposed, remainder)
                };
                let correction = self.b.ins().sshr_imm_u(sign, 63);
                if op == IntOp::Div {
                    return self.b.ins().iadd(quotient, correction);
                }
                let correction = self.b.ins().band(correction, b);
                self.b.ins().iadd(remainder, correction)
            }
        }
    }

    fn float_arithmetic(&mut self, op: FloatOp, args: &[ir::Value]) -> ir::Value {
        let ins = self.b.ins();
        match op {
            FloatOp::Add => ins.fadd(args[0], args[1]),
            FloatOp::Sub => ins.fsub(args[0], args[1]),
            FloatOp::Mul => ins.fmul(args[0], args[1]),
            FloatOp::Div => ins.fdiv(args[0], args[1]),
            FloatOp::Negate => ins.fneg(args[0]),
            FloatOp::Abs => ins.fabs(args[0]),
            FloatOp::Sqrt => ins.sqrt(args[0]),
            FloatOp::Floor => ins.floor(args[0]),
            FloatOp::Ceil => ins.ceil(args[0]),
        }
    }

    /// See `Value::flonum`.
    fn box_float(&mut self, float: ir::Value) -> ir::Value {
        let bits = self.b.ins().bitcast(I64, MemFlagsData::new(), float);
        let immediate = |l: &mut Self, slow| {
            let exponent = l.b.ins().ushr_imm_u(bits, 60);
            let exponent = l.b.ins().iadd_imm_s(exponent, -3);
            let is_outside = l.has_bits(exponent, 6);
            l.leave_if(is_outside, true, slow);
            let rotated = l.b.ins().rotl_imm_u(bits, 3);
            let cleared = l.b.ins().band_imm_s(rotated, !3);
            let flonum = l.b.ins().iadd_imm_s(cleared, 2);
            let is_reserved = l.b.ins().icmp_imm_s(IntCC::Equal, flonum, Value::FLONUM_ZERO.0 as i64);
            l.leave_if(is_reserved, true, slow);
            flonum
        };
        self.with_slow_path(I64, immediate, |l| {
            let zero = |l: &mut Self, slow| {
                l.leave_if(bits, true, slow);
                l.word(Value::FLONUM_ZERO.0)
            };
            l.with_slow_path(I64, zero, |l| l.cold_call_with_cell(l.environment.cold.box_float, bits, 0))
        })
    }

    fn unbox_float(&mut self, value: ir::Value, kinds: Kinds) -> ir::Value {
        let decode = |l: &mut Self| {
            let top = l.b.ins().ushr_imm_u(value, 63);
            let retagged = l.b.ins().isub(value, top);
            let bits = l.b.ins().rotr_imm_u(retagged, 3);
            let (is_zero, zero) = (l.b.ins().icmp_imm_s(IntCC::Equal, value, Value::FLONUM_ZERO.0 as i64), l.word(0));
            let bits = l.b.ins().select(is_zero, zero, bits);
            l.b.ins().bitcast(F64, MemFlagsData::new(), bits)
        };
        if !kinds.contains(Kinds::HEAP_FLOAT) {
            return decode(self);
        }
        let immediate = |l: &mut Self, slow| {
            let is_flonum = l.has_bits(value, 2);
            l.leave_if(is_flonum, false, slow);
            decode(l)
        };
        self.with_slow_path(F64, immediate, |l| l.b.ins().load(F64, TRUSTED, value, l.layout.float_value))
    }
}
