//! What side exits and generic sends teach the profiles, and when they lead to a recompilation.

use crate::jit::{jit, locked};
use crate::ruby_api::options;
use crate::unit::{Entry, Unit};
use crate::version::Version;
use crate::{assumptions, compile, profiling, stats, worker};
use gantry_bytecode::{Site, Value};
use gantry_cruby::{ControlFrame, IseqRef};
use gantry_hir::Exit;
use gantry_stats::{ExitReason, Invalidation, Total};
use rustc_hash::FxHashSet;
use std::rc::Rc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// A generic send is sampled once it has run this many times the call threshold. That doubles with each recompilation.
const MISSES_PER_CALL: u32 = 8;
const MISS_SAMPLES: u32 = 12;

fn can_be_avoided(reason: ExitReason) -> bool {
    !matches!(
        reason,
        ExitReason::Interrupt | ExitReason::StackLow | ExitReason::Instruction | ExitReason::AllocationTracing
    )
}

pub fn learn(version: &Version, index: usize, frame: ControlFrame) {
    let Exit::Failed { reason, site } = version.exits().records[index].exit else { return };
    stats::count_exit(reason, site);
    worker::install_finished();
    if reason == ExitReason::AllocationTracing {
        return assumptions::end_all(Invalidation::Tracing);
    }
    let may_recompile = version.is_current() && version.entry.pending.borrow().is_none();
    if reason == ExitReason::Hot {
        return if may_recompile { recompile(&version.entry, reason) } else { Default::default() };
    }
    let Some(unit) = can_be_avoided(reason).then(|| Unit::ensure(IseqRef(site.iseq))).flatten() else { return };
    profiling::resample(unit, site.pc, frame);
    let (total, generation) = (version.count_exit(index), version.entry.generation.get());
    let patience = (jit().call_threshold() / 2).max(2) << generation.saturating_sub(1).min(12);
    if total % patience == patience / 2 && may_recompile {
        resample_like_sites(version, reason);
    }
    if !total.is_multiple_of(patience) || !may_recompile {
        return;
    }
    if options().stress.is_some_and(|seed| (seed + version.number).is_multiple_of(5)) {
        return assumptions::end_all(Invalidation::Stress);
    }
    for (reason, Site { iseq, pc }) in version.frequent_exits().filter(|&(reason, _)| reason != ExitReason::Stress) {
        Unit::of(IseqRef(iseq))
            .inspect(|unit| unit.update_profile(|profile| profile.failures.entry(pc).or_default().record(reason)));
    }
    recompile(&version.entry, reason);
}

/// A new shape or class seldom comes to one site alone, and to learn of each from its own exit would take a compilation.
fn resample_like_sites(version: &Version, wanted: ExitReason) {
    let iseqs: FxHashSet<Value> = version
        .exits()
        .records
        .iter()
        .filter_map(|record| match record.exit {
            Exit::Failed { reason: reason @ (ExitReason::GuardShape | ExitReason::GuardType), site }
                if reason == wanted =>
            {
                Some(site.iseq)
            }
            _ => None,
        })
        .collect();
    iseqs.into_iter().filter_map(|iseq| Unit::of(IseqRef(iseq))).for_each(profiling::resample_all);
}

fn recompile(entry: &Rc<Entry>, reason: ExitReason) {
    stats::add(Total::Recompilations, 1);
    compile::request(entry.clone(), Some(reason));
}

/// Watches the generic arm of a send, which a new class of receiver takes without an exit.
pub struct MissWatch {
    entry: Rc<Entry>,
    site: Site,
    /// How many receivers and other details the code was compiled for.
    variety: usize,
    countdown: AtomicU32,
}

fn variety(site: Site) -> usize {
    let profile = Unit::profile_of(IseqRef(site.iseq));
    profile
        .site(site.pc)
        .map_or(0, |seen| seen.receivers.ranked(|seen| Some(seen.class)).len() + seen.details.iter().count())
}

impl MissWatch {
    pub fn new(entry: Rc<Entry>, site: Site) -> Self {
        let wait = jit().call_threshold().saturating_mul(MISSES_PER_CALL << entry.generation.get().min(16));
        Self { entry, site, variety: variety(site), countdown: wait.saturating_add(MISS_SAMPLES).into() }
    }

    /// `frame` is about to make the send.
    #[inline]
    pub fn count(&self, frame: ControlFrame) {
        // If all else is compiled, nothing else would install the new code.
        let Some(left) = self.countdown.load(Relaxed).checked_sub(1) else { return worker::install_finished() };
        self.countdown.store(left, Relaxed);
        if left < MISS_SAMPLES {
            locked(|| self.sample(frame, left == 0));
        }
    }

    #[cold]
    fn sample(&self, frame: ControlFrame, is_last: bool) {
        // A twin's sends count as those of its caller, but have other operands.
        let Some(unit) = Unit::of(frame.iseq()).filter(|unit| unit.iseq.0 == self.site.iseq) else { return };
        profiling::sample_call(unit, self.site.pc, frame);
        let is_settled = self.entry.body().is_some() && self.entry.pending.borrow().is_none();
        if is_last && is_settled && variety(self.site) > self.variety {
            recompile(&self.entry, ExitReason::Hot);
        }
    }
}
