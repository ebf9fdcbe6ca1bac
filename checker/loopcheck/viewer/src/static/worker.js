// The worker in which one check runs.

import { callModule } from "./module.js";

addEventListener("message", ({ data: { module, order, seconds } }) => {
  postMessage(callModule(module, "check", order, seconds));
});
