//! The properties that only mirror an attribute.
//!
//! <https://html.spec.whatwg.org/multipage/common-dom-interfaces.html#reflect>

use Type::*;
use loopcheck_script::{Call, JsResult, Ref, Value, Vm};
use url::{Url, quirks};

use super::binding::Member::*;
use super::binding::*;
use super::node::*;
use super::{attributes, focus, tree};
pub(super) use crate::history::shown_address as page_url;
use crate::idl::prototype_of;

#[derive(Clone, Copy)]
enum Type {
    Text,
    NullableText,
    Flag,
    Address,
    /// A CORS settings attribute.
    Cors,
    /// With its default.
    Integer(i32),
    /// The default, and then the other keywords.
    Keyword(&'static str),
}

const INPUT_TYPES: &str = "text button checkbox color date datetime-local email file hidden image month number password \
    radio range reset search submit tel time url week";

const REFERRER_POLICIES: &str = " no-referrer no-referrer-when-downgrade same-origin origin strict-origin \
    origin-when-cross-origin strict-origin-when-cross-origin unsafe-url";

/// Interfaces without their `HTML` and `Element`, their properties, and the type of those. A property's attribute has
/// its name in lower case, unless another follows `=`.
const REFLECTED: &[(&str, &str, Type)] = &[
    ("*", "id className=class slot", Text),
    (
        "*",
        "role ariaBusy=aria-busy ariaChecked=aria-checked ariaCurrent=aria-current ariaDisabled=aria-disabled \
        ariaExpanded=aria-expanded ariaHidden=aria-hidden ariaLabel=aria-label ariaLive=aria-live \
        ariaPressed=aria-pressed ariaSelected=aria-selected ariaAtomic=aria-atomic \
        ariaAutoComplete=aria-autocomplete ariaDescription=aria-description ariaHasPopup=aria-haspopup \
        ariaInvalid=aria-invalid ariaLevel=aria-level ariaModal=aria-modal ariaOrientation=aria-orientation \
        ariaReadOnly=aria-readonly ariaRequired=aria-required ariaSort=aria-sort ariaValueMax=aria-valuemax \
        ariaValueMin=aria-valuemin ariaValueNow=aria-valuenow ariaValueText=aria-valuetext \
        ariaColCount=aria-colcount ariaColIndex=aria-colindex ariaColSpan=aria-colspan \
        ariaKeyShortcuts=aria-keyshortcuts ariaMultiLine=aria-multiline ariaMultiSelectable=aria-multiselectable \
        ariaPlaceholder=aria-placeholder ariaPosInSet=aria-posinset ariaRoleDescription=aria-roledescription \
        ariaRowCount=aria-rowcount ariaRowIndex=aria-rowindex ariaRowSpan=aria-rowspan ariaSetSize=aria-setsize",
        NullableText,
    ),
    ("", "title lang accessKey", Text),
    ("", "inert autofocus", Flag),
    ("", "dir", Keyword(" ltr rtl auto")),
    ("Button FieldSet Input Link OptGroup Option Select TextArea", "disabled", Flag),
    ("Anchor Button Details FieldSet Form IFrame Image Input Meta Output Select Slot TextArea", "name", Text),
    ("Anchor Link OList Script Source Style", "type", Text),
    ("Anchor Area Base Link", "href", Address),
    ("Anchor Area Base Form", "target", Text),
    ("Anchor Area Link", "rel", Text),
    ("Anchor Area", "download", Text),
    ("Area Image Input", "alt", Text),
    ("Embed IFrame Image Input Media Script Source Track", "src", Address),
    ("Button Data", "value", Text),
    ("Button", "type", Keyword("submit reset button")),
    ("Button Input", "formNoValidate", Flag),
    ("Details Dialog", "open", Flag),
    ("Form", "action", Address),
    ("Form", "method", Keyword("get post dialog")),
    ("Form", "noValidate", Flag),
    ("Input", "type", Keyword(INPUT_TYPES)),
    ("Input", "accept defaultValue=value max min pattern step", Text),
    ("Input", "defaultChecked=checked", Flag),
    ("Input Select", "multiple", Flag),
    ("Input Select TextArea", "required", Flag),
    ("Input Select TextArea", "autocomplete", Text),
    ("Input TextArea", "placeholder", Text),
    ("Input TextArea", "readOnly", Flag),
    ("Input TextArea", "maxLength minLength", Integer(-1)),
    ("Label", "htmlFor=for", Text),
    ("Link Style", "media", Text),
    ("Meta", "content httpEquiv=http-equiv", Text),
    ("OptGroup", "label", Text),
    ("Option", "defaultSelected=selected", Flag),
    ("Script", "defer noModule", Flag),
    ("Script Link", "integrity", Text),
    ("Image Link Media Script", "crossOrigin", Cors),
    ("Anchor Area IFrame Image Link Script", "referrerPolicy", Keyword(REFERRER_POLICIES)),
    ("Image Link Script", "fetchPriority", Keyword("auto high low")),
    ("Anchor Link Script", "charset", Text),
    ("Image", "decoding", Keyword("auto sync async")),
    ("Image", "loading", Keyword("eager lazy")),
    ("", "inputMode", Keyword(" none text tel url email numeric decimal search")),
    ("Select", "size", Integer(0)),
    ("TextArea", "rows", Integer(2)),
    ("TextArea", "cols", Integer(20)),
    ("TableCell", "colSpan rowSpan", Integer(1)),
    ("OList", "start", Integer(1)),
    ("Canvas", "width", Integer(300)),
    ("Canvas", "height", Integer(150)),
    ("Mod Time", "dateTime", Text),
    ("", "enterKeyHint", Keyword(" enter done go next previous search send")),
    ("Anchor Link", "hreflang", Text),
    ("Form", "enctype encoding=enctype", Keyword("application/x-www-form-urlencoded multipart/form-data text/plain")),
    ("Form", "autocomplete", Keyword("on off")),
    ("Form", "acceptCharset=accept-charset rel", Text),
    ("Button Input", "formTarget", Text),
    ("Button Input", "formMethod", Keyword(" get post dialog")),
    ("Image Source", "sizes srcset", Text),
    ("Input", "size", Integer(20)),
    ("LI", "value", Integer(0)),
    ("Link", "as", Text),
    ("Media", "autoplay controls loop defaultMuted=muted", Flag),
    ("Meta Source", "media", Text),
    ("OList", "reversed", Flag),
    ("TableCell", "abbr headers", Text),
    ("TableCell", "scope", Keyword(" row col rowgroup colgroup")),
    ("TextArea", "wrap", Text),
    ("Video", "playsInline", Flag),
    ("Video", "poster", Address),
    ("LI UList Embed Object", "type", Text),
    ("Anchor Area", "coords shape ping", Text),
    ("Anchor Link", "rev", Text),
    (
        "Div Embed HR Heading IFrame Image Input Legend Object Paragraph Table TableCaption \
        TableCell TableCol TableRow TableSection",
        "align",
        Text,
    ),
    ("Embed IFrame Object TableCell", "width height", Text),
    ("HR Table TableCol", "width", Text),
    ("Source Video", "width height", Integer(0)),
    ("Embed Map Object", "name", Text),
    ("IFrame", "allow frameBorder scrolling srcdoc", Text),
    ("IFrame", "allowFullscreen", Flag),
    ("Image Input Object", "useMap", Text),
    ("Image", "isMap", Flag),
    ("Input TextArea", "dirName", Text),
    ("Button Input", "formAction", Address),
    ("Link", "imageSizes imageSrcset target", Text),
    ("Mod Quote", "cite", Address),
    ("Table", "border frame rules summary", Text),
    ("TableCell TableCol TableRow TableSection", "vAlign", Text),
    ("TableCol", "span", Integer(1)),
    ("Track", "label srclang", Text),
    ("Track", "default", Flag),
];

pub(super) const TABLES: &[Table] = &[
    (
        "HTMLElement",
        &[Property(
            "hidden",
            |vm, this, _| match keyword(vm, this, "hidden", " until-found") {
                "" => Ok(attributes::has(vm, this, "hidden").into()),
                state => Ok(vm.string(state)),
            },
            |vm, this, call| match string(vm, call.argument(0)).to_string().to_ascii_lowercase().as_str() {
                state @ "until-found" => attributes::set(vm, this, "hidden", state),
                _ => attributes::switch(vm, this, "hidden", is_true(vm, call, 0)),
            },
        )],
    ),
    (
        "HTMLElement SVGElement",
        &[Property(
            "tabIndex",
            |vm, this, _| {
                let default =
                    if is_any(vm, this, "a area button iframe input select textarea") || focus::is_summary(vm, this) {
                        0
                    } else {
                        -1
                    };
                Ok(integer(vm, this, "tabindex").unwrap_or(default).into())
            },
            |vm, this, call| {
                vm.to_int32(call.argument(0)).and_then(|it| attributes::set(vm, this, "tabindex", it.to_string()))
            },
        )],
    ),
    (
        "HTMLElement",
        &[Property(
            "contentEditable",
            |vm, this, _| give(vm, |vm| editability(vm, this).into()),
            |vm, this, call| match text(vm, call, 0)?.to_ascii_lowercase().as_str() {
                "inherit" => attributes::remove(vm, this, "contenteditable"),
                state @ ("true" | "false" | "plaintext-only") => attributes::set(vm, this, "contenteditable", state),
                _ => Err(fail(
                    vm,
                    call,
                    "SyntaxError",
                    "The value provided is not one of 'true', 'false', 'plaintext-only', or 'inherit'.",
                )),
            },
        )],
    ),
    (
        "HTMLAnchorElement",
        &[
            Property("text", |vm, this, _| Ok(vm.string(descendant_text(vm, this))), set_text_content),
            Method("toString", 0, |vm, this, _| address(vm, this, "href")),
            Getter("origin", |vm, this, _| part(vm, this, quirks::origin)),
            Property(
                "protocol",
                |vm, this, _| part(vm, this, |it| quirks::protocol(it).into()),
                |vm, this, call| set_part(vm, this, call, |url, it| _ = quirks::set_protocol(url, it)),
            ),
            Property(
                "username",
                |vm, this, _| part(vm, this, |it| quirks::username(it).into()),
                |vm, this, call| set_part(vm, this, call, |url, it| _ = quirks::set_username(url, it)),
            ),
            Property(
                "password",
                |vm, this, _| part(vm, this, |it| quirks::password(it).into()),
                |vm, this, call| set_part(vm, this, call, |url, it| _ = quirks::set_password(url, it)),
            ),
            Property(
                "host",
                |vm, this, _| part(vm, this, |it| quirks::host(it).into()),
                |vm, this, call| set_part(vm, this, call, |url, it| _ = quirks::set_host(url, it)),
            ),
            Property(
                "hostname",
                |vm, this, _| part(vm, this, |it| quirks::hostname(it).into()),
                |vm, this, call| set_part(vm, this, call, |url, it| _ = quirks::set_hostname(url, it)),
            ),
            Property(
                "port",
                |vm, this, _| part(vm, this, |it| quirks::port(it).into()),
                |vm, this, call| set_part(vm, this, call, |url, it| _ = quirks::set_port(url, it)),
            ),
            Property(
                "pathname",
                |vm, this, _| part(vm, this, |it| quirks::pathname(it).into()),
                |vm, this, call| set_part(vm, this, call, quirks::set_pathname),
            ),
            Property(
                "search",
                |vm, this, _| part(vm, this, |it| quirks::search(it).into()),
                |vm, this, call| set_part(vm, this, call, quirks::set_search),
            ),
            Property(
                "hash",
                |vm, this, _| part(vm, this, |it| quirks::hash(it).into()),
                |vm, this, call| set_part(vm, this, call, quirks::set_hash),
            ),
        ],
    ),
    (
        "HTMLScriptElement HTMLTitleElement",
        &[Property("text", |vm, this, _| Ok(vm.string(child_text(vm, this))), set_text_content)],
    ),
    (
        "HTMLProgressElement",
        &[
            Property(
                "max",
                |vm, this, _| Ok(progress_max(vm, this).into()),
                |vm, this, call| set_double(vm, this, call, "max"),
            ),
            Property(
                "value",
                |vm, this, _| Ok(double(vm, this, "value").unwrap_or(0.0).clamp(0.0, progress_max(vm, this)).into()),
                |vm, this, call| set_double(vm, this, call, "value"),
            ),
        ],
    ),
];

pub(super) fn install(vm: &mut Vm) {
    for (row, (interfaces, properties, _)) in REFLECTED.iter().enumerate() {
        for interface in interfaces.split(' ') {
            let interface = if interface == "*" { "Element".into() } else { format!("HTML{interface}Element") };
            let (prototype, interface) = (prototype_of(vm, &interface), vm.string(interface));
            for property in properties.split_ascii_whitespace() {
                let (property, attribute) = property.split_once('=').unwrap_or((property, property));
                let captured = [interface, row.into(), vm.string(attribute.to_ascii_lowercase())];
                vm.define_accessor(prototype, property, get, Some(set), &captured);
            }
        }
    }
}

fn reflected(vm: &mut Vm, call: &Call) -> JsResult<(Ref, Type, String)> {
    let (element, [_, row, name]) = (receiver(vm, call)?, vm.captured(call));
    Ok((element, REFLECTED[vm.to_length(row)? as usize].2, vm.to_text(name)?))
}

fn get(vm: &mut Vm, call: &Call) -> JsResult {
    let (element, kind, name) = reflected(vm, call)?;
    let value = attributes::find_in(vm, element, "", &name).map(|attribute| vm.slot(attribute, DATA));
    Ok(match kind {
        Text => value.unwrap_or_else(|| vm.string("")),
        NullableText => value.unwrap_or(Value::Null),
        Flag => value.is_some().into(),
        Cors => value.map_or(Value::Null, |_| vm.string(keyword(vm, element, &name, "anonymous use-credentials"))),
        Address if name.ends_with("action") && string(vm, value.unwrap_or_default()).is_empty() => {
            let url = page_url(vm);
            vm.string(url.as_str())
        }
        Address => address(vm, element, &name)?,
        Integer(default) => integer(vm, element, &name).filter(|&it| it >= 0).unwrap_or(default).into(),
        Keyword(keywords) => vm.string(keyword(vm, element, &name, keywords)),
    })
}

fn set(vm: &mut Vm, call: &Call) -> JsResult {
    let ((element, kind, name), value) = (reflected(vm, call)?, call.argument(0));
    match kind {
        Flag => attributes::switch(vm, element, &name, vm.to_boolean(value)),
        NullableText | Cors if value.is_nullish() => attributes::remove(vm, element, &name),
        Integer(_) => vm.to_int32(value).and_then(|number| attributes::set(vm, element, &name, number.to_string())),
        _ => attributes::set_value(vm, element, &name, value),
    }
    .map(|()| Value::Undefined)
}

/// The state of an enumerated attribute. The first keyword is the default.
pub(super) fn keyword(vm: &Vm, element: Ref, name: &str, keywords: &'static str) -> &'static str {
    let value = attributes::get(vm, element, name).unwrap_or_default();
    let found = keywords.split(' ').find(|it| it.eq_ignore_ascii_case(&value));
    found.or(keywords.split(' ').next()).unwrap_or_default()
}

/// The `type` of an `input` or a `button`, and the empty string for other elements.
pub(super) fn control_type(vm: &Vm, element: Ref) -> &'static str {
    match () {
        _ if is(vm, element, "input") => keyword(vm, element, "type", INPUT_TYPES),
        _ if is(vm, element, "button") => keyword(vm, element, "type", "submit reset button"),
        _ => "",
    }
}

pub(super) fn editability(vm: &Vm, element: Ref) -> &'static str {
    if attributes::equals(vm, element, "contenteditable", "") {
        return "true";
    }
    keyword(vm, element, "contenteditable", "inherit true false plaintext-only")
}

