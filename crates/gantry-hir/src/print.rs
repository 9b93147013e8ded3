//! The text form, for dumps and snapshots.

use crate::*;
use gantry_bytecode::Kinds;
use std::fmt::{self, Display, Formatter, Write};

fn kind_names(kinds: Kinds) -> String {
    match kinds {
        Kinds::TRUTHY => "truthy".into(),
        _ => kinds.iter_names().map(|(name, _)| name.to_lowercase()).collect::<Vec<_>>().join("|"),
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match (self.repr, self.class) {
            (Repr::Value, Some(class)) => write!(f, "{}[{class:?}]", kind_names(self.kinds)),
            (Repr::Value, None) => f.write_str(&kind_names(self.kinds)),
            (repr, _) => write!(f, "{repr:?}"),
        }
    }
}

impl Display for Exit {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Failed { reason, .. } => write!(f, "{reason:?}"),
            Self::AfterCallee { .. } => f.write_str("AfterCallee"),
        }
    }
}

impl Display for Op {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Op::Const(value) => write!(f, "{value:?}"),
            Op::Word(number) if number > 0xffff => write!(f, "#{number:#x}"),
            Op::Word(number) => write!(f, "#{number}"),
            Op::Float(bits) => write!(f, "#{:?}", f64::from_bits(bits)),
            Op::Bool(truth) => write!(f, "#{truth}"),
            Op::Argument(0) => f.write_str("self"),
            Op::Argument(1) => f.write_str("link"),
            Op::Argument(index) => write!(f, "arg{}", index - 2),
            Op::StackAddress { offset, tag: 0 } => write!(f, "&stack[{offset}]"),
            Op::StackAddress { offset, tag } => write!(f, "&stack[{offset}]|{tag}"),
            Op::BlockHandler { frame, .. } => write!(f, "&{frame}"),
            Op::Refine(_) => f.write_str("RefineType"),
            Op::Guard { expect, exit, .. } => write!(f, "Guard{}({exit})", if expect { "" } else { "Not" }),
            Op::IsKind(kinds) => write!(f, "IsKind({})", kind_names(kinds)),
            Op::Helper(helper) => write!(f, "Call({})", helper.symbol()),
            Op::CallC { .. } => f.write_str("CallC"),
            Op::CallLeaf { .. } => f.write_str("CallLeaf"),
            Op::CallDirect(_) => f.write_str("CallDirect"),
            Op::Count { .. } => f.write_str("Count"),
            Op::Exit(exit) => write!(f, "Exit({exit})"),
            other => write!(f, "{other:?}"),
        }
    }
}

impl Function {
    fn list(&self, values: impl IntoIterator<Item = Val>) -> String {
        let name =
            |value: Val| if self[value].op.is_floating() { self[value].op.to_string() } else { value.to_string() };
        values.into_iter().map(name).collect::<Vec<_>>().join(", ")
    }

    fn describe_state(&self, state: StateId) -> String {
        let describe = |state: StateId| {
            let state = &self.states[state];
            let (locals, stack) = (self.list(state.locals.clone()), self.list(state.stack.clone()));
            format!("{}@{} [{locals}] [{stack}]", self.frames[state.frame].label, state.pc)
        };
        self.chain(state).into_iter().map(describe).collect::<Vec<_>>().join(" > ")
    }

    /// Shows the slots written; control frames only by their number.
    fn describe_plan(&self, plan: &Plan) -> String {
        let mut text = format!("{} {}", if plan.pushes { "push" } else { "update" }, plan.depth);
        for &(place, value) in plan.writes.iter().flat_map(|writes| &writes.stores) {
            if let (Place::Stack(slot), Repr::Value) = (place, self[value].ty.repr) {
                let _ = write!(text, " [{slot}]={}", self.list([value]));
            }
        }
        text
    }

    fn describe_insn(&self, value: Val) -> String {
        let insn = &self[value];
        let result = if insn.ty == Type::NONE { String::new() } else { format!("{value}:{} = ", insn.ty) };
        let text = format!("{result}{} {}", insn.op, self.list(insn.args.clone())).trim_end().to_owned();
        match (insn.plan, insn.state) {
            (Some(plan), _) => format!("{text} {{{}}}", self.describe_plan(&self.plans[plan])),
            (_, Some(state)) => format!("{text} {{{}}}", self.describe_state(state)),
            _ => text,
        }
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for block in Cfg::new(self).order {
            let data = &self.blocks[block];
            let params: Vec<_> = data.params.iter().map(|&param| format!("{param}:{}", self[param].ty)).collect();
            write!(f, "{block}({}):{}", params.join(", "), if data.is_cold { " cold" } else { "" })?;
            data.insns.iter().try_for_each(|&insn| write!(f, "\n  {}", self.describe_insn(insn)))?;
            data.successors.iter().try_for_each(|successor| write!(f, " -> {successor}"))?;
            writeln!(f)?;
        }
        Ok(())
    }
}
