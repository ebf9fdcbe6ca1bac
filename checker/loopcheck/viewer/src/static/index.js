// The entry of the static playground: the page of `loopcheck serve`, with links to the articles.

import "../playground.js";

document.querySelector(".top")?.lastElementChild?.before(...document.querySelectorAll("body > nav"));
