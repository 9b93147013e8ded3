//! Making, changing and walking Hashes without running Ruby code. `None` means that nothing was done.

use crate::hash::{Lookup, SMALL_CAPACITY, TABLE, Table, find_entry, hash_code, is_plain_key, is_small, small_pairs};
use crate::heap::{allocate, barrier};
use crate::raw::{self, read, slice, write};
use crate::{FROZEN, LAYOUT, api, class_of, core, flags, has_ivars, kind_of, set_flags, traces_allocations};
use gantry_bytecode::{Core, Kinds, Value};
use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const HAS_DEFAULT_PROC: u64 = 1 << 14;
/// One pair in a small table's size, and in the number of its places that have been used.
const ONE_PAIR: u64 = 1 << 16;
const ONE_PLACE: u64 = 1 << 20;
const COUNTS: u64 = 0xff << 16;
/// The number of iterations under way. At its highest, the VM keeps the number elsewhere.
pub(crate) const ITERATIONS: u64 = 0x7f << 25;
const ONE_ITERATION: u64 = 1 << 25;
const CLEARED_HINT: u8 = 0xff;

/// What the VM's large tables that compare by contents point to.
static TABLE_KIND: AtomicU64 = AtomicU64::new(0);

pub(crate) fn find_table_kind() {
    TABLE_KIND.store(read(api::rb_hash_new_with_size(2 * SMALL_CAPACITY).0 + TABLE, 8), Relaxed);
}

#[inline]
pub fn hash_size(hash: Value) -> usize {
    raw::length(hash.0, LAYOUT.hash_size)
}

#[inline]
pub fn is_keyword_hash(value: Value) -> bool {
    kind_of(value) == Kinds::HASH && flags(value) & LAYOUT.keyword_hash_flag as u64 != 0
}

/// May call the keys' methods.
pub fn new_hash(pairs: &[Value]) -> Value {
    let hash = api::rb_hash_new_with_size(pairs.len() / 2);
    api::rb_hash_bulk_insert(pairs.len(), pairs.as_ptr(), hash);
    hash
}

pub fn mark_as_keywords(hash: Value) -> Value {
    set_flags(hash, flags(hash) | LAYOUT.keyword_hash_flag as u64);
    hash
}

#[inline]
pub fn copy_hash(original: Value) -> Value {
    if !is_small(original) || has_ivars(original) || class_of(original) != core(Core::Hash) {
        return api::rb_hash_dup(original);
    }
    let own = flags(original) & (HAS_DEFAULT_PROC | COUNTS);
    let copy = allocate(core(Core::Hash), LAYOUT.hash_flags(0) | own, TABLE as usize + 8 + 16 * SMALL_CAPACITY);
    write(copy.0, LAYOUT.hash_default, read::<[u64; 2 + 2 * SMALL_CAPACITY]>(original.0, LAYOUT.hash_default));
    copy
}

/// A copy without the default.
#[inline]
pub fn copy_entries(original: Value) -> Value {
    let copy = copy_hash(original);
    write(copy.0, LAYOUT.hash_default, Value::NIL);
    set_flags(copy, flags(copy) & !HAS_DEFAULT_PROC);
    copy
}

/// `code` is as for `find_entry`.
#[inline]
pub fn store_entry(hash: Value, key: Value, mut code: u64, value: Value) -> Option<()> {
    match (flags(hash) & FROZEN == 0).then(|| find_entry(hash, key, &mut code))? {
        Lookup::Found(slot) => slot.set(value),
        Lookup::Absent => add_entry(hash, key, code, value)?,
        Lookup::Undecided => return None,
    }
    barrier(hash, value);
    Some(())
}

/// A table that compares contents keeps a frozen copy of a String.
#[inline]
pub(crate) fn storable_key(key: Value, compares_contents: bool) -> Option<Value> {
    if compares_contents && kind_of(key) == Kinds::STRING && flags(key) & FROZEN == 0 {
        return (!traces_allocations()).then(|| api::rb_hash_key_str(key));
    }
    Some(key)
}

fn add_entry(hash: Value, key: Value, code: u64, value: Value) -> Option<()> {
    (flags(hash) & ITERATIONS == 0).then_some(())?;
    let compares_contents = is_small(hash) || !Table::compares_by_identity(hash.0 + TABLE);
    let key = storable_key(key, compares_contents)?;
    if is_small(hash) && small_pairs(hash).len() == SMALL_CAPACITY {
        make_room(hash)?;
    }
    let code = if code == 0 && compares_contents { hash_code(key) } else { code };
    if is_small(hash) {
        let used = small_pairs(hash).len() as u64;
        write(hash.0 + TABLE + used, 0, code as u8);
        write(hash.0 + TABLE + 8 + 16 * used, 0, [key, value]);
        set_flags(hash, flags(hash) + ONE_PAIR + ONE_PLACE);
    } else {
        api::rb_st_add_direct_with_hash(hash.0 + TABLE, key, value, code);
    }
    barrier(hash, key);
    Some(())
}

