//! A cache from class and kind of call to a target that can be called directly. Compiled code probes it too.
//!
//! It is emptied whenever a method changes or the collector starts, so it needs no marking and no dependencies. It
//! belongs to the main Ractor, and is not used once there are others.

use crate::entry::Descriptor;
use crate::unit::Unit;
use gantry_bytecode::{
    CallKey, Closure, Id, MethodBody, Params, Start, Value, Visibility, cache_index, frame_flags, handler_tag,
};
use gantry_cruby::{IseqRef, MethodEntry, intern};
use gantry_lower::{METHOD_CACHE_LINES, MethodCacheLine};
use std::cell::{Cell, RefCell};

/// What a Ruby body needs besides its positional arguments, by the index of its parameter.
#[derive(Clone, Copy, Default)]
pub struct Extras {
    pub rest: Option<u8>,
    /// Only a block has its block parameter filled on entry.
    pub block: Option<u8>,
    /// The body is that of `method_missing`.
    pub is_for_missing: bool,
}

#[derive(Clone, Copy)]
pub enum Target {
    /// `env` is the environment of a `define_method` block, or zero.
    Ruby {
        env: u64,
        extras: Extras,
    },
    C(MethodEntry),
    Reader(Id),
    Writer(Id),
    Send,
    ProcCall,
    BlockCall,
    /// Left to the VM.
    Other,
}

#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct Line {
    shared: MethodCacheLine<Descriptor>,
    key: u64,
    pub target: Target,
}

impl Line {
    const EMPTY: Self = Self {
        shared: MethodCacheLine { class: 0, direct_key: 0, descriptor: Descriptor::NONE },
        key: 0,
        target: Target::Ruby { env: 0, extras: Extras { rest: None, block: None, is_for_missing: false } },
    };

    pub fn descriptor(&self) -> &Descriptor {
        &self.shared.descriptor
    }
}

const _: () = assert!(size_of::<Line>() == gantry_lower::METHOD_CACHE_LINE_BYTES);

struct Cache {
    lines: [Cell<Line>; METHOD_CACHE_LINES],
    filled: RefCell<Vec<u16>>,
}

// SAFETY: it is filled only while there is one Ractor, whose lock excludes other threads, and emptied before the second
// starts.
unsafe impl Sync for Cache {}

static CACHE: Cache =
    Cache { lines: [const { Cell::new(Line::EMPTY) }; METHOD_CACHE_LINES], filled: RefCell::new(Vec::new()) };

pub fn address() -> u64 {
    CACHE.lines.as_ptr() as u64
}

/// Keeps the descriptors, as a callee that has pushed no frame yet may still need its own.
pub fn clear() {
    for index in gantry_cruby::is_single_ractor().then(|| CACHE.filled.take()).into_iter().flatten() {
        let line = &CACHE.lines[usize::from(index)];
        line.set(Line { shared: MethodCacheLine { class: 0, ..line.get().shared }, ..line.get() });
    }
}

#[inline]
pub fn find(class: Value, key: CallKey) -> Line {
    let index = cache_index(class.0, key.bits(), METHOD_CACHE_LINES);
    let line = CACHE.lines[index].get();
    if (line.shared.class, line.key) == (class.0, key.bits()) { line } else { fill(index, class, key) }
}

#[cold]
fn fill(index: usize, class: Value, key: CallKey) -> Line {
    let mut line = Line { key: key.bits(), ..Line::EMPTY };
    let found = MethodEntry::find(class, key.name);
    let entry = found.forwarded().map_or(found, |(entry, _)| entry);
    let target = match entry.body() {
        MethodBody::Undefined => {
            let handler = MethodEntry::find(class, intern("method_missing"));
            ruby_target(&mut line, handler, CallKey { argc: key.argc + 1, ..key }, true)
        }
        _ if found.visibility() != Visibility::Public && !key.sees_private => None,
        MethodBody::C { arity, .. } => (arity < 0 || arity as usize == key.argc).then_some(Target::C(entry)),
        MethodBody::Reader(name) => (key.argc == 0).then_some(Target::Reader(name)),
        MethodBody::Writer(name) => (key.argc == 1).then_some(Target::Writer(name)),
        MethodBody::Send => Some(Target::Send),
        MethodBody::ProcCall => Some(Target::ProcCall),
        MethodBody::BlockCall => Some(Target::BlockCall),
        _ => ruby_target(&mut line, entry, key, false),
    };
    (line.shared.class, line.target) = (class.0, target.unwrap_or(Target::Other));
    if CACHE.lines[index].replace(line).shared.class == 0 {
        CACHE.filled.borrow_mut().push(index as u16);
    }
    line
}

/// The entry pc for `argc` positional arguments, if they go into the parameters in order.
#[inline]
pub fn plain_entry_pc(params: &Params, argc: usize) -> Option<u32> {
    let fixed = params.lead + params.optional();
    let is_plain = params.size == fixed + params.rest.iter().chain(&params.block).count();
    let given = if params.rest.is_some() { argc.min(fixed) } else { argc };
    let optional = given.checked_sub(params.lead).filter(|_| is_plain)?;
    params.optional_pcs.get(optional).copied().or((optional == 0).then_some(0))
}

fn ruby_target(line: &mut Line, entry: MethodEntry, key: CallKey, is_for_missing: bool) -> Option<Target> {
    let (iseq, flags, env) = match entry.body() {
        MethodBody::Ruby { iseq, .. } => (iseq, frame_flags::METHOD, 0),
        MethodBody::Block(Some(Closure { iseq, env })) => (iseq, frame_flags::BLOCK_METHOD, env | handler_tag::ISEQ),
        _ => return None,
    };
    let unit = Unit::ensure(IseqRef(iseq))?;
    let params = &unit.params;
    let may_warn = key.has_block && env == 0 && !params.uses_block && gantry_cruby::warns_about_unused_blocks();
    let start = Start::Call { pc: plain_entry_pc(params, key.argc).filter(|_| !may_warn)?, has_receiver_slot: true };
    line.shared.descriptor = unit.entry(start)?.descriptor(entry.0, flags);
    if env == 0 && params.rest.is_none() && params.size <= key.argc + 1 && !is_for_missing {
        line.shared.direct_key = line.key;
    }
    let index = |index: usize| index as u8;
    let block = params.block.filter(|_| env != 0).map(index);
    Some(Target::Ruby { env, extras: Extras { rest: params.rest.map(index), block, is_for_missing } })
}
