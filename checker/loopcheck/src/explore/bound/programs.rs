//! Random programs for the tests of the bound: a few workers that mostly mind their own business, on each host.

use quickcheck::{Arbitrary, Gen};

/// What a worker waits for before each of its steps. `ID` is its number.
const WAITS: &[&str] =
    &["fetch('http://localhost/w/ID')", "fetch('http://localhost/w/ID')", "sleep(10)", "sleep(10 * ID)"];

/// What concerns only itself, or commutes with its like.
const OWN: &[&str] = &[
    "mine.n++",
    "mine = { n: mine.n + 1, before: mine }",
    "jobs[ID].n += 2",
    "mine.n += limits.step",
    "await null",
    "slots[ID] = ID + 1",
    "count++",
    "totals.sum += ID",
    "mine.n += (await (await fetch('http://localhost/body/ID')).text()).length",
    "await Promise.all([fetch('http://localhost/a/ID'), sleep(5)])",
    "await Promise.race([fetch('http://localhost/r/ID'), sleep(50).then(() => mine.n += 3)])",
    "{ const late = setTimeout(() => mine.n += 5, 30); await fetch('http://localhost/t/ID'); clearTimeout(late) }",
];

/// And what concerns others. Most leave their trace in `mine`, and so are invisible until the end.
const SHARED: &[&[&str]] = &[
    &["x = ID + 1", "mine.n += x", "x = x * 2 + 1", "if (x) await sleep(1)", "log('ID', x)", "console.assert(x < 2)"],
    &[
        "count++",
        "mine.n += count",
        "mine.n += ++count",
        "count = 7",
        "count += count",
        "count += 0.1 * ID",
        "count += ''",
    ],
    &["totals.sum++", "mine.n += totals.sum", "totals = { sum: 5 }", "delete totals.sum", "Object.freeze(totals)"],
    &[
        "slots[0] = ID + 5",
        "slots[ID + 1] = 1",
        "mine.n += slots.length",
        "slots.push(ID)",
        "mine.n += slots[1] ?? 9",
        "slots.length = 0",
    ],
    &[
        "limits.step = 3",
        "mine.n += limits.step",
        "limits.more = ID",
        "mine.n += Object.keys(limits).length",
        "mine.n += limits.more ?? 4",
    ],
    &["jobs[0].n++", "mine.n += jobs[0].n", "jobs[0] = mine", "jobs[0].n *= 2"],
    &[
        "globalThis.flag = ID",
        "mine.n += globalThis.flag ?? 3",
        "Object.prototype.extra = 2",
        "mine.n += ({}).extra ?? 1",
    ],
    &["seen.add(ID)", "mine.n += seen.size", "seen.clear()"],
    &[
        "await gate",
        "open()",
        "open(); await null; mine.n += x",
        "gate.then(() => x = ID)",
        "if (x) await new Promise(() => {})",
    ],
    &[
        "clearTimeout(timer)",
        "timer = setTimeout(() => x = 5, 5)",
        "timer = setTimeout(() => mine.n += 7, 0); await sleep(20)",
    ],
    &[
        "controller.abort()",
        "await fetch('http://localhost/s/ID', { signal: controller.signal }).catch(() => mine.n += 9)",
    ],
    &["port1.postMessage(ID + 1)", "port1.postMessage(x); await sleep(5)", "port2.close()", "mine.n += x"],
    &[
        "Promise.resolve().then().then().then().then(() => x = ID)",
        "if (x === 1) throw new Error('ID')",
        "x++",
        "while (x) await null",
    ],
    &[
        "if ((await fetch('http://localhost/flaky')).ok) x++",
        "mine.n += x",
        "if (Math.random() < 0.5) x = 4",
        "await sleep(Math.random() * 90)",
    ],
    &["urls.push(URL.createObjectURL(new Blob(['a'])))", "mine.n += urls.length", "Promise.reject(ID)"],
];

const IN_BROWSER: &[&[&str]] = &[
    &["localStorage.setItem('k', ID)", "mine.n += Number(localStorage.getItem('k') ?? 5)"],
    &["await new Promise((it) => requestAnimationFrame(it))", "requestAnimationFrame(() => x = ID + 1)", "mine.n += x"],
    &["document.body.append('ID')", "mine.n += Number(document.body.textContent)"],
];

