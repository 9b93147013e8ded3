//! Questions about environments and blocks.

use crate::entry::Descriptor;
use crate::unit::Unit;
use gantry_bytecode::{Core, Kinds, MethodBody, Value, handler_tag};
use gantry_cruby::{CapturedBlock, ControlFrame, Env, MethodEntry, api, class_of, core, kind_of};

pub extern "C" fn frame_method(method: Value, link: u64, flags: u64) -> Value {
    Env::definitions(method, link, flags).find(|&(_, is_method)| is_method).map_or(Value::FALSE, |(entry, _)| entry)
}

pub extern "C" fn frame_scope(method: Value, link: u64, flags: u64) -> Value {
    let scope = |(definition, is_method): (Value, bool)| match is_method.then(|| MethodEntry(definition).body()) {
        None => Some(definition),
        Some(MethodBody::Ruby { scope, .. }) => Some(scope),
        Some(_) => None,
    };
    Env::definitions(method, link, flags).find_map(scope).unwrap_or(Value::FALSE)
}

pub extern "C" fn method_block(link: u64) -> u64 {
    Env::from_link(link).method_block()
}

/// The handler for a block argument, or `UNDEF` if that takes more than a look at it.
#[inline]
pub extern "C" fn block_handler(argument: Value, method_block: u64) -> u64 {
    match argument {
        Value::NIL => 0,
        _ if argument == core(Core::BlockParamProxy) => method_block,
        _ if class_of(argument) == core(Core::Proc) => argument.0,
        _ => Value::UNDEF.0,
    }
}

/// The descriptor for yielding `argc` values, and a nil after them, straight into a literal block's parameters.
pub extern "C" fn block_entry(handler: u64, argc: usize) -> Option<&'static Descriptor> {
    let block = (handler & handler_tag::MASK == handler_tag::ISEQ).then(|| CapturedBlock::of(handler))??;
    let unit = Unit::of(block.iseq).filter(|unit| unit.plain_yields >> argc & 1 != 0)?;
    Some(&unit.block_descriptor)
}

pub extern "C" fn block_proxy(handler: u64) -> Value {
    match handler {
        0 => Value::NIL,
        _ if handler & handler_tag::ISEQ != 0 => core(Core::BlockParamProxy),
        _ if kind_of(Value(handler)).within(Kinds::SYMBOL) => api::rb_sym_to_proc(Value(handler)),
        _ => Value(handler),
    }
}

/// `handler` is that of a literal block of the frame that catches the jump.
pub extern "C" fn jump_record(value: Value, handler: u64, kind: i32) -> Value {
    ControlFrame::of_block_handler(handler).jump_record(value, kind)
}
