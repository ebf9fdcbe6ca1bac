//! Numbers that make one run of a search: what each of its readings and draws gives.
//!
//! The run is taken again, and keeps the moments that the search forgot. At its end each is given the earliest value that
//! is left, in turn. Those that had to be forgotten after all are fitted in afterwards, the last first, as in
//! Fourier–Motzkin elimination.

use std::collections::HashMap;

use loopcheck_event_loop::{Bound, MILLISECOND, Stamp};

use crate::Host;
use crate::readings::{Dial, Near, Note};
use crate::variables::draws::{self, CELLS, Tie};
use crate::variables::moments::{Kind, ORIGIN, START, on_grid, stamp_of};

/// In microseconds: what `performance.now()` usually reads at the start.
pub(crate) const USUAL_STARTUP: i64 = 30 * MILLISECOND;

type Times = HashMap<Stamp, i64>;

/// A time that fits beside those that are fixed: the earliest, or with `is_late` the latest that is not far off.
fn fit(near: &[Near], times: &Times, is_late: bool) -> i64 {
    let fixed = || near.iter().filter_map(|near| Some((near, *times.get(&near.other)?)));
    let most = fixed().map(|(near, time)| near.later + Bound::at_most(time)).min().unwrap_or(Bound::NONE);
    let least = fixed().map(|(near, time)| near.earlier + Bound::at_most(-time)).min().unwrap_or(Bound::NONE);
    let grid = fixed().filter_map(|(near, time)| near.grid.map(|(step, offset)| (step, offset + time))).max();
    let (most, least) = (on_grid(most, grid), on_grid(least, grid.map(|(step, offset)| (step, -offset))));
    // A strict bound leaves room for later moments that must lie between.
    let room = most.value().zip(least.value()).map_or(100, |(most, least)| ((most + least) / 8).clamp(1, 100));
    let inside = |bound: Bound| bound.value().map(|value| value - if bound.is_strict() { room } else { 0 });
    match (inside(least).map(|it| -it), inside(most)) {
        (Some(least), most) if is_late => most.unwrap_or(i64::MAX).min(least + 10_000 * MILLISECOND),
        (least, most) => least.or(most).unwrap_or(0),
    }
}

impl Host {
    pub(crate) fn note(&mut self, note: impl FnOnce() -> Note) {
        if self.keeps_moments {
            self.turn.transcript.notes.push(note());
        }
    }

    pub(super) fn near(&mut self, stamp: Stamp) -> Vec<Near> {
        let others: Vec<_> = self
            .commons
            .unknowns
            .moments
            .iter()
            .map(|it| (it.stamp, self.commons.unknowns.grid(stamp, it.stamp)))
            .collect();
        let timeline = self.timeline();
        let others = others.into_iter().filter(|&(other, _)| other != stamp && timeline.has_stamp(other));
        let lead = |a, b| timeline.lead(Some(a), Some(b));
        others
            .map(|(other, grid)| Near { other, later: lead(stamp, other), earlier: lead(other, stamp), grid })
            .collect()
    }

    /// Microseconds since the start, for each moment.
    pub(crate) fn solve_times(&mut self, notes: &[&Note], wishes: &HashMap<u64, f64>) -> Times {
        let mut moments: Vec<_> = self
            .commons
            .unknowns
            .moments
            .iter()
            .map(|it| (it.stamp, it.kind, self.commons.unknowns.rounding(it.stamp)))
            .collect();
        moments.retain(|moment| self.timeline().has_stamp(moment.0));
        if !self.timeline().has_stamp(START) {
            return Times::new();
        }
        // Timers wait for each other by their delays, so those must be in the order of the turns.
        if notes.iter().any(|note| matches!(note, Note::Delay { .. })) {
            let turns: Vec<_> = moments.iter().filter(|moment| moment.1 == Kind::Turn).map(|moment| moment.0).collect();
            turns
                .windows(2)
                .for_each(|pair| _ = self.timeline().assume(Some(pair[0]), Some(pair[1]), Bound::milliseconds(-1)));
        }
        // A frame is usually stamped with the start of its turn.
        for pair in moments.windows(2).filter(|pair| (pair[0].1, pair[1].1) == (Kind::Turn, Kind::Read(Dial::Frame))) {
            self.timeline().assume(Some(pair[0].0), Some(pair[1].0), Bound::ZERO);
        }
        self.timeline().assume(Some(ORIGIN), Some(START), Bound::at_most(-USUAL_STARTUP));

        // The usual start is tried first. If that puts some rounded moment off its grid, those are fixed before the rest.
        let world = self.world.clone();
        moments.sort_by_key(|&(stamp, kind, _)| (kind == Kind::Due, stamp));
        let mut times = self.fix(&moments, wishes);
        if !self.is_on_grids(&times) {
            self.world = world;
            moments.sort_by_key(|&(stamp, kind, step)| (kind == Kind::Origin, kind == Kind::Due, -step, stamp));
            times = self.fix(&moments, wishes);
        }
        for note in notes.iter().rev() {
            if let Note::Forgotten { moment, near } = note {
                times.insert(*moment, fit(near, &times, wishes.get(&moment.0.into()).is_some_and(|&wish| wish < 0.0)));
            }
        }
        times
    }

