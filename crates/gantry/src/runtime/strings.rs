//! String operations that raise nothing. `UNDEF` means that they declined and did nothing.

use super::{buffer, resolve_range};
use gantry_bytecode::{Kinds, Value};
use gantry_cruby::{api, ascii_bytes, bytes, change_ascii, concatenate, copy_bytes, elements, kind_of};

pub extern "C" fn copy(original: Value, is_chilled: u64) -> Value {
    gantry_cruby::copy_string(original, is_chilled != 0)
}

pub extern "C" fn join(length: usize, parts: *const Value) -> Value {
    concatenate(|| buffer(parts, length).iter().copied(), false).unwrap_or(Value::UNDEF)
}

/// `Array#join` of Strings. The separator is a String, or nil.
pub extern "C" fn join_elements(array: Value, separator: Value) -> Value {
    let applies = !elements(array).is_empty()
        && elements(array).iter().all(|element| element.is_heap())
        && (separator != Value::NIL || api::Symbol::rb_output_fs.value() == Value::NIL);
    let separated = || {
        let all = elements(array);
        (0..2 * all.len() - 1).map(move |index| if index % 2 == 0 { all[index / 2] } else { separator })
    };
    let joined = || match separator {
        Value::NIL => concatenate(|| elements(array).iter().copied(), true),
        _ => concatenate(separated, true),
    };
    applies.then(joined).flatten().unwrap_or(Value::UNDEF)
}

pub extern "C" fn plus(a: Value, b: Value) -> Value {
    // The VM may pick the encoding of the second if the first is empty.
    (!bytes(a).is_empty()).then(|| concatenate(|| [a, b].into_iter(), true)).flatten().unwrap_or(Value::UNDEF)
}

pub extern "C" fn digits(number: Value) -> Value {
    gantry_cruby::digits(number.as_fixnum().unwrap_or(0))
}

pub extern "C" fn length(string: Value) -> Value {
    ascii_bytes(string).map_or_else(|| api::rb_str_length(string), |text| Value::fixnum(text.len() as i64))
}

/// The bytes from `start` on, at most `count` of them, if there are any.
#[inline]
fn byte_range(string: Value, start: Value, count: Value) -> Option<Value> {
    let (length, start, count) = (bytes(string).len() as i64, start.as_fixnum()?, count.as_fixnum()?);
    let start = if start < 0 { start + length } else { start };
    ((0..length).contains(&start) && count > 0)
        .then(|| copy_bytes(string, start as usize..length.min(start + count) as usize))?
}

pub extern "C" fn slice(string: Value, start: Value, count: Value, may_be_empty: i32) -> Value {
    let copy = ascii_bytes(string).and_then(|_| byte_range(string, start, count));
    copy.unwrap_or_else(|| api::rb_str_substr_two_fixnums(string, start, count, may_be_empty))
}

pub extern "C" fn range(string: Value, first: Value, end: Value, excludes_end: Value) -> Value {
    let range = ascii_bytes(string).and_then(|text| resolve_range(text.len(), [first, end, excludes_end]));
    range.map_or(Value::UNDEF, |(start, count)| slice(string, Value::fixnum(start), Value::fixnum(count), 1))
}

pub extern "C" fn characters(string: Value) -> Value {
    let Some(length) = ascii_bytes(string).map(<[u8]>::len) else { return Value::UNDEF };
    (0..length as i64).fold(gantry_cruby::array_with_capacity(length), |all, offset| {
        gantry_cruby::push(all, character(string, Value::fixnum(offset)))
    })
}

pub extern "C" fn empty() -> Value {
    gantry_cruby::binary_string(&[])
}

pub extern "C" fn from_code(code: Value) -> Value {
    match code.as_fixnum().and_then(|code| u8::try_from(code).ok()) {
        Some(byte) if byte.is_ascii() => gantry_cruby::ascii_string(&[byte]),
        Some(byte) => gantry_cruby::binary_string(&[byte]),
        None => Value::UNDEF,
    }
}

pub extern "C" fn byte_slice(string: Value, start: Value, count: Value) -> Value {
    byte_range(string, start, count).unwrap_or_else(|| api::rb_str_byte_substr(string, start, count))
}

pub extern "C" fn downcase(string: Value) -> Value {
    change_ascii(string, <[u8]>::make_ascii_lowercase).unwrap_or(Value::UNDEF)
}

pub extern "C" fn upcase(string: Value) -> Value {
    change_ascii(string, <[u8]>::make_ascii_uppercase).unwrap_or(Value::UNDEF)
}

pub extern "C" fn strip(string: Value) -> Value {
    let is_kept = |byte: &u8| !matches!(byte, b'\0' | b'\t'..=b'\r' | b' ');
    let kept = |text: &[u8]| {
        text.iter().position(is_kept).unwrap_or(0)..text.iter().rposition(is_kept).map_or(0, |last| last + 1)
    };
    ascii_bytes(string).and_then(|text| copy_bytes(string, kept(text))).unwrap_or(Value::UNDEF)
}

pub extern "C" fn compare_ignoring_case(a: Value, b: Value) -> Value {
    let lowered = |string| Some(ascii_bytes(string)?.iter().map(u8::to_ascii_lowercase));
    lowered(a).zip(lowered(b)).map_or(Value::UNDEF, |(a, b)| Value::fixnum(a.cmp(b) as i64))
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
    gantry_cruby::search(string, part, finds).map_or(Value::UNDEF, Value::boolean)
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

/// The character at the byte `offset`, a fixnum.
pub extern "C" fn character(string: Value, offset: Value) -> Value {
    let start = offset.as_fixnum().unwrap_or(0) as usize;
    ascii_bytes(string).and_then(|_| copy_bytes(string, start..start + 1)).unwrap_or_else(|| {
        let rest = bytes(string)[start..].as_ptr_range();
        api::rb_str_subseq(string, start, api::rb_enc_mbclen(rest.start, rest.end, api::rb_enc_get(string)) as usize)
    })
}
