// Whether a run passes, and where it breaks each claim.

import { junctionsOf } from "./run.js";

/** @param {Atlas} atlas */
export function isOfTest({ heading }) {
  return /^[^:]*\//.test(heading);
}

/**
 * `null` if that is not known: the page lacks the rest, a turn was given up, or a cycle may be unfair.
 * @param {Atlas} atlas @param {Run} run @returns {Ends | null}
 */
function endOf(atlas, run) {
  if (run.missing) return null;
  if (run.cycleFrom !== null) return run.named && atlas.runs[run.named].cycle_from !== null ? "never" : null;
  const end = junctionsOf(atlas, run.edges)[run.edges.length];
  if (end !== null) return atlas.junctions[end].ends;
  const rule = atlas.edges[run.edges[run.edges.length - 1]].stuck?.rule;
  return !rule ? null : rule === "starve-sync" ? "blocked" : "starved";
}

/**
 * One that is broken only by how the run ends has the number of its turns.
 * @param {Atlas} atlas @param {Run} run @returns {Breach[]}
 */
export function breachesOf(atlas, run) {
  const ends = endOf(atlas, run);
  return atlas.monitors.flatMap(({ claim, moves, unmet }) => {
    let progress = 0;
    for (const [turn, id] of run.edges.entries()) {
      const move = moves.find(([edge, from]) => edge === id && from === progress)?.[2] ?? progress;
      if (typeof move !== "number") return [{ claim, turn, ...move }];
      progress = move;
    }
    const isUnmet = unmet.some(([stage, end]) => stage === progress && end === ends);
    return isUnmet ? [{ claim, turn: run.edges.length, reason: null, at: null }] : [];
  });
}

/**
 * @param {Atlas} atlas @param {Run} run
 * @returns {{tone: "good" | "bad", words: string} | null}
 */
export function verdictOn(atlas, run) {
  const ends = endOf(atlas, run);
  const findings = run.edges.flatMap((edge) => atlas.edges[edge].findings).filter((it) => it.proven);
  const faults = [
    ...breachesOf(atlas, run).map(({ claim }) => `breaks \`${claim}\``),
    ...new Set(findings.map(({ kind }) => `has ${/^[aeiou]/.test(kind) ? "an" : "a"} \`${kind}\` finding`)),
  ];
  if (isOfTest(atlas) && (faults.length > 0 || ends)) {
    const passes = faults.length === 0 && ends === "exit";
    return { tone: passes ? "good" : "bad", words: `The test ${passes ? "passes" : "fails"} in this run.` };
  }
  if (faults.length > 0) return { tone: "bad", words: `This run fails: it ${faults.join(", and ")}.` };
  const kept = atlas.monitors.length > 0 ? "breaks no claim, and " : "";
  return ends && { tone: "good", words: `This run passes: it ${kept}has no finding.` };
}
