//! A search that goes on after its supervisor has mended an error: with any number of threads, and with the cache.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::{self, ThreadId};

use loopcheck_search::{
    Agenda, CachedSearch, Component, ComponentId, Effect, Extent, Fork, Graph, Incomplete, LOOP, Limits, Location,
    Machine, Move, Next, Node, Role, Shape, Start, Step, Supervisor, System, Taken, explore_with,
};

/// Enough for several full batches at one depth, so that all threads get work.
const TASKS: u32 = 14;
const ALL_DONE: u32 = (1 << TASKS) - 1;

/// How many tasks ran before the one that needs it, and that task's number modulo 3.
type Module = (u32, u32);

/// Tasks that run in any order. Each prints its number, and cannot run before a module is loaded.
#[derive(Clone, Default)]
struct Program {
    loaded: BTreeSet<Module>,
    /// The expansions, or the steps of the machine, that succeeded.
    successes: Arc<AtomicUsize>,
    forks: usize,
}

fn all_modules() -> BTreeSet<Module> {
    (0..TASKS).flat_map(|count| (0..3).map(move |kind| (count, kind))).collect()
}

impl Program {
    fn require(&self, done: u32, task: u32) -> Result<(), Module> {
        let module = (done.count_ones(), task % 3);
        if self.loaded.contains(&module) { Ok(()) } else { Err(module) }
    }
}

fn waiting(done: u32) -> impl Iterator<Item = u32> {
    (0..TASKS).filter(move |task| done >> task & 1 == 0)
}

fn node(done: u32) -> Node<u32> {
    let pending = waiting(done).map(u64::from).collect();
    Node { state: done, fingerprint: done.into(), pending, kind: (done != ALL_DONE).into(), is_abandoned: false }
}

impl System for Program {
    type State = u32;
    type Move = Move;
    type Label = Option<u32>;
    type Error = Module;

    fn successors(&mut self, &done: &u32) -> Result<Vec<Step<Self>>, Module> {
        waiting(done).try_for_each(|task| self.require(done, task))?;
        self.successes.fetch_add(1, Ordering::Relaxed);
        let steps = waiting(done).enumerate().map(|(position, task)| Step {
            choice: Move::Turn { position, picks: Vec::new() },
            label: Some(task),
            served: Some(task.into()),
            target: node(done | 1 << task),
        });
        Ok(steps.collect())
    }
}

impl Fork for Program {
    fn fork(&mut self) -> Self {
        self.forks += 1;
        self.clone()
    }

    fn join(&mut self, _: Self) {
        self.forks -= 1;
    }
}

/// The components are the loop, a counter of the tasks that have run, and the tasks, which lead to the counter.
const COUNTER: ComponentId = 1;
const FIRST_TASK: ComponentId = 2;

fn component(id: ComponentId, content: u32, ports: &[ComponentId]) -> Component {
    let agenda = (id == LOOP).then(|| Agenda { tasks_can_start: true, ..Agenda::default() });
    let shape = Shape { digest: u128::from(id) << 32 | u128::from(content), waiting: 0, agenda };
    Component { location: Location::Component(id), shape, ports: ports.into() }
}

fn effect(reads: &[ComponentId], components: Vec<Component>) -> Effect<Option<u32>> {
    Effect {
        reads: reads.iter().map(|&id| (Location::Component(id), Role::Plain)).collect(),
        components,
        ended: Vec::new(),
        started: Vec::new(),
        abandons: 0,
        label: None,
        picks: Vec::new(),
        next_picks: None,
        carry: Box::default(),
        meets: false,
        invisible: None,
        countdown: None,
        stuck: None,
    }
}

impl Machine for Program {
    type Whole = u32;
    type Label = Option<u32>;
    type Error = Module;
    type Waiting = ();
    const KINDS: [u8; 2] = [0, 1];

    fn initial(&mut self) -> (u32, Shape) {
        let agenda = Agenda { obligations: 1, early: vec![0], ..Agenda::default() };
        (0, Shape { digest: u128::MAX, waiting: 0, agenda: Some(agenda) })
    }

    fn take(&mut self, &done: &u32, _: &[ComponentId], start: Start, _: &[u8]) -> Result<Option<Taken<Self>>, Module> {
        let Start::Task(id) = start else {
            let started: Vec<_> = (FIRST_TASK..FIRST_TASK + TASKS).collect();
            let tasks = started.iter().map(|&id| component(id, 0, &[COUNTER]));
            let made = [component(LOOP, 0, &[]), component(COUNTER, 0, &[])].into_iter().chain(tasks).collect();
            let carry = loopcheck_search::carry_map(&[0], Some(0), &[]);
            return Ok(Some((Effect { started, carry, ..effect(&[LOOP], made) }, Some(0))));
        };
        let task = id - FIRST_TASK;
        self.require(done, task)?;
        self.successes.fetch_add(1, Ordering::Relaxed);
        let counted = effect(&[id, COUNTER], vec![component(COUNTER, done.count_ones() + 1, &[])]);
        Ok(Some((Effect { ended: vec![id], label: Some(task), ..counted }, Some(done | 1 << task))))
    }

