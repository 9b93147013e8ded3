//! A best-fit allocator of address ranges. It keeps its books outside the memory, which is not writable.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// Blocks are multiples of this, so that no hole is too small to hold a function.
const GRANULE: usize = 16;

/// The unused parts of an address range. No two holes touch.
pub(crate) struct FreeSpace {
    ends_by_start: BTreeMap<usize, usize>,
    sizes_and_starts: BTreeSet<(usize, usize)>,
    used_bytes: usize,
}

impl FreeSpace {
    pub(crate) fn new(range: Range<usize>) -> Self {
        let mut space = Self { ends_by_start: BTreeMap::new(), sizes_and_starts: BTreeSet::new(), used_bytes: 0 };
        space.add_hole(range);
        space
    }

    pub(crate) fn used_bytes(&self) -> usize {
        self.used_bytes
    }

    /// Takes `size` bytes from the smallest hole that fits, which leaves untouched pages for last.
    pub(crate) fn allocate(&mut self, size: usize, alignment: usize) -> Option<Range<usize>> {
        let padded = size.next_multiple_of(GRANULE);
        let (hole, start) = self.sizes_and_starts.range((padded, 0)..).find_map(|&(hole_size, hole_start)| {
            let start = hole_start.checked_next_multiple_of(alignment)?;
            (start - hole_start <= hole_size - padded).then_some((hole_start..hole_start + hole_size, start))
        })?;
        self.remove_hole(&hole);
        self.add_hole(hole.start..start);
        self.add_hole(start + padded..hole.end);
        self.used_bytes += padded;
        Some(start..start + size)
    }

    /// Gives back a block from [`Self::allocate`] and returns the hole that it is now part of.
    pub(crate) fn release(&mut self, block: Range<usize>) -> Range<usize> {
        let mut hole = block.start..block.end.next_multiple_of(GRANULE);
        self.used_bytes -= hole.len();
        if let Some((&start, &end)) = self.ends_by_start.range(..hole.start).next_back()
            && end == hole.start
        {
            self.remove_hole(&(start..end));
            hole.start = start;
        }
        if let Some(&end) = self.ends_by_start.get(&hole.end) {
            self.remove_hole(&(hole.end..end));
            hole.end = end;
        }
        self.add_hole(hole.clone());
        hole
    }

    fn add_hole(&mut self, hole: Range<usize>) {
        if !hole.is_empty() {
            self.ends_by_start.insert(hole.start, hole.end);
            self.sizes_and_starts.insert((hole.len(), hole.start));
        }
    }

    fn remove_hole(&mut self, hole: &Range<usize>) {
        self.ends_by_start.remove(&hole.start);
        self.sizes_and_starts.remove(&(hole.len(), hole.start));
    }
}
