// The entry of a page that `check --html` or `test --html` wrote.

import { embedded } from "./dom.js";
import { Viewer } from "./viewer.js";

/** @type {Survey | Suite} */
const data = embedded();
if ("surveys" in data) new Viewer(null).showTests(data);
else new Viewer(null).show(data);
