/* global assert, customElements, document, vi */
import { screen } from "@testing-library/dom";
import { act, render, renderHook } from "@testing-library/react";
import userEvent from "@testing-library/user-event";
import * as lit from "lit";
import * as preact from "preact";
import * as hooks from "preact/hooks";
import * as React from "react";
import { createPortal } from "react-dom";
import * as vue from "vue";

const root = () => document.body.appendChild(document.createElement("div"));

/** It has a field, and lists the letters in it. */
function letters(h, useState) {
  return () => {
    const [text, setText] = useState("");
    const field = h("input", { value: text, autoFocus: true, onInput: event => setText(event.target.value) });
    const icon = h("svg", { viewBox: "0 0 1 1", className: "icon" }, h("path", { d: "M0 0" }));
    return h("div", { style: { marginTop: 1 } }, field, icon, ...[...text].map(key => h("li", { key }, key)));
  };
}

async function listsWhatIsTyped() {
  await userEvent.type(screen.getByRole("textbox"), "ab");
  expect((await screen.findByText("b")).previousSibling).toHaveTextContent("a");
  expect(document.querySelector("svg.icon")).toHaveAttribute("viewBox", "0 0 1 1");
}

describe("passes", () => {
  beforeEach(() => document.body.replaceChildren());

  test("React", () => (render(React.createElement(letters(React.createElement, React.useState))), listsWhatIsTyped()));

  test("React's portals, fields, suspense and boundaries", async () => {
    const h = React.createElement;
    class Boundary extends React.Component {
      static getDerivedStateFromError = error => ({ error });
      render = () => this.state?.error.message ?? this.props.children;
    }
    const Late = React.lazy(async () => ({ default: () => createPortal(h("dialog", { open: true }), document.body) }));
    const Broken = () => assert.fail("broken");
    vi.spyOn(console, "error").mockImplementation(() => {});
    const fields = [h("select", { defaultValue: "b" }, h("option", {}, "a"), h("option", {}, "b")), h("textarea")];
    render(h(React.StrictMode, {}, ...fields, h(React.Suspense, {}, h(Late)), h(Boundary, {}, h(Broken))));
    expect(await screen.findByRole("dialog")).toBeVisible();
    expect(screen.getByRole("combobox")).toHaveValue("b");
    expect(document.body).toHaveTextContent("broken");
    const { result } = renderHook(() => React.useState(0));
    act(() => result.current[1](1));
    expect(result.current[0]).toBe(1);
  });

  test("Preact", () => (preact.render(preact.h(letters(preact.h, hooks.useState)), root()), listsWhatIsTyped()));

  test("Vue", () => {
    const text = vue.ref("");
    const field = () => vue.h("input", { "onUpdate:modelValue": value => (text.value = value) });
    const note = () => vue.withDirectives(vue.h("p"), [[vue.vShow, text.value]]);
    const render = () => [
      vue.withDirectives(field(), [[vue.vModelText, text.value]]),
      vue.h("svg", { class: "icon", viewBox: "0 0 1 1" }),
      vue.h(vue.Transition, note),
      ...[...text.value].map(key => vue.h("li", { key }, key)),
    ];
    vue.createApp({ render }).mount(root());
    return listsWhatIsTyped();
  });

  test("Lit", async () => {
    class Counter extends lit.LitElement {
      static properties = { count: { type: Number, reflect: true } };
      static styles = lit.css`:host { display: block }`;
      render = () => lit.html`<button @click=${() => this.count++}>${this.count}</button><slot></slot>`;
    }
    customElements.define("a-counter", Counter);
    lit.render(lit.html`<a-counter count="1"><b>in</b></a-counter>`, root());
    const counter = document.querySelector("a-counter");
    await counter.updateComplete;
    await userEvent.click(counter.shadowRoot.querySelector("button"));
    expect(counter).toHaveAttribute("count", "2");
    expect(counter.shadowRoot.querySelector("slot").assignedElements()).toEqual([screen.getByText("in")]);
  });
});
