//! What to call two tasks, so that a reader can tell them apart.

use loopcheck_host::{Cause, InBrowser, InNode, MAIN, Start, Turn};

use crate::load::Program;

pub fn names(tasks: [(Turn, &Cause); 2], program: &Program) -> [String; 2] {
    let plain = tasks.map(|(turn, cause)| match cause.what.rsplit_once(", ").filter(|_| turn.on != MAIN) {
        Some((task, on)) => format!("{task} ({on})"),
        None => cause.what.clone(),
    });
    if plain[0] != plain[1] {
        return plain;
    }
    let lines = tasks.map(|(_, cause)| cause.at.map(|at| program.place(at).line));
    let serials = tasks.map(|(turn, _)| match turn.start {
        Start::Browser(InBrowser::Timer(serial) | InBrowser::Parallel(serial))
        | Start::Node(InNode::Timer(serial) | InNode::Io(serial) | InNode::Message(serial)) => serial,
        _ => 0,
    });
    [0, 1].map(|own| match lines[own] {
        Some(line) if lines[0] != lines[1] => format!("{} of line {line}", plain[own]),
        _ if serials[0] == serials[1] => plain[own].clone(),
        _ => format!("{} (the {} one)", plain[own], if serials[own] < serials[1 - own] { "older" } else { "newer" }),
    })
}
