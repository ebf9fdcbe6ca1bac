//! `PerformanceObserver`. The orders are those of Chromium 156, and of Node 20 and 26.

mod support;

use support::{Ran, check, check_with};

fn node(program: &str) -> Ran {
    check_with(program, &["--host", "node"])
}

/// `watch` makes an observer that prints its name and its entries, and then queues a microtask.
fn watching(program: &str) -> String {
    let helpers = "const mark = (name, startTime) => performance.mark(name, { startTime });
        const watch = (name, options, then) => {
            const observer = new PerformanceObserver((list) => {
                log(`${name}:${list.getEntries().map((entry) => entry.name).join('')}`);
                queueMicrotask(() => log('.'));
                then?.();
            });
            observer.observe(options);
            return observer;
        };";
    format!("{helpers} {program}")
}

#[test]
fn a_checkpoint_follows_each_observer_only_in_a_browser() {
    let program =
        watching("watch('a', { type: 'mark' }); watch('b', { entryTypes: ['mark'] }); mark('y', 2); mark('x', 1)");
    check(&program).has_exactly(&["a:xy . b:xy ."]);
    node(&program).has_exactly(&["a:xy b:xy . ."]);
}

#[test]
fn the_text_calls_observers_in_the_order_of_registering_and_engines_in_that_of_waking() {
    let program = watching(
        "watch('a', { type: 'measure' }); watch('b', { type: 'mark' });
        mark('x', 1); performance.measure('y', { start: 1, end: 2 })",
    );
    check(&program).has_exactly(&["a:y . b:x .", "b:x . a:y ."]);
    check_with(&program, &["--quirks", "none"]).has_exactly(&["a:y . b:x ."]);
    check_with(&program, &["--quirks", "chromium"]).has_exactly(&["b:x . a:y ."]);
    node(&program).has_exactly(&["b:x a:y . ."]);
}

#[test]
fn the_task_races_a_timer_in_a_browser_and_is_an_immediate_in_node() {
    let start = watching("watch('a', { type: 'mark' }); setTimeout(() => log('late'), 100).unref?.();");
    check(&format!("{start} mark('x', 1); setTimeout(() => log('timer'))"))
        .has_exactly(&["a:x . timer late", "timer a:x . late"]);
    node(&format!("{start} setImmediate(() => log('before')); mark('x', 1); setImmediate(() => log('after'))"))
        .has_exactly(&["before a:x . after"]);
}

#[test]
fn only_a_buffered_observer_hears_of_earlier_entries() {
    let program = watching("mark('x', 1); watch('a', { type: 'mark' }); watch('b', { type: 'mark', buffered: true })");
    check(&program).has_exactly(&["b:x ."]);
    node(&program).has_exactly(&["b:x ."]);
}

#[test]
fn only_node_calls_an_observer_whose_entries_were_taken() {
    let program = watching(
        "const [a, b] = ['a', 'b'].map((name) => watch(name, { type: 'mark' }));
        mark('x', 1); log(a.takeRecords().length); b.disconnect(); log(b.takeRecords().length)",
    );
    check(&program).has_exactly(&["1 0"]);
    node(&program).has_exactly(&["1 0 a: ."]);
}

#[test]
fn an_entry_that_a_callback_makes_takes_another_task() {
    let program = watching("let n = 0; watch('a', { type: 'mark' }, () => n++ || mark('y', 2)); mark('x', 1)");
    check(&program).has_exactly(&["a:x . a:y ."]);
    node(&program).has_exactly(&["a:x . a:y ."]);
}

#[test]
fn bad_options_throw() {
    let program = "const observer = new PerformanceObserver(() => {});
        const attempt = (options) => { try { observer.observe(options); log('ok') } catch (error) { log(error.name) } };
        [{}, { type: 'mark', entryTypes: [] }, { type: 'unheard-of' }, { entryTypes: ['mark'] }].forEach(attempt);
        observer.disconnect();
        attempt({ entryTypes: ['mark'] })";
    check(program).has_exactly(&["TypeError TypeError ok InvalidModificationError InvalidModificationError"]);
    node(program).has_exactly(&["TypeError TypeError ok InvalidModificationError ok"]);
}

#[test]
fn an_engines_own_entries_are_refused_by_name() {
    check("new PerformanceObserver(() => {}).observe({ entryTypes: ['mark', 'longtask'] })")
        .is_refused_with(&["`longtask`"]);
    node("new (require('perf_hooks').PerformanceObserver)(() => {}).observe({ type: 'gc' })")
        .is_refused_with(&["`gc`"]);
}
