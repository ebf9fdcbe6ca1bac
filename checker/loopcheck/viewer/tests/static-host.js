// The least that a static host does: files under a path, with no header but the type of a page or a script.

import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";

const BASE = "/some/where/";
const TYPES = { ".html": "text/html", ".js": "text/javascript" };

/** `seconds` takes the place of the playground's limit on time. */
export async function host(folder, { port = 0, seconds } = {}) {
  const server = createServer(async ({ url }, response) => {
    const path = new URL(url, "http://host").pathname.replace(/\/$/, "/index.html");
    let body = path.startsWith(BASE) && (await readFile(join(folder, path.slice(BASE.length))).catch(() => null));
    if (!body) return response.writeHead(404).end();
    if (seconds && path.endsWith("/backend.js")) body = String(body).replace(/(?<=MAX_SECONDS = )\d+/, seconds);
    response.writeHead(200, { "Content-Type": TYPES[extname(path)] ?? "application/octet-stream" }).end(body);
  });
  await once(server.listen(Number(port), "127.0.0.1"), "listening");
  const stop = () => new Promise((resolve) => server.close(resolve).closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}${BASE}`, stop };
}
