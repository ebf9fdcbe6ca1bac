//! IndexedDB.

mod support;

use std::collections::BTreeSet;

use support::{Ran, check, check_with, gist, states, with_files};

/// `open` gives a connection to a database with the stores `a` and `b`, and `done` a request's result.
const HELPERS: &str = "
    const done = (request) => new Promise((resolve, reject) => {
      request.onsuccess = () => resolve(request.result);
      request.onerror = () => reject(request.error);
    });
    const open = (version) => {
      const request = indexedDB.open('db', version);
      request.onupgradeneeded = ({ oldVersion }) => oldVersion || ['a', 'b'].map((it) => request.result.createObjectStore(it));
      return done(request);
    };
    const reading = (db, name = 'a') => db.transaction(name).objectStore(name);
    const writing = (db, name = 'a') => db.transaction(name, 'readwrite').objectStore(name);
    const attempt = (work) => { try { work(); return 'ok'; } catch (error) { return error.name; } };";

fn program(body: &str) -> String {
    format!("{{ {HELPERS}\nopen().then(async (db) => {{ {body} }}); }}")
}

fn opened(body: &str) -> Ran {
    check(&program(body))
}

/// Each body runs once its own connection is open. The page makes the worker then.
fn with_worker(page: &str, worker: &str, flags: &[&str]) -> Ran {
    let page = format!("const worker = new Worker('w.js'); {page}");
    let [page, worker] = [&page, worker].map(|body| format!("const log = console.log;\n{}", program(body)));
    with_files(&[("page.js", &page), ("w.js", &worker)], &[&["check", "--json", "page.js"], flags].concat())
}

#[test]
fn a_transaction_survives_its_own_requests_and_microtasks_and_nothing_else() {
    opened(
        "const store = writing(db);
         await null; await done(store.put(1, 1)); await null;
         log(attempt(() => store.put(2, 2)));
         await new Promise((resolve) => setTimeout(resolve));
         log(attempt(() => store.put(3, 3)), await done(reading(db).count()));",
    )
    .has_exactly(&["ok TransactionInactiveError 2"]);
}

#[test]
fn a_transaction_made_in_one_listener_is_inactive_in_the_next() {
    opened(
        "const own = reading(db), request = own.get(1); let other;
         request.addEventListener('success', () => { other = reading(db); });
         request.addEventListener('success', () => log(attempt(() => other.get(1)), attempt(() => own.get(1))));",
    )
    .has_exactly(&["TransactionInactiveError ok"]);
}

#[test]
fn an_inactive_transaction_can_be_aborted_only_while_a_result_is_due() {
    opened(
        "const store = writing(db); store.put(1, 1);
         setTimeout(async () => log(attempt(() => store.transaction.abort()), await done(reading(db).count())));",
    )
    .has_exactly(&["ok 0", "InvalidStateError 1"]);
}

#[test]
fn only_a_writer_orders_transactions() {
    let race = |first: &str, second: &str| {
        opened(&format!("done({first}.get(1)).then(() => log(1)); done({second}.get(1)).then(() => log(2));"))
    };
    race("reading(db)", "reading(db)").has_exactly(&["1 2", "2 1"]);
    race("writing(db)", "writing(db, 'b')").has_exactly(&["1 2", "2 1"]);
    race("reading(db)", "writing(db)").has_exactly(&["1 2"]);
    race("writing(db)", "reading(db)").has_exactly(&["1 2"]);
}

#[test]
fn a_transaction_that_is_aborted_while_it_waits_holds_up_no_other() {
    opened(
        "done(writing(db).get(1)).then(() => log('a'));
         const both = db.transaction(['a', 'b'], 'readwrite');
         both.onabort = () => log('abort');
         done(writing(db, 'b').get(1)).then(() => log('b'));
         both.abort();",
    )
    .has_exactly(&["a abort b", "abort a b", "abort b a"]);
}

