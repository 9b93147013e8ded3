//! Copies a function into memory and relocates it, through `cranelift-jit`.

use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::ir::Signature;
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_jit::{BranchProtection, JITBuilder, JITMemoryKind, JITMemoryProvider, JITModule};
use cranelift_module::{Linkage, Module, ModuleError, ModuleReloc, ModuleRelocTarget, ModuleResult};
use std::io;
use std::ptr;

/// A symbol at address zero. Every absolute target is an offset from it, so none needs a name.
const ORIGIN: &str = "origin";

/// A place in a function's code that refers to an address.
#[derive(Clone, Copy, Debug)]
pub struct Relocation {
    /// Where the reference is, from the start of the function.
    pub offset: u32,
    /// How the reference is encoded.
    pub kind: Reloc,
    /// What to add to the target's address.
    pub addend: i64,
    /// What the reference points to.
    pub target: Target,
}

/// What a [`Relocation`] points to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// An absolute address.
    Address(usize),
    /// The function being installed.
    Start,
}

impl Relocation {
    /// Rejects what would make `cranelift-jit` panic or write out of bounds while pages are not executable.
    pub(crate) fn is_valid(&self, code_size: usize, is_near: impl Fn(usize) -> bool) -> bool {
        let (width, must_be_near) = match self.kind {
            Reloc::Abs8 => (8, false),
            // A far `Arm64Call` gets a veneer.
            Reloc::Arm64Call | Reloc::Aarch64AddAbsLo12Nc => (4, false),
            Reloc::X86PCRel4 | Reloc::X86CallPCRel4 | Reloc::Aarch64AdrPrelPgHi21 => (4, true),
            _ => return false,
        };
        let reaches_target = match self.target {
            Target::Start => self.addend.unsigned_abs() <= code_size as u64,
            Target::Address(address) => (address as i64)
                .checked_add(self.addend)
                .and_then(|address| usize::try_from(address).ok())
                .is_some_and(|address| !must_be_near || is_near(address)),
        };
        reaches_target && self.offset as usize + width <= code_size
    }
}

/// Writes relocated code to the writable memory that `allocate(size, alignment)` returns, and leaves it writable.
///
/// A `JITModule` never forgets a function, so each one gets a module of its own.
pub(crate) fn link(
    isa: &OwnedTargetIsa,
    code: &[u8],
    alignment: u64,
    relocations: &[Relocation],
    allocate: impl FnMut(usize, usize) -> io::Result<usize> + Send + 'static,
) -> io::Result<()> {
    let mut builder = JITBuilder::with_isa(isa.clone(), cranelift_module::default_libcall_names());
    builder.symbol(ORIGIN, ptr::null()).memory_provider(Box::new(Provider(allocate)));
    let mut module = JITModule::new(builder);

    let signature = Signature::new(isa.default_call_conv());
    let function = module.declare_function("gantry_code", Linkage::Local, &signature).map_err(to_io_error)?;
    let origin = module.declare_data(ORIGIN, Linkage::Import, false, false).map_err(to_io_error)?;
    let relocations: Vec<_> = relocations
        .iter()
        .map(|&Relocation { offset, kind, addend, target }| match target {
            Target::Address(address) => {
                ModuleReloc { offset, kind, name: origin.into(), addend: address as i64 + addend }
            }
            Target::Start => ModuleReloc { offset, kind, name: ModuleRelocTarget::from(function), addend },
        })
        .collect();
    module.define_function_bytes(function, alignment, code, &relocations).map_err(to_io_error)?;
    module.finalize_definitions().map_err(to_io_error)
}

fn to_io_error(error: ModuleError) -> io::Error {
    match error {
        ModuleError::Allocation { err } => err,
        other => io::Error::other(other),
    }
}

/// Lends memory to a module. The region keeps ownership and changes the protection itself, after patching.
struct Provider<Allocate>(Allocate);

impl<Allocate: FnMut(usize, usize) -> io::Result<usize>> JITMemoryProvider for Provider<Allocate> {
    fn allocate(&mut self, size: usize, alignment: u64, _: JITMemoryKind) -> io::Result<*mut u8> {
        (self.0)(size, alignment as usize).map(|address| address as *mut u8)
    }

    unsafe fn free_memory(&mut self) {}

    fn finalize(&mut self, _: BranchProtection) -> ModuleResult<()> {
        Ok(())
    }
}
