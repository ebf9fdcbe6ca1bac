use loopcheck_event_loop::proof::{AbstractState, Property};
use loopcheck_event_loop::{Mutant, node};
use loopcheck_host::Platform;

use super::{Browser, Judgement, MAX_STATES, Node, Options, Proofs, Prover, Verdict, lift_bound, prove, systems};

fn prover(mutant: Option<Mutant>) -> Prover<Browser> {
    Prover { bound: 2, mutant, max_states: MAX_STATES }
}

fn names(judgements: &[Judgement], is_wanted: fn(&Judgement) -> bool) -> Vec<&'static str> {
    judgements.iter().filter(|each| is_wanted(each)).map(|each| each.property.name()).collect()
}

/// The steps of its counterexample, with a star on those that repeat.
fn steps(judgement: &Judgement) -> Vec<String> {
    let Verdict::Fails(trace) = &judgement.verdict else { panic!("no counterexample: {judgement:?}") };
    trace.steps.iter().map(|step| format!("{}{}", if step.repeats { "* " } else { "" }, step.text)).collect()
}

#[test]
fn every_theorem_holds_and_every_non_theorem_is_refuted() {
    let proofs = prove(&Options { bound: Some(2), ..Options::default() }).unwrap();
    assert_eq!(names(&proofs.theorems, Judgement::holds), Property::THEOREMS.map(Property::name));
    assert_eq!(names(&proofs.non_theorems, Judgement::fails), Property::NON_THEOREMS.map(Property::name));
    assert_eq!(proofs.exit_status(), 0);
    assert!(proofs.render().lines().next().unwrap().contains("All 10 theorems hold."));

    // A program that lost a move would still satisfy every theorem, but not these counts.
    let json = proofs.to_json();
    assert_eq!(json["theorems"][1]["states"], 68);
    assert_eq!(json["theorems"][2]["states"], 24_171);
    assert!(json["theorems"][1]["scope"].as_str().unwrap().contains("queues of any length"));
    assert!(json["theorems"][2]["scope"].as_str().unwrap().contains("up to 2 pending items"));
    assert_eq!(json["refuted"][1]["trace"][2]["step"], "task B starts");
}

/// That search takes minutes. One more item multiplies the states by less than the last one did.
#[test]
fn the_largest_bound_fits_the_limit_of_states() {
    let states = |bound| Prover { bound, ..prover(None) }.bounded_theorems()[0].states;
    assert!(states(3).pow(2) / states(2) < MAX_STATES);
}

#[test]
fn each_mutant_breaks_what_it_should_and_every_theorem_has_one() {
    let expected: [(Mutant, &[&str]); Mutant::ALL.len()] = [
        (Mutant::TwoTasksPerTurn, &["one-task-per-turn"]),
        (Mutant::DrainOnce, &["microtasks-drain"]),
        (Mutant::NoCheckpointAfterTask, &["microtasks-drain"]),
        (Mutant::CheckpointInScript, &["run-to-completion"]),
        (Mutant::NewestTaskFirst, &["source-fifo", "timer-order", "progress"]),
        (Mutant::NewestMicrotaskFirst, &["microtask-fifo"]),
        (Mutant::UnorderedTimers, &["timer-order"]),
        (Mutant::LiveFrameList, &["frame-snapshot"]),
        (Mutant::IgnorePriority, &["scheduler-priority"]),
        (Mutant::FrameInCheckpoint, &["no-frame-in-checkpoint"]),
    ];
    for (mutant, broken) in expected {
        let theorems = prover(Some(mutant)).bounded_theorems();
        assert_eq!(names(&theorems, |theorem| !theorem.holds()), broken, "{mutant:?}");
        assert_eq!(names(&theorems, Judgement::fails), broken, "{mutant:?}");
    }
    for theorem in Property::THEOREMS {
        assert!(expected.iter().any(|(_, broken)| broken.contains(&theorem.name())), "{theorem:?}");
    }
}

#[test]
fn the_abstraction_catches_its_mutants_without_the_bounded_search() {
    let [one_task, drain] = AbstractState::THEOREMS;
    for (mutant, property) in
        [(Mutant::TwoTasksPerTurn, one_task), (Mutant::DrainOnce, drain), (Mutant::NoCheckpointAfterTask, drain)]
    {
        let within_the_bound = Judgement { property, verdict: Verdict::Holds, scope: String::new(), states: 0 };
        let verdict = lift_bound(within_the_bound, &systems::explore_abstraction(Some(mutant), 20_000)).verdict;
        assert!(matches!(verdict, Verdict::Unknown(reason) if reason.contains("breaks it")), "{mutant:?}: {verdict:?}");
    }
}

