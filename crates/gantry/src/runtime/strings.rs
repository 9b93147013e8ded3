//! String operations that raise nothing. `UNDEF` means that they declined and did nothing.

use gantry_bytecode::{Kinds, Value};
use gantry_cruby::{FROZEN, api, bytes, flags, kind_of, set_flags};

const SHARED: u64 = 1 << 12;
/// Frozen, chilled, or locked by I/O.
const UNMODIFIABLE: u64 = FROZEN | 3 << 14 | 1 << 19;
const BORROWS_BYTES: u64 = SHARED | 1 << 30;
const CODE_RANGE: u64 = 3 << 20;
const SEVEN_BIT: u64 = 1 << 20;
const VALID: u64 = 2 << 20;
/// The encodings up to this one are binary, UTF-8 and US-ASCII.
const US_ASCII: u64 = 2;
const BINARY: u64 = 0;

fn encoding(string: Value) -> u64 {
    flags(string) >> 22 & 0x7f
}

fn code_range(string: Value) -> u64 {
    match flags(string) & CODE_RANGE {
        0 => api::rb_enc_str_coderange(string) as u64,
        known => known,
    }
}

/// Whether the two are sure to be compatible, and `part` is whole characters.
fn fits(string: Value, part: Value) -> bool {
    let range = code_range(part);
    encoding(string) <= US_ASCII && (range == SEVEN_BIT || range == VALID && encoding(string) == encoding(part))
}

pub extern "C" fn append(string: Value, other: Value) -> Value {
    let is_byte = |code: i64| (0..if encoding(string) == BINARY { 0x100 } else { 0x80 }).contains(&code);
    match other.as_fixnum() {
        _ if flags(string) & UNMODIFIABLE != 0 => Value::UNDEF,
        Some(code) if encoding(string) <= US_ASCII && is_byte(code) => api::rb_str_concat(string, other),
        None if kind_of(other) == Kinds::STRING && fits(string, other) => api::rb_str_buf_append(string, other),
        _ => Value::UNDEF,
    }
}

pub extern "C" fn compare(a: Value, b: Value) -> i64 {
    api::rb_str_cmp(a, b).into()
}

pub extern "C" fn starts_with(string: Value, prefix: Value) -> Value {
    // In a broken string the prefix might end inside a character.
    let is_decided =
        fits(string, prefix) && (!bytes(string).starts_with(bytes(prefix)) || code_range(string) != CODE_RANGE);
    if is_decided { Value::boolean(bytes(string).starts_with(bytes(prefix))) } else { Value::UNDEF }
}

pub extern "C" fn ends_with(string: Value, suffix: Value) -> Value {
    if fits(string, suffix) { Value::boolean(bytes(string).ends_with(bytes(suffix))) } else { Value::UNDEF }
}

pub extern "C" fn set_byte(string: Value, index: usize, byte: i64) -> Value {
    if flags(string) & (UNMODIFIABLE | BORROWS_BYTES) != 0 || index >= bytes(string).len() {
        return Value::UNDEF;
    }
    gantry_cruby::set_byte(string, index, byte as u8);
    if flags(string) & CODE_RANGE != SEVEN_BIT || !(byte as u8).is_ascii() {
        set_flags(string, flags(string) & !CODE_RANGE);
    }
    Value::NIL
}

pub extern "C" fn ord(string: Value) -> Value {
    let first = bytes(string)
        .first()
        .filter(|byte| encoding(string) == BINARY || encoding(string) <= US_ASCII && byte.is_ascii());
    first.map_or(Value::UNDEF, |&byte| Value::fixnum(byte.into()))
}
