//! Interpreter frames as the compiler tracks them, and the writes that make them real.

use crate::Val;
use cranelift_entity::entity_impl;
use gantry_bytecode::{ENV_WORDS, Value};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FrameId(u32);
entity_impl!(FrameId, "frame");

impl FrameId {
    pub const OUTERMOST: Self = Self(0);
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct StateId(u32);
entity_impl!(StateId, "state");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PlanId(u32);
entity_impl!(PlanId, "plan");

/// What is fixed about one activation of a method, block or C function.
#[derive(Clone, Debug)]
pub struct Frame {
    pub label: String,
    /// 1 for the outermost frame.
    pub depth: u32,
    /// Both zero for a C function.
    pub iseq: Value,
    pub code_address: u64,
    /// Where the frame starts on the VM stack, in words from the outermost frame's base.
    pub base: u32,
    pub has_receiver_slot: bool,
    pub locals: u32,
    pub stack_max: u32,
    /// The VM alone writes this local once the frame is pushed.
    pub block_param: Option<u32>,
    pub method: Val,
    /// The block handler of a method, or the tagged parent environment of a block.
    pub link: Val,
    pub flags: Val,
}

impl Frame {
    pub fn local_slot(&self, index: u32) -> u32 {
        self.base + u32::from(self.has_receiver_slot) + index
    }

    pub fn env_slot(&self) -> u32 {
        self.operand_slot(0) - 1
    }

    pub fn operand_slot(&self, index: u32) -> u32 {
        self.local_slot(self.locals) + ENV_WORDS + index
    }
}

/// The changing part of a frame at one point, linked to that of its caller.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FrameState {
    pub frame: FrameId,
    pub caller: Option<StateId>,
    /// Where the interpreter would go on.
    pub pc: u32,
    /// The literal block that the frame is passing.
    pub block: Option<Value>,
    pub receiver: Val,
    /// Empty while the locals live in the frame's environment.
    pub locals: Vec<Val>,
    pub stack: Vec<Val>,
}

impl FrameState {
    pub fn values(&self) -> impl Iterator<Item = Val> + '_ {
        std::iter::once(self.receiver).chain(self.locals.iter().copied()).chain(self.stack.iter().copied())
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut Val> {
        std::iter::once(&mut self.receiver).chain(&mut self.locals).chain(&mut self.stack)
    }
}

/// A word of a control frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Control {
    Pc,
    Sp,
    Iseq,
    Receiver,
    Env,
    BlockCode,
    JitReturn,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Place {
    /// Counted in words from the outermost frame's base.
    Stack(u32),
    Control {
        depth: u16,
        word: Control,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Writes {
    /// Skip these if the frame at this depth turns out to be pushed already.
    pub unless_pushed: Option<u32>,
    pub stores: Vec<(Place, Val)>,
}

/// What brings the VM's frames up to date, for a call or an exit alike.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Plan {
    pub writes: Vec<Writes>,
    /// The frames that exist afterwards.
    pub depth: u32,
    /// Whether that may be more than before.
    pub pushes: bool,
    /// How far the innermost frame's stack may grow, counted as for `Place::Stack`.
    pub limit: u32,
}

impl Plan {
    pub fn values(&self) -> impl Iterator<Item = Val> + '_ {
        self.writes.iter().flat_map(|writes| &writes.stores).map(|&(_, value)| value)
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut Val> {
        self.writes.iter_mut().flat_map(|writes| &mut writes.stores).map(|(_, value)| value)
    }
}
