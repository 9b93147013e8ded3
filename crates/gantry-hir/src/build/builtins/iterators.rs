//! C iterators, which become loops by inlining their Ruby twins.

use super::{Builder, Builtin, Call, Emit};
use crate::build::twins::Walk;
use crate::*;
use gantry_bytecode::{Core, Kinds, MethodBody, Value};
use gantry_stats::ExitReason;

const ARRAY: Kinds = Kinds::ARRAY;
const ANY: Kinds = Kinds::ANY;
/// A larger `Array.new` is left to C, as reserving its memory may fail.
const MAX_RESERVED_ELEMENTS: i64 = 1 << 24;

const fn iterator(names: &'static str, receiver: Kinds, emit: Emit) -> Builtin {
    Builtin { takes_block: true, ..super::builtin(names, receiver, emit) }
}

/// `Array#name` or `Enumerable#name` that takes only a block, with its twin.
macro_rules! own {
    ($names:literal, $twin:literal) => {
        iterator($names, ARRAY, |b, call, _| b.walk_array(call).and_then(|walk| b.walk(call, walk, $twin, &[])))
    };
}
macro_rules! inherited {
    ($names:literal, $twin:literal) => {
        iterator($names, ANY, |b, call, _| b.walk_each(call, 0).and_then(|walk| b.walk(call, walk, $twin, &[])))
    };
}

