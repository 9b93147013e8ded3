//! What the JIT keeps for each warm iseq: its profile, and the places where compiled code can start.

use crate::entry::{self, Descriptor};
use crate::jit::{jit, locked, stop_other_ractors};
use crate::profiling::{self, Sampler};
use crate::version::Version;
use crate::{stats, version};
use gantry_bytecode::{IseqKind, Kinds, MAX_DIRECT_PARAMS, Params, Profile, Start, Value, frame_flags};
use gantry_cruby::{ControlFrame, IseqRef, api, elements, kind_of};
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, AtomicU64, fence};

// Until an iseq has a unit, its payload holds these.
const HAS_RUN: u64 = 1;
const ENV_ESCAPES: u64 = 2;
const FLAGS: u64 = 7;

/// Doubles the wait after each failure or invalidation, up to this often.
const MAX_BACKOFF: u32 = 16;

/// A version's code, as `Entry` describes it.
#[derive(Default)]
pub struct Body {
    pub address: u64,
    pub stack_ratio: u32,
    pub stack_bytes: u32,
    pub is_leaf: bool,
}

/// Compiled code finds `code` at the start.
#[repr(C)]
pub struct Entry {
    /// What a call jumps to: the current version's code, or else a stub.
    pub code: AtomicU64,
    /// The current version's code, or zero.
    body: AtomicU64,
    /// Nonzero if `body` is frameless: how much more machine stack than VM stack it may take.
    pub stack_ratio: AtomicU32,
    /// The VM stack that the body's frames can take.
    pub stack_bytes: AtomicU32,
    /// The body makes no calls, so nothing can unwind into it.
    pub is_leaf: AtomicBool,
    /// The trampoline for calling code with this many parameters.
    pub enter: u64,
    stub: u64,
    pub iseq: IseqRef,
    pub start: Start,
    pub params: usize,
    /// Uses left before the next compilation.
    pub countdown: Cell<u32>,
    pub generation: Cell<u32>,
    setbacks: Cell<u32>,
    /// Counted by compiled code; see `Request::call_counter`.
    pub calls_not_inlined: AtomicU64,
    pub current: RefCell<Option<Rc<Version>>>,
    pub pending: RefCell<Option<Rc<Version>>>,
}

impl Entry {
    /// `None` if there is no memory for the trampolines.
    fn new(iseq: IseqRef, start: Start, params: usize, countdown: u32) -> Option<Rc<Self>> {
        let (enter, stub) = jit().code.borrow_mut().trampolines(params)?;
        Some(Rc::new(Self {
            code: stub.into(),
            body: 0.into(),
            stack_ratio: 0.into(),
            stack_bytes: 0.into(),
            is_leaf: false.into(),
            enter,
            stub,
            iseq,
            start,
            params,
            countdown: countdown.into(),
            generation: 0.into(),
            setbacks: 0.into(),
            calls_not_inlined: 0.into(),
            current: None.into(),
            pending: None.into(),
        }))
    }

    #[inline]
    pub fn body(&self) -> Option<u64> {
        Some(self.body.load(Acquire)).filter(|&body| body != 0)
    }

    pub fn set_body(&self, Body { address, stack_ratio, stack_bytes, is_leaf }: Body) {
        // Callers read these words one by one without the lock, and must not mix those of two versions.
        stop_other_ractors();
        self.stack_ratio.store(stack_ratio, Relaxed);
        self.stack_bytes.store(stack_bytes, Relaxed);
        self.is_leaf.store(is_leaf, Relaxed);
        self.body.store(address, Release);
        self.code.store(if address == 0 || stack_ratio != 0 { self.stub } else { address }, Release);
    }

    /// Waits longer each time before compiling again.
    pub fn back_off(&self) {
        self.countdown.set(jit().call_threshold().saturating_mul(1 << self.setbacks.get()));
        self.setbacks.set((self.setbacks.get() + 1).min(MAX_BACKOFF));
    }

    /// Forgets a compilation that was not at fault.
    pub fn start_over(&self) {
        self.countdown.set(jit().call_threshold());
        self.generation.set(self.generation.get().saturating_sub(1));
    }

    pub fn descriptor(&self, method: Value, flags: u64) -> Descriptor {
        Descriptor { header: gantry_lower::FrameHeader { method: method.0, flags }, entry: self }
    }
}

pub struct Unit {
    pub iseq: IseqRef,
    pub kind: IseqKind,
    pub params: Params,
    pub locals: u32,
    /// For an ordinary call without optional arguments.
    pub main: Option<Rc<Entry>>,
    /// For running it as a literal block, and a bit for each number of values that it then takes as they are.
    pub block_descriptor: Descriptor,
    pub plain_yields: u16,
    code_address: u64,
    latest_resumed: AtomicPtr<Entry>,
    others: RefCell<Vec<Rc<Entry>>>,
    pub profile: RefCell<Arc<Profile>>,
    pub sampler: Sampler,
    bytes: usize,
}

