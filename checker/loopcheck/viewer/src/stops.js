// A run as the stepper goes through it: what is said, lit, waiting and printed at each stop.

import { counted } from "./dom.js";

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

/**
 * The host looks at the state only when control moves or a line is printed. What a step in between queues is what the
 * next look has more of at that step's place.
 * @param {Atlas} atlas @param {Lanes} now @param {Lanes} next @param {Place | null} at
 * @returns {Lanes}
 */
function withQueued({ tables }, now, next, at) {
  /** @param {Id} thing */
  const isHere = (thing) => String(tables.things[thing][1]) === String(at);
  /** @param {Id[]} things @param {Id} thing */
  const timesIn = (things, thing) => things.filter((other) => other === thing).length;
  for (const [lane, [things]] of next) {
    const [known, more] = now.get(lane) ?? NOTHING;
    const added = things.find((thing) => isHere(thing) && timesIn(things, thing) > timesIn(known, thing));
    if (added !== undefined && lane !== "stack" && lane !== "suspended") {
      return new Map(now).set(lane, [[...known, added], more]);
    }
  }
  return now;
}

/**
 * @param {Atlas} atlas @param {Run} run
 * @returns {{stops: Stop[], output: Printed[]}}
 */
export function stopsOf(atlas, run) {
  const { things, steps } = atlas.tables;
  /** @type {Stop[]} */
  const stops = [];
  /** @type {Printed[]} */
  const output = [];
  /** @type {Lanes | null} */
  let lanes = new Map();
  let [turn, on] = [0, 0];
  /** @param {Stop["kind"]} kind @param {string} words @param {Place | null} at @param {string[]} rules */
  const stop = (kind, words, at = null, rules = []) =>
    stops.push({ kind, turn, words, at, rules, lanes, on, printed: output.length });

  for (const edge of run.edges.map((id) => atlas.edges[id])) {
    const [task, taskAt] = things[edge.task];
    if (edge.turns === 1) stop("turn", task, taskAt);
    if (edge.on !== on || edge.turns > 1) lanes = null;
    on = edge.on;
    const given = [
      edge.time !== undefined && `reads the clock at ${Math.round(edge.time * 1e3) / 1e3} ms`,
      edge.draws && `draws ${edge.draws.join(", ")}`,
    ].filter(Boolean);
    if (given.length > 0) stop("note", `this turn ${given.join(", and ")}`, taskAt);

    // The frames of a printing call are gone by the next step, while what lies beneath JavaScript stays.
    let beneath = NOTHING;
    edge.steps.forEach(([id, after], index) => {
      const { thing, rules, kind } = steps[id];
      const [words, at] = things[thing];
      if (after !== null) {
        lanes = lanesOf(atlas, after);
        if (kind !== "print") beneath = lanes.get("stack") ?? NOTHING;
      } else {
        const later = edge.steps.find(([, moment], other) => other > index && moment !== null)?.[1] ?? edge.last_moment;
        const next = later === null ? null : lanesOf(atlas, later);
        lanes = lanes ?? next;
        if (lanes && next && kind !== "note") lanes = withQueued(atlas, lanes, next, at);
        lanes &&= new Map(lanes).set("stack", beneath);
      }
      if (kind === "print") output.push({ text: words, isGap: false });
      if (kind !== "routine") stop(kind, words, at, rules);
    });

    if (edge.last_moment !== null) lanes = lanesOf(atlas, edge.last_moment);
    const more = entries(edge.more_lines);
    output.push(...more);
    if (edge.turns > 1) stop("fold", `${counted(edge.turns, "turn")} are folded here`);
    else if (edge.more_steps || more.length)
      stop("fold", `the rest of this turn is folded: ${counted(edge.more_steps, "step")}`);
    for (const { kind, proven, message } of edge.findings) {
      const rules = edge.stuck?.rule && /starvation|blocking/.test(kind) ? [edge.stuck.rule] : [];
      stop("finding", `${proven ? "" : "suspected "}${kind}: ${things[message][0]}`, things[message][1], rules);
    }
    turn++;
  }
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
