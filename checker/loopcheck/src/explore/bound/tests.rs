//! Each step away from the plain search loses nothing, on random programs: to loops without deadlines, to unordered
//! ones, to their reduction, and to the transition cache with its own. `BOUND_SEED` and `BOUND_TESTS` ask for other and longer runs.

use std::collections::BTreeSet;

use loopcheck_host::Model;
use loopcheck_search::Count;
use quickcheck::{Arbitrary, Gen};

use super::mutants::Mutant;
use super::programs::{Host, RandomProgram};
use super::sights::Sight;
use super::*;
use crate::explore::{Caching, Explored, Settings, Speed, explore};
use crate::load::Program;
use crate::source::Source;

const MOST_STATES: usize = 1500;

struct Subject {
    text: String,
    program: Program,
    plain: Explored,
    _folder: tempfile::TempDir,
}

fn search(program: &mut Program, speed: Speed) -> Explored {
    let (settings, directives) = (
        Settings { model: program.model, max_states: MOST_STATES, speed, ..Settings::default() },
        program.directives.clone(),
    );
    explore(program, &directives, &settings)
        .unwrap_or_else(|problem| panic!("{}\n{}", problem.message, program.entry().text))
}

impl Subject {
    fn new(files: &[(&str, String)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
        let (name, text) = files[0].clone();
        let mut program = Program::new(
            Source::new(name, folder.path().join(name), &text),
            Model { jitter: Some(4), ..Model::default() },
        )
        .unwrap();
        program
            .directives
            .clone()
            .claims
            .iter()
            .filter_map(|it| it.property.expression())
            .for_each(|it| program.observe(it));
        let plain = search(&mut program, Speed { jobs: 1, reduces: false, caching: Caching::Never });
        Subject { text, program, plain, _folder: folder }
    }

    /// With its number of transitions.
    fn bound(&mut self, reduction: Option<Option<Mutant>>) -> Option<(Vec<Sights>, usize)> {
        let ordinary = if reduction.is_some() { OrdinaryRun::Ends(20) } else { OrdinaryRun::ComesRound };
        let limits = Limits { max_states: MOST_STATES, ..Limits::default() };
        let mut bounding =
            Box::new(Bounding::new(&self.program.loaded().unwrap(), &self.plain.system, &limits, ordinary)?);
        bounding.unordered.reduction.iter_mut().for_each(|it| it.mutant = reduction.flatten());
        finished(bounding)
    }

    /// The bound that a test would get.
    fn without_deadlines(&mut self) -> Option<Vec<Sights>> {
        let (loaded, real) = (self.program.loaded().unwrap(), &self.plain.system);
        let limits = Limits { max_states: MOST_STATES, ..Limits::default() };
        let options = real.executable.options().without_deadlines()?;
        finished(Box::new(Bounding::with(&loaded, real, options, &limits, None))).map(|it| it.0)
    }
}

fn finished(mut bounding: Box<Bounding>) -> Option<(Vec<Sights>, usize)> {
    loop {
        match bounding.advance() {
            Progress::UnderWay(more) => bounding = more,
            Progress::Found(bound) => return Some((bound.sights, bound.size.1)),
            Progress::GivenUp => return None,
        }
    }
}

/// What the first has, and the second lacks.
fn lost<'a>(narrow: &'a [Sights], wide: &[Sights]) -> Vec<Option<&'a Sight>> {
    let of_engine = |(narrow, wide): (&'a Sights, &Sights)| {
        let is_listed = wide.all.iter().any(|it| matches!(it, Sight::Outcome(..)));
        let is_lost = |it: &&Sight| !wide.all.contains(it) && (is_listed || !matches!(it, Sight::Outcome(..)));
        Vec::from_iter(
            narrow.all.iter().filter(is_lost).map(Some).chain((narrow.outcomes > wide.outcomes).then_some(None)),
        )
    };
    narrow.iter().zip(wide).flat_map(of_engine).collect()
}

fn programs(seed: u64, usual: u64) -> impl Iterator<Item = RandomProgram> {
    let number = |name, usual| std::env::var(name).map_or(usual, |text| text.parse().unwrap());
    let mut g = Gen::from_size_and_seed(100, 2 * number("BOUND_SEED", 0) + seed);
    (0..number("BOUND_TESTS", usual)).map(move |_| RandomProgram::arbitrary(&mut g))
}

fn on_a_large_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(loopcheck_script::STACK_BYTES).spawn(test).unwrap().join().unwrap();
}

