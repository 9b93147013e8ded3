//! Looking into Sets and adding to them without running Ruby code. `None` means that nothing was done.

use crate::hash::{Lookup, Table, find_in_table};
use crate::hash_edit::{ITERATIONS, storable_key};
use crate::raw::{read, write};
use crate::{FROZEN, barrier, flags, typed_data};
use gantry_bytecode::Value;

const SIZE: i32 = 16;

/// `code` is as for `find_entry`.
pub fn set_contains(set: Value, key: Value, code: &mut u64) -> Option<bool> {
    match find_in_table(typed_data(set), key, code, Table::SET) {
        Lookup::Undecided => None,
        found => Some(found != Lookup::Absent),
    }
}

/// Gives whether the key is new. Growing the table is left to the VM.
pub fn add_to_set(set: Value, key: Value, mut code: u64) -> Option<bool> {
    if (flags(set) & FROZEN == 0).then(|| set_contains(set, key, &mut code))?? {
        return Some(false);
    }
    let key =
        (flags(set) & ITERATIONS == 0).then(|| storable_key(key, !Table::compares_by_identity(typed_data(set))))??;
    let table = typed_data(set);
    let ([entry_power, ..], [_, end, entries]) = (Table::sizes(table), read::<[u64; 3]>(table, Table::SET.range));
    (end < 1 << entry_power).then_some(())?;
    write(entries + 16 * end, 0, [Table::stored_code(code), key.0]);
    Table::SET.bins(table).inspect(|bins| bins.link(Table::stored_code(code), end));
    write(table, Table::SET.range + 8, end + 1);
    write(table, SIZE, read::<u64>(table, SIZE) + 1);
    barrier(set, key);
    Some(true)
}
