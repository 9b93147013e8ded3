//! Looking into Hashes and Sets without running Ruby code.
//!
//! The VM's own lookup may call `eql?` when two hash codes collide. These give up instead.

use crate::api::{self, Symbol};
use crate::raw::{read, slice};
use crate::{LAYOUT, class_of, core, flags, kind_of};
use gantry_bytecode::{Core, Kinds, Value};
use std::cell::Cell;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lookup<'a> {
    /// The entry's value.
    Found(&'a Cell<Value>),
    Absent,
    Undecided,
}

/// A table follows the header of its Hash or Set.
const TABLE: u64 = 24;

#[inline]
fn is_plain_string(value: Value) -> bool {
    value.is_heap() && class_of(value) == core(Core::String)
}

/// Whether `key` equals `other`, whose hash code is the same or similar.
#[inline]
fn matches(key: Value, other: Value, by_identity: bool) -> Option<bool> {
    match () {
        _ if key == other => Some(true),
        _ if by_identity || kind_of(other) != Kinds::STRING => Some(false),
        _ => is_plain_string(other).then(|| api::rb_str_hash_cmp(key, other) == 0),
    }
}

#[inline]
fn cell<'a>(address: u64) -> &'a Cell<Value> {
    &slice(address, 1)[0]
}

/// `code` is the key's hash code, or zero if it is not known yet.
#[inline]
pub fn find_entry<'a>(hash: Value, key: Value, code: u64) -> Lookup<'a> {
    let is_small = flags(hash) & LAYOUT.hash_size.mask as u64 == 0;
    if !is_small {
        return find_in_table(hash.0 + TABLE, key, code, Table::HASH);
    }
    let (hints, pairs) = (hash.0 + TABLE, hash.0 + TABLE + 8);
    let keys = (0..flags(hash) >> 20 & 0xf).map(|index| (index, read::<Value>(pairs + 16 * index, 0)));
    let found = |index: u64| Lookup::Found(cell(pairs + 16 * index + 8));
    if kind_of(key).within(Kinds::IDENTITY_KEY) {
        return keys.into_iter().find(|&(_, other)| other == key).map_or(Lookup::Absent, |(index, _)| found(index));
    }
    if !is_plain_string(key) {
        return Lookup::Undecided;
    }
    let hint = if code == 0 { api::rb_any_hash(key) } else { code } as u8;
    for (index, other) in keys.filter(|&(index, _)| read::<u8>(hints + index, 0) == hint) {
        match matches(key, other, false) {
            Some(true) => return found(index),
            Some(false) => {}
            None => return Lookup::Undecided,
        }
    }
    Lookup::Absent
}

pub fn set_contains(set: Value, key: Value, code: u64) -> Option<bool> {
    const IS_EMBEDDED: u64 = 1;
    let data = set.0 + LAYOUT.data_pointer as u64;
    let table = if read::<u64>(set.0, 24) & IS_EMBEDDED != 0 { data } else { read(data, 0) };
    match find_in_table(table, key, code, Table::SET) {
        Lookup::Undecided => None,
        found => Some(found != Lookup::Absent),
    }
}

/// Where the VM's two open-addressing tables differ.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Table {
    entry_bytes: u64,
    /// The offset of the range of entries in use, which their address follows.
    range: i32,
}

impl Table {
    const HASH: Self = Self { entry_bytes: 24, range: 32 };
    const SET: Self = Self { entry_bytes: 16, range: 24 };
}

#[inline]
fn find_in_table<'a>(table: u64, key: Value, code: u64, kind: Table) -> Lookup<'a> {
    let hasher: u64 = read(read(table, 8), 8);
    let is_identity_table = hasher == Symbol::rb_ident_hash.address();
    let by_identity = is_identity_table || kind_of(key).within(Kinds::IDENTITY_KEY);
    if !by_identity && !is_plain_string(key) || !is_identity_table && hasher != Symbol::rb_any_hash.address() {
        return Lookup::Undecided;
    }
    let code = match code {
        _ if is_identity_table => api::rb_ident_hash(key),
        0 => api::rb_any_hash(key),
        known => known,
    };
    // All ones marks a deleted entry.
    let code = if code == !0 { 0 } else { code };
    let [entry_power, bin_power, bin_size]: [u8; 3] = read(table, 0);
    let [start, end, entries]: [u64; 3] = read(table, kind.range);
    let examine = |index: u64| {
        let entry = entries + index * kind.entry_bytes;
        match (read::<u64>(entry, 0) == code).then(|| matches(key, read(entry, 8), by_identity))? {
            Some(true) => Some(Lookup::Found(cell(entry + kind.entry_bytes - 8))),
            Some(false) => None,
            None => Some(Lookup::Undecided),
        }
    };
    let bins = match kind {
        Table::HASH => read(table, 24),
        _ if entry_power <= 4 => 0,
        _ => entries + (kind.entry_bytes << entry_power),
    };
    if bins == 0 {
        return (start..end).find_map(examine).unwrap_or(Lookup::Absent);
    }
    let (mask, mut position, mut perturbation) = ((1u64 << bin_power) - 1, code, code);
    loop {
        position &= mask;
        let bin = match bin_size {
            0 => read::<u8>(bins + position, 0).into(),
            1 => read::<u16>(bins + 2 * position, 0).into(),
            2 => read::<u32>(bins + 4 * position, 0).into(),
            _ => read::<u64>(bins + 8 * position, 0),
        };
        // 0 is an empty bin and 1 a deleted one.
        if let Some(answer) = if bin == 0 { Some(Lookup::Absent) } else { bin.checked_sub(2).and_then(examine) } {
            return answer;
        }
        perturbation >>= 11;
        position = position.wrapping_mul(5).wrapping_add(perturbation).wrapping_add(1);
    }
}
