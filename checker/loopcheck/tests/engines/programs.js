// Random programs that end. Each callback prints a label of its own, and may ask for more work.
//
// In a form, BODY is such a callback's body, and ID a number that is used nowhere else.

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

const FORMS = {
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

const SHARED = "const log = console.log, on = (target, type, listener) => target.addEventListener(type, listener);";
const PRELUDES = {
  browser: `${SHARED}\nconst channel = new MessageChannel(), kept = []; channel.port1.start(); let timer, frame;`,
  node: `// @host node\n${SHARED}\nlet timer, immediate;`,
};

const FORMS_IN_A_PROGRAM = 6;

/** Lehmer's generator. It gives a whole number below its argument. */
export function seeded(seed) {
  return (bound) => (seed = (seed * 48271) % 2147483647) % bound;
}

export function randomProgram(host, below) {
  // Each form goes at the end of the script, or of a body that is there already.
  let text = "HOLE",
    ids = 0;
  for (let count = 0; count < FORMS_IN_A_PROGRAM; count++) {
    const form = FORMS[host][below(FORMS[host].length)].replaceAll("ID", ++ids);
    const parts = text.split("HOLE");
    const place = below(2) ? parts.length - 2 : below(parts.length - 1);
    parts[place] += `\n${form.replaceAll("BODY", () => `log('${++ids}'); HOLE`)}`;
    text = parts.join("HOLE");
  }
  return `${PRELUDES[host]}${text.replaceAll("HOLE", "")}\nlog('script');\n`;
}
