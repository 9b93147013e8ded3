//! String operations that raise nothing. `UNDEF` means that they declined and did nothing.

use super::buffer;
use gantry_bytecode::{Kinds, Value};
use gantry_cruby::{api, bytes, is_searchable, kind_of};

pub extern "C" fn copy(original: Value, is_chilled: u64) -> Value {
    gantry_cruby::copy_string(original, is_chilled != 0)
}

pub extern "C" fn join(length: usize, parts: *const Value) -> Value {
    gantry_cruby::concatenate(buffer(parts, length)).unwrap_or(Value::UNDEF)
}

pub extern "C" fn append(string: Value, other: Value) -> Value {
    let appended = match other.as_fixnum() {
        Some(code) => gantry_cruby::append_byte(string, code),
        None => (kind_of(other) == Kinds::STRING).then(|| gantry_cruby::append_string(string, other)).flatten(),
    };
    appended.unwrap_or(Value::UNDEF)
}

pub extern "C" fn equal(a: Value, b: Value) -> Value {
    Value::boolean(a == b || gantry_cruby::strings_are_equal(a, b))
}

pub extern "C" fn compare(a: Value, b: Value) -> i64 {
    api::rb_str_cmp(a, b).into()
}

#[inline]
fn search(string: Value, part: Value, finds: impl Fn(&[u8], &[u8]) -> bool) -> Value {
    if is_searchable(string, part) { Value::boolean(finds(bytes(string), bytes(part))) } else { Value::UNDEF }
}

pub extern "C" fn starts_with(string: Value, prefix: Value) -> Value {
    search(string, prefix, <[u8]>::starts_with)
}

pub extern "C" fn ends_with(string: Value, suffix: Value) -> Value {
    search(string, suffix, <[u8]>::ends_with)
}

pub extern "C" fn includes(string: Value, part: Value) -> Value {
    search(string, part, |all, part| memchr::memmem::find(all, part).is_some())
}

pub extern "C" fn set_byte(string: Value, index: usize, byte: i64) -> Value {
    gantry_cruby::set_byte(string, index, byte as u8).map_or(Value::UNDEF, |()| Value::NIL)
}

pub extern "C" fn ord(string: Value) -> Value {
    let first = bytes(string).first().filter(|&&byte| gantry_cruby::is_character(string, byte));
    first.map_or(Value::UNDEF, |&byte| Value::fixnum(byte.into()))
}

pub extern "C" fn to_symbol(string: Value) -> Value {
    if gantry_cruby::is_broken(string) { Value::UNDEF } else { api::rb_str_intern(string) }
}
