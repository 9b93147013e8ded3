//! Stands in for the functions through which C methods yield, to reach plain blocks more quickly.

use crate::entry;
use crate::unit::Unit;
use gantry_bytecode::{Value, handler_tag};
use gantry_cruby::{CapturedBlock, Context, StandIn, api};
use std::slice;
use std::sync::atomic::Ordering::Relaxed;

pub const STAND_INS: &[StandIn] = &[("rb_yield", yield_one as _), ("rb_yield_values2", yield_several as _)];

extern "C" fn yield_one(value: Value) -> Value {
    let given = if value == Value::UNDEF { &[] } else { slice::from_ref(&value) };
    yield_plainly(given).unwrap_or_else(|| api::rb_yield(value))
}

extern "C" fn yield_several(count: i32, values: *const Value) -> Value {
    // SAFETY: the caller passes that many values, and a pointer that may be null only if there are none.
    let given = if count == 0 { &[] } else { unsafe { slice::from_raw_parts(values, count as usize) } };
    yield_plainly(given).unwrap_or_else(|| api::rb_yield_values2(count, values))
}

#[inline(always)]
fn yield_plainly(given: &[Value]) -> Option<Value> {
    let context = Context::current();
    let handler = context.frame().env().method_block();
    if handler & handler_tag::MASK == handler_tag::IFUNC {
        return Some(yield_to_c(context, handler, given));
    }
    let block = CapturedBlock::of(handler)?;
    // Only the VM's own function looks for an overflow of the machine stack.
    let unit = Unit::of(block.iseq).filter(|_| !block.is_lambda && context.machine_stack_left() > 0)?;
    let (descriptor, params) = (&unit.block_descriptor, unit.plain_block_params(given)?);
    let (entry, link) = (descriptor.entry(), block.env.0 | handler_tag::ISEQ);
    // The VM has to stand by only if it may have to catch something.
    Some(match entry.body().filter(|_| entry.is_leaf.load(Relaxed) && params.len() >= entry.params) {
        Some(code) => entry::call_code(
            context,
            entry,
            code,
            block.receiver,
            std::ptr::from_ref(descriptor) as u64,
            link,
            params.as_ptr(),
        ),
        None => entry::call_through_vm(context, block.receiver, descriptor, link, params),
    })
}

/// `handler` is that of a block written in C.
#[inline]
pub fn yield_to_c(context: Context, handler: u64, values: &[Value]) -> Value {
    api::rb_vm_yield_with_cfunc(context.0, handler & !handler_tag::MASK, values.len() as i32, values.as_ptr())
}
