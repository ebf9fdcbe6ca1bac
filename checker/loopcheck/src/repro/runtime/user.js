// The `@user` actions, as the events that a real click or key gives, in the checker's tasks.

const BUBBLING = { bubbles: true, cancelable: true, composed: true };
/** @type {Record<string, number>} */
const KEY_CODES = {
  Backspace: 8,
  Tab: 9,
  Enter: 13,
  Escape: 27,
  " ": 32,
  PageUp: 33,
  PageDown: 34,
  End: 35,
  Home: 36,
  ArrowLeft: 37,
  ArrowUp: 38,
  ArrowRight: 39,
  ArrowDown: 40,
  Delete: 46,
};

/** An event, with its target and its related target as they are inside their shadow trees. @typedef {[unknown, Event, unknown]} Overheard */

const user = {
  /** The events that the browser fires while it is made to act. @type {Overheard[] | undefined} */
  overheard: undefined,
  /** @type {Element | undefined} */
  hovered: undefined,
  /** The field that was typed in, and its value before. @type {[any, string] | undefined} */
  edited: undefined,
  isBlurred: false,
  isHidden: false,
  isOffline: false,
};

/** Keeps from the program what the browser fires in this tree while it is made to act. @param {EventTarget} top */
function overhearIn(top) {
  for (const type of "click input change submit reset invalid focus blur focusin focusout".split(" ")) {
    /** @param {any} event */
    const listener = (event) => {
      if (!user.overheard) return;
      const [target] = event.composedPath();
      // It will come to the closed shadow root, which sees further.
      if (shadowRoots.get(target)?.mode === "closed" && shadowRoots.get(target)?.contains(focused())) return;
      event.stopImmediatePropagation();
      if (type === "submit" || (type === "click" && target.closest?.("a[href]"))) event.preventDefault();
      user.overheard.push([target, event, event.relatedTarget]);
    };
    realListen.call(top, type, listener, true);
  }
}

/** The element that has the focus, in whatever tree. @param {any} tree @returns {any} */
function focused(tree = document) {
  const inner = shadowRoots.get(tree.activeElement);
  return inner?.activeElement ? focused(inner) : tree.activeElement;
}

/** The first match in a tree, or else in the open shadow trees inside it. @param {any} tree @param {string} selector */
function findIn(tree, selector) {
  const trees = tree ? [tree] : [];
  for (const each of trees) {
    const found = each.querySelector(selector);
    if (found) return found;
    trees.push(...[...each.querySelectorAll("*")].flatMap((element) => element.shadowRoot ?? []));
  }
}

/** @param {string} selectors @returns {any} */
function locate(selectors) {
  if (["document", "window"].includes(selectors)) return focused();
  const [first, ...inner] = selectors.split(">>>");
  return inner.reduce((host, selector) => findIn(host?.shadowRoot, selector), findIn(document, first));
}

function installUser() {
  overhearIn(window);
  replace(Element.prototype, "attachShadow", (real) => {
    /** @this {Element} @param {ShadowRootInit} options */
    return function (options) {
      const root = real.call(this, options);
      shadowRoots.set(this, root);
      overhearIn(root);
      return root;
    };
  });
  const conditions = {
    hidden: () => user.isHidden,
    visibilityState: () => (user.isHidden ? "hidden" : "visible"),
    hasFocus: () => () => !user.isBlurred,
  };
  for (const [name, get] of Object.entries(conditions))
    Object.defineProperty(document, name, { get, configurable: true });
  Object.defineProperty(navigator, "onLine", { get: () => !user.isOffline, configurable: true });
  // Whoever watches the repro must not become a second user.
  const moves = ["pointer", "mouse"].flatMap((it) =>
    ["down", "up", "over", "out", "enter", "leave", "move"].map((end) => it + end),
  );
  for (const type of [...moves, "click", "keydown", "keyup", "scroll", "resize"]) intercept(type);
}

/** Has the browser act, and fires the events of that afterwards, with checkpoints. @param {() => void} action @returns {Steps} */
function* overhear(action, skipped = 0) {
  /** @type {Overheard[]} */
  const events = (user.overheard = []);
  action();
  user.overheard = undefined;
  for (const [target, event, relatedTarget] of events.slice(skipped)) yield* fire(target, event, { relatedTarget });
}

