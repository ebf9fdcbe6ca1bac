//! `document.cookie` and `cookieStore.get`, for the page's own host and the path `/`.
//!
//! <https://httpwg.org/specs/rfc6265.html#set-cookie>

use loopcheck_event_loop::manual::PARALLEL_ENQUEUE;
use loopcheck_host::host_of;
use loopcheck_host::turn::call_back;
use loopcheck_host::work::{Steps, Task, object};
use loopcheck_script::intrinsics::{DATE_PROTOTYPE, GLOBAL};
use loopcheck_script::{Attributes, Call, JsResult, OnWrite, Ref, Value, Vm};

use super::binding::Member::*;
use super::binding::*;
use super::node::document;
use crate::history;
use crate::idl::{define_interface, illegal_constructor, member, promised};
use crate::stores::{self, Area};
use crate::surroundings::surroundings;

/// Names and values, the oldest first, each with when it expires if it does.
pub(super) type Jar = Vec<(String, String, Option<Value>)>;

const LARGEST: usize = 4096;
/// ASSUMPTION: no run outlasts a cookie that is to live for so many milliseconds. Most are set for days.
const LONG_LIFE: f64 = 3_600_000.0;

const SHORT_LIVED: &str = "a cookie that expires within the hour, and that other windows share,";

pub(super) const TABLES: &[Table] = &[("Document", &[Property("cookie", get, set)])];

pub(super) fn install(vm: &mut Vm) {
    let prototype = define_interface(vm, "CookieStore", None, illegal_constructor);
    vm.define_method(prototype, "get", 0, |vm, call| promised(vm, |vm, promise| look_up_later(vm, call, promise)));
    let others = "getAll set delete onchange addEventListener removeEventListener dispatchEvent";
    vm.lacks(prototype, "cookieStore.", others, OnWrite::Refuse);
    let store = vm.new_record(prototype, "CookieStore", &[]);
    vm.put(GLOBAL, "cookieStore", store, Attributes::READ_ONLY);
}

/// Its value, or null.
fn look_up(vm: &mut Vm, name: Value) -> JsResult {
    let name = vm.to_text(name)?;
    let found = cookies(vm, document(vm))?.into_iter().find(|it| it.0 == name).map(|it| it.1);
    Ok(string_or_null(vm, found))
}

/// The jar is read in parallel: here, as it is at the call or at the answer.
fn look_up_later(vm: &mut Vm, call: &Call, promise: Ref) -> JsResult<()> {
    let name = if call.argument(0).is_object() { member(vm, call.argument(0), "name")? } else { call.argument(0) };
    if !matches!(name, Value::String(_)) {
        return Err(vm.unsupported("`cookieStore.get` without a name"));
    }
    let steps = Steps::new(&[promise.into(), name, look_up(vm, name)?], |vm, values| {
        let now = look_up(vm, values[1])?;
        let value = if vm.strict_equals(now, values[2])
            || host_of(vm).choose_among(&["a cookie has its earlier value", "a cookie has its later value"]) == 0
        {
            values[2]
        } else {
            now
        };
        let cookie = vm.new_object();
        [("name", values[1]), ("value", value)]
            .into_iter()
            .for_each(|(key, it)| vm.put(cookie, key, it, Attributes::PLAIN));
        call_back(vm, |vm| {
            vm.resolve_promise(object(values[0]), if value == Value::Null { value } else { cookie.into() })
        })
    });
    let task = Task::new("the cookie store's answer", Some(vm.site()), &PARALLEL_ENQUEUE, steps);
    host_of(vm).run_in_parallel(task);
    Ok(())
}

/// Only the window's document has one.
fn jar(vm: &mut Vm, this: Ref) -> JsResult<Option<&mut Jar>> {
    vm.assume(
        "There are no cookies at first. One that is set for an hour or more does not expire while the program runs.",
    );
    let mut cookies = std::mem::take(&mut host_of(vm).state::<super::State>().cookies);
    let now = cookies.iter().any(|cookie| cookie.2.is_some()).then(|| vm.now());
    for index in (0..cookies.len()).rev() {
        if let Some((now, end)) = now.zip(cookies[index].2)
            && !vm.is_less(now, end)?
        {
            cookies.remove(index);
        }
    }
    host_of(vm).state::<super::State>().cookies = cookies;
    Ok((this == document(vm)).then(|| &mut host_of(vm).state::<super::State>().cookies))
}

