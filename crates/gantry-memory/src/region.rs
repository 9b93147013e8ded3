//! The life of a function in executable memory: install, patch, free.

use crate::free_space::FreeSpace;
use crate::installed::{Installed, Patch, SavedCalls, writable_code};
use crate::link::{Relocation, link};
use crate::pages::{NEAR_DISTANCE, Reservation};
use cranelift_codegen::isa::OwnedTargetIsa;
use std::io;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Address space for machine code. Dropping it unmaps every function in it.
pub struct CodeRegion {
    range: Range<usize>,
    /// Shared only during `install`, because `cranelift-jit` wants to own its memory provider.
    memory: Arc<Mutex<Memory>>,
}

struct Memory {
    pages: Reservation,
    space: FreeSpace,
    /// The block that is being written.
    open_block: Option<Range<usize>>,
}

impl CodeRegion {
    /// Reserves `bytes` of address space, rounded up to whole pages, just below `near` if there is room.
    ///
    /// Fails if the address space is exhausted or a security policy forbids generated code.
    pub fn reserve(near: usize, bytes: usize) -> io::Result<Self> {
        let pages = Reservation::new(near, bytes)?;
        let range = pages.usable();
        let memory = Memory { pages, space: FreeSpace::new(range.clone()), open_block: None };
        Ok(Self { range, memory: Arc::new(Mutex::new(memory)) })
    }

    /// The addresses that functions can occupy.
    pub fn range(&self) -> Range<usize> {
        self.range.clone()
    }

    /// Whether a 32-bit displacement, as in a colocated call, reaches `address` from anywhere in the region.
    pub fn reaches(&self, address: usize) -> bool {
        address.abs_diff(self.range.start).max(address.abs_diff(self.range.end)) < NEAR_DISTANCE
    }

    /// The bytes that installed functions occupy.
    pub fn used_bytes(&self) -> usize {
        lock(&self.memory).space.used_bytes()
    }

    /// Copies `code` into the region, relocates it, replaces the calls in `patches` by no-ops and makes it executable.
    ///
    /// A full region is [`io::ErrorKind::OutOfMemory`]. A relocation or patch that cannot be applied is
    /// [`io::ErrorKind::InvalidInput`]. After any error, the functions installed before still run.
    pub fn install(
        &mut self,
        isa: &OwnedTargetIsa,
        code: &[u8],
        alignment: u64,
        relocations: &[Relocation],
        patches: &[Patch],
    ) -> io::Result<Installed> {
        self.check(code, relocations, patches).map_err(|cause| io::Error::new(io::ErrorKind::InvalidInput, cause))?;
        let shared = Arc::clone(&self.memory);
        let linked = link(isa, code, alignment, relocations, move |size, align| lock(&shared).open(size, align));

        let mut memory = lock(&self.memory);
        let Some(bytes) = memory.open_block.take() else {
            return Err(linked.expect_err("linking succeeds only after it has allocated"));
        };
        // SAFETY: `open` made the block writable, and nothing else knows of it yet.
        let saved_calls = SavedCalls::take(unsafe { writable_code(&bytes) }, patches);
        let published = memory.pages.make_executable(&bytes);
        linked.and(published).inspect_err(|_| memory.release(bytes.clone()))?;
        Ok(Installed { bytes, saved_calls, frame: None })
    }

    fn check(&self, code: &[u8], relocations: &[Relocation], patches: &[Patch]) -> Result<(), String> {
        if code.is_empty() {
            return Err("a function needs at least one instruction".into());
        }
        if let Some(relocation) = relocations.iter().find(|it| !it.is_valid(code.len(), |to| self.reaches(to))) {
            return Err(format!("unsupported or out of range: {relocation:x?}"));
        }
        match patches.iter().find(|patch| patch.offset as usize + patch.nop.len() > code.len()) {
            Some(patch) => Err(format!("outside the function: {patch:?}")),
            None => Ok(()),
        }
    }

    /// Puts back the calls that `install` replaced by no-ops. Frames that are running the function see them too.
    pub fn activate_patches(&mut self, function: &Installed) -> io::Result<()> {
        if function.saved_calls.is_empty() {
            return Ok(());
        }
        let memory = lock(&self.memory);
        memory.pages.make_writable(&function.bytes)?;
        // SAFETY: the function is writable now, and no thread executes it while the region is changed.
        function.saved_calls.restore(unsafe { writable_code(&function.bytes) });
        memory.pages.make_executable(&function.bytes)
    }

    /// Makes a function's space available again. No frame may ever return into it.
    pub fn free(&mut self, function: Installed) {
        assert!(self.range.contains(&function.address()), "code of another region");
        lock(&self.memory).release(function.bytes);
    }
}

impl Memory {
    fn open(&mut self, size: usize, alignment: usize) -> io::Result<usize> {
        let full = || io::Error::new(io::ErrorKind::OutOfMemory, "the code region is full");
        let block = self.space.allocate(size, alignment).ok_or_else(full)?;
        self.pages.make_writable(&block).inspect_err(|_| self.release(block.clone()))?;
        Ok(self.open_block.insert(block).start)
    }

    fn release(&mut self, block: Range<usize>) {
        let hole = self.space.release(block.clone());
        self.pages.discard(&block, &hole);
    }
}

fn lock(memory: &Mutex<Memory>) -> MutexGuard<'_, Memory> {
    memory.lock().unwrap_or_else(PoisonError::into_inner)
}
