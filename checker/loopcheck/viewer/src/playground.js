// The entry of the page that `loopcheck serve` gives.

import { capitalised, embedded, fill, html, prose } from "./dom.js";
import { Editor } from "./editor.js";
import { fromFragment, toFragment } from "./link.js";
import { Viewer } from "./viewer.js";

const FIRST_CASE = "cases/races/stale-response.js";
/** Browsers limit how often a page may change its address. */
const LINK_DELAY = 300;

const editor = new Editor(new Map(embedded()), edited, checkProgram);
const viewer = new Viewer(editor.element);
/** The check under way. To drop its request ends its process. */
let pendingCheck = new AbortController();
let linkTimer = 0;

function saveLink() {
  if (editor.element.checkValidity()) history.replaceState(null, "", toFragment(editor.order));
}

function edited() {
  fill(editor.progress, "Edited since the check");
  clearTimeout(linkTimer);
  linkTimer = setTimeout(saveLink, LINK_DELAY);
}

/** @param {string} file @param {Refusal} refusal */
function showRefusal(file, { message, at }) {
  const place = at && `${at.file}:${at.line}:${at.column}`;
  const quote = at && [
    at.file === file ? html("button", { class: "rule", click: () => editor.goTo(at.line, at.column) }, place) : place,
    html(
      "pre",
      {},
      `${at.code}\n`,
      html(
        "b",
        {},
        `${[...at.code]
          .slice(0, at.column - 1)
          .join("")
          .replace(/\S/gu, " ")}^`,
      ),
    ),
  ];
  viewer.refuse(
    file,
    html("section", { class: "card refusal", role: "alert" }, html("h2", {}, prose(capitalised(message))), quote),
  );
}

/**
 * @param {Order} order @param {AbortSignal} signal
 * @returns {Promise<Survey | {error: Refusal}>}
 */
async function ask(order, signal) {
  try {
    const response = await fetch("/check", { method: "POST", body: JSON.stringify(order), signal });
    return response.ok ? await response.json() : { error: { message: await response.text(), at: null } };
  } catch {
    return { error: { message: "the server does not answer: is `loopcheck serve` still running?", at: null } };
  }
}

async function checkProgram() {
  if (!editor.element.reportValidity()) return;
  pendingCheck.abort();
  pendingCheck = new AbortController();
  const [{ signal }, order] = [pendingCheck, editor.order];
  saveLink();
  fill(editor.progress, "Checking…");
  viewer.main.setAttribute("aria-busy", "true");
  const answer = await ask(order, signal);
  if (signal.aborted) return;
  if (editor.order.text === order.text) fill(editor.progress);
  if ("error" in answer) showRefusal(order.name, answer.error);
  else viewer.show(answer);
  viewer.main.setAttribute("aria-busy", "false");
}

function openLink() {
  const order = location.hash ? fromFragment(location.hash) : editor.caseOrder(FIRST_CASE);
  if (typeof order === "string") {
    pendingCheck.abort();
    editor.order = editor.caseOrder("");
    showRefusal("The link", { message: order, at: null });
    viewer.main.setAttribute("aria-busy", "false");
  } else {
    editor.order = order;
    checkProgram();
  }
}

addEventListener("hashchange", openLink);
openLink();
