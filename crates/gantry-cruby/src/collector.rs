//! The garbage collector's private state, which inline allocation and barriers read.

use crate::api::{self, Symbol};
use crate::{Context, LAYOUT, raw};
use gantry_bytecode::Value;
use std::io::Read;
use std::os::fd::AsRawFd;

/// Keeps the collector from marking, and gives whether it was disabled already. Allocations may still sweep.
///
/// A sweep is not finished early, as that can leave the heap in a state in which every fourth collection is a major one.
pub fn pause_gc() -> bool {
    let is_marking = crate::heap::collector_has(LAYOUT.marking_flag);
    if is_marking { api::rb_gc_disable() } else { api::rb_gc_disable_no_rest() }.is_truthy()
}

/// Runs `body` with the collector paused.
pub fn without_gc<T>(body: impl FnOnce() -> T) -> T {
    let was_disabled = pause_gc();
    let result = body();
    if !was_disabled {
        api::rb_gc_enable();
    }
    result
}

const END_OF_MARKING_EVENT: u32 = 0x80_0000;

/// While the collector marks: whether it may free old objects, and will move none. False if that cannot be told.
pub fn is_major_collection_in_place() -> bool {
    const COMPACTING_FLAG: i64 = 1 << 6;
    const MINOR_FLAG: i64 = 1 << 10;
    !crate::heap::collector_has(COMPACTING_FLAG | MINOR_FLAG)
}

/// `hook` runs inside the collector.
pub fn at_end_of_marking(hook: extern "C" fn()) {
    api::rb_add_event_hook(hook, END_OF_MARKING_EVENT, Value::NIL);
}

/// The VM drops all hooks as it ends, and calls none from a thread without frames or from inside an allocation's hook.
pub fn reports_end_of_marking() -> bool {
    raw::read::<u32>(Symbol::ruby_vm_event_flags.address(), 0) & END_OF_MARKING_EVENT != 0
        && Context::current().frame().0 != 0
        && !crate::traces_allocations()
}

/// The offsets that lead here move between patch releases, so they are found by experiment.
#[derive(Clone, Copy, Debug, Default)]
pub struct Collector {
    pub flags: Option<u64>,
    /// The main Ractor's.
    pub allocation_cache: Option<u64>,
}

const FLAGS_IN_OBJECT_SPACE: u64 = 0x1c;
const DISABLED_FLAG: u32 = 1 << 3;
const OBJECT_SPACE_IN_VM: std::ops::Range<i32> = 1184..1344;
const CACHE_IN_RACTOR: std::ops::Range<i32> = 400..520;

/// Reads a word that may not be mapped, by having the kernel copy it through a pipe. Emulators and sandboxes often lack
/// `process_vm_readv`.
fn try_read(address: u64) -> Option<u64> {
    let (mut reader, writer) = std::io::pipe().ok()?;
    let mut word = [0; 8];
    // SAFETY: the kernel checks the source, and writes to no memory of ours.
    let copied = unsafe { libc::write(writer.as_raw_fd(), address as *const _, word.len()) };
    (copied == 8 && reader.read_exact(&mut word).is_ok()).then(|| u64::from_ne_bytes(word))
}

fn pointers(owner: u64, offsets: std::ops::Range<i32>) -> impl Iterator<Item = u64> {
    offsets.step_by(8).filter_map(move |offset| try_read(owner + offset as u64)).filter(|&word| Value(word).is_heap())
}

impl Collector {
    pub fn locate() -> Self {
        // SAFETY: the name is a static C string.
        if unsafe { std::ffi::CStr::from_ptr(api::rb_gc_active_gc_name()) } != c"default" {
            return Self::default();
        }
        let collector = Self { flags: Self::find_flags(), allocation_cache: without_gc(Self::find_cache) };
        crate::heap::use_collector(collector);
        collector
    }

    fn find_flags() -> Option<u64> {
        let was_disabled = api::rb_gc_disable_no_rest().is_truthy();
        let found = pointers(Symbol::ruby_current_vm_ptr.value().0, OBJECT_SPACE_IN_VM)
            .map(|space| space + FLAGS_IN_OBJECT_SPACE)
            .find(|&flags| {
                api::rb_gc_enable();
                let enabled = try_read(flags);
                api::rb_gc_disable_no_rest();
                enabled
                    .zip(try_read(flags))
                    .is_some_and(|(enabled, disabled)| (enabled ^ disabled) as u32 == DISABLED_FLAG)
            });
        if !was_disabled {
            api::rb_gc_enable();
        }
        found
    }

    /// The cache is where the next objects of two sizes come from, and where they are counted.
    fn find_cache() -> Option<u64> {
        let allocate = |heap: i32| {
            let bytes = (LAYOUT.smallest_slot << heap) as usize;
            api::rb_wb_protected_newobj_of(Context::current().0, Value::FALSE, LAYOUT.array_flags(0), 0, bytes)
        };
        pointers(Symbol::ruby_single_main_ractor.value().0, CACHE_IN_RACTOR).find(|&cache| {
            [0, 1].into_iter().all(|heap| {
                let at = |offset: i32| try_read(cache + (heap * LAYOUT.heap_stride + offset) as u64);
                (0..3).any(|_| {
                    let (next, count) = (at(LAYOUT.free_list), at(LAYOUT.allocation_count));
                    let object = allocate(heap);
                    raw::write(object.0, LAYOUT.object_fields, 0u64);
                    let page = try_read(object.0 & !0xffff).and_then(try_read);
                    let has_size =
                        page.is_some_and(|page| usize::from(page as u16) == api::rb_gc_obj_slot_size(object));
                    has_size && next == Some(object.0) && at(LAYOUT.allocation_count) == count.map(|count| count + 1)
                })
            })
        })
    }
}
