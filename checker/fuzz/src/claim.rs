#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| loopcheck::fuzz::claim(text));
