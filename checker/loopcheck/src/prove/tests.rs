use loopcheck_event_loop::proof::{Property, QueueMutant};
use loopcheck_event_loop::{Mutant, node};
use loopcheck_host::Platform;
use serde_json::Value;

use super::subject::Machine;
use super::{Browser, Judgement, Lifting, MAX_STATES, Node, Options, Prover, Verdict, coverage, prove};

fn prover<M: Machine>(mutant: Option<M::Mutant>) -> Prover<M> {
    Prover { bound: 2, mutant, queue_mutant: None, max_states: MAX_STATES }
}

/// The theorems that have no bound, and those that an engine breaks.
fn lifted_and_departures(json: &Value) -> (usize, Vec<String>) {
    let theorems = json["theorems"].as_array().unwrap();
    let engines = theorems.iter().flat_map(|theorem| theorem["engines"].as_array().unwrap());
    let departures = engines.filter(|it| it["verdict"] != "holds");
    (
        theorems.iter().filter(|it| it["scope"].as_str().unwrap().contains("queues of any length")).count(),
        departures.map(|it| ["name", "verdict", "engine"].map(|key| it[key].as_str().unwrap()).join(" ")).collect(),
    )
}

/// Those of them that the abstract systems break.
fn in_doubt<M: Machine>(prover: &Prover<M>, theorems: &[Property]) -> Vec<Property> {
    let lifting = Lifting::of(prover, theorems);
    let is_broken = |&theorem: &Property| matches!(lifting.verdict(theorem, None), Some((Verdict::Unknown(reason), _)) if reason.contains("breaks it"));
    theorems.iter().copied().filter(is_broken).collect()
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
    let proofs = prove(&Options::default()).unwrap();
    assert_eq!(names(&proofs.theorems, Judgement::holds), Property::THEOREMS.map(Property::name));
    assert_eq!(
        names(&proofs.checks, Judgement::holds),
        ["abstract-queues", "every-rule-fires", "offered-turns", "shared-time"]
    );
    assert_eq!(names(&proofs.non_theorems, Judgement::fails), Property::NON_THEOREMS.map(Property::name));
    assert_eq!(proofs.exit_status(), 0);
    assert!(proofs.render().lines().next().unwrap().contains("All 13 theorems hold."));

    let json = proofs.to_json();
    let (lifted, departures) = lifted_and_departures(&json);
    assert_eq!(lifted, 13);
    assert_eq!(departures, ["timer-order fails Chromium", "timer-order fails Firefox"]);
    // A program that lost a move would still satisfy every theorem, but not these counts.
    assert_eq!(json["theorems"][3]["states"], 6_320);
    assert_eq!(json["checks"][1]["states"], 32_716);
    assert_eq!(json["refuted"][1]["trace"][2]["step"], "task B starts");
}

/// That search takes minutes. One more item multiplies the states by less than the last one did.
#[test]
fn the_largest_bound_fits_the_limit_of_states() {
    let states = |bound| Prover { bound, ..prover::<Browser>(None) }.within_the_bound(None, &[]).theorems[0].states;
    assert!(states(3).pow(2) / states(2) < MAX_STATES);
}

#[test]
fn each_mutant_breaks_what_it_should_and_every_theorem_has_one() {
    use Property::*;
    let expected: [(Mutant, &[Property]); 12] = [
        (Mutant::TwoTasksPerTurn, &[OneTaskPerTurn]),
        (Mutant::DrainOnce, &[MicrotasksDrain]),
        (Mutant::NoCheckpointAfterTask, &[MicrotasksDrain, TransactionLifetime]),
        (Mutant::CheckpointInScript, &[RunToCompletion]),
        (Mutant::NewestTaskFirst, &[SourceFifo, TimerOrder, Progress, TimeoutOrder, MessageOrder]),
        (Mutant::NewestMicrotaskFirst, &[MicrotaskFifo]),
        (Mutant::UnorderedTimers, &[TimerOrder, TimeoutOrder]),
        (Mutant::LiveFrameList, &[FrameSnapshot]),
        (Mutant::FrameInCheckpoint, &[NoFrameInCheckpoint]),
        (Mutant::IgnorePriority, &[SchedulerPriority]),
        (Mutant::NewestMessageFirst, &[SourceFifo, Progress, MessageOrder]),
        (Mutant::LateCleanup, &[TransactionLifetime]),
    ];
    for (mutant, broken) in expected {
        let (prover, expected): (_, Vec<_>) =
            (prover::<Browser>(Some(mutant)), broken.iter().map(|it| it.name()).collect());
        let theorems = prover.within_the_bound(None, &[]).theorems;
        assert_eq!(names(&theorems, |theorem| !theorem.holds()), expected, "{mutant:?}");
        assert_eq!(names(&theorems, Judgement::fails), expected, "{mutant:?}");
        assert_eq!(in_doubt(&prover, broken), broken, "{mutant:?}, with no bound");
    }
    assert!(Property::THEOREMS.iter().all(|theorem| expected.iter().any(|(_, broken)| broken.contains(theorem))));
}

