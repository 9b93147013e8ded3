//! A twin that yields to a Symbol calls a method itself. If that is a C method, it takes the nearest Ruby frame for its
//! caller, to find `$_`, `$~` or the lexical scope. So where the method is not known to be harmless, the twins' frames
//! pass for C frames during the call.

use gantry_bytecode::{Value, frame_flags};
use gantry_cruby::{Context, ControlFrame, IseqRef, MethodEntry, api};

/// One iterator has no more frames than this.
const MAX_FRAMES: usize = 4;

/// Each frame, with its pc and iseq. The collector finds the iseq on the machine stack.
type Disguised = [Option<(ControlFrame, u64, IseqRef)>; MAX_FRAMES];

/// A twin's frame has the entry of another method than the one that it runs.
pub fn is_twin(frame: ControlFrame) -> bool {
    frame.env().flags() & frame_flags::KIND == frame_flags::METHOD & frame_flags::KIND
        && MethodEntry(api::rb_vm_frame_method_entry(frame.0)).iseq() != Some(frame.iseq())
}

fn switch_kind(frame: ControlFrame) {
    frame.env().set_flags(frame.env().flags() ^ frame_flags::METHOD ^ frame_flags::C_METHOD);
}

pub fn yield_as_c(context: Context, values: &[Value]) -> Value {
    extern "C" fn call(values: u64) -> Value {
        // SAFETY: `yield_as_c` passes the address of its own parameter, and waits.
        let values = unsafe { *(values as *const &[Value]) };
        api::rb_yield_values2(values.len() as i32, values.as_ptr())
    }
    extern "C" fn restore(disguised: u64) -> Value {
        // SAFETY: `yield_as_c` passes the address of its own local, and waits.
        for &(frame, pc, iseq) in unsafe { &*(disguised as *const Disguised) }.iter().flatten() {
            switch_kind(frame);
            frame.set_code(pc, iseq);
        }
        Value::NIL
    }
    let mut frames = std::iter::successors(Some(context.frame()), |frame| Some(frame.caller()))
        .take_while(|&frame| is_twin(frame))
        .fuse();
    let disguised: Disguised = std::array::from_fn(|_| frames.next().map(|frame| (frame, frame.pc(), frame.iseq())));
    for &(frame, ..) in disguised.iter().flatten() {
        frame.set_code(0, IseqRef(Value::FALSE));
        switch_kind(frame);
    }
    api::rb_ensure(call, (&raw const values) as u64, restore, (&raw const disguised) as u64)
}
