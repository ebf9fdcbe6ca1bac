//! The programs that a belief is tried on: how they are listed, drawn at random, made smaller and written out.

use loopcheck_host::Platform;
use quickcheck::{Arbitrary, Gen};

use super::word::{Belief, Word};

/// The checker takes every round of a busy-wait, so a longer one would take seconds.
const LONGEST_WAIT: u32 = 1000;
/// Around the clamp, and the default jitter.
const DELAYS: [u32; 4] = [1, 4, 5, 10];

/// A callback in which the rest of the program runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Context {
    Of(Word),
    /// One that its caller is still on the stack of.
    Listener,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Statement {
    First,
    Second,
    /// Asks for a callback that prints nothing.
    Bystander(Word),
    /// Keeps the thread for so many milliseconds.
    Busy(u32),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Candidate {
    pub is_module: bool,
    /// Outermost first.
    pub contexts: Vec<Context>,
    pub body: Vec<Statement>,
}

fn contexts(platform: Platform) -> Vec<Context> {
    Word::all(platform).map(Context::Of).into_iter().chain([Context::Listener]).collect()
}

/// Long enough for either timer to fall due, if the checker can wait that long.
fn long_wait(belief: Belief) -> Statement {
    Statement::Busy((belief.first.delay().max(belief.second.delay()) + 5).min(LONGEST_WAIT))
}

/// Both orders of asking in every nesting of up to `depth` contexts, simplest first. Then the same with a busy-wait.
pub fn enumerate(belief: Belief, platform: Platform, depth: usize) -> Vec<Candidate> {
    use Statement::{First, Second};
    let (mut places, mut level) = (vec![(false, vec![])], vec![vec![]]);
    for _ in 0..depth {
        let deeper = |outer: &Vec<Context>| -> Vec<_> {
            contexts(platform).into_iter().map(|inner| [&outer[..], &[inner]].concat()).collect()
        };
        level = level.iter().flat_map(deeper).collect();
        places.extend(level.iter().map(|contexts| (false, contexts.clone())));
    }
    // A module needs a word of explanation, and so is less simple than one callback.
    places.insert(places.partition_point(|(_, contexts)| contexts.len() <= 1), (true, vec![]));
    let mut all = Vec::new();
    let mut add = |bodies: &[Vec<Statement>], deepest: usize| {
        for (is_module, contexts) in places.iter().filter(|(_, contexts)| contexts.len() <= deepest) {
            let with =
                |body: &Vec<_>| Candidate { is_module: *is_module, contexts: contexts.clone(), body: body.clone() };
            all.extend(bodies.iter().map(with));
        }
    };
    add(&[vec![First, Second], vec![Second, First]], depth);
    add(&[vec![Second, long_wait(belief), First]], depth.saturating_sub(1));
    all
}

impl Candidate {
    pub fn arbitrary(random: &mut Gen, belief: Belief, platform: Platform) -> Self {
        let below = |random: &mut Gen, count: usize| usize::from(u8::arbitrary(random)) % count;
        let words: Vec<_> = Word::all(platform).into_iter().chain(DELAYS.map(Word::Timeout)).collect();
        let places = contexts(platform);
        let mut contexts: Vec<_> = (0..below(random, 4)).map(|_| places[below(random, places.len())]).collect();
        // `timer-clamp` needs a long chain, which single draws would hardly ever make.
        if below(random, 8) == 0 {
            contexts = vec![Context::Of(Word::Timeout(0)); 7];
        }
        let mut body = vec![Statement::First];
        let others = (0..below(random, 4)).map(|_| match words.get(below(random, words.len() + 2)) {
            Some(&word) => Statement::Bystander(word),
            None => long_wait(belief),
        });
        for statement in others.chain([Statement::Second]).collect::<Vec<_>>() {
            body.insert(below(random, body.len() + 1), statement);
        }
        Candidate { is_module: below(random, 4) == 0, contexts, body }
    }

    /// Each program that has one part less, or one number lower.
    pub fn smaller(&self) -> Vec<Candidate> {
        let mut all = Vec::new();
        let mut edit = |change: &dyn Fn(&mut Candidate)| {
            all.push(self.clone());
            all.last_mut().into_iter().for_each(change);
        };
        if self.is_module {
            edit(&|it| it.is_module = false);
        }
        (0..self.contexts.len()).for_each(|index| edit(&|it| _ = it.contexts.remove(index)));
        for (index, statement) in self.body.iter().enumerate() {
            match *statement {
                Statement::First | Statement::Second => continue,
                Statement::Bystander(Word::Timeout(delay)) => delay
                    .shrink()
                    .for_each(|less| edit(&|it| it.body[index] = Statement::Bystander(Word::Timeout(less)))),
                // A wait that is only just long enough would rarely show the order in a real engine.
                Statement::Busy(_) | Statement::Bystander(_) => {}
            }
            edit(&|it| _ = it.body.remove(index));
        }
        all
    }

    pub fn is_slow(&self) -> bool {
        self.body.iter().any(|statement| matches!(statement, Statement::Busy(_)))
    }

    /// Where the two are asked for, in words.
    pub fn place(&self) -> String {
        match self.contexts.last() {
            None if self.is_module => "at the top level of a module".into(),
            None => "at the top level of a script".into(),
            Some(Context::Listener) => "in a listener".into(),
            Some(Context::Of(Word::Then | Word::Microtask | Word::Mutation)) => "in a microtask".into(),
            Some(Context::Of(word)) => format!("in a callback of `{word}`"),
        }
    }

    pub fn write(&self, belief: Belief, claim: &str, platform: Platform) -> String {
        let mut writer = Writer { platform, names: Vec::new(), uses_files: false };
        let [first, second] = belief.labels().map(|label| format!(r#"() => console.log("{label}")"#));
        let body = self.body.iter().map(|statement| match *statement {
            Statement::First => writer.ask(belief.first, &first),
            Statement::Second => writer.ask(belief.second, &second),
            Statement::Bystander(word) => writer.ask(word, "() => {}"),
            Statement::Busy(wait) => {
                format!("for (const end = Date.now() + {wait}; Date.now() < end; ); // slow work\n")
            }
        });
        let code = self.contexts.iter().rev().fold(body.collect::<String>(), |inner, context| {
            let indented: String = inner.lines().map(|line| format!("  {line}\n")).collect();
            let callback = format!("() => {{\n{indented}}}");
            match *context {
                Context::Of(word) => writer.ask(word, &callback),
                Context::Listener => writer.listen(&callback),
            }
        });
        let host = if platform == Platform::Node { "// @host node\n" } else { "" };
        let note = match (self.is_module, platform) {
            (false, _) => "",
            (true, Platform::Node) => "// This is a module: save it as an .mjs file.\n",
            (true, Platform::Browser) => "// This is a module: load it with type=\"module\".\n",
        };
        let imports = match (writer.uses_files, self.is_module) {
            (true, true) => "import fs from \"node:fs\";\n",
            (true, false) => "const fs = require(\"node:fs\");\n",
            (false, true) => "export {};\n",
            (false, false) => "",
        };
        format!("{host}// @claim {claim}\n{note}{imports}{code}")
    }
}

struct Writer {
    platform: Platform,
    names: Vec<&'static str>,
    uses_files: bool,
}

impl Writer {
    fn fresh(&mut self, name: &'static str) -> String {
        self.names.push(name);
        match self.names.iter().filter(|&&used| used == name).count() {
            1 => name.into(),
            count => format!("{name}{count}"),
        }
    }

    fn listen(&mut self, callback: &str) -> String {
        let target = self.fresh("target");
        format!(
            "const {target} = new EventTarget();\n{target}.addEventListener(\"ping\", {callback});\n\
             {target}.dispatchEvent(new Event(\"ping\"));\n"
        )
    }

    fn ask(&mut self, word: Word, callback: &str) -> String {
        match word {
            Word::NextTick => format!("process.nextTick({callback});\n"),
            Word::Then => format!("Promise.resolve().then({callback});\n"),
            Word::Microtask => format!("queueMicrotask({callback});\n"),
            Word::Timeout(delay) => format!("setTimeout({callback}, {delay});\n"),
            Word::Immediate => format!("setImmediate({callback});\n"),
            Word::Frame => format!("requestAnimationFrame({callback});\n"),
            Word::Idle => format!("requestIdleCallback({callback});\n"),
            Word::Response => format!("fetch(\"data:,\").then({callback});\n"),
            Word::Io => {
                self.uses_files = true;
                format!("fs.stat(\".\", {callback});\n")
            }
            Word::Mutation => {
                let element = self.fresh("element");
                format!(
                    "const {element} = document.createElement(\"p\");\n\
                     new MutationObserver({callback}).observe({element}, {{ attributes: true }});\n\
                     {element}.id = \"changed\";\n"
                )
            }
            Word::Message => {
                let channel = self.fresh("channel");
                // A port that goes on listening would keep Node alive for ever.
                let listen = match self.platform {
                    Platform::Browser => format!("onmessage = {callback}"),
                    Platform::Node => format!("once(\"message\", {callback})"),
                };
                format!(
                    "const {channel} = new MessageChannel();\n{channel}.port1.{listen};\n{channel}.port2.postMessage(0);\n"
                )
            }
        }
    }
}
