//! The steps of a turn that are not the user's: those of packages, of Node's built-in modules and of a test runner.

use indexmap::IndexSet;
use loopcheck_host::Act;
use loopcheck_script::Author;

use crate::load::Program;

fn is_foreign(act: &Act) -> bool {
    act.author.is_some_and(|author| author != Author::User)
}

/// For each act of a turn, whether a reader can do without it. Among foreign steps, one without a place is theirs too.
pub fn folded(acts: &[Act]) -> Vec<bool> {
    let has_foreign = acts.iter().any(is_foreign);
    let has_own = acts.iter().any(|act| act.printed.is_some() || act.author == Some(Author::User));
    let is_folded = |(index, act): (usize, &Act)| {
        let is_frame = index == 0 || act.step.is_some_and(|step| step.ends_with("EndTurn"));
        act.printed.is_none() && (!has_own || is_foreign(act) || act.at.is_none() && !is_frame)
    };
    acts.iter().enumerate().map(|act| has_foreign && is_folded(act)).collect()
}

/// The name of the package whose step it is.
pub fn author(act: &Act, program: &Program) -> Option<String> {
    match act.author? {
        Author::User => None,
        Author::Package(source) => Some(program.package(source).unwrap_or_else(|| "a package".into())),
        Author::Host => Some(if program.beginning.is_some() { "the runner or Node" } else { "built-in code" }.into()),
    }
}

/// As in "12 steps of react-dom and scheduler".
pub fn summary<'a>(steps: usize, authors: impl Iterator<Item = &'a str>) -> String {
    let (authors, steps) = (Vec::from_iter(authors.collect::<IndexSet<_>>()), crate::terminal::counted(steps, "step"));
    if authors.is_empty() { steps } else { format!("{steps} of {}", authors.join(" and ")) }
}
