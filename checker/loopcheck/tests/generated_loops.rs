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

/// Whether each finding is proved, if the search is complete.
fn proofs(program: &str) -> Option<Vec<bool>> {
    let report = check(&format!("// @quirks none\nlet n = 0;\n{program}")).json();
    let proven = report["findings"].as_array().unwrap().iter().map(|it| it["proven"] == true).collect();
    (report["complete"] == true).then_some(proven)
}

#[test]
fn loops_that_feed_themselves_or_run_off_an_end_are_proved() {
    for program in [
        "const a = [1, 2, 3]; for (const x of a) a.push(x)",
        "const a = [0]; for (const x of a) a.push(x + 1)",
        "const a = [{}]; for (const x of a) a.push({ parent: x })",
        "const x = {}, y = { next: x }, a = [x]; x.next = y; for (const node of a) a.push(node.next)",
        "const a = ['job']; (async () => { for (const x of a) { await null; a.push(x) } })()",
        "const s = new Set([1, 2]); s.forEach((x) => { s.delete(x); s.add(x) })",
        "const m = new Map([['a', 0]]); m.forEach((count, key) => { m.delete(key); m.set(key, count + 1) })",
        "function* ids() { while (true) yield n++ } [...ids()]",
        "Math.max(...{ [Symbol.iterator]: () => ({ next: () => ({ value: 1, done: false }) }) })",
        "const a = [1, 2, 3]; for (let i = a.length - 1; i >= 0; i++) n += a[i]",
        "const a = [1, 2, 3]; for (let i = a.length - 1; i >= 0; i++) if (a[i] === 1) break",
        "const a = [1, 2, 3]; for (let i = 0; i < a.length; i--) if (a[i] === 2) break",
        "const s = 'abc'; let r = ''; for (let i = s.length - 1; i >= 0; i++) r += s[i]",
    ] {
        assert_eq!(proofs(program), Some(vec![true]), "{program}");
    }
}

/// Each runs through several attempts at a proof, and then ends.
#[test]
fn their_near_misses_are_not() {
    for program in [
        "const a = [1]; for (const x of a) { a.push(x); if (++n === 40000) break }",
        "const a = [1]; for (const x of a) if (a.length < 40000) a.push(x)",
        "const a = [0]; for (const x of a) if (x < 40000) a.push(x + 1)",
        "const a = Array(30000).fill(1); a.push(0); for (const x of a) { if (!x) break; a.push(1) }",
        "const a = Array(30000).fill(1); let odd; for (const x of a) if ((odd = !odd)) a.push(x)",
        "const a = [1]; for (const x of a) { a.push(x); if (a[40000]) break }",
        "const a = [1], slow = a.values(); for (const x of a) { a.push(++n === 30000 ? 0 : 1); if (!slow.next().value) break }",
        "const a = [0]; for (let i = 0; i < 9000; i++) a.push(1);
         const it = a.values(); for (let i = 0; i < 9000; i++) it.next();
         for (const x of it) { if (!x) break; a.unshift(1); a.unshift(1) }",
        "const a = []; a.length = 2 ** 32 - 30000; try { for (const x of a) a.push(x) } catch {}",
        "const a = new Proxy([1], { get: (t, k) => (k === 'length' && ++n > 40000 ? 0 : t[k]) }); for (const x of a) a.push(x)",
        "const s = new Set([1]); s.forEach((x) => { s.delete(x); if (++n < 40000) s.add(x) })",
        "const s = new Set([0]); s.forEach((x) => { s.delete(x); if (x < 40000) s.add(x + 1) })",
        "new Set(Array(40000).keys()).forEach(() => {})",
        "const s = new Set(Array(100).keys()); Array(1000).fill(() => {}).forEach(s.forEach.bind(s))",
        "function* ids() { while (n < 40000) yield n++ } [...ids()]",
        "function* ones(list) { for (const x of list) yield 1 } [...ones(Array(40000).fill(0))]",
        "function* halves() { for (let x = 1; x + 1e-4 !== 1e-4; x *= 0.998) yield x } [...halves()]",
        "[...{ [Symbol.iterator]: () => ({ next: () => ({ get done() { return ++n > 40000 } }) }) }]",
        "const a = [1]; a[40000] = 7; for (let i = 0; i >= 0; i++) if (a[i] === 7) break",
        "const a = Array(40000).fill(); a.push(7); for (let i = 0; i >= 0; i++) if (a[i] === 7) break",
        "const a = [1]; Object.prototype[40000] = 7; for (let i = 0; i >= 0; i++) if (a[i] === 7) break",
        "const a = [1]; a[-40000] = 7; for (let i = 0; i < a.length; i--) if (a[i] === 7) break",
        "const a = [1]; a[2 ** 32 + 40000] = 7; for (let i = 2 ** 32; i >= 0; i++) if (a[i] === 7) break",
        "const a = [7]; for (let i = -40000; i < Infinity; i++) if (a[i] === 7) break",
        "const a = new Proxy([], { get: (_, k) => k === '40000' }); for (let i = 0; i >= 0; i++) if (a[i]) break",
        "const s = 'a'.repeat(40000) + 'b'; for (let i = 0; i >= 0; i++) if (s[i] === 'b') break",
        "const a = [1]; for (let i = 0; i >= 0; i = (i + 50000) | 0) n += a[i]",
        "const a = [1]; for (let i = 2 ** 53 - 40000; i !== i + 1; i++) n += a[i]",
    ] {
        assert_eq!(proofs(program), Some(Vec::new()), "{program}");
    }
}

#[test]
fn a_loop_is_proved_endless_exactly_if_it_is() {
    QuickCheck::new().rng(Gen::from_size_and_seed(100, 6)).tests(80).quickcheck(judge as fn(_));
}
