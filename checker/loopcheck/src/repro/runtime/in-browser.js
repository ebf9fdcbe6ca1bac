// The engine is a browser. The page is built a node at a time, since a real parser cannot be told where to stop.

/** @param {Element} element */
function scriptKind(element) {
  const type = (element.getAttribute("type") ?? "").trim().toLowerCase();
  if (!(element instanceof HTMLScriptElement) || !(element.hasAttribute("src") || element.text)) return undefined;
  if (type === "module") return type;
  return /^$|(java|ecma|j|live)script/.test(type) && !element.noModule ? "script" : undefined;
}

/** @type {Element | null} */
let runningScript = null;

/** @param {Element} element @param {string | undefined} name @returns {Steps} */
function* execute(element, name) {
  if (!name) return void (yield* fire(element, new Event("error")));
  runningScript = fileNamed(name).kind === "module" ? null : element;
  yield* runInBrowser(name);
  runningScript = null;
  if (element.hasAttribute("src")) yield* fire(element, new Event("load"));
}

/** What follows a script's end tag. The element is inert, as all are that a `DOMParser` made. @param {Element} element @returns {Steps} */
function* prepare(element) {
  const [kind, src] = [scriptKind(element), element.getAttribute("src")];
  const index = plan.scripts.findIndex((it) =>
    src === null ? it.text === element.textContent : it.src === src.trim(),
  );
  if (!kind || index < 0 || !element.isConnected) return;
  const steps = execute(element, (src === null ? plan.scripts.splice(index, 1)[0] : plan.scripts[index]).file);
  const key = src === null ? "an inline module" : `the script ${src}`;
  if (kind === "script" && src === null) {
    yield* steps;
  } else if (element.hasAttribute("async")) {
    loading.awaited++;
    const arrive = function* () {
      yield* steps;
      loading.arrive();
    };
    hold(key, arrive());
  } else if (kind === "module" || element.hasAttribute("defer")) {
    loading.deferred.push([key, steps]);
  } else {
    yield* loading.spin(key);
    yield* steps;
  }
}

/** @param {string} markup @returns {Steps} */
function* parse(markup) {
  let elements = 1;
  /** @returns {Steps} */
  function* mayCut() {
    while (given("ElementsAtCut", elements) !== undefined) yield* loading.spin("more of the page");
  }
  /** @param {Node} from @param {Node} to @returns {Steps} */
  function* copyChildren(from, to) {
    for (const child of from.childNodes) {
      if (!(child instanceof Element)) {
        to.appendChild(document.importNode(child));
        continue;
      }
      yield* mayCut();
      const isWhole = child instanceof HTMLTemplateElement || child.localName === "script";
      const element = to.appendChild(document.importNode(child, isWhole));
      elements += 1 + (child instanceof HTMLTemplateElement ? child.content.querySelectorAll("*").length : 0);
      if (!isWhole) yield* copyChildren(child, element);
      if (child.localName !== "script") continue;
      yield () => {};
      yield* prepare(element);
      yield* loading.spin("more of the page");
    }
  }
  const parsed = new DOMParser().parseFromString(markup, "text/html").documentElement;
  const root = document.documentElement;
  root.replaceChildren();
  for (const attribute of parsed.attributes) root.setAttributeNode(/** @type {Attr} */ (attribute.cloneNode()));
  yield* copyChildren(parsed, root);
  yield* mayCut();
  yield* loading.stopParsing();
}

/** Keeps an event from the program. @param {string} type @param {(event: any) => void} [note] */
function intercept(type, note) {
  /** @param {Event} event */
  const listener = (event) => {
    if (!event.isTrusted || (run.isOver && !note) || (type === "error" && event.target !== window)) return;
    event.stopImmediatePropagation();
    event.preventDefault();
    note?.(event);
  };
  realListen.call(window, type, listener, true);
}

/** @param {unknown} value */
function isPlain(value) {
  return typeof value === "string"
    ? !value.includes("%")
    : value !== 0 && Object(value) !== value && typeof value !== "bigint";
}

