//! What two racing tasks share: the things that both use and at least one changes, each with its story. They are the
//! conflicting accesses of a race.

use std::collections::HashMap;
use std::sync::Arc;

use loopcheck_host::State;
use loopcheck_script::{Access, Reach};

use super::reasons::{Shared, Use, User};
use super::trial::{Sandbox, Transition};
use crate::load::Program;

const MOST_SHARED: usize = 3;
const MOST_USES: usize = 8;
/// So far back is the write looked for whose value a task reads.
const MOST_EARLIER: usize = 12;

/// One order of the two tasks, and what each uses then.
type Order = [(User, Vec<Access>); 2];

/// The name of what the two meet at, if they do.
fn conflict<'a>(one: &'a Access, other: &'a Access) -> Option<&'a str> {
    let is_idle = one.writes && other.writes && one.value.is_some() && one.value == other.value;
    if !(one.writes || other.writes) || is_idle {
        return None;
    }
    let (writer, rest) = if one.writes { (one, other) } else { (other, one) };
    let names = match (&writer.reach, &rest.reach) {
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
fn conflicts(order: &Order) -> Vec<((Terms, &str), [&Access; 2])> {
    let mut by_cell = HashMap::<_, Vec<&Access>>::new();
    for access in &order[1].1 {
        let known = by_cell.entry(access.cell).or_default();
        if !known.iter().any(|it| (&it.reach, it.writes, &it.errand) == (&access.reach, access.writes, &access.errand))
        {
            known.push(access);
        }
    }
    let pairs = order[0].1.iter().flat_map(|one| by_cell.get(&one.cell).into_iter().flatten().map(move |it| [one, it]));
    let mut found: Vec<_> =
        pairs.filter_map(|[one, other]| Some((in_terms(conflict(one, other)?, [one, other]), [one, other]))).collect();
    found.sort_by_key(|&((terms, _), pair)| (terms, is_vague(pair)));
    found
}

fn is_vague(pair: [&Access; 2]) -> bool {
    pair.iter().any(|access| access.reach == Reach::Inside)
}

fn used(by: User, access: &Access, program: &Program) -> Use {
    Use {
        by,
        at: program.place_with_package(access.at, access.package),
        writes: access.writes,
        value: access.value.clone(),
        calls: false,
    }
}

/// The same for what the user's code was doing, in a story about the errand that has this name.
fn errand_story(order: &Order, pair: [&Access; 2], name: &str, program: &Program) -> Vec<Use> {
    let told = |((by, _), access): (&(User, _), &Access)| {
        let errand = access.errand.as_deref().filter(|it| it.name == name);
        let (value, calls) = (errand.and_then(|it| it.value.clone()), errand.is_some_and(|it| it.is_call));
        let writes = access.writes || !calls && value.is_some();
        Use { value, calls, writes, ..used(*by, access, program) }
    };
    order.iter().zip(pair).map(told).collect()
}

/// What the two tasks do with the thing at which this pair meets, without the reads that say nothing new.
fn story(order: &Order, pair: [&Access; 2], program: &Program) -> Vec<Use> {
    let is_of_it = |access: &Access| access.cell == pair[0].cell && pair.iter().any(|it| it.reach == access.reach);
    let mut uses = Vec::new();
    for (by, accesses) in order {
        let mut own = Vec::<Use>::new();
        // A host's setter may reach its write through other cells, and the other task may have written any of them.
        let is_one_setter = |a: &Access, b: &Access| {
            matches!(a.reach, Reach::Property(_)) && (a.at, &a.reach, &a.value) == (b.at, &b.reach, &b.value)
        };
        let steps = accesses.chunk_by(is_one_setter).filter(|step| step.iter().any(is_of_it));
        for next in steps
            .take(10 * MOST_USES)
            .map(|step| used(*by, step.iter().find(|it| it.writes).unwrap_or(&step[0]), program))
        {
            let is_beside = |last: &Use| (&last.at.file, last.at.line) == (&next.at.file, next.at.line);
            match own.last_mut() {
                Some(last) if is_beside(last) && !last.writes && next.writes => *last = next,
                Some(last) if is_beside(last) && (!next.writes || last.value == next.value) => {}
                Some(last) if !last.writes && !next.writes && (next.value.is_none() || next.value == last.value) => {}
                _ => own.push(next),
            }
        }
        own.truncate(MOST_USES / 2);
        uses.append(&mut own);
    }
    uses
}

/// The turns that led to the race, and what each has used, as far as that has been asked.
struct Past<'a> {
    steps: &'a [Transition],
    accesses: HashMap<usize, Vec<Access>>,
}

impl Past<'_> {
    /// The write that left what was read. Cells are used again once they are garbage, so the values must agree.
    fn source(&mut self, sandbox: &mut Sandbox, read: &Access, reader: &Transition, program: &Program) -> Option<Use> {
        read.value.as_ref()?;
        let steps = self.steps.iter().enumerate().skip(1).rev().take(MOST_EARLIER);
        for (index, step) in steps.filter(|(_, step)| step.turn.on == reader.turn.on) {
            let accesses =
                self.accesses.entry(index).or_insert_with(|| sandbox.accesses(&step.before, step).unwrap_or_default());
            if let Some(write) =
                accesses.iter().rfind(|it| it.writes && (it.cell, &it.reach) == (read.cell, &read.reach))
            {
                return (write.value == read.value).then(|| used(User::Turn(index + 1), write, program));
            }
        }
        None
    }
}

