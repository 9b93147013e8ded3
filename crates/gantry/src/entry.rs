//! The ways into compiled code, and from it into code that is not compiled yet.

use crate::jit::locked;
use crate::unit::{Entry, Unit};
use crate::{compile, exits, hooks, profiling, stale, stats};
use gantry_bytecode::{Start, Value, frame_flags};
use gantry_cruby::{Context, ControlFrame, Env, LAYOUT, api, write_stack};
use gantry_lower::FrameHeader;
use gantry_stats::Total;
use std::cell::Cell;
use std::hint::black_box;
use std::sync::atomic::Ordering::Relaxed;

/// What a caller tells its callee about the frame that the callee may have to push.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Descriptor {
    pub header: FrameHeader,
    pub entry: *const Entry,
}

impl Descriptor {
    pub const NONE: Self = Self { header: FrameHeader { method: 0, flags: 0 }, entry: std::ptr::null() };

    #[inline]
    pub fn entry(&self) -> &Entry {
        // SAFETY: whoever holds a descriptor keeps its iseq alive, and with it the unit that owns the entry.
        unsafe { &*self.entry }
    }
}

thread_local! {
    /// `$!` while `unwind_to_interpreter` has replaced it, and whether a loop is entering compiled code that way.
    static SUSPENDED: Cell<Option<(Value, bool)>> = const { Cell::new(None) };
}

#[inline]
pub fn call_code(
    context: Context,
    entry: &Entry,
    code: u64,
    receiver: Value,
    second: u64,
    link: u64,
    params: *const Value,
) -> Value {
    type Enter = extern "C" fn(Context, u64, Value, u64, u64, *const Value) -> Value;
    // SAFETY: `enter` is the `Trampoline::Enter` for the entry's number of parameters, and is never freed.
    let enter = unsafe { std::mem::transmute::<u64, Enter>(entry.enter) };
    enter(context, code, receiver, second, link, params)
}

/// The entry's code. Until it has any, counts the use towards compiling it.
#[inline(always)]
fn ready_code(unit: &Unit, entry: &Entry, frame: ControlFrame) -> Option<u64> {
    entry.body().or_else(|| count_use(unit, entry, frame))
}

#[inline(never)]
fn count_use(unit: &Unit, entry: &Entry, frame: ControlFrame) -> Option<u64> {
    locked(|| {
        if matches!(entry.start, Start::Call { .. }) {
            profiling::count_run(unit);
        }
        profiling::sample_frame(unit, frame);
        compile::count_use(unit, entry);
    });
    entry.body()
}

#[inline]
fn has_room(context: Context, frame: ControlFrame, entry: &Entry) -> bool {
    frame.0 - frame.sp() > u64::from(entry.stack_bytes.load(Relaxed)) && context.machine_stack_left() > 0
}

/// The VM has pushed a frame. Compiled code pushes its own if it needs one, so this one is taken apart again.
pub extern "C" fn enter_from_vm(context: Context, frame: ControlFrame, word: u64) -> Value {
    // A marked frame has just come from a side exit.
    let Some(unit) = Unit::from_word(word).filter(|_| frame.mark() == 0 && !context.is_interrupted()) else {
        return Value::UNDEF;
    };
    let main = unit.main.as_deref().filter(|main| main.start == start_of(unit, frame));
    match main.and_then(|main| Some((main, main.body()?))) {
        Some((main, code)) => enter(context, unit, main, code, frame),
        None => enter_otherwise(context, unit, frame),
    }
}

#[inline(always)]
fn start_of(unit: &Unit, frame: ControlFrame) -> Start {
    Start::Call { pc: unit.pc_of(frame), has_receiver_slot: frame_flags::has_receiver_slot(frame.env().flags()) }
}

#[inline(never)]
fn enter_otherwise(context: Context, unit: &Unit, frame: ControlFrame) -> Value {
    if unit.main.is_none() {
        return take_over(context, unit, frame);
    }
    let ready = unit.entry(start_of(unit, frame)).and_then(|entry| Some((entry, ready_code(unit, entry, frame)?)));
    ready.map_or(Value::UNDEF, |(entry, code)| enter(context, unit, entry, code, frame))
}

#[inline(always)]
fn enter(context: Context, unit: &Unit, entry: &Entry, code: u64, frame: ControlFrame) -> Value {
    let (env, flags) = (frame.env(), frame.env().flags());
    if !has_room(context, frame, entry) || flags & frame_flags::ESCAPED != 0 {
        return Value::UNDEF;
    }
    let (descriptor, link) = (entry.descriptor(env.get(2), flags), env.link());
    let owner = env.parent().and_then(Env::owner).unwrap_or(Value::NIL);
    let (receiver, params) = (frame.receiver(), env.locals(unit.locals).as_ptr());
    context.set_frame(frame.caller());
    let result = run(context, &descriptor, code, receiver, link, params);
    stale::wipe_if_unwound();
    // Only the frame kept these alive.
    black_box((owner, unit.iseq.0));
    result
}

#[inline]
fn run(
    context: Context,
    descriptor: &Descriptor,
    code: u64,
    receiver: Value,
    link: u64,
    params: *const Value,
) -> Value {
    let entry = descriptor.entry();
    let ratio = entry.stack_ratio.load(Relaxed);
    if ratio == 0 {
        return call_code(context, entry, code, receiver, std::ptr::from_ref(descriptor) as u64, link, params);
    }
    let caller = context.frame();
    let room = ((caller.0 - caller.sp()) as i64).min(context.machine_stack_left() / i64::from(ratio));
    match call_code(context, entry, code, receiver, room as u64, 0, params) {
        Value::UNDEF => exits::finish_frameless(context, descriptor, link),
        result => result,
    }
}

