//! The links between the finite systems that are explored and the real machine, checked on random runs.

use quickcheck::{Gen, QuickCheck};

use super::abstraction::testing::{Shadow, footprints_lose_no_step};
use super::abstraction::{MARKS, Setup, marks_in_use, may_name};
use super::marked::{self, Control, audience};
use super::monitors::Monitors;
use super::{DELAYS, GROUPS, Id, Move, Properties, Property, Seen, Watched};
use crate::{Engine, Mutant, Settings, Source};

/// Runs are as long as this, at most.
const STEPS: usize = 600;

fn check(seed: u64, tests: u64, property: fn(u8, Vec<u16>) -> bool) {
    QuickCheck::new().rng(Gen::from_size_and_seed(STEPS, seed)).tests(tests).quickcheck(property);
}

fn watched(settings: Settings) -> Watched {
    Watched::new(settings, Property::THEOREMS.into_iter().collect())
}

fn settings(pick: u8, mutant: Option<Mutant>) -> Settings {
    Settings {
        jitter: [None, Some(0), Some(4)][usize::from(pick % 3)],
        mutant,
        quirks: None,
        tracks_elapsed: pick % 2 == 1,
        ..Settings::default()
    }
}

/// Each mutant, or none.
fn mutant(pick: u8) -> Option<Mutant> {
    Mutant::ALL.get(usize::from(pick / 6) % (Mutant::ALL.len() + 3)).copied()
}

/// The moves in the order in which to try them. A run has spells in which the program piles work up and spells in which
/// the loop works it off, so that queues get long and empty again.
fn shuffled(state: &Watched, delays: &[u32], index: usize, die: u16) -> Vec<Move> {
    let piles_up = index % 200 < 40 || die.is_multiple_of(8);
    let mut moves = state.moves(delays);
    moves.push(Move::Busy(u32::from(die % 7)));
    let turn = usize::from(die / 8) % moves.len();
    moves.rotate_left(turn);
    let is_idle = |choice| matches!(choice, Move::Busy(_) | Move::Linger(_) | Move::Pause | Move::RenderingOpportunity);
    moves.sort_by_key(|&choice| !piles_up && (choice.creates() || choice == Move::CallBack || is_idle(choice)));
    moves
}

/// Takes one enabled move for each of the dice, and tells whether each step is `right`.
fn every_step(
    mut state: Watched,
    dice: &[u16],
    delays: &[u32],
    mut right: impl FnMut(&Watched, Move, Seen, &Watched) -> bool,
) -> bool {
    dice.iter().enumerate().all(|(index, &die)| {
        let (moves, before) = (shuffled(&state, delays, index, die), state.clone());
        let mut steps = moves.into_iter().filter_map(|choice| Some((choice, state.step(choice, &mut |_| {}).ok()?)));
        let (choice, seen) = steps.next().expect("a task can be queued, or the turn can go on");
        right(&before, choice, seen, &state)
    })
}

/// With no bound on what is pending, other delays, busy turns and jitter: all that the explored systems leave out.
#[test]
fn the_theorems_hold_on_random_programs() {
    check(1, 300, |pick, dice| {
        every_step(watched(settings(pick, None)), &dice, &[0, 2, 3, 9, 100], |_, _, seen, _| {
            seen.broken == Properties::NONE
        })
    });
}

#[test]
fn a_disabled_rule_changes_nothing_and_is_not_seen() {
    check(2, 30, |pick, dice| {
        every_step(watched(settings(pick, mutant(pick))), &dice, &DELAYS, |_, _, _, state| {
            state.moves(&[1]).into_iter().all(|choice| {
                let (mut tried, mut events) = (state.clone(), 0);
                tried.step(choice, &mut |_| events += 1).is_ok() || events == 0 && tried.identity() == state.identity()
            })
        })
    });
}

/// So a checker that takes only the forced step inside a turn misses no step of the loop's.
#[test]
fn the_forced_step_is_the_only_one_that_the_loop_can_take() {
    use Move::*;
    const OWN: [Move; 7] =
        [SnapshotFrameCallbacks, RunFrameCallback, FinishTask, RunMicrotask, FinishMicrotask, EndCheckpoint, EndTurn];
    check(3, 50, |pick, dice| {
        every_step(watched(settings(pick, None)), &dice, &DELAYS, |_, _, _, state| {
            let enabled = OWN.into_iter().filter(|&choice| state.clone().step(choice, &mut |_| {}).is_ok());
            let enabled: Vec<_> = enabled.filter_map(|choice| state.rule(choice)).collect();
            format!("{enabled:?}") == format!("{:?}", Vec::from_iter(state.machine().forced()))
        })
    });
}

