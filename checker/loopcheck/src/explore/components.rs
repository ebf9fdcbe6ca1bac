//! A program as the transition cache sees it: each request is a task, and all else that is pending belongs to the loop.

use std::sync::Arc;

use loopcheck_host::{Assumption, Divided, Ending, InBrowser, Source, Start, State, TakenInComponents, Turn};
use loopcheck_script::{self as script, HeapComponent, Holder};
use loopcheck_search::{
    self as search, Agenda, Component, ComponentId, Countdown, Effect, LOOP, Location, Machine, Role, Shape, Stuck,
    Taken, carry_map,
};

use super::system::{
    Abort, Awaits, IDLE, Observed, Point, ProgramSystem, is_request, meets_idle, memo, move_of, objections, obligation,
    position_of,
};
use crate::replay::{Ends, picks_of};

/// A timer with a longer delay usually comes after a response.
const USUAL_RESPONSE: u32 = 20;

/// The loop's own obligations.
fn of_loop(state: &State) -> impl Iterator<Item = Turn> {
    state.pending().filter(|&turn| !is_request(turn) && !state.is_dormant(turn))
}

/// The turn that a step of a route stands for.
pub fn turn_on_route(state: &State, start: search::Start) -> Option<Turn> {
    match start {
        search::Start::Loop(position) => of_loop(state).nth(position as usize),
        search::Start::Task(older) => {
            let mut requests: Vec<_> = state.pending().filter(|&turn| is_request(turn)).collect();
            Some(*requests.select_nth_unstable_by_key(older as usize, |&turn| obligation(turn)).1)
        }
    }
}

fn agenda(state: &State) -> Option<Agenda> {
    let (pending, turns) = (of_loop(state).collect::<Vec<_>>(), state.turns());
    let position = |turn: &Turn| pending.iter().position(|other| other == turn).map(|position| position as u32);
    let mut enabled = turns.iter().filter(|&&turn| !is_request(turn)).map(position).collect::<Option<Vec<_>>>()?;
    // What is ordinary depends on the run, and a shape must not.
    let delay = |&position: &u32| match pending[position as usize] {
        Turn { start: Start::Browser(InBrowser::Queued(Source::UserInteraction)), .. } => u32::MAX,
        turn => state.timer_delay(turn).unwrap_or(0),
    };
    enabled.sort_unstable_by_key(|position| (delay(position), *position));
    let late = enabled.split_off(enabled.partition_point(|position| delay(position) <= USUAL_RESPONSE));
    Some(Agenda {
        obligations: pending.len() as u32,
        early: enabled,
        late,
        tasks_can_start: !pending
            .iter()
            .any(|turn| turn.start == Start::Browser(InBrowser::Queued(Source::Networking))),
        offers: pending.contains(&IDLE),
    })
}

fn location(holder: Holder) -> Location {
    match holder {
        Holder::Numbered(number) => Location::Component(number),
        Holder::Fixed(address) => Location::Fixed(address),
    }
}

fn role(role: script::Role, turn: Turn) -> Role {
    match role {
        script::Role::Counting => Role::Counting,
        // Other turns may go on with callbacks that the countdown has no part in.
        script::Role::Joined if is_request(turn) => Role::Joined,
        script::Role::Plain | script::Role::Joined => Role::Plain,
        script::Role::Watching => Role::Watching,
        script::Role::Final => Role::Final,
    }
}

impl ProgramSystem {
    fn component(
        &self,
        HeapComponent { holder, digest, ports, waiting }: HeapComponent,
        next: &State,
    ) -> Option<Component> {
        let is_loop = location(holder) == Location::Component(LOOP);
        let (waiting, agenda) = (self.awaits.set_of(&waiting)?, if is_loop { Some(agenda(next)?) } else { None });
        Some(Component {
            location: location(holder),
            shape: Shape { digest: digest ^ u128::from(is_loop), waiting, agenda },
            ports,
        })
    }

