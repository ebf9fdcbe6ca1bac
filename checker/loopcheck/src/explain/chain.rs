//! Why a guaranteed order holds: a path through the happens-before graph of one run (Lamport, *Time, Clocks, and the
//! Ordering of Events in a Distributed System*, 1978).
//!
//! The nodes are the run's turns, and an edge is a rule that puts one before another whatever else happens. The path
//! is taken in the transitive reduction, so it passes over no task that lies between. Inside a turn nothing is chosen,
//! and the rule is read off its recording. The chain explains that run; the proof for all runs is the search.

use loopcheck_host::{Act, InBrowser, InNode, MAIN, Platform, Recording, Source, Start, Turn};
use petgraph::algo::astar;
use petgraph::algo::tred::{dag_to_toposorted_adjacency_list, dag_transitive_reduction_closure};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::IntoNeighbors;

use super::names::names;
use super::needs::since;
use super::reasons::Link;
use super::trial::{Kind, Transition, kind};
use crate::load::Program;

/// A set of turns is the bits of one number.
pub const MOST_TURNS: usize = 64;
const MOST_LINKS: usize = 12;
const MOST_OF_A_LINE: usize = 40;

/// A printed line, by the index of its turn and its place among that turn's lines.
pub type Print = (usize, usize);

/// A rule's id, and what it says of the two turns, which stand in it as `{0}` and `{1}`.
type Ground = (&'static str, &'static str);

pub struct HappensBefore<'a> {
    steps: &'a [Transition],
    /// `None` for a turn that could not be recorded in full.
    recordings: Vec<Option<Recording>>,
    program: &'a Program,
}

/// A stretch of a turn that nothing interrupts.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stretch {
    Task,
    Microtask,
    Tick,
}

fn link(rule: &'static str, text: String) -> Link {
    Link { rule, text }
}

impl<'a> HappensBefore<'a> {
    pub fn new(steps: &'a [Transition], recordings: Vec<Option<Recording>>, program: &'a Program) -> Self {
        HappensBefore { steps, recordings, program }
    }

    fn is_node(&self) -> bool {
        self.program.model.platform == Platform::Node
    }

    /// The rules that put each of these lines before the next, unless some pair has none.
    pub fn chain(&self, prints: &[Print]) -> Option<Vec<Link>> {
        let mut chain = Vec::new();
        let graph = prints.windows(2).any(|pair| pair[0].0 != pair[1].0).then(|| self.reduced_graph());
        for pair in prints.windows(2) {
            let (first, second) = (pair[0], pair[1]);
            if first.0 == second.0 {
                chain.push(self.inside_turn(first, second)?);
                continue;
            }
            let graph = graph.as_ref()?;
            let is_goal = |node: NodeIndex| node.index() == second.0;
            let (_, path) = astar(graph, NodeIndex::new(first.0), is_goal, |_| 1, |_| 0)?;
            chain.extend(self.to_end_of_turn(first));
            for hop in path.windows(2) {
                let (rule, text) = graph[graph.find_edge(hop[0], hop[1])?];
                let turns = [hop[0], hop[1]].map(|node| &self.steps[node.index()]).map(|it| (it.turn, &*it.cause));
                let mut names = names(turns, self.program);
                for (name, (node, print)) in names.iter_mut().zip([(hop[0], first), (hop[1], second)]) {
                    if node.index() == print.0 {
                        *name = format!("{} ({})", self.steps[print.0].cause.what, self.quoted(print));
                    }
                }
                let (start, rest) = text.split_once("{0}")?;
                let [start, rest] = [start, rest].map(|part| part.replace("{1}", &names[1]));
                chain.push(link(rule, format!("{start}{}{rest}", names[0])));
            }
        }
        (chain.len() <= MOST_LINKS).then_some(chain)
    }

    fn reduced_graph(&self) -> DiGraph<(), Ground> {
        let askers = self.askers();
        let (mut graph, mut ancestors) = (DiGraph::new(), Vec::<u64>::new());
        for later in 0..self.steps.len() {
            let (node, mut own) = (graph.add_node(()), 0);
            for earlier in 0..later {
                let asked = askers[earlier].zip(askers[later]);
                let ground = if askers[later] == Some(earlier) {
                    Some(self.asking_rule(self.steps[earlier].turn, self.steps[later].turn))
                } else {
                    let is_ordered = |&(one, other): &(usize, usize)| one == other || ancestors[other] >> one & 1 == 1;
                    asked.filter(is_ordered).and_then(|asked| self.queue_rule(earlier, later, asked))
                };
                if let Some(ground) = ground {
                    graph.add_edge(NodeIndex::new(earlier), node, ground);
                    own |= ancestors[earlier] | 1 << earlier;
                }
            }
            ancestors.push(own);
        }
        // The order of the run is a topological one, so the nodes keep their numbers.
        let order: Vec<_> = graph.node_indices().collect();
        let (list, _) = dag_to_toposorted_adjacency_list::<_, u32>(&graph, &order);
        let (reduction, _) = dag_transitive_reduction_closure(&list);
        graph.retain_edges(|graph, edge| {
            let ends = graph.edge_endpoints(edge).map(|(from, to)| (from.index() as u32, to.index() as u32));
            ends.is_some_and(|(from, to)| reduction.neighbors(from).any(|other| other == to))
        });
        graph
    }

