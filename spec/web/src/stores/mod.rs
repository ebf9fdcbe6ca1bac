//! Storage and cookies, once several windows share them. Until then they lie in the only window's heap.
//!
//! The text leaves open what one tab sees of another's writes, and says that there is no lock. Engines give each process
//! a copy, which the others' writes reach a little later. So does this: a turn need not be cut between its read and its
//! write, since a turn that reads a stale copy comes to the same.
//!
//! <https://html.spec.whatwg.org/multipage/webstorage.html#concept-storage-broadcast>

pub(crate) mod manual;
mod replica;
pub(crate) mod subscription;

use std::collections::BTreeMap;

use loopcheck_event_loop::{Quirk, Source};
use loopcheck_host::agents::{self, LoopId, OTHER_TABS, Recipient};
use loopcheck_host::work::{Steps, Task};
use loopcheck_host::{Assumption, Host, host_of};
use loopcheck_script::intrinsics::GLOBAL;
use loopcheck_script::{JsResult, JsString, Site, Usage, Value, Vm};

pub(crate) use self::replica::{Area, Entries, look_up};
use self::replica::{Kind, Replica, Write};
use crate::events::dispatch::Dispatch;
use crate::events::event;
use crate::history;
use crate::idl::intrinsic;
use crate::surroundings::mentions::{Among, is_mentioned};
use crate::surroundings::simulator::simulator;
use crate::surroundings::surroundings;

const AREAS: [Area; 3] = [Area::Local, Area::Session, Area::Cookies];

#[derive(Clone, Debug, Default, Hash)]
struct Tab {
    /// Those of the page's origin, the top one first.
    windows: Vec<LoopId>,
    /// A frame has been asked to show a page of that origin.
    has_frames: bool,
    /// `localStorage` was written before that, and nobody [told the coming frames](tell_coming_frames).
    has_untold_writes: bool,
    replicas: [Replica; AREAS.len()],
}

#[derive(Clone, Debug, Default, Hash)]
struct Tabs(BTreeMap<u8, Tab>);

/// Whether this window has joined.
#[derive(Clone, Debug, Default, Hash)]
struct Sharing(bool);

/// For each area, how many tasks for the writes of other tabs this window has yet to run.
#[derive(Clone, Debug, Default, Hash)]
struct Unheard([usize; AREAS.len()]);

/// For each area, how many more writes of other tabs the running turn may see.
#[derive(Clone, Default)]
struct Horizon([Option<usize>; AREAS.len()]);

fn tab(vm: &mut Vm) -> &mut Tab {
    let number = host_of(vm).seat().tab;
    host_of(vm).shared_state::<Tabs>().0.entry(number).or_default()
}

fn replica(vm: &mut Vm, area: Area) -> &mut Replica {
    &mut tab(vm).replicas[area as usize]
}

pub(crate) fn are_shared(vm: &Vm) -> bool {
    vm.host::<Host>().peek::<Sharing>().is_some_and(|it| it.0)
}

/// From now on this window's stores are its tab's.
pub(crate) fn join(vm: &mut Vm) {
    let id = host_of(vm).id;
    host_of(vm).state::<Sharing>().0 = true;
    tab(vm).windows.push(id);
}

pub(crate) fn expect_frame(vm: &mut Vm) {
    tab(vm).has_frames = true;
}

pub(crate) fn leave(vm: &mut Vm) {
    let id = host_of(vm).id;
    tab(vm).windows.retain(|&other| other != id);
}

/// Gives an area what the only window has kept in it so far.
pub(crate) fn fill(vm: &mut Vm, area: Area, entries: Entries) {
    tab(vm).has_untold_writes |= area == Area::Local && !entries.is_empty() && !may_make_frames(vm);
    replica(vm, area).entries = entries;
}

/// Call it when a frame listens for `storage`.
pub(crate) fn require_all_news(vm: &mut Vm) -> JsResult<()> {
    if are_shared(vm) && tab(vm).has_untold_writes {
        return Err(
            vm.unsupported("the `storage` event in a frame that a package has made after a write to `localStorage`")
        );
    }
    Ok(())
}

/// A storage tells of its keys itself.
fn note_cookies(vm: &mut Vm, area: Area, writes: bool) {
    if area == Area::Cookies {
        let deed = if writes { "sets one" } else { "reads them" };
        vm.note_use(|vm| Usage {
            holder: None,
            noun: "the cookies",
            name: String::new(),
            writes,
            deed: deed.into(),
            at: vm.site(),
        });
    }
}

