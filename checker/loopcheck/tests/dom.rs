//! The document: its tree, its forms and its observers.

mod support;

use support::{check, check_with};

/// With `markup` as the body, the program has one outcome.
#[track_caller]
fn prints(markup: &str, program: &str, lines: &str) {
    check(&format!("const {{ body }} = document; body.innerHTML = `{markup}`;\n{program}")).has_exactly(&[lines]);
}

/// The same for the events of these types that pass the window, and the lines between them.
#[track_caller]
fn fires(markup: &str, types: &str, program: &str, lines: &str) {
    let listen = "addEventListener(type, (event) => log(type + '@' + event.target.id), true)";
    prints(markup, &format!("for (const type of '{types}'.split(' ')) {listen};\n{program}"), lines);
}

#[test]
fn a_script_starts_with_an_empty_document() {
    prints("", "log(document.documentElement.outerHTML)", "<html><head></head><body></body></html>");
}

#[test]
fn an_edit_that_would_break_the_tree_throws() {
    let program = "for (const edit of [
        () => inner.append(outer),
        () => body.removeChild(inner),
        () => body.insertBefore(new Text(), inner),
        () => document.append(outer),
        () => body.appendChild('text'),
        () => body.querySelector('##'),
        () => document.createElement('1'),
    ]) try { edit(); } catch (error) { log(error.name); }";
    let names = "HierarchyRequestError NotFoundError NotFoundError HierarchyRequestError TypeError SyntaxError";
    prints("<div id=outer><p id=inner></p></div>", program, &format!("{names} InvalidCharacterError"));
}

#[test]
fn markup_is_parsed_in_its_context_and_escaped_again() {
    prints("<table><td>a &amp; b", "log(body.innerHTML)", "<table><tbody><tr><td>a &amp; b</td></tr></tbody></table>");
    prints("<b><p>x</b>y", "log(body.innerHTML)", "<b></b><p><b>x</b>y</p>");
    prints(
        "<template id=t><i>x</i></template>",
        "log(t.firstChild, t.content.cloneNode(true).firstChild)",
        "null <i>x</i>",
    );
}

#[test]
fn collections_are_live_and_query_results_are_not() {
    let program = "const lists = [body.children, body.getElementsByClassName('x'), body.querySelectorAll('.x')];
        body.append(a.cloneNode());
        log(...lists.map((list) => list.length), lists[0][1].id, lists[0][2]);";
    prints("<p id=a class=x></p>", program, "2 2 1 a undefined");
}

#[test]
fn selectors_see_structure_and_state() {
    let program =
        "for (const selector of ['li:nth-child(2)', 'li:has(:checked)', '#a + [data-k^=v]', 'li:not(:empty)'])
        log(document.querySelector(selector).id);
        log(box.closest('ul > *').id, box.matches('ul :disabled'));";
    prints(
        "<ul><li id=a><li id=b data-k=value><li id=c><input id=box type=checkbox checked></ul>",
        program,
        "b c b c c false",
    );
}

