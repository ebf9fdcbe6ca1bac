//! The `on…` handlers, which each take one place in a target's list of listeners.
//!
//! <https://html.spec.whatwg.org/multipage/webappapis.html#event-handler-attributes>

use loopcheck_host::{errors, host_of, settings_of};
use loopcheck_script::intrinsics::GLOBAL;
use loopcheck_script::{Call, FreeName, JsResult, NativeFn, Ref, Site, Specifier, Value, Via, Vm, caught};

use super::hooks::{Targets, Tree};
use super::manual;
use super::target::{self, CALLBACK, TYPE};
use crate::events::event;
use crate::idl::prototype_of;

/// `GlobalEventHandlers`: those of the window, the document and every element.
const OF_ALL: &str = "abort animationcancel animationend animationiteration animationstart auxclick beforeinput \
    beforematch beforetoggle blur cancel canplay canplaythrough change click close command contextlost contextmenu \
    contextrestored copy cuechange cut dblclick drag dragend dragenter dragleave dragover dragstart drop \
    durationchange emptied ended error focus formdata gotpointercapture input invalid keydown keypress keyup load \
    loadeddata loadedmetadata loadstart lostpointercapture mousedown mouseenter mouseleave mousemove mouseout \
    mouseover mouseup paste pause play playing pointercancel pointerdown pointerenter pointerleave pointermove \
    pointerout pointerover pointerup progress ratechange reset resize scroll scrollend securitypolicyviolation seeked \
    seeking select selectionchange selectstart slotchange stalled submit suspend timeupdate toggle transitioncancel \
    transitionend transitionrun transitionstart volumechange waiting wheel";
/// `WindowEventHandlers`.
const OF_WINDOW: &str = "afterprint beforeprint beforeunload hashchange languagechange message messageerror offline \
    online pagehide pagereveal pageshow pageswap popstate rejectionhandled storage unhandledrejection unload";

const REFLECTED_BY_BODY: &str = "blur error focus load resize scroll";

pub(super) fn install(vm: &mut Vm) {
    OF_ALL.split(' ').chain(OF_WINDOW.split(' ')).for_each(|name| define_handler(vm, GLOBAL, name));
}

/// Call it once the DOM's interfaces exist.
pub(crate) fn install_on_nodes(vm: &mut Vm) {
    let of_document = [OF_ALL, "readystatechange visibilitychange"].join(" ");
    let holders = [
        ("Document", &*of_document),
        ("HTMLElement", OF_ALL),
        ("SVGElement", OF_ALL),
        ("HTMLBodyElement", OF_WINDOW),
        ("ShadowRoot", "slotchange"),
    ];
    for (interface, names) in holders {
        let holder = prototype_of(vm, interface);
        for name in names.split(' ') {
            // The accessors would be just like the window's, and making them anew is a seventh of start-up.
            let key = vm.key(["on", name].concat().as_str());
            if !vm.share_property(holder, GLOBAL, key) {
                define_handler(vm, holder, name);
            }
        }
    }
    vm.define_method(prototype_of(vm, "Document"), "createEvent", 1, event::create);
}

fn is_among(names: &str, name: &str) -> bool {
    names.split(' ').any(|known| known == name)
}

/// "Determining the target of an event handler": a body stands for the window.
fn owner(vm: &Vm, target: Ref, name: &str) -> Ref {
    let is_body = (settings_of::<Tree>(vm).is_body)(vm, target);
    if is_body && (is_among(OF_WINDOW, name) || is_among(REFLECTED_BY_BODY, name)) { GLOBAL } else { target }
}

/// Defines `on` + `name`.
pub fn define_handler(vm: &mut Vm, holder: Ref, name: &str) {
    fn receiver(vm: &mut Vm, call: &Call) -> JsResult<(Ref, Value)> {
        let (target, [name]) = (target::this_target(vm, call)?, vm.captured(call));
        vm.to_text(name).map(|text| (owner(vm, target, &text), name))
    }
    let get: NativeFn = |vm, call| {
        let (target, name) = receiver(vm, call)?;
        listener_of(vm, target, name)?.map_or(Ok(Value::Null), |listener| current_value(vm, listener, target))
    };
    let set: NativeFn = |vm, call| {
        let (target, name) = receiver(vm, call)?;
        set_handler(vm, target, name, Some(call.argument(0)).filter(|handler| handler.is_object()))?;
        let hooks = host_of(vm).settings::<Targets>().map(|it| it.after_handler.clone());
        hooks.into_iter().flatten().try_for_each(|hook| hook(vm, target, name)).map(|()| Value::Undefined)
    };
    let captured = vm.string(name);
    vm.define_accessor(holder, ["on", name].concat().as_str(), get, Some(set), &[captured]);
}

fn listener_of(vm: &mut Vm, target: Ref, name: Value) -> JsResult<Option<Ref>> {
    let identity = super::listeners::Identity { name: vm.to_string(name)?, callback: None };
    target::list(vm, target).find(vm, &identity)
}

/// `handler-position`.
fn set_handler(vm: &mut Vm, target: Ref, name: Value, handler: Option<Value>) -> JsResult<()> {
    match (listener_of(vm, target, name)?, handler) {
        (Some(listener), Some(handler)) => {
            host_of(vm).cite(&manual::HANDLER_POSITION);
            vm.set_slot(listener, CALLBACK, handler);
            Ok(())
        }
        (Some(listener), None) => target::remove(vm, target, listener),
        (None, Some(handler)) => {
            let off = false.into();
            target::append(vm, target, [name, handler, off, true.into(), off, Value::Undefined, Value::Undefined])
        }
        (None, None) => Ok(()),
    }
}

