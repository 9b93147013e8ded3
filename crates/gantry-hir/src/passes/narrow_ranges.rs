//! Removes overflow and bounds checks that intervals prove needless.
//!
//! A fixnum and its untagged word count as one number. Comparisons on the way to a block narrow their operands there,
//! and a loop variable that only ever steps one way keeps its other bound.

use super::clean_cfg;
use super::fold_constants::{Verdict, rewrite_block};
use super::number_values::entry_condition;
use crate::*;
use gantry_bytecode::{FIXNUM_MAX, FIXNUM_MIN, Kinds};
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Clone, Copy, PartialEq, Eq)]
struct Interval(i128, i128);

const FIXNUMS: Interval = Interval(FIXNUM_MIN as i128, FIXNUM_MAX as i128);
const WORDS: Interval = Interval(i64::MIN as i128, i64::MAX as i128);
const LENGTHS: Interval = Interval(0, 1 << 56);

impl Interval {
    fn meet(self, other: Self) -> Self {
        Self(self.0.max(other.0), self.1.min(other.1))
    }

    fn join(self, other: Self) -> Self {
        Self(self.0.min(other.0), self.1.max(other.1))
    }

    fn is_within(self, other: Self) -> bool {
        self.meet(other) == self
    }

    fn apply(self, arith: Arith, other: Self) -> Self {
        let all_bits = |bound: i128| ((bound as u128 + 1).next_power_of_two() - 1) as i128;
        match arith {
            Arith::Add | Arith::Sub | Arith::Mul | Arith::ShiftRight => {
                let other = if arith == Arith::ShiftRight { other.meet(Self(0, 63)) } else { other };
                let corner = |a: i128, b: i128| arith.apply(a as i64, b as i64);
                let corners = [
                    corner(self.0, other.0),
                    corner(self.0, other.1),
                    corner(self.1, other.0),
                    corner(self.1, other.1),
                ];
                corners.into_iter().map(|bound| Self(bound, bound)).reduce(Self::join).expect("four corners")
            }
            Arith::And => [self, other]
                .into_iter()
                .filter(|side| side.0 >= 0)
                .fold(FIXNUMS, |all, side| all.meet(Self(0, side.1))),
            _ if self.0 >= 0 && other.0 >= 0 => Self(0, all_bits(self.1.max(other.1).max(0))),
            _ => FIXNUMS,
        }
    }
}

struct Ranges<'a> {
    cfg: &'a Cfg,
    block: Block,
    /// What is known of a number, and from which block on.
    intervals: FxHashMap<Val, Vec<(Block, Interval)>>,
    /// Pairs of which the first is less than the second, and from which block on.
    less: FxHashMap<(Val, Val), Vec<Block>>,
}

pub(super) fn run(f: &mut Function) {
    let cfg = Cfg::new(f);
    let mut ranges =
        Ranges { cfg: &cfg, block: Function::ENTRY, intervals: FxHashMap::default(), less: FxHashMap::default() };
    for block in cfg.dominator_order() {
        ranges.block = block;
        if let Some((condition, truth)) = entry_condition(f, &cfg, block) {
            ranges.learn(f, condition, truth);
        }
        for (index, &param) in
            f.blocks[block].params.iter().enumerate().filter(|(_, param)| f[**param].ty.is(Kinds::FIXNUM))
        {
            ranges.narrow(f, param, ranges.of_param(f, param, index));
        }
        rewrite_block(f, block, |f, insn| ranges.judge(f, insn));
    }
    clean_cfg::run(f);
}

fn number(f: &Function, value: Val) -> Val {
    let value = f.origin(value);
    if matches!(f[value].op, Op::Tag | Op::Untag) { number(f, f[value].args[0]) } else { value }
}

fn is_number(f: &Function, value: Val) -> bool {
    f[value].ty.repr == Repr::Word || f[value].ty.is(Kinds::FIXNUM)
}

