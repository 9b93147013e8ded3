//! A regexp as Onigmo has compiled it.

/// Distances are in bytes, and `usize::MAX` where there is no bound.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Pattern {
    pub bytecode: Vec<u8>,
    /// Else each byte is a character.
    pub is_utf8: bool,
    pub groups: usize,
    /// The least and most turns of each counted loop.
    pub repeats: Vec<[i32; 2]>,
    /// A match starts where the search does, or nowhere.
    pub is_anchored: bool,
    /// Onigmo tries at most one start in a line.
    pub skips_lines: bool,
    /// How far before the end of the text a match can start.
    pub farthest_from_end: usize,
    /// Bytes that every match has, if any, and their least and greatest distance from its start.
    pub required: Vec<u8>,
    pub required_distance: [usize; 2],
}
