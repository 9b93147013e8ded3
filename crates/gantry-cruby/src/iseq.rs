//! Instruction sequences: decoding them, and the few ways in which Gantry changes them.

use crate::raw::{read, slice, write};
use crate::{api, bytes, text};
use gantry_bytecode::{
    CallFlags, CallInfo, CatchEntry, CatchKind, Constant, Id, Insn, Iseq, IseqKind, KeywordParams, Opcode, Params,
    Primitive, Value,
};
use rustc_hash::FxHashMap;
use std::ffi::CStr;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};
use std::sync::{LazyLock, OnceLock};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct IseqRef(pub Value);

/// Offsets in an iseq's body.
mod body {
    pub const SIZE: i32 = 4;
    pub const CODE: i32 = 8;
    pub const PARAM_FLAGS: i32 = 16;
    pub const PARAM_COUNTS: i32 = 20;
    pub const OPTIONAL_TABLE: i32 = 48;
    pub const KEYWORDS: i32 = 56;
    pub const LABEL: i32 = 80;
    pub const FIRST_LINE: i32 = 88;
    pub const LINE_TABLE: i32 = 112;
    pub const LINE_TABLE_SIZE: i32 = 128;
    pub const CATCH_TABLE: i32 = 160;
    pub const PARENT: i32 = 168;
    pub const LOCALS: i32 = 240;
    pub const STACK_MAX: i32 = 264;
    pub const ATTRIBUTES: i32 = 268;
    pub const ENTRY: i32 = 304;
    pub const CALLS: i32 = 312;
    pub const EXCEPTION_ENTRY: i32 = 320;
}

/// YJIT's fields come before it, if the build has them.
static PAYLOAD: AtomicI32 = AtomicI32::new(0);
/// The instruction behind each handler address, and whether the handler fires trace events.
static OPCODES: OnceLock<FxHashMap<u64, (Opcode, bool)>> = OnceLock::new();

/// The VM numbers the plain instructions first, then their tracing variants, then the profiling ones.
pub(crate) fn profiling_number(opcode: Opcode) -> usize {
    static PROFILED: LazyLock<u128> =
        LazyLock::new(|| Opcode::ALL.iter().map(|&opcode| u128::from(opcode.is_profiled()) << opcode as u32).sum());
    2 * Opcode::ALL.len() + (*PROFILED & ((1 << opcode as u32) - 1)).count_ones() as usize
}

fn handler(number: usize) -> u64 {
    read(api::rb_vm_get_insns_address_table(), 8 * number as i32)
}

pub(crate) fn prepare(has_yjit: bool) {
    PAYLOAD.store(if has_yjit { 352 } else { 336 }, Relaxed);
    let variants = |&opcode: &Opcode| {
        let profiling = opcode.is_profiled().then(|| (profiling_number(opcode), false));
        let numbers =
            [(opcode as usize, false), (opcode as usize + Opcode::ALL.len(), true)].into_iter().chain(profiling);
        numbers.map(move |(number, traces)| (handler(number), (opcode, traces)))
    };
    OPCODES.get_or_init(|| Opcode::ALL.iter().flat_map(variants).collect());
}

fn opcode_of(handler: u64) -> (Opcode, bool) {
    OPCODES.get().expect("the VM is attached")[&handler]
}

impl IseqRef {
    #[inline]
    fn field<T: Copy>(self, offset: i32) -> T {
        read(read(self.0.0, 16), offset)
    }

    fn set_field<T: Copy>(self, offset: i32, value: T) {
        write(read(self.0.0, 16), offset, value);
    }

    #[inline]
    pub fn payload(self) -> u64 {
        self.field(PAYLOAD.load(Relaxed))
    }

    pub fn set_payload(self, payload: u64) {
        self.set_field(PAYLOAD.load(Relaxed), payload);
    }

    pub fn set_entries(self, entry: u64, exception_entry: u64) {
        self.set_field(body::ENTRY, entry);
        self.set_field(body::EXCEPTION_ENTRY, exception_entry);
    }

    /// Makes the VM ask for an entry word again at the `calls`th call from now.
    pub fn ask_again_after(self, calls: u32) {
        self.set_field(body::CALLS, 1u64.wrapping_sub(calls.into()));
    }

    pub fn kind(self) -> IseqKind {
        match self.field::<u32>(0) {
            1 => IseqKind::Method,
            2 => IseqKind::Block,
            4 | 5 => IseqKind::Clause,
            _ => IseqKind::Script,
        }
    }

    #[inline]
    pub fn code_address(self) -> u64 {
        self.field(body::CODE)
    }

    #[inline]
    pub fn pc_of(self, address: u64) -> u32 {
        ((address - self.code_address()) / 8) as u32
    }

    #[inline]
    pub fn locals(self) -> u32 {
        self.field(body::LOCALS)
    }

    #[inline]
    pub fn stack_max(self) -> u32 {
        self.field(body::STACK_MAX)
    }

