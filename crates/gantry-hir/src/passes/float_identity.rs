//! A Float on the heap has an identity, which `equal?` shows, and for NaN also `include?` and `uniq`. So one result
//! must not be boxed twice where both boxes could be seen.
//!
//! A Float that crosses a join does so both boxed and unboxed, as the two operands of a `BoxFloat`. The box is
//! dropped here unless the Float is also known by another way.

use super::remove_dead_code;
use crate::*;
use cranelift_entity::EntitySet;
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Use {
    Operand,
    /// An argument for this block parameter.
    Edge(Val),
    Exit,
    /// Part of an object that an exit makes.
    ExitPart,
}

struct Uses<'a> {
    f: &'a Function,
    /// Of the Float boxes and block parameters.
    all: FxHashMap<Val, Vec<(Block, Use)>>,
    homes: FxHashMap<Val, Block>,
}

impl<'a> Uses<'a> {
    fn new(f: &'a Function, cfg: &Cfg) -> Self {
        let mut uses = Self { f, all: FxHashMap::default(), homes: FxHashMap::default() };
        for &block in &cfg.order {
            let data = &f.blocks[block];
            let is_followed = |value: &&Val| is_followed(f, **value) || f[**value].op.is_allocation();
            uses.homes.extend(data.params.iter().chain(&data.insns).filter(is_followed).map(|&value| (value, block)));
            for insn in data.insns.iter().map(|&insn| &f[insn]).filter(|insn| insn.op != Op::BoxFloat) {
                for (index, &arg) in insn.args.iter().enumerate() {
                    let param = (insn.op == Op::Jump).then(|| f.blocks[data.successors[0]].params[index]);
                    uses.note(arg, block, param.map_or(Use::Operand, Use::Edge));
                }
                let how = if insn.op == Op::Sync { Use::Operand } else { Use::Exit };
                insn.plan.iter().flat_map(|&plan| f.plans[plan].values()).for_each(|used| uses.note(used, block, how));
            }
        }
        uses
    }

    fn note(&mut self, value: Val, block: Block, how: Use) {
        if is_followed(self.f, value) {
            let uses = self.all.entry(value).or_default();
            uses.extend((uses.last() != Some(&(block, how))).then_some((block, how)));
        } else if self.f[value].op.is_allocation() && !self.homes.contains_key(&value) {
            self.f[value].args.iter().for_each(|&part| self.note(part, block, Use::ExitPart));
        }
    }

    /// The blocks that can run from `starts` on before `value` is computed again.
    fn reached(&self, value: Val, starts: &[Block]) -> EntitySet<Block> {
        let (home, mut pending, mut reached) = (self.homes[&value], starts.to_vec(), EntitySet::new());
        while let Some(block) = pending.pop() {
            if block != home && reached.insert(block) {
                pending.extend(&self.f.blocks[block].successors);
            }
        }
        reached
    }

    /// Whether anything else can see `value` after it is passed to `param` from the block `from`.
    fn outlives_edge(&self, value: Val, from: Block, param: Val) -> bool {
        let later = self.reached(value, &[self.homes[&param]]);
        let is_beside = |block, how| block == from && matches!(how, Use::Edge(other) if other != param);
        self.all[&value]
            .iter()
            .any(|&(block, how)| how == Use::Operand || later.contains(block) || is_beside(block, how))
    }

    /// Whether a box made for its use in `block` may be followed by a use that would make another.
    fn would_split(&self, cfg: &Cfg, value: Val, block: Block) -> bool {
        let uses = &self.all[&value];
        if block == self.homes[&value] {
            return uses.iter().any(|&(_, how)| how == Use::ExitPart);
        }
        let later = self.reached(value, &self.f.blocks[block].successors);
        later.contains(block)
            || uses.iter().any(|&(at, how)| match how {
                Use::ExitPart => at == block || later.contains(at),
                _ => later.contains(at) && !cfg.dominates(block, at),
            })
    }
}

fn is_followed(f: &Function, value: Val) -> bool {
    matches!(f[value].op, Op::BoxFloat | Op::Param)
}

fn use_box(f: &mut Function, joined: &[Val]) {
    joined.iter().for_each(|&value| f.replace(value, f[value].args[1]));
    f.apply_replacements();
    let mut plans = std::mem::take(&mut f.plans);
    plans.values_mut().flat_map(Plan::values_mut).for_each(|value| *value = f.resolve(*value));
    f.plans = plans;
}

/// Gives the boxes that must be made at once, not where they are used.
pub(super) fn run(f: &mut Function, cfg: &Cfg) -> FxHashSet<Val> {
    let boxes: Vec<Val> = f.insns.keys().filter(|&value| f[value].op == Op::BoxFloat).collect();
    if boxes.is_empty() {
        return FxHashSet::default();
    }
    let (joined, merged): (Vec<Val>, Vec<Val>) = boxes
        .iter()
        .filter(|&&value| f[value].args.len() == 2)
        .partition(|&&value| f[f[value].args[1]].op == Op::Param);
    if !joined.is_empty() || !merged.is_empty() {
        use_box(f, &merged);
        let kept = kept_params(f, cfg, &joined);
        let (kept, dropped): (Vec<Val>, Vec<Val>) = joined.iter().partition(|&&value| kept.contains(&f[value].args[1]));
        dropped.into_iter().for_each(|value| f.insns[value].args.truncate(1));
        use_box(f, &kept);
        remove_dead_code::run(f);
    }
    let uses = Uses::new(f, cfg);
    let is_at_risk = |value: &Val| {
        let mut made =
            uses.all.get(value).into_iter().flatten().filter(|(_, how)| matches!(how, Use::Operand | Use::Edge(_)));
        made.any(|&(block, _)| uses.would_split(cfg, *value, block))
    };
    boxes.into_iter().filter(is_at_risk).collect()
}

/// The boxed parameters that must stay.
fn kept_params(f: &Function, cfg: &Cfg, joined: &[Val]) -> FxHashSet<Val> {
    let uses = Uses::new(f, cfg);
    let optional: FxHashSet<Val> = joined.iter().map(|&value| f[value].args[1]).collect();
    let mut kept: FxHashSet<Val> = optional.iter().copied().filter(|param| uses.all.contains_key(param)).collect();
    let mut edges = Vec::new();
    for (&value, all) in uses.all.iter().filter(|&(&value, _)| f[value].op == Op::BoxFloat) {
        for &(from, how) in all {
            let Use::Edge(param) = how else { continue };
            edges.push((value, param));
            if !optional.contains(&param) || uses.outlives_edge(value, from, param) {
                kept.insert(param);
            }
        }
    }
    // A Float that comes from a kept parameter, or goes to one, has a box, and takes it along every edge.
    loop {
        let has_box = |&&(value, param): &&(Val, Val)| {
            kept.contains(&param) || f[value].args.get(1).is_some_and(|source| kept.contains(source))
        };
        let (boxed, count): (FxHashSet<Val>, _) =
            (edges.iter().filter(has_box).map(|edge| edge.0).collect(), kept.len());
        kept.extend(edges.iter().filter(|(value, _)| boxed.contains(value)).map(|&(_, param)| param));
        if kept.len() == count {
            return kept;
        }
    }
}
