//! Hash and Set operations that run no Ruby code. `UNDEF` means that they declined and did nothing.

use super::buffer;
use gantry_bytecode::{Kinds, Value};
use gantry_cruby::{FROZEN, Lookup, api, copy_hash, delete_entry, find_entry, flags, kind_of, next_entry, store_entry};
use gantry_hir::Helper;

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
    hash_update(copy_hash(hash), other)
}

/// May decline halfway, as storing the same entries again changes nothing.
pub extern "C" fn hash_update(hash: Value, other: Value) -> Value {
    let mut place = 0;
    while let Some((found, [key, value])) = next_entry(other, place) {
        if store_entry(hash, key, 0, value).is_none() {
            return Value::UNDEF;
        }
        place = found + 1;
    }
    if flags(hash) & FROZEN == 0 { hash } else { Value::UNDEF }
}

/// For `group_by`, once `key` has its Array.
pub extern "C" fn add_to_group(groups: Value, key: Value, element: Value) -> Value {
    let group = hash_lookup(groups, key, 0);
    if group.is_heap() && kind_of(group) == Kinds::ARRAY { gantry_cruby::push(group, element) } else { Value::UNDEF }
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

pub extern "C" fn set_includes(set: Value, key: Value, mut code: u64) -> Value {
    gantry_cruby::set_contains(set, key, &mut code).map_or(Value::UNDEF, Value::boolean)
}

/// Gives the Set if the key is new, and nil if not.
pub extern "C" fn set_add(set: Value, key: Value, code: u64) -> Value {
    gantry_cruby::add_to_set(set, key, code).map_or(Value::UNDEF, |is_new| if is_new { set } else { Value::NIL })
}
