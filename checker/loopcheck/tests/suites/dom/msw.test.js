/* global vi, XMLHttpRequest */
import { delay, http, HttpResponse } from "msw";
import { setupServer } from "msw/node";

const server = setupServer(
  http.get("http://a.test/users/:id", ({ params }) => HttpResponse.json(params, { headers: { "x-a": "b" } })),
  http.post("http://a.test/echo", async ({ request }) => new HttpResponse(await request.text(), { status: 201 })),
  http.get("http://a.test/broken", () => HttpResponse.error()),
  http.get("http://a.test/after/:ms", async ({ params }) => (await delay(+params.ms), HttpResponse.text(params.ms))),
  http.get("http://a.test/about", async () => (await delay(Math.random() * 100), HttpResponse.text("about"))),
);
const text = (path, init) => fetch(`http://a.test/${path}`, init).then(response => response.text());

beforeAll(() => server.listen({ onUnhandledRequest: "error" }));
afterEach(() => server.resetHandlers());
afterAll(() => server.close());

describe("passes", () => {
  test("a response", async () => {
    const response = await fetch("http://a.test/users/1");
    expect([response.status, response.headers.get("x-a"), await response.json()]).toEqual([200, "b", { id: "1" }]);
    expect(response.url).toBe("http://a.test/users/1");
  });

  test("a body", async () => expect(await text("echo", { method: "POST", body: "x" })).toBe("x"));

  test("errors", async () => {
    await expect(text("broken")).rejects.toThrow("Failed to fetch");
    vi.spyOn(console, "error").mockImplementation(() => {});
    await expect(text("unknown")).rejects.toThrow();
  });

  test("another handler", async () => {
    server.use(http.get("http://a.test/users/1", () => new HttpResponse(null, { status: 404 }), { once: true }));
    expect([await text("users/1"), await text("users/1")]).toEqual(["", '{"id":"1"}']);
  });

  test("XMLHttpRequest", async () => {
    const request = new XMLHttpRequest();
    request.open("GET", "http://a.test/users/2");
    await new Promise(resolve => ((request.onloadend = resolve), request.send()));
    expect(request.responseText).toBe('{"id":"2"}');
  });

  test("a mock of fetch", async () => {
    const mock = vi.spyOn(globalThis, "fetch").mockResolvedValue(new Response("[1]"));
    expect(await (await fetch("/a")).clone().json()).toEqual([1]);
    mock.mockRestore();
  });
});

test("flaky, as either may answer first", async () => {
  expect(await Promise.race([text("after/90"), text("about")])).toBe("about");
});
