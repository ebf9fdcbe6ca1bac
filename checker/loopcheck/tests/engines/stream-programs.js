// Seeded random programs over streams, sockets and event streams. Each is the body of an async function.

/** A word in capitals stands for any one of its phrases, and `#` for a number that is new. */
const PHRASES = {
  // A chain of microtasks runs beside the streams, so each line says in which round it was printed.
  STREAMS: [
    "const r = READABLE; READ",
    "const r = READABLE; READ",
    "const r = BYTES; READBYTES",
    "const w = WRITABLE.getWriter(); WRITE; WRITE; WAIT; WRITE; WRITE",
    "const t = TRANSFORM, w = t.writable.getWriter(); WRITE; WAIT; WRITE; (async () => { const r = t.readable; READ })(); WRITE",
    "see(#, READABLE.pipeTo(WRITABLE, OPTIONS)); WAIT; ABORT",
    "see(#, READABLE.pipeTo(WRITABLE))",
    "const r = READABLE.pipeThrough(TRANSFORM, OPTIONS); READ; ABORT",
    "const r = READABLE.pipeThrough(TRANSFORM).pipeThrough(TRANSFORM); READ",
    "for (const r of TEED.tee()) (async () => { READ })()",
    "const r = READABLE.pipeThrough(new TextEncoderStream()).pipeThrough(new TextDecoderStream()); READ",
  ],
  TEED: ["READABLE", "READABLE", "BYTES"],
  READABLE: [
    "new ReadableStream({ start(c) { c.enqueue('a'); c.enqueue('b'); c.close() } })",
    "new ReadableStream({ start(c) { FEED; return RESULT }, pull(c) { say('pull'); if (++pulls > 3) END; else FEED; return RESULT }, cancel(why) { say('cancel', why); return RESULT } }, MARK)",
    "new ReadableStream({ async pull(c) { say('pull'); WAIT; if (++pulls > 2) END; else c.enqueue(pulls) } }, MARK)",
    "new ReadableStream({ start(c) { (async () => { WAIT; FEED; WAIT; FEED; WAIT; END })().catch(() => say('late')) }, cancel() { say('cancel') } }, MARK)",
  ],
  BYTES: [
    "new ReadableStream({ type: 'bytes', pull(c) { say('pull'); if (++pulls > 2) c.close(), c.byobRequest?.respond(0); else c.enqueue(new Uint8Array([pulls, 7])); return RESULT } }, MARK)",
  ],
  FEED: ["c.enqueue(#)", "c.enqueue(#)", "c.enqueue(#), c.enqueue(#)", "say('room', c.desiredSize), c.enqueue(#)"],
  END: ["c.close()", "c.close()", "c.error('bad')"],
  RESULT: [
    "undefined",
    "undefined",
    "undefined",
    "Promise.resolve()",
    "Promise.resolve()",
    "hops(1)",
    "hops(3)",
    "FAILURE",
  ],
  FAILURE: ["hops(2)", "Promise.reject('no')"],
  MARK: ["{}", "{ highWaterMark: 0 }", "{ highWaterMark: 2 }"],
  ROOM: ["{}", "{}", "{ highWaterMark: 2 }", "{ highWaterMark: 9 }"],
  WAIT: ["0", "await 0", "await hops(2)", "await hops(6)"],
  READ: [
    "const it = r.getReader(); see(#, it.closed); USE; USE; USE; USE",
    "try { for await (const chunk of r) say('chunk', chunk); say('over') } catch (error) { say('threw', error) }",
    "try { for await (const chunk of r) { say('chunk', chunk); break } say('left') } catch (error) { say('threw', error) }",
    "const it = r.getReader(); try { while (!(await it.read()).done) say('chunk'); say('over') } catch (error) { say('threw', error) }",
  ],
  USE: ["see(#, it.read())", "await see(#, it.read())", "await see(#, it.read())", "WAIT", "LEAVE"],
  LEAVE: ["see(#, it.cancel('why'))", "it.releaseLock()"],
  READBYTES: ["READ", "const it = r.getReader({ mode: 'byob' }); INTO; INTO; INTO; INTO"],
  INTO: ["see(#, it.read(new Uint8Array(1)))", "await see(#, it.read(new Uint8Array(3)))", "WAIT"],
  WRITABLE: [
    "new WritableStream({ write(chunk) { say('write', chunk) }, close() { say('close') } })",
    "new WritableStream({ start: () => RESULT, write(chunk) { say('write', chunk); return RESULT }, close() { say('close'); return RESULT }, abort(why) { say('abort', why); return RESULT } }, ROOM)",
  ],
  WRITE: ["see(#, w.write(#))", "await see(#, w.write(#))", "see(#, w.write(#)), see(#, w.ready)", "FINISH"],
  FINISH: ["see(#, w.close()), see(#, w.closed)", "see(#, w.close())", "see(#, w.abort('stop')), see(#, w.closed)"],
  TRANSFORM: [
    "new TransformStream()",
    "new TransformStream({ transform(chunk, c) { say('transform', chunk); PASS; return RESULT }, flush(c) { say('flush'); c.enqueue('last'); return RESULT }, cancel(why) { say('dropped', why); return RESULT } }, ROOM, MARK)",
  ],
  PASS: ["c.enqueue(chunk)", "c.enqueue(chunk)", "c.enqueue(chunk), c.enqueue(chunk)", "0", "c.terminate()"],
  OPTIONS: ["{}", "{ signal }", "{ signal }", "{ preventClose: true, preventAbort: true, preventCancel: true }"],
  ABORT: ["0", "aborter.abort('enough')"],

  ADAPTERS: [
    "const r = stream.Readable.toWeb(SOURCE); READ",
    "const it = heard(stream.Readable.fromWeb(READABLE, { objectMode: true })); CONSUME",
    "const w = stream.Writable.toWeb(SINK).getWriter(); WRITE; WRITE; WAIT; WRITE; WRITE",
    "const it = heard(stream.Writable.fromWeb(WRITABLE, { objectMode: true })); PUT; PUT; WAIT; PUT; QUIT",
    "see(#, READABLE.pipeTo(stream.Writable.toWeb(SINK)))",
    "see(#, stream.promises.pipeline(READABLE, SINK))",
    "see(#, stream.promises.pipeline(SOURCE, WRITABLE))",
    "see(#, stream.promises.pipeline(SOURCE, TRANSFORM, SINK))",
    "const r = READABLE; stream.finished(r, (error) => say('finished', error)); READ",
  ],
  SOURCE: [
    "heard(stream.Readable.from(['a', 'b']))",
    "heard(new stream.Readable({ objectMode: true, highWaterMark: 1, read() { say('read'); if (++pulls > 3) DRY; else this.push(pulls) } }))",
  ],
  DRY: ["this.push(null)", "this.push(null)", "this.destroy(new RangeError())"],
  SINK: [
    "heard(new stream.Writable({ objectMode: true, write(chunk, _, done) { say('write', chunk); DONE } }))",
    "heard(new stream.Writable({ objectMode: true, highWaterMark: 1, write(chunk, _, done) { say('write', chunk); DONE } }))",
  ],
  DONE: ["done()", "process.nextTick(done)", "queueMicrotask(done)", "done(new RangeError())"],
  CONSUME: [
    "it.on('data', (chunk) => say('data', chunk))",
    "it.once('data', (chunk) => (say('data', chunk), it.destroy()))",
    "see(#, it.toArray())",
  ],
  PUT: ["say(it.write(#, (error) => say('written', error)))"],
  QUIT: ["it.end()", "it.end()", "it.destroy(new RangeError())"],

  RESPONSE: [
    "new Response('ab')",
    "new Response(new Blob(['ab']))",
    "new Response(new Blob(['ab']).stream())",
    "new Response(new ReadableStream({ start(c) { c.enqueue(new Uint8Array([97])); END } }))",
    "new Response(new ReadableStream({ async pull(c) { WAIT; if (++pulls > 2) END; else c.enqueue(new Uint8Array([97])) } }, MARK))",
    "FETCHED",
  ],
  FETCHED: ["await fetch('/whole')", "await fetch('/read')"],
  WHOLE: [
    "await see(#, response.text())",
    "await Promise.all([see(#, response.clone().text()), see(#, response.text())])",
  ],
  TAKE: [
    "WHOLE",
    "await see(#, new Response(response.body.pipeThrough(new TransformStream())).text())",
    "const r = response.body; DRAIN",
    "const r = response.body; DRAIN",
    "const r = response.body.pipeThrough(new TextDecoderStream()); DRAIN",
    "await see(#, response.body.cancel())",
    "await see(#, response.body.pipeTo(new WritableStream({ write: (chunk) => say(chunk) })))",
  ],
  DRAIN: [
    "try { for await (const chunk of r) say('chunk', chunk); say('over') } catch (error) { say('threw', error) }",
    "try { for await (const chunk of r) { say('chunk', chunk); break } say('left') } catch (error) { say('threw', error) }",
    "const it = r.getReader(); try { while (!(await it.read()).done) say('chunk'); say('over') } catch (error) { say('threw', error) }",
  ],

  SOCKETS: [
    "await connect('a')",
    "await connect('a')",
    "await Promise.all([connect('a'), connect('b')])",
    "await connect('a'); await connect('b')",
  ],
  EARLY: ["0", "0", "0", "0", "ws.close()", "try { ws.send('x') } catch (error) { log(error.name) }"],
  SEND: ["ws.send('echo')", "ws.send('twice')", "ws.send('echo'), ws.send('leave')", "ws.send(new Uint8Array([1]))"],
  HEARD: [
    "ws.close()",
    "ws.close(3000, 'done')",
    "ws.send('leave')",
    "ws.send('echo'), ws.close(1000)",
    "setTimeout(() => ws.close())",
  ],
  GREET: ["0", "0", "ws.send('hello')", "ws.close(4001, 'full')"],

  EVENTS: ["await listen()", "await listen()", "await Promise.all([listen(), fetch('/read').then(readAll)])"],
  EVENT: [
    "data: #\\n\\n",
    "id: #\\ndata: #\\n\\n",
    "event: note\\ndata:a\\r\\ndata\\r\\n\\r\\n",
    ": idle\\n",
    "id: #\\n\\n",
    "data: #",
    "id\\ndata: é\\r\\r",
  ],
  AGAIN: [
    "new Response(null, { status: 204 })",
    "new Response('data: x\\n\\n')",
    "new Response(`data: after ${request.headers.get('last-event-id')}\\n\\n`, { headers })",
  ],
  STOP: ["0", "0", "0", "source.close(), done()"],
  CUTOFF: ["c.close()", "c.close()", "c.error('broken')"],
};

