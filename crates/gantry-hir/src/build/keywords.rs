//! The keyword part of the argument binder.

use super::Builder;
use super::cases::{Cases, ClassCase, Miss};
use crate::*;
use gantry_bytecode::{Core, Detail, KeywordParams, Kinds, Params, Value};
use gantry_stats::{ArgumentFeature, ExitReason, SendFallback};

/// With more keywords the VM records the computed defaults in a Hash.
const MAX_KEYWORDS: usize = 31;

#[derive(Clone)]
pub(super) enum Keywords {
    Named(Vec<(Value, Val)>),
    /// An empty splat, which differs from no keywords in that some blocks then take a lone Array whole, and in that a
    /// rest parameter copies the Hash, if one that may have a default is given.
    EmptySplat(Option<Val>),
    /// A Hash that is not empty. Unless it `is_own`, the callee must get a copy.
    Splat {
        hash: Val,
        is_own: bool,
    },
}

impl Default for Keywords {
    fn default() -> Self {
        Self::Named(Vec::new())
    }
}

impl Keywords {
    pub fn is_empty(&self) -> bool {
        match self {
            Self::Named(pairs) => pairs.is_empty(),
            Self::EmptySplat(_) => true,
            Self::Splat { .. } => false,
        }
    }
}

fn emptiness(detail: Detail) -> Option<bool> {
    if let Detail::KeywordSplatIsEmpty(is_empty) = detail { Some(is_empty) } else { None }
}

