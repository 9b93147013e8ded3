//! Checks the invariants that passes and lowering rely on.

use crate::*;
use cranelift_entity::SecondaryMap;

struct Validator<'a> {
    function: &'a Function,
    cfg: Cfg,
    /// The block and position of each definition; parameters are at 0.
    homes: SecondaryMap<Val, Option<(Block, usize)>>,
}

pub fn validate(function: &Function) -> Result<(), String> {
    let mut validator = Validator { function, cfg: Cfg::new(function), homes: SecondaryMap::new() };
    for &block in &validator.cfg.order {
        let data = &function.blocks[block];
        let positions = data.params.iter().map(|param| (param, 0)).chain(data.insns.iter().zip(1..));
        for (&value, position) in positions {
            if validator.homes[value].replace((block, position)).is_some() {
                return Err(format!("{value} is defined twice"));
            }
        }
    }
    validator.cfg.order.iter().try_for_each(|&block| validator.check_block(block).map_err(|e| format!("{block}: {e}")))
}

impl Validator<'_> {
    fn check_block(&self, block: Block) -> Result<(), String> {
        let data = &self.function.blocks[block];
        let predecessors = &self.cfg.predecessors[block];
        for &from in predecessors {
            let jump = &self.function[self.function.terminator(from)];
            let args = if jump.op == Op::Jump { &jump.args[..] } else { &[] };
            let reprs = |values: &[Val]| values.iter().map(|&value| self.function[value].ty.repr).collect::<Vec<_>>();
            if reprs(args) != reprs(&data.params) || predecessors.len() > 1 && jump.op != Op::Jump {
                return Err(format!("the edge from {from} does not fit"));
            }
            if self.cfg.is_back_edge(from, block) && !self.cfg.dominates(block, from) {
                return Err(format!("the edge from {from} makes an irreducible loop"));
            }
        }
        for (&value, position) in data.insns.iter().zip(1..) {
            self.check_insn(value, (block, position), position == data.insns.len())
                .map_err(|e| format!("{value}: {e}"))?;
        }
        Ok(())
    }

    fn check_insn(&self, value: Val, at: (Block, usize), is_last: bool) -> Result<(), String> {
        use Op::*;
        let function = self.function;
        let insn = &function[value];
        if is_last != matches!(insn.op, Jump | Branch | Switch | Return | Exit(_) | Unreachable) {
            return Err("a block must end with its only terminator".into());
        }
        if matches!(insn.op, Guard { .. } | Exit(_) | Sync) != (insn.state.is_some() || insn.plan.is_some()) {
            return Err("exactly the guards, exits and syncs have a state".into());
        }
        let expected = match insn.op {
            Guard { .. } | Branch | Not | Either | Select | BoxBool => Some(Repr::Bool),
            BoxFloat | FloatArith(_) | FloatCompare(_) | FloatToInt => Some(Repr::Float),
            IsKind(_) | HasClass { .. } | HasShape(_) | Untag | Unbox | Fixnum(_) | Return => Some(Repr::Value),
            Tag | IntToFloat | LoadElement(_) | StoreElement(_) | BlockProxy => Some(Repr::Word),
            _ => None,
        };
        if expected.is_some_and(|repr| function[insn.args[0]].ty.repr != repr) {
            return Err(format!("{} has an operand of the wrong representation", insn.op));
        }
        let states = insn.state.into_iter().flat_map(|state| function.chain(state));
        let captured = states.flat_map(|state| function.states[state].values());
        let planned = insn.plan.into_iter().flat_map(|plan| function.plans[plan].values());
        insn.args.iter().try_for_each(|&operand| self.check_use(operand, at, false))?;
        captured.chain(planned).try_for_each(|operand| self.check_use(operand, at, insn.op != Sync))
    }

    /// An exit may use a box or allocation that is in no block, and makes it itself.
    fn check_use(&self, operand: Val, at: (Block, usize), by_exit: bool) -> Result<(), String> {
        let insn = &self.function[operand];
        match self.homes[operand] {
            _ if insn.op.is_floating() => Ok(()),
            Some((block, position))
                if if block == at.0 { position < at.1 } else { self.cfg.dominates(block, at.0) } =>
            {
                Ok(())
            }
            None if by_exit && (insn.op.is_box() || insn.op.is_allocation()) => {
                insn.args.iter().try_for_each(|&part| self.check_use(part, at, true))
            }
            _ => Err(format!("{operand} is not available")),
        }
    }
}