const IN_NODE: &[&[&str]] = &[
    &[
        "setImmediate(() => x = x * 3 + ID)",
        "await new Promise((it) => setImmediate(it)); mine.n += x",
        "process.nextTick(() => x = ID)",
    ],
    &[
        "immediate = setImmediate(() => x = 6)",
        "clearImmediate(immediate)",
        "await new Promise((it) => setImmediate(it))",
    ],
    &[
        "timer?.unref()",
        "timer?.refresh()",
        "timer = setTimeout(() => x = 5, 40)",
        "setTimeout(() => x = 8, 10).unref()",
    ],
    &[
        "process.exit(0)",
        "process.exitCode = ID",
        "x = 1",
        "process.on('exit', () => log('exit', x))",
        "process.stdout.write('ID')",
    ],
    &[
        "await files.writeFile('/tmp/f', 'ID')",
        "mine.n += Number(await files.readFile('/tmp/f', 'utf8').catch(() => 7))",
        "await files.writeFile('/tmp/gID', '')",
        "mine.n += (await files.readdir('/tmp')).length",
        "await files.rename('/tmp/f', '/tmp/g0').catch(() => mine.n += 3)",
    ],
    &[
        "await files.mkdir('/tmp/d').catch(() => mine.n += 2)",
        "await files.writeFile('/tmp/d/ID', 'ID').catch(() => mine.n += 3)",
        "await files.rm('/tmp/d', { recursive: true }).catch(() => mine.n += 5)",
        "await files.rename('/tmp/d', '/tmp/e').catch(() => mine.n += 7)",
        "await files.stat('/tmp/d/0').catch(() => mine.n += 11)",
        "files.mkdir('/tmp/d/0', { recursive: true }).catch(() => {})",
        "mine.n += require('node:fs').existsSync('/tmp/d/0')",
    ],
];

const WITH_SERVER: &[&[&str]] = &[
    &[
        "await fetch('/set?ID')",
        "mine.n += await (await fetch('/get')).json()",
        "fetch('/set?ID')",
        "mine.n += await (await fetch('/wait')).json()",
    ],
    &[
        "controller.abort()",
        "await fetch('/set?ID', { signal: controller.signal }).catch(() => mine.n += 9)",
        "mine.n += await (await fetch('/get')).json()",
    ],
];

const WITH_WORKERS: &[&[&str]] = &[&[
    "mine.n += await ask(helpers[0], ID + 1)",
    "mine.n += await ask(helpers[ID % 2], ID + 1)",
    "helpers[0].postMessage(5)",
    "helpers[0].terminate()",
]];

const SERVER: &str = "let value = 0, waiting = [];
    export default { async fetch(request) {
        const { pathname, search } = new URL(request.url);
        if (pathname === '/set') { value = Number(search.slice(1)) + 1; waiting.splice(0).forEach((it) => it()) }
        if (pathname === '/wait' && !value) await new Promise((it) => waiting.push(it));
        return Response.json(pathname === '/get' || pathname === '/wait' ? value : 0);
    } }";
const HELPER: &str = "let sum = 0; onmessage = ({ data }) => postMessage(sum = sum * 2 + data)";

const JOINS: &[&str] = &[
    "Promise.all(workers).then(report)",
    "Promise.all(workers).then(report)",
    "Promise.all(workers).then(report); fetch('http://localhost/other').then(() => log('other'))",
    "Promise.allSettled(workers).then(() => sleep(100)).then(() => report([]))",
    "Promise.all([Promise.all(workers.slice(1)), workers[0]]).then(([rest, first]) => report([first, ...rest]))",
    "Promise.all(workers.slice(1)).then(report)",
    "Promise.race(workers).then((first) => log(first.n))",
    "(async () => { const all = []; for (const worker of workers) all.push(await worker); report(all) })()",
];

