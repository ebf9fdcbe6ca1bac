//! The longer programs of the benchmarks.

/// A million microtasks, and then ten million rounds of a loop.
pub const CHAIN: &str = r#"const N = 1000000;

const state = { x: 1, sum: 0 };

function next(x) {
  return (x * 75 + 74) % 65537;
}

function step() {
  state.x = next(state.x);
  state.sum = (state.sum + state.x) % 1000003;
}

function link(left) {
  if (left === 0) {
    finish();
  } else {
    step();
    Promise.resolve(left - 1).then(link);
  }
}

async function finish() {
  for (let i = N >> 1; i < N; i++) {
    await null;
    step();
  }
  for (let i = 0; i < 10 * N; i++) step();
  console.log(state.sum);
}

link(N >> 1);"#;

/// Literals, instances, methods, captured variables and array methods, all short-lived.
pub const OBJECTS: &str = r#"const N = 1000000;

class Point {
  constructor(x, y) {
    this.x = x;
    this.y = y;
  }
  plus(other) {
    return new Point(this.x + other.x, this.y + other.y);
  }
}

function counter(start) {
  let count = start;
  return { next: () => ++count, peek: () => count };
}

function main() {
  let total = 0, position = new Point(0, 0), batch = [];
  for (let i = 0; i < N; i++) {
    const item = { id: i, size: i % 7, tags: [i, i + 1], owner: { level: i % 3 } };
    const { size, owner } = item;
    position = position.plus(new Point(size, owner.level));
    const ticks = counter(size);
    ticks.next();
    total = (total + ticks.peek() + item.tags[1]) % 1000003;
    batch.push(item);
    if (batch.length === 100) {
      for (const id of batch.filter((it) => it.size > 3).map((it) => it.id)) total += id % 2;
      batch = [];
    }
  }
  return total + position.x + position.y;
}

console.log(main());"#;

/// Six requests race, and each reads one row of a large table.
pub const TABLE: &str = r#"const table = Array.from({length: 50000}, (_, i) => ({id: i}));
let n = 0;
await Promise.all(Array.from({length: 6}, (_, i) => fetch('/' + i).then(() => { n += table[i].id; console.log(i) })));"#;

/// Three components each wait for a request, beside `ROWS` rows that never change.
pub const REACT: &str = r#"import React from "react";
import { createRoot } from "react-dom/client";
const h = React.createElement;
const Rows = React.memo(() => h("ul", null, Array.from({ length: ROWS }, (_, i) => h("li", { key: i, className: "row" }, h("span", null, "row " + i)))));
function Cell({ id }) {
  const [text, setText] = React.useState("loading");
  React.useEffect(() => { fetch("/" + id).then(() => setText("done")); }, []);
  return h("p", null, text);
}
const root = document.body.appendChild(document.createElement("div"));
createRoot(root).render(h("div", null, h(Rows), [0, 1, 2].map((id) => h(Cell, { key: id, id }))));"#;