/// Answers the VM's request for an iseq's entry word, which is the address of its unit.
pub extern "C" fn entry_word(iseq: IseqRef, is_for_exception: bool) -> u64 {
    let payload = iseq.payload();
    let wait = jit().profile_threshold() - 1;
    if !is_for_exception && payload & !ENV_ESCAPES == 0 && wait > 0 && !iseq.has_loop() {
        iseq.set_payload(payload | HAS_RUN);
        iseq.ask_again_after(wait);
        return 0;
    }
    match Unit::ensure(iseq) {
        Some(_) if is_for_exception => entry::resume as *const () as u64,
        Some(unit) => std::ptr::from_ref(unit) as u64,
        None => 0,
    }
}

pub extern "C" fn mark(payload: u64) {
    let Some(unit) = Unit::from_word(payload) else { return };
    api::rb_gc_mark(unit.iseq.0);
    unit.profile.borrow().for_each_symbol(api::rb_gc_mark);
    for entry in unit.main.iter().chain(&*unit.others.borrow()) {
        for slot in [&entry.current, &entry.pending] {
            slot.borrow().iter().for_each(|version| api::rb_gc_mark(version.token.get()));
        }
    }
}

pub fn release(iseq: IseqRef) {
    if let Some(unit) = Unit::of(iseq) {
        version::bury(version::Dead::Unit(std::ptr::from_ref(unit) as u64));
    }
}

