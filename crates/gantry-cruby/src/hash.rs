//! Looking into Hashes and Sets without running Ruby code.
//!
//! The VM's own lookup may call `eql?` when two hash codes collide. These give up instead.

use crate::api::{self, Symbol};
use crate::cache::Cache;
use crate::raw::{read, slice, write};
use crate::{FROZEN, LAYOUT, builtin_type_of, class_of, core, elements, flags, kind_of, strings_are_equal};
use gantry_bytecode::{Core, Kinds, Value, builtin_type};
use std::cell::Cell;
use std::sync::atomic::{AtomicU8, AtomicU64, Ordering::Relaxed};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lookup<'a> {
    /// The entry's value.
    Found(&'a Cell<Value>),
    Absent,
    Undecided,
}

/// A table follows the header of its Hash or Set.
pub(crate) const TABLE: u64 = 24;
pub(crate) const SMALL_CAPACITY: usize = 8;

/// The hash codes of frozen Strings, by address and number of collections.
static STRING_CODES: Cache<1024> = Cache::new();
static COLLECTIONS: AtomicU64 = AtomicU64::new(1);

/// Where a constant key was last found in a large table, by its hash code. Records of one kind have one order.
static USUAL_PLACES: [AtomicU8; 4096] = [const { AtomicU8::new(0) }; 4096];

/// To be called whenever the collector may free or move objects.
pub fn forget_hash_codes() {
    COLLECTIONS.fetch_add(1, Relaxed);
}

#[inline]
fn is_plain_string(value: Value) -> bool {
    value.is_heap() && class_of(value) == core(Core::String)
}

#[inline]
fn is_plain_array(value: Value) -> bool {
    value.is_heap() && class_of(value) == core(Core::Array)
}

/// Whether the VM hashes and compares `key` without calling its methods.
#[inline]
pub fn is_plain_key(key: Value) -> bool {
    is_plain_string(key) || kind_of(key).within(Kinds::IDENTITY_KEY | Kinds::UNDEF)
}

/// For a plain key.
#[inline]
pub fn hash_code(key: Value) -> u64 {
    if !is_plain_string(key) || flags(key) & FROZEN == 0 {
        return api::rb_any_hash(key);
    }
    let name = (key.0, COLLECTIONS.load(Relaxed));
    STRING_CODES.get(name).unwrap_or_else(|| STRING_CODES.insert(name, api::rb_any_hash(key)))
}

/// The hash code of an Array whose elements are equal only when identical, and zero for anything else. It holds only
/// while Array has its own `hash` and `eql?`.
#[inline]
pub fn tuple_code(key: Value) -> u64 {
    let is_tuple = is_plain_array(key) && elements(key).iter().all(|&part| kind_of(part).within(Kinds::IDENTITY_KEY));
    let code = is_tuple.then(|| api::rb_ary_hash_values(elements(key).len(), elements(key).as_ptr()));
    code.and_then(Value::as_fixnum).unwrap_or(0) as u64
}

/// Whether `key`, a plain String or a tuple, equals `other`.
#[inline(always)]
fn matches(key: Value, other: Value) -> Option<bool> {
    if is_plain_array(key) {
        return is_plain_array(other).then(|| elements(key) == elements(other));
    }
    let is_equal = other.is_heap() && builtin_type_of(other) == builtin_type::STRING && strings_are_equal(key, other);
    (!is_equal || is_plain_string(other)).then_some(is_equal)
}

#[inline]
pub(crate) fn is_small(hash: Value) -> bool {
    flags(hash) & LAYOUT.hash_size.mask as u64 == 0
}

/// The used places of a small table. A deleted pair has the key `UNDEF`.
#[inline]
pub(crate) fn small_pairs<'a>(hash: Value) -> &'a [[Cell<Value>; 2]] {
    slice(hash.0 + TABLE + 8, (flags(hash) >> 20 & 0xf) as usize)
}

