//! Values that the kernel keeps for the APIs, each under its type, without knowing what they are.

use std::any::{Any, TypeId, type_name};
use std::fmt::Debug;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_64;

/// Stands for a type in a state's identity. A `TypeId` might write 128 bits, which the machine takes for an address.
pub(crate) fn tag<T>() -> u64 {
    xxh3_64(type_name::<T>().as_bytes())
}

/// A number for a value, in which an address counts as it is.
pub(crate) fn digest(value: impl Hash) -> u64 {
    let mut all = Vec::new();
    value.hash(&mut Bytes(|bytes: &[u8]| all.extend_from_slice(bytes)));
    xxh3_64(&all)
}

/// What an API keeps outside the heap, and the future depends on. Its type must be the API's own.
pub trait ApiState: Any + Clone + Debug + Default + Hash + Send + Sync {}

impl<T: Any + Clone + Debug + Default + Hash + Send + Sync> ApiState for T {}

/// The states of the APIs. Each starts as its default, and costs nothing until a program uses it. Copies share it until
/// one of them writes.
///
/// The order of first use must not tell two states apart, and nor must a use that leaves no trace. So they are hashed in
/// the order of their names, without those that hash as their default does.
#[derive(Clone, Debug, Default)]
pub(crate) struct States(Vec<(TypeId, Arc<dyn Stored>)>);

#[derive(Clone, Debug)]
struct Slot<T> {
    value: T,
    /// What the default hashes as.
    blank: Arc<[u8]>,
}

trait Stored: Any + Debug + Send + Sync {
    fn name(&self) -> &'static str;
    fn copy(&self) -> Arc<dyn Stored>;
    fn is_blank(&self) -> bool;
    fn write(&self, hasher: &mut dyn Hasher);
}

impl<T: ApiState> Stored for Slot<T> {
    fn name(&self) -> &'static str {
        type_name::<T>()
    }

    fn copy(&self) -> Arc<dyn Stored> {
        Arc::new(self.clone())
    }

    fn is_blank(&self) -> bool {
        let mut left = Some(&self.blank[..]);
        self.value.hash(&mut Bytes(|bytes: &[u8]| left = left.and_then(|left| left.strip_prefix(bytes))));
        left.is_some_and(<[u8]>::is_empty)
    }

    fn write(&self, mut hasher: &mut dyn Hasher) {
        (tag::<T>(), &self.value).hash(&mut hasher);
    }
}

/// Hands over the bytes that a value hashes as.
struct Bytes<F>(F);

impl<F: FnMut(&[u8])> Hasher for Bytes<F> {
    fn write(&mut self, bytes: &[u8]) {
        self.0(bytes);
    }

    fn finish(&self) -> u64 {
        unreachable!("only the bytes are wanted")
    }
}

impl States {
    fn position<T: ApiState>(&self) -> Option<usize> {
        self.0.iter().position(|(id, _)| *id == TypeId::of::<T>())
    }

    /// `None` stands for the default.
    pub fn get<T: ApiState>(&self) -> Option<&T> {
        let stored: &dyn Any = &*self.0[self.position::<T>()?].1;
        stored.downcast_ref::<Slot<T>>().map(|slot| &slot.value)
    }

    pub fn get_mut<T: ApiState>(&mut self) -> &mut T {
        let index = self.position::<T>().unwrap_or_else(|| self.insert::<T>());
        let stored = &mut self.0[index].1;
        if Arc::strong_count(stored) > 1 {
            *stored = stored.copy();
        }
        let stored: &mut dyn Any = Arc::get_mut(stored).expect("nothing else holds it");
        &mut stored.downcast_mut::<Slot<T>>().expect("it is kept under its type").value
    }

    #[cold]
    fn insert<T: ApiState>(&mut self) -> usize {
        let (value, mut blank) = (T::default(), Vec::new());
        value.hash(&mut Bytes(|bytes: &[u8]| blank.extend_from_slice(bytes)));
        let index = self.0.partition_point(|(_, other)| other.name() < type_name::<T>());
        self.0.insert(index, (TypeId::of::<T>(), Arc::new(Slot { value, blank: blank.into() })));
        index
    }