    /// For each turn, the one that asked for it, where that is known.
    fn askers(&self) -> Vec<Option<usize>> {
        let acts = self.recordings.iter().enumerate();
        let acts = acts.flat_map(|(index, it)| it.iter().flat_map(|it| &it.acts).map(move |act| (index, act)));
        let is = |act: &Act, steps: &[&str]| act.step.is_some_and(|step| steps.contains(&step));
        // A queue shows only its next task, so the others are matched with the acts that queued them.
        let are_all_known = self.recordings.iter().skip(1).all(Option::is_some)
            && self.steps.iter().all(|step| step.turn.on == MAIN)
            && !acts.clone().any(|(_, act)| is(act, &["CancelTask", "CancelPosted", "node::ClearImmediate"]));
        let mut queued: Vec<_> =
            acts.filter(|(_, act)| is(act, &["QueueTask", "PostTask", "node::SetImmediate"])).collect();

        let askers = self.steps.iter().enumerate().map(|(index, step)| {
            let latest = since(self.steps, step.turn, index);
            let is_own =
                |act: &Act| act.at == step.cause.at && act.what.strip_prefix("queue ") == Some(&step.cause.what);
            let act = queued.iter().position(|&(asker, act)| asker < index && is_own(act)).map(|it| queued.remove(it));
            match kind(step.turn) {
                _ if index == 0 => None,
                Kind::Queued if are_all_known && self.recordings[0].is_some() && act.is_some() => act.map(|it| it.0),
                Kind::Queued => {
                    let was_next = self.steps[latest + 1].before.cause(step.turn).as_ref() == Some(&step.cause);
                    let is_of_first =
                        are_all_known && act.is_none() && step.cause.at.is_some() && self.recordings[0].is_none();
                    (was_next && self.steps[latest].turn != step.turn).then_some(latest).or(is_of_first.then_some(0))
                }
                Kind::Timer | Kind::Response | Kind::Frame => Some(latest),
            }
        });
        askers.collect()
    }

    /// The rule by which a turn follows the one since which it has been pending.
    fn asking_rule(&self, asker: Turn, asked: Turn) -> Ground {
        match asked.start {
            Start::Browser(InBrowser::Queued(Source::UserInteraction)) => {
                ("user-event", "{1} is assumed to come after {0}")
            }
            Start::Node(InNode::BeforeExit | InNode::Exit) => {
                ("node-exit", "{1} comes only when nothing is left, so after {0}")
            }
            Start::Browser(InBrowser::Timer(_)) if asker == asked => {
                ("interval-rearm", "{0} is set again only after its call, for {1}")
            }
            Start::Browser(_) => ("loop-turn", "{0} asks for {1}, which needs a later turn"),
            Start::Node(_) => ("node-phases", "{0} asks for {1}, which needs a later turn"),
        }
    }