/** @returns {Steps} */
function* commitEdit() {
  const [field, before] = user.edited ?? [];
  user.edited = undefined;
  if (field && field.value !== before) yield* fire(field, new Event("change", { bubbles: true }));
}

/** @param {any} element @returns {Steps} */
function* moveFocus(element) {
  if (element === focused()) return;
  yield* commitEdit();
  yield* overhear(() => (element ? element.focus() : focused()?.blur()));
}

/** @param {Element} target @param {string} type @param {Element} [relatedTarget] */
function point(target, type, relatedTarget, clicks = 1) {
  const isPointer = type.startsWith("pointer") || type === "click";
  const details = { view: window, relatedTarget: relatedTarget ?? null, buttons: Number(type.endsWith("down")) };
  const count = { detail: /^(click|dblclick|mousedown|mouseup)$/.test(type) ? clicks : 0 };
  const pointer = isPointer ? { pointerId: 1, pointerType: "mouse", isPrimary: type !== "click" } : {};
  const flags = /(enter|leave)$/.test(type) ? {} : BUBBLING;
  return fire(
    target,
    makeEvent(isPointer ? "PointerEvent" : "MouseEvent", type, { ...details, ...count, ...pointer, ...flags }),
  );
}

/** Innermost first. @param {Element | null | undefined} element @returns {Element[]} */
function ancestry(element) {
  return element ? [...(element.nodeType === 1 ? [element] : []), ...ancestry(outerNode(element))] : [];
}

/** @param {Element} element @returns {Steps} */
function* press(element, clicks = 1) {
  const old = user.hovered?.isConnected ? user.hovered : undefined;
  user.hovered = element;
  for (const device of old === element ? [] : ["pointer", "mouse"]) {
    if (old) yield* point(old, `${device}out`, element);
    for (const left of ancestry(old).filter((it) => !ancestry(element).includes(it)))
      yield* point(left, `${device}leave`, element);
    yield* point(element, `${device}over`, old);
    const entered = ancestry(element).filter((it) => !ancestry(old).includes(it));
    for (const each of entered.reverse()) yield* point(each, `${device}enter`, old);
  }
  if (
    (yield* point(element, "pointerdown")) &&
    (element.closest(":disabled") || (yield* point(element, "mousedown", undefined, clicks)))
  ) {
    const focusable = "a[href], button, input, select, textarea, summary, [tabindex], [contenteditable]";
    yield* moveFocus(ancestry(element).find((it) => it.matches(focusable) || shadowRoots.get(it)?.delegatesFocus));
  }
}

/** @param {any} element @returns {Steps} */
function* click(element, clicks = 1) {
  // Listeners see a box as it will be.
  const boxes = [...element.getRootNode().querySelectorAll("input")].map(
    (box) => /** @type {const} */ ([box, box.checked]),
  );
  const isCheckable = element.type === "checkbox" || element.type === "radio";
  if (isCheckable) element.checked = element.type === "radio" || !element.checked;
  const proceeds = yield* point(element, "click", undefined, clicks);
  const changed = isCheckable && boxes.some(([box, was]) => box === element && box.checked !== was);
  if (!isCheckable) return void (proceeds && (yield* overhear(() => element.click?.(), 1)));
  if (proceeds) return void (changed && (yield* announceChange(element)));
  for (const [box, was] of boxes) if (box.name === element.name) box.checked = was;
}

/** @param {Element} element @returns {Steps} */
function* announceChange(element) {
  yield* fire(element, new Event("input", { bubbles: true, composed: true }));
  yield* fire(element, new Event("change", { bubbles: true }));
}

