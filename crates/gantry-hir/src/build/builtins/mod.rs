//! Core methods that compile to inline code or a frameless helper, each described once.
//!
//! A description checks what it needs and gives the result. It may decline with `None` as long as it has had no
//! effect, and the method is then called as usual. One that branches ends its paths itself.

mod array;
mod float;
mod hash;
mod integer;
mod iterators;
mod numeric;
mod object;
mod string;
mod structs;

use super::Builder;
use super::sends::Call;
use crate::*;
use gantry_bytecode::{CallFlags, Core, Kinds, Method, MethodBody};
use gantry_options::Pass;
use std::sync::LazyLock;

type Emit = fn(&mut Builder<'_>, &Call, &[Val]) -> Option<Val>;

#[derive(Clone, Copy)]
struct Builtin {
    /// `Owner#name` or `Owner.name`, several separated by spaces if they behave alike.
    names: &'static str,
    receiver: Kinds,
    takes_block: bool,
    takes_keywords: bool,
    emit: Emit,
}

const fn builtin(names: &'static str, receiver: Kinds, emit: Emit) -> Builtin {
    Builtin { names, receiver, takes_block: false, takes_keywords: false, emit }
}

/// Methods that other descriptions only need to recognize.
const RECOGNIZED: &[Builtin] = &[builtin(
    "Enumerator#each Integer#times Float#<=> Data#initialize Array#initialize Array#initialize_copy Array#hash \
     Array#eql? String#initialize Hash#default Hash#initialize_copy Symbol#to_proc BasicObject#method_missing \
     Kernel#respond_to_missing? Kernel#initialize_dup Kernel#initialize_copy",
    Kinds::ANY,
    |_, _, _| None,
)];

static TABLE: LazyLock<Vec<(&str, Builtin)>> = LazyLock::new(|| {
    let all = [
        integer::ALL,
        float::ALL,
        array::ALL,
        hash::ALL,
        string::ALL,
        object::ALL,
        structs::ALL,
        iterators::ALL,
        RECOGNIZED,
    ];
    all.into_iter().flatten().flat_map(|builtin| builtin.names.split(' ').map(|name| (name, *builtin))).collect()
});

/// The methods that `Method::builtin` indexes.
pub fn builtin_names() -> impl Iterator<Item = &'static str> {
    TABLE.iter().map(|&(name, _)| name)
}

impl Builder<'_> {
    pub(super) fn is_builtin(&self, method: Method, name: &str) -> bool {
        method.builtin.is_some_and(|index| TABLE[usize::from(index)].0 == name)
    }

    /// Whether instances of `class` still have the core library's `Owner#name`.
    pub(super) fn has_builtin(&self, class: gantry_bytecode::Value, qualified: &str) -> bool {
        let (_, name) = qualified.split_once('#').expect("an instance method");
        self.is_builtin(self.vm.find_method(class, self.vm.intern(name), None), qualified)
    }

    /// Ends the path and returns true, unless the description declines.
    pub(super) fn call_builtin(&mut self, call: &Call, method: Method) -> bool {
        let Some((_, builtin)) = method.builtin.map(|index| TABLE[usize::from(index)]) else { return false };
        let has_block = self.f.as_integer(call.block) != Some(0);
        let applies = self.ty(call.receiver).is(builtin.receiver)
            && (builtin.takes_keywords || call.arguments.keywords.is_empty());
        if !applies || has_block && !builtin.takes_block || !self.runs(Pass::Builtins) {
            return false;
        }
        let call = Call { method: Some(method), ..call.clone() };
        let Some(result) = (builtin.emit)(self, &call, &call.arguments.positional) else { return false };
        if self.is_running() {
            self.give(&call, result);
        }
        true
    }

    /// Ends the path with `result`.
    fn give(&mut self, call: &Call, result: Val) {
        let result = if call.is_negated { self.negate(result) } else { result };
        self.finish_builtin(call.pops, result);
    }

    /// Calls the method's own C function without a frame. It takes no arguments and gives one of `kinds`.
    fn leaf(&mut self, call: &Call, kinds: Kinds, mutates: bool) -> Option<Val> {
        let MethodBody::C { function, arity: 0 } = call.method?.body else { return None };
        call.arguments.positional.is_empty().then(|| self.before_allocating())?;
        let result = self.emit(Op::CallLeaf { function, mutates }, &[call.receiver]);
        self.f.insns[result].ty = Type::of(kinds);
        Some(result)
    }

    /// The receiver, if the method takes no arguments and is called on an instance of exactly `class`.
    fn plain_receiver(&self, call: &Call, class: Core) -> Option<Val> {
        (call.arguments.positional.is_empty() && call.class() == Some(self.vm.core(class))).then_some(call.receiver)
    }

    fn negate(&mut self, value: Val) -> Val {
        let is_falsy = self.is_kind(value, Kinds::FALSY);
        self.boolean(is_falsy)
    }

    fn boolean(&mut self, truth: Val) -> Val {
        self.emit(Op::BoxBool, &[truth])
    }

    /// The kinds that an argument is likely to have.
    fn seen(&self, call: &Call, index: usize) -> Kinds {
        let possible = self.ty(call.arguments.positional[index]).kinds;
        let profile = self.site_profile().filter(|_| !call.flags.intersects(CallFlags::SPLAT | CallFlags::FORWARDING));
        let profiled = profile.and_then(|profile| profile.arguments.get(index + call.shifted).copied());
        profiled.map(|kinds| kinds.widened() & possible).filter(|kinds| !kinds.is_empty()).unwrap_or(possible)
    }

    /// An argument, checked to be of `kinds`, if it is likely to be.
    fn argument(&mut self, call: &Call, index: usize, kinds: Kinds) -> Option<Val> {
        let value = *call.arguments.positional.get(index)?;
        self.seen(call, index).within(kinds).then(|| self.expect_kinds(value, kinds))?;
        Some(value)
    }

    fn only_argument(&mut self, call: &Call, kinds: Kinds) -> Option<Val> {
        (call.arguments.positional.len() == 1).then(|| self.argument(call, 0, kinds))?
    }

    /// A fixnum argument, untagged.
    fn index_argument(&mut self, call: &Call, index: usize) -> Option<Val> {
        self.argument(call, index, Kinds::FIXNUM).map(|value| self.emit(Op::Untag, &[value]))
    }

    fn length(&mut self, container: Container, call: &Call) -> Option<Val> {
        call.arguments.positional.is_empty().then(|| self.tagged_length(container, call.receiver))
    }

    pub(super) fn tagged_length(&mut self, container: Container, object: Val) -> Val {
        let length = self.length_of(container, object);
        self.emit(Op::Tag, &[length])
    }

    fn length_of(&mut self, container: Container, object: Val) -> Val {
        match self.fresh_elements(object) {
            Some(elements) => self.word(elements.len() as u64),
            None => self.emit(Op::Length(container), &[object]),
        }
    }

    fn is_empty(&mut self, container: Container, call: &Call) -> Option<Val> {
        let length = call.arguments.positional.is_empty().then(|| self.length_of(container, call.receiver))?;
        let is_empty = self.compare_word(Cond::Eq, length, 0);
        Some(self.boolean(is_empty))
    }

    fn identical(&mut self, call: &Call, args: &[Val]) -> Option<Val> {
        let &[other] = args else { return None };
        let is_same = self.compare(Cond::Eq, call.receiver, other);
        Some(self.boolean(is_same))
    }
}
