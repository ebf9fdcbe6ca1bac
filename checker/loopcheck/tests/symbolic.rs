//! The search with symbolic readings and draws, against single runs with plain numbers, on random programs.

mod support;

use quickcheck::{Arbitrary, Gen};
use support::{check, loopcheck, strings, with_log};

const PROGRAMS: u64 = 40;
const RUNS: usize = 12;

fn one_of<T: Copy>(lot: &mut Gen, options: &[T]) -> T {
    *lot.choose(options).unwrap()
}

/// Tests of the draws `a`, `b` and `c`.
fn test_of_draws(lot: &mut Gen) -> String {
    let shapes = [
        "X < 0.K",
        "X * 10 - K > 0",
        "K - X * 10 >= 1",
        "X < Y",
        "X - Y > 0.K",
        "Math.floor(X * K)",
        "Math.ceil(X * -K)",
        "Math.round(X * K) === 1",
        "(X * 100 | 0) % K",
        "Math.floor(X * K) >= Math.floor(Y * 3)",
        "Math.floor(Math.floor(X * 12) / K)",
        "Math.max(X, Y) > 0.K",
        "Math.abs(X - 0.5) < 0.K / 2",
    ];
    let [x, y] = [(); 2].map(|()| one_of(lot, &["a", "b", "c"]));
    one_of(lot, &shapes).replace('X', x).replace('Y', y).replace('K', one_of(lot, &["2", "3", "5", "7"]))
}

/// Tests of the readings `a`, `b` and `c`, which were made in that order.
fn test_of_times(lot: &mut Gen) -> String {
    let shapes = [
        "Y - X > K",
        "Y - X >= K",
        "X + K === Y",
        "(Y - X) / 1000 < K / 1000",
        "new Date(Y) < new Date(X + K)",
        "Math.floor((Y - X) / K) === 1",
        "Math.min(Y - X, K) < K",
        "Math.floor(X / K) === Math.floor(Y / K)",
    ];
    let (x, y) = one_of(lot, &[("a", "b"), ("a", "c"), ("b", "c")]);
    one_of(lot, &shapes).replace('X', x).replace('Y', y).replace('K', one_of(lot, &["10", "12", "20", "33"]))
}

fn printed_by(program: &str, schedule: &str) -> String {
    let run = loopcheck(&["explain", "--json", "-e", &with_log(program), "--schedule", schedule]).exits(0).json();
    strings(&run["lines"]).join(" ")
}

/// Each of the runs must be listed, and each listed outcome must be what its own schedule prints.
fn compare(program: &str, runs: impl Iterator<Item = String>) {
    let report = check(program).json();
    let listed = report["outcomes"]["listed"].as_array().unwrap();
    let outcomes: Vec<_> = listed.iter().map(|outcome| strings(&outcome["lines"]).join(" ")).collect();
    for schedule in runs {
        assert!(outcomes.contains(&printed_by(program, &schedule)), "{program}\n{schedule}\n{outcomes:?}");
    }
    for (outcome, lines) in listed.iter().zip(outcomes).take(RUNS).filter(|_| report["complete"] == true) {
        assert_eq!(printed_by(program, outcome["schedule"].as_str().unwrap()), lines, "{program}\n{outcome}");
    }
}

#[test]
fn symbolic_draws_give_what_plain_ones_do() {
    for seed in 0..PROGRAMS {
        let lot = &mut Gen::from_size_and_seed(10, seed);
        let [first, second, third] = [(); 3].map(|()| test_of_draws(lot));
        let program = format!(
            "const a = Math.random(), b = Math.random(), c = Math.random();
             log({first}); setTimeout(() => log({second}, {third}))"
        );
        let mut draw = |index| format!("@r{index}=0,{:04}7", u16::arbitrary(lot) % 10_000);
        compare(&program, (0..RUNS).map(|_| format!("2j4:d{}.t1", (0..3).map(&mut draw).collect::<String>())));
    }
}

#[test]
fn symbolic_readings_give_what_plain_ones_do() {
    for seed in 0..PROGRAMS {
        let lot = &mut Gen::from_size_and_seed(10, seed);
        // `None` is a request.
        let waits = [(); 2].map(|()| one_of(lot, &[None, Some(8), Some(10), Some(20)]));
        let [one, two] = waits
            .map(|wait| wait.map_or("fetch('/')".into(), |ms| format!("new Promise((go) => setTimeout(go, {ms}))")));
        let [first, second] = [(); 2].map(|()| test_of_times(lot));
        let program = format!(
            "(async () => {{ const a = Date.now(); await {one}; const b = Date.now(); await {two};
               const c = Date.now(); log({first}, {second}) }})()"
        );
        let run = |_| {
            let (mut schedule, mut now, mut serials) = (format!("2j4:d@u0={}", u8::arbitrary(lot)), 0, [0, 0]);
            for wait in waits {
                now += wait.map_or(u8::arbitrary(lot) % 40, |ms| ms + u8::arbitrary(lot) % 5);
                let kind = usize::from(wait.is_some());
                serials[kind] += 1;
                schedule += &format!(".{}{}@c0={now}", ["n", "t"][kind], serials[kind]);
            }
            schedule
        };
        compare(&program, (0..RUNS).map(run));
    }
}
