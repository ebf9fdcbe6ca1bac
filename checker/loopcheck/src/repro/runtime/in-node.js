// The engine is Node. The program's files are unpacked into a temporary folder, where Node's own loader finds them.

/** Standard output gets the outcome's lines and nothing else. @param {any} process @param {(name: string) => any} load */
function captureOutput(process, load) {
  const [{ writeSync }, util, { Writable }] = ["node:fs", "node:util", "node:stream"].map(load);
  /** A turn that never ends would never flush a stream. @param {number} descriptor @param {string} text */
  function writeAll(descriptor, text) {
    for (let rest = new TextEncoder().encode(text); rest.length > 0;) {
      try {
        rest = rest.subarray(writeSync(descriptor, rest));
      } catch (error) {
        if (/** @type {any} */ (error).code !== "EAGAIN") return process.reallyExit(0);
      }
    }
  }
  let unfinished = "";
  /** @param {any} chunk @param {unknown[]} rest */
  function write(chunk, ...rest) {
    const text = typeof chunk === "string" ? chunk : new TextDecoder().decode(chunk);
    const lines = (unfinished + text).split("\n");
    unfinished = lines.pop() ?? "";
    writeAll(1, text);
    lines.forEach(notePrinted);
    for (const done of rest) if (typeof done === "function") process.nextTick(done);
    return true;
  }
  /** The checker shows an error without its stack. @template T @param {() => T} format */
  function withoutStacks(format) {
    const errors = /** @type {any} */ (Error.prototype);
    errors[util.inspect.custom] = function (/** @type {number} */ depth) {
      const own = Object.entries(this).filter(([name]) => name !== "name" && name !== "message");
      const head = depth === 2 ? summary(this) : `[${summary(this)}]`;
      return own.length > 0 ? `${head} ${util.inspect(Object.fromEntries(own))}` : head;
    };
    try {
      return format();
    } finally {
      delete errors[util.inspect.custom];
    }
  }
  const stdout = Object.assign(new Writable(), { write });
  const plain = new scope.console.Console({ stdout, colorMode: false, ignoreErrors: false });
  for (const name of Object.keys(plain)) {
    replace(
      console,
      name,
      () =>
        (/** @type {unknown[]} */ ...values) =>
          withoutStacks(() => plain[name](...values)),
    );
  }
  installConsole((values) => withoutStacks(() => util.format(...values)));
  process.stdout.write = process.stderr.write = write;
  return {
    print: (/** @type {string} */ line) => void write(`${line}\n`),
    tell: (/** @type {string} */ text) => writeAll(2, `${text}\n`),
    flush: () => unfinished && write("\n"),
  };
}