    /// The tags of those that differ from what they were in an earlier copy. If `is_wary`, of all that may.
    pub fn tags_that_differ(&self, before: &States, is_wary: bool) -> impl Iterator<Item = u64> {
        let bytes = |stored: &dyn Stored| {
            let mut all = Vec::new();
            stored.write(&mut Bytes(|bytes: &[u8]| all.extend_from_slice(bytes)));
            all
        };
        let differs = move |(id, now): &&(TypeId, Arc<dyn Stored>)| match before.0.iter().find(|it| it.0 == *id) {
            Some((_, old)) if Arc::ptr_eq(old, now) => false,
            Some((_, old)) => is_wary && !now.is_blank() || bytes(&**old) != bytes(&**now),
            None => !now.is_blank(),
        };
        self.0.iter().filter(differs).map(|(_, stored)| xxh3_64(stored.name().as_bytes()))
    }

    pub fn is_blank(&self) -> bool {
        self.0.iter().all(|(_, stored)| stored.is_blank())
    }
}

impl Hash for States {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        for (_, stored) in self.0.iter().filter(|(_, stored)| !stored.is_blank()) {
            true.hash(hasher);
            stored.write(hasher);
        }
        false.hash(hasher);
    }
}

/// At most one value of each type. They are no part of any state.
#[derive(Clone, Debug, Default)]
pub struct ByType(Vec<(TypeId, Arc<dyn Any + Send + Sync>)>);

impl ByType {
    pub fn of<T: Any + Send + Sync>(value: T) -> Self {
        ByType(vec![(TypeId::of::<T>(), Arc::new(value))])
    }

    fn position<T: Any>(&self) -> Option<usize> {
        self.0.iter().position(|(id, _)| *id == TypeId::of::<T>())
    }

    pub fn get<T: Any>(&self) -> Option<&T> {
        self.0[self.position::<T>()?].1.downcast_ref()
    }

    /// One that is missing starts as its default.
    pub fn get_mut<T: Any + Clone + Default + Send + Sync>(&mut self) -> &mut T {
        let index = self.position::<T>().unwrap_or_else(|| {
            self.0.push((TypeId::of::<T>(), Arc::new(T::default())));
            self.0.len() - 1
        });
        let stored = &mut self.0[index].1;
        if Arc::strong_count(stored) > 1 {
            *stored = Arc::new(stored.downcast_ref::<T>().expect("it is kept under its type").clone());
        }
        Arc::get_mut(stored).and_then(|stored| stored.downcast_mut()).expect("nothing else holds it")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Clone, Debug, Default, Hash)]
    struct Queue(Vec<u8>);

    #[derive(Clone, Debug, Default, Hash)]
    struct Stack(Vec<u8>);

    fn identity_after(uses: impl FnOnce(&mut States)) -> Vec<u8> {
        let (mut states, mut all) = (States::default(), Vec::new());
        uses(&mut states);
        states.hash(&mut Bytes(|bytes: &[u8]| all.extend_from_slice(bytes)));
        all
    }

    fn enqueue(states: &mut States) {
        states.get_mut::<Queue>().0.push(1);
    }

    fn push(states: &mut States) {
        states.get_mut::<Stack>().0.push(1);
    }

    #[test]
    fn the_order_of_first_use_does_not_matter() {
        let in_order = |uses: [fn(&mut States); 2]| identity_after(|states| uses.iter().for_each(|it| it(states)));
        assert_eq!(in_order([enqueue, push]), in_order([push, enqueue]));
    }

    #[test]
    fn a_use_that_leaves_no_trace_does_not_matter() {
        let undone = identity_after(|states| {
            push(states);
            states.get_mut::<Stack>().0.pop();
        });
        assert_eq!(undone, identity_after(|_| {}));
        assert_ne!(undone, identity_after(push));
    }

    #[test]
    fn equal_values_of_two_apis_differ() {
        assert_ne!(identity_after(enqueue), identity_after(push));
    }

    #[test]
    fn a_write_does_not_reach_a_copy() {
        let mut states = States::default();
        push(&mut states);
        let copy = states.clone();
        push(&mut states);
        assert_eq!([&copy, &states].map(|it| it.get::<Stack>().unwrap().0.len()), [1, 2]);
    }
}