    /// The iseq whose locals this one can reach.
    pub fn parent(self) -> Option<Self> {
        let is_nested = !matches!(self.field::<u32>(0), 0 | 1 | 3);
        self.field::<Value>(body::PARENT).non_null().filter(|_| is_nested).map(Self)
    }

    pub fn label(self) -> String {
        text(self.field(body::LABEL))
    }

    pub fn path(self) -> String {
        text(api::rb_iseq_path(self.0))
    }

    pub fn absolute_path(self) -> String {
        Some(api::rb_iseq_realpath(self.0)).filter(|path| path.is_truthy()).map_or_else(|| self.path(), text)
    }

    pub fn line_at(self, pc: u32) -> u32 {
        api::rb_iseq_line_no(self.0, pc as usize + 1)
    }

    /// `label@path:line`.
    pub fn name(self) -> String {
        format!("{}@{}:{}", self.label(), self.path(), self.field::<i32>(body::FIRST_LINE))
    }

    pub fn is_core(self) -> bool {
        bytes(api::rb_iseq_path(self.0)).starts_with(b"<internal:")
    }

    /// Each instruction without its call data, and whether it is traced.
    pub fn scan(self) -> impl Iterator<Item = (Insn, bool)> {
        let (code, mut pc) = (slice::<u64>(self.code_address(), self.field::<u32>(body::SIZE) as usize), 0);
        std::iter::from_fn(move || {
            let (opcode, is_traced) = opcode_of(*code.get(pc)?);
            let mut insn = Insn { pc: pc as u32, opcode, operands: [0; 3], call: None };
            let operands = &code[pc + 1..insn.next_pc() as usize];
            insn.operands[..operands.len()].copy_from_slice(operands);
            pc = insn.next_pc() as usize;
            Some((insn, is_traced))
        })
    }

    pub fn has_loop(self) -> bool {
        self.scan().any(|(insn, _)| insn.target().is_some_and(|target| target <= insn.pc))
    }

    #[inline]
    pub fn operand(self, pc: u32, index: usize) -> u64 {
        read(self.code_address() + 8 * u64::from(pc), 8 + 8 * index as i32)
    }

    /// Switches an instruction to or from its profiling variant, if it has one and is not traced.
    pub fn set_profiling(self, pc: u32, is_on: bool) {
        let address = self.code_address() + 8 * u64::from(pc);
        if let (opcode, false) = opcode_of(read(address, 0))
            && opcode.is_profiled()
        {
            write(address, 0, handler(if is_on { profiling_number(opcode) } else { opcode as usize }));
        }
    }

    /// Overwrites an instruction with one of the same length.
    pub fn rewrite(self, pc: u32, opcode: Opcode, operands: &[u64]) {
        let words = [handler(opcode as usize)].into_iter().chain(operands.iter().copied());
        (pc..).zip(words).for_each(|(pc, word)| write(self.code_address() + 8 * u64::from(pc), 0, word));
    }

    /// Stops the iseq from ever firing trace events, and moves it to `line` if given.
    pub fn hide_from_tracing(self, line: Option<u32>) {
        for index in 0..self.field::<u32>(body::LINE_TABLE_SIZE) {
            let entry = self.field::<u64>(body::LINE_TABLE) + 12 * u64::from(index);
            write(entry, 8, 0u32);
            line.into_iter().for_each(|line| write(entry, 0, line));
        }
        self.scan().for_each(|(insn, _)| self.rewrite(insn.pc, insn.opcode, &[]));
    }

    pub fn decode(self) -> Iseq {
        let mut is_traced = false;
        let insns = self.scan().map(|(insn, traces)| {
            is_traced |= traces;
            let call = insn.opcode.call_operand().map(|index| Box::new(CallData(insn.operands[index]).decode()));
            Insn { call, ..insn }
        });
        Iseq {
            insns: insns.collect(),
            handle: self.0,
            kind: self.kind(),
            label: self.label(),
            code_address: self.code_address(),
            params: self.params(),
            locals: self.locals(),
            stack_max: self.stack_max(),
            catch_table: self.catch_table(),
            is_traced,
            is_core: self.is_core(),
            has_leaf_primitives: self.field::<u32>(body::ATTRIBUTES) & 1 != 0,
        }
    }

