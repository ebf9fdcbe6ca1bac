// Random programs that end. Each callback prints a label of its own, and may ask for more work.
//
// In a form, BODY is such a callback's body, and ID a number that is used nowhere else. Each other word in capitals
// stands for one of its phrases. No program prints a reading or a draw, only what it has made of one.

const EVERYWHERE = [
  "setTimeout(() => { BODY }, 0);",
  "setTimeout(() => { BODY }, 1);",
  "timer = setTimeout(() => { BODY }, 3);",
  "clearTimeout(timer); BODY",
  "{ let runs = 0; const id = setInterval(() => { log('tick ID'); if (++runs === 2) { clearInterval(id); BODY } }, 1); }",
  "queueMicrotask(() => { BODY });",
  "Promise.resolve().then(() => Promise.resolve()).then(() => { BODY });",
  "(async () => { await new Promise((resolve) => setTimeout(resolve)); BODY })();",
  "{ const it = new EventTarget(); on(it, 'a', () => { BODY }); on(it, 'a', () => { BODY }); it.dispatchEvent(new Event('a')); }",
  "{ const { port1, port2 } = new MessageChannel(); port1.onmessage = () => { port1.close(); BODY }; port2.postMessage(0); }",
];

const TASKS = {
  browser: [
    ...EVERYWHERE,
    "fetch('/ID').then(() => { BODY });",
    "fetch('data:,ID').then((response) => response.text()).then(() => { BODY });",
    "frame = requestAnimationFrame(() => { BODY });",
    "requestAnimationFrame(() => { BODY });",
    "cancelAnimationFrame(frame); BODY",
    "on(window, 'message', ({ data }) => { if (data === ID) { BODY } }); postMessage(ID);",
    "on(channel.port1, 'message', ({ data }) => { if (data === ID) { BODY } }); channel.port2.postMessage(ID);",
    "{ const it = document.createElement('button'); it.onclick = () => { BODY }; it.click(); }",
    "{ const it = new Text(); new MutationObserver(() => { BODY }).observe(it, { characterData: true }); it.data = 1; }",
    "{ const it = AbortSignal.timeout(1); kept.push(it); it.onabort = () => { BODY }; }",
    "scheduler.postTask(() => { BODY });",
    "scheduler.postTask(() => { BODY }, { priority: 'user-blocking' });",
    "requestIdleCallback(() => { BODY }, { timeout: 20 });",
    "setTimeout(() => { BODY; throw new Error('thrown ID'); });",
    "on(window, 'unhandledrejection', ({ reason }) => { if (reason === ID) { BODY } }); Promise.reject(ID);",
  ],
  node: [
    ...EVERYWHERE,
    "setImmediate(() => { BODY });",
    "immediate = setImmediate(() => { BODY });",
    "clearImmediate(immediate); BODY",
    "process.nextTick(() => { BODY });",
    "process.nextTick(() => { BODY });",
    "setTimeout(() => { BODY }, 1).unref();",
    "require('node:fs').stat(__filename, () => { BODY });",
    "require('node:fs/promises').readFile(__filename).then(() => { BODY });",
    "require('node:timers/promises').setImmediate().then(() => { BODY });",
    "process.once('beforeExit', () => { BODY });",
  ],
};

const TIMED_EVERYWHERE = [
  // Clocks
  "{ const now = CLOCK, start = now(); WAIT.then(() => { log('clock ID', now() - start COMPARED); BODY }); }",
  "{ const now = CLOCK, start = now(), ms = DELAY; setTimeout(() => { log('early ID', now() - start < ms); BODY }, ms); }",
  "{ const now = CLOCK, start = now(); log('same ID', now() === start); BODY }",
  "{ const now = CLOCK, start = now(); WORK; log('worked ID', now() - start >= 1); BODY }",
  "sleep(DELAY).then(() => { if (Date.now() - began COMPARED) { BODY } });",
  "setTimeout(() => { BODY }, Math.max(0, began + 5 - Date.now()));",
  // Draws
  "if (DRAW < SHARE) { BODY }",
  "log('index ID', ['a', 'b', 'c'][INDEX]); BODY",
  "{ const it = DRAW; log('band ID', it > 0.3 && it < 0.7); BODY }",
  "log('greater ID', DRAW > DRAW); BODY",
  "setTimeout(() => { BODY }, DRAW * 12);",
  "setTimeout(() => { BODY }, INDEX * 5);",
  // Timers
  "setTimeout(() => { BODY }, DELAY);",
  "{ let runs = 0; const ms = DELAY, id = setInterval(() => { log('tick ID'); if (++runs === 2) clearInterval(id); else setTimeout(() => { BODY }, ms); }, ms); }",
  "(async () => { await sleep(DELAY); log('woke ID'); await sleep(DELAY); BODY })();",
  "(async () => { for (let i = 0; i < DEPTH; i++) await sleep(0); setTimeout(() => log('one ID'), 1); setTimeout(() => { BODY }, 0); })();",
  // Long turns
  "setTimeout(() => log('long ID'), DELAY); WORK; SOON(() => { BODY });",
  // Ports
  "{ const a = new MessageChannel(), b = new MessageChannel(); let left = 2; a.port1.onmessage = ({ data }) => { log('port ID', data); if (--left === 0) a.port1.close(); }; b.port1.onmessage = () => { b.port1.close(); BODY }; POSTS }",
  "{ const { port1, port2 } = new MessageChannel(); port2.postMessage(0); port2.onmessage = () => { port2.close(); BODY }; port1.onmessage = () => { log('ping ID'); port1.postMessage(0); }; }",
  // Bodies
  "MEMORY.READ().then(() => { BODY });",
  "fetch('data:,ID').then((response) => response.READ()).then(() => { BODY });",
];

