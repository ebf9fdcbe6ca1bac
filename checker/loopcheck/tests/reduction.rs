//! The transition cache, the reduction and the threads change no outcome, verdict or finding.

mod support;

use std::sync::atomic::{AtomicUsize, Ordering};

use quickcheck::{Arbitrary, Gen, QuickCheck};
use serde_json::Value;
use support::{Ran, check_with, gist, loopcheck, states};

/// What a worker does between two requests that concerns only itself. `ID` is its number.
const OWN: [&str; 9] = [
    "",
    "mine.n++",
    "mine = { n: mine.n + 1, before: mine }",
    "jobs[ID].n += 2",
    "job.n += limits.step",
    "await null",
    "await Promise.all([fetch('/a/ID'), fetch('/b/ID')])",
    "mine.later = fetch('/later/ID').then(() => mine.n++)",
    "await mine.later",
];

/// And what concerns others.
const SHARED: [&str; 27] = [
    "log('ID')",
    "log(x)",
    "log(jobs[0].n)",
    "x++",
    "x = ID",
    "y = 1",
    "y = 0",
    "mine.n += x",
    "if (x === 1) await fetch('/more/ID')",
    "jobs[0].n++",
    "limits.step = 3",
    "list.push(mine)",
    "list.pop()",
    "if (list[0]) list[0].n++",
    "seen.add(ID); mine.n += seen.size",
    "Promise.resolve().then().then().then().then(() => x = ID)",
    "console.assert(x < 2)",
    "if (x === 1) throw new Error('ID')",
    "await gate",
    "open()",
    "if (y) await new Promise(() => {})",
    "setTimeout(() => log('t' + x), 5)",
    "clearTimeout(timer)",
    "controller.abort()",
    "await fetch('/stoppable/ID', { signal: controller.signal }).catch(() => log('aborted'))",
    "if ((await fetch('/flaky')).ok) x++",
    "while (y) await null",
];

const JOINS: [&str; 8] = [
    "Promise.all(workers).then(() => log('done', x))",
    "Promise.all(workers).then((all) => log(all.map((it) => it.n), jobs.map((it) => it.n)))",
    "Promise.allSettled(workers).then(() => { y = 1; log('settled') })",
    "Promise.all(workers).then(() => Promise.all(jobs.map((job) => fetch('/again').then(() => job.n++)))).then(() => log(jobs))",
    "Promise.all(workers.slice(1)).then(() => log('rest'))",
    "Promise.race(workers).then((first) => log(first.n))",
    "(async () => { for (const worker of workers) await worker; log('all') })()",
    "",
];

const BYSTANDERS: [&str; 9] = [
    "",
    "",
    "",
    "fetch('/bystander').then(() => log('b'))",
    "fetch('/bystander').then(() => mark = jobs[1].n)",
    "timer = setTimeout(() => log('late', x), 50)",
    "timer = setInterval(() => {}, 10)",
    "(async () => { while (!x) await fetch('/poll') })()",
    "requestAnimationFrame(() => y = 1)",
];

const CLAIMS: [&str; 8] = [
    "terminates",
    "settles",
    "deterministic",
    "eventually /done|all/",
    "always '0' before '1'",
    "finally mark < 4 && x < 2",
    "invariant !(y && jobs[0].n === 0)",
    "invariant jobs[1].n <= jobs[0].n",
];

#[derive(Clone, Debug)]
struct Program {
    workers: Vec<Vec<&'static str>>,
    join: &'static str,
    bystander: &'static str,
    claim: &'static str,
    /// So much is made at the start that the heap is frozen.
    is_heavy: bool,
}

impl Arbitrary for Program {
    fn arbitrary(g: &mut Gen) -> Self {
        let below = |g: &mut Gen, bound: u8| u8::arbitrary(g) % bound;
        let sharing = 2 + below(g, 5);
        let step = |g: &mut Gen| *if below(g, sharing) == 0 { g.choose(&SHARED) } else { g.choose(&OWN) }.unwrap();
        let workers = (0..2 + below(g, 2)).map(|_| (0..1 + below(g, 2)).map(|_| step(g)).collect()).collect();
        let [join, bystander, claim] = [&JOINS[..], &BYSTANDERS, &CLAIMS].map(|texts| *g.choose(texts).unwrap());
        Program { workers, join, bystander, claim, is_heavy: below(g, 4) == 0 }
    }