impl Builder<'_> {
    pub(super) fn has_seen_keyword_splat(&self) -> bool {
        self.site_profile().is_some_and(|profile| profile.details.iter().any(|(detail, _)| emptiness(detail).is_some()))
    }

    /// Runs `then` for what `**hash` passes: nothing, or something. `then` ends its path.
    pub(super) fn spread_keywords(&mut self, hash: Val, is_own: bool, then: &dyn Fn(&mut Self, Keywords)) {
        let are_symbols =
            |pairs: &Vec<(Value, Val)>| pairs.iter().all(|&(key, _)| self.vm.embed(key).0.within(Kinds::SYMBOL));
        if let Some(pairs) = self.fresh_pairs(hash).filter(are_symbols) {
            return then(self, if pairs.is_empty() { Keywords::EmptySplat(None) } else { Keywords::Named(pairs) });
        }
        if self.ty(hash).is(Kinds::NIL) {
            return then(self, Keywords::EmptySplat(None));
        }
        self.scope_mut().fallback = Some((SendFallback::Arguments, Some(ArgumentFeature::KeywordSplat.into())));
        let cases = self.site_profile().map_or(Cases { list: vec![true, false], is_incomplete: false }, |profile| {
            Cases::from_profile(&profile.details, emptiness)
        });
        let (is_hash, ty) = self.has_class(hash, ClassCase { class: self.vm.core(Core::Hash), kinds: Kinds::HASH });
        self.check_type(is_hash, ExitReason::GuardType, hash, ty);
        let size = self.emit(Op::Length(Container::Hash), &[hash]);
        let test = |b: &mut Self, &is_empty: &bool| {
            (b.compare_word(if is_empty { Cond::Eq } else { Cond::Ne }, size, 0), Type::ANY)
        };
        self.split(hash, cases, (ExitReason::SplatShape, Miss::Exits), test, |b, &is_empty| {
            then(b, if is_empty { Keywords::EmptySplat(Some(hash)) } else { Keywords::Splat { hash, is_own } });
        });
    }

    /// A Hash of the keywords that the callee may keep.
    pub(super) fn keyword_hash(&mut self, keywords: &Keywords, is_marked: bool) -> Val {
        let hash = match *keywords {
            Keywords::Named(ref pairs) => return self.allocate_hash(pairs, is_marked),
            Keywords::EmptySplat(_) => return self.allocate_hash(&[], is_marked),
            Keywords::Splat { hash, is_own: true } if !is_marked => hash,
            Keywords::Splat { hash, .. } => self.hash_without(hash, &[]),
        };
        if is_marked { self.helper(Helper::HashMark, &[hash]) } else { hash }
    }

    fn hash_without(&mut self, hash: Val, names: &[Value]) -> Val {
        self.before_allocating();
        let names: Vec<Val> = names.iter().map(|&name| self.constant(name)).collect();
        let args = [hash, self.word(names.len() as u64), self.emit(Op::Buffer, &names)];
        self.allocate_with(Helper::HashWithout, &args, Core::Hash)
    }

    pub(super) fn bind_keywords(
        &mut self,
        params: &Params,
        mut given: Keywords,
        locals: &mut [Val],
    ) -> Result<(), ArgumentFeature> {
        if let (&Keywords::EmptySplat(Some(hash)), Some(_)) = (&given, params.keyword_rest) {
            self.expect_like_new_hash(hash);
        }
        match (&params.keywords, &mut given) {
            (None, _) => {}
            (_, Keywords::EmptySplat(_)) => return self.bind_keywords(params, Keywords::default(), locals),
            (Some(declared), _) if declared.names.len() > MAX_KEYWORDS => return Err(ArgumentFeature::TooMany),
            (Some(declared), Keywords::Named(pairs)) => {
                self.bind_declared(declared, locals, |b, name| {
                    let value = pairs.iter().position(|&(key, _)| key == name).map(|position| pairs.remove(position).1);
                    (value.unwrap_or_else(|| b.nil()), b.f.boolean(value.is_none()))
                })?;
            }
            (Some(declared), &mut Keywords::Splat { hash, .. }) => {
                let unknown = self.bind_from_hash(declared, hash, locals)?;
                match params.keyword_rest {
                    Some(index) => locals[index] = self.hash_without(hash, &declared.names),
                    None => {
                        let are_all_known = self.compare_word(Cond::Eq, unknown, 0);
                        self.check(are_all_known, true, ExitReason::SplatShape);
                    }
                }
                return Ok(());
            }
        }
        match params.keyword_rest {
            Some(index) => locals[index] = self.keyword_hash(&given, false),
            None if given.is_empty() => {}
            None => return Err(ArgumentFeature::Mismatch),
        }
        Ok(())
    }

    /// An empty Hash may still have a default, or compare by identity, which only a large table can.
    fn expect_like_new_hash(&mut self, hash: Val) {
        let is_large = self.has_flags(hash, Field::Flags(Container::Hash), flag::HASH_IS_LARGE);
        self.check(is_large, false, ExitReason::SplatShape);
        let default = self.emit(Op::Load(Field::HashDefault), &[hash]);
        let has_no_default = self.is_same(default, Value::NIL);
        self.check(has_no_default, true, ExitReason::SplatShape);
    }

    /// Gives the number of keys that are not declared.
    fn bind_from_hash(
        &mut self,
        declared: &KeywordParams,
        hash: Val,
        locals: &mut [Val],
    ) -> Result<Val, ArgumentFeature> {
        let mut unknown = self.emit(Op::Length(Container::Hash), &[hash]);
        self.bind_declared(declared, locals, |b, name| {
            let key = b.constant(name);
            let (found, is_absent) = b.look_up(hash, key);
            let choices = [is_absent, unknown, b.int(IntOp::Add, unknown, -1)];
            unknown = b.emit(Op::Select, &choices);
            (found, is_absent)
        })?;
        Ok(unknown)
    }

    /// `take` gives the value for a name, and whether there is none.
    fn bind_declared(
        &mut self,
        declared: &KeywordParams,
        locals: &mut [Val],
        mut take: impl FnMut(&mut Self, Value) -> (Val, Val),
    ) -> Result<(), ArgumentFeature> {
        let (first, required) =
            (declared.bits_local - declared.names.len(), declared.names.len() - declared.defaults.len());
        let mut computed = self.fixnum(0);
        for (index, &name) in declared.names.iter().enumerate() {
            let (found, is_absent) = take(self, name);
            let default = match index.checked_sub(required).map(|optional| (optional, declared.defaults[optional])) {
                None if self.f.as_bool(is_absent) == Some(true) => return Err(ArgumentFeature::Mismatch),
                None => {
                    self.check(is_absent, false, ExitReason::SplatShape);
                    self.nil()
                }
                Some((optional, Value::UNDEF)) => {
                    let bit = self.fixnum(1 << optional);
                    let choices = [is_absent, self.emit(Op::Fixnum(Arith::Or), &[computed, bit]), computed];
                    computed = self.emit(Op::Select, &choices);
                    self.nil()
                }
                Some((_, default)) => self.constant(default),
            };
            let value = self.emit(Op::Select, &[is_absent, default, found]);
            self.refine(value, Type::ANY);
            locals[first + index] = value;
        }
        locals[declared.bits_local] = computed;
        Ok(())
    }
}
