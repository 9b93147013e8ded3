//! Hash and Set.

use super::{Builder, Builtin, Call, builtin};
use crate::*;
use gantry_bytecode::{Core, Kinds, Value};
use gantry_stats::ExitReason;

const HASH: Kinds = Kinds::HASH;
/// Keys that can be hashed and compared without running Ruby code.
const PLAIN_KEY: Kinds = Kinds::IDENTITY_KEY.union(Kinds::STRING);
const MAX_TRACKED_PAIRS: usize = 8;

pub(super) const ALL: &[Builtin] = &[
    builtin("Hash#length Hash#size", HASH, |b, call, _| b.length(Container::Hash, call)),
    builtin("Hash#empty?", HASH, |b, call, _| b.is_empty(Container::Hash, call)),
    builtin("Hash#[]", HASH, |b, call, args| {
        (args.len() == 1 && b.has_builtin(call.class()?, "Hash#default")).then_some(())?;
        if let Some(found) = b.fresh_value(call) {
            return Some(found.unwrap_or_else(|| b.nil()));
        }
        let (found, is_absent) = b.look_up_argument(call);
        let has_proc = b.has_flags(call.receiver, Field::Flags(Container::Hash), flag::HASH_HAS_DEFAULT_PROC);
        let never = b.f.boolean(false);
        let needs_proc = b.emit(Op::Select, &[is_absent, has_proc, never]);
        b.check(needs_proc, false, ExitReason::Operand);
        let default = b.emit(Op::Load(Field::HashDefault), &[call.receiver]);
        Some(b.found_or(found, is_absent, default))
    }),
    builtin("Hash#key? Hash#include? Hash#member? Hash#has_key?", HASH, |b, call, args| {
        if let Some(found) = (args.len() == 1).then(|| b.fresh_value(call))? {
            return Some(b.constant(Value::boolean(found.is_some())));
        }
        let (_, is_absent) = b.look_up_argument(call);
        let is_present = b.emit(Op::Not, &[is_absent]);
        Some(b.boolean(is_present))
    }),
    Builtin { takes_block: true, ..builtin("Hash#fetch", HASH, |b, call, args| b.fetch(call, args)) },
    builtin("Hash#[]= Hash#store", HASH, |b, call, args| {
        let &[key, value] = args else { return None };
        if b.store_in_fresh_hash(call, value).is_none() {
            let code = b.argument_hash(call, key);
            let stored = b.helper(Helper::HashStore, &[call.receiver, key, code, value]);
            b.expect_keyed_result(call, stored);
        }
        Some(value)
    }),
    builtin("Hash#delete", HASH, |b, call, args| {
        let key = (args.len() == 1).then(|| b.read_only(args[0]))?;
        let code = b.argument_hash(call, key);
        let removed = b.helper(Helper::HashDelete, &[call.receiver, key, code]);
        Some(b.defer_if_declined(removed, Kinds::ANY))
    }),
    builtin("Hash#merge", HASH, |b, call, _| {
        let other = (call.class()? == b.vm.core(Core::Hash)).then(|| b.only_argument(call, HASH))??;
        let merged = b.allocate_with(Helper::HashMerge, &[call.receiver, other], Core::Hash);
        Some(b.expect_result(merged, HASH))
    }),
    builtin("Hash#merge! Hash#update", HASH, |b, call, _| {
        let other = b.only_argument(call, HASH)?;
        let updated = b.helper(Helper::HashUpdate, &[call.receiver, other]);
        b.defer_if_declined(updated, HASH);
        Some(call.receiver)
    }),
    builtin("Hash#keys Hash#values", HASH, |b, call, _| b.leaf(call, Kinds::ARRAY, false)),
    builtin("Hash#freeze", HASH, |b, call, _| b.leaf(call, HASH, true).map(|_| call.receiver)),
    builtin("Hash#to_h", HASH, |b, call, _| b.plain_receiver(call, Core::Hash)),
    builtin("Set#include? Set#member? Set#===", Kinds::OTHER, |b, call, args| {
        let key = (args.len() == 1).then(|| b.read_only(args[0]))?;
        let code = b.argument_hash(call, key);
        let found = b.helper(Helper::SetIncludes, &[call.receiver, key, code]);
        let found = b.expect_keyed_result(call, found);
        Some(b.emit(Op::Refine(Type::of(Kinds::BOOLEAN)), &[found]))
    }),
    builtin("Set#add Set#<<", Kinds::OTHER, |b, call, _| b.add_to_set(call).map(|_| call.receiver)),
    builtin("Set#add?", Kinds::OTHER, |b, call, _| b.add_to_set(call)),
];

