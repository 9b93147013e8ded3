//! Inlining the Ruby twins of C iterators.
//!
//! The interpreter cannot resume a C function halfway, so an exit inside such a loop lands in the twin. A twin's
//! frame carries the C method's entry and shows in backtraces as that method. Where the C method would call others
//! before the block runs, as `Enumerable#map` calls `each`, each gets a frame and the innermost does all the work.

use super::cases::ClassCase;
use super::frames::{Binding, Invocation};
use super::sends::Call;
use super::{Builder, Flow, Link};
use crate::*;
use gantry_bytecode::{Core, Detail, Iseq, Kinds, Method, Value, frame_flags, handler_tag};
use gantry_stats::{ExitReason, Total};
use std::sync::Arc;

/// What an iterator goes through.
pub(super) struct Walk {
    /// The twin's `items`, `i` and `last`.
    params: [Val; 3],
    /// The methods that the iterator would call to get there, from the outside in.
    through: Vec<Method>,
}

impl Builder<'_> {
    pub(super) fn over_array(&mut self, array: Val, through: Vec<Method>) -> Walk {
        Walk { params: [array, self.fixnum(0), self.nil()], through }
    }

    /// `count` must be a fixnum other than the lowest.
    pub(super) fn over_count(&mut self, count: Val, through: Vec<Method>) -> Walk {
        let one = self.fixnum(1);
        Walk { params: [self.nil(), self.fixnum(0), self.emit(Op::Fixnum(Arith::Sub), &[count, one])], through }
    }

    /// For a method of Array that takes only a block. The block need not be known, as long as it is a literal one.
    pub(super) fn walk_array(&mut self, call: &Call) -> Option<Walk> {
        (call.arguments.positional.is_empty() && self.has_room_for_twin()).then_some(())?;
        if !self.wants_twin(call) {
            self.f.as_integer(call.block).is_none().then_some(())?;
            let tag = self.int(IntOp::And, call.block, handler_tag::MASK as i64);
            let is_literal = self.compare_word(Cond::Eq, tag, handler_tag::ISEQ as i64);
            self.defer_unless(is_literal, true, is_literal, Type::BOOL);
        }
        Some(self.over_array(call.receiver, Vec::new()))
    }

    /// The core library's `Owner#name`, if that is what instances of `class` have.
    fn core_method(&self, class: Value, qualified: &str) -> Option<Method> {
        let method = self.vm.find_method(class, self.vm.intern(qualified.split_once('#')?.1), None);
        self.is_builtin(method, qualified).then_some(method)
    }

    /// For a method of Enumerable with `argc` arguments, which calls `each`.
    pub(super) fn walk_each(&mut self, call: &Call, argc: usize) -> Option<Walk> {
        let class = call.class().filter(|_| call.arguments.positional.len() == argc && self.wants_twin(call))?;
        if let Some(each) = self.core_method(class, "Array#each").filter(|_| self.ty(call.receiver).is(Kinds::ARRAY)) {
            return Some(self.over_array(call.receiver, vec![each]));
        }
        if let Some(each) = self.core_method(class, "Hash#each").filter(|_| self.ty(call.receiver).is(Kinds::HASH)) {
            self.expect_shallow_iteration(call.receiver);
            let before = self.fixnum(-1);
            let first = self.helper(Helper::HashNextPlace, &[call.receiver, before]);
            return Some(Walk { params: [call.receiver, first, self.nil()], through: vec![each] });
        }
        if let Some(each) = self.core_method(class, "Range#each") {
            let ([first, last], step) = (self.fixnum_bounds(call.receiver)?, self.fixnum(1));
            self.expect_room_after(last, step);
            return Some(Walk { params: [self.nil(), first, last], through: vec![each] });
        }
        let each = self.core_method(class, "Enumerator#each")?;
        if let Some((array, inner)) = self.enumerated(call, "Array#each") {
            return Some(self.over_array(array, vec![each, inner]));
        }
        self.counts_plainly().then_some(())?;
        let (count, times) = self.enumerated(call, "Integer#times")?;
        Some(Walk { params: [self.constant(Value::TRUE), self.fixnum(0), count], through: vec![each, times] })
    }

    /// `times` is written in Ruby, with these.
    fn counts_plainly(&self) -> bool {
        ["Integer#<", "Integer#succ"].iter().all(|name| self.has_builtin(self.vm.core(Core::Integer), name))
    }

    /// For a method of Enumerable called on `array.each_with_index`.
    pub(super) fn walk_with_index(&mut self, call: &Call) -> Option<Walk> {
        let each = self.core_method(call.class()?, "Enumerator#each").filter(|_| self.takes_pair(call))?;
        let inner = self.core_method(self.vm.core(Core::Array), "Array#each")?;
        let (array, with_index) = self.enumerated(call, "Enumerable#each_with_index")?;
        Some(self.over_array(array, vec![each, with_index, inner]))
    }

    /// The Array or fixnum behind the receiver, if that is likely to be an Enumerator for the method `qualified`.
    pub(super) fn enumerated(&mut self, call: &Call, qualified: &str) -> Option<(Val, Method)> {
        let (kinds, class) =
            if qualified.starts_with("Integer") { (Kinds::FIXNUM, Core::Integer) } else { (Kinds::ARRAY, Core::Array) };
        let (class, name) = (self.vm.core(class), self.vm.intern(qualified.split_once('#')?.1));
        let source = |detail| matches!(detail, Detail::Enumerates(..)).then_some(detail);
        let [(seen, _)] = self.site_profile()?.details.ranked(source)[..] else { return None };
        let is_likely = seen == Detail::Enumerates(name, kinds) && call.class() == Some(self.vm.core(Core::Enumerator));
        let method = self.core_method(class, qualified).filter(|_| is_likely && self.wants_twin(call))?;
        let name = self.word(name.0);
        let object = self.helper(Helper::Enumerated, &[call.receiver, name]);
        let object = self.expect_result(object, Kinds::ANY);
        let (has_class, ty) = self.has_class(object, ClassCase { class, kinds });
        self.check_type(has_class, ExitReason::Operand, object, ty);
        Some((object, method))
    }

    pub(super) fn literal_block(&self, call: &Call) -> Option<Arc<Iseq>> {
        if let Op::BlockHandler { iseq, .. } = self.f[call.block].op { Some(self.vm.iseq(iseq)) } else { None }
    }

    /// Whether the block takes two values and an Array of two alike.
    pub(super) fn takes_pair(&self, call: &Call) -> bool {
        self.literal_block(call).is_some_and(|block| (block.params.size, block.params.lead) == (2, 2))
    }

    /// A twin counts without overflow checks, so the step past the last number must still be a fixnum.
    pub(super) fn expect_room_after(&mut self, last: Val, step: Val) {
        let overflows = self.emit(Op::Overflows(Arith::Add), &[last, step]);
        self.check(overflows, false, ExitReason::Operand);
    }

    pub(super) fn expect_shallow_iteration(&mut self, hash: Val) {
        let is_deep = self.has_flags(hash, Field::Flags(Container::Hash), flag::HASH_IS_DEEPLY_ITERATED);
        self.check(is_deep, false, ExitReason::Operand);
    }

    /// Does what the `ensure` clause of the twin in this scope would.
    pub(super) fn end_hash_iteration(&mut self, scope: usize) {
        let frame = &self.state.frames[scope];
        self.helper(Helper::HashEndIteration, &[frame.receiver, frame.locals[0]]);
    }

    pub(super) fn walk(&mut self, call: &Call, walk: Walk, name: &str, more: &[Val]) -> Option<Val> {
        self.enter_twin(call, name, &walk.through, [&walk.params, more].concat())
    }

    /// Ends the path, unless there is no such twin.
    pub(super) fn enter_twin(&mut self, call: &Call, name: &str, through: &[Method], params: Vec<Val>) -> Option<Val> {
        let methods: Vec<Method> = call.method.iter().chain(through).copied().collect();
        let wait = if self.ty(call.receiver).is(Kinds::HASH) { "wait_for_hash" } else { "wait" };
        let yields_to_symbol = self.symbol_block(call.block).is_some();
        let invocation = |(method, index): (&Method, usize)| {
            let name = if index == methods.len() { name } else { wait };
            Some(Invocation {
                iseq: self.vm.twin(name, *method, self.site(), yields_to_symbol)?,
                receiver: call.receiver,
                method: method.entry,
                flags: frame_flags::METHOD,
                link: Link::Twin,
                link_value: call.block,
                lexical_scope: None,
                owner: None,
            })
        };
        let mut waiting: Vec<Invocation> = methods.iter().zip(1..).map(invocation).collect::<Option<_>>()?;
        let twin = waiting.pop()?;
        let flow = Flow::new(self.vm, &twin.iseq, 0)?;
        self.expect_passed_block(call.block);
        // Tracing must blame the caller for a result that the twin makes.
        if self.ty(call.receiver).is(Kinds::HASH)
            || twin.iseq.insns.iter().any(|insn| self.is_primitive(insn, "__new_array"))
        {
            self.before_allocating();
        }
        self.count_total(Total::InlinedSends);
        self.vm.note_inlined(&twin.iseq, self.site(), false);
        self.begin_call(call.pops);
        self.inline_inside(&waiting, &twin, Binding { pc: 0, params, forwarded: None }, flow);
        Some(call.receiver)
    }

    fn inline_inside(&mut self, waiting: &[Invocation], twin: &Invocation, binding: Binding, flow: Flow) {
        let Some((outer, inner)) = waiting.split_first() else { return self.inline(twin, binding, flow) };
        let has_begun =
            (outer.iseq.params.size == 1).then(|| self.helper(Helper::HashBeginIteration, &[outer.receiver]));
        self.in_waiting_frame(outer, has_begun.into_iter().collect(), |b| b.inline_inside(inner, twin, binding, flow));
    }

    fn is_primitive(&self, insn: &gantry_bytecode::Insn, name: &str) -> bool {
        insn.opcode == gantry_bytecode::Opcode::InvokeBuiltin && self.vm.primitive(insn.operands[0]).name == name
    }

    /// The fast path of a twin's primitive, whose first operand is `self`. Counting and indexing check nothing.
    pub(super) fn twin_primitive(&mut self, name: &str, operands: &[Val]) -> Option<Val> {
        let (&own, args) = operands.split_first()?;
        let first_is = |kinds: Kinds| args.first().is_some_and(|&first| self.ty(first).is(kinds));
        let [is_array, is_hash, is_nil] = [Kinds::ARRAY, Kinds::HASH, Kinds::NIL].map(first_is);
        let is_times = first_is(Kinds::TRUE) && self.counts_plainly();
        Some(match (name, args) {
            ("__less", &[a, b]) => self.boxed_comparison(Cond::Lt, a, b),
            ("__add", _) => self.emit(Op::Fixnum(Arith::Add), args),
            ("__after", _) if is_hash => self.helper(Helper::HashNextPlace, args),
            ("__after", &[_, i]) if is_array || is_nil || is_times => {
                let one = self.fixnum(1);
                self.emit(Op::Fixnum(Arith::Add), &[i, one])
            }
            ("__length", &[items]) if is_hash => self.tagged_length(Container::Hash, items),
            ("__has", &[_, i, _]) if is_hash => {
                let zero = self.fixnum(0);
                self.boxed_comparison(Cond::Ge, i, zero)
            }
            ("__item", &[items, i]) if is_hash => {
                let parts = [0, 1].map(|part| [items, i, self.fixnum(part)]);
                let pair = parts.map(|args| self.helper(Helper::HashEntryPart, &args));
                self.new_array(&pair)
            }
            ("__length", _) if is_nil || is_times => self.fixnum(0),
            ("__length", &[items]) if is_array => self.tagged_length(Container::Array, items),
            ("__has", &[_, i, last]) if is_nil => self.boxed_comparison(Cond::Le, i, last),
            ("__has", &[_, i, count]) if is_times => self.boxed_comparison(Cond::Lt, i, count),
            ("__has", &[items, i, _]) if is_array => {
                let length = self.tagged_length(Container::Array, items);
                self.boxed_comparison(Cond::Lt, i, length)
            }
            ("__item", &[_, i]) if is_nil || is_times => i,
            ("__item", &[items, i]) if is_array => {
                let index = self.pinned_index(i);
                self.unchecked_element(items, index)
            }
            ("__item_or_nil", &[items, i]) => {
                let index = self.emit(Op::Untag, &[i]);
                self.element_or_nil(items, index)
            }
            ("__new_array", &[capacity]) => {
                let capacity = self.emit(Op::Untag, &[capacity]);
                self.allocate_with(Helper::ArrayWithCapacity, &[capacity], Core::Array)
            }
            ("__push", _) => self.helper(Helper::ArrayPush, args),
            ("__store", &[array, i, element]) => {
                let index = self.emit(Op::Untag, &[i]);
                self.store_element(array, index, element)
            }
            ("__append_flat", &[array, more]) if self.ty(more).is(Kinds::ARRAY) => match self.fresh_elements(more) {
                Some(elements) => {
                    elements.into_iter().fold(array, |_, element| self.helper(Helper::ArrayPush, &[array, element]))
                }
                None => self.helper(Helper::ArrayConcat, args),
            },
            ("__order", &[result, _]) => {
                self.expect_kinds(result, Kinds::FIXNUM);
                result
            }
            ("__compare", &[a, b]) => self.order_numbers(a, b)?,
            ("__sum_add", _) => {
                let added = self.helper(Helper::SumAdd, args);
                self.defer_if_declined(added, Kinds::ANY)
            }
            ("__group", _) => {
                let group = self.helper(Helper::GroupAdd, args);
                self.defer_if_declined(group, Kinds::ARRAY)
            }
            ("__bytesize", &[text]) => self.tagged_length(Container::String, text),
            ("__byte", &[i]) => {
                let operands = [self.emit(Op::Storage(Container::String), &[own]), self.pinned_index(i)];
                let byte = self.emit(Op::LoadElement(Element::Byte), &operands);
                self.emit(Op::Tag, &[byte])
            }
            ("__character", _) => self.allocate_with(Helper::StringCharacter, args, Core::String),
            ("__begin_iteration", _) => self.helper(Helper::HashBeginIteration, operands),
            ("__end_iteration", _) => self.helper(Helper::HashEndIteration, operands),
            ("__entry_part", _) => self.helper(Helper::HashEntryPart, args),
            ("__delete_place", _) => self.helper(Helper::HashDeletePlace, args),
            ("__set_place", _) => self.helper(Helper::HashSetPlace, args),
            _ => return None,
        })
    }

    /// Keeps a load behind the loop's test of the length.
    fn pinned_index(&mut self, index: Val) -> Val {
        let index = self.emit(Op::Refine(Type::FIXNUM), &[index]);
        self.emit(Op::Untag, &[index])
    }

    fn boxed_comparison(&mut self, cond: Cond, a: Val, b: Val) -> Val {
        let holds = self.compare(cond, a, b);
        self.emit(Op::BoxBool, &[holds])
    }

    fn order_numbers(&mut self, a: Val, b: Val) -> Option<Val> {
        let compared = [(Core::Integer, "Integer#<=>"), (Core::Float, "Float#<=>")];
        compared.iter().all(|&(class, name)| self.has_builtin(self.vm.core(class), name)).then_some(())?;
        self.expect_like_numbers(&[a, b])?;
        let tests = [Cond::Lt, Cond::Gt].map(|cond| self.compare_like_numbers(cond, a, b));
        Some(self.ordering(tests))
    }
}
