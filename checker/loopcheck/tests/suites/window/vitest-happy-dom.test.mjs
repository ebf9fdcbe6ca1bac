/** @vitest-environment happy-dom */
import "./all.js";
