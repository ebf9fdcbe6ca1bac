//! The state graph as a Graphviz drawing.

use std::collections::HashSet;

use loopcheck_host::{Ending, FindingKind};
use loopcheck_search::Move;
use petgraph::algo::kosaraju_scc;
use petgraph::dot::{Config, Dot};
use petgraph::graph::{DiGraph, NodeIndex};

use crate::explore::{Caching, Settings, Speed, explore};
use crate::load::{Directives, Program, finding_name};
use crate::problem::Problem;
use crate::replay::{Played, Token};
use crate::source::Source;
use crate::terminal::printable;

/// Graphviz takes minutes over more, and nobody can read them.
const MOST_STATES: usize = 300;
const MOST_EDGES: usize = 1500;
const MOST_LINES: usize = 5;
const MOST_CHARACTERS: usize = 60;

const FAIR_CYCLE: &str = r#"color="red", penwidth=2.5"#;
const UNFAIR_CYCLE: &str = r#"color="darkorange", style="dashed""#;
const STEM: &str = r#"color="red""#;

pub struct Drawing {
    pub dot: String,
    /// What the drawing leaves out, if anything.
    pub note: Option<String>,
    pub inputs: Vec<std::path::PathBuf>,
}

/// A node or an edge.
#[derive(Clone, Debug, Default)]
struct Part {
    lines: Vec<String>,
    style: &'static str,
}

/// A label in which Graphviz finds no escape and no entity.
fn quoted(lines: &[String], line_end: &str) -> String {
    let escaped = lines
        .iter()
        .map(|line| printable(line).replace('\\', r"\\").replace('"', "\\\"").replace('&', "&amp;") + line_end);
    format!("\"{}\"", escaped.collect::<String>())
}

fn cut(text: &str) -> String {
    text.char_indices().nth(MOST_CHARACTERS).map_or(text.into(), |(end, _)| format!("{}…", &text[..end]))
}

fn task(program: &Program, played: &Played) -> String {
    let token = Token::new(played.turn, &played.taken.transcript, &[]);
    let picks: String = token.picks.iter().map(|pick| format!("/{pick}")).collect();
    let line = played.cause.at.map(|at| format!(" (line {})", program.place(at).line)).unwrap_or_default();
    format!("{}{line}{}{picks}", cut(&played.cause.what), if picks.is_empty() { "" } else { ", choosing " })
}

