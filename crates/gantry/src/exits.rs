//! Leaving compiled code, and rebuilding the interpreter's frames.

use crate::entry::{self, Descriptor};
use crate::jit::locked;
use crate::version::Version;
use crate::{runtime, stats};
use gantry_bytecode::{Site, Start, Value, frame_flags};
use gantry_cruby::{Context, ControlFrame, Env, api, without_gc, write_stack};
use gantry_hir::{Exit, Op, Place};
use gantry_lower::{ExitBuffer, ExitRecord, ExitTable, FrameHeader, Recipe};
use gantry_stats::ExitReason;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::cell::RefCell;
use std::hint::black_box;

/// One native frame's exit.
struct Departure {
    version: *const Version,
    index: usize,
    buffer: ExitBuffer,
    slots: SmallVec<[u64; 16]>,
}

thread_local! {
    /// The exits of frameless code that is returning level by level, innermost first, and whether the collector was
    /// disabled before they started to hold objects.
    static DEPARTURES: RefCell<(Vec<Departure>, bool)> = const { RefCell::new((Vec::new(), false)) };
}

impl Departure {
    fn version(&self) -> &'static Version {
        // SAFETY: the version's code is still running or has only just returned, with no collection since.
        unsafe { &*self.version }
    }

    fn record(&self) -> &'static ExitRecord {
        &self.version().exits().records[self.index]
    }
}

pub extern "C" fn side_exit(context: Context, version: &Version, index: usize, buffer: *const ExitBuffer) -> Value {
    let count = version.exits().records[index].slots.into();
    // SAFETY: compiled code passes a buffer that is followed by the record's slots.
    let (buffer, slots) = unsafe { (buffer.read(), std::slice::from_raw_parts(buffer.add(1).cast(), count)) };
    let departure = Departure { version, index, buffer, slots: slots.into() };
    if version.is_frameless.get() {
        let was_disabled = gantry_cruby::pause_gc();
        DEPARTURES.with_borrow_mut(|(departures, first_was_disabled)| {
            *first_was_disabled = if departures.is_empty() { was_disabled } else { *first_was_disabled };
            departures.push(departure);
        });
        return Value::UNDEF;
    }
    let (token, caller) = (version.token.get(), ControlFrame(buffer.caller_frame));
    // SAFETY: a recipe asks for the header only if the code has passed its descriptor.
    let header = || unsafe { *(buffer.descriptor as *const FrameHeader) };
    let rebuild = || rebuild(context, &departure, &header, buffer.link, caller, buffer.base);
    let fits = if version.exits_allocate.get() { without_gc(rebuild) } else { rebuild() };
    drop(departure);
    let result = hand_over(context, version, index, caller, fits);
    // The code that called this function must outlive the interpreter's work.
    black_box(token);
    result
}

/// Builds the frames of all levels of a frameless recursion that has exited.
#[cold]
pub fn finish_frameless(context: Context, descriptor: &Descriptor, mut link: u64) -> Value {
    let (departures, was_disabled) = DEPARTURES.take();
    let (outermost_caller, mut header) = (context.frame(), descriptor.header);
    let fits = departures.iter().rev().all(|departure| {
        let (caller, own_header) = (context.frame(), header);
        if let Exit::AfterCallee { descriptor } = departure.record().exit {
            // SAFETY: the version owns its descriptors.
            header = unsafe { *(descriptor as *const FrameHeader) };
        }
        rebuild(context, departure, &|| own_header, std::mem::take(&mut link), caller, caller.sp())
    });
    let (version, index) = (departures[0].version(), departures[0].index);
    let token = version.token.get();
    drop(departures);
    if !was_disabled {
        api::rb_gc_enable();
    }
    let result = hand_over(context, version, index, outermost_caller, fits);
    black_box(token);
    result
}

struct Rebuilder<'a> {
    table: &'a ExitTable,
    departure: &'a Departure,
    header: &'a dyn Fn() -> FrameHeader,
    link: u64,
    caller: ControlFrame,
    base: u64,
    made: FxHashMap<u32, u64>,
}

