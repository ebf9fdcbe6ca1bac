//! A decisive choice, as the page has it.

use serde_json::{Value, json};

use super::tables::{Tables, cut};
use crate::explain::{Decisive, Task, Use};

pub fn decisive(decisive: &Decisive, tables: &mut Tables) -> Value {
    let Some(decision) = decisive.decision() else { return json!("no race") };
    let mut task = |it: &Task| json!({ "name": cut(&it.name()), "at": it.at.as_ref().map(|at| tables.cite(at)) });
    let tasks: Vec<_> = [&decision.first].into_iter().chain(&decision.second).map(&mut task).collect();
    let mut told = |it: &Use| {
        let (at, caller) = (tables.cite(&it.at), it.caller.as_ref().map(|at| tables.cite(at)));
        json!({ "words": cut(&it.words()), "predicate": cut(&it.predicate()), "turn": it.turn, "at": at, "caller": caller })
    };
    let shared = decision
        .shared
        .iter()
        .map(|it| json!({ "title": cut(&it.title()), "name": cut(&it.name), "uses": Vec::from_iter(it.uses.iter().map(&mut told)) }));
    json!({
        "title": cut(&decision.title()), "given": decision.given, "tasks": tasks, "shared": shared.collect::<Vec<_>>(),
        "turns": [Some(decision.turn), decision.second_turn], "passing_turns": decision.passing_turns,
        "passing": decision.passing.schedule,
    })
}
