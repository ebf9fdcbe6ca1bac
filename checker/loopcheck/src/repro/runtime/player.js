// The player. Whatever the program asks for is held back, and released when the schedule says. Each callback gets a
// real task of its own, so that the engine's own microtask checkpoint follows it.

/** @type {any} */
const scope = globalThis;
const realSetTimeout = setTimeout.bind(globalThis);
const RealPromise = Promise;

/** @type {Engine} */
let engine;

const run = {
  /** @type {Set<Held>} */
  held: new Set(),
  age: 0,
  index: 0,
  turn: plan.turns[0],
  /** The lines that this turn has still to print, last first. @type {string[]} */
  owed: [],
  /** @type {Set<string>} */
  found: new Set(),
  /** The player waits for the engine, whose own calls must not be held back. */
  isWaiting: false,
  isOver: false,
};

/** The kinds of turn that release no one thing, such as a frame. @type {Record<string, () => Steps>} */
const standing = { *nothing() {} };

/** @param {string} key @param {Steps} steps @returns {Held} */
function hold(key, steps, side = run.turn.side, age = ++run.age) {
  const item = { side, key, age, steps };
  run.held.add(item);
  return item;
}

/** @param {Held | undefined} item */
function drop(item) {
  return item !== undefined && run.held.delete(item);
}

/** Oldest first. @param {string} key */
function heldAs(key) {
  return [...run.held].filter((item) => item.key === key && item.side === run.turn.side).sort((a, b) => a.age - b.age);
}

/** @param {Step[]} steps @returns {Steps} */
function* just(...steps) {
  yield* steps;
}

/** @param {Held} item @returns {Steps} */
function* release(item) {
  drop(item);
  for (let step = item.steps.next(); !step.done; step = item.steps.next()) {
    if (typeof step.value === "string") return void hold(step.value, item.steps);
    yield step.value;
  }
}

/** The next value that the checker's world gave in this turn. @param {string} topic @param {number} [ifAtMost] */
function given(topic, ifAtMost = Infinity) {
  const values = run.turn.given?.[topic];
  const next = values?.[0];
  if (!next || next[0] > ifAtMost) return undefined;
  if (--next[1] === 0) values.shift();
  return next[0];
}

/** @param {string} why */
function stray(why) {
  if (run.isOver) return;
  run.isOver = true;
  const place = `turn ${run.index + 1} (${run.turn.what})`;
  engine.halt(`loopcheck: THIS RUN HAS LEFT ITS SCHEDULE in ${place}: ${why}. It shows nothing about that outcome.`);
}

function isInEndlessTurn() {
  return plan.endless?.isOneTurn && run.index === plan.turns.length - 1;
}

/** @param {string | undefined} line What was printed, if its text can be compared. */
function notePrinted(line) {
  const expected = run.owed.pop();
  if (expected === undefined ? isInEndlessTurn() : line === undefined || line === expected) return;
  stray(`it printed ${JSON.stringify(line ?? "a line")}, where the schedule has ${JSON.stringify(expected) ?? "none"}`);
}

/** @param {string} kind @param {string} message */
function noteFinding(kind, message) {
  run.found.add(kind);
  engine.tell(message);
}

function endTurn() {
  const expected = run.turn.findings ?? [];
  const missing = expected.find((kind) => !run.found.has(kind));
  const extra = [...run.found].find((kind) => !expected.includes(kind));
  if (run.owed.length > 0) stray(`it did not print ${JSON.stringify(run.owed.at(-1))}`);
  if (missing) stray(`its ${missing} finding did not occur`);
  if (extra) stray(`it had an ${extra} finding that the schedule has not`);
  if (isInEndlessTurn()) stray("it ended, and should have gone on for ever");
}

function conclude() {
  endTurn();
  if (run.index < plan.turns.length - 1) stray("the program ended early");
  if (!run.isOver) engine.tell(`loopcheck: reproduced ${plan.schedule}${plan.endless ? `. ${plan.endless.note}` : ""}`);
  run.isOver = true;
}

/** @param {(line: string) => string[]} split How the engine's output divides a line. @returns {Steps} */
function* allTurns(split) {
  for (const [index, turn] of plan.turns.entries()) {
    if (index > 0) endTurn();
    Object.assign(run, { index, turn, owed: (turn.lines ?? []).flatMap(split).reverse(), found: new Set() });
    if (isInEndlessTurn()) engine.tell(`loopcheck: ${plan.endless?.note}`);
    const item = heldAs(turn.key)[turn.nth ?? 0];
    if (item) yield* release(item);
    else if (Object.hasOwn(standing, turn.key)) yield* release(hold(turn.key, standing[turn.key]()));
    else stray("the program has not asked for that");
  }
}

/** @param {Steps} steps */
function play(steps) {
  const advance = () => {
    if (run.isOver) return;
    run.isWaiting = false;
    let next;
    try {
      next = steps.next();
    } catch (error) {
      return stray(`the repro itself failed with ${error}`);
    }
    if (run.isOver) return;
    if (next.done) return engine.finish();
    if (typeof next.value === "function") {
      // First, since under Node the callback's exception must reach the process.
      engine.later(advance);
      next.value();
    } else {
      run.isWaiting = true;
      const resume = () => engine.later(advance);
      RealPromise.resolve(next.value).then(resume, resume);
    }
  };
  engine.later(advance);
}

/** @param {string | undefined} name */
function fileNamed(name) {
  return /** @type {Bundled} */ (plan.files.find((file) => file.name === name));
}

/** @param {string} code */
function dataUrl(code, type = "text/javascript") {
  return `data:${type};charset=utf-8,${encodeURIComponent(code)}`;
}

/**
 * An engine loads a module when it pleases, so a module ahead of it says when it starts. The rest of that job is the
 * module's synchronous part.
 * @param {Bundled} file @param {(exports: any) => void} loaded @param {(error: unknown) => void} failed
 * @returns {Promise<void>}
 */
function startModule(file, loaded, failed) {
  return new RealPromise((started) => {
    scope[Symbol.for("loopcheck")] = () => {
      run.isWaiting = false;
      started();
    };
    const herald = dataUrl(`globalThis[Symbol.for("loopcheck")](); // ${++run.age}`);
    const wrapper = `import ${JSON.stringify(herald)}; export * as inner from ${JSON.stringify(engine.urlOf(file))};`;
    import(dataUrl(wrapper)).then(
      ({ inner }) => loaded(inner),
      (error) => (run.isWaiting ? stray(`this engine cannot load ${file.name}: ${error}`) : failed(error)),
    );
  });
}

/** As a report names an exception. @param {any} error */
function summary(error) {
  if (typeof error?.message !== "string") return typeof error === "string" ? error : engine.inspect(error);
  const name = typeof error.name === "string" ? error.name : error.constructor?.name;
  if (name === "Object") return engine.inspect(error);
  return error.message ? `${name}: ${error.message}` : name;
}

/** Replaces a method, and hands the new one the old. @param {any} owner @param {string} name @param {(real: any) => any} make */
function replace(owner, name, make) {
  Object.defineProperty(owner, name, { value: make(owner[name]), writable: true, configurable: true });
}

/** @param {any} owner @param {Record<string, unknown>} members */
function provide(owner, members) {
  for (const [name, value] of Object.entries(members)) replace(owner, name, () => value);
}