    fn shrink(&self) -> Box<dyn Iterator<Item = Self>> {
        let mut smaller =
            Vec::from_iter((!self.bystander.is_empty()).then(|| Program { bystander: "", ..self.clone() }));
        for (worker, step) in
            (0..self.workers.len()).flat_map(|it| (0..self.workers[it].len()).map(move |step| (it, step)))
        {
            smaller.push_mut(self.clone()).workers[worker].remove(step);
        }
        Box::new(smaller.into_iter())
    }
}

impl Program {
    fn text(&self) -> String {
        let mut text = format!(
            "// @claim {}\n// @respond /flaky 200 yes\n// @respond /flaky 500 no
            let x = 0, y = 0, mark = 0, timer, open;
            const jobs = [{{ n: 0 }}, {{ n: 0 }}, {{ n: 0 }}], limits = {{ step: 1 }}, list = [], seen = new Set(), workers = [];
            const gate = new Promise((resolve) => open = resolve), controller = new AbortController();
            const table = Array.from({{ length: {} }}, () => ({{}}));\n",
            self.claim,
            if self.is_heavy { 1500 } else { 0 },
        );
        for (id, steps) in self.workers.iter().enumerate() {
            let steps: String = steps.iter().map(|step| format!("await fetch('/ID');\n{step};\n")).collect();
            let worker =
                format!("workers.push((async (job) => {{ let mine = {{ n: 0 }};\n{steps}return mine }})(jobs[ID]));\n");
            text += &worker.replace("ID", &id.to_string());
        }
        format!("{text}{};\n{};", self.join, self.bystander)
    }
}

/// If one search finds a run without some fault, the other must not say that every run has it. That run is real.
#[track_caller]
fn explanations_agree(program: &str, one: &Value, other: &Value) {
    for (list, key) in [("claims", "claim"), ("findings", "at")] {
        for fault in one[list].as_array().unwrap() {
            let is_same = |it: &&Value| (&it[key], &it["kind"]) == (&fault[key], &fault["kind"]);
            let same = other[list].as_array().unwrap().iter().find(is_same).unwrap();
            let [own, theirs] =
                [fault, same].map(|it| it["decisive"]["kind"].as_str().map(|kind| kind == "every-run-fails"));
            assert!(own.zip(theirs).is_none_or(|(own, theirs)| own == theirs), "{fault}\n{same}\n{program}");
            if own == Some(false) {
                support::passes(program, fault);
            }
        }
    }
}

/// Returns whether the reduction left states out.
#[track_caller]
fn agrees(program: &str) -> bool {
    let plain = check_with(program, &["--cache", "never", "--no-reduce", "--jobs", "1"]);
    assert!(plain.json()["complete"] == true && plain.json()["outcomes"]["count"] != "0", "{program}");
    let [cached, reduced, threaded] = [
        &["--cache", "always", "--no-reduce", "--jobs", "3"][..],
        &["--cache", "always", "--jobs", "1"],
        &["--cache", "never", "--no-reduce", "--jobs", "3"],
    ]
    .map(|flags| {
        let ran = check_with(program, flags);
        assert_eq!(gist(&ran), gist(&plain), "{flags:?}\n{program}");
        explanations_agree(program, &ran.json(), &plain.json());
        ran
    });
    assert_eq!(threaded.stdout, plain.stdout, "{program}");
    states(&reduced) < states(&cached)
}

#[test]
fn random_programs_give_one_report_however_they_are_searched() {
    static REDUCED: AtomicUsize = AtomicUsize::new(0);
    fn property(program: Program) {
        REDUCED.fetch_add(agrees(&program.text()).into(), Ordering::Relaxed);
    }
    let number = |name, usual| std::env::var(name).map_or(usual, |text| text.parse().unwrap());
    let (seed, tests) = (number("REDUCTION_SEED", 7), number("REDUCTION_TESTS", 60));
    QuickCheck::new()
        .rng(Gen::from_size_and_seed(100, seed))
        .max_tests(tests)
        .tests(tests)
        .quickcheck(property as fn(_));
    let reduced = REDUCED.load(Ordering::Relaxed) as u64;
    assert!(reduced > tests / 5, "only {reduced} programs were reduced");
}

