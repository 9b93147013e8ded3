//! The loaded libruby's file: its symbols, and the slots through which it calls the JIT hooks.

use object::elf::{R_AARCH64_GLOB_DAT, R_AARCH64_JUMP_SLOT, R_X86_64_GLOB_DAT, R_X86_64_JUMP_SLOT};
use object::{Object, ObjectSymbol, ObjectSymbolTable, RelocationFlags, RelocationTarget};
use rustc_hash::FxHashMap;
use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;

const CURE: &str = "use a Ruby 4.0 built with --enable-shared and ZJIT and not stripped, such as conda-forge's";

pub(crate) struct Library {
    pub symbols: FxHashMap<&'static str, u64>,
    /// The relocated words that hold the address of a wanted symbol.
    pub slots: Vec<(&'static str, u64)>,
}

pub(crate) fn unsupported(cause: &str) -> String {
    format!("{cause}; {CURE}")
}

/// The address of a function that the process has linked dynamically.
pub(crate) fn dynamic_symbol(name: &str) -> Option<u64> {
    let name = std::ffi::CString::new(name).ok()?;
    // SAFETY: the name is a C string.
    Some(unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) } as u64).filter(|&address| address != 0)
}

impl Library {
    pub fn open(wanted: impl Iterator<Item = &'static str>) -> Result<Self, String> {
        let anchor = dynamic_symbol("ruby_init").ok_or_else(|| unsupported("this process is not CRuby"))?;
        // SAFETY: all zeroes are a valid `Dl_info`, and for an address in a loaded file `dladdr` fills in a C string.
        let (path, base) = unsafe {
            let mut info: libc::Dl_info = std::mem::zeroed();
            libc::dladdr(anchor as *const _, &mut info);
            (std::path::Path::new(OsStr::from_bytes(CStr::from_ptr(info.dli_fname).to_bytes())), info.dli_fbase as u64)
        };
        if !path.file_name().is_some_and(|name| name.as_bytes().starts_with(b"libruby")) {
            return Err(unsupported("this Ruby is linked statically"));
        }
        let unreadable =
            |error: &dyn std::fmt::Display| unsupported(&format!("cannot read {}: {error}", path.display()));
        let file = std::fs::File::open(path).map_err(|error| unreadable(&error))?;
        // SAFETY: the process already has the file mapped as code, so it cannot change without worse effects.
        let bytes = unsafe { memmap2::Mmap::map(&file) }.map_err(|error| unreadable(&error))?;
        let elf = object::File::parse(&*bytes).map_err(|error| unreadable(&error))?;
        let table = elf.symbol_table().filter(|table| table.symbols().next().is_some());
        let table = table.ok_or_else(|| unsupported(&format!("{} is stripped", path.display())))?;

        let wanted: FxHashMap<&[u8], &'static str> =
            wanted.chain(["ruby_init"]).map(|name| (name.as_bytes(), name)).collect();
        let defined = table.symbols().filter(|symbol| symbol.is_definition());
        let symbols: FxHashMap<_, _> = defined
            .filter_map(|symbol| Some((*wanted.get(symbol.name_bytes().ok()?)?, base + symbol.address())))
            .collect();
        if symbols.get("ruby_init") != Some(&anchor) {
            return Err(format!("{} was replaced after this process started; restart it", path.display()));
        }
        let dynamic = elf.dynamic_symbol_table();
        let slots = elf.dynamic_relocations().into_iter().flatten().filter_map(|(offset, relocation)| {
            let (RelocationTarget::Symbol(index), RelocationFlags::Elf { r_type }) =
                (relocation.target(), relocation.flags())
            else {
                return None;
            };
            [R_X86_64_GLOB_DAT, R_X86_64_JUMP_SLOT, R_AARCH64_GLOB_DAT, R_AARCH64_JUMP_SLOT]
                .contains(&r_type)
                .then_some(())?;
            Some((*wanted.get(dynamic.as_ref()?.symbol_by_index(index).ok()?.name_bytes().ok()?)?, base + offset))
        });
        Ok(Self { slots: slots.collect(), symbols })
    }
}
