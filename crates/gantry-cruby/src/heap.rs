//! Allocation and write barriers, with their usual cases done without a call into the VM.

use crate::raw::{read, write};
use crate::{Collector, Context, LAYOUT, api, flags, is_single_ractor};
use gantry_bytecode::{Value, builtin_type};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub(crate) const LARGEST_SLOT: usize = 640;
const PAGE_BYTES: u64 = 1 << 16;

/// Zero where `Collector` has none.
static COLLECTOR_FLAGS: AtomicU64 = AtomicU64::new(0);
static ALLOCATION_CACHE: AtomicU64 = AtomicU64::new(0);

pub(crate) fn use_collector(collector: Collector) {
    COLLECTOR_FLAGS.store(collector.flags.unwrap_or(0), Relaxed);
    ALLOCATION_CACHE.store(collector.flags.and(collector.allocation_cache).unwrap_or(0), Relaxed);
}

#[inline]
pub(crate) fn collector_has(mask: i64) -> bool {
    let address = COLLECTOR_FLAGS.load(Relaxed);
    address == 0 || i64::from(read::<u32>(address, 0)) & mask != 0
}

/// An object of at most `LARGEST_SLOT` bytes, which the caller must fill before the next allocation.
#[inline]
pub(crate) fn allocate(class: Value, flags: u64, bytes: usize) -> Value {
    let cache = ALLOCATION_CACHE.load(Relaxed);
    if cache != 0 && is_single_ractor() && !collector_has(LAYOUT.slow_allocation_flags) {
        let heap = cache + (LAYOUT.heap_for(bytes as u32) * LAYOUT.heap_stride) as u64;
        let slot: u64 = read(heap, LAYOUT.free_list);
        if slot != 0 {
            write(heap, LAYOUT.free_list, read::<u64>(slot, 8));
            write(heap, LAYOUT.allocation_count, read::<u64>(heap, LAYOUT.allocation_count) + 1);
            write(slot, 0, [flags, class.0]);
            return Value(slot);
        }
    }
    let object = api::rb_wb_protected_newobj_of(Context::current().0, class, builtin_type::OBJECT, 0, bytes);
    write(object.0, 0, flags);
    object
}

/// The room that an object has for itself and what it embeds.
#[inline]
pub(crate) fn slot_bytes(object: Value) -> usize {
    if ALLOCATION_CACHE.load(Relaxed) == 0 {
        return api::rb_gc_obj_slot_size(object);
    }
    read::<u16>(read(object.0 & !(PAGE_BYTES - 1), 0), 0).into()
}

/// Tells the collector that `owner` now refers to `value`.
#[inline]
pub fn barrier(owner: Value, value: Value) {
    if value.is_heap()
        && (flags(owner) & !flags(value) & LAYOUT.old_flag as u64 != 0 || collector_has(LAYOUT.marking_flag))
    {
        api::rb_gc_writebarrier(owner, value);
    }
}
