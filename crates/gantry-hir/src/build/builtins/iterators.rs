//! C iterators, which become loops by inlining their Ruby twins.
//!
//! The interpreter cannot resume a C function halfway, so an exit inside such a loop lands in the twin. A twin's
//! frame carries the C method's entry and shows in backtraces as that method.

use super::{Builder, Builtin, Call, Emit};
use crate::*;
use gantry_bytecode::{Core, Kinds, Value, handler_tag};
use gantry_stats::ExitReason;

const ARRAY: Kinds = Kinds::ARRAY;
/// A larger `Array.new` is left to C, as reserving its memory may fail.
const MAX_RESERVED_ELEMENTS: i64 = 1 << 24;

const fn iterator(names: &'static str, receiver: Kinds, emit: Emit) -> Builtin {
    Builtin { names, receiver, takes_block: true, emit }
}

pub(super) const ALL: &[Builtin] = &[
    iterator("Array#each", ARRAY, |b, call, _| b.plain_twin(call, "each")),
    iterator("Array#each_index", ARRAY, |b, call, _| b.plain_twin(call, "each_index")),
    iterator("Array#reverse_each", ARRAY, |b, call, _| b.plain_twin(call, "reverse_each")),
    iterator("Array#map Array#collect", ARRAY, |b, call, _| b.plain_twin(call, "map")),
    iterator("Array#select Array#filter", ARRAY, |b, call, _| b.plain_twin(call, "select")),
    iterator("Array#reject", ARRAY, |b, call, _| b.plain_twin(call, "reject")),
    iterator("Array#any?", ARRAY, |b, call, _| b.plain_twin(call, "any?")),
    iterator("Array#all?", ARRAY, |b, call, _| b.plain_twin(call, "all?")),
    iterator("Array#none?", ARRAY, |b, call, _| b.plain_twin(call, "none?")),
    iterator("Array#count", ARRAY, |b, call, _| b.plain_twin(call, "count")),
    iterator("Array#find Array#detect", ARRAY, |b, call, _| b.plain_twin(call, "find")),
    iterator("Array#index Array#find_index", ARRAY, |b, call, _| b.plain_twin(call, "index")),
    iterator("Array.new", Kinds::MODULE, |b, call, args| {
        let class = b.f.as_const(call.receiver).filter(|&class| class == b.vm.core(Core::Array))?;
        let initialize = b.vm.find_method(class, b.vm.intern("initialize"), None);
        let applies = b.is_builtin(initialize, "Array#initialize") && args.len() == 1 && b.wants_twin(call);
        let size = applies.then(|| b.index_argument(call, 0))??;
        let is_modest = b.compare_word(Cond::Below, size, MAX_RESERVED_ELEMENTS);
        b.check(is_modest, true, ExitReason::Operand);
        let array = b.allocate_with(Helper::ArrayWithCapacity, &[size], Core::Array);
        b.enter_twin(&Call { receiver: array, ..call.clone() }, "generate", Some(initialize.entry), args.to_vec())
    }),
    iterator("Hash#each Hash#each_pair", Kinds::HASH, |b, call, _| b.hash_twin(call, "each_pair")),
    iterator("Hash#each_key", Kinds::HASH, |b, call, _| b.hash_twin(call, "each_key")),
    iterator("Hash#each_value", Kinds::HASH, |b, call, _| b.hash_twin(call, "each_value")),
    iterator("Integer#upto", Kinds::FIXNUM, |b, call, args| {
        let last = (args.len() == 1 && b.wants_twin(call)).then(|| b.argument(call, 0, Kinds::FIXNUM))??;
        b.count_twin(call, [call.receiver, last], 1)
    }),
    iterator("Integer#downto", Kinds::FIXNUM, |b, call, args| {
        let last = (args.len() == 1 && b.wants_twin(call)).then(|| b.argument(call, 0, Kinds::FIXNUM))??;
        b.count_twin(call, [call.receiver, last], -1)
    }),
    iterator("Numeric#step", Kinds::FIXNUM, |b, call, args| b.step(call, args)),
    iterator("Range#each", Kinds::ANY, |b, call, args| {
        let bounds = (args.is_empty() && b.wants_twin(call)).then(|| b.fixnum_bounds(call.receiver))??;
        b.count_twin(call, bounds, 1)
    }),
    iterator("Enumerable#each_with_index", ARRAY, |b, call, args| {
        let each = b.inner_each(call, "Array#each").filter(|_| args.is_empty())?;
        b.enter_twin(call, "each_with_index", Some(each), Vec::new())
    }),
    iterator("Enumerable#each_with_object", ARRAY, |b, call, args| {
        let each = b.inner_each(call, "Array#each").filter(|_| args.len() == 1)?;
        b.enter_twin(call, "each_with_object", Some(each), args.to_vec())
    }),
    iterator("Enumerable#inject Enumerable#reduce", Kinds::ANY, |b, call, args| {
        match (b.inner_each(call, "Array#each"), args) {
            (Some(each), [_]) => b.enter_twin(call, "inject", Some(each), args.to_vec()),
            (Some(each), []) => b.enter_twin(call, "reduce", Some(each), Vec::new()),
            (None, [_]) => b.range_twin(call, "inject_range"),
            _ => None,
        }
    }),
    iterator("Enumerable#map Enumerable#collect", Kinds::ANY, |b, call, args| {
        args.is_empty().then(|| b.range_twin(call, "map_range"))?
    }),
];