#[test]
fn an_error_goes_from_the_request_to_the_connection_and_undoes_all() {
    let failing = |listener: &str| {
        opened(&format!(
            "const store = writing(db); store.add(1, 1);
             for (const target of [store.add(2, 1), store.transaction, db]) {{
               target.addEventListener('error', (event) => {{ log(target.constructor.name); {listener} }});
             }}
             log(await done(reading(db).count()));"
        ))
    };
    failing("").has_exactly(&["IDBRequest IDBTransaction IDBDatabase 0"]);
    failing("event.preventDefault(); event.stopPropagation()").has_exactly(&["IDBRequest 1"]);
}

#[test]
fn a_listener_that_throws_aborts_its_transaction() {
    opened(
        "addEventListener('error', (event) => event.preventDefault());
         const store = writing(db);
         store.put(1, 1).onsuccess = () => { throw new Error(); };
         log(await done(reading(db).count()), store.transaction.error.name);",
    )
    .has_exactly(&["0 AbortError"]);
}

#[test]
fn engines_differ_on_a_failure_after_commit() {
    opened(
        "const store = writing(db); store.add(1, 1);
         store.add(2, 1).onerror = (event) => log(event.target.error.name);
         store.transaction.commit();
         log(await done(reading(db).count()));",
    )
    .has_marked(&["AbortError 0", "ConstraintError 0 [chromium]", "ConstraintError 1 [firefox]"]);
}

#[test]
fn an_upgrade_waits_for_the_other_connections() {
    let upgrading = |listener: &str| {
        opened(&format!(
            "db.onversionchange = () => {{ {listener} }};
             Object.assign(indexedDB.open('db', 2), {{ onblocked: () => log('blocked'), onsuccess: () => log('open') }});"
        ))
    };
    upgrading("db.close()").has_exactly(&["open"]);
    upgrading("").has_exactly(&["blocked"]);
    upgrading("writing(db).put(1, 1); db.close()").has_exactly(&["blocked open", "open"]);
}

#[test]
fn an_aborted_upgrade_leaves_the_database_as_it_was() {
    opened(
        "writing(db).put('kept', 1); db.close();
         const request = indexedDB.open('db', 2);
         request.onupgradeneeded = () => {
           request.result.deleteObjectStore('a'); request.result.createObjectStore('c'); request.transaction.abort();
         };
         log(await done(request).catch((error) => error.name));
         db = await open();
         log(db.version, ...db.objectStoreNames, await done(reading(db).get(1)));
         db.close(); await done(indexedDB.deleteDatabase('db'));
         log((await indexedDB.databases()).length, await done(reading(await open()).count()));",
    )
    .has_exactly(&["AbortError 1 a b kept 0 0"]);
}

#[test]
fn a_transaction_made_as_an_upgrade_completes_follows_the_opening() {
    opened(
        "db.close();
         const request = indexedDB.open('db', 2);
         request.onupgradeneeded = () => request.transaction.oncomplete = () => {
           done(writing(request.result).put(1, 1)).then(() => log('put'));
         };
         request.onsuccess = () => log('open');",
    )
    .has_exactly(&["open put"]);
}

#[test]
fn names_may_be_made_of_the_clock_and_of_chance() {
    check(
        "const name = () => 'test' + Date.now() + Math.random();
         for (const store of [name(), name()]) indexedDB.open(name()).onupgradeneeded = ({ target }) => {
           target.result.createObjectStore(store).put(1, 1).onsuccess = () => log('new');
         };",
    )
    .has_exactly(&["new new"]);
}

#[test]
fn values_are_structured_clones() {
    opened(
        "const value = { map: new Map([[1n, /x/g]]), file: new File(['abc'], 'notes.txt') }; value.self = value;
         log(attempt(() => writing(db).put(() => {}, 1)));
         writing(db).put(value, [new Date(5), new Uint8Array([7])]);
         const { key, value: copy } = await done(reading(db).openCursor());
         log(+key[0], key[1].byteLength, copy !== value, copy.self === copy, copy.map.get(1n).flags, copy.file.name);",
    )
    .has_exactly(&["DataCloneError 5 1 true true g notes.txt"]);
}

