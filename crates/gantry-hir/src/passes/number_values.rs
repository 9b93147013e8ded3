//! Removes repeated computations, loads, guards and branches.
//!
//! Each part of the heap has a version, which a write or a join of different versions renews. A load is the same as
//! an earlier one, or as a stored value, if its operands and the versions of what it reads are the same.

use super::clean_cfg;
use super::fold_constants::{Verdict, rewrite_block};
use crate::*;
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

type Versions = [u32; 64];
type Key = (Op, Operands, u32);

struct Numbering<'a> {
    cfg: &'a Cfg,
    block: Block,
    versions: Versions,
    latest_version: u32,
    /// Blocks are visited in dominator order, so only the latest entry for a key can still dominate.
    available: FxHashMap<Key, (Val, Block)>,
    known_shapes: FxHashMap<Key, Block>,
    /// Conditions with a known outcome, and the guard that established it.
    outcomes: FxHashMap<Val, (bool, Option<Val>, Block)>,
}

pub(super) fn written_in(f: &Function, blocks: &[Block]) -> Heap {
    blocks
        .iter()
        .flat_map(|&block| &f.blocks[block].insns)
        .fold(Heap::NOTHING, |heap, &insn| heap | f[insn].op.effects().writes)
}

pub(super) fn run(f: &mut Function) {
    let cfg = Cfg::new(f);
    let loop_writes: FxHashMap<Block, Heap> =
        cfg.loops().iter().map(|each| (each.header, written_in(f, &each.blocks))).collect();
    let mut at_end: SecondaryMap<Block, Versions> = SecondaryMap::with_default([0; 64]);
    let mut numbering = Numbering {
        cfg: &cfg,
        block: Function::ENTRY,
        versions: [0; 64],
        latest_version: 0,
        available: FxHashMap::default(),
        known_shapes: FxHashMap::default(),
        outcomes: FxHashMap::default(),
    };
    for block in cfg.dominator_order() {
        let mut incoming =
            cfg.predecessors[block].iter().filter(|&&from| !cfg.is_back_edge(from, block)).map(|&from| &at_end[from]);
        (numbering.block, numbering.versions) = (block, incoming.next().copied().unwrap_or([0; 64]));
        let differs = |other: &Versions| {
            (0..64).filter(|&part| other[part] != numbering.versions[part]).map(|part| 1 << part).sum()
        };
        let renewed = incoming
            .map(differs)
            .fold(loop_writes.get(&block).copied().unwrap_or(Heap::NOTHING), |heap, bits| heap | Heap(bits));
        numbering.write(renewed);
        if let Some((condition, truth)) = entry_condition(f, &cfg, block) {
            numbering.learn(f, condition, truth, None);
        }
        rewrite_block(f, block, |f, insn| numbering.judge(f, insn));
        at_end[block] = numbering.versions;
    }
    clean_cfg::run(f);
}

/// The outcome of the branch that is the only way into `block`.
pub(super) fn entry_condition(f: &Function, cfg: &Cfg, block: Block) -> Option<(Val, bool)> {
    let [from] = cfg.predecessors[block][..] else { return None };
    let branch = Some(&f[f.terminator(from)]).filter(|insn| insn.op == Op::Branch)?;
    Some((branch.args[0], f.blocks[from].successors[0] == block))
}

impl Numbering<'_> {
    fn write(&mut self, heap: Heap) {
        self.latest_version += 1;
        heap.parts().for_each(|part| self.versions[part] = self.latest_version);
    }

    fn key(&self, f: &Function, op: Op, args: &[Val]) -> Key {
        let version = op.effects().reads.parts().map(|part| self.versions[part]).max().unwrap_or(0);
        (op, args.iter().map(|&arg| f.origin(arg)).collect(), version)
    }

    fn learn(&mut self, f: &Function, condition: Val, truth: bool, guard: Option<Val>) {
        self.outcomes.insert(condition, (truth, guard, self.block));
        if let (Op::Not, _) | (Op::Either, false) = (f[condition].op, truth) {
            f[condition].args.iter().for_each(|&part| self.learn(f, part, truth != (f[condition].op == Op::Not), None));
        }
    }

    fn outcome(&self, f: &Function, condition: Val) -> Option<(bool, Option<Val>)> {
        if let Some(&(truth, guard, _)) =
            self.outcomes.get(&condition).filter(|known| self.cfg.dominates(known.2, self.block))
        {
            return Some((truth, guard));
        }
        let parts = f[condition].args.iter().filter(|_| f[condition].op == Op::Either);
        parts.filter_map(|&part| self.outcome(f, part)).find(|&(truth, _)| truth)
    }

    fn judge(&mut self, f: &mut Function, insn: Val) -> Verdict {
        let Insn { op, args, .. } = f[insn].clone();
        if matches!(op, Op::Guard { .. } | Op::Branch) {
            return self.judge_check(f, insn);
        }
        let effects = op.effects();
        if effects.is_repeatable {
            let key = self.key(f, op, &args);
            if self.known_shapes.get(&key).is_some_and(|&block| self.cfg.dominates(block, self.block)) {
                self.learn(f, insn, true, None);
            }
            match self.available.get(&key).filter(|&&(_, block)| self.cfg.dominates(block, self.block)) {
                Some(&(earlier, _)) => return Verdict::Replace(earlier),
                None => self.available.insert(key, (insn, self.block)),
            };
            return Verdict::Keep;
        }
        self.write(effects.writes);
        match (op, args.split_last()) {
            (Op::Store(Field::Shape), _) => self.assume_shape(f, args[0], f.as_integer(args[1])),
            (Op::NewObject { shape, .. }, _) => self.assume_shape(f, insn, Some(shape.into())),
            (Op::Store(field), Some((&value, address))) => self.provide(f, Op::Load(field), address, value),
            (Op::StoreElement(Element::Value), Some((&value, address))) => {
                self.provide(f, Op::LoadElement(Element::Value), address, value)
            }
            _ => {}
        }
        Verdict::Keep
    }

    fn provide(&mut self, f: &Function, op: Op, args: &[Val], value: Val) {
        self.available.insert(self.key(f, op, args), (value, self.block));
    }

    /// The test is not replaced by a constant, as what depends on it must stay behind the write.
    fn assume_shape(&mut self, f: &Function, object: Val, shape: Option<i64>) {
        if let Some(shape) = shape {
            self.known_shapes.insert(self.key(f, Op::HasShape(shape as u32), &[object]), self.block);
        }
    }

    fn judge_check(&mut self, f: &Function, insn: Val) -> Verdict {
        let Insn { op, args, .. } = &f[insn];
        let Some((truth, earlier)) = self.outcome(f, args[0]) else {
            if let Op::Guard { expect, .. } = *op {
                self.learn(f, args[0], expect, Some(insn));
            }
            return Verdict::Keep;
        };
        let (&Op::Guard { expect, .. }, Some(earlier), Some(&passed)) = (op, earlier, args.get(1)) else {
            return Verdict::Decided(truth);
        };
        // Dependents keep their link to the earlier guard, and so stay free to move as far as it does.
        let refinements = std::iter::successors(Some(passed), |&value| {
            (f.origin(value) != value).then(|| f[value].args[f[value].args.len() - 1])
        });
        let stand_in = if refinements.clone().any(|value| value == earlier) {
            Some(passed)
        } else {
            Some(earlier).filter(|_| f[earlier].args.get(1) == Some(&passed))
        };
        match stand_in.filter(|&value| truth == expect && f[value].ty == f[insn].ty) {
            Some(value) => Verdict::Replace(value),
            None => Verdict::Decided(truth),
        }
    }
}