/// What the two would use if they ran in this order. If the one cancels the other, that is asked on its own.
fn order(sandbox: &mut Sandbox, state: &Arc<State>, [one, other]: [(User, &Transition); 2]) -> Option<Order> {
    let early = sandbox.accesses(state, one.1)?;
    let between = sandbox.take(state, one.1.turn, &one.1.picks())?.taken.next;
    let late = between.and_then(|between| sandbox.accesses(&between, other.1)).or_else(|| {
        let alone = sandbox.accesses(state, other.1)?.into_iter();
        Some(alone.map(|access| Access { value: access.value.filter(|_| access.writes), ..access }).collect())
    });
    Some([(one.0, early), (other.0, late?)])
}

/// `past` is the failing run up to `first`, and `second` is a step of the passing run that goes ahead of that.
pub fn shared(
    sandbox: &mut Sandbox,
    past: &[Transition],
    [first, second]: [&Transition; 2],
    program: &Program,
) -> Vec<Shared> {
    if first.turn.on != second.turn.on || !first.can_follow(&second.before) {
        return Vec::new();
    }
    // Otherwise the two meet in a state that the failing run does not have, where the values may be others.
    let is_adjacent = first.before.identity == second.before.identity;
    let (mut past, mut shown) = (Past { steps: past, accesses: HashMap::new() }, Vec::<(Shared, _)>::new());
    let tasks = [(User::First, first), (User::Second, second)];
    for (in_passing_order, tasks) in [(false, tasks), (true, [tasks[1], tasks[0]])] {
        let Some(order) = shown.is_empty().then(|| order(sandbox, &second.before, tasks)).flatten() else { continue };
        let mut best = None;
        for ((terms, name), pair) in conflicts(&order) {
            let is_known = |(known, (cell, reach)): &(Shared, (_, Reach))| {
                let is_shown = |access: &&Access| {
                    let place = program.place(access.at);
                    known.uses.iter().any(|it| (&it.at.file, it.at.line) == (&place.file, place.line))
                };
                known.name == name
                    || *cell == pair[0].cell && (*reach == pair[0].reach || is_vague(pair))
                    || is_vague(pair) && pair.iter().any(is_shown)
            };
            // What is in worse terms is mostly the same again.
            if shown.len() == MOST_SHARED || terms > *best.get_or_insert(terms) && terms >= Terms::Errands {
                break;
            } else if shown.iter().any(is_known) {
                continue;
            }
            let is_errand = matches!(terms, Terms::LikeErrands | Terms::Errands);
            let mut uses =
                if is_errand { errand_story(&order, pair, name, program) } else { story(&order, pair, program) };
            if !is_adjacent {
                uses.iter_mut().for_each(|it| it.value = None);
            } else if !is_errand && uses.first().is_some_and(|it| !it.writes) {
                let read = order[0].1.iter().find(|it| (it.cell, &it.reach) == (pair[0].cell, &pair[0].reach));
                uses.splice(..0, read.and_then(|read| past.source(sandbox, read, first, program)));
            }
            shown.push((Shared { name: name.into(), in_passing_order, uses }, (pair[0].cell, pair[0].reach.clone())));
        }
    }
    shown.into_iter().map(|(shared, _)| shared).collect()
}
