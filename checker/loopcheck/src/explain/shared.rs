//! What two turns share: the things that both use and at least one changes, each with its story. They are the
//! conflicting accesses of a race.

use std::collections::{HashMap, HashSet};

use loopcheck_host::channels::PORT;
use loopcheck_script::{Access, Reach, Ref, Site};

use super::reasons::{Shared, Use, User};
use crate::load::Program;
use crate::source::Place;

const MOST_SHARED: usize = 3;
const MOST_USES: usize = 8;
/// To tell whether a cell is the same in two turns takes a scan of each state between them.
const MOST_DOUBTS: usize = 12;

/// A turn, as a story names it.
#[derive(Clone)]
pub struct Actor {
    pub by: User,
    pub turn: Option<usize>,
    pub is_later: bool,
    /// Of its task. It stands for that of what the host does by itself.
    pub place: Option<Place>,
}

/// One order of two turns, and what each uses then.
pub type Order<'a> = [(Actor, &'a [Access]); 2];

/// How an order is to be told.
#[derive(Clone, Copy, Default)]
pub struct Telling {
    pub in_passing_order: bool,
    pub is_indirect: bool,
    /// The turns were taken in a state that the failing run does not have.
    pub lacks_values: bool,
}

/// What has been found so far, the most telling first.
#[derive(Default)]
pub struct Meetings {
    shown: Vec<(Shared, Terms, (Ref, Reach))>,
}

/// The longer of two paths, if one is in the other.
fn inner<'a>(one: &'a str, other: &'a str) -> Option<&'a str> {
    let (outer, inner) = if one.len() < other.len() { (one, other) } else { (other, one) };
    inner.strip_prefix(outer).filter(|rest| outer.starts_with('/') && rest.starts_with('/')).map(|_| inner)
}

/// The name of what the two meet at, if they do.
fn conflict<'a>(one: &'a Access, other: &'a Access) -> Option<&'a str> {
    let is_idle = one.writes && other.writes && one.value.is_some() && one.value == other.value;
    if !(one.writes || other.writes) || is_idle {
        return None;
    }
    let (writer, rest) = if one.writes { (one, other) } else { (other, one) };
    let names = match (&writer.reach, &rest.reach) {
        (Reach::Kept { name, .. }, same) if *same == writer.reach => return Some(name),
        (Reach::Kept { noun, name, .. }, Reach::Kept { noun: same, name: other, .. }) if noun == same => {
            return inner(name, other);
        }
        (Reach::Kept { .. }, _) | (_, Reach::Kept { .. }) => return None,
        (_, Reach::Inside) => [writer, writer],
        (Reach::Inside, _) => [writer, rest],
        // A declaration has no name of its own, and a read always has.
        (one, other) if one == other => [rest, writer],
        _ => return None,
    };
    names.into_iter().map(|access| access.name.as_str()).find(|name| !name.is_empty())
}

/// In whose terms a conflict can be told. The first is the most telling.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Terms {
    Own,
    /// The user's calls of a package, which are alike but for their values.
    LikeErrands,
    Document,
    Errands,
    Package,
}

/// A package's own name for a thing says little to its user.
fn in_terms<'a>(name: &'a str, pair @ [one, other]: [&'a Access; 2]) -> (Terms, &'a str) {
    let writer = if one.writes { one } else { other };
    let errand = writer.errand.as_ref().or(one.errand.as_ref()).or(other.errand.as_ref());
    match (one.errand.as_ref().zip(other.errand.as_ref()), errand, &writer.part) {
        _ if writer.deed.is_some() => {
            (if writer.package.is_none() || writer.is_common() { Terms::Own } else { Terms::Document }, name)
        }
        _ if let Some(own) = pair.iter().find(|it| it.package.is_none()) => {
            (Terms::Own, if other.package.or(one.package).is_some() && !own.name.is_empty() { &own.name } else { name })
        }
        (Some((first, second)), ..) if first.name == second.name && first.value != second.value => {
            (Terms::LikeErrands, &first.name)
        }
        (.., Some(part)) => (Terms::Document, part),
        (_, Some(errand), _) => (Terms::Errands, &errand.name),
        _ => (Terms::Package, name),
    }
}

