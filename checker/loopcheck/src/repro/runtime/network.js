// Requests never leave: `@respond`, the `@server` or the default answers them, when the schedule says.

/** @typedef {{ status: number, headers?: Headers, bytes: Promise<Uint8Array> | Uint8Array }} Answer */
/** @typedef {{ bytes: Uint8Array, signal?: AbortSignal | null, shown?: object, mayFail?: boolean, isLost?: boolean }} Arrived */
/** @typedef {{ url: URL, method: string, headers: Headers, bytes: Promise<Uint8Array> | Uint8Array }} Sent */

const { Request: RealRequest, Response: RealResponse } = globalThis;
/** The requests and responses that came over the network. @type {WeakMap<object, Arrived>} */
const arrived = new WeakMap();
/** @type {Record<number, string>} */
const STATUS_TEXTS = {
  200: "OK",
  201: "Created",
  202: "Accepted",
  204: "No Content",
  206: "Partial Content",
  301: "Moved Permanently",
  302: "Found",
  304: "Not Modified",
  400: "Bad Request",
  401: "Unauthorized",
  403: "Forbidden",
  404: "Not Found",
  405: "Method Not Allowed",
  408: "Request Timeout",
  409: "Conflict",
  410: "Gone",
  412: "Precondition Failed",
  422: "Unprocessable Entity",
  429: "Too Many Requests",
  500: "Internal Server Error",
  501: "Not Implemented",
  502: "Bad Gateway",
  503: "Service Unavailable",
  504: "Gateway Timeout",
};
/** @type {Record<string, (bytes: Uint8Array) => unknown>} */
const FORMATS = {
  text: (bytes) => new TextDecoder().decode(bytes),
  json: (bytes) => JSON.parse(new TextDecoder().decode(bytes)),
  arrayBuffer: (bytes) => bytes.slice().buffer,
  bytes: (bytes) => bytes.slice(),
};
const realRead = { request: RealRequest.prototype.arrayBuffer, response: RealResponse.prototype.arrayBuffer };
/** The server's default export. @type {any} */
let server;

function isInBrowser() {
  return plan.host === "browser" && run.turn.side === "program";
}

/** @param {Request | Response} owner */
function bytesOf(owner) {
  const read = owner instanceof RealRequest ? realRead.request : realRead.response;
  return read.call(owner).then((buffer) => new Uint8Array(buffer));
}

/** Waits for the engine's own work, which the program cannot see. @template T @param {Promise<T> | T} work @returns {Generator<Step, T, void>} */
function* resultOf(work) {
  /** @type {any} */
  let result;
  yield RealPromise.resolve(work).then((value) => (result = value));
  return result;
}

/** @param {URL} url */
function scripted(url) {
  return plan.responses.filter(({ path }) => new URL(path, SITE).pathname === url.pathname);
}

/** @param {URL} url @returns {Answer | undefined} */
function chooseAnswer(url) {
  const answers = scripted(url).map(({ answer }) => answer);
  if (answers.length === 0) answers.push([200, JSON.stringify({ url: url.pathname })]);
  const answer = answers[given("Answer") ?? 0];
  return answer ? { status: answer[0], bytes: new TextEncoder().encode(answer[1]) } : undefined;
}

/** @param {Sent} sent @param {(answer?: Answer) => void} reply @returns {() => void} What an abort does. */
function askServer({ url, method, headers, bytes }, reply) {
  const controller = new AbortController();
  let [isAbandoned, isWatched, isAnswered] = [false, false, false];
  const abortLater = () =>
    hold(
      "a client's abort",
      just(() => controller.abort()),
      "server",
    );
  /** @param {unknown} [response] */
  const answer = (response) => {
    isAnswered = true;
    if (isAbandoned) return;
    if (!(response instanceof RealResponse) || response.status === 0 || response.bodyUsed) return reply();
    reply({ status: response.status, headers: response.headers, bytes: bytesOf(response) });
  };
  /** @returns {Steps} */
  function* arrive() {
    if (isAbandoned && given("RequestIsLost")) return;
    const body = yield* resultOf(bytes);
    const request = new RealRequest(url, { method, headers, body: body.length > 0 ? /** @type {any} */ (body) : null });
    arrived.set(request, { bytes: body });
    const get = () => {
      if (!isWatched && isAbandoned) given("AbortIsLate") ? abortLater() : controller.abort();
      isWatched = true;
      return controller.signal;
    };
    Object.defineProperty(request, "signal", { get });
    yield () => {
      let result;
      try {
        result = RealPromise.resolve(server.fetch(request));
      } catch (error) {
        result = RealPromise.reject(error);
      }
      result.then(answer, () => answer());
    };
  }
  hold("request", arrive(), "server");
  return () => {
    isAbandoned = !isAnswered;
    if (isAbandoned && isWatched) abortLater();
  };
}

