//! `document.cookie`, for the page's own host and the path `/`.
//!
//! <https://httpwg.org/specs/rfc6265.html#set-cookie>

use loopcheck_script::intrinsics::DATE_PROTOTYPE;
use loopcheck_script::{Call, JsResult, Ref, Value, Vm};

use super::binding::{Member::*, *};
use super::node::document;
use crate::api::{browser, history};
use crate::clock::TIME_ORIGIN;

/// Names and values, the oldest first.
pub(super) type Jar = Vec<(String, String)>;

const LARGEST: usize = 4096;

pub(super) const TABLES: &[Table] = &[("Document", &[Property("cookie", get, set)])];

/// Only the window's document has one.
fn jar(vm: &mut Vm, this: Ref) -> Option<&mut Jar> {
    vm.assume("There are no cookies at first, and none expires while the program runs.");
    (this == document(vm)).then(|| &mut browser(vm).world.dom.cookies)
}

fn get(vm: &mut Vm, this: Ref, _: &Call) -> JsResult {
    let spell =
        |(name, value): &(String, String)| if name.is_empty() { value.clone() } else { format!("{name}={value}") };
    let pairs: Vec<String> = jar(vm, this).into_iter().flat_map(|jar| jar.iter().map(spell)).collect();
    give(vm, |_| pairs.join("; "))
}

fn set(vm: &mut Vm, this: Ref, call: &Call) -> JsResult<()> {
    let line = text(vm, call, 0)?;
    let mut parts = line.split(';');
    let pair = parts.next().unwrap_or_default();
    let (name, value) = pair.split_once('=').map_or(("", pair.trim()), |(name, value)| (name.trim(), value.trim()));
    let (mut is_at_root, mut by_age, mut by_date) = (history::address(vm).path().matches('/').count() == 1, None, None);
    for part in parts {
        let (key, setting) = part.split_once('=').unwrap_or((part, ""));
        match (key.trim().to_ascii_lowercase().as_str(), setting.trim()) {
            ("path", path) => is_at_root = path == "/",
            ("max-age", seconds) => by_age = seconds.parse::<i64>().ok().map(|seconds| seconds <= 0).or(by_age),
            ("expires", date) => by_date = Some(parse_date(vm, date)? < TIME_ORIGIN),
            ("httponly", _) => return Ok(()),
            (key @ ("domain" | "partitioned"), _) => return Err(vm.unsupported(format!("a cookie with `{key}`"))),
            _ => {}
        }
    }
    if !is_at_root {
        return Err(vm.unsupported("a cookie for a path other than `/`"));
    } else if browser(vm).options.surroundings.server.is_some() {
        return Err(vm.unsupported("a cookie that `@server` would be sent"));
    }
    let Some(jar) = jar(vm, this).filter(|_| (1..=LARGEST).contains(&(name.len() + value.len()))) else {
        return Ok(());
    };
    if !jar.iter().any(|old| (old.0.as_str(), old.1.as_str()) == (name, value)) {
        jar.retain(|old| old.0 != name);
        jar.push((name.into(), value.into()));
    }
    jar.retain(|it| it.0 != name || by_age.or(by_date) != Some(true));
    let work = jar.len() as u64;
    vm.spend(work)
}

fn parse_date(vm: &mut Vm, date: &str) -> JsResult<f64> {
    let (class, date): (Value, Value) = (vm.get(DATE_PROTOTYPE, "constructor")?, vm.string(date.replace("UTC", "GMT")));
    vm.invoke(class, "parse", &[date]).and_then(|time| vm.to_number(time))
}
