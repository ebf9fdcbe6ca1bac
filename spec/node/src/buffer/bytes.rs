//! The loops over a buffer's bytes, which would be too slow in JavaScript. `lib/natives.ts` describes each function.

use base64::prelude::{BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD, Engine};
use loopcheck_script::{Call, JsResult, NativeFn, Value, Vm};

pub(crate) const FUNCTIONS: &[(&str, u32, NativeFn)] = &[
    ("compareBytes", 2, |vm, call| Ok((bytes(vm, call.argument(0))?.cmp(&bytes(vm, call.argument(1))?) as i32).into())),
    ("findBytes", 3, find),
    ("lowBytes", 1, |vm, call| {
        let low: Vec<u8> = vm.to_string(call.argument(0))?.iter().map(|&unit| unit as u8).collect();
        vm.spend(low.len() as u64 / 32).map(|()| vm.new_uint8_array(low).into())
    }),
    ("base64Text", 2, |vm, call| {
        let engine = if vm.to_boolean(call.argument(1)) { BASE64_URL_SAFE_NO_PAD } else { BASE64_STANDARD_NO_PAD };
        bytes(vm, call.argument(0)).map(|bytes| vm.string(engine.encode(bytes)))
    }),
    ("latin1Text", 2, |vm, call| {
        let mask = vm.to_uint32(call.argument(1))? as u8;
        let text: String = bytes(vm, call.argument(0))?.into_iter().map(|byte| char::from(byte & mask)).collect();
        Ok(vm.string(text))
    }),
];

fn bytes(vm: &mut Vm, view: Value) -> JsResult<Vec<u8>> {
    let bytes = vm.bytes_of(view).unwrap_or_default();
    vm.spend(bytes.len() as u64 / 32).map(|()| bytes)
}

fn find(vm: &mut Vm, call: &Call) -> JsResult {
    let (whole, pattern) = (bytes(vm, call.argument(0))?, bytes(vm, call.argument(1))?);
    let mut starts = 0..(whole.len() + 1).saturating_sub(pattern.len());
    let matches = |&start: &usize| whole[start..].starts_with(&pattern);
    let found = if vm.to_boolean(call.argument(2)) { starts.rfind(matches) } else { starts.find(matches) };
    Ok(found.map_or((-1).into(), Value::from))
}