/** @param {any} input */
function absolute(input) {
  const isRelative = isInBrowser() && !(input instanceof RealRequest) && URL.canParse(input, SITE);
  return isRelative ? new URL(input, SITE) : input;
}

/** @param {any} input @param {RequestInit} [init] @returns {Promise<Response>} */
function heldFetch(input, init) {
  return new RealPromise((resolve, reject) => {
    const [request, side, inBrowser] = [new RealRequest(absolute(input), init), run.turn.side, isInBrowser()];
    const signal = init?.signal ?? request.signal;
    signal.throwIfAborted();
    /** @type {Held | undefined} */
    let awaited;
    let hangUp = () => {};

    /** @param {Sent} sent @param {number} redirects */
    function send(sent, redirects) {
      sent.url.hash = "";
      const isServed = plan.server && side === "program" && /^http/.test(sent.url.protocol);
      /** @param {() => Answer | undefined} answer */
      const expect = (answer) => void (awaited = hold("response", receive(sent, redirects, answer), side));
      if (isServed && scripted(sent.url).length === 0) hangUp = askServer(sent, (answer) => expect(() => answer));
      else expect(() => chooseAnswer(sent.url));
    }

    /** @param {Sent} sent @param {number} redirects @param {() => Answer | undefined} choose @returns {Steps} */
    function* receive(sent, redirects, choose) {
      const answer = choose();
      const isRedirect = [301, 302, 303, 307, 308].includes(answer?.status ?? 0);
      const isForeign = inBrowser && /^http/.test(sent.url.protocol) && sent.url.origin !== SITE;
      const isBarred = (isRedirect && request.redirect === "error") || (isForeign && request.mode === "same-origin");
      if (!answer || isBarred || redirects > 20) {
        return yield () => reject(new TypeError(inBrowser ? "Failed to fetch" : "fetch failed"));
      }
      const { status } = answer;
      const headers = new Headers(answer.headers);
      const next = isRedirect && request.redirect === "follow" && headers.get("location");
      if (next) {
        const becomesGet = (status <= 302 && sent.method === "POST") || (status === 303 && sent.method !== "HEAD");
        const changes = becomesGet ? { method: "GET", bytes: new Uint8Array() } : {};
        return send({ ...sent, ...changes, url: new URL(next, sent.url) }, redirects + 1);
      }
      if (!headers.has("content-type")) headers.set("content-type", "application/json");
      const bytes = yield* resultOf(answer.bytes);
      const isOpaque =
        (isForeign && request.mode === "no-cors") || (isRedirect && request.redirect === "manual" && inBrowser);
      const isEmpty = isOpaque || sent.method === "HEAD" || [204, 205, 304].includes(status);
      const options = isOpaque ? {} : { status, statusText: STATUS_TEXTS[status], headers };
      const response = new RealResponse(isEmpty ? null : /** @type {any} */ (bytes), options);
      const shown = isOpaque
        ? { type: isRedirect ? "opaqueredirect" : "opaque", status: 0, ok: false }
        : { type: isForeign ? "cors" : "basic", url: sent.url.href, redirected: redirects > 0 };
      const mayFail = scripted(sent.url).some(({ answer }) => !answer);
      yield () => resolve(markArrived(response, { bytes, signal, shown, mayFail }));
    }

    const { method, headers } = request;
    send({ url: new URL(request.url), method, headers, bytes: bytesOf(request) }, 0);
    const abort = () => {
      drop(awaited);
      hangUp();
      reject(signal.reason);
    };
    realListen.call(signal, "abort", abort, { capture: true });
  });
}

