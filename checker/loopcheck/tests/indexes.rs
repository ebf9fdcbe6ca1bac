//! The host's indexes and caches, against the plain computation that each stands for. The programs make random changes
//! from a fixed seed, and compare after each with a model that they keep themselves.

mod support;

use support::{check, check_with, gist, states};

const RANDOM: &str = "
    let seed = 7;
    const below = (count) => (seed = (seed * 48271) % 2147483647) % count;
    const pick = (list) => list[below(list.length)];
    const expect = (found, wanted, what) => {
        if (found !== wanted) throw new Error(`${what}: ${found}, and not ${wanted}`);
    };";

/// Runs `step` many times in each of two turns that race, so that each also meets the state which the other has left.
#[track_caller]
fn agrees(host: &str, setup: &str, step: &str) {
    let race =
        if host == "node" { "setImmediate(run); setTimeout(run)" } else { "fetch('/').then(run); setTimeout(run)" };
    let run = format!("function run() {{ for (let step = 0; step < 400; step++) {{ {step} }} console.log('same') }}");
    check(&format!("// @host {host}\n{RANDOM}\n{setup}\n{run}\n{race}")).has_exactly(&["same same"]).exits(0);
}

const TREE: &str = "
    const { body } = document;
    const kids = (node) => { const all = []; for (let it = node.firstChild; it; it = it.nextSibling) all.push(it); return all };
    const elements = (node) => kids(node).filter((it) => it.nodeType === 1);
    const under = (node) => elements(node).flatMap((it) => [it, ...under(it)]);
    const names = Array.from({ length: 60 }, (_, i) => (i % 2 ? 'n' : 'N') + (i >> 1));
    function make() {
        const made = document.createElement(pick(['p', 'p', 'img', 'input']));
        if (below(2)) made.id = pick(names);
        if (below(2)) made.className = 'c';
        if (below(4) === 0) made.append(make());
        return made;
    }
    const form = body.appendChild(document.createElement('form'));
    for (let i = 0; i < 40; i++) form.append(make(), 'text');
    const away = [make()];
    function change(near) {
        const node = (below(3) && near) || pick(kids(form));
        const element = node.nodeType === 1 ? node : pick(under(form));
        pick([
            () => form.append(make()),
            () => form.prepend(below(2) ? make() : 'text'),
            () => node.before(make()),
            () => node.after(below(2) ? make() : 'text'),
            () => node.replaceWith(away.pop() ?? make()),
            () => (away.push(element), element.remove()),
            () => form.lastChild.remove(),
            () => form.firstChild.remove(),
            () => element.append(make()),
            () => (element.textContent = 'text'),
            () => (element.id = pick(names)),
            () => (pick(away) ?? element).setAttribute('id', pick(names)),
            () => element.removeAttribute('id'),
            () => element.classList.toggle('c'),
            () => element.setAttribute('name', pick(names)),
            () => element.setAttribute('type', pick(['image', 'text'])),
        ])();
    }";

#[test]
fn an_element_is_found_by_its_id_as_by_a_walk() {
    let step = "
        change();
        const all = under(body), name = pick(names), scope = pick(all);
        expect(document.getElementById(name), all.find((it) => it.id === name) ?? null, name);
        expect(document.querySelector('p#' + name), document.querySelector(`p:is(#${name})`), name);
        expect(scope.querySelectorAll('#' + name).length, scope.querySelectorAll(`:is(#${name})`).length, name);
        const named = all.filter((it) => it.id === name || (it.localName === 'img' && it.getAttribute('name') === name));
        expect(named.length > 1 ? window[name].length : window[name], named.length > 1 ? named.length : named[0], name);";
    agrees("browser", TREE, step);
}

