//! Block order, dominators and loops. Control flow is always reducible.

use crate::{Block, Function};
use cranelift_entity::{EntitySet, SecondaryMap};
use smallvec::SmallVec;

pub struct Loop {
    pub header: Block,
    /// The one block outside the loop that jumps to the header.
    pub preheader: Block,
    pub latches: Vec<Block>,
    /// In reverse postorder.
    pub blocks: Vec<Block>,
}

pub struct Cfg {
    /// The reachable blocks in reverse postorder.
    pub order: Vec<Block>,
    pub predecessors: SecondaryMap<Block, SmallVec<[Block; 2]>>,
    position: SecondaryMap<Block, u32>,
    parent: SecondaryMap<Block, Option<Block>>,
    /// Each block's span in a walk of the dominator tree.
    span: SecondaryMap<Block, (u32, u32)>,
}

/// The nodes reachable from `roots`, in reverse postorder.
pub(crate) fn reverse_postorder<N: Copy, I: Iterator<Item = N>>(
    root: N,
    mut is_first_visit: impl FnMut(N) -> bool,
    successors: impl Fn(N) -> I,
) -> Vec<N> {
    let mut order = Vec::new();
    is_first_visit(root);
    let mut path = vec![(root, successors(root))];
    while let Some((node, rest)) = path.last_mut() {
        match rest.next() {
            Some(next) if is_first_visit(next) => path.push((next, successors(next))),
            Some(_) => {}
            None => {
                order.push(*node);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}

impl Cfg {
    pub fn new(function: &Function) -> Self {
        let mut seen = EntitySet::new();
        let successors = |block: Block| function.blocks[block].successors.iter().rev().copied();
        let order = reverse_postorder(Function::ENTRY, |block| seen.insert(block), successors);
        let mut cfg = Self {
            order,
            predecessors: SecondaryMap::new(),
            position: SecondaryMap::new(),
            parent: SecondaryMap::new(),
            span: SecondaryMap::new(),
        };
        for (position, &block) in cfg.order.iter().enumerate() {
            cfg.position[block] = position as u32;
            successors(block).for_each(|successor| cfg.predecessors[successor].push(block));
        }
        cfg.find_dominators();
        cfg
    }

    fn find_dominators(&mut self) {
        for &block in &self.order[1..] {
            let forward = self.predecessors[block].iter().copied().filter(|&from| !self.is_back_edge(from, block));
            self.parent[block] = forward.reduce(|a, b| self.common_dominator(a, b));
        }
        let mut size: SecondaryMap<Block, u32> = SecondaryMap::with_default(1);
        for &block in self.order[1..].iter().rev() {
            size[self.parent[block].expect("a reachable block has a dominator")] += size[block];
        }
        let mut next_free: SecondaryMap<Block, u32> = SecondaryMap::new();
        for &block in &self.order {
            let start = self.parent[block].map_or(0, |parent| {
                next_free[parent] += size[block];
                next_free[parent] - size[block]
            });
            self.span[block] = (start, start + size[block]);
            next_free[block] = start + 1;
        }
    }

    pub fn common_dominator(&self, mut a: Block, mut b: Block) -> Block {
        while a != b {
            let later = if self.position[a] > self.position[b] { &mut a } else { &mut b };
            *later = self.parent[*later].expect("only the entry has no dominator");
        }
        a
    }

    pub fn is_back_edge(&self, from: Block, to: Block) -> bool {
        !self.precedes(from, to)
    }

    pub fn precedes(&self, a: Block, b: Block) -> bool {
        self.position[a] < self.position[b]
    }

    pub fn dominator(&self, block: Block) -> Option<Block> {
        self.parent[block]
    }

    pub fn dominates(&self, a: Block, b: Block) -> bool {
        (self.span[a].0..self.span[a].1).contains(&self.span[b].0)
    }

    /// The blocks in an order where each is followed by all that it dominates, and follows its forward predecessors.
    pub fn dominator_order(&self) -> Vec<Block> {
        let mut order = self.order.clone();
        order.sort_unstable_by_key(|&block| self.span[block].0);
        order
    }

    /// Inner loops come before the loops around them.
    pub fn loops(&self) -> Vec<Loop> {
        self.order.iter().rev().filter_map(|&header| self.loop_at(header)).collect()
    }

    fn loop_at(&self, header: Block) -> Option<Loop> {
        let predecessors = self.predecessors[header].iter().copied();
        let latches: Vec<Block> = predecessors.clone().filter(|&from| self.is_back_edge(from, header)).collect();
        let mut pending = Some(latches.clone()).filter(|latches| !latches.is_empty())?;
        let mut seen = EntitySet::new();
        seen.insert(header);
        let mut blocks = vec![header];
        while let Some(block) = pending.pop() {
            if seen.insert(block) {
                blocks.push(block);
                pending.extend(&self.predecessors[block]);
            }
        }
        blocks.sort_unstable_by_key(|&block| self.position[block]);
        Some(Loop { header, preheader: self.parent[header]?, latches, blocks })
    }
}
