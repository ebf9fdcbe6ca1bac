//! Strings of UTF-16 code units, with concatenation deferred until someone reads the whole result.
//!
//! A string is a rope (Boehm, Atkinson and Plass, *Ropes: an Alternative to Strings*, 1995). A short part of it is read
//! in place. If that lies too deep, what was appended is first joined into pieces that each have under half the length
//! of the one before, as the digits of a binary counter carry. So a unit is copied a logarithmic number of times.
//!
//! Nothing that a program can see may depend on a rope's shape, since states and threads share it.

use std::borrow::{Borrow, Cow};
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::{Deref, Range};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use xxhash_rust::xxh3::{Xxh3, xxh3_128};

/// An immutable JavaScript string. Cloning it is cheap, and it dereferences to its code units.
#[derive(Clone)]
pub struct JsString(Arc<Node>);

struct Node {
    length: usize,
    units: Units,
    /// The operands of a concatenation that nobody has read yet. Without this, `s += x` in a loop is quadratic.
    halves: Mutex<Option<(JsString, JsString)>>,
    /// What reading parts of those has cost, in units that could have been copied instead.
    spent_on_parts: AtomicUsize,
    /// The string that this one is a stretch of, and where it starts. Without this, `s = s.slice(1)` is quadratic.
    whole: Option<(JsString, usize)>,
    digest: OnceLock<Digest>,
    /// The hasher that gave the digest of a long string. One that starts with this string goes on from there.
    hasher: OnceLock<Box<Xxh3>>,
}

/// To fill a `OnceLock` takes two atomic operations, and most strings have their units from the start.
enum Units {
    Given(Box<[u16]>),
    Deferred(OnceLock<Box<[u16]>>),
}

impl Units {
    #[inline(always)]
    fn get(&self) -> Option<&[u16]> {
        match self {
            Units::Given(units) => Some(units),
            Units::Deferred(units) => units.get().map(|it| &**it),
        }
    }
}

/// Stands for a text, so that a table of strings can be searched without making one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Digest(u128);

impl Digest {
    pub fn of(text: &str) -> Self {
        if text.is_ascii() { Self::of_units(text.bytes().map(u16::from)) } else { *JsString::from(text).borrow() }
    }

    fn of_units(units: impl ExactSizeIterator<Item = u16>) -> Self {
        let mut short = [[0; 2]; 32];
        let Some(bytes) = short.get_mut(..units.len()) else {
            return Digest(xxh3_128(units.map(u16::to_le_bytes).collect::<Vec<_>>().as_flattened()));
        };
        bytes.iter_mut().zip(units).for_each(|(bytes, unit)| *bytes = unit.to_le_bytes());
        Digest(xxh3_128(bytes.as_flattened()))
    }
}

impl Hash for Digest {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write(&self.0.to_le_bytes());
    }
}

impl Borrow<Digest> for JsString {
    #[inline]
    fn borrow(&self) -> &Digest {
        self.0.digest.get_or_init(|| {
            if self.length() < Self::KEEPS_HASHER_FROM {
                return Digest::of_units(self.iter().copied());
            }
            Digest(self.0.hasher.get_or_init(|| self.hash_onward()).digest128())
        })
    }
}

impl JsString {
    /// V8's limit, so that a string that doubles throws where it would in an engine.
    pub const MAX_LENGTH: usize = (1 << 29) - 24;
    const COPIED_UP_TO: usize = 64;
    /// Many such strings may share their halves, and to join them all for a state's identity would fill the memory.
    const HASHED_IN_PIECES_FROM: usize = 1 << 20;
    const KEEPS_HASHER_FROM: usize = 1 << 12;
    const DEEPEST_READ: usize = 48;
    const COST_OF_A_PART: usize = 256;

    /// The number of code units. Unlike the slice's `len`, it does not join a deferred concatenation.
    pub fn length(&self) -> usize {
        self.0.length
    }