pub(super) fn integer(vm: &Vm, element: Ref, name: &str) -> Option<i32> {
    let value = attributes::get(vm, element, name)?;
    let value = value.trim_ascii_start();
    let end = value.char_indices().find(|&(index, it)| !(it.is_ascii_digit() || (index == 0 && "+-".contains(it))));
    value[..end.map_or(value.len(), |(index, _)| index)].parse().ok()
}

/// A "valid floating-point number".
pub(super) fn number(text: &str) -> Option<f64> {
    text.parse().ok().filter(|it: &f64| it.is_finite() && !text.starts_with('+') && !text.ends_with('.'))
}

pub(super) fn double(vm: &Vm, element: Ref, name: &str) -> Option<f64> {
    number(&attributes::get(vm, element, name)?)
}

fn progress_max(vm: &Vm, element: Ref) -> f64 {
    double(vm, element, "max").filter(|&max| max > 0.0).unwrap_or(1.0)
}

fn set_double(vm: &mut Vm, element: Ref, call: &Call, name: &str) -> JsResult<()> {
    match vm.to_number(call.argument(0))? {
        number if number.is_finite() => {
            vm.to_string(number.into()).and_then(|it| attributes::set(vm, element, name, it))
        }
        _ => Err(fail(vm, call, "TypeError", "The provided double value is non-finite.")),
    }
}

