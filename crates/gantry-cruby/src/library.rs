//! The file of a loaded library: its symbols, and the slots through which it calls functions.

use crate::rebind::rebind;
use object::elf::{R_AARCH64_GLOB_DAT, R_AARCH64_JUMP_SLOT, R_X86_64_GLOB_DAT, R_X86_64_JUMP_SLOT};
use object::{Object, ObjectSymbol, ObjectSymbolTable, RelocationFlags, RelocationTarget};
use rustc_hash::FxHashMap;
use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

const CURE: &str = "use a Ruby 4.0 built with --enable-shared and ZJIT and not stripped, such as conda-forge's";

/// The name of a C function, and a function of the same type.
pub type StandIn = (&'static str, *const ());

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

/// Has the C extension that starts with the function `init` call `stand_ins`, if it can. False if it is not loaded.
pub fn rebind_extension(init: &'static str, stand_ins: &[StandIn]) -> bool {
    let names = stand_ins.iter().map(|&(name, _)| name);
    Loaded::exporting(init).map(|loaded| Library::open(loaded, names)?.rebind(stand_ins)).is_some()
}

#[derive(Clone, Copy)]
struct Loaded {
    path: &'static Path,
    base: u64,
    /// A function, and its address.
    anchor: (&'static str, u64),
}

impl Loaded {
    fn exporting(name: &'static str) -> Option<Self> {
        let address = dynamic_symbol(name)?;
        // SAFETY: all zeroes are a valid `Dl_info`, and for an address in a loaded file `dladdr` fills in a C string.
        // Ruby unloads no file.
        unsafe {
            let mut info: libc::Dl_info = std::mem::zeroed();
            libc::dladdr(address as *const _, &mut info);
            let path = Path::new(OsStr::from_bytes(CStr::from_ptr(info.dli_fname).to_bytes()));
            Some(Self { path, base: info.dli_fbase as u64, anchor: (name, address) })
        }
    }
}

impl Library {
    pub fn libruby(wanted: impl Iterator<Item = &'static str>) -> Result<Self, String> {
        let loaded = Loaded::exporting("ruby_init").ok_or_else(|| unsupported("this process is not CRuby"))?;
        if !loaded.path.file_name().is_some_and(|name| name.as_bytes().starts_with(b"libruby")) {
            return Err(unsupported("this Ruby is linked statically"));
        }
        let library = Some(Self::open(loaded, wanted)?).filter(|library| !library.symbols.is_empty());
        library.ok_or_else(|| unsupported(&format!("{} is stripped", loaded.path.display())))
    }

    pub fn rebind(&self, stand_ins: &[StandIn]) -> Result<(), String> {
        let stand_in = |name| stand_ins.iter().find(|&&(other, _)| other == name).map(|&(_, function)| function as u64);
        rebind(&self.slots.iter().filter_map(|&(name, slot)| Some((slot, stand_in(name)?))).collect::<Vec<_>>())
    }

    fn open(Loaded { path, base, anchor }: Loaded, wanted: impl Iterator<Item = &'static str>) -> Result<Self, String> {
        let unreadable =
            |error: &dyn std::fmt::Display| unsupported(&format!("cannot read {}: {error}", path.display()));
        let file = std::fs::File::open(path).map_err(|error| unreadable(&error))?;
        // SAFETY: the process already has the file mapped as code, so it cannot change without worse effects.
        let bytes = unsafe { memmap2::Mmap::map(&file) }.map_err(|error| unreadable(&error))?;
        let elf = object::File::parse(&*bytes).map_err(|error| unreadable(&error))?;
        if !elf.dynamic_symbols().any(|symbol| base + symbol.address() == anchor.1 && symbol.name() == Ok(anchor.0)) {
            return Err(format!("{} was replaced after this process started; restart it", path.display()));
        }
        let wanted: FxHashMap<&[u8], &'static str> = wanted.map(|name| (name.as_bytes(), name)).collect();
        let defined = elf.symbols().filter(|symbol| symbol.is_definition());
        let symbols: FxHashMap<_, _> = defined
            .filter_map(|symbol| Some((*wanted.get(symbol.name_bytes().ok()?)?, base + symbol.address())))
            .collect();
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
