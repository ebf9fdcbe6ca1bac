//! What the bounded search leaves out, checked on random runs: long queues, other delays, busy turns and jitter.

use quickcheck::{Gen, QuickCheck};

use super::kinds::{Context, Marking, PORTS};
use super::marked::{self, Control, audience};
use super::monitors::Monitors;
use super::{Action, DELAYS, GROUPS, Move, Seen, Watched};
use crate::Engine;
use crate::node::{Mutant, Rule, Settings};
use crate::proof::abstraction::testing::{Shadow, footprints_lose_no_step};
use crate::proof::abstraction::{MARKS, Setup, marks_in_use, may_name};
use crate::proof::{Id, Properties, Property};

fn check(seed: u64, tests: u64, property: fn(u8, Vec<u16>) -> bool) {
    QuickCheck::new().rng(Gen::from_size_and_seed(400, seed)).tests(tests).quickcheck(property);
}

/// Takes one enabled move for each of the dice, and tells whether each step is `right`. The run has spells in which the
/// program piles work up and spells in which the loop works it off.
fn every_step(pick: u8, dice: &[u16], mut right: impl FnMut(Seen, &Watched) -> bool) -> bool {
    let jitter = [None, Some(0), Some(4)][usize::from(pick % 3)];
    let settings = Settings { jitter, tracks_elapsed: pick % 2 == 1, ..Settings::default() };
    let mut state = Watched::new(settings, None, Property::NODE_THEOREMS.into_iter().collect());
    dice.iter().enumerate().all(|(index, &die)| {
        let piles_up = index % 100 < 20 || die % 4 == 0;
        let mut moves = state.moves(&[0, 2, 3, 9]);
        moves.retain(|&choice| !matches!(choice, Move::Exit | Move::Stop));
        moves.push(Move::Busy(u32::from(die % 7)));
        let turn = usize::from(die / 8) % moves.len();
        moves.rotate_left(turn);
        moves.sort_by_key(|&choice| state.creates(choice) != piles_up);
        let seen = moves.into_iter().find_map(|choice| state.step(choice, &mut |_| {}).ok());
        seen.is_none_or(|seen| right(seen, &state))
    })
}

#[test]
fn the_theorems_hold_on_random_programs() {
    check(1, 200, |pick, dice| every_step(pick, &dice, |seen, _| seen.broken == Properties::NONE));
}

#[test]
fn a_loop_with_work_to_do_is_never_stuck() {
    check(2, 200, |pick, dice| {
        every_step(pick, &dice, |_, state| {
            let machine = state.machine();
            let has_work = !machine.io.is_empty() || !machine.timers.is_empty() && machine.is_alive();
            !(has_work && machine.is_between_turns() && machine.turns().is_empty())
        })
    });
}

/// So a checker that takes only the forced step inside a turn misses no step of the loop's.
#[test]
fn the_forced_step_is_the_only_one_that_the_loop_can_take() {
    check(3, 40, |pick, dice| {
        every_step(pick, &dice, |_, state| {
            let own = [Move::RunTick, Move::RunMicrotask, Move::ReportRejections, Move::EndTurn];
            let enabled = own.into_iter().filter(|&choice| state.clone().step(choice, &mut |_| {}).is_ok());
            let enabled: Vec<_> = enabled.filter_map(|choice| state.action(choice)).collect();
            format!("{enabled:?}") == format!("{:?}", Vec::from_iter(state.machine().forced().map(Action::Rule)))
        })
    });
}

fn setup(group: usize, engine: Engine) -> Setup<Mutant> {
    Setup {
        theorems: GROUPS[group].iter().copied().collect(),
        engines: vec![Some(engine)],
        mutant: None,
        queue_mutant: None,
    }
}

