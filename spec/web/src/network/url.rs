//! `URL`. A record keeps only its serialization, which is parsed again for each attribute.
//!
//! <https://url.spec.whatwg.org/#url-class>

use loopcheck_script::{Abrupt, Attributes, Call, JsResult, NativeFn, Ref, Value, Vm};
use url::{Url, quirks};

use super::binding::{Blame, display_attributes, optional_text, set_length, set_text, text};
use super::search_params;
use crate::idl::{define_interface, interface_object, prototype_for_new, prototype_of};
use crate::network::environment::environment;
use crate::surroundings::ORIGIN;
use crate::surroundings::simulator::{Simulator, simulator};

const CLASS: &str = "URL";
const HREF: usize = 0;
/// Undefined until it is asked for.
const SEARCH_PARAMS: usize = 1;

type Part = (&'static str, fn(&Url) -> &str, fn(&mut Url, &str));

/// The attributes whose setters ignore a value that they cannot use.
pub(super) const PARTS: [Part; 9] = [
    ("protocol", quirks::protocol, |url, value| _ = quirks::set_protocol(url, value)),
    ("username", quirks::username, |url, value| _ = quirks::set_username(url, value)),
    ("password", quirks::password, |url, value| _ = quirks::set_password(url, value)),
    ("host", quirks::host, |url, value| _ = quirks::set_host(url, value)),
    ("hostname", quirks::hostname, |url, value| _ = quirks::set_hostname(url, value)),
    ("port", quirks::port, |url, value| _ = quirks::set_port(url, value)),
    ("pathname", quirks::pathname, quirks::set_pathname),
    ("search", quirks::search, quirks::set_search),
    ("hash", quirks::hash, quirks::set_hash),
];

pub(super) fn install(vm: &mut Vm) {
    let prototype = define_interface(vm, CLASS, None, |vm, call| {
        let prototype = prototype_for_new(vm, call)?;
        let url = parse_arguments(vm, call)?.map_err(|fault| invalid(vm, call, fault))?;
        Ok(new_url(vm, prototype, &url))
    });
    set_length(vm, prototype, 1);
    let href: NativeFn = |vm, call| Blame(call, CLASS).this(vm, 0).map(|record| vm.slot(record, HREF));
    vm.define_accessor(prototype, "href", href, Some(set_href), &[]);
    vm.define_methods(prototype, &[("toString", 0, href), ("toJSON", 0, href)]);
    let origin: NativeFn = |vm, call| this(vm, call).map(|(_, url)| vm.string(quirks::origin(&url)));
    vm.define_accessor(prototype, "origin", origin, None, &[]);
    vm.define_accessor(prototype, "searchParams", get_search_params, None, &[]);
    for (index, (name, ..)) in PARTS.into_iter().enumerate() {
        vm.define_accessor(prototype, name, get_part, Some(set_part), &[index.into()]);
    }
    let shown = "href origin protocol username password host hostname port pathname search searchParams hash";
    display_attributes(vm, prototype, CLASS, shown);

    let class = interface_object(vm, prototype);
    vm.define_method(class, "canParse", 1, |vm, call| Ok(parse_arguments(vm, call)?.is_ok().into()));
    vm.define_method(class, "parse", 1, |vm, call| {
        Ok(parse_arguments(vm, call)?.map_or(Value::Null, |url| new_url(vm, prototype_of(vm, CLASS), &url)))
    });
    super::object_url::install(vm, class);
}

/// Parses what an API was given, against the page's URL if there is a page.
pub(crate) fn resolve(vm: &mut Vm, input: &str) -> Option<Url> {
    // happy-dom has a `fetch` of its own, and jsdom leaves Node's.
    let has_base = environment(vm).has_origin || matches!(simulator(vm), Some(Simulator::HappyDom(_)));
    if has_base { crate::history::base(vm).join(input) } else { Url::parse(input) }.ok()
}

pub(crate) fn short_url(url: &str) -> &str {
    url.strip_prefix(ORIGIN).filter(|path| path.starts_with('/')).unwrap_or(url)
}

fn new_url(vm: &mut Vm, prototype: Ref, url: &Url) -> Value {
    let href = vm.string(url.as_str());
    vm.new_record(prototype, CLASS, &[href, Value::Undefined]).into()
}

fn parse_arguments(vm: &mut Vm, call: &Call) -> JsResult<Result<Url, &'static str>> {
    Blame(call, CLASS).require(vm, 1)?;
    let (input, base) = (text(vm, call.argument(0))?, optional_text(vm, call.argument(1))?);
    let Ok(base) = base.as_deref().map(Url::parse).transpose() else { return Ok(Err("Invalid base URL")) };
    Ok(Url::options().base_url(base.as_ref()).parse(&input).map_err(|_| "Invalid URL"))
}

