//! The instruction set. Operands are listed in brackets.

use crate::{FrameId, Helper, Type};
use gantry_bytecode::{Callee, Id, Kinds, Site, Value};
use gantry_stats::ExitReason;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cond {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    /// Unsigned less-than.
    Below,
}

/// Arithmetic on tagged fixnums.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arith {
    Add,
    Sub,
    Mul,
    And,
    Or,
    Xor,
    /// By an untagged count below 64.
    ShiftRight,
}

/// Arithmetic on machine words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntOp {
    Add,
    /// Keeps the low 64 bits.
    Mul,
    And,
    Or,
    ShiftLeft,
    /// Rounds down. The divisor is not zero.
    Div,
    /// Has the sign of the divisor, which is not zero.
    Mod,
    /// `Div` for operands known not to be negative.
    UnsignedDiv,
    UnsignedMod,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatOp {
    Add,
    Sub,
    Mul,
    Div,
    Negate,
    Abs,
    Sqrt,
    Floor,
    Ceil,
}

/// An object that keeps its contents either in itself or out of line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Container {
    Array,
    String,
    Hash,
    Struct,
    /// The holder of a class's or core object's instance variables.
    Fields,
    /// A plain object whose shape says that its fields are out of line.
    GrownObject,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Element {
    Value,
    Byte,
}

/// A word at a fixed place relative to an object or address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Field {
    Flags(Container),
    Shape,
    /// Relative to the object if `is_embedded`, else to its storage.
    Ivar {
        name: Id,
        index: u32,
        is_embedded: bool,
    },
    /// Relative to a Struct's storage.
    Member(u32),
    /// This many words below an environment pointer.
    Env(u32),
    HashDefault,
    /// Begin, end, or whether the end is excluded.
    RangePart(u32),
    ClassFields,
    /// The address of a Proc's captured block.
    ProcBlock,
    /// Relative to a captured block.
    BlockSelf,
    BlockEnv,
    /// Relative to the execution context: why `method_missing` was called.
    MissingReason,
    /// Relative to the execution context, and then to what that gives.
    Thread,
    ThreadObject,
}

/// Bits of `Field::Flags`.
pub mod flag {
    pub const FROZEN: i64 = 1 << 11;
    pub const SHARED: i64 = 1 << 12;
    /// Set while at least 64 iterations over a Hash are under way.
    pub const HASH_IS_DEEPLY_ITERATED: i64 = 1 << 31;
    pub const HASH_HAS_DEFAULT_PROC: i64 = 1 << 14;
    pub const HASH_IS_LARGE: i64 = 1 << 15;
}