/// `storage-stale`. The run forks only where the writes that are on their way would change the answer.
pub(crate) fn read<T: PartialEq>(vm: &mut Vm, area: Area, look: impl Fn(&Entries) -> T) -> JsResult<T> {
    note_cookies(vm, area, false);
    if area == Area::Local {
        subscription::note_read(vm);
    }
    let horizon = host_of(vm).turn_state::<Horizon>().0[area as usize];
    let own = replica(vm, area);
    let most = horizon.unwrap_or_else(|| own.lag());
    let answers: Vec<T> = (0..=most).map(|seen| look(&own.view(area, seen))).collect();
    let work = (most + 1) * (own.entries.len() + own.log.len() + own.unsent.len());
    vm.spend_on_state(work as u64 / 8)?;

    let starts: Vec<usize> = (0..=most).filter(|&seen| seen == 0 || answers[seen] != answers[seen - 1]).collect();
    let count = u8::try_from(starts.len()).map_err(|_| vm.unsupported("so many writes on their way to another tab"))?;
    let pick = starts.len() - 1 - host_of(vm).choose(count);
    if count > 1 {
        host_of(vm).cite(&manual::STORAGE_STALE);
        host_of(vm).tell(|| match starts.len() - 1 - pick {
            0 => "another tab's write is seen".into(),
            1 => "another tab's write is not seen yet".into(),
            missed => format!("{missed} writes of other tabs are not seen yet"),
        });
    }
    let (seen, last) = (starts[pick], starts.get(pick + 1).map_or(most, |next| next - 1));
    replica(vm, area).advance(area, seen);
    // Chromium asks for the cookies anew at each read. No engine changes a storage under a running task.
    host_of(vm).turn_state::<Horizon>().0[area as usize] = (area != Area::Cookies).then_some(last - seen);
    Ok(answers.into_iter().nth(seen).expect("each start has an answer"))
}

/// What the tab has seen for sure. It serves what no other tab's write should decide.
pub(crate) fn known(vm: &mut Vm, area: Area) -> Entries {
    replica(vm, area).view(area, 0)
}

/// Without a `key` it clears, and without a `value` it removes.
pub(crate) fn write(vm: &mut Vm, area: Area, key: Option<JsString>, value: Option<JsString>) -> JsResult<()> {
    note_cookies(vm, area, true);
    let write = Write { key, value };
    let old = if area == Area::Cookies { None } else { read(vm, area, |entries| write.old_value(entries))? };
    let changes_nothing = area != Area::Cookies && old == write.value;
    // Such a write may be lost to one that is on its way: an engine drops it, or the other comes just after it.
    let may_lose = changes_nothing || area == Area::Cookies && !replica(vm, area).has_own(&write);
    let is_contested = may_lose && replica(vm, area).is_contested(&write);
    let is_lost = if is_contested { host_of(vm).choose(2) == 1 } else { changes_nothing };
    if is_contested {
        host_of(vm).tell(|| format!("{} tab's write is the later one", if is_lost { "the other" } else { "this" }));
    }
    if is_lost && changes_nothing {
        return Ok(());
    }

    let change = [&write.key, &write.value, &old].map(|text| text_or_null(vm, text.clone()));
    let news = news_of(vm, area, change);
    if area != Area::Cookies && !changes_nothing {
        host_of(vm).cite(&manual::STORAGE_EVENT);
        tell_own_tab(vm, area, &news)?;
    }
    if is_lost || area == Area::Session || !host_of(vm).has_tabs {
        write.apply(area, &mut replica(vm, area).entries);
        return Ok(());
    }
    replica(vm, area).unsent.push_back(write);
    host_of(vm).take_turns_apart();
    let is_late = area == Area::Cookies || host_of(vm).has_quirk(Quirk::StorageLate);
    agents::act(vm, Steps::new(&[&news[..], &[is_late.into()]].concat(), publish))
}

// The places in the news of a write. Those after `SEEN` are only for other tabs.
const AREA: usize = 0;
const KEY: usize = 1;
const NEW: usize = 2;
const URL: usize = 3;
const SITE: usize = 4;
/// What the writer saw there before, and what was stored.
const SEEN: usize = 6;
const IS_LATE: usize = 7;
const STORED: usize = 8;
const MAY_BE_MISSED: usize = 9;

