//! Tagged Ruby values and the coarse kinds they fall into.

use std::fmt;

/// A tagged Ruby value, or the address of an internal object such as an iseq or a method entry.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Default)]
#[repr(transparent)]
pub struct Value(pub u64);

/// An interned name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Default)]
#[repr(transparent)]
pub struct Id(pub u64);

pub const FIXNUM_MAX: i64 = i64::MAX >> 1;
pub const FIXNUM_MIN: i64 = i64::MIN >> 1;

impl Value {
    /// Also stands for "none" where an object's address is expected.
    pub const FALSE: Self = Self(0);
    pub const NIL: Self = Self(0x04);
    pub const TRUE: Self = Self(0x14);
    pub const UNDEF: Self = Self(0x24);
    /// The one flonum that does not follow the rotation rule.
    pub const FLONUM_ZERO: Self = Self(0x8000_0000_0000_0002);
    pub const STATIC_SYMBOL_TAG: u64 = 0x0c;

    #[inline]
    pub const fn fixnum(number: i64) -> Self {
        Self(((number << 1) | 1) as u64)
    }

    #[inline]
    pub fn try_fixnum(number: i64) -> Option<Self> {
        (FIXNUM_MIN..=FIXNUM_MAX).contains(&number).then(|| Self::fixnum(number))
    }

    #[inline]
    pub const fn boolean(truth: bool) -> Self {
        if truth { Self::TRUE } else { Self::FALSE }
    }

    #[inline]
    pub const fn as_fixnum(self) -> Option<i64> {
        if self.0 & 1 == 1 { Some(self.0 as i64 >> 1) } else { None }
    }

    /// The immediate form of `number`, if it has one.
    #[inline]
    pub fn flonum(number: f64) -> Option<Self> {
        let bits = number.to_bits();
        let rotated = Self(bits.rotate_left(3) & !3 | 2);
        match bits >> 60 & 7 {
            3 | 4 if rotated != Self::FLONUM_ZERO => Some(rotated),
            _ => (bits == 0).then_some(Self::FLONUM_ZERO),
        }
    }

    #[inline]
    pub fn as_flonum(self) -> Option<f64> {
        (self.0 & 3 == 2).then(|| match self {
            Self::FLONUM_ZERO => 0.0,
            _ => f64::from_bits((self.0 - (self.0 >> 63)).rotate_right(3)),
        })
    }

    #[inline]
    pub const fn is_truthy(self) -> bool {
        self.0 & !Self::NIL.0 != 0
    }

    #[inline]
    pub const fn is_heap(self) -> bool {
        self.0 & 7 == 0 && self.0 != 0
    }

    /// `None` for the null address.
    #[inline]
    pub fn non_null(self) -> Option<Self> {
        (self.0 != 0).then_some(self)
    }

    /// The kind of an immediate; `None` for a heap object.
    #[inline]
    pub const fn immediate_kind(self) -> Option<Kinds> {
        Some(match self {
            _ if self.is_heap() => return None,
            Self(bits) if bits & 1 == 1 => Kinds::FIXNUM,
            Self(bits) if bits & 3 == 2 => Kinds::FLONUM,
            Self::FALSE => Kinds::FALSE,
            Self::NIL => Kinds::NIL,
            Self::TRUE => Kinds::TRUE,
            Self::UNDEF => Kinds::UNDEF,
            _ => Kinds::STATIC_SYMBOL,
        })
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (*self, self.as_fixnum(), self.as_flonum()) {
            (_, Some(number), _) => write!(f, "{number}"),
            (_, _, Some(number)) => write!(f, "{number:?}"),
            (Self::FALSE, ..) => f.write_str("false"),
            (Self::NIL, ..) => f.write_str("nil"),
            (Self::TRUE, ..) => f.write_str("true"),
            (Self::UNDEF, ..) => f.write_str("undef"),
            (Self(bits), ..) => write!(f, "{bits:#x}"),
        }
    }
}

bitflags::bitflags! {
    /// A set of representations. An object's kind never changes, unlike its class.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Default)]
    pub struct Kinds: u16 {
        const ANY = 0x7fff;
        const HEAP = 0x7fc0;
        const INTEGER = Self::FIXNUM.bits() | Self::BIGNUM.bits();
        const FLOAT = Self::FLONUM.bits() | Self::HEAP_FLOAT.bits();
        const SYMBOL = Self::STATIC_SYMBOL.bits() | Self::DYNAMIC_SYMBOL.bits();
        const BOOLEAN = Self::TRUE.bits() | Self::FALSE.bits();
        const FALSY = Self::NIL.bits() | Self::FALSE.bits();

        const FIXNUM = 1;
        const FLONUM = 1 << 1;
        const STATIC_SYMBOL = 1 << 2;
        const NIL = 1 << 3;
        const TRUE = 1 << 4;
        const FALSE = 1 << 5;
        const HEAP_FLOAT = 1 << 6;
        const BIGNUM = 1 << 7;
        const DYNAMIC_SYMBOL = 1 << 8;
        const STRING = 1 << 9;
        const ARRAY = 1 << 10;
        const HASH = 1 << 11;
        /// A plain object, which holds its instance variables itself.
        const OBJECT = 1 << 12;
        /// A class or module.
        const MODULE = 1 << 13;
        const OTHER = 1 << 14;
        /// The marker that helpers return for "no result". Never a Ruby value.
        const UNDEF = 1 << 15;
    }
}

impl Kinds {
    pub const IMMEDIATE: Self = Self::ANY.difference(Self::HEAP);
    pub const TRUTHY: Self = Self::ANY.difference(Self::FALSY);
    /// Kinds whose class follows from the kind and can never be a singleton class.
    pub const FIXED_CLASS: Self = Self::IMMEDIATE.union(Self::INTEGER).union(Self::FLOAT).union(Self::SYMBOL);
    /// Hash keys that are equal only when identical.
    pub const IDENTITY_KEY: Self = Self::FIXNUM.union(Self::SYMBOL).union(Self::BOOLEAN).union(Self::NIL);

    /// Whether this is a non-empty subset of `other`.
    #[inline]
    pub const fn within(self, other: Self) -> bool {
        !self.is_empty() && other.contains(self)
    }

    /// Adds the other representations of the same Float or Symbol, which a program cannot tell apart.
    #[inline]
    pub fn widened(self) -> Self {
        [Self::FLOAT, Self::SYMBOL].into_iter().filter(|&pair| self.intersects(pair)).fold(self, Self::union)
    }
}
