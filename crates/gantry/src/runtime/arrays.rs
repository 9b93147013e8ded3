//! Array operations that run no Ruby code. `UNDEF` means that they declined and did nothing.

use super::resolve_range;
use gantry_bytecode::{Core, Kinds, Value};
use gantry_cruby::{FROZEN, api, class_of, core, elements, flags, kind_of, strings_are_equal};
use std::cmp::Ordering;

/// How far past the end a store may go before it is left to the VM, which may run out of memory.
const MAX_GAP: i64 = 1 << 16;

pub extern "C" fn array_with_capacity(capacity: usize) -> Value {
    gantry_cruby::array_with_capacity(capacity)
}

pub extern "C" fn array_copy(array: Value) -> Value {
    gantry_cruby::copy_array(array)
}

pub extern "C" fn array_push(array: Value, element: Value) -> Value {
    gantry_cruby::push(array, element)
}

pub extern "C" fn array_store(array: Value, index: i64, element: Value) -> Value {
    let length = elements(array).len() as i64;
    if flags(array) & FROZEN != 0 || !(-length..length + MAX_GAP).contains(&index) {
        return Value::UNDEF;
    }
    if index == length {
        gantry_cruby::push(array, element);
    } else {
        api::rb_ary_store(array, index, element);
    }
    element
}

pub extern "C" fn array_includes(array: Value, wanted: Value) -> Value {
    let is_text = |value: Value| class_of(value) == core(Core::String);
    let is_same_text = |element: Value| is_text(element) && strings_are_equal(element, wanted);
    let is_number_or_name = |value: Value| kind_of(value).within(Kinds::FIXNUM | Kinds::SYMBOL);
    let is_comparable: &dyn Fn(Value) -> bool = if is_text(wanted) { &is_text } else { &is_number_or_name };
    let ends_search = |&&element: &&Value| element == wanted || !is_comparable(element) || is_same_text(element);
    match is_comparable(wanted).then(|| elements(array).iter().find(ends_search)) {
        Some(Some(&element)) if is_comparable(element) => Value::TRUE,
        Some(None) => Value::FALSE,
        _ => Value::UNDEF,
    }
}

/// For two Arrays, if no pair of elements needs more than the core library's `Integer#==` or `Symbol#==`.
pub extern "C" fn arrays_equal(a: Value, b: Value) -> Value {
    let (a, b) = (elements(a), elements(b));
    let are_both = |kinds, x, y| kind_of(x).within(kinds) && kind_of(y).within(kinds);
    match (a.len() == b.len()).then(|| a.iter().zip(b).find(|(x, y)| x != y)) {
        Some(None) => Value::TRUE,
        Some(Some((&x, &y))) if !are_both(Kinds::FIXNUM, x, y) && !are_both(Kinds::SYMBOL, x, y) => Value::UNDEF,
        _ => Value::FALSE,
    }
}

/// `<=>` for two Arrays, if it is decided among fixnums.
pub extern "C" fn compare_arrays(a: Value, b: Value) -> Value {
    let (a, b) = (elements(a), elements(b));
    let mut orders = a.iter().zip(b).map(|(x, y)| Some(x.as_fixnum()?.cmp(&y.as_fixnum()?)));
    let order = orders.find(|order| order.is_none_or(Ordering::is_ne)).unwrap_or(Some(a.len().cmp(&b.len())));
    order.map_or(Value::UNDEF, |order| Value::fixnum(order as i64))
}

pub extern "C" fn array_has_truthy(array: Value) -> Value {
    Value::boolean(elements(array).iter().any(|element| element.is_truthy()))
}

pub extern "C" fn array_range(array: Value, first: Value, end: Value, excludes_end: Value) -> Value {
    let range = resolve_range(elements(array).len(), [first, end, excludes_end]);
    range.map_or(Value::UNDEF, |(start, count)| api::rb_ary_subseq(array, start, count))
}

/// `size` is small enough to allocate.
pub extern "C" fn array_filled(size: usize, element: Value) -> Value {
    gantry_cruby::filled_array(size, element)
}

pub extern "C" fn zip_arrays(a: Value, b: Value) -> Value {
    let size = elements(a).len();
    (0..size).fold(gantry_cruby::array_with_capacity(size), |pairs, index| {
        let pair = gantry_cruby::push(gantry_cruby::array_with_capacity(2), elements(a)[index]);
        gantry_cruby::push(pairs, gantry_cruby::push(pair, elements(b).get(index).copied().unwrap_or(Value::NIL)))
    })
}
