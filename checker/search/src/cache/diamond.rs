//! Edges that are inferred from commutativity, so that no state need be made and looked up. Sleep sets (Godefroid,
//! *Partial-Order Methods for the Verification of Concurrent Systems*, 1996) skip the same steps, and lose the edges.
//!
//! ```text
//!        top
//!     b /   \ a
//!   left     right
//!     a \   / b
//!      bottom
//! ```
//!
//! If neither task writes what the other reads, both orders lead to one state. The search has stored the left side when
//! it comes to `b` on the right, and reads that edge off the other three. Unlike the reduction, this leaves out
//! nothing.
//!
//! No two tasks of a diamond may have one shape. Their order in a packed state could then depend on the way to it.

use rustc_hash::FxHashMap;

use super::machine::Move;
use super::packed::Index;
use super::reader::Local;
use crate::batch::Corner;
use crate::topology::{DISCHARGED, EdgeId, NodeId, StepKind, Topology, narrow};
use crate::vocabulary::{StepId, Vocabulary};

/// The components that a task reads and writes, if it can be a side of a diamond. Those that it writes it also reads.
pub(super) struct Contacts {
    pub reads: Box<[Local]>,
    pub writes: Box<[Local]>,
    /// The ranks of the tasks that it starts, which all differ.
    pub starts: Box<[u64]>,
}

/// The same in one state. Things that share a bit only seem to conflict.
#[derive(Clone, Copy)]
pub(super) struct Footprint {
    reads: u64,
    writes: u64,
    starts: u128,
}

impl Contacts {
    /// `ranks` are those of all the state's tasks. `None` if it starts one like them, or leaves only one: a step may
    /// depend on being alone.
    #[inline]
    pub fn footprint(&self, components: &[Index], ranks: &[u64]) -> Option<Footprint> {
        (ranks.len() + self.starts.len() > 2).then_some(())?;
        let bits =
            |locals: &[Local]| locals.iter().fold(0, |bits, &it| bits | 1 << (components[it as usize] % u64::BITS));
        let start = |bits: u128, rank: &u64| ranks.iter().all(|it| it != rank).then(|| bits | 1 << (rank % 128));
        Some(Footprint {
            reads: bits(&self.reads),
            writes: bits(&self.writes),
            starts: self.starts.iter().try_fold(0, start)?,
        })
    }
}

impl Footprint {
    pub fn commutes_with(self, other: Footprint) -> bool {
        (self.writes & other.reads) | (self.reads & other.writes) == 0 && self.starts & other.starts == 0
    }
}

#[derive(Default)]
pub(super) struct Diamonds {
    /// The move that starts the task at each position.
    choices: Vec<u32>,
    /// The carry map of the fourth side, from those of the other three and the sizes at its ends. The numbers are
    /// joined in pairs, since this is asked for most edges of a wide graph, and an array is hashed as bytes.
    carries: FxHashMap<(u64, u64, u32), u32>,
}

impl Diamonds {
    fn choice<Label>(&mut self, position: u32, words: &mut Vocabulary<Move, Label>) -> u32 {
        while self.choices.len() <= position as usize {
            let choice = Move::Turn { position: self.choices.len(), picks: Vec::new() };
            self.choices.push(narrow(words.moves.insert_full(choice).0));
        }
        self.choices[position as usize]
    }

    /// The target and the step of the edge out of `right`. `None` if the reduction has left out the left side.
    #[inline]
    pub fn close<Label>(
        &mut self,
        (right, corner): (NodeId, Corner),
        topology: &Topology,
        words: &mut Vocabulary<Move, Label>,
    ) -> Option<(NodeId, StepId)> {
        let EdgeId(top_right) = topology.node(right).parent;
        let (left, top_left) = topology.edges[(top_right - corner.edges_back) as usize];
        let top_left = words.steps[top_left as usize];
        let top_right = words.steps[topology.edges[top_right as usize].1 as usize];

        let choice = self.choice(words.carries[top_left.carry as usize][corner.other_position as usize], words);
        let mut edges = topology.targets_and_steps(left).iter();
        let &(bottom, left_bottom) = edges.find(|&&(_, step)| words.steps[step as usize].choice == choice)?;

        let sides = [top_right.carry, top_left.carry, words.steps[left_bottom as usize].carry];
        let sizes = [right, bottom].map(|node| topology.node(node).obligations);
        let pair = |high: u32, low: u32| u64::from(high) << 32 | u64::from(low);
        let key = (pair(sides[0], sides[1]), pair(sizes[0], sizes[1]), sides[2]);
        let carry = self.carries.get(&key).copied().unwrap_or_else(|| {
            let carry = fourth_side(sides.map(|carry| &words.carries[carry as usize][..]), sizes);
            let carry = narrow(words.carries.insert_full(carry).0);
            self.carries.insert(key, carry);
            carry
        });
        let step = StepKind { choice: self.choice(corner.position, words), carry, ..top_left };
        // A step with this label has been stored, and the search has gone on.
        Some((bottom, StepId { index: narrow(words.steps.insert_full(step).0), stops: false }))
    }
}

/// What was there at the top goes where the left side takes it. What `a` started is what is new at the bottom, and has
/// the same order there.
fn fourth_side([top_right, top_left, left_bottom]: [&[u32]; 3], [right, bottom]: [u32; 2]) -> Box<[u32]> {
    let mut started = (0..bottom).filter(|position| !left_bottom.contains(position));
    let onwards = |position: u32| left_bottom.get(position as usize).copied().unwrap_or(DISCHARGED);
    let carry = |position| match top_right.iter().position(|&it| it == position) {
        Some(old) => onwards(top_left[old]),
        None => started.next().expect("`a` starts the same tasks on both sides"),
    };
    (0..right).map(carry).collect()
}

#[test]
fn the_fourth_side_carries_old_and_new_tasks() {
    // With tasks in the order of their names: the top has a, b and x, a starts c and y, and b starts d.
    let gone = DISCHARGED;
    let (top_right, top_left, left_bottom) = ([gone, 0, 2], [0, gone, 2], [gone, 1, 2]);
    // So b, c, x and y on the right become c, d, x and y.
    assert_eq!(*fourth_side([&top_right, &top_left, &left_bottom], [4, 4]), [gone, 0, 2, 3]);
}
