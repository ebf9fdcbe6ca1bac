// Runs a file, unchanged, in a real engine.
//
// A driver is an async generator of what the run has printed. Node says when a run is over, so it yields once. A page
// never does, so Chromium's yields after ever longer silences, until its caller is content.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { basename, dirname, extname, join } from "node:path";
import { text as readAll } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath, pathToFileURL } from "node:url";
import { format } from "node:util";

const SILENCES = [60, 300, 1500, 6000];
const TYPES = { ".html": "text/html", ".js": "text/javascript", ".mjs": "text/javascript" };

export async function* inNode(file) {
  const recorder = fileURLToPath(new URL("record.cjs", import.meta.url));
  const options = { stdio: ["ignore", "pipe", "ignore", "pipe"], env: {}, cwd: dirname(file), timeout: 60_000 };
  const node = spawn(process.env.NODE ?? process.execPath, ["--no-warnings", "--require", recorder, file], options);
  node.stdout.resume();
  yield (await readAll(node.stdio[3]))
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));
}

function directives(file, name) {
  return [...readFileSync(file, "utf8").matchAll(new RegExp(`@${name} (.*?)( -->)?$`, "gm"))].map((match) => match[1]);
}

// The cases' servers use it, and Node 20 lacks it.
Promise.withResolvers ??= () => {
  const made = {};
  made.promise = new Promise((resolve, reject) => Object.assign(made, { resolve, reject }));
  return made;
};

let servers = 0;

/** The file's folder as a site on this machine, with the network that its directives describe. */
async function site(file, isEmpty) {
  const [module] = directives(file, "server");
  // The query gives each run a server with fresh state.
  const server = module && (await import(`${pathToFileURL(join(dirname(file), module))}?${++servers}`)).default;

  async function answer(request) {
    const { pathname } = new URL(request.url),
      path = join(dirname(file), pathname);
    const typed = (body, type) => new Response(body, { headers: { "content-type": `${type}; charset=utf-8` } });
    if (pathname === "/") {
      if (isEmpty) return typed("<!doctype html><body>", "text/html");
      const script = `<script ${file.endsWith(".mjs") ? "type=module" : ""} src="${basename(file)}"></script>`;
      return typed(file.endsWith(".html") ? readFileSync(file) : `<!doctype html><body>${script}`, "text/html");
    }
    if (extname(path) in TYPES && existsSync(path)) return typed(readFileSync(path), TYPES[extname(path)]);
    await sleep(Math.random() * 10);
    const answers = directives(file, "respond")
      .map((line) => line.split(" "))
      .filter(([to]) => to === pathname);
    const [, status, ...body] = answers[Math.floor(Math.random() * answers.length)] ?? [];
    if (status) return status === "error" ? Response.error() : new Response(body.join(" ") || null, { status });
    return server && pathname !== "/favicon.ico" ? server.fetch(request) : Response.json({ url: pathname });
  }

  const http = createServer(async (incoming, outgoing) => {
    try {
      const { method, headers, url } = incoming,
        body = (await readAll(incoming)) || null;
      const response = await answer(new Request(`http://localhost${url}`, { method, headers, body }));
      // A browser would try again on a closed connection, but not after a malformed answer.
      if (response.type === "error") return incoming.socket.end("HTTP/1.1 200 OK\r\ncontent-length: 1, 2\r\n\r\n");
      outgoing.writeHead(response.status, [...response.headers].flat()).end(await response.text());
    } catch {
      outgoing.destroy();
    }
  });
  await once(http.listen(0, "127.0.0.1"), "listening");
  return http;
}

/** A value of the DevTools protocol, if it is a primitive or an array of them. */
function valueOf({ type, subtype, value, description, preview }) {
  if (subtype === "array") return preview.properties.map(valueOf);
  return type === "number" ? Number(description ?? value) : type === "object" && value !== null ? description : value;
}

async function act(page, action) {
  const [verb, selector, ...rest] = action.split(" ");
  if (verb === "input") return page.fill(selector, rest.join(" "));
  if (verb === "keydown") return page.press(selector, rest[0]);
  if (verb === "type") return page.locator(selector).pressSequentially(rest.join(" "));
  if (verb === "offline" || verb === "online") return page.context().setOffline(verb === "offline");
  const element = page.locator([selector, ...rest].join(" ")).first();
  if (verb === "blur") return element.focus().then(() => element.blur());
  // The user waits for an element to come, but a click on one that is hidden is lost.
  await element.waitFor({ state: "attached" });
  if (await element.evaluate((it) => it.checkVisibility())) await element[verb]();
}

/** Runs in the page. */
async function addScriptAtRest(src) {
  await new Promise((resolve) => globalThis.requestIdleCallback(resolve));
  const script = Object.assign(document.createElement("script"), { src });
  await new Promise((resolve) => document.body.append(Object.assign(script, { onload: () => resolve() })));
}

/**
 * The protocol gives lines and uncaught errors in their order, and adds nothing to the page. With `atRest` a script
 * starts only after the page has loaded, which is work that makes the first timers late.
 */
export async function* inChromium(page, file, { atRest = false } = {}) {
  page.setDefaultTimeout(10_000);
  const [http, session] = await Promise.all([site(file, atRest), page.context().newCDPSession(page)]);
  const lines = [];
  await page.goto("about:blank");
  session.on(
    "Runtime.consoleAPICalled",
    ({ type, args }) => type === "assert" || lines.push(format(...args.map(valueOf))),
  );
  session.on("Runtime.exceptionThrown", ({ exceptionDetails: { text, exception } }) => {
    if (text === "Uncaught") lines.push(`Uncaught ${String(valueOf(exception)).split("\n")[0]}`);
  });
  try {
    await session.send("Runtime.enable");
    await page.goto(`http://127.0.0.1:${http.address().port}/`);
    if (atRest) await page.evaluate(addScriptAtRest, basename(file));
    for (const action of directives(file, "user")) await act(page, action);
    for (const silence of SILENCES) {
      for (let count = -1; count < lines.length;) {
        count = lines.length;
        await sleep(silence);
      }
      yield [...lines];
    }
  } finally {
    await session.detach();
    http.close().closeAllConnections();
  }
}
