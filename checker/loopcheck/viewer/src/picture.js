// The branching picture. Dots are states, boxes are turns, and time goes to the right.

import { classes, counted, shortened, svg } from "./dom.js";
import { placeName } from "./places.js";
import { junctionsOf } from "./run.js";
import { printedBy } from "./stops.js";
import { choiceTag } from "./turns.js";

const [BOX_WIDTH, BOX_HEIGHT, COLUMN, ROW, MARGIN] = [142, 38, 190, 48, 14];
/** A larger atlas is drawn as the current run, with a few of the other choices at each turn. */
const [MOST_BOXES, MOST_ROWS, MOST_SIDE_BOXES] = [90, 6, 2];
const LEAST_SCALE = 0.86;

/** @typedef {{rank: number, y: number, junction: Id, hidden: number}} Dot */
/** @typedef {{from: Dot, to: Dot | null, choice: Choice, turn: number | null, isOnRun: boolean, y: number}} Box */
/** @typedef {{dots: Dot[], boxes: Box[], isWhole: boolean}} Layout */

/** @param {Id} junction @param {number} rank @returns {Dot} */
function dotAt(junction, rank) {
  return { junction, rank, y: 0, hidden: 0 };
}

/**
 * The whole atlas in layers, or `null` if that would be too much to read.
 * @param {Atlas} atlas @param {Run} run @returns {Layout | null}
 */
function wholeLayout(atlas, run) {
  if (atlas.junctions.flatMap((it) => it.choices).length > MOST_BOXES || atlas.edges.some((it) => it.turns > 1))
    return null;
  const [dots, passed] = [atlas.junctions.map((_, id) => dotAt(id, 0)), junctionsOf(atlas, run.edges)];
  // A cycle in which values drift is no cycle of the atlas.
  if (run.cycleFrom !== null && passed[run.cycleFrom] !== passed.at(-1)) return null;
  /** @type {Box[]} */
  const boxes = [];
  /** @type {Dot[]} */
  const order = [];
  const seen = new Set();
  (function visit(/** @type {Dot} */ from) {
    seen.add(from);
    for (const choice of atlas.junctions[from.junction].choices) {
      const target = choice.edge === null ? null : atlas.edges[choice.edge].to;
      const taken = choice.edge === null ? -1 : run.edges.indexOf(choice.edge);
      const turn = taken >= 0 ? taken : passed.indexOf(from.junction);
      const to = target === null ? null : dots[target];
      boxes.push({ from, to, choice, turn: turn < 0 ? null : turn, isOnRun: taken >= 0, y: 0 });
      if (to && !seen.has(to)) visit(to);
    }
    order.unshift(from);
  })(dots[0]);

  // In the reverse of the order in which a depth-first search finishes, only the edges that close cycles go back.
  const forward = boxes.filter(({ from, to }) => to && order.indexOf(to) > order.indexOf(from));
  for (const dot of order) {
    dot.rank = Math.max(0, ...forward.filter((box) => box.to === dot).map((box) => box.from.rank + 1));
  }
  const ranks = Array.from({ length: Math.max(...order.map((dot) => dot.rank)) + 1 }, (_, rank) => rank);
  // The second pass knows where each box leads, and so crosses fewer wires.
  for (const rank of [...ranks, ...ranks]) {
    const layer = order.filter((dot) => dot.rank === rank);
    for (const dot of layer) dot.y = middleOf(forward.filter((box) => box.to === dot));
    spread(layer);
    const leaving = boxes.filter((box) => box.from.rank === rank);
    if (leaving.length > MOST_ROWS) return null;
    for (const box of leaving) box.y = box.from.y + (box.to?.y ?? 0) / 1000;
    spread(leaving, 0);
  }
  return { dots: order, boxes, isWhole: true };
}

/** @param {{y: number}[]} things */
function middleOf(things) {
  return things.reduce((sum, thing) => sum + thing.y / things.length, 0);
}

/**
 * Moves things a row apart around a middle, keeping their order.
 * @param {{y: number}[]} things
 */
function spread(things, middle = middleOf(things)) {
  things.sort((one, other) => one.y - other.y);
  things.forEach((thing, index) => (thing.y = Math.max(thing.y, (things[index - 1]?.y ?? -Infinity) + ROW)));
  const shift = middle - middleOf(things);
  for (const thing of things) thing.y += shift;
}