    pub fn concat(&self, other: &JsString) -> JsString {
        let length = self.length() + other.length();
        if length <= Self::COPIED_UP_TO {
            return [&**self, &**other].concat().into();
        }
        let mut node = Node::new(length, Units::Deferred(OnceLock::new()));
        node.halves = Mutex::new(Some((self.clone(), other.clone())));
        JsString(Arc::new(node))
    }

    /// Whether [`JsString::slice`] shares a part of this length, or at least need seldom copy one.
    pub(crate) fn shares_part(&self, length: usize) -> bool {
        length > Self::COPIED_UP_TO && length >= self.length() / 4
    }

    pub(crate) fn slice(&self, range: Range<usize>) -> JsString {
        // A long part may yet be joined, so only the first is free.
        self.part_of_rope(range.clone(), range.len() / 8).unwrap_or_else(|| self.stretch(range))
    }

    /// Some of its units. Unlike indexing, it does not join a deferred concatenation to read a little of it.
    pub(crate) fn units(&self, range: Range<usize>) -> Cow<'_, [u16]> {
        match self.part_of_rope(range.clone(), range.len()) {
            Some(part) => part.to_vec().into(),
            None => self[range].into(),
        }
    }

    /// A long one shares the units, unless that would keep many more alive than it has.
    fn stretch(&self, range: Range<usize>) -> JsString {
        let (whole, offset) = self.0.whole.as_ref().map_or((self, 0), |(whole, offset)| (whole, *offset));
        if !whole.shares_part(range.len()) {
            return self[range].into();
        }
        // A stretch is of a string that has its units.
        let mut node = Node::new(self[range.clone()].len(), Units::Deferred(OnceLock::new()));
        node.whole = Some((whole.clone(), offset + range.start));
        JsString(Arc::new(node))
    }

    /// `None` if it is no rope, or if to join it costs no more than its parts have, with this one's `copying`.
    #[inline]
    fn part_of_rope(&self, range: Range<usize>, copying: usize) -> Option<JsString> {
        if self.0.units.get().is_some() || self.0.whole.is_some() {
            return None;
        }
        let cost = Self::COST_OF_A_PART + 4 * copying;
        if self.0.spent_on_parts.fetch_add(cost, Ordering::Relaxed) + cost >= self.length() {
            return None;
        }
        self.part_within(range.clone(), Self::DEEPEST_READ).or_else(|| {
            self.carry();
            self.part_within(range, Self::DEEPEST_READ)
        })
    }

    fn part_within(&self, Range { start, end }: Range<usize>, depth: usize) -> Option<JsString> {
        if end - start == self.length() {
            return Some(self.clone());
        }
        let Some((left, right)) = self.0.halves().clone() else { return Some(self.stretch(start..end)) };
        let (middle, depth) = (left.length(), depth.checked_sub(1)?);
        match () {
            _ if end <= middle => left.part_within(start..end, depth),
            _ if start >= middle => right.part_within(start - middle..end - middle, depth),
            _ => Some(left.part_within(start..middle, depth)?.concat(&right.part_within(0..end - middle, depth)?)),
        }
    }

    /// Goes down the left halves until one `is_enough` or is no rope. Returns that, and what was appended to it, in order.
    fn left_edge(&self, is_enough: impl Fn(&JsString) -> bool) -> (JsString, Vec<JsString>) {
        let (mut first, mut appended) = (self.clone(), Vec::new());
        while !is_enough(&first)
            && let Some((left, right)) = { first.0.halves().clone() }
        {
            appended.push(right);
            first = left;
        }
        appended.reverse();
        (first, appended)
    }

    fn has_hasher(&self) -> bool {
        self.0.hasher.get().is_some()
    }

    fn hash_onward(&self) -> Box<Xxh3> {
        let (first, appended) = self.left_edge(Self::has_hasher);
        let (mut hasher, first) =
            first.0.hasher.get().cloned().map_or_else(|| (Box::default(), Some(first.clone())), |it| (it, None));
        let mut bytes = Vec::new();
        let mut update = |units: &[u16]| {
            for chunk in units.chunks(4096) {
                bytes.clear();
                bytes.extend(chunk.iter().flat_map(|unit| unit.to_le_bytes()));
                hasher.update(&bytes);
            }
        };
        for part in first.into_iter().chain(appended) {
            if part.length() < Self::HASHED_IN_PIECES_FROM { update(&part) } else { part.for_each_piece(&mut update) }
        }
        hasher
    }

    /// Makes the rope shallow, by joining the short pieces at its end.
    fn carry(&self) {
        let (first, pieces) = self.left_edge(|_| false);
        // The strings along that edge are about to be out of reach, and with them their hashers.
        if self.left_edge(Self::has_hasher).0.has_hasher() {
            self.digest();
        }
        let mut groups: Vec<(usize, Vec<JsString>)> = Vec::new();
        for piece in [first].into_iter().chain(pieces) {
            let (mut length, mut group) = (piece.length(), vec![piece]);
            while let Some((before, mut earlier)) = groups.pop_if(|(before, _)| *before <= 2 * length) {
                earlier.append(&mut group);
                (length, group) = (before + length, earlier);
            }
            groups.push((length, group));
        }
        let mut joined = groups.into_iter().map(|(length, group)| match &group[..] {
            [only] if only.0.halves().is_none() => only.clone(),
            _ => {
                let mut units = Vec::with_capacity(length);
                group.iter().for_each(|piece| piece.for_each_piece(|it| units.extend_from_slice(it)));
                JsString::from(units)
            }
        });
        let Some(last) = joined.next_back() else { return };
        let halves = (joined.reduce(|left, right| left.concat(&right)).unwrap_or_else(|| "".into()), last);
        let old = self.0.halves().as_mut().map(|old| std::mem::replace(old, halves));
        drop(old);
    }

    /// The array index that this string spells canonically, if any.
    pub(crate) fn as_index(&self) -> Option<u32> {
        if !(1..=10).contains(&self.length()) || (self.length() > 1 && self[0] == u16::from(b'0')) {
            return None;
        }
        let digit = |unit: u16| char::from_u32(unit.into())?.to_digit(10);
        let index = self.iter().try_fold(0u64, |sum, &unit| Some(sum * 10 + u64::from(digit(unit)?)))?;
        u32::try_from(index).ok().filter(|&index| index != u32::MAX)
    }

    pub(crate) fn digest(&self) -> u128 {
        Borrow::<Digest>::borrow(self).0
    }

    /// The bytes that hashing it would have to read now.
    pub(crate) fn undigested_bytes(&self) -> usize {
        if self.0.digest.get().is_some() { 0 } else { 2 * self.length() }
    }

    /// One holder's share of the bytes that this string takes. Each match of a pattern holds the whole text.
    pub(crate) fn weight(&self) -> usize {
        let bytes = match &self.0.whole {
            Some((whole, _)) => whole.weight(),
            None => self.0.units.get().map_or(0, |units| 2 * units.len()),
        };
        size_of::<Node>() + if self.length() <= Self::COPIED_UP_TO { bytes } else { bytes / Arc::strong_count(&self.0) }
    }

    fn for_each_piece(&self, mut visit: impl FnMut(&[u16])) {
        let mut pending = vec![self.clone()];
        while let Some(part) = pending.pop() {
            let halves = part.0.halves().clone();
            match halves {
                Some((left, right)) => pending.extend([right, left]),
                None => visit(&part),
            }
        }
    }

    #[inline(never)]
    fn deferred<'a>(&'a self, units: &'a OnceLock<Box<[u16]>>) -> &'a [u16] {
        if let Some(units) = units.get() {
            return units;
        }
        if let Some((whole, start)) = &self.0.whole {
            return &whole[*start..*start + self.length()];
        }
        let units = units.get_or_init(|| self.join());
        let joined = self.0.halves().take();
        drop(joined);
        units
    }

    fn join(&self) -> Box<[u16]> {
        let mut units = Vec::with_capacity(self.length());
        self.for_each_piece(|piece| units.extend_from_slice(piece));
        units.into()
    }
}