#[test]
fn random_keys_are_ordered_both_ways_but_only_when_that_is_asked() {
    let body = |reads: &str| {
        opened(&format!(
            "const store = writing(db), ids = ['x', 'y'].map((value) => {{
               const id = crypto.randomUUID(); store.put(value, id); return id;
             }});
             {reads}"
        ))
    };
    body("log(...await done(reading(db).getAll()))").has_exactly(&["x y", "y x"]);
    body("log(await done(reading(db).get(ids[1])), await done(reading(db).count()))").has_exactly(&["y 2"]);
}

#[test]
fn two_readings_of_the_clock_may_be_one_key() {
    opened("await done(writing(db).put(1, Date.now())); writing(db).put(2, Date.now()); log(await done(reading(db).count()));")
        .has_exactly(&["1", "2"]);
}

#[test]
fn a_worker_loses_an_update_only_between_two_transactions() {
    let count = |increment: &str, flags: &[&str]| {
        let page = format!(
            "const other = new Promise((resolve) => worker.onmessage = resolve);
             {increment} await other; log(await done(reading(db).get(1)));"
        );
        with_worker(&page, &format!("{increment} postMessage(0);"), flags)
    };
    let apart = "const old = await done(reading(db).get(1)); await done(writing(db).put((old ?? 0) + 1, 1));";
    let together = "const store = writing(db); await done(store.put((await done(store.get(1)) ?? 0) + 1, 1));";
    assert_eq!(gist(count(apart, &[]).has_exactly(&["1", "2"])), gist(&count(apart, &["--no-reduce"])));
    count(together, &[]).has_exactly(&["2"]);
}

#[test]
fn a_worker_can_act_between_a_message_and_a_transaction_of_one_turn() {
    let worker = "onmessage = async () => log(await done(reading(db).get(1))); postMessage('ready');";
    let page = |acts: &str| with_worker(&format!("worker.onmessage = () => {{ {acts} }};"), worker, &[]);
    page("writing(db).put('new', 1); worker.postMessage(0);").has_exactly(&["new"]);
    page("worker.postMessage(0); writing(db).put('new', 1);").has_exactly(&["new", "undefined"]);
}

#[test]
fn a_worker_may_read_a_commit_before_the_page_hears_of_it() {
    with_worker(
        "worker.onmessage = () => {
           const store = writing(db); store.put('new', 1); store.transaction.oncomplete = () => log('complete');
           worker.postMessage(0);
         };",
        "onmessage = async () => log(await done(reading(db).get(1))); postMessage('ready');",
        &[],
    )
    .has_exactly(&["complete new", "new complete"]);
}

#[test]
fn a_terminated_worker_gives_up_its_locks_and_its_connection() {
    with_worker(
        "worker.onmessage = async () => {
           worker.terminate();
           log(await done(reading(db).count()));
           db.close(); log((await open(2)).version);
         };",
        "const store = writing(db); await done(store.put(1, 1)); postMessage(0); await done(store.put(2, 2));",
        &[],
    )
    .has_exactly(&["0 2", "2 2"]);
}

#[test]
fn a_worker_gets_what_the_page_stored_before_it_and_hears_of_upgrades() {
    let page = format!(
        "const log = console.log; {}",
        program(
            "await done(writing(db).put('early', 1)); await done(reading(db).count());
             new Worker('w.js').onmessage = async () => { db.close(); log((await open(2)).version); };"
        )
    );
    let worker = program(
        "console.log(await done(reading(db).get(1)));
         db.onversionchange = (event) => { console.log('to', event.newVersion); db.close(); }; postMessage(0);",
    );
    with_files(&[("page.js", &page), ("w.js", &worker)], &["check", "--json", "page.js"])
        .has_exactly(&["early to 2 2"]);
}

#[test]
fn a_worker_that_closes_itself_while_it_writes_is_refused() {
    with_worker("", "writing(db).put(1, 1); close();", &[]).is_refused_with(&["closes itself", "not supported"]);
    with_worker("", "reading(db).get(1); close(); log('closed');", &[]).has_exactly(&["closed"]);
}

#[test]
fn ending_a_worker_that_has_asked_for_a_commit_is_refused() {
    let worker = "const store = writing(db); store.put(1, 1); store.transaction.commit(); postMessage(0);";
    with_worker("worker.onmessage = () => worker.terminate();", worker, &[])
        .is_refused_with(&["`commit()`", "not supported"]);
}

