//! What no built-in source can do in JavaScript. `primitives.ts` describes each function.

use loopcheck_host::host_of;
use loopcheck_script::{Call, JsResult, OnWrite, Site, Usage, Value, Vm};

use super::Functions;

pub const FUNCTIONS: Functions = &[
    ("here", 0, |vm, _| Ok(place_of_site(vm.site()))),
    ("at", 2, |vm, call| {
        let site = site_of_place(vm, call.argument(0))?;
        vm.at_site(site, |vm| vm.call(call.argument(1), Value::Undefined, &[]))
    }),
    ("refuse", 1, |vm, call| Err(vm.unsupported(vm.describe(call.argument(0))))),
    ("assume", 1, |vm, call| {
        vm.assume(&vm.describe(call.argument(0)));
        Ok(Value::Undefined)
    }),
    ("lacks", 3, |vm, call| {
        let (holder, [prefix, members]) =
            (vm.to_object(call.argument(0))?, [1, 2].map(|it| vm.describe(call.argument(it))));
        vm.lacks(holder, prefix, members, OnWrite::Define);
        Ok(holder.into())
    }),
    ("brand", 1, |vm, call| Ok(call.argument(0).as_object().map(|it| vm.string(vm.brand(it))).unwrap_or_default())),
    ("chooseTold", 2, choose_told),
    ("noteUse", 7, note_use),
    ("mayFail", 0, |vm, _| Ok(host_of(vm).may_fail().into())),
    ("fails", 2, |vm, call| {
        let [bad, good] = [0, 1].map(|index| vm.describe(call.argument(index)));
        Ok(host_of(vm).fails(|fails| if fails { bad } else { good }).into())
    }),
];

/// A site as one number, which is exact below 2²¹ sources.
pub fn place_of_site(Site { source, offset }: Site) -> Value {
    (u64::from(source) << 32 | u64::from(offset)).into()
}

pub fn site_of_place(vm: &mut Vm, place: Value) -> JsResult<Site> {
    vm.to_length(place).map(|place| Site { source: (place >> 32) as u32, offset: place as u32 })
}

fn note_use(vm: &mut Vm, call: &Call) -> JsResult {
    if !vm.logs_accesses() {
        return Ok(Value::Undefined);
    }
    let [holder, noun, names, writes, deed, place, means] = std::array::from_fn(|index| call.argument(index));
    let names = if names.as_object().is_some() { vm.list_from_array_like(names)? } else { vec![names] };
    let (holder, noun, writes, at) =
        (holder.as_object(), vm.describe(noun), vm.to_boolean(writes), site_of_place(vm, place)?);
    let means = if means.is_undefined() { String::new() } else { format!(" by {}", vm.describe(means)) };
    for name in names {
        vm.note_use(|vm| Usage {
            holder,
            noun: &noun,
            name: vm.describe(name),
            writes,
            deed: vm.describe(deed) + &means,
            at,
        });
    }
    Ok(Value::Undefined)
}

fn choose_told(vm: &mut Vm, call: &Call) -> JsResult {
    let count = vm.to_uint32(call.argument(0))?.min(u8::MAX.into()) as u8;
    let pick = Value::from(host_of(vm).choose(count));
    if count > 1 {
        // It is called in every run, so that one which is recorded does the same work.
        let words = vm.call(call.argument(1), Value::Undefined, &[pick]).map(|words| vm.describe(words))?;
        host_of(vm).tell(|| words);
    }
    Ok(pick)
}
