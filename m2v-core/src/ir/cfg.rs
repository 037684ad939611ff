//! The control-flow graph: block order, predecessors and dominators.
//!
//! A block *dominates* another if every path from the entry to the other passes through it. In *reverse postorder*,
//! only the edges that close a cycle lead backwards. A block's *rank* is its position in that order.

use super::{BlockId, Edge, Function, Table};

const NONE: u32 = u32::MAX;

impl Function {
    #[inline(always)]
    pub fn edge(&self, source: Predecessor) -> &Edge {
        &self.blocks[source.block].terminator.edges()[source.edge as usize]
    }

    #[inline(always)]
    pub fn edge_mut(&mut self, source: Predecessor) -> &mut Edge {
        &mut self.blocks[source.block].terminator.edges_mut()[source.edge as usize]
    }

    /// The reachable blocks in reverse postorder, so each comes after its dominators.
    pub fn block_order(&self) -> Vec<BlockId> {
        let mut order = Vec::with_capacity(self.blocks.len());
        let mut seen = Table::filled(self.blocks.len(), false);
        let mut stack = Vec::with_capacity(self.blocks.len());
        let (mut block, mut edges) = (Self::ENTRY, self.blocks[Self::ENTRY].terminator.edges());
        seen[Self::ENTRY] = true;
        loop {
            if let [rest @ .., edge] = edges {
                edges = rest;
                if !seen[edge.target] {
                    seen[edge.target] = true;
                    stack.push((block, edges));
                    (block, edges) = (edge.target, self.blocks[edge.target].terminator.edges());
                }
            } else {
                order.push(block);
                let Some(above) = stack.pop() else { break };
                (block, edges) = above;
            }
        }
        order.reverse();
        order
    }
}

/// One edge, named by its source and its position among the source's edges.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Predecessor {
    pub block: BlockId,
    pub edge: u32,
}

/// The reachable part of a function's control-flow graph.
pub struct Cfg {
    /// Reverse postorder.
    pub order: Vec<BlockId>,
    places: Table<BlockId, Place>,
    predecessors: Vec<Predecessor>,
}

#[derive(Clone, Copy)]
struct Place {
    rank: u32,
    /// The block's range of `predecessors`.
    start: u32,
    end: u32,
}

impl Cfg {
    pub fn new(f: &Function) -> Self {
        Self::ordered(f, f.block_order())
    }

    /// Takes any order of the reachable blocks in which only the edges that close cycles lead backwards.
    pub fn ordered(f: &Function, order: Vec<BlockId>) -> Self {
        Self::of_graph(f.blocks.len(), order, |block| f.blocks[block].terminator.edges(), |edge| edge.target)
    }

    /// Like [`ordered`](Self::ordered), for any graph whose nodes are numbered as blocks are.
    pub fn of_graph<'g, E: 'g>(
        blocks: usize,
        order: Vec<BlockId>,
        edges: impl Fn(BlockId) -> &'g [E],
        target: impl Fn(&E) -> BlockId,
    ) -> Self {
        let mut places = Table::filled(blocks, Place { rank: NONE, start: 0, end: 0 });
        for &block in &order {
            for edge in edges(block) {
                places[target(edge)].end += 1;
            }
        }
        let mut start = 0;
        for (&block, rank) in order.iter().zip(0..) {
            let count = places[block].end;
            places[block] = Place { rank, start, end: start };
            start += count;
        }
        let mut predecessors = vec![Predecessor { block: Function::ENTRY, edge: 0 }; start as usize];
        for &block in &order {
            let mut source = Predecessor { block, edge: 0 };
            for edge in edges(block) {
                let end = &mut places[target(edge)].end;
                predecessors[*end as usize] = source;
                *end += 1;
                source.edge += 1;
            }
        }
        Self { order, places, predecessors }
    }

    /// The block's position in `order`.
    #[inline(always)]
    pub fn rank(&self, block: BlockId) -> u32 {
        self.places[block].rank
    }

    #[inline]
    pub fn reaches(&self, block: BlockId) -> bool {
        self.rank(block) != NONE
    }

    /// The edges into a block, their sources in reverse postorder.
    #[inline(always)]
    pub fn predecessors(&self, block: BlockId) -> &[Predecessor] {
        let place = &self.places[block];
        &self.predecessors.as_slice()[place.start as usize..place.end as usize]
    }

    /// Whether an edge leads to the block from itself or a later one.
    #[inline]
    pub fn heads_cycle(&self, block: BlockId) -> bool {
        matches!(self.predecessors(block), [.., last] if self.rank(last.block) >= self.rank(block))
    }
}

/// The dominator tree of the reachable blocks.
pub struct Dominators {
    nodes: Table<BlockId, Node>,
    is_reducible: bool,
}

#[derive(Clone, Copy)]
struct Node {
    parent: BlockId,
    /// The block's number in a preorder walk of the tree, and the size of its subtree.
    first: u32,
    size: u32,
}

/// A block's place in the tree while that is being found. Blocks go by their ranks here.
#[derive(Clone, Copy)]
struct Link {
    parent: u32,
    /// An ancestor. Skips of 1, 3, 7 and so on levels reach any other in logarithmic time.
    skip: u32,
    skipped_levels: u32,
}

impl Link {
    fn to(parent: u32) -> Self {
        Self { parent, skip: parent, skipped_levels: 1 }
    }