/** As much of a window as needs no document. @param {any} process */
function imitateWindow(process) {
  provide(scope, {
    ...listening,
    location: new URL(SITE),
    origin: SITE,
    window: scope,
    self: scope,
    top: scope,
    parent: scope,
  });
  provide(scope, { dispatchEvent: (/** @type {Event} */ event) => atOnce(fire(scope, event, { isTrusted: false })) });
  for (const type of ["error", "message", "load", "pageshow", "unhandledrejection", "rejectionhandled"]) {
    placeHandler(scope, `on${type}`);
  }
  for (const name of ["ErrorEvent", "PromiseRejectionEvent"]) {
    scope[name] ??= class extends Event {
      /** @param {string} type @param {EventInit} [init] */
      constructor(type, { bubbles, cancelable, composed, ...details } = {}) {
        super(type, { bubbles, cancelable, composed });
        Object.assign(this, details);
      }
    };
  }
  process.on("unhandledRejection", (/** @type {unknown} */ reason, /** @type {Promise<unknown>} */ promise) => {
    rejections.unhandled.set(promise, reason);
  });
  process.on("rejectionHandled", rejections.noteHandled);
  process.on("uncaughtException", (/** @type {unknown} */ error) => atOnce(report(error)));
  // Parts of Node itself look these up as globals, so they are hidden only from other callers.
  for (const name of plan.hidden) {
    const value = scope[name];
    const get = () => (/[( ]node:/.test(new Error().stack?.split("\n")[2] ?? "") ? value : undefined);
    const set = (/** @type {unknown} */ value) => provide(scope, { [name]: value });
    Object.defineProperty(scope, name, { configurable: true, get, set });
  }
}

/** What the checker has and Node 20 lacks, of the things that programs with races use. */
function fillGaps() {
  scope.Promise.withResolvers ??= function () {
    /** @type {Record<string, unknown>} */
    const parts = {};
    const promise = new this((/** @type {unknown} */ resolve, /** @type {unknown} */ reject) =>
      Object.assign(parts, { resolve, reject }),
    );
    return { promise, ...parts };
  };
  // Node 26 has an older one, which takes two more jobs if the callback returns a promise.
  scope.Promise.try = function (/** @type {Function} */ callback, /** @type {unknown[]} */ ...values) {
    try {
      return this.resolve(callback(...values));
    } catch (error) {
      return this.reject(error);
    }
  };
  scope.Array.fromAsync ??= async (/** @type {any} */ items, /** @type {Function | undefined} */ map) => {
    /** @type {unknown[]} */
    const all = [];
    for await (const item of items) all.push(map ? await map(item, all.length) : item);
    return all;
  };
}

async function startInNode() {
  const process = scope.process;
  const { createRequire, Module } = await import(`${"node"}:module`);
  const load = createRequire(process.execPath);
  const [fs, os, path, url, util, vm] = ["fs", "os", "path", "url", "util", "vm"].map(load);
  const { setImmediate } = scope;
  const { print, tell, flush } = captureOutput(process, load);

  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "loopcheck-"));
  fs.writeFileSync(path.join(folder, "package.json"), '{ "type": "commonjs" }');
  for (const { name, lines } of plan.files) fs.writeFileSync(path.join(folder, name), lines.join("\n"));
  process.chdir(folder);
  process.removeAllListeners("warning");
  /** @param {number} [status] */
  const leave = (status) => {
    process.chdir(os.tmpdir());
    fs.rmSync(folder, { recursive: true, force: true });
    if (status !== undefined) process.reallyExit(status);
  };

  engine = {
    later: setImmediate,
    tell,
    print,
    inspect: util.inspect,
    halt(text) {
      tell(text);
      leave(70);
    },
    runScript({ name, kind, lines }) {
      if (kind === "script") vm.runInThisContext(lines.join("\n"), { filename: name });
      else Module._load(path.join(folder, name), null, true);
    },
    urlOf: ({ name }) => url.pathToFileURL(path.join(folder, name)).href,
    finish() {
      if (plan.endless) process.removeAllListeners("exit");
      process.removeAllListeners("beforeExit");
      // A port that still listens would keep the process alive.
      /** @type {any} */ (realSetTimeout(() => process.removeAllListeners("exit").exit(), 100)).unref();
      isEndingByItself = true;
    },
  };
  let isEndingByItself = false;
  replace(process, "emit", (real) => (/** @type {string} */ name, /** @type {unknown[]} */ ...values) => {
    if (name !== "exit") return real.call(process, name, ...values);
    const end = () => (flush(), conclude(), leave());
    const result = real.call(process, name, ...values);
    // Microtasks that a listener queues still run, unless the process was told to exit.
    if (isEndingByItself && run.owed.length > 0) RealPromise.resolve().then(end);
    else end();
    return result;
  });

  fillGaps();
  installReadings();
  if (plan.host === "node") {
    installNodeHost(process, load);
    installNetwork();
  } else {
    imitateWindow(process);
    installWeb();
    installNetwork();
    standing.script = loading.aroundScript;
  }
  play(allTurns((line) => line.split("\n")));
}