const TOOLS = `let round = 0, pulls = 0;
const aborter = new AbortController(), { signal } = aborter;
const show = (it) => (it instanceof Error ? it.name : it?.done === undefined ? String(it) : \`\${it.done}:\${it.value}\`);
const say = (...words) => console.log(round, ...words.map(show));
const see = (name, promise) => promise.then((it) => say(name, it), (error) => say(name, "fails", error));
const hops = async (count) => { while (count-- > 0) await 0 };`;
const ROUNDS = "(async () => { while (++round < 150) await 0 })();";
const REST = "await new Promise((resolve) => setTimeout(resolve));";

const STREAMS = [TOOLS, ROUNDS, "(async () => { STREAMS })();", REST].join("\n");

const ADAPTERS = `const stream = require("node:stream");
const heard = (it) => ["end", "finish", "error", "close"].reduce((it, name) => it.on(name, () => say(name)), it);
${STREAMS.replace("STREAMS", "ADAPTERS")}`;

const BODIES = [TOOLS, "const response = RESPONSE;", ROUNDS, "TAKE;", REST].join("\n");

const SOCKETS = `const { log } = console;
const connect = (name) => new Promise((done) => {
  const ws = Object.assign(new WebSocket(\`ws://\${location.host}/\`), { binaryType: "arraybuffer" });
  ws.onopen = () => { log(name, "open", ws.readyState); queueMicrotask(() => log(name, "microtask")); SEND };
  ws.addEventListener("open", () => log(name, "second listener"));
  ws.onmessage = ({ data }) => { log(name, data.byteLength ?? data); HEARD };
  ws.onerror = () => log(name, "error", ws.readyState);
  ws.onclose = ({ code, reason, wasClean }) => done(log(name, "close", code, reason, wasClean));
  EARLY;
});
SOCKETS;`;

