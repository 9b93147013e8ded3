//! Side exits. The code of an exit only stores its live values and names a record; the record says how the runtime
//! turns them into VM frames.

use crate::lowering::Lowering;
use crate::parking::Parking;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self, InstBuilder};
use cranelift_frontend::FunctionBuilder;
use gantry_bytecode::{Start, Value};
use gantry_hir::{Exit, Op, Place, Repr, Val};
use rustc_hash::FxHashMap;
use std::mem::{offset_of, size_of, size_of_val};
use std::ops::Range;

/// What an exit hands to the runtime, followed by the words that `Recipe::Slot` indexes.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct ExitBuffer {
    /// These three are set only if a recipe needs them.
    pub receiver: u64,
    pub descriptor: u64,
    pub link: u64,
    /// Frameless code sets neither, as it does not know where its frames will go.
    pub caller_frame: u64,
    pub base: u64,
}

/// How to get one word of a frame. Numbers other than slots refer to other recipes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Recipe {
    Word(u64),
    Slot(u32),
    Receiver,
    Method,
    Flags,
    Link,
    StackAddress {
        offset: u32,
        tag: u8,
    },
    BlockHandler {
        depth: u32,
    },
    BoxFloat(u32),
    BoxBool(u32),
    BlockProxy(u32),
    /// An object that was never made. It is made once, however many words refer to it.
    Allocation(Box<(Val, Op, Vec<u32>)>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct WriteGroup {
    pub unless_pushed: Option<u32>,
    pub stores: Box<[(Place, u32)]>,
}

#[derive(Clone, Debug)]
pub struct ExitRecord {
    pub exit: Exit,
    pub depth: u16,
    pub slots: u16,
    /// How far the innermost frame's stack may grow, in words from the outermost frame's base.
    pub limit: u32,
    groups: Range<u32>,
}

/// Exits share their recipes and groups of writes.
#[derive(Debug, Default)]
pub struct ExitTable {
    pub records: Vec<ExitRecord>,
    pub recipes: Vec<Recipe>,
    groups: Vec<WriteGroup>,
    group_lists: Vec<u32>,
}

impl ExitTable {
    pub fn writes<'t>(&'t self, record: &ExitRecord) -> impl Iterator<Item = &'t WriteGroup> + use<'t> {
        let list = &self.group_lists[record.groups.start as usize..record.groups.end as usize];
        list.iter().map(|&group| &self.groups[group as usize])
    }

    pub fn bytes(&self) -> usize {
        let stores: usize = self.groups.iter().map(|group| size_of_val(&*group.stores)).sum();
        stores
            + size_of_val(&*self.records)
            + size_of_val(&*self.recipes)
            + size_of_val(&*self.groups)
            + size_of_val(&*self.group_lists)
    }
}

/// The values that an exit stores, and whether it needs the function's own arguments too.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Live {
    slots: Vec<Val>,
    needs_arguments: bool,
}

pub(crate) struct Exits {
    /// An `ExitBuffer`, the parked values, and those that an exit stores itself.
    buffer: ir::StackSlot,
    parking: Parking,
    table: ExitTable,
    recipes: FxHashMap<Recipe, u32>,
    groups: FxHashMap<WriteGroup, u32>,
    /// By record.
    pending: Vec<(ir::Block, Live)>,
}

impl Exits {
    pub fn new(b: &mut FunctionBuilder<'_>, parking: Parking) -> Self {
        let buffer = b.create_sized_stack_slot(ir::StackSlotData::new(ir::StackSlotKind::ExplicitSlot, 0, 3));
        let (table, recipes, groups, pending) = Default::default();
        Self { buffer, parking, table, recipes, groups, pending }
    }
}

fn intern<T: Clone + Eq + std::hash::Hash>(indices: &mut FxHashMap<T, u32>, items: &mut Vec<T>, item: T) -> u32 {
    *indices.entry(item).or_insert_with_key(|item| {
        items.push(item.clone());
        items.len() as u32 - 1
    })
}

impl Lowering<'_, '_> {
    pub fn exit_block(&mut self, insn: Val, exit: Exit) -> ir::Block {
        let plan = &self.hir.plans[self.hir[insn].plan.expect("frames are placed")];
        let (mut live, first) = (Live::default(), self.exits.table.group_lists.len() as u32);
        for writes in &plan.writes {
            let stores = writes.stores.iter().map(|&(place, value)| (place, self.recipe(value, &mut live))).collect();
            let group = WriteGroup { unless_pushed: writes.unless_pushed, stores };
            let group = intern(&mut self.exits.groups, &mut self.exits.table.groups, group);
            self.exits.table.group_lists.push(group);
        }
        let groups = first..self.exits.table.group_lists.len() as u32;
        self.exits.table.records.push(ExitRecord {
            exit,
            depth: plan.depth as u16,
            slots: self.exits.parking.count() as u16 + live.slots.len() as u16,
            limit: plan.limit,
            groups,
        });
        let block = self.new_block(true);
        self.exits.pending.push((block, live));
        block
    }

