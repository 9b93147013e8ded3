//! Moves an allocation into the branch that uses it. Exits that come before that make the object themselves.

use super::place_boxes::reload_storage;
use crate::*;
use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;

/// The most blocks that are searched for one allocation, so that the pass takes linear time.
const MAX_SEARCHED_BLOCKS: usize = 64;

struct Placement<'a> {
    cfg: &'a Cfg,
    homes: SecondaryMap<Val, Option<Block>>,
    /// The header of each block's innermost loop.
    loops: SecondaryMap<Block, Option<Block>>,
    /// The instructions that use each allocation, and whether only their exits do.
    users: SecondaryMap<Val, Vec<(Val, bool)>>,
}

pub(super) fn run(f: &mut Function) {
    let cfg = Cfg::new(f);
    let insns: Vec<_> =
        cfg.order.iter().flat_map(|&block| f.blocks[block].insns.iter().map(move |&insn| (block, insn))).collect();
    let allocations: Vec<_> = insns.iter().copied().filter(|&(_, insn)| f[insn].op.is_allocation()).collect();
    if allocations.is_empty() || cfg.order.len() == 1 {
        return;
    }
    let mut placement =
        Placement { cfg: &cfg, homes: SecondaryMap::new(), loops: SecondaryMap::new(), users: SecondaryMap::new() };
    insns.iter().for_each(|&(block, insn)| placement.homes[insn] = Some(block));
    for each in cfg.loops().iter().rev() {
        each.blocks.iter().for_each(|&block| placement.loops[block] = Some(each.header));
    }
    for &(_, insn) in &insns {
        f[insn].args.iter().for_each(|&arg| placement.note_use(f, arg, (insn, false)));
        for value in f[insn].plan.into_iter().flat_map(|plan| f.plans[plan].values()) {
            placement.note_use(f, value, (insn, f[insn].op != Op::Sync));
        }
    }
    // What an object holds can follow it.
    let targets: Vec<Block> =
        allocations.into_iter().rev().filter_map(|(home, object)| placement.sink(f, object, home)).collect();
    if !targets.is_empty() {
        reload_storage(f, &cfg, &targets);
    }
}

/// The blocks that `neighbours` lead to from `start`, unless they are too many.
fn reached<I: Iterator<Item = Block>>(start: Block, neighbours: impl Fn(Block) -> I) -> Option<Vec<Block>> {
    let (mut found, mut seen) = (vec![start], EntitySet::new());
    for index in 0..MAX_SEARCHED_BLOCKS {
        let Some(&block) = found.get(index) else { return Some(found.split_off(1)) };
        found.extend(neighbours(block).filter(|&next| seen.insert(next)));
    }
    None
}

impl Placement<'_> {
    fn home(&self, insn: Val) -> Block {
        self.homes[insn].expect("a user is in a block")
    }

    fn note_use(&mut self, f: &Function, value: Val, user: (Val, bool)) {
        if f[value].op.is_allocation() && self.users[value].last() != Some(&user) {
            self.users[value].push(user);
            if self.homes[value].is_none() {
                f[value].args.iter().for_each(|&part| self.note_use(f, part, user));
            }
        }
    }

    fn sink(&mut self, f: &mut Function, object: Val, home: Block) -> Option<Block> {
        let cfg = self.cfg;
        let needs = self.users[object].iter().filter(|(_, by_exit)| !by_exit).map(|&(user, _)| self.home(user));
        let latest = needs.reduce(|a, b| cfg.common_dominator(a, b))?;
        let is_branch = |&block: &Block| cfg.predecessors[block].len() == 1 && self.loops[block] == self.loops[home];
        let candidates =
            std::iter::successors(Some(latest), |&block| cfg.dominator(block)).take_while(|&block| block != home);
        let target = candidates
            .take(MAX_SEARCHED_BLOCKS)
            .filter(is_branch)
            .take(3)
            .find(|&target| self.may_move(f, object, home, target))?;

        let (early, mut unmade) = (self.exits_without(object, target), FxHashMap::default());
        unmade.insert(object, f.insns.push(f[object].clone()));
        for exit in early {
            let plan = f[exit].plan.expect("an exit has a plan");
            let values: Vec<Val> = f.plans[plan].values().collect();
            let values: Vec<Val> = values.into_iter().map(|value| self.substitute(f, value, &mut unmade)).collect();
            f.plans[plan].values_mut().zip(values).for_each(|(old, new)| *old = new);
            f[object].args.iter().for_each(|&part| self.note_use(f, part, (exit, true)));
        }
        f.blocks[home].insns.retain(|&insn| insn != object);
        f.blocks[target].insns.insert(0, object);
        self.homes[object] = Some(target);
        Some(target)
    }

    fn exits_without(&self, object: Val, target: Block) -> Vec<Val> {
        self.users[object]
            .iter()
            .map(|&(user, _)| user)
            .filter(|&user| !self.cfg.dominates(target, self.home(user)))
            .collect()
    }

    fn may_move(&self, f: &Function, object: Val, home: Block, target: Block) -> bool {
        let cfg = self.cfg;
        // A continuation could return from a call twice, and must find the same object.
        let has_call = |&block: &Block| {
            f.blocks[block].insns.iter().rev().take_while(|&&insn| insn != object).any(|&insn| f[insn].op == Op::Sync)
        };
        let earlier = reached(target, |block| cfg.predecessors[block].iter().copied().filter(move |_| block != home));
        if earlier.is_none_or(|earlier| earlier.iter().any(has_call)) {
            return false;
        }
        // After a join, an exit cannot tell whether the object has been made.
        let exits: Vec<Block> = self.exits_without(object, target).into_iter().map(|exit| self.home(exit)).collect();
        let leads_to_exit = |block: Block| exits.iter().any(|&exit| !cfg.precedes(exit, block));
        let onward = |block: Block| {
            f.blocks[block]
                .successors
                .iter()
                .copied()
                .filter(move |&next| !cfg.is_back_edge(block, next) && leads_to_exit(next))
        };
        reached(target, onward).is_some_and(|later| !later.iter().any(|block| exits.contains(block)))
    }

    /// An object that only exits make may hold the one that moves, and then needs a copy that holds the unmade one.
    fn substitute(&self, f: &mut Function, value: Val, unmade: &mut FxHashMap<Val, Val>) -> Val {
        if let Some(&known) = unmade.get(&value) {
            return known;
        }
        if !f[value].op.is_allocation() || self.homes[value].is_some() {
            return value;
        }
        let mut copy = f[value].clone();
        copy.args.iter_mut().for_each(|part| *part = self.substitute(f, *part, unmade));
        let new = if copy.args == f[value].args { value } else { f.insns.push(copy) };
        unmade.insert(value, new);
        new
    }
}