fn invalid(vm: &mut Vm, call: &Call, fault: &str) -> Abrupt {
    if environment(vm).words_as_chromium {
        return Blame(call, CLASS).error(vm, fault);
    }
    let (error, code) = (vm.new_error(loopcheck_script::ErrorKind::Type, "Invalid URL"), vm.string("ERR_INVALID_URL"));
    vm.put(error, "code", code, Attributes::PLAIN);
    vm.put(error, "input", call.argument(0), Attributes::PLAIN);
    Abrupt::Throw(error.into())
}

fn parsed(vm: &mut Vm, record: Ref) -> JsResult<Url> {
    let href = text(vm, vm.slot(record, HREF))?;
    Url::parse(&href).map_err(|_| vm.unsupported(format!("the URL \"{href:.60}\", which does not parse again,")))
}

fn this(vm: &mut Vm, call: &Call) -> JsResult<(Ref, Url)> {
    let record = Blame(call, CLASS).this(vm, 0)?;
    Ok((record, parsed(vm, record)?))
}

pub(super) fn captured_part(vm: &mut Vm, call: &Call) -> JsResult<Part> {
    let [index] = vm.captured(call);
    Ok(PARTS[vm.to_length(index)? as usize])
}

fn get_part(vm: &mut Vm, call: &Call) -> JsResult {
    let ((_, url), (_, get, _)) = (this(vm, call)?, captured_part(vm, call)?);
    Ok(vm.string(get(&url)))
}

fn set_part(vm: &mut Vm, call: &Call) -> JsResult {
    let (value, (_, _, set)) = (text(vm, call.argument(0))?, captured_part(vm, call)?);
    let (record, mut url) = this(vm, call)?;
    set(&mut url, &value);
    store(vm, record, &url)
}

fn set_href(vm: &mut Vm, call: &Call) -> JsResult {
    let (record, href) = (Blame(call, CLASS).this(vm, 1)?, text(vm, call.argument(0))?);
    let url = Url::parse(&href).map_err(|_| invalid(vm, call, "Invalid URL"))?;
    store(vm, record, &url)
}

fn store(vm: &mut Vm, record: Ref, url: &Url) -> JsResult {
    set_text(vm, record, HREF, url.as_str());
    if let Value::Object(params) = vm.slot(record, SEARCH_PARAMS) {
        search_params::fill(vm, params, url.query().unwrap_or_default());
    }
    Ok(Value::Undefined)
}

fn get_search_params(vm: &mut Vm, call: &Call) -> JsResult {
    let (record, url) = this(vm, call)?;
    if vm.slot(record, SEARCH_PARAMS).is_undefined() {
        let params = search_params::of_url(vm, record, url.query().unwrap_or_default());
        vm.set_slot(record, SEARCH_PARAMS, params);
    }
    Ok(vm.slot(record, SEARCH_PARAMS))
}

/// What a change to its `searchParams` does to a URL.
pub(super) fn set_query(vm: &mut Vm, record: Ref, query: &str) -> JsResult<()> {
    let mut url = parsed(vm, record)?;
    url.set_query(Some(query).filter(|query| !query.is_empty()));
    set_text(vm, record, HREF, url.as_str());
    Ok(())
}
