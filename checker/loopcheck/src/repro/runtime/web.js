// A browser's timers, frames, idle periods and messages, none of which comes by itself.

const SITE = "http://localhost";

/** @param {any} options */
function transferOf(options) {
  return { transfer: Array.isArray(options) ? options : (options?.transfer ?? []) };
}

class HeldPort extends EventTarget {
  /** @type {HeldPort | undefined} */
  #other;
  /** What came before it was started. @type {Held[] | undefined} */
  #backlog = [];

  static pair() {
    const [port1, port2] = [new HeldPort(), new HeldPort()];
    [port1.#other, port2.#other] = [port2, port1];
    return { port1, port2 };
  }

  /** @param {unknown} message @param {unknown} [options] */
  postMessage(message, options) {
    const [data, port] = [structuredClone(message, transferOf(options)), this.#other];
    if (!port) return;
    const item = hold(port.#backlog ? "unstarted" : "port message", deliver(port, { data }));
    port.#backlog?.push(item);
  }

  start() {
    for (const item of this.#backlog ?? []) item.key = "port message";
    this.#backlog = undefined;
  }

  close() {
    if (this.#other) this.#other = this.#other.#other = undefined;
  }
}

/** @param {object} target @param {Record<string, unknown>} details @returns {Steps} */
function* deliver(target, details) {
  yield* fire(target, makeEvent("MessageEvent", "message", details));
}

function installWebTimers() {
  /** @type {Map<number, Held>} */
  const timers = new Map();
  /** Each loop counts for itself. */
  const ids = { program: 0, server: 0 };
  /** @param {unknown} id */
  const slot = (id) => Number(id) * (run.turn.side === "server" ? -1 : 1);
  /** @param {boolean} repeats */
  const set =
    (repeats) =>
    (/** @type {any} */ callback, /** @type {unknown} */ _, /** @type {unknown[]} */ ...values) => {
      const [id, age] = [++ids[run.turn.side], ++run.age];
      const arm = () => void timers.set(slot(id), hold("timer", steps(), run.turn.side, age));
      /** @returns {Steps} */
      function* steps() {
        yield* callBack(() => callback.apply(scope, values));
        if (repeats && timers.has(slot(id))) arm();
      }
      arm();
      return id;
    };
  /** @param {unknown} id */
  const clear = (id) => {
    drop(timers.get(slot(id)));
    timers.delete(slot(id));
  };
  provide(scope, { setTimeout: set(false), setInterval: set(true), clearTimeout: clear, clearInterval: clear });
}

function installFrames() {
  /** @type {Map<number, FrameRequestCallback>} */
  const callbacks = new Map();
  let [ids, time] = [0, 0];
  provide(scope, {
    requestAnimationFrame: (/** @type {FrameRequestCallback} */ callback) => (callbacks.set(++ids, callback), ids),
    cancelAnimationFrame: (/** @type {number} */ id) => void callbacks.delete(Number(id)),
  });
  standing.frame = function* () {
    for (const item of heldAs("frame steps")) yield* release(item);
    time = given("FrameTime") ?? time + 16;
    for (const [id, callback] of [...callbacks]) {
      if (callbacks.delete(id)) yield* callBack(() => callback(time));
    }
  };
}

function installIdleCallbacks() {
  /** @type {Map<number, Held[]>} */
  const requests = new Map();
  /** @param {number} id */
  const cancelIdleCallback = (id) => requests.get(Number(id))?.forEach(drop);
  /** @param {IdleRequestCallback} callback @param {IdleRequestOptions} [options] */
  function requestIdleCallback(callback, options) {
    const id = requests.size + 1;
    /** @param {boolean} didTimeout @returns {Steps} */
    function* steps(didTimeout) {
      cancelIdleCallback(id);
      const timeRemaining = () => (didTimeout ? 0 : (given("IdleTime") ?? 0));
      yield* callBack(() => callback({ didTimeout, timeRemaining }));
    }
    requests.set(id, [
      hold("idle", steps(false)),
      ...(Number(options?.timeout) >= 1 ? [hold("timer", steps(true))] : []),
    ]);
    return id;
  }
  provide(scope, { requestIdleCallback, cancelIdleCallback });
}

function installWeb() {
  installEvents();
  installWebTimers();
  installFrames();
  installIdleCallbacks();
  placeHandler(HeldPort.prototype, "onmessage");
  provide(scope, {
    MessagePort: HeldPort,
    MessageChannel: class MessageChannel {
      constructor() {
        Object.assign(this, HeldPort.pair());
      }
    },
    /** @param {unknown} message @param {any} [options] @param {unknown} [transfer] */
    postMessage(message, options, transfer) {
      const target = (typeof options === "string" ? options : options?.targetOrigin) ?? "/";
      const data = structuredClone(message, transferOf(transfer ?? options));
      // A file's origin is not the one that the checker gives the page, and both stand for it.
      if (!["*", "/", location.origin].includes(target) && new URL(target).origin !== SITE) return;
      hold("window message", deliver(scope, { data, source: scope, origin: location.origin }));
    },
    alert() {},
    confirm: () => !given("Dialog"),
    prompt: (/** @type {unknown} */ _, text = "") => [`${text}`, null, "text"][given("Dialog") ?? 0],
  });
}

/** @param {string | undefined} name @returns {Steps} */
function* runInBrowser(name) {
  const file = fileNamed(name);
  if (file.kind === "module") yield startModule(file, () => {}, reportError);
  else yield () => guarded(() => engine.runScript(file));
}

/** From the last tag to the `load` event. */
const loading = {
  /** @type {DocumentReadyState} */
  readyState: "loading",
  /** How many scripts `load` waits for, and the page itself. */
  awaited: 1,
  /** @type {[key: string, steps: Steps][]} */
  deferred: [],
  afterLoad() {},

  /** @param {string} key @returns {Steps} */
  *spin(key) {
    if (given("Spins")) yield key;
  },

  /** @param {DocumentReadyState} state @returns {Steps} */
  *become(state) {
    loading.readyState = state;
    if (scope.document) yield* fire(document, new Event("readystatechange"));
  },

  /** @returns {Steps} */
  *stopParsing() {
    yield* loading.become("interactive");
    yield* loading.runDeferred();
  },

  /** @returns {Steps} */
  *runDeferred() {
    for (const [key, steps] of loading.deferred) {
      yield* loading.spin(key);
      yield* steps;
    }
    const announce = function* () {
      yield* fire(scope.document ?? scope, new Event("DOMContentLoaded", { bubbles: true }));
    };
    hold("the DOMContentLoaded event", announce());
    loading.arrive();
  },

  arrive() {
    if (--loading.awaited === 0) hold("the end of loading", loading.load());
  },

  /** @returns {Steps} */
  *load() {
    yield "the load event";
    yield* loading.become("complete");
    const shown = { target: scope.document ?? scope };
    yield* fire(scope, new Event("load"), shown);
    yield* fire(scope, makeEvent("PageTransitionEvent", "pageshow", { bubbles: true, cancelable: true }), shown);
    loading.afterLoad();
  },

  /** A plain script is the last thing in an empty page. @returns {Steps} */
  *aroundScript() {
    if (fileNamed(plan.entry).kind === "module") loading.readyState = "interactive";
    hold("the end of the page", loading.stopParsing());
    hold("the end of the deferred scripts", loading.runDeferred());
    yield* runInBrowser(plan.entry);
  },
};
