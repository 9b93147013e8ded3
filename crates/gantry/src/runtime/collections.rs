//! Array, Hash and Set operations that run no Ruby code. `UNDEF` means that they declined and did nothing.

use super::buffer;
use gantry_bytecode::{Core, Kinds, Value};
use gantry_cruby::{
    FROZEN, Lookup, api, class_of, copy_hash, core, delete_entry, elements, find_entry, flags, kind_of, next_entry,
    store_entry, strings_are_equal,
};
use gantry_hir::Helper;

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

pub extern "C" fn hash_new(length: usize, pairs: *const Value) -> Value {
    gantry_cruby::new_hash(buffer(pairs, length))
}

pub extern "C" fn hash_mark(hash: Value) -> Value {
    gantry_cruby::mark_as_keywords(hash)
}

/// A copy that lacks the given Symbols.
pub extern "C" fn hash_without(hash: Value, length: usize, keys: *const Value) -> Value {
    let copy = copy_hash(hash);
    for &key in buffer(keys, length) {
        delete_entry(copy, key, 0).unwrap_or_else(|| api::rb_hash_delete(copy, key));
    }
    copy
}

pub extern "C" fn hash_merge(hash: Value, other: Value) -> Value {
    let (merged, mut place) = (copy_hash(hash), 0);
    while let Some((found, [key, value])) = next_entry(other, place) {
        if store_entry(merged, key, 0, value).is_none() {
            return Value::UNDEF;
        }
        place = found + 1;
    }
    merged
}

pub extern "C" fn tuple_code(key: Value) -> u64 {
    gantry_cruby::tuple_code(key)
}

/// A copy without the default, as the methods that filter or transform a Hash start with.
pub extern "C" fn hash_entries(hash: Value) -> Value {
    gantry_cruby::copy_entries(hash)
}

/// `place` is a fixnum, and the table is small.
pub extern "C" fn hash_delete_place(hash: Value, place: Value) -> Value {
    place.as_fixnum().into_iter().for_each(|place| gantry_cruby::delete_place(hash, place as usize));
    Value::NIL
}

/// `place` is a fixnum.
pub extern "C" fn hash_set_place(hash: Value, place: Value, value: Value) -> Value {
    place.as_fixnum().into_iter().for_each(|place| gantry_cruby::set_place(hash, place as usize, value));
    Value::NIL
}

/// `UNDEF` for an absent key.
pub extern "C" fn hash_lookup(hash: Value, key: Value, mut code: u64) -> Value {
    match find_entry(hash, key, &mut code) {
        Lookup::Found(value) => value.get(),
        Lookup::Absent => Value::UNDEF,
        Lookup::Undecided => Value(Helper::UNDECIDED),
    }
}

pub extern "C" fn hash_store(hash: Value, key: Value, code: u64, value: Value) -> Value {
    store_entry(hash, key, code, value).map_or(Value::UNDEF, |()| Value::NIL)
}

pub extern "C" fn hash_delete(hash: Value, key: Value, code: u64) -> Value {
    delete_entry(hash, key, code).map_or(Value::UNDEF, |value| if value == Value::UNDEF { Value::NIL } else { value })
}

/// Gives whether `hash_end_iteration` has anything to undo.
pub extern "C" fn hash_begin_iteration(hash: Value) -> Value {
    Value::boolean(gantry_cruby::begin_iteration(hash))
}

pub extern "C" fn hash_end_iteration(hash: Value, has_begun: Value) -> Value {
    if has_begun == Value::TRUE {
        gantry_cruby::end_iteration(hash);
    }
    Value::NIL
}

/// The place of the first entry after `place`, or -1. Both are fixnums.
pub extern "C" fn hash_next_place(hash: Value, place: Value) -> Value {
    let from = place.as_fixnum().map_or(0, |place| place + 1);
    Value::fixnum(next_entry(hash, from as usize).map_or(-1, |(place, _)| place as i64))
}

/// The key (0) or value (1) at `place`. Both are fixnums.
pub extern "C" fn hash_entry_part(hash: Value, place: Value, part: Value) -> Value {
    let entry = place.as_fixnum().and_then(|place| next_entry(hash, place as usize));
    entry.map_or(Value::NIL, |(_, pair)| pair[usize::from(part != Value::fixnum(0))])
}

pub extern "C" fn set_includes(set: Value, key: Value, code: u64) -> Value {
    gantry_cruby::set_contains(set, key, code).map_or(Value::UNDEF, Value::boolean)
}
