//! The least runtime that compiled code needs: executable memory, an execution context and an exit function.
//!
//! It runs methods that compute with immediates and make no calls that are not inlined.

use crate::frames::{self, Frame};
use anyhow::{Error, Result, ensure};
use cranelift_codegen::isa::OwnedTargetIsa;
use gantry_bytecode::{Value, frame_flags};
use gantry_cruby::LAYOUT;
use gantry_driver::{ToyVm, compile};
use gantry_hir::{Cfg, Control, Exit, Helper, Op};
use gantry_lower::{Assembler, Code, Environment, ExitBuffer, ExitTable, FrameHeader, Identity, Trampoline};
use gantry_memory::{CodeRegion, Relocation, Target};
use gantry_stats::{ExitReason, Total};
use std::cell::Cell;
use std::collections::HashMap;
use std::fmt::{self, Display, Formatter};

const REGION_BYTES: usize = 1 << 20;
const MACHINE_STACK_BYTES: u64 = 1 << 20;
const VM_STACK_WORDS: usize = 1024;
const CONTEXT_WORDS: usize = 64;

/// The signature of [`Trampoline::Enter`].
type Enter = unsafe extern "C" fn(*mut u64, usize, Value, *const FrameHeader, u64, *const Value) -> Value;

pub enum Outcome {
    Returned(Value),
    /// With the frames, outermost first, that an interpreter would take over.
    Exited(ExitReason, Vec<Frame>),
}

impl Display for Outcome {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Returned(value) => write!(f, "{value:?}"),
            Self::Exited(reason, frames) => {
                f.write_str(reason.key())?;
                frames.iter().try_for_each(|frame| write!(f, "\n  {frame}"))
            }
        }
    }
}

/// The exit context of one compiled method.
struct Version<'a> {
    vm: &'a ToyVm,
    params: usize,
    code: usize,
    enter: usize,
    exits: ExitTable,
    last_exit: Cell<Option<Outcome>>,
}

pub struct Machine<'a> {
    vm: &'a ToyVm,
    isa: OwnedTargetIsa,
    region: CodeRegion,
    environment: Environment,
    /// Boxed, because compiled code holds their addresses.
    versions: HashMap<String, Box<Version<'a>>>,
}

/// An environment in which `exit` handles side exits and `other` stands for every other function of the runtime.
pub fn environment(exit: u64, other: u64) -> Environment {
    static TRACED_EVENTS: u64 = 0;
    Environment {
        layout: LAYOUT,
        helpers: vec![other; Helper::ALL.len()],
        cold: gantry_lower::ColdFunctions { barrier: other, env_barrier: other, box_float: other, allocate: other },
        exit,
        cold_call: other,
        // Must differ from the rest, as calls to it are patched.
        checkpoint: 1,
        reach: 0..0,
        audit: None,
        method_cache: 0,
        traced_events: &raw const TRACED_EVENTS as u64,
        collector_flags: None,
        allocation_cache: None,
        has_parallel_threads: false,
    }
}

extern "C" fn needs_ruby() -> ! {
    eprintln!("gantry-driver: compiled code needs a heap or an interpreter, and the toy VM has neither");
    std::process::abort()
}

extern "C" fn side_exit(_context: u64, version: &Version<'_>, index: usize, buffer: *const ExitBuffer) -> Value {
    let record = &version.exits.records[index];
    let Exit::Failed { reason, .. } = record.exit else { needs_ruby() };
    // SAFETY: compiled code passes a buffer that is followed by the record's slots.
    let slots = unsafe { std::slice::from_raw_parts(buffer.add(1).cast(), record.slots.into()) };
    version.vm.count(Total::SideExits, 1);
    version.vm.count(reason, 1);
    let frames = frames::rebuild(version.vm, &version.exits, record, RECEIVER, slots);
    version.last_exit.set(Some(Outcome::Exited(reason, frames)));
    Value::UNDEF
}

/// The `self` of every call.
const RECEIVER: Value = Value::NIL;

