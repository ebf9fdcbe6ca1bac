//! How each claim fares along any path of an atlas, so that the page can say where a run breaks it.
//!
//! A claim is a small automaton over turns. The page gets the moves of its product with the atlas that change something.

use indexmap::IndexSet;
use loopcheck_host::{Executable, Taken};
use serde::Serialize;

use super::tables::{Id, Tables, cut};
use super::turn::Edge;
use crate::explain::Test;
use crate::judge::Sight;
use crate::load::{Claim, Program, Property};
use crate::replay::Ends;
use crate::report::objection;

#[derive(Serialize)]
pub struct Monitor {
    claim: String,
    /// An edge, the progress before it, and what comes of it.
    moves: Vec<(Id, u32, Move)>,
    /// A run that has got only so far, and ends so, breaks it too.
    unmet: Vec<(u32, Ends)>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Move {
    To(u32),
    Breaks { reason: Option<String>, at: Option<(Id, usize)> },
}

/// For those claims that a single run can break.
pub fn monitors(
    claims: &[Claim],
    edges: &[Edge],
    (program, executable): (&Program, &mut Executable),
    tables: &mut Tables,
) -> Vec<Monitor> {
    let (mut observers, mut monitors) = (program.observer_sources(), Vec::new());
    for Claim { text, property, .. } in claims {
        let test = match property.expression().and_then(|_| observers.next()) {
            Some(observer) => Test::Keeps { index: 0, observer, only_at_end: matches!(property, Property::Finally(_)) },
            None if property.is_existential() || matches!(property, Property::Deterministic) => continue,
            None => Test::Meets(property.clone(), Sight::under(executable.options(), property)),
        };
        let mut watch = Watch { test, property, program, executable, tables };
        monitors.push(watch.monitor(text, edges));
    }
    monitors
}

struct Watch<'a> {
    test: Test,
    property: &'a Property,
    program: &'a Program,
    executable: &'a mut Executable,
    tables: &'a mut Tables,
}

impl Watch<'_> {
    fn monitor(&mut self, claim: &str, edges: &[Edge]) -> Monitor {
        let (mut reached, mut moves, mut next) = (IndexSet::from([(0, 0)]), Vec::new(), 0);
        while let Some(&(junction, progress)) = reached.get_index(next) {
            for (id, edge) in edges.iter().enumerate().filter(|(_, edge)| edge.from == junction) {
                match edge.taken.iter().try_fold(progress, |so_far, taken| self.after(so_far, taken)) {
                    Ok(after) => {
                        reached.extend(edge.to.map(|to| (to, after)));
                        // A turn that never ends leads to no junction.
                        reached.insert((Id::MAX, after));
                        moves.extend((after != progress).then_some((id, progress, Move::To(after))));
                    }
                    Err(breaks) => moves.push((id, progress, breaks)),
                }
            }
            next += 1;
        }
        let stages: IndexSet<_> = reached.iter().map(|&(_, progress)| progress).collect();
        let ends = stages.into_iter().flat_map(|progress| Ends::ALL.map(|ends| (progress, ends)));
        Monitor { claim: claim.into(), moves, unmet: ends.filter(|&(it, ends)| !self.test.accepts(it, ends)).collect() }
    }

    fn after(&mut self, progress: u32, taken: &Taken) -> Result<u32, Move> {
        if let Some(after) = self.test.after_turn(progress, taken, self.executable) {
            return Ok(after);
        }
        if let (&Test::Keeps { observer, only_at_end, .. }, Some(state)) = (&self.test, &taken.next) {
            // One that cannot be evaluated is not known to be broken.
            let Ok((Some(reason), _)) = self.executable.observe(state, observer, only_at_end) else {
                return Ok(progress);
            };
            let operands = self.executable.operands(state, observer, only_at_end);
            let reason = objection(&reason, operands.iter().map(|(name, value)| (&**name, &**value)));
            let at = self.property.expression().and_then(|it| it.at.as_ref()).map(|at| self.tables.cite(at));
            return Err(Move::Breaks { reason: Some(cut(&reason)), at });
        }
        let mut lines = taken.transcript.lines.iter();
        let culprit =
            lines.try_fold(progress, |so_far, line| self.test.after_line(so_far, &line.text).ok_or(line)).err();
        Err(Move::Breaks {
            reason: culprit.map(|line| cut(&format!("it prints {:?}", line.text))),
            at: culprit.map(|line| self.tables.cite(&self.program.place(line.at))),
        })
    }
}
