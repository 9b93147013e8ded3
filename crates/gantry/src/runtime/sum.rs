//! `sum`, one value at a time. Integers and Rationals add exactly, Floats with compensation, and the rest by `+`.
//!
//! The state is an Array of the parts below. For an Array, `sum` never leaves the last kind of addition once there.

use gantry_bytecode::{Kinds, Value};
use gantry_cruby::{api, elements, float_value, intern, is_rational, kind_of, new_float, set_element};

const TOTAL: usize = 0;
/// Fixnums and Rationals that are not in the total yet; the latter nil if there are none.
const FIXNUMS: usize = 1;
const RATIONALS: usize = 2;
/// Nil while adding exactly, a Float while compensating, and false while calling `+` for good.
const ERROR: usize = 3;
const IS_FOR_ARRAY: usize = 4;

/// Adds without running Ruby code, or gives `UNDEF` having done nothing.
pub extern "C" fn try_add(state: Value, value: Value) -> Value {
    let (parts, kind) = (elements(state), kind_of(value));
    let added = match (parts[ERROR], value.as_fixnum()) {
        (Value::FALSE, _) => None,
        (Value::NIL, Some(number)) if is_number(parts[TOTAL]) => {
            let sum = parts[FIXNUMS].as_fixnum().and_then(|sum| Value::try_fixnum(sum + number));
            sum.map(|sum| set_element(state, FIXNUMS, sum))
        }
        (Value::NIL, _) => None,
        (_, number) => {
            let float = || kind.within(Kinds::FLOAT).then(|| float_value(value));
            number.map(|number| number as f64).or_else(float).map(|number| compensate(state, number))
        }
    };
    added.map_or(Value::UNDEF, |()| Value::NIL)
}

#[inline]
fn is_number(value: Value) -> bool {
    kind_of(value).within(Kinds::INTEGER | Kinds::FLOAT) || is_rational(value)
}

#[inline]
fn compensate(state: Value, number: f64) {
    let (total, error) = (float_value(elements(state)[TOTAL]), float_value(elements(state)[ERROR]));
    let sum = total + number;
    if total.is_finite() && number.is_finite() {
        let lost = if total.abs() >= number.abs() { (total - sum) + number } else { (number - sum) + total };
        set_element(state, ERROR, new_float(error + lost));
    }
    set_element(state, TOTAL, new_float(sum));
}

pub fn add(state: Value, value: Value) -> Value {
    let part = |index: usize| elements(state)[index];
    let is_float = kind_of(value).within(Kinds::FLOAT);
    match part(ERROR) {
        _ if try_add(state, value) != Value::UNDEF => {}
        Value::NIL if is_number(part(TOTAL)) && is_rational(value) => {
            let sum = if part(RATIONALS) == Value::NIL { value } else { api::rb_rational_plus(part(RATIONALS), value) };
            set_element(state, RATIONALS, sum);
        }
        Value::NIL if is_number(part(TOTAL)) && kind_of(value).within(Kinds::INTEGER) => {
            set_element(state, TOTAL, api::rb_int_plus(value, part(TOTAL)));
        }
        Value::NIL if is_number(part(TOTAL)) && is_float => {
            set_element(state, TOTAL, new_float(api::rb_num2dbl(settle(state))));
            set_element(state, ERROR, Value::FLONUM_ZERO);
            compensate(state, float_value(value));
        }
        error if error.is_truthy() && is_number(value) => compensate(state, api::rb_num2dbl(value)),
        _ => {
            let total = settle(state);
            set_element(state, ERROR, if part(IS_FOR_ARRAY).is_truthy() { Value::FALSE } else { Value::NIL });
            set_element(state, TOTAL, api::rb_funcallv(total, intern("+"), 1, &value));
        }
    }
    Value::NIL
}

/// Moves the exact parts into the total.
fn settle(state: Value) -> Value {
    let [mut total, fixnums, rationals] = [TOTAL, FIXNUMS, RATIONALS].map(|part| elements(state)[part]);
    if fixnums != Value::fixnum(0) {
        total = api::rb_int_plus(fixnums, total);
    }
    if rationals != Value::NIL {
        total = api::rb_rational_plus(rationals, total);
    }
    [(TOTAL, total), (FIXNUMS, Value::fixnum(0)), (RATIONALS, Value::NIL)]
        .into_iter()
        .for_each(|(part, value)| set_element(state, part, value));
    total
}

pub fn result(state: Value) -> Value {
    let [total, error] = [TOTAL, ERROR].map(|part| elements(state)[part]);
    if error.is_truthy() { new_float(float_value(total) + float_value(error)) } else { settle(state) }
}
