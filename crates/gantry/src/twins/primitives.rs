//! The primitives of the twins as the interpreter calls them, and as compiled code does where it has no fast path.

use super::yield_as_c;
use crate::runtime::{hashes, strings, sum};
use gantry_bytecode::{Kinds, Value};
use gantry_cruby::{Context, api, bytes, elements, intern, kind_of, push};
use std::ffi::c_char;

/// `rb_builtin_function`.
#[repr(C)]
struct Primitive {
    function: *const (),
    argc: i32,
    index: i32,
    name: *const c_char,
}

// SAFETY: it only points to a function and a string literal.
unsafe impl Sync for Primitive {}

/// Each gets the frame's `self`, and then the operands of what it replaces. For a call the first is `self` again.
macro_rules! primitives {
    ($($name:ident($receiver:pat $(, $param:ident)*) $body:block)*) => {
        /// The operand of `invokebuiltin` for a primitive.
        pub fn find(name: &str) -> Option<u64> {
            $(if name == stringify!($name) {
                extern "C" fn function(_: Context, _: Value, $receiver: Value $(, $param: Value)*) -> Value $body
                static PRIMITIVE: Primitive = Primitive {
                    function: function as _,
                    argc: [stringify!($receiver) $(, stringify!($param))*].len() as i32,
                    index: 0,
                    name: concat!(stringify!($name), "\0").as_ptr().cast(),
                };
                return Some((&raw const PRIMITIVE) as u64);
            })*
            None
        }
    };
}

fn number(value: Value) -> i64 {
    value.as_fixnum().expect("twins count with fixnums")
}

fn length(items: Value) -> i64 {
    match kind_of(items) {
        Kinds::NIL | Kinds::TRUE => 0,
        Kinds::HASH => gantry_cruby::hash_size(items) as i64,
        _ => elements(items).len() as i64,
    }
}

fn has(items: Value, index: Value, last: Value) -> bool {
    match kind_of(items) {
        Kinds::NIL => number(index) <= number(last),
        Kinds::TRUE => api::rb_funcallv_public(index, intern("<"), 1, &last).is_truthy(),
        Kinds::HASH => number(index) >= 0,
        _ => number(index) < length(items),
    }
}

fn after(items: Value, index: Value) -> Value {
    match kind_of(items) {
        Kinds::TRUE => api::rb_funcallv_public(index, intern("succ"), 0, std::ptr::null()),
        Kinds::HASH => hashes::hash_next_place(items, index),
        _ => Value::fixnum(number(index) + 1),
    }
}

fn item(items: Value, index: Value) -> Value {
    match kind_of(items) {
        Kinds::NIL | Kinds::TRUE => index,
        Kinds::HASH => {
            gantry_cruby::new_array(&[0, 1].map(|part| hashes::hash_entry_part(items, index, Value::fixnum(part))))
        }
        _ => elements(items).get(number(index) as usize).copied().unwrap_or(Value::NIL),
    }
}

fn order(result: Value, a: Value, b: Value) -> Value {
    Value::fixnum(api::rb_cmpint(result, a, b).into())
}

primitives! {
    __yield_1(value) { yield_as_c(Context::current(), &[value]) }
    __yield_2(first, second) { yield_as_c(Context::current(), &[first, second]) }
    __less(_, a, b) { Value::boolean(number(a) < number(b)) }
    __add(_, a, b) { Value::fixnum(number(a) + number(b)) }
    __length(_, items) { Value::fixnum(length(items)) }
    __has(_, items, i, last) { Value::boolean(has(items, i, last)) }
    __after(_, items, i) { after(items, i) }
    __item(_, items, i) { item(items, i) }
    __item_or_nil(_, items, i) { item(items, i) }
    __new_array(_, capacity) { gantry_cruby::array_with_capacity(number(capacity) as usize) }
    __push(_, array, element) { push(array, element) }
    __store(_, array, i, element) {
        api::rb_ary_store(array, number(i), element);
        element
    }
    __append_flat(_, array, value) {
        let more = api::rb_check_array_type(value);
        if more == Value::NIL { push(array, value) } else { api::rb_ary_concat(array, more) }
    }
    __group(_, groups, key, element) {
        let group = api::rb_hash_aref(groups, key);
        if kind_of(group) == Kinds::ARRAY { push(group, element) } else { api::rb_hash_aset(groups, key, gantry_cruby::new_array(&[element])) }
    }
    __order(own, result, other) { order(result, own, other) }
    __compare(_, a, b) { order(api::rb_funcallv(a, intern("<=>"), 1, &b), a, b) }
    __sum_add(_, state, value) { sum::add(state, value) }
    __sum_result(_, state) { sum::result(state) }
    __bytesize(_, text) { Value::fixnum(bytes(text).len() as i64) }
    __byte(text, i) { Value::fixnum(bytes(text)[number(i) as usize].into()) }
    __character(_, text, i) { strings::character(text, i) }
    __begin_iteration(hash) { hashes::hash_begin_iteration(hash) }
    __end_iteration(hash, has_begun) { hashes::hash_end_iteration(hash, has_begun) }
    __entry_part(_, hash, place, part) { hashes::hash_entry_part(hash, place, part) }
    __delete_place(_, hash, place) { hashes::hash_delete_place(hash, place) }
    __set_place(_, hash, place, value) { hashes::hash_set_place(hash, place, value) }
}