impl Ranges<'_> {
    fn at(&self, f: &Function, value: Val, block: Block) -> Interval {
        if let Some(constant) = f.as_integer(value) {
            return Interval(constant.into(), constant.into());
        }
        let number = number(f, value);
        let widest = if f[number].ty.repr == Repr::Word && f[value].ty.repr == Repr::Word { WORDS } else { FIXNUMS };
        let known =
            self.intervals.get(&number).into_iter().flatten().filter(|(from, _)| self.cfg.dominates(*from, block));
        // An empty interval marks code that cannot run. It proves nothing here.
        Some(known.fold(widest, |all, &(_, interval)| all.meet(interval)))
            .filter(|all| all.0 <= all.1)
            .unwrap_or(widest)
    }

    fn of(&self, f: &Function, value: Val) -> Interval {
        self.at(f, value, self.block)
    }

    fn narrow(&mut self, f: &Function, value: Val, interval: Interval) {
        self.intervals.entry(number(f, value)).or_default().push((self.block, interval));
    }

    fn of_param(&self, f: &Function, param: Val, index: usize) -> Interval {
        let mut all: Option<Interval> = None;
        for &from in &self.cfg.predecessors[self.block] {
            // A branch folded earlier in this pass may have left the block behind.
            let Some(&arg) = f.blocks[from].insns.last().and_then(|&jump| f[jump].args.get(index)) else { continue };
            let interval = if let Some(bounded) = bounded_by_constant(f, arg) {
                bounded
            } else if self.cfg.is_back_edge(from, self.block) {
                let (Some(entering), Some(step)) = (all, steps(f, self.cfg, arg, param)) else { return FIXNUMS };
                Interval(
                    if step.0 < 0 { FIXNUMS.0 } else { entering.0 },
                    if step.1 > 0 { FIXNUMS.1 } else { entering.1 },
                )
            } else {
                self.at(f, arg, from)
            };
            all = Some(all.map_or(interval, |all| all.join(interval)));
        }
        all.unwrap_or(FIXNUMS)
    }

    /// A comparison of two numbers as `a < b + slack`, if it is one.
    fn as_bound(f: &Function, condition: Val, truth: bool) -> Option<(Val, Val, i128)> {
        let (Op::Compare(cond), &[a, b]) = (f[condition].op, &f[condition].args[..]) else { return None };
        (is_number(f, a) && is_number(f, b) && f[a].ty.repr == f[b].ty.repr).then_some(())?;
        match (cond, truth) {
            (Cond::Lt | Cond::Below, true) | (Cond::Ge, false) => Some((a, b, 0)),
            (Cond::Le, true) | (Cond::Gt, false) => Some((a, b, 1)),
            (Cond::Gt, true) | (Cond::Le, false) => Some((b, a, 0)),
            (Cond::Ge, true) | (Cond::Lt, false) => Some((b, a, 1)),
            _ => None,
        }
    }

    fn learn(&mut self, f: &Function, condition: Val, truth: bool) {
        if let (Op::Overflows(Arith::Mul), &[number, factor], false) = (f[condition].op, &f[condition].args[..], truth)
            && let Some(factor @ 1..) = f.as_integer(factor).map(i128::from)
        {
            self.narrow(f, number, Interval(FIXNUMS.0 / factor, FIXNUMS.1 / factor));
        }
        let Some((a, b, slack)) = Self::as_bound(f, condition, truth) else { return };
        let (low, high, is_unsigned) = (self.of(f, a), self.of(f, b), f[condition].op == Op::Compare(Cond::Below));
        if is_unsigned && high.0 < 0 {
            return;
        }
        self.narrow(f, a, Interval(if is_unsigned { 0 } else { WORDS.0 }, high.1 - 1 + slack));
        self.narrow(f, b, Interval(low.0 + 1 - slack, WORDS.1));
        if slack == 0 {
            self.less.entry((number(f, a), number(f, b))).or_default().push(self.block);
        }
    }

    fn proves(&self, f: &Function, condition: Val, truth: bool) -> bool {
        let args = &f[condition].args;
        match f[condition].op {
            Op::Overflows(arith) => !truth && self.of(f, args[0]).apply(arith, self.of(f, args[1])).is_within(FIXNUMS),
            Op::Compare(Cond::Eq)
                if args.iter().all(|&arg| is_number(f, arg)) && f[args[0]].ty.repr == f[args[1]].ty.repr =>
            {
                let common = self.of(f, args[0]).meet(self.of(f, args[1]));
                !truth && common.0 > common.1
            }
            op => Self::as_bound(f, condition, truth).is_some_and(|(a, b, slack)| {
                let mut places = self.less.get(&(number(f, a), number(f, b))).into_iter().flatten();
                let is_less = self.of(f, a).1 < self.of(f, b).0 + slack
                    || places.any(|&from| self.cfg.dominates(from, self.block));
                is_less && (op != Op::Compare(Cond::Below) || self.of(f, a).0 >= 0)
            }),
        }
    }

    fn judge(&mut self, f: &mut Function, insn: Val) -> Verdict {
        let Insn { op, args, .. } = f[insn].clone();
        let operand = |index: usize| self.of(f, args[index]);
        let interval = match op {
            Op::Guard { .. } | Op::Branch => {
                if let Some(truth) = [true, false].into_iter().find(|&truth| self.proves(f, args[0], truth)) {
                    return Verdict::Decided(truth);
                }
                if let Op::Guard { expect, .. } = op {
                    self.learn(f, args[0], expect);
                }
                return Verdict::Keep;
            }
            Op::Fixnum(arith) => operand(0).apply(arith, operand(1)).meet(FIXNUMS),
            Op::Length(_) => LENGTHS,
            Op::LoadElement(Element::Byte) => Interval(0, 255),
            Op::Select if is_number(f, insn) => operand(1).join(operand(2)),
            Op::Int(IntOp::Add) => {
                Some(operand(0).apply(Arith::Add, operand(1))).filter(|sum| sum.is_within(WORDS)).unwrap_or(WORDS)
            }
            Op::Int(IntOp::ShiftLeft) if operand(0) == Interval(1, 1) && operand(1).is_within(Interval(0, 62)) => {
                Interval(1, 1 << operand(1).1)
            }
            Op::Int(division @ (IntOp::Div | IntOp::Mod)) if operand(1).0 > 0 => {
                let (dividend, divisor, is_quotient) = (operand(0), operand(1), division == IntOp::Div);
                if dividend.0 >= 0 {
                    f.insns[insn].op = Op::Int(if is_quotient { IntOp::UnsignedDiv } else { IntOp::UnsignedMod });
                }
                let quotients = Interval(dividend.0.min(0).div_euclid(divisor.0), dividend.1.max(0) / divisor.0);
                if is_quotient { quotients } else { Interval(0, divisor.1 - 1) }
            }
            _ => return Verdict::Keep,
        };
        self.narrow(f, insn, interval);
        Verdict::Keep
    }
}

