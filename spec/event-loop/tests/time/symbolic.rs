//! Runs a script on the machine a turn at a time, as the checker does.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::fmt::Debug;
use std::hash::{DefaultHasher, Hash, Hasher};

use loopcheck_event_loop::{EventLoop, Program, Rule, Settings, Source, Turn, Work};

use crate::script::{Op, Script, letter};

#[derive(Clone, Debug)]
pub struct Indices;

impl Program for Indices {
    type Callback = usize;
    type Microtask = usize;
    type Task = usize;
    type Handle = usize;
    type Promise = usize;
    type Queue<T: Clone + Debug> = VecDeque<T>;
}

/// What may be printed, each with the earliest time of its last letter if elapsed time is tracked.
pub type Outcomes = BTreeMap<String, Option<u64>>;

#[derive(Clone, Hash)]
pub struct Page {
    pub machine: EventLoop<Indices>,
    /// How often each callback has run.
    runs: BTreeMap<usize, usize>,
}

impl Page {
    /// Just after the main script's turn.
    pub fn load(script: &Script, settings: Settings) -> Self {
        let mut page = Self { machine: EventLoop::new(settings), runs: BTreeMap::new() };
        page.apply(Rule::QueueTask(Source::DomManipulation, 0));
        page.take(Turn::Queued(Source::DomManipulation), script);
        page
    }

    pub fn identity(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.hash(&mut hasher);
        hasher.finish()
    }

    pub fn forget_runs(&mut self) {
        self.runs.clear();
    }

    /// Gives what the turn prints, and when it last does.
    pub fn take(&mut self, turn: Turn, script: &Script) -> (String, Option<u64>) {
        let (mut printed, mut time) = (String::new(), None);
        let mut work = self.machine.start(turn, &mut |_| {}).unwrap();
        loop {
            if let Some(Work::Task(callback) | Work::Timer(callback) | Work::FrameCallback(callback)) = work {
                printed.extend(letter(callback));
                time = self.machine.elapsed();
                self.call(callback, script);
            }
            let Some(rule) = self.machine.forced() else { return (printed, time) };
            work = self.apply(rule);
        }
    }

    fn call(&mut self, callback: usize, script: &Script) {
        self.apply(Rule::CallBack);
        for &op in script.ops(callback) {
            self.apply(match op {
                Op::Timeout(callback, delay) => Rule::SetTimer { handle: callback, delay, repeats: false, callback },
                Op::Interval { callback, delay, .. } => {
                    Rule::SetTimer { handle: callback, delay, repeats: true, callback }
                }
                Op::Clear(handle) => Rule::ClearTimer(handle),
                Op::Message(callback) => Rule::QueueTask(Source::PostedMessage, callback),
                Op::PortMessage(callback) => Rule::QueueTask(Source::Port, callback),
                Op::Fetch(callback) => Rule::StartParallel(callback),
                Op::Frame(callback) => Rule::RequestFrame { handle: callback, callback },
                Op::Busy(milliseconds) => Rule::Busy(milliseconds),
            });
        }
        let runs = self.runs.entry(callback).or_default();
        *runs += 1;
        if script.is_last_run(callback, *runs) {
            self.apply(Rule::ClearTimer(callback));
        }
        self.apply(Rule::Return);
    }

    pub fn apply(&mut self, rule: Rule<Indices>) -> Option<Work<Indices>> {
        self.machine.apply(rule, &mut |_| {}).unwrap()
    }
}

/// States of one identity share their futures, so a hash that left too much out would give wrong outcomes.
pub struct Search<'a> {
    script: &'a Script,
    futures: HashMap<u64, Outcomes>,
    pub jitter_mattered: bool,
}

impl<'a> Search<'a> {
    pub fn new(script: &'a Script) -> Self {
        Self { script, futures: HashMap::new(), jitter_mattered: false }
    }

    pub fn outcomes(&mut self, settings: Settings) -> Outcomes {
        self.future(&Page::load(self.script, settings))
    }

    fn future(&mut self, page: &Page) -> Outcomes {
        if page.machine.is_idle() {
            return Outcomes::from([(String::new(), None)]);
        }
        if let Some(known) = self.futures.get(&page.identity()) {
            return known.clone();
        }
        self.jitter_mattered |= page.machine.jitter_excludes_a_turn();
        let turns = page.machine.turns();
        assert!(!turns.is_empty(), "time stands still");

        let mut outcomes = Outcomes::new();
        for turn in turns {
            let mut next = page.clone();
            let (printed, time) = next.take(turn, self.script);
            for (rest, later) in self.future(&next) {
                let last = later.or(time);
                outcomes.entry(printed.clone() + &rest).and_modify(|known| *known = last.min(*known)).or_insert(last);
            }
        }
        self.futures.insert(page.identity(), outcomes.clone());
        outcomes
    }
}
