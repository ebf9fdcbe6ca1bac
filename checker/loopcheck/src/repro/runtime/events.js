// Events as a browser fires them. A script's `dispatchEvent` allows no checkpoint between listeners, so the listeners
// are remembered as they are added, and called from here one task at a time.

/** @typedef {{ type: string, callback?: any, capture: boolean, once?: boolean, native?: (event: Event) => void }} Listener */

/** One without a callback marks the place of the `on…` handler. @type {WeakMap<object, Set<Listener>>} */
const listeners = new WeakMap();
const { addEventListener: realListen, removeEventListener: realUnlisten } = EventTarget.prototype;
/** By their hosts. @type {WeakMap<object, ShadowRoot>} */
const shadowRoots = new WeakMap();
let listenersCalled = 0;
let isReportingError = false;

/** @param {object} target */
function listenersOf(target) {
  if (!listeners.has(target)) listeners.set(target, new Set());
  return /** @type {Set<Listener>} */ (listeners.get(target));
}

/** @param {object} target @param {Listener} listener */
function forget(target, listener) {
  listenersOf(target).delete(listener);
  if (listener.native && target instanceof EventTarget) {
    realUnlisten.call(target, listener.type, listener.native, { capture: listener.capture });
  }
}

/** @param {any} target @param {Listener} listener @param {any} event */
function invoke(target, listener, event) {
  const { callback, type } = listener;
  if (listener.once) forget(target, listener);
  if (callback) return typeof callback === "function" ? callback.call(target, event) : callback.handleEvent(event);
  const isReport = target === scope && type === "error";
  const values = isReport ? [event.message, event.filename, event.lineno, event.colno, event.error] : [event];
  if (target[`on${type}`].apply(target, values) === isReport) event.preventDefault();
}

/** Has the handler `name` take its place among the listeners when it is set. @param {object} owner @param {string} name */
function placeHandler(owner, name) {
  const [real, values, type] = [Object.getOwnPropertyDescriptor(owner, name), new WeakMap(), name.slice(2)];
  Object.defineProperty(owner, name, {
    configurable: true,
    get() {
      return real?.get ? real.get.call(this) : (values.get(this ?? scope) ?? null);
    },
    set(handler) {
      const target = this ?? scope;
      const place = [...listenersOf(target)].find((listener) => listener.type === type && !listener.callback);
      if (real?.set) real.set.call(target, handler);
      else values.set(target, handler);
      if (handler && !place) listenersOf(target).add({ type, capture: false });
      if (!handler && place) forget(target, place);
      if (type === "message" && target instanceof HeldPort) target.start();
    },
  });
}

/** @param {any} options */
function captures(options) {
  return Boolean(typeof options === "object" ? options?.capture : options);
}

/** @param {object} target @param {string} type @param {unknown} callback @param {unknown} options */
function findListener(target, type, callback, options) {
  const all = [...listenersOf(target)];
  return all.find((it) => it.type === `${type}` && it.callback === callback && it.capture === captures(options));
}

const listening = {
  /** @this {any} @param {string} type @param {any} callback @param {any} [options] */
  addEventListener(type, callback, options) {
    const target = this ?? scope;
    if (!callback || options?.signal?.aborted || findListener(target, type, callback, options)) return;
    /** @type {Listener} */
    const listener = { type: `${type}`, callback, capture: captures(options), once: options?.once };
    listener.native = (event) => guarded(() => invoke(target, listener, event));
    listenersOf(target).add(listener);
    const flags = { capture: listener.capture, passive: options?.passive };
    if (target instanceof EventTarget) realListen.call(target, listener.type, listener.native, flags);
    if (options?.signal) realListen.call(options.signal, "abort", () => forget(target, listener), { capture: true });
  },
  /** @this {any} @param {string} type @param {any} callback @param {any} [options] */
  removeEventListener(type, callback, options) {
    const listener = callback && findListener(this ?? scope, type, callback, options);
    if (listener) forget(this ?? scope, listener);
  },
};

