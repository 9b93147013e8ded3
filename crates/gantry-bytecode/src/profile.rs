//! What the interpreter saw, and what went wrong in compiled code.

use crate::{Id, Kinds, Value};
use gantry_stats::ExitReason;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// The most alternatives that one site is split into.
pub const MAX_CASES: usize = 6;

/// The most frequent samples of one thing.
#[derive(Clone, Debug)]
pub struct Distribution<T> {
    samples: SmallVec<[(T, u32); 1]>,
    /// Samples that found no room.
    pub dropped: u32,
}

impl<T> Default for Distribution<T> {
    fn default() -> Self {
        Self { samples: SmallVec::new(), dropped: 0 }
    }
}

impl<T: Copy + PartialEq> Distribution<T> {
    const CAPACITY: usize = 2 * MAX_CASES;

    /// Returns whether the sample was new and kept.
    pub fn record(&mut self, sample: T) -> bool {
        if let Some((_, count)) = self.samples.iter_mut().find(|(seen, _)| *seen == sample) {
            *count = count.saturating_add(1);
            false
        } else if self.samples.len() < Self::CAPACITY {
            self.samples.push((sample, 1));
            true
        } else {
            self.dropped = self.dropped.saturating_add(1);
            false
        }
    }

    /// Returns whether any sample went. The room that this makes may be enough for those that were dropped.
    pub fn retain(&mut self, keeps: impl Fn(T) -> bool) -> bool {
        let before = self.samples.len();
        self.samples.retain(|&mut (sample, _)| keeps(sample));
        let has_shrunk = self.samples.len() < before;
        self.dropped = if has_shrunk { 0 } else { self.dropped };
        has_shrunk
    }

    pub fn iter(&self) -> impl Iterator<Item = (T, u32)> + '_ {
        self.samples.iter().copied()
    }

    /// The distinct keys of the samples that have one, most frequent first.
    pub fn ranked<K: PartialEq>(&self, key: impl Fn(T) -> Option<K>) -> Vec<(K, u32)> {
        let mut ranking: Vec<(K, u32)> = Vec::new();
        for (key, count) in self.iter().filter_map(|(sample, count)| Some((key(sample)?, count))) {
            match ranking.iter_mut().find(|(seen, _)| *seen == key) {
                Some((_, total)) => *total = total.saturating_add(count),
                None => ranking.push((key, count)),
            }
        }
        ranking.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        ranking
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Receiver {
    pub class: Value,
    pub kind: Kinds,
    /// Zero for an immediate.
    pub shape: u32,
}

/// A block as a callee finds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Handler {
    None,
    Iseq(Value),
    Ifunc,
    Symbol(Value),
    /// `iseq` is `None` unless the Proc was made from a Ruby block.
    Proc {
        iseq: Option<Value>,
        lambda: bool,
    },
}

/// A fact about a call, other than its receiver, that selects its target or the binding of its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// The block yielded to, or the Proc called.
    Handler(Handler),
    /// The first argument of `send` or `respond_to?`.
    Name(Value),
    /// The method that an Enumerator calls, and the kind of its object.
    Enumerates(Id, Kinds),
    SplatLength(u32),
    KeywordSplatIsEmpty(bool),
}

#[derive(Clone, Debug, Default)]
pub struct SiteProfile {
    pub samples: u32,
    /// How often the instruction ran for each run of its iseq.
    pub frequency: f32,
    pub receivers: Distribution<Receiver>,
    pub details: Distribution<Detail>,
    /// The kinds of the first two arguments.
    pub arguments: [Kinds; 2],
    /// A Symbol counts as `OTHER` where refinements could change what it calls.
    pub block_argument: Kinds,
    /// For an iterator that is given a block argument, its yields: the block, or the receivers of a Symbol.
    pub elements: Option<Box<SiteProfile>>,
}

