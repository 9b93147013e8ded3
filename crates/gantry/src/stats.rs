//! Counting, logging, and writing the stats at exit.

use crate::jit::{is_running, jit};
use crate::ruby_api::options;
use gantry_bytecode::{Event, Iseq, Site};
use gantry_cruby::{IseqRef, MethodEntry, api, name_of, text};
use gantry_options::{LogOutput, StatsOutput};
use gantry_stats::{
    C_FUNCTION_PREFIX, C_METHOD_PREFIX, CompileError, Counter, ExitReason, INSTRUCTION_PREFIX, Inlined, Snapshot, Total,
};
use std::collections::BTreeMap;
use std::io::Write;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Instant;

pub static CODE_BYTES: AtomicU64 = AtomicU64::new(0);
pub static EXIT_BYTES: AtomicU64 = AtomicU64::new(0);
/// Other than exit tables.
pub static METADATA_BYTES: AtomicU64 = AtomicU64::new(0);

static TOTALS: [AtomicU64; Total::ALL.len()] = [const { AtomicU64::new(0) }; Total::ALL.len()];
static EXITS: [AtomicU64; ExitReason::ALL.len()] = [const { AtomicU64::new(0) }; ExitReason::ALL.len()];
static IS_FORKED: AtomicBool = AtomicBool::new(false);
static LOG: OnceLock<std::fs::File> = OnceLock::new();

/// File, line and method.
type Location = (String, u32, String);

/// Compiled code holds the addresses of the slots, so none is ever freed.
struct Registry {
    slots: BTreeMap<(String, Option<Location>), &'static AtomicU64>,
    /// Callee, caller, file, line, and whether it is a split.
    inlined: std::collections::BTreeSet<(String, String, String, u32, bool)>,
}

static REGISTRY: Mutex<Registry> =
    Mutex::new(Registry { slots: BTreeMap::new(), inlined: std::collections::BTreeSet::new() });

fn registry() -> MutexGuard<'static, Registry> {
    REGISTRY.lock().unwrap_or_else(PoisonError::into_inner)
}

fn named_slot(key: String, location: Option<Location>) -> &'static AtomicU64 {
    registry().slots.entry((key, location)).or_insert_with(|| Box::leak(Box::default()))
}

fn locate(site: Site) -> Location {
    let iseq = IseqRef(site.iseq);
    (iseq.absolute_path(), iseq.line_at(site.pc), iseq.label())
}

pub fn metadata_bytes() -> u64 {
    METADATA_BYTES.load(Relaxed) + EXIT_BYTES.load(Relaxed)
}

fn counter_slot(counter: Counter) -> &'static AtomicU64 {
    match counter {
        Counter::Total(total) => &TOTALS[total as usize],
        Counter::ExitReason(reason) => &EXITS[reason as usize],
        other => named_slot(other.key().into(), None),
    }
}

/// Counts something that is rare enough to be counted even without `--stats`.
#[inline]
pub fn add(counter: impl Into<Counter>, amount: u64) {
    counter_slot(counter.into()).fetch_add(amount, Relaxed);
}

/// Counts something frequent, if events are counted.
#[inline]
pub fn add_event(total: Total) {
    if options().stats.is_some() {
        add(total, 1);
    }
}

pub fn add_time(phase: Total, started: Instant) {
    let nanoseconds = started.elapsed().as_nanos() as u64;
    [phase, Total::CompileTime].into_iter().for_each(|total| add(total, nanoseconds));
}

