//! What is known of the members and the modules that the model lacks.

use loopcheck_script::{Nature, Vm};

/// A paragraph for each of Node 26's modules, with its name and its exports. One that is modelled is not looked up.
const MODULES: &str = include_str!("modules.txt");
/// A paragraph for each [`Nature`], with the members whose list would suggest another. Data that is named in a list of
/// methods must be here, or a program would be given a function for it.
const NATURES: &str = include_str!("natures.txt");

pub(super) fn install(vm: &mut Vm) {
    for (heading, names) in NATURES.split("\n\n").filter_map(|paragraph| paragraph.split_once(':')) {
        let nature = match heading {
            "functions" => Nature::Function,
            "objects" => Nature::Object,
            "optional" => Nature::Optional,
            _ => Nature::Data,
        };
        vm.declare_nature(nature, names);
    }
}

/// The exports of a module that Node has, separated by white space.
pub(crate) fn members_of_module(name: &str) -> Option<&'static str> {
    let mut modules = MODULES.split("\n\n").filter_map(|paragraph| paragraph.split_once(' '));
    modules.find(|(known, _)| *known == name).map(|(_, members)| members)
}