impl Unit {
    /// The reference lasts as long as the iseq.
    #[inline]
    pub fn from_word(word: u64) -> Option<&'static Self> {
        // SAFETY: a payload beyond the flags is a unit that `ensure` has leaked, and that is freed only after its iseq.
        (word > FLAGS).then(|| unsafe { &*(word as *const Self) })
    }

    #[inline]
    pub fn of(iseq: IseqRef) -> Option<&'static Self> {
        Self::from_word(iseq.payload())
    }

    /// Makes the unit if there is none yet, which starts profiling. `None` if memory has run out.
    pub fn ensure(iseq: IseqRef) -> Option<&'static Self> {
        Self::of(iseq).or_else(|| locked(|| Self::of(iseq).or_else(|| Self::create(iseq))))
    }

    fn create(iseq: IseqRef) -> Option<&'static Self> {
        version::free_the_dead();
        if !jit().code.borrow().has_room_for(0) {
            return None;
        }
        let (kind, params, payload) = (iseq.kind(), iseq.params(), iseq.payload());
        let calls_so_far = if payload & HAS_RUN != 0 { jit().profile_threshold() - 1 } else { 0 };
        let start = Start::Call { pc: 0, has_receiver_slot: kind == IseqKind::Method };
        let is_callable = matches!(kind, IseqKind::Method | IseqKind::Block)
            && !params.forwarding
            && params.size <= MAX_DIRECT_PARAMS;
        let main = if is_callable {
            Some(Entry::new(iseq, start, params.size, jit().call_threshold() - calls_so_far)?)
        } else {
            None
        };
        let (sampler, mut profile, blocks) = Sampler::start(iseq, params.block.is_some());
        profile.env_escapes = payload & ENV_ESCAPES != 0;
        let bytes = size_of::<(Self, Entry, Profile)>() + size_of_val(&*profile.sites) + sampler.bytes();
        stats::METADATA_BYTES.fetch_add(bytes as u64, Relaxed);
        let profile = Arc::new(profile).into();
        let block_descriptor =
            main.as_ref().map_or(Descriptor::NONE, |main| main.descriptor(Value::FALSE, frame_flags::BLOCK));
        let takes = |argc: &usize| {
            params.size == params.lead && params.lead <= argc + 1 && !(*argc == 1 && params.lead > 0 && !params.single)
        };
        let plain_yields = (0..MAX_DIRECT_PARAMS).filter(takes).map(|argc| 1 << argc).sum();
        let unit = Box::leak(Box::new(Self {
            block_descriptor,
            plain_yields,
            latest_resumed: AtomicPtr::default(),
            code_address: iseq.code_address(),
            iseq,
            kind,
            params,
            locals: iseq.locals(),
            main,
            others: RefCell::default(),
            profile,
            sampler,
            bytes,
        }));
        let word = std::ptr::from_ref(unit) as u64;
        jit().warm_iseqs.fetch_add(1, Relaxed);
        // Other Ractors follow these words without the lock, and aarch64 could show them before the unit's contents.
        fence(Release);
        iseq.set_payload(word);
        iseq.set_entries(word, entry::resume as *const () as u64);
        // Its blocks may be inlined before they are warm themselves.
        for block in blocks {
            Self::ensure(block);
        }
        Some(unit)
    }

    /// Frees the unit of an iseq that the collector has freed.
    pub fn destroy(word: u64) {
        // SAFETY: `create` made the box, and with its iseq gone nothing refers to it.
        let unit = unsafe { Box::from_raw(word as *mut Self) };
        stats::METADATA_BYTES.fetch_sub(unit.bytes as u64, Relaxed);
        jit().warm_iseqs.fetch_sub(1, Relaxed);
        for entry in unit.main.iter().chain(&*unit.others.borrow()) {
            entry.current.take();
            entry.pending.take();
        }
    }

    /// The entry for `start`, made if there is none yet.
    #[inline]
    pub fn entry(&self, start: Start) -> Option<&Entry> {
        if let Some(main) = self.main.as_deref().filter(|main| main.start == start) {
            return Some(main);
        }
        // SAFETY: a unit drops no entry before it is itself destroyed.
        locked(|| self.shared_entry(start)).map(|entry| unsafe { &*Rc::as_ptr(&entry) })
    }

    /// The entry for taking over `frame` where it is.
    #[inline]
    pub fn resume_entry(&self, frame: ControlFrame) -> Option<&Entry> {
        let pc = self.pc_of(frame);
        let latest = self.latest_resumed.load(Acquire);
        // SAFETY: a unit drops no entry before it is itself destroyed.
        let latest = unsafe { latest.as_ref() }.filter(|entry| entry.start.pc() == pc);
        latest.or_else(|| {
            let entry = self.entry(Start::Resume { pc, stack: frame.stack_height() })?;
            self.latest_resumed.store(std::ptr::from_ref(entry).cast_mut(), Release);
            Some(entry)
        })
    }

    #[inline]
    pub fn pc_of(&self, frame: ControlFrame) -> u32 {
        ((frame.pc() - self.code_address) / 8) as u32
    }

    pub fn shared_entry(&self, start: Start) -> Option<Rc<Entry>> {
        let known = self.main.iter().chain(&*self.others.borrow()).find(|entry| entry.start == start).cloned();
        known.or_else(|| {
            let params = if matches!(start, Start::Call { .. }) { self.main.as_ref()?.params } else { 0 };
            let entry = Entry::new(self.iseq, start, params, jit().call_threshold())?;
            self.others.borrow_mut().push(entry.clone());
            Some(entry)
        })
    }

    /// What a block that is no lambda makes of `given`, if it has only required parameters and no conversion is needed.
    /// There may be more or fewer than it takes.
    #[inline]
    pub fn plain_block_params<'v>(&self, given: &'v [Value]) -> Option<&'v [Value]> {
        (self.main.is_some() && self.params.size == self.params.lead).then_some(())?;
        match *given {
            [array] if self.params.lead > 0 && !self.params.single => {
                (kind_of(array) == Kinds::ARRAY).then(|| elements(array))
            }
            _ => Some(given),
        }
    }

    /// Compiles the iseq after at most `calls` more calls, because something inside it is hot.
    pub fn hurry(&self, calls: u32) {
        if let Some(main) = self.main.as_ref().filter(|main| main.generation.get() == 0 && main.setbacks.get() == 0) {
            main.countdown.set(main.countdown.get().min(calls));
        }
    }

    /// Changes the profile. A compilation that is reading it keeps the old one.
    pub fn update_profile<T>(&self, change: impl FnOnce(&mut Profile) -> T) -> T {
        profiling::drop_lost_objects(self);
        change(Arc::make_mut(&mut self.profile.borrow_mut()))
    }

    pub fn profile_of(iseq: IseqRef) -> Arc<Profile> {
        let unprofiled = || Arc::new(Profile { env_escapes: iseq.payload() & ENV_ESCAPES != 0, ..Profile::default() });
        Self::of(iseq)
            .inspect(|unit| profiling::drop_lost_objects(unit))
            .map_or_else(unprofiled, |unit| unit.profile.borrow().clone())
    }

    /// Returns whether this is the first time.
    #[inline]
    pub fn note_env_escape(iseq: IseqRef) -> bool {
        let payload = iseq.payload();
        let Some(unit) = Self::from_word(payload) else {
            iseq.set_payload(payload | ENV_ESCAPES);
            return payload & ENV_ESCAPES == 0;
        };
        let is_first = !unit.profile.borrow().env_escapes;
        if is_first {
            unit.update_profile(|profile| profile.env_escapes = true);
        }
        is_first
    }
}