fn nothing_is_lost(seed: u64) {
    let (mut all, mut compared, mut reduced) = (0, Vec::new(), Vec::new());
    for random in programs(seed, 1000) {
        all += 1;
        let mut subject = Subject::new(&random.files());
        let plain =
            subject.plain.is_whole().then(|| sights(&subject.plain.graph, &subject.plain.system, true)).flatten();
        let Some((plain, (unordered, edges))) = plain.and_then(|plain| Some((plain, subject.bound(None)?))) else {
            continue;
        };
        let text = subject.text.clone();
        assert!(plain.iter().all(|it| it.outcomes > Count::Finite(0_u8.into())), "{text}");
        assert_eq!(lost(&plain, &unordered), [], "on unordered loops\n{text}");
        if let Some((few, fewer_edges)) = subject.bound(Some(None)) {
            assert_eq!(lost(&unordered, &few), [], "by the reduction\n{text}");
            compared.push(random.host);
            reduced.extend((fewer_edges < edges).then_some(random.host));
        }
        if random.host == Host::Browser {
            let cached = search(&mut subject.program, Speed { jobs: 1, reduces: true, caching: Caching::Always });
            let cached = sights(&cached.graph, &cached.system, true).unwrap();
            assert_eq!([lost(&plain, &cached), lost(&cached, &plain)].concat(), [], "by the cache\n{text}");
        }
    }
    assert!(4 * compared.len() > 3 * all, "only {} of {all} programs were compared", compared.len());
    for host in [Host::Browser, Host::Node, Host::Server, Host::Workers] {
        let [compared, reduced] = [&compared, &reduced].map(|hosts| hosts.iter().filter(|&&it| it == host).count());
        assert!(3 * reduced > compared, "{host:?}: only {reduced} of {compared} programs were reduced");
    }
}

#[test]
fn nothing_is_lost_of_random_programs() {
    on_a_large_stack(|| nothing_is_lost(0));
}

#[test]
fn nothing_is_lost_of_other_random_programs() {
    on_a_large_stack(|| nothing_is_lost(1));
}

#[test]
fn nothing_is_lost_without_deadlines() {
    on_a_large_stack(|| {
        let (mut all, mut compared) = (0, 0);
        for random in programs(0, 300) {
            all += 1;
            let mut subject = Subject::new(&random.files());
            let plain =
                subject.plain.is_whole().then(|| sights(&subject.plain.graph, &subject.plain.system, true)).flatten();
            if let Some((plain, bound)) = plain.and_then(|plain| Some((plain, subject.without_deadlines()?))) {
                assert_eq!(lost(&plain, &bound), [], "{}", subject.text);
                compared += 1;
            }
        }
        assert!(2 * compared > all, "only {compared} of {all} programs were compared");
    });
}

/// Races that random programs seldom have without another that hides them.
const RARE: [&str; 4] = [
    "// @claim finally hasRun
    let hasRun; const timer = setTimeout(() => { hasRun = true });
    setTimeout(() => fetch('/a').then(() => clearTimeout(timer)), 50)",
    "// @host node
    const write = (text) => fetch('http://localhost/' + text).then(() => { process.stdout.write(text) });
    Promise.all([write('a'), write('b')]).then(() => console.log())",
    "let x = 0, seen;
    Promise.all([fetch('/a').then(() => { seen = x + '' }), fetch('/b').then(() => { x = 1 })]).then(() => console.log(seen))",
    "// @claim invariant a >= b
    let a = 0, b = 0; fetch('/a').then(() => { a = 1 }); fetch('/b').then(() => { b = 1 })",
];

#[test]
fn each_planted_fault_is_caught() {
    on_a_large_stack(|| {
        let mut uncaught = BTreeSet::from(Mutant::ALL);
        let rare = RARE.map(|text| vec![("main.js", text.to_owned())]);
        for files in rare.into_iter().chain(programs(0, 1000).map(|random| random.files().to_vec())) {
            let mut subject = Subject::new(&files);
            let Some((unordered, _)) = subject.bound(None) else { continue };
            let mut loses =
                |mutant| subject.bound(Some(mutant)).is_some_and(|(few, _)| !lost(&unordered, &few).is_empty());
            assert!(!loses(None), "{}", files[0].1);
            uncaught.retain(|&mutant| !loses(Some(mutant)));
            if uncaught.is_empty() {
                return;
            }
        }
        panic!("{uncaught:?} were not caught");
    });
}
