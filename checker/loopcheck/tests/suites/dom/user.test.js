/* global document, requestAnimationFrame, vi, window */
import { fireEvent, screen, waitFor, waitForElementToBeRemoved, within } from "@testing-library/dom";
import userEvent from "@testing-library/user-event";

const show = html => void (document.body.innerHTML = html);
const one = selector => document.querySelector(selector);

function heard(types) {
  const all = [];
  for (const type of types.split(" ")) document.body.firstChild.addEventListener(type, () => all.push(type));
  return all;
}

describe("passes", () => {
  test("typing, editing and clearing", async () => {
    show("<label>Name <input></label><textarea>one</textarea>");
    const [user, field] = [userEvent.setup(), screen.getByLabelText("Name")];
    await user.type(field, "abd{ArrowLeft}c{End}{Backspace}");
    expect(field).toHaveValue("abc");
    expect([field.selectionStart, field.selectionEnd]).toEqual([3, 3]);
    await user.keyboard("{Control>}a{/Control}x");
    expect(field).toHaveDisplayValue("x");
    await user.clear(field);
    expect(field).toHaveValue("");
    await user.type(one("textarea"), "{Enter}two");
    expect(one("textarea")).toHaveValue("one\ntwo");
  });

  test("numbers, dates and editable text", async () => {
    show("<input type=number><input type=date><div contenteditable=true></div>");
    await userEvent.type(one("[type=number]"), "1.5x");
    await userEvent.type(one("[type=date]"), "2020-01-02");
    await userEvent.type(one("div"), "abc");
    expect(one("[type=number]")).toHaveValue(1.5);
    expect(one("[type=date]")).toHaveValue("2020-01-02");
    expect(one("div")).toHaveTextContent("abc");
  });

  test("the pointer", async () => {
    show("<button>Go on</button><p style='pointer-events: none'><a href='#a'>no</a></p>");
    const all = heard("pointerover mousedown focus mouseup click dblclick mouseleave");
    await userEvent.dblClick(screen.getByRole("button", { name: /go/i }));
    await userEvent.unhover(one("button"));
    expect(all.join(" ")).toBe("pointerover mousedown focus mouseup click mousedown mouseup click dblclick mouseleave");
    await expect(userEvent.click(screen.getByRole("link"))).rejects.toThrow("pointer-events: none");
  });

  test("tabbing", async () => {
    show("<input id=a><input disabled><input hidden><button id=b></button>");
    await userEvent.tab();
    expect(one("#a")).toHaveFocus();
    await userEvent.tab();
    expect(one("#b")).toHaveFocus();
    await userEvent.tab({ shift: true });
    expect(one("#a")).toHaveFocus();
  });

  test("a form", async () => {
    show(`<form><select name=s multiple><option>a<option>b</select><input type=checkbox name=c>
      <input type=radio name=r value=1><input name=t required><button>Send</button></form>`);
    const submitted = vi.fn(event => event.preventDefault());
    one("form").addEventListener("submit", submitted);
    await userEvent.selectOptions(screen.getByRole("listbox"), ["a", "b"]);
    await userEvent.deselectOptions(screen.getByRole("listbox"), "a");
    await userEvent.click(screen.getByRole("checkbox"));
    await userEvent.click(screen.getByRole("radio"));
    expect(screen.getByRole("textbox")).toBeRequired();
    expect(screen.getByRole("textbox")).toBeInvalid();
    await userEvent.type(screen.getByRole("textbox"), "x{Enter}");
    expect(one("form")).toHaveFormValues({ s: ["b"], c: true, r: "1", t: "x" });
    expect(screen.getByRole("checkbox", { checked: true })).toBeChecked();
    expect(submitted).toHaveBeenCalledOnce();
  });

  test("the clipboard", async () => {
    show("<input value=ab><input id=to>");
    const user = userEvent.setup();
    await user.tripleClick(one("input"));
    await user.cut();
    await user.click(one("#to"));
    await user.paste();
    await user.paste("c");
    expect([one("input").value, one("#to").value, await navigator.clipboard.readText()]).toEqual(["", "abc", "ab"]);
  });

  test("a file", async () => {
    show("<input type=file>");
    const file = new File(["x"], "x.txt", { type: "text/plain" });
    await userEvent.upload(one("input"), file);
    expect(one("input").files[0]).toBe(file);
  });

  test("roles, names and what is hidden", () => {
    show(`<style>.off { display: none }</style><h2>Title</h2><nav aria-label=Main><ul><li>a<li class=off>b</ul></nav>
      <table><tr><th scope=col>h<tr><td>d</table><img alt=Logo src=a.png><svg role=img><title>Icon</title></svg>
      <p id=why>Because</p><button aria-describedby=why aria-pressed=true disabled style="color: red">x</button>`);
    expect(screen.getByRole("heading", { level: 2 })).toBeVisible();
    expect(within(screen.getByRole("navigation", { name: "Main" })).getAllByRole("listitem")).toHaveLength(1);
    expect(screen.getByText("b")).not.toBeVisible();
    expect(screen.getByRole("columnheader")).toContainHTML("h");
    expect(screen.getByRole("cell")).not.toBeEmptyDOMElement();
    expect(screen.getByAltText("Logo")).toHaveAttribute("src", "a.png");
    expect(screen.getByRole("img", { name: "Icon" })).toContainElement(screen.getByTitle("Icon"));
    expect(screen.getByRole("button", { pressed: true })).toHaveAccessibleDescription("Because");
    expect(one("button")).toBeDisabled();
    expect(one("button")).toHaveStyle({ color: "rgb(255, 0, 0)" });
    expect(one(".off")).toHaveStyle("display: none");
    expect(() => screen.getByRole("dialog")).toThrow("Unable to find");
    expect(one("h2")).toMatchInlineSnapshot(`
      <h2>
        Title
      </h2>
    `);
  });

  test("every event that fireEvent knows", () => {
    show("<input>");
    for (const name of Object.keys(fireEvent)) expect(fireEvent[name](one("input"))).toBe(true);
    fireEvent.change(one("input"), { target: { value: "a" } });
    fireEvent.drop(one("input"), { dataTransfer: { files: [] } });
    fireEvent.scroll(window, { target: { scrollY: 10 } });
    expect([one("input").value, window.scrollY]).toEqual(["a", 10]);
  });

  test("waiting", async () => {
    show("<p>Loading</p>");
    setTimeout(() => show("<p>Done</p>"), 120);
    await waitForElementToBeRemoved(() => screen.queryByText("Loading"));
    await waitFor(() => expect(screen.getByText("Done")).toBeInTheDocument());
  });

  test("fake timers", async () => {
    vi.useFakeTimers();
    show("<button>a</button>");
    one("button").onclick = () => requestAnimationFrame(() => setTimeout(() => show("b"), 500));
    await userEvent.setup({ advanceTimers: vi.advanceTimersByTime }).click(one("button"));
    vi.advanceTimersByTime(600);
    vi.useRealTimers();
    expect(document.body).toHaveTextContent("b");
  });
});
