//! A cache from class, name and argument count to a target that can be called directly.
//!
//! It is emptied whenever a method changes or the collector starts, so it needs no marking and no dependencies. It
//! belongs to the main Ractor, and is not used once there are others.

use crate::entry::Descriptor;
use crate::unit::Unit;
use gantry_bytecode::{Closure, Id, MethodBody, Params, Start, Value, Visibility, frame_flags, handler_tag};
use gantry_cruby::{IseqRef, MethodEntry};
use std::cell::Cell;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

#[derive(Clone, Copy)]
pub enum Target {
    /// `link` is the environment of a `define_method` block, or zero.
    Ruby {
        descriptor: Descriptor,
        link: u64,
        uses_block: bool,
    },
    C {
        entry: MethodEntry,
        function: u64,
    },
    Reader(Id),
    Send,
    ProcCall,
    BlockCall,
    /// Left to the VM.
    Other,
}

#[derive(Clone, Copy)]
pub struct Line {
    class: Value,
    name: Id,
    argc: u16,
    epoch: u32,
    pub is_public: bool,
    pub target: Target,
}

const LINES: usize = 4096;

struct Cache([Cell<Option<Line>>; LINES]);

// SAFETY: it is used only while there is one Ractor, whose lock excludes other threads.
unsafe impl Sync for Cache {}

static CACHE: Cache = Cache([const { Cell::new(None) }; LINES]);
static EPOCH: AtomicU32 = AtomicU32::new(0);

pub extern "C" fn clear() {
    // Lines from the previous round of epochs must not come back to life.
    if EPOCH.fetch_add(1, Relaxed) == u32::MAX {
        CACHE.0.iter().for_each(|line| line.set(None));
    }
}

#[inline]
pub fn find(class: Value, name: Id, argc: usize) -> Line {
    let hash = (class.0 ^ name.0 << 3 ^ argc as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let slot = &CACHE.0[(hash >> (64 - LINES.trailing_zeros())) as usize];
    let is_hit = |line: &Line| {
        (line.class, line.name, usize::from(line.argc), line.epoch) == (class, name, argc, EPOCH.load(Relaxed))
    };
    slot.get().filter(is_hit).unwrap_or_else(|| fill(slot, class, name, argc))
}

#[cold]
fn fill(slot: &Cell<Option<Line>>, class: Value, name: Id, argc: usize) -> Line {
    let found = MethodEntry::find(class, name);
    let entry = found.forwarded().map_or(found.for_plain_call(argc), |(entry, _)| entry);
    let target = match entry.body() {
        MethodBody::Ruby { iseq, .. } => ruby_target(entry, iseq, argc, frame_flags::METHOD, 0),
        MethodBody::Block(Some(Closure { iseq, env })) => {
            ruby_target(entry, iseq, argc, frame_flags::BLOCK_METHOD, env | handler_tag::ISEQ)
        }
        MethodBody::C { function, arity } => {
            (arity < 0 || arity as usize == argc).then_some(Target::C { entry, function })
        }
        MethodBody::Reader(name) => (argc == 0).then_some(Target::Reader(name)),
        MethodBody::Send => Some(Target::Send),
        MethodBody::ProcCall => Some(Target::ProcCall),
        MethodBody::BlockCall => Some(Target::BlockCall),
        _ => None,
    };
    let is_public = found.visibility() == Visibility::Public;
    let line = Line {
        class,
        name,
        argc: argc as u16,
        epoch: EPOCH.load(Relaxed),
        is_public,
        target: target.unwrap_or(Target::Other),
    };
    slot.set(Some(line));
    line
}

/// The entry pc for `argc` positional arguments, if they go into the parameters as they are and the rest are nil.
#[inline]
pub fn plain_entry_pc(params: &Params, argc: usize) -> Option<u32> {
    let is_plain = params.size == params.lead + params.optional() + usize::from(params.block.is_some());
    let optional = argc.checked_sub(params.lead).filter(|_| is_plain)?;
    params.optional_pcs.get(optional).copied().or((optional == 0).then_some(0))
}

fn ruby_target(entry: MethodEntry, iseq: Value, argc: usize, flags: u64, link: u64) -> Option<Target> {
    let unit = Unit::ensure(IseqRef(iseq))?;
    let start = Start::Call { pc: plain_entry_pc(&unit.params, argc)?, has_receiver_slot: true };
    Some(Target::Ruby {
        descriptor: unit.entry(start)?.descriptor(entry.0, flags),
        link,
        uses_block: unit.params.uses_block && link == 0,
    })
}
