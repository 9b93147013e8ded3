//! Compiling hot regexps, and standing in for the VM's engine to run them.
//!
//! Matchers share one memory, so with several Ractors none runs.

use crate::jit::jit;
use crate::ruby_api::options;
use crate::{codegen, stats, worker};
use gantry_bytecode::{Pattern, Value};
use gantry_cruby::{Compiled, Region, StandIn, api, bytes, is_single_ractor};
use gantry_lower::Code;
use gantry_regexp::{BUDGET, FIRST_SLOT, MATCH_START, MEMORY_WORDS, Outcome, Plan, Program, Tables};
use gantry_stats::{CompileError, Total};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::cell::{Cell, RefMut};
use std::hash::BuildHasher;
use std::sync::atomic::Ordering::Relaxed;

/// The VM calls `onig_match` on invalid text, to find grapheme clusters, so that stays as it is.
pub const STAND_INS: &[StandIn] = &[("onig_search", search as _), ("rb_reg_prepare_re", prepare as _)];
const SCANNER_STAND_INS: &[StandIn] = &[("onig_search", search as _), ("onig_match", match_at as _)];

/// Below this, a regexp's note counts its uses; from here on it numbers its matcher.
const FIRST_MATCHER: u32 = 1 << 31;
const NO_MATCHER: u32 = u32::MAX;
const NOT_FOUND: i64 = -1;
/// Matchers are never freed, so they get only a part of `--mem-size`.
const MEMORY_SHARE: usize = 32;
/// A matcher heeds no interrupt, so it may run only for some milliseconds.
const MAX_BUDGET: usize = 1 << 22;
/// What giving up adds to a matcher's debt. An answer takes one off, and a matcher that owes too much is retired.
const DEBT_PER_FALLBACK: u32 = 8;
const MAX_DEBT: u32 = 32 * DEBT_PER_FALLBACK;

/// See `gantry_regexp::MEMORY_WORDS`.
type Function = unsafe extern "C" fn(*mut u64, u64, u64, u64, u64, u64) -> Outcome;

struct Matcher {
    function: Option<Function>,
    plan: Plan,
    groups: usize,
    is_utf8: bool,
    debt: Cell<u32>,
    _tables: Tables,
}

#[derive(Default)]
pub struct Matchers {
    all: Vec<Matcher>,
    /// Regexps with the same source share a matcher, so reloaded code needs no new ones.
    numbers: FxHashMap<Pattern, u32>,
    bytes: usize,
    memory: Vec<u64>,
    has_scanner: bool,
}

/// Where to look in which text. All are addresses.
#[derive(Clone, Copy)]
struct Subject {
    text: u64,
    end: u64,
    from: u64,
    is_search: bool,
}

fn matchers() -> RefMut<'static, Matchers> {
    jit().matchers.borrow_mut()
}

impl Matchers {
    fn account_for(&mut self, code_bytes: usize, other_bytes: usize) {
        self.bytes += code_bytes + other_bytes;
        stats::METADATA_BYTES.fetch_add(other_bytes as u64, Relaxed);
    }

    /// The address at which the match starts, if there is one. The outer `None` leaves it to the VM.
    #[inline(always)]
    fn run(&mut self, compiled: Compiled, subject: Subject, region: Region) -> Option<Option<u64>> {
        let Subject { text, end, from, is_search } = subject;
        let matcher = self.all.get(compiled.note().wrapping_sub(FIRST_MATCHER) as usize)?;
        let function =
            matcher.function.filter(|_| matcher.debt.get() < MAX_DEBT && (text..=end).contains(&from) && text != 0)?;
        // SAFETY: the VM passes the bounds of a String's bytes, and nothing runs that could change them.
        let all = unsafe { std::slice::from_raw_parts(text as *const u8, (end - text) as usize) };
        let offset = (from - text) as usize;
        // A StringScanner can be moved into a character.
        (!matcher.is_utf8 || all.get(offset).is_none_or(|byte| byte & 0xc0 != 0x80)).then_some(())?;
        self.memory[BUDGET] = (4096 + 32 * (all.len() - offset)).min(MAX_BUDGET) as u64;
        let memory = self.memory.as_mut_ptr();
        // SAFETY: the matcher gets its memory, and starts inside the text, outside of which it reads nothing.
        let attempt = |starts: std::ops::RangeInclusive<usize>| unsafe {
            function(memory, text, end, text + *starts.start() as u64, text + *starts.end() as u64, from)
        };
        let outcome = if is_search { matcher.plan.search(all, offset, attempt) } else { attempt(offset..=offset) };
        if outcome == Outcome::GaveUp {
            matcher.debt.update(|debt| debt + DEBT_PER_FALLBACK);
            stats::add(Total::RegexpFallbacks, 1);
            return None;
        }
        matcher.debt.update(|debt| debt.saturating_sub(1));
        stats::add_event(Total::RegexpMatches);
        if outcome == Outcome::NotFound {
            return Some(None);
        }
        let (groups, _) = self.memory[FIRST_SLOT..][..2 * (matcher.groups + 1)].as_chunks();
        let offsets = |&[start, end]: &[u64; 2]| {
            if end == 0 { NOT_FOUND..NOT_FOUND } else { (start - text) as i64..(end - text) as i64 }
        };
        region.fill(groups.iter().map(offsets)).map(|()| Some(self.memory[MATCH_START]))
    }
}

