//! The system calls: reserving address space and switching pages between writable and executable.

use libc::{PROT_EXEC, PROT_NONE, PROT_READ, PROT_WRITE, c_int, c_void};
use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;
use std::os::fd::{AsRawFd, FromRawFd};
use std::{process, slice};

/// How far a 32-bit displacement reaches.
pub(crate) const NEAR_DISTANCE: usize = i32::MAX as usize;
const SEARCH_STEP: usize = 4 << 20;

unsafe extern "C" {
    /// From the C compiler's runtime. Unlike Wasmtime's `clear_cache` it also cleans the data cache, which some
    /// aarch64 cores need and which the kernel does only the first time that a page becomes executable.
    fn __clear_cache(start: *mut c_void, end: *mut c_void);
}

/// Private address space whose pages take no memory until they are written.
///
/// An inaccessible page at each end keeps the kernel from merging writable pages with a foreign mapping. Making them
/// executable again thus never splits a mapping, and cannot hit the limit on their number.
pub(crate) struct Reservation {
    mapping: Range<usize>,
}

impl Reservation {
    pub(crate) fn new(near: usize, bytes: usize) -> io::Result<Self> {
        if bytes == 0 || bytes > isize::MAX as usize {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, format!("cannot reserve {bytes} bytes for code")));
        }
        let size = bytes.next_multiple_of(page_size()) + 2 * page_size();
        // Only downwards: the free space above a library or program is where the stack or the heap grows.
        let reservation = (size..NEAR_DISTANCE)
            .step_by(SEARCH_STEP)
            .map_while(|distance| page_start(near).checked_sub(distance))
            .find_map(|start| Self::map(start, size, libc::MAP_FIXED_NOREPLACE).ok())
            .map_or_else(|| Self::map(0, size, 0), Ok)?;
        reservation.check_that_code_is_allowed()?;
        Ok(reservation)
    }

    fn map(start: usize, size: usize, placement: c_int) -> io::Result<Self> {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | placement;
        // SAFETY: without `MAP_FIXED`, no existing mapping is replaced.
        let start = mapped(unsafe { libc::mmap(start as *mut c_void, size, PROT_NONE, flags, -1, 0) })?;
        Ok(Self { mapping: start..start + size })
    }

    /// Finds a security policy that forbids generated code before any code depends on the region.
    fn check_that_code_is_allowed(&self) -> io::Result<()> {
        let first_byte = self.usable().start..self.usable().start + 1;
        self.make_writable(&first_byte)?;
        self.protect(&first_byte, PROT_READ | PROT_EXEC)
    }

    pub(crate) fn usable(&self) -> Range<usize> {
        self.mapping.start + page_size()..self.mapping.end - page_size()
    }

    /// Makes the pages under `bytes` writable, until [`Self::make_executable`] is called with the same range.
    pub(crate) fn make_writable(&self, bytes: &Range<usize>) -> io::Result<()> {
        self.protect(bytes, PROT_READ | PROT_WRITE).inspect_err(|_| {
            // `mprotect` may have changed the first of several mappings before it failed. Changing that one back
            // only undoes a split, and an error here can only concern the ones that were never changed.
            let _ = self.protect(bytes, PROT_READ | PROT_EXEC);
        })
    }

    /// Publishes `bytes` to every core. Code on the same pages can run afterwards even if this fails.
    pub(crate) fn make_executable(&self, bytes: &Range<usize>) -> io::Result<()> {
        // SAFETY: the bytes are mapped and readable since `make_writable`.
        unsafe { __clear_cache(bytes.start as *mut c_void, bytes.end as *mut c_void) };
        let protected = self.protect(bytes, PROT_READ | PROT_EXEC);
        if protected.is_err()
            && let Err(error) = self.replace_with_executable_copy(bytes)
        {
            eprintln!("gantry: compiled code is in use but cannot be made executable again: {error}");
            process::abort();
        }
        protected.and(wasmtime_internal_jit_icache_coherence::pipeline_flush_mt())
    }

    /// Rescues the functions that share these pages when the process has lost the right to `mprotect` them back.
    fn replace_with_executable_copy(&self, bytes: &Range<usize>) -> io::Result<()> {
        let pages = self.pages_under(bytes);
        // SAFETY: the name is a C string.
        let descriptor = succeeded(unsafe { libc::memfd_create(c"gantry-code".as_ptr(), libc::MFD_CLOEXEC) })?;
        // SAFETY: the descriptor is new and has no other owner.
        let mut copy = unsafe { File::from_raw_fd(descriptor) };
        // SAFETY: the pages are ours and readable since `make_writable`.
        copy.write_all(unsafe { slice::from_raw_parts(pages.start as *const u8, pages.len()) })?;
        let (start, flags) = (pages.start as *mut c_void, libc::MAP_PRIVATE | libc::MAP_FIXED);
        // SAFETY: this replaces pages of our own with the same contents.
        mapped(unsafe { libc::mmap(start, pages.len(), PROT_READ | PROT_EXEC, flags, copy.as_raw_fd(), 0) }).map(drop)
    }

    /// Returns to the kernel the pages under `freed` that lie wholly inside `hole`. They stay executable, because
    /// each change of protection between neighbouring pages costs a mapping.
    pub(crate) fn discard(&self, freed: &Range<usize>, hole: &Range<usize>) {
        let touched = self.pages_under(freed);
        let pages = touched.start.max(hole.start.next_multiple_of(page_size()))..touched.end.min(page_start(hole.end));
        if !pages.is_empty() {
            // SAFETY: the pages are ours and hold no live code. If this fails they merely stay resident.
            unsafe { libc::madvise(pages.start as *mut c_void, pages.len(), libc::MADV_DONTNEED) };
        }
    }

    fn protect(&self, bytes: &Range<usize>, protection: c_int) -> io::Result<()> {
        let pages = self.pages_under(bytes);
        // SAFETY: the pages are ours, and no thread executes them while the region is changed.
        succeeded(unsafe { libc::mprotect(pages.start as *mut c_void, pages.len(), protection) }).map(drop)
    }

    fn pages_under(&self, bytes: &Range<usize>) -> Range<usize> {
        assert!(self.usable().start <= bytes.start && bytes.end <= self.usable().end, "code of another region");
        page_start(bytes.start)..bytes.end.next_multiple_of(page_size())
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        // SAFETY: the mapping is ours, and its code is not called once the region is gone.
        unsafe { libc::munmap(self.mapping.start as *mut c_void, self.mapping.len()) };
    }
}

fn page_size() -> usize {
    // SAFETY: `sysconf` has no preconditions.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

fn page_start(address: usize) -> usize {
    address - address % page_size()
}

fn succeeded(result: c_int) -> io::Result<c_int> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}

fn mapped(result: *mut c_void) -> io::Result<usize> {
    if result == libc::MAP_FAILED { Err(io::Error::last_os_error()) } else { Ok(result as usize) }
}
