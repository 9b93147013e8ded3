//! The steps of a compilation that need no VM, and the thread that runs them.

use crate::ruby_api::options;
use crate::stats;
use cranelift_codegen::isa::OwnedTargetIsa;
use gantry_hir::Function;
use gantry_lower::{Assembler, Code, Environment, Identity};
use gantry_options::Dump;
use gantry_stats::{CompileError, Total};
use std::cell::RefCell;
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

pub struct Job {
    pub number: u64,
    pub name: String,
    pub hir: Function,
    pub identity: Identity,
    pub environment: Arc<Environment>,
    pub is_urgent: bool,
    pub isa: OwnedTargetIsa,
    pub other_isa: Option<OwnedTargetIsa>,
}

pub struct Outcome {
    pub number: u64,
    pub code: Result<Code, CompileError>,
    pub is_frameless: bool,
    pub stack_need: (u32, u32),
}

struct Queue {
    waiting: VecDeque<Job>,
    finished: Vec<Outcome>,
    has_thread: bool,
    is_busy: bool,
    is_paused: bool,
}

static QUEUE: Mutex<Queue> = Mutex::new(Queue {
    waiting: VecDeque::new(),
    finished: Vec::new(),
    has_thread: false,
    is_busy: false,
    is_paused: false,
});
static CHANGED: Condvar = Condvar::new();
/// There are outcomes to install, or jobs that a fork has left without a thread.
static NEEDS_ATTENTION: AtomicBool = AtomicBool::new(false);

static WAITING: AtomicUsize = AtomicUsize::new(0);

/// Waiting HIR takes much memory, and may be for code that has gone cold by its turn.
const MAX_WAITING: usize = 4;
const IDLE_TIME: Duration = Duration::from_secs(1);
const THREAD_STACK_BYTES: usize = 16 << 20;

thread_local! {
    static ASSEMBLER: RefCell<Option<Assembler>> = const { RefCell::new(None) };
    static HELD_FOR_FORK: RefCell<Option<MutexGuard<'static, Queue>>> = const { RefCell::new(None) };
}

fn queue() -> MutexGuard<'static, Queue> {
    QUEUE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Turns a panic into a method that stays interpreted.
pub fn contain<T>(name: &str, step: impl FnOnce() -> T) -> Result<T, CompileError> {
    catch_unwind(AssertUnwindSafe(step)).map_err(|_| {
        if options().strict {
            eprintln!("gantry: the compiler failed on {name}");
            std::process::abort();
        }
        CompileError::Panic
    })
}

pub fn compile(mut job: Job) -> Outcome {
    let name = std::mem::take(&mut job.name);
    let code = contain(&name, || generate(&mut job, &name));
    Outcome { number: job.number, code, is_frameless: job.hir.is_frameless, stack_need: job.hir.stack_need() }
}

fn generate(job: &mut Job, name: &str) -> Code {
    let (options, started) = (options(), Instant::now());
    let observe = |pass: &str, hir: &Function| {
        if options.dumps(Dump::Hir, name) {
            eprintln!("== HIR of {name} after {pass}\n{hir}");
        }
        if let Some(Err(problem)) = options.validate.then(|| gantry_hir::validate(hir)) {
            panic!("invalid HIR after {pass}: {problem}");
        }
    };
    observe("build", &job.hir);
    gantry_hir::optimize(&mut job.hir, &options.skip_passes, observe);
    stats::add_time(Total::OptimizeTime, started);

    if let Some(Err(problem)) =
        job.other_isa.take().map(|isa| Assembler::new(isa).function(&job.hir, &job.environment, job.identity, false))
    {
        panic!("Cranelift failed for the other target: {problem}");
    }

    let (started, dumps) = (Instant::now(), [Dump::Clif, Dump::Asm].map(|dump| options.dumps(dump, name)));
    // A panic drops the assembler, whose state may be broken.
    let mut assembler = ASSEMBLER.take().unwrap_or_else(|| Assembler::new(job.isa.clone()));
    let code = assembler.function(&job.hir, &job.environment, job.identity, dumps.contains(&true));
    let code = code.unwrap_or_else(|problem| panic!("Cranelift failed: {problem}"));
    ASSEMBLER.set(Some(assembler));
    stats::add_time(Total::CodegenTime, started);
    if let Some((clif, assembly)) = &code.listings {
        let listings = [("Cranelift IR", clif), ("Machine code", assembly)].into_iter().zip(dumps);
        listings
            .filter(|&(_, is_wanted)| is_wanted)
            .for_each(|((title, text), _)| eprintln!("== {title} of {name}\n{text}"));
    }
    code
}

