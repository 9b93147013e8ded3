//! The result of method lookup.

use crate::{Id, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visibility {
    Public,
    Private,
    Protected,
}

/// The code and captured state of a Proc made from a Ruby block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Closure {
    pub iseq: Value,
    /// The address of the captured environment.
    pub env: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MethodBody {
    Ruby {
        iseq: Value,
        scope: Value,
    },
    /// `arity` is -1 for `(argc, argv, self)` and -2 for `(self, array)`.
    C {
        function: u64,
        arity: i32,
    },
    Reader(Id),
    Writer(Id),
    StructReader(u32),
    StructWriter(u32),
    /// Defined by `define_method`; `None` unless from a Ruby block.
    Block(Option<Closure>),
    /// `send` and `__send__`.
    Send,
    ProcCall,
    /// `call` on a block parameter that is not yet a Proc.
    BlockCall,
    Refined,
    Undefined,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Method {
    /// The method entry that a frame of this method holds.
    pub entry: Value,
    pub body: MethodBody,
    pub visibility: Visibility,
    /// The name it was defined with, which `super` looks up.
    pub original_name: Id,
    /// The class or module whose instances may call it when it is protected.
    pub owner: Value,
    /// Its index among the compiler's builtin descriptions, if it is the core library's own definition.
    pub builtin: Option<u16>,
}
