//! Making and changing Strings in the three built-in encodings. Nothing here raises; `None` means nothing was done.

use crate::heap::{LARGEST_SLOT, allocate, slot_bytes};
use crate::raw::{read, slice, storage, write};
use crate::{Context, FROZEN, LAYOUT, api, builtin_type_of, core, flags, has_ivars, set_flags};
use gantry_bytecode::{Core, Value, builtin_type};
use std::ops::Range;

const SHARED: u64 = 1 << 12;
const CHILLED_LITERAL: u64 = 1 << 14;
pub(crate) const CHILLED: u64 = 3 << 14;
/// Frozen, chilled, or locked by I/O.
const UNMODIFIABLE: u64 = FROZEN | CHILLED | 1 << 19;
const BORROWS_BYTES: u64 = SHARED | 1 << 30;
const CAPACITY: i32 = 32;
const EMBEDDED: usize = LAYOUT.string.embedded as usize;

/// What is known of the bytes; zero if nothing.
const CODE_RANGE: u64 = 3 << 20;
const SEVEN_BIT: u64 = 1 << 20;
const VALID: u64 = 2 << 20;
const BROKEN: u64 = 3 << 20;

const ENCODING: u64 = 0x7f << 22;
const BINARY: u64 = 0;
/// The encodings up to this one are binary, UTF-8 and US-ASCII.
const US_ASCII: u64 = 2 << 22;

#[inline]
pub fn bytes<'a>(string: Value) -> &'a [u8] {
    slice(storage(string.0, LAYOUT.string), read(string.0, LAYOUT.string_length))
}

pub fn text(string: Value) -> String {
    String::from_utf8_lossy(bytes(string)).into_owned()
}

pub fn new_string(text: &str) -> Value {
    api::rb_utf8_str_new(text.as_ptr(), text.len())
}

#[inline]
fn encoding(string: Value) -> u64 {
    flags(string) & ENCODING
}

#[inline]
fn is_embedded(string: Value) -> bool {
    flags(string) & LAYOUT.string.mask as u64 == 0
}

#[inline]
fn code_range(string: Value) -> u64 {
    match flags(string) & CODE_RANGE {
        0 => scan(string),
        known => known,
    }
}

fn scan(string: Value) -> u64 {
    if encoding(string) <= US_ASCII && bytes(string).is_ascii() {
        set_flags(string, flags(string) | SEVEN_BIT);
        return SEVEN_BIT;
    }
    api::rb_enc_str_coderange(string) as u64
}

/// The code range of `part`, if it is whole characters that are sure to be compatible with the encoding `own`.
#[inline]
fn fitting_range(own: u64, part: Value) -> Option<u64> {
    let range = code_range(part);
    (own <= US_ASCII && (range == SEVEN_BIT || range == VALID && own == encoding(part))).then_some(range)
}

/// Whether `finds` finds the characters of `part` in `string`, if their bytes can tell.
#[inline]
pub fn search(string: Value, part: Value, finds: impl Fn(&[u8], &[u8]) -> bool) -> Option<bool> {
    fitting_range(encoding(string), part)?;
    Some(finds(bytes(string), bytes(part))).filter(|&is_found| !is_found || !is_broken(string))
}

#[inline(always)]
pub fn strings_are_equal(a: Value, b: Value) -> bool {
    bytes(a) == bytes(b) && (encoding(a) == encoding(b) && encoding(a) <= US_ASCII || api::rb_str_hash_cmp(a, b) == 0)
}

/// The string must have room for `more` and a terminator.
#[inline]
fn extend(string: Value, more: &[u8]) {
    let length = bytes(string).len();
    let end = storage(string.0, LAYOUT.string) + length as u64;
    // SAFETY: the room is the string's own and unused, so nothing overlaps it.
    unsafe { std::ptr::copy_nonoverlapping(more.as_ptr(), end as *mut u8, more.len()) };
    write(end + more.len() as u64, 0, 0u8);
    write(string.0, LAYOUT.string_length, length + more.len());
}

/// An empty String with room for `length` bytes. `traits` are its encoding and code range.
#[inline]
fn with_capacity(length: usize, traits: u64) -> Value {
    if EMBEDDED + length >= LARGEST_SLOT {
        let string = api::rb_str_buf_new(length);
        set_flags(string, flags(string) & !(ENCODING | CODE_RANGE) | traits);
        return string;
    }
    let string = allocate(core(Core::String), builtin_type::STRING | traits, EMBEDDED + length + 1);
    write(string.0, LAYOUT.string_length, [0u64; 2]);
    string
}

/// A short string is copied, and a long one shared.
#[inline]
pub fn copy_string(original: Value, is_chilled: bool) -> Value {
    if !is_embedded(original) || encoding(original) > US_ASCII || has_ivars(original) {
        return api::rb_ec_str_resurrect(Context::current().0, original, is_chilled);
    }
    let traits = flags(original) & (ENCODING | CODE_RANGE) | if is_chilled { CHILLED_LITERAL } else { 0 };
    let copy = with_capacity(bytes(original).len(), traits);
    extend(copy, bytes(original));
    copy
}

pub fn binary_string(contents: &[u8]) -> Value {
    let string = with_capacity(contents.len(), BINARY);
    extend(string, contents);
    string
}

/// The digits of a fixnum, which are US-ASCII.
pub fn digits(number: i64) -> Value {
    ascii_string(itoa::Buffer::new().format(number).as_bytes())
}

