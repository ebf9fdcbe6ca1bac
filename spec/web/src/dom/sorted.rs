//! A sorted map of strings in the heap, whose shape depends only on its keys. So the order of writing is no part of a
//! state.
//!
//! It is a treap with a hash for the priority (Aragon and Seidel, *Randomized Search Trees*, 1989), and with small
//! subtrees as flat lists. A key that outranks a subtree's root has that subtree rebuilt. The odds of this are one in
//! the subtree's size, so a write is expected to cost as much as the tree is deep. No record is ever changed.

use std::cmp::Ordering;

use loopcheck_script::{JsString, Value, Vm, intrinsics};

use super::node::{items, new_list, string};

/// A key and its value.
pub(super) type Entry = [Value; 2];

const BRANCH: &str = "Branch";
const LONGEST_LIST: usize = 32;

/// `undefined` is the empty one.
#[derive(Clone, Copy)]
pub(super) struct SortedMap(pub Value);

enum Shape<'heap> {
    List(&'heap [Entry]),
    Branch { len: usize, lower: SortedMap, entry: Entry, higher: SortedMap },
}

fn priority(key: &JsString) -> u128 {
    xxhash_rust::xxh3::xxh3_128(&key.iter().flat_map(|unit| unit.to_le_bytes()).collect::<Vec<u8>>())
}

fn search(vm: &Vm, entries: &[Entry], key: &JsString) -> Result<usize, usize> {
    entries.binary_search_by(|entry| string(vm, entry[0])[..].cmp(&key[..]))
}

impl SortedMap {
    fn shape(self, vm: &Vm) -> Shape<'_> {
        match (vm.as_record(self.0, BRANCH), items(vm, self.0)) {
            (Some(_), &[len, lower, key, value, higher]) => Shape::Branch {
                len: vm.as_number(len).unwrap_or_default() as usize,
                lower: SortedMap(lower),
                entry: [key, value],
                higher: SortedMap(higher),
            },
            (_, flat) => Shape::List(flat.as_chunks().0),
        }
    }

    fn branch(vm: &mut Vm, lower: SortedMap, [key, value]: Entry, higher: SortedMap) -> Self {
        let slots = [(lower.len(vm) + 1 + higher.len(vm)).into(), lower.0, key, value, higher.0];
        SortedMap(vm.new_record(intrinsics::OBJECT_PROTOTYPE, BRANCH, &slots).into())
    }

    fn of_sorted(vm: &mut Vm, entries: &[Entry]) -> Self {
        if entries.len() <= LONGEST_LIST {
            return SortedMap(new_list(vm, entries.as_flattened().iter().copied()));
        }
        let top = (0..entries.len()).max_by_key(|&it| priority(&string(vm, entries[it][0]))).unwrap_or_default();
        let (lower, higher) = (Self::of_sorted(vm, &entries[..top]), Self::of_sorted(vm, &entries[top + 1..]));
        Self::branch(vm, lower, entries[top], higher)
    }

    pub fn len(self, vm: &Vm) -> usize {
        match self.shape(vm) {
            Shape::List(entries) => entries.len(),
            Shape::Branch { len, .. } => len,
        }
    }

    pub fn entries(self, vm: &Vm) -> Vec<Entry> {
        match self.shape(vm) {
            Shape::List(entries) => entries.to_vec(),
            Shape::Branch { lower, entry, higher, .. } => [lower.entries(vm), vec![entry], higher.entries(vm)].concat(),
        }
    }

    pub fn nth(self, vm: &Vm, index: usize) -> Option<Entry> {
        match self.shape(vm) {
            Shape::List(entries) => entries.get(index).copied(),
            Shape::Branch { lower, entry, higher, .. } => match index.checked_sub(lower.len(vm)) {
                None => lower.nth(vm, index),
                Some(0) => Some(entry),
                Some(rest) => higher.nth(vm, rest - 1),
            },
        }
    }

    pub fn get(self, vm: &Vm, key: &JsString) -> Option<Entry> {
        match self.shape(vm) {
            Shape::List(entries) => search(vm, entries, key).ok().map(|place| entries[place]),
            Shape::Branch { lower, entry, higher, .. } => match key[..].cmp(&string(vm, entry[0])) {
                Ordering::Less => lower.get(vm, key),
                Ordering::Equal => Some(entry),
                Ordering::Greater => higher.get(vm, key),
            },
        }
    }

    /// The map with this entry for `key`, or with none.
    pub fn with(self, vm: &mut Vm, key: &JsString, new: Option<Entry>) -> Self {
        if let Shape::Branch { len, lower, entry, higher } = self.shape(vm)
            && (new.is_some() || len > LONGEST_LIST + 1)
        {
            let top = string(vm, entry[0]);
            let is_below = priority(key) < priority(&top);
            let parts = match (key[..].cmp(&top), new) {
                (Ordering::Equal, Some(new)) => Some((lower, new, higher)),
                (Ordering::Less, _) if is_below => Some((lower.with(vm, key, new), entry, higher)),
                (Ordering::Greater, _) if is_below => Some((lower, entry, higher.with(vm, key, new))),
                _ => None,
            };
            if let Some((lower, entry, higher)) = parts {
                return Self::branch(vm, lower, entry, higher);
            }
        }
        let mut entries = self.entries(vm);
        entries.splice(search(vm, &entries, key).map_or_else(|place| place..place, |place| place..place + 1), new);
        Self::of_sorted(vm, &entries)
    }
}
