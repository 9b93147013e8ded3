//! What the VM tells the JIT.

use crate::assumptions::{self, Assumption};
use crate::jit::{jit, locked};
use crate::runtime::method_cache;
use crate::unit::{self, Unit};
use crate::{entry, profiling, sampled, weak_code};
use gantry_bytecode::{Id, Value};
use gantry_cruby::{Hooks, IseqRef};
use gantry_stats::Invalidation;

pub const HOOKS: Hooks = Hooks {
    entry: entry::enter_from_vm,
    iseq_gen_entry_point: unit::entry_word,
    profile_insn: profiling::profile_instruction,
    cme_invalidate: method_changed,
    bop_redefined: operator_redefined,
    constant_state_changed: constant_changed,
    invalidate_no_ep_escape: env_escaped,
    invalidate_no_singleton_class: singleton_class_made,
    tracing_invalidate_all: tracing_enabled,
    before_ractor_spawn: ractor_starts,
    root_mark: roots_marked,
    root_update_references: objects_moved,
    iseq_mark: unit::mark,
    // All that the JIT keeps alive is pinned.
    iseq_update_references: ignore,
    iseq_free: iseq_freed,
    cme_free: sampled::freed,
    klass_free: sampled::freed,
};

extern "C" fn ignore() {}

extern "C" fn iseq_freed(iseq: IseqRef) {
    sampled::freed(iseq.0);
    unit::release(iseq);
}

extern "C" fn roots_marked() {
    forget_addresses();
    weak_code::mark_running_code();
}

fn forget_addresses() {
    method_cache::clear();
    gantry_cruby::forget_hash_codes();
}

extern "C" fn objects_moved() {
    forget_addresses();
    sampled::forget_moved();
}

extern "C" fn method_changed(entry: Value) {
    method_cache::clear();
    locked(|| assumptions::end(Assumption::Method(entry)));
}

extern "C" fn operator_redefined() {
    locked(|| assumptions::end(Assumption::Operators));
}

extern "C" fn constant_changed(name: Id) {
    locked(|| assumptions::end(Assumption::Constant(name)));
}

/// `eval` reports only the innermost iseq, though it can reach the locals of all around it.
pub extern "C" fn env_escaped(iseq: IseqRef) {
    locked(|| {
        for iseq in
            std::iter::successors(Some(iseq), |iseq| iseq.parent()).take_while(|&iseq| Unit::note_env_escape(iseq))
        {
            assumptions::end(Assumption::EnvStays(iseq.0));
        }
    });
}

extern "C" fn singleton_class_made(class: Value) {
    locked(|| assumptions::destabilize(class));
}

extern "C" fn tracing_enabled() {
    locked(|| assumptions::end_all(Invalidation::Tracing));
}

extern "C" fn ractor_starts() {
    method_cache::clear();
    locked(|| {
        if jit().code.borrow_mut().prepare_for_ractors() {
            assumptions::end_all(Invalidation::Ractor);
        }
    });
}