    fn is_on_grids(&mut self, times: &Times) -> bool {
        times.iter().all(|(&stamp, time)| {
            self.near(stamp).iter().all(|near| {
                let lead = time - times.get(&near.other).unwrap_or(time);
                Bound::at_most(lead) <= near.later && near.grid.is_none_or(|(step, offset)| (lead - offset) % step == 0)
            })
        })
    }

    /// Gives each moment a time, in this order.
    fn fix(&mut self, moments: &[(Stamp, Kind, i64)], wishes: &HashMap<u64, f64>) -> Times {
        let mut times = Times::from([(START, 0)]);
        for &(stamp, kind, _) in moments.iter().filter(|moment| moment.0 != START) {
            let mut near = self.near(stamp);
            let time = match kind {
                Kind::Origin => {
                    // The latest, which is the earliest with time turned round.
                    let mirrored = times.iter().map(|(&stamp, time)| (stamp, -time)).collect();
                    near.iter_mut().for_each(|it| {
                        *it = Near {
                            later: it.earlier,
                            earlier: it.later,
                            grid: it.grid.map(|(step, offset)| (step, -offset)),
                            ..*it
                        }
                    });
                    -fit(&near, &mirrored, false)
                }
                _ => {
                    fit(&near, &times, kind == Kind::Due || wishes.get(&stamp.0.into()).is_some_and(|&wish| wish < 0.0))
                }
            };
            self.timeline().assume(Some(stamp), Some(START), Bound::at_most(time));
            self.timeline().assume(Some(START), Some(stamp), Bound::at_most(-time));
            times.insert(stamp, time);
        }
        times
    }

    /// Each draw that cannot be what it usually is, or with `wants_all` each that cannot be just any number.
    pub(crate) fn solve_draws(
        &mut self,
        notes: &[&Note],
        wishes: &HashMap<u64, f64>,
        times: &Times,
        wants_all: bool,
    ) -> HashMap<u64, f64> {
        let mut wanted = HashMap::new();
        for note in notes {
            let Note::Delay { form, set, due } = note else { continue };
            let time = |stamp| times.get(&stamp).map_or(0.0, |&time| time as f64 / 1e3);
            let Some(&(atom, factor)) = form.terms.iter().find(|(atom, _)| atom.is_draw) else { continue };
            let others = form.terms.iter().filter(|term| term.0 != atom).map(|&(other, factor)| {
                let draw = || wanted.get(&other.variable).copied().unwrap_or_else(|| draws::usual(other.variable));
                factor
                    * if other.is_draw {
                        other.floor.map_or(draw(), |(a, b)| (a * draw() + b).floor())
                    } else {
                        time(stamp_of(other))
                    }
            });
            let value = ((time(*due) - time(*set)).floor() + 0.5 - form.constant - others.sum::<f64>()) / factor;
            wanted.insert(atom.variable, atom.floor.map_or(value, |(a, b)| (value - b) / a));
        }

        let draws = &mut self.commons.unknowns.draws;
        wishes.keys().filter(|&&variable| variable > u32::MAX.into()).for_each(|&variable| draws.share(variable));
        let mut solved = HashMap::new();
        for variable in draws.variables().collect::<Vec<_>>() {
            let ((least, most), usual) = (draws::inside(draws.range(variable)), draws::usual(variable));
            let part = wishes
                .get(&variable)
                .map_or(0.25 + usual / 2.0, |&wish| if wish < 0.0 { 0.999 - usual / 1e3 } else { 0.001 + usual / 1e3 });
            let mut value = match wanted.get(&variable) {
                Some(wanted) => wanted.clamp(least, most),
                None if (least..=most).contains(&usual) && !wishes.contains_key(&variable) => usual,
                None => least + part * (most - least),
            };
            let mut slack = (most - least) / 1e4;
            if let Some(Tie::Remainder { floor, period, remainder }) = draws.tie(variable) {
                let (a, b, period) = (f64::from_bits(floor.0), f64::from_bits(floor.1), f64::from(period));
                let whole = (a * value + b).floor();
                (value, slack) = ((whole + (f64::from(remainder) - whole).rem_euclid(period) + 0.5 - b) / a, 0.25 / a);
            }
            if value != usual || wants_all {
                // No more digits than it takes to stay where it is wanted, and apart from the others.
                let mut rounded = (1..=15).map(|digits| (value * 10f64.powi(digits)).round() / 10f64.powi(digits));
                let fits = |it: &f64| (it - value).abs() <= slack && (least..=most).contains(it);
                value = rounded.clone().find(fits).or_else(|| rounded.next_back()).unwrap_or(value);
                solved.insert(variable, value);
            }
            let cell = (value * CELLS as f64) as i64;
            draws.assume_below(Some(variable), None, cell + 1);
            draws.assume_below(None, Some(variable), -cell);
        }
        solved
    }
}
