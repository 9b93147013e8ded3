//! When operands are sampled in the interpreter.
//!
//! Each instruction reports a fixed number of samples and then goes back to its plain form, so profiling costs little
//! and an instruction that has not run stays ready for ever. A side exit asks the instruction that failed for more.
//! In each hot loop one instruction keeps reporting: it is the gate through which the loop enters compiled code.

use crate::jit::{jit, locked};
use crate::samples::{describe_handler, note_handler, sample};
use crate::unit::Unit;
use crate::{entry, sampled};
use gantry_bytecode::*;
use gantry_cruby::{Context, ControlFrame, IseqRef, MethodEntry, api, class_of};
use std::cell::Cell;
use std::ops::Range;
use std::sync::Arc;

const SAMPLES: u32 = 30;
/// Granted when an exit asks for more, or a sample is new.
const MORE_SAMPLES: u32 = 12;
/// A loop is compiled after this many times the call threshold of iterations.
const ITERATIONS_PER_CALL: u32 = 5;
/// An instruction in a loop gives up to this many samples, as the first iterations are often not typical.
const LOOP_SAMPLES: u32 = 150;

struct Probe {
    opcode: Opcode,
    /// The innermost loop around the instruction.
    in_loop: Option<u16>,
    runs: Cell<u32>,
    budget: Cell<u32>,
}

impl Probe {
    fn ask_for_more(&self, iseq: IseqRef, pc: u32) {
        self.budget.set(self.budget.get().max(MORE_SAMPLES));
        iseq.set_profiling(pc, true);
    }
}

pub struct Sampler {
    /// Parallel to `Profile::sites`.
    probes: Vec<Probe>,
    /// The pc of each loop's gate, once it has one.
    gates: Vec<Cell<Option<u32>>>,
    /// The iseq's interpreted runs.
    runs: Cell<u32>,
    /// When the profile was last rid of lost objects.
    checked_at: Cell<u64>,
    samples_activations: bool,
    samples_handlers: bool,
}

impl Sampler {
    /// Starts profiling. Also gives the iseq's literal blocks.
    pub fn start(iseq: IseqRef, has_block_param: bool) -> (Self, Profile, Vec<IseqRef>) {
        let insns: Vec<Insn> = iseq.scan().map(|(insn, _)| insn).collect();
        let backward = |insn: &Insn| insn.target().filter(|&target| target <= insn.pc).map(|target| target..insn.pc);
        let loops: Vec<Range<u32>> = insns.iter().filter_map(backward).take(u16::MAX.into()).collect();
        let (mut probes, mut profile) = (Vec::new(), Profile { is_collecting: true, ..Profile::default() });
        for insn in insns.iter().filter(|insn| {
            insn.opcode.is_profiled() || matches!(insn.opcode, Opcode::InvokeSuper | Opcode::SendForward)
        }) {
            let around = (0..).zip(&loops).filter(|(_, range)| range.contains(&insn.pc));
            let in_loop = around.min_by_key(|(_, range)| range.len()).map(|(index, _)| index);
            probes.push(Probe { opcode: insn.opcode, in_loop, runs: 0.into(), budget: SAMPLES.into() });
            profile.sites.push((insn.pc, SiteProfile::default()));
            iseq.set_profiling(insn.pc, true);
        }
        profile.sites.shrink_to_fit();
        let samples_activations =
            insns.iter().any(|insn| matches!(insn.opcode, Opcode::InvokeSuper | Opcode::InvokeSuperForward));
        let sampler = Self {
            probes,
            runs: 0.into(),
            checked_at: sampled::now().into(),
            gates: vec![None.into(); loops.len()],
            samples_activations,
            samples_handlers: has_block_param,
        };
        (sampler, profile, insns.iter().filter_map(Insn::block).map(IseqRef).collect())
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.probes)
    }
}

/// Asks an instruction for more samples, and for those of the frame that is about to run it.
pub fn resample(unit: &Unit, pc: u32, frame: ControlFrame) {
    let Some(index) = unit.profile.borrow().site_index(pc) else { return sample_frame(unit, frame) };
    let probe = &unit.sampler.probes[index];
    // `super` and `...` report nothing themselves, so compiled code is their only source of samples.
    if !probe.opcode.is_profiled() && frame.iseq() == unit.iseq && unit.iseq.pc_of(frame.pc()) == pc {
        return sample_call(unit, pc, frame);
    }
    probe.ask_for_more(unit.iseq, pc);
}

/// Samples the instruction at `pc`, whose operands are on the frame's stack.
pub fn sample_call(unit: &Unit, pc: u32, frame: ControlFrame) {
    unit.update_profile(|profile| {
        let index = profile.site_index(pc)?;
        Some(sample(unit, frame, unit.sampler.probes[index].opcode, pc, &mut profile.sites[index].1))
    });
    sample_frame(unit, frame);
}

