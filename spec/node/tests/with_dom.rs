//! The DOM on Node's loop.

use std::collections::BTreeSet;

use loopcheck_host::{Executable, Model, Options, Platform, Profile, Quirks, Speculations, State, Stop};
use loopcheck_node::profiles::{NODE, NODE_WITH_DOM};
use loopcheck_script::{Allowance, Goal};

/// The lines of every run, each joined by commas.
fn outcomes(profile: &'static Profile, program: &str) -> Result<BTreeSet<String>, Stop> {
    let model = Model { platform: Platform::Node, jitter: Some(4), ..Model::default() }.with_quirks(Quirks::None);
    let speculations = Speculations { clock_is_unread: false, ..Speculations::default() };
    let options = Options { model, speculations, ..Options::default() };
    let mut loaded = Executable::new(options.clone(), profile);
    loaded.vm(0).compile(program, "file:///main.js", Goal::Script).unwrap();
    loaded.vm(0).link().unwrap();
    loaded.finish_loading();
    let (mut executable, initial) = loaded.start(options);
    let mut found = BTreeSet::new();
    explore(&mut executable, &initial, &[], &mut found).map(|()| found)
}

fn explore(
    executable: &mut Executable,
    state: &State,
    lines: &[String],
    found: &mut BTreeSet<String>,
) -> Result<(), Stop> {
    let turns = state.turns();
    found.extend(turns.is_empty().then(|| lines.join(", ")));
    for turn in turns {
        let taken = executable.take(state, turn, &[], &Allowance::default())?;
        assert!(taken.transcript.picks.is_empty(), "these programs make no choice inside a turn");
        let printed = taken.transcript.lines.iter().map(|line| line.text.clone());
        let lines: Vec<_> = lines.iter().cloned().chain(printed).collect();
        explore(executable, &taken.next.expect("each turn ends"), &lines, found)?;
    }
    Ok(())
}

#[track_caller]
fn has_exactly(program: &str, expected: &[&str]) {
    assert_eq!(outcomes(&NODE_WITH_DOM, program).unwrap(), expected.iter().map(|it| it.to_string()).collect());
}

#[test]
fn only_that_profile_has_a_document() {
    let program = "console.log(document.body.localName, typeof process.nextTick, window === globalThis)";
    has_exactly(program, &["body function true"]);
    assert!(matches!(outcomes(&NODE, program), Err(Stop::Unsupported { feature, .. }) if feature.contains("document")));
}

#[test]
fn an_event_is_captured_and_bubbles_up_to_the_window() {
    has_exactly(
        "document.body.innerHTML = '<p><button></button></p>';
        const button = document.querySelector('button');
        button.onclick = () => console.log('button');
        button.parentNode.addEventListener('click', () => console.log('bubbles'));
        button.parentNode.addEventListener('click', () => console.log('captured'), true);
        window.addEventListener('click', (event) => console.log(event instanceof MouseEvent));
        button.click();",
        &["captured, button, bubbles, true"],
    );
}

#[test]
fn a_mutation_observer_is_a_microtask_and_so_follows_the_ticks() {
    has_exactly(
        "new MutationObserver(() => console.log('observer')).observe(document.body, { childList: true });
        setImmediate(() => console.log('immediate'));
        document.body.append('text');
        process.nextTick(() => console.log('tick'));",
        &["tick, observer, immediate"],
    );
}

#[test]
fn a_task_of_the_dom_keeps_the_process_alive_and_has_no_checkpoint_between_its_listeners() {
    has_exactly(
        "const details = document.body.appendChild(document.createElement('details'));
        details.addEventListener('toggle', () => {
            queueMicrotask(() => console.log('microtask'));
            console.log('first');
        });
        details.addEventListener('toggle', () => console.log('second'));
        details.open = true;",
        &["first, second, microtask"],
    );
}

#[test]
fn a_task_of_the_dom_races_a_timer() {
    has_exactly(
        "const details = document.body.appendChild(document.createElement('details'));
        details.ontoggle = () => console.log('toggle');
        setTimeout(() => console.log('timer'));
        details.open = true;",
        &["timer, toggle", "toggle, timer"],
    );
}

#[test]
fn the_exception_of_a_listener_ends_the_process() {
    has_exactly(
        "document.body.onclick = () => { throw new Error('no') };
        setImmediate(() => console.log('too late'));
        document.body.click();
        console.log('returned');",
        &["returned, Uncaught Error: no"],
    );
}