/** @template {object} T @param {T} owner @param {Arrived} facts */
function markArrived(owner, facts) {
  arrived.set(owner, facts);
  for (const [name, value] of Object.entries(facts.shown ?? {})) Object.defineProperty(owner, name, { value });
  return owner;
}

/** @param {any} owner @param {string} format @param {() => Promise<unknown>} real */
function readBody(owner, format, real) {
  const facts = arrived.get(owner);
  const isImmediate = owner.bodyUsed || owner.body === null || owner.body?.locked;
  if (run.isWaiting || isImmediate || !(facts || isInBrowser())) return real.call(owner);
  const { signal } = facts ?? {};
  const wasAborted = signal?.aborted;
  if (wasAborted && (plan.followsEngine || !isInBrowser())) return RealPromise.reject(signal?.reason);
  return new RealPromise((resolve, reject) => {
    const settlement = real.call(owner).then(
      (value) => () => resolve(value),
      (error) => () => reject(error),
    );
    const loss = new TypeError(isInBrowser() ? "Failed to fetch" : "terminated");
    const isLost = () => facts?.mayFail && (facts.isLost ??= Boolean(given("BodyFails")));
    /** @returns {Steps} */
    function* inTask() {
      const settle = yield* resultOf(settlement);
      if (signal?.aborted && (wasAborted || !given("BodyOutrunsAbort"))) yield () => reject(signal.reason);
      else yield isLost() ? () => reject(loss) : settle;
    }
    if (isInBrowser() || given("BodyTakesTask") || !facts) return void hold("body", inTask());
    if (!FORMATS[format]) return stray(`\`${format}()\` cannot be made to take only microtasks`);
    // Outside a browser, what has arrived is read in two microtasks.
    const fails = isLost();
    const read = RealPromise.resolve().then(() => {
      if (fails) throw loss;
      return FORMATS[format](facts.bytes);
    });
    read.then(resolve, reject);
  });
}

function installNetwork() {
  for (const { prototype } of [RealRequest, RealResponse, Blob]) {
    for (const format of [...Object.keys(FORMATS), "blob", "formData"].filter((name) => name in prototype)) {
      replace(
        prototype,
        format,
        (real) =>
          /** @this {object} */ function () {
            return readBody(this, format, real);
          },
      );
    }
    if (!("clone" in prototype)) continue;
    replace(
      prototype,
      "clone",
      (real) =>
        /** @this {object} */ function () {
          const facts = arrived.get(this);
          return facts ? markArrived(real.call(this), facts) : real.call(this);
        },
    );
  }
  provide(scope, {
    fetch: heldFetch,
    Request: new Proxy(RealRequest, {
      construct: (_, [input, init], target) => Reflect.construct(RealRequest, [absolute(input), init], target),
    }),
  });
  replace(AbortSignal, "timeout", () => () => {
    const controller = new AbortController();
    const message = isInBrowser() ? "signal timed out" : "The operation was aborted due to timeout";
    hold(
      "timer",
      just(() => controller.abort(new DOMException(message, "TimeoutError"))),
    );
    return controller.signal;
  });
  if (plan.host === "browser") {
    const sendBeacon = (/** @type {string} */ url, /** @type {any} */ body) => {
      heldFetch(url, { method: "POST", body }).catch(() => {});
      return true;
    };
    provide((scope.navigator ??= {}), { sendBeacon });
  }
  if (scope.XMLHttpRequest) provide(XMLHttpRequest.prototype, { send: () => stray("it sent an XMLHttpRequest") });
  if (plan.server) {
    const start = function* () {
      yield startModule(fileNamed(plan.server), (exports) => (server = exports.default), reportError);
    };
    hold("script", start(), "server");
  }
}
