//! Symbolic time, and the machine a turn at a time.

mod script;
mod symbolic;
mod ticking;

use std::collections::HashSet;

use loopcheck_event_loop::{Rule, Settings, Source, Turn, Work};
use quickcheck::{Gen, QuickCheck, Testable};

use script::Op::*;
use script::{Op, Script};
use symbolic::{Outcomes, Page, Search};

const A: usize = 1;
const B: usize = 2;
const C: usize = 3;

fn script(bodies: &[&[Op]]) -> Script {
    Script(bodies.iter().map(|body| body.to_vec()).collect())
}

fn outcomes(script: &Script, jitter: Option<u32>, tracks_elapsed: bool) -> Outcomes {
    Search::new(script).outcomes(Settings { jitter, tracks_elapsed, ..Settings::default() })
}

fn orders(bodies: &[&[Op]], jitter: Option<u32>) -> String {
    outcomes(&script(bodies), jitter, false).into_keys().collect::<Vec<_>>().join(" ")
}

/// Under an ideal clock, the default jitter, and the standard alone.
#[track_caller]
fn gives(bodies: &[&[Op]], expected: [&str; 3]) {
    assert_eq!([Some(0), Some(4), None].map(|jitter| orders(bodies, jitter)), expected);
}

fn check(seed: u64, tests: u64, property: impl Testable) {
    QuickCheck::new().rng(Gen::from_size_and_seed(100, seed)).tests(tests).quickcheck(property);
}

#[test]
fn a_longer_timer_may_come_first_within_the_jitter() {
    gives(&[&[Timeout(A, 0), Timeout(B, 0)]], ["ab"; 3]);
    gives(&[&[Timeout(A, 4), Timeout(B, 0)]], ["ba", "ab ba", "ab ba"]);
    gives(&[&[Timeout(A, 5), Timeout(B, 0)]], ["ba", "ba", "ab ba"]);
}

#[test]
fn timers_with_one_deadline_race() {
    gives(&[&[Timeout(A, 100), Timeout(B, 50)], &[], &[Timeout(C, 50)]], ["bac bca", "bac bca", "abc bac bca"]);
}

#[test]
fn a_response_comes_at_any_time() {
    gives(&[&[Timeout(A, 100), Fetch(B)], &[], &[Timeout(C, 50)]], ["abc bac bca"; 3]);
    gives(&[&[Timeout(A, 100), Fetch(B)], &[], &[Timeout(C, 200)]], ["abc bac"; 3]);
}

#[test]
fn a_frame_comes_at_any_time() {
    gives(&[&[Timeout(A, 0), Frame(B)]], ["ab ba"; 3]);
}

#[test]
fn a_message_has_a_deadline() {
    gives(&[&[PortMessage(A), Timeout(B, 0), Timeout(C, 50)]], ["abc bac", "abc bac", "abc bac bca"]);
}

#[test]
fn an_interval_keeps_pace_with_a_timeout() {
    let bodies: &[&[Op]] = &[&[Interval { callback: A, delay: 100, runs: 5 }, Timeout(B, 350)], &[], &[Clear(A)]];
    gives(bodies, ["aaab", "aaab", "aaaaab aaaab aaab aab ab"]);
}

#[test]
fn overdue_timers_keep_their_order_and_a_fresh_one_competes_freely() {
    assert_eq!(orders(&[&[Timeout(A, 20), Busy(60), Timeout(B, 0)]], Some(4)), "ab ba");
    assert_eq!(orders(&[&[Timeout(A, 40), Timeout(B, 20), Busy(60), Timeout(C, 0)]], Some(4)), "bac bca cba");
    assert_eq!(orders(&[&[Timeout(A, 20), Busy(60), Timeout(B, 5)]], Some(4)), "ab");
    assert_eq!(orders(&[&[Timeout(A, 24), Timeout(B, 20), Busy(60)]], Some(4)), "ab ba");
    assert_eq!(orders(&[&[Timeout(A, 25), Timeout(B, 20), Busy(60)]], Some(4)), "ba");
}

#[test]
fn zones_give_the_outcomes_and_times_of_a_millisecond_clock() {
    fn agree(script: Script, pick: u8) -> bool {
        let jitter = [Some(0), Some(1), Some(2), Some(4), None][usize::from(pick % 5)];
        let expected = ticking::outcomes(&script, jitter);
        outcomes(&script, jitter, true) == expected && outcomes(&script, jitter, false).keys().eq(expected.keys())
    }
    check(1, 300, agree as fn(_, _) -> _);
}

