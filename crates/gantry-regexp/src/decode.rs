//! Onigmo's bytecode to steps.

use crate::byte_set::{ByteSet, Class};
use crate::program::{Anchor, Step, Stored, Times};
use crate::{FIRST_SLOT, STACK_START};
use gantry_bytecode::Pattern;
use rustc_hash::FxHashMap;

const MAX_STEPS: usize = 2000;
/// As a target, the next step, which may be part of the same instruction.
const FOLLOWING: usize = usize::MAX;

/// Onigmo's opcodes. Those left out are not compiled.
mod op {
    use std::ops::RangeInclusive;

    pub const END: u8 = 1;
    /// Literals of each fixed length, of a given length, and of longer characters.
    pub const LITERALS: RangeInclusive<u8> = 2..=13;
    pub const FOLDED_CHARACTER: u8 = 14;
    pub const FOLDED_LITERAL: u8 = 15;
    /// With a bit set, with code point ranges, with both; and then the same negated.
    pub const CLASSES: RangeInclusive<u8> = 16..=21;
    /// `.`, `.*`, and `.*` with a hint; each followed by its form that takes line ends.
    pub const DOTS: RangeInclusive<u8> = 22..=27;
    /// `\w`, `\W`, `\b` and `\B`.
    pub const UNICODE_WORDS: RangeInclusive<u8> = 28..=31;
    pub const ASCII_WORDS: RangeInclusive<u8> = 34..=37;
    pub const ANCHORS: RangeInclusive<u8> = 40..=45;
    pub const GROUP_START: u8 = 53;
    pub const UNDONE_GROUP_START: u8 = 54;
    pub const GROUP_END: u8 = 57;
    pub const KEEP: u8 = 59;
    pub const FAIL: u8 = 60;
    pub const JUMP: u8 = 61;
    pub const PUSH: u8 = 62;
    pub const POP: u8 = 63;
    pub const PUSH_WITH_HINT: u8 = 65;
    /// Greedy and lazy by turns.
    pub const REPEAT_STARTS: RangeInclusive<u8> = 66..=67;
    pub const REPEAT_ENDS: RangeInclusive<u8> = 68..=71;
    pub const EMPTY_CHECK_START: u8 = 72;
    pub const EMPTY_CHECK_END: u8 = 73;
    pub const EMPTY_CHECK_END_WITH_GROUPS: u8 = 74;
    pub const AHEAD_START: u8 = 76;
    pub const AHEAD_END: u8 = 77;
    pub const NOT_AHEAD_START: u8 = 78;
    pub const NOT_AHEAD_END: u8 = 79;
    pub const ATOMIC_START: u8 = 80;
    pub const ATOMIC_END: u8 = 81;
    pub const BEHIND: u8 = 82;
    pub const NOT_BEHIND_START: u8 = 83;
    pub const NOT_BEHIND_END: u8 = 84;
}

/// Until the end of decoding, targets are offsets in the bytecode.
struct Decoder<'a> {
    pattern: &'a Pattern,
    offset: usize,
    steps: Vec<Step>,
    slots: usize,
    /// The constructs that have started and not ended: the first of their two slots, the step and the offset after their start.
    open: Vec<(usize, usize, usize)>,
}

pub fn decode(pattern: &Pattern) -> Option<Vec<Step>> {
    let mut decoder = Decoder { pattern, offset: 0, steps: vec![], slots: 2 * (pattern.groups + 1), open: vec![] };
    let mut step_at = FxHashMap::default();
    while decoder.offset < pattern.bytecode.len() {
        step_at.insert(decoder.offset, decoder.steps.len());
        decoder.instruction()?;
        (decoder.steps.len() <= MAX_STEPS && FIRST_SLOT + decoder.slots <= STACK_START).then_some(())?;
    }
    for (index, step) in decoder.steps.iter_mut().enumerate() {
        let targets = match step {
            Step::Choice { first, second, .. } => vec![first, second],
            Step::Jump(target)
            | Step::Run { next: target, .. }
            | Step::IfUnmoved { exit: Some(target), .. }
            | Step::Count { body: target, .. } => vec![target],
            _ => vec![],
        };
        for target in targets {
            *target = if *target == FOLLOWING { index + 1 } else { *step_at.get(target)? };
        }
    }
    (decoder.steps.last() == Some(&Step::Accept)).then_some(decoder.steps)
}

