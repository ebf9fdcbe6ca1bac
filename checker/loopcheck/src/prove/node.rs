//! Node's machine as a subject of proofs, and its steps in words.

use loopcheck_event_loop::Engine;
use loopcheck_event_loop::node::proof::{self, Action, DELAYS, Move, Waiting, Watched};
use loopcheck_event_loop::node::{Event, Item, Mutant, Rule, Settings, Turn};
use loopcheck_event_loop::proof::{AbstractSystem, General, Id, Properties, Property, Setup};

use super::subject::{Effect, Machine, RUN_A_JOB, Repertoire, Subject, letter};

/// A fair run does not stay in one poll phase for ever, nor only make up for drains. The other obligations are those of
/// `fair-time`, one for each delay: a list that always has timers is served again and again. Immediates need none.
const MOVE_ON: u64 = 0;

impl Machine for Watched {
    const THEOREMS: &[Property] = &Property::NODE_THEOREMS;
    const NON_THEOREMS: &[Property] = &Property::NODE_NON_THEOREMS;
    const CHECKS: &[Property] = &[Property::OfferedTurns];
    const MUTANTS: &[Mutant] = Mutant::ALL;
    const GROUPS: &[&[Property]] = proof::GROUPS;
    const COSTLY: &[Property] = &[Property::ImmediateBeforeTimer];
    const AT_RISK: &[Property] = &[Property::ImmediateBeforeTimer];
    const ENGINES: &[Engine] = &[Engine::Node20, Engine::Node26_15];
    const NEAR_THE_TEXT: Option<Engine> = Some(Engine::Node26_15);
    const MOST_ITEMS: usize = 3;
    const ITEMS_TO_DEPART: usize = 3;

    fn describe(mutant: Mutant) -> (&'static str, &'static str) {
        (mutant.name(), mutant.change())
    }

    fn duties() -> Vec<String> {
        proof::duties()
    }

    fn abstract_system(group: usize, setup: Setup<Mutant>) -> Box<dyn AbstractSystem> {
        proof::abstract_system(group, setup)
    }
}

impl Subject for Watched {
    type Move = Move;
    type Mutant = Mutant;

    const DELAYS: &[u32] = &DELAYS;
    const QUEUES: u32 = Waiting::ALL.len() as u32;

    fn start(mutant: Option<Mutant>, engine: Option<Engine>, watched: Properties) -> Self {
        Watched::new(Settings { jitter: None, mutant, ..Settings::default() }, engine, watched)
    }

    fn spelling(&self) -> Vec<u8> {
        self.identity()
    }

    fn is_between_turns(&self) -> bool {
        self.machine().is_between_turns()
    }

    fn each_step(&self, bound: usize, repertoire: Repertoire, mut visit: impl FnMut(Move, Effect, Self)) {
        let is_wanted = |choice| {
            use Move::*;
            repertoire == Repertoire::Everything
                || matches!(choice, Load { is_module: false } | Start(Turn::Main | Turn::Immediate) | StartTimer(_))
                || matches!(choice, SetTimer { delay: 1, repeats: false } | SetImmediate | NextTick)
                || matches!(choice, RunTick | Return | EndTurn | PassAgainAndEndTurn)
        };
        self.successors(bound, is_wanted, |choice, seen, next| {
            let served = match (choice, self.action(choice)) {
                (Move::RunTick | Move::RunMicrotask, _) => Some(RUN_A_JOB),
                (_, Some(Action::Rule(Rule::Start(started)))) => {
                    self.machine().item(started).and_then(|item| match item {
                        Item::Message(_) | Item::Drain => None,
                        Item::Timer(timeout) => Some(timeout.delay.into()),
                        _ => Some(MOVE_ON),
                    })
                }
                _ => None,
            };
            let oldest_left = (0..).zip(seen.oldest_left).map(|(queue, has_left)| u32::from(has_left) << queue).sum();
            let ends_jobs = matches!(choice, Move::EndTurn | Move::PassAgainAndEndTurn | Move::Exit | Move::Stop);
            let effect = |served| Effect { broken: seen.broken, oldest_left, ends_jobs, served, fired: seen.fired };
            // A timer meets two obligations. A step can name one, so a fair run takes it now for one and now for the other.
            if matches!(choice, Move::StartTimer(_)) {
                visit(choice, effect(Some(MOVE_ON)), next.clone());
            }
            visit(choice, effect(served), next);
        });
    }

    fn coarsened(self) -> Vec<Self> {
        self.blurred()
    }

