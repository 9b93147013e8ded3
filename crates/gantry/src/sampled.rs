//! The classes, blocks and method entries that profiles name. Profiles do not keep them alive, so this tells which are
//! still there.
//!
//! Time is counted in losses. An object that takes the address of a lost one is registered later than any profile that
//! still names the lost one was last checked.

use gantry_bytecode::Value;
use gantry_cruby::api;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

static LOSSES: AtomicU64 = AtomicU64::new(0);
static REGISTERED: Mutex<FxHashMap<Value, u64>> = Mutex::new(FxHashMap::with_hasher(FxBuildHasher));

fn registered() -> MutexGuard<'static, FxHashMap<Value, u64>> {
    REGISTERED.lock().unwrap_or_else(PoisonError::into_inner)
}

#[inline]
pub fn now() -> u64 {
    LOSSES.load(Relaxed)
}

/// The profile that names the object must have been checked since the last loss.
pub fn register(object: Value) {
    registered().entry(object).or_insert_with(now);
}

pub fn has_survived(object: Value, since: u64) -> bool {
    registered().get(&object).is_some_and(|&time| time <= since)
}

pub extern "C" fn freed(object: Value) {
    if registered().remove(&object).is_some() {
        LOSSES.fetch_add(1, Relaxed);
    }
}

/// An object that compaction has moved counts as lost.
pub fn forget_moved() {
    registered().retain(|&object, _| api::rb_gc_location(object) == object);
    LOSSES.fetch_add(1, Relaxed);
}

/// An object that waits to be swept counts as lost. Must precede each compilation, with the collector paused.
pub fn forget_garbage() {
    static CHECKED_COLLECTION: AtomicUsize = AtomicUsize::new(0);
    if CHECKED_COLLECTION.swap(api::rb_gc_count(), Relaxed) != api::rb_gc_count() {
        let lost = registered().extract_if(|&object, _| api::rb_objspace_garbage_object_p(object) != 0).count();
        LOSSES.fetch_add(lost as u64, Relaxed);
    }
}
