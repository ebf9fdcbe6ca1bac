// Random programs over CSS transitions and animations, and over the observers of layout. Each changes a small page in a few
// steps, with waits between them, and prints what it hears.

const ELEMENTS = ["outer", "inner", "other"];

const TRANSITIONS = [
  "opacity 40ms",
  "opacity 40ms, width 90ms",
  "all 40ms",
  "all 40ms 30ms",
  "opacity 60ms -20ms",
  "width 0s 40ms",
  "transform 40ms, visibility 40ms",
  "height 40ms, background-color var(--time)",
  "opacity 40, width 40ms",
  "none",
];
const ANIMATIONS = ["turn 40ms", "turn 40ms 2", "turn 40ms 40ms", "turn 0s", "turn 40ms paused", "missing 40ms"];
const LOOKS = [
  "opacity: 0",
  "opacity: 1",
  "opacity: .5; width: 30px",
  "width: auto",
  "width: 50%",
  "height: 0",
  "transform: scale(2)",
  "background: red",
  "visibility: hidden",
  "display: none",
];
const EVENTS = ["transition", "animation"].flatMap((kind) =>
  ["start", "end", "end", "cancel", kind === "transition" ? "run" : "iteration"].map((name) => kind + name),
);
const WAITS = [
  "await frame();",
  "await frame(); await frame();",
  "await sleep(0);",
  "await sleep(25);",
  "await sleep(120);",
];

const PRELUDE = `const log = console.log;
const frame = () => new Promise(requestAnimationFrame);
const sleep = (delay) => new Promise((resolve) => setTimeout(resolve, delay));
`;

function page(rules, setUp, steps) {
  const tree = "<div id=outer><div id=inner>a</div></div><div id=other>b</div>";
  return `${PRELUDE}document.body.innerHTML = "<style>${rules.join(" ")}</style>${tree}";
const [outer, inner, other] = document.querySelectorAll("div");
${setUp.join("\n")}
(async () => {
  ${steps.join("\n  ")}
})();
`;
}

function tools(below) {
  const pick = (list) => list[below(list.length)];
  return {
    pick,
    some: (least, most, make) => Array.from({ length: least + below(most - least + 1) }, (_, at) => make(at)),
  };
}

function motions(below) {
  const { pick, some } = tools(below);
  // A value that is inherited from a transition is refused.
  const [moving, still] = below(2) ? ["outer", "inner"] : ["inner", "outer"];
  const element = () => pick([moving, moving, moving, "other", still]);
  const rules = [
    ":root { --time: 50ms } div { width: 10px; height: 20px } @keyframes turn { to { rotate: 1turn } }",
    `#${moving} { transition: ${pick(TRANSITIONS)} } #other { transition: ${pick(TRANSITIONS)} }`,
    `.a { ${pick(LOOKS.slice(0, 3))} } .b { ${pick(LOOKS)} } .c { animation: ${pick(ANIMATIONS)} }`,
  ];
  const listeners = [...new Set(["transitionend", ...some(1, 3, () => pick(EVENTS))])].map(
    (name) => `addEventListener("${name}", (it) => log(it.type, it.target.id, it.propertyName ?? it.animationName));`,
  );
  const toggle = () => `${element()}.classList.toggle("${pick(["a", "a", "b", "c"])}");`;
  const changes = [
    toggle,
    toggle,
    toggle,
    () => `${toggle()} ${toggle()}`,
    () => `${toggle()} ${element()}.offsetHeight; ${toggle()}`,
    () => `${toggle()} getComputedStyle(${element()}).display; ${toggle()}`,
    () => `${element()}.style.cssText = "${pick(LOOKS)}";`,
    () => `${element()}.hidden ^= true;`,
    () => pick(["outer.remove();", "document.body.append(outer);", "document.body.prepend(other);"]),
  ];
  const start = pick(["void outer.offsetHeight;", "void outer.offsetHeight;", WAITS[1], WAITS[0], ""]);
  const steps = some(1, 2, (at) => `${pick(WAITS)} log("step ${at}"); ${pick(changes)()}`);
  return page(rules, listeners, [start, pick(changes.slice(0, 6))(), ...steps]);
}

function observers(below) {
  const { pick, some } = tools(below);
  const element = () => pick(ELEMENTS);
  const rules = [
    `#other { width: 50px; height: 20px } #outer { ${pick(["", "height: 3000px", "padding: 4px", "display: flex"])} }`,
    ".a { width: 80px !important } .b { height: 2000px } .c { display: none !important }",
  ];
  const changes = [
    () => `${element()}.classList.toggle("${pick(["a", "b", "c"])}");`,
    () => `${element()}.classList.toggle("c");`,
    () => `${element()}.append(Object.assign(document.createElement("p"), { textContent: "more" }));`,
    () => `${element()}.remove();`,
    () => `${element()}.scrollIntoView();`,
    () => `${pick(["sizes", "views"])}.${pick(["observe", "unobserve"])}(${element()});`,
    () => `${pick(["sizes", "views"])}.disconnect();`,
  ];
  const setUp = [
    "let calls = 0;",
    "addEventListener('error', (event) => (log(event.message), event.preventDefault()));",
    `const sizes = new ResizeObserver((entries) => {
  log("sizes", entries.map(({ target, contentRect }) => target.id + (contentRect.height > 0)).join());
  queueMicrotask(() => log("microtask"));
  if (++calls === 1) { ${below(2) ? pick(changes)() : ""} }
});`,
    `const views = new IntersectionObserver((entries) => {
  log("views", entries.map(({ target, isIntersecting }) => target.id + isIntersecting).join());
}, { threshold: ${pick(["0", "0", "0.5", "[0, 1]"])} });`,
    ...some(1, 2, () => `${pick(["sizes", "views"])}.observe(${element()});`),
  ];
  return page(
    rules,
    setUp,
    some(1, 2, (at) => `${pick(WAITS)} log("step ${at}"); ${pick(changes)()}`),
  );
}

export const RENDERING = { "transitions and animations": motions, "observers of layout": observers };