pub fn resample_all(unit: &Unit) {
    let profile = unit.profile.borrow();
    profile.sites.iter().zip(&unit.sampler.probes).for_each(|((pc, _), probe)| probe.ask_for_more(unit.iseq, *pc));
}

/// Must precede each use of the profile's objects.
#[inline]
pub fn drop_lost_objects(unit: &Unit) {
    let since = unit.sampler.checked_at.replace(sampled::now());
    if since == sampled::now() {
        return;
    }
    let mut shared = unit.profile.borrow_mut();
    let profile = Arc::make_mut(&mut shared);
    let has_survived = |object| sampled::has_survived(object, since);
    profile.activations.retain(|seen| has_survived(seen.method) && has_survived(seen.receiver_class));
    profile.handlers.retain(|seen| seen.iseq().is_none_or(has_survived));
    for ((pc, site), probe) in profile.sites.iter_mut().zip(&unit.sampler.probes) {
        if site.retain(has_survived) {
            probe.ask_for_more(unit.iseq, *pc);
        }
    }
}

/// Counts a run that starts in the interpreter.
pub fn count_run(unit: &Unit) {
    let runs = unit.sampler.runs.get().saturating_add(1);
    unit.sampler.runs.set(runs);
    // By then the first run has usually ended.
    if runs == 2 {
        unit.update_profile(|profile| profile.was_called = true);
    }
    if unit.kind == IseqKind::Block && (runs < 16 || runs.is_multiple_of(16)) {
        let parent_runs = unit.iseq.parent().and_then(Unit::of).map_or(0, |parent| parent.sampler.runs.get());
        unit.update_profile(|profile| profile.runs_per_parent_run = runs as f32 / parent_runs.max(1) as f32);
    }
}

/// Samples what the VM has no profiling instruction for.
pub fn sample_frame(unit: &Unit, frame: ControlFrame) {
    if frame.iseq() != unit.iseq {
        return;
    }
    if let Some(method) =
        unit.sampler.samples_activations.then(|| api::rb_vm_frame_method_entry(frame.0).non_null()).flatten()
    {
        let activation = Activation { method, receiver_class: class_of(frame.receiver()) };
        if unit.update_profile(|profile| profile.activations.record(activation)) {
            MethodEntry(method).report_when_freed();
            [method, activation.receiver_class].into_iter().for_each(sampled::register);
        }
    }
    if unit.sampler.samples_handlers && unit.kind == IseqKind::Method {
        let handler = describe_handler(frame.env().link());
        if unit.update_profile(|profile| profile.handlers.record(handler)) {
            note_handler(unit, handler);
        }
    }
}

pub extern "C" fn profile_instruction(_: u32, context: Context) {
    let frame = context.frame();
    let Some(unit) = Unit::of(frame.iseq()) else { return };
    let pc = unit.iseq.pc_of(frame.pc());
    if locked(|| visit(unit, frame, pc)) {
        entry::pass_gate(context, unit, pc);
    }
}

/// Returns whether the instruction is a gate.
fn visit(unit: &Unit, frame: ControlFrame, pc: u32) -> bool {
    let Some(index) = unit.profile.borrow().site_index(pc) else { return false };
    let probe = &unit.sampler.probes[index];
    probe.runs.set(probe.runs.get().saturating_add(1));
    let iterations = || jit().call_threshold().saturating_mul(ITERATIONS_PER_CALL);
    let is_warming = probe.in_loop.is_some() && probe.runs.get() < LOOP_SAMPLES.min(iterations());
    if probe.budget.get() > 0 || is_warming {
        let is_new = unit.update_profile(|profile| {
            let site = &mut profile.sites[index].1;
            // Later samples come from exits, which say nothing of how often the instruction runs.
            if probe.runs.get() <= SAMPLES || is_warming {
                site.frequency = probe.runs.get() as f32 / unit.sampler.runs.get().max(1) as f32;
            }
            sample(unit, frame, probe.opcode, pc, site)
        });
        probe.budget.set(probe.budget.get().saturating_sub(1).max(if is_new { MORE_SAMPLES } else { 0 }));
    }
    let gate = probe.in_loop.filter(|_| !is_warming).map(|index| &unit.sampler.gates[usize::from(index)]);
    if let Some(gate) = gate.filter(|gate| gate.get().is_none()) {
        gate.set(Some(pc));
        unit.resume_entry(frame).inspect(|entry| entry.countdown.set(iterations().saturating_sub(LOOP_SAMPLES)));
    }
    let is_gate = gate.is_some_and(|gate| gate.get() == Some(pc));
    if !is_gate && !is_warming && probe.budget.get() == 0 {
        unit.iseq.set_profiling(pc, false);
    }
    is_gate
}