/// `code` is the hash code of a plain key or a tuple, or zero if it is not known yet. A large table fills it in.
#[inline(always)]
pub fn find_entry<'a>(hash: Value, key: Value, code: &mut u64) -> Lookup<'a> {
    if !is_small(hash) {
        return find_in_usual_place(hash, key, *code).unwrap_or_else(|| find_in_large_hash(hash, key, code));
    }
    if *code == 0 && !is_plain_key(key) {
        return Lookup::Undecided;
    }
    if is_plain_array(key) {
        return find_by_hint(hash, key, *code as u8);
    }
    match small_pairs(hash).iter().find(|[other, _]| other.get() == key) {
        Some([_, value]) => Lookup::Found(value),
        None if is_plain_string(key) && *code != 0 => find_by_hint(hash, key, *code as u8),
        None if is_plain_string(key) => find_equal_string(hash, key),
        None => Lookup::Absent,
    }
}

#[inline(always)]
fn usual_place(code: u64) -> &'static AtomicU8 {
    &USUAL_PLACES[code as usize % USUAL_PLACES.len()]
}

#[inline(always)]
fn find_in_usual_place<'a>(hash: Value, key: Value, code: u64) -> Option<Lookup<'a>> {
    let ([start, end, entries], place): ([u64; 3], u64) =
        (read(hash.0 + TABLE, Table::HASH.range), usual_place(code).load(Relaxed).into());
    let entry = entries + place * Table::HASH.entry_bytes;
    // Tuples can change, and so may be in a table twice.
    if code == 0 || !(start..end).contains(&place) || read::<u64>(entry, 0) != code || is_plain_array(key) {
        return None;
    }
    compare_entry(entry, Table::HASH, key, is_plain_string(key))
}

#[inline(never)]
fn find_in_large_hash<'a>(hash: Value, key: Value, code: &mut u64) -> Lookup<'a> {
    let (was_known, found) = (*code != 0, find_in_table(hash.0 + TABLE, key, code, Table::HASH));
    if let (true, Lookup::Found(value)) = (was_known, found) {
        let offset = value.as_ptr() as u64 - read::<u64>(hash.0 + TABLE, Table::HASH.range + 16);
        usual_place(*code).store((offset / Table::HASH.entry_bytes) as u8, Relaxed);
    }
    found
}

/// Comparing a few Strings is quicker than hashing one.
#[inline(never)]
fn find_equal_string<'a>(hash: Value, key: Value) -> Lookup<'a> {
    small_pairs(hash)
        .iter()
        .find_map(|[other, value]| verdict(matches(key, other.get()), value))
        .unwrap_or(Lookup::Absent)
}

/// Compares only the keys whose hash codes ended in `hint` when they were stored.
#[inline(never)]
fn find_by_hint<'a>(hash: Value, key: Value, hint: u8) -> Lookup<'a> {
    let hints: &[u8] = slice(hash.0 + TABLE, SMALL_CAPACITY);
    let mut candidates = small_pairs(hash).iter().zip(hints).filter(|&(_, &stored)| stored == hint);
    candidates.find_map(|([other, value], _)| verdict(matches(key, other.get()), value)).unwrap_or(Lookup::Absent)
}

#[inline]
fn verdict(is_match: Option<bool>, value: &Cell<Value>) -> Option<Lookup<'_>> {
    is_match.map_or(Some(Lookup::Undecided), |is_match| is_match.then_some(Lookup::Found(value)))
}

/// Where the VM's two open-addressing tables differ.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Table {
    entry_bytes: u64,
    /// The offset of the range of entries in use, which their address follows.
    pub range: i32,
}

impl Table {
    /// The hash code of a deleted entry.
    pub const DELETED: u64 = !0;
    pub const HASH: Self = Self { entry_bytes: 24, range: 32 };
    pub const SET: Self = Self { entry_bytes: 16, range: 24 };

    #[inline]
    fn hasher(table: u64) -> u64 {
        read(read(table, 8), 8)
    }

    pub fn compares_by_identity(table: u64) -> bool {
        Self::hasher(table) == Symbol::rb_ident_hash.address()
    }

    #[inline]
    pub fn stored_code(code: u64) -> u64 {
        if code == Self::DELETED { 0 } else { code }
    }

    /// The logarithms of the number of entries, the number of bins, and the bytes in a bin.
    #[inline]
    pub fn sizes(table: u64) -> [u8; 3] {
        read(table, 0)
    }