/// Why compiled code gives its frames to the interpreter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Exit {
    /// `site` is the instruction to blame, which need not be where the interpreter resumes.
    Failed { reason: ExitReason, site: Site },
    /// A frameless callee has exited, so its caller must follow.
    AfterCallee { descriptor: u64 },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    // Floating values belong to no block and are computed where they are used.
    Const(Value),
    Word(i64),
    Float(u64),
    Bool(bool),
    /// 0 is `self`, 1 the block handler or parent environment, and the rest are parameters.
    Argument(u32),
    /// The method entry and frame flags that the caller chose.
    CalleeMethod,
    CalleeFlags,
    ExecutionContext,
    /// The address of a VM stack slot, counted in words from the outermost frame's base, plus `tag`.
    StackAddress {
        offset: u32,
        tag: u8,
    },
    /// The handler for the literal block that `frame` is passing.
    BlockHandler {
        frame: FrameId,
        iseq: Value,
    },

    Param,
    /// [value] The same value, known to have this type from here on. Never moves.
    Refine(Type),
    /// [condition, value?] Exits unless the condition is `expect`. Whatever relies on it uses its result, which is
    /// the value with type `refine`.
    Guard {
        expect: bool,
        refine: Type,
        exit: Exit,
        may_hoist: bool,
    },

    IsKind(Kinds),
    HasClass {
        class: Value,
        is_stable: bool,
    },
    /// [value] Whether it is a heap object of `class`, which has `depth` superclasses, or of a subclass.
    InheritsFrom {
        class: Value,
        depth: u32,
    },
    HasShape(u32),
    /// [value] Whether it is a Hash marked by `ruby2_keywords`.
    IsKeywordHash,
    /// [handler] Whether it is this literal block.
    IsBlock(Value),
    /// [handler or value] Whether it is a Proc made from this block.
    IsProc {
        code: Value,
        is_lambda: bool,
    },
    IsInterrupted,
    IsStackLow,
    IsTracingAllocations,
    /// [a, b] On two words or two tagged values.
    Compare(Cond),
    FloatCompare(Cond),
    Not,
    Either,
    /// [condition, a, b]
    Select,

    Tag,
    Untag,
    BoxFloat,
    Unbox,
    BoxBool,
    /// [handler] What a block parameter reads as.
    BlockProxy,
    /// [a, b] Garbage if `Overflows` holds for the same operands.
    Fixnum(Arith),
    Overflows(Arith),
    Int(IntOp),
    FloatArith(FloatOp),
    IntToFloat,
    /// Truncates; garbage outside the range of a word.
    FloatToInt,

    Load(Field),
    /// [base, value]
    Store(Field),
    Storage(Container),
    Length(Container),
    /// [storage, index]
    LoadElement(Element),
    /// [storage, index, length]
    LoadElementOrNil,
    /// [storage, index, value]
    StoreElement(Element),
    /// [object, value] Tells the collector that the object now refers to the value.
    Barrier,
    /// [environment, value] The same for a heap environment; nothing for one on the stack.
    EnvBarrier,
    /// [object] Stops the object from being freed before this point.
    KeepAlive,

    /// [fields...]
    NewObject {
        class: Value,
        shape: u32,
        capacity: u32,
    },
    /// [words...] See `StructLayout`.
    NewStruct {
        class: Value,
        flags: u64,
    },
    NewArray,
    /// [key, value, ...] with distinct constant keys. `hints` has the low bytes of the first eight hash codes.
    NewHash {
        hints: u64,
        /// As by `ruby2_keywords`.
        is_marked: bool,
    },
    /// [literal]
    NewString {
        is_chilled: bool,
    },
    /// [fixnum] Its decimal String.
    NewDigits,
    /// [begin, end] of fixnums.
    NewRange {
        excludes_end: bool,
    },
    /// [values...] Their address, valid until the next call.
    Buffer,

    /// Makes the VM frames match the instruction's state.
    Sync,
    /// The call before has popped all but `height` operands of `frame` itself.
    Consumed {
        frame: FrameId,
        height: u32,
    },
    /// Ends `frame` and those inside it.
    Leave(FrameId),
    /// Pops the VM frames from `depth` on, some of which may not have been pushed.
    PopFrames {
        depth: u32,
        are_pushed: bool,
    },
    /// Reads a VM stack slot, counted as for `StackAddress`.
    LoadSlot(u32),
    FrameSelf,
    /// The current environment pointer of a pushed frame.
    FrameEnv(FrameId),
    Helper(Helper),
    /// [arguments...] A C function of words.
    CallC {
        function: u64,
    },
    /// [arguments...] A C function that may allocate but runs no Ruby code and raises nothing.
    CallLeaf {
        function: u64,
        /// Unless set, it changes nothing that Ruby code can see.
        mutates: bool,
    },
    /// [receiver] The descriptor of the Ruby method that the method cache has for a call with this key, or zero.
    FindMethod(u64),
    /// [self, descriptor, handler or environment, parameters...]
    CallFound,
    /// [self, handler or environment, parameters...]
    CallDirect(Callee),
    /// [self, parameters...] Recursion without VM frames; `UNDEF` if the callee exited. `bytes` is the VM stack that
    /// the caller's frames would take.
    CallSelf {
        bytes: u32,
    },
    /// [result?] Follows each call: where invalidated code hands its frames, already complete, to the interpreter.
    Checkpoint,
    /// Adds one to the word at `address`, and tells whether it is then a multiple of `HOT_CALLS`.
    CountCall {
        address: u64,
    },
    Count {
        address: u64,
        amount: u32,
    },

    /// [arguments...]
    Jump,
    /// [condition]
    Branch,
    /// [word] Goes to the successor whose `BlockData::case` matches, else to the last one.
    Switch,
    Return,
    Exit(Exit),
    Unreachable,
}

impl Op {
    pub fn is_floating(self) -> bool {
        use Op::*;
        matches!(
            self,
            Const(_)
                | Word(_)
                | Float(_)
                | Bool(_)
                | Argument(_)
                | CalleeMethod
                | CalleeFlags
                | ExecutionContext
                | StackAddress { .. }
                | BlockHandler { .. }
        )
    }

    /// Conversions that are made only where their result is really needed.
    pub fn is_box(self) -> bool {
        matches!(self, Op::BoxFloat | Op::BoxBool | Op::BlockProxy)
    }

    /// Allocations that an exit can make instead.
    pub fn is_allocation(self) -> bool {
        matches!(
            self,
            Op::NewObject { .. }
                | Op::NewStruct { .. }
                | Op::NewArray
                | Op::NewHash { .. }
                | Op::NewString { .. }
                | Op::NewDigits
                | Op::NewRange { .. }
        )
    }
}

impl Cond {
    pub fn holds<T: PartialOrd>(self, a: T, b: T) -> bool {
        match self {
            Self::Eq => a == b,
            Self::Ne => a != b,
            Self::Lt | Self::Below => a < b,
            Self::Le => a <= b,
            Self::Gt => a > b,
            Self::Ge => a >= b,
        }
    }
}

impl Arith {
    /// The exact result on untagged operands.
    pub fn apply(self, a: i64, b: i64) -> i128 {
        let (a, b) = (i128::from(a), i128::from(b));
        match self {
            Self::Add => a + b,
            Self::Sub => a - b,
            Self::Mul => a * b,
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
            Self::ShiftRight => a >> (b & 63),
        }
    }
}
