//! Carries a field that a loop both reads and writes, such as an instance variable or a captured local, from one
//! iteration to the next as a value. The writes stay, so exits need not know.

use super::clean_cfg;
use crate::*;
use cranelift_entity::{EntitySet, SecondaryMap};

pub(super) fn run(f: &mut Function) {
    let cfg = Cfg::new(f);
    for each in cfg.loops().iter().rev() {
        for (field, base) in carried_fields(f, each) {
            carry(f, &cfg, each, field, base);
        }
    }
    clean_cfg::run(f);
}

/// Whether two fields can never be the same word, whatever they are relative to.
fn are_distinct(a: Field, b: Field) -> bool {
    match (a, b) {
        (Field::Ivar { name: a, .. }, Field::Ivar { name: b, .. }) => a != b,
        _ => a != b,
    }
}

fn carried_fields(f: &Function, each: &Loop) -> Vec<(Field, Val)> {
    let insns = || each.blocks.iter().flat_map(|&block| &f.blocks[block].insns).map(|&insn| &f[insn]);
    let mut inside = EntitySet::new();
    each.blocks
        .iter()
        .for_each(|&block| inside.extend(f.blocks[block].params.iter().chain(&f.blocks[block].insns).copied()));
    let writers: Vec<&Insn> = insns().filter(|insn| insn.op.effects().writes != Heap::NOTHING).collect();
    let mut carried: Vec<(Field, Val)> = Vec::new();
    for load in insns() {
        let Op::Load(field @ (Field::Ivar { .. } | Field::Env(_) | Field::Member(_))) = load.op else { continue };
        let base = f.resolve(load.args[0]);
        let writes_it = |insn: &Insn| insn.op == Op::Store(field) && f.origin(insn.args[0]) == f.origin(base);
        let is_understood = |insn: &&Insn| match insn.op {
            Op::Store(other) => writes_it(insn) || are_distinct(field, other),
            op => !op.effects().writes.overlaps(load.op.effects().reads),
        };
        let is_new = carried.iter().all(|&(known, _)| known != field);
        if is_new
            && !inside.contains(base)
            && writers.iter().all(is_understood)
            && writers.iter().any(|insn| writes_it(insn))
        {
            carried.push((field, base));
        }
    }
    carried
}

fn carry(f: &mut Function, cfg: &Cfg, each: &Loop, field: Field, base: Val) {
    let mut at_end: SecondaryMap<Block, Option<Val>> = SecondaryMap::new();
    let first = f.make(Op::Load(field), &[base]);
    f.insert_before_terminator(each.preheader, first);
    at_end[each.preheader] = Some(first);
    let is_join = |block: Block| cfg.predecessors[block].len() > 1;
    for &block in &each.blocks {
        let mut value = at_end[cfg.predecessors[block][0]].filter(|_| !is_join(block)).unwrap_or_else(|| {
            let param = f.make(Op::Param, &[]);
            f.blocks[block].params.push(param);
            param
        });
        for insn in std::mem::take(&mut f.blocks[block].insns) {
            let is_it = f[insn].args.first().is_some_and(|&own| f.origin(own) == f.origin(base));
            if is_it && f[insn].op == Op::Load(field) {
                f.replace(insn, value);
                continue;
            }
            if is_it && f[insn].op == Op::Store(field) {
                value = f.resolve(f[insn].args[1]);
            }
            f.blocks[block].insns.push(insn);
        }
        at_end[block] = Some(value);
    }
    for &from in each.blocks.iter().filter(|&&block| is_join(block)).flat_map(|&block| &cfg.predecessors[block]) {
        let jump = f.terminator(from);
        f.insns[jump].args.extend(at_end[from]);
    }
}
