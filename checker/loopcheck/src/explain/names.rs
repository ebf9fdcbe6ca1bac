//! What to call two tasks, so that a reader can tell them apart.

use loopcheck_host::{Cause, MAIN, Turn};

use crate::load::Program;
use crate::replay::lineage::serial;

pub fn names(tasks: [(Turn, &Cause); 2], program: &Program) -> [String; 2] {
    let plain = tasks.map(|(turn, cause)| {
        match cause.what.rsplit_once(", ").filter(|(_, on)| turn.on != MAIN || on.starts_with("in tab ")) {
            Some((task, on)) => format!("{task} ({on})"),
            None => cause.what.clone(),
        }
    });
    if plain[0] != plain[1] {
        return plain;
    }
    let plain = plain.map(|name| name.replace(" of unknown delay", ""));
    let places = tasks.map(|(_, cause)| cause.at.map(|at| program.place(at)));
    let [lines, files] = [
        places.each_ref().map(|place| place.as_ref().map(|it| format!("line {}", it.line))),
        places.each_ref().map(|place| place.as_ref().map(|it| format!("{}:{}", it.label, it.line))),
    ];
    let is_one_file = places[0].as_ref().zip(places[1].as_ref()).is_none_or(|(one, other)| one.file == other.file);
    let lines = if is_one_file { lines } else { files };
    let serials = tasks.map(|(turn, _)| serial(turn));
    [0, 1].map(|own| match &lines[own] {
        Some(line) if lines[0] != lines[1] => format!("{} of {line}", plain[own]),
        _ if serials[0] == serials[1] => plain[own].clone(),
        _ => format!("{} (the {} one)", plain[own], if serials[own] < serials[1 - own] { "older" } else { "newer" }),
    })
}
