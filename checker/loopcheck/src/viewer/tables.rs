//! What the turns of an atlas say. Most of it is said many times, so each piece is kept once and named by its index.

use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;
use std::path::Path;

use indexmap::{IndexMap, IndexSet};
use loopcheck_host::manual::Entry;
use loopcheck_host::{Act, Cause, Shown, View};
use loopcheck_script::Site;
use serde::Serialize;
use serde_json::{Value, json};

use crate::explain::foreign;
use crate::load::Program;
use crate::source::Place;

const MOST_CHARACTERS: usize = 400;
/// Of a longer file, the page has only the lines around those that some step names.
const MOST_LINES_OF_THE_USERS: usize = 3000;
const MOST_LINES_OF_A_PACKAGE: usize = 100;
const LINES_AROUND: usize = 4;

pub type Id = usize;

/// Words, with the file and the line that they are about, and how deep they stand in a tree.
#[derive(PartialEq, Eq, Hash, Serialize)]
struct Thing(String, Option<(Id, usize)>, usize);

#[derive(PartialEq, Eq, Hash, Serialize)]
struct StepEntry {
    thing: Id,
    rules: Vec<&'static str>,
    kind: &'static str,
    /// It is folded, with the name of the package whose step it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    foreign: Option<String>,
}

/// A file, with the lines of it that are named.
struct File {
    label: String,
    lines: BTreeMap<usize, String>,
}

/// The lists of a [`View`].
#[derive(PartialEq, Eq, Hash, Serialize)]
struct Moment {
    stack: Id,
    suspended: Id,
    microtasks: Id,
    timers: Id,
    requests: Id,
    frame: Id,
    queues: Vec<(&'static str, Id)>,
}

/// Printed lines, without their middle if there are many.
#[derive(Default, Serialize)]
pub struct Lines {
    first: Vec<String>,
    hidden: usize,
    last: Vec<String>,
}

#[derive(Default, Serialize)]
pub struct Tables {
    things: IndexSet<Thing>,
    /// Things, and how many more follow them.
    lists: IndexSet<(Vec<Id>, usize)>,
    moments: IndexSet<Moment>,
    steps: IndexSet<StepEntry>,
    rules: BTreeMap<&'static str, Value>,
    #[serde(skip)]
    files: IndexMap<String, File>,
    #[serde(skip)]
    places: HashMap<Site, (Id, usize)>,
    /// The size of all this as JSON, near enough.
    #[serde(skip)]
    pub bytes: usize,
}

pub fn cut(text: &str) -> String {
    text.char_indices().nth(MOST_CHARACTERS).map_or_else(|| text.into(), |(end, _)| format!("{}…", &text[..end]))
}

pub fn size(value: &impl Serialize) -> usize {
    serde_json::to_vec(value).expect("it is plain data").len()
}

fn intern<T: Eq + Hash + Serialize>(table: &mut IndexSet<T>, bytes: &mut usize, item: T) -> Id {
    table.get_index_of(&item).unwrap_or_else(|| {
        *bytes += size(&item);
        table.insert_full(item).0
    })
}

impl Lines {
    pub fn of<'a>(lines: impl Iterator<Item = &'a str>, most: usize) -> Self {
        let lines: Vec<_> = lines.collect();
        let (first, rest) = lines.split_at(if lines.len() > most + 1 { most / 2 } else { lines.len() });
        let hidden = rest.len().saturating_sub(most / 2);
        let texts = |lines: &[&str]| lines.iter().map(|line| cut(line)).collect();
        Lines { first: texts(first), hidden, last: texts(&rest[hidden..]) }
    }
}

impl Tables {
    /// This source is the first file, whether or not a step names it.
    pub fn new(program: &Program, source: u32) -> Self {
        let mut tables = Tables::default();
        tables.place(program, Site { source, offset: 0 });
        tables
    }

    /// A file and a line, which the page then has.
    pub fn cite(&mut self, Place { file, label, line, code, .. }: &Place) -> (Id, usize) {
        let file = self.files.entry(file.clone());
        let id = file.index();
        file.or_insert_with(|| File { label: label.clone(), lines: BTreeMap::new() }).lines.insert(*line, code.clone());
        (id, *line)
    }

    fn place(&mut self, program: &Program, site: Site) -> (Id, usize) {
        let place = self.places.get(&site).copied().unwrap_or_else(|| self.cite(&program.place(site)));
        *self.places.entry(site).or_insert(place)
    }

    fn nested(&mut self, program: &Program, what: &str, at: Option<Site>, depth: usize) -> Id {
        let thing = Thing(cut(what), at.map(|at| self.place(program, at)), depth);
        intern(&mut self.things, &mut self.bytes, thing)
    }