/** @param {Atlas} atlas @param {Run} run @returns {Layout} */
function runLayout(atlas, run) {
  const passed = junctionsOf(atlas, run.edges).slice(0, run.cycleFrom === null ? undefined : -1);
  const dots = passed.flatMap((junction, rank) => (junction === null ? [] : [dotAt(junction, rank)]));
  const boxes = dots.flatMap((from, turn) => {
    const { choices, ways } = atlas.junctions[from.junction];
    const edge = run.edges.at(turn);
    const taken =
      edge === undefined
        ? run.missing
        : (choices.find((it) => it.edge === edge) ?? { ...atlas.edges[edge], slot: null, edge });
    if (!taken || taken.task < 0) return [];
    const others = choices.filter((choice) => (edge === undefined ? choice !== taken : choice.edge !== edge));
    const isFold = edge !== undefined && atlas.edges[edge].turns > 1;
    const side = isFold ? [] : others.slice(0, MOST_SIDE_BOXES);
    from.hidden = isFold ? 0 : Math.max(ways, choices.length) - side.length - 1;
    const to = dots[turn + 1] ?? (run.cycleFrom === null ? null : dots[run.cycleFrom]);
    return [taken, ...side].map((choice, row) => ({
      from,
      to: row ? null : to,
      choice,
      turn,
      isOnRun: !row,
      y: row * ROW,
    }));
  });
  return { dots, boxes, isWhole: false };
}

/** @param {Dot} dot */
const xOf = (dot) => MARGIN + dot.rank * COLUMN;
/** @param {Box} box */
const leftOf = (box) => xOf(box.from) + (COLUMN - BOX_WIDTH) / 2;

/** @param {number} x @param {number} y @param {number} toX @param {number} toY */
function curve(x, y, toX, toY) {
  const bend = Math.max(x, toX - (COLUMN - BOX_WIDTH) / 2);
  return `M${x} ${y}H${bend}C${(bend + toX) / 2} ${y} ${(bend + toX) / 2} ${toY} ${toX} ${toY}`;
}

/** @param {Atlas} atlas @param {Box} box @param {number} floor below every box */
function drawWires(atlas, box, floor) {
  const { from, to, y, choice } = box;
  const [right, kind] = [leftOf(box) + BOX_WIDTH, classes("wire", box.isOnRun && "on-run")];
  const wires = [svg("path", { class: kind, d: curve(xOf(from), from.y, leftOf(box), y) })];
  if (to && to.rank > from.rank) {
    wires.push(svg("path", { class: kind, d: curve(right, y, xOf(to), to.y) }));
  } else if (to) {
    const [x, tip] = [xOf(to), to.y + 9];
    const back = `M${right} ${y}q12 0 12 12V${floor - 12}q0 12 -12 12H${x + 12}q-12 0 -12 -12V${tip}m-4 6l4 -6l4 6`;
    wires.push(svg("path", { class: `${kind} back`, d: back }));
  } else if (choice.edge !== null && atlas.edges[choice.edge].stuck) {
    wires.push(svg("path", { class: "wire stuck", d: `M${right} ${y + 7}h6a10 10 0 1 0 -2 -14m0 -6v6h6` }));
  } else {
    wires.push(svg("path", { class: "wire onward", d: `M${right + 4} ${y}h13` }));
  }
  return wires;
}