/// What like workers do with their number. The first few keep it anonymous.
const WITH_NUMBER: [&str; 24] = [
    "x++",
    "seen = x",
    "x = seen + 1",
    "await fetch(`/b/${id}/c?d=${id}`)",
    "await fetch('/flaky?' + id).then((it) => x += it.ok)",
    "await (tail = tail.then(() => fetch('/locked/' + id)))",
    "console.assert(x++ < 2)",
    "list.push(id, '/' + id)",
    "if (x++) await fetch(list.pop() ?? '/none')",
    "if (x++ === 1) await new Promise(() => {})",
    "log(id)",
    "x = id",
    "x += id",
    "list.push('/' + id); x = list[0]",
    "if (id === 1) x *= 2",
    "x = x * 3 + (await fetch('/' + (x ? id : ''))).url.length + (await fetch('/u' + id)).url.at(-1) * 1",
    "x += await (await fetch('/body/' + id)).text()",
    "x = x * 2 + (await fetch('/item/' + id)).ok",
    "x = x * 2 + (await fetch('/item/' + id + '/../1')).ok",
    "x += await fetch('http://localhost:6553' + id * 3).then(() => 'a', () => 'b')",
    "x += await fetch('http://256.0.0.' + id).then(() => 'a', () => 'b')",
    "list.push(id + '-' + Date.now()); x = list[0][0]",
    "x = JSON.stringify([x, id])",
    "return x++",
];

#[test]
fn like_workers_give_one_report_whether_or_not_they_are_exchanged() {
    let number = |name, usual| std::env::var(name).map_or(usual, |text| text.parse().unwrap());
    let mut g = Gen::from_size_and_seed(100, number("REDUCTION_SEED", 7));
    let joins = [
        "Promise.all(all)",
        "Promise.all(all)",
        "Promise.allSettled(all)",
        "Promise.all(all.slice(1))",
        "Promise.all(all).then(() => all.length)",
        "Promise.all(all).then(() => all.push(1))",
        "Promise.race([Promise.all(all), all[1].then(() => x)])",
    ];
    let (each, mut smaller) = (WITH_NUMBER.iter().cycle().take(number("REDUCTION_TESTS", 48) as usize), 0);
    for last in each {
        let program = format!(
            "// @claim finally x !== 2\n// @respond /flaky 200 yes\n// @respond /flaky 500 no\n// @respond /item/1 404 no
            let x = 0, tail = Promise.resolve(); const list = [];
            async function worker(id) {{ let seen = 0; await fetch('/a/' + id); {}; {last} }}
            const all = [0, 1, 2].map((id) => worker(id));
            {}.then((results) => log(x, JSON.stringify(results)))",
            g.choose(&WITH_NUMBER[..8]).unwrap(),
            g.choose(&joins).unwrap(),
        );
        let [plain, symmetric] = [&["--no-reduce"][..], &["--cache", "always"]].map(|it| check_with(&program, it));
        assert!(plain.json()["complete"] == true, "{program}");
        assert_eq!(gist(&symmetric), gist(&plain), "{program}");
        explanations_agree(&program, &symmetric.json(), &plain.json());
        assert!(!symmetric.stdout.contains("%EF"), "{}", symmetric.stdout);
        smaller += usize::from(2 * states(&symmetric) < states(&plain));
    }
    assert!(smaller > 5, "only {smaller} programs had half the states");
}

