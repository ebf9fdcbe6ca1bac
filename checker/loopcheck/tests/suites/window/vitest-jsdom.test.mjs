/** @vitest-environment jsdom */
import "./all.js";
