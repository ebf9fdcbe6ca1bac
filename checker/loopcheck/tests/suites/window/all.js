/* global document, FileReader, getComputedStyle, history, location, MutationObserver, requestAnimationFrame, vi, window */
// Each of the files beside this one runs it in one environment.

const isJest = typeof vi === "undefined";
const mocks = isJest ? jest : vi;
const isJsdom = navigator.userAgent.includes("jsdom");
const add = name => document.body.appendChild(document.createElement(name));

describe("passes", () => {
  test("globals", () => {
    const has = names => names.split(" ").map(name => typeof window[name] !== "undefined");
    expect(has("matchMedia ResizeObserver IntersectionObserver")).toEqual(Array(3).fill(!isJsdom));
    if (isJsdom) expect(has("fetch setImmediate MessageChannel TextEncoder")).toEqual(Array(4).fill(!isJest));
    expect(has("XMLHttpRequest FileReader DOMParser requestIdleCallback")).toEqual([true, true, true, false]);
    expect(Object.getPrototypeOf(document) === window.Document.prototype).toBe(isJsdom);
    expect("scrollIntoView" in document.body).toBe(!isJsdom);
  });

  test("what a test puts in their place", () => {
    Object.defineProperty(window, "matchMedia", { writable: true, value: () => 1 });
    window.IntersectionObserver = class {};
    window.HTMLElement.prototype.scrollIntoView = () => 2;
    window.scrollTo = () => 3;
    Object.defineProperty(navigator, "clipboard", { value: 4, configurable: true });
    mocks.spyOn(navigator, "onLine", "get").mockReturnValue(false);
    mocks.spyOn(document, "visibilityState", "get").mockReturnValue("hidden");
    mocks.spyOn(window.HTMLElement.prototype, "offsetHeight", "get").mockReturnValue(5);
    if (isJsdom) mocks.spyOn(window, "confirm").mockReturnValue(true);
    const values = [window.matchMedia(), document.body.scrollIntoView(), window.scrollTo(), navigator.clipboard];
    expect([...values, document.body.offsetHeight]).toEqual([1, 2, 3, 4, 5]);
    expect([navigator.onLine, document.visibilityState]).toEqual([false, "hidden"]);
    mocks.restoreAllMocks();
  });

  test("the layout", () => {
    const element = Object.assign(add("p"), { scrollTop: 5, hidden: true, tabIndex: 0 });
    expect([element.getBoundingClientRect().width, element.clientHeight, element.scrollTop]).toEqual([0, 0, 5]);
    expect([window.innerWidth, getComputedStyle(add("div")).display]).toEqual([1024, "block"]);
    element.focus();
    expect(document.activeElement).toBe(element);
  });

  test("boxes", () => {
    add("style").textContent = ".box { padding: 1px 0; border: 0; width: 50%; animation: a 1s }";
    const box = getComputedStyle(Object.assign(add("textarea"), { className: "box" }));
    expect([box.paddingBottom, box.paddingLeft, box.borderTopWidth, box.width]).toEqual(["1px", "0px", "0px", "50%"]);
    expect(box.animationName).toBe("");
    const { marginLeft, paddingRight } = getComputedStyle(document.body);
    expect([marginLeft, paddingRight, getComputedStyle(add("li")).width]).toEqual([isJsdom ? "8px" : "", "", ""]);
  });

  test("media", () => {
    const [video, play] = [add("video"), mocks.spyOn(window.HTMLMediaElement.prototype, "play").mockReturnValue(1)];
    video.currentTime = 2;
    expect([video.play(), video.paused, video.currentTime, add("canvas").getContext("2d")]).toEqual([1, true, 2, null]);
    play.mockRestore();
  });

  test("the address", async () => {
    expect(location.href).toBe(isJest ? "http://localhost/" : "http://localhost:3000/");
    history.pushState({ a: 1 }, "", "/b?c");
    expect([location.pathname, location.search, history.state]).toEqual(["/b", "?c", { a: 1 }]);
    const changed = new Promise(resolve => window.addEventListener("hashchange", resolve));
    location.hash = "d";
    expect((await changed).newURL).toMatch(/\/b\?c#d$/);
  });

  test("what comes later", async () => {
    await new Promise(resolve => requestAnimationFrame(resolve));
    const seen = new Promise(resolve => new MutationObserver(resolve).observe(document.body, { childList: true }));
    const added = add("b");
    expect((await seen)[0].addedNodes[0]).toBe(added);
    const reader = new FileReader();
    await new Promise(resolve => ((reader.onload = resolve), reader.readAsText(new Blob(["a"]))));
    expect(reader.result).toBe("a");
  });

  test("fake timers", () => {
    mocks.useFakeTimers();
    const called = mocks.fn();
    window.setTimeout(called, 10);
    window.requestAnimationFrame(called);
    mocks.advanceTimersByTime(20);
    mocks.useRealTimers();
    expect(called).toHaveBeenCalledTimes(2);
  });
});
