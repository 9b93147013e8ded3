//! Which calls are inlined.
//!
//! A call's weight is how often it is expected to run for each run of the code being compiled. Heavy calls get more
//! room, and in a large program light ones get little, as code that is rarely in the cache runs slowly anyway.

use super::frames::Invocation;
use super::sends::Call;
use super::{Builder, Flow, Link};
use crate::*;
use gantry_bytecode::{Core, Iseq, IseqKind, Kinds, Opcode};
use gantry_options::Pass;
use gantry_stats::ExitReason;

/// In bytecode instructions: the largest callee, and how much may have been inlined when it is added.
#[derive(Clone, Copy)]
struct Room {
    size: usize,
    budget: usize,
}

const TINY_SIZE: usize = 12;
const RARE: Room = Room { size: TINY_SIZE, budget: 100 };
const THRIFTY: Room = Room { size: 25, budget: 100 };
const USUAL: Room = Room { size: 40, budget: 250 };
const HEAVY: Room = Room { size: 150, budget: 900 };
const RARE_WEIGHT: f32 = 0.05;
const HEAVY_WEIGHT: f32 = 8.0;
const MAX_DEPTH: usize = 12;
const MAX_RECURSION: usize = 2;

impl Builder<'_> {
    /// Whether the innermost scope is an inlined twin or core method, whose profile would mix all its callers.
    pub(super) fn is_in_shared_code(&self) -> bool {
        self.is_in_twin() || self.scope().iseq.is_core && self.scopes.len() > 1
    }

    fn site_weight(&self) -> f32 {
        let is_own_profile = !self.is_in_shared_code();
        self.scope().weight * self.site_profile().filter(|_| is_own_profile).map_or(1.0, |profile| profile.frequency)
    }

    /// A literal block's own count tells how long the iterator that runs it goes on.
    fn block_weight(&self, parent: usize, block: gantry_bytecode::Value) -> f32 {
        self.scopes[parent].weight * self.vm.profile(block).runs_per_parent_run
    }

    pub(super) fn weight_of(&self, invocation: &Invocation) -> f32 {
        match invocation.link {
            Link::Parent(parent) if invocation.iseq.kind == IseqKind::Clause => self.scopes[parent].weight,
            Link::Parent(parent) => self.block_weight(parent, invocation.iseq.handle),
            Link::Dynamic | Link::Twin => self.site_weight(),
        }
    }

    /// The weight of the literal block that `handler` stands for.
    fn handler_weight(&self, handler: Val) -> Option<f32> {
        let Op::BlockHandler { frame, iseq } = self.f[handler].op else { return None };
        Some(self.block_weight(self.scopes.iter().position(|scope| scope.frame == frame)?, iseq))
    }

    fn room(&self, weight: f32) -> Room {
        match weight {
            ..RARE_WEIGHT => RARE,
            HEAVY_WEIGHT.. => HEAVY,
            _ if self.request.is_thrifty => THRIFTY,
            _ if self.is_in_loop() => HEAVY,
            _ => USUAL,
        }
    }

    /// The callee's control flow, if it should be inlined here.
    pub(super) fn plan_inlining(&mut self, invocation: &Invocation, pc: u32) -> Option<Flow> {
        let Some(address) = self.request.call_counter else { return self.plan_within(invocation, pc, HEAVY) };
        let flow = self.plan_within(invocation, pc, THRIFTY);
        if flow.is_none() && self.plan_within(invocation, pc, HEAVY).is_some() {
            let is_hot = self.emit(Op::CountCall { address }, &[]);
            self.guard(is_hot, false, ExitReason::Hot, None);
        }
        flow
    }

    fn plan_within(&self, invocation: &Invocation, pc: u32, most: Room) -> Option<Flow> {
        let iseq = &invocation.iseq;
        let size = iseq.insns.len();
        let is_literal_block = matches!(invocation.link, Link::Parent(_));
        let block_weight = self.handler_weight(invocation.link_value).filter(|_| iseq.params.uses_block);
        let room = self.room(self.weight_of(invocation).max(block_weight.unwrap_or(0.0)));
        let room = if room.budget > most.budget { most } else { room };
        // A method and its literal block become a loop only together.
        let (limit, budget) = match () {
            // Only inlining makes `break` and `return` cheap.
            _ if is_literal_block && iseq.insns.iter().any(|insn| insn.opcode == Opcode::Throw) => {
                (2 * HEAVY.size, 2 * USUAL.budget.max(room.budget))
            }
            _ if is_literal_block => (4 * room.size, 2 * room.budget),
            // Otherwise only the VM could make the call.
            _ if iseq.params.forwarding => (USUAL.size, 2 * HEAVY.budget),
            _ if size <= TINY_SIZE => (size, 2 * room.budget),
            _ if block_weight.is_some() => (2 * room.size, room.budget),
            _ => (room.size, room.budget),
        };
        let recursion = self.scopes.iter().filter(|scope| scope.iseq.handle == iseq.handle).count();
        let is_recursive = recursion > 0 && !is_literal_block && block_weight.is_none();
        let fits = size <= limit && self.inlined_size() + size <= budget && self.depth() < MAX_DEPTH;
        if !fits || is_recursive && recursion > MAX_RECURSION || !self.may_inline() || iseq.is_traced {
            return None;
        }
        let env_escapes = self.vm.profile(iseq.handle).env_escapes;
        if !is_literal_block && (!self.has_run(iseq) || env_escapes && size > TINY_SIZE) {
            return None;
        }
        // A block that is found at run time may belong to one of these frames, whose locals are not in memory.
        let is_found_at_run_time = iseq.kind == IseqKind::Block && !is_literal_block && invocation.owner.is_none();
        if is_found_at_run_time && self.state.frames.iter().any(|frame| frame.block == Some(iseq.handle)) {
            return None;
        }
        Flow::new(self.vm, iseq, pc).filter(|flow| !(is_recursive && flow.has_loops()))
    }

    /// The frames of the program's own code. Iterators come with their blocks.
    fn depth(&self) -> usize {
        self.scopes
            .iter()
            .filter(|scope| !scope.iseq.is_core && !matches!(scope.link, Link::Twin))
            .count()
            .max(self.scopes.len() / 2)
    }

    pub(super) fn may_inline(&self) -> bool {
        !self.is_cold() && self.runs(Pass::Inline)
    }

    /// Whether there is a profile to compile the iseq with, if it needs one.
    pub(super) fn has_run(&self, iseq: &Iseq) -> bool {
        let needs_profile = !iseq.is_core && iseq.insns.iter().any(|insn| insn.opcode.is_profiled());
        let profile = self.vm.profile(iseq.handle);
        !needs_profile || profile.was_called || profile.sites.iter().any(|(_, site)| site.samples > 0)
    }

    fn inlined_size(&self) -> usize {
        self.size.saturating_sub(self.scopes[0].size)
    }

    pub(super) fn wants_twin(&self, call: &Call) -> bool {
        let is_walked = self.ty(call.receiver).is(Kinds::ARRAY) || call.class() == Some(self.vm.core(Core::Range));
        let is_passed = is_walked && (self.can_yield_to_symbol(call) || !self.passed_blocks(call.block).is_empty());
        (self.handler_weight(call.block).is_some() || is_passed) && self.has_room_for_twin()
    }

    pub(super) fn has_room_for_twin(&self) -> bool {
        let has_room = self.depth() < MAX_DEPTH && self.inlined_size() <= 2 * HEAVY.budget;
        let is_worthwhile = self.site_weight() >= RARE_WEIGHT;
        // Backtraces drop a core Ruby frame that another one calls directly.
        is_worthwhile && has_room && !self.scope().iseq.is_core && self.may_inline()
    }
}
