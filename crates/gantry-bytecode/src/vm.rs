//! The questions that the compiler asks about the VM while it builds HIR.

use crate::{Id, Insn, Iseq, Kinds, Method, Profile, Value};
use gantry_stats::{Counter, SendFallback};
use std::sync::Arc;

/// Objects that the compiler refers to by name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Core {
    Integer,
    Float,
    Symbol,
    NilClass,
    TrueClass,
    FalseClass,
    String,
    Array,
    Hash,
    Range,
    Regexp,
    Proc,
    Enumerator,
    /// The result of `nil.to_s`.
    NilString,
    /// The receiver of the VM's internal methods.
    FrozenCore,
    /// What a block parameter reads as while it is only passed on or called.
    BlockParamProxy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ClassInfo {
    /// The class that `Kernel#class` reports for its instances.
    pub real: Value,
    /// The one instance, for a singleton class.
    pub attached: Option<Value>,
    /// For a class rather than a module, its number of superclasses.
    pub depth: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub is_frozen: bool,
    /// The variables are in a hash table.
    pub is_complex: bool,
    /// For a plain object, the fields that fit into the object itself; else zero.
    pub embedded_capacity: u32,
    pub capacity: u32,
}

impl Shape {
    pub fn is_plain_object(self) -> bool {
        self.embedded_capacity > 0
    }

    pub fn is_embedded(self) -> bool {
        self.capacity <= self.embedded_capacity
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Constant {
    pub value: Value,
    /// The lexical scope that the value holds for, if it does not hold for all.
    pub scope: Option<Value>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StructLayout {
    /// Symbols.
    pub members: Vec<Value>,
    /// The first word of a new instance, which for Data is frozen.
    pub flags: u64,
    /// The words that follow the header. Those after the members are zero.
    pub words: usize,
    /// Whether `new` takes keywords, if it takes only one of keywords and positions.
    pub takes_keywords: Option<bool>,
}

impl StructLayout {
    pub fn position(&self, name: Value) -> Option<usize> {
        self.members.iter().position(|&member| member == name)
    }
}

/// A function of the core library's Ruby files, or of an iterator twin.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Primitive {
    pub name: String,
    pub function: u64,
    pub argc: usize,
}

/// Where compiled code starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Start {
    /// Called with its parameters in registers; no frame exists yet.
    Call { pc: u32, has_receiver_slot: bool },
    /// Takes over the top VM frame, which has `stack` operands.
    Resume { pc: u32, stack: u32 },
}

impl Start {
    pub fn pc(self) -> u32 {
        let (Self::Call { pc, .. } | Self::Resume { pc, .. }) = self;
        pc
    }
}

/// The most parameters that a direct call carries.
pub const MAX_DIRECT_PARAMS: usize = 12;

/// The addresses that a direct call needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Callee {
    /// Passed to the callee, which reads its method entry and frame flags from it.
    pub descriptor: u64,
    /// Holds the address of the callee's current code.
    pub code_slot: u64,
}

/// An instruction of an iseq.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Site {
    pub iseq: Value,
    pub pc: u32,
}

/// An event that compiled code counts when stats are on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event<'a> {
    Total(Counter),
    At(Counter, Site),
    /// A call to the C method with this entry.
    CMethod(Value),
    CFunction(&'a str),
}

/// An answer that may stop being true makes the code being compiled depend on it: the code is discarded when it does.
/// Every object in an answer stays alive and in place as long as that code.
pub trait Vm {
    fn iseq(&self, handle: Value) -> Arc<Iseq>;
    fn profile(&self, iseq: Value) -> Arc<Profile>;
    /// Depends on no Proc, binding or `eval` reaching the iseq's locals.
    fn assume_env_stays(&self, iseq: Value);
    /// A Ruby body that the interpreter can resume, to stand for `method` called at `site`.
    fn twin(&self, name: &str, method: Method, site: Site, yields_to_symbol: bool) -> Option<Arc<Iseq>>;
    fn primitive(&self, operand: u64) -> Primitive;
    /// The keys of an `opt_case_dispatch` table, with their jump offsets.
    fn case_table(&self, table: Value) -> Vec<(Value, u32)>;

    fn core(&self, object: Core) -> Value;
    fn intern(&self, name: &str) -> Id;
    fn symbol(&self, name: Id) -> Value;
    fn symbol_name(&self, symbol: Value) -> Id;
    /// Keeps an object alive and in place, and gives its kind and class.
    fn embed(&self, value: Value) -> (Kinds, Value);
    /// The hash code of a key that can never get another.
    fn key_hash(&self, key: Value) -> Option<u64>;
    fn float_value(&self, float: Value) -> f64;
    /// The elements of a frozen Array.
    fn frozen_elements(&self, array: Value) -> Option<Vec<Value>>;
    /// The keys and values of a Hash literal.
    fn literal_pairs(&self, hash: Value) -> Vec<Value>;
    /// The bounds of a Range, and whether it excludes its end.
    fn range_bounds(&self, range: Value) -> (Value, Value, bool);
    /// The VM's entry for a global variable, if that now only holds a value.
    fn plain_global(&self, name: Id) -> Option<u64>;
    /// The value that a `once` instruction has computed.
    fn once_value(&self, cache: u64) -> Option<Value>;

    fn class_info(&self, class: Value) -> ClassInfo;
    /// Whether an object of this class can be relied on to keep it.
    fn class_is_stable(&self, class: Value) -> bool;
    /// `None` if the answer may change.
    fn inherits(&self, class: Value, ancestor: Value) -> Option<bool>;
    /// The shape of a new instance, if the class allocates plain objects.
    fn initial_shape(&self, class: Value) -> Option<u32>;
    /// `None` unless the class is a Struct or Data class whose instances hold their members themselves.
    fn struct_layout(&self, class: Value) -> Option<StructLayout>;
    fn shape(&self, shape: u32) -> Shape;
    fn ivar_index(&self, shape: u32, name: Id) -> Option<u32>;
    fn shape_with_ivar(&self, class: Value, shape: u32, name: Id) -> u32;

    /// With `argc`, picks the body that the VM uses for that many plain arguments.
    fn find_method(&self, class: Value, name: Id, argc: Option<usize>) -> Method;
    /// Whether `class.new` allocates and then calls `initialize`, as `Class#new` does.
    fn has_plain_new(&self, class: Value) -> bool;
    /// The method of the entry `current`, and the one that `super` reaches from it. `None` unless `class`, if
    /// given, has the current method.
    fn find_super_method(&self, current: Value, class: Option<Value>) -> Option<(Method, Method)>;
    /// The cached value of an `opt_getconstant_path`.
    fn constant(&self, cache: u64) -> Option<Constant>;
    /// Whether the interpreter's shortcut for the instruction still applies to instances of `class`.
    fn operator_is_intact(&self, insn: &Insn, class: Core) -> bool;
    fn is_single_ractor(&self) -> bool;
    /// Whether the VM may warn about a block passed to a method that does not use it.
    fn warns_about_unused_blocks(&self) -> bool;

    fn callee(&self, iseq: Value, pc: u32, method: Value, flags: u64) -> Callee;
    /// The record through which a send, `super` or `yield` is dispatched at run time.
    fn dispatch_site(&self, site: Site, insn: &Insn, reason: SendFallback, detail: Option<Counter>) -> u64;
    /// The address to increment, if stats are on.
    fn counter(&self, event: Event<'_>) -> Option<u64>;
    fn note_inlined(&self, callee: &Iseq, site: Site, is_split: bool);
}