impl Builder<'_> {
    fn enter_twin(&mut self, call: &Call, name: &str, each: Option<Value>, params: Vec<Val>) -> Option<Val> {
        // Tracing must blame the caller for the result, not the twin.
        if ["map", "select", "reject", "map_range"].contains(&name) {
            self.before_allocating();
        }
        let frames: Vec<Value> = [call.entry].into_iter().chain(each).collect();
        self.inline_twin(call, name, &frames, params).map(|()| call.receiver)
    }

    fn plain_twin(&mut self, call: &Call, name: &str) -> Option<Val> {
        let has_block = self.f.as_integer(call.block) != Some(0);
        (call.arguments.positional.is_empty() && has_block && self.has_room_for_twin()).then_some(())?;
        // A lambda would take an Array apart if the C code yielded it, but not if the twin did.
        if !self.wants_twin(call) {
            let is_fit = self.is_plain_handler(call.block);
            self.defer_unless(is_fit, true, is_fit, Type::BOOL);
        }
        self.enter_twin(call, name, None, Vec::new())
    }

    /// Whether `handler` is a literal block or a Symbol.
    fn is_plain_handler(&mut self, handler: Val) -> Val {
        if let Some(bits) = self.f.as_integer(handler) {
            return self.f.boolean(self.vm.embed(Value(bits as u64)).0.within(Kinds::SYMBOL));
        }
        let tag = self.int(IntOp::And, handler, handler_tag::MASK as i64);
        self.compare_word(Cond::Eq, tag, handler_tag::ISEQ as i64)
    }

    fn hash_twin(&mut self, call: &Call, name: &str) -> Option<Val> {
        self.wants_twin(call).then_some(())?;
        let is_deep = self.has_flags(call.receiver, Field::Flags(Container::Hash), flag::HASH_IS_DEEPLY_ITERATED);
        self.check(is_deep, false, ExitReason::Operand);
        self.plain_twin(call, name)
    }

    /// Ends the path with what the method's block gives for `value`.
    pub(super) fn yield_in_twin(&mut self, call: &Call, value: Val) {
        let block = if let Op::BlockHandler { iseq, .. } = self.f[call.block].op { Some(iseq) } else { None };
        let has_run = block.is_some_and(|block| self.has_run(&self.vm.iseq(block)));
        if !(has_run && self.wants_twin(call)) || self.enter_twin(call, "yield_value", None, vec![value]).is_none() {
            self.defer();
        }
    }

    /// The method entry of the `each` that an Enumerable method will call, if it is the expected one.
    fn inner_each(&self, call: &Call, expected: &str) -> Option<Value> {
        let each = self.vm.find_method(call.class()?, self.vm.intern("each"), None);
        (self.is_builtin(each, expected) && self.wants_twin(call)).then_some(each.entry)
    }

    /// A twin counts without overflow checks, so the step past the last number must still be a fixnum.
    fn expect_room_after(&mut self, last: Val, step: Val) {
        let overflows = self.emit(Op::Overflows(Arith::Add), &[last, step]);
        self.check(overflows, false, ExitReason::Operand);
    }

    fn count_twin(&mut self, call: &Call, [first, last]: [Val; 2], direction: i64) -> Option<Val> {
        let step = self.fixnum(direction);
        self.count_by(call, [first, last, step], direction)
    }

    fn count_by(&mut self, call: &Call, params: [Val; 3], direction: i64) -> Option<Val> {
        self.expect_room_after(params[1], params[2]);
        self.enter_twin(call, if direction > 0 { "count_up" } else { "count_down" }, None, params.to_vec())
    }

    fn step(&mut self, call: &Call, args: &[Val]) -> Option<Val> {
        // The C code sends these to the step.
        let is_intact =
            ["Integer#==", "Integer#>"].iter().all(|name| self.has_builtin(self.vm.core(Core::Integer), name));
        let last = (is_intact && args.len() <= 2 && self.wants_twin(call))
            .then(|| self.argument(call, 0, Kinds::FIXNUM))??;
        let step = if args.len() == 2 { self.argument(call, 1, Kinds::FIXNUM)? } else { self.fixnum(1) };
        let (direction, zero) = (self.f.as_integer(step).unwrap_or(1), self.fixnum(0));
        let is_expected = self.compare(if direction > 0 { Cond::Gt } else { Cond::Lt }, step, zero);
        self.check(is_expected, true, ExitReason::Operand);
        self.count_by(call, [call.receiver, last, step], direction)
    }

    fn range_twin(&mut self, call: &Call, name: &str) -> Option<Val> {
        let each = self.inner_each(call, "Range#each")?;
        let (bounds, step) = (self.fixnum_bounds(call.receiver)?, self.fixnum(1));
        self.expect_room_after(bounds[1], step);
        self.enter_twin(call, name, Some(each), [&bounds, &call.arguments.positional[..]].concat())
    }

    /// The primitives of the twins, whose first operand is `self`. They check nothing.
    pub(in crate::build) fn twin_primitive(&mut self, name: &str, operands: &[Val]) -> Option<Val> {
        Some(match (name, operands) {
            ("__length", &[array]) => {
                let length = self.length_of(Container::Array, array);
                self.emit(Op::Tag, &[length])
            }
            ("__at", &[array, index]) => {
                // Pinned, so that the load stays behind the loop's test of the length.
                let index = self.emit(Op::Refine(Type::FIXNUM), &[index]);
                let index = self.emit(Op::Untag, &[index]);
                self.unchecked_element(array, index)
            }
            ("__at_or_nil", &[array, index]) => {
                let index = self.emit(Op::Untag, &[index]);
                self.element_or_nil(array, index)
            }
            ("__less", &[_, a, b]) => {
                let is_less = self.compare(Cond::Lt, a, b);
                self.boolean(is_less)
            }
            ("__add", &[_, a, b]) => self.emit(Op::Fixnum(Arith::Add), &[a, b]),
            ("__new_array", &[_, capacity]) => {
                let capacity = self.emit(Op::Untag, &[capacity]);
                self.allocate_with(Helper::ArrayWithCapacity, &[capacity], Core::Array)
            }
            ("__push", &[_, array, value]) => self.helper(Helper::ArrayPush, &[array, value]),
            ("__begin_iteration", _) => self.helper(Helper::HashBeginIteration, operands),
            ("__end_iteration", _) => self.helper(Helper::HashEndIteration, operands),
            ("__next_place", _) => self.helper(Helper::HashNextPlace, operands),
            ("__entry_part", _) => self.helper(Helper::HashEntryPart, operands),
            _ => return None,
        })
    }
}
