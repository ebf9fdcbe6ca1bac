//! What the built-in modules cannot do in JavaScript. `internal/natives.ts` describes each function.

use base64::prelude::{BASE64_STANDARD, Engine};
use loopcheck_event_loop::Quirk;
use loopcheck_host::{Finding, FindingKind, errors, host_of};
use loopcheck_script::{Attributes, Call, JsResult, NativeFn, Ref, Site, Specifier, Value, Via, Vm};
use loopcheck_web::events::target;
use md5::Md5;
use sha1::Sha1;
use sha2::{Digest, Sha224, Sha256, Sha384, Sha512};

use crate::buffer::pool;
use crate::internal::{place_of_site, primitives, site_of_place};
use crate::{events, manual};

const FUNCTIONS: &[(&str, u32, NativeFn)] = &[
    ("useParts", 4, primitives::use_parts),
    ("placeOf", 1, |vm, call| Ok(vm.site_of_reason(call.argument(0)).map(place_of_site).unwrap_or_default())),
    ("callingText", 0, |vm, _| {
        let text: String = vm.text_from(vm.expression_site()).chars().take(LONGEST_QUOTE).collect();
        Ok(vm.string(text))
    }),
    ("summary", 1, |vm, call| errors::summary(vm, call.argument(0)).map(|text| vm.string(text))),
    ("raise", 3, raise),
    ("giveCode", 2, |vm, call| {
        let (error, code) = (vm.to_object(call.argument(0))?, vm.describe(call.argument(1)));
        vm.give_code(error, &code);
        Ok(error.into())
    }),
    ("isVersion2", 0, |vm, _| Ok(host_of(vm).is_version_2().into())),
    ("setModuleGuard", 1, |vm, call| {
        vm.to_object(call.argument(0)).map(|guard| vm.set_module_guard(guard)).map(|()| Value::Undefined)
    }),
    ("keepsFileTimes", 0, |vm, _| Ok((!host_of(vm).options.speculations.file_times_are_unread).into())),
    ("needFileTimes", 0, |vm, _| {
        host_of(vm).read_file_time();
        Ok(Value::Undefined)
    }),
    ("isNode20", 1, |vm, call| {
        let quirk = match vm.describe(call.argument(0)).as_str() {
            "streams" => Quirk::OldStreams,
            "pool" => Quirk::SmallPool,
            "sockets" => Quirk::OldSockets,
            "files" => Quirk::OldFiles,
            _ => Quirk::OldTestRunner,
        };
        host_of(vm).cite(&manual::NODE_LIBRARY);
        Ok(host_of(vm).has_quirk(quirk).into())
    }),
    ("webStreams", 0, |vm, _| loopcheck_web::streams::exports(vm)),
    ("makeUnstoppable", 3, events::make_unstoppable),
    ("moveToPool", 3, pool::move_in),
    ("watch", 1, primitives::watch),
    ("callWatcher", 0, |vm, _| primitives::call_watcher(vm).map(|()| Value::Undefined)),
    ("load", 1, load),
    ("deflate", 3, crate::zlib::convert),
    ("choose", 1, crate::fs::choose),
    ("timeBetween", 3, crate::fs::time_between),
    ("noteCall", 4, crate::fs::note_call),
    ("startIo", 2, primitives::io),
    ("setAlarm", 4, crate::timers::alarms::set),
    ("clearAlarm", 1, crate::timers::alarms::clear),
    ("shortestDelay", 0, primitives::shortest_delay),
    ("citePromisesApi", 0, |vm, _| {
        host_of(vm).cite(&manual::NODE_PROMISES_API);
        Ok(Value::Undefined)
    }),
    ("targetListeners", 2, |vm, call| {
        let Some(target) = target::as_target(vm, call.argument(0)) else { return Ok(Value::Undefined) };
        let listeners = target::listeners_for(vm, target, call.argument(1))?.into_iter();
        let live = listeners.filter(|&listener| !target::is_removed(vm, listener));
        let callbacks = live.map(|listener| vm.slot(listener, target::CALLBACK)).collect();
        Ok(vm.new_array(callbacks).into())
    }),
    ("format", 0, |vm, call| vm.format(call.arguments).map(|text| vm.string(text))),
    ("show", 5, show),
    ("digest", 2, digest),
    ("fillWithDraws", 1, |vm, call| {
        vm.fill_with_draws(call.argument(0));
        Ok(call.argument(0))
    }),
    ("decodeDraws", 2, |vm, call| vm.decode_draws(call.argument(0), call.argument(1))),
    ("randomUUID", 0, |vm, _| loopcheck_web::crypto::uuid(vm)),
    ("context", 0, |vm, _| Ok(vm.job_context().map(Value::Object).unwrap_or_default())),
    ("withContext", 2, |vm, call| {
        vm.with_job_context(call.argument(0).as_object(), |vm| vm.call(call.argument(1), Value::Undefined, &[]))
    }),
    ("requireFrom", 2, |vm, call| {
        let referrer = vm.to_uint32(call.argument(0))?;
        vm.require(referrer, vm.describe(call.argument(1)))
    }),
];

