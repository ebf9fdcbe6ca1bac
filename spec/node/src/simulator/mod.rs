//! What makes the model's DOM look like jsdom's or happy-dom's. `simulator.ts` adds the members that only those have.
//!
//! The two lists say what each lacks of Chromium 156. A paragraph has an interface's name and a full stop, and then its
//! members, of which `name@27` is absent only before version 27. They were measured on jsdom 16 and 20 to 31, and on happy-dom
//! 13, 15, 17, 20 and 21.

use loopcheck_host::{Api, Counter, host_of};
use loopcheck_script::intrinsics::GLOBAL;
use loopcheck_script::{Attributes, Call, JsResult, NativeFn, OnWrite, Ref, Value, Vm};
use loopcheck_web::history;
use loopcheck_web::idl::{intrinsic, prototype_of};
use loopcheck_web::surroundings::simulator::{Simulator, simulate};

use crate::globals::is_of_node;
use crate::process::ending::throw_from_a_tick;

const ABSENT_IN_JSDOM: &str = include_str!("absent-in-jsdom.txt");
const ABSENT_IN_HAPPY_DOM: &str = include_str!("absent-in-happy-dom.txt");
/// The globals that some version of either has, and the model lacks.
const MISSING: &str = include_str!("missing.txt");

/// The function that is given what a listener throws.
#[derive(Clone, Debug, Default, Hash)]
struct Reporter(Option<Ref>);

pub(crate) const API: Api = Api::new(install);

pub(crate) const FUNCTIONS: &[(&str, u32, NativeFn)] =
    &[("simulate", 5, start), ("nextFrameId", 0, |vm, _| Ok(host_of(vm).next_handle(Counter::FrameRequest).into()))];

fn install(vm: &mut Vm) {
    // A test may take these away, to run as if on a server.
    for (name, value) in [("window", GLOBAL), ("document", intrinsic(vm, "document"))] {
        vm.put(GLOBAL, name, value, Attributes::PLAIN);
    }
    vm.lacks(GLOBAL, "", MISSING, OnWrite::Define);
    vm.declare_nature(loopcheck_script::Nature::Object, "jsdom happyDOM");
    host_of(vm).hooks.report_exception =
        |vm, exception, at, _| match host_of(vm).glance::<Reporter>().and_then(|it| it.0) {
            Some(report) => vm.call(report.into(), Value::Undefined, &[exception]).map(drop),
            None => {
                throw_from_a_tick(vm, exception, at);
                Ok(())
            }
        };
}

/// `(name, version, url, keepsNodesGlobals, report)`.
fn start(vm: &mut Vm, call: &Call) -> JsResult {
    let (version, keeps_globals) = (vm.to_uint32(call.argument(1))?, vm.to_boolean(call.argument(3)));
    let (simulator, absent) = match vm.describe(call.argument(0)).as_str() {
        "jsdom" => (Simulator::Jsdom(version), ABSENT_IN_JSDOM),
        _ => (Simulator::HappyDom(version), ABSENT_IN_HAPPY_DOM),
    };
    for (interface, members) in absent.split("\n\n").filter_map(|paragraph| paragraph.split_once(". ")) {
        let holder = if interface == "Window" { GLOBAL } else { prototype_of(vm, interface) };
        for member in members.split_ascii_whitespace() {
            let (name, since) = member.split_once('@').unwrap_or((member, ""));
            let is_kept = holder == GLOBAL && keeps_globals && is_of_node(name);
            if !is_kept && since.parse().ok().is_none_or(|since| version < since) {
                let key = vm.key(name);
                // Behind a member that the model has, a list of missing ones may name it too.
                vm.delete(holder, key).and_then(|_| vm.delete(holder, key))?;
            }
        }
    }
    simulate(vm, simulator);
    vm.to_text(call.argument(2)).map(|url| history::start_at(vm, url))?;
    host_of(vm).state::<Reporter>().0 = call.argument(4).as_object();
    Ok(Value::Undefined)
}