const CLAIMS: &[&str] = &[
    "terminates",
    "terminates",
    "finally x < 2 && count < 2",
    "invariant jobs[1].n <= jobs[0].n",
    "invariant !(1 in slots) || 0 in slots",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Host {
    Browser,
    Node,
    Server,
    Workers,
}

#[derive(Clone, Debug)]
pub struct RandomProgram {
    pub host: Host,
    workers: Vec<Vec<(&'static str, &'static str)>>,
    join: &'static str,
    claim: &'static str,
    /// Its shared things are young cells, and not the script's variables.
    is_in_closure: bool,
    /// So much is made at the start that the heap is frozen.
    is_heavy: bool,
}

impl Arbitrary for RandomProgram {
    fn arbitrary(g: &mut Gen) -> Self {
        let below = |g: &mut Gen, bound: u8| u8::arbitrary(g) % bound;
        let (host, own) = *g
            .choose(&[
                (Host::Browser, IN_BROWSER),
                (Host::Browser, IN_BROWSER),
                (Host::Node, IN_NODE),
                (Host::Node, IN_NODE),
                (Host::Server, WITH_SERVER),
                (Host::Workers, WITH_WORKERS),
            ])
            .unwrap();
        let is_special = below(g, if own.len() > 2 { 3 } else { 1 }) == 0;
        let shared = *g.choose(if is_special { own } else { SHARED }).unwrap();
        let step = |g: &mut Gen| {
            (*g.choose(WAITS).unwrap(), *if below(g, 3) > 0 { g.choose(shared) } else { g.choose(OWN) }.unwrap())
        };
        let lengths = *g.choose(&[&[1, 1][..], &[1, 1], &[2, 1], &[1, 2], &[1, 1, 1]]).unwrap();
        let workers = lengths.iter().map(|&length| (0..length).map(|_| step(g)).collect()).collect();
        let is_in_closure = below(g, 3) == 0;
        let claim = *g.choose(&CLAIMS[..if is_in_closure { 1 } else { CLAIMS.len() }]).unwrap();
        RandomProgram {
            host,
            workers,
            join: g.choose(JOINS).unwrap(),
            claim,
            is_in_closure,
            is_heavy: below(g, 8) == 0,
        }
    }
}

impl RandomProgram {
    /// Each with its name, the entry first.
    pub fn files(&self) -> [(&'static str, String); 3] {
        let uses = |word| self.workers.iter().flatten().any(|(_, step)| step.contains(word));
        let mut body = "let x = 0, count = 0, totals = { sum: 0 }, timer, immediate, open;
            const jobs = [{ n: 0 }, { n: 0 }, { n: 0 }], limits = { step: 1 }, slots = [], seen = new Set(), urls = [], workers = [];
            const gate = new Promise((it) => open = it), controller = new AbortController(), log = console.log;
            const sleep = (delay) => new Promise((it) => setTimeout(it, delay));
            const ask = (helper, data) => new Promise((it) => { helper.onmessage = (event) => it(event.data); helper.postMessage(data) });
            const report = (all) => log(all.map((it) => it.n), jobs.map((it) => it.n), x, count, totals.sum, slots.join());\n"
            .to_owned();
        for (word, setup) in [
            (
                "port",
                "const { port1, port2 } = new MessageChannel(); port2.onmessage = ({ data }) => x = x * 3 + data;\n",
            ),
            ("files.", "const files = require('node:fs/promises');\n"),
            ("helpers", "const helpers = [new Worker('./helper.js'), new Worker('./helper.js')];\n"),
        ] {
            body += if uses(word) { setup } else { "" };
        }
        body += if self.is_heavy { "globalThis.table = Array.from({ length: 1100 }, () => ({}));\n" } else { "" };
        for (id, steps) in self.workers.iter().enumerate() {
            let steps: String = steps.iter().map(|(wait, step)| format!("await {wait}; {step};\n")).collect();
            body += &format!("workers.push((async () => {{ let mine = {{ n: 0 }};\n{steps}return mine }})());\n")
                .replace("ID", &id.to_string());
        }
        let directive = match self.host {
            Host::Node => "// @host node\n",
            Host::Server => "// @server ./server.mjs\n",
            Host::Browser | Host::Workers => "",
        };
        let [start, end] = if self.is_in_closure { ["(() => {\n", "\n})()"] } else { [""; 2] };
        let RandomProgram { claim, join, .. } = self;
        let text = format!(
            "{directive}// @claim {claim}\n// @respond /flaky 200 yes\n// @respond /flaky 500 no\n{start}{body}{join};{end}"
        );
        [("main.js", text), ("server.mjs", SERVER.into()), ("helper.js", HELPER.into())]
    }
}
