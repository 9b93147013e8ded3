//! The slow paths of allocation and write barriers.

use gantry_bytecode::{Value, builtin_type, frame_flags};
use gantry_cruby::{Context, Env, api};
use gantry_lower::ColdFunctions;

pub fn cold_functions() -> ColdFunctions {
    let address = |function: *const ()| function as u64;
    ColdFunctions {
        barrier: address(barrier as _),
        env_barrier: address(env_barrier as _),
        box_float: address(box_float as _),
        allocate: address(allocate as _),
    }
}

extern "C" fn barrier(_: Context, object: Value, value: Value) {
    api::rb_gc_writebarrier(object, value);
}

extern "C" fn env_barrier(_: Context, env: Env) {
    env.owner().into_iter().for_each(api::rb_gc_writebarrier_remember);
    env.set_flags(env.flags() & !frame_flags::WRITE_BARRIER_REQUIRED);
}

extern "C" fn box_float(_: Context, cell: &mut u64) {
    *cell = api::rb_float_new_in_heap(f64::from_bits(*cell)).0;
}

/// The caller overwrites the flags.
extern "C" fn allocate(context: Context, cell: &mut Value, bytes: usize) {
    *cell = api::rb_wb_protected_newobj_of(context.0, *cell, builtin_type::OBJECT, 0, bytes);
}