/// Names and values.
fn cookies(vm: &mut Vm, this: Ref) -> JsResult<Vec<(String, String)>> {
    let is_shared = stores::are_shared(vm);
    match jar(vm, this)? {
        None => Ok(Vec::new()),
        Some(_) if is_shared => stores::read(vm, Area::Cookies, |all| {
            all.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect()
        }),
        Some(jar) => Ok(jar.iter().map(|(name, value, _)| (name.clone(), value.clone())).collect()),
    }
}

/// Hands the jar over to the tab.
pub(super) fn share(vm: &mut Vm) -> JsResult<()> {
    let jar = std::mem::take(&mut host_of(vm).state::<super::State>().cookies);
    if jar.iter().any(|cookie| cookie.2.is_some()) {
        return Err(vm.unsupported(SHORT_LIVED));
    }
    stores::fill(vm, Area::Cookies, jar.into_iter().map(|(name, value, _)| (name.into(), value.into())).collect());
    Ok(())
}

fn get(vm: &mut Vm, this: Ref, _: &Call) -> JsResult {
    let spell = |(name, value): (String, String)| if name.is_empty() { value } else { format!("{name}={value}") };
    let pairs: Vec<String> = cookies(vm, this)?.into_iter().map(spell).collect();
    give(vm, |_| pairs.join("; "))
}

fn set(vm: &mut Vm, this: Ref, call: &Call) -> JsResult<()> {
    let line = text(vm, call, 0)?;
    let mut parts = line.split(';');
    let pair = parts.next().unwrap_or_default();
    let (name, value) = pair.split_once('=').map_or(("", pair.trim()), |(name, value)| (name.trim(), value.trim()));
    let (mut is_at_root, mut by_age, mut by_date) = (history::base(vm).path().matches('/').count() == 1, None, None);
    for part in parts {
        let (key, setting) = part.split_once('=').unwrap_or((part, ""));
        match (key.trim().to_ascii_lowercase().as_str(), setting.trim()) {
            ("path", path) => is_at_root = path == "/",
            ("max-age", seconds) => by_age = seconds.parse::<i64>().ok().or(by_age),
            ("expires", date) => {
                by_date =
                    Some(parse_date(vm, date)?).filter(|&it| !it.as_plain_number().is_some_and(f64::is_nan)).or(by_date)
            }
            ("httponly", _) => return Ok(()),
            (key @ ("domain" | "partitioned"), _) => return Err(vm.unsupported(format!("a cookie with `{key}`"))),
            _ => {}
        }
    }
    if !is_at_root {
        return Err(vm.unsupported("a cookie for a path other than `/`"));
    } else if surroundings(vm).server.is_some() {
        return Err(vm.unsupported("a cookie that `@server` would be sent"));
    }
    let end = match (by_age, by_date) {
        (Some(..=0), _) => Some(0.into()),
        (Some(seconds), _) if seconds as f64 * 1e3 >= LONG_LIFE => None,
        (Some(seconds), _) => {
            let now = vm.now();
            Some(vm.combine(now, 1e3, (seconds as f64).into())?)
        }
        (None, Some(date)) => {
            let now = vm.now();
            let far_off = vm.combine(now, 1.0, LONG_LIFE.into())?;
            vm.is_less(date, far_off)?.then_some(date)
        }
        (None, None) => None,
    };
    let is_shared = stores::are_shared(vm);
    let Some(jar) = jar(vm, this)?.filter(|_| (1..=LARGEST).contains(&(name.len() + value.len()))) else {
        return Ok(());
    };
    if is_shared {
        let now = end.map(|_| vm.now());
        if let Some((now, end)) = now.zip(end).filter(|&(_, end)| end != 0.into())
            && vm.is_less(now, end)?
        {
            return Err(vm.unsupported(SHORT_LIVED));
        }
        return stores::write(vm, Area::Cookies, Some(name.into()), end.is_none().then(|| value.into()));
    }
    match jar.iter_mut().find(|old| (old.0.as_str(), old.1.as_str()) == (name, value)) {
        Some(same) => same.2 = end,
        None => {
            jar.retain(|old| old.0 != name);
            jar.push((name.into(), value.into(), end));
        }
    }
    jar.retain(|it| it.2 != Some(0.into()));
    let work = jar.len() as u64;
    vm.spend(work)
}

fn parse_date(vm: &mut Vm, date: &str) -> JsResult {
    let (class, date): (Value, Value) = (vm.get(DATE_PROTOTYPE, "constructor")?, vm.string(date.replace("UTC", "GMT")));
    vm.invoke(class, "parse", &[date])
}
