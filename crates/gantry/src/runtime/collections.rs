//! Array, Hash and Set operations that run no Ruby code. `UNDEF` means that they declined and did nothing.

use gantry_bytecode::{Kinds, Value};
use gantry_cruby::{FROZEN, Lookup, api, elements, find_entry, flags, kind_of};
use gantry_hir::Helper;

/// How far past the end a store may go before it is left to the VM, which may run out of memory.
const MAX_GAP: i64 = 1 << 16;

pub extern "C" fn array_store(array: Value, index: i64, element: Value) -> Value {
    let length = elements(array).len() as i64;
    if flags(array) & FROZEN != 0 || !(-length..length + MAX_GAP).contains(&index) {
        return Value::UNDEF;
    }
    api::rb_ary_store(array, index, element);
    element
}

pub extern "C" fn array_includes(array: Value, wanted: Value) -> Value {
    let is_plain = |value: Value| kind_of(value).within(Kinds::FIXNUM | Kinds::SYMBOL);
    match elements(array).iter().find(|&&element| element == wanted || !is_plain(element)) {
        Some(&element) if element == wanted => Value::TRUE,
        None if is_plain(wanted) => Value::FALSE,
        _ => Value::UNDEF,
    }
}

pub extern "C" fn hash_new(length: usize, pairs: *const Value) -> Value {
    // SAFETY: compiled code passes a buffer of `length` values.
    gantry_cruby::new_hash(unsafe { std::slice::from_raw_parts(pairs, length) })
}

/// `UNDEF` for an absent key.
pub extern "C" fn hash_lookup(hash: Value, key: Value, code: u64) -> Value {
    match find_entry(hash, key, code) {
        Lookup::Found(value) => value.get(),
        Lookup::Absent => Value::UNDEF,
        Lookup::Undecided => Value(Helper::UNDECIDED),
    }
}

/// Stores under a key that the Hash already has.
pub extern "C" fn hash_replace(hash: Value, key: Value, code: u64, value: Value) -> Value {
    let Some(Lookup::Found(slot)) = (flags(hash) & FROZEN == 0).then(|| find_entry(hash, key, code)) else {
        return Value::UNDEF;
    };
    slot.set(value);
    if value.is_heap() {
        api::rb_gc_writebarrier(hash, value);
    }
    Value::TRUE
}

pub extern "C" fn set_includes(set: Value, key: Value, code: u64) -> Value {
    gantry_cruby::set_contains(set, key, code).map_or(Value::UNDEF, Value::boolean)
}
