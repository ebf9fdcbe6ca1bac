//! What a program can learn of time. Each moment that it remembers is one more variable of the loop's zones, so what it
//! finds out and the turns that can follow never contradict each other.

use super::bound::Bound;

/// Names a moment that the program remembers. It must be below 2³¹, and is no part of a state's identity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Stamp(pub u32);

/// A stamp, or with `None` the present.
pub type When = Option<Stamp>;

/// A timer whose delay is known only to lie between its own and `longest`.
#[derive(Clone, Copy, Debug)]
pub struct Range {
    /// When it falls due.
    pub due: Stamp,
    pub longest: u32,
}

/// None of this is a step of the loop: it only narrows, or forgets, which times a state stands for.
pub trait Timeline {
    /// Of a new stamp nothing is known. Identity goes by the order of adding.
    fn add_stamp(&mut self, stamp: Stamp);
    fn forget_stamp(&mut self, stamp: Stamp);
    fn has_stamp(&self, stamp: Stamp) -> bool;
    /// The bound on how much later `a` is than `b`.
    fn lead(&self, a: When, b: When) -> Bound;
    /// Keeps the times at which that is within `bound`. If there are none, says so and changes nothing.
    fn assume(&mut self, a: When, b: When, bound: Bound) -> bool;
    /// Inside a turn: any time passes that makes nothing too late.
    fn tick(&mut self);
    /// Applies to the next timer that is set.
    fn set_range(&mut self, range: Range);
    /// Forgets by how much stamps are further apart than the program, with these `milliseconds`, or a timer can tell.
    fn extrapolate(&mut self, milliseconds: i64);
}