#[test]
fn views_of_attributes_write_through() {
    let program = "a.classList.toggle('on'); a.dataset.userId = 7; a.style.fontSize = '2px'; a.hidden = true; log(a);";
    prints("<p id=a></p>", program, r#"<p id="a" class="on" data-user-id="7" style="font-size: 2px;" hidden=""></p>"#);
}

#[test]
fn an_id_is_a_global_unless_a_real_window_has_the_name() {
    prints("<p id=go></p>", "log(typeof go); go.remove(); log(typeof go);", "object undefined");
    check("document.body.innerHTML = '<p id=open></p>'; open.remove();").is_refused_with(&["`open`"]);
}

#[test]
fn controls_keep_their_values_until_a_reset() {
    let markup = "<form id=f><input name=q value=a><input type=radio name=r value=1 checked>\
        <input type=radio name=r value=2><select name=s><option>x<option selected>y</select></form>";
    let program = "const show = () => log([...new FormData(f).values()].join(''));
        f.q.value = 'b'; f.r[1].checked = true; f.s.selectedIndex = 0;
        show(); f.reset(); show();";
    prints(markup, program, "b2x a1y");
}

#[test]
fn a_cancelled_click_unchecks_the_box_again() {
    let program = "c.addEventListener('click', (event) => { log(c.checked); event.preventDefault(); }, { once: true });
        c.click(); log(c.checked); c.dispatchEvent(new MouseEvent('click')); log(c.checked);";
    fires("<input id=c type=checkbox>", "input change", program, "true false input@c change@c true");
}

#[test]
fn a_form_is_submitted_only_if_it_is_valid() {
    let program =
        "f.addEventListener('submit', (event) => event.preventDefault()); b.click(); q.value = 'x'; b.click();";
    fires(
        "<form id=f><input id=q required><button id=b></button></form>",
        "invalid submit",
        program,
        "invalid@q submit@f",
    );
}

#[test]
fn the_focus_moves_with_its_events() {
    let program = "a.focus(); p.focus(); b.focus(); log(document.activeElement.id);";
    fires("<input id=a><input id=b><p id=p></p>", "focus blur", program, "focus@a blur@a focus@b b");
}

#[test]
fn removing_the_focused_element_may_or_may_not_blur_it() {
    check("document.body.innerHTML = '<input id=a>'; a.addEventListener('blur', () => log('blur')); a.focus(); a.remove(); log('end');")
        .has_exactly(&["end", "blur end"]);
}

#[test]
fn storage_has_its_items_as_properties() {
    let program = "localStorage.a = 1; localStorage.setItem('b', 2); delete localStorage.b;
        log(JSON.stringify(localStorage), localStorage.getItem('b'), sessionStorage.length);";
    prints("", program, r#"{"a":"1"} null 0"#);
}

#[test]
fn what_is_not_modelled_is_refused_by_name() {
    for (program, name) in [
        ("log(document.body.offsetWidth)", "`HTMLElement.offsetWidth`"),
        ("document.body.attachInternals()", "`HTMLElement.attachInternals`"),
        ("log(getComputedStyle(document.body).width)", "the computed `width` of `<body>`"),
        ("getComputedStyle(document.body, '::after')", "the pseudo-element `::after`"),
        (
            "document.body.innerHTML = '<style>@import \"a\";</style>'; log(getComputedStyle(document.body).color)",
            "not read",
        ),
        ("document.querySelector(':hover')", "`:hover`"),
        ("document.body.innerHTML = '<div>'.repeat(1e5)", "nested more than 512 deep"),
        ("document.createElement('link').addEventListener('load', () => {})", "`load` event of `<link>`"),
        ("Object.assign(document.createElement('a'), { href: '/next' }).click()", "navigation to `/next`"),
    ] {
        check(program).is_refused_with(&[name]);
    }
}

#[test]
fn a_record_says_what_changed_and_where() {
    let program = "const observer = new MutationObserver(() => log('never'));
        observer.observe(body, { childList: true, subtree: true, attributeOldValue: true });
        b.replaceWith('text');
        a.id = 'new';
        const [tree, attribute] = observer.takeRecords();
        log(tree.addedNodes[0].data, tree.removedNodes[0].id, tree.previousSibling.id, attribute.oldValue);";
    prints("<p id=a></p><p id=b></p>", program, "text b new a");
}

#[test]
fn a_removed_node_is_observed_until_the_next_notification() {
    let program = "const node = a;
        new MutationObserver((records) => log(records.length)).observe(body, { attributes: true, subtree: true });
        node.remove();
        node.title = 'seen';
        setTimeout(() => node.title = 'unseen');";
    prints("<p id=a></p>", program, "1");
}

#[test]
fn engines_call_observers_in_the_order_of_creation() {
    let program = "for (const name of ['head', 'body'])
            new MutationObserver(() => log(name)).observe(document[name], { attributes: true });
        document.body.id = document.head.id = 'head first';
        queueMicrotask(() => { document.body.id = 'body first'; document.head.id = ''; });";
    check(program).has_marked(&["head body body head", "head body head body [chromium, firefox]"]);
    check_with(program, &["--quirks", "chromium"]).has_exactly(&["head body head body"]);
}

#[test]
fn an_observer_that_throws_does_not_stop_the_next() {
    check(
        "for (const callback of [() => { throw new Error('first'); }, () => log('second')])
            new MutationObserver(callback).observe(document.body, { attributes: true });
        document.body.id = 'changed';",
    )
    .has_exactly(&["Uncaught Error: first second"]);
}

#[test]
fn an_observer_that_feeds_itself_is_proved_to_starve() {
    check(
        "// @claim starves
        const redraw = () => document.body.replaceChildren(document.createElement('p'));
        new MutationObserver(redraw).observe(document.body, { childList: true, subtree: true });
        redraw();",
    )
    .exits(0);
}

#[test]
fn adding_and_removing_nodes_for_ever_is_a_finite_graph() {
    check(
        "// @claim invariant document.body.children.length <= 1
        setInterval(() => {
            if (document.body.firstChild) return document.body.firstChild.remove();
            const toast = document.body.appendChild(document.createElement('p'));
            toast.classList.add('toast');
            new MutationObserver(() => {}).observe(toast, { attributes: true });
        }, 100);",
    )
    .exits(0);
}

#[test]
fn a_deep_tree_is_copied_searched_and_serialised() {
    let program = "let top = document.createElement('i');
        for (let depth = 1; depth < 1000; depth++) { const next = document.createElement('i'); next.append(top); top = next; }
        log(top.cloneNode(true).outerHTML.length, top.querySelectorAll('i i').length);";
    prints("", &format!("{{ {program} }}"), "7000 999");
}

#[test]
fn storage_lists_its_keys_in_any_order_and_keeps_to_it() {
    check(
        "for (const key of 'abc') localStorage[key] = 1;
         const keys = Object.keys(localStorage); localStorage.a = 2; localStorage.removeItem(keys[0]);
         log(keys.join(''), localStorage.key(0) === keys[1])",
    )
    .has_exactly(&["abc true", "acb true", "bac true", "bca true", "cab true", "cba true"]);
}
