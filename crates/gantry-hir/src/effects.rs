//! What each instruction may read and write.

use crate::{Container, Element, Field, Op};
use std::ops::BitOr;

/// A set of disjoint parts of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Heap(pub u64);

impl Heap {
    pub const NOTHING: Self = Self(0);
    pub const ALL: Self = Self(!0);
    pub const SHAPE: Self = Self(1);
    /// Lengths and flags of arrays.
    pub const ARRAY_HEADER: Self = Self(1 << 1);
    /// Addresses of out-of-line storage. A collection may move the storage, or free it if only the address is live.
    pub const STORAGE: Self = Self(1 << 2);
    pub const ELEMENTS: Self = Self(1 << 3);
    pub const STRINGS: Self = Self(1 << 4);
    pub const HASHES: Self = Self(1 << 5);
    /// Whatever only unaudited code changes.
    pub const REST: Self = Self(1 << 6);
    pub const IVARS: Self = Self(!0 << 32);

    pub const fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn parts(self) -> impl Iterator<Item = usize> {
        let lowest_cleared = |bits: &u64| Some(bits & (bits.wrapping_sub(1)));
        std::iter::successors(Some(self.0), lowest_cleared)
            .take_while(|&bits| bits != 0)
            .map(|bits| bits.trailing_zeros() as usize)
    }

    fn of_field(field: Field) -> Self {
        match field {
            Field::Shape => Self::SHAPE,
            Field::Flags(Container::Array) => Self::ARRAY_HEADER,
            Field::Flags(Container::String) => Self::STRINGS,
            Field::Member(index) => Self(1 << (8 + index % 8)),
            Field::Env(offset) if offset >= gantry_bytecode::ENV_WORDS => Self(1 << (16 + offset % 16)),
            // An identifier's low four bits give its category.
            Field::Ivar { name, .. } => Self(1 << (32 + (name.0 >> 4) % 32)),
            // The collector sets the barrier flag of an environment and moves the fields of a class.
            Field::Env(0) | Field::ClassFields => Self::STORAGE,
            Field::RangePart(_) | Field::ProcBlock => Self::NOTHING,
            _ => Self::REST,
        }
    }

    fn of_element(element: Element) -> Self {
        if element == Element::Value { Self::ELEMENTS } else { Self::STRINGS }
    }
}

impl BitOr for Heap {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.with(other)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Effects {
    pub reads: Heap,
    pub writes: Heap,
    /// Gives the same result for the same operands and memory, so it can be shared and moved.
    pub is_repeatable: bool,
    /// Can go if its result is unused.
    pub is_removable: bool,
}

impl Effects {
    pub const PURE: Self = Self::reading(Heap::NOTHING);
    /// Makes an object, and so may collect garbage.
    pub const ALLOCATES: Self = Self { is_removable: true, ..Self::writing(Heap::STORAGE) };
    /// Makes an object that may share the storage of its operand, which then changes its flags.
    pub const SHARES: Self =
        Self { is_removable: true, ..Self::writing(Heap::ARRAY_HEADER.with(Heap::STRINGS).with(Heap::STORAGE)) };
    /// Runs unaudited code, which needs the VM frames to be complete.
    pub const ANYTHING: Self = Self::writing(Heap::ALL);
    const PINNED: Self = Self::writing(Heap::NOTHING);
    const VOLATILE: Self = Self { is_removable: true, ..Self::PINNED };

    pub const fn reading(reads: Heap) -> Self {
        Self { reads, writes: Heap::NOTHING, is_repeatable: true, is_removable: true }
    }

    pub const fn writing(writes: Heap) -> Self {
        Self { reads: Heap::NOTHING, writes, is_repeatable: false, is_removable: false }
    }

    pub fn is_call(self) -> bool {
        self.writes == Heap::ALL
    }
}

impl Op {
    pub fn effects(self) -> Effects {
        use Op::*;
        match self {
            _ if self.is_floating() => Effects::PURE,
            IsKind(_) | Compare(_) | FloatCompare(_) | Not | Either | Tag | Untag | Unbox | Fixnum(_)
            | Overflows(_) | Int(_) | FloatArith(_) | IntToFloat | FloatToInt | Select | BoxBool => Effects::PURE,
            HasClass { is_stable: true, .. } | InheritsFrom { .. } | IsProc { .. } => Effects::PURE,
            HasClass { .. } | IsBlock(_) | IsKeywordHash | IsTracingAllocations | FrameEnv(_) | FindMethod(_) => {
                Effects::reading(Heap::REST)
            }
            HasShape(_) => Effects::reading(Heap::SHAPE),
            Load(field) => Effects::reading(Heap::of_field(field)),
            Store(field) => Effects::writing(Heap::of_field(field)),
            LoadElement(element) => Effects::reading(Heap::of_element(element)),
            LoadElementOrNil => Effects::reading(Heap::ELEMENTS),
            StoreElement(element) => Effects::writing(Heap::of_element(element)),
            Storage(_) => Effects::reading(Heap::STORAGE),
            Length(Container::Array) => Effects::reading(Heap::ARRAY_HEADER),
            Length(Container::String) => Effects::reading(Heap::STRINGS),
            Length(_) => Effects::reading(Heap::HASHES),
            // These allocate only where they end up, which `place_boxes` decides with the storage in mind.
            BoxFloat | BlockProxy => Effects::VOLATILE,
            NewObject { .. }
            | NewStruct { .. }
            | NewArray
            | NewHash { .. }
            | NewString { .. }
            | NewDigits
            | NewRange { .. } => Effects::ALLOCATES,
            Param | Refine(_) | Buffer | IsInterrupted | IsStackLow | FrameSelf => Effects::VOLATILE,
            CallLeaf { mutates: false, .. } => Effects::SHARES,
            CallLeaf { mutates: true, .. } => Effects::writing(Heap(!Heap::IVARS.0)),
            Helper(helper) => helper.effects(),
            CallC { .. } | CallFound | CallDirect(_) | CallSelf { .. } => Effects::ANYTHING,
            _ => Effects::PINNED,
        }
    }
}
