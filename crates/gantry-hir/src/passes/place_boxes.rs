//! Boxes a value only on the paths that need the box.
//!
//! Boxing a Float may collect garbage, which can move or free an object's storage. So a storage address that could
//! outlive a box is loaded again.

use super::float_identity;
use crate::*;
use rustc_hash::FxHashMap;

struct Boxes<'a> {
    cfg: &'a Cfg,
    block: Block,
    /// The latest copy of each box. Blocks are visited in dominator order, so no earlier one can still dominate.
    copies: FxHashMap<Val, (Val, Block)>,
    /// The blocks with a box that may allocate.
    allocating: Vec<Block>,
}

pub(super) fn run(f: &mut Function) {
    let cfg = Cfg::new(f);
    let made_at_once = float_identity::run(f, &cfg);
    let mut boxes = Boxes { cfg: &cfg, block: Function::ENTRY, copies: FxHashMap::default(), allocating: Vec::new() };
    for block in cfg.dominator_order() {
        boxes.block = block;
        for insn in std::mem::take(&mut f.blocks[block].insns) {
            if made_at_once.contains(&insn) {
                boxes.place(f, insn, insn);
            } else if !f[insn].op.is_box() {
                boxes.serve(f, insn);
                f.blocks[block].insns.push(insn);
            }
        }
    }
    if !boxes.allocating.is_empty() {
        reload_storage(f, &cfg, &boxes.allocating);
    }
}

impl Boxes<'_> {
    fn existing(&self, value: Val) -> Option<Val> {
        self.copies.get(&value).filter(|&&(_, block)| self.cfg.dominates(block, self.block)).map(|&(copy, _)| copy)
    }

    fn provide(&mut self, f: &mut Function, value: Val) -> Val {
        if !f[value].op.is_box() {
            return value;
        }
        self.existing(value).unwrap_or_else(|| {
            let copy = f.insns.push(f[value].clone());
            self.place(f, value, copy);
            copy
        })
    }

    fn place(&mut self, f: &mut Function, value: Val, copy: Val) {
        f.blocks[self.block].insns.push(copy);
        self.copies.insert(value, (copy, self.block));
        if f[copy].op != Op::BoxBool && self.allocating.last() != Some(&self.block) {
            self.allocating.push(self.block);
        }
    }

    fn serve(&mut self, f: &mut Function, insn: Val) {
        for index in 0..f[insn].args.len() {
            f.insns[insn].args[index] = self.provide(f, f[insn].args[index]);
        }
        let Some(plan) = f[insn].plan else { return };
        let used: Vec<Val> = f.plans[plan].values().collect();
        let served =
            |value| if f[insn].op == Op::Sync { self.provide(f, value) } else { self.existing(value).unwrap_or(value) };
        let served: Vec<Val> = used.into_iter().map(served).collect();
        f.plans[plan].values_mut().zip(served).for_each(|(value, served)| *value = served);
    }
}

pub(super) fn reload_storage(f: &mut Function, cfg: &Cfg, allocating: &[Block]) {
    let mut homes: FxHashMap<Val, Block> = FxHashMap::default();
    for &block in &cfg.order {
        // Addresses loaded in this block since the last box.
        let mut current: FxHashMap<Val, Val> = FxHashMap::default();
        for insn in std::mem::take(&mut f.blocks[block].insns) {
            match (f[insn].op, f[insn].args.first().copied()) {
                (Op::BoxFloat | Op::BlockProxy, _) => current.clear(),
                (Op::Storage(_), _) => {
                    homes.insert(insn, block);
                    current.insert(insn, insn);
                }
                (_, Some(storage))
                    if homes
                        .get(&storage)
                        .is_some_and(|&home| allocating.iter().any(|&at| cfg.dominates(home, at))) =>
                {
                    f.insns[insn].args[0] = *current.entry(storage).or_insert_with(|| {
                        let copy = f.insns.push(f[storage].clone());
                        f.blocks[block].insns.push(copy);
                        copy
                    });
                }
                _ => {}
            }
            f.blocks[block].insns.push(insn);
        }
    }
}