impl<'a> Decoder<'a> {
    fn take(&mut self, length: usize) -> Option<&'a [u8]> {
        self.offset += length;
        self.pattern.bytecode.get(self.offset - length..self.offset)
    }

    fn number(&mut self) -> Option<u32> {
        Some(u32::from_ne_bytes(*self.take(4)?.first_chunk()?))
    }

    fn id(&mut self) -> Option<usize> {
        Some(u16::from_ne_bytes(*self.take(2)?.first_chunk()?).into())
    }

    fn distance(&mut self) -> Option<isize> {
        self.number().map(|distance| distance as i32 as isize)
    }

    fn store(&mut self, slot: usize, value: Stored, is_undone: bool) {
        self.steps.push(Step::Store { slot, value, is_undone });
    }

    /// Between what follows and what is `distance` further on.
    fn choose(&mut self, distance: isize, prefers_following: bool) {
        let other = self.offset.wrapping_add_signed(distance);
        let (first, second) = if prefers_following { (FOLLOWING, other) } else { (other, FOLLOWING) };
        self.steps.push(Step::Choice { first, second, is_committed: false });
    }

    /// Starts a construct, and gives the first of its slots.
    fn start(&mut self, value: Stored, is_undone: bool) -> usize {
        self.store(self.slots, value, is_undone);
        self.open.push((self.slots, self.steps.len(), self.offset));
        self.slots += 2;
        self.slots - 2
    }

    /// Ends a construct that is never backtracked into, and gives the first of its slots.
    fn cut(&mut self) -> Option<usize> {
        let (slot, ..) = self.open.pop()?;
        self.steps.push(Step::Cut(slot));
        Some(slot)
    }

    /// The bytes that may start a character that only Onigmo's tables know about.
    fn beyond_ascii(&self) -> ByteSet {
        if self.pattern.is_utf8 { !ByteSet::ASCII } else { ByteSet::EMPTY }
    }

    fn instruction(&mut self) -> Option<()> {
        let opcode = self.take(1)?[0];
        let among = |range: std::ops::RangeInclusive<u8>| range.contains(&opcode).then(|| opcode - range.start());
        if let Some(form) = among(op::LITERALS) {
            self.literal(form)
        } else if let Some(form) = among(op::CLASSES) {
            self.class(form % 3, form >= 3)
        } else if let Some(form) = among(op::DOTS) {
            self.dot(form / 2, form % 2 == 1)
        } else if let Some(form) = among(op::UNICODE_WORDS) {
            self.word(form, self.beyond_ascii())
        } else if let Some(form) = among(op::ASCII_WORDS) {
            self.word(form, ByteSet::EMPTY)
        } else if let Some(form) = among(op::REPEAT_STARTS) {
            self.start_repeat(form == 0)
        } else if let Some(form) = among(op::REPEAT_ENDS) {
            self.end_repeat(form % 2 == 0)
        } else if let Some(form) = among(op::ANCHORS) {
            use Anchor::*;
            let anchor = [TextStart, TextEnd, LineStart, LineEnd, LastLineEnd, SearchStart][usize::from(form)];
            self.push(Step::Assert(anchor))
        } else {
            self.other(opcode)
        }
    }

    fn push(&mut self, step: Step) -> Option<()> {
        self.steps.push(step);
        Some(())
    }

    fn literal(&mut self, form: u8) -> Option<()> {
        let length = match form {
            0..=4 => u32::from(form) + 1,
            5 => self.number()?,
            6..=8 => 2 * (u32::from(form) - 5),
            9 | 10 => (u32::from(form) - 7) * self.number()?,
            _ => self.number()? * self.number()?,
        };
        match *self.take(length as usize).filter(|bytes| (1..MAX_STEPS).contains(&bytes.len()))? {
            [byte] if byte.is_ascii() => self.push(Step::Character(Class::exactly(ByteSet::only(byte)))),
            ref bytes => self.push(Step::Literal(bytes.to_vec())),
        }
    }

    fn folded_literal(&mut self, length: u32) -> Option<()> {
        self.take(length as usize).filter(|bytes| bytes.is_ascii())?.iter().try_for_each(|&folded| {
            let certain = ByteSet::of(|byte| byte.to_ascii_lowercase() == folded);
            self.push(Step::Character(Class { certain, doubtful: self.beyond_ascii() }))
        })
    }

    fn class(&mut self, form: u8, is_negated: bool) -> Option<()> {
        let mut class = Class::default();
        if form != 1 {
            let bits = self.take(32)?;
            class.certain = ByteSet::of(|byte| bits[usize::from(byte / 8)] >> (byte % 8) & 1 != 0);
        }
        if form != 0 {
            let (_bytes, count) = (self.number()?, self.number()?);
            let ranges: Vec<_> = (0..count).map(|_| Some(self.number()?..=self.number()?)).collect::<Option<_>>()?;
            if self.pattern.is_utf8 {
                let longer = Class::of_code_points(&ranges);
                class = Class { certain: class.certain & ByteSet::ASCII | longer.certain, ..longer };
            }
        }
        self.push(Step::Character(if is_negated { class.negated() } else { class }))
    }

    fn dot(&mut self, form: u8, takes_line_ends: bool) -> Option<()> {
        let class = Class::exactly(if takes_line_ends { ByteSet::ALL } else { !ByteSet::only(b'\n') });
        self.take(usize::from(form == 2))?;
        let run = Step::Run { class, times: Times::ANY, is_possessive: false, next: self.offset };
        self.push(if form == 0 { Step::Character(class) } else { run })
    }

    fn word(&mut self, form: u8, doubtful: ByteSet) -> Option<()> {
        let word = Class { certain: ByteSet::of(|byte| byte.is_ascii_alphanumeric() || byte == b'_'), doubtful };
        self.push(match form {
            0 => Step::Character(word),
            1 => Step::Character(word.negated()),
            _ => Step::WordBoundary { word, is_wanted: form == 2 },
        })
    }

    fn times(&mut self) -> Option<Times> {
        let [least, most] = *self.pattern.repeats.get(self.id()?)?;
        Some(Times { least: least as u32, most: (most != i32::MAX).then_some(most as u32) })
    }

    fn start_repeat(&mut self, is_greedy: bool) -> Option<()> {
        let (times, distance) = (self.times()?, self.distance()?);
        self.start(Stored::Zero, true);
        if times.least == 0 {
            self.choose(distance, is_greedy);
        }
        Some(())
    }

    fn end_repeat(&mut self, is_greedy: bool) -> Option<()> {
        let (times, (slot, start, body)) = (self.times()?, self.open.pop()?);
        if let [Step::Character(class)] = self.steps[start + usize::from(times.least == 0)..]
            && (is_greedy || times.most == Some(times.least))
        {
            self.steps.truncate(start - 1);
            return self.push(Step::Run { class, times, is_possessive: false, next: self.offset });
        }
        self.push(Step::Count { slot, times, is_greedy, body })
    }

    fn other(&mut self, opcode: u8) -> Option<()> {
        match opcode {
            op::END => self.push(Step::Accept)?,
            op::FAIL => self.push(Step::Fail)?,
            op::FOLDED_CHARACTER => self.folded_literal(1)?,
            op::FOLDED_LITERAL => self.number().and_then(|length| self.folded_literal(length))?,
            op::GROUP_START | op::UNDONE_GROUP_START => {
                let (group, is_undone) = (self.id()?, opcode == op::UNDONE_GROUP_START);
                self.store(2 * group, Stored::Position, is_undone);
                self.store(2 * group + 1, Stored::Zero, is_undone);
            }
            op::GROUP_END => self.id().map(|group| self.store(2 * group + 1, Stored::Position, false))?,
            op::KEEP => self.store(0, Stored::Position, true),
            op::JUMP => self.distance().and_then(|by| self.push(Step::Jump(self.offset.wrapping_add_signed(by))))?,
            op::PUSH | op::PUSH_WITH_HINT => {
                let (distance, _hint) = (self.distance()?, self.take(usize::from(opcode == op::PUSH_WITH_HINT))?);
                self.choose(distance, true);
            }
            op::POP => {
                let is_text = |step: &Step| matches!(step, Step::Literal(_) | Step::Character(_));
                let Step::Choice { is_committed, .. } = self.steps.iter_mut().rfind(|step| !is_text(step))? else {
                    return None;
                };
                *is_committed = true;
                self.push(Step::Commit)?;
            }
            op::EMPTY_CHECK_START => _ = (self.id()?, self.start(Stored::Position, true)),
            op::EMPTY_CHECK_END | op::EMPTY_CHECK_END_WITH_GROUPS => {
                let (_id, (slot, ..)) = (self.id()?, self.open.pop()?);
                // The loop ends after the next instruction, which goes back to its start.
                let length = if op::REPEAT_ENDS.contains(self.pattern.bytecode.get(self.offset)?) { 3 } else { 5 };
                let exit = (opcode == op::EMPTY_CHECK_END).then_some(self.offset + length);
                self.push(Step::IfUnmoved { slot, exit })?;
            }
            op::ATOMIC_START => _ = self.start(Stored::StackTop, false),
            op::ATOMIC_END => _ = self.cut()?,
            op::AHEAD_START => {
                let slot = self.start(Stored::StackTop, false);
                self.store(slot + 1, Stored::Position, false);
            }
            op::AHEAD_END => self.cut().and_then(|slot| self.push(Step::Return(slot + 1)))?,
            op::NOT_AHEAD_START => {
                self.start(Stored::StackTop, false);
                self.distance().map(|distance| self.choose(distance, true))?;
            }
            op::NOT_BEHIND_START => {
                self.start(Stored::StackTop, false);
                let (distance, length) = (self.distance()?, self.number()?);
                self.choose(distance, true);
                self.push(Step::Back(length))?;
            }
            op::NOT_AHEAD_END | op::NOT_BEHIND_END => self.cut().and_then(|_| self.push(Step::Fail))?,
            op::BEHIND => self.number().and_then(|length| self.push(Step::Back(length)))?,
            _ => return None,
        }
        Some(())
    }
}
