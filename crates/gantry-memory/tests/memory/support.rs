//! Builds test functions of type `fn(i64) -> i64`, and inspects the process.

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::{self, AbiParam, ExternalName, InstBuilder, types::I64};
use cranelift_codegen::isa::{CallConv, OwnedTargetIsa};
use cranelift_codegen::{CompiledCode, Context, FinalizedRelocTarget, settings};
use gantry_memory::{CodeRegion, Installed, Patch, Relocation, Target};
use std::panic::{self, AssertUnwindSafe};
use std::sync::LazyLock;
use std::{fs, io, mem};

pub static ISA: LazyLock<OwnedTargetIsa> =
    LazyLock::new(|| cranelift_native::builder().unwrap().finish(settings::Flags::new(settings::builder())).unwrap());

pub type Native = extern "C" fn(i64) -> i64;

pub extern "C" fn double(value: i64) -> i64 {
    value * 2
}

pub fn address_of(function: Native) -> usize {
    function as usize
}

pub fn region(bytes: usize) -> CodeRegion {
    CodeRegion::reserve(address_of(double), bytes).unwrap()
}

pub fn entry_point(function: &Installed) -> Native {
    // SAFETY: every function that the tests call has this signature and is still installed.
    unsafe { mem::transmute::<usize, Native>(function.address()) }
}

pub fn call(function: &Installed, argument: i64) -> i64 {
    entry_point(function)(argument)
}

#[derive(Clone, Copy, PartialEq)]
pub enum Call {
    Near,
    Far,
    /// Takes no arguments and returns nothing.
    Patchable,
}

/// Compiles to one function; all its calls go to the target given at installation.
pub struct Function(pub CompiledCode);

impl Function {
    pub fn build(signature: ir::Signature, body: impl FnOnce(&mut FuncCursor, &[ir::Value])) -> Self {
        let mut function = ir::Function::with_name_signature(Default::default(), signature.clone());
        let entry = function.dfg.make_block();
        let arguments: Vec<_> = signature.params.iter().map(|_| function.dfg.append_block_param(entry, I64)).collect();
        let mut cursor = FuncCursor::new(&mut function);
        cursor.insert_block(entry);
        body(&mut cursor, &arguments);
        let mut context = Context::for_function(function);
        Self(context.compile(&**ISA, &mut Default::default()).unwrap().clone())
    }

    pub fn unary(body: impl FnOnce(&mut FuncCursor, ir::Value) -> ir::Value) -> Self {
        Self::build(unary_signature(), |cursor, arguments| {
            let result = body(cursor, arguments[0]);
            cursor.ins().return_(&[result]);
        })
    }

    /// Adds `amount` to its argument.
    pub fn adder(amount: i64) -> Self {
        Self::unary(|cursor, argument| add(cursor, argument, amount))
    }

    /// Returns one more than its target does.
    pub fn caller(kind: Call) -> Self {
        Self::unary(|cursor, argument| {
            let result = emit_call(cursor, kind, argument);
            add(cursor, result, 1)
        })
    }

    pub fn install(&self, region: &mut CodeRegion) -> io::Result<Installed> {
        self.install_calling(region, Target::Start)
    }

    pub fn install_calling(&self, region: &mut CodeRegion, target: Target) -> io::Result<Installed> {
        let buffer = &self.0.buffer;
        let relocations: Vec<_> = buffer
            .relocs()
            .iter()
            .inspect(|it| assert!(matches!(it.target, FinalizedRelocTarget::ExternalName(_))))
            .map(|it| Relocation { offset: it.offset, kind: it.kind, addend: it.addend, target })
            .collect();
        let patches: Vec<_> = buffer
            .patchable_call_sites()
            .map(|site| {
                let nop = buffer.nop_units.iter().find(|nop| nop.len() == site.len as usize).unwrap().clone();
                Patch { offset: site.ret_addr - site.len, nop }
            })
            .collect();
        region.install(&ISA, buffer.data(), buffer.alignment.into(), &relocations, &patches)
    }

    /// Installs a function without calls, padded to `size` bytes.
    pub fn install_padded(&self, region: &mut CodeRegion, size: usize, alignment: u64) -> io::Result<Installed> {
        let mut code = self.0.code_buffer().to_vec();
        code.resize(size.max(code.len()), 0xcc);
        region.install(&ISA, &code, alignment, &[], &[])
    }
}

fn unary_signature() -> ir::Signature {
    ir::Signature { params: vec![AbiParam::new(I64)], returns: vec![AbiParam::new(I64)], call_conv: CallConv::SystemV }
}

pub fn add(cursor: &mut FuncCursor, value: ir::Value, amount: i64) -> ir::Value {
    let amount = cursor.ins().iconst(I64, amount);
    cursor.ins().iadd(value, amount)
}

/// Returns the call's result, or `argument` if it has none.
pub fn emit_call(cursor: &mut FuncCursor, kind: Call, argument: ir::Value) -> ir::Value {
    let patchable = kind == Call::Patchable;
    let signature = if patchable { ir::Signature::new(CallConv::PreserveAll) } else { unary_signature() };
    let arguments = vec![argument; signature.params.len()];
    let signature = cursor.func.import_signature(signature);
    let name = ExternalName::testcase("target");
    let callee =
        cursor.func.import_function(ir::ExtFuncData { name, signature, colocated: kind != Call::Far, patchable });
    let call = cursor.ins().call(callee, &arguments);
    cursor.func.dfg.inst_results(call).first().copied().unwrap_or(argument)
}

pub fn page_size() -> usize {
    // SAFETY: `sysconf` has no preconditions.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

pub fn resident_pages(region: &CodeRegion) -> usize {
    let range = region.range();
    let mut pages = vec![0u8; range.len() / page_size()];
    // SAFETY: the range is mapped, and the vector has a byte for each of its pages.
    assert_eq!(unsafe { libc::mincore(range.start as _, range.len(), pages.as_mut_ptr()) }, 0);
    pages.iter().filter(|&&page| page & 1 == 1).count()
}

/// The permissions, such as `r-xp`, of each mapping that starts in the region.
pub fn permissions(region: &CodeRegion) -> Vec<String> {
    let maps = fs::read_to_string("/proc/self/maps").unwrap();
    let starts_inside =
        |line: &&str| region.range().contains(&usize::from_str_radix(line.split('-').next().unwrap(), 16).unwrap());
    maps.lines().filter(starts_inside).map(|line| line.split(' ').nth(1).unwrap().to_owned()).collect()
}

/// Runs `test` in a forked child and fails if it panics or crashes.
pub fn in_child(test: impl FnOnce()) {
    LazyLock::force(&ISA);
    // SAFETY: the child uses no lock that another test's thread could hold, except the fork-safe allocator's.
    let child = unsafe { libc::fork() };
    if child == 0 {
        let failed = panic::catch_unwind(AssertUnwindSafe(test)).is_err();
        // SAFETY: `_exit` has no preconditions.
        unsafe { libc::_exit(failed.into()) };
    }
    let mut status = -1;
    // SAFETY: `status` is a valid place for the result.
    assert_eq!(unsafe { libc::waitpid(child, &mut status, 0) }, child);
    assert_eq!(status, 0, "the child failed");
}