pub fn submit(job: Job) {
    let mut queue = queue();
    // Exits cost more than the interpreter does.
    if job.is_urgent {
        queue.waiting.push_front(job)
    } else {
        queue.waiting.push_back(job)
    }
    WAITING.store(queue.waiting.len(), Relaxed);
    ensure_thread(&mut queue);
    CHANGED.notify_all();
}

#[inline]
pub fn has_room() -> bool {
    WAITING.load(Relaxed) < MAX_WAITING
}

#[inline]
pub fn has_finished() -> bool {
    NEEDS_ATTENTION.load(Relaxed)
}

pub fn take_finished() -> Vec<Outcome> {
    let mut queue = queue();
    NEEDS_ATTENTION.store(false, Relaxed);
    ensure_thread(&mut queue);
    std::mem::take(&mut queue.finished)
}

/// If the system refuses a thread, the jobs wait for the next try.
fn ensure_thread(queue: &mut Queue) {
    if queue.has_thread || queue.waiting.is_empty() {
        return;
    }
    // SAFETY: both sets are initialized before they are read. The thread inherits the mask, so that signals meant for
    // Ruby never reach it.
    unsafe {
        let (mut all, mut previous) = (std::mem::zeroed(), std::mem::zeroed());
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_SETMASK, &all, &mut previous);
        queue.has_thread =
            std::thread::Builder::new().name("gantry".into()).stack_size(THREAD_STACK_BYTES).spawn(work).is_ok();
        libc::pthread_sigmask(libc::SIG_SETMASK, &previous, std::ptr::null_mut());
    }
}

fn work() {
    loop {
        let idle = |queue: &mut Queue| queue.waiting.is_empty() || queue.is_paused;
        if CHANGED.wait_timeout_while(queue(), IDLE_TIME, idle).is_ok_and(|(_, wait)| wait.timed_out()) {
            // Its buffers are as large as the largest function needed.
            ASSEMBLER.take();
        }
        let mut guard = CHANGED.wait_while(queue(), idle).unwrap_or_else(PoisonError::into_inner);
        let job = guard.waiting.pop_front().expect("the queue is not empty");
        WAITING.store(guard.waiting.len(), Relaxed);
        guard.is_busy = true;
        drop(guard);
        let outcome = compile(job);
        let mut guard = queue();
        guard.finished.push(outcome);
        guard.is_busy = false;
        NEEDS_ATTENTION.store(true, Relaxed);
        CHANGED.notify_all();
    }
}

/// A fork waits for the job in hand, so that the child inherits no half-done work and no held lock.
pub fn prepare_for_forks() {
    extern "C" fn before() {
        let mut guard = queue();
        guard.is_paused = true;
        HELD_FOR_FORK
            .set(Some(CHANGED.wait_while(guard, |queue| queue.is_busy).unwrap_or_else(PoisonError::into_inner)));
    }
    extern "C" fn in_parent() {
        HELD_FOR_FORK.take().into_iter().for_each(|mut queue| queue.is_paused = false);
        CHANGED.notify_all();
    }
    extern "C" fn in_child() {
        HELD_FOR_FORK.take().into_iter().for_each(|mut queue| (queue.is_paused, queue.has_thread) = (false, false));
        NEEDS_ATTENTION.store(true, Relaxed);
        stats::follow_fork();
    }
    // SAFETY: the handlers only use this module's lock, which they take and release on the forking thread.
    unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) };
}
