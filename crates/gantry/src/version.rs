//! One compilation of an entry, from its request until its last native frame is gone.
//!
//! A version is owned by a hidden Ruby object, its token, which also marks the objects that the code refers to.
//! The entry marks the token while the version is in use, and each native frame keeps it on the machine stack. So the
//! collector frees the token exactly when the code can never run again, fibers and continuations included.

use crate::assumptions::Assumption;
use crate::entry::Descriptor;
use crate::jit::jit;
use crate::runtime::DispatchSite;
use crate::unit::{Body, Entry, Unit};
use crate::{stats, weak_code};
use gantry_bytecode::{Site, Value};
use gantry_cruby::api;
use gantry_hir::Exit;
use gantry_lower::{ExitTable, Recipe};
use gantry_memory::Installed;
use gantry_stats::{ExitReason, Invalidation, Total};
use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

/// What compiled code points into. Boxes, because the addresses are taken while the lists grow.
#[derive(Default)]
#[allow(clippy::vec_box)]
pub struct Records {
    pub descriptors: Vec<Box<Descriptor>>,
    pub dispatch_sites: Vec<Box<DispatchSite>>,
    /// Nothing else keeps a copy of a twin alive.
    pub twins: Vec<Value>,
}

pub struct Version {
    pub number: u64,
    pub name: String,
    pub entry: Rc<Entry>,
    /// `FALSE` once it has been freed.
    pub token: Cell<Value>,
    /// The collector replaces a dead one with `UNDEF`.
    pub objects: Box<[Cell<Value>]>,
    pub assumptions: Box<[Assumption]>,
    pub records: Records,
    pub is_frameless: Cell<bool>,
    pub exits_allocate: Cell<bool>,
    pub is_valid: Cell<bool>,
    pub installed: RefCell<Option<Installed>>,
    pub exit_table: OnceCell<ExitTable>,
    /// The exits taken so far, by index.
    pub exit_counts: RefCell<Vec<(usize, u32)>>,
}

/// What the collector has freed. It may do so at any allocation, so the rest waits for a quiet moment.
pub enum Dead {
    Unit(u64),
    Version(u64),
}

static DEAD: Mutex<Vec<Dead>> = Mutex::new(Vec::new());
static HAS_DEAD: AtomicBool = AtomicBool::new(false);

pub fn bury(dead: Dead) {
    DEAD.lock().unwrap_or_else(PoisonError::into_inner).push(dead);
    HAS_DEAD.store(true, Relaxed);
}

pub fn free_the_dead() {
    if !HAS_DEAD.swap(false, Relaxed) {
        return;
    }
    let dead = std::mem::take(&mut *DEAD.lock().unwrap_or_else(PoisonError::into_inner));
    for dead in dead {
        match dead {
            Dead::Unit(word) => Unit::destroy(word),
            // SAFETY: the token held this reference, from `Version::adopt`, and is gone.
            Dead::Version(pointer) => unsafe { Rc::from_raw(pointer as *const Version) }.release(),
        }
    }
}

/// `rb_data_type_t`.
#[repr(C)]
struct DataType {
    name: &'static u8,
    mark: extern "C" fn(&Version),
    free: extern "C" fn(&Version),
    unused: [u64; 5],
    flags: u64,
}

const FREE_IMMEDIATELY: u64 = 1;
const WRITE_BARRIER_PROTECTED: u64 = 1 << 5;

static TOKEN_TYPE: DataType = DataType {
    name: &c"gantry code".to_bytes_with_nul()[0],
    mark: mark_token,
    free: free_token,
    unused: [0; 5],
    flags: FREE_IMMEDIATELY | WRITE_BARRIER_PROTECTED,
};

extern "C" fn mark_token(version: &Version) {
    api::rb_gc_mark(version.token.get());
    version.records.twins.iter().copied().for_each(api::rb_gc_mark);
    weak_code::mark_objects(version);
}

extern "C" fn free_token(version: &Version) {
    version.token.set(Value::FALSE);
    bury(Dead::Version(std::ptr::from_ref(version) as u64));
}

