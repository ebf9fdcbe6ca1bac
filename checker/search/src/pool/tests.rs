//! The pool's own code under loom, which runs two threads on every interleaving with a few preemptions, and reports
//! a deadlock.

use std::sync::{Arc, Mutex};

use loom::sync::atomic::{AtomicBool, Ordering};

use super::*;
use crate::batch::Summary;

/// Two ways to 3, a way back from it, and an end.
const EDGES: [&[u8]; 5] = [&[1, 2], &[3], &[3, 4], &[0], &[]];

#[derive(Clone, Default)]
struct Walker {
    /// Loom's lock, so that it tries both orders of two expansions.
    expanded: Arc<loom::sync::Mutex<Vec<u8>>>,
    fails_at: Vec<u8>,
}

fn add(successors: &mut Successors<u8>, step: StepId, state: u8) {
    successors.elements.push(state);
    successors.add(step, Summary { fingerprint: state.into(), obligations: 0, kind: 0, is_abandoned: false });
}

impl Expander for Walker {
    type Element = u8;
    type Move = ();
    type Label = ();
    type Error = u8;
    const BATCH_SIZE: usize = 1;

    fn expand(
        &mut self,
        batch: &Batch<u8>,
        successors: &mut Successors<u8>,
        search: &Shared<(), ()>,
    ) -> Result<(), u8> {
        for (node, state) in batch.states().take_while(|_| !(search.is_interrupted)()) {
            if self.fails_at.contains(&state[0]) {
                return Err(state[0]);
            }
            self.expanded.lock().unwrap().push(state[0]);
            EDGES[usize::from(state[0])].iter().for_each(|&next| add(successors, StepId::default(), next));
            successors.close(node, false);
        }
        Ok(())
    }
}

fn work_in_two(pool: &Arc<WorkerPool<Walker>>, walker: &mut Walker) {
    let (shared, mut helper) = (Arc::clone(pool), walker.clone());
    let helper = loom::thread::spawn(move || shared.work(&mut helper, &Mutex::new(|_| Next::GoOn), false));
    assert!(pool.work(walker, &Mutex::new(|_| Next::GoOn), false) && helper.join().unwrap());
}

/// Returns the graph, and the states in the order in which they were expanded.
fn search(mut walker: Walker, max_states: usize, is_stopped: bool) -> (Result<Graph<(), ()>, u8>, Vec<u8>) {
    let (mut initial, stop) = (Successors::default(), Arc::new(AtomicBool::new(false)));
    add(&mut initial, StepId::default(), 0);
    let (limits, flag) = (Limits { max_states, ..Limits::default() }, Arc::clone(&stop));
    let pool = Arc::new(WorkerPool::new(initial, &limits, move || flag.load(Ordering::Acquire)));
    pool.shared.name((), (), Box::default(), false);

    let stopper = is_stopped.then(|| loom::thread::spawn(move || stop.store(true, Ordering::Release)));
    work_in_two(&pool, &mut walker);
    stopper.into_iter().for_each(|thread| thread.join().unwrap());
    (Arc::into_inner(pool).unwrap().finish(), walker.expanded.lock().unwrap().clone())
}

/// Runs `test` on each interleaving with at most this many preemptions, and returns its distinct results.
fn model<T: Ord + Send + 'static>(preemptions: usize, test: fn() -> T) -> Vec<T> {
    let results = Arc::new(Mutex::new(std::collections::BTreeSet::new()));
    let (mut builder, sink) = (loom::model::Builder::new(), Arc::clone(&results));
    builder.preemption_bound = Some(preemptions);
    builder.check(move || {
        let result = test();
        sink.lock().unwrap().insert(result);
    });
    std::mem::take(&mut *results.lock().unwrap()).into_iter().collect()
}

fn edges(graph: &Graph<(), ()>) -> Vec<(usize, usize)> {
    graph.edges().map(|(source, _, target)| (source, target)).collect()
}