#[test]
fn starvation_is_a_lasso_of_microtasks() {
    assert_eq!(
        steps(&prover(None).refute(Property::NoStarvation)),
        [
            "task A is queued on the port source",
            "task A starts",
            "microtask B is queued",
            "the task finishes; a checkpoint starts",
            "* microtask B starts",
            "* microtask C is queued",
            "* the microtask finishes",
        ]
    );
}

#[test]
fn a_failing_theorem_leads_the_report_with_its_counterexample() {
    let mutant = Some(Mutant::DrainOnce);
    let proofs =
        Proofs { bound: 2, mutant: None, theorems: prover(mutant).bounded_theorems(), non_theorems: Vec::new() };
    assert_eq!(steps(&proofs.theorems[1]).last().unwrap(), "the checkpoint ends");
    assert_eq!(proofs.exit_status(), 1);
    assert_eq!(proofs.to_json()["theorems"][1]["verdict"], "fails");
    assert!(proofs.render().lines().next().unwrap().ends_with("microtasks-drain"));
}

#[test]
fn a_search_that_is_cut_short_proves_nothing() {
    let proofs = Prover { max_states: 50, ..prover(None) }.prove_with_abstraction();
    assert!(proofs.theorems.iter().all(|theorem| matches!(theorem.verdict, Verdict::Unknown(_))));
    assert_eq!(proofs.exit_status(), 3);
}

#[test]
fn bad_options_are_answered_with_the_good_ones() {
    let error = prove(&Options { mutant: Some("drain-twice".into()), ..Options::default() }).unwrap_err();
    assert!(Mutant::ALL.iter().all(|mutant| error.contains(mutant.name())), "{error}");
    for bound in [0, 1, 5, usize::MAX] {
        assert!(prove(&Options { bound: Some(bound), ..Options::default() }).unwrap_err().contains("from 2 to 4"));
    }
}

#[test]
fn node_has_theorems_and_false_beliefs_of_its_own() {
    let proofs = prove(&Options { platform: Platform::Node, ..Options::default() }).unwrap();
    assert_eq!(names(&proofs.theorems, Judgement::holds), Property::NODE_THEOREMS.map(Property::name));
    assert_eq!(names(&proofs.non_theorems, Judgement::fails), Property::NODE_NON_THEOREMS.map(Property::name));
    assert_eq!(proofs.to_json()["theorems"][0]["states"], 100_459);
    assert_eq!(steps(&proofs.non_theorems[0])[4..], ["* tick A starts", "* tick B is queued", "* it returns"]);
}

#[test]
fn each_of_nodes_theorems_is_broken_by_a_mutant() {
    use Property::*;
    use node::Mutant::*;
    let expected = [
        (TickInCallback, OneCallbackAtATime),
        (DrainOnce, QueuesDrain),
        (DrainPerPhase, QueuesDrain),
        (MicrotasksFirst, TicksFirst),
        (NewestTickFirst, TickFifo),
        (NewestMicrotaskFirst, MicrotaskFifo),
        (NewestImmediateFirst, ImmediateFifo),
        (LiveImmediateList, ImmediateBatch),
        (TimersBeforeCheck, ImmediateBeforeTimer),
        (PassRereadsClock, ImmediateBeforeTimer),
        (NewestTimerFirst, EqualDelays),
        (TimersDoNotHold, ExitWaits),
        (EndlessPoll, NodeProgress),
    ];
    assert_eq!(expected.map(|(mutant, _)| mutant), node::Mutant::ALL);
    assert!(Property::NODE_THEOREMS.iter().all(|theorem| expected.iter().any(|(_, broken)| broken == theorem)));
    for (mutant, broken) in expected {
        let prover = Prover::<Node> { bound: 2, mutant: Some(mutant), max_states: MAX_STATES };
        // A search for one bad step stops at the first, but a cycle needs the whole graph.
        let judgement =
            if broken.is_progress() { prover.bounded_theorems().pop().unwrap() } else { prover.refute(broken) };
        assert!(judgement.fails(), "{mutant:?}: {judgement:?}");
    }
}