/// The premise of putting off the world's steps until a turn starts.
#[test]
fn each_source_is_fed_only_in_parallel_or_only_at_once() {
    check(4, 100, |pick, dice| {
        every_step(watched(settings(pick, None)), &dice, &DELAYS, |before, choice, _, after| {
            let by_the_world =
                matches!(choice, Move::FireTimer(_) | Move::CompleteParallel(_) | Move::RenderingOpportunity);
            after.machine().sources().all(|source| {
                let grew = after.machine().queued(source).count() > before.machine().queued(source).count();
                !grew || source.is_fed_in_parallel() == by_the_world
            })
        })
    });
}

fn setup(group: usize, engine: Option<Engine>, mutant: Option<Mutant>) -> Setup<Mutant> {
    // The abstract system counts the scripts in a way of its own.
    let theorems = GROUPS[group].iter().copied().filter(|&theorem| theorem != Property::RunToCompletion).collect();
    Setup { theorems, engines: vec![engine], mutant, queue_mutant: None }
}

/// What `loopcheck prove` takes on trust: that the kinds of item stand for all, with any delays, levels and jitter.
#[test]
fn the_abstract_system_can_follow_every_real_run() {
    check(5, 120, |pick, dice| {
        let (group, quirks) =
            (dice.len() % GROUPS.len(), [None, Some(Engine::Chromium), Some(Engine::Firefox)][dice.len() / 7 % 3]);
        let setup = setup(group, quirks, mutant(pick).filter(|_| quirks.is_none()));
        let mut real = Watched::new(Settings { quirks, ..settings(pick, setup.mutant) }, Properties::NONE);
        let (watched, mut monitors) = (setup.theorems, Monitors::default());
        let mut shadow = Shadow::new(marked::explorer(group, setup));
        let in_use = |real: &Watched, monitors: &Monitors| marks_in_use((&real.machine, monitors));
        dice.iter().enumerate().all(|(index, &die)| {
            let free = MARKS.into_iter().find(|&mark| may_name(mark, &in_use(&real, &monitors), MARKS.len()));
            shuffled(&real, &[1, 4, 0, 3, 50], index, die).into_iter().any(|choice| {
                let has_kind = match choice {
                    Move::SetTimer { delay, .. } => marked::DELAYS.contains(&delay),
                    // A report goes by the name of its first promise.
                    Move::Reject => real.machine.rejected.is_empty(),
                    _ => true,
                };
                let html = shadow.abstraction();
                let is_meant =
                    html.marking.covers(choice) && shadow.states.iter().all(|it| html.makes_a_pair(it, choice));
                let mark = free.filter(|_| has_kind && is_meant && die % 3 == 0);
                let Id(fresh) = mark.unwrap_or(Id(10 + index as u32));
                real.names = fresh - 1;
                real.step(choice, &mut |event| _ = monitors.see(audience(watched, event), event)).is_ok()
            });
            let (control, in_use) = (Control::of(&real.machine), in_use(&real, &monitors));
            shadow.step();
            shadow.keep(&in_use, |state| state.control == control && state.monitors == monitors)
        })
    });
}

#[test]
fn steps_that_are_not_run_again_change_nothing() {
    for group in 0..GROUPS.len() {
        assert!(footprints_lose_no_step(marked::explorer(group, setup(group, Some(Engine::Firefox), None))), "{group}");
    }
}

fn is_among_the_successors(before: &Watched, choice: Move, seen: Seen, after: &Watched) -> bool {
    let (mut before, mut after) = (before.clone(), after.clone());
    before.forget_levels();
    after.forget_levels();
    let mut is_found =
        matches!(choice, Move::Busy(_) | Move::Linger(_) | Move::Pause) && before.identity() == after.identity();
    before.successors(
        before.pending_items().max(after.pending_items()),
        |own| own == choice,
        |own_choice, own_seen, next| {
            is_found |= (own_choice, own_seen) == (choice, seen) && next.identity() == after.identity();
        },
    );
    is_found
}

#[test]
fn the_bounded_system_has_every_real_step_within_its_bound() {
    check(6, 30, |pick, dice| {
        let settings = Settings { jitter: None, mutant: mutant(pick), ..Settings::default() };
        every_step(watched(settings), &dice, &DELAYS, is_among_the_successors)
    });
}

/// Random runs seldom nest seven timers.
#[test]
fn forgetting_levels_keeps_the_step_that_clamps() {
    use Move::*;
    let mut state = watched(Settings { jitter: None, ..Settings::default() });
    let first = [QueueTask(Source::Port), StartTask(Source::Port), SetTimer { delay: 0, repeats: true }];
    let round = [FinishTask, EndCheckpoint, EndTurn, FireTimer(0), StartTask(Source::Timer)];
    for choice in first.into_iter().chain(round.repeat(8)).chain([FinishTask]) {
        let before = state.clone();
        let seen = state.step(choice, &mut |_| {}).unwrap();
        assert!(is_among_the_successors(&before, choice, seen, &state), "{choice:?}");
    }
    assert_eq!(state.machine().timer_delay(1), Some(4));
}
