//! BasicObject, Kernel, Module, Range and Thread.

use super::{Builder, Builtin, Call, builtin};
use crate::build::cases::Miss;
use crate::*;
use gantry_bytecode::{CallFlags, Core, Kinds, MethodBody, Value, Visibility};
use gantry_stats::ExitReason;

const ANY: Kinds = Kinds::ANY;

pub(super) const ALL: &[Builtin] = &[
    builtin("BasicObject#== BasicObject#equal? Kernel#eql?", ANY, |b, call, args| b.identical(call, args)),
    builtin("Module#==", ANY, |b, call, args| b.identical(call, args)),
    builtin("Kernel#=== NilClass#=== TrueClass#=== FalseClass#===", ANY, |b, call, args| {
        b.has_builtin(call.class()?, "BasicObject#==").then(|| b.identical(call, args))?
    }),
    builtin("BasicObject#!=", ANY, |b, call, _| {
        let equals = b.vm.find_method(call.class()?, b.vm.intern("=="), None);
        let is_equality = ["BasicObject#==", "Module#==", "Integer#==", "Float#==", "String#==", "Symbol#=="];
        is_equality.iter().any(|name| b.is_builtin(equals, name)).then_some(())?;
        b.call_builtin(&Call { is_negated: true, ..call.clone() }, equals).then_some(call.receiver)
    }),
    builtin("BasicObject#! TrueClass#! FalseClass#!", ANY, |b, call, args| {
        args.is_empty().then(|| b.negate(call.receiver))
    }),
    builtin("BasicObject#initialize", ANY, |b, _, args| args.is_empty().then(|| b.nil())),
    builtin("Kernel#nil?", ANY, |b, _, args| args.is_empty().then(|| b.constant(Value::FALSE))),
    builtin("NilClass#nil?", ANY, |b, _, args| args.is_empty().then(|| b.constant(Value::TRUE))),
    builtin("Kernel#itself", ANY, |_, call, args| args.is_empty().then_some(call.receiver)),
    builtin("Kernel#class", ANY, |b, call, args| args.is_empty().then(|| b.real_class(call))),
    builtin("Kernel#frozen?", ANY, |b, call, args| {
        let is_frozen = match b.ty(call.receiver) {
            _ if !args.is_empty() => return None,
            ty if ty.is(Kinds::FIXED_CLASS) => b.f.boolean(true),
            ty if ty.is(Kinds::HEAP) => b.is_frozen(call.receiver),
            _ => return None,
        };
        Some(b.boolean(is_frozen))
    }),
    builtin("Kernel#freeze", Kinds::OBJECT, |b, call, _| b.leaf(call, ANY, true).map(|_| call.receiver)),
    builtin("Kernel#dup", ANY, |b, call, args| args.is_empty().then(|| b.duplicate(call))?),
    builtin("Kernel#Array", ANY, |b, call, _| b.only_argument(call, Kinds::ARRAY)),
    builtin("Kernel#String", ANY, |b, call, _| b.only_argument(call, Kinds::STRING)),
    builtin("Module#name", Kinds::MODULE, |b, call, _| b.leaf(call, Kinds::STRING | Kinds::NIL, false)),
    builtin("Kernel#is_a? Kernel#kind_of?", ANY, |b, call, _| {
        let module = b.only_argument(call, Kinds::MODULE)?;
        Some(b.test_ancestry(call.receiver, call.class(), module))
    }),
    builtin("Kernel#instance_of?", ANY, |b, call, _| {
        let module = b.only_argument(call, Kinds::MODULE)?;
        let class = b.real_class(call);
        let is_same = b.compare(Cond::Eq, class, module);
        Some(b.boolean(is_same))
    }),
    builtin("Module#===", Kinds::MODULE, |b, call, args| {
        let &[object] = args else { return None };
        Some(b.test_ancestry(object, None, call.receiver))
    }),
    builtin("Kernel#block_given?", ANY, |b, call, args| {
        let block = (args.is_empty() && call.as_written.is_some()).then(|| b.method_block())?;
        let is_given = b.compare_word(Cond::Ne, block, 0);
        Some(b.boolean(is_given))
    }),
    builtin("Kernel#respond_to?", ANY, |b, call, args| b.responds(call, args)),
    builtin("Kernel#public_send", ANY, |b, call, _| {
        // Its frame shows in backtraces, so only targets that can neither raise nor look at it may do without.
        let name =
            b.f.as_const(*call.arguments.positional.first()?)
                .filter(|&name| b.vm.embed(name).0.within(Kinds::SYMBOL))?;
        let target = b.vm.find_method(call.class()?, b.vm.symbol_name(name), None);
        let is_reader = matches!(target.body, MethodBody::Reader(_) | MethodBody::StructReader(_));
        (is_reader && target.visibility == Visibility::Public && call.arguments.positional.len() == 1).then_some(())?;
        b.send_by_name(call, CallFlags::empty());
        Some(call.receiver)
    }),
    builtin("Range#begin", ANY, |b, call, args| args.is_empty().then(|| b.range_part(call.receiver, 0))),
    builtin("Range#end", ANY, |b, call, args| args.is_empty().then(|| b.range_part(call.receiver, 1))),
    builtin("Range#=== Range#cover? Range#include?", ANY, |b, call, _| {
        let number = b.only_argument(call, Kinds::FIXNUM)?;
        b.has_builtin(b.vm.core(Core::Integer), "Integer#<=>").then_some(())?;
        let [first, last] = b.fixnum_bounds(call.receiver)?;
        let outside = vec![b.compare(Cond::Lt, number, first), b.compare(Cond::Gt, number, last)];
        let is_outside = b.any_of(outside);
        let is_inside = b.emit(Op::Not, &[is_outside]);
        Some(b.boolean(is_inside))
    }),
    builtin("Class#allocate", Kinds::MODULE, |b, call, args| {
        let class = b.vm.class_info(call.class()?).attached.filter(|_| args.is_empty())?;
        b.allocate_plain_object(class)
    }),
    builtin("Fiber.current", ANY, |b, call, _| b.leaf(call, Kinds::OTHER, false)),
    builtin("Thread.current", ANY, |b, _, args| {
        let context = args.is_empty().then(|| b.context())?;
        let thread = b.emit(Op::Load(Field::Thread), &[context]);
        Some(b.emit(Op::Load(Field::ThreadObject), &[thread]))
    }),
    builtin("Thread#[]", ANY, |b, call, args| {
        let &[key] = args else { return None };
        let symbol = b.f.as_const(key).filter(|_| b.ty(key).is(Kinds::SYMBOL))?;
        let name = b.word(b.vm.symbol_name(symbol).0);
        Some(b.helper(Helper::FiberLocal, &[call.receiver, name]))
    }),
];

