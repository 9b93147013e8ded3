//! Struct and Data.

use super::{Builder, Builtin, Call, builtin};
use crate::build::ivars::Access;
use crate::build::keywords::Keywords;
use crate::*;
use gantry_bytecode::{Kinds, StructLayout, Value};
use std::collections::BTreeSet;

pub(super) const ALL: &[Builtin] = &[
    Builtin {
        takes_keywords: true,
        ..builtin("Struct#initialize", Kinds::OTHER, |b, call, _| {
            let op @ Op::NewStruct { class, .. } = b.fresh_insn(call.receiver)?.op else { return None };
            let layout = b.vm.struct_layout(class)?;
            let words = b.bind_members(call, &layout)?;
            words
                .iter()
                .all(|&word| b.f.origin(word) != b.f.origin(call.receiver))
                .then(|| b.reallocate(call.receiver, op, &words))?;
            Some(b.nil())
        })
    },
    Builtin {
        takes_keywords: true,
        ..builtin("Data.new", Kinds::MODULE, |b, call, args| {
            let class =
                b.vm.class_info(call.class()?).attached.filter(|&class| b.has_builtin(class, "Data#initialize"))?;
            let layout = b.vm.struct_layout(class)?;
            let named = if let Keywords::Named(pairs) = &call.arguments.keywords { pairs.len() } else { 0 };
            let words = (args.len() + named == layout.members.len()).then(|| b.bind_members(call, &layout))??;
            Some(b.allocate(Op::NewStruct { class, flags: layout.flags }, &words))
        })
    },
    Builtin {
        takes_keywords: true,
        ..builtin("Data#with", Kinds::OTHER, |b, call, args| {
            let class = call.class().filter(|&class| args.is_empty() && b.has_builtin(class, "Data#initialize"))?;
            let (layout, Keywords::Named(named)) = (b.vm.struct_layout(class)?, &call.arguments.keywords) else {
                return None;
            };
            let changes: Vec<_> =
                named.iter().map(|&(name, value)| layout.position(name).zip(Some(value))).collect::<Option<_>>()?;
            let mut members = (!changes.is_empty()).then(|| b.read_members(call.receiver, &layout))?;
            changes.into_iter().for_each(|(index, value)| members[index] = value);
            let words = b.struct_words(&layout, members);
            Some(b.allocate(Op::NewStruct { class, flags: layout.flags }, &words))
        })
    },
    builtin("Struct#to_a Struct#values Struct#deconstruct Data#deconstruct", Kinds::OTHER, |b, call, args| {
        let layout = args.is_empty().then(|| b.vm.struct_layout(call.class()?))??;
        let members = b.read_members(call.receiver, &layout);
        Some(b.new_array(&members))
    }),
    builtin("Struct#deconstruct_keys Data#deconstruct_keys", Kinds::OTHER, |b, call, args| {
        let (layout, &[keys]) = (b.vm.struct_layout(call.class()?)?, args) else { return None };
        let names: Vec<Value> =
            b.fresh_elements(keys)?.into_iter().map(|key| b.f.as_const(key)).collect::<Option<_>>()?;
        let indices: Vec<usize> = names.iter().map(|&name| layout.position(name)).collect::<Option<_>>()?;
        (BTreeSet::from_iter(&indices).len() == indices.len()).then_some(())?;
        let read = |(name, index)| (name, b.access_member(call.receiver, index as u32, Access::Read));
        let pairs: Vec<_> = names.into_iter().zip(indices).map(read).collect();
        Some(b.allocate_hash(&pairs, false))
    }),
    builtin("Struct#[]", Kinds::OTHER, |b, call, args| {
        let (layout, &[key]) = (b.vm.struct_layout(call.class()?)?, args) else { return None };
        let key = b.f.as_const(key)?;
        let index = key.as_fixnum().map_or(layout.position(key), |index| index.try_into().ok())?;
        (index < layout.members.len()).then(|| b.access_member(call.receiver, index as u32, Access::Read))
    }),
];

impl Builder<'_> {
    fn read_members(&mut self, object: Val, layout: &StructLayout) -> Vec<Val> {
        (0..layout.members.len() as u32).map(|index| self.access_member(object, index, Access::Read)).collect()
    }

    /// The words of an instance with these members, and nil for the others.
    fn struct_words(&mut self, layout: &StructLayout, mut members: Vec<Val>) -> Vec<Val> {
        members.resize(layout.members.len(), self.nil());
        members.resize(layout.words, self.constant(Value::FALSE));
        members
    }

    fn bind_members(&mut self, call: &Call, layout: &StructLayout) -> Option<Vec<Val>> {
        let (positional, Keywords::Named(named)) = (&call.arguments.positional, &call.arguments.keywords) else {
            return None;
        };
        if named.is_empty() {
            let fits = positional.len() <= layout.members.len() && layout.takes_keywords != Some(true);
            return fits.then(|| self.struct_words(layout, positional.clone()));
        }
        let mut words = (positional.is_empty() && layout.takes_keywords != Some(false))
            .then(|| self.struct_words(layout, Vec::new()))?;
        for &(name, value) in named {
            words[layout.position(name)?] = value;
        }
        Some(words)
    }

    /// Data is not allocated this way, as it is frozen only once it is filled.
    pub(in crate::build) fn allocate_struct(&mut self, class: Value) -> Option<Val> {
        let layout = self.vm.struct_layout(class).filter(|layout| layout.flags & flag::FROZEN as u64 == 0)?;
        let words = self.struct_words(&layout, Vec::new());
        Some(self.allocate(Op::NewStruct { class, flags: layout.flags }, &words))
    }

    pub(in crate::build) fn access_member(&mut self, object: Val, index: u32, access: Access) -> Val {
        if let Some(&Insn { op: op @ Op::NewStruct { flags, .. }, ref args, .. }) = self.fresh_insn(object) {
            let mut words = args.to_vec();
            match access {
                Access::Write(value)
                    if flags & flag::FROZEN as u64 == 0 && self.f.origin(value) != self.f.origin(object) =>
                {
                    words[index as usize] = value;
                    self.reallocate(object, op, &words);
                    return value;
                }
                Access::Write(_) => {}
                _ => return words[index as usize],
            }
        }
        if access != Access::Read {
            self.expect_unfrozen(object);
        }
        let storage = self.emit(Op::Storage(Container::Struct), &[object]);
        self.access_word(object, storage, Field::Member(index), access)
    }
}