/// The pairs that conflict, each with its name. Those in the user's terms come first, and then those that are known exactly.
fn conflicts<'a>(order: &Order<'a>) -> Vec<((Terms, &'a str), [&'a Access; 2])> {
    let mut by_cell = HashMap::<_, Vec<&Access>>::new();
    for access in order[1].1 {
        let known = by_cell.entry(access.cell).or_default();
        if !known.iter().any(|it| (&it.reach, it.writes, &it.errand) == (&access.reach, access.writes, &access.errand))
        {
            known.push(access);
        }
    }
    let pairs = order[0].1.iter().flat_map(|one| by_cell.get(&one.cell).into_iter().flatten().map(move |it| [one, it]));
    let mut found: Vec<_> =
        pairs.filter_map(|[one, other]| Some((in_terms(conflict(one, other)?, [one, other]), [one, other]))).collect();
    // What both change, such as a counter, decides less often than what one of them only looks at.
    let written = order
        .each_ref()
        .map(|(_, all)| HashSet::<_>::from_iter(all.iter().filter(|it| it.writes).map(|it| (it.cell, &it.reach))));
    let both_write = |pair: [&Access; 2]| written.iter().zip(pair).all(|(own, it)| own.contains(&(it.cell, &it.reach)));
    found.sort_by_key(|&((terms, _), pair)| (terms, is_vague(pair), both_write(pair)));
    found
}

fn is_vague(pair: [&Access; 2]) -> bool {
    pair.iter().any(|access| access.reach == Reach::Inside)
}

pub fn used(actor: &Actor, access: &Access, program: &Program) -> Option<Use> {
    let at = match access.at == Site::default() && access.deed.is_some() {
        true => actor.place.clone()?,
        false => program.place_with_package(access.at, access.package),
    };
    Some(Use {
        by: actor.by,
        turn: actor.turn,
        is_later: actor.is_later,
        caller: access
            .caller
            .map(|site| program.place(site))
            .filter(|caller| caller.file != at.file && at.package.is_none()),
        at,
        deed: access.deed.clone(),
        writes: access.writes,
        value: access.value.clone(),
        calls: false,
    })
}

/// The same for what the user's code was doing, in a story about the errand that has this name.
fn errand_story(order: &Order, pair: [&Access; 2], name: &str, program: &Program) -> Vec<Use> {
    let told = |((actor, _), access): (&(Actor, _), &Access)| {
        let errand = access.errand.as_deref().filter(|it| it.name == name);
        let (value, calls) = (errand.and_then(|it| it.value.clone()), errand.is_some_and(|it| it.is_call));
        let writes = access.writes || !calls && value.is_some();
        Some(Use { value, calls, writes, ..used(actor, access, program)? })
    };
    order.iter().zip(pair).filter_map(told).collect()
}

/// What the two tasks do with the thing at which this pair meets, without the reads that say nothing new.
fn story(order: &Order, pair: [&Access; 2], program: &Program) -> Vec<Use> {
    let is_of_it = |access: &Access| access.cell == pair[0].cell && pair.iter().any(|it| it.reach == access.reach);
    let mut uses = Vec::new();
    for (actor, accesses) in order {
        let mut own = Vec::<Use>::new();
        // A host's setter may reach its write through other cells, and the other task may have written any of them.
        let is_one_setter = |a: &Access, b: &Access| {
            matches!(a.reach, Reach::Property(_)) && (a.at, &a.reach, &a.value) == (b.at, &b.reach, &b.value)
        };
        let steps = accesses.chunk_by(is_one_setter).filter(|step| step.iter().any(is_of_it));
        for next in steps
            .take(10 * MOST_USES)
            .filter_map(|step| used(actor, step.iter().find(|it| it.writes).unwrap_or(&step[0]), program))
        {
            let is_beside = |last: &Use| (&last.at.file, last.at.line) == (&next.at.file, next.at.line);
            match own.last_mut() {
                Some(last) if is_beside(last) && !last.writes && next.writes => *last = next,
                Some(last) if is_beside(last) && (!next.writes || last.value == next.value) => {}
                // Two looks inside a container may be for different things.
                Some(_) if is_vague(pair) && next.value.is_none() => own.push(next),
                Some(last) if !last.writes && !next.writes && (next.value.is_none() || next.value == last.value) => {}
                _ => own.push(next),
            }
        }
        own.truncate(MOST_USES / 2);
        uses.append(&mut own);
    }
    uses
}

