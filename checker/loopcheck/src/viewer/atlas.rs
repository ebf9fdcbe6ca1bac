//! The part of a program's schedules that its page carries.
//!
//! A junction is all the states of one identity, so branches rejoin. The first of them to be met stands for the rest,
//! and each edge is recorded from it. The runs that the report names come first, whatever they weigh; then the other
//! choices along them, nearest first, until the page is large enough.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use indexmap::{IndexMap, IndexSet};
use loopcheck_host::{
    ENGINES, FindingKind, LoopId, Model, Platform, Speculations, State, Stop, Supplied, SuppliedKind, Taken,
};
use loopcheck_script::Allowance;
use serde::Serialize;
use serde_json::{Value, json};

use super::standing;
use super::tables::{Id, Tables, size};
use super::turn::{Edge, Renaming, fold_lines};
use crate::explain::heard;
use crate::explore::Settings;
use crate::limits::Budget;
use crate::load::{Claim, Program};
use crate::problem::Problem;
use crate::replay::lineage::{descents, waiting};
use crate::replay::{Played, Replayer, Schedule, Token, schedule, with_restarts};

/// No alternative is added to data of this size, and the turns of the named runs get fewer steps.
const MOST_BYTES: usize = 1_500_000;
const TIME_FOR_ALTERNATIVES: Duration = Duration::from_secs(2);
/// The search may have used all of its time on one turn that the page must show.
const LEAST_TIME_FOR_RUNS: Duration = Duration::from_secs(2);
const MOST_STEPS: usize = 300;
const FEWEST_STEPS: usize = 20;
/// The middle of a longer run is folded.
const FIRST_TURNS: usize = 100;
const LAST_TURNS: usize = 20;
/// How far a branch is followed before the next gets its chance.
const BRANCH_TURNS: usize = 40;
/// A program whose states have no end would otherwise fill the page with one long run.
const MOST_RINGS: usize = 6;
const MOST_CHOICES: usize = 24;

#[derive(Serialize)]
struct Junction {
    #[serde(skip)]
    state: Arc<State>,
    /// The most ordinary first.
    choices: Vec<Choice>,
    /// How many turns could be next, listed or not.
    ways: usize,
    /// What waits on each loop, if there are several.
    waiting: BTreeMap<LoopId, Id>,
    /// What those are called that have a name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    names: BTreeMap<LoopId, String>,
    left_waiting: Vec<Id>,
    ends: &'static str,
}

#[derive(Serialize)]
struct Choice {
    #[serde(skip)]
    token: Token,
    #[serde(rename = "token")]
    spelt: String,
    task: Id,
    /// Its place among all that waits.
    slot: Option<usize>,
    /// `None` if the page does not carry it.
    edge: Option<Id>,
}

/// The edges of a schedule that the report names.
#[derive(Default, Serialize)]
struct Run {
    edges: Vec<Id>,
    cycle_from: Option<usize>,
    is_cut: bool,
}

enum Halt {
    Stop(Stop),
    Spent,
}

struct Atlas<'a> {
    program: &'a Program,
    replayer: Replayer,
    budget: Budget,
    tables: Tables,
    junctions: IndexMap<u128, Junction>,
    edges: Vec<Edge>,
    most_bytes: usize,
}

/// What the page is about.
pub struct Subject {
    pub source: u32,
    /// The program must observe their expressions.
    pub claims: Vec<Claim>,
    /// The page has so many atlases, which share its room and its time.
    pub atlases: u32,
    /// What stands before each schedule of a test.
    pub prefix: String,
}

/// An atlas to whose files the report may still add.
pub struct Drawn {
    pub tables: Tables,
    rest: Value,
}

impl Drawn {
    pub fn finish(mut self, program: &Program) -> Value {
        (self.rest["files"], self.rest["tables"]) = (json!(self.tables.files(program)), json!(self.tables));
        self.rest
    }
}

