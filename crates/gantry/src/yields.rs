//! Stands in for the functions through which C methods yield, to bind the arguments of plain blocks more quickly.

use crate::entry;
use crate::unit::Unit;
use gantry_bytecode::{Value, handler_tag};
use gantry_cruby::{CapturedBlock, Context, StandIn, api};
use std::slice;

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
    let block = CapturedBlock::of(context.frame().env().method_block())?;
    // Only the VM's own function looks for an overflow of the machine stack.
    let unit = Unit::of(block.iseq).filter(|_| !block.is_lambda && context.machine_stack_left() > 0)?;
    let params = unit.plain_block_params(given)?;
    Some(entry::call_through_vm(
        context,
        block.receiver,
        &unit.block_descriptor,
        block.env.0 | handler_tag::ISEQ,
        params,
    ))
}
