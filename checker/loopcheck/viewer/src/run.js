// Runs: paths through the atlas, and the schedule that replays each.

/** How far a run is followed by itself. */
const MOST_FREE_TURNS = 300;

/**
 * The junction before each turn, and the one after the last. That is `null` if the turn does not end.
 * @param {Atlas} atlas @param {Id[]} edges
 */
export function junctionsOf(atlas, edges) {
  return [0, ...edges.map((edge) => atlas.edges[edge].to)];
}

/**
 * Goes on from these turns in the most ordinary way that does not go round in a circle, if there is one.
 * @param {Atlas} atlas @param {Id[]} start @param {string | null} named
 * @returns {Run}
 */
export function continued(atlas, start, named = null) {
  const [edges, passed] = [[...start], junctionsOf(atlas, start)];
  for (;;) {
    const at = passed[edges.length];
    const choices = at === null ? [] : atlas.junctions[at].choices;
    const run = { edges, cycleFrom: null, named, missing: null };
    if (choices.length === 0) return run;
    if (passed.indexOf(at) < edges.length && !choices.some(leadsOn)) return { ...run, cycleFrom: passed.indexOf(at) };
    const next = choices.find(leadsOn) ?? choices.find((choice) => choice.edge !== null) ?? choices[0];
    if (next.edge === null || edges.length > start.length + MOST_FREE_TURNS) return { ...run, missing: next };
    edges.push(next.edge);
    passed.push(atlas.edges[next.edge].to);
  }

  /** @param {Choice} choice */
  function leadsOn(choice) {
    return choice.edge !== null && !passed.includes(atlas.edges[choice.edge].to);
  }
}

/**
 * @param {Atlas} atlas @param {string} schedule one that the report names
 * @returns {Run}
 */
export function namedRun(atlas, schedule) {
  const { edges, cycle_from: cycleFrom, is_cut: isCut } = atlas.runs[schedule];
  if (cycleFrom !== null) return { edges, cycleFrom, named: schedule, missing: null };
  if (!isCut) return continued(atlas, edges, schedule);
  return { edges, cycleFrom: null, named: schedule, missing: { token: "", task: -1, slot: null, edge: null } };
}

/**
 * The run that takes these turns, and then this choice.
 * @param {Atlas} atlas @param {Id[]} before @param {Choice} choice
 * @returns {Run}
 */
export function branched(atlas, before, choice) {
  if (choice.edge === null) return { edges: before, cycleFrom: null, named: null, missing: choice };
  const run = continued(atlas, [...before, choice.edge]);
  const same = Object.entries(atlas.runs).find(([, named]) => String(named.edges) === String(run.edges));
  return same && !same[1].is_cut ? namedRun(atlas, same[0]) : run;
}

/**
 * Some shortest way from the start to a junction.
 * @param {Atlas} atlas @param {Id} goal
 */
export function wayTo(atlas, goal) {
  /** @type {Map<Id | null, Id[]>} */
  const ways = new Map([[0, []]]);
  for (const [at, way] of ways) {
    for (const { edge } of at === null ? [] : atlas.junctions[at].choices) {
      if (edge !== null && !ways.has(atlas.edges[edge].to)) ways.set(atlas.edges[edge].to, [...way, edge]);
    }
  }
  return ways.get(goal) ?? [];
}

/**
 * A part of a schedule, with each of its turns under the name that it has before a renaming.
 * @param {string} part @param {Renaming[]} renamings the latest first
 * @returns {string[]}
 */
function renamed(part, renamings) {
  const [, letters, first, last, rest] = /^((?:w\d+)?[a-z])(\d+)(?:-(\d+))?(.*)$/.exec(part) ?? [];
  if (!letters || letters === "w" || renamings.length === 0) return [part];
  return Array.from({ length: Number(last ?? first) - Number(first) + 1 }, (_, index) => {
    let serial = Number(first) + index;
    for (const { pending, later } of renamings) {
      const known = pending[letters + serial];
      serial = known ? Number(known.slice(letters.length)) : serial + (later[letters] ?? 0);
    }
    return letters + serial + rest;
  });
}

/**
 * The schedule that `loopcheck explain` takes for this run.
 * @param {Atlas} atlas @param {Run} run
 */
export function scheduleOf(atlas, run) {
  if (run.named) return run.named;
  /** @type {Renaming[]} */
  const renamings = [];
  /** @type {Pick<Edge, "token" | "renaming">[]} */
  const turns = [...run.edges.map((edge) => atlas.edges[edge]), ...(run.missing ? [run.missing] : [])];
  const spelt = turns.map(({ token, renaming }) => {
    const parts = token.split(".").flatMap((part) => renamed(part, renamings));
    if (renaming) renamings.unshift(renaming);
    return parts.join(".");
  });
  const cycle = spelt.splice(run.cycleFrom ?? spelt.length);
  return atlas.heading + spelt.join(".") + (cycle.length ? `:${cycle.join(".")}` : "");
}

/** @param {Atlas} atlas @param {Run} run */
export function explainCommand(atlas, run) {
  const { name } = atlas.files[0];
  const quoted = /^[\w./][\w./-]*$/.test(name) ? name : `'${name.replace(/^-/, "./-").replaceAll("'", "'\\''")}'`;
  return `loopcheck explain ${name.startsWith("<") ? "FILE" : quoted} --schedule ${scheduleOf(atlas, run)}`;
}
