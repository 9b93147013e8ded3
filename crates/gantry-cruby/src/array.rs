//! Reading, making and growing Arrays.

use crate::heap::{LARGEST_SLOT, allocate, barrier, slot_bytes};
use crate::raw::{self, read, slice, write};
use crate::{LAYOUT, api, core, flags, set_flags};
use gantry_bytecode::{Core, Value};
use std::cell::Cell;

const SHARED: u64 = 1 << 12;
const CAPACITY: i32 = 24;
const EMBEDDED: usize = LAYOUT.array.embedded as usize;

#[inline]
pub fn elements<'a>(array: Value) -> &'a [Value] {
    slice(raw::storage(array.0, LAYOUT.array), raw::length(array.0, LAYOUT.array_length))
}

#[inline]
pub fn new_array(elements: &[Value]) -> Value {
    api::rb_ary_new_from_values(elements.len(), elements.as_ptr())
}

#[inline]
pub fn array_with_capacity(capacity: usize) -> Value {
    match EMBEDDED + 8 * capacity {
        bytes @ ..=LARGEST_SLOT => allocate(core(Core::Array), LAYOUT.array_flags(0), bytes),
        _ => api::rb_ary_new_capa(capacity),
    }
}

/// A short Array is copied, and a long one shared.
#[inline]
pub fn copy_array(original: Value) -> Value {
    let length = elements(original).len();
    if EMBEDDED + 8 * length > LARGEST_SLOT {
        return api::rb_ary_replace(array_with_capacity(0), original);
    }
    let copy = allocate(core(Core::Array), LAYOUT.array_flags(length), EMBEDDED + 8 * length);
    (0..).zip(elements(original)).for_each(|(index, &element)| write(copy.0, EMBEDDED as i32 + 8 * index, element));
    copy
}

/// The Array must not be frozen.
#[inline]
pub fn push(array: Value, element: Value) -> Value {
    let (own, length) = (flags(array), elements(array).len());
    let is_embedded = own & LAYOUT.array.mask as u64 != 0;
    let capacity = if is_embedded { (slot_bytes(array) - EMBEDDED) / 8 } else { read(array.0, CAPACITY) };
    if own & SHARED != 0 || length >= capacity {
        return api::rb_ary_push(array, element);
    }
    write(raw::storage(array.0, LAYOUT.array) + 8 * length as u64, 0, element);
    lengthen(array, 1);
    barrier(array, element);
    array
}

#[inline]
fn lengthen(array: Value, count: usize) {
    if flags(array) & LAYOUT.array.mask as u64 != 0 {
        set_flags(array, flags(array) + ((count as u64) << LAYOUT.array_length.shift));
    } else {
        write(array.0, LAYOUT.array_length.word, elements(array).len() + count);
    }
}

pub fn filled_array(size: usize, element: Value) -> Value {
    let array = array_with_capacity(size);
    slice::<Cell<Value>>(raw::storage(array.0, LAYOUT.array), size).iter().for_each(|slot| slot.set(element));
    lengthen(array, size);
    barrier(array, element);
    array
}

/// The Array must be modifiable and have that index.
#[inline]
pub fn set_element(array: Value, index: usize, element: Value) {
    write(raw::storage(array.0, LAYOUT.array) + 8 * index as u64, 0, element);
    barrier(array, element);
}
