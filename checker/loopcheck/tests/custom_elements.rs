//! Custom elements. Where Chromium and Firefox differ, both orders are outcomes.

mod support;

use support::{check, with_files};

const CLASS: &str = "class Card extends HTMLElement {
    static observedAttributes = ['a'];
    constructor() { super(); console.log('new', this.attributes.length) }
    connectedCallback() { console.log('in', this.childNodes.length); queueMicrotask(() => console.log('job')) }
    disconnectedCallback() { console.log('out', this.isConnected) }
    attributeChangedCallback(name, old, value) { console.log(name, old, value) }
}";

#[test]
fn callbacks_run_when_the_call_that_caused_them_ends() {
    let defined =
        |code: &str| check(&format!("{CLASS} customElements.define('x-a', Card); const {{ body }} = document; {code}"));
    defined("const card = new Card(); card.setAttribute('a', 1); card.id = 'b'; body.append(card); body.append(card); log('end')")
        .has_exactly(&["new 0 a null 1 in 0 out true in 0 end job job"]);
    defined("body.innerHTML = '<x-a a=1>text</x-a>'; body.firstChild.cloneNode(); body.textContent = ''")
        .has_exactly(&["new 1 a null 1 in 1 new 1 a null 1 out false job"]);
    defined("body.innerHTML = '<x-a></x-a>'; body.innerHTML = '<x-a></x-a>'")
        .has_exactly(&["new 0 in 0 new 0 in 0 out false job job", "new 0 in 0 out false new 0 in 0 job job"]);
    defined("body.innerHTML = '<template><x-a></x-a></template>'; const copy = body.firstChild.content.cloneNode(true); log('copied'); body.append(copy)")
        .has_exactly(&["copied new 0 in 0 job"]);
}

#[test]
fn the_parser_connects_a_defined_element_before_its_children() {
    let page = format!(
        "<script>{CLASS} customElements.define('x-a', Card)</script><x-a a=1>text</x-a><x-b>text</x-b>
        <script>customElements.whenDefined('x-b').then(() => console.log('defined')); customElements.define('x-b', class extends Card {{}})</script>"
    );
    with_files(&[("a.html", &page)], &["check", "--json", "a.html"])
        .has_exactly(&["new 0 a null 1 in 0 job new 0 in 1 defined job"]);
}

#[test]
fn a_faulty_constructor_is_reported_and_leaves_an_unknown_element() {
    check(
        "onerror = (...details) => (log(details[4].name), true);
        customElements.define('x-a', class extends HTMLElement { constructor() { super(); this.id = 'a' } });
        const made = document.createElement('x-a'); log(made.constructor.name, made.matches(':defined'));
        for (const name of ['a', 'x-a']) try { customElements.define(name, class {}) } catch (error) { log(error.name) }",
    )
    .has_exactly(&["NotSupportedError HTMLUnknownElement false SyntaxError NotSupportedError"]);
    check("customElements.define('x-a', class {}, { extends: 'p' })").is_refused_with(&["`extends`"]);
}
