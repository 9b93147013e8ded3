//! Reading the VM's memory, and the offsets that compiled code shares with this crate.

use gantry_bytecode::{Layout, LengthLayout, StorageLayout};

#[inline]
pub(crate) fn read<T: Copy>(base: u64, offset: i32) -> T {
    // SAFETY: by the VM contract `base` is a live structure, and the self-check has confirmed its layout.
    unsafe { (base.wrapping_add_signed(offset.into()) as *const T).read_unaligned() }
}

#[inline]
pub(crate) fn write<T: Copy>(base: u64, offset: i32, value: T) {
    // SAFETY: as for `read`; the VM contract also excludes other threads of this Ractor.
    unsafe { (base.wrapping_add_signed(offset.into()) as *mut T).write_unaligned(value) }
}

/// Valid until the owner changes or the collector runs.
#[inline]
pub(crate) fn slice<'a, T>(start: u64, length: usize) -> &'a [T] {
    // SAFETY: as for `read`; the VM keeps `length` initialized elements at `start`.
    if length == 0 { &[] } else { unsafe { std::slice::from_raw_parts(start as *const T, length) } }
}

const fn user_flag(index: u32) -> i64 {
    1 << (12 + index)
}

/// Where the extension of a class starts.
pub(crate) const CLASS_EXTENSION: i32 = 24;

pub const LAYOUT: Layout = Layout {
    context_frame: 16,
    context_interrupts: 32,
    context_interrupt_mask: 36,
    context_missing_reason: 145,
    context_thread: 48,
    thread_object: 16,
    context_stack_start: 176,
    context_stack_size: 192,
    frame_size: 56,
    frame_words: [0, 8, 16, 24, 32, 40, 48],
    class: 8,
    shape: 4,
    object_fields: 16,
    float_value: 16,
    string_length: 16,
    hash_default: 16,
    class_fields: CLASS_EXTENSION + 16,
    class_superclasses: CLASS_EXTENSION + 64,
    class_depth: CLASS_EXTENSION + 122,
    data_pointer: 32,
    block_words: [0, 8, 16],
    proc_flags: 32,
    array: StorageLayout { mask: user_flag(1), set_means_embedded: true, embedded: 16, pointer: 32 },
    string: StorageLayout { mask: user_flag(1), set_means_embedded: false, embedded: 24, pointer: 24 },
    structure: StorageLayout { mask: 0x7f * user_flag(1), set_means_embedded: true, embedded: 16, pointer: 24 },
    fields: StorageLayout { mask: user_flag(4), set_means_embedded: false, embedded: 16, pointer: 16 },
    array_length: LengthLayout { mask: user_flag(1), set_means_packed: true, shift: 15, bits: 0x7f, word: 16 },
    hash_size: LengthLayout { mask: user_flag(3), set_means_packed: false, shift: 16, bits: 0xf, word: 40 },
    old_flag: 1 << 5,
    keyword_hash_flag: user_flag(1),
    allocation_event: 0x10_0000,
    marking_flag: 0x800,
    slow_allocation_flags: 0x100 | 0x200 | 0x800,
    free_list: 8,
    allocation_count: 24,
    heap_stride: 24,
    smallest_slot: 40,
};

#[inline]
pub(crate) fn storage(object: u64, layout: StorageLayout) -> u64 {
    let is_set = read::<i64>(object, 0) & layout.mask != 0;
    if is_set == layout.set_means_embedded { object + layout.embedded as u64 } else { read(object, layout.pointer) }
}

#[inline]
pub(crate) fn length(object: u64, layout: LengthLayout) -> usize {
    let flags: i64 = read(object, 0);
    let is_packed = (flags & layout.mask != 0) == layout.set_means_packed;
    if is_packed { (flags >> layout.shift & layout.bits) as usize } else { read(object, layout.word) }
}
