#!/usr/bin/env node
// Starts the binary of this platform. npm installs just the one optional dependency whose `os` and `cpu` fit.

const { spawn } = require("node:child_process");
const { isatty } = require("node:tty");

/** The status of any input that cannot be checked. */
const BAD_INPUT = 2;

/** @param {string} message @returns {never} */
function refuse(message) {
  console.error(`error: ${message}`);
  process.exit(BAD_INPUT);
}

/** @returns {string} */
function findBinary() {
  const platform = `${process.platform}-${process.arch}`;
  const name = `@loopcheck/${platform}`;
  /** @type {{ name: string, optionalDependencies?: Record<string, string> }} */
  const manifest = require("./package.json");
  if (!manifest.optionalDependencies?.[name]) {
    refuse(`loopcheck has no binary for ${platform}. With Rust, \`cargo install loopcheck\` builds one.`);
  }
  try {
    return require.resolve(`${name}/${process.platform === "win32" ? "loopcheck.exe" : "loopcheck"}`);
  } catch {
    return refuse(
      `the package ${name}, which has the binary, is not installed. Install loopcheck on this machine, and without \`--omit=optional\`.`,
    );
  }
}

const binary = findBinary();
const child = spawn(binary, process.argv.slice(2), { stdio: "inherit" });

/** @type {NodeJS.Signals[]} */
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];
// A terminal sends Ctrl-C to the binary too, and a second one would end it without its report.
const isInTerminal = [0, 1, 2].some(isatty);
SIGNALS.forEach((signal) => process.on(signal, () => (signal === "SIGINT" && isInTerminal) || child.kill(signal)));

child.on("error", (error) => refuse(`cannot start ${binary}: ${error.message}`));
child.on("exit", (status, signal) => {
  process.exitCode = status ?? BAD_INPUT;
  if (signal) process.removeAllListeners(signal).kill(process.pid, signal);
});
