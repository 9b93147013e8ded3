//! What compiled code takes for granted, and discarding the code when that stops being true.

use crate::jit::jit;
use crate::version::Version;
use gantry_bytecode::{Id, Value};
use gantry_stats::Invalidation;
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Assumption {
    /// A lookup still finds this method entry.
    Method(Value),
    Constant(Id),
    /// No operator loses its shortcut in the interpreter.
    Operators,
    /// No instance of the class gains a singleton class.
    StableClass(Value),
    /// No Proc, binding or `eval` reaches the iseq's locals.
    EnvStays(Value),
    /// Made by all code: nothing is traced, and the number of Ractors stays one or several.
    World,
}

#[derive(Default)]
pub struct Assumptions {
    /// The dependent versions, by number.
    dependents: FxHashMap<Assumption, FxHashMap<u64, Rc<Version>>>,
    /// Classes that have broken `StableClass`. A stale address only costs some other class a check.
    unstable: FxHashSet<Value>,
}

impl Assumptions {
    pub fn add(&mut self, version: &Rc<Version>) {
        for &assumption in &version.assumptions {
            self.dependents.entry(assumption).or_default().insert(version.number, version.clone());
        }
    }

    pub fn remove(&mut self, version: &Version) {
        for assumption in &version.assumptions {
            if self
                .dependents
                .get_mut(assumption)
                .is_some_and(|all| all.remove(&version.number).is_some() && all.is_empty())
            {
                self.dependents.remove(assumption);
            }
        }
    }

    pub fn is_stable(&self, class: Value) -> bool {
        !self.unstable.contains(&class)
    }
}

fn discard(assumption: Assumption, cause: Invalidation) {
    let dependents = jit().assumptions.borrow_mut().dependents.remove(&assumption);
    dependents.into_iter().flat_map(FxHashMap::into_values).for_each(|version| version.invalidate(cause));
}

/// Those that can still run, or will once they are installed.
pub fn valid_versions() -> Vec<Rc<Version>> {
    let assumptions = jit().assumptions.borrow();
    let all = assumptions.dependents.get(&Assumption::World).into_iter().flat_map(FxHashMap::values);
    all.filter(|version| version.token.get() != Value::FALSE).cloned().collect()
}

pub fn end(assumption: Assumption) {
    let cause = match assumption {
        Assumption::Method(_) => Invalidation::Method,
        Assumption::Constant(_) => Invalidation::Constant,
        Assumption::Operators => Invalidation::Operator,
        Assumption::StableClass(_) => Invalidation::SingletonClass,
        Assumption::EnvStays(_) => Invalidation::EscapedEnvironment,
        Assumption::World => Invalidation::Tracing,
    };
    discard(assumption, cause);
}

pub fn end_all(cause: Invalidation) {
    discard(Assumption::World, cause);
}

/// An instance of `class` has gained a singleton class. If code relied on that not happening, no code will again.
pub fn destabilize(class: Value) {
    let was_relied_on = jit().assumptions.borrow().dependents.contains_key(&Assumption::StableClass(class));
    if was_relied_on {
        jit().assumptions.borrow_mut().unstable.insert(class);
        end(Assumption::StableClass(class));
    }
}
