//! Where the VM keeps things, as data for the code generator. Offsets are in bytes.

/// How to tell whether an object keeps its contents in itself, and where they are either way.
#[derive(Clone, Copy, Debug)]
pub struct StorageLayout {
    pub mask: i64,
    /// Whether the contents are embedded when a flag in `mask` is set, rather than when none is.
    pub set_means_embedded: bool,
    pub embedded: i32,
    pub pointer: i32,
}

/// A length that is a bit field of the flags in one case and a word in the other.
#[derive(Clone, Copy, Debug)]
pub struct LengthLayout {
    pub mask: i64,
    pub set_means_packed: bool,
    pub shift: i64,
    pub bits: i64,
    pub word: i32,
}

#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub context_frame: i32,
    pub context_interrupts: i32,
    pub context_interrupt_mask: i32,
    pub context_missing_reason: i32,
    pub context_thread: i32,
    pub thread_object: i32,
    pub context_stack_start: i32,
    pub context_stack_size: i32,

    pub frame_size: i32,
    /// Pc, sp, iseq, receiver, environment, block code and JIT return address.
    pub frame_words: [i32; 7],

    pub class: i32,
    pub shape: i32,
    pub object_fields: i32,
    pub float_value: i32,
    pub string_length: i32,
    pub hash_default: i32,
    pub class_fields: i32,
    pub class_superclasses: i32,
    pub class_depth: i32,
    pub data_pointer: i32,
    /// Receiver, environment and code of a captured block.
    pub block_words: [i32; 3],
    pub proc_flags: i32,

    pub array: StorageLayout,
    pub string: StorageLayout,
    pub structure: StorageLayout,
    pub fields: StorageLayout,
    pub array_length: LengthLayout,
    pub hash_size: LengthLayout,

    pub old_flag: i64,
    pub keyword_hash_flag: i64,
    pub allocation_event: i64,
    /// Collector flags: marking is under way, and allocation must take the slow path.
    pub marking_flag: i64,
    pub slow_allocation_flags: i64,
    /// The free list and allocation count of the smallest heap in a Ractor's cache, and the distance to the next.
    pub free_list: i32,
    pub allocation_count: i32,
    pub heap_stride: i32,
    pub smallest_slot: u32,
}

/// The type codes in the low bits of an object's flags.
pub mod builtin_type {
    use crate::Kinds;

    pub const MASK: u64 = 0x1f;
    pub const OBJECT: u64 = 0x01;
    pub const CLASS: u64 = 0x02;
    pub const MODULE: u64 = 0x03;
    pub const STRING: u64 = 0x05;
    pub const REGEXP: u64 = 0x06;
    pub const ARRAY: u64 = 0x07;
    pub const HASH: u64 = 0x08;
    pub const DATA: u64 = 0x0c;

    /// All other codes are `Kinds::OTHER`.
    pub const KINDS: [(u64, Kinds); 9] = [
        (OBJECT, Kinds::OBJECT),
        (CLASS, Kinds::MODULE),
        (MODULE, Kinds::MODULE),
        (0x04, Kinds::HEAP_FLOAT),
        (STRING, Kinds::STRING),
        (ARRAY, Kinds::ARRAY),
        (HASH, Kinds::HASH),
        (0x0a, Kinds::BIGNUM),
        (0x14, Kinds::DYNAMIC_SYMBOL),
    ];
}

impl Layout {
    /// The index of the heap whose slots are the smallest to hold `bytes`.
    #[inline]
    pub const fn heap_for(&self, bytes: u32) -> i32 {
        bytes.div_ceil(self.smallest_slot).next_power_of_two().trailing_zeros() as i32
    }

    /// The flags of an Array that holds its elements itself.
    #[inline]
    pub const fn array_flags(&self, length: usize) -> u64 {
        builtin_type::ARRAY | self.array.mask as u64 | (length as u64) << self.array_length.shift
    }

    /// The flags of a Hash whose small table has `pairs` in as many places.
    #[inline]
    pub const fn hash_flags(&self, pairs: usize) -> u64 {
        builtin_type::HASH | (pairs as u64 * 0x11) << self.hash_size.shift
    }
}