/// Where to count an event, if events are counted.
pub fn slot(event: Event<'_>) -> Option<&'static AtomicU64> {
    options().stats.as_ref()?;
    Some(match event {
        Event::Total(counter) => counter_slot(counter),
        Event::At(counter, site) => named_slot(counter.key().into(), Some(locate(site))),
        Event::CFunction(name) => named_slot(format!("{C_FUNCTION_PREFIX}{name}"), None),
        Event::CMethod(entry) => named_slot(format!("{C_METHOD_PREFIX}{}", method_name(MethodEntry(entry))), None),
    })
}

fn method_name(entry: MethodEntry) -> String {
    let attached = gantry_cruby::class_info(entry.owner())
        .attached
        .filter(|&object| gantry_cruby::kind_of(object) == gantry_bytecode::Kinds::MODULE);
    let owner = Some(api::rb_mod_name(attached.unwrap_or(gantry_cruby::class_info(entry.owner()).real)))
        .filter(|name| name.is_truthy())
        .map(text);
    format!(
        "{}{}{}",
        owner.unwrap_or_default(),
        if attached.is_some() { '.' } else { '#' },
        name_of(entry.original_name())
    )
}

pub fn count_exit(reason: ExitReason, site: Site) {
    add(Total::SideExits, 1);
    slot(Event::At(reason.into(), site)).unwrap_or(&EXITS[reason as usize]).fetch_add(1, Relaxed);
    if reason == ExitReason::Instruction && options().stats.is_some() {
        let insn = IseqRef(site.iseq).scan().find(|(insn, _)| insn.pc == site.pc);
        insn.map(|(insn, _)| {
            named_slot(format!("{INSTRUCTION_PREFIX}{}", insn.opcode.name()), None).fetch_add(1, Relaxed)
        });
    }
}

pub fn count_failure(name: &str, error: CompileError) {
    add(error, 1);
    log("fail", name, || error.key().into());
}

pub fn note_inlined(callee: &Iseq, caller: &str, site: Site, is_split: bool) {
    if options().stats.is_some() {
        let (file, line, _) = locate(site);
        registry().inlined.insert((IseqRef(callee.handle).name(), caller.into(), file, line, is_split));
    }
}

pub fn snapshot() -> Snapshot {
    let (mut snapshot, registry) = (Snapshot::new(), registry());
    Total::ALL.iter().zip(&TOTALS).for_each(|(total, count)| snapshot.add(total.key(), count.load(Relaxed)));
    ExitReason::ALL.iter().zip(&EXITS).for_each(|(reason, count)| snapshot.add(reason.key(), count.load(Relaxed)));
    let sizes = [
        (Total::CodeBytes, CODE_BYTES.load(Relaxed)),
        (Total::ExitBytes, EXIT_BYTES.load(Relaxed)),
        (Total::MetadataBytes, metadata_bytes()),
    ];
    sizes.into_iter().for_each(|(total, bytes)| snapshot.add(total.key(), bytes));
    for ((key, location), count) in
        registry.slots.iter().map(|(name, slot)| (name.clone(), slot.load(Relaxed))).filter(|&(_, count)| count > 0)
    {
        snapshot.add(&key, count);
        snapshot.sites.extend(location.map(|(file, line, method)| gantry_stats::Site {
            key,
            file,
            line,
            method,
            count,
        }));
    }
    let inlined = registry.inlined.iter().cloned();
    snapshot.inlined = inlined
        .map(|(callee, into, file, line, polymorphic)| Inlined { callee, into, file, line, polymorphic })
        .collect();
    snapshot
}

pub fn reset() {
    TOTALS.iter().chain(&EXITS).chain(registry().slots.values().copied()).for_each(|slot| slot.store(0, Relaxed));
}

/// A child counts only its own events, so that the files of a process and its workers add up.
pub fn follow_fork() {
    IS_FORKED.store(true, Relaxed);
    if matches!(options().stats, Some(StatsOutput::File(_))) {
        reset();
    }
    if let Some(Ok(mut code)) = is_running().then(|| jit().code.try_borrow_mut()) {
        code.follow_fork();
    }
}

pub fn log(event: &str, name: &str, details: impl FnOnce() -> String) {
    if options().log.is_some() {
        let line = format!("{event}\t{name}\t{}\n", details());
        // A full disk must not stop the program.
        let _ = LOG
            .get()
            .map_or_else(|| std::io::stderr().write_all(line.as_bytes()), |mut file| file.write_all(line.as_bytes()));
    }
}

extern "C" fn report() {
    match &options().stats {
        Some(StatsOutput::Print) => drop(std::io::stderr().write_all(snapshot().to_text().as_bytes())),
        Some(StatsOutput::File(path)) => {
            let path = if IS_FORKED.load(Relaxed) {
                gantry_options::forked_path(path, std::process::id())
            } else {
                path.clone()
            };
            if let Err(error) = snapshot().write(&path) {
                eprintln!("gantry: cannot write {}: {error}\n{}", path.display(), snapshot().to_text());
            }
        }
        _ => {}
    }
}

pub fn start() -> Result<(), String> {
    if let Some(LogOutput::File(path)) = &options().log {
        let file = std::fs::File::options().create(true).append(true).open(path);
        drop(LOG.set(file.map_err(|error| format!("cannot write {}: {error}; choose another --log", path.display()))?));
    }
    // SAFETY: the handler uses no Ruby API, so it may run after the VM is gone.
    unsafe { libc::atexit(report) };
    Ok(())
}
