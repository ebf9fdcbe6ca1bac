// The entry of a page that `check --html` wrote.

import { embedded } from "./dom.js";
import { Viewer } from "./viewer.js";

new Viewer(null).show(embedded());
