//! Compiled code does not keep its objects alive, and is discarded when one of them dies.
//!
//! A waiting frame needs none of them, as it leaves discarded code before it runs on. But the code that has started a
//! collection may be in the middle of an instruction, so all code on the collecting stack keeps its objects.

use crate::assumptions;
use crate::jit::jit;
use crate::version::Version;
use gantry_bytecode::Value;
use gantry_cruby::{Context, api};
use gantry_stats::Invalidation;

/// Other Ractors could be in the middle of an instruction too, and compaction must not move what code names.
fn may_lose_objects() -> bool {
    gantry_cruby::is_major_collection_in_place()
        && gantry_cruby::is_single_ractor()
        && !jit().code.borrow().has_parallel_threads()
}

fn keep_objects(version: &Version) {
    version.objects.iter().for_each(|object| api::rb_gc_mark(object.get()));
}

pub fn mark_objects(version: &Version) {
    if version.is_valid.get() && may_lose_objects() {
        version.objects.iter().for_each(|object| api::rb_gc_mark_weak(object.as_ptr()));
    } else {
        keep_objects(version);
    }
}

/// For each scan of the roots. No Ruby code runs between the last one and the end of marking.
pub fn mark_running_code() {
    if !may_lose_objects() {
        return;
    }
    let addresses = gantry_cruby::reports_end_of_marking().then(return_addresses);
    let is_running = |version: &Version| {
        let (Some(addresses), Some(code)) = (&addresses, &*version.installed.borrow()) else {
            return addresses.is_none();
        };
        let next = addresses.partition_point(|&address| address <= code.address());
        addresses.get(next).is_some_and(|&address| address <= code.address() + code.size())
    };
    assumptions::valid_versions().iter().filter(|version| is_running(version)).for_each(|version| {
        api::rb_gc_mark(version.token.get());
        keep_objects(version);
    });
}

/// The words on this machine stack that point into compiled code, in order.
fn return_addresses() -> Vec<usize> {
    /// Pointer authentication signs a return address in the bits above these.
    const ADDRESS_BITS: usize = (1 << 48) - 1;
    let region = jit().code.borrow().range();
    let words = Context::current().machine_stack().map(|word| word & ADDRESS_BITS);
    let mut addresses: Vec<usize> = words.filter(|address| region.contains(address)).collect();
    addresses.sort_unstable();
    addresses
}

/// Runs before any dead object is swept, so no other can have taken its address.
pub extern "C" fn discard_bereft_code() {
    if may_lose_objects() {
        let is_bereft = |version: &Version| version.objects.iter().any(|object| object.get() == Value::UNDEF);
        let versions = assumptions::valid_versions().into_iter().filter(|version| is_bereft(version));
        versions.for_each(|version| version.invalidate(Invalidation::Collection));
    }
}