    fn with_skip(parent: u32, links: &[Self]) -> Self {
        let first = links[parent as usize];
        let second = links[first.skip as usize];
        if parent == 0 || first.skipped_levels != second.skipped_levels {
            return Self::to(parent);
        }
        Self { parent, skip: second.skip, skipped_levels: 2 * first.skipped_levels + 1 }
    }
}

/// The nearest common ancestor of a block's predecessors. Those that have no place yet go to `unplaced`.
#[inline(always)]
fn common_ancestor(cfg: &Cfg, links: &[Link], block: BlockId, mut unplaced: impl FnMut(BlockId)) -> u32 {
    let mut sources = cfg.predecessors(block);
    let mut common = NONE;
    while let [earlier @ .., source] = sources {
        sources = earlier;
        let mut other = cfg.rank(source.block);
        if links[other as usize].parent == NONE {
            unplaced(source.block);
            continue;
        }
        while common != NONE && common != other {
            let (later, earlier) = if common > other { (common, other) } else { (other, common) };
            let link = links[later as usize];
            (common, other) = (if link.skip >= earlier { link.skip } else { link.parent }, earlier);
        }
        common = other;
    }
    common
}

impl Dominators {
    /// One sweep gives the tree without the edges that go back. If each of those leads to a
    /// dominator they change nothing, and otherwise more sweeps reach a fixed point.
    pub fn new(cfg: &Cfg) -> Self {
        let order = cfg.order.as_slice();
        let mut goes_back = Vec::with_capacity(order.len() / 2);
        let mut links = vec![Link::to(NONE); order.len()];
        links[0] = Link { parent: 0, skip: 0, skipped_levels: 0 };
        for rank in 1..order.len() {
            let parent = common_ancestor(cfg, &links, order[rank], |source| goes_back.push((source, order[rank])));
            links[rank] = Link::with_skip(parent, &links);
        }
        let tree = Self::numbered(cfg, &links);
        if goes_back.iter().all(|&(source, target)| tree.dominates(target, source)) {
            return tree;
        }

        // Skips would go stale as the tree changes.
        for link in &mut links {
            *link = Link::to(link.parent);
        }
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for rank in 1..order.len() {
                let parent = common_ancestor(cfg, &links, order[rank], |_| {});
                changed |= std::mem::replace(&mut links[rank], Link::to(parent)).parent != parent;
            }
        }
        Self { is_reducible: false, ..Self::numbered(cfg, &links) }
    }

    fn numbered(cfg: &Cfg, links: &[Link]) -> Self {
        let mut nodes = Table::filled(cfg.places.len(), Node { parent: Function::ENTRY, first: 0, size: 1 });
        let order = cfg.order.as_slice();
        for rank in (1..order.len()).rev() {
            let parent = order[links[rank].parent as usize];
            let size = nodes[order[rank]].size;
            // For now `first` is the position within the parent's subtree.
            nodes[order[rank]] = Node { parent, first: nodes[parent].size, size };
            nodes[parent].size += size;
        }
        for &block in &order[1..] {
            nodes[block].first += nodes[nodes[block].parent].first;
        }
        Self { nodes, is_reducible: true }
    }

    /// Whether each cycle has one entry.
    pub fn is_reducible(&self) -> bool {
        self.is_reducible
    }

    /// The immediate dominator. The entry is its own.
    #[inline]
    pub fn parent(&self, block: BlockId) -> BlockId {
        self.nodes[block].parent
    }

    /// A block dominates itself.
    #[inline(always)]
    pub fn dominates(&self, above: BlockId, below: BlockId) -> bool {
        let above = &self.nodes[above];
        self.nodes[below].first.wrapping_sub(above.first) < above.size
    }

    /// The block's position in a preorder walk of the tree.
    pub fn preorder(&self, block: BlockId) -> u32 {
        self.nodes[block].first
    }

    /// How many blocks this one dominates.
    pub fn subtree_size(&self, block: BlockId) -> u32 {
        self.nodes[block].size
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::{Terminator, Value};

    /// Mostly chains, so that the trees are deep enough for long skips.
    fn random_graph(seed: u32, goes_back: bool) -> Function {
        const BLOCKS: u32 = 40;
        let mut f = Function::default();
        let mut state = seed;
        let mut below = |bound: u32| {
            state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            (state >> 16) % bound
        };
        for block in 0..BLOCKS {
            let first = if goes_back { 1 } else { block + 1 };
            let other = if below(5) == 0 { first + below(BLOCKS + 1 - first) } else { block + 1 };
            let edges = [f.add_block(), BlockId(other)].map(Edge::to);
            f.blocks[BlockId(block)].terminator = Terminator::Branch(Value::NONE, edges);
        }
        f
    }

    #[test]
    fn a_block_dominates_those_that_cannot_be_reached_without_it() {
        let mut irreducible = 0;
        for seed in 0..200 {
            let f = random_graph(seed, seed % 2 == 0);
            let dominators = Dominators::new(&Cfg::new(&f));
            irreducible += u32::from(!dominators.is_reducible());
            for above in f.blocks.ids() {
                let mut cut = f.clone();
                cut.blocks[above].terminator = Terminator::Unreachable;
                let without = Cfg::new(&cut);
                for below in f.blocks.ids() {
                    assert_eq!(dominators.dominates(above, below), above == below || !without.reaches(below), "{seed}");
                }
            }
        }
        assert!((20..=100).contains(&irreducible), "{irreducible}");
    }
}