    /// A table with few entries has none.
    #[inline]
    pub fn bins(self, table: u64) -> Option<Bins> {
        let [entry_power, power, size_power] = Self::sizes(table);
        let address = match self {
            Self::HASH => read(table, 24),
            _ if entry_power <= 4 => 0,
            _ => read::<u64>(table, self.range + 16) + (self.entry_bytes << entry_power),
        };
        (address != 0).then_some(Bins { address, power, size_power })
    }
}

/// The index of a table. A bin is `EMPTY`, 1 if its entry was deleted, or else its entry's number plus `FIRST_ENTRY`.
#[derive(Clone, Copy)]
pub(crate) struct Bins {
    address: u64,
    power: u8,
    size_power: u8,
}

impl Bins {
    const EMPTY: u64 = 0;
    const FIRST_ENTRY: u64 = 2;

    /// The address and content of each bin that a search for `code` visits, without end.
    #[inline(always)]
    fn probe(self, code: u64) -> impl Iterator<Item = (u64, u64)> {
        let (mask, mut position, mut perturbation) = ((1u64 << self.power) - 1, code, code);
        std::iter::repeat_with(move || {
            let address = self.address + ((position & mask) << self.size_power);
            perturbation >>= 11;
            position = (position & mask).wrapping_mul(5).wrapping_add(perturbation).wrapping_add(1);
            let content = match self.size_power {
                0 => read::<u8>(address, 0).into(),
                1 => read::<u16>(address, 0).into(),
                2 => read::<u32>(address, 0).into(),
                _ => read::<u64>(address, 0),
            };
            (address, content)
        })
    }

    /// Makes a search for `code` find the entry with this number.
    pub fn link(self, code: u64, number: u64) {
        let (address, _) = self.probe(code).find(|&(_, bin)| bin < Self::FIRST_ENTRY).expect("the search has no end");
        let content = number + Self::FIRST_ENTRY;
        match self.size_power {
            0 => write(address, 0, content as u8),
            1 => write(address, 0, content as u16),
            2 => write(address, 0, content as u32),
            _ => write(address, 0, content),
        }
    }
}

#[inline(always)]
fn compare_entry<'a>(entry: u64, kind: Table, key: Value, has_contents: bool) -> Option<Lookup<'a>> {
    let other: Value = read(entry, 8);
    let is_match = if key != other && has_contents { matches(key, other) } else { Some(key == other) };
    verdict(is_match, &slice(entry + kind.entry_bytes - 8, 1)[0])
}

#[inline(always)]
pub(crate) fn find_in_table<'a>(table: u64, key: Value, known_code: &mut u64, kind: Table) -> Lookup<'a> {
    let by_contents = Table::hasher(table) == Symbol::rb_any_hash.address();
    *known_code = match *known_code {
        0 if by_contents && is_plain_key(key) => hash_code(key),
        known @ 1.. if by_contents => known,
        // A constant String may stand in for its copy.
        1.. if is_plain_string(key) => return Lookup::Undecided,
        _ if Table::compares_by_identity(table) => api::rb_ident_hash(key),
        _ => return Lookup::Undecided,
    };
    let code = Table::stored_code(*known_code);
    let [start, end, entries]: [u64; 3] = read(table, kind.range);
    let has_contents = by_contents && (is_plain_string(key) || is_plain_array(key));
    let entry_at = |index: u64| Some(entries + index * kind.entry_bytes).filter(|&entry| read::<u64>(entry, 0) == code);
    let Some(bins) = kind.bins(table) else {
        for entry in (start..end).filter_map(entry_at) {
            if let Some(answer) = compare_entry(entry, kind, key, has_contents) {
                return answer;
            }
        }
        return Lookup::Absent;
    };
    for (_, bin) in bins.probe(code).take_while(|&(_, bin)| bin != Bins::EMPTY) {
        if let Some(entry) = bin.checked_sub(Bins::FIRST_ENTRY).and_then(entry_at)
            && let Some(answer) = compare_entry(entry, kind, key, has_contents)
        {
            return answer;
        }
    }
    Lookup::Absent
}