const ALL: [(usize, usize); 6] = [(0, 1), (0, 2), (1, 3), (2, 3), (2, 4), (3, 0)];

#[test]
fn each_state_is_expanded_once_and_the_graph_is_always_the_same() {
    let orders = model(4, || {
        let (graph, expanded) = search(Walker::default(), usize::MAX, false);
        assert!(graph.as_ref().is_ok_and(|graph| graph.is_complete() && edges(graph) == ALL));
        expanded
    });
    assert!(orders.len() > 1, "the threads never overtook each other");
    for mut order in orders {
        order.sort_unstable();
        assert_eq!(order, [0, 1, 2, 3, 4]);
    }
}

#[test]
fn a_limit_cuts_the_graph_in_one_place() {
    let cuts = model(3, || {
        let graph = search(Walker::default(), 4, false).0.unwrap();
        assert_eq!(graph.why_incomplete(), Some(Incomplete::MaxStates));
        edges(&graph)
    });
    assert_eq!(cuts, [&ALL[..4]]);
}

#[test]
fn an_error_ends_all_threads() {
    let errors = model(3, || search(Walker { fails_at: vec![2], ..Walker::default() }, usize::MAX, false).0.err());
    assert_eq!(errors, [Some(2)]);
}

#[test]
fn a_pause_loses_no_state_and_reports_only_the_first_error() {
    // Two threads may meet both errors at once. One mend cures both, so the second must never be seen.
    let errors = model(2, || {
        let (mut walker, mut initial) = (Walker { fails_at: vec![1, 2], ..Walker::default() }, Successors::default());
        add(&mut initial, StepId::default(), 0);
        let pool = Arc::new(WorkerPool::new(initial, &Limits::default(), || false));
        pool.shared.name((), (), Box::default(), false);
        work_in_two(&pool, &mut walker);
        let error = pool.take_error();

        walker.fails_at.clear();
        work_in_two(&pool, &mut walker);
        let graph = Arc::into_inner(pool).unwrap().finish().unwrap();
        assert!(graph.is_complete() && edges(&graph) == ALL);
        assert_eq!(walker.expanded.lock().unwrap().len(), EDGES.len());
        error
    });
    assert_eq!(errors, [Some(1)]);
}

#[test]
fn a_supervisor_may_pause_at_every_depth() {
    let pauses = model(2, || {
        let mut initial = Successors::default();
        add(&mut initial, StepId::default(), 0);
        let pool = Arc::new(WorkerPool::<Walker>::new(initial, &Limits::default(), || false));
        pool.shared.name((), (), Box::default(), false);
        let (mut walker, mut pauses) = (Walker::default(), 0);
        while !pool.has_ended() {
            let (shared, mut helper) = (Arc::clone(&pool), walker.clone());
            let helper = loom::thread::spawn(move || shared.work(&mut helper, &Mutex::new(|_| Next::Pause), false));
            assert!(pool.work(&mut walker, &Mutex::new(|_| Next::Pause), false) && helper.join().unwrap());
            pauses += usize::from(pool.take_pause());
        }
        assert_eq!(edges(&Arc::into_inner(pool).unwrap().finish().unwrap()), ALL);
        assert_eq!(walker.expanded.lock().unwrap().len(), EDGES.len());
        pauses
    });
    assert_eq!(pauses, [2]);
}

#[test]
fn a_stop_request_is_honoured_and_never_passes_for_a_whole_graph() {
    let ends = model(2, || {
        let graph = search(Walker::default(), usize::MAX, true).0.unwrap();
        let expanded = (0..graph.states()).filter(|&state| graph.is_expanded(state)).count();
        assert!(ALL.starts_with(&edges(&graph)));
        assert_eq!(graph.is_complete(), expanded == EDGES.len());
        expanded
    });
    assert_eq!(ends, [0, 1, 2, 3, 4, 5]);
}