pub fn draw(
    program: &mut Program,
    subject: &Subject,
    named: IndexSet<&str>,
    settings: &Settings,
) -> Result<Drawn, Problem> {
    let parse =
        |name: &&str| name.strip_prefix(&subject.prefix).unwrap_or(name).parse::<Schedule>().map_err(Problem::new);
    let schedules: Vec<Schedule> = named.iter().map(parse).collect::<Result<_, _>>()?;
    let (model, mut speculations) =
        schedules.first().map_or((program.model, Speculations::default()), |it| (it.model, it.speculations));
    let latency = schedules.iter().find_map(|it| it.model.latency).or(model.latency);
    let model =
        Model { latency, faults: schedules.iter().map(|it| it.model.faults).fold(model.faults, u8::max), ..model };
    let model = Model { is_version_1: model.is_version_1 && schedules.iter().all(|it| it.model == model), ..model };
    let schedules: Vec<_> = schedules.into_iter().map(|schedule| under(model, schedule)).collect();
    // The page shows real values, so its states are compared in full.
    speculations.nothing_drifts = true;
    let heading = |speculations| {
        Schedule {
            model,
            speculations: Speculations { nothing_drifts: true, ..speculations },
            stem: Vec::new(),
            cycle: Vec::new(),
        }
        .to_string()
    };
    let allowance = Allowance { work: settings.max_work, ..Allowance::default() };
    with_restarts(program, model, speculations, &allowance, |program, replayer, initial| {
        let speculations = replayer.executable.options().speculations;
        let mut atlas = Atlas {
            program,
            replayer,
            budget: Budget::under(
                &settings.control,
                LEAST_TIME_FOR_RUNS,
                settings.max_time.max(LEAST_TIME_FOR_RUNS),
                settings.max_memory / 2,
            ),
            tables: Tables::new(program, subject.source),
            junctions: IndexMap::new(),
            edges: Vec::new(),
            most_bytes: MOST_BYTES / subject.atlases as usize,
        };
        atlas.junction(&initial);
        // Under other speculations there are other turns, and one atlas cannot hold both.
        let fits =
            |schedule: &Schedule| schedule.model == model && heading(schedule.speculations) == heading(speculations);
        let runs = schedules
            .iter()
            .map(|it| if fits(it) { atlas.follow(it) } else { Ok(Run { is_cut: true, ..Run::default() }) });
        let runs: Vec<_> = runs.collect::<Result<_, _>>()?;
        atlas.budget = Budget::start(TIME_FOR_ALTERNATIVES / subject.atlases, settings.max_memory / 4);
        match atlas.branch_out(&runs) {
            Err(Halt::Stop(stop @ Stop::NeedsModule { .. })) => return Err(stop),
            Err(Halt::Stop(Stop::Misspeculated(left))) if heading(left) == heading(speculations) => {
                return Err(Stop::Misspeculated(left));
            }
            // Anything else lies beyond where the search stopped, and is left out as it was there.
            _ => {}
        }
        let machine = (program, &mut atlas.replayer.executable);
        let rest = json!({
            "monitors": standing::monitors(&subject.claims, &atlas.edges, machine, &mut atlas.tables),
            "heading": subject.prefix.clone() + &heading(speculations),
            "is_node": model.platform == Platform::Node,
            "junctions": atlas.junctions.values().collect::<Vec<_>>(),
            "edges": atlas.edges,
            "runs": named.iter().zip(runs).collect::<BTreeMap<_, _>>(),
        });
        Ok(Drawn { tables: atlas.tables, rest })
    })
}

/// The same run with the heading of `model`, as far as that can be: its first turn then names its engine.
fn under(model: Model, mut schedule: Schedule) -> Schedule {
    let engine = ENGINES.iter().position(|&engine| schedule.model.engines().has(engine));
    if let Some((first, engine)) =
        schedule.stem.first_mut().zip(engine).filter(|_| schedule.model.quirks != model.quirks)
    {
        let named = Supplied { kind: SuppliedKind::Engine, index: 0, value: engine as i64 };
        first.numbers = [&[named], &first.numbers[..]].concat().into();
    }
    Schedule { model: Model { jitter: schedule.model.jitter, ..model }, ..schedule }
}

/// A choice that is not made takes its first option, so this names each way through a turn in one way only.
fn shortest(Token { turn, picks, numbers }: Token) -> Token {
    Token { turn, picks: picks[..picks.iter().rposition(|&pick| pick > 0).map_or(0, |last| last + 1)].into(), numbers }
}

/// The token that does in `to` what this one does in `from`, a state of the same identity.
fn translate(token: &Token, from: &State, to: &State) -> Token {
    let (_, turn) = from.pending().zip(to.pending()).find(|&(own, _)| own == token.turn).expect("the search took it");
    shortest(Token { turn, ..token.clone() })
}

