//! Node's machine as a subject of proofs, and its steps in words.

use loopcheck_event_loop::node::proof::{DELAYS, Move, Waiting, Watched};
use loopcheck_event_loop::node::{Event, Item, Mutant, Rule, Settings, Turn};
use loopcheck_event_loop::proof::{General, Id, Properties, Property};

use super::subject::{Effect, RUN_A_JOB, Subject, letter};

/// A fair run does not stay in one poll phase for ever, nor only make up for drains. The other obligations are those of
/// `fair-time`, one for each delay: a list that always has timers is served again and again. Immediates need none.
const MOVE_ON: u64 = 0;

impl Subject for Watched {
    type Move = Move;
    type Mutant = Mutant;

    const THEOREMS: &[Property] = &Property::NODE_THEOREMS;
    const NON_THEOREMS: &[Property] = &Property::NODE_NON_THEOREMS;
    const MUTANTS: &[Mutant] = Mutant::ALL;
    const DELAYS: &[u32] = &DELAYS;
    const BOUNDS: [usize; 3] = [2, 2, 3];
    const QUEUES: u32 = Waiting::ALL.len() as u32;

    fn describe(mutant: Mutant) -> (&'static str, &'static str) {
        (mutant.name(), mutant.change())
    }

    fn start(mutant: Option<Mutant>, watched: Properties) -> Self {
        Watched::new(Settings { jitter: None, mutant, ..Settings::default() }, watched)
    }

    fn spelling(&self) -> Vec<u8> {
        self.identity()
    }

    fn is_between_turns(&self) -> bool {
        self.machine().is_between_turns()
    }

    fn each_step(&self, bound: usize, mut visit: impl FnMut(Move, Effect, Self)) {
        self.successors(bound, |choice, seen, next| {
            let served = match choice {
                Move::RunTick | Move::RunMicrotask => Some(RUN_A_JOB),
                Move::Start(_) | Move::StartTimer(_) | Move::StartPolled(_) => self.rule(choice).and_then(|rule| {
                    let is_it = |(turn, _): &(Turn, _)| matches!(rule, Rule::Start(started) if started == *turn);
                    match self.machine().pending().find(is_it)?.1 {
                        Item::Message(_) | Item::Drain => None,
                        Item::Timer(timeout) => Some(timeout.delay.into()),
                        _ => Some(MOVE_ON),
                    }
                }),
                _ => None,
            };
            let oldest_left = (0..).zip(seen.oldest_left).map(|(queue, has_left)| u32::from(has_left) << queue).sum();
            let ends_jobs = matches!(choice, Move::EndTurn | Move::Exit);
            visit(choice, Effect { broken: seen.broken, oldest_left, ends_jobs, served }, next);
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
        let mut clauses = Vec::from_iter(match self.rule(choice)? {
            Rule::Reject(id) => Some(format!("promise {} is rejected with no handler", letter(id))),
            Rule::Handle(id) => Some(format!("promise {} gets a handler", letter(id))),
            Rule::RefreshTimer(timeout) => Some(format!("{} is refreshed", letter(timeout.handle))),
            Rule::Listen(_, listens) => Some(format!("a port {} listening", if listens { "starts" } else { "stops" })),
            _ => None,
        });
        let seen = self.step(choice, &mut |event| clauses.push(clause(event))).ok()?;
        Some((clauses, seen.broken))
    }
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
