//! `location` and `navigator`: where the page is, and what runs it.
//!
//! <https://html.spec.whatwg.org/#the-location-interface>, <https://html.spec.whatwg.org/#the-navigator-object>

use ::url::Url;
use loopcheck_host::settings_of;
use loopcheck_script::intrinsics::GLOBAL;
use loopcheck_script::{Attributes, Call, JsResult, NativeFn, OnWrite, Value, Vm};

use super::binding::{Blame, display_attributes, text};
use super::exchange::{Client, Exchange};
use super::url::{self, PARTS};
use super::{body, headers};
use crate::history::{self, shown_address};
use crate::idl::{define_interface, illegal_constructor};
use crate::surroundings::ORIGIN;
use crate::surroundings::conditions::is_offline;
use crate::surroundings::simulator::{Simulator, simulator};

pub(super) const USER_AGENT: &str = "Mozilla/5.0 (X11; Linux x86_64) loopcheck";

const DESCRIPTION: &str = "`navigator` describes an English browser of no known make, on Linux with 4 cores, that stays \
    online unless @user says otherwise.";

const MISSING_ON_NAVIGATOR: &str = "appCodeName appName appVersion bluetooth canShare clearAppBadge clipboard \
    connection cookieEnabled credentials deviceMemory doNotTrack geolocation getBattery getGamepads getUserMedia gpu \
    hid ink javaEnabled keyboard login maxTouchPoints mediaCapabilities mediaDevices mediaSession mimeTypes \
    pdfViewerEnabled permissions plugins presentation productSub registerProtocolHandler requestMIDIAccess \
    requestMediaKeySystemAccess scheduling serial serviceWorker setAppBadge share storage usb userActivation \
    userAgentData vendor vendorSub vibrate virtualKeyboard wakeLock webdriver xr";

pub(super) fn install(vm: &mut Vm, is_window: bool) {
    install_location(vm, if is_window { "Location" } else { "WorkerLocation" });
    install_navigator(vm, if is_window { "Navigator" } else { "WorkerNavigator" }, is_window);
}

fn captured(vm: &mut Vm, call: &Call) -> JsResult {
    Ok(vm.captured::<1>(call)[0])
}

fn install_location(vm: &mut Vm, class: &'static str) {
    let get: NativeFn = |vm, call| {
        let ((_, get, _), address) = (url::captured_part(vm, call)?, shown_address(vm));
        Ok(vm.string(get(&address)))
    };
    let href: NativeFn = |vm, _| {
        let address = shown_address(vm);
        Ok(vm.string(address.as_str()))
    };
    let origin: NativeFn = |vm, _| {
        let address = shown_address(vm);
        Ok(vm.string(::url::quirks::origin(&address)))
    };
    let assign: NativeFn =
        |vm, call| destination(vm, call)?.map_or(Ok(()), |url| history::assign(vm, &url)).map(|()| Value::Undefined);
    let prototype = define_interface(vm, class, None, illegal_constructor);
    for (index, (name, ..)) in PARTS.iter().enumerate().filter(|(_, it)| !["username", "password"].contains(&it.0)) {
        vm.define_accessor(prototype, *name, get, Some(set_part), &[index.into()]);
    }
    vm.define_accessor(prototype, "href", href, Some(assign), &[]);
    vm.define_accessor(prototype, "origin", origin, None, &[]);
    vm.define_methods(prototype, &[("toString", 0, href), ("assign", 1, assign)]);
    vm.define_method(prototype, "replace", 1, |vm, call| {
        destination(vm, call)?.map_or(Ok(()), |url| history::navigate(vm, &url, false)).map(|()| Value::Undefined)
    });
    vm.lacks(prototype, "location.", "reload ancestorOrigins", OnWrite::Refuse);
    display_attributes(vm, prototype, class, "href origin protocol host hostname port pathname search hash");

    let (location, origin) = (vm.new_record(prototype, class, &[]), vm.string(ORIGIN));
    vm.define_accessor(GLOBAL, "location", captured, Some(assign), &[location.into()]);
    vm.put(GLOBAL, "origin", origin, Attributes::PLAIN);
}

/// It is `None` where jsdom would say that navigation is not implemented, and stay.
fn within_the_page(vm: &mut Vm, url: Option<Url>) -> JsResult<Option<Url>> {
    let url =
        url.filter(|url| settings_of::<history::Session>(vm).can_navigate && history::is_in_this_document(vm, url));
    match (url, simulator(vm)) {
        (None, None | Some(Simulator::HappyDom(_))) => {
            Err(vm.unsupported("navigating by `location`, except to a fragment,"))
        }
        (url, _) => Ok(url),
    }
}

fn destination(vm: &mut Vm, call: &Call) -> JsResult<Option<Url>> {
    let url = text(vm, call.argument(0)).map(|input| history::address(vm).join(&input).ok())?;
    within_the_page(vm, url)
}

fn set_part(vm: &mut Vm, call: &Call) -> JsResult {
    let ((name, ..), value, old) = (url::captured_part(vm, call)?, text(vm, call.argument(0))?, shown_address(vm));
    let mut url = old.clone();
    url.set_fragment(Some(value.strip_prefix('#').unwrap_or(&value)));
    let url = within_the_page(vm, (name == "hash").then_some(url))?;
    if let Some(url) = url.filter(|url| url.fragment() != Some(old.fragment().unwrap_or_default())) {
        history::assign(vm, &url)?;
    }
    Ok(Value::Undefined)
}

fn install_navigator(vm: &mut Vm, class: &'static str, is_window: bool) {
    let get: NativeFn = |vm, call| {
        vm.assume(DESCRIPTION);
        captured(vm, call)
    };
    let is_online: NativeFn = |vm, _| {
        vm.assume(DESCRIPTION);
        Ok((!is_offline(vm)).into())
    };
    let prototype = define_interface(vm, class, None, illegal_constructor);
    let language = vm.string("en-US");
    let attributes = [
        ("userAgent", vm.string(USER_AGENT)),
        ("product", vm.string("Gecko")),
        ("platform", vm.string("Linux x86_64")),
        ("language", language),
        ("languages", vm.new_array(vec![language]).into()),
        ("hardwareConcurrency", 4.into()),
    ];
    attributes.into_iter().for_each(|(name, value)| vm.define_accessor(prototype, name, get, None, &[value]));
    vm.define_accessor(prototype, "onLine", is_online, None, &[]);
    if is_window {
        vm.define_method(prototype, "sendBeacon", 1, send_beacon);
    } else {
        vm.lacks(prototype, "navigator.", "locks", OnWrite::Refuse);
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
