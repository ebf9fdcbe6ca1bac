// Random programs over sockets and HTTP on loopback. Each prints the events of both ends, and ends by itself.
//
// A word in capitals stands for one of its phrases, and ID for a number that is used nowhere else.

const PRELUDE = `// @host node
const net = require("node:net"), http = require("node:http"), log = console.log;
const shown = (it) => it?.code ?? it?.statusCode ?? (Buffer.isBuffer(it) || typeof it === "boolean" ? \`\${it}\` : "");
const watch = (name, it, events) => (events.split(" ").forEach((event) => it.on(event, (value) => log(name, event, shown(value)))), it);
const told = (name) => (error) => log(name, shown(error));
`;

const PHRASES = {
  HOST: ["'127.0.0.1'", "'127.0.0.1'", "'localhost'"],
  BOOLEAN: ["true", "false"],
  MARK: [
    "",
    "",
    "process.nextTick(() => log('tick ID'));",
    "Promise.resolve().then(() => log('job ID'));",
    "setImmediate(() => log('immediate ID'));",
  ],

  // Sockets. `it` is either end.
  STEP: [
    "MARK",
    "it.write('a');",
    "it.write('b', told('written ID')); MARK",
    "it.cork(); it.write('c'); it.write('d', told('written ID')); process.nextTick(() => it.uncork());",
    "it.pause(); setImmediate(() => it.resume());",
    "log(it.readyState, it.pending, it.writableLength);",
  ],
  CLOSE: [
    "it.end(); MARK",
    "it.end(); MARK",
    "it.end('e', told('ended ID')); MARK",
    "it.destroy(); MARK",
    "it.destroy(Object.assign(new Error(), { code: 'OWN' }));",
    "it.resetAndDestroy();",
    "it.destroySoon(); MARK",
    "setImmediate(() => { it.write('f', told('written ID')); it.end(); });",
  ],
  REACT: [
    "",
    "it.once('data', () => { STEP });",
    "it.once('data', () => { CLOSE });",
    "it.on('finish', () => { MARK });",
  ],
  ACCEPT: ["STEP", "STEP", "STEP CLOSE", "REACT"],
  OPEN: ["it.on('connect', () => { STEP CLOSE });", "STEP it.on('ready', () => { CLOSE });", "STEP it.end(); MARK"],
  STOP: ["", "", "", "", "", "server.close();", "setImmediate(() => server.close());"],

  // HTTP.
  READ: [
    "",
    "watch('in', req, 'data');",
    "req.resume();",
    "setImmediate(() => watch('in', req, 'data'));",
    "Promise.resolve().then(() => log('complete', req.complete)); req.resume();",
  ],
  ANSWER: [
    "res.end('x');",
    "res.end('x', told('answered')); MARK",
    "res.end(); MARK",
    "res.write('x'); res.write('y', told('wrote')); res.end();",
    "res.write('x'); setImmediate(() => res.end('y'));",
    "res.writeHead(204).end();",
    "res.writeHead(200, { connection: 'close' }).end('x');",
    "res.flushHeaders(); setImmediate(() => res.destroy());",
    "req.socket.destroy(); MARK",
    "req.destroy(); res.end();",
    "res.writeEarlyHints({ link: '</a>; rel=preload' }); res.end('x');",
    "require('node:stream').Readable.from(['x', 'y']).pipe(res);",
    "res.end('x'); server.close();",
    "res.end('x'); res.write('late', told('late'));",
  ],
  HANDLE: [
    "READ ANSWER",
    "READ ANSWER",
    "READ setImmediate(() => { ANSWER });",
    "req.resume().on('end', () => { ANSWER });",
  ],
  AGENT: [
    "new http.Agent({ keepAlive: true })",
    "new http.Agent()",
    "http.globalAgent",
    "new http.Agent({ maxSockets: 1 })",
  ],
  METHOD: ["'GET'", "'POST'", "'POST'", "'HEAD'"],
  SEND: [
    "req.end();",
    "req.end(told('sent'));",
    "req.end(req.method === 'POST' ? 'p' : undefined);",
    "if (req.method === 'POST') req.write('p'); setImmediate(() => req.end());",
    "req.setHeader('expect', '100-continue'); req.flushHeaders(); req.on('continue', () => req.end());",
    "req.end(); setImmediate(() => req.destroy());",
    "req.end(); req.on('finish', () => req.destroy());",
    "req.destroy();",
  ],
  TAKE: [
    "watch('reply', res, 'data'); MARK",
    "watch('reply', res, 'data'); MARK",
    "res.resume();",
    "setImmediate(() => res.resume());",
    "res.destroy();",
    "req.destroy();",
    "(async () => { for await (const it of res) log('chunk', `${it}`); log('looped'); })().catch(told('loop'));",
  ],
  AGAIN: [
    "done();",
    "done();",
    "http.get({ port, host: '127.0.0.1', agent, path: '/next' }, (res) => res.resume()).on('error', told('next')).on('close', done);",
  ],
  SWITCH: [
    "it.write(SWITCHING); it.pipe(it);",
    "it.write(SWITCHING + 'h'); it.resume().on('end', () => it.end());",
    "it.end('HTTP/1.1 400 Bad Request\\r\\n\\r\\n'); it.resume();",
    "it.destroy();",
  ],
  RAW: [
    "'GET /a HTTP/1.1\\r\\nHost: h\\r\\n\\r\\nGET /b HTTP/1.1\\r\\nHost: h\\r\\n\\r\\n'",
    "'GET / HTTP/1.0\\r\\n\\r\\n'",
    "'GET / HTTP/1.1\\r\\n\\r\\n'",
    "'nonsense\\r\\n\\r\\n'",
    "'POST / HTTP/1.1\\r\\nHost: h\\r\\nContent-Length: 2\\r\\n\\r\\np'",
    "'POST / HTTP/1.1\\r\\nHost: h\\r\\nTransfer-Encoding: chunked\\r\\n\\r\\n1\\r\\np\\r\\n1\\r\\nq\\r\\n0\\r\\n\\r\\n'",
    "'GET / HTTP/1.1\\r\\nHost: h\\r\\nBad Name: 1\\r\\n\\r\\n'",
  ],
  FETCH: [
    "const res = await fetch(url); log(res.status, res.headers.get('line')); log(await res.text());",
    "const res = await fetch(url); log(res.headers.get('line')); await res.body?.cancel();",
    "const it = new AbortController(), res = fetch(url, it); it.abort(); await res.catch((error) => log(error.name));",
    "const it = new AbortController(), res = await fetch(url, it); it.abort(); log(res.headers.get('line'));",
    "const res = await fetch(url, { method: 'POST', body: 'p' }); for await (const it of res.body ?? []) log(it.length);",
    "log((await fetch(url, { method: 'HEAD' })).status);",
    "const it = new AbortController(), res = await fetch(url, it); it.abort(); await res.text();",
  ],
};