/// The state that a turn leads to, unless it is an ordinary one.
fn landmark(played: &Played) -> Option<(&'static str, &'static str)> {
    const STUCK: &str = r#"shape="octagon", color="red""#;
    match (&played.taken.next, &played.taken.transcript.ending) {
        (Some(next), _) if next.has_exited() => Some(("exit", r#"shape="doubleoctagon""#)),
        (Some(next), _) => next.pending().next().is_none().then_some(("idle", r#"shape="doublecircle""#)),
        (_, Ending::Endless { kind: FindingKind::BlockingLoop, .. }) => Some(("blocked", STUCK)),
        (_, Ending::Endless { .. }) => Some(("starved", STUCK)),
        _ => Some(("given up", r#"shape="octagon", style="dotted""#)),
    }
}

/// It searches on its own, since a drawing needs so few states, and the nearest ones.
pub fn draw(entry: Source, settings: &Settings) -> Result<Drawing, Problem> {
    let mut program = Program::new(entry, settings.model)?;
    let directives = Directives { claims: Vec::new(), ..program.directives.clone() };
    // The cache would leave out orders, and step merging states, and a drawing is to show them all.
    let speed = Speed { caching: Caching::Never, reduces: false, ..settings.speed };
    let settings = Settings { max_states: settings.max_states.min(MOST_STATES), speed, ..settings.clone() };
    let model = program.model;
    let mut explored = explore(&mut program, &directives, &Settings { model, ..settings })?;

    let graph = &explored.graph;
    let edges: Vec<_> = graph.edges().take(MOST_EDGES).collect();
    let states = edges.iter().map(|&(source, _, target)| source.max(target) + 1).max().unwrap_or(1);
    let first_cut = graph.edges().nth(MOST_EDGES).map_or(states, |(source, ..)| source);
    let mut drawn = DiGraph::<Part, Part>::new();
    for state in 0..states {
        drawn.add_node(match state {
            0 => Part { lines: vec!["start".into()], style: r#"shape="box""# },
            _ if state >= first_cut || !graph.is_expanded(state) => {
                Part { lines: vec!["…".into()], style: r#"style="dotted""# }
            }
            _ => Part { lines: vec![state.to_string()], style: "" },
        });
    }
    for &(source, edge, target) in &edges {
        let mut lines = vec!["again, in the same turn".to_owned()];
        if *explored.graph.choice(edge) != Move::Round {
            let run = explored.graph.run_ending_with(edge);
            let played = explored.replay(&run).last().expect("it has this edge");
            lines = vec![task(&program, played)];
            if let Some((name, style)) = landmark(played) {
                drawn[NodeIndex::new(target)] = Part { lines: vec![name.into()], style };
            }
        }
        let observed = explored.graph.label(edge);
        let printed = observed.lines.iter().map(|&line| format!("> {}", cut(&explored.system.lines[line as usize])));
        lines.extend(printed.take(MOST_LINES));
        lines.extend(
            (observed.lines.len() > MOST_LINES).then(|| format!("… {} more", observed.lines.len() - MOST_LINES)),
        );
        lines.extend(observed.findings.iter().take(MOST_LINES).map(|it| format!("! {}", finding_name(it.kind))));
        drawn.add_edge(NodeIndex::new(source), NodeIndex::new(target), Part { lines, style: "" });
    }

    // A lasso is a component that has an edge of its own, with a shortest way in.
    let (graph, mut component_of) = (&explored.graph, vec![0; states]);
    for (component, members) in kosaraju_scc(&drawn).into_iter().enumerate() {
        members.into_iter().for_each(|member| component_of[member.index()] = component);
    }
    let (mut entered, mut stems) = (HashSet::new(), HashSet::new());
    for (part, &(source, edge, target)) in drawn.edge_weights_mut().zip(&edges) {
        if component_of[source] == component_of[target] {
            part.style = if graph.is_on_fair_cycle(source) { FAIR_CYCLE } else { UNFAIR_CYCLE };
            if graph.is_on_fair_cycle(source) && entered.insert(component_of[source]) {
                stems.extend(graph.run_ending_with(edge).stem);
            }
        }
    }
    for (part, (_, edge, _)) in drawn.edge_weights_mut().zip(&edges) {
        if part.style.is_empty() && stems.contains(edge) {
            part.style = STEM;
        }
    }

    let note = (!graph.is_complete() || graph.transitions() > MOST_EDGES).then(|| {
        format!(
            "The drawing is partial: it has the {states} states nearest the start, and a dotted one has more after it. \
             (At most {MOST_STATES} states and {MOST_EDGES} transitions are drawn.)"
        )
    });
    let has = |style| drawn.edge_weights().any(|part| part.style == style);
    let caption: Vec<String> = [program.entry().name.clone()]
        .into_iter()
        .chain(
            has(FAIR_CYCLE).then(|| "Red is a lasso: a way in (thin), and where a fair run can stay (thick).".into()),
        )
        .chain(has(UNFAIR_CYCLE).then(|| "Dashed orange is a cycle that every fair run leaves.".into()))
        .chain(note.clone())
        .collect();
    let attributes = |part: &Part, line_end| {
        format!(
            "label={}{}{} ",
            quoted(&part.lines, line_end),
            if part.style.is_empty() { "" } else { ", " },
            part.style
        )
    };
    let body = format!(
        "{:?}",
        Dot::with_attr_getters(
            &drawn,
            &[Config::NodeNoLabel, Config::EdgeNoLabel, Config::GraphContentOnly],
            &|_, edge| attributes(edge.weight(), r"\l"),
            &|_, (_, node)| attributes(node, ""),
        )
    );
    let head = format!("digraph {{\n    label={}\n    node [ shape=\"circle\" ]\n", quoted(&caption, r"\l"));
    Ok(Drawing { dot: format!("{head}{body}}}\n"), note, inputs: program.paths() })
}
