//! A long run through heavy states is taken in merged steps, which must change nothing but the cost.

mod support;

use quickcheck::{Arbitrary, Gen};
use support::{check, check_with, gist, states, with_files, with_log};

/// It is made after the first turn, so that it is never frozen.
const BALLAST: &str = "let ballast, n = 0;
    const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
    const walk = async (turns) => { while (turns--) { await sleep(10); n++ } };
    async function main(size, rest) {
        await sleep(10);
        ballast = Array.from({ length: size }, (_, index) => 'item ' + index);
        await walk(18);
        await rest();
    }";

const DEEDS: [&str; 12] = [
    "log('n', n)",
    "await walk(7)",
    "log(Math.random() < 0.5)",
    "await fetch('/maybe').then(() => log('ok'), () => log('failed'))",
    "await Promise.all(['a', 'b'].map((name) => fetch('/' + name).then(() => log(name))))",
    "console.assert(n % 2)",
    "Promise.reject(new Error('lost'))",
    "(async () => { await new Promise(() => {}) })()",
    "await new Promise((resolve) => { let left = 5; const id = setInterval(() => --left || resolve(clearInterval(id)), 1) })",
    "if (Math.random() < 0.5) for (;;) await null",
    "if (Math.random() < 0.5) { setInterval(() => log('tick'), 20); return }",
    "setTimeout(() => log('late'), 25); await walk(3)",
];

#[test]
fn random_programs_give_one_report_with_and_without_merging() {
    let (mut random, mut shortened) = (Gen::from_size_and_seed(100, 7), 0);
    for _ in 0..30 {
        let deeds: Vec<_> = (0..4).map(|_| *random.choose(&DEEDS).unwrap()).collect();
        let host = if bool::arbitrary(&mut random) { "browser" } else { "node" };
        let program = format!(
            "// @host {host}\n// @respond /maybe 200 yes\n// @respond /maybe error
            // @claim eventually 'end'\n// @claim settles\n// @claim finally n % 2 === 0\n// @claim always 'a' before 'b'
            {BALLAST}\nmain(600, async () => {{ {}; log('end') }})",
            deeds.join("; await walk(2);\n")
        );
        let (plain, merged) = (check_with(&program, &["--no-reduce"]), check(&program));
        assert_eq!(gist(&merged), gist(&plain), "{program}");
        assert_eq!(merged.json()["assumptions"], plain.json()["assumptions"], "{program}");
        shortened += usize::from(states(&merged) < states(&plain));
    }
    assert!(shortened >= 15, "{shortened}");
}

#[test]
fn ten_thousand_timers_take_few_states() {
    let program = "let sum = 0; for (let i = 1; i <= 10000; i++) setTimeout(() => { sum += i; if (i == 10000) log(sum) }, 10 * i)";
    for host in ["browser", "node"] {
        let ran = check_with(program, &["--host", host]);
        assert!(states(ran.exits(0).has_exactly(&["50005000"])) < 500, "{host}");
    }
}

#[test]
fn an_invariant_is_tested_after_every_turn() {
    let program = format!("// @refuted invariant n !== 41\n{BALLAST}\nmain(600, () => walk(60))");
    check(&program).exits(0);
}

#[test]
fn a_schedule_through_merged_steps_replays() {
    let rest = "await walk(300); log(Math.random() < 0.5); await walk(300); console.assert(false); await walk(9)";
    let program = with_log(&format!("{BALLAST}\nmain(600, async () => {{ {rest} }})"));
    let files = [("a.js", program.as_str())];
    let report = with_files(&files, &["check", "--json", "a.js"]).exits(1).json();
    assert_eq!(report["findings"][0]["trace"].as_array().unwrap().len(), 2 + 18 + 600);
    assert_eq!(report["outcomes"]["count"], "2");
    for outcome in report["outcomes"]["listed"].as_array().unwrap() {
        let shown =
            with_files(&files, &["explain", "a.js", "--json", "--schedule", outcome["schedule"].as_str().unwrap()]);
        assert_eq!(shown.json()["lines"], outcome["lines"]);
    }
}

#[test]
fn a_race_after_a_merged_step_has_its_decisive_choice() {
    let race = "let last; await Promise.all(['a', 'b'].map((name) => fetch('/' + name).then(() => last = name)))";
    let program =
        format!("{BALLAST}\nmain(600, async () => {{ await walk(30); {race}; console.assert(last == 'b') }})");
    let ran = check(&program);
    assert!(states(&ran) < 40);
    support::passes(&program, &ran.json()["findings"][0]);
}