    pub fn params(self) -> Params {
        let has = |bit: u32| self.field::<u32>(body::PARAM_FLAGS) >> bit & 1 != 0;
        let [size, lead, optional, rest, post_start, post, block] =
            self.field::<[u32; 7]>(body::PARAM_COUNTS).map(|n| n as usize);
        let table: u64 = self.field(body::KEYWORDS);
        let [count, required, bits_local, keyword_rest] =
            if table == 0 { [0; 4] } else { read::<[u32; 4]>(table, 0).map(|n| n as usize) };
        let optional_pcs = slice::<u64>(self.field(body::OPTIONAL_TABLE), if has(1) { optional + 1 } else { 0 });
        Params {
            size,
            lead,
            optional_pcs: optional_pcs.iter().map(|&pc| pc as u32).collect(),
            rest: has(2).then_some(rest),
            post: if has(3) { post_start..post_start + post } else { 0..0 },
            keywords: has(4).then(|| KeywordParams {
                names: slice::<Id>(read(table, 16), count).iter().map(|&name| api::rb_id2sym(name)).collect(),
                defaults: slice(read(table, 24), count - required).to_vec(),
                bits_local,
            }),
            keyword_rest: has(5).then_some(keyword_rest),
            block: has(6).then_some(block),
            single: has(7),
            rejects_keywords: has(8),
            ruby2_keywords: has(9),
            uses_block: has(12),
            forwarding: has(13),
        }
    }

    fn catch_table(self) -> Vec<CatchEntry> {
        let table: u64 = self.field(body::CATCH_TABLE);
        let entry = |index: u32| {
            let entry = table + 4 + 32 * u64::from(index);
            let kind = match read::<u32>(entry, 0) >> 1 {
                1 => CatchKind::Rescue,
                2 => CatchKind::Ensure,
                4 => CatchKind::Break,
                _ => CatchKind::Other,
            };
            let [start, end, continuation, stack_height] = read(entry, 16);
            CatchEntry { kind, iseq: read(entry, 8), start, end, continuation, stack_height }
        };
        (0..if table == 0 { 0 } else { read(table, 0) }).map(entry).collect()
    }
}

/// The address of a call site's record.
#[derive(Clone, Copy)]
pub struct CallData(pub u64);

impl CallData {
    /// The name, flags and argument count.
    #[inline]
    pub fn summary(self) -> (Id, CallFlags, usize) {
        let info: u64 = read(self.0, 0);
        let [name, flags, argc] =
            if info & 1 == 1 { [info >> 32, info >> 16 & 0xffff, info >> 1 & 0x7fff] } else { read(info, 16) };
        (Id(name), CallFlags::from_bits_retain(flags as u32), argc as usize)
    }

    pub fn decode(self) -> CallInfo {
        let ((name, flags, argc), handle) = (self.summary(), read::<Value>(self.0, 0));
        let table: u64 = if handle.is_heap() { read(handle.0, 8) } else { 0 };
        let keywords = slice(table + 8, if table == 0 { 0 } else { read::<u32>(table, 0) as usize });
        CallInfo { name, flags, argc, keywords: keywords.into(), handle }
    }
}

/// What an inline constant cache holds, whether other Ractors may see it, and the names on the constant's path.
pub fn constant_cache(cache: u64) -> Option<(Constant, bool, Vec<Id>)> {
    const LEXICAL_SCOPE: u64 = 0x101a;
    let entry = read::<Value>(cache, 0).non_null()?;
    let names = (0..).map(|index| read::<Id>(read(cache, 8), 8 * index)).take_while(|&name| name != Id(0));
    let constant = Constant { value: read(entry.0, 8), scope: read::<Value>(entry.0, 16).non_null() };
    // The cache does not keep its scope alive.
    let is_scope = |scope: Value| {
        api::rb_gc_pointer_to_heap_p(scope)
            && crate::flags(scope) & 0xf01f == LEXICAL_SCOPE
            && api::rb_objspace_garbage_object_p(scope) == 0
    };
    constant.scope.is_none_or(is_scope).then_some(())?;
    Some((constant, crate::flags(entry) >> 16 & 1 != 0, names.collect()))
}

pub fn once_value(cache: u64) -> Option<Value> {
    (read::<u64>(cache, 0) == 1).then(|| read(cache, 8))
}

/// Decodes the operand of `invokebuiltin`.
pub fn primitive(operand: u64) -> Primitive {
    // SAFETY: by the VM contract the operand points to a table entry, whose name is a static C string.
    let name = unsafe { CStr::from_ptr(read(operand, 16)) }.to_string_lossy().into_owned();
    Primitive { name, function: read(operand, 0), argc: primitive_argc(operand) }
}

pub fn primitive_argc(operand: u64) -> usize {
    read::<u32>(operand, 8) as usize
}

/// Calls the primitive for the top frame.
pub fn call_primitive(context: crate::Context, operand: u64, args: &[Value]) -> Value {
    type Function = extern "C" fn(crate::Context, Value, V, V, V, V, V, V, V, V, V, V, V, V, V, V, V) -> Value;
    type V = Value;
    let mut all = [Value::NIL; 15];
    all[..args.len()].copy_from_slice(args);
    let [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o] = all;
    // SAFETY: a primitive takes the context, `self` and at most 15 values, and both supported C ABIs let a callee
    // ignore surplus words.
    let function = unsafe { std::mem::transmute::<u64, Function>(read(operand, 0)) };
    function(context, context.frame().receiver(), a, b, c, d, e, f, g, h, i, j, k, l, m, n, o)
}
