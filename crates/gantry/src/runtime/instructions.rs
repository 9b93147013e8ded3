//! The generic form of instructions other than sends, run on the VM stack as the interpreter runs them.

use super::frames;
use gantry_bytecode::{Id, Kinds, Opcode, Value, frame_flags};
use gantry_cruby::{Context, ControlFrame, Env, api, elements, kind_of, new_array};

pub extern "C" fn uses_class_new(iseq: Value, call_data: u64, class: Value) -> u64 {
    api::rb_vm_method_cfunc_is(iseq, call_data, class, api::Symbol::rb_class_new_instance_pass_kw.address()) as u64
}

/// The top frame is complete, with its pc after the instruction and the operands on its stack.
pub extern "C" fn run(context: Context, opcode: Opcode) {
    use Opcode::*;
    let frame = context.frame();
    let (operands, iseq) = (frame.instruction_operands(opcode.words()), frame.iseq().0);
    let [first, second, third] = [0, 1, 2].map(|index| operands.get(index).copied().unwrap_or(0));
    let (name, count, top) = (Id(first), first as usize, |depth| frame.peek(depth));
    let (pops, result) = match opcode {
        GetIvar => (0, api::rb_vm_getinstancevariable(iseq, frame.receiver(), name, second)),
        DefinedIvar => {
            (0, if api::rb_ivar_defined(frame.receiver(), name).is_truthy() { Value(third) } else { Value::NIL })
        }
        GetClassVariable => (0, api::rb_vm_getclassvariable(iseq, frame.0, name, second)),
        GetConstantPath => (0, api::rb_vm_opt_getconstant_path(context.0, frame.0, first)),
        GetConstant => (2, api::rb_vm_get_ev_const(context.0, top(1), name, top(0))),
        GetGlobal => (0, api::rb_gvar_get(name)),
        GetSpecial => (0, special_variable(first, second)),
        GetBlockParam => (0, block_param(context, env_at(frame, second), first as u32)),
        PutSpecialObject => (0, api::rb_vm_get_special_object(frame.env().0, first as i32)),
        AnyToString => (2, api::rb_obj_as_string_result(top(0), top(1))),
        ToRegexp => {
            let parts = frame.operands(second as usize);
            (
                parts.len(),
                api::rb_reg_new_ary(
                    api::rb_ary_tmp_new_from_values(Value::FALSE, parts.len(), parts.as_ptr()),
                    first as i32,
                ),
            )
        }
        Intern => (1, api::rb_str_intern(top(0))),
        NewArray => (count, new_array(frame.operands(count))),
        NewHash => (count, gantry_cruby::new_hash(frame.operands(count))),
        NewRange => (2, api::rb_range_new(top(1), top(0), first as i32)),
        ConcatArray => (2, api::rb_vm_concat_array(top(1), top(0))),
        ConcatToArray => (2, api::rb_vm_concat_to_array(top(1), top(0))),
        PushToArray => (count + 1, api::rb_ary_cat(top(count), frame.operands(count).as_ptr(), count)),
        PushToArrayKwSplat => {
            (2, if gantry_cruby::hash_size(top(0)) == 0 { top(1) } else { api::rb_ary_push(top(1), top(0)) })
        }
        SplatArray => (1, api::rb_vm_splat_array(Value(first), top(0))),
        Defined => (
            1,
            if api::rb_vm_defined(context.0, frame.0, first, Value(second), top(0)) {
                Value(third)
            } else {
                Value::NIL
            },
        ),
        CheckMatch => (2, api::rb_vm_check_match(context.0, top(1), top(0), first)),
        CheckKeyword => (0, Value::boolean(!default_is_computed(frame.env().get(first as u32), second))),
        CheckType => (1, Value::boolean(top(0).is_heap() && gantry_cruby::builtin_type_of(top(0)) == first)),
        DupArraySend => (1, api::rb_vm_opt_duparray_include_p(context.0, Value(first), top(0))),
        NewArraySend => (count, array_literal_send(context, frame.operands(count), second)),
        InvokeBuiltin => {
            let argc = gantry_cruby::primitive_argc(first);
            (argc, gantry_cruby::call_primitive(context, first, frame.operands(argc)))
        }
        BuiltinDelegate | BuiltinDelegateLeave => {
            let args = &frame.env().locals(frame.iseq().locals())[second as usize..];
            (0, gantry_cruby::call_primitive(context, first, &args[..gantry_cruby::primitive_argc(first)]))
        }
        _ => return run_without_single_result(context, opcode, first, second),
    };
    frame.pop(pops);
    frame.push(result);
}

