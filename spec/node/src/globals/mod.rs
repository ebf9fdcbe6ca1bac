//! The global object of a Node process.

use loopcheck_host::Api;
use loopcheck_script::intrinsics::GLOBAL;
use loopcheck_script::{Attributes, Key, NativeFn, OnWrite, Vm};
use loopcheck_web::idl::{define_interface, illegal_constructor};

/// The property names of `globalThis` in Node 26.10.
const OF_NODE: &str = include_str!("names.txt");
/// Node has none of these, but a program that uses one was written for a browser, not to get a `ReferenceError`.
const OF_BROWSERS: &str = "window document location history alert confirm prompt addEventListener removeEventListener \
    dispatchEvent postMessage requestAnimationFrame cancelAnimationFrame requestIdleCallback cancelIdleCallback \
    reportError scheduler Worker XMLHttpRequest MutationObserver ResizeObserver IntersectionObserver HTMLElement";

fn install_navigator(vm: &mut Vm) {
    let get: NativeFn = |vm, call| {
        vm.assume("`navigator` describes Node 26 in English, on Linux with 4 cores.");
        Ok(vm.captured::<1>(call)[0])
    };
    let prototype = define_interface(vm, "Navigator", None, illegal_constructor);
    let [agent, platform, language] = ["Node.js/26", "linux", "en-US"].map(|text| vm.string(text));
    let attributes = [
        ("userAgent", agent),
        ("platform", platform),
        ("language", language),
        ("languages", vm.new_array(vec![language]).into()),
        ("hardwareConcurrency", 4.into()),
    ];
    attributes.into_iter().for_each(|(name, value)| vm.define_accessor(prototype, name, get, None, &[value]));
    vm.lacks(prototype, "navigator.", "locks", OnWrite::Refuse);
    let navigator = vm.new_record(prototype, "Navigator", &[]);
    vm.put(GLOBAL, "navigator", navigator, Attributes::PLAIN);
}

pub(crate) const API: Api = Api::new(|vm| {
    vm.put(GLOBAL, "global", GLOBAL, Attributes::PLAIN);
    vm.define_tag(GLOBAL, "global");
    install_navigator(vm);
});

/// Takes away the classes that come with a Web API, and that Node does not have.
pub(crate) const ONLY_OF_NODE: Api = Api::new(prune);

/// It comes last.
pub(crate) const MISSING: Api = Api::new(|vm| {
    vm.lacks(GLOBAL, "", OF_NODE, OnWrite::Define);
    vm.lacks_globals_of(OF_BROWSERS, ", a name of browsers, in a file whose host is Node,");
});

/// The same for a test, which is surely meant for Node, so that a browser's names are truly absent.
pub(crate) const MISSING_IN_TESTS: Api = Api::new(|vm| vm.lacks(GLOBAL, "", OF_NODE, OnWrite::Define));

pub(crate) fn is_of_node(name: &str) -> bool {
    OF_NODE.split_ascii_whitespace().any(|known| known == name)
}

fn prune(vm: &mut Vm) {
    for key in vm.own_keys(GLOBAL).expect("it is an ordinary object") {
        let Key::Name(name) = key else { continue };
        let name = vm.text(name).to_string();
        if !is_of_node(&name) {
            vm.delete(GLOBAL, key).expect("it is an ordinary object");
        }
    }
}