/** A browser shows objects in its own way, so only lines of primitives are compared. */
function watchConsole() {
  let depth = 0;
  for (const name of [
    "log",
    "info",
    "debug",
    "warn",
    "error",
    "dirxml",
    "dir",
    "table",
    "count",
    "group",
    "groupCollapsed",
  ]) {
    replace(console, name, (real) => (/** @type {unknown[]} */ ...values) => {
      const [isGroup, isText] = [name.startsWith("group"), !["dir", "table", "count"].includes(name)];
      real(...values);
      if (!run.isOver && (!isGroup || values.length > 0)) {
        notePrinted(isText && depth === 0 && values.every(isPlain) ? values.map(String).join(" ") : undefined);
      }
      if (isGroup) depth++;
    });
  }
  replace(console, "groupEnd", (real) => () => ((depth = Math.max(depth - 1, 0)), real()));
  installConsole((values) =>
    values.map((value) => (Object(value) === value ? engine.inspect(value) : String(value))).join(" "),
  );
}

/** @param {string} type @param {string} text */
function insertScript(type, text) {
  const script = Object.assign(document.createElement("script"), { type, text });
  document.documentElement.append(script);
  script.remove();
}

function startInBrowser() {
  const { port1, port2 } = new MessageChannel();
  const { error: showError, info: showNote } = console;
  /** @type {(() => void)[]} */
  const tasks = [];
  port1.onmessage = () => tasks.shift()?.();
  /** @param {Bundled} file */
  const textOf = ({ name, kind, lines }) =>
    lines.join("\n") + (kind === "json" ? "" : `\n//# sourceURL=${encodeURI(name)}`);
  engine = {
    later(task) {
      tasks.push(task);
      port2.postMessage(null);
    },
    tell: (text) => (text.startsWith("loopcheck:") ? showNote : showError)(text),
    print: (line) => console.log(line),
    inspect(value) {
      try {
        return JSON.stringify(value) ?? String(value);
      } catch {
        return Object.prototype.toString.call(value);
      }
    },
    halt(text) {
      showError(text);
      const banner = Object.assign(document.createElement("pre"), { textContent: text });
      banner.style.cssText =
        "position:fixed;inset:0 0 auto;margin:0;padding:1em;white-space:pre-wrap;background:#b00;color:#fff";
      document.documentElement.append(banner);
    },
    runScript: (file) => insertScript("text/javascript", textOf(file)),
    urlOf: ({ name }) => `loopcheck/${name}`,
    finish: conclude,
  };
  /** @param {Bundled} file */
  const entry = (file) => [
    engine.urlOf(file),
    dataUrl(textOf(file), file.kind === "json" ? "application/json" : undefined),
  ];
  insertScript("importmap", JSON.stringify({ imports: Object.fromEntries(plan.files.map(entry)) }));

  intercept("error", (event) => atOnce(report(event.error)));
  intercept("unhandledrejection", (event) => rejections.unhandled.set(event.promise, event.reason));
  intercept("rejectionhandled", (event) => rejections.noteHandled(event.promise));
  for (const owner of [window, Document.prototype, HTMLElement.prototype]) {
    for (const name of Object.keys(owner)) if (name.startsWith("on")) placeHandler(owner, name);
  }
  Object.defineProperties(document, {
    readyState: { get: () => loading.readyState },
    currentScript: { get: () => runningScript },
  });
  // The checker starts with none, and a file's storage outlives the run.
  for (const name of ["localStorage", "sessionStorage"]) provide(scope, { [name]: emptyStorage() });
  watchConsole();
  installUser();
  installReadings();
  installWeb();
  installNetwork();
  const { markup } = plan;
  if (markup) loading.afterLoad = autofocus;
  standing.script = function* () {
    releaseUser();
    if (markup) return yield* parse(markup.join("\n"));
    document.head.replaceChildren();
    yield* loading.aroundScript();
    autofocus();
  };
  play(allTurns((line) => [line]));
}

/** Its items are its own properties, as a real one's seem to be. */
function emptyStorage() {
  const items = Object.create({
    getItem: (/** @type {string} */ name) => (Object.hasOwn(items, name) ? String(items[name]) : null),
    setItem: (/** @type {string} */ name, /** @type {unknown} */ value) => void (items[name] = String(value)),
    removeItem: (/** @type {string} */ name) => void delete items[name],
    clear: () => Object.keys(items).forEach((name) => delete items[name]),
    key: (/** @type {number} */ index) => Object.keys(items)[index] ?? null,
    get length() {
      return Object.keys(items).length;
    },
  });
  return /** @type {Storage} */ (items);
}
