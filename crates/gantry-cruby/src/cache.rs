//! A direct-mapped cache for the main Ractor.

use crate::is_single_ractor;
use std::cell::Cell;

/// Keys are pairs of words, of which the second is never zero.
pub(crate) struct Cache<const LINES: usize>([Cell<((u64, u64), u64)>; LINES]);

// SAFETY: it is used only while there is one Ractor, whose lock excludes other threads.
unsafe impl<const LINES: usize> Sync for Cache<LINES> {}

impl<const LINES: usize> Cache<LINES> {
    pub const fn new() -> Self {
        Self([const { Cell::new(((0, 0), 0)) }; LINES])
    }

    #[inline]
    fn line(&self, key: (u64, u64)) -> Option<&Cell<((u64, u64), u64)>> {
        is_single_ractor().then(|| &self.0[gantry_bytecode::cache_index(key.0, key.1 << 24, LINES)])
    }

    #[inline]
    pub fn get(&self, key: (u64, u64)) -> Option<u64> {
        self.line(key).map(Cell::get).filter(|line| line.0 == key).map(|line| line.1)
    }

    pub fn insert(&self, key: (u64, u64), value: u64) -> u64 {
        self.line(key).inspect(|line| line.set((key, value)));
        value
    }
}