/// What `loopcheck prove` takes on trust: that the kinds of item stand for all, and that a clock which knows nothing
/// lets the loop come to every phase that a real one does.
#[test]
fn the_abstract_system_can_follow_every_real_run() {
    check(5, 60, |pick, dice| {
        let (group, engine) = (dice.len() % GROUPS.len(), [Engine::Node20, Engine::Node26_15][usize::from(pick % 2)]);
        let (setup, jitter) = (setup(group, engine), [None, Some(0), Some(4)][usize::from(pick % 3)]);
        let mut real = Watched::new(Settings { jitter, ..Settings::default() }, Some(engine), Properties::NONE);
        let (watched, mut monitors) = (setup.theorems, Monitors::default());
        let mut shadow = Shadow::new(marked::explorer(group, setup));
        let marking = shadow.abstraction().marking;
        let in_use = |real: &Watched, monitors: &Monitors| marks_in_use((&real.machine, monitors));
        dice.iter().enumerate().all(|(index, &die)| {
            let most = if matches!(marking, Marking::Work | Marking::Rivals) { 1 } else { MARKS.len() };
            let free = MARKS.into_iter().find(|&mark| may_name(mark, &in_use(&real, &monitors), most));
            let mut moves = real.moves(&DELAYS);
            moves.retain(|choice| !matches!(choice, Move::Exit | Move::Stop));
            let turn = usize::from(die / 8) % moves.len();
            moves.rotate_left(turn);
            let is_slow =
                |choice| real.creates(choice) || matches!(choice, Move::Receive(_) | Move::Busy(_) | Move::Linger(_));
            moves.sort_by_key(|&choice| is_slow(choice) != (index % 100 < 15 || die % 5 == 0));
            moves.into_iter().any(|choice| {
                // A state may know less of a running interval than its real clock does.
                let is_interval = matches!(choice, Move::SetTimer { repeats: true, .. }) && marking == Marking::Rivals;
                let fits =
                    |mark, delay| shadow.states.iter().all(|it| shadow.abstraction().delays(it, mark).contains(&delay));
                let free = free.filter(|&mark| !matches!(choice, Move::SetTimer { delay, .. } if !fits(mark, delay)));
                let Id(fresh) =
                    free.filter(|_| marking.covers(choice) && !is_interval).unwrap_or(Id(10 + index as u32));
                real.names = fresh - 1;
                let Some(mut action) = real.action(choice) else { return false };
                if let Action::Rule(Rule::PostMessage { port, .. }) | Action::Receive { port, .. } = &mut action {
                    *port = PORTS[usize::from(die % 2)];
                }
                let taken = action.take(&mut real.machine, &mut |event| {
                    audience(watched, &event).into_iter().for_each(|asked| _ = monitors.see(watched, asked, &event));
                });
                taken.is_ok()
            });
            if marking != Marking::Work {
                monitors.forget_references();
            }
            let at = |position| Control::of(&real.machine, &Context { marking, position: Some(position) });
            let (controls, in_use) = (Vec::from_iter(real.machine.positions.iter().map(at)), in_use(&real, &monitors));
            shadow.step();
            shadow.go_on_while(|state| state.control.is_between_turns() && state.monitors == monitors);
            shadow.keep(&in_use, |state| controls.contains(&state.control) && state.monitors == monitors);
            controls.iter().all(|control| shadow.states.iter().any(|state| state.control == *control))
        })
    });
}

#[test]
fn steps_that_are_not_run_again_change_nothing() {
    for group in 0..GROUPS.len() {
        assert!(footprints_lose_no_step(marked::explorer(group, setup(group, Engine::Node20))), "{group}");
    }
}

#[test]
fn blurred_states_can_take_every_real_step() {
    check(4, 150, |_, dice| {
        let settings = Settings { jitter: None, ..Settings::default() };
        let mut real = Watched::new(settings, None, Property::NODE_THEOREMS.into_iter().collect());
        let mut blurred = vec![real.clone()];
        dice.into_iter().all(|die| {
            let mut moves = real.moves(&DELAYS);
            moves.retain(|&choice| {
                !matches!(choice, Move::Exit | Move::Stop) && (!real.creates(choice) || real.pending_items() < 4)
            });
            let turn = usize::from(die / 2) % moves.len();
            moves.rotate_left(turn);
            moves.sort_by_key(|choice| die % 2 == 0 && !matches!(choice, Move::Return | Move::SetTimer { .. }));
            let step = moves.into_iter().find_map(|choice| Some((choice, real.step(choice, &mut |_| {}).ok()?)));
            let Some((choice, seen)) = step else { return true };
            blurred.retain_mut(|state| state.step(choice, &mut |_| {}) == Ok(seen));
            blurred = blurred.drain(..).flat_map(Watched::blurred).collect();
            blurred.sort_by_cached_key(Watched::identity);
            blurred.dedup_by_key(|state| state.identity());
            !blurred.is_empty()
        })
    });
}
