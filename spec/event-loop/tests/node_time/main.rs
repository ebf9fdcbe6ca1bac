//! Node's symbolic time against a clock that ticks: along random runs of random programs, both must offer the same
//! callbacks and give the same earliest time.

mod ticking;

use std::collections::hash_map::DefaultHasher;
use std::collections::{BTreeSet, VecDeque};
use std::fmt::Debug;
use std::hash::{Hash, Hasher};

use loopcheck_event_loop::Program;
use loopcheck_event_loop::node::{Item, NodeLoop, Rule, Settings, Timeout, Turn};
use quickcheck::{Gen, QuickCheck};

use ticking::Ticking;

/// Everything that a program makes has a number of its own.
type Name = u32;

#[derive(Clone, Copy, Debug)]
enum Act {
    Timer { name: Name, delay: u32, repeats: bool },
    Refresh { name: Name, delay: u32 },
    Immediate(Name),
    Io(Name),
    Message(Name),
    Clear(Name),
    Unref(Name),
    Busy(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Callback {
    Main,
    Named(Name),
    BeforeExit,
    Exit,
}

#[derive(Clone, Debug)]
struct Names;

impl Program for Names {
    type Callback = ();
    type Microtask = ();
    type Task = Name;
    type Handle = Name;
    type Promise = ();
    type Queue<T: Clone + Debug> = VecDeque<T>;
}

#[derive(Clone)]
struct Symbolic(NodeLoop<Names>);

impl Symbolic {
    fn new(jitter: Option<u32>, is_module: bool, tracks_elapsed: bool) -> Self {
        let mut machine = Self(NodeLoop::new(Settings { jitter, tracks_elapsed, ..Settings::default() }));
        machine.apply(Rule::Load { steps: 0, is_module });
        machine
    }

    fn apply(&mut self, rule: Rule<Names>) {
        self.0.apply(rule, &mut |_| {}).unwrap();
    }

    fn offers(&self) -> Vec<(Callback, Turn)> {
        let callback = |turn| match self.0.pending().find(|(pending, _)| *pending == turn).unwrap().1 {
            Item::Main(_) => Callback::Main,
            Item::Timer(Timeout { handle: name, .. }) | Item::Immediate(name, _) => Callback::Named(*name),
            Item::Io(name) | Item::Message(name) | Item::Close(name) => Callback::Named(*name),
            Item::BeforeExit => Callback::BeforeExit,
            Item::Exit | Item::Drain => Callback::Exit,
        };
        self.0.turns().into_iter().map(|turn| (callback(turn), turn)).collect()
    }

    fn act(&mut self, act: Act) {
        let timeout = |handle, delay, repeats| Timeout { handle, callback: (), delay, repeats, is_referenced: true };
        match act {
            Act::Timer { name, delay, repeats } => self.apply(Rule::SetTimer(timeout(name, delay, repeats))),
            Act::Refresh { name, delay } => self.apply(Rule::RefreshTimer(timeout(name, delay, false))),
            Act::Immediate(handle) => self.apply(Rule::SetImmediate { handle, callback: () }),
            Act::Io(name) => self.apply(Rule::StartIo(name)),
            Act::Message(name) => self.apply(Rule::PostMessage { port: name % 2, steps: name }),
            Act::Clear(name) => [Rule::ClearTimer(name), Rule::ClearImmediate(name)].map(|it| self.apply(it))[0],
            Act::Unref(name) => self.apply(Rule::Reference(name, false)),
            Act::Busy(milliseconds) => self.apply(Rule::Busy(milliseconds)),
        }
    }

    /// Gives the time at which the turn started.
    fn take(&mut self, turn: Turn, acts: &[Act]) -> Option<u64> {
        self.apply(Rule::Start(turn));
        let started = self.0.elapsed();
        acts.iter().for_each(|&act| self.act(act));
        self.apply(Rule::Return);
        self.apply(Rule::EndTurn);
        started
    }

    fn identity(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.0.hash(&mut hasher);
        hasher.finish()
    }
}

/// Makes up what each callback does.
struct Author {
    dice: std::vec::IntoIter<u8>,
    /// The delay of each name that is a timeout.
    made: Vec<Option<u32>>,
}

impl Author {
    fn roll(&mut self, sides: usize) -> usize {
        self.dice.next().map_or(0, |die| usize::from(die) % sides)
    }

    fn act(&mut self, longest_delay: usize) -> Act {
        let (name, old) = (self.made.len() as Name, self.roll(self.made.len()));
        let delay = 1 + self.roll(longest_delay) as u32;
        let act = match (self.roll(16), self.made[old]) {
            (0..=6, _) => Act::Timer { name, delay, repeats: false },
            (7, _) => Act::Timer { name, delay, repeats: true },
            (8, _) => Act::Io(name),
            (9, _) => Act::Message(name),
            (10, Some(delay)) => Act::Refresh { name: old as Name, delay },
            (11, _) => Act::Clear(old as Name),
            (12, _) => Act::Unref(name - 1),
            (13, _) => Act::Busy(delay),
            _ => Act::Immediate(name),
        };
        self.made.push(if let Act::Timer { delay, repeats: false, .. } = act { Some(delay) } else { None });
        act
    }
}

fn both_clocks_agree(dice: Vec<u8>) -> bool {
    let mut author = Author { dice: dice.into_iter(), made: vec![None] };
    let (jitter, is_module) = ([Some(2), None, Some(0), Some(1)][author.roll(4)], author.roll(4) == 1);
    let (longest_delay, most_pending) = if jitter.is_some() { (6, 7) } else { (ticking::LONGEST_STRICT_DELAY, 4) };
    let (mut symbolic, mut ticking) = (Symbolic::new(jitter, is_module, true), Ticking::new(jitter, is_module));
    for _ in 0..12 {
        let offers = symbolic.offers();
        if offers.iter().map(|&(callback, _)| callback).collect::<BTreeSet<_>>() != ticking.offers() {
            return false;
        }
        let Some(&(callback, turn)) = offers.get(author.roll(offers.len().max(1))) else { break };
        let room = most_pending - symbolic.0.pending().count().min(most_pending);
        let count = if callback == Callback::Main { room } else { author.roll(4).min(room + 1) };
        let acts: Vec<_> = (0..count).map(|_| author.act(longest_delay)).collect();
        if symbolic.take(turn, &acts) != Some(ticking.take(callback, &acts)) {
            return false;
        }
    }
    true
}

#[test]
fn symbolic_time_is_a_millisecond_clock() {
    QuickCheck::new().rng(Gen::from_size_and_seed(200, 6)).tests(150).quickcheck(both_clocks_agree as fn(_) -> _);
}

/// How many states there are if the entry does `main`, and each later callback what `then` says.
fn states(jitter: Option<u32>, main: &[Act], then: impl Fn(Callback) -> Vec<Act>) -> usize {
    let (mut seen, mut waiting) = (BTreeSet::new(), vec![Symbolic::new(jitter, false, false)]);
    while let Some(state) = waiting.pop() {
        for (callback, turn) in state.offers() {
            let mut next = state.clone();
            next.take(turn, &if callback == Callback::Main { main.to_vec() } else { then(callback) });
            waiting.extend(seen.insert(next.identity()).then_some(next));
        }
        assert!(seen.len() < 10_000, "the states do not repeat");
    }
    seen.len()
}

fn timer(name: Name, delay: u32) -> Act {
    Act::Timer { name, delay, repeats: false }
}

#[test]
fn endless_programs_repeat_their_states() {
    let intervals = [(1, 10), (2, 25)].map(|(name, delay)| Act::Timer { name, delay, repeats: true });
    let again = |callback| Vec::from_iter((callback == Callback::Named(1)).then_some(Act::Immediate(1)));
    let counts = [Some(0), Some(4), None].map(|jitter| {
        [
            states(jitter, &intervals[..1], |_| Vec::new()),
            states(jitter, &intervals, |_| Vec::new()),
            states(jitter, &[Act::Immediate(1), timer(2, 20)], again),
        ]
    });
    assert_eq!(counts, [[1, 8, 2], [1, 27, 9], [2, 6, 3]]);
}

#[test]
fn a_long_delay_and_many_timers_make_a_state_each() {
    assert_eq!(states(Some(4), &[timer(1, 1_000_000)], |_| Vec::new()), 4);
    for jitter in [Some(4), None] {
        for delay in [|_| 50, |name| name, |name| 10 * name] {
            let timers: Vec<_> = (1..=300).map(|name| timer(name, delay(name))).collect();
            assert_eq!(states(jitter, &timers, |_| Vec::new()), 303);
        }
    }
    let shuffled: Vec<_> = (1..=300).map(|name| timer(name, 10 + name * 7919 % 307 * 10)).collect();
    assert_eq!(states(Some(4), &shuffled, |_| Vec::new()), 303);
}
