//! The interfaces of SVG's elements. Their geometry and their animated attributes are not modelled.
//!
//! <https://svgwg.org/svg2-draft/types.html#InterfaceSVGElement>

use loopcheck_script::{Call, JsResult, Ref, Value, Vm};

use super::attributes;
use super::binding::Member::*;
use super::binding::*;
use super::node::*;
use super::tokens::element_of;
use crate::idl::{define_interface, illegal_constructor, prototype_of};

pub(super) const SVG: &str = "http://www.w3.org/2000/svg";
const ANIMATED: &str = "SVGAnimatedString";

/// An interface without its `SVG` and `Element`, and those that inherit from it. A parent comes before its children.
const FAMILIES: [(&str, &str); 8] = [
    (
        "",
        "Graphics Animation Gradient ComponentTransferFunction ClipPath Desc FEBlend FEColorMatrix FEComponentTransfer \
        FEComposite FEConvolveMatrix FEDiffuseLighting FEDisplacementMap FEDistantLight FEDropShadow FEFlood \
        FEGaussianBlur FEImage FEMerge FEMergeNode FEMorphology FEOffset FEPointLight FESpecularLighting FESpotLight \
        FETile FETurbulence Filter Marker Mask Metadata MPath Pattern Script Stop Style Title View",
    ),
    ("Graphics", "Geometry TextContent A Defs ForeignObject G Image SVG Switch Symbol Use"),
    ("Geometry", "Circle Ellipse Line Path Polygon Polyline Rect"),
    ("TextContent", "TextPositioning TextPath"),
    ("TextPositioning", "Text TSpan"),
    ("Animation", "Animate AnimateMotion AnimateTransform Set"),
    ("Gradient", "LinearGradient RadialGradient"),
    ("ComponentTransferFunction", "FEFuncA FEFuncB FEFuncG FEFuncR"),
];

/// Each interface, with its parent.
static INTERFACES: std::sync::LazyLock<Vec<(String, String)>> = std::sync::LazyLock::new(|| {
    let pairs = FAMILIES.iter().flat_map(|&(parent, names)| names.split(' ').map(move |name| (name, parent)));
    pairs.map(|(name, parent)| (format!("SVG{name}Element"), format!("SVG{parent}Element"))).collect()
});

pub(super) const TABLES: &[Table] = &[
    (
        "SVGElement",
        &[
            Getter("className", |vm, this, _| {
                Ok(vm.new_record(prototype_of(vm, ANIMATED), ANIMATED, &[this.into()]).into())
            }),
            Getter("ownerSVGElement", owner),
            Getter("viewportElement", owner),
        ],
    ),
    (
        ANIMATED,
        &[
            Property("baseVal", class, |vm, this, call| {
                attributes::set_value(vm, element_of(vm, this), "class", call.argument(0))
            }),
            Getter("animVal", class),
        ],
    ),
];

pub(super) fn install(vm: &mut Vm) {
    for (name, parent) in INTERFACES.iter() {
        define_interface(vm, name, Some(prototype_of(vm, parent)), illegal_constructor);
    }
}

/// An element's name is that of its interface, but for the case of its first letters.
pub(super) fn interface(element: &str) -> &'static str {
    let is_its = |name: &str| name["SVG".len()..name.len() - "Element".len()].eq_ignore_ascii_case(element);
    INTERFACES.iter().find(|(name, _)| is_its(name)).map_or("SVGElement", |(name, _)| name)
}

pub(super) fn is_svg(vm: &Vm, node: Ref) -> bool {
    is_element(vm, node) && spells(vm, vm.slot(node, NAMESPACE), SVG)
}

fn owner(vm: &mut Vm, element: Ref, _: &Call) -> JsResult<Value> {
    let mut above = along(vm, element, PARENT).take_while(|&it| is_svg(vm, it));
    Ok(nullable(above.find(|&it| spells(vm, vm.slot(it, NAME), "svg"))))
}

fn class(vm: &mut Vm, string: Ref, _: &Call) -> JsResult {
    give(vm, |vm| attributes::get(vm, element_of(vm, string), "class").unwrap_or_default())
}
