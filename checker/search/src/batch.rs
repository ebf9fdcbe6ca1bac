//! What the threads of a search hand to each other: states to expand, and the steps that were found.
//!
//! A state is a run of *elements* in a buffer that it shares with others, so that one of a few bytes costs no
//! allocation.

use crate::system::Node;
use crate::table::Fingerprint;
use crate::topology::{NodeId, narrow};
use crate::vocabulary::StepId;

pub(crate) trait Element: Sized {
    type Stream<'a>
    where
        Self: 'a;

    /// Takes out the elements, to be handed on in order.
    fn drain(elements: &mut Vec<Self>) -> Self::Stream<'_>;
    /// Moves the next so many to `keeper`, or else drops them.
    fn hand_on(stream: &mut Self::Stream<'_>, count: usize, keeper: Option<&mut Vec<Self>>);
}

/// Through an iterator, bytes would be moved one by one.
impl Element for u8 {
    type Stream<'a> = &'a [u8];

    fn drain(elements: &mut Vec<u8>) -> &[u8] {
        elements
    }

    #[inline]
    fn hand_on(stream: &mut &[u8], count: usize, keeper: Option<&mut Vec<u8>>) {
        let next;
        (next, *stream) = stream.split_at(count);
        keeper.into_iter().for_each(|keeper| keeper.extend_from_slice(next));
    }
}

impl<State> Element for Node<State> {
    type Stream<'a>
        = std::vec::Drain<'a, Self>
    where
        State: 'a;

    fn drain(elements: &mut Vec<Self>) -> Self::Stream<'_> {
        elements.drain(..)
    }

    fn hand_on(stream: &mut Self::Stream<'_>, count: usize, keeper: Option<&mut Vec<Self>>) {
        match keeper {
            Some(keeper) => keeper.extend(stream.take(count)),
            None => stream.take(count).for_each(drop),
        }
    }
}

/// States in the order of their nodes.
pub(crate) struct Batch<Element> {
    pub elements: Vec<Element>,
    /// Each node, and where its elements end.
    pub nodes: Vec<(NodeId, u32)>,
    /// So many were expanded before one failed.
    pub expanded: usize,
}

impl<Element> Batch<Element> {
    /// Those that are still to be expanded.
    pub fn states(&self) -> impl Iterator<Item = (NodeId, &[Element])> {
        let starts = [0].into_iter().chain(self.nodes.iter().map(|&(_, end)| end));
        self.nodes
            .iter()
            .zip(starts)
            .skip(self.expanded)
            .map(|(&(node, end), start)| (node, &self.elements[start as usize..end as usize]))
    }
}

/// What the search keeps of a state. See [`Node`](crate::Node).
#[derive(Clone, Copy)]
pub(crate) struct Summary {
    pub fingerprint: u128,
    pub obligations: u32,
    pub kind: u8,
    pub is_abandoned: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Target {
    pub fingerprint: Fingerprint,
    pub step: StepId,
    pub elements: u32,
    pub obligations: u32,
    pub kind: u8,
    pub is_abandoned: bool,
}

/// A step that closes a [diamond](crate::cache) with the edge that first led to its source.
#[derive(Clone, Copy)]
pub(crate) struct Corner {
    pub position: u32,
    /// How far before that edge the same task ran.
    pub edges_back: u32,
    /// The position of that edge's task.
    pub other_position: u32,
}

#[derive(Clone, Copy)]
pub(crate) enum Found {
    Target(Target),
    Corner(Corner),
}

impl Found {
    pub fn target(&self) -> Option<&Target> {
        if let Found::Target(target) = self { Some(target) } else { None }
    }
}

pub(crate) struct Origin {
    pub node: NodeId,
    /// Where its steps end.
    pub end: usize,
    pub offers: bool,
    pub effort: u64,
}

/// The steps out of the first states of a batch. Only an interrupt or an error leaves any out.
pub(crate) struct Successors<Element> {
    pub elements: Vec<Element>,
    pub found: Vec<Found>,
    pub origins: Vec<Origin>,
    /// The elements before this belong to steps.
    claimed: usize,
}

impl<Element> Default for Successors<Element> {
    fn default() -> Self {
        Successors { elements: Vec::new(), found: Vec::new(), origins: Vec::new(), claimed: 0 }
    }
}

impl<Element> Successors<Element> {
    /// A step to the state whose elements have just been added.
    pub fn add(&mut self, step: StepId, Summary { fingerprint, obligations, kind, is_abandoned }: Summary) {
        // An abandoned state must not go unnoticed because an expanded one looks the same.
        let key = fingerprint ^ u128::from(obligations) << 64 ^ u128::from(is_abandoned) << 127;
        let fingerprint = [0, 32, 64, 96].map(|shift| (key >> shift) as u32);
        let elements = narrow(self.elements.len() - self.claimed);
        self.claimed = self.elements.len();
        self.found.push(Found::Target(Target { fingerprint, step, elements, obligations, kind, is_abandoned }));
    }

    /// All the steps out of `node` have been added.
    pub fn close(&mut self, node: NodeId, offers: bool) {
        self.close_with_effort(node, offers, 0);
    }

    pub fn close_with_effort(&mut self, node: NodeId, offers: bool, effort: u64) {
        self.origins.push(Origin { node, end: self.found.len(), offers, effort });
    }

    /// Takes back the steps since the last [`Successors::close`].
    pub fn undo(&mut self) {
        let kept = self.origins.last().map_or(0, |source| source.end);
        self.claimed -=
            self.found.drain(kept..).filter_map(|found| Some(found.target()?.elements as usize)).sum::<usize>();
        self.elements.truncate(self.claimed);
    }

    pub fn clear(&mut self) {
        self.elements.clear();
        self.found.clear();
        self.origins.clear();
        self.claimed = 0;
    }
}