impl Rebuilder<'_> {
    fn make(&mut self, recipe: u32) -> u64 {
        if let Some(&object) = self.made.get(&recipe) {
            return object;
        }
        let object = match &self.table.recipes[recipe as usize] {
            Recipe::Word(word) => return *word,
            Recipe::Slot(slot) => return self.departure.slots[*slot as usize],
            Recipe::Receiver => return self.departure.buffer.receiver,
            Recipe::Method => return (self.header)().method,
            Recipe::Flags => return (self.header)().flags,
            Recipe::Link => return self.link,
            Recipe::StackAddress { offset, tag } => return self.base + 8 * u64::from(*offset) + u64::from(*tag),
            Recipe::BlockHandler { depth } => return self.caller.at_depth(*depth).block_handler(),
            Recipe::BoxBool(truth) => return Value::boolean(self.make(*truth) != 0).0,
            Recipe::BoxFloat(bits) => gantry_cruby::new_float(f64::from_bits(self.make(*bits))),
            Recipe::BlockProxy(handler) => runtime::block_proxy(self.make(*handler)),
            Recipe::Allocation(allocation) => {
                let parts: Vec<Value> = allocation.2.iter().map(|&part| Value(self.make(part))).collect();
                match allocation.1 {
                    Op::NewObject { class, shape, .. } => gantry_cruby::new_object(class, shape, &parts),
                    Op::NewStruct { class, flags } => gantry_cruby::new_struct(class, flags, &parts),
                    Op::NewRange { excludes_end } => api::rb_range_new(parts[0], parts[1], excludes_end.into()),
                    Op::NewHash { is_marked: false, .. } => gantry_cruby::new_hash(&parts),
                    Op::NewHash { .. } => gantry_cruby::mark_as_keywords(gantry_cruby::new_hash(&parts)),
                    Op::NewDigits => gantry_cruby::digits(parts[0].as_fixnum().unwrap_or(0)),
                    Op::NewString { is_chilled } => gantry_cruby::copy_string(parts[0], is_chilled),
                    _ => gantry_cruby::new_array(&parts),
                }
            }
        };
        self.made.insert(recipe, object.0);
        object.0
    }
}

/// Returns false, having done nothing, if the frames do not fit on the VM stack.
fn rebuild(
    context: Context,
    departure: &Departure,
    header: &dyn Fn() -> FrameHeader,
    link: u64,
    caller: ControlFrame,
    base: u64,
) -> bool {
    let (table, record, pushed) = (departure.version().exits(), departure.record(), context.frame());
    let top = caller.at_depth(record.depth.into());
    if top < pushed && top.at_depth(1).0 <= base + 8 * u64::from(record.limit) {
        return false;
    }
    let mut rebuilder = Rebuilder { table, departure, header, link, caller, base, made: FxHashMap::default() };
    for group in
        table.writes(record).filter(|group| group.unless_pushed.is_none_or(|depth| caller.at_depth(depth) < pushed))
    {
        for &(place, recipe) in &group.stores {
            match (place, rebuilder.make(recipe)) {
                (Place::Stack(slot), word) => write_stack(base + 8 * u64::from(slot), word),
                (Place::Control { depth, word: index }, word) => {
                    caller.at_depth(depth.into()).set_word(index as usize, word)
                }
            }
        }
    }
    context.set_frame(top);
    true
}

/// Has the interpreter finish the rebuilt frames. A compiled caller gets their result and so stays compiled.
fn hand_over(context: Context, version: &Version, index: usize, caller: ControlFrame, fits: bool) -> Value {
    if !fits {
        api::rb_ec_stack_overflow(context.0, 0);
    }
    let frame = context.frame();
    frame.set_mark(frame.pc());
    locked(|| crate::learning::learn(version, index, frame));
    let outermost = caller.at_depth(1).env();
    if matches!(version.entry.start, Start::Resume { .. }) || outermost.flags() & frame_flags::FINISH != 0 {
        return Value::UNDEF;
    }
    // A continuation shares an escaped environment, and would find the flag without the call that it belongs to.
    if outermost.owner().is_some() && api::Symbol::rb_cContinuation.value() != Value::FALSE {
        entry::unwind(context, false);
    }
    outermost.set_flags(outermost.flags() | frame_flags::FINISH);
    api::rb_vm_exec(context.0)
}

/// Reached through an activated checkpoint, right after a call, when all frames are complete but for `result`.
pub extern "C" fn leave_invalid_code(context: Context, result: Value) -> ! {
    const C_FRAME: u64 = 0x80;
    let env: Env = context.frame().env();
    if env.flags() & C_FRAME != 0 {
        api::rb_full_cfunc_return(context.0, result);
    } else if result != Value::UNDEF {
        context.frame().push(result);
    }
    let (frame, iseq) = (context.frame(), context.frame().iseq());
    locked(|| {
        stats::count_exit(ExitReason::Invalidated, Site { iseq: iseq.0, pc: iseq.pc_of(frame.pc()).saturating_sub(1) })
    });
    entry::unwind(context, false)
}
