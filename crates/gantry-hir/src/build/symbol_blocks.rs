//! Iterators whose block is a Symbol, as in `map(&:name)`. The twin's `yield` becomes a send to the element.

use super::Builder;
use super::cases::ClassCase;
use super::sends::Call;
use crate::Val;
use gantry_bytecode::{CallFlags, Id, MethodBody, Value, Visibility};
use gantry_stats::YieldHandler;

/// Public core methods that need no argument and use `$_`, `$~` or the lexical scope of the nearest Ruby frame. That
/// would be the twin's.
const USING_CALLER: &[&str] =
    &["gets", "readline", "print", "~", "last_match", "nesting", "constants", "used_modules", "used_refinements"];
/// With an argument there are too many of those to list.
const OPERATORS: &[&str] = &["+", "-", "*", "/", "&", "|", "^"];
const YIELDING_TWO: &[&str] = &["inject", "reduce", "each_with_index", "each_with_object"];

impl Builder<'_> {
    /// The method that `handler` names, if it is known to be a Symbol.
    pub(super) fn symbol_block(&self, handler: Val) -> Option<Id> {
        Some(self.vm.symbol_name(Value(self.f.as_integer(handler)? as u64).non_null()?))
    }

    pub(super) fn can_yield_to_symbol(&self, call: &Call) -> bool {
        let (Some(name), Some(class), Some(method)) = (self.symbol_block(call.block), call.class(), call.method) else {
            return false;
        };
        let is_among = |names: &[&str], name: Id| names.iter().any(|other| self.vm.intern(other) == name);
        let ignores_caller = if is_among(YIELDING_TWO, method.original_name) {
            is_among(OPERATORS, name)
        } else {
            !is_among(USING_CALLER, name)
        };
        let is_profiled = !self.is_in_twin() && self.site_profile().is_some_and(|site| site.elements.is_some());
        // C lets a protected method through if the collection has it too, and `yield` does not.
        is_profiled && ignores_caller && self.vm.find_method(class, name, None).visibility != Visibility::Protected
    }

    pub(super) fn yield_to_symbol(&mut self, call: &Call, name: Id) {
        self.count_total(YieldHandler::Symbol);
        let mut call = Call { flags: CallFlags::empty(), as_written: None, ..call.clone() };
        call.receiver = call.arguments.positional.remove(0);
        // An alias may stand for any C method, so it takes the generic form, which hides the twin.
        let mut classes = self.receiver_classes(call.receiver);
        let is_alias = |case: &mut ClassCase| {
            let method = self.vm.find_method(case.class, name, None);
            let is_c = matches!(method.body, MethodBody::C { .. } | MethodBody::Send);
            is_c && method.builtin.is_none() && method.original_name != name
        };
        classes.is_incomplete |= classes.list.extract_if(.., is_alias).count() > 0;
        self.send_to_classes(&call, name, classes);
    }
}
