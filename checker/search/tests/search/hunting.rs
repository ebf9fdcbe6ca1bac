//! Hunts, on tasks that each print their number.

use std::collections::BTreeSet;
use std::convert::Infallible;

use loopcheck_search::hunt::{Departures, Hunt, OrdinaryRun, Picks, RandomRuns, Sample, Scheduled};
use loopcheck_search::{Graph, Limits, Node, Step, System, explore};

use crate::table::CALM;

/// A state is the order so far.
struct Race(u32);

impl Race {
    fn node(&self, order: Vec<u32>) -> Node<Vec<u32>> {
        let fingerprint = order.iter().fold(0, |sum, &task| sum * 16 + u128::from(task) + 1);
        Node { fingerprint, pending: self.actors(&order), kind: 0, is_abandoned: false, state: order }
    }

    fn sample(&self) -> Sample<Race> {
        Sample::new(self, self.node(Vec::new()), &Limits::default())
    }
}

impl System for Race {
    type State = Vec<u32>;
    type Move = u32;
    type Label = [u32; 1];
    type Error = Infallible;

    fn successors(&mut self, order: &Vec<u32>) -> Result<Vec<Step<Self>>, Infallible> {
        self.actors(order).into_iter().map(|actor| Ok(self.step(order, actor, &[])?.0)).collect()
    }
}

impl Scheduled for Race {
    fn actors(&self, order: &Vec<u32>) -> Vec<u64> {
        (0..self.0).filter(|task| !order.contains(task)).map(u64::from).collect()
    }

    fn step(&mut self, order: &Vec<u32>, actor: u64, _: &[u8]) -> Result<(Step<Self>, Picks), Infallible> {
        let task = actor as u32;
        let target = self.node([&order[..], &[task]].concat());
        Ok((Step { choice: task, label: [task], served: Some(actor), target }, Vec::new()))
    }
}

/// Each must come with a run whose moves are that order.
fn orders(graph: &Graph<u32, [u32; 1]>) -> BTreeSet<Vec<u32>> {
    let listed = graph.outcomes(|label| label, 1000, &CALM).listed.into_iter();
    listed
        .inspect(|it| assert!(it.run.edges().map(|edge| graph.choice(edge)).eq(&it.letters)))
        .map(|it| it.letters)
        .collect()
}

#[test]
fn each_bound_has_exactly_the_orders_with_so_many_tasks_put_off() {
    let (mut race, mut hunt) = (Race(5), Departures::new(100));
    let (mut sample, Ok(whole)) = (race.sample(), explore(&mut Race(5), race.node(Vec::new()), &Limits::default()));
    // Those that are put off run last, in any order.
    let departures = |order: &[u32]| (0..=order.len()).find(|&late| order[..order.len() - late].is_sorted());
    while hunt.ordinary_run().is_none() {
        assert_eq!((hunt.covered(), hunt.advance(&mut race, &mut sample)), (None, Ok(true)));
    }
    assert_eq!(hunt.covered(), Some(0));
    for bound in 0..3 {
        while hunt.covered() != Some(bound) {
            assert_eq!(hunt.advance(&mut race, &mut sample), Ok(true));
        }
        let found = orders(&sample.graph());
        let wanted =
            orders(&whole).into_iter().filter(|order| departures(order).is_some_and(|late| late <= bound as usize));
        assert_eq!(found, wanted.collect());
    }
    while hunt.advance(&mut race, &mut sample) == Ok(true) {}
    assert_eq!((orders(&sample.graph()).len(), hunt.ordinary_run()), (120, Some(OrdinaryRun::Ends(5))));
}

#[test]
fn random_runs_depend_on_the_seed_alone_and_reach_every_order() {
    let after = |seed, runs| {
        let (mut race, mut hunt) = (Race(4), RandomRuns::new(seed, OrdinaryRun::Ends(4)));
        let mut sample = race.sample();
        while hunt.finished() < runs {
            let Ok(_) = hunt.advance(&mut race, &mut sample);
        }
        orders(&sample.graph())
    };
    assert_eq!(after(1, 6), after(1, 6));
    assert_ne!(after(1, 6), after(2, 6));
    assert_eq!(after(1, 300).len(), 24);
}

#[test]
fn a_graft_has_the_runs_of_both_and_a_restriction_only_those_that_pass() {
    let (mut race, mut hunt) = (Race(4), RandomRuns::new(3, OrdinaryRun::Ends(4)));
    let mut sample = race.sample();
    while hunt.finished() < 12 {
        let Ok(_) = hunt.advance(&mut race, &mut sample);
    }
    for max_states in [1, 3, 20, 50, 60] {
        let Ok(partial) = explore(&mut Race(4), race.node(Vec::new()), &Limits { max_states, ..Limits::default() });
        let wanted = &orders(&partial) | &orders(&sample.graph());
        let both = partial.graft(&sample.graph());
        assert_eq!((orders(&both), both.is_complete()), (wanted, false));
        let last = both.run_to_last();
        assert!(
            both.is_sampled(&last) && orders(&both).contains(&Vec::from_iter(last.edges().map(|it| *both.choice(it))))
        );
    }
    assert_eq!(orders(&sample.graph().restricted(|_| true)), orders(&sample.graph()));
    assert_eq!(orders(&sample.graph().restricted(|&[task]| task != 3)), BTreeSet::new());
}

#[test]
fn a_search_that_is_left_has_what_it_had_then_however_far_it_got() {
    let left = |max_states| {
        let limits = Limits { max_states, ..Limits::default() };
        let Ok(graph) = explore(&mut Race(4), Race(4).node(Vec::new()), &limits);
        // The first three levels are expanded, and two states of the fourth.
        let graph = graph.left_after(4 + 12 + 24 + 2);
        (graph.states(), graph.transitions(), graph.is_complete(), orders(&graph))
    };
    assert_eq!(left(50), (43, 42, false, BTreeSet::new()));
    assert_eq!(left(50), left(usize::MAX));
}
