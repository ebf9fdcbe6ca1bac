//! `classList`, its like, and `dataset`: views of an element's attributes that keep nothing of their own.
//!
//! <https://dom.spec.whatwg.org/#interface-domtokenlist>

use loopcheck_host::work::object;
use loopcheck_script::{Call, JsResult, Key, Legacy, Ref, Value, Vm};

use super::attributes;
use super::binding::Member::*;
use super::binding::*;
use super::element::is_valid_name;
use super::node::*;
use crate::events::exception;
use crate::surroundings::simulator::simulator;

const TOKENS: &str = "DOMTokenList";
const DATASET: &str = "DOMStringMap";

pub(super) const TABLES: &[Table] = &[
    (
        "Element",
        &[
            Property(
                "classList",
                |vm, this, _| list_of(vm, this, Rare::ClassList, "class"),
                |vm, this, call| forward(vm, this, call, "classList", "value"),
            ),
            Property(
                "part",
                |vm, this, _| list_of(vm, this, Rare::PartList, "part"),
                |vm, this, call| forward(vm, this, call, "part", "value"),
            ),
        ],
    ),
    (
        "HTMLIFrameElement",
        &[Property(
            "sandbox",
            |vm, this, _| list_of(vm, this, Rare::RelList, "sandbox"),
            |vm, this, call| forward(vm, this, call, "sandbox", "value"),
        )],
    ),
    (
        "HTMLAnchorElement HTMLAreaElement HTMLFormElement HTMLLinkElement",
        &[Property(
            "relList",
            |vm, this, _| list_of(vm, this, Rare::RelList, "rel"),
            |vm, this, call| forward(vm, this, call, "relList", "value"),
        )],
    ),
    (
        "HTMLElement SVGElement",
        &[Getter("dataset", |vm, this, _| {
            same_object(vm, this, Rare::Dataset, |vm| new_legacy(vm, DATASET, DATASET, &[this.into()]))
        })],
    ),
    (
        TOKENS,
        &[
            Getter("length", |vm, list, _| Ok(tokens(vm, list).len().into())),
            Property("value", value, |vm, list, call| {
                vm.to_string(call.argument(0))
                    .and_then(|value| attributes::set(vm, element_of(vm, list), &attribute_of(vm, list), value))
            }),
            Method("toString", 0, value),
            Method("item", 1, |vm, list, call| {
                let token =
                    vm.to_uint32(call.argument(0)).map(|index| tokens(vm, list).into_iter().nth(index as usize))?;
                Ok(string_or_null(vm, token))
            }),
            Method("contains", 1, |vm, list, call| {
                text(vm, call, 0).map(|token| tokens(vm, list).contains(&token).into())
            }),
            Method("supports", 1, supports),
            Action("add", 0, |vm, list, call| {
                let added = given(vm, call, call.arguments)?;
                update(vm, list, [tokens(vm, list), added].concat())
            }),
            Action("remove", 0, |vm, list, call| {
                let removed = given(vm, call, call.arguments)?;
                update(vm, list, tokens(vm, list).into_iter().filter(|it| !removed.contains(it)).collect())
            }),
            Method("toggle", 1, |vm, list, call| {
                let (token, mut all) = (given(vm, call, &call.arguments[..1])?.concat(), tokens(vm, list));
                let is_present = all.contains(&token);
                let is_wanted = if call.argument(1).is_undefined() { !is_present } else { is_true(vm, call, 1) };
                all.retain(|it| *it != token);
                all.extend(is_wanted.then_some(token));
                if is_wanted == is_present { Ok(()) } else { update(vm, list, all) }.map(|()| is_wanted.into())
            }),
            Method("replace", 2, |vm, list, call| {
                let (pair, all) = (given(vm, call, &call.arguments[..2])?, tokens(vm, list));
                let is_present = all.contains(&pair[0]);
                let all = all.into_iter().map(|it| if it == pair[0] { pair[1].clone() } else { it }).collect();
                if is_present { update(vm, list, all) } else { Ok(()) }.map(|()| is_present.into())
            }),
        ],
    ),
];

const OF_TOKENS: Legacy = Legacy {
    get: |vm, list, key| {
        let Key::Index(index) = key else { return Ok(None) };
        Ok(tokens(vm, list).into_iter().nth(index as usize).map(|token| vm.string(token)))
    },
    keys: |vm, list| Ok((0..tokens(vm, list).len() as u32).map(Key::Index).collect()),
    set: |_, _, key, _| Ok(matches!(key, Key::Index(_)).then_some(false)),
    overrides: false,
    enumerates_names: false,
};

const OF_DATASET: Legacy = Legacy {
    get: |vm, map, key| {
        let name = vm.key_text(key);
        let found = attributes::find_in(vm, element_of(vm, map), "", &format!("data-{}", hyphenate(&name)));
        Ok(found.filter(|_| camel_case(&name) == name).map(|attribute| vm.slot(attribute, DATA)))
    },
    keys: |vm, map| {
        let names: Vec<String> =
            attributes::list(vm, element_of(vm, map)).iter().map(|&it| local_name(vm, it)).collect();
        Ok(names
            .iter()
            .filter_map(|name| name.strip_prefix("data-"))
            .map(|name| vm.key(camel_case(name).as_str()))
            .collect())
    },
    set: set_data,
    overrides: true,
    enumerates_names: true,
};

