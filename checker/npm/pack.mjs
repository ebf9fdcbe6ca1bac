// Packs the launcher, and one binary, as npm packages: `pack.mjs VERSION TARGET BINARY FOLDER`. TARGET is Rust's name for it.

import { execSync } from "node:child_process";
import { chmodSync, copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";

/** Node's names for each platform that is released, by a pattern for Rust's. */
const PLATFORMS = [
  { os: "linux", cpu: "x64", target: /^x86_64-.*-linux-/ },
  { os: "linux", cpu: "arm64", target: /^aarch64-.*-linux-/ },
  { os: "darwin", cpu: "x64", target: /^x86_64-apple-darwin/ },
  { os: "darwin", cpu: "arm64", target: /^aarch64-apple-darwin/ },
  { os: "win32", cpu: "x64", target: /^x86_64-pc-windows-/ },
];

const [version, target, binary, folder] = process.argv.slice(2);

/** @param {string} path */
const beside = (path) => fileURLToPath(new URL(path, import.meta.url));

/** @param {{ os: string, cpu: string }} platform */
const nameOf = ({ os, cpu }) => `@loopcheck/${os}-${cpu}`;

/** @param {object} manifest @param {string} program @param {string} readme */
function pack(manifest, program, readme) {
  const draft = join(folder, "draft");
  rmSync(draft, { recursive: true, force: true });
  mkdirSync(draft, { recursive: true });
  for (const file of [program, beside("../../docs/LICENSE-MIT"), beside("../../docs/LICENSE-APACHE")]) {
    copyFileSync(file, join(draft, basename(file)));
  }
  chmodSync(join(draft, basename(program)), 0o755);
  writeFileSync(join(draft, "README.md"), readme);
  writeFileSync(join(draft, "package.json"), JSON.stringify({ ...manifest, version }, null, 2));
  // On Windows only a shell finds npm.
  execSync("npm pack --silent --pack-destination ..", { cwd: draft, stdio: "inherit" });
  rmSync(draft, { recursive: true });
}

const platform = PLATFORMS.find((it) => it.target.test(target));
if (!platform) {
  console.error(`error: there is no npm package for ${target}`);
  process.exit(2);
}
const launcher = JSON.parse(readFileSync(beside("package.json"), "utf8"));
const optionalDependencies = Object.fromEntries(PLATFORMS.map((it) => [nameOf(it), version]));
pack({ ...launcher, optionalDependencies }, beside("launch.cjs"), readFileSync(beside("../../README.md"), "utf8"));

const description = `The binary of loopcheck for ${platform.os} on ${platform.cpu}. Install \`loopcheck\`, which chooses one.`;
const manifest = {
  name: nameOf(platform),
  description,
  license: launcher.license,
  os: [platform.os],
  cpu: [platform.cpu],
  // One that is built for musl is static, and runs on any Linux.
  libc: target.endsWith("-linux-gnu") ? ["glibc"] : undefined,
  // Yarn would otherwise leave it in an archive, from which nothing can be started.
  preferUnplugged: true,
};
pack(manifest, binary, `${description}\n`);
