//! The order in which bytecode is translated.
//!
//! Code that starts inside a loop would make that loop irreducible. So the rest of each enclosing iteration is peeled
//! off: a node is a basic block paired with the number of enclosing loops not yet entered through their header.

use crate::cfg::reverse_postorder;
use gantry_bytecode::{Insn, Iseq, Opcode, Vm};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;
use std::ops::Range;

type Node = (usize, usize);

pub(super) struct Flow {
    /// The instructions of each basic block.
    blocks: Vec<Range<usize>>,
    block_at: FxHashMap<u32, usize>,
    /// The blocks of each loop, by header.
    loops: FxHashMap<usize, BTreeSet<usize>>,
    /// The headers of the loops around the start, outermost first.
    enclosing: Vec<usize>,
    /// In reverse postorder.
    nodes: Vec<Node>,
    positions: FxHashMap<Node, usize>,
}

fn jump_targets(vm: &dyn Vm, insn: &Insn) -> Vec<u32> {
    let mut targets: Vec<u32> = insn.target().into_iter().collect();
    if insn.opcode == Opcode::CaseDispatch {
        targets.extend(vm.case_table(insn.value(0)).iter().map(|&(_, offset)| insn.next_pc().wrapping_add(offset)));
    }
    targets
}

impl Flow {
    /// `None` for irreducible code.
    pub fn new(vm: &dyn Vm, iseq: &Iseq, start_pc: u32) -> Option<Self> {
        let mut leaders = BTreeSet::from([0, start_pc]);
        for insn in iseq.insns.iter().filter(|insn| insn.target().is_some() || !insn.falls_through()) {
            leaders.extend(jump_targets(vm, insn));
            leaders.insert(insn.next_pc());
        }
        let end_pc = iseq.insns.last()?.next_pc();
        let starts: Vec<usize> = leaders.range(..end_pc).map(|&pc| iseq.index_at(pc)).collect();
        let ends = starts[1..].iter().copied().chain([iseq.insns.len()]);
        let blocks: Vec<_> = starts.iter().zip(ends).map(|(&start, end)| start..end).collect();
        let block_at: FxHashMap<u32, usize> = leaders.range(..end_pc).copied().zip(0..).collect();
        let successors_of = |block: &Range<usize>| {
            let last = &iseq.insns[block.end - 1];
            let next = Some(last.next_pc()).filter(|_| last.falls_through());
            jump_targets(vm, last).into_iter().chain(next).filter_map(|pc| block_at.get(&pc).copied()).collect()
        };
        let mut successors: Vec<Vec<usize>> = blocks.iter().map(successors_of).collect();
        let start = block_at[&start_pc];
        successors.push(vec![0, start]);
        let loops = find_loops(&successors, start)?;
        let mut enclosing: Vec<usize> = loops.keys().copied().filter(|header| loops[header].contains(&start)).collect();
        enclosing.sort_by_key(|header| std::cmp::Reverse(loops[header].len()));

        let mut flow = Self { blocks, block_at, loops, enclosing, nodes: Vec::new(), positions: FxHashMap::default() };
        let mut seen = FxHashSet::default();
        let (view, successors) = (&flow, &successors);
        let next_nodes = |(block, peeled): Node| successors[block].iter().map(move |&next| view.step(peeled, next));
        flow.nodes = reverse_postorder(flow.step(flow.enclosing.len(), start), |node| seen.insert(node), next_nodes);
        flow.positions = flow.nodes.iter().copied().zip(0..).collect();
        Some(flow)
    }

    fn step(&self, peeled: usize, to: usize) -> Node {
        (to, self.enclosing[..peeled].iter().position(|&header| header == to).unwrap_or(peeled))
    }

    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    pub fn insns(&self, node: usize) -> Range<usize> {
        self.blocks[self.nodes[node].0].clone()
    }

    /// The node that a jump from `node` to `pc` leads to.
    pub fn successor(&self, node: usize, pc: u32) -> usize {
        self.positions[&self.step(self.nodes[node].1, self.block_at[&pc])]
    }

    /// If `node` heads a loop, the loop's instructions.
    pub fn loop_insns(&self, node: usize) -> Option<impl Iterator<Item = usize> + '_> {
        Some(self.loops.get(&self.nodes[node].0)?.iter().flat_map(|&block| self.blocks[block].clone()))
    }

    pub fn is_in_loop(&self, node: usize) -> bool {
        self.loops.values().any(|body| body.contains(&self.nodes[node].0))
    }

    pub fn has_loops(&self) -> bool {
        !self.loops.is_empty()
    }
}

/// The last entry of `successors` is a root that leads to the first block and to `start`.
fn find_loops(successors: &[Vec<usize>], start: usize) -> Option<FxHashMap<usize, BTreeSet<usize>>> {
    let root = successors.len() - 1;
    let mut seen = FxHashSet::default();
    let order = reverse_postorder(root, |block| seen.insert(block), |block| successors[block].iter().copied());
    let mut position = vec![0; successors.len()];
    let mut predecessors = vec![Vec::new(); successors.len()];
    for (index, &block) in order.iter().enumerate() {
        position[block] = index;
        successors[block].iter().for_each(|&next| predecessors[next].push(block));
    }
    let mut loops = FxHashMap::default();
    for &header in &order[1..] {
        let is_latch = |block: &usize| position[*block] >= position[header];
        let mut pending: Vec<usize> = predecessors[header].iter().copied().filter(is_latch).collect();
        if pending.is_empty() {
            continue;
        }
        let mut body = BTreeSet::from([header]);
        while let Some(block) = pending.pop() {
            // What precedes the header can only be the way in from `start`, which peeling takes care of.
            if block != root && position[block] >= position[header] && body.insert(block) {
                pending.extend(&predecessors[block]);
            }
        }
        loops.insert(header, body);
    }
    is_entered_only_at_headers(&loops, successors, start).then_some(loops)
}

fn is_entered_only_at_headers(
    loops: &FxHashMap<usize, BTreeSet<usize>>,
    successors: &[Vec<usize>],
    start: usize,
) -> bool {
    let mut seen = FxHashSet::default();
    let reachable = reverse_postorder(start, |block| seen.insert(block), |block| successors[block].iter().copied());
    loops.iter().filter(|(_, body)| !body.contains(&start)).all(|(header, body)| {
        let outside = reachable.iter().filter(|block| !body.contains(block));
        outside.flat_map(|&block| &successors[block]).all(|next| next == header || !body.contains(next))
    })
}
