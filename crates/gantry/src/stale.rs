//! Wiping what compiled code has left on the machine stack.
//!
//! The collector scans that stack, where the VM's frames leave many words unwritten. A value spilled there would keep
//! dead objects alive, until they count as old and only a major collection frees them.

use std::hint::black_box;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const WIPED_BYTES: usize = 4096;

/// Where the stack ended at the latest return to the VM.
static LATEST_RETURN: AtomicU64 = AtomicU64::new(0);

/// For each return to the VM. The callbacks of one C iterator are all at one depth, and so cost no wipe.
#[inline(always)]
pub fn wipe_if_unwound() {
    let here = 0u8;
    let (position, latest) = (&raw const here as u64, LATEST_RETURN.load(Relaxed));
    // Several Ractors would fight over the word.
    if position != latest && gantry_cruby::is_single_ractor() {
        LATEST_RETURN.store(position, Relaxed);
        if position > latest {
            wipe();
        }
    }
}

#[inline(never)]
fn wipe() {
    black_box(&mut [0u8; WIPED_BYTES]);
}