    fn obligations(&self) -> Vec<u64> {
        let lists = DELAYS.into_iter().filter(|&delay| self.longest_waiting(Waiting::List(delay)).is_some());
        let waits = self.longest_waiting(Waiting::ReferencedImmediates).is_some();
        lists.map(u64::from).chain(waits.then_some(MOVE_ON)).collect()
    }

    fn oldest(&self, queue: u32) -> Option<Id> {
        self.longest_waiting(Waiting::ALL[queue as usize])
    }

    fn tell(&mut self, choice: Move) -> Option<(Vec<String>, Properties)> {
        let mut clauses = Vec::from_iter(silent_step(&self.action(choice)?));
        let seen = self.step(choice, &mut |event| clauses.push(clause(event))).ok()?;
        Some((clauses, seen.broken))
    }
}

/// What has no event of its own.
fn silent_step(action: &Action<General>) -> Option<String> {
    let starts_or_stops = |starts: bool| if starts { "starts" } else { "stops" };
    Some(match *action {
        Action::Rule(Rule::Reject(id)) => format!("promise {} is rejected with no handler", letter(id)),
        Action::Rule(Rule::Handle(id)) => format!("promise {} gets a handler", letter(id)),
        Action::Rule(Rule::RefreshTimer(ref timeout)) => format!("{} is refreshed", letter(timeout.handle)),
        Action::Rule(Rule::Listen(_, listens)) => format!("a port {} listening", starts_or_stops(listens)),
        Action::Rule(_) => return None,
        Action::Receive { .. } => "another thread posts".into(),
        Action::SetOpen(is_open) => format!("the loop {} hearing from other threads", starts_or_stops(is_open)),
        Action::Stop => "another thread terminates this one".into(),
        Action::EndEntryAsScript => "the entry is to end as a script does".into(),
        Action::PassAgainAndEndTurn => "another timer has fallen due, so a second pass is to follow".into(),
    })
}

fn clause(event: &Event<'_, General>) -> String {
    match *event {
        Event::CheckBegan => "the check phase begins".into(),
        Event::CallbackStarted(ref item) => format!("{} starts", callback(item)),
        Event::TickStarted(id) => format!("tick {} starts", letter(*id)),
        Event::MicrotaskStarted(id) => format!("microtask {} starts", letter(*id)),
        Event::ReportStarted => "the rejections are reported".into(),
        Event::Returned => "it returns".into(),
        Event::Threw => "it throws, and a listener takes the exception".into(),
        Event::TurnEnded => "the turn ends".into(),
        Event::Exited => "the process ends".into(),
        Event::Loaded { is_module } => format!("the entry is {}", if is_module { "a module" } else { "a script" }),
        Event::TickQueued(id) => format!("tick {} is queued", letter(*id)),
        Event::MicrotaskQueued(id) => format!("microtask {} is queued", letter(*id)),
        Event::TimerSet(timeout) => format!("{} is set for {} ms", callback(&Item::Timer(timeout)), timeout.delay),
        Event::ImmediateQueued(id) => format!("immediate {} is queued", letter(*id)),
        Event::Cleared(id) => format!("{} is cleared", letter(*id)),
        Event::ReferenceChanged(id, true) => format!("{} is referenced", letter(*id)),
        Event::ReferenceChanged(id, false) => format!("{} is unreferenced", letter(*id)),
        Event::IoStarted(id) => format!("I/O {} begins", letter(*id)),
        Event::MessagePosted(port, id) => format!("message {} is posted to port {}", letter(*id), letter(*port)),
        Event::CloseQueued(id) => format!("close callback {} is queued", letter(*id)),
        Event::Cancelled(id) => format!("{} is cancelled", letter(*id)),
        Event::TimePassed(milliseconds) => format!("{milliseconds} ms pass"),
    }
}

fn callback(item: &Item<'_, General>) -> String {
    match *item {
        Item::Main(_) => "the entry".into(),
        Item::Timer(timer) => format!("{} {}", if timer.repeats { "interval" } else { "timer" }, letter(timer.handle)),
        Item::Immediate(id, _) => format!("immediate {}", letter(*id)),
        Item::Io(id) => format!("the callback of I/O {}", letter(*id)),
        Item::Message(id) => format!("the listener for message {}", letter(*id)),
        Item::Close(id) => format!("close callback {}", letter(*id)),
        Item::Drain => "a drain that was put off".into(),
        Item::BeforeExit => "the beforeExit event".into(),
        Item::Exit => "the exit event".into(),
    }
}
