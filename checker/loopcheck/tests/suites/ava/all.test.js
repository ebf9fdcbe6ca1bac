const test = require("ava");

test("passes", (t) => {
  t.snapshot({ sizes: new Map([["a", 1]]) });
  t.snapshot.skip("anything");
  t.snapshot([1, "two"]);
});
test("flaky", (t) => t.snapshot(Math.random() < 0.9999));
test("fails", (t) => t.snapshot("new"));
