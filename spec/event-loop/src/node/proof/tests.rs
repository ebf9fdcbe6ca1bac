//! What the bounded search leaves out, checked on random runs: long queues, other delays, busy turns and jitter.

use quickcheck::{Gen, QuickCheck};

use super::{DELAYS, Move, Seen, Watched};
use crate::node::Settings;
use crate::proof::{Properties, Property};

fn check(seed: u64, tests: u64, property: fn(u8, Vec<u16>) -> bool) {
    QuickCheck::new().rng(Gen::from_size_and_seed(400, seed)).tests(tests).quickcheck(property);
}

/// Takes one enabled move for each of the dice, and tells whether each step is `right`. The run has spells in which the
/// program piles work up and spells in which the loop works it off.
fn every_step(pick: u8, dice: &[u16], mut right: impl FnMut(Seen, &Watched) -> bool) -> bool {
    let jitter = [None, Some(0), Some(4)][usize::from(pick % 3)];
    let settings = Settings { jitter, tracks_elapsed: pick % 2 == 1, ..Settings::default() };
    let mut state = Watched::new(settings, Property::NODE_THEOREMS.into_iter().collect());
    dice.iter().enumerate().all(|(index, &die)| {
        let piles_up = index % 100 < 20 || die % 4 == 0;
        let mut moves = state.moves(&[0, 2, 3, 9]);
        moves.retain(|&choice| choice != Move::Exit);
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
            let enabled: Vec<_> = enabled.filter_map(|choice| state.rule(choice)).collect();
            format!("{enabled:?}") == format!("{:?}", Vec::from_iter(state.machine().forced()))
        })
    });
}

#[test]
fn blurred_states_can_take_every_real_step() {
    check(4, 150, |_, dice| {
        let settings = Settings { jitter: None, ..Settings::default() };
        let mut real = Watched::new(settings, Property::NODE_THEOREMS.into_iter().collect());
        let mut blurred = vec![real.clone()];
        dice.into_iter().all(|die| {
            let mut moves = real.moves(&DELAYS);
            moves.retain(|&choice| choice != Move::Exit && (!real.creates(choice) || real.pending_items() < 4));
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