impl Version {
    /// Gives the version its token, and makes it the entry's pending one. No collection may have run since its
    /// objects were found.
    pub fn adopt(self) -> Rc<Self> {
        let version = Rc::new(self);
        let token = api::rb_data_typed_object_wrap(
            Value::FALSE,
            Rc::into_raw(version.clone()) as u64,
            (&raw const TOKEN_TYPE) as u64,
        );
        version.token.set(token);
        version.entry.pending.replace(Some(version.clone()));
        api::rb_gc_writebarrier(version.entry.iseq.0, token);
        jit().assumptions.borrow_mut().add(&version);
        jit().pending.borrow_mut().insert(version.number, version.clone());
        stats::METADATA_BYTES.fetch_add(version.bytes(), Relaxed);
        version
    }

    fn bytes(&self) -> u64 {
        let records = self.records.descriptors.len() * size_of::<Descriptor>()
            + self.records.dispatch_sites.len() * size_of::<DispatchSite>();
        // An assumption is also listed under its subject.
        (size_of::<Self>()
            + self.name.len()
            + size_of_val(&*self.objects)
            + 4 * size_of_val(&*self.assumptions)
            + records) as u64
    }

    pub fn exits(&self) -> &ExitTable {
        self.exit_table.get().expect("only installed code exits")
    }

    pub fn set_exits(&self, table: ExitTable) {
        let allocates =
            |recipe: &Recipe| matches!(recipe, Recipe::BoxFloat(_) | Recipe::BlockProxy(_) | Recipe::Allocation(_));
        self.exits_allocate.set(table.recipes.iter().any(allocates));
        stats::EXIT_BYTES.fetch_add(table.bytes() as u64, Relaxed);
        self.exit_table.get_or_init(|| table);
    }

    pub fn is_current(&self) -> bool {
        self.entry.current.borrow().as_ref().is_some_and(|current| current.number == self.number)
    }

    /// Gives the number of exits that the version has taken.
    pub fn count_exit(&self, index: usize) -> u32 {
        let mut counts = self.exit_counts.borrow_mut();
        match counts.iter_mut().find(|(taken, _)| *taken == index) {
            Some((_, count)) => *count = count.saturating_add(1),
            None => counts.push((index, 1)),
        }
        counts.iter().fold(0, |total: u32, &(_, count)| total.wrapping_add(count))
    }

    pub fn frequent_exits(&self) -> impl Iterator<Item = (ExitReason, Site)> {
        let counts = self.exit_counts.take();
        let most = counts.iter().map(|&(_, count)| count).max().unwrap_or(0);
        counts.into_iter().filter(move |&(_, count)| count >= most / 8).filter_map(|(index, _)| {
            match self.exits().records[index].exit {
                Exit::Failed { reason, site } => Some((reason, site)),
                Exit::AfterCallee { .. } => None,
            }
        })
    }

    /// No longer compiles or waits to be installed.
    pub fn withdraw(&self) {
        jit().pending.borrow_mut().remove(&self.number);
        self.entry.pending.borrow_mut().take_if(|pending| pending.number == self.number);
    }

    /// Stops new calls from reaching the code, and makes its waiting frames leave it when their callees return.
    pub fn invalidate(&self, cause: Invalidation) {
        if !self.retire() {
            return;
        }
        let was_wanted = self.is_current() || jit().pending.borrow().contains_key(&self.number);
        self.withdraw();
        if self.is_current() {
            self.entry.set_body(Body::default());
            self.entry.current.take();
        }
        if was_wanted {
            if cause == Invalidation::Collection {
                self.entry.start_over()
            } else {
                self.entry.back_off()
            }
            stats::add(Total::Invalidations, 1);
            stats::add(cause, 1);
            stats::log("invalidate", &self.name, || cause.key().into());
        }
    }

    /// Makes the code's waiting frames leave it. False if that has been done before.
    pub fn retire(&self) -> bool {
        let was_valid = self.is_valid.replace(false);
        if was_valid {
            jit().assumptions.borrow_mut().remove(self);
            self.installed.borrow().iter().for_each(|code| jit().code.borrow_mut().activate_checkpoints(code));
        }
        was_valid
    }

    fn release(&self) {
        self.withdraw();
        self.is_valid.set(false);
        jit().assumptions.borrow_mut().remove(self);
        stats::METADATA_BYTES.fetch_sub(self.bytes(), Relaxed);
        stats::EXIT_BYTES.fetch_sub(self.exit_table.get().map_or(0, ExitTable::bytes) as u64, Relaxed);
        self.installed.take().into_iter().for_each(|installed| jit().code.borrow_mut().free(installed));
    }
}
