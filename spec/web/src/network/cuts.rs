//! Where the network may cut a body into chunks.
//!
//! Every way to cut it would give a program that keeps its chunks 2ⁿ states. A parser goes wrong at one cut, or at a
//! chunk that both starts and ends inside a record. So a run either cuts one body once, at any byte, or cuts any of its
//! bodies at the *landmarks* of their lines and characters, and perhaps a second time.

use std::collections::BTreeSet;

use loopcheck_host::{Topic, host_of};
use loopcheck_script::Vm;

/// A choice has no more alternatives.
const SHORT: usize = u8::MAX as usize;
/// So many lines at each end of a body have landmarks.
const OUTER_LINES: usize = 8;
/// Each cut of a body that is longer than this costs much, so only its first line has any.
const HUGE: usize = 16 * 1024;

const ASSUMPTION: &str = "A body from the network comes in at most three chunks, cut inside a line, around a line's \
    end or inside a character. Or else one body, of up to 255 bytes, is cut once at any byte.";

/// How the run has cut its bodies so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) enum SoFar {
    #[default]
    Nowhere,
    AtLandmarks,
    Elsewhere,
}

/// The length of a body's first chunk, and whether the rest may be cut again.
pub(super) fn first(vm: &mut Vm, bytes: &[u8], may_be_whole: bool) -> (usize, bool) {
    vm.assume(ASSUMPTION);
    cut(vm, bytes, may_be_whole, bytes.len() <= SHORT)
}

/// The same for a read of a body that is streamed. Each of its many reads would multiply the cuts at any byte, so only its
/// opening has those.
pub(super) fn of_streamed(vm: &mut Vm, bytes: &[u8], is_opening: bool) -> (usize, bool) {
    cut(vm, bytes, true, is_opening && bytes.len() <= SHORT)
}

fn cut(vm: &mut Vm, bytes: &[u8], may_be_whole: bool, is_anywhere: bool) -> (usize, bool) {
    let (landmarks, length) = (landmarks(bytes), bytes.len());
    let cuts = match host_of(vm).state::<super::State>().cuts {
        SoFar::Nowhere if is_anywhere => (1..length).collect(),
        SoFar::Nowhere | SoFar::AtLandmarks => landmarks.clone(),
        SoFar::Elsewhere => BTreeSet::from_iter((!may_be_whole).then_some(length / 2)),
    };
    let cut = choose(vm, cuts, length, may_be_whole);
    let so_far = &mut host_of(vm).state::<super::State>().cuts;
    if cut < length && *so_far == SoFar::Nowhere {
        *so_far = if landmarks.contains(&cut) { SoFar::AtLandmarks } else { SoFar::Elsewhere };
    }
    (cut, cut < length && if length > HUGE { landmarks.first() == Some(&cut) } else { landmarks.contains(&cut) })
}

/// The length of the second: all the rest, one byte, or as many as finish the line.
pub(super) fn second(vm: &mut Vm, rest: &[u8]) -> usize {
    choose(vm, line_ends(rest).take(1).chain([1]).collect(), rest.len(), true)
}

fn choose(vm: &mut Vm, mut cuts: BTreeSet<usize>, whole: usize, may_be_whole: bool) -> usize {
    cuts.retain(|&cut| cut < whole);
    let lengths: Vec<usize> = (may_be_whole || cuts.is_empty()).then_some(whole).into_iter().chain(cuts).collect();
    let length = lengths[host_of(vm).choose(lengths.len() as u8)];
    host_of(vm).give(Topic::ChunkLength, length as f64);
    length
}

/// Where each line ends, after its line feed.
fn line_ends(bytes: &[u8]) -> impl DoubleEndedIterator<Item = usize> {
    bytes.iter().enumerate().filter(|&(_, &byte)| byte == b'\n').map(|(index, _)| index + 1)
}

/// The places at which a parser is likeliest to go wrong, if it does anywhere.
pub fn landmarks(bytes: &[u8]) -> BTreeSet<usize> {
    let length = bytes.len();
    let mut cuts = BTreeSet::from([length / 2]);
    let (from_start, from_end) = if length > HUGE { (1, 0) } else { (OUTER_LINES, OUTER_LINES) };
    cuts.extend([1, length - 1].into_iter().filter(|_| length <= HUGE));
    for end in line_ends(bytes).take(from_start).chain(line_ends(bytes).rev().take(from_end)) {
        let start = line_ends(&bytes[..end - 1]).next_back().unwrap_or(0);
        cuts.extend([start.midpoint(end), end - 1, end, end + 1]);
    }
    // The first place of each kind, by the two bytes before it and the one after, finds a blank line or a character
    // wherever it is.
    let (mut is_known, mut kind) = ([false; KINDS], 0);
    for (index, &byte) in bytes.iter().enumerate() {
        kind = (kind * CLASSES + class(byte)) % KINDS;
        if kind != 0 && !is_known[kind] {
            is_known[kind] = true;
            cuts.insert(index);
        }
    }
    cuts.retain(|&cut| 0 < cut && cut < length);
    cuts
}

const CLASSES: usize = 5;
/// With the other landmarks, these still fit in one choice.
const KINDS: usize = CLASSES.pow(3);

/// What a byte is to a decoder and to a splitter of lines.
fn class(byte: u8) -> usize {
    match byte {
        b'\n' => 1,
        b'\r' => 2,
        0x80..0xC0 => 3,
        0xC0.. => 4,
        _ => 0,
    }
}
