//! Reading, writing and allocating objects.

use crate::lowering::{Lowering, TRUSTED};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{self, InstBuilder};
use gantry_bytecode::{Kinds, LengthLayout, StorageLayout, Value, builtin_type, frame_flags};
use gantry_hir::{Container, Element, Field, HOT_CALLS, Op, Val};

/// The pairs that a Hash holds in itself.
pub(crate) const SMALL_HASH_PAIRS: usize = 8;

impl Lowering<'_, '_> {
    pub fn lower_memory(&mut self, insn: Val) -> Option<ir::Value> {
        let (data, args, layout) = (&self.hir[insn], self.operands(insn), self.layout);
        match data.op {
            Op::Load(field) => return Some(self.load(args[0], self.offset_of(field))),
            Op::Store(Field::Shape) => drop(self.b.ins().istore32(TRUSTED, args[1], args[0], layout.shape)),
            Op::Store(Field::MissingReason) => {
                self.b.ins().istore8(TRUSTED, args[1], args[0], layout.context_missing_reason);
            }
            Op::Store(field) => self.store(args[0], self.offset_of(field), args[1]),
            Op::Storage(container) => return Some(self.storage(container, args[0])),
            Op::Length(Container::Array) => return Some(self.packed_length(layout.array_length, args[0])),
            Op::Length(Container::Hash) => return Some(self.packed_length(layout.hash_size, args[0])),
            Op::Length(_) => return Some(self.load(args[0], layout.string_length)),
            Op::LoadElement(Element::Value) => {
                let address = self.element_address(data.args[1], args[0], args[1]);
                return Some(self.load(address.0, address.1));
            }
            Op::LoadElement(Element::Byte) => {
                let address = self.b.ins().iadd(args[0], args[1]);
                return Some(self.b.ins().uload8(I64, TRUSTED, address, 0));
            }
            Op::LoadElementOrNil => {
                let inside = |l: &mut Self, outside| {
                    let is_inside = l.b.ins().icmp(IntCC::UnsignedLessThan, args[1], args[2]);
                    l.leave_if(is_inside, false, outside);
                    let address = l.element_address(data.args[1], args[0], args[1]);
                    l.load(address.0, address.1)
                };
                return Some(self.with_slow_path(I64, inside, |l| l.word(Value::NIL.0)));
            }
            Op::StoreElement(_) => {
                let address = self.element_address(data.args[1], args[0], args[1]);
                self.store(address.0, address.1, args[2]);
            }
            Op::Barrier | Op::EnvBarrier => self.barrier(data.op, args[0], args[1], data.operand_kinds[1]),
            Op::NewObject { class, shape, capacity } => {
                return Some(self.allocate(class, builtin_type::OBJECT | u64::from(shape) << 32, capacity, &args));
            }
            Op::NewStruct { class, flags } => return Some(self.allocate(class, flags, args.len() as u32, &args)),
            Op::NewArray => {
                return Some(self.allocate(
                    self.hir.array_class,
                    layout.array_flags(args.len()),
                    args.len() as u32,
                    &args,
                ));
            }
            Op::NewHash { hints, is_marked } => {
                let flags =
                    layout.hash_flags(args.len() / 2) | if is_marked { layout.keyword_hash_flag as u64 } else { 0 };
                let fields = [&[self.word(Value::NIL.0), self.word(hints)], &args[..]].concat();
                let class = data.ty.class.expect("an allocation has a class");
                return Some(self.allocate(class, flags, 2 + 2 * SMALL_HASH_PAIRS as u32, &fields));
            }
            Op::Count { address, amount } => _ = self.increment(address, amount),
            Op::CountCall { address } => {
                let count = self.increment(address, 1);
                return Some(self.masked_equals(count, HOT_CALLS - 1, 0));
            }
            op => unreachable!("{op} touches no object"),
        }
        None
    }

    fn increment(&mut self, address: u64, amount: u32) -> ir::Value {
        let address = self.word(address);
        let count = self.load(address, 0);
        let count = self.b.ins().iadd_imm_u(count, i64::from(amount));
        self.store(address, 0, count);
        count
    }

    fn offset_of(&self, field: Field) -> i32 {
        let layout = &self.layout;
        match field {
            Field::Flags(_) => 0,
            Field::Ivar { index, is_embedded: true, .. } => layout.object_fields + 8 * index as i32,
            Field::Ivar { index, .. } | Field::Member(index) => 8 * index as i32,
            Field::Env(offset) => -8 * offset as i32,
            Field::HashDefault => layout.hash_default,
            Field::RangePart(index) => layout.structure.embedded + 8 * index as i32,
            Field::ClassFields => layout.class_fields,
            Field::ProcBlock => layout.data_pointer,
            Field::BlockSelf => layout.block_words[0],
            Field::BlockEnv => layout.block_words[1],
            Field::Thread => layout.context_thread,
            Field::ThreadObject => layout.thread_object,
            Field::Shape | Field::MissingReason => unreachable!("{field:?} is not a word"),
        }
    }