/** @param {any} element @param {string} text @param {string | null} typed Null for a deletion. @returns {Steps} */
function* edit(element, text, typed = [...text].at(-1) ?? null, afterCaret = 0) {
  if (element instanceof HTMLSelectElement) {
    const options = [...element.options];
    element.selectedIndex =
      (options.find((it) => it.value === text) ?? options.find((it) => it.label === text))?.index ?? -1;
    return yield* announceChange(element);
  }
  if (/^(range|color|date|datetime-local|month|time|week)$/.test(element.type)) {
    element.value = text;
    return yield* announceChange(element);
  }
  const typing = {
    ...BUBBLING,
    data: typed === "\n" ? null : typed,
    inputType: typed === "\n" ? "insertLineBreak" : typed ? "insertText" : "deleteContentBackward",
  };
  if (!(yield* fire(element, makeEvent("InputEvent", "beforeinput", typing)))) return;
  if ("value" in element) {
    user.edited ??= [element, element.value];
    // A framework may watch the element's own property, which typing does not set.
    const kept = element.maxLength >= 0 ? [...text].slice(0, element.maxLength).join("") : text;
    Reflect.set(Object.getPrototypeOf(element), "value", kept, element);
    if (afterCaret > 0) element.setSelectionRange(kept.length - afterCaret, kept.length - afterCaret);
  } else {
    element.textContent = text;
  }
  yield* fire(element, makeEvent("InputEvent", "input", { ...typing, cancelable: false }));
}

/** A character takes the place of the selection, and null deletes. @param {any} field @param {string | null} typed @returns {Steps} */
function* typeKey(field, typed) {
  const isDigit = field.type === "number" && /^\d?$/.test(typed ?? "");
  if (field.readOnly || !(isDigit || /^(text|textarea|search|email|url|tel|password)$/.test(field.type))) return;
  const { value, selectionStart, selectionEnd } = field;
  const isResting = selectionEnd === null || (selectionEnd === 0 && value === field.defaultValue);
  const [start, end] = isResting ? [value.length, value.length] : [selectionStart, selectionEnd];
  const [before, after] = [[...value.slice(0, start)], value.slice(end)];
  if (typed ? before.length + [...after].length === field.maxLength : start === end && !before.pop()) return;
  yield* edit(field, before.join("") + (typed ?? "") + after, typed, after.length);
}

/** @param {any} element @param {string} key @returns {Steps} */
function* type(element, key) {
  const [upper, isCharacter] = [key.toUpperCase(), [...key].length === 1];
  const code = /^[A-Z]$/.test(upper) ? `Key${upper}` : /^\d$/.test(key) ? `Digit${key}` : key === " " ? "Space" : key;
  /** @param {unknown} target @param {string} name */
  const keyEvent = (target, name) => {
    const typed = name === "keypress" && isCharacter ? key.codePointAt(0) : undefined;
    const keyCode = typed ?? KEY_CODES[key] ?? (isCharacter ? upper.charCodeAt(0) : 0);
    return fire(
      target,
      makeEvent("KeyboardEvent", name, { ...BUBBLING, view: window, key, code, keyCode, which: keyCode }),
    );
  };
  const isButton = /^(button|submit|reset|image)$/.test(element.type) || element.localName === "summary";
  let clicks = false;
  const down = function* () {
    if (!(yield* keyEvent(element, "keydown"))) return;
    if (key === "Backspace") return yield* typeKey(element, null);
    if (!(isCharacter || key === "Enter") || !(yield* keyEvent(element, "keypress"))) return;
    clicks = key === " " && (isButton || /^(checkbox|radio)$/.test(element.type));
    if (key !== "Enter") return yield* typeKey(element, key);
    if (element.localName === "textarea") return yield* typeKey(element, "\n");
    if (isButton || element.localName === "a") return yield* click(element);
    if (element.localName !== "input") return;
    yield* commitEdit();
    const submitter = [...(element.form?.elements ?? [])].find((it) => it.type === "submit");
    if (submitter) yield* submitter.disabled ? just() : click(submitter);
    else yield* overhear(() => element.form?.requestSubmit());
  };
  yield* stroke(down());
  const target = focused() === document.body && element.isConnected ? element : focused();
  if ((yield* keyEvent(target, "keyup")) && clicks && target === element) yield* click(element);
}

/** A stroke that nobody listens to shares the task of the next. @param {Steps} steps @returns {Steps} */
function* stroke(steps) {
  const before = listenersCalled;
  yield* steps;
  if (listenersCalled > before) yield "user";
}

