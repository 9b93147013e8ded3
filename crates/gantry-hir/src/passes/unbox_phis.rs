//! Keeps Floats and booleans unboxed across joins and loops.
//!
//! A loop variable that the loop keeps a fixnum or Float, but that enters with an unknown type, is checked once on
//! entry so that the loop can rely on it.

use super::fold_constants::infer_types;
use crate::*;
use gantry_bytecode::{Kinds, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// For each block parameter, the jumps that give it a value and its position among their arguments.
type Sources = FxHashMap<Val, (Vec<Val>, usize)>;

pub(super) fn run(f: &mut Function) {
    let cfg = Cfg::new(f);
    let mut sources = Sources::default();
    for &block in &cfg.order {
        let jumps: Vec<Val> = cfg.predecessors[block].iter().map(|&from| f.terminator(from)).collect();
        sources
            .extend(f.blocks[block].params.iter().enumerate().map(|(index, &param)| (param, (jumps.clone(), index))));
    }
    infer_types(f, &cfg);
    let checked = check_loop_entries(f, &cfg, &sources);
    infer_types(f, &cfg);
    unbox(f, &cfg, &sources, Op::BoxFloat, &checked);
    unbox(f, &cfg, &sources, Op::BoxBool, &checked);
}

fn incoming<'f>(f: &'f Function, sources: &'f Sources, param: Val) -> impl Iterator<Item = Val> + 'f {
    sources[&param].0.iter().map(move |&jump| f[jump].args[sources[&param].1])
}

/// The kinds that `values` can have, not counting what they inherit from `ignored`.
fn produced_kinds(f: &Function, sources: &Sources, mut pending: Vec<Val>, ignored: Val) -> Kinds {
    let (mut kinds, mut seen) = (Kinds::empty(), FxHashSet::from_iter([ignored]));
    while let Some(value) = pending.pop() {
        let origin = f.origin(value);
        if f[origin].op != Op::Param || origin != ignored && f[value].ty.is(Kinds::FIXNUM | Kinds::FLOAT) {
            kinds |= f[value].ty.kinds;
        } else if seen.insert(origin) {
            pending.extend(incoming(f, sources, origin));
        }
    }
    kinds
}

/// Gives the guards that it adds.
fn check_loop_entries(f: &mut Function, cfg: &Cfg, sources: &Sources) -> FxHashSet<Val> {
    let mut guards = FxHashSet::default();
    for each in cfg.loops().iter().rev() {
        let Some(exit) = f.blocks[each.header].entry_exit else { continue };
        let insns =
            each.blocks.iter().filter(|&&block| !f.blocks[block].is_cold).flat_map(|&block| &f.blocks[block].insns);
        let tested = |&insn: &Val| match f[insn].op {
            Op::Guard { refine, may_hoist: true, .. } if matches!(f[f[insn].args[0]].op, Op::IsKind(_)) => {
                Some((f.origin(insn), refine.kinds))
            }
            Op::Unbox => Some((f.origin(f[insn].args[0]), Kinds::FLOAT)),
            _ => None,
        };
        let expected: FxHashSet<(Val, Kinds)> = insns.filter_map(tested).collect();
        let jump = f.terminator(each.preheader);
        for (index, param) in f.blocks[each.header].params.clone().into_iter().enumerate() {
            let from_latches = each.latches.iter().map(|&latch| f[f.terminator(latch)].args[index]).collect();
            let kinds = produced_kinds(f, sources, from_latches, param).widened();
            // A Float on the heap has an identity, which unboxing would lose.
            let (entering, wanted) = (f[jump].args[index], kinds - Kinds::HEAP_FLOAT);
            let is_worthwhile = (kinds == Kinds::FIXNUM || kinds == Kinds::FLOAT) && expected.contains(&(param, kinds));
            let is_made_here =
                matches!(f.definition(entering).op, Op::BoxFloat | Op::Param) && f[entering].ty.is(kinds);
            if is_worthwhile && !is_made_here && f[entering].ty.kinds.contains(wanted) && !f[entering].ty.is(wanted) {
                let state = f.state_on_edge(each.preheader, each.header);
                let test = f.make(Op::IsKind(wanted), &[entering]);
                let guard = f.make(
                    Op::Guard { expect: true, refine: Type::of(wanted), exit, may_hoist: false },
                    &[test, entering],
                );
                f.insns[guard].state = Some(state);
                [test, guard].into_iter().for_each(|insn| f.insert_before_terminator(each.preheader, insn));
                f.insns[jump].args[index] = guard;
                guards.insert(guard);
            }
        }
        if !guards.is_empty() {
            infer_types(f, cfg);
        }
    }
    guards
}

fn unbox(f: &mut Function, cfg: &Cfg, sources: &Sources, boxing: Op, checked: &FxHashSet<Val>) {
    let (kinds, ty) = if boxing == Op::BoxFloat { (Kinds::FLOAT, Type::FLOAT) } else { (Kinds::BOOLEAN, Type::BOOL) };
    let mut chosen: FxHashSet<Val> = sources.keys().copied().filter(|&param| f[param].ty.is(kinds)).collect();
    // These already have an unboxed companion.
    for insn in f.insns.values().filter(|insn| insn.op == Op::BoxFloat) {
        insn.args.get(1).map(|param| chosen.remove(param));
    }
    loop {
        let is_free = |arg: Val| match f.definition(arg).op {
            Op::Const(value) => !value.is_heap(),
            op => op == boxing || chosen.contains(&f.origin(arg)) || checked.contains(&arg),
        };
        let Some(&rejected) = chosen.iter().find(|&&param| !incoming(f, sources, param).all(is_free)) else { break };
        chosen.remove(&rejected);
    }
    let mut params = Vec::new();
    for &block in &cfg.order {
        for (index, param) in
            f.blocks[block].params.clone().into_iter().enumerate().filter(|(_, param)| chosen.contains(param))
        {
            // The old parameter becomes the box of the new one, so its uses need no change.
            let [unboxed, boxed] = [ty, Type::of(kinds)].map(|ty| f.make_typed(Op::Param, &[], ty));
            // `float_identity` decides whether a Float needs its old box.
            let args = &[unboxed, boxed][..if boxing == Op::BoxFloat { 2 } else { 1 }];
            f.insns[param] = Insn { op: boxing, args: args.into(), ty: Type::of(kinds), ..f[param] };
            f.blocks[block].params[index] = boxed;
            f.blocks[block].params.push(unboxed);
            f.blocks[block].insns.insert(0, param);
            params.push((block, index));
        }
    }
    for (block, index) in params {
        for &from in &cfg.predecessors[block] {
            let jump = f.terminator(from);
            let boxed = f[jump].args[index];
            let unboxed = match f.definition(boxed).op {
                Op::Const(value) => match value.as_flonum() {
                    Some(number) => f.float(number),
                    None => f.boolean(value == Value::TRUE),
                },
                op if op == boxing => f.definition(boxed).args[0],
                _ => {
                    let unboxed = f.make(Op::Unbox, &[boxed]);
                    f.insert_before_terminator(from, unboxed);
                    unboxed
                }
            };
            f.insns[jump].args.push(unboxed);
        }
    }
}
