//! The VM against V8, on random programs of promises, async functions and generators.
//!
//! The comparisons need `node` on the path, so they run only under `cargo test -- --ignored`. `AGAINST_NODE_SEED`
//! and `AGAINST_NODE_BATCHES` choose other programs, and more of them.

mod grammar;
mod phrase;
#[path = "../support/mod.rs"]
mod support;

use std::io::Write;
use std::process::{Command, Stdio};

use phrase::Phrase;
use quickcheck::{Arbitrary, Gen, QuickCheck, TestResult};
use serde_json::Value;

/// Starting Node takes far longer than running a program, so each process runs this many.
const BATCH: usize = 100;

#[derive(Clone, Debug)]
struct Batch(Vec<Phrase>);

impl Arbitrary for Batch {
    fn arbitrary(random: &mut Gen) -> Self {
        Batch((0..BATCH).map(|_| Phrase::arbitrary(random)).collect())
    }

    /// Halves the batch until one program is left, and then shrinks that.
    fn shrink(&self) -> Box<dyn Iterator<Item = Self>> {
        if let [program] = &self.0[..] {
            return Box::new(program.shrink().map(|smaller| Batch(vec![smaller])));
        }
        let (front, back) = self.0.split_at(self.0.len() / 2);
        Box::new([Batch(front.to_vec()), Batch(back.to_vec())].into_iter())
    }
}

impl Batch {
    fn sources(&self) -> Vec<String> {
        self.0.iter().map(|program| format!("{}{program:?}", grammar::PRELUDE)).collect()
    }
}

fn printed_by_node(sources: &[String]) -> Vec<Vec<String>> {
    let mut command = Command::new("node");
    command.args(["-e", include_str!("driver.js")]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut node = command.spawn().expect("`node` is on the path");
    node.stdin.take().unwrap().write_all(&serde_json::to_vec(sources).unwrap()).unwrap();
    serde_json::from_slice(&node.wait_with_output().unwrap().stdout).expect("Node ran every program")
}

fn printed_by_vm(sources: &[String]) -> Vec<Vec<String>> {
    let names: Vec<String> = (0..sources.len()).map(|index| format!("{index}.js")).collect();
    let files: Vec<(&str, &str)> = names.iter().zip(sources).map(|(name, text)| (&name[..], &text[..])).collect();
    let arguments: Vec<&str> = ["check", "--json"].into_iter().chain(names.iter().map(String::as_str)).collect();
    let only_outcome = |line| {
        let report: Value = serde_json::from_str(line).unwrap();
        assert!(report["complete"] == true && report["outcomes"]["count"] == "1", "{report}");
        serde_json::from_value(report["outcomes"]["listed"][0]["lines"].clone()).unwrap()
    };
    support::with_files(&files, &arguments).stdout.lines().map(only_outcome).collect()
}

fn compare(for_vm: &[String], for_node: &[String]) -> TestResult {
    let (ours, theirs) = (printed_by_vm(for_vm), printed_by_node(for_node));
    assert_eq!([ours.len(), theirs.len()], [for_vm.len(); 2]);
    match ours.iter().zip(&theirs).find(|(ours, theirs)| ours != theirs) {
        Some((ours, theirs)) => TestResult::error(format!("\nthe VM: {ours:?}\n  Node: {theirs:?}")),
        None => TestResult::passed(),
    }
}

fn checker() -> QuickCheck {
    let setting = |name, default| std::env::var(name).map_or(default, |text| text.parse().expect("a number"));
    let random = Gen::from_size_and_seed(BATCH, setting("AGAINST_NODE_SEED", 1));
    QuickCheck::new().rng(random).tests(setting("AGAINST_NODE_BATCHES", 10))
}

#[test]
#[ignore = "needs Node.js"]
fn random_programs_print_what_node_prints() {
    fn property(batch: Batch) -> TestResult {
        let sources = batch.sources();
        compare(&sources, &sources)
    }
    checker().quickcheck(property as fn(_) -> _);
}

/// The VM is made to look as if `return await` took no job of its own.
#[test]
#[ignore = "needs Node.js"]
fn a_difference_in_timing_is_found_and_shrunk() {
    fn property(batch: Batch) -> TestResult {
        let sources = batch.sources();
        let altered: Vec<String> = sources.iter().map(|source| source.replace("return await", "return")).collect();
        compare(&altered, &sources)
    }
    let failure = format!("{:?}", checker().quicktest(property as fn(_) -> _).expect_err("the outputs differ"));
    let (program, _) = failure.split_once("the VM:").expect("both engines ran it");
    assert!(program.contains("return await") && program.len() < 600, "{failure}");
}

/// What the grammar leaves out because Node 20 prints `caught 1 5`.
///
/// <https://tc39.es/ecma262/#sec-async-from-sync-iterator-objects>
#[test]
fn a_wrapped_iterator_behaves_as_in_es2025() {
    support::check(
        r#"
        (async () => {
            function* rejecting() { try { yield Promise.reject(1) } finally { log("closed") } }
            try { for await (const _ of rejecting()); } catch (reason) { log("caught", reason) }
            const delegating = (async function* () { yield* [1, 2] })();
            await delegating.next();
            await delegating.throw(5).catch(reason => log(reason.name ?? reason));
        })();
        "#,
    )
    .has_exactly(&["closed caught 1 TypeError"]);
}
