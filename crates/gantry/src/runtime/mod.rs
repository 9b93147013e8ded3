//! The functions that compiled code calls.

mod arrays;
pub mod audit;
mod dispatch;
mod frames;
pub mod hashes;
mod instructions;
mod memory;
pub mod method_cache;
mod objects;
pub mod operators;
mod pack;
pub mod strings;
pub mod sum;

pub use dispatch::DispatchSite;
pub use frames::{block_handler, block_proxy};
pub use memory::cold_functions;

use gantry_bytecode::Value;
use gantry_cruby::Seat;
use gantry_hir::Helper;

#[inline]
fn buffer<'a>(values: *const Value, length: usize) -> &'a [Value] {
    // SAFETY: compiled code passes an `Op::Buffer` of that length, which lasts until the helper returns.
    unsafe { std::slice::from_raw_parts(values, length) }
}

/// The start and count that a Range with these parts selects, if they are fixnums or nil and it starts inside.
#[inline]
fn resolve_range(length: usize, [first, end, excludes_end]: [Value; 3]) -> Option<(i64, i64)> {
    let length = length as i64;
    let absolute = |bound: Value| bound.as_fixnum().map(|index| if index < 0 { index + length } else { index });
    let start = if first == Value::NIL { 0 } else { absolute(first)? };
    let end = if end == Value::NIL { length } else { absolute(end)? + i64::from(!excludes_end.is_truthy()) };
    (0..=length).contains(&start).then(|| (start, end.clamp(start, length) - start))
}

fn own_function(helper: Helper) -> Option<*const ()> {
    Some(match helper {
        Helper::Dispatch => dispatch::dispatch as _,
        Helper::Instruction => instructions::run as _,
        Helper::FrameMethod => frames::frame_method as _,
        Helper::FrameScope => frames::frame_scope as _,
        Helper::MethodBlock => frames::method_block as _,
        Helper::BlockHandler => frames::block_handler as _,
        Helper::BlockEntry => frames::block_entry as _,
        Helper::BlockProxy => frames::block_proxy as _,
        Helper::JumpRecord => frames::jump_record as _,
        Helper::UsesClassNew => instructions::uses_class_new as _,
        Helper::CaseOffset => operators::case_offset as _,
        Helper::FixnumPower => operators::fixnum_power as _,
        Helper::IvarGet => objects::get_ivar as _,
        Helper::IvarSet => objects::set_ivar as _,
        Helper::GlobalGet => objects::get_global as _,
        Helper::GlobalSet => objects::set_global as _,
        Helper::Duplicate => objects::duplicate as _,
        Helper::ArrayWithCapacity => arrays::array_with_capacity as _,
        Helper::ArrayCopy => arrays::array_copy as _,
        Helper::ArrayPush => arrays::array_push as _,
        Helper::ArrayStore => arrays::array_store as _,
        Helper::ArrayIncludes => arrays::array_includes as _,
        Helper::ArraysEqual => arrays::arrays_equal as _,
        Helper::ArrayCompare => arrays::compare_arrays as _,
        Helper::ArrayHasTruthy => arrays::array_has_truthy as _,
        Helper::ArrayRange => arrays::array_range as _,
        Helper::ArrayFilled => arrays::array_filled as _,
        Helper::ArrayZip => arrays::zip_arrays as _,
        Helper::HashUpdate => hashes::hash_update as _,
        Helper::GroupAdd => hashes::add_to_group as _,
        Helper::SetAdd => hashes::set_add as _,
        Helper::StringRange => strings::range as _,
        Helper::StringCharacters => strings::characters as _,
        Helper::StringEmpty => strings::empty as _,
        Helper::FixnumToCharacter => strings::from_code as _,
        Helper::TupleCode => hashes::tuple_code as _,
        Helper::HashEntries => hashes::hash_entries as _,
        Helper::HashDeletePlace => hashes::hash_delete_place as _,
        Helper::HashSetPlace => hashes::hash_set_place as _,
        Helper::HashNew => hashes::hash_new as _,
        Helper::HashLookup => hashes::hash_lookup as _,
        Helper::HashStore => hashes::hash_store as _,
        Helper::HashDelete => hashes::hash_delete as _,
        Helper::HashWithout => hashes::hash_without as _,
        Helper::HashMerge => hashes::hash_merge as _,
        Helper::HashMark => hashes::hash_mark as _,
        Helper::HashBeginIteration => hashes::hash_begin_iteration as _,
        Helper::HashEndIteration => hashes::hash_end_iteration as _,
        Helper::HashNextPlace => hashes::hash_next_place as _,
        Helper::HashEntryPart => hashes::hash_entry_part as _,
        Helper::SetIncludes => hashes::set_includes as _,
        Helper::StringLiteral => strings::copy as _,
        Helper::StringJoin => strings::join as _,
        Helper::StringEqual => strings::equal as _,
        Helper::StringIncludes => strings::includes as _,
        Helper::StringToSymbol => strings::to_symbol as _,
        Helper::ArrayJoin => strings::join_elements as _,
        Helper::ArrayPack => pack::pack as _,
        Helper::StringPlus => strings::plus as _,
        Helper::FixnumToString => strings::digits as _,
        Helper::StringLength => strings::length as _,
        Helper::StringSlice => strings::slice as _,
        Helper::StringByteSlice => strings::byte_slice as _,
        Helper::StringDowncase => strings::downcase as _,
        Helper::StringUpcase => strings::upcase as _,
        Helper::StringStrip => strings::strip as _,
        Helper::StringCaseCompare => strings::compare_ignoring_case as _,
        Helper::StringCharacter => strings::character as _,
        Helper::SumAdd => sum::try_add as _,
        Helper::Enumerated => objects::enumerated as _,
        Helper::StringAppend => strings::append as _,
        Helper::StringCompare => strings::compare as _,
        Helper::StringStartsWith => strings::starts_with as _,
        Helper::StringEndsWith => strings::ends_with as _,
        Helper::StringSetByte => strings::set_byte as _,
        Helper::RegexpMatches => crate::regexps::matches as _,
        Helper::StringOrd => strings::ord as _,
        _ => return None,
    })
}

/// The helpers that come from libruby or the C library.
pub fn vm_symbols() -> impl Iterator<Item = &'static str> {
    Helper::ALL.iter().filter(|&&helper| own_function(helper).is_none()).map(|helper| helper.symbol())
}

pub fn helper_addresses(seat: &Seat) -> Result<Vec<u64>, String> {
    let address = |&helper: &Helper| {
        own_function(helper).map_or_else(|| seat.address_of(helper.symbol()), |function| Ok(function as u64))
    };
    Helper::ALL.iter().map(address).collect()
}