/** @param {string} kind @param {string} type @param {Record<string, unknown>} details */
function makeEvent(kind, type, details = {}) {
  const { source, ...init } = details;
  const event = new (scope[kind] ?? Event)(type, init);
  for (const [name, value] of Object.entries(details)) {
    if (event[name] !== value) Object.defineProperty(event, name, { value });
  }
  return /** @type {Event} */ (event);
}

/** The slot that takes a node, in a shadow tree that is open or closed. @param {any} node */
function slotOf(node) {
  const slots = [...(shadowRoots.get(node.parentNode)?.querySelectorAll("slot") ?? [])];
  return slots.find((slot) => slot.assignedNodes().includes(node));
}

/** The next node outwards, as things are rendered. @param {any} node @returns {any} */
function outerNode(node) {
  return slotOf(node) ?? node.parentNode ?? (node.nodeType === 11 ? node.host : undefined);
}

/** The shadow roots around a node, innermost first. @param {any} node @returns {ShadowRoot[]} */
function rootsAround(node) {
  const root = node?.getRootNode?.();
  return root?.nodeType === 11 && root.host ? [root, ...rootsAround(root.host)] : [];
}

/** The roots that lie between a node and whoever looks at it. @param {any} node @param {any} viewer */
function boundaries(node, viewer) {
  return rootsAround(node).filter((root) => !rootsAround(viewer).includes(root));
}

/** What stands for a node where the viewer is. @param {any} node @param {any} viewer */
function retarget(node, viewer) {
  return boundaries(node, viewer).at(-1)?.host ?? node;
}

/** @param {any} target @param {any} related @param {Event} event */
function pathOf(target, related, event) {
  const path = [target];
  for (let node = target; (event.composed || node !== rootsAround(target)[0]) && (node = outerNode(node));) {
    if (node === retarget(target, node) && node === retarget(related, node)) break;
    path.push(node);
  }
  return scope.document && path.at(-1) === scope.document && event.type !== "load" ? [...path, scope] : path;
}

/**
 * @param {any} target @param {Event} real @param {Record<string, unknown>} shown What the listeners see instead.
 * @returns {Generator<Step, boolean, void>} Whether the default action follows.
 */
function* fire(target, real, shown = {}) {
  const related = shown.relatedTarget ?? Reflect.get(real, "relatedTarget");
  const path = pathOf(target, related, real);
  /** @param {unknown} node */
  const isShown = (node) => boundaries(node, own.currentTarget).every((root) => root.mode === "open");
  let isHalted = false;
  /** @type {Record<string | symbol, unknown>} */
  const own = {
    isTrusted: true,
    target,
    srcElement: target,
    defaultPrevented: false,
    cancelBubble: false,
    composedPath: () => (own.currentTarget ? path.filter(isShown) : []),
    preventDefault: () => void (own.defaultPrevented = real.cancelable),
    stopPropagation: () => void (own.cancelBubble = true),
    stopImmediatePropagation: () => void (own.cancelBubble = isHalted = true),
    ...shown,
  };
  const event = new Proxy(real, {
    get: (_, name) => (Object.hasOwn(own, name) ? own[name] : Reflect.get(real, name)),
    set: (_, name, value) => Reflect.set(own, name, value),
  });
  const passes = [
    ...path.toReversed(),
    ...(real.bubbles ? path : path.filter((node) => node === retarget(target, node))),
  ];
  for (const [index, node] of passes.entries()) {
    if (own.cancelBubble) break;
    const [capture, all] = [index < path.length, listenersOf(node)];
    const due = [...all].filter((listener) => listener.type === real.type && listener.capture === capture);
    // A handler that an attribute set was there before any script.
    const fromMarkup = capture || due.some((listener) => !listener.callback) ? [] : [{ type: real.type, capture }];
    const seen = retarget(target, node);
    Object.assign(own, { currentTarget: node, eventPhase: node === seen ? 2 : capture ? 1 : 3 });
    Object.assign(own, { target: shown.target ?? seen }, related && { relatedTarget: retarget(related, node) });
    for (const listener of /** @type {Listener[]} */ ([...fromMarkup, ...due])) {
      if (isHalted || (listener.callback ? !all.has(listener) : typeof node[`on${real.type}`] !== "function")) continue;
      listenersCalled++;
      yield* callBack(() => invoke(node, listener, event));
    }
  }
  Object.assign(own, { currentTarget: null, eventPhase: 0 });
  return !own.defaultPrevented;
}