#[test]
fn more_jitter_never_removes_an_outcome() {
    fn grows(script: Script) -> bool {
        let sets = [Some(0), Some(1), Some(3), Some(7), None].map(|jitter| outcomes(&script, jitter, false));
        sets.windows(2).all(|pair| pair[0].keys().all(|outcome| pair[1].contains_key(outcome)))
    }
    check(2, 500, grows as fn(_) -> _);
}

#[test]
fn a_jitter_that_excludes_no_turn_gives_the_outcomes_of_none() {
    fn is_exact(script: Script) -> bool {
        let mut search = Search::new(&script);
        search.outcomes(Settings::default()) == outcomes(&script, None, false) || search.jitter_mattered
    }
    check(3, 500, is_exact as fn(_) -> _);

    let in_order = script(&[&[Timeout(A, 0), Timeout(B, 50), Fetch(C)]]);
    let mut search = Search::new(&in_order);
    search.outcomes(Settings::default());
    assert!(!search.jitter_mattered);
}

#[test]
fn the_seventh_nested_timer_is_clamped_unless_a_microtask_sets_it() {
    let chain = script(&[&[Timeout(A, 0)], &[Timeout(A, 0)]]);
    let mut page = Page::load(&chain, Settings::default());
    for (serial, delay) in (1..).zip([0, 0, 0, 0, 0, 0, 4, 4]) {
        assert_eq!(page.machine.timer_delay(serial), Some(delay));
        page.take(Turn::Timer(serial), &chain);
    }

    page.machine.start(Turn::Timer(9), &mut |_| {}).unwrap();
    for rule in [Rule::CallBack, Rule::QueueMicrotask(B), Rule::Return, Rule::RunMicrotask] {
        page.apply(rule);
    }
    page.apply(Rule::SetTimer { handle: B, delay: 0, repeats: false, callback: B });
    assert_eq!(page.machine.timer_delay(10), Some(0));
}

#[test]
fn endless_timers_have_finitely_many_states() {
    let interval = |callback, delay| Interval { callback, delay, runs: 0 };
    let endless = script(&[&[Timeout(A, 0), interval(B, 10)], &[Timeout(A, 0)]]);
    let mut stack = vec![Page::load(&endless, Settings::default())];
    let mut seen = HashSet::new();
    while let Some(page) = stack.pop() {
        assert!(seen.len() < 1000);
        for turn in page.machine.turns() {
            let mut next = page.clone();
            next.take(turn, &endless);
            next.forget_runs();
            if seen.insert(next.identity()) {
                stack.push(next);
            }
        }
    }
}

#[test]
fn the_most_ordinary_turn_is_listed_first() {
    let ops = [Fetch(A), Frame(B), Timeout(3, 2), Timeout(4, 0), Message(5)];
    let page = Page::load(&script(&[&ops]), Settings::default());
    let expected =
        [Turn::Queued(Source::PostedMessage), Turn::Timer(2), Turn::Timer(1), Turn::Frame, Turn::Parallel(1)];
    assert_eq!(page.machine.turns(), expected);
    assert_eq!(page.machine.pending().count(), 5);
}

#[test]
fn sorted_parallel_steps_have_one_identity() {
    let mut pages = [[A, B], [B, A]].map(|order| Page::load(&script(&[&order.map(Fetch)]), Settings::default()));
    assert_ne!(pages[0].identity(), pages[1].identity());
    pages.iter_mut().for_each(|page| page.machine.sort_parallel(|&callback| callback as u128));
    assert_eq!(pages[0].identity(), pages[1].identity());
}

#[test]
fn promises_still_unhandled_after_a_checkpoint_share_one_task() {
    let mut page = Page::load(&script(&[&[Message(A)]]), Settings::default());
    page.machine.start(Turn::Queued(Source::PostedMessage), &mut |_| {}).unwrap();
    for rule in [Rule::Reject(A), Rule::Reject(B), Rule::Reject(C), Rule::Handle(B)] {
        page.apply(rule);
    }
    while let Some(rule) = page.machine.forced() {
        page.apply(rule);
    }
    let work = page.machine.start(Turn::Queued(Source::DomManipulation), &mut |_| {});
    assert!(matches!(work, Ok(Some(Work::NotifyRejected(promises))) if promises == [A, C]));
}

#[test]
fn ten_thousand_timers_of_one_turn_run_in_order() {
    let many = Script(vec![(1..=10_000).map(|callback| Timeout(callback, callback as u32 / 10)).collect()]);
    let mut machine = Page::load(&many, Settings::default()).machine;
    for serial in 1..=10_000 {
        assert_eq!(machine.turns(), [Turn::Timer(serial)]);
        machine.start(Turn::Timer(serial), &mut |_| {}).unwrap();
        while let Some(rule) = machine.forced() {
            machine.apply(rule, &mut |_| {}).unwrap();
        }
    }
    assert!(machine.is_idle());
}
