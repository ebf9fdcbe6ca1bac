const { later } = require("./clock");
const { greet } = require("./greet");

jest.mock("./clock", () => ({ ...jest.requireActual("./clock"), greeting: jest.fn(() => "hi") }));
afterEach(() => void jest.useRealTimers());

describe("passes", () => {
  it("a mocked module", () => expect(greet("you")).toBe("hi, you"));
  it.each([1, 2])("row %i", (n) => expect(n).toBeLessThan(3));
  it("a snapshot", () => expect({ a: [1] }).toMatchSnapshot());
  it("an inline snapshot", () => expect("a").toMatchInlineSnapshot(`"a"`));
  it("fake timers", async () => {
    jest.useFakeTimers();
    const done = jest.fn();
    later(1, 60_000).then(done);
    await jest.advanceTimersByTimeAsync(60_000);
    expect(done).toHaveBeenCalledWith(1);
  });
  it("done once more, after the end", (done) => (done(), void setImmediate(done)));
  it.failing("an expected failure", () => expect(1).toBe(2));
});
describe("flaky", () => {
  it("a race", async () => expect(await Promise.race([later("a", 10), later("b", Math.random() * 100)])).toBe("a"));
});
describe("fails", () => {
  it("an old snapshot", () => expect("new").toMatchSnapshot());
  it("a timeout", () => later(1, 1000));
  it("too few assertions", () => void expect.assertions(1));
});
describe("skipped", () => {
  it.skip("by name", () => {});
});

test("passes with an error of another realm", () => {
  expect.assertions(2);
  try {
    require("node:fs").readFileSync("missing");
  } catch (error) {
    expect(error instanceof Error).toBe(false);
    expect(`${error}`).toMatch(/^Error: ENOENT/);
  }
});