impl Builder<'_> {
    fn is_frozen(&mut self, object: Val) -> Val {
        self.has_flags(object, Field::Flags(Container::Struct), flag::FROZEN)
    }

    pub(in crate::build) fn expect_unfrozen(&mut self, object: Val) {
        let is_frozen = self.is_frozen(object);
        self.check(is_frozen, false, ExitReason::Operand);
    }

    fn duplicate(&mut self, call: &Call) -> Option<Val> {
        let (class, kinds) = (call.class()?, self.ty(call.receiver).kinds);
        let copier = match kinds {
            _ if kinds.within(Kinds::FIXED_CLASS) => return Some(call.receiver),
            Kinds::ARRAY if class == self.vm.core(Core::Array) => "Array#initialize_copy",
            Kinds::HASH if class == self.vm.core(Core::Hash) => "Hash#initialize_copy",
            Kinds::OBJECT if self.vm.initial_shape(class).is_some() => "Kernel#initialize_copy",
            _ => return None,
        };
        (self.has_builtin(class, copier) && self.has_builtin(class, "Kernel#initialize_dup"))
            .then(|| self.before_allocating())?;
        let copy = self.helper(Helper::Duplicate, &[call.receiver]);
        self.f.insns[copy].ty.class = Some(class);
        Some(self.expect_result(copy, kinds))
    }

    fn real_class(&mut self, call: &Call) -> Val {
        match call.class() {
            Some(class) => self.constant(self.vm.class_info(class).real),
            None => self.helper(Helper::ClassOf, &[call.receiver]),
        }
    }

    fn test_ancestry(&mut self, object: Val, class: Option<Value>, module: Val) -> Val {
        let Some(ancestor) = self.f.as_const(module) else { return self.helper(Helper::IsKindOf, &[object, module]) };
        let is_instance = match class.and_then(|class| self.vm.inherits(class, ancestor)) {
            Some(answer) => self.f.boolean(answer),
            None => self.is_instance_of(object, ancestor),
        };
        self.boolean(is_instance)
    }

    pub(in crate::build) fn is_instance_of(&mut self, object: Val, ancestor: Value) -> Val {
        if let Some(answer) = self.certain_class(object).and_then(|class| self.vm.inherits(class, ancestor)) {
            return self.f.boolean(answer);
        }
        let by_kind = [
            (Core::Integer, Kinds::INTEGER),
            (Core::Float, Kinds::FLOAT),
            (Core::Symbol, Kinds::SYMBOL),
            (Core::NilClass, Kinds::NIL),
            (Core::TrueClass, Kinds::TRUE),
            (Core::FalseClass, Kinds::FALSE),
            (Core::String, Kinds::STRING),
            (Core::Array, Kinds::ARRAY),
            (Core::Hash, Kinds::HASH),
        ];
        if let Some(&(_, kinds)) = by_kind.iter().find(|&&(class, _)| self.vm.core(class) == ancestor) {
            return self.is_kind(object, kinds);
        }
        let (module, info) = (self.constant(ancestor), self.vm.class_info(ancestor));
        let has_immediates = self.vm.inherits(self.vm.core(Core::Integer), ancestor) != Some(false);
        match info.depth.filter(|_| !has_immediates && info.attached.is_none()) {
            Some(depth) => self.emit(Op::InheritsFrom { class: ancestor, depth }, &[object]),
            None => {
                let answer = self.helper(Helper::IsKindOf, &[object, module]);
                self.is_kind(answer, Kinds::TRUTHY)
            }
        }
    }

    fn responds(&mut self, call: &Call, args: &[Val]) -> Option<Val> {
        let (name, includes_private) = match *args {
            [name] => (name, false),
            [name, all] => (name, self.f.as_const(all)?.is_truthy()),
            _ => return None,
        };
        let (class, names) = (call.class()?, self.name_cases(call, name));
        let answer = |b: &Self, symbol: Value| {
            let method = b.vm.find_method(class, b.vm.symbol_name(symbol), None);
            match method.body {
                MethodBody::Refined | MethodBody::Other => None,
                body if body != MethodBody::Undefined
                    && (includes_private || method.visibility == Visibility::Public) =>
                {
                    Some(true)
                }
                _ => b.has_builtin(class, "Kernel#respond_to_missing?").then_some(false),
            }
        };
        if names.is_incomplete || names.list.iter().any(|&symbol| answer(self, symbol).is_none()) {
            return None;
        }
        let test = |b: &mut Self, &symbol: &Value| (b.is_same(name, symbol), Type::ANY);
        self.split(name, names, (ExitReason::GuardValue, Miss::Defers), test, |b, &symbol| {
            let result = b.constant(Value::boolean(answer(b, symbol) == Some(true)));
            b.give(call, result);
        });
        Some(name)
    }

    fn range_part(&mut self, range: Val, part: u32) -> Val {
        let definition = self.f.definition(range);
        match definition.op {
            Op::NewRange { excludes_end } if part == 2 => self.constant(Value::boolean(excludes_end)),
            Op::NewRange { .. } => definition.args[part as usize],
            Op::Const(range) => {
                let (first, last, excludes_end) = self.vm.range_bounds(range);
                self.constant([first, last, Value::boolean(excludes_end)][part as usize])
            }
            _ => self.emit(Op::Load(Field::RangePart(part)), &[range]),
        }
    }

    /// Indexes the receiver with the only argument, if that is known to be a Range.
    pub(super) fn select_range(&mut self, call: &Call, helper: Helper, kinds: Kinds) -> Option<Val> {
        let &[range] = &call.arguments.positional[..] else { return None };
        (self.certain_class(range)? == self.vm.core(Core::Range)).then(|| self.before_allocating())?;
        let [first, end, excludes_end] = [0, 1, 2].map(|part| self.range_part(range, part));
        let part = self.helper(helper, &[call.receiver, first, end, excludes_end]);
        Some(self.defer_if_declined(part, kinds))
    }

    /// The first and last member of a Range of fixnums.
    pub(in crate::build) fn fixnum_bounds(&mut self, range: Val) -> Option<[Val; 2]> {
        let [first, end, excludes_end] = [0, 1, 2].map(|part| self.range_part(range, part));
        let are_possible = [first, end].iter().all(|&bound| self.ty(bound).kinds.contains(Kinds::FIXNUM));
        (are_possible && !self.has_failed(ExitReason::Operand)).then_some(())?;
        for bound in [first, end] {
            let is_fixnum = self.is_kind(bound, Kinds::FIXNUM);
            self.check_type(is_fixnum, ExitReason::Operand, bound, Type::FIXNUM);
        }
        let choices = [self.is_kind(excludes_end, Kinds::TRUTHY), self.fixnum(1), self.fixnum(0)];
        let excess = self.emit(Op::Select, &choices);
        let overflows = self.emit(Op::Overflows(Arith::Sub), &[end, excess]);
        let end = self.check_value(overflows, false, ExitReason::Operand, end, Type::FIXNUM);
        Some([first, self.emit(Op::Fixnum(Arith::Sub), &[end, excess])])
    }
}
