import timers from "node:timers";
import { afterEach, describe, expect, it, vi } from "vitest";
import { later } from "./clock";
import { greet } from "./greet";

vi.mock("./clock", async (original) => ({ ...(await original<object>()), greeting: vi.fn(() => "hi") }));
afterEach(() => void vi.useRealTimers());

describe("passes", () => {
  it("a mocked module", () => expect(greet("you")).toBe("hi, you"));
  it.each([1, 2])("row %i", (n) => expect(n).toBeLessThan(3));
  it("a snapshot", () => expect({ a: [1] }).toMatchSnapshot());
  it("an inline snapshot", () => expect("a").toMatchInlineSnapshot(`"a"`));
  it("fake timers", async () => {
    vi.useFakeTimers();
    const done = vi.fn();
    later(1, 60_000).then(done);
    await new Promise(resolve => timers.setImmediate(resolve));
    await vi.advanceTimersByTimeAsync(60_000);
    expect(done).toHaveBeenCalledWith(1);
  });
  it.fails("an expected failure", () => expect(1).toBe(2));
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