impl Node {
    fn new(length: usize, units: Units) -> Self {
        let (halves, spent_on_parts, whole, digest, hasher) = Default::default();
        Node { length, units, halves, spent_on_parts, whole, digest, hasher }
    }

    fn halves(&self) -> std::sync::MutexGuard<'_, Option<(JsString, JsString)>> {
        self.halves.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }
}

impl Drop for Node {
    /// A million appends make a tree a million deep, which the derived drop would recurse into.
    fn drop(&mut self) {
        let Ok(Some((left, right))) = self.halves.get_mut().map(Option::take) else { return };
        let mut pending = vec![left, right];
        while let Some(part) = pending.pop() {
            if let Some((left, right)) = Arc::into_inner(part.0).and_then(|node| node.halves().take()) {
                pending.extend([left, right]);
            }
        }
    }
}

impl Deref for JsString {
    type Target = [u16];

    #[inline]
    fn deref(&self) -> &[u16] {
        match &self.0.units {
            Units::Given(units) => units,
            Units::Deferred(units) => self.deferred(units),
        }
    }
}

impl From<Vec<u16>> for JsString {
    fn from(units: Vec<u16>) -> Self {
        JsString(Arc::new(Node::new(units.len(), Units::Given(units.into()))))
    }
}

impl From<&[u16]> for JsString {
    fn from(units: &[u16]) -> Self {
        units.to_vec().into()
    }
}