/// Gives what Onigmo would: where a search has found a match, or how long the match at one place is.
#[inline(always)]
fn run_or_count(compiled: Compiled, subject: Subject, region: Region, options: u32) -> Option<i64> {
    (options == 0 && is_single_ractor()).then_some(())?;
    let mut matchers = matchers();
    let Some(found) = matchers.run(compiled, subject, region) else {
        drop(matchers);
        count_use(compiled);
        return None;
    };
    let (from, to) = match found {
        None => return Some(NOT_FOUND),
        Some(start) if subject.is_search => (subject.text, start),
        Some(start) => (start, matchers.memory[FIRST_SLOT + 1]),
    };
    Some((to - from) as i64)
}

extern "C" fn search(
    compiled: Compiled,
    text: u64,
    end: u64,
    from: u64,
    until: u64,
    region: Region,
    options: u32,
) -> i64 {
    (until == end)
        .then(|| run_or_count(compiled, Subject { text, end, from, is_search: true }, region, options))
        .flatten()
        .unwrap_or_else(|| api::onig_search(compiled.0, text, end, from, until, region.0, options))
}

extern "C" fn match_at(compiled: Compiled, text: u64, end: u64, from: u64, region: Region, options: u32) -> i64 {
    run_or_count(compiled, Subject { text, end, from, is_search: false }, region, options)
        .unwrap_or_else(|| api::onig_match(compiled.0, text, end, from, region.0, options))
}

extern "C" fn prepare(regexp: Value, text: Value) -> Compiled {
    Compiled::for_text(regexp, text).unwrap_or_else(|| Compiled(api::rb_reg_prepare_re(regexp, text)))
}

/// `String#match?`, or `UNDEF` if the VM has to be asked.
pub extern "C" fn matches(string: Value, regexp: Value) -> Value {
    let range = bytes(string).as_ptr_range();
    let subject =
        Subject { text: range.start as u64, end: range.end as u64, from: range.start as u64, is_search: true };
    let compiled =
        (is_single_ractor() && gantry_cruby::is_regexp(regexp)).then(|| Compiled::for_text(regexp, string)).flatten();
    let found = compiled.and_then(|compiled| matchers().run(compiled, subject, Region(0)));
    found.map_or(Value::UNDEF, |start| Value::boolean(start.is_some()))
}

#[inline(never)]
fn count_use(compiled: Compiled) {
    worker::install_finished();
    let note = compiled.note().max(Compiled::FIRST_OWN_NOTE);
    if note < FIRST_MATCHER {
        let is_due = note + 1 - Compiled::FIRST_OWN_NOTE >= jit().call_threshold() && worker::has_room();
        compiled.set_note(if is_due { find_matcher(compiled) } else { (note + 1).min(FIRST_MATCHER - 1) });
    }
}

/// Gives the regexp's note, and starts a compilation if its pattern is new.
fn find_matcher(compiled: Compiled) -> u32 {
    let Some(pattern) = compiled.pattern() else { return fail("regexp", CompileError::Regexp) };
    let mut matchers = matchers();
    if let Some(&number) = matchers.numbers.get(&pattern) {
        return FIRST_MATCHER + number;
    }
    let (name, number) = (format!("regexp@{:08x}", FxBuildHasher.hash_one(&pattern) as u32), matchers.all.len());
    if !options().compiles(&name) {
        return fail(&name, CompileError::Excluded);
    }
    if matchers.bytes > options().mem_size / MEMORY_SHARE || !jit().code.borrow().has_room_for(0) {
        return fail(&name, CompileError::OutOfMemory);
    }
    let Pattern { groups, is_utf8, .. } = pattern;
    let plan = Plan::new(&pattern);
    matchers.all.push(Matcher { function: None, plan, groups, is_utf8, debt: 0.into(), _tables: Tables::default() });
    matchers.numbers.insert(pattern.clone(), number as u32);
    matchers.account_for(0, size_of::<(Matcher, Pattern)>() + pattern.bytecode.len());
    drop(matchers);
    stats::log("compile", &name, || "matched".into());
    let targets = jit().code.borrow().targets.clone();
    let compile = move || {
        let mut tables = Tables::default();
        let code = codegen::contain(&name, || {
            let program = Program::new(&pattern).ok_or(CompileError::Regexp)?;
            Ok(codegen::assemble(targets, &name, |assembler, lists| {
                assembler.plain(lists, |builder| gantry_regexp::emit(&program, builder, &mut tables))
            }))
        });
        (number, name, code.flatten(), tables)
    };
    worker::submit(false, compile, install);
    FIRST_MATCHER + number as u32
}

fn fail(name: &str, error: CompileError) -> u32 {
    stats::count_failure(name, error);
    NO_MATCHER
}

fn install((number, name, code, tables): (usize, String, Result<Code, CompileError>, Tables)) {
    let installed = code.and_then(|code| {
        let address = jit().code.borrow_mut().install_for_good(&code, &name).ok_or(CompileError::OutOfMemory)?;
        Ok((address, code.bytes.len()))
    });
    let Ok((address, size)) = installed.map_err(|error| fail(&name, error)) else { return };
    let mut matchers = matchers();
    if matchers.memory.is_empty() {
        matchers.memory = vec![0; MEMORY_WORDS];
    }
    matchers.account_for(size, tables.bytes());
    let matcher = &mut matchers.all[number];
    // SAFETY: this is the code that `gantry_regexp::emit` describes, and it is never freed.
    (matcher.function, matcher._tables) = (Some(unsafe { std::mem::transmute::<u64, Function>(address) }), tables);
    stats::add(Total::CompiledRegexps, 1);
}

/// StringScanner calls Onigmo itself, and may be loaded at any time.
pub fn look_for_scanner() {
    let mut matchers = matchers();
    matchers.has_scanner = matchers.has_scanner || gantry_cruby::rebind_extension("Init_strscan", SCANNER_STAND_INS);
}
