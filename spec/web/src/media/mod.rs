//! `matchMedia`, for the user's preferences. A query about sizes needs layout, and is refused.
//!
//! <https://drafts.csswg.org/cssom-view/#the-mediaquerylist-interface>

pub(crate) mod queries;

use loopcheck_host::{Api, host_of};
use loopcheck_script::intrinsics::GLOBAL;
use loopcheck_script::{Call, JsResult, NativeFn, Value, Vm};

use self::queries::{Query, Test};
use crate::events::handlers::define_handler;
use crate::events::target;
use crate::idl::{check_call, define_slots, illegal_constructor, prototype_of};

const CLASS: &str = "MediaQueryList";
const ASSUMPTION: &str = "The user has a screen and a mouse, and prefers a light scheme and nothing else, throughout.";

/// Each feature with the value that it has, and its other values.
const FEATURES: [(&str, &str, &str); 6] = [
    ("prefers-color-scheme", "light", "dark"),
    ("prefers-reduced-motion", "no-preference", "reduce"),
    ("prefers-contrast", "no-preference", "more less custom"),
    ("forced-colors", "none", "active"),
    ("hover", "hover", "none"),
    ("pointer", "fine", "coarse none"),
];

pub const API: Api = Api::new(install);

fn install(vm: &mut Vm) {
    let prototype = target::define_target(vm, CLASS, illegal_constructor);
    define_slots(vm, prototype, CLASS, &[("media", 1), ("matches", 2)]);
    define_handler(vm, prototype, "change");
    // No answer ever changes, so these listeners would never be called.
    let ignore: NativeFn = |_, _| Ok(Value::Undefined);
    vm.define_methods(prototype, &[("addListener", 1, ignore), ("removeListener", 1, ignore)]);
    vm.define_method(GLOBAL, "matchMedia", 1, match_media);
}

/// The query as it is serialised, and whether it matches.
fn evaluate(query: &str) -> Option<(String, bool)> {
    if ["all", "screen", "print"].contains(&query) {
        return Some((query.into(), query != "print"));
    }
    let (name, asked) = query.strip_prefix('(')?.strip_suffix(')')?.split_once(':')?;
    let (asked, &(name, actual, others)) = (asked.trim(), FEATURES.iter().find(|it| it.0 == name.trim())?);
    (asked == actual || others.split(' ').any(|it| it == asked))
        .then(|| (format!("({name}: {asked})"), asked == actual))
}

/// A page that waits for its transitions must see what its sheets see. Reduced motion, which turns those off, is tried too.
fn as_the_sheets(vm: &mut Vm, media: &str, usual: bool) -> bool {
    let query = Query::of_media(media);
    match query.terms().find(|(test, _)| queries::answer(vm, test).is_none()).cloned() {
        Some((test @ Test::ReducesMotion, _)) => queries::settle(vm, test),
        Some((test, wanted)) => {
            vm.assume(ASSUMPTION);
            queries::record(vm, test, wanted == usual);
        }
        None => {}
    }
    query.holds(|test| queries::answer(vm, test)).unwrap_or(usual)
}

fn match_media(vm: &mut Vm, call: &Call) -> JsResult {
    let query = check_call(vm, call, 1).and_then(|()| vm.to_text(call.argument(0)))?;
    let answer = evaluate(&query.trim().to_ascii_lowercase());
    let (media, matches) = answer.ok_or_else(|| vm.unsupported(format!("the media query `{query:.60}`")))?;
    let is_fixed = host_of(vm).options.speculations.styles_are_unheard;
    let matches = if is_fixed {
        vm.assume(ASSUMPTION);
        matches
    } else {
        as_the_sheets(vm, &media, matches)
    };
    let slots = [Value::Undefined, vm.string(media), matches.into()];
    Ok(vm.new_record(prototype_of(vm, CLASS), CLASS, &slots).into())
}