/// How many characters of a failed `assert.ok` are looked at for its message.
const LONGEST_QUOTE: usize = 200;

pub(super) fn new(vm: &mut Vm, files: &[(u32, String, &str)]) -> Ref {
    let natives = vm.new_object();
    vm.define_methods(natives, FUNCTIONS);
    vm.define_methods(natives, crate::buffer::bytes::FUNCTIONS);
    vm.define_methods(natives, crate::net::FUNCTIONS);
    vm.define_methods(natives, crate::simulator::FUNCTIONS);
    vm.define_methods(natives, crate::suite::FUNCTIONS);
    vm.define_methods(natives, crate::worker_threads::FUNCTIONS);
    let file = |&(source, ref path, text): &(u32, String, &str)| {
        let fields = vec![source.into(), vm.string(path.as_str()), vm.string(text)];
        vm.new_array(fields).into()
    };
    let files: Vec<Value> = files.iter().map(file).collect();
    let files = vm.new_array(files);
    vm.put(natives, "ownFiles", files, Attributes::PLAIN);
    natives
}

/// `(path)`: a file's bytes, or the JSON of a folder's entries.
fn load(vm: &mut Vm, call: &Call) -> JsResult {
    let source = vm.resolution(vm.main_source(), Specifier { text: vm.describe(call.argument(0)), via: Via::Disk })?;
    let json = vm.text_from(Site { source: source.expect("what cannot be read is refused"), offset: 0 }).to_owned();
    Ok(match json.strip_prefix('"').and_then(|it| BASE64_STANDARD.decode(it.trim_end_matches('"')).ok()) {
        Some(bytes) => vm.new_uint8_array(bytes).into(),
        None => vm.string(json),
    })
}

fn raise(vm: &mut Vm, call: &Call) -> JsResult {
    let (at, message) = (site_of_place(vm, call.argument(0))?, vm.to_text(call.argument(1))?);
    let subject = Some(call.argument(2)).filter(|it| !it.is_undefined()).map(|it| vm.describe(it));
    host_of(vm).add_finding(Finding { kind: FindingKind::Assertion, at, subject, message, is_proven: true });
    crate::process::state::process(vm).has_failed = true;
    Ok(Value::Undefined)
}

fn digest(vm: &mut Vm, call: &Call) -> JsResult {
    let bytes = vm.bytes_of(call.argument(1)).unwrap_or_default();
    vm.spend(bytes.len() as u64 / 16)?;
    let digest = match vm.describe(call.argument(0)).as_str() {
        "md5" => Md5::digest(bytes).to_vec(),
        "sha1" => Sha1::digest(bytes).to_vec(),
        "sha224" => Sha224::digest(bytes).to_vec(),
        "sha256" => Sha256::digest(bytes).to_vec(),
        "sha384" => Sha384::digest(bytes).to_vec(),
        _ => Sha512::digest(bytes).to_vec(),
    };
    Ok(vm.new_uint8_array(digest).into())
}

fn show(vm: &mut Vm, call: &Call) -> JsResult {
    let mut limit = |index| vm.to_length(call.argument(index)).map(|limit| limit as usize);
    let limits = [limit(2)?, limit(3)?, limit(4)?];
    vm.inspect_within(call.argument(0), vm.to_boolean(call.argument(1)), limits).map(|text| vm.string(text))
}
