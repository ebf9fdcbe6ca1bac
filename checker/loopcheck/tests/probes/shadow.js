function hosting(markup, inner, options = {}) {
  const root = html(markup).attachShadow({ mode: "open", ...options });
  root.innerHTML = inner;
  return root;
}

probe("attaching", () => {
  const root = hosting("<div></div>", "<p>a</p>");
  const again = [root.host, document.createElement("input")].map((it) => attempt(() => it.attachShadow({ mode: "open" })));
  const misuse = [() => root.cloneNode(), () => root.append(root.host), () => root.firstChild.append(body)].map(attempt);
  return [root.mode, root.nodeType, root.innerHTML, body.innerHTML, root instanceof DocumentFragment, ...again, ...misuse];
});
probe("closed", () => {
  const root = hosting("<div>a</div>", "<slot></slot>", { mode: "closed" });
  return [root.host.shadowRoot, root.host.firstChild.assignedSlot, root.firstChild.assignedNodes().length];
});
probe("roots", () => {
  const inner = hosting("<div></div>", "<p id=inner></p>").firstChild;
  const found = [document.getElementById("inner"), window.inner, inner.getRootNode().getElementById("inner")];
  return [inner.isConnected, body.contains(inner), name(inner.getRootNode({ composed: true })), ...found.map(name)];
});
probe("selectors", () => {
  const root = hosting("<div class=on></div>", "<p><b></b></p>");
  const selectors = [":host > p", ":host(.on) b", ":host(.off) b", "div b", "body p", ":host"];
  return [...selectors.map((it) => root.querySelectorAll(it).length), name(root.querySelector("b").closest("div"))];
});
probe("assigning", () => {
  const root = hosting("<div>t<i id=a slot=x></i><i id=b></i><!--c--></div>", "<slot name=x>f</slot><slot></slot><slot name=y>g</slot>");
  return [...root.children].map((it) => `${it.assignedNodes().map(name)}/${it.assignedNodes({ flatten: true }).map(name)}`);
});
probe("manual", () => {
  const root = hosting("<div><i id=a></i><i id=b></i></div>", "<slot></slot><slot></slot>", { slotAssignment: "manual" });
  const [first, second] = root.children;
  first.assign(b, a);
  const before = first.assignedElements().map(name);
  second.assign(a);
  return [before, first.assignedElements().map(name), a.assignedSlot === second].join(" ");
});
probe("slotchange", async () => {
  const root = hosting("<div><i></i></div>", "<slot id=one></slot><slot id=two name=x></slot>");
  const [{ host }, heard, rounds] = [root, [], []];
  await 0;
  root.addEventListener("slotchange", (event) => heard.push(event.target.id));
  for (const change of [
    () => (host.firstChild.slot = "x"),
    () => host.append("text"),
    () => (root.lastChild.name = "y"),
    () => root.lastChild.append("fallback"),
    () => host.lastChild.remove(),
  ]) {
    change();
    await 0;
    rounds.push(heard.splice(0).sort().join("+"));
  }
  return rounds;
});
probe("callbacks", () => {
  const heard = [];
  const inner = hosting("<div></div>", "<x-inner></x-inner>").firstChild;
  customElements.define("x-inner", class extends HTMLElement {
    connectedCallback() { heard.push("in"); }
    disconnectedCallback() { heard.push("out"); }
  });
  body.append(body.firstChild);
  html("");
  return [heard, inner.isConnected];
});
probe("cloning", () => hosting("<div></div>", "<p>a</p>", { clonable: true }).host.cloneNode().shadowRoot.innerHTML);
probe("focus", () => {
  const root = hosting("<div id=host></div>", "<input id=a><input id=b>");
  const heard = [];
  for (const it of [root.host, root]) it.addEventListener("focusin", (event) => heard.push(`${name(it)}>${event.target.id}`));
  root.firstChild.focus();
  root.lastChild.focus();
  const seen = [name(document.activeElement), name(root.activeElement), root.host.matches(":focus"), body.matches(":focus-within")];
  root.host.blur();
  return [...heard, ...seen, root.activeElement];
});
probe("delegating", () => {
  const root = hosting("<div></div>", "<p></p><input id=a><input id=b>", { delegatesFocus: true });
  root.host.focus();
  return name(root.activeElement);
});
probe("hiding", () => {
  const root = hosting(
    "<div><i slot=none></i><i class=a></i><i></i></div>",
    "<style>::slotted(.a), .b { display: none }</style><slot><u></u></slot><p class=b></p><p class=c></p><p part=d></p>",
  );
  body.insertAdjacentHTML("beforeend", "<style>.c, div::part(d) { display: none }</style>");
  return [...root.host.children, ...root.querySelectorAll("u, p")].map((it) => +it.checkVisibility());
});
probe("host rules", () => {
  const root = hosting("<span class=a></span>", "<style>:host { display: flex; opacity: 0 !important } span { float: left }</style>");
  const style = getComputedStyle(root.host);
  const before = [style.display, style.float];
  body.insertAdjacentHTML("beforeend", "<style>* { display: block } .a { opacity: 1 !important }</style>");
  return [...before, style.display, style.opacity];
});
probe("adopted", () => {
  const [root, sheet] = [hosting("<div></div>", "<p></p>"), new CSSStyleSheet()];
  const display = () => getComputedStyle(root.firstChild).display;
  sheet.replaceSync("p { display: none } b { color: red }");
  root.adoptedStyleSheets = [sheet];
  const seen = [display(), sheet.cssRules.length];
  sheet.insertRule("p { display: grid }", 2);
  seen.push(display());
  root.adoptedStyleSheets.pop();
  seen.push(display());
  root.adoptedStyleSheets.push(sheet);
  return [...seen, display(), Array.isArray(root.adoptedStyleSheets), attempt(() => (root.adoptedStyleSheets = [{}]))];
});

for (let round = 0; round < 30; round++)
  probe(`random events ${round}`, () => {
    const [nodes, heard] = [[html("<div id=n0></div>")], []];
    while (nodes.length < 14) {
      const holder = pick(nodes);
      if (holder.localName === "div" && below(2)) nodes.push(attempt(() => holder.attachShadow({ mode: pick(["open", "closed"]) })));
      else nodes.push(holder.appendChild(Object.assign(document.createElement(pick(["div", "div", "slot"])), { id: `n${nodes.length}` })));
      if (typeof nodes.at(-1) === "string") nodes.pop();
    }
    const note = (event) => heard.push([event.currentTarget, event.target, event.relatedTarget, ...event.composedPath()].map(name), event.eventPhase);
    for (const node of nodes) for (const captures of [true, false]) node.addEventListener("x", note, captures);
    for (let count = 0; count < 12; count++) {
      const [target, related] = [pick(nodes), pick([null, ...nodes])];
      const event = new FocusEvent("x", { bubbles: below(2), composed: below(3), relatedTarget: related === target ? null : related });
      target.dispatchEvent(event);
    }
    return `${heard.length} ${digest(heard.join())}`;
  });