#[test]
fn a_live_collection_has_what_a_walk_finds() {
    let lists = "
        const lists = [
            [form.childNodes, () => kids(form)],
            [form.children, () => elements(form)],
            [body.getElementsByTagName('P'), () => under(body).filter((it) => it.localName === 'p')],
            [form.getElementsByClassName('c'), () => under(form).filter((it) => it.className === 'c')],
            [document.getElementsByName('n1'), () => under(body).filter((it) => it.getAttribute('name') === 'n1')],
            [form.elements, () => under(form).filter((it) => it.localName === 'input' && it.type !== 'image')],
        ];";
    let step = "
        const [list, walk] = lists[(step >> 3) % lists.length];
        for (let changes = 0; changes < 2; changes++) change(list[below(list.length + 1)]);
        const wanted = walk();
        expect(list.length, wanted.length, 'length');
        for (let i = 0; i <= wanted.length; i++) expect(list[i], wanted[i], i);
        expect(form.childElementCount, elements(form).length, 'count');";
    agrees("browser", &format!("{TREE}{lists}"), step);
}

#[test]
fn a_storage_is_a_sorted_map() {
    let step = "
        const key = 'k' + below(150);
        if (below(8) < (step < 250 ? 6 : 0)) localStorage[key] = model[key] = '' + step;
        else delete localStorage[key], delete model[key];
        expect(localStorage.length, Object.keys(model).length, 'length');
        for (const key of ['k' + below(150), 'k' + below(150)]) expect(localStorage.getItem(key), model[key] ?? null, key);";
    agrees("browser", "const model = {};", step);

    let program = "
        for (let i = 0; i < 100; i++) localStorage.setItem('k' + (100 + ((i * 37) % 100)), i);
        const listed = Object.keys(localStorage), taken = [];
        for (; localStorage.length > 0; localStorage.removeItem(taken.at(-1))) taken.push(localStorage.key(0));
        log(listed.join() === taken.join(), listed[0], listed[40], localStorage.key(0))";
    check(program).has_exactly(&["true k100 k140 null", "true k199 k159 null"]);
}

#[test]
fn a_storage_keeps_count_of_its_quota() {
    let program = "
        const fits = (key, size) => { try { return (localStorage[key] = 'x'.repeat(size)), true } catch { return false } };
        log(fits('a', 3e6), fits('b', 3e6), fits('a', 1e6), fits('b', 3e6), fits('c', 3e6));
        delete localStorage.b;
        log(fits('c', 3e6), localStorage.clear(), fits('d', 5e6))";
    check(program).has_exactly(&["true false true true false true undefined true"]);
}

#[test]
fn listeners_are_called_as_a_plain_list_would_have_them() {
    let setup = "
        const target = new EventTarget(), called = [], controllers = [new AbortController(), new AbortController()];
        const callbacks = Array.from({ length: 30 }, (_, i) => () => void called.push(i));
        let model = [];";
    let step = "
        const [type, number, action] = [pick(['a', 'b', 'c']), below(30), below(16)];
        const known = model.find((it) => it.type === type && it.number === number);
        if (action < 11) {
            const options = { once: below(4) === 0, signal: controllers[below(8)]?.signal };
            target.addEventListener(type, callbacks[number], options);
            if (!known) model.push({ type, number, ...options });
        } else if (action < 13) {
            target.removeEventListener(type, callbacks[number]);
            model = model.filter((it) => it !== known);
        } else if (action < 14) {
            controllers.splice(below(2), 1, new AbortController())[0].abort();
            model = model.filter((it) => !it.signal?.aborted);
        } else {
            target.dispatchEvent(new Event(type));
            expect(called.splice(0).join(), model.filter((it) => it.type === type).map((it) => it.number).join(), type);
            model = model.filter((it) => it.type !== type || !it.once);
        }";
    agrees("browser", setup, step);
    agrees("node", setup, step);
}

#[test]
fn a_folder_lists_its_files_in_order() {
    let step = "
        const [name, other] = [0, 1].map(() => below(90).toString(4));
        expect(fs.existsSync('/tmp/' + name), model.has(name), name);
        if (!model.has(name)) step < 250 && (fs.writeFileSync('/tmp/' + name, ''), model.add(name));
        else if (below(4) === 0) fs.renameSync('/tmp/' + name, '/tmp/' + other), model.delete(name), model.add(other);
        else if (step > 150) fs.unlinkSync('/tmp/' + name), model.delete(name);
        if (step % 8 === 0) expect(fs.readdirSync('/tmp').join(), [...model].sort().join(), 'names');";
    agrees("node", "const fs = require('fs'), model = new Set();", step);
}

