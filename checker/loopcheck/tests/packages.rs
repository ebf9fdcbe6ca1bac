//! Packages that measure their own time, and reports that speak of the user's code in place of theirs.

mod support;

use quickcheck::{Arbitrary, Gen, QuickCheck, TestResult};
use support::{Ran, gist, states, with_files};

/// `library` is a CommonJS file in this folder, and `main` has its exports as `lib`.
fn check_in(folder: &str, (library, main): (&str, &str), flags: &[&str]) -> Ran {
    let main = format!("const lib = require('./{folder}/lib/index.js');\n{main}");
    let files = [("a.cjs", &*main), (&format!("{folder}/lib/index.js"), library)];
    with_files(&files, &[&["check", "a.cjs"], flags].concat())
}

fn check(program: (&str, &str), host: &str) -> Ran {
    check_in("node_modules", program, &["--json", "--host", host])
}

const PROFILER: &str = "const now = () => performance.now(); let start = -1, total = 0, longest = 0, slow = 0;
    const settings = { get isVerbose() { return exports.isVerbose } };
    const note = name => { if (settings.isVerbose) console.log(name) };
    exports.measure = work => {
        start = now(); work();
        if (0 <= start) { const time = now() - start; total += time; if (time > longest) longest = time;
            if (0.05 < time) { note('slow'); slow++ } }
        start = -1;
    };
    exports.slow = () => slow;";

#[test]
fn branches_that_make_no_difference_cost_no_states() {
    let main = "for (const name of 'ab') fetch('/' + name).then(() => {
        for (let n = 0; n < 40; n++) lib.measure(() => {}); console.log(name) })";
    let plain = check(("exports.measure = work => work()", main), "browser");
    assert_eq!(states(check((PROFILER, main), "browser").has_exactly(&["a b", "b a"])), states(&plain));
}

#[test]
fn those_that_do_are_taken_both_ways() {
    for host in ["browser", "node"] {
        check((PROFILER, "lib.isVerbose = true; lib.measure(() => {})"), host).has_exactly(&["", "slow"]);
        check((PROFILER, "lib.measure(() => {}); setTimeout(() => console.log(lib.slow()))"), host)
            .has_exactly(&["0", "1"]);
    }
}

#[test]
fn a_count_that_the_clock_resets_may_still_reach_its_limit() {
    let library = "let count = 0, last = 0;
        exports.tick = () => { const now = performance.now(); if (now - last > 1000) { count = 0; last = now } };
        exports.use = () => { if (count++ >= 3) console.log('limit') };";
    let main = |times| {
        format!("lib.use(); lib.use(); fetch('/').then(() => {{ lib.tick(); {} }})", "lib.use();".repeat(times))
    };
    check((library, &main(1)), "browser").has_exactly(&[""]);
    check((library, &main(2)), "browser").has_exactly(&["", "limit"]);
}

#[test]
fn a_duration_may_be_zero_in_a_browser_and_never_under_node() {
    let library = "exports.run = () => { const start = performance.now(); if (performance.now() - start) setTimeout(exports.then) }";
    let program = (library, "lib.then = () => console.assert(false); lib.run()");
    check(program, "browser").has_findings(&["assertion"]).exits(1);
    check((library, "lib.then = () => console.log('some'); lib.run()"), "browser").has_exactly(&["", "some"]);
    check((library, "lib.then = () => console.log('some'); lib.run()"), "node").has_exactly(&["some"]);
}

#[test]
fn a_time_that_is_kept_for_a_later_turn_still_counts() {
    let library = "let first, second; exports.mark = () => { const now = Date.now(); if (first) second = now + 50; else first = now + 50 };
        exports.age = () => second - first > 99 ? 'long' : 'short';";
    let main = |delay| {
        format!("lib.mark(); setTimeout(() => {{ lib.mark(); setTimeout(() => console.log(lib.age())) }}, {delay})")
    };
    check((library, &main(10)), "browser").has_exactly(&["short"]);
    check((library, &main(98)), "browser").has_exactly(&["long", "short"]);
}

#[test]
fn a_long_fraction_of_a_draw_is_an_id() {
    let library =
        "const mark = `x${Math.random().toFixed(9).slice(2)}`; exports.run = text => (text + mark).split(mark).length";
    check((library, "console.log(lib.run('a'))"), "browser").has_exactly(&["2"]);
    let price = "console.assert(JSON.parse((Math.random() * 100).toFixed(4)) < 99.9)";
    let report = check(("", price), "browser").json();
    assert!(report["complete"] == false || report["findings"][0].is_object(), "{report}");
}

#[test]
fn a_quotient_by_a_joined_number_may_be_infinite() {
    let library = "exports.run = () => { const start = performance.now(); let n = 1;
        if (performance.now() - start > 0.5) n = 0; console.log(1 / n - Infinity) }";
    check((library, "lib.run()"), "browser").has_exactly(&["-Infinity", "NaN"]);
}

