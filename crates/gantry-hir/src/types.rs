//! The type lattice.

use gantry_bytecode::{Kinds, Value};

/// How a value is held in a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Repr {
    /// A tagged Ruby value.
    Value,
    /// A machine integer or address.
    Word,
    Float,
    Bool,
    /// The instruction has no result.
    None,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    pub repr: Repr,
    pub kinds: Kinds,
    /// The class that the object had when it was checked. Holds from then on only if the class is stable.
    pub class: Option<Value>,
}

impl Type {
    pub const ANY: Self = Self::of(Kinds::ANY);
    pub const FIXNUM: Self = Self::of(Kinds::FIXNUM);
    /// The bottom of the lattice.
    pub const EMPTY: Self = Self::of(Kinds::empty());
    pub const WORD: Self = Self::machine(Repr::Word);
    pub const FLOAT: Self = Self::machine(Repr::Float);
    pub const BOOL: Self = Self::machine(Repr::Bool);
    pub const NONE: Self = Self::machine(Repr::None);

    pub const fn of(kinds: Kinds) -> Self {
        Self { repr: Repr::Value, kinds, class: None }
    }

    pub const fn instance(kinds: Kinds, class: Value) -> Self {
        Self { repr: Repr::Value, kinds, class: Some(class) }
    }

    const fn machine(repr: Repr) -> Self {
        Self { repr, kinds: Kinds::empty(), class: None }
    }

    pub fn is(self, kinds: Kinds) -> bool {
        self.kinds.within(kinds)
    }

    pub fn union(self, other: Self) -> Self {
        match (self == Self::EMPTY, other == Self::EMPTY) {
            (true, _) => other,
            (_, true) => self,
            _ => Self {
                kinds: self.kinds | other.kinds,
                class: self.class.filter(|_| self.class == other.class),
                ..self
            },
        }
    }

    /// What is known once a check for `newer` has passed too.
    pub fn refined(self, newer: Self) -> Self {
        if self.repr != Repr::Value {
            return self;
        }
        let kinds = self.kinds & newer.kinds;
        if kinds.is_empty() { Self::EMPTY } else { Self { kinds, class: newer.class.or(self.class), ..self } }
    }
}