#[test]
fn a_file_that_has_room_to_grow_shows_none_of_it() {
    let step = "
        const [added, length] = [String(step).repeat(100), below(model.length + 600)];
        if (below(30) > 0) fs.appendFileSync('/tmp/f', added), (model += added);
        else fs.truncateSync('/tmp/f', length), (model = model.slice(0, length).padEnd(length, '\\0'));
        if (step % 8 === 0) expect(fs.readFileSync('/tmp/f', 'latin1'), model, 'content');";
    agrees("node", "const fs = require('fs'); let model = ''; fs.writeFileSync('/tmp/f', '');", step);
}

/// Both orders of two writers end in one state, so the turns after them add as many states as if the keys always came in
/// one order.
#[test]
fn the_order_of_writing_is_no_part_of_a_state() {
    let in_browser = "const write = (name) => localStorage.setItem(name, ''), later = () => fetch('/');";
    let in_node = "// @host node\nconst fs = require('fs'), write = (name) => fs.writeFileSync('/tmp/' + name, '');
        const later = () => new Promise((resolve) => fs.stat('/tmp', resolve));";
    for host in [in_browser, in_node] {
        let states_with = |key: &str, turns: u32| {
            states(&check(&format!(
                "{host} let count = 0;
                const writer = async (first) => {{
                    await later();
                    for (let i = 0; i < 20; i++, count++) write('k' + ({key}));
                }};
                Promise.all([writer(0), writer(1)]).then(async () => {{ for (let i = 0; i < {turns}; i++) await later() }})"
            )))
        };
        let [in_one_order, in_two] = ["count", "2 * i + first"].map(|key| states_with(key, 5) - states_with(key, 2));
        assert!(in_one_order > 0 && in_two == in_one_order, "{host}: {in_two} and {in_one_order}");
    }
}

/// The searches for ids come from an index, and the list from a memo, in turns that the transition cache reuses.
#[test]
fn an_answer_from_a_memo_still_depends_on_the_tree() {
    let program = "
        const { body } = document;
        body.innerHTML = '<p></p>'.repeat(100) + '<p id=last></p>';
        const look = () => {
            for (let i = 0; i < 20; i++) document.getElementById('none') || body.children.length;
            log(`${!!document.getElementById('new')}:${body.children.length}`);
        };
        const [renamed, removed] = [body.children[50], body.children[70]];
        fetch('/a').then(look);
        fetch('/b').then(() => void (renamed.id = 'new'));
        fetch('/c').then(() => removed.remove());";
    let ran = check_with(program, &["--cache", "always"]);
    ran.has_exactly(&["false:101", "false:100", "true:101", "true:100"]);
    assert_eq!(gist(&ran), gist(&check_with(program, &["--no-reduce", "--cache", "never"])));
}

/// The loop reads only through a memo, and each round is just like the last but for the list that it shortens.
#[test]
fn a_loop_that_a_memo_ends_is_not_proved_endless() {
    let program = "
        const { body } = document;
        body.innerHTML = '<p></p>'.repeat(9000);
        const list = body.getElementsByTagName('p');
        while (list[0]) list[0].remove();
        log('done')";
    check(program).has_exactly(&["done"]).exits(0);
}

#[test]
fn process_is_an_event_emitter() {
    let program = "// @host node
        const EventEmitter = require('events');
        log(process instanceof EventEmitter, process.on === EventEmitter.prototype.on, process.eventNames().join());
        process.on('newListener', (name) => log('new', name)).once('exit', (code) => log('exit', code));";
    check(program).has_exactly(&["true true newListener,removeListener,warning new exit exit 0"]);
    let patched = "// @host node
        const { emit } = process;
        process.emit = function (name, ...values) { return log(name), emit.call(this, name, ...values) };";
    check(patched).has_exactly(&["beforeExit exit"]);
}
