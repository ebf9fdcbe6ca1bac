//! `loopcheck prove`: the theorems of the event loop itself, for all programs.
//!
//! The machine, its monitors and the most general program are in [`loopcheck_event_loop::proof`], and Node's in
//! [`loopcheck_event_loop::node::proof`]. This module only searches.
//!
//! A theorem holds if a complete search of a system that has every real run finds nothing; it fails if a
//! counterexample replays on the real machine; anything else is unknown.

mod bounded;
mod browser;
mod lifting;
mod node;
mod pair;
mod report;
mod subject;
mod systems;
#[cfg(test)]
mod tests;
mod trace;

use std::thread::{self, ScopedJoinHandle};

use loopcheck_event_loop::Engine;
use loopcheck_event_loop::node::proof::Watched as Node;
use loopcheck_event_loop::proof::{Property, QueueMutant, Watched as Browser};
use loopcheck_host::Platform;

use lifting::Lifting;
use subject::Machine;
use trace::Trace;

/// One item cannot be out of order.
const USUAL_BOUND: usize = 2;
/// Enough for the largest bound.
const MAX_STATES: usize = 16_000_000;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    pub platform: Platform,
    /// How many items may be pending at once, in the searches that need a bound.
    pub bound: Option<usize>,
    /// The name of a deliberately broken machine to explore instead.
    pub mutant: Option<String>,
}

/// The verdict on each theorem, and on each belief that is none.
#[derive(Debug)]
pub struct Proofs {
    bound: usize,
    /// Its name, and what it changes.
    mutant: Option<(&'static str, &'static str)>,
    theorems: Vec<Judgement>,
    /// Of the proofs themselves, and of what `loopcheck check` runs beside the rules.
    checks: Vec<Judgement>,
    non_theorems: Vec<Judgement>,
}

#[derive(Clone, Debug)]
struct Judgement {
    property: Property,
    verdict: Verdict,
    /// Which runs were searched.
    scope: String,
    states: usize,
    /// For a theorem, the same under each engine that departs from the text.
    engines: Vec<(Engine, Judgement)>,
}

impl Judgement {
    fn new(property: Property, verdict: Verdict, scope: String, states: usize) -> Self {
        Self { property, verdict, scope, states, engines: Vec::new() }
    }
}

#[derive(Clone, Debug)]
enum Verdict {
    Holds,
    Fails(Trace),
    /// With the reason.
    Unknown(&'static str),
}

const OUT_OF_STATES: Verdict = Verdict::Unknown("the search reached its limit of states");

/// Explores the machine under the most general program.
///
/// # Errors
///
/// If the bound is out of range or there is no such mutant. The message is for the user.
pub fn prove(options: &Options) -> Result<Proofs, String> {
    Ok(match options.platform {
        Platform::Browser => Prover::<Browser>::new(options)?.prove_with_two_loops(),
        Platform::Node => Prover::<Node>::new(options)?.prove_all(),
    })
}

struct Prover<M: Machine> {
    bound: usize,
    mutant: Option<M::Mutant>,
    queue_mutant: Option<QueueMutant>,
    max_states: usize,
}

impl Prover<Browser> {
    fn prove_with_two_loops(&self) -> Proofs {
        thread::scope(|scope| {
            let checks = scope.spawn(|| self.check_two_loops());
            let mut proofs = self.prove_all();
            proofs.checks.extend(join(checks));
            proofs
        })
    }
}

impl<M: Machine> Prover<M> {
    fn new(options: &Options) -> Result<Self, String> {
        let (bound, most) = (options.bound.unwrap_or(USUAL_BOUND), M::MOST_ITEMS);
        if !(USUAL_BOUND..=most).contains(&bound) {
            return Err(format!(
                "the bound must be from {USUAL_BOUND} to {most}, not {bound}: \
                 fewer items cannot be out of order, and more have too many states"
            ));
        }
        let name = options.mutant.as_deref();
        let mutant = M::MUTANTS.iter().copied().find(|&mutant| Some(M::describe(mutant).0) == name);
        let queue_mutant = QueueMutant::ALL.iter().copied().find(|mutant| Some(mutant.name()) == name);
        if let (Some(name), None, None) = (name, &mutant, queue_mutant) {
            let of_machine = M::MUTANTS.iter().map(|&mutant| M::describe(mutant).0);
            let names: Vec<_> = of_machine.chain(QueueMutant::ALL.iter().map(|mutant| mutant.name())).collect();
            return Err(format!("there is no mutant `{name}`; the mutants are {}", names.join(", ")));
        }
        Ok(Prover { bound, mutant, queue_mutant, max_states: MAX_STATES })
    }

    /// A mutant is a change to the text, and no engine has it.
    fn engines(&self) -> &'static [Engine] {
        if self.mutant.is_some() || self.queue_mutant.is_some() { &[] } else { M::ENGINES }
    }