    fn waiting(&self) {}

    fn with_waiting((): &(), label: &Option<u32>, _: u64) -> Option<u32> {
        *label
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Call {
    Depth(usize, usize),
    Mend(Module),
}

struct Loader {
    thread: ThreadId,
    calls: Vec<Call>,
    missing: Option<Module>,
}

impl Loader {
    fn new(missing: Option<Module>) -> Self {
        Loader { thread: thread::current().id(), calls: Vec::new(), missing }
    }

    fn mended(&self) -> Vec<Module> {
        self.calls.iter().filter_map(|call| if let Call::Mend(module) = *call { Some(module) } else { None }).collect()
    }
}

impl Supervisor<Program, Module> for Loader {
    fn next(&mut self, extent: Extent) -> Next {
        self.calls.extend(extent.is_new_depth.then_some(Call::Depth(extent.depth, extent.states)));
        Next::GoOn
    }

    fn mend(&mut self, program: &mut Program, module: Module) -> Result<(), Module> {
        assert_eq!((thread::current().id(), program.forks), (self.thread, 0));
        if self.missing == Some(module) {
            return Err(module);
        }
        assert!(program.loaded.insert(module), "an error from before a mend was reported after it");
        self.calls.push(Call::Mend(module));
        Ok(())
    }
}

type Searched = Result<Graph<Move, Option<u32>>, Module>;
type Search = fn(&mut Program, &Limits<Option<u32>>, &mut Loader) -> Searched;

const SEARCHES: [Search; 2] = [
    |program, limits, loader| explore_with(program, node(0), limits, loader),
    |program, limits, loader| {
        let graph = CachedSearch::new(program).explore(program, limits, true, loader)?;
        Ok(graph.expect("the program comes in components"))
    },
];

fn edges(graph: &Graph<Move, Option<u32>>) -> Vec<(usize, Option<u32>, usize)> {
    graph.edges().map(|(source, edge, target)| (source, *graph.label(edge), target)).collect()
}

#[test]
fn mending_gives_the_graph_of_a_program_that_needed_none_and_repeats_no_work() {
    for search in SEARCHES {
        let mut loaded = Program { loaded: all_modules(), ..Program::default() };
        let whole = search(&mut loaded, &Limits::default(), &mut Loader::new(None)).unwrap();
        assert!(whole.is_complete() && whole.states() >= 1 << TASKS);

        let calls = [1, 2, 4].map(|threads| {
            let (mut program, mut loader) = (Program::default(), Loader::new(None));
            let graph = search(&mut program, &Limits { threads, ..Limits::default() }, &mut loader).unwrap();
            assert!(graph.is_complete() && edges(&graph) == edges(&whole));
            assert_eq!(BTreeSet::from_iter(loader.mended()), all_modules());
            // The cache's threads may each replay a few steps to reach a whole state.
            if threads == 1 || whole.states() == 1 << TASKS {
                assert_eq!(program.successes.load(Ordering::Relaxed), loaded.successes.load(Ordering::Relaxed));
            }
            loader.calls
        });
        assert!(calls.iter().all(|it| *it == calls[0]), "the order depends on the number of threads");
    }
}

#[test]
fn an_error_that_is_not_mended_is_the_result() {
    for (search, threads) in SEARCHES.into_iter().flat_map(|search| [(search, 1), (search, 3)]) {
        let mut loader = Loader::new(Some((7, 0)));
        let result = search(&mut Program::default(), &Limits { threads, ..Limits::default() }, &mut loader);
        assert_eq!(result.err(), Some((7, 0)));
        assert_eq!(loader.mended().iter().map(|module| module.0).max(), Some(7));
    }
}

#[test]
fn nothing_beyond_a_limit_is_mended() {
    for search in SEARCHES {
        let [alone, together] = [1, 3].map(|threads| {
            let (limits, mut loader) = (Limits { threads, max_states: 9000, ..Limits::default() }, Loader::new(None));
            let graph = search(&mut Program::default(), &limits, &mut loader).unwrap();
            assert_eq!((graph.why_incomplete(), graph.states()), (Some(Incomplete::MaxStates), 9000));
            loader.calls
        });
        assert!(alone == together && !alone.contains(&Call::Mend((7, 0))));
    }
}