/// For a small table whose places are all used. The VM's own way compares keys, and so may call `eql?`.
fn make_room(hash: Value) -> Option<()> {
    let (pairs, size) = (read::<[[Value; 2]; SMALL_CAPACITY]>(hash.0 + TABLE, 8), hash_size(hash) as u64);
    if size < SMALL_CAPACITY as u64 {
        let hints: [u8; SMALL_CAPACITY] = read(hash.0 + TABLE, 0);
        for (place, (pair, hint)) in
            (0..).zip(pairs.into_iter().zip(hints).filter(|([key, _], _)| *key != Value::UNDEF))
        {
            write(hash.0 + TABLE + place, 0, hint);
            write(hash.0 + TABLE + 8 + 16 * place, 0, pair);
        }
        set_flags(hash, flags(hash) & !COUNTS | (size * (ONE_PAIR + ONE_PLACE)));
        return Some(());
    }
    pairs.iter().all(|&[key, _]| is_plain_key(key)).then_some(())?;
    let mut table = [0; 7];
    api::rb_st_init_existing_table_with_size(&mut table, TABLE_KIND.load(Relaxed), SMALL_CAPACITY);
    // The collector may have moved the pairs.
    for [key, value] in small_pairs(hash) {
        api::rb_st_add_direct_with_hash(&raw mut table as u64, key.get(), value.get(), hash_code(key.get()));
    }
    write(hash.0 + TABLE, 0, table);
    set_flags(hash, flags(hash) & !COUNTS | LAYOUT.hash_size.mask as u64);
    Some(())
}

/// The removed value, or `UNDEF` if there was none.
#[inline]
pub fn delete_entry(hash: Value, key: Value, mut code: u64) -> Option<Value> {
    let slot = match (flags(hash) & FROZEN == 0).then(|| find_entry(hash, key, &mut code))? {
        Lookup::Absent => return Some(Value::UNDEF),
        Lookup::Found(slot) if is_small(hash) => slot,
        _ => return None,
    };
    delete_place(hash, small_pairs(hash).iter().position(|pair| std::ptr::eq(&pair[1], slot))?);
    Some(slot.get())
}

/// A continuation can come back to a place after the Hash has changed.
#[inline]
fn can_change(hash: Value, place: usize) -> bool {
    flags(hash) & FROZEN == 0 && next_entry(hash, place).is_some_and(|(found, _)| found == place)
}

/// Removes the entry at `place` from a small table.
#[inline]
pub fn delete_place(hash: Value, place: usize) {
    if !is_small(hash) || !can_change(hash, place) {
        return;
    }
    small_pairs(hash)[place][0].set(Value::UNDEF);
    write(hash.0 + TABLE + place as u64, 0, CLEARED_HINT);
    set_flags(hash, if hash_size(hash) == 1 { flags(hash) & !COUNTS } else { flags(hash) - ONE_PAIR });
}

/// Changes the value of the entry at `place`.
#[inline]
pub fn set_place(hash: Value, place: usize, value: Value) {
    if !can_change(hash, place) {
        return;
    }
    if is_small(hash) { &small_pairs(hash)[place][1] } else { &large_entries(hash).1[place][2] }.set(value);
    barrier(hash, value);
}

/// The first place in use, and the hash code, key and value of each place up to the last.
#[inline]
fn large_entries<'a>(hash: Value) -> (usize, &'a [[Cell<Value>; 3]]) {
    let [start, end, entries]: [u64; 3] = read(hash.0 + TABLE, Table::HASH.range);
    (start as usize, slice(entries, end as usize))
}

/// The first entry from place `from` on: its place, key and value.
#[inline]
pub fn next_entry(hash: Value, from: usize) -> Option<(usize, [Value; 2])> {
    if is_small(hash) {
        let pairs = small_pairs(hash).iter().map(|pair| pair.each_ref().map(Cell::get));
        return pairs.enumerate().skip(from).find(|(_, [key, _])| *key != Value::UNDEF);
    }
    let (start, entries) = large_entries(hash);
    let entries = entries.iter().enumerate().skip(from.max(start));
    let entries = entries.map(|(place, entry)| (place, entry.each_ref().map(Cell::get)));
    entries.filter(|(_, entry)| entry[0].0 != Table::DELETED).map(|(place, entry)| (place, [entry[1], entry[2]])).next()
}

/// Forbids new keys until `end_iteration`, unless the Hash is frozen. Fewer than 127 iterations must be under way.
#[inline]
pub fn begin_iteration(hash: Value) -> bool {
    let counts = flags(hash) & FROZEN == 0;
    if counts {
        set_flags(hash, flags(hash) + ONE_ITERATION);
    }
    counts
}

#[inline]
pub fn end_iteration(hash: Value) {
    // A continuation can end one iteration twice, which the VM reports.
    if matches!(flags(hash) & ITERATIONS, 0 | ITERATIONS) {
        api::hash_foreach_ensure(hash);
    } else {
        set_flags(hash, flags(hash) - ONE_ITERATION);
    }
}
