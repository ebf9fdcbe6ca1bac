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
    for (language, goal) in [(Language::JavaScript, Goal::Script), (Language::TypeScript, Goal::Module)] {
        let mut vm = BLANK.lock().unwrap().fork(support::Bare::default());
        if let Err(error) = vm.compile_file(File { text, url: "a", path: "a", language, goal, observers: "" }) {
            assert!(text.is_char_boundary(error.at.offset as usize), "{error:?}");
        }
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| std::thread::scope(|scope| {
    std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || compile(text)).unwrap();
}));
