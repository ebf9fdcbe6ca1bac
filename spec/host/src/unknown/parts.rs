//! A form as a sum of parts, each of which is a multiple of one difference that has bounds.

use loopcheck_event_loop::{Bound, Stamp};
use loopcheck_script::{Atom, Form, Site};

use crate::variables::draws::{self, CELLS, Tie};
use crate::variables::moments::{ORIGIN, on_grid, stamp_of};
use crate::{Assumption, Host};

/// It stands for the count of a part that may be any number in a range.
const DENSE: f64 = (1u64 << 53) as f64;
/// Two numbers that each have so many values are ids, and are ordered as their draws are.
pub(super) const VALUES_OF_AN_ID: f64 = (1 << 19) as f64;

#[derive(Clone, Copy, Debug)]
pub(super) enum Difference {
    Draw(Atom),
    Draws(u64, u64),
    Times(Stamp, Stamp),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Part {
    pub of: Difference,
    /// It is positive, unless the part is one draw.
    pub factor: f64,
}

/// The values of a part.
#[derive(Clone, Copy)]
pub(super) struct Values {
    pub least: f64,
    pub most: f64,
    /// 0 if it may be any number between.
    pub step: f64,
}

impl Values {
    pub fn count(self) -> f64 {
        match self.most - self.least {
            ..=0.0 => 1.0,
            width if self.step > 0.0 => (width / self.step).round() + 1.0,
            _ => DENSE,
        }
    }
}

pub(super) fn parts_of(form: &Form) -> Vec<Part> {
    let (drawn, mut times): (Vec<_>, Vec<_>) = form.terms.iter().copied().partition(|(atom, _)| atom.is_draw);
    let mut parts: Vec<_> = match drawn[..] {
        [(one, factor), (other, opposite)]
            if factor == -opposite
                && one.floor == other.floor
                && one.floor.is_none_or(|it| it.0 >= VALUES_OF_AN_ID) =>
        {
            let (a, b) = if factor > 0.0 { (one, other) } else { (other, one) };
            let factor = factor.abs() * one.floor.map_or(1.0, |floor| floor.0);
            vec![Part { of: Difference::Draws(a.variable, b.variable), factor }]
        }
        _ => drawn.into_iter().map(|(atom, factor)| Part { of: Difference::Draw(atom), factor }).collect(),
    };
    // The factors of times add up to 0, since each reading comes with its origin.
    times.sort_by_key(|(atom, _)| atom.variable);
    let mut sum = 0.0;
    for pair in times.windows(2) {
        sum += pair[0].1;
        let (a, b) = (stamp_of(pair[0].0), stamp_of(pair[1].0));
        if sum.abs() > pair[0].1.abs() * 1e-12 {
            let of = if sum > 0.0 { Difference::Times(a, b) } else { Difference::Times(b, a) };
            parts.push(Part { of, factor: sum.abs() });
        }
    }
    parts
}

fn milliseconds(microseconds: i64) -> f64 {
    microseconds as f64 / 1e3
}

fn in_cells(number: f64) -> i64 {
    (number.clamp(-2.0, 2.0) * CELLS as f64).round() as i64
}

impl Host {
    pub(super) fn values(&mut self, Part { of, factor }: Part) -> Values {
        let draws = &self.commons.unknowns.draws;
        let (least, most, step) = match of {
            Difference::Draw(Atom { variable, floor, .. }) => match (draws::inside(draws.range(variable)), floor) {
                ((least, most), Some((a, b))) => ((a * least + b).floor(), (a * most + b).floor(), 1.0),
                ((least, most), None) => (least, most, 0.0),
            },
            Difference::Draws(a, b) => {
                let (least, most) = draws::inside((-draws.lead(Some(b), Some(a)), draws.lead(Some(a), Some(b))));
                (least, most, 0.0)
            }
            Difference::Times(a, b) => {
                let mut most = |a, b| {
                    let bound = self.lead(a, b);
                    milliseconds(bound.value().expect("a lead is bounded")) - if bound.is_strict() { 1e-4 } else { 0.0 }
                };
                (-most(b, a), most(a, b), self.commons.unknowns.grid(a, b).map_or(0.0, |(step, _)| milliseconds(step)))
            }
        };
        let (least, most) = if factor > 0.0 { (least, most.max(least)) } else { (most, least) };
        Values { least: least * factor, most: most * factor, step: step * factor.abs() }
    }

