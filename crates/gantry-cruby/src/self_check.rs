//! Compares this crate's view of live VM structures with the VM's own.

use crate::api::{self, Symbol};
use crate::*;
use gantry_bytecode::{Kinds, MethodBody, Opcode, Value};
use std::ffi::CStr;

/// Names the part that does not match.
pub(crate) fn run() -> Result<(), &'static str> {
    let checks: [(_, fn() -> bool); 5] = [
        ("instructions", instructions),
        ("frames", frames),
        ("objects", objects),
        ("classes", classes),
        ("hash tables", hashes),
    ];
    checks.into_iter().try_for_each(|(part, check)| if check() { Ok(()) } else { Err(part) })
}

fn instructions() -> bool {
    let is_named = |number: usize, prefix: &str, opcode: Opcode| {
        // SAFETY: the VM's instruction names are static C strings.
        let name = unsafe { CStr::from_ptr(api::rb_insn_name(number as u64)) };
        name.to_bytes().strip_prefix(prefix.as_bytes()) == Some(opcode.name().as_bytes())
    };
    Opcode::ALL.iter().all(|&opcode| {
        let has_twin = !opcode.is_profiled() || is_named(iseq::profiling_number(opcode), "zjit_", opcode);
        is_named(opcode as usize, "", opcode) && api::rb_insn_len(opcode as u64) as u32 == opcode.words() && has_twin
    })
}

fn frames() -> bool {
    let context = Context::current();
    if context.frame().0 != api::rb_get_ec_cfp(context.0) || context.machine_stack_left().is_negative() {
        return false;
    }
    // The C frame of Gantry's own method is on top.
    let frame = context.frame().caller();
    let iseq = frame.iseq();
    raw::read::<Value>(raw::read(context.0, LAYOUT.context_thread), LAYOUT.thread_object) == api::rb_thread_current()
        && frame.env().0 == api::rb_get_cfp_ep(frame.0)
        && iseq.stack_max() == api::rb_get_iseq_body_stack_max(iseq.0)
        && iseq.locals() == api::rb_get_iseq_body_local_table_size(iseq.0)
        && {
            let payload = iseq.payload();
            iseq.set_payload(1);
            let is_shared = api::rb_iseq_get_zjit_payload(iseq.0) == 1;
            iseq.set_payload(payload);
            is_shared
        }
}

fn objects() -> bool {
    let numbers: Vec<Value> = (0..100).map(Value::fixnum).collect();
    let text = "x".repeat(1000);
    [3, 100].into_iter().all(|length| elements(new_array(&numbers[..length])) == &numbers[..length])
        && [3, 1000].into_iter().all(|length| bytes(new_string(&text[..length])) == &text.as_bytes()[..length])
        && float_value(api::rb_float_new_in_heap(1e300)) == 1e300
        && range_bounds(api::rb_range_new(numbers[1], numbers[2], 1)) == (numbers[1], numbers[2], true)
        && kind_of(api::rb_id2sym(intern("+"))) == Kinds::STATIC_SYMBOL
}

fn classes() -> bool {
    let (integer, object) = (Symbol::rb_cInteger.value(), Symbol::rb_cObject.value());
    let plus = MethodEntry::find(integer, intern("+"));
    class_info(integer).depth == Some(3)
        && raw::read::<Value>(raw::read(integer.0, LAYOUT.class_superclasses), 8) == object
        && class_info(class_of(integer)).attached == Some(integer)
        && initial_shape(object) == Some(shape_of(api::rb_obj_alloc(object)))
        && (!plus.is_basic()
            || matches!(plus.body(), MethodBody::C { arity: 1, .. }) && plus.original_name() == intern("+"))
}

fn hashes() -> bool {
    let hash = api::rb_hash_new();
    (0..300).map(Value::fixnum).all(|key| {
        let was_absent = find_entry(hash, key, &mut 0) == Lookup::Absent;
        api::rb_hash_aset(hash, key, key);
        was_absent && matches!(find_entry(hash, key, &mut 0), Lookup::Found(slot) if slot.get() == key)
    }) && hash_size(hash) == 300
}
