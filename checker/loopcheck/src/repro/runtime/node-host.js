// For a program whose host is Node: its timers, immediates, ports and files. Ticks and microtasks are Node's own.

/** @param {(name: string) => any} load */
function installNodeTimers(load) {
  const { AsyncResource } = load("node:async_hooks");
  /** Those whose number the program has asked for. @type {Map<number, Pending>} */
  const numbered = new Map();

  class Pending {
    /** @type {Held | undefined} */
    #item;
    #isReferenced = true;
    #isCleared = false;
    #key = "";
    #call;
    #repeats = false;

    /** @param {string} key @param {Function} callback @param {unknown[]} values */
    constructor(key, callback, values, repeats = false) {
      if (typeof callback !== "function") {
        const error = new TypeError('The "callback" argument must be of type function.');
        throw Object.assign(error, { code: "ERR_INVALID_ARG_TYPE" });
      }
      [this.#key, this.#repeats] = [key, repeats];
      this.#call = AsyncResource.bind(() => callback.apply(this, values));
      this.refresh();
    }

    /** @param {number} [age] */
    #arm(age) {
      drop(this.#item);
      const call = () => {
        if (this.#repeats) this.#arm(this.#item?.age);
        this.#call();
      };
      if (!this.#isCleared) this.#item = hold(this.#key, just(call), "program", age);
      return this;
    }

    refresh() {
      return this.#arm();
    }
    close() {
      this.#isCleared = true;
      return this.#arm();
    }
    ref() {
      return ((this.#isReferenced = true), this);
    }
    unref() {
      return ((this.#isReferenced = false), this);
    }
    hasRef() {
      return this.#isReferenced;
    }
    [Symbol.toPrimitive]() {
      const number = [...numbered].find(([, timer]) => timer === this)?.[0] ?? numbered.size + 1;
      numbered.set(number, this);
      return number;
    }
  }

  /** @param {any} timer */
  const clear = (timer) => void (timer instanceof Pending ? timer : numbered.get(Number(timer)))?.close();
  /** @type {Record<string, (callback: Function, ...values: any[]) => unknown>} */
  const timers = {
    setTimeout: (callback, _, ...values) => new Pending("timer", callback, values),
    setInterval: (callback, _, ...values) => new Pending("timer", callback, values, true),
    setImmediate: (callback, ...values) => new Pending("immediate", callback, values),
    clearTimeout: clear,
    clearInterval: clear,
    clearImmediate: clear,
  };

  /** @param {AbortSignal} signal */
  const abortError = (signal) =>
    Object.assign(new Error("The operation was aborted", { cause: signal.reason }), {
      name: "AbortError",
      code: "ABORT_ERR",
    });
  /** @param {string} key @param {unknown} [value] @param {{ signal?: AbortSignal }} [options] */
  function promised(key, value, { signal } = {}) {
    if (signal?.aborted) return RealPromise.reject(abortError(signal));
    const promise = new RealPromise((resolve, reject) => {
      const pending = new Pending(key, resolve, [value]);
      signal?.addEventListener("abort", () => (pending.close(), reject(abortError(signal))));
    });
    return signal ? promise.finally(() => {}) : promise;
  }
  /** @type {Record<string, (...values: any[]) => unknown>} */
  const promises = {
    setTimeout: (_, value, options) => promised("timer", value, options),
    setImmediate: (value, options) => promised("immediate", value, options),
    async *setInterval(_, value, { signal } = {}) {
      let [owed, wake] = [0, (/** @type {unknown} */ _) => {}];
      const interval = new Pending("timer", () => wake(owed++), [], true);
      signal?.addEventListener("abort", () => (interval.close(), wake(signal)));
      try {
        while (!signal?.aborted) {
          if (owed === 0) await new RealPromise((resolve) => (wake = resolve));
          for (; owed > 0; owed--) yield value;
        }
        throw abortError(signal);
      } finally {
        interval.close();
      }
    },
  };
  for (const name of ["setTimeout", "setImmediate"]) {
    Object.assign(timers[name], { [Symbol.for("nodejs.util.promisify.custom")]: promises[name] });
  }
  Object.assign(scope, timers);
  Object.assign(load("node:timers"), timers);
  Object.assign(Object.assign(load("node:timers/promises"), promises).scheduler, {
    wait: (/** @type {unknown} */ _, /** @type {any} */ options) => promised("timer", undefined, options),
    yield: () => promised("immediate"),
  });
}

/** The real operation starts when the schedule has it end. @param {any} fs @param {any} AsyncResource */
function installFiles(fs, AsyncResource) {
  /** @param {(done: (...results: unknown[]) => void) => void} start @param {Function} callback */
  function holdIo(start, callback) {
    const bound = AsyncResource.bind(callback);
    const steps = function* () {
      run.isWaiting = true;
      /** @type {unknown[]} */
      const results = yield* resultOf(new RealPromise((resolve) => start((...values) => resolve(values))));
      yield () => bound(...results);
    };
    hold("io", steps());
  }
  for (const name of Object.keys(fs).filter((name) => `${name}Sync` in fs)) {
    const real = fs[name];
    fs[name] = (/** @type {any[]} */ ...values) => {
      if (run.isWaiting || typeof values.at(-1) !== "function") return real(...values);
      holdIo((done) => real(...values.slice(0, -1), done), values.at(-1));
    };
  }
  for (const name of Object.keys(fs.promises).filter((name) => `${name}Sync` in fs)) {
    const real = fs.promises[name];
    fs.promises[name] = (/** @type {any[]} */ ...values) => {
      if (run.isWaiting) return real(...values);
      return new RealPromise((resolve, reject) => {
        /** @type {Parameters<typeof holdIo>[0]} */
        const start = (done) => {
          real(...values).then(
            (/** @type {unknown} */ it) => done(resolve, it),
            (/** @type {unknown} */ it) => done(reject, it),
          );
        };
        holdIo(start, (/** @type {Function} */ settle, /** @type {unknown} */ result) => settle(result));
      });
    };
  }
}

/** @param {any} process @param {(name: string) => any} load */
function installNodeHost(process, load) {
  installNodeTimers(load);
  installFiles(load("node:fs"), load("node:async_hooks").AsyncResource);
  // Node's own port delivers the message, once it is really sent.
  replace(
    MessagePort.prototype,
    "postMessage",
    (real) =>
      /** @this {MessagePort} */ function (/** @type {unknown} */ message, /** @type {unknown} */ options) {
        const data = structuredClone(message, transferOf(options));
        const send = function* (/** @type {MessagePort} */ port) {
          yield () => real.call(port, data);
          yield () => {};
        };
        hold("port message", send(this));
      },
  );
  /** @param {number[]} [since] */
  const hrtime = ([seconds, nanoseconds] = [0, 0]) => {
    const time = Math.round(readClock() * 1e6) - seconds * 1e9 - nanoseconds;
    return [Math.floor(time / 1e9), time % 1e9];
  };
  Object.assign(process, { hrtime: Object.assign(hrtime, { bigint: () => BigInt(Math.round(readClock() * 1e6)) }) });
  provide(process, { uptime: () => 1e-3 * readClock() });
  if (drawsForCrypto) {
    const { Buffer } = load("node:buffer");
    provide(load("node:crypto"), {
      randomUUID,
      randomBytes: (/** @type {number} */ size) => fillWithDraws(Buffer.alloc(size)),
      randomInt(/** @type {number[]} */ ...range) {
        const [least, end] = range.length > 1 ? range : [0, range[0]];
        return least + Math.floor(Math.random() * (end - least));
      },
    });
  }
  load("node:module").syncBuiltinESMExports();

  /** A module's exception reaches Node as a rejection, which the checker counts as uncaught. @type {unknown[]} */
  const thrownByModule = [];
  process.on("uncaughtExceptionMonitor", (/** @type {unknown} */ error, /** @type {string} */ origin) => {
    if (process.listenerCount("uncaughtException") > 0) return;
    if (origin === "uncaughtException" || thrownByModule.includes(error)) engine.print(`Uncaught ${summary(error)}`);
    else run.found.add("unhandled-rejection");
  });
  standing.beforeExit = () => just(() => process.emit("beforeExit", process.exitCode ?? 0));
  standing.script = function* () {
    const file = fileNamed(plan.entry);
    if (file.kind !== "module") return yield () => engine.runScript(file);
    yield startModule(
      file,
      () => {},
      (error) => {
        thrownByModule.push(error);
        process.nextTick(() => {
          throw error;
        });
      },
    );
  };
}
