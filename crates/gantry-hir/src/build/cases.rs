//! Polymorphic case splitting, shared by sends, yields and instance variables.

use super::Builder;
use crate::*;
use gantry_bytecode::{Core, Distribution, Kinds, MAX_CASES, Value};
use gantry_stats::ExitReason;

/// The alternatives that get their own code, most frequent first.
pub(super) struct Cases<T> {
    pub list: Vec<T>,
    /// Others have been seen too.
    pub is_incomplete: bool,
}

impl<T> Cases<T> {
    pub fn only(case: T) -> Self {
        Self { list: vec![case], is_incomplete: false }
    }

    pub fn none() -> Self {
        Self { list: Vec::new(), is_incomplete: true }
    }

    /// Of too many alternatives, keeps only those that are frequent enough to pay for their test.
    pub fn from_profile<S: Copy + PartialEq>(samples: &Distribution<S>, key: impl Fn(S) -> Option<T>) -> Self
    where
        T: PartialEq,
    {
        let mut ranking = samples.ranked(key);
        let is_incomplete = samples.dropped > 0 || ranking.len() > MAX_CASES || ranking.is_empty();
        if is_incomplete {
            let total: u64 =
                ranking.iter().map(|&(_, count)| u64::from(count)).sum::<u64>() + u64::from(samples.dropped);
            ranking.retain(|&(_, count)| u64::from(count) * 10 >= total);
            ranking.truncate(MAX_CASES);
        }
        Self { list: ranking.into_iter().map(|(case, _)| case).collect(), is_incomplete }
    }

    /// Gathers the cases with equal keys. Cases without a key stay alone.
    pub fn merged<K: PartialEq>(self, key: impl Fn(&T) -> Option<K>) -> Cases<Vec<T>> {
        let mut groups: Vec<Vec<T>> = Vec::new();
        for case in self.list {
            match groups.iter_mut().find(|group| key(&case).is_some_and(|own| Some(own) == key(&group[0]))) {
                Some(group) => group.push(case),
                None => groups.push(vec![case]),
            }
        }
        Cases { list: groups, is_incomplete: self.is_incomplete }
    }

    pub fn map<U>(self, convert: impl FnMut(T) -> U) -> Cases<U> {
        Cases { list: self.list.into_iter().map(convert).collect(), is_incomplete: self.is_incomplete }
    }
}

/// A class, with the kinds of its instances that one piece of code serves. Integer has two such cases.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct ClassCase {
    pub class: Value,
    pub kinds: Kinds,
}

/// What a miss does when the profile shows no other case.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Miss {
    /// Exits, so that the code after the join keeps what it knows about types and memory.
    Exits,
    /// With several cases, takes the generic form.
    Defers,
}

impl Builder<'_> {
    /// Runs `arm` for each case, where its `test` holds. The test also gives the type that it proves of `subject`.
    pub(super) fn split<T>(
        &mut self,
        subject: Val,
        cases: Cases<T>,
        (reason, miss): (ExitReason, Miss),
        test: impl Fn(&mut Self, &T) -> (Val, Type),
        mut arm: impl FnMut(&mut Self, &T),
    ) {
        let guards_last = !cases.is_incomplete && (cases.list.len() == 1 || miss == Miss::Exits);
        for (index, case) in cases.list.iter().enumerate() {
            let (matches, ty) = test(self, case);
            if guards_last && index + 1 == cases.list.len() && self.f.as_bool(matches) != Some(false) {
                self.check_type(matches, reason, subject, ty);
                return arm(self, case);
            }
            let is_certain = self.f.as_bool(matches).is_some();
            let goes_on = self.when(matches, |b| {
                if !is_certain {
                    let refined = b.emit(Op::Refine(ty), &[subject]);
                    b.adopt(refined);
                }
                arm(b, case);
            });
            if !goes_on {
                return;
            }
        }
        if !cases.is_incomplete {
            let rare = self.new_block(true);
            self.terminate(Op::Jump, &[], &[rare]);
            self.block = rare;
        }
        self.defer();
    }

    /// The class of `value`, if its type tells. It may need a check all the same.
    pub(super) fn known_class(&self, value: Val) -> Option<ClassCase> {
        let ty = self.ty(value);
        let fixed = self.class_of_kinds(ty.kinds).filter(|case| case.kinds.within(Kinds::FIXED_CLASS));
        fixed.or(ty.class.map(|class| ClassCase { class, kinds: ty.kinds }))
    }

    /// The class that values of these kinds have; for a String, the one that most have.
    pub(super) fn class_of_kinds(&self, seen: Kinds) -> Option<ClassCase> {
        let classes = [
            (Kinds::FIXNUM, Core::Integer),
            (Kinds::FLOAT, Core::Float),
            (Kinds::SYMBOL, Core::Symbol),
            (Kinds::NIL, Core::NilClass),
            (Kinds::TRUE, Core::TrueClass),
            (Kinds::FALSE, Core::FalseClass),
            (Kinds::BIGNUM, Core::Integer),
            (Kinds::STRING, Core::String),
        ];
        let (kinds, class) = classes.into_iter().find(|&(kinds, _)| seen.within(kinds))?;
        Some(ClassCase { class: self.vm.core(class), kinds })
    }

    /// The class of `value`, if it needs no check.
    pub(super) fn certain_class(&self, value: Val) -> Option<Value> {
        let known = self.known_class(value)?;
        let is_certain = known.kinds.within(Kinds::FIXED_CLASS) || self.fresh_insn(value).is_some();
        (is_certain || self.vm.class_is_stable(known.class)).then_some(known.class)
    }

    /// The classes that the receiver of the current instruction may have.
    pub(super) fn receiver_classes(&self, receiver: Val) -> Cases<ClassCase> {
        if self.certain_class(receiver).is_some() {
            return self.known_class(receiver).map_or(Cases::none(), Cases::only);
        }
        let possible = self.ty(receiver).kinds;
        let Some(profile) = self.site_profile() else {
            return self.known_class(receiver).map_or(Cases::none(), Cases::only);
        };
        Cases::from_profile(&profile.receivers, |seen| {
            Some(ClassCase { class: seen.class, kinds: seen.kind.widened() })
                .filter(|case| case.kinds.intersects(possible))
        })
    }

    pub(super) fn has_class(&mut self, value: Val, case: ClassCase) -> (Val, Type) {
        if case.kinds.within(Kinds::FIXED_CLASS) {
            return (self.is_kind(value, case.kinds), Type::of(case.kinds));
        }
        let ty = Type::instance(case.kinds, case.class);
        self.vm.embed(case.class);
        if let Some(class) = self.certain_class(value) {
            return (self.f.boolean(class == case.class), ty);
        }
        let is_stable = self.vm.class_is_stable(case.class);
        (self.emit(Op::HasClass { class: case.class, is_stable }, &[value]), ty)
    }

    pub(super) fn has_any_class(&mut self, value: Val, cases: impl Iterator<Item = ClassCase>) -> (Val, Type) {
        let (tests, types): (Vec<_>, Vec<_>) = cases.map(|case| self.has_class(value, case)).unzip();
        (self.any_of(tests), types.into_iter().fold(Type::EMPTY, Type::union))
    }
}
