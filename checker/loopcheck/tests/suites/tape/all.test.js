const test = require("tape");
const later = (value, ms) => new Promise((resolve) => setTimeout(resolve, ms, value));

test("passes with a plan", (t) => {
  t.plan(1);
  setTimeout(() => t.deepEqual([1], [1]), 5);
});
test("flaky race", async (t) => t.equal(await Promise.race([later("a", 10), later("b", Math.random() * 100)]), "a"));
test("fails", async (t) => t.equal(1, 2));
test.skip("skipped", () => {});
