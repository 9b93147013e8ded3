//! The one argument binder, shared by sends, supers and yields, whether they are inlined or called.

use super::Builder;
use super::cases::{Cases, Miss};
use super::frames::Binding;
use super::keywords::Keywords;
use crate::*;
use gantry_bytecode::{CallFlags, CallInfo, Core, Detail, Kinds, MethodBody, Params, Value};
use gantry_stats::{ArgumentFeature, ExitReason, SendFallback};

/// The longest splat that is spread at compile time.
const MAX_SPLAT: u32 = 16;
/// Each length gets its own copy of the call.
const MAX_SPLAT_LENGTHS: usize = 4;

#[derive(Clone, Default)]
pub(super) struct Arguments {
    pub positional: Vec<Val>,
    pub keywords: Keywords,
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
        let keywords = Keywords::Named(info.keywords.iter().copied().zip(named.iter().copied()).collect());
        let mut arguments = Arguments { positional: positional.to_vec(), keywords };
        if !info.flags.contains(CallFlags::KEYWORD_SPLAT) {
            return self.spread_positional(info.flags, arguments, then);
        }
        let hash = arguments.positional.pop().expect("a keyword splat is an argument");
        self.spread_keywords(hash, info.flags.contains(CallFlags::OWN_KEYWORD_SPLAT), &|b, keywords| {
            b.spread_positional(info.flags, Arguments { keywords, ..arguments.clone() }, then);
        });
    }

    fn spread_positional(&mut self, flags: CallFlags, mut arguments: Arguments, then: &dyn Fn(&mut Self, Arguments)) {
        if !flags.contains(CallFlags::SPLAT) {
            return then(self, arguments);
        }
        let array = arguments.positional.pop().expect("a splat is an argument");
        let may_end_in_keywords = !flags.intersects(CallFlags::KEYWORDS | CallFlags::KEYWORD_SPLAT);
        let with_elements = |b: &mut Self, elements: Vec<Val>| {
            let followed_by = |more: &[Val]| [&arguments.positional, more].concat();
            if let Some((&last, others)) = elements.split_last().filter(|_| may_end_in_keywords) {
                let is_marked = b.emit(Op::IsKeywordHash, &[last]);
                let as_keywords = |b: &mut Self| {
                    b.spread_keywords(last, false, &|b, keywords| {
                        then(b, Arguments { positional: followed_by(others), keywords })
                    });
                };
                if b.f.as_bool(is_marked).is_none() && !b.has_seen_keyword_splat() {
                    b.check(is_marked, false, ExitReason::SplatShape);
                } else if !b.when(is_marked, as_keywords) {
                    return;
                }
            }
            then(b, Arguments { positional: followed_by(&elements), keywords: arguments.keywords.clone() });
        };
        if let Some(elements) = self.fresh_elements(array) {
            return with_elements(self, elements);
        }
        if self.lacks_samples(ExitReason::SplatShape) {
            return self.exit(ExitReason::SplatShape);
        }
        let short = |detail| if let Detail::SplatLength(length @ ..=MAX_SPLAT) = detail { Some(length) } else { None };
        let mut lengths =
            self.site_profile().map_or(Cases::none(), |profile| Cases::from_profile(&profile.details, short));
        lengths.is_incomplete |= lengths.list.len() > MAX_SPLAT_LENGTHS;
        lengths.list.truncate(MAX_SPLAT_LENGTHS);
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
            positional.push(self.keyword_hash(&keywords, params.ruby2_keywords));
        }
        let required = params.lead + params.post.len();
        let most = params.rest.map_or(required + params.optional(), |_| usize::MAX);
        let mut spread_rest = None;
        if arity == Arity::Loose {
            let spreads = (required > 0 || params.optional() > 1) && !params.single && !(takes_keywords && most == 1);
            let is_plain = params.size == params.lead;
            if spreads && positional.len() == 1 && !is_plain && matches!(keywords, Keywords::EmptySplat(_)) {
                return Err(ArgumentFeature::Destructuring);
            } else if spreads && positional.len() == 1 && keywords.is_empty() {
                (positional, spread_rest) = self.spread_block_argument(params, positional[0])?;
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
            self.bind_keywords(params, keywords, &mut locals)?;
        }
        if let Some(index) = params.rest {
            locals[index] = spread_rest.unwrap_or_else(|| self.new_array(&surplus));
        }
        let pc = params.optional_pcs.get(positional.len() - params.lead).copied().unwrap_or(0);
        Ok(Binding { pc, params: locals, forwarded: None })
    }

    /// The arguments that a block makes of a lone one, and its rest parameter if that is not among them.
    fn spread_block_argument(
        &mut self,
        params: &Params,
        value: Val,
    ) -> Result<(Vec<Val>, Option<Val>), ArgumentFeature> {
        if let Some(elements) = self.fresh_elements(value) {
            return Ok((elements, None));
        }
        let seen =
            self.site_profile().map_or(Kinds::ARRAY, |profile| profile.arguments[0].widened()) & self.ty(value).kinds;
        if let Some(case) = self
            .class_of_kinds(seen)
            .or(self.known_class(value))
            .filter(|case| case.kinds != Kinds::ARRAY && !self.may_respond(case.class, "to_ary"))
        {
            let (has_class, ty) = self.has_class(value, case);
            self.check_type(has_class, ExitReason::GuardType, value, ty);
            return Ok((vec![value], None));
        }
        if params.size != params.lead + params.rest.iter().count() || !seen.contains(Kinds::ARRAY) {
            return Err(ArgumentFeature::Destructuring);
        }
        let leading = self.destructure(value, params.lead);
        let rest = params.rest.map(|_| {
            let (lead, length) = (self.word(params.lead as u64), self.emit(Op::Length(Container::Array), &[value]));
            let choices = [self.compare(Cond::Lt, length, lead), length, lead];
            let start = self.emit(Op::Select, &choices);
            let rest = self.allocate_with(Helper::ArraySlice, &[value, start, length], Core::Array);
            self.emit(Op::Refine(Type::of(Kinds::ARRAY)), &[rest])
        });
        Ok((leading, rest))
    }

    /// Whether the VM could get an answer, or run any Ruby code, by trying a conversion method.
    pub(super) fn may_respond(&self, class: Value, conversion: &str) -> bool {
        let asked = ["Kernel#respond_to?", "Kernel#respond_to_missing?", "BasicObject#method_missing"];
        self.vm.find_method(class, self.vm.intern(conversion), None).body != MethodBody::Undefined
            || !asked.iter().all(|name| self.has_builtin(class, name))
    }
}
