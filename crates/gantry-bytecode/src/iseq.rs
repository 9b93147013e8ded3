//! A decoded instruction sequence.

use crate::{CallInfo, Opcode, Value};

/// Words between a frame's locals and its operands: method entry, block handler or parent, and flags.
pub const ENV_WORDS: u32 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Default)]
pub enum IseqKind {
    #[default]
    Method,
    Block,
    /// A `rescue` or `ensure` clause.
    Clause,
    /// A file, a class body or `eval`.
    Script,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Insn {
    pub pc: u32,
    pub opcode: Opcode,
    pub operands: [u64; 3],
    pub call: Option<Box<CallInfo>>,
}

/// A local variable as instructions name it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Local {
    /// Words below the environment pointer.
    pub offset: u32,
    /// Environments to walk up.
    pub level: u32,
}

impl Insn {
    pub fn next_pc(&self) -> u32 {
        self.pc + self.opcode.words()
    }

    pub fn value(&self, operand: usize) -> Value {
        Value(self.operands[operand])
    }

    pub fn count(&self, operand: usize) -> usize {
        self.operands[operand] as usize
    }

    /// Where the instruction may jump. `opt_case_dispatch` has further targets in its table.
    pub fn target(&self) -> Option<u32> {
        let offset = match self.opcode {
            Opcode::Jump | Opcode::BranchIf | Opcode::BranchUnless | Opcode::BranchNil => self.operands[0],
            Opcode::New | Opcode::CaseDispatch => self.operands[1],
            _ => return None,
        };
        Some(self.next_pc().wrapping_add(offset as u32))
    }

    pub fn falls_through(&self) -> bool {
        !matches!(self.opcode, Opcode::Jump | Opcode::Leave | Opcode::Throw | Opcode::BuiltinDelegateLeave)
    }

    /// The literal block that the instruction passes.
    pub fn block(&self) -> Option<Value> {
        use Opcode::*;
        matches!(self.opcode, Send | SendForward | InvokeSuper | InvokeSuperForward)
            .then(|| self.value(1).non_null())
            .flatten()
    }

    /// The local that the instruction reads or writes.
    pub fn local(&self) -> Option<Local> {
        use Opcode::*;
        let level = match self.opcode {
            GetLocal0 | SetLocal0 => 0,
            GetLocal1 | SetLocal1 => 1,
            GetLocal | SetLocal | GetBlockParam | SetBlockParam | GetBlockParamProxy => self.operands[1] as u32,
            _ => return None,
        };
        Some(Local { offset: self.operands[0] as u32, level })
    }

    pub fn assigned_local(&self) -> Option<Local> {
        self.local().filter(|_| matches!(self.opcode, Opcode::SetLocal | Opcode::SetLocal0 | Opcode::SetLocal1))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Default)]
pub struct KeywordParams {
    /// Symbols, the required ones first.
    pub names: Vec<Value>,
    /// One for each optional keyword; `UNDEF` where the body computes it.
    pub defaults: Vec<Value>,
    /// The local that records which defaults the body must compute. The keywords' locals precede it.
    pub bits_local: usize,
}

/// Parameters, by the index of their locals.
#[derive(Clone, Debug, PartialEq, Eq, Default)]
pub struct Params {
    /// Locals that a call fills.
    pub size: usize,
    pub lead: usize,
    /// The entry pc for each number of optional arguments given; empty without optional parameters.
    pub optional_pcs: Vec<u32>,
    pub rest: Option<usize>,
    pub post: std::ops::Range<usize>,
    pub keywords: Option<KeywordParams>,
    pub keyword_rest: Option<usize>,
    pub block: Option<usize>,
    /// `|x|`, which takes a lone array whole.
    pub single: bool,
    pub rejects_keywords: bool,
    pub ruby2_keywords: bool,
    pub uses_block: bool,
    /// `(...)`.
    pub forwarding: bool,
}

impl Params {
    pub fn optional(&self) -> usize {
        self.optional_pcs.len().saturating_sub(1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CatchKind {
    Rescue,
    Ensure,
    Break,
    Other,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CatchEntry {
    pub kind: CatchKind,
    pub iseq: Value,
    pub start: u32,
    pub end: u32,
    pub continuation: u32,
    /// The operands that the frame has there.
    pub stack_height: u32,
}

impl CatchEntry {
    /// Whether the entry applies to a frame that will go on at `next_pc`.
    pub fn covers(&self, next_pc: u32) -> bool {
        self.start < next_pc && next_pc <= self.end
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Default)]
pub struct Iseq {
    pub handle: Value,
    pub kind: IseqKind,
    pub label: String,
    /// The address of the instruction at pc 0.
    pub code_address: u64,
    pub insns: Vec<Insn>,
    pub params: Params,
    pub locals: u32,
    pub stack_max: u32,
    pub catch_table: Vec<CatchEntry>,
    /// Instrumented by TracePoint or Coverage, so only the interpreter may run it.
    pub is_traced: bool,
    /// Part of the core library, so its profile mixes all its users.
    pub is_core: bool,
    /// Its primitives touch only their arguments and run no Ruby code.
    pub has_leaf_primitives: bool,
}

impl Iseq {
    /// The blocks and clauses directly inside, which can reach this iseq's locals.
    pub fn children(&self) -> impl Iterator<Item = Value> + '_ {
        let clauses =
            self.catch_table.iter().filter(|entry| matches!(entry.kind, CatchKind::Rescue | CatchKind::Ensure));
        self.insns.iter().filter_map(Insn::block).chain(clauses.map(|entry| entry.iseq))
    }

    pub fn index_at(&self, pc: u32) -> usize {
        self.insns.binary_search_by_key(&pc, |insn| insn.pc).expect("a pc at the start of an instruction")
    }
}
