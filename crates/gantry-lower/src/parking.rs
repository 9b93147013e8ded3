//! Values that go into the exit buffer once, ahead of the exits that need them: those that come from outside a loop,
//! so that they take no register in it, and those that very many exits need, so that code grows linearly.

use cranelift_entity::{EntitySet, SecondaryMap};
use gantry_hir::{Block, Cfg, Function, Loop, Op, Val};
use rustc_hash::FxHashMap;

/// With this many exits, a value is stored where it is defined.
const MANY_EXITS: u32 = 24;

#[derive(Default)]
pub(crate) struct Parking {
    /// The slot of each value, and the headers of the loops before which it is stored; none if at its definition.
    slots: FxHashMap<Val, (u32, Vec<Block>)>,
    /// What to store at the end of a loop's preheader.
    stores: FxHashMap<Block, Vec<Val>>,
}

/// The computed values that exits need, each once.
fn needed_values(f: &Function, homes: &SecondaryMap<Val, Option<Block>>, insns: impl Iterator<Item = Val>) -> Vec<Val> {
    let plans = insns.filter(|&insn| f[insn].op != Op::Sync).filter_map(|insn| f[insn].plan);
    let (mut pending, mut needed): (Vec<Val>, _) =
        (plans.flat_map(|plan| f.plans[plan].values()).collect(), Vec::new());
    let mut seen = EntitySet::new();
    while let Some(value) = pending.pop() {
        match (homes[value], f[value].op) {
            _ if !seen.insert(value) => {}
            (Some(_), _) | (None, Op::Argument(2..)) => needed.push(value),
            // The exit makes it from its operands.
            (None, _) => pending.extend(&f[value].args),
        }
    }
    needed
}

impl Parking {
    pub fn new(f: &Function, cfg: &Cfg, loops: &[Loop]) -> Self {
        let mut parking = Self::default();
        if loops.is_empty() && f.plans.len() < MANY_EXITS as usize {
            return parking;
        }
        let mut homes: SecondaryMap<Val, Option<Block>> = SecondaryMap::new();
        for &block in &cfg.order {
            f.blocks[block].params.iter().chain(&f.blocks[block].insns).for_each(|&value| homes[value] = Some(block));
        }
        let mut exits: SecondaryMap<Val, u32> = SecondaryMap::new();
        for &insn in cfg.order.iter().flat_map(|&block| &f.blocks[block].insns).filter(|&&insn| f[insn].plan.is_some())
        {
            for value in
                needed_values(f, &homes, [insn].into_iter()).into_iter().filter(|&value| homes[value].is_some())
            {
                exits[value] += 1;
                if exits[value] == MANY_EXITS {
                    parking.slots.insert(value, (parking.count(), Vec::new()));
                }
            }
        }
        for each in loops.iter().rev() {
            for value in needed_values(f, &homes, each.blocks.iter().flat_map(|&block| &f.blocks[block].insns).copied())
            {
                let is_outside = homes[value].is_none_or(|home| cfg.dominates(home, each.preheader));
                if is_outside && parking.slot(cfg, value, each.header).is_none() {
                    let next = parking.count();
                    parking.slots.entry(value).or_insert((next, Vec::new())).1.push(each.header);
                    parking.stores.entry(each.preheader).or_default().push(value);
                }
            }
        }
        parking
    }

    pub fn count(&self) -> u32 {
        self.slots.len() as u32
    }

    /// The slot that holds `value` whenever `block` runs, if one does.
    pub fn slot(&self, cfg: &Cfg, value: Val, block: Block) -> Option<u32> {
        let (slot, headers) = self.slots.get(&value)?;
        (headers.is_empty() || headers.iter().any(|&header| cfg.dominates(header, block))).then_some(*slot)
    }

    pub fn slot_at_definition(&self, value: Val) -> Option<u32> {
        self.slots.get(&value).filter(|(_, headers)| headers.is_empty()).map(|&(slot, _)| slot)
    }

    pub fn take_stores(&mut self, preheader: Block) -> Vec<(u32, Val)> {
        self.stores.remove(&preheader).into_iter().flatten().map(|value| (self.slots[&value].0, value)).collect()
    }
}
