//! Hands small blocks that a thread of the VM frees straight back to it.
//!
//! A sweep frees thousands of blocks at once. That overflows the C library's own cache, so that they are merged, only to
//! be split again. The blocks kept here remain the C library's, and any code may free them as usual.

use gantry_cruby::StandIn;
use std::cell::Cell;
use std::ffi::c_void;
use std::ptr::null_mut;

pub const STAND_INS: &[StandIn] =
    &[("malloc", malloc as _), ("calloc", calloc as _), ("realloc", realloc as _), ("free", free as _)];

/// The blocks on list `n` have at least `SMALLEST + n * STEP` bytes, which are glibc's sizes.
const SMALLEST: usize = 24;
const STEP: usize = 16;
const LISTS: usize = 64;
const MAX_LIST_BYTES: usize = 512 << 10;
const MAX_BYTES: usize = 1 << 20;

struct List {
    /// Each block starts with the address of the next.
    first: Cell<*mut c_void>,
    bytes: Cell<usize>,
}

struct Bin {
    lists: [List; LISTS],
    bytes: Cell<usize>,
}

thread_local! {
    static BIN: Bin = const {
        Bin { lists: [const { List { first: Cell::new(null_mut()), bytes: Cell::new(0) } }; LISTS], bytes: Cell::new(0) }
    };
}

impl Bin {
    #[inline]
    fn count(&self, index: usize, blocks: isize) {
        let change = blocks * (SMALLEST + index * STEP) as isize;
        [&self.lists[index].bytes, &self.bytes]
            .iter()
            .for_each(|total| total.update(|old| old.wrapping_add_signed(change)));
    }

    #[inline]
    fn take(&self, index: usize) -> Option<*mut c_void> {
        let list = self.lists.get(index).filter(|list| !list.first.get().is_null())?;
        self.count(index, -1);
        // SAFETY: `keep` has written the link, and nothing else owns the block.
        Some(list.first.replace(unsafe { *list.first.get().cast() }))
    }

    /// # Safety
    ///
    /// The block must be live, and the caller's to give away.
    #[inline]
    unsafe fn keep(&self, block: *mut c_void) -> Option<()> {
        // SAFETY: the caller vouches for the block.
        let index = unsafe { libc::malloc_usable_size(block) }.wrapping_sub(SMALLEST) / STEP;
        let list =
            self.lists.get(index).filter(|list| list.bytes.get() < MAX_LIST_BYTES && self.bytes.get() < MAX_BYTES)?;
        // SAFETY: the block is ours now, and has room for the link.
        unsafe { *block.cast() = list.first.replace(block) };
        self.count(index, 1);
        Some(())
    }
}

impl Drop for Bin {
    fn drop(&mut self) {
        let blocks = (0..LISTS).flat_map(|index| std::iter::repeat(index).map_while(|index| self.take(index)));
        // SAFETY: the blocks came from the C library, and nothing else owns them.
        blocks.for_each(|block| unsafe { libc::free(block) });
    }
}

#[inline]
fn take(bytes: usize) -> Option<*mut c_void> {
    BIN.try_with(|bin| bin.take(bytes.saturating_sub(SMALLEST).div_ceil(STEP))).ok()?
}

extern "C" fn malloc(bytes: usize) -> *mut c_void {
    // SAFETY: any size may be asked for.
    take(bytes).unwrap_or_else(|| unsafe { libc::malloc(bytes) })
}

extern "C" fn calloc(count: usize, size: usize) -> *mut c_void {
    let bytes = count.saturating_mul(size);
    // SAFETY: any size may be asked for, and a block that is taken has at least that size.
    unsafe { take(bytes).map_or_else(|| libc::calloc(count, size), |block| libc::memset(block, 0, bytes)) }
}

/// # Safety
///
/// As for the C function.
unsafe extern "C" fn realloc(old: *mut c_void, bytes: usize) -> *mut c_void {
    // SAFETY: `old` is null or a live block, and the new one is larger.
    unsafe {
        let had = libc::malloc_usable_size(old);
        let Some(new) = (!old.is_null() && bytes > had).then(|| take(bytes)).flatten() else {
            return libc::realloc(old, bytes);
        };
        libc::memcpy(new, old, had);
        free(old);
        new
    }
}

/// # Safety
///
/// As for the C function.
unsafe extern "C" fn free(block: *mut c_void) {
    // SAFETY: the block is null, or live and the caller's to give away.
    unsafe {
        if !block.is_null() && BIN.try_with(|bin| bin.keep(block)) != Ok(Some(())) {
            libc::free(block);
        }
    }
}
