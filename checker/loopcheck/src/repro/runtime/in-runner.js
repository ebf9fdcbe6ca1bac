// While the test runs, its timers, immediates and file operations are held back, and each is let go in its turn. The clocks
// and `Math.random` give what the schedule says. Before and after, all is as usual.

/**
 * @typedef {{ what: string, kind: string, nth: number, titles: string[], steps: number, hasStarted?: boolean,
 *   given: Record<string, [number, number][]>, calls: [nth: number, isLast: boolean][] }} ForcedTurn
 * @typedef {{ runner: string, turns: ForcedTurn[], isDated: boolean }} TestPlan
 * @typedef {{ isOver: boolean, run(): void, release(): void, call?(isLast: boolean): void }} HeldWork
 */

/** @param {TestPlan} plan @param {any} load A `require`. @param {any} runner Its exports, or those of this file. */
function forceInRunner(plan, load, runner) {
  /** How long the runner may take to come to what is next. */
  const PATIENCE = 2000;
  const scope = /** @type {any} */ (globalThis);
  const [timers, promises, fs] = ["node:timers", "node:timers/promises", "node:fs"].map(load);
  const real = { ...timers, Date, random: Math.random, now: performance.now.bind(performance) };
  const sync = { ...fs };

  /** @type {Record<string, HeldWork[]>} */
  const held = { timer: [], immediate: [], io: [] };
  /** What the running turn is still to be given. @type {Record<string, number[]>} */
  let given = {};
  /** The last reading of each clock, and how far it lies from the real one. @type {Record<string, number[]>} */
  const dials = {};
  /** The system calls that it is still to make. @type {ForcedTurn["calls"]} */
  let calls = [];
  let isForcing = false;

  /** @param {string} topic @param {number} actual */
  function read(topic, actual) {
    const value = isForcing ? given[topic]?.shift() : undefined;
    if (value !== undefined)
      dials[topic] = [value, dials[topic]?.[1] ?? (topic === "date" && plan.isDated ? 0 : actual - value)];
    return isForcing && dials[topic] ? dials[topic][0] + dials[topic][1] : actual;
  }
  const now = () => read("date", real.Date.now());
  scope.Date = new Proxy(Date, {
    construct: (target, values, heir) => Reflect.construct(target, values.length > 0 ? values : [now()], heir),
    get: (target, key) => (key === "now" && target.now === realNow ? now : Reflect.get(target, key)),
  });
  const realNow = real.Date.now;
  Object.defineProperty(performance, "now", {
    value: () => read("clock", real.now()),
    writable: true,
    configurable: true,
  });
  const origin = scope.process.hrtime.bigint() - BigInt(Math.round(real.now() * 1e6));
  const bigint = () => origin + BigInt(Math.round(read("clock", real.now()) * 1e6));
  /** @param {number[]} [since] */
  function hrtime([seconds, nanoseconds] = [0, 0]) {
    const time = bigint() - BigInt(seconds) * 1_000_000_000n - BigInt(nanoseconds);
    return [Number(time / 1_000_000_000n), Number(time % 1_000_000_000n)];
  }
  scope.process.hrtime = Object.assign(hrtime, { bigint });
  Math.random = () => (isForcing ? given.random?.shift() : undefined) ?? real.random();

  /** @param {string} name @param {string} kind @param {boolean} repeats */
  function holdTimers(name, kind, repeats) {
    const [set, clear] = [name, name.replace("set", "clear")];
    /** @param {Function} callback @param {any[]} rest */
    function start(callback, ...rest) {
      if (!isForcing) return real[set](callback, ...rest);
      /** @type {any} */
      const handle = {
        isOver: false,
        run: () => ((handle.isOver = !repeats), callback.apply(handle, kind === "timer" ? rest.slice(1) : rest)),
        release: () => (handle.real = real[set](callback, ...rest)),
        refresh: () => (handle.real?.refresh() ?? held[kind].push(Object.assign(handle, { isOver: false })), handle),
        ref: () => handle,
        unref: () => (handle.real?.unref(), handle),
        hasRef: () => true,
      };
      held[kind].push(handle);
      return handle;
    }
    /** @param {any} handle */
    const stop = (handle) => real[clear](handle?.release ? Object.assign(handle, { isOver: true }).real : handle);
    /** @param {any[]} values */
    const promised = (...values) => promises[name](...values);
    Object.defineProperty(start, Symbol.for("nodejs.util.promisify.custom"), { value: promised });
    for (const holder of [scope, timers]) Object.assign(holder, { [set]: start, [clear]: stop });
    if (repeats) return;
    const usual = promises[name];
    promises[name] = (/** @type {any[]} */ ...values) => {
      const [delay, result, options] = kind === "timer" ? values : [undefined, ...values];
      if (!isForcing) return usual(...values);
      return new Promise((resolve, reject) => {
        const handle = start(() => resolve(result), delay);
        const error = () =>
          Object.assign(new Error("The operation was aborted"), { name: "AbortError", code: "ABORT_ERR" });
        options?.signal?.addEventListener("abort", () => (stop(handle), reject(error())));
      });
    };
  }
  holdTimers("setTimeout", "timer", false);
  holdTimers("setInterval", "timer", true);
  holdTimers("setImmediate", "immediate", false);

  /** It yields between the system calls of those that the checker takes in two. @param {string} name @param {any[]} values */
  function* callsOf(name, values) {
    const [path, ...rest] = values;
    if (!/^(read|write|append)File$/.test(name) || typeof path === "number") return sync[`${name}Sync`](...values);
    const given = rest[name === "readFile" ? 0 : 1];
    const { encoding, mode, flag = name[0] } = typeof given === "string" ? { encoding: given } : (given ?? {});
    const fd = sync.openSync(path, flag, mode);
    try {
      const { size } = sync.fstatSync(fd);
      yield;
      if (name !== "readFile") return sync.writeFileSync(fd, rest[0], { encoding });
      const bytes = sync.readFileSync(fd).subarray(0, size || undefined);
      return encoding ? bytes.toString(encoding) : bytes;
    } finally {
      sync.closeSync(fd);
    }
  }

  /** @param {string} name @param {any[]} values @param {Function} callback */
  function holdFile(name, values, callback) {
    const steps = callsOf(name, values);
    /** What the callback gets, once that is known. @type {unknown[] | undefined} */
    let results;
    /** @param {boolean} isLast */
    function call(isLast) {
      if (results || (!isLast && !/^(read|write|append)File$/.test(name))) return;
      try {
        const { done, value } = steps.next();
        const rest = value === undefined ? [] : /^(read|writev?)$/.test(name) ? [value, values[1]] : [value];
        if (done) results = name === "exists" ? rest : [null, ...rest];
        else if (isLast) call(true);
      } catch (error) {
        results = [error];
      }
    }
    function run() {
      operation.isOver = true;
      call(true);
      callback(...(results ?? []));
    }
    const operation = { isOver: false, call, run, release: () => real.setImmediate(run) };
    held.io.push(operation);
    makeCalls();
  }

  /** The system calls of the running turn, as far as their operations have been asked for. */
  function makeCalls() {
    for (; calls.length > 0 && held.io[calls[0][0]]; calls.shift()) held.io[calls[0][0]].call?.(calls[0][1]);
  }
  for (const name of Object.keys(fs).filter((name) => `${name}Sync` in fs && name !== "opendir")) {
    const [usual, promised] = [fs[name], fs.promises[name]];
    if (typeof usual !== "function") continue;
    /** @param {any[]} values */
    const later = (...values) => (isForcing ? holdFile(name, values.slice(0, -1), values.at(-1)) : usual(...values));
    fs[name] = Object.defineProperties(later, Object.getOwnPropertyDescriptors(usual));
    if (!promised || name === "open") continue;
    fs.promises[name] = (/** @type {any[]} */ ...values) =>
      !isForcing
        ? promised(...values)
        : new Promise((resolve, reject) =>
            holdFile(name, values, (/** @type {unknown} */ error, /** @type {unknown} */ it) =>
              error ? reject(error) : resolve(it),
            ),
          );
  }
  load("node:module").syncBuiltinESMExports();

  function finish() {
    isForcing = false;
    for (const item of new Set(Object.values(held).flat())) if (!item.isOver) item.release();
  }

  /** @param {number} index @param {number} since @param {number} [waited] How many immediates have passed since then. */
  function play(index, since, waited = 0) {
    const turn = plan.turns[index];
    // The test is to time out, so nothing more of it runs.
    if (turn?.kind === "timeout") return void (isForcing = false);
    if (!turn) return void real.setTimeout(finish, 10);
    if (turn.hasStarted) return play(index + 1, real.now());
    const item = turn.kind === "immediate" ? held.immediate.find((it) => !it.isOver) : held[turn.kind]?.[turn.nth];
    if (item && !item.isOver && waited >= turn.steps) {
      give(turn);
      real.setImmediate(play, index + 1, real.now());
      item.run();
    } else if (real.now() - since < PATIENCE) {
      real.setImmediate(play, index, since, waited + 1);
    } else {
      console.error(`loopcheck: the test has left the schedule: it never came to ${turn.what}`);
      finish();
    }
  }

  /** @param {ForcedTurn} turn */
  function give(turn) {
    const values = Object.entries(turn.given).map(([topic, all]) => [
      topic,
      all.flatMap(([it, count]) => Array(count).fill(it)),
    ]);
    [given, calls] = [Object.fromEntries(values), [...calls, ...turn.calls]];
    makeCalls();
  }

  /** @param {unknown} name The full name of the test that is about to start. */
  function before(name) {
    const turn = plan.turns.find((it) => it.kind === "start" && !it.hasStarted);
    const names = turn && [turn.titles.join(" "), turn.titles.join(" > ")];
    if (!turn || !names?.includes(`${name}`)) return;
    turn.hasStarted = true;
    give(turn);
    if (turn !== plan.turns[0]) return;
    isForcing = true;
    real.setImmediate(play, 1, real.now());
  }

  /** @type {Record<string, () => void>} */
  const hooks = {
    mocha() {
      /** @this {any} */
      function beforeEach() {
        before(this.currentTest.fullTitle());
      }
      runner.mochaHooks = { beforeEach };
    },
    // The process that starts the others runs no test.
    node: () =>
      scope.process.execArgv.includes("--test") ||
      load("node:test").beforeEach((/** @type {any} */ t) => before(t.fullName)),
    jest: () => scope.beforeEach(() => before(scope.expect.getState().currentTestName)),
    vitest: () =>
      runner.beforeEach(() => before(runner.expect.getState().currentTestName.replace(/^\S+\.[cm]?[jt]sx? > /, ""))),
    // Only the test file itself may declare a hook.
    ava() {
      const { runTest } = runner.prototype;
      runner.prototype.runTest = function (/** @type {any} */ task, /** @type {any[]} */ ...rest) {
        before(task.title);
        return runTest.call(this, task, ...rest);
      };
    },
    tape() {
      const { prototype } = load(load.resolve("tape", { paths: [scope.process.cwd()] })).Test;
      const { run } = prototype;
      prototype.run = function () {
        before(this.name);
        return run.call(this);
      };
    },
  };
  hooks[plan.runner]();
}
