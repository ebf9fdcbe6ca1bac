//! `location` and `navigator`: where the page is, and what runs it. Neither ever changes.
//!
//! <https://html.spec.whatwg.org/#the-location-interface>, <https://html.spec.whatwg.org/#the-navigator-object>

use loopcheck_script::intrinsics::GLOBAL;
use loopcheck_script::{Attributes, Call, JsResult, NativeFn, OnWrite, Value, Vm};

use super::binding::{Blame, display_attributes, text};
use super::exchange::{Client, Exchange};
use super::url::{self, ORIGIN, PARTS};
use super::{body, headers};
use crate::api::{browser, define_interface, illegal_constructor};
use crate::browser::Scope;

pub(super) const USER_AGENT: &str = "Mozilla/5.0 (X11; Linux x86_64) loopcheck";

const MISSING_ON_NAVIGATOR: &str = "appCodeName appName appVersion bluetooth canShare clearAppBadge clipboard \
    connection cookieEnabled credentials deviceMemory doNotTrack geolocation getBattery getGamepads getUserMedia gpu \
    hid ink javaEnabled keyboard locks login maxTouchPoints mediaCapabilities mediaDevices mediaSession mimeTypes \
    pdfViewerEnabled permissions plugins presentation productSub registerProtocolHandler requestMIDIAccess \
    requestMediaKeySystemAccess scheduling serial serviceWorker setAppBadge share storage usb userActivation \
    userAgentData vendor vendorSub vibrate virtualKeyboard wakeLock webdriver xr";

pub(super) fn install(vm: &mut Vm) {
    let is_window = browser(vm).scope == Scope::Window;
    install_location(vm, if is_window { "Location" } else { "WorkerLocation" });
    install_navigator(vm, if is_window { "Navigator" } else { "WorkerNavigator" }, is_window);
}

fn captured(vm: &mut Vm, call: &Call) -> JsResult {
    Ok(vm.captured::<1>(call)[0])
}

fn install_location(vm: &mut Vm, class: &'static str) {
    let get: NativeFn = |vm, call| {
        vm.assume("`location` is http://localhost/, with no query and no fragment.");
        captured(vm, call)
    };
    let navigate: NativeFn = |vm, _| Err(vm.unsupported("navigating by assigning to `location`"));
    let prototype = define_interface(vm, class, None, illegal_constructor);
    let page = url::page();
    let parts = PARTS.iter().filter(|(name, ..)| !["username", "password"].contains(name));
    for (name, value) in
        parts.map(|(name, get, _)| (*name, get(&page))).chain([("href", page.as_str()), ("origin", ORIGIN)])
    {
        let value = vm.string(value);
        vm.define_accessor(prototype, name, get, Some(navigate), &[value]);
    }
    vm.define_method(prototype, "toString", 0, |vm, call| vm.get(call.this, "href"));
    vm.lacks(prototype, "location.", "assign replace reload ancestorOrigins", OnWrite::Refuse);
    display_attributes(vm, prototype, class, "href origin protocol host hostname port pathname search hash");

    let (location, origin) = (vm.new_record(prototype, class, &[]), vm.string(ORIGIN));
    vm.define_accessor(GLOBAL, "location", captured, Some(navigate), &[location.into()]);
    vm.put(GLOBAL, "origin", origin, Attributes::PLAIN);
}

fn install_navigator(vm: &mut Vm, class: &'static str, is_window: bool) {
    let get: NativeFn = |vm, call| {
        vm.assume(
            "`navigator` describes an English browser of no known make, on Linux with 4 cores, that stays online.",
        );
        captured(vm, call)
    };
    let prototype = define_interface(vm, class, None, illegal_constructor);
    let language = vm.string("en-US");
    let attributes = [
        ("onLine", true.into()),
        ("userAgent", vm.string(USER_AGENT)),
        ("product", vm.string("Gecko")),
        ("platform", vm.string("Linux x86_64")),
        ("language", language),
        ("languages", vm.new_array(vec![language]).into()),
        ("hardwareConcurrency", 4.into()),
    ];
    attributes.into_iter().for_each(|(name, value)| vm.define_accessor(prototype, name, get, None, &[value]));
    if is_window {
        vm.define_method(prototype, "sendBeacon", 1, send_beacon);
    }
    vm.lacks(prototype, "navigator.", MISSING_ON_NAVIGATOR, OnWrite::Refuse);
    let navigator = vm.new_record(prototype, class, &[]);
    vm.put(GLOBAL, "navigator", navigator, Attributes { enumerable: true, ..Attributes::READ_ONLY });
}

/// <https://w3c.github.io/beacon/#sec-processing-model>
fn send_beacon(vm: &mut Vm, call: &Call) -> JsResult {
    const QUOTA: usize = 64 * 1024;
    let blame = Blame(call, "Navigator");
    let input = blame.this(vm, 1).and_then(|_| text(vm, call.argument(0)))?;
    let url = url::resolve(vm, &input).filter(|url| ["http", "https"].contains(&url.scheme()));
    let url = url.ok_or_else(|| blame.error(vm, "Beacons are only supported over HTTP(S)."))?;
    let mut exchange = Exchange::new(vm, Client::Nobody, "POST", url.as_str());
    if !call.argument(1).is_nullish() {
        let body = body::extract(vm, call.argument(1))?;
        if super::binding::packed_length(vm, body.bytes) > QUOTA {
            return Ok(false.into());
        }
        exchange.body = body.bytes;
        if let Some(mime) = body.mime {
            exchange.headers = headers::with_default(vm, Value::Undefined, headers::CONTENT_TYPE, &mime)?;
        }
    }
    exchange.start(vm).map(|()| true.into())
}