impl Meetings {
    pub fn is_empty(&self) -> bool {
        self.shown.is_empty()
    }

    /// Whether something has been found that the user's own code names.
    pub fn is_telling(&self) -> bool {
        self.shown.iter().any(|(_, terms, _)| *terms <= Terms::LikeErrands)
    }

    /// Adds the things at which two turns meet. `is_one_thing` says whether an access can be of the same thing in both,
    /// and `source` finds the write that left what the earlier one reads.
    pub fn add(
        &mut self,
        (order, telling): (&Order, Telling),
        is_one_thing: impl Fn(&Access) -> bool,
        mut source: impl FnMut(&Access) -> Option<Use>,
        program: &Program,
    ) {
        let mut doubts = 0;
        for ((terms, name), pair) in conflicts(order) {
            let is_known = |(known, _, (cell, reach)): &(Shared, Terms, (_, Reach))| {
                let is_shown = |access: &&Access| {
                    let place = program.place(access.at);
                    known.uses.iter().any(|it| (&it.at.file, it.at.line) == (&place.file, place.line))
                };
                known.name == name
                    || *cell == pair[0].cell && (*reach == pair[0].reach || is_vague(pair))
                    || is_vague(pair) && pair.iter().any(is_shown)
            };
            // What is in worse terms is mostly the same again.
            let is_worse = self.shown.first().is_some_and(|(_, best, _)| terms > *best && terms >= Terms::Errands);
            if is_worse || doubts == MOST_DOUBTS || self.shown.get(MOST_SHARED - 1).is_some_and(|it| it.1 <= terms) {
                break;
            } else if self.shown.iter().any(is_known) {
                continue;
            } else if !is_one_thing(pair[0]) {
                doubts += usize::from(!pair[0].is_lasting);
                continue;
            }
            let is_errand = matches!(terms, Terms::LikeErrands | Terms::Errands);
            let mut uses =
                if is_errand { errand_story(order, pair, name, program) } else { story(order, pair, program) };
            if uses.len() < 2 && pair[0].deed.is_some() {
                continue;
            } else if telling.lacks_values {
                uses.iter_mut().for_each(|it| it.value = None);
            } else if !is_errand && uses.first().is_some_and(|it| !it.writes) {
                let read = order[0].1.iter().find(|it| (it.cell, &it.reach) == (pair[0].cell, &pair[0].reach));
                uses.splice(..0, read.and_then(&mut source));
            }
            if uses.iter().all(|it| it.caller == uses[0].caller) {
                uses.iter_mut().for_each(|it| it.caller = None);
            }
            let kind = if let Reach::Kept { noun, .. } = &pair[0].reach { Some(noun.clone()) } else { None };
            let name = kind.as_deref().filter(|&kind| name.is_empty() || kind == PORT).unwrap_or(name).into();
            let Telling { in_passing_order, is_indirect, .. } = telling;
            let shared = Shared { name, kind, is_indirect, in_passing_order, uses };
            let place = self.shown.partition_point(|(_, known, _)| *known <= terms);
            self.shown.insert(place, (shared, terms, (pair[0].cell, pair[0].reach.clone())));
            let best = self.shown[0].1;
            self.shown.retain(|&(_, terms, _)| terms == best || terms < Terms::Package);
            self.shown.truncate(MOST_SHARED);
        }
    }

    pub fn into_shared(self) -> Vec<Shared> {
        self.shown.into_iter().map(|(shared, ..)| shared).collect()
    }
}