impl Atlas<'_> {
    fn junction(&mut self, state: &Arc<State>) -> Id {
        if let Some(known) = self.junctions.get_index_of(&state.identity) {
            return known;
        }
        let (program, tables, turns) = (self.program, &mut self.tables, state.turns());
        let loops: Vec<_> = state.last_serials().map(|(on, _)| on).collect();
        let waiting = loops.iter().filter(|_| loops.len() > 1).map(|&on| {
            (on, tables.list(program, state.pending().filter(|it| it.on == on).filter_map(|it| state.cause(it))))
        });
        let waiting = waiting.collect();
        let left_waiting = state.left_waiting.iter().take(MOST_CHOICES);
        let junction = Junction {
            state: Arc::clone(state),
            choices: Vec::new(),
            ways: turns.len(),
            waiting,
            names: loops.iter().filter_map(|&on| Some((on, state.name_of(on)?))).collect(),
            left_waiting: left_waiting.map(|&at| tables.thing(program, "an async function", Some(at))).collect(),
            ends: match state.stuck() {
                Some(FindingKind::BlockingLoop) => "blocked",
                Some(_) => "starved",
                None if state.has_exited() => "exit",
                None => "idle",
            },
        };
        tables.bytes += size(&junction);
        let id = self.junctions.insert_full(state.identity, junction).0;
        turns.into_iter().take(MOST_CHOICES).for_each(|turn| _ = self.choice(id, Token::plain(turn)));
        id
    }

    /// Its place among the junction's choices, to which it is added if it is new.
    fn choice(&mut self, at: Id, token: Token) -> usize {
        let Junction { state, choices, .. } = &mut self.junctions[at];
        choices.iter().position(|choice| choice.token == token).unwrap_or_else(|| {
            let cause = state.cause(token.turn).expect("the turn is pending");
            let task = self.tables.thing(self.program, &cause.what, cause.at);
            let slot = waiting(state).and_then(|all| all.iter().position(|&turn| turn == token.turn));
            let choice = Choice { spelt: schedule::spell(std::slice::from_ref(&token)), token, task, slot, edge: None };
            self.tables.bytes += size(&choice);
            choices.push(choice);
            choices.len() - 1
        })
    }

    /// The replayer, under the present budget, unless that is spent.
    fn replayer(&mut self) -> Result<&mut Replayer, Halt> {
        self.replayer.allowance.interrupt = Arc::clone(&self.budget.interrupt);
        self.budget.spent().map_or(Ok(&mut self.replayer), |_| Err(Halt::Spent))
    }

    /// Takes a turn that is known to end, and leaves `state` at the one after it.
    fn pass(&mut self, state: &mut Arc<State>, token: &Token) -> Result<Taken, Halt> {
        let taken = self.replayer()?.play(state, token).map_err(Halt::Stop)?.taken;
        *state = taken.next.clone().ok_or(Halt::Spent)?;
        Ok(taken)
    }

    fn add_edge(&mut self, mut edge: Edge) -> Id {
        if let Some(state) = &edge.reached() {
            let to = self.junction(state);
            (edge.to, edge.renaming) = (Some(to), Renaming::between(&self.junctions[to].state, state));
        }
        self.tables.bytes += size(&edge);
        self.edges.push(edge);
        self.edges.len() - 1
    }

    /// The edge of a choice, which is recorded if it is new.
    fn edge(&mut self, from: Id, index: usize) -> Result<Id, Halt> {
        let Junction { state, choices, .. } = &self.junctions[from];
        let Choice { ref token, task, edge, .. } = choices[index];
        if let Some(known) = edge {
            return Ok(known);
        }
        let (state, token) = (Arc::clone(state), token.clone());
        let steps = if self.is_full() { FEWEST_STEPS } else { MOST_STEPS };
        let (Played { turn, taken, cause }, recording) =
            self.replayer()?.record(&state, &token, steps).map_err(Halt::Stop)?;
        if taken.next.is_none() && self.budget.spent().is_some() {
            return Err(Halt::Spent);
        }

        let token = Token::new(turn, &taken.transcript, &token.numbers);
        for (position, &(_, count)) in taken.transcript.picks.iter().enumerate() {
            for other in 0..count {
                if self.junctions[from].choices.len() < 2 * MOST_CHOICES {
                    let picks = [&token.picks[..position], &[other]].concat().into();
                    self.choice(from, shortest(Token { picks, ..token.clone() }));
                }
            }
        }
        let edge = Edge::of(&taken.transcript, (&recording, steps), self.program, &mut self.tables);
        let token = schedule::spell(&[token]);
        self.junctions[from].choices[index].spelt.clone_from(&token);
        // One of Node's threads prints by way of the main one.
        let printer = cause.what.strip_prefix("the output of ").map(String::from).or_else(|| state.name_of(turn.on));
        let id = self.add_edge(Edge {
            token,
            task,
            from,
            on: turn.on,
            events: heard(&cause, &taken.transcript),
            printer: printer.filter(|_| !taken.transcript.lines.is_empty()),
            delay: state.timer(turn).map(|timer| timer.delay),
            descents: waiting(&state)
                .zip(taken.next.as_deref())
                .and_then(|(before, after)| descents(&before, turn, after)),
            taken: vec![taken],
            ..edge
        });
        self.junctions[from].choices[index].edge = Some(id);
        Ok(id)
    }

    /// One edge for all of these turns, which start from `real`.
    fn fold(&mut self, from: Id, real: &mut Arc<State>, tokens: &[Token]) -> Result<Id, Halt> {
        let (mut standing, mut own, mut taken) = (Arc::clone(&self.junctions[from].state), Vec::new(), Vec::new());
        for token in tokens {
            let (translated, is_same) = (translate(token, real, &standing), Arc::ptr_eq(real, &standing));
            let transcript = self.pass(&mut standing, &translated)?.transcript;
            if is_same {
                real.clone_from(&standing)
            } else {
                drop(self.pass(real, token)?)
            }
            own.push(Token::new(translated.turn, &transcript, &token.numbers));
            taken.push(Taken { transcript, next: (own.len() == tokens.len()).then(|| Arc::clone(&standing)) });
        }
        let task = self.tables.thing(self.program, &format!("{} turns, folded", tokens.len()), None);
        let (token, more_lines) = (schedule::spell(&own), fold_lines(taken.iter().flat_map(|it| &it.transcript.lines)));
        Ok(self.add_edge(Edge { token, task, from, turns: tokens.len(), more_lines, taken, ..Edge::default() }))
    }

    fn follow(&mut self, schedule: &Schedule) -> Result<Run, Stop> {
        let (mut run, mut real) = (Run::default(), Arc::clone(&self.junctions[0].state));
        let walked = self.walk(&schedule.stem, &mut real, &mut run.edges).and_then(|()| {
            let from = run.edges.len();
            self.walk(&schedule.cycle, &mut real, &mut run.edges)?;
            Ok((!schedule.cycle.is_empty()).then_some(from))
        });
        match walked {
            Ok(cycle_from) => Ok(Run { cycle_from, ..run }),
            Err(Halt::Spent) => Ok(Run { is_cut: true, ..run }),
            Err(Halt::Stop(stop)) => Err(stop),
        }
    }

    /// The tokens fit `real`, which need not be the state that stands for its junction.
    fn walk(&mut self, tokens: &[Token], real: &mut Arc<State>, edges: &mut Vec<Id>) -> Result<(), Halt> {
        let mut index = 0;
        while let Some(token) = tokens.get(index) {
            // A run for which no numbers were found goes another way.
            if !real.turns().contains(&token.turn) {
                return Err(Halt::Spent);
            }
            let at = self.junction(real);
            if index == FIRST_TURNS && tokens.len() > FIRST_TURNS + 2 * LAST_TURNS {
                index = tokens.len() - LAST_TURNS;
                edges.push(self.fold(at, real, &tokens[FIRST_TURNS..index])?);
                continue;
            }
            let standing = Arc::clone(&self.junctions[at].state);
            let choice = self.choice(at, translate(token, real, &standing));
            let edge = self.edge(at, choice)?;
            match &self.edges[edge].reached() {
                Some(next) if Arc::ptr_eq(real, &standing) => real.clone_from(next),
                Some(_) => drop(self.pass(real, token)?),
                None => {}
            }
            edges.push(edge);
            index += 1;
        }
        Ok(())
    }

    fn is_full(&self) -> bool {
        self.tables.bytes > self.most_bytes
    }

    /// Takes a choice, and then the most ordinary turns until the branch ends or rejoins.
    fn branch(&mut self, mut at: Id, mut choice: usize) -> Result<(), Halt> {
        for _ in 0..BRANCH_TURNS {
            if self.is_full() || self.junctions[at].choices.get(choice).is_none_or(|it| it.edge.is_some()) {
                break;
            }
            let edge = self.edge(at, choice)?;
            let Some(next) = self.edges[edge].to else { break };
            (at, choice) = (next, 0);
        }
        Ok(())
    }

    /// Ring by ring from the named runs. Within a ring, every junction gets its second choice before any gets its third.
    fn branch_out(&mut self, runs: &[Run]) -> Result<(), Halt> {
        // A finding's schedule stops at the finding, but its run goes on.
        for &last in runs.iter().filter_map(|run| run.edges.last()) {
            self.edges[last].to.into_iter().try_for_each(|end| self.branch(end, 0))?;
        }
        let mut near = 0..self.junctions.len();
        for _ in 0..MOST_RINGS {
            for choice in 0..2 * MOST_CHOICES {
                near.clone().try_for_each(|at| self.branch(at, choice))?;
            }
            near = near.end..self.junctions.len();
        }
        Ok(())
    }
}
