//! Infers the types of block parameters, then folds what types and constants decide.

use super::clean_cfg;
use crate::simplify::Simpler;
use crate::*;

pub(super) fn run(f: &mut Function) {
    let cfg = Cfg::new(f);
    infer_types(f, &cfg);
    for &block in &cfg.order {
        rewrite_block(f, block, |_, _| Verdict::Keep);
    }
    clean_cfg::run(f);
}

fn is_derived(op: Op) -> bool {
    matches!(op, Op::Refine(_) | Op::Guard { .. } | Op::Select)
}

/// Starts from the empty type, so that a loop variable is not polluted by its own unknown past.
pub(super) fn infer_types(f: &mut Function, cfg: &Cfg) {
    let mut derived = Vec::new();
    for &block in &cfg.order {
        let data = &f.blocks[block];
        let params = data.params.iter().enumerate().map(|(index, &param)| (param, Some((block, index))));
        let insns = data.insns.iter().filter(|&&insn| is_derived(f[insn].op)).map(|&insn| (insn, None));
        derived.extend(params.chain(insns).filter(|&(value, _)| f[value].ty.repr == Repr::Value));
    }
    derived.iter().for_each(|&(value, _)| f.insns[value].ty = Type::EMPTY);
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &(value, param) in &derived {
            let ty = match param {
                Some((block, index)) => {
                    let incoming = cfg.predecessors[block].iter().map(|&from| f[f[f.terminator(from)].args[index]].ty);
                    incoming.fold(f[value].ty, Type::union)
                }
                None => f.result_type(f[value].op, &f[value].args),
            };
            changed |= std::mem::replace(&mut f.insns[value].ty, ty) != ty;
        }
    }
}

pub(super) enum Verdict {
    Keep,
    Replace(Val),
    /// The condition of this guard or branch is known, because of where it is.
    Decided(bool),
}

/// Simplifies each instruction of a block, and asks `judge` about those that remain.
pub(super) fn rewrite_block(f: &mut Function, block: Block, mut judge: impl FnMut(&mut Function, Val) -> Verdict) {
    let mut kept = Vec::new();
    for insn in std::mem::take(&mut f.blocks[block].insns) {
        let verdict = match simplify(f, insn) {
            Verdict::Keep => judge(f, insn),
            verdict => verdict,
        };
        match (verdict, f[insn].op) {
            (Verdict::Replace(value), _) => f.replace(insn, value),
            (Verdict::Decided(truth), Op::Guard { expect, refine, .. }) if truth == expect => {
                if let Some(&passed) = f[insn].args.get(1) {
                    f.insns[insn] = Insn { op: Op::Refine(refine), args: [passed][..].into(), state: None, ..f[insn] };
                    kept.push(insn);
                }
            }
            (Verdict::Decided(_), Op::Guard { exit, .. }) => {
                f.insns[insn] = Insn { op: Op::Exit(exit), args: Operands::new(), ty: Type::NONE, ..f[insn] };
                f.blocks[block].successors.clear();
                kept.push(insn);
                break;
            }
            (Verdict::Decided(truth), _) => {
                (f.insns[insn].op, f.insns[insn].args) = (Op::Jump, Operands::new());
                f.blocks[block].successors.remove(usize::from(truth));
                kept.push(insn);
            }
            (Verdict::Keep, _) => kept.push(insn),
        }
    }
    f.blocks[block].insns = kept;
}

fn simplify(f: &mut Function, insn: Val) -> Verdict {
    f.resolve_args(insn);
    let Insn { op, args, ty, .. } = f[insn].clone();
    if is_derived(op) && ty.repr == Repr::Value {
        f.insns[insn].ty = f.result_type(op, &args);
    }
    match (op, args.first().and_then(|&condition| f.as_bool(condition))) {
        // What types and constants prove holds wherever the operands exist, so nothing needs to stay pinned.
        (Op::Guard { expect, refine, .. }, Some(truth)) if truth == expect => match args.get(1) {
            Some(&passed) if f[passed].ty.refined(refine) == f[passed].ty => Verdict::Replace(passed),
            _ => Verdict::Decided(truth),
        },
        (Op::Guard { .. } | Op::Branch, Some(truth)) => Verdict::Decided(truth),
        _ => match f.simplify(op, &args) {
            Some(Simpler::Value(value)) => Verdict::Replace(value),
            Some(Simpler::Insn(op, args)) => {
                (f.insns[insn].op, f.insns[insn].args) = (op, args);
                simplify(f, insn)
            }
            None => Verdict::Keep,
        },
    }
}