    pub fn thing(&mut self, program: &Program, what: &str, at: Option<Site>) -> Id {
        self.nested(program, what, at, 0)
    }

    fn list_of(&mut self, things: Vec<Id>, more: usize) -> Id {
        intern(&mut self.lists, &mut self.bytes, (things, more))
    }

    /// The first few of these, and the number of the rest.
    pub fn list(&mut self, program: &Program, mut causes: impl Iterator<Item = Cause>) -> Id {
        const MOST_ITEMS: usize = 12;
        let items = causes.by_ref().take(MOST_ITEMS).collect();
        self.shown(program, &Shown { items, more: causes.count() })
    }

    fn shown(&mut self, program: &Program, shown: &Shown<Cause>) -> Id {
        let things = shown.items.iter().map(|cause| self.thing(program, &cause.what, cause.at)).collect();
        self.list_of(things, shown.more)
    }

    pub fn moment(&mut self, program: &Program, view: &View) -> Id {
        let suspended = view.suspended.items.iter();
        let suspended = suspended.map(|it| self.nested(program, &it.function.name, Some(it.function.at), it.depth));
        let suspended = suspended.collect();
        let moment = Moment {
            stack: self.shown(program, &view.stack),
            suspended: self.list_of(suspended, view.suspended.more),
            microtasks: self.shown(program, &view.microtasks),
            timers: self.shown(program, &view.timers),
            requests: self.shown(program, &view.requests),
            frame: self.shown(program, &view.frame_callbacks),
            queues: view.queues.iter().map(|(source, tasks)| (*source, self.shown(program, tasks))).collect(),
        };
        intern(&mut self.moments, &mut self.bytes, moment)
    }

    pub fn rule(&mut self, &Entry { id, title, mark, guard, effect, link, .. }: &Entry) -> &'static str {
        let text = || json!({ "title": title, "mark": mark.name(), "guard": guard, "effect": effect, "link": link });
        self.rules.entry(id).or_insert_with(text);
        id
    }

    /// A step, and the moment after it unless it changes nothing.
    pub fn step(&mut self, program: &Program, (act, is_folded): (&Act, bool)) -> (Id, Option<Id>) {
        let step = StepEntry {
            thing: self.thing(program, act.printed.as_ref().unwrap_or(&act.what), act.at),
            rules: act.rules.iter().map(|entry| self.rule(entry)).collect(),
            kind: match act {
                Act { printed: Some(_), .. } => "print",
                Act { is_routine: true, .. } => "routine",
                Act { step: None, .. } => "note",
                _ => "rule",
            },
            foreign: is_folded.then(|| foreign::author(act, program).unwrap_or_default()),
        };
        (intern(&mut self.steps, &mut self.bytes, step), act.view.as_ref().map(|view| self.moment(program, view)))
    }

    /// One step for a stretch of folded ones that the page does not carry.
    pub fn gap(&mut self, program: &Program, acts: &[&Act]) -> (Id, Option<Id>) {
        let authors: Vec<_> = acts.iter().filter_map(|act| foreign::author(act, program)).collect();
        let words =
            foreign::summary(acts.iter().filter(|it| !it.is_routine).count(), authors.iter().map(String::as_str));
        let step =
            StepEntry { thing: self.thing(program, &words, None), rules: Vec::new(), kind: "gap", foreign: None };
        let view = acts.iter().rev().find_map(|act| act.view.as_ref());
        (intern(&mut self.steps, &mut self.bytes, step), view.map(|view| self.moment(program, view)))
    }

    /// Each file that is named, with its numbered lines.
    pub fn files(&self, program: &Program) -> Vec<Value> {
        let file = |(name, File { label, lines: named }): (&String, &File)| {
            let (text, is_package) = (program.text_of(name), Path::new(name).iter().any(|it| it == "node_modules"));
            // A code block of an article has as many empty lines before it as the article has lines.
            let all = text.iter().flat_map(|text| (1usize..).zip(text.trim_end().split('\n')));
            let mut lines: Vec<_> = all.skip_while(|(_, line)| line.is_empty()).collect();
            // No run of the page has loaded it.
            lines.extend(named.iter().filter(|_| text.is_none()).map(|(&line, code)| (line, code.as_str())));
            let is_whole = lines.len() <= if is_package { MOST_LINES_OF_A_PACKAGE } else { MOST_LINES_OF_THE_USERS };
            let is_near =
                |line: usize| named.range(line.saturating_sub(LINES_AROUND)..=line + LINES_AROUND).count() > 0;
            let lines = lines.into_iter().filter(|&(line, _)| is_whole || is_near(line));
            let lines: Vec<_> = lines.map(|(line, text)| (line, cut(text))).collect();
            json!({ "name": name, "label": label, "is_package": is_package, "lines": lines })
        };
        self.files.iter().map(file).collect()
    }
}
