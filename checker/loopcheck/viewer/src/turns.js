// The turns of a run: which asked for which, how early each can be, and what tells one from its like.

import { junctionsOf } from "./run.js";

const MOST_NAMED_DRAWS = 2;
const MOST_ROUNDS = 30;
/** By the number that follows `@e0=` in a schedule. */
const ENGINES = ["by the text", "in Chromium", "in Firefox", "in Node 20", "in Node 26.15"];

/**
 * One for each turn, and one for the end.
 * @param {Atlas} atlas @param {Run} run
 * @returns {Turn[]}
 */
export function turnsOf(atlas, run) {
  /** @type {Turn[]} */
  const turns = [];
  /** @type {Turn["waiting"]} */
  let waiting = [];
  let [number, time] = [1, 0];
  for (const [index, junction] of junctionsOf(atlas, run.edges).entries()) {
    const edge = index < run.edges.length ? atlas.edges[run.edges[index]] : null;
    const choice =
      junction === null ? null : atlas.junctions[junction].choices.find((it) => it.edge === run.edges[index]);
    const origin = waiting[choice?.slot ?? -1] ?? null;
    const due = origin && edge?.delay !== undefined ? turns[origin.parent].time + edge.delay : 0;
    // A reading is what the run really had, and a sum of delays only the least that it can have.
    time = Math.max(time, edge?.time ?? due);
    turns.push({ number, task: edge?.task, time, origin, waiting });
    const before = waiting;
    waiting = (edge?.descents ?? []).map((it) =>
      typeof it === "number" ? before[it] : { parent: index, nth: it.nth },
    );
    number += edge?.turns ?? 0;
  }
  return withBoundedLateness(atlas, run, turns);
}

/**
 * A timer is only so late, so one that runs after a long wait was also set late. Where no such times fit, it is a long
 * turn that has made it late, and the times stay as they are.
 * @param {Atlas} atlas @param {Run} run @param {Turn[]} turns
 */
function withBoundedLateness(atlas, run, turns) {
  const jitter = Number(/j(\d+)/.exec(atlas.heading)?.[1] ?? Infinity);
  const [edges, times] = [run.edges.map((id) => atlas.edges[id]), turns.map(({ time }) => time)];
  const timers = edges.flatMap(({ delay }, own) => {
    const parent = turns[own].origin?.parent;
    return delay === undefined || parent === undefined ? [] : [{ own, parent, delay }];
  });
  for (let round = 0; round < MOST_ROUNDS; round++) {
    const before = String(times);
    /** @param {number} turn @param {number} time */
    const putOff = (turn, time) => {
      if (turn > 0 && edges[turn]?.time === undefined) times[turn] = Math.max(times[turn], time);
    };
    for (const { own, parent, delay } of timers.toReversed()) putOff(parent, times[own] - delay - jitter);
    times.forEach((_, turn) => putOff(turn, times[turn - 1]));
    for (const { own, parent, delay } of timers) putOff(own, times[parent] + delay);
    if (String(times) !== before) continue;
    const isInOrder = times.every((time, turn) => turn === 0 || time >= times[turn - 1]);
    return isInOrder ? turns.map((turn, index) => ({ ...turn, time: times[index] })) : turns;
  }
  return turns;
}

/** @param {Turn[]} turns @param {Origin} origin */
export function originName(turns, { parent, nth }) {
  return `${nth ? `no. ${nth} ` : ""}of turn ${turns[parent].number}`;
}

/**
 * A turn with choices inside it, such as which `@respond` applies, has a branch for each way through them.
 * @param {Atlas} atlas @param {Choice} choice @param {Choice[]} ways all those of its task
 */
function waysName(atlas, choice, ways) {
  /** @param {Choice} way */
  const labelsOf = ({ edge }) => (edge === null ? null : (atlas.edges[edge].labels ?? []));
  const [own, others] = [labelsOf(choice), ways.filter((way) => way !== choice).map(labelsOf)];
  if (!own) return choice.token.includes("/") ? ["another way"] : [];
  const differs = own.filter((label, index) => others.some((other) => other && other[index] !== label));
  return [...new Set(differs.length > 0 ? differs : own)];
}

/** The engine, the readings of the clock and the draws that it is given. @param {Choice} choice */
function givenNames({ token }) {
  const numbers = token.split("@").slice(1);
  /** @param {string} letter */
  const given = (letter) => numbers.filter((it) => it[0] === letter).map((it) => it.split("=")[1].replace(",", "."));
  const [[engine], [reading], draws] = [given("e"), given("c"), given("r")];
  return [
    engine && ENGINES[Number(engine)],
    reading && `reads ${reading} ms`,
    draws.length > 0 && (draws.length > MOST_NAMED_DRAWS ? `${draws.length} draws` : `draws ${draws.join(" and ")}`),
  ];
}

/**
 * What there is to say of a choice besides its task, if anything.
 * @param {Atlas} atlas @param {Id} junction @param {Choice} choice
 * @param {Turn[]} turns @param {number | null} turn where the run passes the junction, if it does
 */
export function choiceTag(atlas, junction, choice, turns, turn) {
  /** @param {Choice} it */
  const nameOf = (it) => it.token.split(/[/@]/)[0];
  const like = atlas.junctions[junction].choices.filter((it) => it.task === choice.task);
  const names = [...new Set(like.map(nameOf))];
  const origin = turn === null ? null : turns[turn].waiting[choice.slot ?? -1];
  const place = `${names.indexOf(nameOf(choice)) + 1} of ${names.length}`;
  const ways = like.filter((it) => nameOf(it) === nameOf(choice));
  const hadTwin = origin && turns.slice(origin.parent + 1, turn ?? 0).some((it) => it.task === choice.task);
  // The tasks of a queue keep their order, and have no serials.
  const isLike = names.length > 1 || (/\d$/.test(nameOf(choice)) && (hadTwin || origin?.nth));
  const parts = [
    choice.edge !== null && atlas.edges[choice.edge].events,
    isLike && (origin ? originName(turns, origin) : place),
    ...waysName(atlas, choice, ways),
    ...givenNames(choice),
  ];
  return parts.filter(Boolean).join(", ") || null;
}
