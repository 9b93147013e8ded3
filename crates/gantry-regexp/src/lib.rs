//! Compiles the bytecode of Onigmo, CRuby's regexp engine, to backtracking matchers.
//!
//! A matcher may give up at any point, having changed nothing, and Onigmo then does the whole match. It does so when
//! it has used up its steps or its stack, so Onigmo's timeouts and its guard against exponential time still apply.

#![forbid(unsafe_code)]

mod byte_set;
mod decode;
mod emit;
mod program;
mod search;

pub use emit::{Tables, emit};
pub use program::Program;
pub use search::{Outcome, Plan};

/// The words of the memory that a matcher works in.
///
/// A matcher is a C function `(memory, text, end, first start, last start, position of \G)` that gives an [`Outcome`].
/// Its positions are addresses.
pub const MEMORY_WORDS: usize = 1 << 15;
/// The word that holds how much more work the matcher may do.
pub const BUDGET: usize = 0;
/// After a match, the word that holds where it started, whatever `\K` says.
pub const MATCH_START: usize = 1;
/// After a match, the slots start with the bounds of each group. A group that took no part ends at zero.
pub const FIRST_SLOT: usize = 2;
const STACK_START: usize = 1 << 10;
