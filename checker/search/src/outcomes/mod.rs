//! The language of a graph: what its fair runs print, and how they end.
//!
//! The graph is a nondeterministic automaton over letters ([`language`]). Once it is deterministic
//! ([`automaton`]), distinct paths spell distinct words, so counting outcomes is counting paths
//! ([`count`]) and listing them is walking paths ([`list`]) and finding their runs ([`witness`]).

mod automaton;
mod budget;
mod count;
mod language;
mod list;
mod pattern;
mod witness;
mod word;

use std::sync::atomic::AtomicBool;

use num_bigint::BigUint;

use crate::graph::Graph;
use automaton::Automaton;
use budget::Budget;
use count::Census;
pub use count::Count;
use language::Language;
pub use language::Outcome;
pub use pattern::Pattern;

#[derive(Clone, Debug)]
pub struct Outcomes {
    pub count: Count,
    /// False if the graph is incomplete or the counting was interrupted. The count is then a lower
    /// bound.
    pub is_exact: bool,
    /// Distinct outcomes, the most ordinary first. The rest follow depth first by the priority of
    /// moves, or shortest first if there are infinitely many.
    pub listed: Vec<Outcome>,
    /// All of them at once, if there are infinitely many and that can be said briefly.
    pub pattern: Option<Pattern>,
}

impl<Move, Label> Graph<Move, Label> {
    /// Counts the outcomes and lists up to `list` of them. `letters` says what a label prints.
    ///
    /// After an interrupt a few milliseconds' work is still done, so that a search that used up
    /// all the time has something to show.
    pub fn outcomes<'a>(
        &'a self,
        letters: impl Fn(&'a Label) -> &'a [u32],
        list: usize,
        interrupt: &AtomicBool,
    ) -> Outcomes {
        let words = self.labels.iter().map(letters).collect();
        let language = Language::new(&self.topology, &self.prospects, words);
        if language.is_empty() {
            let count = Count::Finite(BigUint::ZERO);
            return Outcomes { count, is_exact: self.is_complete(), listed: Vec::new(), pattern: None };
        }

        let automaton = Automaton::determinise(&language, &mut Budget::new(interrupt));
        let census = Census::of(&automaton);
        let listed = list::list(&language, &automaton, &census, list, Budget::new(interrupt));
        let is_exact = self.is_complete() && automaton.is_complete();
        let count = if is_exact { census.count } else { census.count.max(Count::Finite(listed.len().into())) };
        let pattern = (is_exact && count == Count::Infinite).then(|| Pattern::of(&language, &automaton)).flatten();
        Outcomes { count, is_exact, listed, pattern }
    }
}
