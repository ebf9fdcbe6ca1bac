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

/// Inheritance, fields, `super`, a getter and `instanceof`.
pub const CLASSES: &str = r#"class Shape {
  constructor(size) { this.size = size; }
  get twice() { return this.size * 2; }
  area() { return 1; }
}
class Box extends Shape {
  depth = 3;
  constructor(size) { super(size); this.height = size + 1; }
  area() { return super.area() + this.depth; }
}
class Crate extends Box {
  #lid = 1;
  area() { return this.#lid + this.height; }
}
let sum = 0;
for (let i = 0; i < 1500000; i++) {
  const shape = i % 3 === 0 ? new Shape(i) : i % 3 === 1 ? new Box(i) : new Crate(i);
  sum = (sum + shape.area() + shape.twice + (shape instanceof Box ? 1 : 0)) % 1000003;
}
console.log(sum);"#;

/// Short strings that are made, searched and used as keys, of an object and of a `Map`.
pub const STRINGS: &str = r#"const counts = {}, lengths = new Map();
let sum = 0;
for (let i = 0; i < 700000; i++) {
  const key = `key${i % 100}`;
  counts[key] = (counts[key] || 0) + 1;
  lengths.set(key, key.slice(1).length);
  sum += key.charCodeAt(3) + lengths.get(key) + (key.startsWith("key1") ? 1 : 0);
}
console.log(sum + counts.key7);"#;

/// Short-lived trees beside one that stays, which each collection must mark.
pub const TREES: &str = r#"const make = (depth) => depth === 0 ? { left: null, right: null } : { left: make(depth - 1), right: make(depth - 1) };
const count = (tree) => tree.left === null ? 1 : 1 + count(tree.left) + count(tree.right);
const kept = make(15);
let sum = 0;
for (let i = 0; i < 400; i++) sum += count(make(12));
console.log(sum + count(kept));"#;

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
