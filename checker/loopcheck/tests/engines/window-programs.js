// Random pages that race with their frames, or with themselves in another tab.
//
// As in `programs.js`, BODY is a callback's body, ID a number that is used nowhere else, and each other word in capitals stands for
// one of its phrases. `record` notes a line. In a tab, `tab` is its number.

const PHRASES = {
  KEY: ["'a'", "'a'", "'b'"],
  VALUE: ["tab", "tab", "'same'"],
  STORE: ["localStorage", "localStorage", "sessionStorage"],
  OPTIONS: ["{}", "{}", "{ mode: 'shared' }", "{ ifAvailable: true }", "{ steal: true }"],
  TARGET: ["'*'", "'*'", "'/'", "'http://example.com'"],
  PAGE: ["src='frame.html'", "src='frame.html'", 'srcdoc="INLINE"', "sandbox='allow-scripts' srcdoc=\"FOREIGN\""],
};

const SOON = ["setTimeout(() => { BODY });", "queueMicrotask(() => { BODY });"];

const STORAGE = [
  "localStorage.setItem(KEY, VALUE); BODY",
  "localStorage.setItem(KEY, VALUE); BODY",
  "localStorage.removeItem(KEY); BODY",
  "localStorage.clear(); BODY",
  "localStorage[KEY] = Number(localStorage.a) + 1 || 1; BODY",
  "record('ID ' + localStorage.getItem(KEY) + localStorage.length); BODY",
  "on('storage', (it) => { record(`ID ${it.key} ${it.oldValue} ${it.newValue} ${localStorage.a}`); BODY });",
  "on('storage', (it) => { record(`ID ${it.key} ${it.oldValue} ${it.newValue} ${localStorage.a}`); BODY });",
];

const BROADCASTS = [
  "channel.postMessage(ID); BODY",
  "channel.addEventListener('message', ({ data }) => { record('heard ' + data); BODY }, { once: true }); channel.postMessage(ID);",
];

const LOCKS = [
  "navigator.locks.request(KEY, OPTIONS, (lock) => { record('ID ' + lock?.mode); BODY }).catch(({ name }) => record(name));",
  "navigator.locks.request('a', OPTIONS, (lock) => { record('ID ' + lock?.mode); BODY; return new Promise(() => {}); }).catch(({ name }) => record(name));",
];

const ROLES = ["if (tab === '0') { BODY }", "if (tab === '1') { BODY }"];

const DATABASES = [
  `{ const it = indexedDB.open('d'); it.onupgradeneeded = () => it.result.createObjectStore('s', { autoIncrement: true });
     it.onsuccess = () => { it.result.transaction('s', 'readwrite').objectStore('s').add(0).onsuccess = ({ target }) => { record('ID ' + target.result); BODY }; }; }`,
];

const OF_TABS = [
  [...SOON, ...ROLES, ...STORAGE],
  [...SOON, ...ROLES, ...STORAGE, ...BROADCASTS, ...BROADCASTS],
  [...SOON, ...ROLES, ...LOCKS, ...LOCKS, ...BROADCASTS, ...DATABASES],
  [...SOON, ...STORAGE, ...LOCKS, ...LOCKS],
];

const OF_WINDOWS = [
  ...SOON,
  "OTHER?.postMessage(ID, TARGET); BODY",
  "OTHER?.postMessage(ID, '*'); BODY",
  "postMessage(ID, '*'); BODY",
  "on('message', (it) => { record(`ID ${it.data} ${it.source === window} ${it.origin === origin}`); BODY });",
  "on('message', (it) => { record(`ID ${it.data} ${it.source === window} ${it.origin === origin}`); BODY });",
  "on('load', () => { BODY });",
];

const OF_ONE_ORIGIN = [
  "STORE.a = ID; BODY",
  "on('storage', (it) => { record(`ID ${it.oldValue} ${it.newValue}`); BODY });",
  "requestAnimationFrame(() => { BODY });",
];

const OF_PARENTS = [
  "frame.addEventListener('load', () => { BODY }, { once: true });",
  "frame.addEventListener('load', () => { frame.contentWindow?.postMessage(ID, '*'); BODY }, { once: true });",
  "on('message', () => { frame.remove(); BODY });",
];

function spelled(form, below) {
  const phrase = (word) => (word in PHRASES ? PHRASES[word][below(PHRASES[word].length)] : word);
  return form.replace(/\b[A-Z]+\b/g, phrase);
}

/** Each form goes at the end of the script, or of a body that is there already. */
function script(forms, count, below, firstId = 0) {
  let [text, ids] = ["HOLE", firstId];
  for (let made = 0; made < count; made++) {
    const form = spelled(forms[below(forms.length)], below).replaceAll("ID", ++ids);
    const parts = text.split("HOLE");
    const place = below(2) ? parts.length - 2 : below(parts.length - 1);
    parts[place] += `\n${form.replaceAll("BODY", () => `record('${++ids}'); HOLE`)}`;
    text = parts.join("HOLE");
  }
  return `const on = (type, listener) => addEventListener(type, listener, { once: true });${text.replaceAll("HOLE", "")}\n`;
}

/** The script of a page that is open twice. */
export function randomTab(below) {
  return `const channel = new BroadcastChannel('c');\n${script(OF_TABS[below(OF_TABS.length)], 4, below)}`;
}

/** The files of a page with one frame. A frame of another origin cannot reach `record`, and posts its lines instead. */
export function randomFrames(below) {
  const page = spelled("PAGE", below);
  const shared = [...OF_WINDOWS, ...(page.includes("FOREIGN") ? [] : OF_ONE_ORIGIN)];
  const inner = script(shared, 3, below, 100).replaceAll("OTHER", "parent");
  const outer = script([...shared, ...OF_PARENTS], 3, below).replaceAll("OTHER", "frame.contentWindow");
  const frame = `<script>${inner}</script>`;
  const foreign = frame
    .replaceAll("record(", "tell(")
    .replace("<script>", "$&const tell = (line) => parent.postMessage(line, '*');");
  const element = `<iframe ${page.replace("INLINE", () => frame).replace("FOREIGN", () => foreign)}></iframe>`;
  const literal = JSON.stringify(element).replaceAll("</", "<\\/");
  const find = "const frame = document.querySelector('iframe');";
  const index = below(2)
    ? `${element}<script>${find}\n${outer}</script>`
    : `<body><script>document.body.insertAdjacentHTML('beforeend', ${literal});\n${find}\n${outer}</script>`;
  return { "index.html": index, "frame.html": frame };
}
