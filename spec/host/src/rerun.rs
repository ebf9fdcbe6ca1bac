//! Runs that a search has found, taken again on an executable of their own.

use std::sync::Arc;

use loopcheck_script::Allowance;

use crate::{Executable, State, Taken, Transcript, Turn};

pub struct Rerun {
    pub(crate) executable: Executable,
    initial: Arc<State>,
    allowance: Allowance,
    /// The last run, since the next most often starts in the same way.
    pub(crate) run: Vec<(Turn, Vec<u8>, Taken)>,
}

impl Rerun {
    pub fn new((executable, initial): (Executable, State), work: u64) -> Self {
        Rerun {
            executable,
            initial: Arc::new(initial),
            allowance: Allowance { work, ..Allowance::default() },
            run: Vec::new(),
        }
    }

    /// Takes the turns, each with its picks. `None` if one of them cannot be taken.
    pub fn follow(&mut self, turns: &[(Turn, Vec<u8>)]) -> Option<impl Iterator<Item = &Transcript> + use<'_>> {
        // A turn that does not end leaves no state, but only the machine that has just taken it.
        let pairs = self.run.iter().zip(turns);
        let shared = pairs
            .take_while(|((turn, picks, taken), it)| (turn, picks) == (&it.0, &it.1) && taken.next.is_some())
            .count();
        self.run.truncate(shared);
        for (turn, picks) in &turns[shared..] {
            let state = self.run.last().map_or(Some(&self.initial), |last| last.2.next.as_ref())?;
            let taken = state
                .turns()
                .contains(turn)
                .then(|| self.executable.take(state, *turn, picks, &self.allowance).ok())??;
            self.run.push((*turn, picks.clone(), taken));
        }
        Some(self.run.iter().map(|(.., taken)| &*taken.transcript))
    }

    /// Whether a claim, as [`Executable::observe`] takes it, is false at the end of the last run.
    pub fn objects(&mut self, (observer, is_final): (u32, bool)) -> bool {
        let end = self.run.last().and_then(|(.., taken)| taken.next.as_ref());
        end.is_some_and(|end| {
            self.executable.observe(end, observer, is_final).is_ok_and(|(objection, _)| objection.is_some())
        })
    }
}
