// Runs programs one after the other in a real browser, each against a server of its own on loopback.
//
// A server is the text of a `@server` module. This file speaks HTTP and the WebSocket protocol for it.

import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";

import { launch } from "../../viewer/tests/support.js";

const [TEXT, BINARY, CLOSE] = [1, 2, 8];
const NO_CODE = 1005;
/** Firefox is to reach nothing but the site. */
const FIREFOX_PREFERENCES = {
  "network.dns.disabled": true,
  "network.proxy.type": 0,
  "network.trr.mode": 5,
  "network.captive-portal-service.enabled": false,
  "network.connectivity-service.enabled": false,
  "services.settings.server": "data:,#remote-settings-dummy/v1",
  "app.normandy.enabled": false,
  "app.update.enabled": false,
};

/** The programs send less than 126 bytes at a time. */
function upgrade(handler, { headers }, socket) {
  const accept = createHash("sha1").update(`${headers["sec-websocket-key"]}258EAFA5-E914-47DA-95CA-C5AB0DC85B11`);
  const protocol = headers["sec-websocket-protocol"]?.split(",")[0];
  const lines = ["HTTP/1.1 101 Switching Protocols", "upgrade: websocket", "connection: upgrade"];
  lines.push(`sec-websocket-accept: ${accept.digest("base64")}`);
  if (protocol) lines.push(`sec-websocket-protocol: ${protocol}`);
  socket.setNoDelay().write(`${lines.join("\r\n")}\r\n\r\n`);

  const write = (kind, bytes) => ws.readyState === 1 && socket.write(Buffer.from([128 + kind, bytes.length, ...bytes]));
  const ws = {
    readyState: 1,
    send: (data) => write(typeof data === "string" ? TEXT : BINARY, Buffer.from(data)),
    close(code = 1000, reason = "") {
      write(CLOSE, code === NO_CODE ? [] : [code >> 8, code & 255, ...Buffer.from(reason)]);
      ws.readyState = Math.max(ws.readyState, 2);
    },
  };
  function end(code, reason) {
    if (ws.readyState === 3) return;
    ws.readyState = 3;
    handler.close?.(ws, code, reason);
    socket.end();
  }
  let rest = Buffer.alloc(0);
  socket.on("data", (more) => {
    for (
      rest = Buffer.concat([rest, more]);
      rest.length >= 6 + (rest[1] & 127);
      rest = rest.subarray(6 + (rest[1] & 127))
    ) {
      const [kind, mask] = [rest[0] & 15, rest.subarray(2, 6)];
      const bytes = Buffer.from(rest.subarray(6, 6 + (rest[1] & 127)).map((byte, at) => byte ^ mask[at % 4]));
      if (kind === CLOSE) {
        const said = [bytes.length > 0 ? bytes.readUInt16BE() : NO_CODE, String(bytes.subarray(2))];
        ws.close(...said);
        end(...said);
      } else if (ws.readyState === 1) handler.message?.(ws, kind === TEXT ? String(bytes) : new Uint8Array(bytes));
    }
  });
  for (const name of ["error", "end", "close"]) socket.on(name, () => end(1006, ""));
  handler.open?.(ws);
}

async function respond(server, { url, method, headers }, outgoing) {
  const response = await server.fetch(new Request(`http://localhost${url}`, { method, headers }));
  outgoing.writeHead(response.status, [...response.headers, ["cache-control", "no-store"]].flat()).flushHeaders();
  const reader = response.body?.getReader();
  outgoing.on("close", () => reader?.cancel().catch(() => {}));
  for (let part; reader && !(part = await reader.read()).done;) outgoing.write(part.value);
  outgoing.end();
}

/** Runs in the page. A program is the body of an async function, and is over when that is. */
async function runAll() {
  const AsyncFunction = runAll.constructor;
  for (
    let lines, text;
    (text = await (await fetch("/.next", { method: "POST", body: JSON.stringify(lines ?? null) })).json());
  ) {
    const own = (lines = []);
    const ran = new AsyncFunction("console", text)({ log: (...words) => own.push(words.join(" ")) });
    const timeout = new Promise((resolve) => setTimeout(resolve, 15_000, "it does not end"));
    const fault = await Promise.race([ran.then(() => {}, String), timeout]);
    if (fault) own.push(fault);
  }
}

/** Each gives how to close it. */
const BROWSERS = {
  async chromium(url) {
    const browser = await launch();
    await (await browser.newPage()).goto(url);
    return () => browser.close();
  },
  firefox(url) {
    const home = mkdtempSync(join(tmpdir(), "loopcheck-firefox-"));
    const settings = Object.entries(FIREFOX_PREFERENCES).map(
      (entry) => `user_pref(${JSON.stringify(entry).slice(1, -1)});`,
    );
    writeFileSync(join(home, "user.js"), settings.join("\n"));
    const env = { ...process.env, HOME: home, MOZ_REMOTE_SETTINGS_DEVTOOLS: "1" };
    const words = ["--headless", "--no-remote", "--profile", home, url];
    const firefox = spawn(process.env.FIREFOX ?? "firefox-esr", words, { stdio: "ignore", env });
    return async () => {
      firefox.kill();
      await once(firefox, "exit");
      rmSync(home, { recursive: true, force: true, maxRetries: 5 });
    };
  },
};

/** What each of these `{ text, server }` prints. */
export async function printedIn(browser, programs) {
  const [printed, sockets] = [[], new Set()];
  let server;
  const http = createServer(async (incoming, outgoing) => {
    if (incoming.url === "/")
      return outgoing.setHeader("content-type", "text/html").end(`<script>(${runAll})()</script>`);
    if (incoming.url === "/favicon.ico") return outgoing.end();
    if (incoming.url !== "/.next") return respond(server, incoming, outgoing).catch(() => outgoing.destroy());
    const lines = await json(incoming);
    if (lines) printed.push(lines);
    const next = programs[printed.length];
    // The comment gives each program a server with fresh state.
    const module = `data:text/javascript,${encodeURIComponent(`${next?.server}// ${browser} ${printed.length}`)}`;
    server = next?.server && (await import(module)).default;
    outgoing.end(JSON.stringify(next?.text ?? null));
    if (!next) http.emit("done");
  });
  http.on("connection", (socket) => sockets.add(socket));
  http.on("upgrade", (request, socket) =>
    server?.websocket ? upgrade(server.websocket, request, socket) : socket.end(),
  );
  await once(http.listen(0, "127.0.0.1"), "listening");
  const done = once(http, "done");
  const close = await BROWSERS[browser](`http://127.0.0.1:${http.address().port}/`);
  await done;
  await close();
  http.close();
  for (const socket of sockets) socket.destroy();
  return printed;
}