const SOCKET_SERVER = `export default { websocket: {
  open(ws) { GREET },
  message(ws, data) { if (data === "leave") ws.close(4000, "bye"); else ws.send(data); if (data === "twice") ws.send("again") },
} };`;

const EVENTS = `const { log } = console;
const listen = () => new Promise((done) => {
  const source = new EventSource("/events");
  let errors = 0;
  source.onopen = () => log("open", source.readyState);
  source.onmessage = (event) => { log(JSON.stringify(event.data), event.lastEventId); STOP };
  source.addEventListener("note", (event) => log("note", JSON.stringify(event.data)));
  source.onerror = () => { log("error", source.readyState); if (source.readyState === 2 || ++errors > 1) source.close(), done() };
});
async function readAll({ body }) {
  let text = "";
  for await (const chunk of body.pipeThrough(new TextDecoderStream())) text += chunk;
  log(text);
}
EVENTS;`;

const EVENT_SERVER = `const headers = { "content-type": "text/event-stream" }, bytes = (text) => new TextEncoder().encode(text);
let visits = 0;
export default { fetch(request) {
  if (request.url.endsWith("/read")) return new Response(new ReadableStream({ start(c) { c.enqueue(bytes("a")); c.enqueue(bytes("b")); c.close() } }));
  if (request.url.endsWith("/whole")) return new Response("ab");
  if (visits++ > 0) return AGAIN;
  return new Response(new ReadableStream({ start(c) {
    c.enqueue(bytes("retry: 1\\n" + "EVENT" + "EVENT"));
    setTimeout(() => { try { c.enqueue(bytes("EVENT")); CUTOFF } catch {} }, 5);
  } }), { headers });
} };`;