/// The type of event that a content attribute of this element handles.
fn handled_by<'name>(element: &str, attribute: &'name str) -> Option<&'name str> {
    attribute
        .strip_prefix("on")
        .filter(|name| is_among(OF_ALL, name) || (element == "body" && is_among(OF_WINDOW, name)))
}

/// How to ask for the code of a content attribute, if it is a handler.
pub(crate) fn specifier(element: &str, attribute: &str, code: &str) -> Option<Specifier> {
    let is_global_error = handled_by(element, attribute)? == "error" && element == "body";
    let parameters = if is_global_error { "event,source,lineno,colno,error" } else { "event" };
    Some(Specifier { text: format!("{parameters}:{code}"), via: Via::Handler })
}

/// Until it is needed, such a handler is only the text of its specifier.
pub(crate) fn attribute_changed(vm: &mut Vm, element: Ref, tag: &str, attribute: &str, value: Value) -> JsResult<()> {
    let Some(name) = handled_by(tag, attribute) else { return Ok(()) };
    let code = (!value.is_nullish()).then(|| vm.to_text(value)).transpose()?;
    let handler = code.and_then(|code| specifier(tag, attribute, &code)).map(|it| vm.string(it.text));
    let (target, name) = (owner(vm, element, name), vm.string(name));
    set_handler(vm, target, name, handler)
}

/// "Getting the current value of the event handler".
fn current_value(vm: &mut Vm, listener: Ref, target: Ref) -> JsResult {
    let handler = vm.slot(listener, CALLBACK);
    if handler.is_object() {
        return Ok(handler);
    }
    let text = vm.to_text(handler)?;
    let compiled = caught(compile(vm, &text, target))?;
    vm.set_slot(listener, CALLBACK, compiled.unwrap_or(Value::Null));
    if let Ok(Value::Object(function)) = compiled {
        let name = vm.to_text(vm.slot(listener, TYPE)).map(|name| vm.string(format!("on{name}")))?;
        vm.put(function, "name", name, loopcheck_script::Attributes::READ_ONLY);
    } else if let Err(exception) = compiled {
        errors::report_exception(vm, exception, errors::thrown_at(vm, exception))?;
    }
    Ok(vm.slot(listener, CALLBACK))
}

fn source_of(vm: &mut Vm, text: String) -> JsResult<u32> {
    Ok(vm.resolution(vm.main_source(), Specifier { text, via: Via::Handler })?.expect("inline code is never missing"))
}

/// In a content attribute, the members of the element, its form and its document hide the globals. A handler that names
/// one is compiled again, with the owner written before each such name.
fn compile(vm: &mut Vm, text: &str, target: Ref) -> JsResult {
    const UNSCOPABLE: &str = "after append before prepend remove replaceChildren replaceWith slot";
    const OWNERS: [&str; 3] = ["element$", "form$", "document$"];
    /// What the loader puts after the code.
    const CLOSING: usize = "\n})".len();
    let source = source_of(vm, text.into())?;
    let Some(scopes) = (settings_of::<Tree>(vm).scopes)(vm, target) else { return vm.run_script(source) };
    let mut rewritten = text.to_owned();
    for FreeName { name, offset, is_shorthand } in vm.free_names(source).to_vec().into_iter().rev() {
        let key = vm.key(name.as_str());
        for (scope, owner) in scopes.into_iter().zip(OWNERS).filter(|_| !is_among(UNSCOPABLE, &name)) {
            let Some(scope) = scope else { continue };
            if vm.is_lacking(scope, key) || vm.has_property(scope, key)? {
                let start = text.len() + CLOSING - vm.text_from(Site { source, offset }).len();
                let label = if is_shorthand { format!("{name}: ") } else { String::new() };
                rewritten.insert_str(start, &format!("{label}{owner}."));
                break;
            }
        }
    }
    let Some((parameters, code)) = rewritten.split_once(':').filter(|_| rewritten != text) else {
        return vm.run_script(source);
    };
    let source = source_of(vm, format!("{}:return function({parameters}){{{code}\n}}", OWNERS.join(",")))?;
    let make = vm.run_script(source)?;
    vm.call(make, Value::Undefined, &scopes.map(|scope| scope.map(Value::Object).unwrap_or_default()))
}

/// "The event handler processing algorithm".
pub(super) fn process(vm: &mut Vm, listener: Ref, target: Ref, fired: Ref) -> JsResult<()> {
    let callback = current_value(vm, listener, target)?;
    if !vm.is_callable(callback) {
        return Ok(());
    }
    // The global's `onerror` gets the event's parts, and cancels it by returning true.
    let cancels = if target == GLOBAL && event::is_a(vm, fired, "ErrorEvent") && event::has_type(vm, fired, "error") {
        let parts = ["message", "filename", "lineno", "colno", "error"].map(|name| event::detail(vm, fired, name));
        vm.call(callback, target.into(), &parts)? == true.into()
    } else {
        let result = vm.call(callback, target.into(), &[fired.into()])?;
        super::dispatch::watch_result(vm, target, result).map(|()| result == false.into())?
    };
    if cancels {
        event::cancel(vm, fired);
    }
    Ok(())
}
