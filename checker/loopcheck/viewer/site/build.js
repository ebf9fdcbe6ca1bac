// Writes the static playground. `.ci/site` runs it: node build.js MODULE FOLDER [REPOSITORY]

import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

import { callModule } from "../src/static/module.js";
import { article, ARTICLES } from "./article.js";

const [modulePath, folder, repository] = process.argv.slice(2);
const moduleBytes = readFileSync(modulePath);
const module = new WebAssembly.Module(moduleBytes);

/** @param {string} path from viewer/src */
function read(path) {
  return readFileSync(new URL(`../src/${path}`, import.meta.url), "utf8");
}

/** @param {string} path @param {string | Uint8Array} content */
function write(path, content) {
  mkdirSync(dirname(join(folder, path)), { recursive: true });
  writeFileSync(join(folder, path), content);
}

/** @param {string} name of an export */
function call(name, input = "") {
  const ending = callModule(module, name, input);
  if ("trap" in ending) throw new Error(ending.detail);
  return ending.output;
}

/** @param {string | Uint8Array} content @param {"hex" | "base64"} encoding */
function digest(content, encoding) {
  return createHash("sha256").update(content).digest(encoding);
}

const scripts = ["", "static/"].flatMap((inside) => {
  const names = readdirSync(new URL(`../src/${inside}`, import.meta.url)).filter((name) => name.endsWith(".js"));
  return names.sort().map((name) => inside + name);
});
/** @type {Map<string, string | Uint8Array>} */
const assets = new Map(scripts.map((path) => [path, read(path)]));
assets.set("server.js", 'export * from "./static/backend.js";\n').set("static/checker.wasm", moduleBytes);
// The folder is named for all that it holds, so no cache can mix the files of two releases.
const home = `assets-${digest([...assets.values()].map((it) => digest(it, "hex")).join(), "hex").slice(0, 12)}`;
for (const [path, content] of assets) write(`${home}/${path}`, content);

// The style sheets of `serve`, in its order.
const sheets = read("../../src/viewer/page.rs").match(/[\w-]+\.css(?=")/g) ?? [];
const style = [...sheets, "static/site.css"].map(read).join("");

/** @param {{ file: string, entry: string, title: string, head?: string, body: string, data?: string }} page */
function writePage({ file, entry, title, head = "", body, data = "null" }) {
  const script = `import "./${home}/static/${entry}";`;
  const policy =
    `default-src 'none'; script-src 'self' 'wasm-unsafe-eval' 'sha256-${digest(script, "base64")}'; ` +
    `style-src 'sha256-${digest(style, "base64")}'; connect-src 'self'; img-src data:; ` +
    "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'";
  /** @type {Record<string, string>} */
  const slots = { policy, style, script, data: data.replaceAll("<", "\\u003c") };
  const page = read("page.html").replace(/\{(\w+)\}|<title>.*<\/title>|<noscript>.*<\/noscript>/g, (found, slot) => {
    if (slot) return slots[slot];
    return found.startsWith("<title>") ? `<title>${title}</title>${head}` : body + (file === "index.html" ? found : "");
  });
  write(file, page);
}

/** @param {string} here */
function navigation(here) {
  const link = (/** @type {{ file: string, label: string }} */ { file, label }) =>
    `<a href="${file}"${file === here ? ' aria-current="page"' : ""}>${label}</a>`;
  return `<nav class="pages">${[{ file: "./", label: "Playground" }, ...ARTICLES].map(link).join("")}</nav>`;
}

const gallery = call("gallery");
writePage({
  file: "index.html",
  entry: "index.js",
  title: "loopcheck",
  // Otherwise each level of imports would cost a round trip.
  head: scripts.map((path) => `<link rel="modulepreload" href="${home}/${path}" />`).join(""),
  body: navigation("./"),
  data: gallery,
});

const logo = /d='(.*?)'/.exec(read("page.html"))?.[1];
const brand = `<a class="brand" href="./"><svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d="${logo}"/></svg>loopcheck</a>`;
for (const { source, file } of ARTICLES) {
  // How a page is generated is for those who work on it.
  const markdown = read(`../../../../${source}`).replace(/^This page is generated.*\n/m, "");
  const { title, main } = article(call("render", markdown), new Map(JSON.parse(gallery)), repository);
  const body = `<header class="top">${brand}${navigation(file)}</header>${main}`;
  writePage({ file, entry: "article.js", title: `${title} · loopcheck`, body });
}
