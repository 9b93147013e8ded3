//! Sets of bytes, and character classes in terms of the first byte of a character.

use std::ops::{BitAnd, BitOr, Not, RangeInclusive};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ByteSet([u128; 2]);

impl ByteSet {
    pub const EMPTY: Self = Self([0; 2]);
    pub const ALL: Self = Self([!0; 2]);
    pub const ASCII: Self = Self([!0, 0]);
    /// The first bytes of UTF-8's longer characters, 0xc2 to 0xf4.
    pub const LEADING: Self = Self([0, (1 << 0x75) - (1 << 0x42)]);

    pub fn of(includes: impl Fn(u8) -> bool) -> Self {
        let mut set = Self::EMPTY;
        for byte in (0..=u8::MAX).filter(|&byte| includes(byte)) {
            set.0[usize::from(byte >> 7)] |= 1 << (byte & 0x7f);
        }
        set
    }

    pub fn only(byte: u8) -> Self {
        Self::of(|other| other == byte)
    }

    pub fn contains(self, byte: u8) -> bool {
        self.0[usize::from(byte >> 7)] >> (byte & 0x7f) & 1 != 0
    }

    pub fn as_range(self) -> Option<RangeInclusive<u8>> {
        let mut members = (0..=u8::MAX).filter(|&byte| self.contains(byte));
        let first = members.next()?;
        let range = first..=members.next_back().unwrap_or(first);
        range.clone().all(|byte| self.contains(byte)).then_some(range)
    }
}

impl BitOr for ByteSet {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self([self.0[0] | other.0[0], self.0[1] | other.0[1]])
    }
}

impl BitAnd for ByteSet {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self([self.0[0] & other.0[0], self.0[1] & other.0[1]])
    }
}

impl Not for ByteSet {
    type Output = Self;
    fn not(self) -> Self {
        Self(self.0.map(Not::not))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Class {
    /// The first bytes of which every character is in the class.
    pub certain: ByteSet,
    /// The first bytes of which some characters may be. A matcher gives up on these.
    pub doubtful: ByteSet,
}

impl Class {
    pub fn exactly(certain: ByteSet) -> Self {
        Self { certain, doubtful: ByteSet::EMPTY }
    }

    pub fn possible(self) -> ByteSet {
        self.certain | self.doubtful
    }

    pub fn negated(self) -> Self {
        Self { certain: !self.possible(), doubtful: self.doubtful }
    }

    /// The longer UTF-8 characters whose code points are in `ranges`.
    pub fn of_code_points(ranges: &[RangeInclusive<u32>]) -> Self {
        let starting_with = |byte: u8| {
            let (bits, shift, least) = match byte {
                ..0xe0 => (byte & 0x1f, 6, 0x80),
                0xe0..0xf0 => (byte & 0xf, 12, 0x800),
                _ => (byte & 7, 18, 0x1_0000),
            };
            ((u32::from(bits) << shift).max(least), ((u32::from(bits) + 1) << shift).min(0x11_0000) - 1)
        };
        let leading = |test: fn(&RangeInclusive<u32>, (u32, u32)) -> bool| {
            ByteSet::of(|byte| {
                ByteSet::LEADING.contains(byte) && ranges.iter().any(|range| test(range, starting_with(byte)))
            })
        };
        let certain = leading(|range, (low, high)| range.contains(&low) && range.contains(&high));
        let touched = leading(|range, (low, high)| *range.start() <= high && low <= *range.end());
        Self { certain, doubtful: touched & !certain }
    }
}
