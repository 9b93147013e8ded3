//! The one argument binder, shared by sends, supers and yields, whether they are inlined or called.

use super::Builder;
use super::cases::{Cases, Miss};
use super::frames::Binding;
use crate::*;
use gantry_bytecode::{CallFlags, CallInfo, Detail, KeywordParams, Kinds, Params, Value};
use gantry_stats::{ArgumentFeature, ExitReason, SendFallback};

/// The longest splat that is spread at compile time.
const MAX_SPLAT: u32 = 16;
/// With more keywords the VM records the computed defaults in a Hash.
const MAX_KEYWORDS: usize = 31;

#[derive(Clone, Default)]
pub(super) struct Arguments {
    pub positional: Vec<Val>,
    pub keywords: Vec<(Value, Val)>,
}

/// Whether missing and surplus arguments are errors.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Arity {
    Strict,
    Loose,
}

impl Builder<'_> {
    pub(super) fn reject_arguments(&mut self, feature: ArgumentFeature) {
        self.give_up(SendFallback::Arguments, Some(feature.into()));
    }

    /// Spreads the splats among `values`, and runs `then` for each profiled length. `then` ends its path.
    pub(super) fn spread(&mut self, info: &CallInfo, values: &[Val], then: &dyn Fn(&mut Self, Arguments)) {
        let (positional, named) = values.split_at(values.len() - info.keywords.len());
        let keywords = info.keywords.iter().copied().zip(named.iter().copied()).collect();
        let mut arguments = Arguments { positional: positional.to_vec(), keywords };
        if info.flags.contains(CallFlags::KEYWORD_SPLAT) {
            let hash = arguments.positional.pop().expect("a keyword splat is an argument");
            let Some(keywords) = self.keyword_splat(hash) else {
                return self.reject_arguments(ArgumentFeature::KeywordSplat);
            };
            arguments.keywords = keywords;
        }
        if !info.flags.contains(CallFlags::SPLAT) {
            return then(self, arguments);
        }
        let array = arguments.positional.pop().expect("a splat is an argument");
        let may_end_in_keywords = !info.flags.intersects(CallFlags::KEYWORDS | CallFlags::KEYWORD_SPLAT);
        let with_elements = |b: &mut Self, elements: Vec<Val>| {
            if let Some(&last) = elements.last().filter(|_| may_end_in_keywords) {
                let is_flagged = b.emit(Op::IsKeywordHash, &[last]);
                b.check(is_flagged, false, ExitReason::SplatShape);
            }
            let mut arguments = arguments.clone();
            arguments.positional.extend(elements);
            then(b, arguments);
        };
        if let Some(elements) = self.fresh_elements(array) {
            return with_elements(self, elements);
        }
        let short = |detail| if let Detail::SplatLength(length @ ..=MAX_SPLAT) = detail { Some(length) } else { None };
        let mut lengths =
            self.site_profile().map_or(Cases::none(), |profile| Cases::from_profile(&profile.details, short));
        lengths.is_incomplete |= lengths.list.len() > 3;
        lengths.list.truncate(3);
        self.scope_mut().fallback = Some((SendFallback::Arguments, Some(ArgumentFeature::Splat.into())));
        self.expect_kinds(array, Kinds::ARRAY);
        let length = self.emit(Op::Length(Container::Array), &[array]);
        let test = |b: &mut Self, &expected: &u32| (b.compare_word(Cond::Eq, length, expected.into()), Type::ANY);
        self.split(array, lengths, (ExitReason::SplatShape, Miss::Defers), test, |b, &length| {
            let elements = b.leading_elements(array, length as usize);
            with_elements(b, elements);
        });
    }

    /// `array` must depend on a check of its length.
    fn leading_elements(&mut self, array: Val, count: usize) -> Vec<Val> {
        let storage = self.emit(Op::Storage(Container::Array), &[array]);
        let element = |index| {
            let index = self.word(index as u64);
            self.emit(Op::LoadElement(Element::Value), &[storage, index])
        };
        (0..count).map(element).collect()
    }

    /// The first `count` elements of an Array, with nil for those that it lacks.
    pub(super) fn destructure(&mut self, array: Val, count: usize) -> Vec<Val> {
        if let Some(mut elements) = self.fresh_elements(array) {
            elements.resize(count, self.nil());
            return elements;
        }
        self.expect_kinds(array, Kinds::ARRAY);
        if self.has_failed(ExitReason::SplatShape) {
            let element = |index| {
                let index = self.word(index as u64);
                self.element_or_nil(array, index)
            };
            return (0..count).map(element).collect();
        }
        let length = self.emit(Op::Length(Container::Array), &[array]);
        let is_long_enough = self.compare_word(Cond::Ge, length, count as i64);
        let array = self.check_value(is_long_enough, true, ExitReason::SplatShape, array, Type::ANY);
        self.leading_elements(array, count)
    }

    fn keyword_splat(&mut self, hash: Val) -> Option<Vec<(Value, Val)>> {
        if let Some(pairs) = self.fresh_pairs(hash) {
            return Some(pairs);
        }
        if !self.ty(hash).is(Kinds::NIL) {
            let emptiness =
                |detail| if let Detail::KeywordSplatIsEmpty(is_empty) = detail { Some(is_empty) } else { None };
            let [(true, _)] = self.site_profile()?.details.ranked(emptiness)[..] else { return None };
            self.expect_kinds(hash, Kinds::HASH);
            let size = self.emit(Op::Length(Container::Hash), &[hash]);
            let is_empty = self.compare_word(Cond::Eq, size, 0);
            self.check(is_empty, true, ExitReason::SplatShape);
        }
        Some(Vec::new())
    }

    pub(super) fn keyword_hash(&mut self, keywords: &[(Value, Val)]) -> Val {
        let pairs: Vec<Val> = keywords.iter().flat_map(|&(name, value)| [self.constant(name), value]).collect();
        self.allocate(Op::NewHash, &pairs)
    }

    pub(super) fn bind(
        &mut self,
        params: &Params,
        arguments: &Arguments,
        arity: Arity,
    ) -> Result<Binding, ArgumentFeature> {
        let Arguments { mut positional, keywords } = arguments.clone();
        let takes_keywords = params.keywords.is_some() || params.keyword_rest.is_some();
        if !keywords.is_empty() && !takes_keywords {
            if params.rejects_keywords {
                return Err(ArgumentFeature::Mismatch);
            }
            if params.ruby2_keywords {
                return Err(ArgumentFeature::KeywordSplat);
            }
            positional.push(self.keyword_hash(&keywords));
        }
        let required = params.lead + params.post.len();
        let most = params.rest.map_or(required + params.optional(), |_| usize::MAX);
        if arity == Arity::Loose {
            let spreads = (required > 0 || params.optional() > 1) && !params.single && !(takes_keywords && most == 1);
            if spreads && positional.len() == 1 && keywords.is_empty() {
                positional = self.spread_block_argument(params, positional[0])?;
            } else if spreads && positional.len() == 1 && !takes_keywords {
                return Err(ArgumentFeature::Destructuring);
            }
            positional.resize(positional.len().clamp(required, most), self.nil());
        }
        if !(required..=most).contains(&positional.len()) {
            return Err(ArgumentFeature::Mismatch);
        }

        let mut locals = vec![self.nil(); params.size];
        locals[params.post.clone()].copy_from_slice(&positional.split_off(positional.len() - params.post.len()));
        let surplus = positional.split_off(positional.len().min(params.lead + params.optional()));
        locals[..positional.len()].copy_from_slice(&positional);
        if takes_keywords {
            let unknown = match &params.keywords {
                Some(declared) => self.bind_keywords(declared, keywords, &mut locals)?,
                None => keywords,
            };
            match params.keyword_rest {
                Some(index) => locals[index] = self.keyword_hash(&unknown),
                None if unknown.is_empty() => {}
                None => return Err(ArgumentFeature::Mismatch),
            }
        }
        if let Some(index) = params.rest {
            locals[index] = self.allocate(Op::NewArray, &surplus);
        }
        let pc = params.optional_pcs.get(positional.len() - params.lead).copied().unwrap_or(0);
        Ok(Binding { pc, params: locals, forwarded: None })
    }

    fn spread_block_argument(&mut self, params: &Params, value: Val) -> Result<Vec<Val>, ArgumentFeature> {
        if let Some(elements) = self.fresh_elements(value) {
            return Ok(elements);
        }
        let seen = self.site_profile().map_or(Kinds::ARRAY, |profile| profile.arguments[0]) & self.ty(value).kinds;
        if params.size != params.lead || !seen.contains(Kinds::ARRAY) {
            return Err(ArgumentFeature::Destructuring);
        }
        Ok(self.destructure(value, params.lead))
    }

    /// Gives the keywords that `declared` does not name.
    fn bind_keywords(
        &mut self,
        declared: &KeywordParams,
        mut given: Vec<(Value, Val)>,
        locals: &mut [Val],
    ) -> Result<Vec<(Value, Val)>, ArgumentFeature> {
        if declared.names.len() > MAX_KEYWORDS {
            return Err(ArgumentFeature::TooMany);
        }
        let (first, required) =
            (declared.bits_local - declared.names.len(), declared.names.len() - declared.defaults.len());
        let mut computed = 0;
        for (index, name) in declared.names.iter().enumerate() {
            if let Some(position) = given.iter().position(|(key, _)| key == name) {
                locals[first + index] = given.remove(position).1;
                continue;
            }
            let optional = index.checked_sub(required).ok_or(ArgumentFeature::Mismatch)?;
            match declared.defaults[optional] {
                Value::UNDEF => computed |= 1 << optional,
                default => locals[first + index] = self.constant(default),
            }
        }
        locals[declared.bits_local] = self.fixnum(computed);
        Ok(given)
    }
}
