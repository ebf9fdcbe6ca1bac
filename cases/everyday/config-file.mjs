// Writing through a temporary file keeps the file whole, but can still lose an update.
// @refuted eventually "font,theme"
// @claim eventually "config.json"
// @host node
import { mkdtemp, readFile, writeFile, rename, rm, readdir } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { randomUUID } from "node:crypto";
const dir = await mkdtemp(path.join(tmpdir(), "config-"));
const file = path.join(dir, "config.json");
async function load() {
  try { return JSON.parse(await readFile(file, "utf8")); }
  catch (error) { if (error.code === "ENOENT") return {}; throw error; }
}
async function update(change) {
  const next = { ...(await load()), ...change };
  const temporary = `${file}.${randomUUID()}`;
  await writeFile(temporary, JSON.stringify(next, null, 2));
  await rename(temporary, file);
}
await Promise.all([update({ theme: "dark" }), update({ font: 14 })]);
console.log(Object.keys(await load()).sort().join());
console.log((await readdir(dir)).join());
await rm(dir, { recursive: true, force: true });
