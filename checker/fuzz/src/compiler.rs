#![no_main]

#[path = "../../../spec/script/tests/support/mod.rs"]
mod support;

use std::sync::{LazyLock, Mutex};

use loopcheck_script::{File, Goal, Language, STACK_BYTES, Vm};

static BLANK: LazyLock<Mutex<Vm>> = LazyLock::new(|| {
    let mut vm = support::machine();
    vm.freeze();
    Mutex::new(vm)
});

fn compile(text: &str) {
    // Only a long text has its nesting counted.
    let long = format!("/*{:25000}*/{text}", "");
    for (text, language, goal) in [
        (text, Language::JavaScript, Goal::Script),
        (text, Language::TypeScript, Goal::Module),
        (&long, Language::JavaScript, Goal::Either),
    ] {
        let mut vm = BLANK.lock().unwrap().fork(support::Bare::default());
        if let Err(error) = vm.compile_file(File { url: "a", path: "a", ..File::new(text, language, goal) }) {
            assert!(text.is_char_boundary(error.at.offset as usize), "{error:?}");
        }
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| std::thread::scope(|scope| {
    std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || compile(text)).unwrap();
}));
