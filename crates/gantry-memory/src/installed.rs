//! The handle to a function in a region, and the patchable calls that it remembers.

use crate::unwind::RegisteredFrame;
use std::ops::Range;
use std::slice;

/// A patchable call that does nothing until [`CodeRegion::activate_patches`](crate::CodeRegion::activate_patches).
#[derive(Clone, Debug)]
pub struct Patch {
    /// Where the call starts, from the start of the function.
    pub offset: u32,
    /// No-op instructions exactly as long as the call.
    pub nop: Vec<u8>,
}

/// A function in a [`CodeRegion`](crate::CodeRegion). Its space stays in use until it is passed to `free`.
#[derive(Debug)]
pub struct Installed {
    pub(crate) bytes: Range<usize>,
    pub(crate) saved_calls: SavedCalls,
    pub(crate) frame: Option<RegisteredFrame>,
}

impl Installed {
    /// The address of the first instruction.
    pub fn address(&self) -> usize {
        self.bytes.start
    }

    /// The length of the code in bytes, with the room for veneers that follows it on aarch64.
    pub fn size(&self) -> usize {
        self.bytes.len()
    }
}

/// The relocated calls that no-ops replaced, back to back, since a function can have hundreds.
#[derive(Debug)]
pub(crate) struct SavedCalls {
    sites: Box<[Range<u32>]>,
    instructions: Box<[u8]>,
}

impl SavedCalls {
    /// Replaces the calls that `patches` name by their no-ops.
    pub(crate) fn take(code: &mut [u8], patches: &[Patch]) -> Self {
        let sites: Box<[_]> = patches.iter().map(|patch| patch.offset..patch.offset + patch.nop.len() as u32).collect();
        let instructions = sites.iter().flat_map(|site| &code[indices(site)]).copied().collect();
        for (site, patch) in sites.iter().zip(patches) {
            code[indices(site)].copy_from_slice(&patch.nop);
        }
        Self { sites, instructions }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.sites.is_empty()
    }

    pub(crate) fn restore(&self, code: &mut [u8]) {
        for (index, &byte) in self.sites.iter().flat_map(indices).zip(&self.instructions) {
            code[index] = byte;
        }
    }
}

fn indices(site: &Range<u32>) -> Range<usize> {
    site.start as usize..site.end as usize
}

/// # Safety
///
/// `bytes` must be writable, and not otherwise accessed, for as long as the slice is used.
pub(crate) unsafe fn writable_code<'a>(bytes: &Range<usize>) -> &'a mut [u8] {
    // SAFETY: the caller guarantees exclusive, writable memory.
    unsafe { slice::from_raw_parts_mut(bytes.start as *mut u8, bytes.len()) }
}
