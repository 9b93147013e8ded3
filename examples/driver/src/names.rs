//! Interned names, and the classes that they stand for.

use gantry_bytecode::{Id, Kinds, Value};
use std::cell::RefCell;

/// Toy objects have made-up addresses that nothing reads, so they are the same in every run.
const FIRST_CLASS: u64 = 0xc000;

#[derive(Default)]
pub struct Names(RefCell<Vec<String>>);

impl Names {
    pub fn intern(&self, name: &str) -> Id {
        let mut names = self.0.borrow_mut();
        let index = names.iter().position(|known| known == name).unwrap_or_else(|| {
            names.push(name.into());
            names.len() - 1
        });
        Id(index as u64)
    }

    pub fn text(&self, name: Id) -> String {
        self.0.borrow()[name.0 as usize].clone()
    }

    pub fn class(&self, name: &str) -> Value {
        Value(FIRST_CLASS + 8 * self.intern(name).0)
    }

    pub fn class_name(&self, class: Value) -> String {
        self.text(Id((class.0 - FIRST_CLASS) / 8))
    }

    /// The class of all values of `kind`, for the kinds that toy programs can make.
    pub fn class_of(&self, kind: Kinds) -> Option<Value> {
        Some(self.class(match kind {
            Kinds::FIXNUM => "Integer",
            Kinds::FLONUM => "Float",
            Kinds::NIL => "NilClass",
            Kinds::TRUE => "TrueClass",
            Kinds::FALSE => "FalseClass",
            Kinds::ARRAY => "Array",
            _ => return None,
        }))
    }
}