const KINDS = {
  streams: [STREAMS],
  adapters: [ADAPTERS],
  bodies: [BODIES, EVENT_SERVER],
  sockets: [SOCKETS, SOCKET_SERVER],
  events: [EVENTS, EVENT_SERVER],
};

/** Its `text`, and that of its `server` if it has one. `more` has phrases that replace the usual ones. */
export function randomProgram(kind, below, more = {}) {
  const phrases = { ...PHRASES, ...more };
  let number = 0;
  const spelled = (form) =>
    form.replace(/#|\b[A-Z]+\b/g, (word) =>
      word === "#" ? ++number : word in phrases ? spelled(phrases[word][below(phrases[word].length)]) : word,
    );
  const [text, server] = KINDS[kind].map(spelled);
  return { text, server };
}

/** Firefox and Node have `ReadableStream.from`. */
const WITH_FROM = {
  READABLE: [
    ...PHRASES.READABLE,
    "ReadableStream.from(['a', Promise.resolve('b')])",
    "ReadableStream.from((async function* () { try { yield 'a'; WAIT; yield 'b' } finally { say('finally') } })())",
  ],
};

/** The phrases that differ by engine. */
export const PHRASES_OF = {
  firefox: WITH_FROM,
  node: {
    ...WITH_FROM,
    // Its driver has no server.
    FETCHED: ["await fetch('data:,ab')"],
    // The model gives a whole read of a body in memory a count of microtasks, and not its place within a round.
    WHOLE: ["await see(#, new Response(response.body.pipeThrough(new TransformStream())).clone().text())"],
  },
};
