// A page of the manual as an article, whose examples open in the editor.

import { posix } from "node:path";

import { BLANK_DRAFT, draftOfCase, toFragment } from "../src/link.js";

/** The pages of docs/ that are articles. */
export const ARTICLES = [
  { source: "docs/semantics.md", file: "rules.html", label: "Rules" },
  { source: "docs/folklore.md", file: "folklore.html", label: "Folklore" },
];

const ENTITIES = new Map(Object.entries({ "&lt;": "<", "&gt;": ">", "&quot;": '"', "&amp;": "&" }));

/** @param {string} html as pulldown-cmark writes it */
function textOf(html) {
  return html.replace(/<[^>]*>/g, "").replace(/&\w+;/g, (entity) => ENTITIES.get(entity) ?? entity);
}

/** A heading's anchor on GitHub, for which the pages' links are written. @param {string} html */
function anchorOf(html) {
  const words = textOf(html).toLowerCase();
  return words.replace(/[^\p{L}\p{N}_ -]/gu, "").replaceAll(" ", "-");
}

/** @param {Draft} draft */
function editorLink(draft) {
  return `./${toFragment(draft).replaceAll("&", "&amp;")}`;
}

/**
 * @param {string} html the page as pulldown-cmark writes it
 * @param {Map<string, string>} cases each one's text by its path
 * @param {string | undefined} repository the address under which its other files can be read
 */
export function article(html, cases, repository) {
  const pathOf = (/** @type {string} */ href) => posix.join("docs", href);

  /** @param {string} href */
  const destination = (href) => {
    if (/^(#|https?:)/.test(href)) return href;
    const [path, anchor = ""] = pathOf(href).split(/(?=#)/);
    const [text, other] = [cases.get(path), ARTICLES.find(({ source }) => source === path)];
    if (text !== undefined) return editorLink(draftOfCase(path, text));
    if (path === "docs/loop/playground.md") return "./";
    return other ? other.file + anchor : repository && `${repository}/${path}${anchor}`;
  };

  /** A section's example is the case that it names, which has the claims and the files beside it. @param {string} section */
  const withExamples = (section) => {
    const paths = [...section.matchAll(/href="([^"]*)">(?:the )?case</g)].map(([, href]) => pathOf(href));
    return section.replace(
      /<pre><code class="language-(m?js|html)">(.*?)<\/code><\/pre>/gs,
      (block, language, code) => {
        const path = paths.shift() ?? `program.${language}`;
        const text = cases.get(path);
        const draft = text === undefined ? { ...BLANK_DRAFT, name: path, text: textOf(code) } : draftOfCase(path, text);
        return `<div class="example">${block}<a class="open" href="${editorLink(draft)}">Open in the editor</a></div>`;
      },
    );
  };

  const body = html
    .split(/(?=<h[23]>)/)
    .map(withExamples)
    .join("")
    .replace(/<a href="([^"]*)">(.*?)<\/a>/gs, (_, href, words) => {
      const address = destination(href);
      return address ? `<a href="${address}">${words}</a>` : words;
    })
    .replace(/<(h[23])>(.*?)<\/\1>/g, (_, tag, words) => `<${tag} id="${anchorOf(words)}">${words}</${tag}>`);
  const chapters = [...body.matchAll(/<h2 id="(.*?)">(.*?)<\/h2>/g)].map(([, id, it]) => `<a href="#${id}">${it}</a>`);
  const contents = `<details class="contents" open><summary>Contents</summary>${chapters.join("")}</details>`;
  return {
    title: /<h1>(.*?)<\/h1>/.exec(html)?.[1] ?? "",
    main: `<main class="article">${contents}<article>${body}</article></main>`,
  };
}
