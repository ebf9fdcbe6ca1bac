//! Whether the program's text has a word. An API asks before it does work that only matters if something is used later.

use loopcheck_script::Vm;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Among {
    AllSources,
    OutsidePackages,
}

#[derive(Default)]
struct Answers(Vec<(&'static str, Among, bool)>);

/// Only the sources that have been loaded count.
pub(crate) fn is_mentioned(vm: &mut Vm, word: &'static str, among: Among) -> bool {
    vm.with_memo(|Answers(known): &mut Answers, vm| {
        if let Some(&(.., answer)) = known.iter().find(|it| (it.0, it.1) == (word, among)) {
            return answer;
        }
        let counts = |url: &str| among == Among::AllSources || !url.contains("/node_modules/");
        let answer = vm.source_texts().any(|(_, text, url)| counts(url) && text.contains(word));
        known.push((word, among, answer));
        answer
    })
}
