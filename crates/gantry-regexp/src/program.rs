//! A pattern as steps of a backtracking machine, and what is known about them.

use crate::byte_set::{ByteSet, Class};
use gantry_bytecode::Pattern;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Anchor {
    TextStart,
    SearchStart,
    LineStart,
    TextEnd,
    LineEnd,
    /// `\Z`.
    LastLineEnd,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stored {
    Zero,
    Position,
    StackTop,
}

/// How often something repeats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Times {
    pub least: u32,
    pub most: Option<u32>,
}

impl Times {
    pub const ANY: Self = Self { least: 0, most: None };
}

/// Numbers name steps or slots. A step goes on to the next unless it names another.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    Literal(Vec<u8>),
    Character(Class),
    /// As many characters as possible, then fewer unless it is possessive.
    Run {
        class: Class,
        times: Times,
        is_possessive: bool,
        next: usize,
    },
    Assert(Anchor),
    WordBoundary {
        word: Class,
        is_wanted: bool,
    },
    /// Moves back by this many characters.
    Back(u32),
    Jump(usize),
    /// Goes to `first`, and to `second` on backtracking. A choice that a `Commit` follows must be on the stack.
    Choice {
        first: usize,
        second: usize,
        is_committed: bool,
    },
    /// Forgets the latest choice.
    Commit,
    /// Forgets the choices made since the top of the stack was stored in the slot.
    Cut(usize),
    Store {
        slot: usize,
        value: Stored,
        is_undone: bool,
    },
    /// Moves to the position in the slot.
    Return(usize),
    /// Leaves a loop if its body has matched nothing, or gives up if there is no `exit`.
    IfUnmoved {
        slot: usize,
        exit: Option<usize>,
    },
    /// Ends one turn of a counted loop.
    Count {
        slot: usize,
        times: Times,
        is_greedy: bool,
        body: usize,
    },
    Fail,
    Accept,
}

/// What must be at the position for a step to get anywhere.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Opening {
    pub bytes: ByteSet,
    pub admits_end: bool,
}

impl Opening {
    pub const ANY: Self = Self { bytes: ByteSet::ALL, admits_end: true };

    fn byte_of(bytes: ByteSet) -> Self {
        Self { bytes, admits_end: false }
    }

    fn or(self, other: Self) -> Self {
        Self { bytes: self.bytes | other.bytes, admits_end: self.admits_end | other.admits_end }
    }
}

pub struct Program {
    pub(crate) steps: Vec<Step>,
    /// By step.
    pub(crate) openings: Vec<Opening>,
    pub(crate) groups: usize,
    pub(crate) is_utf8: bool,
}

impl Program {
    /// `None` if the pattern is too large, or has back references, calls, conditions or absent groups.
    pub fn new(pattern: &Pattern) -> Option<Self> {
        let mut steps = crate::decode::decode(pattern)?;
        fuse_runs(&mut steps);
        let program = Self { openings: openings(&steps), steps, groups: pattern.groups, is_utf8: pattern.is_utf8 };
        // Onigmo skips starts after `.*`, even where an assertion before it makes that wrong.
        (!pattern.skips_lines || program.leading_run().is_some()).then_some(program)
    }

    /// The class of an endless run that starts the pattern. Where a match fails, none starts later in that run.
    pub(crate) fn leading_run(&self) -> Option<Class> {
        let is_capture = |step: &Step| matches!(*step, Step::Store { slot, .. } if slot < 2 * (self.groups + 1));
        match self.steps[self.steps.iter().position(|step| !is_capture(step))?..] {
            [Step::Run { class, times: Times::ANY, .. }, ..] => Some(class),
            [Step::Character(first), Step::Run { class, times: Times::ANY, .. }, ..] if first == class => Some(class),
            _ => None,
        }
    }
}

/// Finds the loops over one character. Their bodies stay, as a loop that must match once may be entered there.
fn fuse_runs(steps: &mut [Step]) {
    for index in 0..steps.len() {
        if let [Step::Choice { first, second: next, is_committed }, Step::Character(class), ref rest @ ..] =
            steps[index..]
            && first == index + 1
            && (!is_committed || rest.first() == Some(&Step::Commit))
            && rest.get(usize::from(is_committed)) == Some(&Step::Jump(index))
        {
            steps[index] = Step::Run { class, times: Times::ANY, is_possessive: is_committed, next };
        }
    }
}

fn openings(steps: &[Step]) -> Vec<Opening> {
    let own = |step: &Step| match step {
        Step::Literal(bytes) => ByteSet::only(bytes[0]),
        Step::Character(class) | Step::Run { class, .. } => class.possible(),
        Step::Assert(Anchor::LineEnd | Anchor::LastLineEnd) => ByteSet::only(b'\n'),
        _ => ByteSet::EMPTY,
    };
    let own: Vec<ByteSet> = steps.iter().map(own).collect();
    let (mut known, mut has_changed) = (vec![Opening::default(); steps.len() + 1], true);
    while std::mem::take(&mut has_changed) {
        for (index, step) in steps.iter().enumerate().rev() {
            let following = known[index + 1];
            let opening = match *step {
                Step::Run { times: Times { least: 0, .. }, next, .. } => Opening::byte_of(own[index]).or(known[next]),
                Step::Literal(_) | Step::Character(_) | Step::Run { .. } | Step::Fail => Opening::byte_of(own[index]),
                Step::Assert(Anchor::TextEnd | Anchor::LineEnd | Anchor::LastLineEnd) => {
                    Opening { bytes: following.bytes & own[index], ..following }
                }
                Step::Assert(_) | Step::WordBoundary { .. } | Step::Store { .. } => following,
                Step::Jump(target) => known[target],
                Step::Choice { first, second, .. } => known[first].or(known[second]),
                Step::IfUnmoved { exit: Some(other), .. } | Step::Count { body: other, .. } => {
                    following.or(known[other])
                }
                // These move the position, or matter even if what follows them fails.
                Step::Back(_)
                | Step::Return(_)
                | Step::Commit
                | Step::Cut(_)
                | Step::IfUnmoved { .. }
                | Step::Accept => Opening::ANY,
            };
            has_changed |= std::mem::replace(&mut known[index], opening) != opening;
        }
    }
    known
}
