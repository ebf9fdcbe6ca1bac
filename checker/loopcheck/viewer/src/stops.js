// A run as the stepper goes through it: what is said, lit, waiting and printed at each stop.

import { counted } from "./dom.js";
import { breachesOf } from "./judgement.js";

/** @type {List} */
export const NOTHING = [[], 0];
const COLLATOR = new Intl.Collator("en", { numeric: true });

/** @param {Lines} lines @returns {Printed[]} */
export function entries({ first, hidden, last }) {
  const gap = hidden ? [{ text: `… ${counted(hidden, "more line")} …`, isGap: true }] : [];
  /** @param {string} text */
  const line = (text) => ({ text, isGap: false });
  return [...first.map(line), ...gap, ...last.map(line)];
}

/** @param {Atlas} atlas @param {Edge} edge @returns {Printed[]} */
export function printedBy({ tables }, edge) {
  const prints = edge.steps.map(([step]) => tables.steps[step]).filter((step) => step.kind === "print");
  return [...prints.map((step) => ({ text: tables.things[step.thing][0], isGap: false })), ...entries(edge.more_lines)];
}

/** @param {Atlas} atlas @param {Id} id @returns {Lanes} */
function lanesOf({ tables }, id) {
  const { queues, ...own } = tables.moments[id];
  /** @type {Lanes} */
  const lanes = new Map(Object.entries(own).map(([lane, list]) => [lane, tables.lists[list]]));
  // Requests have no order, so they get one that is easy to read.
  const [requests, more] = tables.lists[own.requests];
  /** @param {Id} one @param {Id} other */
  const byName = (one, other) => COLLATOR.compare(tables.things[one][0], tables.things[other][0]);
  lanes.set("requests", [requests.toSorted(byName), more]);
  for (const [source, list] of queues) {
    // Each port has a queue of its own, and they have one name.
    let lane = `queue:${source}`;
    for (let number = 2; lanes.has(lane); number++) lane = `queue:${source} ${number}`;
    lanes.set(lane, tables.lists[list]);
  }
  return lanes;
}

/** Whether all its steps are a package's or the runner's. @param {Atlas} atlas @param {Edge} edge */
export function isForeign({ tables }, edge) {
  const steps = edge.steps.map(([id]) => tables.steps[id]);
  return steps.length > 0 && steps.every((step) => step.foreign !== undefined || step.kind === "gap");
}

/**
 * A turn's steps, with one for each stretch of those that are not the user's.
 * @param {Atlas} atlas @param {Edge} edge @param {boolean} showsAll
 */
function stepsOf({ tables }, edge, showsAll) {
  /** @type {{kind: Stop["kind"] | "routine", words: string, at: Place | null, rules: string[], after: Id | null}[]} */
  const shown = [];
  let [count, authors] = [0, new Set()];
  for (const [id, moment] of edge.steps) {
    const { thing, rules, kind, foreign } = tables.steps[id];
    const [words, at] = tables.things[thing];
    if (foreign === undefined || showsAll) {
      [count, authors] = [0, new Set()];
      const step = { words, at, rules, after: moment };
      shown.push(
        kind === "gap" ? { ...step, kind: "fold", words: `${words} are not in this page` } : { ...step, kind },
      );
      continue;
    }
    const earlier = count > 0 ? shown.pop()?.after : null;
    count += Number(kind !== "routine");
    if (foreign) authors.add(foreign);
    const summary = counted(count, "step") + (authors.size > 0 ? ` of ${[...authors].join(" and ")}` : "");
    shown.push({
      kind: count ? "fold" : "routine",
      words: summary,
      at: null,
      rules: [],
      after: moment ?? earlier ?? null,
    });
  }
  return shown;
}

/**
 * @param {Atlas} atlas @param {Run} run @param {boolean} showsAll also the steps that are not the user's
 * @returns {{stops: Stop[], output: Printed[]}}
 */
export function stopsOf(atlas, run, showsAll) {
  const [{ things }, breaches] = [atlas.tables, breachesOf(atlas, run)];
  /** @type {Stop[]} */
  const stops = [];
  /** @type {Printed[]} */
  const output = [];
  /** @type {Lanes | null} */
  let lanes = new Map();
  let [turn, on] = [0, 0];
  /** @param {Stop["kind"]} kind @param {string} words @param {Place | null} at @param {Partial<Stop>} more */
  const stop = (kind, words, at = null, more = {}) =>
    stops.push({ kind, turn, words, at, rules: [], lanes, on, printed: output.length, ...more });
  const breach = () => {
    for (const { claim, reason, at } of breaches.filter((it) => it.turn === turn)) {
      stop("breach", `\`${claim}\` is broken here${reason ? `, since ${reason}` : ""}`, at, { fault: claim });
    }
  };

  for (const edge of run.edges.map((id) => atlas.edges[id])) {
    const [task, taskAt] = things[edge.task];
    [on, lanes] = [edge.on, edge.first_moment === null ? null : lanesOf(atlas, edge.first_moment)];
    if (edge.turns === 1) stop("turn", task, taskAt);
    const given = [
      edge.time !== undefined && `reads the clock at ${Math.round(edge.time * 1e3) / 1e3} ms`,
      edge.draws && `draws ${edge.draws.join(", ")}`,
    ].filter(Boolean);
    const isTold = showsAll || edge.draws || !isForeign(atlas, edge);
    if (given.length > 0 && isTold) stop("note", `this turn ${given.join(", and ")}`, taskAt);

    for (const { kind, words, at, rules, after } of stepsOf(atlas, edge, showsAll)) {
      if (after !== null) lanes = lanesOf(atlas, after);
      if (kind === "print") output.push({ text: words, isGap: false, by: edge.printer });
      if (kind !== "routine") stop(kind, words, at, { rules });
    }

    if (edge.last_moment !== null) lanes = lanesOf(atlas, edge.last_moment);
    const more = entries(edge.more_lines);
    output.push(...more.map((line) => ({ ...line, by: edge.printer })));
    if (edge.turns > 1) stop("fold", `${counted(edge.turns, "turn")} are folded here`);
    else if (edge.more_steps || more.length)
      stop("fold", `the rest of this turn is folded: ${counted(edge.more_steps, "step")}`);
    for (const { kind, proven, message, place } of edge.findings) {
      const rules = edge.stuck?.rule && /starvation|blocking/.test(kind) ? [edge.stuck.rule] : [];
      const [words, at] = things[message];
      stop("finding", `${proven ? "" : "suspected "}${kind}: ${words}`, at, { rules, fault: `${kind} ${place}` });
    }
    breach();
    turn++;
  }
  breach();
  stop("end", "");
  return { stops, output };
}

/**
 * The number by which a reader knows a turn, since one edge may stand for many.
 * @param {Atlas} atlas @param {Run} run @param {number} turn
 */
export function turnNumber(atlas, run, turn) {
  return run.edges.slice(0, turn).reduce((sum, edge) => sum + atlas.edges[edge].turns, 1);
}