impl Builder<'_> {
    fn add_to_set(&mut self, call: &Call) -> Option<Val> {
        let &[key] = &call.arguments.positional[..] else { return None };
        let code = self.argument_hash(call, key);
        let added = self.helper(Helper::SetAdd, &[call.receiver, key, code]);
        Some(self.defer_if_declined(added, Kinds::OTHER | Kinds::NIL))
    }

    /// The first argument, if it is a constant Symbol, and the pairs of a Hash that nothing has used yet.
    fn fresh_access(&self, call: &Call) -> Option<(Value, Vec<(Value, Val)>)> {
        let key = *call.arguments.positional.first().filter(|&&key| self.ty(key).is(Kinds::SYMBOL))?;
        self.f.as_const(key).zip(self.fresh_pairs(call.receiver))
    }

    fn fresh_value(&self, call: &Call) -> Option<Option<Val>> {
        let (key, pairs) = self.fresh_access(call)?;
        Some(pairs.into_iter().find(|&(name, _)| name == key).map(|(_, value)| value))
    }

    fn store_in_fresh_hash(&mut self, call: &Call, value: Val) -> Option<Val> {
        let (key, mut pairs) = self.fresh_access(call)?;
        let Op::NewHash { is_marked, .. } = self.f.definition(call.receiver).op else { return None };
        match pairs.iter_mut().find(|(name, _)| *name == key) {
            Some(pair) => pair.1 = value,
            None => pairs.push((key, value)),
        }
        (pairs.len() <= MAX_TRACKED_PAIRS && self.f.origin(value) != self.f.origin(call.receiver)).then_some(())?;
        let (op, contents) = self.hash_allocation(&pairs, is_marked);
        Some(self.reallocate(call.receiver, op, &contents))
    }

    /// Zero unless the key is constant.
    fn key_hash(&mut self, key: Val) -> Val {
        let hash = self.f.as_const(key).and_then(|key| self.vm.key_hash(key));
        self.word(hash.unwrap_or(0))
    }

    /// Like `key_hash`, and also for an Array of plain parts.
    fn argument_hash(&mut self, call: &Call, key: Val) -> Val {
        let is_intact = |name| self.has_builtin(self.vm.core(Core::Array), name);
        let is_tuple = self.seen(call, 0) == Kinds::ARRAY && is_intact("Array#hash") && is_intact("Array#eql?");
        if is_tuple { self.helper(Helper::TupleCode, &[key]) } else { self.key_hash(key) }
    }

    /// Other keys than plain ones only get an answer from a table that compares by identity.
    fn expect_keyed_result(&mut self, call: &Call, result: Val) -> Val {
        if self.seen(call, 0).within(PLAIN_KEY) {
            return self.expect_result(result, Kinds::ANY);
        }
        self.defer_if_declined(result, Kinds::ANY)
    }

    fn look_up_argument(&mut self, call: &Call) -> (Val, Val) {
        let key = self.read_only(call.arguments.positional[0]);
        let code = self.argument_hash(call, key);
        self.look_up_as(call.receiver, key, code, self.seen(call, 0).within(PLAIN_KEY))
    }

    /// The value for a plain key, and whether there is none.
    pub(in crate::build) fn look_up(&mut self, hash: Val, key: Val) -> (Val, Val) {
        let code = self.key_hash(key);
        self.look_up_as(hash, key, code, true)
    }

    fn look_up_as(&mut self, hash: Val, key: Val, code: Val, is_plain: bool) -> (Val, Val) {
        let found = self.helper(Helper::HashLookup, &[hash, key, code]);
        let is_undecided = self.is_same(found, Value(Helper::UNDECIDED));
        if is_plain {
            self.check(is_undecided, false, ExitReason::Operand);
        } else {
            self.defer_unless(is_undecided, false, is_undecided, Type::BOOL);
        }
        (found, self.is_same(found, Value::UNDEF))
    }

    fn found_or(&mut self, found: Val, is_absent: Val, default: Val) -> Val {
        let value = self.emit(Op::Select, &[is_absent, default, found]);
        self.emit(Op::Refine(Type::ANY), &[value])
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
        let (found, is_absent) = self.look_up_argument(call);
        if let Some(default) = default {
            return Some(self.found_or(found, is_absent, default));
        }
        if has_block {
            self.when(is_absent, |b| b.yield_in_twin(call, args[0]));
        } else {
            self.check(is_absent, false, ExitReason::Operand);
        }
        Some(self.emit(Op::Refine(Type::ANY), &[found]))
    }
}