    /// Whether what is learnt of it can be kept.
    pub(super) fn can_narrow(&mut self, part: Part) -> bool {
        let Difference::Times(a, b) = part.of else { return true };
        self.is_tracked(a) && self.is_tracked(b)
    }

    pub(super) fn estimate_of(&self, Part { of, factor }: Part) -> f64 {
        let unknowns = &self.commons.unknowns;
        // The text of an id must stay the same when more is learnt of its draw.
        let is_id = !matches!(of, Difference::Draw(Atom { floor: Some((count, _)), .. }) if count < VALUES_OF_AN_ID);
        let draw = |variable| {
            let ((least, most), usual) = (draws::inside(unknowns.draws.range(variable)), draws::usual(variable));
            if is_id || (least..=most).contains(&usual) { usual } else { least + usual * (most - least) }
        };
        factor
            * match of {
                Difference::Draw(Atom { variable, floor: Some((a, b)), .. }) => (a * draw(variable) + b).floor(),
                Difference::Draw(atom) => draw(atom.variable),
                Difference::Draws(a, b) => draw(a) - draw(b),
                Difference::Times(a, b) => unknowns.estimate(a) - unknowns.estimate(b),
            }
    }

    /// Whether the part is below the limit, or also at it.
    pub(super) fn is_below(&mut self, part: Part, limit: f64, or_at: bool, at: Site) -> bool {
        let scaled = limit / part.factor;
        match part.of {
            Difference::Draws(a, b) => self.is_drawn_below((a, Some(b)), scaled, at),
            Difference::Draw(Atom { variable, floor, .. }) => {
                // The atom is then above the scaled limit, so it is not at or below it.
                let is_mirrored = part.factor < 0.0;
                let nearest = if (scaled - scaled.round()).abs() < 1e-9 { scaled.round() } else { scaled };
                let whole = if or_at != is_mirrored { nearest.floor() + 1.0 } else { nearest.ceil() };
                let threshold = floor.map_or(scaled, |(a, b)| (whole - b) / a);
                self.is_drawn_below((variable, None), threshold, at) != is_mirrored
            }
            Difference::Times(a, b) => {
                let microseconds = (scaled * 1e3).clamp(-1e17, 1e17).round() as i64;
                let bound = if or_at { Bound::at_most(microseconds) } else { Bound::below(microseconds) };
                self.is_within((a, b), bound, at).unwrap_or_else(|| self.estimate_of(part) < limit)
            }
        }
    }

    fn is_drawn_below(&mut self, (a, b): (u64, Option<u64>), threshold: f64, at: Site) -> bool {
        let (draws, limit) = (&self.commons.unknowns.draws, in_cells(threshold));
        let (least, most) = (-draws.lead(b, Some(a)), draws.lead(Some(a), b));
        if limit <= least || limit >= most {
            return limit >= most;
        }
        [a].into_iter().chain(b).for_each(|variable| self.loosen_tie(variable));
        let chance = (limit - least) as f64 / (most - least) as f64;
        let is_idle = draws::is_of_idle(a);
        let is_below = self.either(!is_idle && chance > 0.3, Some(chance).filter(|_| !is_idle), at);
        let draws = &mut self.commons.unknowns.draws;
        if is_below {
            draws.assume_below(Some(a), b, limit)
        } else {
            draws.assume_below(b, Some(a), -limit)
        }
        self.tell(|| match (is_idle, b, if is_below { "below" } else { "above" }) {
            (true, ..) => format!("the idle period is {}", if is_below { "shorter" } else { "longer" }),
            (_, Some(_), side) => format!("one draw is {side} another"),
            (_, None, side) => format!("a draw is {side} {}", (threshold * 1e4).round() / 1e4),
        });
        is_below
    }

