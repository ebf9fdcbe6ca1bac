//! Takes a run again, to [find numbers](crate::unknown::solve) for its readings and draws.

use std::collections::HashMap;

use crate::readings::{Dial, Note};
use crate::unknown::solve::USUAL_STARTUP;
use crate::variables::moments::{EPOCH, ORIGIN};
use crate::{DRAW_UNITS, Executable, MAIN, Rerun, State, Supplied, SuppliedKind, Turn};

impl Rerun {
    /// One that can [solve](Rerun::solve). The executable must have been started with the options of the search.
    pub fn solving((mut executable, initial): (Executable, State), work: u64) -> Self {
        executable.realms.iter_mut().for_each(|realm| realm.host().keeps_moments = true);
        Rerun::new((executable, initial), work)
    }

    /// What to supply to each turn. With a `claim`, as [`Executable::observe`] takes it, they are numbers that make it object at
    /// the end. With `wants_all`, they make the run whatever the other draws are. `None` if the run cannot be taken.
    pub fn solve(
        &mut self,
        turns: &[(Turn, Vec<u8>)],
        claim: Option<(u32, bool)>,
        wants_all: bool,
    ) -> Option<Vec<Vec<Supplied>>> {
        self.follow(turns).map(drop)?;
        let (last, _, taken) = self.run.last()?;
        let realm = match (&taken.next, claim) {
            (Some(end), Some((observer, is_final))) => {
                self.executable.observe(end, observer, is_final).ok().map(|_| 0)?
            }
            (Some(end), None) => {
                self.executable.realms[0].enter(&mut end.parts.clone(), MAIN);
                0
            }
            (None, _) => self.executable.realms.iter_mut().position(|realm| realm.host().id == last.on)?,
        };
        let notes: Vec<_> = self.run.iter().flat_map(|(.., taken)| &taken.transcript.notes).collect();
        // The sum of its factors in the forms that must be negative.
        let mut wishes = HashMap::new();
        for note in &notes {
            let Note::Negative(form) = note else { continue };
            form.terms.iter().for_each(|(atom, factor)| *wishes.entry(atom.variable).or_default() += factor);
        }
        let host = self.executable.realms[realm].host();
        let times = host.solve_times(&notes, &wishes);
        let draws = host.solve_draws(&notes, &wishes, &times, wants_all);

        let supplied = |note: &Note| match *note {
            Note::Reading { index, moment, .. } => {
                Some(Supplied { kind: SuppliedKind::Reading, index, value: *times.get(&moment)? })
            }
            Note::Draw { index, variable } => Some(Supplied {
                kind: SuppliedKind::Draw,
                index,
                value: (draws.get(&variable)? * DRAW_UNITS as f64).round() as i64,
            }),
            Note::Given(given) => Some(given),
            _ => None,
        };
        let mut all = Vec::new();
        for (.., taken) in &self.run {
            // Unless it is supplied, a reading is what the last of its turn was.
            let mut last = all.is_empty().then_some(0);
            let mut is_new = |note: &&Note| match **note {
                Note::Reading { dial, moment, .. } if dial != Dial::Past => {
                    std::mem::replace(&mut last, times.get(&moment).copied()) != last || dial == Dial::Frame
                }
                _ => true,
            };
            all.push(taken.transcript.notes.iter().filter(&mut is_new).filter_map(supplied).collect::<Vec<_>>());
        }
        for (kind, origin, usual) in
            [(SuppliedKind::LaterStartup, ORIGIN, USUAL_STARTUP), (SuppliedKind::LaterDate, EPOCH, 0)]
        {
            let later = times.get(&origin).map(|time| -time - usual).filter(|&later| later != 0);
            all[0].splice(..0, later.map(|value| Supplied { kind, index: 0, value }));
        }
        Some(all)
    }
}
