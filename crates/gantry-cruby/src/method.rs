//! Method entries and lookup.

use crate::raw::read;
use crate::{CapturedBlock, IseqRef, api, next_in_ancestry};
use gantry_bytecode::{CallFlags, Closure, Id, MethodBody, Value, Visibility, builtin_type};

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct MethodEntry(pub Value);

const ZSUPER: u8 = 5;
const ALIAS: u8 = 6;
const UNDEFINED: u8 = 7;

impl MethodEntry {
    /// Never null: the VM has entries for absent methods too, and invalidates them like any other.
    #[inline]
    pub fn find(class: Value, name: Id) -> Self {
        Self(api::rb_callable_method_entry_or_negative(class, name))
    }

    /// The entry that a class or module itself has.
    pub fn declared(module: Value, name: Id) -> Option<Self> {
        api::rb_method_entry_at(module, name).non_null().map(Self)
    }

    /// Where `super` starts its search, unless the method belongs to a refinement or the chain ends.
    pub fn super_class(self) -> Option<Value> {
        const IS_REFINEMENT: u64 = 1 << 13;
        let owner = crate::flags(self.owner());
        let is_refinement = owner & builtin_type::MASK == builtin_type::MODULE && owner & IS_REFINEMENT != 0;
        self.defined_class().non_null().filter(|_| !is_refinement).and_then(|class| next_in_ancestry(class).non_null())
    }

    fn definition(self) -> u64 {
        read(self.0.0, 16)
    }

    fn kind(self) -> u8 {
        if self.definition() == 0 { UNDEFINED } else { read::<u8>(self.definition(), 0) & 0xf }
    }

    pub fn defined_class(self) -> Value {
        read(self.0.0, 8)
    }

    pub fn called_name(self) -> Id {
        read(self.0.0, 24)
    }

    pub fn owner(self) -> Value {
        read(self.0.0, 32)
    }

    pub fn original_name(self) -> Id {
        if self.definition() == 0 { self.called_name() } else { read(self.definition(), 32) }
    }

    /// Shared by a definition and its aliases, and never reused.
    pub fn serial(self) -> Option<u64> {
        (self.definition() != 0).then(|| read(self.definition(), 40))
    }

    /// Defined while the VM booted.
    pub fn is_basic(self) -> bool {
        crate::flags(self.0) >> 18 & 1 != 0
    }

    /// Whether `name`, which led here, is an alias that the core library does not have itself.
    #[inline]
    pub fn is_renamed_by_program(self, name: Id) -> bool {
        self.original_name() != name && !(self.is_basic() && self.called_name() == name)
    }

    /// The VM reports the end of the entries that it takes to be in a cache.
    pub fn report_when_freed(self) {
        const IS_CACHED: u64 = 1 << 20;
        crate::raw::write(self.0.0, 0, crate::flags(self.0) | IS_CACHED);
    }

    pub fn visibility(self) -> Visibility {
        match crate::flags(self.0) >> 16 & 3 {
            2 => Visibility::Private,
            3 => Visibility::Protected,
            _ => Visibility::Public,
        }
    }

    /// The entry that an alias, or one that only changes visibility, stands for. True if it was found by a search.
    pub fn forwarded(self) -> Option<(Self, bool)> {
        match self.kind() {
            ALIAS => Some((Self(api::rb_aliased_callable_method_entry(self.0)), false)),
            ZSUPER => Some((Self::find(next_in_ancestry(self.defined_class()).non_null()?, self.called_name()), true)),
            _ => None,
        }
    }

    /// Some core methods have a second body for calls with just their required arguments.
    pub fn for_plain_call(self, argc: usize) -> Self {
        if self.definition() == 0 {
            return self;
        }
        let packed_call_info = 1 | (argc as u64) << 1 | u64::from(CallFlags::SIMPLE.bits()) << 16;
        Self(api::rb_check_overloaded_cme(self.0, packed_call_info))
    }

    pub fn body(self) -> MethodBody {
        let definition = self.definition();
        match self.kind() {
            0 => MethodBody::Ruby { iseq: read(definition, 8), scope: read(definition, 16) },
            1 => MethodBody::C { function: self.function(), arity: read(definition, 24) },
            2 => MethodBody::Writer(read(definition, 8)),
            3 => MethodBody::Reader(read(definition, 8)),
            4 => MethodBody::Block(
                CapturedBlock::of(read(definition, 8)).map(|block| Closure { iseq: block.iseq.0, env: block.env.0 }),
            ),
            UNDEFINED => MethodBody::Undefined,
            9 => match read::<[u32; 2]>(definition, 8) {
                [0, _] => MethodBody::Send,
                [1, _] => MethodBody::ProcCall,
                [2, _] => MethodBody::BlockCall,
                [3, index] => MethodBody::StructReader(index),
                [_, index] => MethodBody::StructWriter(index),
            },
            11 => MethodBody::Refined,
            _ => MethodBody::Other,
        }
    }

    pub fn iseq(self) -> Option<IseqRef> {
        if let MethodBody::Ruby { iseq, .. } = self.body() { Some(IseqRef(iseq)) } else { None }
    }

    /// Of a C method.
    #[inline]
    pub fn function(self) -> u64 {
        read(self.definition(), 8)
    }

    /// The VM's function that calls a C method with an array of arguments, whatever its arity.
    pub fn invoker(self) -> u64 {
        read(self.definition(), 16)
    }
}