impl<'a> Machine<'a> {
    pub fn new(vm: &'a ToyVm) -> Result<Self> {
        let host = cranelift_native::builder().map_err(Error::msg)?;
        let (exit, other) = (side_exit as *const () as u64, needs_ruby as *const () as u64);
        let mut machine = Self {
            vm,
            isa: gantry_lower::isa(host, true, false).map_err(Error::msg)?,
            region: CodeRegion::reserve(exit as usize, REGION_BYTES)?,
            environment: environment(exit, other),
            versions: HashMap::new(),
        };
        machine.environment.cold_call = machine.trampoline(Trampoline::ColdCall)? as u64;
        Ok(machine)
    }

    pub fn compile(&mut self, label: &str) -> Result<()> {
        let hir = compile(self.vm, label, |_, _| {})?;
        let mut insns = Cfg::new(&hir).order.into_iter().flat_map(|block| &hir.blocks[block].insns);
        ensure!(!hir.is_frameless && insns.all(|&insn| hir[insn].op != Op::Sync), "{label} makes a call");

        let (vm, params) = (self.vm, hir.params);
        let enter = self.trampoline(Trampoline::Enter { params })?;
        let mut version =
            Box::new(Version { vm, params, code: 0, enter, exits: ExitTable::default(), last_exit: Cell::new(None) });
        let identity = Identity { exit_context: &raw const *version as u64, token: 0 };
        let code = Assembler::new(self.isa.clone()).function(&hir, &self.environment, identity, false);
        let code = code.map_err(Error::msg)?;
        version.code = self.install(&code)?;
        vm.count(Total::CompiledIseqs, 1);
        vm.count(Total::ExitBytes, code.exits.bytes() as u64);
        version.exits = code.exits;
        self.versions.insert(label.into(), version);
        Ok(())
    }

    fn trampoline(&mut self, trampoline: Trampoline) -> Result<usize> {
        self.install(&Assembler::new(self.isa.clone()).trampoline(trampoline).map_err(Error::msg)?)
    }

    fn install(&mut self, code: &Code) -> Result<usize> {
        let convert = |&gantry_lower::Relocation { offset, kind, addend, target }: &_| {
            let target = target.map_or(Target::Start, |address| Target::Address(address as usize));
            Relocation { offset, kind, addend, target }
        };
        let relocations: Vec<_> = code.relocations.iter().map(convert).collect();
        let installed = self.region.install(&self.isa, &code.bytes, code.alignment.into(), &relocations, &[])?;
        self.vm.count(Total::CodeBytes, installed.size() as u64);
        Ok(installed.address())
    }

    pub fn call(&self, label: &str, arguments: &[Value]) -> Outcome {
        let version = &self.versions[label];
        assert!(arguments.len() == version.params && !arguments.iter().any(|argument| argument.is_heap()));

        // Operands grow up from the start of the VM stack, and control frames down from its end.
        let word = |offset: i32| offset as usize / 8;
        let (mut stack, caller) = ([0; VM_STACK_WORDS], VM_STACK_WORDS - word(LAYOUT.frame_size));
        stack[caller + word(LAYOUT.frame_words[Control::Sp as usize])] = stack.as_ptr() as u64;
        let mut context = [0; CONTEXT_WORDS];
        context[word(LAYOUT.context_frame)] = stack[caller..].as_ptr() as u64;
        context[word(LAYOUT.context_stack_start)] = context.as_ptr() as u64;
        context[word(LAYOUT.context_stack_size)] = MACHINE_STACK_BYTES;
        let header = FrameHeader { method: 0, flags: frame_flags::METHOD };

        // SAFETY: `enter` is an installed `Enter` trampoline for this many arguments. The code makes no calls and gets
        // only immediates, so it touches just the context, the caller's frame and the counters, which all outlive it.
        let result = unsafe {
            let enter = std::mem::transmute::<usize, Enter>(version.enter);
            enter(context.as_mut_ptr(), version.code, RECEIVER, &header, 0, arguments.as_ptr())
        };
        version.last_exit.take().unwrap_or(Outcome::Returned(result))
    }
}
