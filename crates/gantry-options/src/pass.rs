//! The optimization passes that can be left out.

use clap::ValueEnum;
use clap::builder::PossibleValue;

/// A pass that `--skip-pass` can leave out without changing what a program does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Pass {
    Inline,
    Builtins,
    FoldConstants,
    UnboxPhis,
    NumberValues,
    HoistInvariants,
    NarrowRanges,
    SinkAllocations,
}

impl Pass {
    /// Every pass, in the order in which they run.
    pub const ALL: &[Self] = &[
        Self::Inline,
        Self::Builtins,
        Self::FoldConstants,
        Self::UnboxPhis,
        Self::NumberValues,
        Self::HoistInvariants,
        Self::NarrowRanges,
        Self::SinkAllocations,
    ];

    pub const fn name(self) -> &'static str {
        match self {
            Self::Inline => "inline",
            Self::Builtins => "builtins",
            Self::FoldConstants => "fold-constants",
            Self::UnboxPhis => "unbox-phis",
            Self::NumberValues => "number-values",
            Self::HoistInvariants => "hoist-invariants",
            Self::NarrowRanges => "narrow-ranges",
            Self::SinkAllocations => "sink-allocations",
        }
    }
}

impl ValueEnum for Pass {
    fn value_variants<'a>() -> &'a [Self] {
        Self::ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(self.name()))
    }
}
