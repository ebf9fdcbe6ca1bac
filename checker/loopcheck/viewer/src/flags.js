// The checker's messages name the flags of `check`. In the playground they name its controls.

import { capitalised } from "./dom.js";
import { TIME_FLAG } from "./server.js";

/** A flag with a control, bare or as a code span of its own. Any other code span is matched only to be passed over. */
const CONTROL_FLAG = /(?:^|(?<=[\s(]))(`?)--(host|jitter|strict|quirks|latency|faults)(?![\w-])( \w+(?=`))?\1|`[^`]*`/g;

/** @param {string} sentence */
function withControls(sentence) {
  const named = sentence
    .replaceAll("pass `--host node`", "set Host to Node")
    .replace(CONTROL_FLAG, (whole, _, flag, value = "") => (flag ? capitalised(flag) + value : whole));
  // The limits have no controls.
  if (TIME_FLAG && !/--max-(memory|states|work)/.test(named)) return named.replace(/(?<=[\s(])--max-time/g, TIME_FLAG);
  return /--max-(memory|states|time|work)/.test(named) ? `${named} For other limits, run \`loopcheck check\`.` : named;
}

/** Rewords the checker's own sentences, and never what a program has printed. @param {Answer} answer */
export function nameControls(answer) {
  if ("error" in answer) {
    answer.error.message = withControls(answer.error.message);
    return;
  }
  const { report, atlas } = answer;
  [report.assumptions, report.undecided] = [report.assumptions.map(withControls), report.undecided.map(withControls)];
  for (const { stuck } of atlas.edges) if (stuck) stuck.remedy = withControls(stuck.remedy);
  for (const rule of Object.values(atlas.tables.rules)) {
    [rule.guard, rule.effect] = [withControls(rule.guard), withControls(rule.effect)];
  }
}