#[test]
fn like_workers_are_counted_and_not_told_apart() {
    let body = "await fetch('/read/' + id); const seen = x; await fetch('/write/' + id); x = seen + 1";
    let program = format!(
        "let x = 0; const all = []; async function worker(id) {{ {body} }}
        for (let id = 0; id < 9; id++) all.push(worker(id));
        Promise.all(all).then(() => log(x))"
    );
    let ran = check_with(&program, &[]);
    assert!(states(ran.has_exactly(&["1", "2", "3", "4", "5", "6", "7", "8", "9"])) < 50_000, "{}", states(&ran));
    let schedule = ran.json()["outcomes"]["listed"][8].clone();
    let run = loopcheck(&[
        "explain",
        "-e",
        &support::with_log(&program),
        "--schedule",
        schedule["schedule"].as_str().unwrap(),
    ]);
    assert!(run.stdout.contains(&format!("print {}", schedule["lines"][0])), "{}", run.stdout);
}

#[test]
fn a_string_that_states_leave_out_equals_only_itself() {
    for token in ["'k' + id", "crypto.randomUUID()", "Math.random().toString(36)"] {
        let program = format!(
            "let x, y; async function worker(id) {{ await fetch('/a'); const own = {token}; x = own; await fetch('/b'); y = own }}
            Promise.all([0, 1].map(worker)).then(() => fetch('/z')).then(() => log(x === y))"
        );
        for cache in ["always", "never"] {
            check_with(&program, &["--cache", cache]).has_exactly(&["true", "false"]);
        }
    }
}

#[test]
fn the_order_in_which_observers_are_made_is_kept() {
    let program = "const a = document.createElement('a'), b = document.createElement('b');
        const watch = (node, name) => { new MutationObserver(() => log(name)).observe(node, { attributes: true }) };
        Promise.all([fetch('/a').then(() => watch(a, 'a')), fetch('/b').then(() => watch(b, 'b'))]).then(() => { a.id = b.id = 'x' });
        for (let i = 0; i < 5; i++) setTimeout(() => fetch('/pad/' + i), i)";
    for cache in ["always", "never"] {
        check_with(program, &["--cache", cache]).has_exactly(&["a b", "b a"]);
    }
}

#[test]
fn a_turn_that_never_ends_is_not_taken_for_its_neighbour() {
    for program in
        ["fetch('/b').then(() => { for (;;); }); fetch('/p')", "fetch('/p'); fetch('/b').then(() => { for (;;); })"]
    {
        agrees(program);
    }
}

fn workers(count: u32, body: &str, rest: &str) -> String {
    format!(
        "let x = 0; const jobs = Array.from({{ length: {count} }}, () => ({{ n: 0 }}));
        const all = Promise.all(jobs.map(async (job, id) => {{ {body} }})); {rest}"
    )
}

#[test]
fn independent_workers_take_one_schedule() {
    for body in [
        "const own = { n: 0 }; await fetch('/a' + id); own.n++; await fetch('/b' + id); return own",
        "await fetch('/a'); job.n++; await fetch('/a'); job.n++",
        "await fetch('/a' + id); if (jobs[id].n) return; await fetch('/b' + id); jobs[id].n++",
    ] {
        let ran = check_with(&workers(30, body, "all.then(() => log(jobs.every((job) => job.n < 3)))"), &[]);
        assert_eq!(states(ran.has_exactly(&["true"])), 62, "{body}");
    }
}

#[test]
fn a_race_among_independent_workers_is_kept() {
    let race = "fetch('/p').then(() => x = 1); fetch('/q').then(() => x = 2); all.then(() => log(x))";
    let ran = check_with(&workers(30, "await fetch('/a' + id); job.n++", race), &[]);
    assert!(states(ran.has_exactly(&["0", "1", "2"])) < 60);
}

#[test]
fn a_silent_input_can_hold_back_what_follows_all() {
    let body = "await fetch('/' + id); if (id === 3) log('a')";
    let program = workers(4, body, "all.then(() => log('c')); fetch('/other').then(() => log('b'))");
    check_with(&program, &["--cache", "always"]).has_exactly(&["a b c", "a c b", "b a c"]);
    assert!(agrees(&program));
}

#[test]
fn a_countdown_with_more_to_come_shows_which_input_was_last() {
    let body = "await fetch('/' + id); Promise.resolve().then().then().then().then(() => job.n = 1)";
    agrees(&workers(3, body, "all.then(() => log(jobs.map((job) => job.n).join('')))"));
}