/// `text` must be ASCII.
#[inline]
pub fn ascii_string(text: &[u8]) -> Value {
    let string = with_capacity(text.len(), US_ASCII | SEVEN_BIT);
    extend(string, text);
    string
}

/// Joins Strings and the digits of fixnums, as interpolation and `Array#join` do: the result has the first encoding
/// other than US-ASCII. `keeps_encoding` declines unless that is the encoding of the first part.
#[inline]
pub fn concatenate<Parts: Iterator<Item = Value>>(parts: impl Fn() -> Parts, keeps_encoding: bool) -> Option<Value> {
    let (mut own, mut range, mut length, mut buffer) = (US_ASCII, SEVEN_BIT, 0, itoa::Buffer::new());
    for (index, part) in parts().enumerate() {
        if let Some(number) = part.as_fixnum() {
            length += usize::from(number < 0) + 1 + number.unsigned_abs().checked_ilog10().unwrap_or(0) as usize;
            continue;
        }
        (part.is_heap() && builtin_type_of(part) == builtin_type::STRING).then_some(())?;
        if own == US_ASCII && (index == 0 || !keeps_encoding) {
            own = encoding(part);
        }
        range = range.max(fitting_range(own, part)?);
        length += bytes(part).len();
    }
    let string = with_capacity(length, own | range);
    for part in parts() {
        extend(string, part.as_fixnum().map_or_else(|| bytes(part), |number| buffer.format(number).as_bytes()));
    }
    Some(string)
}

/// The bytes, if each is an ASCII character.
#[inline]
pub fn ascii_bytes<'a>(string: Value) -> Option<&'a [u8]> {
    (encoding(string) <= US_ASCII && code_range(string) == SEVEN_BIT).then(|| bytes(string))
}

/// A copy of some of the bytes, unless they are so many that sharing them is better.
#[inline]
pub fn copy_bytes(string: Value, range: Range<usize>) -> Option<Value> {
    (encoding(string) <= US_ASCII && EMBEDDED + range.len() < LARGEST_SLOT).then_some(())?;
    let known = if flags(string) & CODE_RANGE == SEVEN_BIT { SEVEN_BIT } else { 0 };
    let copy = with_capacity(range.len(), encoding(string) | known);
    extend(copy, &bytes(string)[range]);
    Some(copy)
}

/// A copy of an ASCII string, which `change` must leave one.
#[inline]
pub fn change_ascii(string: Value, change: impl FnOnce(&mut [u8])) -> Option<Value> {
    let copy = copy_bytes(string, 0..ascii_bytes(string)?.len())?;
    // SAFETY: the copy is new and holds its bytes itself.
    change(unsafe { std::slice::from_raw_parts_mut((copy.0 + EMBEDDED as u64) as *mut u8, bytes(copy).len()) });
    Some(copy)
}

/// Appends bytes of the given code range, unless the string must grow or be unshared first.
#[inline]
fn append_in_place(string: Value, more: &[u8], range: u64) -> Option<Value> {
    let own = flags(string);
    let capacity = if is_embedded(string) { slot_bytes(string) - EMBEDDED - 1 } else { read(string.0, CAPACITY) };
    (own & BORROWS_BYTES == 0 && bytes(string).len() + more.len() <= capacity).then(|| extend(string, more))?;
    match own & CODE_RANGE {
        SEVEN_BIT => set_flags(string, own & !CODE_RANGE | range),
        BROKEN => set_flags(string, own & !CODE_RANGE),
        _ => {}
    }
    Some(string)
}

#[inline]
pub fn append_string(string: Value, part: Value) -> Option<Value> {
    let range = fitting_range(encoding(string), part).filter(|_| flags(string) & UNMODIFIABLE == 0)?;
    Some(append_in_place(string, bytes(part), range).unwrap_or_else(|| api::rb_str_buf_append(string, part)))
}

#[inline]
pub fn append_byte(string: Value, code: i64) -> Option<Value> {
    let byte =
        u8::try_from(code).ok().filter(|&byte| is_character(string, byte) && flags(string) & UNMODIFIABLE == 0)?;
    let range = if byte.is_ascii() { SEVEN_BIT } else { VALID };
    Some(append_in_place(string, &[byte], range).unwrap_or_else(|| api::rb_str_concat(string, Value::fixnum(code))))
}

/// Whether `byte` is a character of its own in the string's encoding.
#[inline]
pub fn is_character(string: Value, byte: u8) -> bool {
    encoding(string) == BINARY || encoding(string) <= US_ASCII && byte.is_ascii()
}

/// Whether the string is valid in the built-in encoding numbered `index`, or that is US-ASCII and so is its text.
#[inline]
pub(crate) fn is_valid_in(string: Value, index: u64) -> bool {
    match index << ENCODING.trailing_zeros() {
        US_ASCII => ascii_bytes(string).is_some(),
        other => other < US_ASCII && other == encoding(string) && !is_broken(string),
    }
}

#[inline]
pub fn is_broken(string: Value) -> bool {
    code_range(string) == BROKEN
}

#[inline]
pub fn set_byte(string: Value, index: usize, byte: u8) -> Option<()> {
    (flags(string) & (UNMODIFIABLE | BORROWS_BYTES) == 0 && index < bytes(string).len()).then_some(())?;
    write(storage(string.0, LAYOUT.string) + index as u64, 0, byte);
    if flags(string) & CODE_RANGE != SEVEN_BIT || !byte.is_ascii() {
        set_flags(string, flags(string) & !CODE_RANGE);
    }
    Some(())
}
