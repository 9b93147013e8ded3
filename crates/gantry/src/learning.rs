//! What side exits teach the profiles, and when they lead to a recompilation.

use crate::jit::jit;
use crate::ruby_api::options;
use crate::unit::Unit;
use crate::version::Version;
use crate::{assumptions, compile, profiling, stats, worker};
use gantry_bytecode::{Site, Value};
use gantry_cruby::{ControlFrame, IseqRef};
use gantry_hir::Exit;
use gantry_stats::{ExitReason, Invalidation, Total};
use rustc_hash::FxHashSet;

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
        return if may_recompile { recompile(version, reason) } else { Default::default() };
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
    recompile(version, reason);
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

fn recompile(version: &Version, reason: ExitReason) {
    stats::add(Total::Recompilations, 1);
    compile::request(version.entry.clone(), Some(reason));
}