/// The interval of a mask or remainder, which holds whatever goes in.
fn bounded_by_constant(f: &Function, value: Val) -> Option<Interval> {
    let insn = &f[number(f, value)];
    let bound = i128::from(f.as_integer(*insn.args.get(1)?).filter(|&bound| bound > 0)?);
    matches!(insn.op, Op::Fixnum(Arith::And) | Op::Int(IntOp::Mod | IntOp::UnsignedMod)).then_some(Interval(0, bound))
}

/// The signs of the constants that are added on the ways from `param` to `value`, if nothing else happens to it.
fn steps(f: &Function, cfg: &Cfg, value: Val, param: Val) -> Option<Interval> {
    let (mut signs, mut pending, mut seen) = (Interval(0, 0), vec![value], FxHashSet::from_iter([param]));
    while let Some(value) = pending.pop() {
        let value = f.origin(value);
        if !seen.insert(value) {
            continue;
        }
        match f[value].op {
            Op::Fixnum(arith @ (Arith::Add | Arith::Sub)) => {
                let step = arith.apply(0, f.as_integer(f[value].args[1])?);
                signs = signs.join(Interval(step, step));
                pending.push(f[value].args[0]);
            }
            Op::Param => {
                let home =
                    |&block: &Block| Some((block, f.blocks[block].params.iter().position(|&other| other == value)?));
                let (block, index) = cfg.order.iter().find_map(home)?;
                for &from in &cfg.predecessors[block] {
                    pending.push(*f[*f.blocks[from].insns.last()?].args.get(index)?);
                }
            }
            _ => return None,
        }
    }
    Some(signs)
}