    /// Scales a tagged index directly, which keeps the untagging off the path to the load.
    fn element_address(&mut self, index: Val, storage: ir::Value, untagged: ir::Value) -> (ir::Value, i32) {
        if let Some(offset) = self.hir.as_integer(index).and_then(|index| i32::try_from(index.checked_mul(8)?).ok()) {
            return (storage, offset);
        }
        let (index, shift, offset) = match self.hir[index].op {
            Op::Untag => (self.operand(index, 0), 2, -4),
            _ => (untagged, 3, 0),
        };
        let scaled = self.b.ins().ishl_imm_u(index, shift);
        (self.b.ins().iadd(storage, scaled), offset)
    }

    fn storage(&mut self, container: Container, object: ir::Value) -> ir::Value {
        let StorageLayout { mask, set_means_embedded, embedded, pointer } = match container {
            Container::Array => self.layout.array,
            Container::String => self.layout.string,
            Container::Struct => self.layout.structure,
            Container::Fields => self.layout.fields,
            Container::GrownObject => return self.load(object, self.layout.object_fields),
            Container::Hash => unreachable!("only helpers look inside a Hash"),
        };
        let flags = self.load(object, 0);
        let (inside, outside) = (self.b.ins().iadd_imm_s(object, i64::from(embedded)), self.load(object, pointer));
        self.select_by_flags(flags, mask, set_means_embedded, inside, outside)
    }

    fn packed_length(&mut self, layout: LengthLayout, object: ir::Value) -> ir::Value {
        let flags = self.load(object, 0);
        let shifted = self.b.ins().ushr_imm_u(flags, layout.shift);
        let (packed, word) = (self.b.ins().band_imm_u(shifted, layout.bits), self.load(object, layout.word));
        self.select_by_flags(flags, layout.mask, layout.set_means_packed, packed, word)
    }

    fn select_by_flags(
        &mut self,
        flags: ir::Value,
        mask: i64,
        when_set: bool,
        first: ir::Value,
        second: ir::Value,
    ) -> ir::Value {
        let is_set = self.has_bits(flags, mask);
        if when_set { self.b.ins().select(is_set, first, second) } else { self.b.ins().select(is_set, second, first) }
    }

    fn collector_has(&mut self, address: u64, mask: i64) -> ir::Value {
        let address = self.word(address);
        let flags = self.b.ins().load(I32, TRUSTED, address, 0);
        self.has_bits(flags, mask)
    }

    fn barrier(&mut self, op: Op, owner: ir::Value, value: ir::Value, kinds: Kinds) {
        let (slow, done) = (self.new_block(true), self.next_block());
        if kinds.within(Kinds::FLOAT) {
            let (is_flonum, on_heap) = (self.has_bits(value, 2), self.new_block(true));
            self.branch_if(is_flonum, done, on_heap);
            self.b.switch_to_block(on_heap);
        } else {
            self.leave_unless_heap(value, kinds, done);
        }
        let flags = self.load(owner, 0);
        let (function, is_needed) = match self.environment.collector_flags {
            _ if op == Op::EnvBarrier => {
                (self.environment.cold.env_barrier, self.has_bits(flags, frame_flags::WRITE_BARRIER_REQUIRED as i64))
            }
            None => (self.environment.cold.barrier, flags),
            Some(collector) => {
                let is_marking = self.collector_has(collector, self.layout.marking_flag);
                self.leave_if(is_marking, true, slow);
                let child_flags = self.load(value, 0);
                let is_young = self.b.ins().bnot(child_flags);
                let older = self.b.ins().band(flags, is_young);
                (self.environment.cold.barrier, self.has_bits(older, self.layout.old_flag))
            }
        };
        self.branch_if(is_needed, slow, done);
        self.b.switch_to_block(slow);
        self.cold_call(function, owner, value);
        self.jump(done, &[]);
        self.b.switch_to_block(done);
    }

    /// Makes an object with room for `capacity` fields, and fills the first of them.
    fn allocate(&mut self, class: Value, flags: u64, capacity: u32, fields: &[ir::Value]) -> ir::Value {
        let layout = self.layout;
        let bytes = layout.object_fields as u32 + 8 * capacity;
        let heap = layout.heap_for(bytes);
        let through_runtime = |l: &mut Self| {
            let class = l.word(class.0);
            l.cold_call_with_cell(l.environment.cold.allocate, class, u64::from(layout.smallest_slot << heap))
        };
        let object = match self.environment.allocation_cache.zip(self.environment.collector_flags) {
            None => through_runtime(self),
            Some((cache, collector)) => {
                let from_free_list = |l: &mut Self, slow| {
                    let is_unusual = l.collector_has(collector, layout.slow_allocation_flags);
                    l.leave_if(is_unusual, true, slow);
                    let cache = l.word(cache + (heap * layout.heap_stride) as u64);
                    let slot = l.load(cache, layout.free_list);
                    l.leave_if(slot, false, slow);
                    let (next, count) = (l.load(slot, 8), l.load(cache, layout.allocation_count));
                    let count = l.b.ins().iadd_imm_s(count, 1);
                    l.store(cache, layout.free_list, next);
                    l.store(cache, layout.allocation_count, count);
                    slot
                };
                self.with_slow_path(I64, from_free_list, through_runtime)
            }
        };
        let [flags, class] = [flags, class.0].map(|bits| self.word(bits));
        self.store(object, 0, flags);
        self.store(object, layout.class, class);
        for (index, &field) in fields.iter().enumerate() {
            self.store(object, layout.object_fields + 8 * index as i32, field);
        }
        object
    }
}