#[test]
fn each_check_has_a_mutant_that_fails_it() {
    let two_loops =
        |mutant| names(&Prover { max_states: 4_000, ..prover(Some(mutant)) }.check_two_loops(), Judgement::fails);
    assert_eq!(two_loops(Mutant::OfferBlockedTimers), ["offered-turns"]);
    assert_eq!(two_loops(Mutant::DiscardKeepsClocks), ["shared-time"]);
    assert_eq!(two_loops(Mutant::NewestMessageFirst), ["shared-time"]);
    assert!(prover::<Node>(Some(node::Mutant::AnyMessageFirst)).refute(Property::OfferedTurns).fails());

    let findings = Prover { bound: 1, ..prover::<Browser>(Some(Mutant::NoFrames)) }.within_the_bound(None, &[]);
    let Verdict::Fails(trace) = coverage::<Browser>(findings.fired, &findings.theorems[0]).verdict else { panic!() };
    assert!(trace.conclusion.ends_with("RenderingOpportunity or StartTask(Rendering)."), "{}", trace.conclusion);
}

#[test]
fn a_fault_in_the_abstract_queue_is_caught_and_lifts_nothing() {
    for &mutant in QueueMutant::ALL {
        let proofs = Prover { queue_mutant: Some(mutant), max_states: 300, ..prover::<Browser>(None) }.prove_all();
        assert_eq!(names(&proofs.checks, Judgement::fails), ["abstract-queues"], "{mutant:?}");
        assert!(proofs.theorems.iter().all(|theorem| theorem.scope.contains("up to 2 pending items")), "{mutant:?}");
        assert_eq!(proofs.exit_status(), 1);
    }
}

#[test]
fn starvation_is_a_lasso_of_microtasks() {
    assert_eq!(
        steps(&prover::<Browser>(None).refute(Property::NoStarvation)),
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
    let proofs = prove(&Options { mutant: Some("drain-once".into()), ..Options::default() }).unwrap();
    assert_eq!(steps(&proofs.theorems[1]).last().unwrap(), "the checkpoint ends");
    assert_eq!(proofs.exit_status(), 1);
    assert_eq!(proofs.to_json()["theorems"][1]["verdict"], "fails");
    assert!(proofs.render().lines().next().unwrap().ends_with("microtasks-drain"));
}

#[test]
fn a_search_that_is_cut_short_proves_nothing() {
    let proofs = Prover { max_states: 50, ..prover(None) }.prove_with_two_loops();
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
    let (lifted, departures) = lifted_and_departures(&proofs.to_json());
    assert_eq!(lifted, 11);
    assert_eq!(departures, ["immediate-before-timer fails Node 20", "progress fails Node 20"]);
    assert_eq!(proofs.to_json()["theorems"][10]["states"], 94_433);
    assert_eq!(proofs.exit_status(), 0);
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
        (AnyMessageFirst, MessageOrder),
    ];
    assert_eq!(expected.map(|(mutant, _)| mutant), node::Mutant::ALL);
    assert!(Property::NODE_THEOREMS.iter().all(|theorem| expected.iter().any(|(_, broken)| broken == theorem)));
    for (mutant, broken) in expected {
        let prover = prover::<Node>(Some(mutant));
        // A search for one bad step stops at the first, but a cycle needs the whole graph.
        let judgement = if broken.is_progress() {
            prover.within_the_bound(None, &[]).theorems.swap_remove(10)
        } else {
            prover.refute(broken)
        };
        assert!(judgement.fails(), "{mutant:?}: {judgement:?}");
        assert!(broken.is_progress() || in_doubt(&prover, &[broken]) == [broken], "{mutant:?}");
    }
}
