//! One tab's copy of a store.
//!
//! All writes have one order. A tab sees those of other tabs up to some point of it, and all of its own.

use std::collections::VecDeque;

use loopcheck_script::JsString;

pub(crate) type Entries = Vec<(JsString, JsString)>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Area {
    Local,
    Session,
    Cookies,
}

#[derive(Clone, Debug, Hash)]
pub(super) struct Write {
    /// `None` is all of them.
    pub key: Option<JsString>,
    /// `None` removes.
    pub value: Option<JsString>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Own,
    Foreign,
    /// Another tab's, made before this one was granted a lock.
    Due,
}

#[derive(Clone, Debug, Default, Hash)]
pub(super) struct Replica {
    pub entries: Entries,
    /// The writes from the first that the tab has not seen.
    pub log: VecDeque<(Write, Kind)>,
    /// The tab's own that have no place in the order yet.
    pub unsent: VecDeque<Write>,
}

pub(crate) fn look_up(entries: &Entries, key: &JsString) -> Option<JsString> {
    entries.iter().find(|entry| entry.0 == *key).map(|entry| entry.1.clone())
}

impl Write {
    /// Cookies are listed by age. A storage is sorted, so that the order of writing is no part of a state.
    pub fn apply(&self, area: Area, entries: &mut Entries) {
        let Some(key) = &self.key else { return entries.clear() };
        if look_up(entries, key) == self.value {
            return;
        }
        entries.retain(|entry| entry.0 != *key);
        if let Some(value) = &self.value {
            let is_before = |entry: &(JsString, _)| area == Area::Cookies || entry.0[..] < key[..];
            entries.insert(entries.partition_point(is_before), (key.clone(), value.clone()));
        }
    }

    /// What it would replace. For a write that clears, that is some text if there is anything.
    pub fn old_value(&self, entries: &Entries) -> Option<JsString> {
        self.key.as_ref().map_or_else(|| (!entries.is_empty()).then(|| "".into()), |key| look_up(entries, key))
    }

    fn overlaps(&self, other: &Write) -> bool {
        self.key.is_none() || other.key.is_none() || self.key == other.key
    }
}

impl Replica {
    fn foreign(&self) -> impl Iterator<Item = &(Write, Kind)> {
        self.log.iter().filter(|(_, kind)| *kind != Kind::Own)
    }

    /// How many writes of other tabs are on their way.
    pub fn lag(&self) -> usize {
        self.foreign().count()
    }

    /// How many of those the holder of a lock must see.
    pub fn due(&self) -> usize {
        self.foreign().take_while(|(_, kind)| *kind == Kind::Due).count()
    }

    pub fn is_contested(&self, write: &Write) -> bool {
        self.foreign().any(|(other, _)| other.overlaps(write))
    }

    /// Whether one of the tab's own writes that this overlaps is still to be folded in.
    pub fn has_own(&self, write: &Write) -> bool {
        let own = self.log.iter().filter(|(_, kind)| *kind == Kind::Own).map(|(other, _)| other);
        own.chain(&self.unsent).any(|other| other.overlaps(write))
    }

    fn folded(&self, area: Area, mut seen: usize) -> Entries {
        let mut entries = self.entries.clone();
        for (write, kind) in &self.log {
            if *kind == Kind::Own || seen > 0 {
                seen -= usize::from(*kind != Kind::Own);
                write.apply(area, &mut entries);
            }
        }
        entries
    }

    /// What the tab reads once so many more writes have reached it.
    pub fn view(&self, area: Area, seen: usize) -> Entries {
        let mut entries = self.folded(area, seen);
        self.unsent.iter().for_each(|write| write.apply(area, &mut entries));
        entries
    }

    /// What all tabs will agree on, unless there are more writes.
    pub fn stored(&self, area: Area) -> Entries {
        self.folded(area, usize::MAX)
    }

    /// So many more writes reach the tab.
    pub fn advance(&mut self, area: Area, mut seen: usize) {
        while let Some((write, kind)) = self.log.pop_front_if(|(_, kind)| *kind == Kind::Own || seen > 0) {
            seen -= usize::from(kind != Kind::Own);
            write.apply(area, &mut self.entries);
        }
    }
}
