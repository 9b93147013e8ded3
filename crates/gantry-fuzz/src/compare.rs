//! Judges Gantry's run of a script against the interpreter's.

use std::fmt;
use xtask::process::Outcome;

/// The last line that each program prints.
const END_OF_PROGRAM: &str = "== end\n";

/// How a program went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Symptom {
    /// Gantry printed something else.
    Difference,
    /// Gantry exited with an error or a signal.
    Crash,
    /// Gantry reached the time limit.
    Hang,
}

impl fmt::Display for Symptom {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Symptom::Difference => "different output",
            Symptom::Crash => "crash",
            Symptom::Hang => "hang",
        })
    }
}

pub(crate) enum Verdict {
    /// With the number of compilations.
    Agree(u64),
    Differ(Mismatch),
    /// The interpreter failed or reached the time limit, so there is nothing to compare with.
    Invalid,
}

pub(crate) struct Mismatch {
    pub symptom: Symptom,
    /// How many programs ended as they should before it showed.
    pub programs_passed: usize,
    pub details: String,
}

impl Mismatch {
    pub(crate) fn between(expected: &Outcome, actual: &Outcome) -> Option<Self> {
        if actual.succeeded() && actual.stdout == expected.stdout {
            return None;
        }
        let [expected_lines, actual_lines] =
            [expected, actual].map(|run| run.stdout.split_inclusive('\n').collect::<Vec<_>>());
        let agreed = expected_lines.iter().zip(&actual_lines).take_while(|(left, right)| left == right).count();
        let programs_passed = expected_lines[..agreed].iter().filter(|&&line| line == END_OF_PROGRAM).count();

        let stopped_short = !actual.succeeded() && expected.stdout.starts_with(&actual.stdout);
        let (symptom, details) = if stopped_short {
            (if actual.status.is_some() { Symptom::Crash } else { Symptom::Hang }, actual.to_string())
        } else {
            let [left, right] = [&expected_lines, &actual_lines].map(|it| it.get(agreed).unwrap_or(&"").trim_end());
            (Symptom::Difference, format!("interpreter: {left}\ngantry:      {right}"))
        };
        Some(Self { symptom, programs_passed, details })
    }
}