pub(super) const ALL: &[Builtin] = &[
    iterator("Array#each", ARRAY, |b, call, _| {
        b.walk_array(call).and_then(|walk| b.walk(call, walk, "each", &[call.receiver]))
    }),
    own!("Array#each_index", "each_index"),
    own!("Array#map Array#collect", "map"),
    own!("Array#select Array#filter", "select_in_array"),
    own!("Array#reject", "reject"),
    iterator("Array#any?", ARRAY, |b, call, args| {
        if args.is_empty() && b.f.as_integer(call.block) == Some(0) {
            return Some(b.helper(Helper::ArrayHasTruthy, &[call.receiver]));
        }
        b.walk_array(call).and_then(|walk| b.walk(call, walk, "any?", &[]))
    }),
    own!("Array#all?", "all?"),
    own!("Array#none?", "none?"),
    own!("Array#count", "count"),
    own!("Array#find Array#detect", "find"),
    own!("Array#index Array#find_index", "index"),
    iterator("Array#map! Array#collect!", ARRAY, |b, call, _| {
        let walk = b.walk_array(call)?;
        b.expect_no_array_flags(call.receiver, flag::FROZEN);
        b.walk(call, walk, "map!", &[])
    }),
    iterator("Array#reverse_each", ARRAY, |b, call, _| {
        b.walk_array(call).and_then(|_| b.enter_twin(call, "reverse_each", &[], Vec::new()))
    }),
    iterator("Array#sum", ARRAY, |b, call, _| {
        let (start, walk) = (b.sum_start(call)?, b.wants_twin(call).then(|| b.over_array(call.receiver, Vec::new()))?);
        b.sum(call, walk, start, true)
    }),
    iterator("Array.new", Kinds::MODULE, |b, call, args| {
        let class = b.f.as_const(call.receiver).filter(|&class| class == b.vm.core(Core::Array))?;
        let initialize = b.vm.find_method(class, b.vm.intern("initialize"), None);
        let is_filled = args.len() <= 2 && b.f.as_integer(call.block) == Some(0);
        let applies =
            b.is_builtin(initialize, "Array#initialize") && (is_filled || args.len() == 1 && b.wants_twin(call));
        let size = applies.then(|| b.index_argument(call, 0))??;
        let is_modest = b.compare_word(Cond::Below, size, MAX_RESERVED_ELEMENTS);
        let size = b.check_value(is_modest, true, ExitReason::Operand, size, Type::WORD);
        if is_filled {
            let element = args.get(1).copied().unwrap_or_else(|| b.nil());
            return Some(b.allocate_with(Helper::ArrayFilled, &[size, element], Core::Array));
        }
        let array = b.allocate_with(Helper::ArrayWithCapacity, &[size], Core::Array);
        let walk = b.over_count(args[0], vec![initialize]);
        b.walk(&Call { receiver: array, ..call.clone() }, walk, "generate", &[])
    }),
    inherited!("Enumerable#select Enumerable#filter Enumerable#find_all", "select"),
    inherited!("Enumerable#reject", "reject"),
    inherited!("Enumerable#filter_map", "filter_map"),
    inherited!("Enumerable#flat_map Enumerable#collect_concat", "flat_map"),
    inherited!("Enumerable#partition", "partition"),
    inherited!("Enumerable#group_by", "group_by"),
    inherited!("Enumerable#min_by", "min_by"),
    inherited!("Enumerable#max_by", "max_by"),
    inherited!("Enumerable#any?", "any?"),
    inherited!("Enumerable#all?", "all?"),
    inherited!("Enumerable#none?", "none?"),
    inherited!("Enumerable#count", "count"),
    inherited!("Enumerable#find Enumerable#detect", "find"),
    iterator("Enumerable#map Enumerable#collect", ANY, |b, call, args| {
        if let Some(walk) = args.is_empty().then(|| b.walk_with_index(call)).flatten() {
            let zero = b.fixnum(0);
            return b.walk(call, walk, "map_with_index", &[zero]);
        }
        b.walk_each(call, 0).and_then(|walk| b.walk(call, walk, "map", &[]))
    }),
    iterator("Enumerable#each_with_index", ANY, |b, call, _| {
        let (walk, zero) = (b.walk_each(call, 0)?, b.fixnum(0));
        b.walk(call, walk, "each_with_index", &[call.receiver, zero])
    }),
    iterator("Enumerable#each_with_object", ANY, |b, call, args| {
        b.walk_each(call, 1).and_then(|walk| b.walk(call, walk, "each_with_object", args))
    }),
    iterator("Enumerable#inject Enumerable#reduce", ANY, |b, call, args| {
        if b.f.as_integer(call.block) == Some(0) {
            return b.inject_operator(call, args);
        }
        let walk = b.walk_each(call, args.len().min(1))?;
        b.walk(call, walk, if args.is_empty() { "reduce" } else { "inject" }, args)
    }),
    iterator("Enumerable#sum", ANY, |b, call, args| {
        let (start, walk) = (b.sum_start(call)?, b.walk_each(call, args.len())?);
        b.sum(call, walk, start, false)
    }),
    iterator("Enumerator#with_index Enumerator#each_with_index", ANY, |b, call, args| b.with_index(call, args)),
    iterator("Hash#each Hash#each_pair", Kinds::HASH, |b, call, _| b.hash_twin(call, "each_pair")),
    iterator("Hash#each_key", Kinds::HASH, |b, call, _| b.hash_twin(call, "each_key")),
    iterator("Hash#each_value", Kinds::HASH, |b, call, _| b.hash_twin(call, "each_value")),
    iterator("Hash#any?", Kinds::HASH, |b, call, _| b.hash_twin(call, "any_pair?")),
    iterator("Hash#select Hash#filter", Kinds::HASH, |b, call, _| b.copying_twin(call, "select_pairs", true)),
    iterator("Hash#reject", Kinds::HASH, |b, call, _| b.copying_twin(call, "reject_pairs", true)),
    iterator("Hash#transform_values", Kinds::HASH, |b, call, _| b.copying_twin(call, "transform_values", false)),
    iterator("String#each_byte", Kinds::STRING, |b, call, args| {
        (args.is_empty() && b.wants_twin(call)).then(|| b.enter_twin(call, "each_byte", &[], Vec::new()))?
    }),
    iterator("String#each_char", Kinds::STRING, |b, call, args| {
        let text = (args.is_empty() && b.wants_twin(call))
            .then(|| b.allocate_with(Helper::StringFrozenCopy, &[call.receiver], Core::String))?;
        b.f.insns[text].ty.class = None;
        b.enter_twin(call, "each_char", &[], vec![text])
    }),
    iterator("Integer#upto", Kinds::FIXNUM, |b, call, _| b.count_to(call, 1)),
    iterator("Integer#downto", Kinds::FIXNUM, |b, call, _| b.count_to(call, -1)),
    iterator("Numeric#step", Kinds::FIXNUM, |b, call, args| {
        let last = (args.len() <= 2 && b.may_step(call)).then(|| b.argument(call, 0, Kinds::FIXNUM))??;
        let step = if args.len() == 2 { b.argument(call, 1, Kinds::FIXNUM)? } else { b.fixnum(1) };
        b.count_by(call, [call.receiver, last, step], b.f.as_integer(step).unwrap_or(1))
    }),
    iterator("Range#step", ANY, |b, call, args| {
        let step = (args.len() == 1 && b.may_step(call) && !b.may_respond(b.vm.core(Core::Integer), "to_str"))
            .then(|| b.argument(call, 0, Kinds::FIXNUM))??;
        let [first, last] =
            b.f.as_integer(step).is_none_or(|step| step > 0).then(|| b.fixnum_bounds(call.receiver))??;
        b.count_by(call, [first, last, step], 1)
    }),
    iterator("Range#each", ANY, |b, call, args| {
        let ([first, last], step) =
            ((args.is_empty() && b.wants_twin(call)).then(|| b.fixnum_bounds(call.receiver))??, b.fixnum(1));
        b.count_by(call, [first, last, step], 1)
    }),
    iterator("Range#reverse_each", ANY, |b, call, args| {
        let ([first, last], step) =
            ((args.is_empty() && b.wants_twin(call)).then(|| b.fixnum_bounds(call.receiver))??, b.fixnum(-1));
        b.count_by(call, [last, first, step], -1)
    }),
    super::builtin("Comparable#<", ANY, |b, call, _| b.compare_in_twin(call, "less", 1)),
    super::builtin("Comparable#<=", ANY, |b, call, _| b.compare_in_twin(call, "less_or_equal", 1)),
    super::builtin("Comparable#>", ANY, |b, call, _| b.compare_in_twin(call, "greater", 1)),
    super::builtin("Comparable#>=", ANY, |b, call, _| b.compare_in_twin(call, "greater_or_equal", 1)),
    super::builtin("Comparable#between?", ANY, |b, call, _| b.compare_in_twin(call, "between?", 2)),
];

