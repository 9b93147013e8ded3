//! Global variables that only hold a value. For the main Ractor.

use crate::api::{self, Symbol};
use crate::raw::{read, write};
use gantry_bytecode::{Id, Value};

const VALUE: i32 = 8;
const GETTER: i32 = 16;
const SETTER: i32 = 24;
const TRACES: i32 = 48;

/// The VM's entry for a name, which it keeps for good. An `alias` gives it another variable.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Global(pub u64);

impl Global {
    pub fn find(name: Id) -> Option<Self> {
        Some(Self(api::rb_find_global_entry(name))).filter(|entry| entry.0 != 0)
    }

    /// `None` if the variable is unset or computed.
    #[inline]
    pub fn get(self) -> Option<Value> {
        let variable: u64 = read(self.0, 0);
        (read::<u64>(variable, GETTER) == Symbol::rb_gvar_val_getter.address()).then(|| read(variable, VALUE))
    }

    /// `None`, with nothing done, if a hook or a trace would run.
    #[inline]
    pub fn set(self, value: Value) -> Option<()> {
        let variable: u64 = read(self.0, 0);
        let is_plain = read::<u64>(variable, SETTER) == Symbol::rb_gvar_val_setter.address();
        (is_plain && read::<u64>(variable, TRACES) == 0).then(|| write(variable, VALUE, value))
    }
}