/** Takes steps with no checkpoint between them. @template T @param {Generator<Step, T, void>} steps */
function atOnce(steps) {
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
    if (typeof step.value === "function") step.value();
  }
}

/** @param {unknown} error @returns {Steps} */
function* report(error) {
  const message = `Uncaught ${summary(error)}`;
  let isLogged = true;
  if (!isReportingError) {
    isReportingError = true;
    isLogged = yield* fire(scope, makeEvent("ErrorEvent", "error", { cancelable: true, error, message }));
    isReportingError = false;
  }
  if (!isLogged) return;
  engine.print(message);
  engine.tell(error instanceof Error && error.stack ? `Uncaught ${error.stack}` : message);
}

/** @param {() => unknown} callback */
function guarded(callback) {
  try {
    callback();
  } catch (error) {
    atOnce(report(error));
  }
}

/** By the standard an exception is reported after the callback's checkpoint. @param {() => unknown} callback @returns {Steps} */
function* callBack(callback) {
  if (plan.followsEngine) return yield () => guarded(callback);
  /** @type {unknown[]} */
  const thrown = [];
  yield () => {
    try {
      callback();
    } catch (error) {
      thrown.push(error);
    }
  };
  for (const error of thrown) yield* report(error);
}

/** What the engine has said of rejected promises, which the program hears only when the schedule says. */
const rejections = {
  /** @type {Map<Promise<unknown>, unknown>} */
  unhandled: new Map(),
  /** @type {Map<Promise<unknown>, unknown>} */
  announced: new Map(),
  /** @type {Promise<unknown>[]} */
  late: [],
  /** @param {Promise<unknown>} promise */
  noteHandled(promise) {
    if (!rejections.unhandled.delete(promise)) rejections.late.push(promise);
  },
};

/** An engine tells of rejections in a task of its own. */
function letEngineCatchUp() {
  return new RealPromise((resolve) => realSetTimeout(resolve, scope.document ? 30 : 0));
}

function installEvents() {
  provide(EventTarget.prototype, listening);
  replace(scope, "queueMicrotask", (real) => (/** @type {any} */ callback) => {
    real(typeof callback === "function" ? () => guarded(callback) : callback);
  });
  provide(scope, { reportError: (/** @type {unknown} */ error) => atOnce(report(error)) });

  standing["the check for unhandled rejections"] = function* () {
    while (given("Rejection")) {
      yield letEngineCatchUp();
      const [oldest] = rejections.unhandled;
      if (!oldest) return stray("no rejection is unhandled");
      const [promise, reason] = oldest;
      rejections.unhandled.delete(promise);
      rejections.announced.set(promise, reason);
      const event = makeEvent("PromiseRejectionEvent", "unhandledrejection", { cancelable: true, promise, reason });
      if (yield* fire(scope, event)) noteFinding("unhandled-rejection", `Unhandled rejection: ${summary(reason)}`);
      // One that a listener has handled gets no second event.
      yield letEngineCatchUp();
      rejections.late = rejections.late.filter((other) => other !== promise);
    }
  };
  standing["the rejectionhandled event"] = function* () {
    yield letEngineCatchUp();
    const promise = rejections.late.shift();
    if (!promise) return stray("no rejection was handled late");
    const reason = rejections.announced.get(promise);
    yield* fire(scope, makeEvent("PromiseRejectionEvent", "rejectionhandled", { promise, reason }));
  };
}
