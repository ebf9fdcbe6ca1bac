//! The random values of `crypto`. They are draws, as those of `Math.random` are.
//!
//! <https://w3c.github.io/webcrypto/#crypto-interface>

use loopcheck_host::clock::version_1::unique_blocks;
use loopcheck_host::{Api, host_of};
use loopcheck_script::intrinsics::GLOBAL;
use loopcheck_script::{Attributes, Call, JsResult, OnWrite, Vm};

use crate::events::exception::dom_exception;
use crate::idl::{define_interface, illegal_constructor};

const CLASS: &str = "Crypto";
const MOST_BYTES: usize = 65_536;

pub const API: Api = Api::new(install);

fn install(vm: &mut Vm) {
    let prototype = define_interface(vm, CLASS, None, illegal_constructor);
    vm.define_methods(prototype, &[("randomUUID", 0, |vm, _| uuid(vm)), ("getRandomValues", 1, get_random_values)]);
    vm.lacks(prototype, "crypto.", "subtle", OnWrite::Refuse);
    let crypto = vm.new_record(prototype, CLASS, &[]);
    vm.put(GLOBAL, "crypto", crypto, Attributes { enumerable: true, ..Attributes::READ_ONLY });
}

fn spell_uuid(bits: u128) -> String {
    let hex = format!("{bits:032x}");
    format!("{}-{}-4{}-a{}-{}", &hex[..8], &hex[8..12], &hex[13..16], &hex[17..20], &hex[20..])
}

pub fn uuid(vm: &mut Vm) -> JsResult {
    host_of(vm).warm_up(loopcheck_script::Slow::Crypto);
    if !host_of(vm).is_version_2() {
        let bits = unique_blocks(host_of(vm)).next().unwrap_or_default();
        return Ok(vm.string(spell_uuid(bits)));
    }
    Ok(vm.random_id(|draws| spell_uuid(draws.iter().fold(0, |bits, draw| bits << 32 | (draw * 2f64.powi(32)) as u128))))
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
    host_of(vm).warm_up(loopcheck_script::Slow::Crypto);
    if host_of(vm).is_version_2() {
        vm.fill_with_draws(array);
    } else {
        let bytes: Vec<u8> = unique_blocks(host_of(vm)).flat_map(u128::to_le_bytes).take(length).collect();
        vm.integer_array_mut(array).into_iter().for_each(|target| target.copy_from_slice(&bytes));
    }
    vm.spend(length as u64 / 8).map(|()| array)
}
