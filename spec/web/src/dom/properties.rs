//! The properties of HTML's elements that do a little more than mirror an attribute.
//!
//! <https://html.spec.whatwg.org/multipage/dom.html#global-attributes>

use loopcheck_script::{Call, JsResult, Ref, Value, Vm};

use super::binding::Member::*;
use super::binding::*;
use super::node::*;
use super::queries::Query;
use super::reflect::{editability, keyword};
use super::{attributes, collections, document, forms, options, visibility};
use crate::idl::flag;

pub(super) const TABLES: &[Table] = &[
    (
        "HTMLElement",
        &[
            Getter("isContentEditable", |vm, this, _| Ok(is_content_editable(vm, this).into())),
            Property(
                "draggable",
                |vm, this, _| {
                    let by_default = is(vm, this, "img") || (is(vm, this, "a") && attributes::has(vm, this, "href"));
                    Ok(keyword(vm, this, "draggable", " true false").parse().unwrap_or(by_default).into())
                },
                |vm, this, call| set_switch(vm, this, call, "draggable", ["false", "true"]),
            ),
            Property(
                "spellcheck",
                |vm, this, _| Ok(is_on(vm, this, "spellcheck", " true false")),
                |vm, this, call| set_switch(vm, this, call, "spellcheck", ["false", "true"]),
            ),
            Property(
                "translate",
                |vm, this, _| Ok(is_on(vm, this, "translate", " yes no")),
                |vm, this, call| set_switch(vm, this, call, "translate", ["no", "yes"]),
            ),
        ],
    ),
    (
        "Element",
        &[Method("checkVisibility", 0, |vm, this, call| {
            let options = call.argument(0);
            if flag(vm, options, "checkOpacity")? || flag(vm, options, "opacityProperty")? {
                return Err(vm.unsupported("`checkVisibility` by opacity"));
            }
            let heeds_visibility = flag(vm, options, "checkVisibilityCSS")? || flag(vm, options, "visibilityProperty")?;
            visibility::assume(vm);
            super::rendering::need_style(vm, this)?;
            Ok(visibility::has_box(vm, this, heeds_visibility).into())
        })],
    ),
    ("HTMLLabelElement", &[Getter("form", |vm, this, _| Ok(form_of(vm, forms::labeled(vm, this))))]),
    ("HTMLOptionElement", &[Getter("form", |vm, this, _| Ok(form_of(vm, options::select_of(vm, this))))]),
    ("HTMLFieldSetElement HTMLOutputElement", &[Getter("type", |vm, this, _| Ok(vm.slot(this, NAME)))]),
    (
        "HTMLMeterElement HTMLOutputElement HTMLProgressElement",
        &[Getter("labels", |vm, this, _| Ok(collections::live(vm, Query::Labels, this, "").into()))],
    ),
    (
        "HTMLDataListElement",
        &[Getter("options", |vm, this, _| Ok(collections::live(vm, Query::Tag, this, "option").into()))],
    ),
    (
        "HTMLInputElement",
        &[Getter("list", |vm, this, _| {
            let id = attributes::get(vm, this, "list").unwrap_or_default();
            Ok(nullable(document::by_id(vm, root(vm, this), &id)?.filter(|&it| is(vm, it, "datalist"))))
        })],
    ),
    (
        "HTMLMediaElement",
        &[Property(
            "muted",
            |vm, this, _| Ok(has_flag(vm, this, Rare::IsMuted).into()),
            |vm, this, call| {
                set_flag(vm, this, Rare::IsMuted, is_true(vm, call, 0));
                Ok(())
            },
        )],
    ),
];

pub(super) fn is_content_editable(vm: &Vm, element: Ref) -> bool {
    let mut states = inclusive_ancestors(vm, element).map(|it| editability(vm, it));
    states.find(|&state| state != "inherit").is_some_and(|state| state != "false")
}

/// For an attribute that is inherited, and on by default. The last of its keywords turns it off.
fn is_on(vm: &Vm, element: Ref, name: &str, keywords: &'static str) -> Value {
    let mut states = inclusive_ancestors(vm, element).map(|it| keyword(vm, it, name, keywords));
    states.find(|state| !state.is_empty()).is_none_or(|state| !keywords.ends_with(state)).into()
}

fn set_switch(vm: &mut Vm, element: Ref, call: &Call, name: &str, words: [&str; 2]) -> JsResult<()> {
    attributes::set(vm, element, name, words[usize::from(is_true(vm, call, 0))])
}

fn form_of(vm: &Vm, control: Option<Ref>) -> Value {
    nullable(control.and_then(|it| forms::owner(vm, it)))
}