impl Builder<'_> {
    fn hash_twin(&mut self, call: &Call, name: &str) -> Option<Val> {
        (call.arguments.positional.is_empty() && self.wants_twin(call)).then_some(())?;
        self.expect_shallow_iteration(call.receiver);
        self.enter_twin(call, name, &[], Vec::new())
    }

    /// For a method that changes a copy of the Hash. Only a small table can lose entries without hashing their keys.
    fn copying_twin(&mut self, call: &Call, name: &str, deletes: bool) -> Option<Val> {
        let hash = self.plain_receiver(call, Core::Hash).filter(|_| self.wants_twin(call))?;
        if deletes {
            let is_large = self.has_flags(hash, Field::Flags(Container::Hash), flag::HASH_IS_LARGE);
            self.defer_unless(is_large, false, is_large, Type::BOOL);
        }
        let params = vec![self.allocate_with(Helper::HashEntries, &[hash], Core::Hash), self.fixnum(-1)];
        self.enter_twin(call, name, &[], params)
    }

    /// `inject(:+)`, which for an Array does not call `each`.
    fn inject_operator(&mut self, call: &Call, args: &[Val]) -> Option<Val> {
        let (&operator, first) = args.split_last().filter(|_| args.len() <= 2)?;
        let symbol = self.f.as_const(operator).filter(|_| self.ty(operator).is(Kinds::SYMBOL))?;
        let mut call = Call { block: self.word(symbol.0), ..call.clone() };
        call.arguments.positional.pop();
        let mut walk = self.walk_each(&call, first.len())?;
        if self.ty(call.receiver).is(ARRAY) {
            walk = self.over_array(call.receiver, Vec::new());
        }
        self.walk(&call, walk, if first.is_empty() { "reduce" } else { "inject" }, first)
    }

    /// Ends the path with what the method's block gives for `value`.
    pub(super) fn yield_in_twin(&mut self, call: &Call, value: Val) {
        let has_run = self.literal_block(call).is_some_and(|block| self.has_run(&block));
        if !(has_run && self.wants_twin(call)) || self.enter_twin(call, "yield_value", &[], vec![value]).is_none() {
            self.defer();
        }
    }

    fn compare_in_twin(&mut self, call: &Call, name: &str, argc: usize) -> Option<Val> {
        let order = self.vm.find_method(self.certain_class(call.receiver)?, self.vm.intern("<=>"), None);
        let is_direct = matches!(order.body, MethodBody::Ruby { .. } | MethodBody::C { .. });
        let is_public = order.visibility == gantry_bytecode::Visibility::Public;
        let applies = is_direct && is_public && call.arguments.positional.len() == argc && self.has_room_for_twin();
        applies.then(|| self.enter_twin(call, name, &[], call.arguments.positional.clone()))?
    }

    fn count_to(&mut self, call: &Call, direction: i64) -> Option<Val> {
        let last = (call.arguments.positional.len() == 1 && self.wants_twin(call))
            .then(|| self.argument(call, 0, Kinds::FIXNUM))??;
        let step = self.fixnum(direction);
        self.count_by(call, [call.receiver, last, step], direction)
    }

    /// The C code sends these to the step.
    fn may_step(&self, call: &Call) -> bool {
        self.wants_twin(call)
            && ["Integer#==", "Integer#>"].iter().all(|name| self.has_builtin(self.vm.core(Core::Integer), name))
    }

    fn count_by(&mut self, call: &Call, params @ [_, last, step]: [Val; 3], direction: i64) -> Option<Val> {
        let zero = self.fixnum(0);
        let is_expected = self.compare(if direction > 0 { Cond::Gt } else { Cond::Lt }, step, zero);
        self.check(is_expected, true, ExitReason::Operand);
        self.expect_room_after(last, step);
        self.enter_twin(call, if direction > 0 { "count_up" } else { "count_down" }, &[], params.to_vec())
    }

    fn sum_start(&mut self, call: &Call) -> Option<Val> {
        match call.arguments.positional.len() {
            0 => Some(self.fixnum(0)),
            1 => self.wants_twin(call).then(|| self.argument(call, 0, Kinds::FIXNUM))?,
            _ => None,
        }
    }

    /// See the runtime's `sum` for the state.
    fn sum(&mut self, call: &Call, walk: Walk, start: Val, is_for_array: bool) -> Option<Val> {
        let parts = [start, self.fixnum(0), self.nil(), self.nil(), self.constant(Value::boolean(is_for_array))];
        let state = self.new_array(&parts);
        // C does without the frame of `Hash#each`.
        if self.ty(call.receiver).is(Kinds::HASH) {
            let nil = self.nil();
            return self.enter_twin(call, "sum_pairs", &[], vec![nil, state]);
        }
        self.walk(call, walk, "sum", &[state])
    }

    /// `array.each.with_index` and `array.map.with_index`.
    fn with_index(&mut self, call: &Call, args: &[Val]) -> Option<Val> {
        let first = match *args {
            [] => self.fixnum(0),
            [first] if self.vm.intern("with_index") == call.method?.original_name => {
                Some(first).filter(|&first| self.f.as_integer(first).is_some_and(|first| first.abs() < 1 << 32))?
            }
            _ => return None,
        };
        self.takes_pair(call).then_some(())?;
        if let Some((array, each)) = self.enumerated(call, "Array#each") {
            let walk = self.over_array(array, vec![each]);
            return self.walk(call, walk, "each_with_index", &[array, first]);
        }
        let (array, map) = self.enumerated(call, "Array#map")?;
        let walk = self.over_array(array, vec![map]);
        self.walk(call, walk, "map_with_index", &[first])
    }
}
