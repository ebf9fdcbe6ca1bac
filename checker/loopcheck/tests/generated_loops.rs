//! Generated loops whose answer is known: one that ends is never accused, and one that cannot is proved.

mod support;

use quickcheck::{Arbitrary, Gen, QuickCheck};
use support::check;

/// Each runs `BODY` again and again while `TEST` holds.
const DRIVERS: [&str; 7] = [
    "while (TEST) { BODY }",
    "(function f() { if (TEST) { BODY; queueMicrotask(f) } })()",
    "(function f() { if (TEST) { BODY; return Promise.resolve().then(f) } })()",
    "(async () => { while (TEST) { BODY; await null } })()",
    "(async function f() { await null; if (TEST) { BODY; await f() } })()",
    "(function f() { if (TEST) { BODY; queueMicrotask(f); queueMicrotask(f) } })()",
    "const a = () => { if (TEST) Promise.resolve().then(b) }, b = async () => { BODY; await 0; a() }; a()",
];

/// Changes that go on in every round, and a test that fails after `LIMIT` of them.
const PROGRESS: [(&str, &str); 13] = [
    ("n++", "n < LIMIT"),
    ("box.count += 2", "box.count !== 2 * LIMIT"),
    ("list.push(n)", "list.length < LIMIT"),
    ("text += 'x'", "!text[LIMIT]"),
    ("n++; box.label = `${n}`", "box.label !== 'LIMIT'"),
    ("n++; box.copy = Math.abs(n)", "!stops.has(box.copy)"),
    ("chain = chain?.next", "chain"),
    ("n++; box.last = { n }", "!(box.last?.n >= LIMIT)"),
    ("n++; box.low = Math.min(n, LIMIT)", "box.low !== LIMIT"),
    ("n++", "n < 9 || n % LIMIT !== 0"),
    ("n -= 3", "n > 0 || n !== -3 * LIMIT"),
    ("stops.add(-++n)", "stops.size < LIMIT"),
    ("list.unshift(Date.now())", "!list[LIMIT]"),
];

/// What else a round does, and nothing tests.
const NOISE: [&str; 6] =
    ["other++", "others.push({ other })", "trail += other", "tail = { tail }", "[1, 2].map((x) => x + other)", "0"];

#[derive(Clone, Debug)]
struct Loop {
    driver: &'static str,
    progress: (&'static str, &'static str),
    noise: [&'static str; 2],
    /// `None` if the test never looks at the progress.
    limit: Option<u32>,
}

impl Arbitrary for Loop {
    fn arbitrary(g: &mut Gen) -> Self {
        let limit = bool::arbitrary(g).then(|| 4000 + u32::arbitrary(g) % 8000);
        let (driver, progress) = (*g.choose(&DRIVERS).unwrap(), *g.choose(&PROGRESS).unwrap());
        Loop { driver, progress, noise: [(); 2].map(|()| *g.choose(&NOISE).unwrap()), limit }
    }
}

impl Loop {
    fn text(&self) -> String {
        let (step, test) = self.progress;
        let body = format!("{step}; {}", self.noise.join("; "));
        let test = if self.limit.is_some() { format!("(going &&= {test})") } else { "going".into() };
        let start = "let going = true, n = 0, text = '', other = 0, trail = '', tail, chain;
            const box = { count: 0 }, list = [], others = [], stops = new Set([LIMIT]);";
        let chain =
            if step.contains("chain") { "for (let i = 0; i < LIMIT; i++) chain = { next: chain };" } else { "" };
        let text = format!("{start}\n{chain}\n{}", self.driver.replace("TEST", &test).replace("BODY", &body));
        text.replace("LIMIT", &self.limit.unwrap_or(100).to_string())
    }

    /// A queue that grows is proved endless only if its jobs leave the rest of the heap in the same shape.
    fn is_beyond_proof(&self) -> bool {
        let builds =
            ["{ n }", "Date.now"].iter().any(|it| self.progress.0.contains(it)) || self.noise.contains(&NOISE[3]);
        self.limit.is_none() && self.driver == DRIVERS[5] && builds
    }
}

fn judge(generated: Loop) {
    if !generated.is_beyond_proof() {
        let report = check(&generated.text()).json();
        let proven: Vec<_> = report["findings"].as_array().unwrap().iter().map(|it| it["proven"] == true).collect();
        let is_right =
            report["complete"] == true && proven == Vec::from_iter(generated.limit.is_none().then_some(true));
        assert!(is_right, "{}\n{report}", generated.text());
    }
}

#[test]
fn a_loop_is_proved_endless_exactly_if_it_is() {
    QuickCheck::new().rng(Gen::from_size_and_seed(100, 6)).tests(80).quickcheck(judge as fn(_));
}
