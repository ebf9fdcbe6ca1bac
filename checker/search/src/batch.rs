//! What the threads of a search hand to each other: states to expand, and the steps that were found.
//!
//! A state is a run of *pieces* in a buffer that it shares with others, so that one of a few bytes costs no allocation.

use crate::system::Node;
use crate::table::Fingerprint;
use crate::topology::{NodeId, narrow};
use crate::vocabulary::StepId;

pub(crate) trait Piece: Sized {
    type Stream<'a>
    where
        Self: 'a;

    /// Takes out the pieces, to be handed on in order.
    fn drain(pieces: &mut Vec<Self>) -> Self::Stream<'_>;
    /// Moves the next so many to `keeper`, or else drops them.
    fn hand_on(stream: &mut Self::Stream<'_>, count: usize, keeper: Option<&mut Vec<Self>>);
}

/// Through an iterator, bytes would be moved one by one.
impl Piece for u8 {
    type Stream<'a> = &'a [u8];

    fn drain(pieces: &mut Vec<u8>) -> &[u8] {
        pieces
    }

    #[inline]
    fn hand_on(stream: &mut &[u8], count: usize, keeper: Option<&mut Vec<u8>>) {
        let next;
        (next, *stream) = stream.split_at(count);
        keeper.into_iter().for_each(|keeper| keeper.extend_from_slice(next));
    }
}

impl<State> Piece for Node<State> {
    type Stream<'a>
        = std::vec::Drain<'a, Self>
    where
        State: 'a;

    fn drain(pieces: &mut Vec<Self>) -> Self::Stream<'_> {
        pieces.drain(..)
    }

    fn hand_on(stream: &mut Self::Stream<'_>, count: usize, keeper: Option<&mut Vec<Self>>) {
        match keeper {
            Some(keeper) => keeper.extend(stream.take(count)),
            None => stream.take(count).for_each(drop),
        }
    }
}

/// States in the order of their nodes.
pub(crate) struct Batch<Piece> {
    pub pieces: Vec<Piece>,
    /// Each node, and where its pieces end.
    pub nodes: Vec<(NodeId, u32)>,
}

impl<Piece> Default for Batch<Piece> {
    fn default() -> Self {
        Batch { pieces: Vec::new(), nodes: Vec::new() }
    }
}

impl<Piece> Batch<Piece> {
    pub fn states(&self) -> impl Iterator<Item = (NodeId, &[Piece])> {
        let starts = [0].into_iter().chain(self.nodes.iter().map(|&(_, end)| end));
        self.nodes.iter().zip(starts).map(|(&(node, end), start)| (node, &self.pieces[start as usize..end as usize]))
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
    pub pieces: u32,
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

pub(crate) struct Source {
    pub node: NodeId,
    /// Where its steps end.
    pub end: usize,
    pub offers: bool,
}

/// The steps out of the first states of a batch. Only an interrupt or an error leaves any out.
pub(crate) struct Successors<Piece> {
    pub pieces: Vec<Piece>,
    pub found: Vec<Found>,
    pub sources: Vec<Source>,
    /// The pieces before this belong to steps.
    claimed: usize,
}

impl<Piece> Default for Successors<Piece> {
    fn default() -> Self {
        Successors { pieces: Vec::new(), found: Vec::new(), sources: Vec::new(), claimed: 0 }
    }
}

impl<Piece> Successors<Piece> {
    /// A step to the state whose pieces have just been added.
    pub fn add(&mut self, step: StepId, Summary { fingerprint, obligations, kind, is_abandoned }: Summary) {
        // An abandoned state must not go unnoticed because an expanded one looks the same.
        let key = fingerprint ^ u128::from(obligations) << 64 ^ u128::from(is_abandoned) << 127;
        let fingerprint = [0, 32, 64, 96].map(|shift| (key >> shift) as u32);
        let pieces = narrow(self.pieces.len() - self.claimed);
        self.claimed = self.pieces.len();
        self.found.push(Found::Target(Target { fingerprint, step, pieces, obligations, kind, is_abandoned }));
    }

    /// All the steps out of `node` have been added.
    pub fn close(&mut self, node: NodeId, offers: bool) {
        self.sources.push(Source { node, end: self.found.len(), offers });
    }

    /// Takes back the steps since the last [`Successors::close`].
    pub fn undo(&mut self) {
        let kept = self.sources.last().map_or(0, |source| source.end);
        self.claimed -=
            self.found.drain(kept..).filter_map(|found| Some(found.target()?.pieces as usize)).sum::<usize>();
        self.pieces.truncate(self.claimed);
    }

    pub fn clear(&mut self) {
        self.pieces.clear();
        self.found.clear();
        self.sources.clear();
        self.claimed = 0;
    }
}