fn news_of(vm: &mut Vm, area: Area, [key, new, old]: [Value; 3]) -> [Value; SEEN + 1] {
    let (url, at) = (history::address(vm), vm.site());
    [(area as u32).into(), key, new, vm.string(url.as_str()), at.source.into(), at.offset.into(), old]
}

fn text_or_null(vm: &mut Vm, text: Option<JsString>) -> Value {
    text.map_or(Value::Null, |text| vm.string(text))
}

fn area_of(vm: &mut Vm, news: &[Value]) -> JsResult<Area> {
    vm.to_uint32(news[AREA]).map(|index| AREAS[index as usize])
}

fn site_of(vm: &mut Vm, news: &[Value]) -> JsResult<Site> {
    Ok(Site { source: vm.to_uint32(news[SITE])?, offset: vm.to_uint32(news[SITE + 1])? })
}

/// Gives the tab's oldest unsent write its place in the order of all.
fn publish(vm: &mut Vm, news: &[Value]) -> JsResult<()> {
    let (area, own) = (area_of(vm, news)?, host_of(vm).seat().tab);
    let write = replica(vm, area).unsent.pop_front().expect("these steps are taken once for each write");
    let (stored, mut windows) = (write.old_value(&replica(vm, area).stored(area)), Vec::<LoopId>::new());
    for (&number, tab) in &mut host_of(vm).shared_state::<Tabs>().0 {
        let replica = &mut tab.replicas[area as usize];
        replica.log.push_back((write.clone(), if number == own { Kind::Own } else { Kind::Foreign }));
        replica.advance(area, 0);
        windows.extend(tab.windows.iter().filter(|_| number != own));
    }
    let note = [news, &[text_or_null(vm, stored)]].concat();
    let note = vm.new_array(note);
    windows.into_iter().try_for_each(|window| agents::send(vm, Recipient::Loop(window), note.into(), hear_of_other_tab))
}

/// In an engine the news of `localStorage` comes back from another process, and so also reaches a page that has come since.
fn tell_own_tab(vm: &mut Vm, area: Area, news: &[Value]) -> JsResult<()> {
    let (writer, note) = (host_of(vm).id, vm.new_array(news.to_vec()).into());
    let Tab { ref windows, has_frames, .. } = *tab(vm);
    let top = windows[0];
    if !has_frames && !may_make_frames(vm) {
        return Ok(());
    } else if area == Area::Session || !host_of(vm).has_quirk(Quirk::StorageLate) {
        return spread(vm, writer, note);
    }
    deliver(vm, top, note, spread_later)
}

/// The only window has written to its `localStorage`. The news may yet reach a frame that it makes in a moment.
pub(crate) fn tell_coming_frames(vm: &mut Vm, [key, new, old]: [Value; 3]) -> JsResult<()> {
    if !may_make_frames(vm) || !host_of(vm).is_version_2() || !host_of(vm).has_quirk(Quirk::StorageLate) {
        return Ok(());
    }
    let (writer, news) = (host_of(vm).id, news_of(vm, Area::Local, [key, new, old]));
    let note = vm.new_array(news.to_vec());
    spread_later(vm, writer, note.into())
}

/// Other programs must not pay for those tasks.
fn may_make_frames(vm: &mut Vm) -> bool {
    simulator(vm).is_none()
        && (surroundings(vm).markup.as_ref().is_some_and(|it| it.has_iframe)
            || ["iframe", "IFRAME"].into_iter().any(|word| is_mentioned(vm, word, Among::OutsidePackages)))
}

fn spread_later(vm: &mut Vm, writer: LoopId, note: Value) -> JsResult<()> {
    let at = vm.list_from_array_like(note).and_then(|news| site_of(vm, &news))?;
    let steps = Steps::new(&[u32::from(writer).into(), note], |vm, values| {
        let writer = vm.to_uint32(values[0])? as LoopId;
        if are_shared(vm) { spread(vm, writer, values[1]) } else { Ok(()) }
    });
    let task = Task::new("a storage event on its way", Some(at), &manual::STORAGE_EVENT, steps);
    host_of(vm).queue_task(OTHER_TABS, task);
    Ok(())
}

fn spread(vm: &mut Vm, writer: LoopId, note: Value) -> JsResult<()> {
    let mut others = tab(vm).windows.clone().into_iter().filter(|&window| window != writer);
    others.try_for_each(|window| deliver(vm, window, note, hear_within_tab))
}

