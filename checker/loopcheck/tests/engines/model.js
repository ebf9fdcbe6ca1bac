// Asks loopcheck whether a program can print some lines.

import { execFile } from "node:child_process";
import { isDeepStrictEqual } from "node:util";

import { binary } from "../../viewer/tests/support.js";

/** These only end a search, and change no outcome. The one that binds is a count, so load does not move it. */
const BUDGET = ["--max-states", "20000", "--max-time", "600"];
const reports = new Map();

/** The report of `loopcheck check`, which runs once for each file and flags. */
export function check(file, ...flags) {
  const words = ["check", "--json", ...BUDGET, ...flags, file];
  const key = JSON.stringify(words);
  const run = (resolve, reject) =>
    execFile(binary, words, { maxBuffer: 1 << 28 }, (error, stdout, stderr) => {
      if ([undefined, 1, 3].includes(error?.code)) resolve(JSON.parse(stdout));
      else reject(new Error(`${words.join(" ")}\n${stderr}${stdout}`));
    });
  if (!reports.has(key)) reports.set(key, new Promise(run));
  return reports.get(key);
}

/** `holds` if some run of the model prints just these lines, `fails` if none does, and else `unknown`. */
export async function verdict(file, lines, flags) {
  const { complete, outcomes } = await check(file, ...flags);
  if (outcomes.listed.some((outcome) => isDeepStrictEqual(outcome.lines, lines))) return "holds";
  const hasHole = outcomes.listed.some((outcome) => outcome.lines.some((line) => line.includes("‹")));
  if (complete && !hasHole && Number(outcomes.count) === outcomes.listed.length) return "fails";
  // No claim can ask for an empty output.
  if (lines.length === 0) return "fails";
  const claim = `possible output ${lines.map((line) => JSON.stringify(line)).join(", ")}`;
  return (await check(file, "--list", "0", "--claim", claim, ...flags)).claims.at(-1).verdict;
}
