// @server ./_counter.mjs
// @claim possible "first got 1"
// @claim possible "first got 2"
for (const name of ["first", "second"]) {
  fetch("/next").then(async (response) => console.log(name, "got", await response.text()));
}