pub(super) fn set_text_content(vm: &mut Vm, element: Ref, call: &Call) -> JsResult<()> {
    vm.to_string(call.argument(0)).and_then(|text| tree::replace_with_text(vm, text, element))
}

pub(super) fn base_url(vm: &mut Vm) -> JsResult<Url> {
    let base = find(vm, document(vm), |vm, it| is(vm, it, "base") && attributes::has(vm, it, "href"))?;
    page_url(vm);
    let page = crate::history::base(vm);
    Ok(base.and_then(|base| page.join(&attributes::get(vm, base, "href")?).ok()).unwrap_or(page))
}

pub(super) fn resolve(vm: &mut Vm, element: Ref, name: &str) -> JsResult<Option<Url>> {
    let Some(value) = attributes::get(vm, element, name) else { return Ok(None) };
    Url::parse(&value).map_or_else(|_| Ok(base_url(vm)?.join(&value).ok()), |url| Ok(Some(url)))
}

fn address(vm: &mut Vm, element: Ref, name: &str) -> JsResult {
    let url = resolve(vm, element, name)?.map(String::from);
    give(vm, |vm| url.or_else(|| attributes::get(vm, element, name)).unwrap_or_default())
}

fn part(vm: &mut Vm, link: Ref, part: fn(&Url) -> String) -> JsResult {
    resolve(vm, link, "href").map(|url| vm.string(url.as_ref().map(part).unwrap_or_default()))
}

fn set_part(vm: &mut Vm, link: Ref, call: &Call, set: fn(&mut Url, &str)) -> JsResult<()> {
    let value = text(vm, call, 0)?;
    let Some(mut url) = resolve(vm, link, "href")? else { return Ok(()) };
    set(&mut url, &value);
    attributes::set(vm, link, "href", url.as_str())
}
