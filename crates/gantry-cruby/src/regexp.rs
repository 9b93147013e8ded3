//! Onigmo's compiled regexps and match regions.

use crate::raw::{read, slice, write};
use crate::{api, builtin_type_of, string};
use gantry_bytecode::{Pattern, Value, builtin_type};
use std::ops::Range;

const AT_TEXT_OR_SEARCH_START: i32 = 1 | 1 << 2;
const AT_TEXT_END: i32 = 1 << 3 | 1 << 4;
const AFTER_DOT_STAR: i32 = 1 << 14 | 1 << 15;
const FINDS_LONGEST_OR_NOT_EMPTY: u32 = 3 << 4;
/// Binary comes before it, and US-ASCII after.
const UTF8: u64 = 1;

#[inline]
pub fn is_regexp(value: Value) -> bool {
    value.is_heap() && builtin_type_of(value) == builtin_type::REGEXP
}

/// A `regex_t`. A Regexp's is compiled again whenever it meets a text in another encoding.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Compiled(pub u64);

impl Compiled {
    /// Onigmo's count of empty checks, which only its compiler reads.
    const NOTE: i32 = 24;
    /// No fresh note is as high.
    pub const FIRST_OWN_NOTE: u32 = 1 << 16;

    /// What the VM would match the String `text` with, unless it has to compile, raise or warn first.
    #[inline]
    pub fn for_text(regexp: Value, text: Value) -> Option<Self> {
        let compiled =
            Some(Self(read(regexp.0, 16))).filter(|compiled| compiled.0 != 0 && read::<u64>(regexp.0, 24) != 0)?;
        string::is_valid_in(text, compiled.encoding()).then_some(compiled)
    }

    #[inline]
    fn encoding(self) -> u64 {
        (read::<u32>(read(self.0, 72), 128) & 0xff_ffff).into()
    }

    /// A word for the JIT's use. It is copied along with the bytecode, and lost when that is replaced.
    #[inline]
    pub fn note(self) -> u32 {
        read(self.0, Self::NOTE)
    }

    #[inline]
    pub fn set_note(self, note: u32) {
        write(self.0, Self::NOTE, note);
    }

    /// `None` for encodings and options that a `Pattern` cannot describe.
    pub fn pattern(self) -> Option<Pattern> {
        let (options, optimization, anchors) =
            (read::<u32>(self.0, 56), read::<i32>(self.0, 100), read::<i32>(self.0, 108));
        (self.encoding() <= UTF8 + 1 && options & FINDS_LONGEST_OR_NOT_EMPTY == 0).then_some(())?;
        let [groups, repeats]: [u32; 2] = read(self.0, 16);
        // The other optimizations ignore case, or use a table of first bytes.
        let [required, required_end]: [u64; 2] =
            if (1..=3).contains(&optimization) { read(self.0, 136) } else { [0; 2] };
        // `\Z` allows one more byte.
        let longest = if anchors & AT_TEXT_END != 0 { read(self.0, 120) } else { usize::MAX };
        Some(Pattern {
            bytecode: slice(read(self.0, 0), read::<u32>(self.0, 8) as usize).to_vec(),
            is_utf8: self.encoding() == UTF8,
            groups: groups as usize,
            repeats: slice(read(self.0, 64), repeats as usize).to_vec(),
            is_anchored: anchors & AT_TEXT_OR_SEARCH_START != 0,
            skips_lines: anchors & AFTER_DOT_STAR != 0,
            farthest_from_end: longest.saturating_add(1),
            required: slice(required, (required_end - required) as usize).to_vec(),
            required_distance: if required == 0 { [0; 2] } else { read(self.0, 424) },
        })
    }
}

/// Where Onigmo's callers want the bounds of the groups, or null.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Region(pub u64);

impl Region {
    /// `None` if there is no memory for them.
    #[inline]
    pub fn fill(self, groups: impl ExactSizeIterator<Item = Range<i64>>) -> Option<()> {
        if self.0 != 0 {
            (api::onig_region_resize(self.0, groups.len() as i32) == 0).then_some(())?;
            let [starts, ends]: [u64; 2] = read(self.0, 8);
            for (offset, group) in (0..).step_by(8).zip(groups) {
                write(starts, offset, group.start);
                write(ends, offset, group.end);
            }
        }
        Some(())
    }
}
