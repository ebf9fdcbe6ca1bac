/** @jest-environment jsdom */
require("./all.js");