/// A package of two functions, made of the ways in which libraries use the clock.
#[derive(Clone, Debug)]
struct Timed(String, &'static str);

impl Arbitrary for Timed {
    fn arbitrary(random: &mut Gen) -> Self {
        fn statement(random: &mut Gen, depth: u32) -> String {
            let simple = [
                "a = now()",
                "b = now()",
                "a = -1",
                "d = now() - a",
                "d += b - a",
                "n++",
                "n = 0",
                "o.n = n",
                "flag = !flag",
                "o.k = 'x'",
            ];
            let tests = [
                "0 <= a",
                "b > a",
                "d !== 0",
                "d > 0.5",
                "d",
                "now() - a < 3",
                "n < 2",
                "order(a, b) < 0",
                "flag",
                "o.n > 0",
            ];
            if depth == 0 || bool::arbitrary(random) {
                return format!("{};", random.choose(&simple).unwrap());
            }
            let test = random.choose(&tests).unwrap();
            let [yes, no] = [(); 2].map(|()| statement(random, depth - 1));
            format!("if ({test}) {{ {yes} }} else {{ {} }}", if bool::arbitrary(random) { &no } else { "" })
        }
        let [first, second] = [(); 2].map(|()| (0..3).map(|_| statement(random, 2)).collect::<String>());
        let shown = random.choose(&["n", "flag", "o.k", "o.n > 0", "'nothing'"]).unwrap();
        let library = format!(
            "const now = () => performance.now(), o = {{ n: 0, k: '' }}; let a = now(), b = now(), d = 0, n = 0, flag = false;
            function order(x, y) {{ const lead = x - y; return 0 !== lead ? lead : -1 }}
            exports.first = () => {{ {first} }}; exports.second = () => {{ {second} }}; exports.show = () => {shown};"
        );
        Timed(library, random.choose(&["browser", "node"]).unwrap())
    }
}

/// None of the shortcuts is taken in the user's own code.
#[test]
fn a_package_has_the_outcomes_that_its_code_has_anywhere_else() {
    fn agree(Timed(library, host): Timed) -> TestResult {
        let main = "lib.first(); setTimeout(() => { lib.second(); lib.first(); console.log(lib.show()) }, 2)";
        let [plain, packaged] =
            ["src", "node_modules"].map(|it| check_in(it, (&library, main), &["--json", "--host", host]));
        if [&plain, &packaged].iter().any(|it| it.json()["complete"] != true) {
            return TestResult::discard();
        }
        assert_eq!(gist(&plain), gist(&packaged), "{host}: {library}");
        TestResult::passed()
    }
    let tests = std::env::var("PACKAGE_TESTS").map_or(120, |it| it.parse().unwrap());
    QuickCheck::new()
        .rng(Gen::from_size_and_seed(10, 1))
        .tests(tests)
        .min_tests_passed(tests / 2)
        .quickcheck(agree as fn(_) -> _);
}

#[test]
fn what_two_tasks_share_is_named_by_the_calls_that_the_user_has_written() {
    let library = "const fiber = { lanes: 0, queue: null }; exports.get = () => fiber.queue;
        exports.setResult = value => { fiber.lanes |= 32; fiber.queue = value };";
    let main = "// @claim finally lib.get() === 'b'\nfor (const name of 'ab') fetch('/' + name).then(() => lib.setResult(name))";
    let text = check_in("node_modules", (library, main), &[]).exits(1).stdout.clone();
    assert!(
        text.contains("They share `lib.setResult(…)`") && text.contains("the second calls it with \"a\""),
        "{text}"
    );
    assert!(!text.contains("fiber."), "{text}");
}

#[test]
fn or_by_the_part_of_the_document() {
    let library = "exports.later = (node, text) => fetch('/' + text).then(() => { node.firstChild.data = text })";
    let main = "// @claim finally result.textContent === 'b'\ndocument.body.innerHTML = '<p id=result>-</p>';
        for (const name of 'ab') lib.later(result, name)";
    let text = check_in("node_modules", (library, main), &[]).exits(1).stdout.clone();
    assert!(text.contains("They share `p#result`"), "{text}");
}

#[test]
fn like_turns_are_folded_but_never_the_decisive_one() {
    let main = "// @latency 5000\nlet ticks = 0, isThere = false; fetch('/').then(() => { isThere = true });
        const poll = setInterval(() => { if (++ticks === 30) console.assert(isThere); if (ticks === 30 || isThere) clearInterval(poll) }, 50)";
    let text = check_in("node_modules", ("", main), &[]).exits(1).stdout.clone();
    assert!(
        text.contains("that turn 28 more times, up to turn 30") && text.contains("   31. the 50 ms interval"),
        "{text}"
    );
}
