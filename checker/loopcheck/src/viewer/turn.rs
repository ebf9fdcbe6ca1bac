//! One edge of an atlas: a turn with its steps, or a stretch of turns that is folded into one.

use std::collections::BTreeMap;
use std::sync::Arc;

use loopcheck_host::manual::{STARVE_MICROTASK, STARVE_SYNC};
use loopcheck_host::{Ending, FindingKind, Line, LoopId, MAIN, Platform, Recording, State, Taken, Transcript};
use loopcheck_node::manual::STARVE_NEXTTICK;
use serde::Serialize;

use super::tables::{Id, Lines, Tables};
use crate::explain::{foreign, starvation};
use crate::load::{Program, finding_name};
use crate::replay::lineage::Descent;
use crate::replay::{schedule, split_lines};

const MOST_LINES: usize = 40;
const MOST_FINDINGS: usize = 10;

#[derive(Default, Serialize)]
pub struct Edge {
    /// As a schedule spells it, from the state that stands for its junction.
    pub token: String,
    pub task: Id,
    pub on: LoopId,
    #[serde(skip)]
    pub from: Id,
    /// Its turns. Only the last has its state.
    #[serde(skip)]
    pub taken: Vec<Taken>,
    /// The junction after it, unless it never ends.
    pub to: Option<Id>,
    /// How many turns it stands for.
    pub turns: usize,
    /// When it first reads the clock, in milliseconds since the run began.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<f64>,
    /// The random numbers that its token supplies.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub draws: Vec<f64>,
    /// What its picks mean.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub labels: Vec<String>,
    /// The events of the user's action that had a listener.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub events: Option<String>,
    /// The agent whose lines it prints, if that has a name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub printer: Option<String>,
    /// Of its timer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delay: Option<u32>,
    /// For each task that waits after it.
    pub descents: Option<Vec<Descent>>,
    pub first_moment: Option<Id>,
    pub steps: Vec<(Id, Option<Id>)>,
    pub more_steps: usize,
    /// The lines that `steps` leaves out.
    pub more_lines: Lines,
    pub last_moment: Option<Id>,
    pub findings: Vec<Finding>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stuck: Option<Stuck>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub renaming: Option<Renaming>,
}

#[derive(Serialize)]
pub struct Finding {
    kind: &'static str,
    proven: bool,
    message: Id,
    /// As the report has it. Two may be on one line.
    place: String,
}

#[derive(Serialize)]
pub struct Stuck {
    /// The rule by which it is proved endless.
    rule: Option<&'static str>,
    cycle: Vec<Id>,
    starved: Id,
    repeats: Lines,
    why: String,
    remedy: String,
}

/// States of one identity may number their timers and requests differently. This leads from the names in the state that
/// stands for a junction to those in the state that an edge really reaches, so that any path can be spelt as a schedule.
#[derive(Serialize)]
pub struct Renaming {
    pending: BTreeMap<String, String>,
    /// For what is made later: by the letters of its name, what to add to its serial.
    later: BTreeMap<String, i64>,
}

pub fn fold_lines<'a>(lines: impl IntoIterator<Item = &'a Line>) -> Lines {
    Lines::of(lines.into_iter().map(|line| line.text.as_str()), MOST_LINES)
}

impl Renaming {
    pub fn between(standing: &State, reached: &State) -> Option<Self> {
        let mut later = BTreeMap::new();
        for ((on, from), (_, to)) in standing.last_serials().zip(reached.last_serials()) {
            let prefix = if on == MAIN { String::new() } else { format!("w{on}") };
            let serials = [('t', from.0, to.0), ('n', from.1, to.1), ('p', from.1, to.1)].into_iter();
            let moved = serials.filter(|(_, from, to)| from != to);
            later
                .extend(moved.map(|(letter, from, to)| (format!("{prefix}{letter}"), i64::from(to) - i64::from(from))));
        }
        let pairs = standing.pending().zip(reached.pending()).filter(|(from, to)| from != to || !later.is_empty());
        let pending: BTreeMap<_, _> = pairs.map(|(from, to)| (schedule::name(from), schedule::name(to))).collect();
        (!pending.is_empty() || !later.is_empty()).then_some(Renaming { pending, later })
    }
}

impl Edge {
    /// The very state that it leads to.
    pub fn reached(&self) -> Option<Arc<State>> {
        self.taken.last()?.next.clone()
    }

    /// All that follows from the turn alone. Past the `most` steps, folded ones are only counted.
    pub fn of(
        transcript: &Transcript,
        (recording, most): (&Recording, usize),
        program: &Program,
        tables: &mut Tables,
    ) -> Self {
        let (lines, repeats) = split_lines(transcript);
        let shown_lines = recording.acts.iter().filter(|act| act.printed.is_some()).count();
        let findings = transcript.findings.iter().take(MOST_FINDINGS).map(|finding| Finding {
            kind: finding_name(finding.kind),
            proven: finding.is_proven,
            message: tables.thing(program, &finding.message, Some(finding.at)),
            place: program.place(finding.at).to_string(),
        });
        let findings = findings.collect();
        let rule = match transcript.ending {
            Ending::Endless { kind: FindingKind::BlockingLoop, .. } => Some(&STARVE_SYNC),
            Ending::Endless { .. } if program.model.platform == Platform::Node => Some(&STARVE_NEXTTICK),
            Ending::Endless { .. } => Some(&STARVE_MICROTASK),
            _ => None,
        };
        let stuck = match &transcript.ending {
            Ending::Finished => None,
            Ending::Endless { cycle, starved, .. } | Ending::GivenUp { cycle, starved, .. } => Some(Stuck {
                rule: rule.map(|entry| tables.rule(entry)),
                cycle: cycle.iter().take(MOST_LINES).map(|&at| tables.thing(program, "", Some(at))).collect(),
                starved: tables.list(program, starved.iter().cloned()),
                repeats: fold_lines(repeats),
                why: starvation::why(&transcript.ending, program).trim_end_matches([':', '.']).to_owned() + ".",
                remedy: starvation::remedy(&transcript.ending, program.model.platform),
            }),
        };
        let acts: Vec<_> = recording.acts.iter().zip(foreign::folded(&recording.acts)).enumerate().collect();
        let is_left_out = |&(index, (_, is_folded)): &(usize, (_, bool))| is_folded && index >= most;
        let steps = acts.chunk_by(|one, other| is_left_out(one) && is_left_out(other)).map(|stretch| match stretch {
            [(_, act)] => tables.step(program, *act),
            _ => tables.gap(program, &Vec::from_iter(stretch.iter().map(|(_, (act, _))| *act))),
        });
        Edge {
            steps: steps.collect(),
            first_moment: recording.first_view.as_ref().map(|view| tables.moment(program, view)),
            labels: recording.given.labels.iter().take(MOST_LINES).map(|label| super::tables::cut(label)).collect(),
            turns: 1,
            time: transcript.time,
            draws: transcript.draws.iter().copied().take(MOST_LINES).collect(),
            more_steps: recording.omitted,
            more_lines: fold_lines(lines.get(shown_lines..).unwrap_or_default()),
            last_moment: recording.last_view.as_ref().map(|view| tables.moment(program, view)),
            findings,
            stuck,
            ..Edge::default()
        }
    }
}
