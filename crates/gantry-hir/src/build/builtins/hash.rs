//! Hash and Set.

use super::{Builder, Builtin, Call, builtin};
use crate::*;
use gantry_bytecode::{Core, Kinds, Opcode, Value};
use gantry_stats::ExitReason;

const HASH: Kinds = Kinds::HASH;
/// Keys that can be hashed and compared without running Ruby code.
const PLAIN_KEY: Kinds = Kinds::IDENTITY_KEY.union(Kinds::STRING);

pub(super) const ALL: &[Builtin] = &[
    builtin("Hash#length Hash#size", HASH, |b, call, _| b.length(Container::Hash, call)),
    builtin("Hash#empty?", HASH, |b, call, _| b.is_empty(Container::Hash, call)),
    builtin("Hash#[]", HASH, |b, call, args| {
        let &[key] = args else { return None };
        let has_plain_default = b.has_builtin(call.class()?, "Hash#default");
        if let Some(found) = b.fresh_value(call).filter(|_| has_plain_default) {
            return Some(found.unwrap_or_else(|| b.nil()));
        }
        let Some((found, is_absent)) = has_plain_default.then(|| b.look_up(call)).flatten() else {
            return b.call_like_interpreter(call, Opcode::Aref, Helper::HashGet, &[call.receiver, key]);
        };
        b.when(is_absent, |b| {
            let has_proc = b.has_flags(call.receiver, Field::Flags(Container::Hash), flag::HASH_HAS_DEFAULT_PROC);
            b.check(has_proc, false, ExitReason::Operand);
            let default = b.emit(Op::Load(Field::HashDefault), &[call.receiver]);
            b.give(call, default);
        });
        Some(b.emit(Op::Refine(Type::ANY), &[found]))
    }),
    builtin("Hash#key? Hash#include? Hash#member? Hash#has_key?", HASH, |b, call, args| {
        let (_, is_absent) = (args.len() == 1).then(|| b.look_up(call))??;
        let is_present = b.emit(Op::Not, &[is_absent]);
        Some(b.boolean(is_present))
    }),
    Builtin { takes_block: true, ..builtin("Hash#fetch", HASH, |b, call, args| b.fetch(call, args)) },
    builtin("Hash#[]=", HASH, |b, call, args| {
        let &[key, value] = args else { return None };
        if b.seen(call, 0).within(PLAIN_KEY) && b.uses_hash_shortcut(call, Opcode::Aset) {
            let hash = b.key_hash(key);
            let replaced = b.helper(Helper::HashReplace, &[call.receiver, key, hash, value]);
            let is_done = b.is_same(replaced, Value::TRUE);
            b.when(is_done, |b| b.give(call, value));
        }
        b.call_like_interpreter(call, Opcode::Aset, Helper::HashSet, &[call.receiver, key, value])
    }),
    builtin("Set#include? Set#member? Set#===", Kinds::OTHER, |b, call, args| {
        let &[key] = args else { return None };
        let hash = b.seen(call, 0).within(PLAIN_KEY).then(|| b.key_hash(key))?;
        let found = b.helper(Helper::SetIncludes, &[call.receiver, key, hash]);
        Some(b.expect_result(found, Kinds::BOOLEAN))
    }),
];

impl Builder<'_> {
    /// What a Hash that nothing has used yet holds for the first argument.
    fn fresh_value(&self, call: &Call) -> Option<Option<Val>> {
        let key = *call.arguments.positional.first().filter(|&&key| self.ty(key).is(Kinds::SYMBOL))?;
        let (key, pairs) = (self.f.as_const(key)?, self.fresh_pairs(call.receiver)?);
        Some(pairs.into_iter().find(|&(name, _)| name == key).map(|(_, value)| value))
    }

    /// Zero unless the key is constant.
    fn key_hash(&mut self, key: Val) -> Val {
        let hash = self.f.as_const(key).and_then(|key| self.vm.key_hash(key));
        self.word(hash.unwrap_or(0))
    }

    /// The value for the first argument, and whether there is none.
    fn look_up(&mut self, call: &Call) -> Option<(Val, Val)> {
        let key = *call.arguments.positional.first()?;
        let hash = self.seen(call, 0).within(PLAIN_KEY).then(|| self.key_hash(key))?;
        let found = self.helper(Helper::HashLookup, &[call.receiver, key, hash]);
        let is_undecided = self.is_same(found, Value(Helper::UNDECIDED));
        self.check(is_undecided, false, ExitReason::Operand);
        Some((found, self.is_same(found, Value::UNDEF)))
    }

    fn fetch(&mut self, call: &Call, args: &[Val]) -> Option<Val> {
        let has_block = self.f.as_integer(call.block) != Some(0);
        let default = match *args {
            [_] => None,
            [_, default] if !has_block => Some(default),
            _ => return None,
        };
        if let Some(found) = self.fresh_value(call).and_then(|found| found.or(default)) {
            return Some(found);
        }
        let (mut found, is_absent) = self.look_up(call)?;
        match default {
            Some(default) => found = self.emit(Op::Select, &[is_absent, default, found]),
            None => self.check(is_absent, false, ExitReason::Operand),
        }
        Some(self.emit(Op::Refine(Type::ANY), &[found]))
    }

    fn uses_hash_shortcut(&self, call: &Call, opcode: Opcode) -> bool {
        let is_plain = call.class() == Some(self.vm.core(Core::Hash)) && call.as_written.is_some();
        is_plain && self.insn().opcode == opcode && self.vm.operator_is_intact(self.insn(), Core::Hash)
    }

    /// The interpreter's shortcut for the operator pushes no frame either.
    fn call_like_interpreter(&mut self, call: &Call, opcode: Opcode, helper: Helper, args: &[Val]) -> Option<Val> {
        self.uses_hash_shortcut(call, opcode).then(|| self.count_total(gantry_stats::Total::BuiltinSends))?;
        Some(self.call_helper(call.pops, helper, args))
    }
}