/** @param {Atlas} atlas @param {Box} box @param {Turn[]} turns @param {Roles} roles @param {(box: Box) => void} choose */
function drawBox(atlas, box, turns, roles, choose) {
  const edge = box.choice.edge === null ? null : atlas.edges[box.choice.edge];
  const [words, at] = atlas.tables.things[box.choice.task];
  const [printed, finding] = [edge ? printedBy(atlas, edge).map((line) => line.text) : [], edge?.findings[0]?.kind];
  const [, task, loop] =
    /^(.*?)(?:, (?:on the|in) (server|(?:worker|iframe|tab) \d+(?: of tab \d+)?))?$/s.exec(words) ?? [];
  const way = edge && edge.turns > 1 ? null : choiceTag(atlas, box.from.junction, box.choice, turns, box.turn);
  const place = [loop, way ?? (at && placeName(atlas, at))].filter(Boolean).join(" · ");
  const lines = [edge?.printer, printed.join(" › ")].filter(Boolean).join(": ");
  const shown = printed.length ? [edge?.labels && way, lines].filter(Boolean).join(" · ") : place;
  const detail = finding ?? (edge ? shown : "not in this page");
  const role = box.isOnRun ? roles.get(box.turn ?? -1)?.name : undefined;
  const kind = classes(
    "box",
    box.isOnRun && "on-run",
    !edge && "missing",
    finding && "faulty",
    role && "decisive",
    printed.length > 0 && "prints",
  );
  const title = task.replace(/^the |`|(?<=\w{12}) event$/g, "").replace(/^(response|body|request) (to|of|for) /, "$1 ");
  // A capital is about half as wide again.
  const room = 22 - Math.min(Math.ceil(title.replace(/[^A-Z]/g, "").length / 2), 7);
  return svg(
    "g",
    {
      class: kind,
      transform: `translate(${leftOf(box)} ${box.y})`,
      "data-turn": box.isOnRun && box.turn,
      click: () => choose(box),
    },
    svg("title", {}, [classes(words, place && `(${place})`), ...printed].join("\n")),
    svg("rect", { y: -BOX_HEIGHT / 2, width: BOX_WIDTH, height: BOX_HEIGHT, rx: 8 }),
    svg("text", { x: 8, y: detail ? -3 : 4 }, shortened(title, room)),
    svg("text", { x: 8, y: 11, class: "detail" }, shortened(detail, 21)),
    role && svg("rect", { class: "flag", x: BOX_WIDTH - 56, y: -BOX_HEIGHT / 2 - 7, width: 50, height: 13, rx: 6.5 }),
    role && svg("text", { class: "flag", x: BOX_WIDTH - 31, y: -BOX_HEIGHT / 2 + 3 }, role),
  );
}

/** @param {Atlas} atlas @param {Dot} dot @param {boolean} isOnRun */
function drawDot(atlas, dot, isOnRun) {
  const { choices, ends } = atlas.junctions[dot.junction];
  const [x, isEnd] = [xOf(dot), choices.length === 0];
  return svg(
    "g",
    { class: classes("dot", isOnRun && "on-run", choices.length > 1 && "fork") },
    svg("circle", { cx: x, cy: dot.y, r: choices.length === 1 ? 3 : 5.5 }),
    isEnd && svg("text", { x: x + 11, y: dot.y + 4 }, ends),
    dot.hidden > 0 &&
      svg("text", { x: x + 32, y: (MOST_SIDE_BOXES + 0.72) * ROW }, `and ${counted(dot.hidden, "other")}`),
  );
}

/**
 * The keyboard reaches every choice through the stepper, so to a screen reader this is one image.
 * @param {Atlas} atlas @param {Run} run @param {Turn[]} turns @param {Roles} roles
 * @param {(junction: Id, turn: number | null, choice: Choice) => void} choose gets the turn if the run passes there
 */
export function drawPicture(atlas, run, turns, roles, choose) {
  const { dots, boxes, isWhole } = wholeLayout(atlas, run) ?? runLayout(atlas, run);
  const heights = [...dots, ...boxes].map((it) => it.y);
  const hasMore = dots.some((dot) => dot.hidden > 0) || boxes.some(({ from, to }) => to && to.rank <= from.rank);
  const [top, floor] = [Math.min(...heights) - ROW / 2 - 4, Math.max(...heights) + ROW / 2 + (hasMore ? 12 : 0)];
  const width = Math.max(...dots.map((dot) => xOf(dot) + 60), ...boxes.map((box) => xOf(box.from) + COLUMN + 10));
  const [height, passed] = [floor - top + 4, new Set(junctionsOf(atlas, run.edges))];
  const label = `The schedules: ${counted(dots.length, "state")} and ${counted(boxes.length, "turn")}`;
  // The current run is drawn last, so that it lies on top.
  boxes.sort((one, other) => Number(one.isOnRun) - Number(other.isOnRun));
  const image = svg(
    "svg",
    { viewBox: `0 ${top} ${width} ${height}`, role: "img", "aria-label": label },
    boxes.flatMap((box) => drawWires(atlas, box, floor)),
    boxes.map((box) =>
      drawBox(atlas, box, turns, roles, ({ from, turn, choice }) => choose(from.junction, turn, choice)),
    ),
    dots.map((dot) => drawDot(atlas, dot, passed.has(dot.junction))),
  );
  // It shrinks a little to fit, and beyond that it scrolls.
  image.style.width = `clamp(${width * LEAST_SCALE}px, 100%, ${width}px)`;
  return { image, isWhole };
}
