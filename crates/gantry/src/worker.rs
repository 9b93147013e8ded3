//! The compiler thread.

use crate::jit::locked;
use crate::ruby_api::options;
use crate::{codegen, stats};
use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

type Job = Box<dyn FnOnce() -> Installation + Send>;
/// What is left of a job for a Ruby thread to do.
type Installation = Box<dyn FnOnce() + Send>;

struct Queue {
    waiting: VecDeque<Job>,
    finished: Vec<Installation>,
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
/// There is code to install, or jobs that a fork has left without a thread.
static NEEDS_ATTENTION: AtomicBool = AtomicBool::new(false);

static WAITING: AtomicUsize = AtomicUsize::new(0);

/// Waiting HIR takes much memory, and may be for code that has gone cold by its turn.
const MAX_WAITING: usize = 4;
const IDLE_TIME: Duration = Duration::from_secs(1);
const THREAD_STACK_BYTES: usize = 16 << 20;

thread_local! {
    static HELD_FOR_FORK: RefCell<Option<MutexGuard<'static, Queue>>> = const { RefCell::new(None) };
}

fn queue() -> MutexGuard<'static, Queue> {
    QUEUE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `compile` on the compiler thread and later `install` on a Ruby thread, or with `--sync` both at once.
pub fn submit<T: Send + 'static>(is_urgent: bool, compile: impl FnOnce() -> T + Send + 'static, install: fn(T)) {
    if options().sync {
        return install(compile());
    }
    let job: Job = Box::new(move || {
        let outcome = compile();
        Box::new(move || install(outcome))
    });
    let mut queue = queue();
    if is_urgent {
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
pub fn install_finished() {
    if NEEDS_ATTENTION.load(Relaxed) {
        locked(|| take_finished().into_iter().for_each(|install| install()));
    }
}

fn take_finished() -> Vec<Installation> {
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
            codegen::release_buffers();
        }
        let mut guard = CHANGED.wait_while(queue(), idle).unwrap_or_else(PoisonError::into_inner);
        let job = guard.waiting.pop_front().expect("the queue is not empty");
        WAITING.store(guard.waiting.len(), Relaxed);
        guard.is_busy = true;
        drop(guard);
        let installation = job();
        let mut guard = queue();
        guard.finished.push(installation);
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