const SOCKETS = `
const EVENTS = 'connect data end finish error close';
const server = net.createServer({ allowHalfOpen: BOOLEAN }, (it) => {
  watch('accepted', it, EVENTS).on('end', () => { MARK it.end(); });
  server.close();
  ACCEPT REACT
});
watch('server', server, 'listening close').listen(0, '127.0.0.1', () => {
  const it = watch('client', net.connect({ port: server.address().port, host: HOST, allowHalfOpen: BOOLEAN }), EVENTS);
  it.on('close', () => server.listening && server.close());
  OPEN REACT STOP
});`;

const SERVER = `
const server = http.createServer((req, res) => {
  if (req.url === '/next') return res.end();
  log('request', req.method);
  watch('in', req, 'end aborted error close'), watch('out', res, 'finish error close');
  HANDLE
});
const done = () => (server.listening && server.close(), server.closeAllConnections());`;

const REQUESTS = `${SERVER}
watch('server', server, 'close').listen(0, '127.0.0.1', () => {
  const { port } = server.address(), agent = AGENT;
  const req = http.request({ port, host: HOST, method: METHOD, agent }, (res) => { watch('reply', res, 'end aborted error close'); TAKE });
  watch('req', req, 'socket continue information finish response error close').on('close', () => { AGAIN });
  SEND
});`;

const UPGRADES = `${SERVER}
const SWITCHING = 'HTTP/1.1 101 Switching Protocols\\r\\nConnection: Upgrade\\r\\nUpgrade: echo\\r\\n\\r\\n';
if (BOOLEAN || BOOLEAN) server.on('upgrade', (req, it) => { watch('taken', it, 'end error close'); server.close(); SWITCH });
server.listen(0, '127.0.0.1', () => {
  const req = http.get({ port: server.address().port, host: '127.0.0.1', headers: { connection: 'upgrade', upgrade: 'echo' } });
  watch('req', req, 'response error close').on('close', done).on('response', (res) => res.on('error', () => {}).resume());
  req.on('upgrade', (res, it, head) => { log('upgraded', \`\${head}\`); watch('kept', it, 'data end error close'); STEP CLOSE });
});`;

const RAW_REQUESTS = `${SERVER}
server.listen(0, '127.0.0.1', () => {
  const it = net.connect(server.address().port, '127.0.0.1').resume().end(RAW);
  watch('client', it, 'error close').on('close', done);
});`;

// How many microtasks undici takes is not followed, so these print nothing of the server that could come among them.
const FETCHES = `
const server = http.createServer((req, res) => {
  const log = () => {}, told = () => log;
  res.on('error', log).setHeader('line', req.socket.line);
  ANSWER
});
let lines = 0;
server.on('connection', (it) => (it.line = ++lines));
server.listen(0, '127.0.0.1', async () => {
  const url = \`http://\${HOST}:\${server.address().port}/\`;
  try { FETCH FETCH } catch (error) { log(error.name, error.message); }
  server.close(), server.closeAllConnections();
});`.replace("FETCH FETCH", "{ FETCH } { FETCH }");

export const KINDS = {
  sockets: [SOCKETS],
  HTTP: [REQUESTS, REQUESTS, REQUESTS, REQUESTS, UPGRADES, RAW_REQUESTS],
  fetch: [FETCHES],
};

export function randomProgram(kind, below) {
  const any = (list) => list[below(list.length)];
  const spelled = (form) =>
    form.replace(/(?<!')\b[A-Z]+\b/g, (word) => (PHRASES[word] ? spelled(any(PHRASES[word])) : word));
  let ids = 0;
  return PRELUDE + spelled(any(KINDS[kind])).replace(/\bID\b/g, () => ++ids);
}