impl SiteProfile {
    /// Drops the samples of the classes and blocks that `keeps` rejects, and returns whether there were any.
    pub fn retain(&mut self, keeps: impl Fn(Value) -> bool + Copy) -> bool {
        let keeps_detail =
            |detail| if let Detail::Handler(seen) = detail { seen.iseq().is_none_or(keeps) } else { true };
        let lost_receivers = self.receivers.retain(|seen| keeps(seen.class));
        let lost_details = self.details.retain(keeps_detail);
        // With nothing left to go by, the instruction counts as not sampled.
        if lost_receivers && self.receivers.samples.is_empty() || lost_details && self.details.samples.is_empty() {
            self.samples = 0;
        }
        self.elements.as_mut().is_some_and(|yields| yields.retain(keeps)) || lost_receivers || lost_details
    }
}

/// The exits that have been hot at one instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Failures {
    reasons: u32,
    /// Recompilations that the instruction has caused.
    pub count: u8,
}

impl Failures {
    pub fn record(&mut self, reason: ExitReason) {
        self.reasons |= 1 << reason as u32;
        self.count = self.count.saturating_add(1);
    }

    pub fn contains(self, reason: ExitReason) -> bool {
        self.reasons & 1 << reason as u32 != 0
    }
}

/// How a frame was entered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Activation {
    /// The method entry of the frame, or of the method that its block belongs to.
    pub method: Value,
    pub receiver_class: Value,
}

#[derive(Clone, Debug, Default)]
pub struct Profile {
    /// Whether an instruction without samples is known not to have run lately.
    pub is_collecting: bool,
    /// The iseq has been called since profiling began, even if no instruction has samples.
    pub was_called: bool,
    /// For a block, how often it ran for each run of the iseq around it.
    pub runs_per_parent_run: f32,
    /// Sorted by pc.
    pub sites: Vec<(u32, SiteProfile)>,
    pub failures: FxHashMap<u32, Failures>,
    /// Kept only where `super` needs it, as the VM does not profile that instruction.
    pub activations: Distribution<Activation>,
    /// The blocks that the method received, kept only if it has a block parameter.
    pub handlers: Distribution<Handler>,
    /// A Proc, a binding or `eval` has reached the locals of one of its frames.
    pub env_escapes: bool,
}

impl Profile {
    pub fn site_index(&self, pc: u32) -> Option<usize> {
        self.sites.binary_search_by_key(&pc, |(pc, _)| *pc).ok()
    }

    /// The instruction's profile, if it has samples.
    pub fn site(&self, pc: u32) -> Option<&SiteProfile> {
        self.site_index(pc).map(|index| &self.sites[index].1).filter(|site| site.samples > 0)
    }

    pub fn failures_at(&self, pc: u32) -> Failures {
        self.failures.get(&pc).copied().unwrap_or_default()
    }

    /// These are all that a profile keeps alive.
    pub fn for_each_symbol(&self, visit: impl FnMut(Value)) {
        let sites = self.sites.iter().flat_map(|(_, site)| std::iter::once(site).chain(site.elements.as_deref()));
        let details = sites.flat_map(|site| site.details.iter()).filter_map(|(detail, _)| match detail {
            Detail::Handler(handler) => handler.symbol(),
            Detail::Name(symbol) => Some(symbol),
            Detail::Enumerates(..) | Detail::SplatLength(_) | Detail::KeywordSplatIsEmpty(_) => None,
        });
        self.handlers.iter().filter_map(|(handler, _)| handler.symbol()).chain(details).for_each(visit);
    }
}

impl Handler {
    pub fn iseq(self) -> Option<Value> {
        match self {
            Self::Iseq(iseq) => Some(iseq),
            Self::Proc { iseq, .. } => iseq,
            Self::None | Self::Ifunc | Self::Symbol(_) => None,
        }
    }

    pub fn symbol(self) -> Option<Value> {
        if let Self::Symbol(symbol) = self { Some(symbol) } else { None }
    }
}
