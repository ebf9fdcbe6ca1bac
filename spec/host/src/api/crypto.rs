//! The random values of `crypto`. They never repeat, and one sequence stands for all.
//!
//! <https://w3c.github.io/webcrypto/#crypto-interface>

use loopcheck_script::intrinsics::GLOBAL;
use loopcheck_script::{Attributes, Call, JsResult, OnWrite, Value, Vm};
use xxhash_rust::xxh3::xxh3_128;

use super::errors::dom_exception;
use super::{browser, define_interface, illegal_constructor};

const CLASS: &str = "Crypto";
const MOST_BYTES: usize = 65_536;

pub(super) fn install(vm: &mut Vm) {
    let prototype = define_interface(vm, CLASS, None, illegal_constructor);
    vm.define_methods(prototype, &[("randomUUID", 0, |vm, _| uuid(vm)), ("getRandomValues", 1, get_random_values)]);
    vm.lacks(prototype, "crypto.", "subtle", OnWrite::Refuse);
    let crypto = vm.new_record(prototype, CLASS, &[]);
    vm.put(GLOBAL, "crypto", crypto, Attributes { enumerable: true, ..Attributes::READ_ONLY });
}

fn next_draw(vm: &mut Vm) -> JsResult {
    vm.assume("`crypto` gives one fixed sequence, in which no value comes twice.");
    let count = browser(vm).world.unique_draws;
    browser(vm).world.unique_draws = vm.incremented(count)?;
    Ok(browser(vm).world.unique_draws)
}

/// Different for each loop, each draw and each block of a draw.
fn block(vm: &mut Vm, draw: Value, index: u64) -> u128 {
    let parts = [browser(vm).id.into(), vm.as_number(draw).unwrap_or_default() as u64, index];
    xxh3_128(parts.map(u64::to_le_bytes).as_flattened())
}

/// One that is only stored or shown stays vague.
pub(super) fn uuid(vm: &mut Vm) -> JsResult {
    let draw = next_draw(vm)?;
    let (bits, origin) = vm.hushed(|vm| block(vm, draw, 0));
    let hex = format!("{bits:032x}");
    let text = vm.string(format!("{}-{}-4{}-a{}-{}", &hex[..8], &hex[8..12], &hex[13..16], &hex[17..20], &hex[20..]));
    Ok(vm.bounded_string(text, origin))
}

fn get_random_values(vm: &mut Vm, call: &Call) -> JsResult {
    let array = call.argument(0);
    let Some(length) = vm.integer_array_mut(array).map(|bytes| bytes.len()) else {
        return Err(vm.type_error(
            "Failed to execute 'getRandomValues' on 'Crypto': parameter 1 is not of type 'ArrayBufferView'.",
        ));
    };
    if length > MOST_BYTES {
        return Err(dom_exception(vm, "QuotaExceededError", "The ArrayBufferView's byte length exceeds 65536."));
    }
    let draw = next_draw(vm)?;
    let bytes: Vec<u8> = (0..).flat_map(|index| block(vm, draw, index).to_le_bytes()).take(length).collect();
    vm.integer_array_mut(array).into_iter().for_each(|target| target.copy_from_slice(&bytes));
    vm.spend(length as u64 / 8).map(|()| array)
}
