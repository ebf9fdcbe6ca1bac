//! What is known of the members that the model lacks.

use loopcheck_host::Api;
use loopcheck_script::{Nature, Vm};

/// A paragraph for each [`Nature`], with the members whose list would suggest another. Data that is named in a list of
/// methods must be here, or a program would be given a function for it.
const NATURES: &str = include_str!("natures.txt");

pub const API: Api = Api::new(|vm| declare_natures(vm, NATURES));

/// Reads a text in the form of `natures.txt`.
pub fn declare_natures(vm: &mut Vm, natures: &'static str) {
    for (heading, names) in natures.split("\n\n").filter_map(|paragraph| paragraph.split_once(':')) {
        let nature = match heading {
            "functions" => Nature::Function,
            "objects" => Nature::Object,
            "optional" => Nature::Optional,
            _ => Nature::Data,
        };
        vm.declare_nature(nature, names);
    }
}
