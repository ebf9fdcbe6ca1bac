// Light or dark: the system's scheme, until the reader chooses.

import { html, icon } from "./dom.js";
import { BrowserStore } from "./storage.js";

/** Applies the theme that was last chosen, and gives the button that switches it. */
export function themeButton() {
  const [{ dataset }, preferences] = [document.documentElement, new BrowserStore("localStorage", "preference")];
  const recall = () => {
    const theme = preferences.get("theme");
    if (theme === "light" || theme === "dark") dataset.theme = theme;
  };
  const click = () => {
    const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    dataset.theme = isDark ? "light" : "dark";
    preferences.set("theme", dataset.theme);
  };
  recall();
  preferences.watch(recall);
  const half = icon("M12 3a9 9 0 1 0 0 18a9 9 0 0 0 0-18v18M12 8h7.5M12 12h9M12 16h7.5");
  return html("button", { class: "button", "aria-label": "Switch between light and dark", click }, half);
}