/** The window loses the focus, or gets it back. @param {boolean} isBlurred @returns {Steps} */
function* turnAway(isBlurred) {
  if (user.isBlurred === isBlurred) return;
  user.isBlurred = isBlurred;
  const element = focused() === document.body ? null : focused();
  if (isBlurred) yield* commitEdit();
  else yield* fire(window, new Event("focus"));
  for (const type of !element ? [] : isBlurred ? ["blur", "focusout"] : ["focus", "focusin"])
    yield* fire(element, new FocusEvent(type, { bubbles: /(in|out)$/.test(type), composed: true, view: window }));
  if (isBlurred) yield* fire(window, new Event("blur"));
}

/** @param {boolean} isHidden @returns {Steps} */
function* setHidden(isHidden) {
  if (isHidden) yield* stroke(turnAway(true));
  const hasChanged = user.isHidden !== isHidden;
  user.isHidden = isHidden;
  if (hasChanged) yield* fire(document, new Event("visibilitychange", { bubbles: true }));
  if (!isHidden) yield* turnAway(false);
}

/** An action without an element. @param {string} kind @returns {Steps} */
function* changeSurroundings(kind) {
  if (kind === "blur") return yield* turnAway(true);
  if (kind === "hide" || kind === "show") return yield* setHidden(kind === "hide");
  if (kind === "scroll" || kind === "resize") yield "frame steps";
  else if (user.isOffline === (kind === "offline")) return;
  else user.isOffline = kind === "offline";
  yield* fire(kind === "scroll" ? document : window, new Event(kind, { bubbles: kind === "scroll" }));
}

/** @param {any} pressed @param {string} selectors @param {number} clicks @returns {Steps} */
function* releaseButton(pressed, selectors, clicks) {
  const element = pressed.isConnected ? pressed : locate(selectors);
  if (!element || given("OutOfReach")) return;
  yield* point(element, "pointerup");
  if (element.closest("button:disabled, input:disabled, select:disabled, textarea:disabled")) return;
  yield* point(element, "mouseup", undefined, clicks);
  if (element === pressed) yield* click(element, clicks);
  if (element === pressed && clicks === 2) yield* point(element, "dblclick", undefined, clicks);
}

/** @param {Action} action @returns {Steps} */
function* act(action) {
  const isAway = user.isBlurred && ("element" in action || action.kind === "scroll" || action.kind === "resize");
  if (isAway) yield* stroke(setHidden(false));
  if (!("element" in action)) return yield* changeSurroundings(action.kind);
  const reach = (stage = 2) => {
    const found = locate(action.element);
    return ancestry(found).some((it) => it.hasAttribute("inert")) || given("OutOfReach", stage) ? undefined : found;
  };
  const first = reach(isAway ? 2 : 1);
  if (!first) return;
  if (action.kind === "click" || action.kind === "dblclick") {
    yield* stroke(press(first));
    if (action.kind === "click") return yield* releaseButton(first, action.element, 1);
    yield* stroke(releaseButton(first, action.element, 1));
    const second = reach();
    if (second) yield* stroke(press(second, 2));
    return void (second && (yield* releaseButton(second, action.element, 2)));
  }
  yield* stroke(moveFocus(first));
  const element = locate(action.element);
  if (!element || given("OutOfReach") || element.matches(":disabled")) return;
  if (!("text" in action)) return void (element.matches(":focus") && (yield* moveFocus(null)));
  if (action.kind === "input") return void (element.readOnly || (yield* edit(element, action.text)));
  const keys = action.kind === "type" ? [...action.text] : [action.text === "Space" ? " " : action.text];
  for (const [index, key] of keys.entries()) {
    if (index > 0) yield "user";
    yield* type(index > 0 ? focused() : element, key);
  }
}

function autofocus() {
  const asking = findIn(document, "[autofocus]");
  if (asking) hold("frame steps", moveFocus(asking));
}

/** The schedule says when each action comes, which may be before the page has loaded. */
function releaseUser() {
  const actions = function* () {
    for (const [index, action] of plan.user.entries()) {
      if (index > 0) yield "user";
      yield* act(action);
    }
  };
  hold("user", actions());
}
