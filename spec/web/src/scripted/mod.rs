//! APIs that are written in TypeScript over a few primitives.
//!
//! Such a [`Library`] is compiled only for a program that uses it. Until then its globals are getters, and the first run that
//! reads one has the program compiled anew. The library then starts before the program does, so it sees the original
//! built-ins, takes no time, and weighs on no state.

pub mod primitives;

use loopcheck_host::{Host, errors, host_of};
use loopcheck_script::intrinsics::GLOBAL;
use loopcheck_script::{Abrupt, Allowance, Attributes, JsResult, NativeFn, Ref, Specifier, Value, Via, Vm};

use crate::idl::keep;

/// How a run asks for a library: by this and its name.
pub const PREFIX: &str = "loopcheck:";

pub type Functions = &'static [(&'static str, u32, NativeFn)];

pub struct Library {
    /// That of the part which defines its globals, without `.ts`.
    pub name: &'static str,
    /// Names and texts. No two of any library have the same name, so an import is known by that alone.
    pub parts: &'static [(&'static str, &'static str)],
    /// Separated by white space.
    pub globals: &'static str,
    /// What its parts find on `primitives`, besides [those of all](primitives::FUNCTIONS).
    pub primitives: Functions,
}

/// The [parts](Library::parts) in the calling file's folder.
macro_rules! parts {
    ($($name:literal)*) => { &[$((concat!($name, ".ts"), include_str!(concat!($name, ".ts"))),)*] };
}
pub(crate) use parts;

/// What any library may import.
pub(crate) const SHARED_PARTS: &[(&str, &str)] = parts!("primitives");

#[derive(Clone, Default)]
struct Declared(Vec<&'static Library>);

/// Gives the profile that is being installed a library.
pub fn declare(vm: &mut Vm, library: &'static Library) {
    let get: NativeFn = |vm, call| {
        let [library, _] = vm.captured(call);
        exports_by_name(vm, &vm.describe(library)).map(|_| Value::Undefined)
    };
    let set: NativeFn = |vm, call| {
        let [_, global] = vm.captured(call);
        vm.to_key(global)
            .map(|key| vm.put(GLOBAL, key, call.argument(0), Attributes::HIDDEN))
            .map(|()| Value::Undefined)
    };
    host_of(vm).settings_mut::<Declared>().0.push(library);
    for global in library.globals.split_ascii_whitespace() {
        let names = [library.name, global].map(|name| vm.string(name));
        vm.define_accessor(GLOBAL, global, get, Some(set), &names);
    }
}

/// What a library has given to `provide`, for Rust to call. If it has not started, the run halts and the search starts again.
pub fn exports(vm: &mut Vm, library: &Library) -> JsResult<Ref> {
    exports_by_name(vm, library.name)
}

/// The same without starting it.
pub fn exports_if_started(vm: &Vm, library: &Library) -> Option<Ref> {
    vm.host::<Host>().intrinsics.get(library.name).copied()
}

fn exports_by_name(vm: &mut Vm, name: &str) -> JsResult<Ref> {
    if let Some(&exports) = vm.host::<Host>().intrinsics.get(name) {
        return Ok(exports);
    }
    vm.resolution(vm.main_source(), Specifier { text: format!("{PREFIX}{name}"), via: Via::Require })?;
    unreachable!("a library starts before any run, and calls `provide`")
}

/// `(library, globals, exports)`. A global that the profile lacks is left out.
fn provide(vm: &mut Vm, name: &str, globals: Ref, exports: Ref) -> JsResult<()> {
    let declared = host_of(vm).settings::<Declared>().into_iter().flat_map(|declared| &declared.0);
    let library = declared.copied().find(|library| library.name == name).expect("the profile has this library");
    keep(vm, library.name, exports);
    for global in library.globals.split_ascii_whitespace() {
        let key = vm.key(global);
        if vm.own_keys(GLOBAL)?.contains(&key) {
            vm.get(globals, global).map(|value| vm.put(GLOBAL, key, value, Attributes::HIDDEN))?;
        }
    }
    Ok(())
}

/// Runs the built-in `sources`, which take what they need from `primitives` and from the `more` globals. Those are gone again
/// before the program starts.
pub fn start(vm: &mut Vm, sources: &[u32], more: &[(&str, Ref)]) -> Result<(), String> {
    let own = vm.new_object();
    vm.define_methods(own, primitives::FUNCTIONS);
    vm.define_method(own, "provide", 3, |vm, call| {
        let (globals, exports) = (vm.to_object(call.argument(1))?, vm.to_object(call.argument(2))?);
        provide(vm, &vm.describe(call.argument(0)), globals, exports).map(|()| Value::Undefined)
    });
    let Declared(libraries) = host_of(vm).settings().cloned().unwrap_or_default();
    libraries.into_iter().for_each(|library| vm.define_methods(own, library.primitives));
    let globals: Vec<_> = more.iter().chain(&[("primitives", own)]).map(|&(name, it)| (vm.key(name), it)).collect();
    globals.iter().for_each(|&(key, object)| vm.put(GLOBAL, key, object, Attributes::PLAIN));
    vm.begin_turn(&Allowance::default());
    let started = vm.start_built_ins(sources);
    started.and_then(|()| globals.iter().try_for_each(|&(key, _)| vm.delete(GLOBAL, key).map(drop))).map_err(|abrupt| {
        let reason = match abrupt {
            Abrupt::Throw(exception) => errors::summary(vm, exception).unwrap_or_default(),
            Abrupt::Halt(halt) => format!("{halt:?}"),
        };
        format!("the built-in modules could not start, which is a fault of loopcheck: {reason}")
    })
}
