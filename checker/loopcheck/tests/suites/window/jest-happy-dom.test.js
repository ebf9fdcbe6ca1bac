/** @jest-environment @happy-dom/jest-environment */
require("./all.js");
