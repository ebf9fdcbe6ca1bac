//! Events, their dispatch, and aborting.

mod support;

use support::{check, check_with};

#[track_caller]
fn prints(program: &str, lines: &str) {
    check(program).has_exactly(&[lines]);
}

#[test]
fn the_path_is_fixed_when_the_dispatch_starts() {
    prints(
        "document.body.innerHTML = '<p id=p><b id=b></b></p>';
        const target = b;
        for (const [name, at] of [['window', window], ['p', p], ['b', b]]) {
            at.addEventListener('x', (event) => log(name + event.eventPhase));
            at.addEventListener('x', (event) => { target.remove(); log(name + event.eventPhase + 'c') }, true);
        }
        const event = new Event('x', { bubbles: true });
        target.dispatchEvent(event);
        log(event.composedPath().length, event.currentTarget, window.event);",
        "window1c p1c b2c b2 p3 window3 0 null undefined",
    );
}

#[test]
fn only_chromium_mixes_the_passes_of_a_plain_target() {
    let program = "const target = new EventTarget();
        target.addEventListener('x', () => log('plain'));
        target.addEventListener('x', () => log('capture'), true);
        target.dispatchEvent(new Event('x'));";
    check(program).has_marked(&["capture plain", "plain capture [chromium]"]);
    check_with(program, &["--quirks", "chromium"]).has_exactly(&["plain capture"]);
}

#[test]
fn members_are_converted_and_checked() {
    prints(
        "const event = new MouseEvent('x', { clientX: '3.9', button: 2, ctrlKey: 1 });
        log(event.x, event.which, event.getModifierState('Control'), JSON.stringify(event));
        for (const make of [() => new UIEvent('x', { view: 7 }), () => new PromiseRejectionEvent('x', {}),
            () => Reflect.construct(Event, ['x'], CustomEvent).detail, () => dispatchEvent(document.createEvent('Event'))]) {
            try { make() } catch (error) { log(error.name) }
        }",
        "3 3 true {\"isTrusted\":false} TypeError TypeError TypeError InvalidStateError",
    );
}

#[test]
fn a_time_stamp_is_of_the_making_not_of_the_reading() {
    prints(
        "let first;
        setTimeout(() => first = new Event('x'), 10);
        setTimeout(() => {
            const between = new Event('x').timeStamp - first.timeStamp;
            log(between >= 96, between <= 104);
        }, 110);",
        "true true",
    );
}

#[test]
fn onerror_gets_the_place() {
    prints("onerror = (...all) => !log(all[2], all[3], all[4].message);\n  throw new Error('no')", "2 9 no");
}

#[test]
fn a_dom_exception_has_a_code_and_can_be_cloned() {
    prints(
        "const copy = structuredClone(new DOMException('gone', 'NotFoundError'));
        log(copy instanceof DOMException, copy.code, `${copy}`, Object.getOwnPropertyNames(copy).length)",
        "true 8 NotFoundError: gone 0",
    );
}

#[test]
fn a_request_is_aborted_in_its_place_among_dependent_signals() {
    prints(
        "const controller = new AbortController(), { signal } = controller;
        AbortSignal.any([signal]).onabort = () => queueMicrotask(() => log('older'));
        fetch('/', { signal }).catch(() => log('request'));
        AbortSignal.any([signal]).onabort = () => queueMicrotask(() => log('younger'));
        controller.abort();",
        "older request younger",
    );
}

#[test]
fn microtasks_run_between_the_listeners_of_a_timeout() {
    prints(
        "const signal = AbortSignal.timeout(5);
        signal.addEventListener('abort', () => queueMicrotask(() => log('microtask')));
        AbortSignal.any([signal]).onabort = () => log(signal.reason.name);",
        "microtask TimeoutError",
    );
}

#[test]
fn a_signal_does_not_grow_with_its_requests() {
    let program = "const { signal } = new AbortController();
        (async () => { for (;;) await fetch('/', { signal }) })();";
    assert_eq!(check(program).json()["complete"], true);
}
