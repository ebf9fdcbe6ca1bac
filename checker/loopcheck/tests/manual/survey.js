// Runs inside loopcheck, and lists what a program finds on its host. `apis.rs` makes docs/apis.md of the answer.

const OF_EVERY_FUNCTION = ["prototype", "length", "name"];

const isObject = (value) => Object(value) === value;

/** What the global object inherits, such as `addEventListener`, is a global too. */
function keysOf(holder) {
  const keys = Object.getOwnPropertyNames(holder);
  if (holder !== globalThis) return keys;
  for (let parent = holder; (parent = Object.getPrototypeOf(parent)) !== Object.prototype;) {
    keys.push(...Object.getOwnPropertyNames(parent));
  }
  return keys;
}

/**
 * A member that is refused is among an object's keys, as in a real host, but a feature test finds it absent. The test
 * has to spell its name out: a loop over the keys would be told that all of them are there.
 */
function membersOf(holder) {
  const isRoutine = (name) =>
    name === "constructor" || (typeof holder === "function" && OF_EVERY_FUNCTION.includes(name));
  const names = keysOf(holder).filter((name) => !isRoutine(name) && !/^(_|\d+$)/.test(name));
  const tests = names.map((name) => `if (${JSON.stringify(name)} in holder) there.add(${JSON.stringify(name)});`);
  const there = new Set();
  new Function("holder", "there", tests.join("\n"))(holder, there);
  return { there: [...there], refused: names.filter((name) => !there.has(name)) };
}

/** The JSON of `{ path: { there, refused } }` for the roots, and for what lies up to two steps below them. */
export function survey(roots, known = []) {
  const found = {};
  const seen = new Set([...known, ...Object.values(roots)]);
  const waiting = Object.entries(roots).map(([path, holder]) => [path, holder, 0]);
  for (const [path, holder, depth] of waiting) {
    found[path] = membersOf(holder);
    if (typeof holder === "function" && isObject(holder.prototype)) {
      found[`${path}.prototype`] = membersOf(holder.prototype);
    }
    // A prototype's getters need an instance.
    if (depth === 2 || path.endsWith(".prototype")) continue;
    for (const name of found[path].there) {
      const member = holder[name];
      if (!isObject(member) || Array.isArray(member) || seen.has(member)) continue;
      seen.add(member);
      waiting.push([holder === globalThis ? name : `${path}.${name}`, member, depth + 1]);
    }
  }
  return JSON.stringify(found);
}

export const surveyGlobals = () => survey({ globalThis, TypedArray: Object.getPrototypeOf(Uint8Array) });

/** Node's modules, with the classes that they hand out and do not export. What is also a global is left to that list. */
export async function surveyModules(modules, context) {
  const file = await modules["fs/promises"].open("/tmp/file", "w");
  await file.close();
  const instances = {
    "fs.FileHandle": file,
    "test.TestContext": context,
    "test.MockTracker": context.mock,
    "timers.Immediate": setImmediate(() => {}),
    "timers.Timeout": setTimeout(() => {}),
  };
  const prototypes = Object.entries(instances).map(([name, it]) => [`${name}.prototype`, Object.getPrototypeOf(it)]);
  const globals = membersOf(globalThis).there.map((name) => globalThis[name]);
  return survey({ ...modules, ...Object.fromEntries(prototypes) }, globals);
}
