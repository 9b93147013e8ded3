//! Narrowing down where a match may start, before a matcher runs.

use gantry_bytecode::Pattern;
use memchr::memmem::Finder;
use std::ops::RangeInclusive;

/// In shorter texts, the matcher's own scan is quicker than a search for the required bytes.
const LONG_TEXT: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u64)]
pub enum Outcome {
    Found,
    NotFound,
    GaveUp,
}

pub struct Plan {
    is_anchored: bool,
    farthest_from_end: usize,
    required: Option<(Finder<'static>, [usize; 2])>,
}

impl Plan {
    pub fn new(pattern: &Pattern) -> Self {
        let is_useful = !pattern.required.is_empty() && !pattern.is_anchored;
        Self {
            is_anchored: pattern.is_anchored,
            farthest_from_end: pattern.farthest_from_end,
            required: is_useful.then(|| (Finder::new(&pattern.required).into_owned(), pattern.required_distance)),
        }
    }

    /// Has `attempt` try the starts from `from` on that are worth it, in order.
    #[inline]
    pub fn search(
        &self,
        text: &[u8],
        from: usize,
        mut attempt: impl FnMut(RangeInclusive<usize>) -> Outcome,
    ) -> Outcome {
        if self.is_anchored {
            return attempt(from..=from);
        }
        let mut first = from.max(text.len().saturating_sub(self.farthest_from_end));
        let Some((finder, [nearest, farthest])) = self.required.as_ref().filter(|_| text.len() - first >= LONG_TEXT)
        else {
            return attempt(first..=text.len());
        };
        while let Some(skipped) = text.get(first.saturating_add(*nearest)..).and_then(|rest| finder.find(rest)) {
            let last = if *farthest == usize::MAX { text.len() } else { first + skipped };
            match attempt(first.max((first + nearest + skipped).saturating_sub(*farthest))..=last) {
                Outcome::NotFound => first = last + 1,
                outcome => return outcome,
            }
        }
        Outcome::NotFound
    }
}