fn deliver(vm: &mut Vm, window: LoopId, note: Value, arrive: agents::Arrive) -> JsResult<()> {
    if window == host_of(vm).id {
        return arrive(vm, window, note);
    }
    agents::send_at_once(vm, Recipient::Loop(window), note, arrive)
}

fn hear_within_tab(vm: &mut Vm, _: LoopId, note: Value) -> JsResult<()> {
    let news = vm.list_from_array_like(note)?;
    let steps = Steps::new(&news, |vm, news| announce(vm, news, news[SEEN]));
    let task = Task::new("a storage event", Some(site_of(vm, &news)?), &manual::STORAGE_EVENT, steps);
    host_of(vm).queue_task(Source::DomManipulation, task);
    Ok(())
}

fn hear_of_other_tab(vm: &mut Vm, _: LoopId, note: Value) -> JsResult<()> {
    let mut news = vm.list_from_array_like(note)?;
    news.push(subscription::is_under_way(vm).into());
    let (area, at, steps) = (area_of(vm, &news)?, Some(site_of(vm, &news)?), Steps::new(&news, take_in));
    host_of(vm).state::<Unheard>().0[area as usize] += 1;
    let task = match area {
        Area::Cookies => Task::new("another tab's cookie", at, &manual::STORAGE_STALE, steps),
        _ => Task::new("a storage event", at, &manual::STORAGE_EVENT, steps),
    };
    let source = if vm.to_boolean(news[IS_LATE]) { OTHER_TABS } else { Source::DomManipulation };
    host_of(vm).queue_task(source, task);
    Ok(())
}

/// By now the write has reached the tab, if no read has seen it before.
fn take_in(vm: &mut Vm, news: &[Value]) -> JsResult<()> {
    let area = area_of(vm, news)?;
    let unheard = &mut host_of(vm).state::<Unheard>().0[area as usize];
    *unheard -= 1;
    let (later, own) = (*unheard, replica(vm, area));
    own.advance(area, own.lag().saturating_sub(later));
    if area == Area::Cookies
        || !crate::events::target::listens_for(vm, GLOBAL, "storage")?
        || vm.to_boolean(news[MAY_BE_MISSED]) && subscription::is_missed(vm)
    {
        return Ok(());
    }
    let is_as_seen = !vm.strict_equals(news[SEEN], news[STORED]) && host_of(vm).has_quirk(Quirk::StorageOldValue);
    announce(vm, news, news[if is_as_seen { SEEN } else { STORED }])
}

/// `storage-event`.
fn announce(vm: &mut Vm, news: &[Value], old: Value) -> JsResult<()> {
    if vm.strict_equals(old, news[NEW]) {
        return Ok(());
    }
    let name = if area_of(vm, news)? == Area::Local { "localStorage" } else { "sessionStorage" };
    let details = [
        ("key", news[KEY]),
        ("newValue", news[NEW]),
        ("oldValue", if news[KEY] == Value::Null { Value::Null } else { old }),
        ("storageArea", intrinsic(vm, name).into()),
        ("url", news[URL]),
    ];
    let fired = event::trusted(vm, "StorageEvent", "storage", &details);
    Dispatch::new(vm, GLOBAL, fired).run(vm)
}

/// This window is granted a lock. Where lateness has a bound, its callback is to see all that has been written so far.
pub(crate) fn note_grant(vm: &mut Vm) {
    if host_of(vm).has_tabs && host_of(vm).options.model.jitter.is_some() {
        let writes = tab(vm).replicas.iter_mut().flat_map(|replica| &mut replica.log);
        writes.filter(|(_, kind)| *kind == Kind::Foreign).for_each(|(_, kind)| *kind = Kind::Due);
    }
}

/// `lock-storage`: that callback is about to run.
pub(crate) fn catch_up(vm: &mut Vm) {
    if !host_of(vm).has_tabs {
        return;
    }
    host_of(vm).cite(&manual::LOCK_STORAGE);
    for area in AREAS {
        let due = replica(vm, area).due();
        if due > 0 && !(area == Area::Local && host_of(vm).has_quirk(Quirk::LockOvertakesStorage)) {
            host_of(vm).rely_on(Assumption::LockHandsOver);
            replica(vm, area).advance(area, due);
        }
    }
}
