//! Values that exits in a loop need but that come from outside it. They go into the exit buffer once, before the loop,
//! so that they take no register in it.

use cranelift_entity::{EntitySet, SecondaryMap};
use gantry_hir::{Block, Cfg, Function, Loop, Op, Val};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(crate) struct Parking {
    /// The slot of each value, and the headers of the loops before which it is stored.
    slots: FxHashMap<Val, (u32, Vec<Block>)>,
    /// What to store at the end of a loop's preheader.
    stores: FxHashMap<Block, Vec<Val>>,
}

impl Parking {
    pub fn new(f: &Function, cfg: &Cfg, loops: &[Loop]) -> Self {
        let mut parking = Self::default();
        let mut homes: SecondaryMap<Val, Option<Block>> = SecondaryMap::new();
        for &block in cfg.order.iter().filter(|_| !loops.is_empty()) {
            f.blocks[block].params.iter().chain(&f.blocks[block].insns).for_each(|&value| homes[value] = Some(block));
        }
        for each in loops.iter().rev() {
            let exits =
                each.blocks.iter().flat_map(|&block| &f.blocks[block].insns).filter(|&&insn| f[insn].op != Op::Sync);
            let mut pending: Vec<Val> =
                exits.filter_map(|&insn| f[insn].plan).flat_map(|plan| f.plans[plan].values()).collect();
            let mut seen = EntitySet::new();
            while let Some(value) = pending.pop() {
                let is_outside = match (homes[value], f[value].op) {
                    _ if !seen.insert(value) => false,
                    (Some(home), _) => cfg.dominates(home, each.preheader),
                    (None, Op::Argument(index)) => index >= 2,
                    (None, _) => {
                        pending.extend(&f[value].args);
                        false
                    }
                };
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
        headers.iter().any(|&header| cfg.dominates(header, block)).then_some(*slot)
    }

    pub fn take_stores(&mut self, preheader: Block) -> Vec<(u32, Val)> {
        self.stores.remove(&preheader).into_iter().flatten().map(|value| (self.slots[&value].0, value)).collect()
    }
}
