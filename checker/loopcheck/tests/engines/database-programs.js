// Random programs over IndexedDB. Each has a database of its own name, and prints every event and every exception.

const PRELUDE = `const log = (...parts) => console.log(parts.map((it) => (typeof it === "object" ? JSON.stringify(it) : String(it))).join(" "));
function attempt(name, work) {
  try {
    return work();
  } catch (error) {
    log(name, "throws", error.name);
  }
}
function watch(name, make, then = () => {}, onError = () => {}) {
  const request = attempt(name, make);
  if (!request) return;
  request.onsuccess = () => {
    const { result } = request;
    if (result instanceof IDBCursor) log(name, "at", result.key, result.primaryKey, result.value);
    else log(name, result instanceof IDBDatabase ? result.version : result);
    then(result);
  };
  request.onerror = (event) => {
    log(name, "fails", request.error.name);
    onError(event);
  };
  return request;
}
function follow(name, transaction) {
  transaction.oncomplete = () => log(name, "complete");
  transaction.onabort = () => log(name, "abort", transaction.error?.name);
  return transaction;
}
function create(db) {
  const a = db.createObjectStore("a", { keyPath: "id", autoIncrement: true });
  const b = db.createObjectStore("b");
  a.createIndex("tags", "tags", { multiEntry: true });
  a.createIndex("code", "code", { unique: true });
  b.createIndex("tags", "tags");
  a.put({ id: 1, code: 1, tags: [1, 2] });
  a.put({ id: 2, code: "x", tags: [2, "x", 2] });
  b.put({ tags: 2 }, 1);
  b.put({ tags: 2 }, "x");
}
`;

const KEYS = ["1", "2", "3", "2.5", '"x"', "[1]", "new Date(1)"];
const DIRECTIONS = ['"next"', '"prev"', '"nextunique"', '"prevunique"'];

