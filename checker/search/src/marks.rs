//! What a walk notes of each node that it reaches. Most walks reach a few, and some reach millions.

use rustc_hash::FxHashMap;

use crate::topology::NodeId;

const UNMARKED: u32 = u32::MAX;
/// A walk that has reached one node in so many gets an array.
const SPARSE: usize = 32;

pub(crate) struct Marks {
    few: FxHashMap<NodeId, u32>,
    all: Vec<u32>,
    nodes: usize,
}

impl Marks {
    pub fn new(nodes: usize) -> Self {
        Marks { few: FxHashMap::default(), all: Vec::new(), nodes }
    }

    pub fn get(&self, node: NodeId) -> Option<u32> {
        self.all.get(node as usize).or_else(|| self.few.get(&node)).copied().filter(|&mark| mark != UNMARKED)
    }

    /// Says whether the node had no mark yet. If it had, that stays.
    #[inline]
    pub fn mark(&mut self, node: NodeId, mark: u32) -> bool {
        let slot = match self.all.get_mut(node as usize) {
            Some(slot) => slot,
            None => self.few.entry(node).or_insert(UNMARKED),
        };
        if *slot != UNMARKED {
            return false;
        }
        *slot = mark;
        if self.few.len() * SPARSE > self.nodes {
            self.all = vec![UNMARKED; self.nodes];
            std::mem::take(&mut self.few).into_iter().for_each(|(node, mark)| self.all[node as usize] = mark);
        }
        true
    }
}