    /// The rule that orders two turns, given that the first was asked for in the same turn as the second, or before it.
    fn queue_rule(&self, earlier: usize, later: usize, asked: (usize, usize)) -> Option<Ground> {
        let (one, other, together) = (&self.steps[earlier], &self.steps[later], asked.0 == asked.1);
        let asker: Turn = self.steps[asked.0].turn;
        let delays = || {
            let [one, other] = [one, other].map(|step| step.before.timer(step.turn).filter(|timer| timer.is_plain));
            Some((one?.delay, other?.delay))
        };
        // An interval keeps its serial, and is set again after the timers of its callback.
        let is_set_first = |serials: [u32; 2]| !together || serials[0] < serials[1] && asker != one.turn;
        match (one.turn.start, other.turn.start) {
            _ if one.turn.on != other.turn.on => None,
            (Start::Browser(InBrowser::Timer(first)), Start::Browser(InBrowser::Timer(second))) => {
                (is_set_first([first, second]) && delays().is_some_and(|(one, other)| one <= other))
                    .then_some(("timer-order", "{0} is set before {1}, and its delay is no longer"))
            }
            (Start::Node(InNode::Timer(first)), Start::Node(InNode::Timer(second))) => (is_set_first([first, second])
                && delays().is_some_and(|(one, other)| one == other))
            .then_some(("node-timer-lists", "{0} is set before {1}, with the same delay")),
            (Start::Node(InNode::Immediate), Start::Node(InNode::Immediate)) => {
                Some(("node-immediate", "{0} is queued before {1}"))
            }
            (Start::Node(InNode::Immediate), Start::Node(InNode::Timer(_))) => {
                (together && kind(asker) == Kind::Response && self.is_node())
                    .then_some(("node-phases", "{0} is in the check phase, which comes between poll and {1}"))
            }
            (Start::Browser(InBrowser::Queued(Source::Scheduler)), _) => (together && one.turn == other.turn)
                .then_some(("sched-priority", "{0} has a higher priority than {1}, or the same and is older")),
            (Start::Browser(InBrowser::Queued(_)), _) => {
                (one.turn == other.turn).then_some(("source-fifo", "{0} is queued before {1}, on the same source"))
            }
            _ => None,
        }
    }

    fn quoted(&self, (turn, line): Print) -> String {
        let text = &self.steps[turn].taken.transcript.lines[line].text;
        let (shown, rest) = text.split_at(text.floor_char_boundary(MOST_OF_A_LINE));
        format!("\"{shown}{}\"", if rest.is_empty() { "" } else { "…" })
    }

    /// The stretch that prints a line, and its number within the turn.
    fn stretch(&self, (turn, line): Print) -> Option<(Stretch, usize)> {
        let (mut current, mut prints) = ((Stretch::Task, 0), Vec::new());
        for act in &self.recordings[turn].as_ref()?.acts {
            current = match act.step {
                Some("RunMicrotask" | "node::RunMicrotask") => (Stretch::Microtask, current.1 + 1),
                Some("node::RunTick") => (Stretch::Tick, current.1 + 1),
                Some("FinishMicrotask" | "EndCheckpoint" | "node::Return") => (Stretch::Task, current.1 + 1),
                _ => current,
            };
            prints.extend(act.printed.as_ref().map(|text| (text, current)));
        }
        // Node may join several writes into one line.
        let lines = self.steps[turn].taken.transcript.lines.iter().map(|line| &line.text);
        prints.iter().map(|print| print.0).eq(lines).then(|| prints[line].1)
    }

    fn to_end_of_turn(&self, print: Print) -> Option<Link> {
        let (line, rule) = (self.quoted(print), if self.is_node() { "node-drain" } else { "checkpoint-drain" });
        let noun = match self.stretch(print)?.0 {
            Stretch::Task => return None,
            Stretch::Microtask => "microtask",
            Stretch::Tick => "tick",
        };
        Some(link(rule, format!("{line} is printed by a {noun}, and a turn ends only when none is left")))
    }

    fn inside_turn(&self, first: Print, second: Print) -> Option<Link> {
        use Stretch::{Microtask, Task, Tick};
        let (one, other, a, b) = (self.stretch(first)?, self.stretch(second)?, self.quoted(first), self.quoted(second));
        let after_callback = if self.is_node() { "node-drain" } else { "checkpoint-after-callback" };
        Some(match (one.0, other.0) {
            _ if one == other => {
                link("run-to-completion", format!("the code that prints {a} goes on to {b}, and nothing interrupts it"))
            }
            (Task, Microtask) => link(
                after_callback,
                format!("the microtask that prints {b} waits until the code that prints {a} returns"),
            ),
            (Task, Tick) => {
                link(after_callback, format!("the tick that prints {b} waits until the code that prints {a} returns"))
            }
            (Microtask, Microtask) => link(
                "microtask-fifo",
                format!("the microtask that prints {a} is queued before the one that prints {b}"),
            ),
            (Tick, Tick) => {
                link("node-drain", format!("the tick that prints {a} is queued before the one that prints {b}"))
            }
            (Tick, Microtask) => link("node-drain", format!("all ticks ({a}) run before the next microtasks ({b})")),
            (Microtask, Tick) => {
                link("node-drain", format!("once microtasks run ({a}), ticks ({b}) wait until none is left"))
            }
            (Microtask | Tick, Task) => {
                link(after_callback, format!("what is queued ({a}) runs before the task's next callback ({b})"))
            }
            (Task, Task) => {
                link("loop-turn", format!("one task makes the call that prints {a}, and then the one for {b}"))
            }
        })
    }
}
