//! The JIT's shared state, the lock that guards it, and starting up.

use crate::assumptions::Assumptions;
use crate::code::CodeSpace;
use crate::ruby_api::options;
use crate::twins::Twins;
use crate::version::Version;
use crate::{hooks, regexps, runtime, stats, weak_code, worker, yields};
use gantry_bytecode::{Kinds, Value};
use gantry_cruby::{MethodEntry, api, class_of, intern, is_single_ractor, kind_of};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::rc::Rc;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

const LOWEST_CALL_THRESHOLD: u32 = 30;
const HIGHEST_CALL_THRESHOLD: u32 = 600;
/// The threshold starts to rise with this many warm iseqs.
const SMALL_PROGRAM_ISEQS: u32 = 100;
const LARGE_PROGRAM_ISEQS: u32 = 300;

pub struct Jit {
    /// The iseqs that are being profiled or have been compiled.
    pub warm_iseqs: AtomicU32,
    /// The index of each builtin's description, by the serial number of the core library's definition.
    pub builtins: FxHashMap<u64, u16>,
    pub twins: Option<Twins>,
    pub code: RefCell<CodeSpace>,
    pub assumptions: RefCell<Assumptions>,
    /// The versions that are being compiled, by number.
    pub pending: RefCell<FxHashMap<u64, Rc<Version>>>,
    pub matchers: RefCell<regexps::Matchers>,
}

// SAFETY: only Ruby threads use it. With one Ractor its lock excludes the others; with several, all that can change
// is used inside `locked`.
unsafe impl Sync for Jit {}
// SAFETY: as for `Sync`.
unsafe impl Send for Jit {}

impl Jit {
    /// The calls before a method is compiled. Much of a large program is only warm while it boots, so the more code
    /// is warm, the hotter the next must be.
    pub fn call_threshold(&self) -> u32 {
        let rise = self.warm_iseqs.load(Relaxed).saturating_sub(SMALL_PROGRAM_ISEQS);
        options().call_threshold.unwrap_or((LOWEST_CALL_THRESHOLD + rise).min(HIGHEST_CALL_THRESHOLD))
    }

    /// A threshold that the user has chosen also holds for inlining.
    pub fn is_small_program(&self) -> bool {
        options().call_threshold.is_some() || self.warm_iseqs.load(Relaxed) <= SMALL_PROGRAM_ISEQS
    }

    pub fn is_large_program(&self) -> bool {
        self.warm_iseqs.load(Relaxed) > LARGE_PROGRAM_ISEQS
    }

    /// The calls before a method is profiled.
    pub fn profile_threshold(&self) -> u32 {
        (self.call_threshold() / 3).max(1)
    }
}

static JIT: OnceLock<Jit> = OnceLock::new();

#[inline]
pub fn jit() -> &'static Jit {
    JIT.get().expect("the VM calls no hook before the JIT has started")
}

pub fn is_running() -> bool {
    JIT.get().is_some()
}

/// Runs `body`, which must not raise, while no other Ractor uses the JIT's state.
#[inline]
pub fn locked<T>(body: impl FnOnce() -> T) -> T {
    if is_single_ractor() {
        return body();
    }
    let mut level = 0;
    api::rb_vm_lock_enter_body(&mut level);
    let result = body();
    api::rb_vm_lock_leave_body(&mut level);
    result
}

/// Inside `locked`: stops other Ractors until the lock is released, so that none runs code that is being written.
pub fn stop_other_ractors() {
    if !is_single_ractor() {
        api::rb_vm_barrier();
    }
}

pub fn start() -> Result<(), String> {
    if is_running() {
        return Ok(());
    }
    let stand_ins = [regexps::STAND_INS, yields::STAND_INS].concat();
    let seat = gantry_cruby::attach(runtime::vm_symbols().chain(stand_ins.iter().map(|&(name, _)| name)))?;
    let code = CodeSpace::new(&seat)?;
    stats::start()?;
    let jit = Jit {
        warm_iseqs: 0.into(),
        builtins: find_builtins(),
        twins: Twins::compile(),
        code: RefCell::new(code),
        assumptions: RefCell::default(),
        pending: RefCell::default(),
        matchers: RefCell::default(),
    };
    worker::prepare_for_forks();
    // No Ruby code runs between these two, so no hook finds the state missing.
    seat.take(&hooks::HOOKS, &stand_ins)?;
    JIT.get_or_init(|| jit);
    gantry_cruby::at_end_of_marking(weak_code::discard_bereft_code);
    Ok(())
}

fn find_builtins() -> FxHashMap<u64, u16> {
    let object = api::Symbol::rb_cObject.value();
    let serial = |qualified: &str| {
        let split = qualified.find(['#', '.'])?;
        let (owner, name) = (intern(&qualified[..split]), intern(&qualified[split + 1..]));
        let owner: Value =
            (api::rb_const_defined_at(object, owner) != 0).then(|| api::rb_const_get_at(object, owner))?;
        let owner = Some(owner).filter(|&owner| kind_of(owner) == Kinds::MODULE)?;
        let entry =
            MethodEntry::declared(if qualified[split..].starts_with('.') { class_of(owner) } else { owner }, name)?;
        entry.is_basic().then(|| entry.serial())?
    };
    // Of names that share a definition, the first describes it.
    let found: Vec<(u64, u16)> =
        gantry_hir::builtin_names().zip(0..).filter_map(|(name, index)| Some((serial(name)?, index))).collect();
    found.into_iter().rev().collect()
}