    fn prove_all(&self) -> Proofs {
        let near = M::NEAR_THE_TEXT.filter(|engine| self.engines().contains(engine));
        let is_usual = self.bound == USUAL_BOUND && !self.engines().is_empty();
        let left_out = if is_usual { M::COSTLY } else { &[] };
        let (lifting, non_theorems, of_near) = thread::scope(|scope| {
            let lifting = scope.spawn(|| Lifting::of(self, M::THEOREMS));
            let non_theorems = scope.spawn(|| M::NON_THEOREMS.iter().map(|&property| self.refute(property)).collect());
            let of_near = self.within_the_bound(near, left_out);
            (join(lifting), join(non_theorems), of_near)
        });
        let is_settled =
            |it: &Judgement| it.holds() || left_out.contains(&it.property) && lift(it.clone(), &lifting).holds();
        let is_of_text = near.is_none() && left_out.is_empty();
        let serves_both = is_of_text || of_near.theorems.iter().chain(&of_near.checks).all(is_settled);
        let of_text = if serves_both { of_near.clone() } else { self.within_the_bound(None, &[]) };

        let theorems = in_parallel(0..M::THEOREMS.len(), |index| {
            let of_engine = |&engine: &Engine| {
                let bounded =
                    || if Some(engine) == near { of_near.clone() } else { self.within_the_bound(Some(engine), &[]) };
                (engine, self.under(engine, M::THEOREMS[index], &lifting, || bounded().theorems.swap_remove(index)))
            };
            let engines = self.engines().iter().map(of_engine).collect();
            Judgement { engines, ..lift(of_text.theorems[index].clone(), &lifting) }
        });
        let coverage = coverage::<M>(of_text.fired.map(|fired| fired & lifting.fired()), &of_text.theorems[0]);
        Proofs {
            bound: self.bound,
            mutant: self.mutant.map(M::describe).or(self.queue_mutant.map(|mutant| (mutant.name(), mutant.change()))),
            theorems,
            checks: [lifting.check, coverage].into_iter().chain(of_text.checks).collect(),
            non_theorems,
        }
    }

    fn under(
        &self,
        engine: Engine,
        property: Property,
        lifting: &Lifting,
        bounded: impl FnOnce() -> Judgement,
    ) -> Judgement {
        let lifted = lifting.verdict(property, Some(engine));
        let lifted = lifted.map(|(verdict, states)| Judgement::new(property, verdict, default_scope(property), states));
        let may_fail = lifted.as_ref().map_or(Some(engine) != M::NEAR_THE_TEXT, |lifted| !lifted.holds());
        may_fail.then(|| self.departure(property, engine)).flatten().or(lifted).unwrap_or_else(bounded)
    }
}

/// What a lifted theorem is proved for. Those of the HTML machine all are.
pub fn default_scope(property: Property) -> String {
    let runs = if property.is_progress() { "fair runs" } else { "runs" };
    format!("{runs} of any length, queues of any length, any delays")
}

/// Takes a theorem from the bound to queues of any length, where the abstract systems can.
fn lift(bounded: Judgement, lifting: &Lifting) -> Judgement {
    let property = bounded.property;
    // Only the bounded search shows that there are fair runs for `progress` to speak of.
    let stands = bounded.fails() || property.is_progress() && !bounded.holds();
    match lifting.verdict(property, None).filter(|_| !stands) {
        Some((verdict, states)) => Judgement::new(property, verdict, default_scope(property), states),
        None => bounded,
    }
}

/// Whether each duty is among those `fired`, in the searches of which `bounded` is one.
fn coverage<M: Machine>(fired: Option<u64>, bounded: &Judgement) -> Judgement {
    let duties = M::duties();
    let scope = format!("all {} of them, on real queues and on abstract ones", duties.len());
    let verdict = fired.map_or(OUT_OF_STATES, |fired| {
        let missed: Vec<_> = (0..).zip(duties).filter(|(bit, _)| fired >> bit & 1 == 0).map(|(_, duty)| duty).collect();
        let fault = || Verdict::Fails(Trace::without_steps(format!("No run has {}.", missed.join(" or "))));
        if missed.is_empty() { Verdict::Holds } else { fault() }
    });
    Judgement::new(Property::EveryRuleFires, verdict, scope, bounded.states)
}

fn join<T>(thread: ScopedJoinHandle<'_, T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// A thread for each of a few jobs.
fn in_parallel<T: Send, R: Send>(jobs: impl IntoIterator<Item = T>, work: impl Fn(T) -> R + Sync) -> Vec<R> {
    thread::scope(|scope| {
        let threads: Vec<_> = jobs.into_iter().map(|job| scope.spawn(|| work(job))).collect();
        threads.into_iter().map(join).collect()
    })
}
