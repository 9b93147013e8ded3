//! What a call site passes.

use crate::{Id, Value};
use smallvec::SmallVec;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Default)]
    pub struct CallFlags: u32 {
        const SPLAT = 1;
        const BLOCK_ARGUMENT = 1 << 1;
        /// No explicit receiver, so private methods are visible.
        const FUNCTION = 1 << 2;
        const VARIABLE = 1 << 3;
        const SIMPLE = 1 << 4;
        const KEYWORDS = 1 << 5;
        const KEYWORD_SPLAT = 1 << 6;
        const TAIL = 1 << 7;
        const SUPER = 1 << 8;
        const IMPLICIT_SUPER = 1 << 9;
        /// The keyword splat is a Hash that nothing else refers to.
        const OWN_KEYWORD_SPLAT = 1 << 11;
        const FORWARDING = 1 << 13;
        const _ = !0;
    }
}

impl CallFlags {
    /// How many operands follow the arguments.
    #[inline]
    pub fn extra_operands(self) -> usize {
        usize::from(self.intersects(Self::BLOCK_ARGUMENT | Self::FORWARDING))
    }

    /// What the VM tells `method_missing` about a call of an undefined method.
    pub fn missing_reason(self) -> u8 {
        (self & (Self::FUNCTION | Self::VARIABLE)).bits() as u8
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Default)]
pub struct CallInfo {
    pub name: Id,
    pub flags: CallFlags,
    /// Arguments on the operand stack, keywords and splats included, the block argument not.
    pub argc: usize,
    /// The symbols that name the last arguments.
    pub keywords: SmallVec<[Value; 2]>,
    /// The VM's own record of all this, which a `...` parameter holds.
    pub handle: Value,
}

impl CallInfo {
    /// Operand stack slots above the receiver.
    pub fn operands(&self) -> usize {
        self.argc + self.flags.extra_operands()
    }
}

/// What the method cache needs to know of a call with positional arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CallKey {
    pub name: Id,
    pub argc: usize,
    pub sees_private: bool,
    pub has_block: bool,
}

impl CallKey {
    #[inline]
    pub fn bits(self) -> u64 {
        self.name.0 << 8 | (self.argc as u64) << 2 | u64::from(self.sees_private) << 1 | u64::from(self.has_block)
    }
}

pub const CACHE_HASH_FACTOR: u64 = 0x9e37_79b9_7f4a_7c15;

/// The line for a pair of words in a cache whose size is a power of two.
#[inline]
pub fn cache_index(a: u64, b: u64, lines: usize) -> usize {
    ((a ^ b).wrapping_mul(CACHE_HASH_FACTOR) >> (64 - lines.trailing_zeros())) as usize
}

/// The word at the bottom of an environment, which says what kind of frame owns it.
pub mod frame_flags {
    pub const LOCAL: u64 = 0x02;
    pub const ESCAPED: u64 = 0x04;
    pub const WRITE_BARRIER_REQUIRED: u64 = 0x08;
    pub const FINISH: u64 = 0x20;
    pub const LAMBDA: u64 = 0x100;
    pub const MODIFIED_BLOCK_PARAM: u64 = 0x200;
    pub const C_KEYWORDS: u64 = 0x400;

    /// The bits that tell the following apart.
    pub const KIND: u64 = 0x7fff_0000;
    pub const METHOD: u64 = 0x1111_0001 | LOCAL;
    pub const BLOCK: u64 = 0x2222_0001;
    /// A block that runs as a method defined by `define_method`.
    pub const BLOCK_METHOD: u64 = BLOCK | 0x40 | LAMBDA;
    /// A `rescue` or `ensure` clause.
    pub const CLAUSE: u64 = 0x7888_0001;
    pub const C_METHOD: u64 = 0x5555_0001 | 0x80 | LOCAL;

    /// Whether a frame keeps its receiver in the slot under its locals.
    pub const fn has_receiver_slot(flags: u64) -> bool {
        flags & (LOCAL | 0x40) != 0
    }
}

/// The low bits of a block handler.
pub mod handler_tag {
    pub const MASK: u64 = 3;
    pub const ISEQ: u64 = 1;
    pub const IFUNC: u64 = 3;
}