/** What all kinds of program are made of. */
function grammar(below) {
  const one = (...options) => options[below(options.length)];
  const pick = (...makers) => one(...makers)();
  const times = (count, make) => Array.from({ length: count }, make).join("\n");
  let names = 0;
  const name = (prefix) => `${prefix}${++names}`;

  const key = () => one(...KEYS);
  const range = () =>
    pick(
      key,
      () => "undefined",
      () => "undefined",
      () => `IDBKeyRange.${one("lower", "upper")}Bound(${key()}, ${one(true, false)})`,
      () => `IDBKeyRange.bound(${one(1, 2)}, ${key()}, ${one(true, false)}, ${one(true, false)})`,
    );
  const value = (store) =>
    `{ ${store === "a" && below(3) ? `id: ${key()}, ` : ""}code: ${one(key(), key(), "null")}, tags: ${one(key(), `[${key()}, ${key()}]`)} }`;

  /** One request of the transaction `tx`. `more` gives what its listener does. */
  function request(tx, stores, more) {
    const store = one(...stores);
    const handle = `${tx}.objectStore("${store}")`;
    const source = one(handle, `${handle}.index("tags")`);
    const write = (method) => `${handle}.${method}(${value(store)}${store === "b" ? `, ${key()}` : ""})`;
    const label = `"${name("r")}"`;
    if (below(5) === 0) {
      const change = one("", "", "cursor.delete()", `cursor.update({ ...cursor.value, code: ${key()} })`);
      const move = one(
        "continue()",
        "continue()",
        "advance(2)",
        `continue(${key()})`,
        `continuePrimaryKey(2, ${key()})`,
      );
      return `watch(${label}, () => ${source}.open${one("", "", "Key")}Cursor(${range()}, ${one(...DIRECTIONS)}), (cursor) => {
        if (!cursor) return;
        ${change && `watch("change", () => ${change});`}
        attempt("move", () => cursor.${move});
      });`;
    }
    const call = pick(
      () => write("put"),
      () => write("put"),
      () => write("add"),
      () => write("add"),
      () => `${handle}.${one(`delete(${range()})`, `delete(${key()})`, "clear()")}`,
      () => `${source}.${one("get", "getKey")}(${one(key(), range())})`,
      () => `${source}.${one("getAll", "getAllKeys")}(${range()}, ${one("undefined", 0, 1, 2)})`,
      () => `${source}.count(${range()})`,
    );
    return `watch(${label}, () => ${call}, () => { ${more()} }, (event) => { ${below(4) ? "event.preventDefault();" : ""} });`;
  }

  /** What is done with a transaction, at once or later. */
  function use(tx, stores, depth) {
    const more = () => (depth > 0 && below(2) ? use(tx, stores, depth - 1) : "");
    const ask = () => request(tx, stores, more);
    return pick(
      ask,
      ask,
      ask,
      ask,
      () => `Promise.resolve().then(() => { ${ask()} });`,
      () => `setTimeout(() => { ${one(ask(), `attempt("abort", () => ${tx}.abort());`)} });`,
      () => `${ask()} attempt("end", () => ${tx}.${one("abort", "commit")}());`,
    );
  }

  function transaction(db, body) {
    const [tx, stores] = [name("t"), one(["a"], ["a"], ["b"], ["a", "b"])];
    const mode = one("readonly", "readwrite", "readwrite");
    return `attempt("${tx}", () => {
      const ${tx} = follow("${tx}", ${db}.transaction(${JSON.stringify(stores)}, "${mode}"));
      ${body(tx, stores)}
    });`;
  }

  function opening(depth) {
    const label = name("o");
    const isDeletion = below(4) === 0;
    const call = isDeletion ? "deleteDatabase(NAME)" : `open(NAME, ${one("undefined", 1, 2, 3)})`;
    const write = () => transaction("db", (tx, stores) => request(tx, stores, () => ""));
    const onChange = one("db.close();", "db.close();", "setTimeout(() => db.close());", `${write()} db.close();`, "");
    const onOpen = pick(
      () => "",
      () => "db.close();",
      write,
      () => (depth > 0 ? opening(depth - 1) : ""),
    );
    const onUpgrade = one(
      "",
      "",
      "db.close();",
      "tx.abort();",
      'attempt("index", () => tx.objectStore("b").createIndex("u", "tags", { unique: true }));',
    );
    return `Object.assign(watch("${label}", () => indexedDB.${call}, (db) => {
        if (!db) return;
        db.onversionchange = (event) => { log("${label} versionchange", event.oldVersion, event.newVersion); ${onChange} };
        ${onOpen}
      }, (event) => event.preventDefault()), {
      onblocked: (event) => log("${label} blocked", event.oldVersion, event.newVersion),
      onupgradeneeded({ target: { result: db, transaction: tx }, oldVersion }) {
        log("${label} upgrade", oldVersion, db.version);
        follow("${label}", tx);
        if (oldVersion === 0) create(db);
        ${onUpgrade}
      },
    });`;
  }

  const opened = (body) => `const opening = indexedDB.open(NAME);
    opening.onupgradeneeded = () => create(opening.result);
    opening.onsuccess = () => {
      const db = opening.result;
      ${body}
    };`;
  const dump = `const last = db.transaction(["a", "b"], "readwrite");
    for (const store of ["a", "b"]) watch(store, () => last.objectStore(store).getAll());`;

  return {
    records: () =>
      opened(`const tx = follow("tx", db.transaction(["a", "b"], "readwrite"));
        ${times(6 + below(6), () => request("tx", ["a", "b"], () => ""))}
        ${dump}`),
    transactions: () =>
      opened(
        times(2 + below(2), () => transaction("db", (tx, stores) => times(below(3), () => use(tx, stores, 1)))) + dump,
      ),
    upgrades: () => times(2 + below(2), () => opening(1)),
  };
}

export const DATABASE_KINDS = Object.keys(grammar());

/** `name` must be new to the browser that runs it. */
export function randomDatabaseProgram(kind, below, name) {
  return `const NAME = ${JSON.stringify(name)};\n${PRELUDE}${grammar(below)[kind]()}\n`;
}