#[test]
fn a_quiet_loop_keeps_no_other_task_from_being_seen() {
    let program = "(async () => { for (;;) await fetch('/poll') })(); fetch('/a').then(() => console.assert(false))";
    check_with(program, &["--cache", "always"]).has_findings(&["assertion"]);
    agrees(program);
}

#[test]
fn fairness_is_judged_across_the_edges_that_close_diamonds() {
    // Each poller's step commutes with the others', and only fairness lets the last request end them all.
    let body = "while (!x) { await fetch('/a/' + id); await fetch('/b/' + id) }";
    for (rest, verdict) in
        [("fetch('/stop').then(() => x = 1)", "holds"), ("fetch('/stop').then(() => x = 0)", "fails")]
    {
        let program = format!("// @claim terminates\n{}", workers(4, body, rest));
        let report = check_with(&program, &["--cache", "always", "--no-reduce"]).json();
        assert_eq!(report["claims"][0]["verdict"], verdict);
        agrees(&program);
    }
}

#[test]
fn the_cases_give_one_report_with_the_cache() {
    let [plain, cached] = ["never", "always"].map(|when| loopcheck(&["check", "--json", "--cache", when, "cases"]));
    for (plain, cached) in plain.stdout.lines().zip(cached.stdout.lines()) {
        let [plain, cached] = [plain, cached].map(|line| Ran { status: 0, stdout: line.into(), stderr: String::new() });
        assert_eq!(gist(&cached), gist(&plain), "{}", plain.json()["file"]);
    }
    cached.exits(0);
}

#[test]
fn a_schedule_from_the_cache_replays() {
    let program =
        workers(7, "await fetch('/' + id); if (id > 4) console.log(id)", "setTimeout(() => console.log('t'), 30)");
    let report = loopcheck(&["check", "--json", "-e", &program]).json();
    assert_eq!(report["outcomes"]["count"], "6");
    for outcome in report["outcomes"]["listed"].as_array().unwrap() {
        let files = [("a.js", program.as_str())];
        let shown = support::with_files(
            &files,
            &["explain", "a.js", "--json", "--schedule", outcome["schedule"].as_str().unwrap()],
        );
        assert_eq!(shown.exits(0).json()["lines"], outcome["lines"]);
    }
}

#[test]
fn a_counterexample_leaves_out_the_independent_tasks() {
    let race = "fetch('/p').then(() => fetch('/r')).then(() => x = 1); fetch('/q').then(() => console.assert(x === 0))";
    let program = workers(30, "await fetch('/a' + id); job.n++; await fetch('/b' + id)", race);
    let report = loopcheck(&["check", "--json", "-e", &program]).json();
    let finding = &report["findings"][0];
    assert_eq!(finding["trace"].as_array().unwrap().len(), 4, "{finding}");
    let arguments = ["explain", "a.js", "--schedule", finding["schedule"].as_str().unwrap()];
    assert!(support::with_files(&[("a.js", &program)], &arguments).stdout.to_lowercase().contains("assertion"));
}

/// Each program has states that differ only in where a later finding will be placed.
#[test]
fn the_place_of_a_finding_does_not_depend_on_what_the_cache_saw_first() {
    let two_rejections = "let fail; const gate = new Promise((_, reject) => (fail = reject));
        async function a() { await fetch('/a'); fail(2) }
        async function b() { await fetch('/b'); await gate }
        const tasks = [fetch('/c'), a(), b()];
        (async () => { for (const task of tasks) await task.catch(() => {}) })()";
    let after_other_throws = "const signal = AbortSignal.abort(1);
        fetch('/a').then(() => { try { throw 2 } catch {} });
        fetch('/b').then(() => queueMicrotask(() => signal.throwIfAborted()))";
    for (program, places) in
        [(two_rejections, &["<eval>:2:49", "<eval>:3:49"][..]), (after_other_throws, &["<eval>:3:53"])]
    {
        let [cached, plain] = ["always", "never"].map(|cache| check_with(program, &["--cache", cache]));
        assert_eq!(gist(&cached), gist(&plain));
        let report = cached.json();
        assert_eq!(Vec::from_iter(report["findings"].as_array().unwrap().iter().map(|it| &it["at"])), places);
    }
}
