// Installs the packages in the folder $PACKAGES as a user would: in an empty folder, with no network and no Rust.

import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { after, test } from "node:test";

const packages = resolve(process.env.PACKAGES ?? "target/npm");
const archives = readdirSync(packages).filter((name) => name.endsWith(".tgz"));
const isLauncher = (name) => /^loopcheck-\d/.test(name);
const fits = (name) => name.startsWith(`loopcheck-${process.platform}-${process.arch}-`);

const hasRust = (folder) => ["cargo", "cargo.exe"].some((name) => existsSync(join(folder, name)));
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(PATH|GITHUB_ACTIONS)$/i.test(name)));
env.PATH = process.env.PATH.split(delimiter)
  .filter((folder) => !hasRust(folder))
  .join(delimiter);

function install(names) {
  const cwd = mkdtempSync(join(tmpdir(), "loopcheck npm "));
  after(() => rmSync(cwd, { recursive: true, force: true }));
  const run = (command, input) => spawnSync(command, { cwd, env, input, shell: true, encoding: "utf8" });
  writeFileSync(join(cwd, "package.json"), `{ "scripts": { "test": "node --test" } }`);
  const files = names.map((name) => `"${join(packages, name)}"`).join(" ");
  const installed = run(`npm install -D --offline --ignore-scripts --no-audit --no-fund ${files}`);
  assert.equal(installed.status, 0, installed.stderr);
  return { cwd, run };
}

const { cwd, run } = install(archives.filter((name) => isLauncher(name) || fits(name)));

test("npx finds a flaky test, and replays its schedule", () => {
  writeFileSync(
    join(cwd, "load.test.mjs"),
    `import { test } from "node:test"; import assert from "node:assert"; import { readFile } from "node:fs/promises";
     test("loads", async () => {
       let text;
       readFile(new URL("package.json", import.meta.url), "utf8").then((it) => (text = it));
       await new Promise((resolve) => setTimeout(resolve, 10));
       assert.ok(text, "too late");
     });`,
  );
  const tested = run("npx --offline loopcheck test --json");
  const [{ verdict, schedule }] = JSON.parse(tested.stdout).tests;
  assert.deepEqual([tested.status, verdict], [1, "flaky"]);
  assert.match(run(`npx --offline loopcheck explain load.test.mjs --schedule "${schedule}"`).stdout, /too late/);
});

test("standard input and the exit status pass through", () => {
  const statusOf = (program) => run("npx --offline loopcheck check -", program).status;
  assert.deepEqual(["console.log(1)", "null.a", "let let"].map(statusOf), [0, 1, 2]);
});

test("a signal reaches the binary", { skip: process.platform === "win32" }, async () => {
  const child = spawn(join(cwd, "node_modules/.bin/loopcheck"), ["serve", "--port", "0"], { env });
  await once(child.stdout, "data");
  child.kill("SIGTERM");
  // The pipes close only when the binary has ended too.
  assert.deepEqual(await once(child, "close"), [null, "SIGTERM"]);
});

test("no package runs a script as it is installed", () => {
  for (const name of ["loopcheck", `@loopcheck/${process.platform}-${process.arch}`]) {
    assert.equal(JSON.parse(readFileSync(join(cwd, "node_modules", name, "package.json"), "utf8")).scripts, undefined);
  }
});

test("without the platform's package, the launcher says what to do", () => {
  const refused = install(archives.filter(isLauncher)).run("npx --offline loopcheck --version");
  assert.equal(refused.status, 2);
  assert.match(refused.stderr, /@loopcheck\/.* is not installed/);
});
