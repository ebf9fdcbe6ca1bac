//! The scripts in `probes` print what they print in Chromium.

mod support;

use std::fs::read_to_string;

use support::{ordinary_lines, root};

#[track_caller]
fn prints_as_chromium_does(probe: &str) {
    let read = |name: &str| read_to_string(root().join("checker/loopcheck/tests/probes").join(name)).unwrap();
    let lines = ordinary_lines(&(read("_prelude.js") + &read(&format!("{probe}.js"))), &[]);
    let expected = read(&format!("{probe}.txt"));
    for (line, expected) in lines.iter().zip(expected.lines()) {
        assert_eq!(line, expected);
    }
    assert_eq!(lines.len(), expected.lines().count());
}

#[test]
fn shadow_trees_slots_and_their_events() {
    prints_as_chromium_does("shadow");
}

#[test]
fn ranges_selections_and_traversal() {
    prints_as_chromium_does("ranges");
}

#[test]
fn computed_styles_and_sheets() {
    prints_as_chromium_does("styles");
}

#[test]
fn svg_transfers_and_the_smaller_interfaces() {
    prints_as_chromium_does("interfaces");
}