    /// More is about to be learnt of a draw, which its tie will not follow.
    pub(super) fn loosen_tie(&mut self, variable: u64) {
        match self.commons.unknowns.draws.tie(variable) {
            Some(Tie::Delay) => self.turn.has_tested_delay = true,
            Some(Tie::Remainder { .. }) => _ = self.turn.transcript.assumptions.insert(Assumption::Loose),
            None => {}
        }
    }

    pub(crate) fn tie_to_delay(&mut self, form: &Form) {
        for (atom, _) in form.terms.iter().filter(|(atom, _)| atom.is_draw) {
            self.loosen_tie(atom.variable);
            self.commons.unknowns.draws.set_tie(atom.variable, Tie::Delay);
        }
    }

    /// Whether `a - b` is within the bound. `None` if the search has to start again before it can tell.
    fn is_within(&mut self, (a, b): (Stamp, Stamp), bound: Bound, at: Site) -> Option<bool> {
        let grid = self.commons.unknowns.grid(a, b);
        let (yes, no) = (on_grid(bound, grid), on_grid(bound.complement(), grid.map(|(step, offset)| (step, -offset))));
        let (can_be_within, can_be_beyond) =
            (self.lead(b, a) + yes >= Bound::ZERO, self.lead(a, b) + no >= Bound::ZERO);
        if !(can_be_within && can_be_beyond) {
            return Some(can_be_within);
        } else if !self.fits_grids(a, b, yes) {
            return Some(false);
        } else if !self.fits_grids(b, a, no) {
            return Some(true);
        }
        let span = milliseconds(bound.value().expect("it is a bound")).abs();
        self.turn.longest_span = self.turn.longest_span.max(span.ceil() as i64);
        if a.min(b) <= ORIGIN && self.options.speculations.clock_is_unread {
            self.turn.has_read_run_length = true;
            return None;
        }
        // The less time has passed, the more ordinary is the run.
        let is_within = self.either(a > b, None, at);
        let (later, earlier, bound) = if is_within { (a, b, yes) } else { (b, a, no) };
        self.assume_lead(later, earlier, bound);
        self.note_awaited(later, earlier, bound);
        self.tell(|| {
            let words = match (later > earlier, bound.is_strict()) {
                (true, true) => "less than",
                (true, false) => "at most",
                (false, true) => "more than",
                (false, false) => "at least",
            };
            let span = milliseconds(bound.value().unwrap_or_default()) * if later > earlier { 1.0 } else { -1.0 };
            let since =
                if a.min(b) <= ORIGIN { "have passed on the clock" } else { "lie between two readings of the clock" };
            format!("{words} {} ms {since}", span + 0.0)
        });
        Some(is_within)
    }

    /// Holds a part that has too many values to try to the one that lies so far through them.
    pub(super) fn narrow_to(&mut self, part: Part, fraction: f64) {
        let (a, b) = match part.of {
            Difference::Draw(atom) => (atom.variable, None),
            Difference::Draws(a, b) => (a, Some(b)),
            Difference::Times(a, b) => {
                let (grid, [least, most]) = (self.commons.unknowns.grid(a, b), [self.lead(b, a), self.lead(a, b)]);
                let inner = |bound: Bound| bound.value().expect("a lead is bounded") - i64::from(bound.is_strict());
                let (least, most) = (-inner(least), inner(most));
                // A span is most often short, however long it may be.
                let length = ((most - least) as f64 * fraction).min(1e7 * fraction.powi(8)) as i64;
                let target = if a > b { least + length } else { most - length };
                let target = on_grid(Bound::at_most(target), grid).value().unwrap_or(target).max(least);
                self.assume_lead(a, b, Bound::at_most(target));
                return self.assume_lead(b, a, Bound::at_most(-target));
            }
        };
        let draws = &mut self.commons.unknowns.draws;
        for variable in b.into_iter().chain([a]) {
            let (least, most) = draws.range(variable);
            let cell = least + ((most - least - 1) as f64 * if variable == a { fraction } else { 0.37 }) as i64;
            draws.assume_below(Some(variable), None, cell + 1);
            draws.assume_below(None, Some(variable), -cell);
        }
    }
}