fn run_without_single_result(context: Context, opcode: Opcode, first: u64, second: u64) {
    use Opcode::*;
    let frame = context.frame();
    let (name, value, iseq) = (Id(first), frame.peek(0), frame.iseq().0);
    let replace = |depth: usize, value: Value| gantry_cruby::write_stack(frame.sp() - 8 * (depth as u64 + 1), value.0);
    match opcode {
        SetIvar => api::rb_vm_setinstancevariable(iseq, frame.receiver(), name, value, second),
        SetClassVariable => api::rb_vm_setclassvariable(iseq, frame.0, name, value, second),
        SetGlobal => drop(api::rb_gvar_set(name, value)),
        SetBlockParam => set_block_param(env_at(frame, second), first as u32, value),
        SplatKw if frame.peek(1) == Value::NIL => return,
        SplatKw => return replace(1, api::rb_to_hash_type(frame.peek(1))),
        New => {
            let argc = gantry_cruby::CallData(first).summary().2;
            let object = api::rb_obj_alloc(frame.peek(argc));
            return [argc, argc + 1].into_iter().for_each(|depth| replace(depth, object));
        }
        ExpandArray => return expand_array(frame, first as usize, second),
        Throw => {
            frame.pop(1);
            context.throw(api::rb_vm_throw(context.0, frame.0, first, value))
        }
        _ => unreachable!("{} has no generic form", opcode.name()),
    }
    frame.pop(1);
}

fn env_at(frame: ControlFrame, level: u64) -> Env {
    frame.env().chain().nth(level as usize).expect("the bytecode names an enclosing scope")
}

fn block_param(context: Context, env: Env, offset: u32) -> Value {
    if env.flags() & frame_flags::MODIFIED_BLOCK_PARAM != 0 {
        return env.get(offset);
    }
    let block = if env.link() & 1 == 0 {
        frames::block_proxy(env.link())
    } else {
        api::rb_vm_bh_to_procval(context.0, env.link())
    };
    set_block_param(env, offset, block);
    block
}

fn set_block_param(env: Env, offset: u32, value: Value) {
    api::rb_vm_env_write(env.0, -(offset as i32), value);
    env.set_flags(env.flags() | frame_flags::MODIFIED_BLOCK_PARAM);
}

fn special_variable(key: u64, selector: u64) -> Value {
    match (selector & 1 == 1, selector >> 1) {
        (false, 0) if key == 0 => api::rb_lastline_get(),
        (false, 0) => api::rb_backref_get(),
        (false, group) => api::rb_reg_nth_match(group as i32, api::rb_backref_get()),
        (true, symbol) => match symbol as u8 {
            b'&' => api::rb_reg_last_match(api::rb_backref_get()),
            b'`' => api::rb_reg_match_pre(api::rb_backref_get()),
            b'\'' => api::rb_reg_match_post(api::rb_backref_get()),
            _ => api::rb_reg_match_last(api::rb_backref_get()),
        },
    }
}

fn default_is_computed(bits: Value, index: u64) -> bool {
    match bits.as_fixnum() {
        Some(bits) => index < 31 && bits >> index & 1 != 0,
        None => api::rb_hash_has_key(bits, Value::fixnum(index as i64)).is_truthy(),
    }
}

fn array_literal_send(context: Context, operands: &[Value], method: u64) -> Value {
    let (count, start, last) = (operands.len(), operands.as_ptr(), |depth: usize| operands[operands.len() - 1 - depth]);
    match method {
        1 => api::rb_vm_opt_newarray_max(context.0, count, start),
        2 => api::rb_vm_opt_newarray_min(context.0, count, start),
        3 => api::rb_vm_opt_newarray_hash(context.0, count, start),
        4 => api::rb_vm_opt_newarray_pack_buffer(context.0, count - 1, start, last(0), Value::UNDEF),
        5 => api::rb_vm_opt_newarray_pack_buffer(context.0, count - 2, start, last(1), last(0)),
        _ => api::rb_vm_opt_newarray_include_p(context.0, count - 1, start, last(0)),
    }
}

/// Pushes the values for a multiple assignment, so that the first one to be assigned ends up on top.
fn expand_array(frame: ControlFrame, count: usize, flags: u64) {
    let (has_rest, is_after_rest) = (flags & 1 != 0, flags & 2 != 0);
    let value = frame.peek(0);
    let array = if kind_of(value) == Kinds::ARRAY { value } else { api::rb_check_array_type(value) };
    let all = || if array == Value::NIL { std::slice::from_ref(&value) } else { elements(array) };
    let spare = all().len().saturating_sub(count);
    let (taken, left) = if is_after_rest { (spare, 0) } else { (0, all().len() - spare) };
    let rest = has_rest.then(|| new_array(&all()[left..left + spare]));
    frame.pop(1);
    rest.filter(|_| !is_after_rest).into_iter().for_each(|rest| frame.push(rest));
    (0..count).rev().for_each(|index| frame.push(all().get(taken + index).copied().unwrap_or(Value::NIL)));
    rest.filter(|_| is_after_rest).into_iter().for_each(|rest| frame.push(rest));
}
