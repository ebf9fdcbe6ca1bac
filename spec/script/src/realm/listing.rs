//! Missing members as reflection sees them: among an object's keys and descriptors, and in copies of it.

use rustc_hash::FxHashSet;

use super::gaps::Gap;
use super::intrinsics::STAND_INS;
use crate::object::{Content, Property};
use crate::{Attributes, Descriptor, JsResult, Key, NativeFn, Ref, Value, Vm};

impl Vm {
    /// `[[OwnPropertyKeys]]` for the program, with the names that a real object would have too.
    pub(crate) fn listed_keys(&mut self, object: Ref) -> JsResult<Vec<Key>> {
        let mut keys = self.own_keys(object)?;
        if self.object(object).has_gaps && self.is_program_running() {
            let missing = self.missing_keys(object, &keys)?;
            let symbols = keys.partition_point(|key| key.is_string());
            keys.splice(symbols..symbols, missing);
        }
        Ok(keys)
    }

    #[cold]
    fn missing_keys(&mut self, object: Ref, present: &[Key]) -> JsResult<Vec<Key>> {
        let holder = self.default_of_namespace(object).unwrap_or(object);
        let lists: Vec<_> = self.realm.gaps[&holder].iter().map(|gaps| gaps.members.clone()).collect();
        let (mut seen, mut missing) = (present.iter().copied().collect::<FxHashSet<_>>(), Vec::new());
        for name in lists.iter().flat_map(|list| list.split_ascii_whitespace()) {
            self.spend(1)?;
            let key = self.key(name);
            if seen.insert(key) && self.gap(object, key).is_some_and(|gap| gap.is_certain()) {
                missing.push(key);
            }
        }
        if !missing.is_empty() && !self.was_listed(holder) {
            self.assume("Among an object's keys, those of members that are not modelled come last.");
            self.put(STAND_INS, Key::Private(holder), true, Attributes::PLAIN);
        }
        Ok(missing)
    }

    pub(super) fn was_listed(&self, holder: Ref) -> bool {
        self.object(STAND_INS).properties.get(Key::Private(holder)).is_some()
    }

    /// `[[GetOwnProperty]]` for the program. Unless it has listed the keys, asking for a missing member is a test.
    pub(crate) fn listed_property(&mut self, object: Ref, key: Key) -> JsResult<Option<Property>> {
        match self.get_own_property(object, key)? {
            None if let Some(gap) = self.own_gap(object, key) => {
                self.test_gap(object, key).then(|| self.missing_property(&gap)).transpose()
            }
            found => Ok(found),
        }
    }

    /// Data cannot be known, so an accessor stands for it, which refuses the program if it is read.
    fn missing_property(&mut self, gap: &Gap) -> JsResult<Property> {
        let attributes = Attributes { enumerable: gap.is_enumerable, ..Attributes::PLAIN };
        if gap.has_stand_in() {
            return Ok(Property::data(self.stand_in_for(gap)?, attributes));
        }
        let get: NativeFn = |vm, call| Err(vm.unsupported(format!("`{}`", vm.describe(vm.captured::<2>(call)[0]))));
        let set: NativeFn = |vm, call| {
            let (holder, key) = (vm.to_object(call.this)?, vm.to_key(vm.captured::<2>(call)[1])?);
            vm.create_data_property(holder, key, call.argument(0)).map(|()| Value::Undefined)
        };
        let captured = [self.string(gap.name.as_str()), self.string(gap.member.as_str())];
        let [get, set] = [get, set].map(|behaviour| Some(self.new_function("", 0, behaviour, &captured)));
        let attributes = Attributes { writable: false, ..attributes };
        Ok(Property { content: Content::Accessor { get, set }, attributes })
    }

    /// If `source` lacks this member, gives it to a copy without reading it, and says so.
    pub(crate) fn copy_missing(&mut self, source: Ref, key: Key, copy: Ref) -> JsResult<bool> {
        let Some(gap) = self.own_gap(source, key).filter(|_| self.object(source).properties.get(key).is_none()) else {
            return Ok(false);
        };
        let descriptor = Descriptor::from(self.missing_property(&gap)?);
        self.define_property_or_throw(copy, key, descriptor).map(|()| true)
    }
}