/// What compiled code calls, through a stub, while the callee has no code of the usual kind.
pub extern "C" fn call_through_stub(
    context: Context,
    receiver: Value,
    descriptor: &Descriptor,
    link: u64,
    params: *const Value,
) -> Value {
    let entry = descriptor.entry();
    match entry.body() {
        Some(body) => run(context, descriptor, body, receiver, link, params),
        // SAFETY: the stub passes an array of the entry's parameters.
        None => call_through_vm(context, receiver, descriptor, link, unsafe {
            std::slice::from_raw_parts(params, entry.params)
        }),
    }
}

/// Pushes a frame for the VM to run. Surplus parameters are dropped, and missing ones are nil.
#[inline(always)]
pub fn call_through_vm(
    context: Context,
    receiver: Value,
    descriptor: &Descriptor,
    link: u64,
    params: &[Value],
) -> Value {
    let entry = descriptor.entry();
    let (iseq, FrameHeader { method, flags }) = (entry.iseq, descriptor.header);
    let (base, locals) = (context.frame().sp(), u64::from(iseq.locals()));
    let first = base + 8 * u64::from(frame_flags::has_receiver_slot(flags));
    context.ensure_room(first + 8 * (locals + u64::from(iseq.stack_max())) + LAYOUT.frame_size as u64);
    write_stack(base, receiver.0);
    let params = &params[..params.len().min(entry.params)];
    (0..locals).for_each(|index| write_stack(first + 8 * index, params.get(index as usize).unwrap_or(&Value::NIL).0));
    let pc = iseq.code_address() + 8 * u64::from(entry.start.pc());
    context.push_frame(iseq, pc, receiver, first + 8 * locals, [method, link, flags | frame_flags::FINISH]);
    api::rb_vm_exec(context.0)
}

#[inline]
fn resume_entry(unit: &Unit, frame: ControlFrame) -> Option<&Entry> {
    // The VM does not report every environment that starts out on the heap.
    if frame.env().flags() & frame_flags::ESCAPED != 0 {
        hooks::env_escaped(unit.iseq);
    }
    unit.resume_entry(frame)
}

#[inline]
fn resume_code(context: Context, unit: &Unit, frame: ControlFrame) -> Option<(&Entry, u64)> {
    let entry = resume_entry(unit, frame)?;
    ready_code(unit, entry, frame).filter(|_| has_room(context, frame, entry)).map(|code| (entry, code))
}

/// Runs the top frame from where it is. Anything but `UNDEF` is its result, with the frame popped.
fn take_over(context: Context, unit: &Unit, frame: ControlFrame) -> Value {
    // A file or class body runs once; its loops have their gates.
    let code = (unit.kind != gantry_bytecode::IseqKind::Script).then(|| resume_code(context, unit, frame)).flatten();
    code.map_or(Value::UNDEF, |(entry, code)| call_code(context, entry, code, Value::NIL, 0, 0, std::ptr::null()))
}

/// Called by the VM after it has caught a jump. Runs the surviving frames, innermost first, while they have code.
pub extern "C" fn resume(context: Context, mut frame: ControlFrame) -> Value {
    let suspended = SUSPENDED.take();
    suspended.inspect(|&(error, _)| context.set_error_info(error));
    let mut counter = match suspended {
        Some((_, false)) => return Value::UNDEF,
        Some(_) => Total::LoopEntries,
        None => Total::UnwindEntries,
    };
    loop {
        let unit = Unit::of(frame.iseq())
            .filter(|unit| unit.kind != gantry_bytecode::IseqKind::Script || counter == Total::LoopEntries);
        let Some((entry, code)) = unit.and_then(|unit| resume_code(context, unit, frame)) else { return Value::UNDEF };
        stats::add_event(std::mem::replace(&mut counter, Total::UnwindEntries));
        let is_last = frame.env().flags() & frame_flags::FINISH != 0;
        let result = call_code(context, entry, code, Value::NIL, 0, 0, std::ptr::null());
        if result == Value::UNDEF || is_last {
            return result;
        }
        frame = context.frame();
        frame.push(result);
    }
}

/// Drops all native frames above the interpreter, and has it go on with the top VM frame as it is.
pub fn unwind(context: Context, enters_loop: bool) -> ! {
    let frame = context.frame();
    // Without a unit the VM would not call `resume`, and the error would be lost only if memory has run out too.
    if Unit::ensure(frame.iseq()).is_some() {
        SUSPENDED.set(Some((context.error_info(), enters_loop)));
    }
    let top = frame.peek(0);
    frame.pop(1);
    context.unwind_to_interpreter(top)
}

/// The interpreter has reached the gate of a hot loop. It cannot be returned into halfway, so it is left by a jump.
pub fn pass_gate(context: Context, unit: &Unit, pc: u32) {
    let frame = context.frame();
    if frame.mark() == frame.pc() {
        return frame.set_mark(0);
    }
    if resume_code(context, unit, frame).is_some() && !context.is_interrupted() {
        unwind(context, true);
    }
    // Stop paying for a gate that leads nowhere.
    if locked(|| resume_entry(unit, frame).is_none_or(|entry| entry.countdown.get() > 1 << 16)) {
        unit.iseq.set_profiling(pc, false);
    }
}