#[test]
fn two_tabs_draw_one_number_only_between_two_transactions() {
    let draw = |body: &str, flags: &[&str]| check_with(&format!("// @tabs 2\n{}", program(body)), flags);
    let apart = "const old = await done(reading(db).count()); await done(writing(db).put(0, old)); log(old);";
    let together = "const store = writing(db), old = await done(store.count()); store.put(0, old); log(old);";
    let numbers = |ran: &Ran| BTreeSet::from_iter(ran.outcomes().iter().map(|it| it.matches('0').count()));
    assert_eq!(numbers(&draw(apart, &[])), BTreeSet::from([1, 2]));
    assert_eq!(numbers(&draw(together, &[])), BTreeSet::from([1]));
    assert_eq!(gist(&draw(apart, &[])), gist(&draw(apart, &["--no-reduce"])));
}

#[test]
fn a_removed_frame_gives_up_its_locks_and_its_connection() {
    let page = program(
        "const frame = Object.assign(document.createElement('iframe'), { src: 'frame.html' });
         onmessage = async () => {
           frame.remove();
           const count = await done(reading(db).count());
           db.close(); console.log(count, (await open(2)).version);
         };
         document.body.append(frame);",
    );
    let frame = program(
        "const store = writing(db); await done(store.put(1, 1)); parent.postMessage(0);
         for (;;) await done(store.put(2, 2));",
    );
    let frame = format!("<script>{frame}</script>");
    with_files(&[("page.js", &page), ("frame.html", &frame)], &["check", "--json", "page.js"]).has_exactly(&["0 2"]);
}

#[test]
fn a_cursor_of_firefox_counts_duplicates() {
    check(
        "const request = indexedDB.open('db');
         request.onupgradeneeded = () => {
           const index = request.result.createObjectStore('a').createIndex('i', '');
           [1, 2, 2, 3].forEach((value, key) => index.objectStore.put(value, key));
           index.openCursor(null, 'nextunique').onsuccess = ({ target: { result } }) => {
             if (result.key === 1) result.advance(2);
             else log(result.key);
           };
         };",
    )
    .has_marked(&["3", "2 [firefox]"]);
}

#[test]
fn reads_in_a_row_do_not_multiply_the_states() {
    let ran = check_with(&program("for (let i = 0; i < 30; i++) await done(reading(db).get(i)); log('read');"), &[]);
    assert!(states(ran.has_exactly(&["read"])) < 1000);
}

#[test]
fn a_reader_completes_before_the_third_later_turn_unless_strict() {
    let body = "let reads = 0;
        const first = reading(db); first.transaction.oncomplete = () => log(reads);
        await done(first.get(1));
        while (reads < 6) { await done(reading(db).get(1)); reads++; }";
    assert!(opened(body).has_exactly(&["0", "1", "2", "3"]).stdout.contains("third later turn"));
    check_with(&program(body), &["--strict"]).has_exactly(&["0", "1", "2", "3", "4", "5", "6"]);
}

#[test]
fn a_cursor_of_firefox_reads_ahead_until_the_next_request() {
    let race = |before: &str, after: &str| {
        opened(&format!(
            "const store = writing(db); store.put('x', 1); store.put('y', 2);
             const request = store.openCursor(); {before}
             const cursor = await done(request); {after}
             cursor.continue(); log((await done(request)).value);"
        ))
    };
    let get = "done(store.get(1)).then(() => log('got'));";
    race(get, "").has_marked(&["got y", "y got [firefox]"]);
    race("", get).has_exactly(&["got y"]);
    race("", "done(cursor.update('z')).then(() => log('updated'));").has_exactly(&["updated y"]);
}

#[test]
fn a_test_for_the_feature_assumes_nothing() {
    let ran =
        check("log(typeof indexedDB, 'indexedDB' in window, indexedDB instanceof IDBFactory, typeof indexedDB.open)");
    assert!(!ran.has_exactly(&["object true true function"]).stdout.contains("IndexedDB starts empty"));
    assert!(opened("").stdout.contains("IndexedDB starts empty"));
}