    fn effect(
        &mut self,
        from: &State,
        turn: Turn,
        result: TakenInComponents<Vec<(usize, String)>>,
    ) -> Option<Taken<Self>> {
        let (TakenInComponents { taken, change, next }, transcript) = (&result, &result.taken.transcript);
        let picks = picks_of(transcript);
        let (mut label, target) =
            self.observe_turn(from, || memo(from, &move_of(position_of(from, turn), transcript), true), taken.clone());
        label.left_waiting.clear();
        label.objections = next.as_ref().map(|(_, objections)| objections.clone()).unwrap_or_default();

        let is_usual = |assumption: &Assumption| {
            matches!(assumption, Assumption::DefaultResponse | Assumption::Quirk(_) | Assumption::Stamps)
        };
        let is_invisible = label == Observed { engines: label.engines, ..Observed::default() }
            && matches!(transcript.ending, Ending::Finished)
            && picks.is_empty()
            && transcript.assumptions.iter().all(is_usual)
            && !change.reads_loop;
        let class = || (from.cause(turn).and_then(|cause| cause.at), change.sites.clone());
        let invisible = is_invisible.then(|| self.classes.insert_full(class()).0 as u32);
        let obligations = |state: &State| of_loop(state).map(obligation).collect::<Vec<_>>();
        let after = taken.next.as_deref().map(obligations).unwrap_or_default();

        let mut effect =
            Effect {
                reads: change
                    .reads
                    .iter()
                    .map(|&(read, it)| (read.map_or(Location::Tasks, location), role(it, turn)))
                    .collect(),
                components: Vec::new(),
                ended: change.ended.clone(),
                started: change.started.clone(),
                abandons: self.awaits.set_of(&change.abandoned)?,
                label,
                picks,
                next_picks: transcript.next_picks(),
                carry: carry_map(&obligations(from), Some(obligation(turn)), &after),
                meets: meets_idle(from, (turn, &picks_of(transcript)), taken.next.as_deref()),
                invisible,
                countdown: change.countdown.map(|(tally, script::Countdown { reaches_zero, is_last_act, .. })| {
                    Countdown { tally: location(tally), reaches_zero, is_last_act }
                }),
                stuck: match target.state {
                    Point::Between(_) => None,
                    Point::Endless(lines, _) => {
                        Some(Stuck { kind: target.kind, round: Some(Observed { lines, ..Observed::default() }) })
                    }
                    Point::GivenUp => Some(Stuck { kind: target.kind, round: None }),
                },
            };
        let Some((next, _)) = result.next else { return Some((effect, None)) };
        self.jitter_mattered |= next.state.jitter_excludes_a_turn();
        let components = result.change.components.into_iter().map(|component| self.component(component, &next.state));
        effect.components = components.collect::<Option<_>>()?;
        Some((effect, Some(next)))
    }
}

impl Machine for ProgramSystem {
    type Whole = Divided;
    type Label = Observed;
    type Error = Abort;
    type Waiting = Awaits;

    const KINDS: [u8; 2] = [Ends::Idle as u8, Ends::Never as u8];

    fn initial(&mut self) -> (Divided, Shape) {
        (Divided::initial(Arc::clone(&self.initial)), Shape { agenda: agenda(&self.initial), ..Shape::default() })
    }

    fn take(
        &mut self,
        from: &Divided,
        live: &[ComponentId],
        start: search::Start,
        picks: &[u8],
    ) -> Result<Option<Taken<Self>>, Abort> {
        let turn = match start {
            search::Start::Task(component) => from.request(component),
            search::Start::Loop(_) => turn_on_route(&from.state, start),
        };
        let Some(turn) = turn else { return Ok(None) };
        self.misses += 1;
        let look =
            |executable: &mut _, next: &State| objections(executable, &self.observers, next, &mut self.assumptions);
        let result = self.executable.take_in_components((from, live), (turn, picks), &self.allowance, look)?;
        Ok(result.and_then(|result| self.effect(&from.state, turn, result)))
    }

    fn waiting(&self) -> Awaits {
        self.awaits.clone()
    }

    fn with_waiting(awaits: &Awaits, label: &Observed, waiting: u64) -> Observed {
        let sites = awaits.sites();
        let mut left_waiting: Vec<_> =
            (0..sites.len()).filter(|bit| waiting >> bit & 1 == 1).map(|bit| sites[bit]).collect();
        left_waiting.sort_unstable();
        Observed { left_waiting, ..label.clone() }
    }
}
