// A rule of the manual, in a dialog.

import { html, prose } from "./dom.js";

/** @param {string} id @param {Rule} rule */
export function showRule(id, { title, mark, guard, effect, link }) {
  /** @type {HTMLDialogElement} */
  const dialog = html(
    "dialog",
    {
      "aria-label": `The rule ${id}`,
      close: () => dialog.remove(),
      click: ({ target }) => target === dialog && dialog.close(),
    },
    html(
      "article",
      {},
      html(
        "p",
        {},
        html("code", {}, id),
        " ",
        html("span", { class: `badge ${mark === "guaranteed" ? "good" : "unsure"}` }, mark),
      ),
      html("h2", {}, prose(title)),
      html(
        "dl",
        {},
        html("dt", {}, "When"),
        html("dd", {}, prose(guard)),
        html("dt", {}, "Then"),
        html("dd", {}, prose(effect)),
      ),
      html(
        "footer",
        {},
        link.startsWith("https://") &&
          html("a", { href: link, target: "_blank", rel: "noreferrer" }, "Read its source"),
        html("button", { class: "button", autofocus: true, click: () => dialog.close() }, "Close"),
      ),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
}
