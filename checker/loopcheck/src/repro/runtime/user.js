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

const user = {
  /** The events that the browser fires while it is made to act. @type {[EventTarget | null, Event][] | undefined} */
  overheard: undefined,
  /** @type {Element | undefined} */
  hovered: undefined,
  /** The field that was typed in, and its value before. @type {[any, string] | undefined} */
  edited: undefined,
};

function installUser() {
  for (const type of [
    "click",
    "input",
    "change",
    "submit",
    "reset",
    "invalid",
    "focus",
    "blur",
    "focusin",
    "focusout",
  ]) {
    /** @param {Event} event */
    const listener = (event) => {
      const isNavigation =
        type === "submit" || (type === "click" && /** @type {any} */ (event.target).closest?.("a[href]"));
      if (!user.overheard) return;
      event.stopImmediatePropagation();
      if (isNavigation) event.preventDefault();
      user.overheard.push([event.target, event]);
    };
    realListen.call(window, type, listener, true);
  }
  // Whoever watches the repro must not become a second user.
  const moves = ["pointer", "mouse"].flatMap((it) =>
    ["down", "up", "over", "out", "enter", "leave", "move"].map((end) => it + end),
  );
  for (const type of [...moves, "click", "keydown", "keyup", "scroll", "resize"]) intercept(type);
}

/** Has the browser act, and fires the events of that afterwards, with checkpoints. @param {() => void} action @returns {Steps} */
function* overhear(action, skipped = 0) {
  /** @type {[EventTarget | null, Event][]} */
  const events = (user.overheard = []);
  action();
  user.overheard = undefined;
  for (const [target, event] of events.slice(skipped)) yield* fire(target, event);
}

/** @returns {Steps} */
function* commitEdit() {
  const [field, before] = user.edited ?? [];
  user.edited = undefined;
  if (field && field.value !== before) yield* fire(field, new Event("change", { bubbles: true }));
}

/** @param {any} element @returns {Steps} */
function* moveFocus(element) {
  if (element === document.activeElement) return;
  yield* commitEdit();
  yield* overhear(() => (element ? element.focus() : /** @type {any} */ (document.activeElement)?.blur()));
}

/** @param {Element} target @param {string} type @param {Element} [relatedTarget] */
function point(target, type, relatedTarget) {
  const isPointer = type.startsWith("pointer") || type === "click";
  const details = { view: window, relatedTarget: relatedTarget ?? null, buttons: Number(type.endsWith("down")) };
  const count = { detail: Number(/^(click|mousedown|mouseup)$/.test(type)) };
  const pointer = isPointer ? { pointerId: 1, pointerType: "mouse", isPrimary: type !== "click" } : {};
  const flags = /(enter|leave)$/.test(type) ? {} : BUBBLING;
  return fire(
    target,
    makeEvent(isPointer ? "PointerEvent" : "MouseEvent", type, { ...details, ...count, ...pointer, ...flags }),
  );
}

/** Innermost first. @param {Element | null | undefined} element @returns {Element[]} */
function ancestry(element) {
  return element ? [element, ...ancestry(element.parentElement)] : [];
}

/** @param {Element} element @returns {Steps} */
function* press(element) {
  const old = user.hovered?.isConnected ? user.hovered : undefined;
  user.hovered = element;
  for (const device of old === element ? [] : ["pointer", "mouse"]) {
    if (old) yield* point(old, `${device}out`, element);
    for (const left of ancestry(old).filter((it) => !it.contains(element)))
      yield* point(left, `${device}leave`, element);
    yield* point(element, `${device}over`, old);
    const entered = ancestry(element).filter((it) => !old || !it.contains(old));
    for (const each of entered.reverse()) yield* point(each, `${device}enter`, old);
  }
  if (
    (yield* point(element, "pointerdown")) &&
    (element.closest(":disabled") || (yield* point(element, "mousedown")))
  ) {
    yield* moveFocus(
      element.closest("a[href], button, input, select, textarea, summary, [tabindex], [contenteditable]"),
    );
  }
}

/** @param {any} element @returns {Steps} */
function* click(element) {
  // Listeners see a box as it will be.
  const boxes = [...document.querySelectorAll("input")].map((box) => /** @type {const} */ ([box, box.checked]));
  const isCheckable = element.type === "checkbox" || element.type === "radio";
  if (isCheckable) element.checked = element.type === "radio" || !element.checked;
  const proceeds = yield* point(element, "click");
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
function* edit(element, text, typed = [...text].at(-1) ?? null) {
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
  } else {
    element.textContent = text;
  }
  yield* fire(element, makeEvent("InputEvent", "input", { ...typing, cancelable: false }));
}

/** A character is added at the end of a field, and null deletes one. @param {any} field @param {string | null} typed @returns {Steps} */
function* typeKey(field, typed) {
  const isDigit = field.type === "number" && /^\d?$/.test(typed ?? "");
  if (field.readOnly || !(isDigit || /^(text|textarea|search|email|url|tel|password)$/.test(field.type))) return;
  const characters = [...(field.value ?? "")];
  if (typed ? characters.length === field.maxLength : !characters.pop()) return;
  yield* edit(field, characters.join("") + (typed ?? ""), typed);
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
  const target = document.activeElement === document.body && element.isConnected ? element : document.activeElement;
  if ((yield* keyEvent(target, "keyup")) && clicks && target === element) yield* click(element);
}

/** A stroke that nobody listens to shares the task of the next. @param {Steps} steps @returns {Steps} */
function* stroke(steps) {
  const before = listenersCalled;
  yield* steps;
  if (listenersCalled > before) yield "user";
}

/** @param {Action} action @returns {Steps} */
function* act(action) {
  if (!("element" in action)) {
    yield "frame steps";
    const isScroll = action.kind === "scroll";
    return void (yield* fire(isScroll ? document : window, new Event(action.kind, { bubbles: isScroll })));
  }
  const isGlobal = action.kind === "keydown" && ["document", "window"].includes(action.element);
  /** @returns {any} */
  const locate = () => (isGlobal ? document.activeElement : document.querySelector(action.element));
  const first = locate();
  if (!first || first.closest("[inert]") || given("OutOfReach", 1)) return;
  yield* stroke(action.kind === "click" ? press(first) : moveFocus(first));
  const element = action.kind === "click" && first.isConnected ? first : locate();
  if (!element || given("OutOfReach")) return;
  if (action.kind === "click") {
    yield* point(element, "pointerup");
    if (element.closest("button:disabled, input:disabled, select:disabled, textarea:disabled")) return;
    yield* point(element, "mouseup");
    if (element === first) yield* click(element);
  } else if (!element.matches(":disabled")) {
    if (action.kind === "keydown") yield* type(element, action.text === "Space" ? " " : action.text);
    else if (!element.readOnly) yield* edit(element, action.text);
  }
}

function autofocus() {
  const focused = document.querySelector("[autofocus]");
  if (focused) hold("frame steps", moveFocus(focused));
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