const TIMED = {
  browser: [
    ...TIMED_EVERYWHERE,
    "fetch('/ID').then((response) => { log('headers ID'); return response.READ(); }).then(() => { BODY });",
    "{ const start = performance.now(); requestAnimationFrame((time) => { log('frame ID', time - start COMPARED); BODY }); }",
    "requestIdleCallback((deadline) => { log('idle ID', deadline.timeRemaining() COMPARED); BODY }, { timeout: 20 });",
  ],
  node: TIMED_EVERYWHERE,
};

const PHRASES_EVERYWHERE = {
  CLOCK: ["() => Date.now()", "() => performance.now()"],
  COMPARED: ["> 0", ">= 1", "< 2", ">= 3", "> 5", "< 10"],
  DELAY: ["0", "1", "2", "3", "6", "10"],
  DEPTH: ["4", "6", "8"],
  DRAW: ["Math.random()", "Math.random()", "(crypto.getRandomValues(new Uint32Array(1))[0] / 2 ** 32)"],
  INDEX: [
    "Math.floor(DRAW * 3)",
    "Math.round(Math.random() * 2)",
    "(crypto.getRandomValues(new Uint8Array(1))[0] % 3)",
  ],
  MEMORY: ["new Response('1')", "new Blob(['1'])", "new Response(new Blob(['1']))"],
  POSTS: [
    "a.port2.postMessage(1); b.port2.postMessage(0); a.port2.postMessage(2);",
    "b.port2.postMessage(0); a.port2.postMessage(1); a.port2.postMessage(2);",
  ],
  READ: ["text", "arrayBuffer"],
  SHARE: ["0.2", "0.5", "0.8"],
  SOON: ["setTimeout"],
  WAIT: ["sleep(DELAY)", "sleep(DELAY).then(() => sleep(DELAY))", "MEMORY.text()"],
  WORK: ["log('line')", "for (let i = 0, sum = 0; i < 20_000; i++) sum += i ** 0.5"],
};

const PHRASES_OF_HOST = {
  browser: { WAIT: ["fetch('/slow')", "new Promise(requestAnimationFrame)"] },
  node: {
    CLOCK: [
      "() => Number(process.hrtime.bigint()) / 1e6",
      "() => { const [s, ns] = process.hrtime(); return s * 1e3 + ns / 1e6; }",
    ],
    INDEX: ["require('node:crypto').randomInt(3)"],
    SOON: ["setImmediate", "setImmediate"],
    WAIT: ["require('node:fs/promises').readFile(__filename)", "new Promise(setImmediate)"],
  },
};

const SHARED = `const log = console.log, on = (target, type, listener) => target.addEventListener(type, listener);
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms)), began = Date.now();`;
export const PRELUDES = {
  browser: `${SHARED}\nconst channel = new MessageChannel(), kept = []; channel.port1.start(); let timer, frame;`,
  node: `// @host node\n${SHARED}\nlet timer, immediate;`,
};

/** The forms of each kind of program: one list for each form that it has. */
export const KINDS = {
  tasks: [TASKS, TASKS, TASKS, TASKS, TASKS, TASKS],
  "time and chance": [TIMED, TASKS, TIMED, TIMED],
};

/** Lehmer's generator. It gives a whole number below its argument. */
export function seeded(seed) {
  return (bound) => (seed = (seed * 48271) % 2147483647) % bound;
}

function spelled(form, host, below) {
  return form.replace(/\b[A-Z]+\b/g, (word) => {
    const phrases = [...(PHRASES_EVERYWHERE[word] ?? []), ...(PHRASES_OF_HOST[host][word] ?? [])];
    return phrases.length > 0 ? spelled(phrases[below(phrases.length)], host, below) : word;
  });
}

/** A program without its prelude. */
export function randomForms(kind, host, below) {
  // Each form goes at the end of the script, or of a body that is there already.
  let text = "HOLE",
    ids = 0;
  for (const { [host]: forms } of KINDS[kind]) {
    const form = spelled(forms[below(forms.length)], host, below).replaceAll("ID", ++ids);
    const parts = text.split("HOLE");
    const place = below(2) ? parts.length - 2 : below(parts.length - 1);
    parts[place] += `\n${form.replaceAll("BODY", () => `log('${++ids}'); HOLE`)}`;
    text = parts.join("HOLE");
  }
  return `${text.replaceAll("HOLE", "")}\nlog('script');\n`;
}