pub(super) fn install(vm: &mut Vm) {
    vm.define_legacy(TOKENS, &OF_TOKENS);
    vm.define_legacy(DATASET, &OF_DATASET);
}

/// The element that a view is of.
pub(super) fn element_of(vm: &Vm, view: Ref) -> Ref {
    object(vm.slot(view, 0))
}

fn list_of(vm: &mut Vm, element: Ref, key: Rare, attribute: &str) -> JsResult {
    same_object(vm, element, key, |vm| {
        let slots = [element.into(), vm.string(attribute)];
        new_legacy(vm, TOKENS, TOKENS, &slots)
    })
}

fn attribute_of(vm: &Vm, list: Ref) -> String {
    string(vm, vm.slot(list, 1)).to_string()
}

/// Only the tokens that every browser has are known.
fn supports(vm: &mut Vm, list: Ref, call: &Call) -> JsResult {
    let token = text(vm, call, 0)?.to_ascii_lowercase();
    let known = match () {
        _ if attribute_of(vm, list) == "sandbox" => return Err(vm.unsupported("`sandbox.supports`")),
        _ if attribute_of(vm, list) != "rel" => {
            return Err(fail(vm, call, "TypeError", "DOMTokenList has no supported tokens."));
        }
        _ if is(vm, element_of(vm, list), "link") => "dns-prefetch modulepreload preconnect preload stylesheet",
        _ => "noopener noreferrer",
    };
    match simulator(vm).is_none() && known.split(' ').any(|it| it == token) {
        true => Ok(true.into()),
        false => Err(vm.unsupported(format!("asking whether `rel` can be `{token}`"))),
    }
}

fn value(vm: &mut Vm, list: Ref, _: &Call) -> JsResult {
    give(vm, |vm| attributes::get(vm, element_of(vm, list), &attribute_of(vm, list)).unwrap_or_default())
}

fn ordered_set(tokens: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut seen = std::collections::HashSet::new();
    tokens.into_iter().filter(|token| seen.insert(token.clone())).collect()
}

fn tokens(vm: &Vm, list: Ref) -> Vec<String> {
    let all = attributes::get(vm, element_of(vm, list), &attribute_of(vm, list)).unwrap_or_default();
    ordered_set(all.split_ascii_whitespace().map(String::from))
}

fn update(vm: &mut Vm, list: Ref, tokens: Vec<String>) -> JsResult<()> {
    let (element, name) = (element_of(vm, list), attribute_of(vm, list));
    vm.spend(tokens.len() as u64)?;
    if tokens.is_empty() && !attributes::has(vm, element, &name) {
        return Ok(());
    }
    attributes::set(vm, element, &name, ordered_set(tokens).join(" "))
}

fn given(vm: &mut Vm, call: &Call, values: &[Value]) -> JsResult<Vec<String>> {
    let check = |&value: &Value| match vm.to_text(value)? {
        token if token.is_empty() => Err(fail(vm, call, "SyntaxError", "The token provided must not be empty.")),
        token if token.contains(|it: char| it.is_ascii_whitespace()) => {
            let reason = format!(
                "The token provided ('{token}') contains HTML space characters, which are not valid in tokens."
            );
            Err(fail(vm, call, "InvalidCharacterError", &reason))
        }
        token => Ok(token),
    };
    values.iter().map(check).collect()
}

/// `userId` is `user-id`.
pub(super) fn hyphenate(name: &str) -> String {
    name.chars()
        .flat_map(|it| it.is_ascii_uppercase().then_some('-').into_iter().chain([it.to_ascii_lowercase()]))
        .collect()
}

pub(super) fn camel_case(name: &str) -> String {
    name.chars().fold(String::new(), |mut text, it| {
        let starts_word = it.is_ascii_lowercase() && text.ends_with('-');
        text.truncate(text.len() - usize::from(starts_word));
        text.push(if starts_word { it.to_ascii_uppercase() } else { it });
        text
    })
}

fn set_data(vm: &mut Vm, map: Ref, key: Key, value: Option<Value>) -> JsResult<Option<bool>> {
    let (element, name) = (element_of(vm, map), vm.key_text(key));
    let attribute = format!("data-{}", hyphenate(&name));
    let (error, kind) = match value.map(|value| vm.to_stored_string(value)).transpose()? {
        None => return attributes::remove(vm, element, &attribute).map(|()| Some(true)),
        Some(_) if camel_case(&name) != name => ("SyntaxError", "property"),
        Some(_) if !is_valid_name(&attribute, Kind::Attribute) => ("InvalidCharacterError", "attribute"),
        Some(value) => return attributes::set_value(vm, element, &attribute, value).map(|()| Some(true)),
    };
    let message =
        format!("Failed to set a named property '{name}' on 'DOMStringMap': '{name}' is not a valid {kind} name.");
    Err(exception::dom_exception(vm, error, &message))
}
