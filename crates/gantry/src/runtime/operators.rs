//! The interpreter's shortcuts for operators. They push no frame, which shows in backtraces.

use gantry_bytecode::{Core, Kinds, Opcode, Value};
use gantry_cruby::{api, class_of, core, float_value, kind_of, redefinitions};

/// Whether the shortcut of an instruction holds for `class`. `selector` is the instruction's second operand.
#[inline]
pub fn is_intact(opcode: Opcode, selector: u64, class: Core) -> bool {
    use Opcode::*;
    let operator = match opcode {
        Plus => 0,
        Mod => 4,
        CaseDispatch => return redefinitions(6) == 0,
        LtLt => 9,
        Aref => 10,
        Aset => 11,
        Succ => 16,
        RegexpMatch => 22,
        ArrayFreeze | HashFreeze | StringFreeze => 23,
        StringUminus => 24,
        NewArraySend => 24 + selector as i32,
        DupArraySend => 34,
        _ => 28,
    };
    let bit = match class {
        Core::Float => 1,
        Core::String => 2,
        Core::Array => 3,
        Core::Hash => 4,
        Core::Regexp => 8,
        Core::Proc => 12,
        _ => 0,
    };
    redefinitions(operator) >> bit & 1 == 0
}

pub fn has_shortcut(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(opcode, Plus | Mod | LtLt | Aref | Aset | Succ | RegexpMatch)
}

/// Runs the shortcut if it applies. Those that can neither raise nor call back are left out, as nothing shows them.
#[inline]
pub fn shortcut(opcode: Opcode, operands: &[Value]) -> Option<Value> {
    use Opcode::*;
    let is = |value: Value, class: Core| class_of(value) == core(class);
    let on = |class: Core| is(operands[0], class) && is_intact(opcode, 0, class);
    Some(match (opcode, operands) {
        (Plus, &[a, b]) if on(Core::String) && is(b, Core::String) => {
            Some(api::rb_str_opt_plus(a, b)).filter(|&sum| sum != Value::UNDEF)?
        }
        (Plus, &[a, b]) if on(Core::Array) && is(b, Core::Array) => api::rb_ary_plus(a, b),
        (Mod, &[a, b]) if on(Core::Float) && is(b, Core::Float) && a.is_heap() == b.is_heap() => {
            gantry_cruby::new_float(api::ruby_float_mod(float_value(a), float_value(b)))
        }
        (LtLt, &[a, b]) if on(Core::String) && kind_of(b) == Kinds::STRING => api::rb_str_buf_append(a, b),
        (LtLt, &[a, b]) if on(Core::String) => api::rb_str_concat(a, b),
        (LtLt, &[a, b]) if on(Core::Array) => api::rb_ary_push(a, b),
        (Aref, &[a, index]) if on(Core::Array) => api::rb_ary_aref1(a, index),
        (Aref, &[a, key]) if on(Core::Hash) => api::rb_hash_aref(a, key),
        (Aset, &[a, index, value]) if on(Core::Array) => {
            api::rb_ary_store(a, index.as_fixnum()?, value);
            value
        }
        (Aset, &[a, key, value]) if on(Core::Hash) => api::rb_hash_aset(a, key, value),
        (Succ, &[a]) if on(Core::String) => api::rb_str_succ(a),
        (RegexpMatch, &[a, b]) if on(Core::String) && is(b, Core::Regexp) => api::rb_reg_match(b, a),
        (RegexpMatch, &[a, b]) if on(Core::Regexp) => api::rb_reg_match(a, b),
        _ => return None,
    })
}

/// The jump offset that a `case` table has for `key`; -2 for its `else`, and -1 if only `===` can tell.
pub extern "C" fn case_offset(table: Value, key: Value) -> i64 {
    if !kind_of(key).within(Kinds::IDENTITY_KEY | Kinds::STRING) {
        return -1;
    }
    let mut offset = Value::fixnum(-2);
    api::rb_hash_stlike_lookup(table, key, &mut offset);
    offset.as_fixnum().unwrap_or(-1)
}

pub extern "C" fn fixnum_power(base: Value, exponent: Value) -> Value {
    let power = || Value::try_fixnum(base.as_fixnum()?.checked_pow(exponent.as_fixnum()?.try_into().ok()?)?);
    power().unwrap_or(Value::UNDEF)
}