impl From<&str> for JsString {
    fn from(text: &str) -> Self {
        let units: Vec<u16> =
            if text.is_ascii() { text.bytes().map(u16::from).collect() } else { text.encode_utf16().collect() };
        units.into()
    }
}

impl From<String> for JsString {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl PartialEq for JsString {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || (self.length() == other.length() && **self == **other)
    }
}

impl Eq for JsString {}

impl PartialEq<&str> for JsString {
    fn eq(&self, other: &&str) -> bool {
        self.iter().copied().eq(other.encode_utf16())
    }
}

impl Hash for JsString {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Digest(self.digest()).hash(state);
    }
}

/// A lone surrogate is shown as U+FFFD.
impl fmt::Display for JsString {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&String::from_utf16_lossy(self))
    }
}

impl fmt::Debug for JsString {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_string().fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Appends, prepends and cuts, at random from a fixed seed, and reads a part after each.
    #[test]
    fn a_rope_reads_as_its_units_do() {
        let mut seed = 7;
        let mut below = |count: usize| {
            seed = seed * 48271 % 2_147_483_647;
            seed % count
        };
        let (mut rope, mut plain) = (JsString::from(""), Vec::new());
        for step in 0..6000 {
            let added = vec![step as u16; below(30)];
            let (kept, length) = (plain.len().saturating_sub(below(5)), plain.len() + added.len());
            (rope, plain) = match below(50) {
                0 => (JsString::from(&added[..]).concat(&rope), [added, plain].concat()),
                1 => (rope.slice(0..kept), plain[..kept].to_vec()),
                _ => (rope.concat(&added[..].into()), [plain, added].concat()),
            };
            let start = [0, below(length + 1), length.saturating_sub(9)][below(3)].min(plain.len());
            let range = start..plain.len().min(start + below(100));
            assert_eq!(*rope.units(range.clone()), plain[range]);
            if below(40) == 0 {
                assert_eq!(rope.digest(), Digest::of_units(plain.iter().copied()).0);
            }
        }
        assert!(rope.0.units.get().is_none(), "it was never joined");
        assert_eq!(*rope, plain[..]);
    }
}
