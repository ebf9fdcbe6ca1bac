// What each probe starts with. `NAME.txt` holds what Chromium 156 prints for this text followed by `NAME.js`.
const { body } = document;
const html = (markup) => ((body.innerHTML = markup), body.firstChild);
const name = (it) => (it === window ? "window" : it && (it.id || it.data || (it.host ? "#shadow" : it.nodeName)));

function attempt(steps) {
  try {
    return steps();
  } catch (error) {
    return error.name;
  }
}

let last = Promise.resolve();
function probe(title, steps) {
  last = last.then(async () => console.log(`${title}: ${await attempt(steps)}`));
}

let seed = 1;
const below = (count) => (seed = (seed * 48271) % 2147483647) % count;
const pick = (list) => list[below(list.length)];
const digest = (text) => [...text].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 1000003, 0);
const descendants = (node) => [node, ...[...node.childNodes].flatMap(descendants)];