    fn recipe(&mut self, value: Val, live: &mut Live) -> u32 {
        let insn = &self.hir[value];
        let is_unmade = self.values[value].is_none();
        let recipe = match insn.op {
            Op::Const(Value(bits)) | Op::Float(bits) => Recipe::Word(bits),
            Op::Word(number) => Recipe::Word(number as u64),
            Op::Bool(truth) => Recipe::Word(truth.into()),
            Op::Argument(0) => Recipe::Receiver,
            Op::Argument(1) => Recipe::Link,
            Op::CalleeMethod => Recipe::Method,
            Op::CalleeFlags => Recipe::Flags,
            Op::StackAddress { offset, tag } => Recipe::StackAddress { offset, tag },
            Op::BlockHandler { frame, .. } => Recipe::BlockHandler { depth: self.hir.frames[frame].depth },
            Op::BoxFloat if is_unmade => Recipe::BoxFloat(self.recipe(insn.args[0], live)),
            Op::BoxBool if is_unmade => Recipe::BoxBool(self.recipe(insn.args[0], live)),
            Op::BlockProxy if is_unmade => Recipe::BlockProxy(self.recipe(insn.args[0], live)),
            op if is_unmade && op.is_allocation() => Recipe::Allocation(Box::new((
                value,
                op,
                insn.args.iter().map(|&part| self.recipe(part, live)).collect(),
            ))),
            _ => Recipe::Slot(self.exits.parking.slot(&self.cfg, value, self.block).unwrap_or_else(|| {
                let index = live.slots.iter().position(|&slot| slot == value).unwrap_or_else(|| {
                    live.slots.push(value);
                    live.slots.len() - 1
                });
                self.exits.parking.count() + index as u32
            })),
        };
        live.needs_arguments |= !self.saves_arguments_early()
            && matches!(recipe, Recipe::Receiver | Recipe::Link | Recipe::Method | Recipe::Flags);
        intern(&mut self.exits.recipes, &mut self.exits.table.recipes, recipe)
    }

    /// Each exit only picks its number. Those with the same live values share the code that stores them.
    pub fn finish_exits(mut self) -> ExitTable {
        let pending = std::mem::take(&mut self.exits.pending);
        let most = pending.iter().map(|(_, live)| live.slots.len()).max().unwrap_or(0);
        let (buffer, parked) = (self.exits.buffer, self.exits.parking.count());
        self.b.func.sized_stack_slots[buffer].size = (size_of::<ExitBuffer>() + 8 * most) as u32 + 8 * parked;
        if pending.is_empty() {
            return self.exits.table;
        }
        let mut uses: FxHashMap<&Live, u32> = FxHashMap::default();
        pending.iter().for_each(|(_, live)| *uses.entry(live).or_default() += 1);
        let [(saves_arguments, argument_index), (calls_runtime, index)] = [(); 2].map(|()| self.numbered_block());
        let mut savers: FxHashMap<&Live, ir::Block> = FxHashMap::default();
        for (number, (block, live)) in pending.iter().enumerate() {
            self.b.switch_to_block(*block);
            let mut number = self.word(number as u64);
            if let Some(&saver) = savers.get(live) {
                self.jump(saver, &[number]);
                continue;
            }
            if uses[live] > 1 {
                let (saver, param) = self.numbered_block();
                self.jump(saver, &[std::mem::replace(&mut number, param)]);
                self.b.switch_to_block(saver);
                savers.insert(live, saver);
            }
            (parked..).zip(&live.slots).for_each(|(slot, &value)| self.save(slot, value));
            self.jump(if live.needs_arguments { saves_arguments } else { calls_runtime }, &[number]);
        }

        self.b.switch_to_block(saves_arguments);
        self.save_arguments();
        self.jump(calls_runtime, &[argument_index]);

        self.b.switch_to_block(calls_runtime);
        if !self.hir.is_frameless {
            let (caller, base) = (self.caller_frame(), self.base());
            self.b.ins().stack_store(I64, caller, buffer, offset_of!(ExitBuffer, caller_frame) as i32);
            self.b.ins().stack_store(I64, base, buffer, offset_of!(ExitBuffer, base) as i32);
        }
        let args =
            [self.context(), self.word(self.identity.exit_context), index, self.b.ins().stack_addr(I64, buffer, 0)];
        let result = self.call(self.environment.exit, &args, Repr::Value);
        self.b.ins().return_(&[result]);
        self.exits.table
    }

    fn save(&mut self, slot: u32, value: Val) {
        let mut lowered = self.value(value);
        if self.hir[value].ty.repr == Repr::Bool {
            lowered = self.b.ins().uextend(I64, lowered);
        }
        self.b.ins().stack_store(I64, lowered, self.exits.buffer, (size_of::<ExitBuffer>() as u32 + 8 * slot) as i32);
    }

    pub fn park_new_value(&mut self, value: Val) {
        self.exits.parking.slot_at_definition(value).into_iter().for_each(|slot| self.save(slot, value));
    }

    pub fn park_values(&mut self) {
        self.exits.parking.take_stores(self.block).into_iter().for_each(|(slot, value)| self.save(slot, value));
    }

    /// In a function with a loop, registers are worth more than three stores.
    pub fn saves_arguments_early(&self) -> bool {
        self.has_loops && !self.hir.is_frameless
    }

    pub fn save_arguments(&mut self) {
        let offsets =
            [offset_of!(ExitBuffer, receiver), offset_of!(ExitBuffer, descriptor), offset_of!(ExitBuffer, link)];
        let saved =
            if self.hir.is_frameless { 1 } else { 3 * usize::from(matches!(self.hir.start, Start::Call { .. })) };
        for (offset, param) in offsets.into_iter().zip(self.params.clone()).take(saved) {
            self.b.ins().stack_store(I64, param, self.exits.buffer, offset as i32);
        }
    }

    fn numbered_block(&mut self) -> (ir::Block, ir::Value) {
        let block = self.new_block(true);
        (block, self.b.append_block_param(block, I64))
    }
}
