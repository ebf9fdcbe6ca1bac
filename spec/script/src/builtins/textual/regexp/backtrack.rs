//! The backtracking matcher. Unlike a library's, it pays for its steps and its memory as it goes, so a pattern that
//! takes exponential time is stopped like any other long turn.
//!
//! <https://tc39.es/ecma262/#sec-pattern-semantics>

use std::ops::Range;

use super::program::{One, Op, Program, Target, Times};
use crate::builtins::textual::units::{code_points, width_at};

const UNSET: u32 = u32::MAX;
const STEPS_BETWEEN_PAYMENTS: u64 = 4096;
/// What it costs to ask a class about a character beyond Latin-1.
const STEPS_TO_ASK: u64 = 16;

/// What has been used since the last payment.
pub(super) struct Cost {
    pub steps: u64,
    /// Not 0 only if the matcher is about to allocate this much.
    pub bytes: usize,
}

/// The range of each group that took part. The first is the whole match.
pub(super) type Groups = Vec<Option<Range<usize>>>;

/// What failure goes back to. A string's length fits into 32 bits.
#[derive(Clone, Copy)]
enum Back {
    Restore {
        register: u32,
        value: u32,
    },
    Resume {
        pc: u32,
        at: u32,
    },
    /// A run gives up one character, and goes on doing so until it is at `least`.
    Shorten {
        pc: u32,
        at: u32,
        least: u32,
    },
}

struct Matcher<'a, Pay> {
    program: &'a Program,
    text: &'a [u16],
    registers: Vec<u32>,
    trail: Vec<Back>,
    is_backward: bool,
    steps: u64,
    pay: Pay,
}

/// The first match from `start` on, or only the one at `start`.
pub(super) fn find<E>(
    program: &Program,
    text: &[u16],
    mut start: usize,
    is_sticky: bool,
    pay: impl FnMut(Cost) -> Result<(), E>,
) -> Result<Option<Groups>, E> {
    let (registers, steps) = (vec![UNSET; program.registers], program.registers as u64);
    let mut matcher = Matcher { program, text, registers, trail: Vec::new(), is_backward: false, steps, pay };
    let is_anchored = is_sticky || program.is_anchored;
    start -= usize::from(matcher.splits_a_pair(start));
    let found = loop {
        if let Some(end) = matcher.run(0, start)? {
            matcher.registers[..2].copy_from_slice(&[start as u32, end as u32]);
            break Some((0..program.groups).map(|number| matcher.group(number)).collect());
        }
        match matcher.next(start, false) {
            Some(next) if !is_anchored => start = next,
            _ => break None,
        }
    };
    matcher.settle(0).map(|()| found)
}

fn ends_line(unit: u16) -> bool {
    matches!(unit, 0x0A | 0x0D | 0x2028 | 0x2029)
}

impl<E, Pay: FnMut(Cost) -> Result<(), E>> Matcher<'_, Pay> {
    fn settle(&mut self, bytes: usize) -> Result<(), E> {
        (self.pay)(Cost { steps: std::mem::take(&mut self.steps), bytes })
    }

    #[inline]
    fn step(&mut self) -> Result<(), E> {
        self.steps += 1;
        if self.steps >= STEPS_BETWEEN_PAYMENTS { self.settle(0) } else { Ok(()) }
    }

    #[inline]
    fn push(&mut self, back: Back) -> Result<(), E> {
        if self.trail.len() == self.trail.capacity() && self.trail.len() > 1000 {
            self.settle(2 * size_of_val(&self.trail[..]))?;
        }
        self.trail.push(back);
        Ok(())
    }

    fn fork(&mut self, pc: usize, at: usize) -> Result<(), E> {
        self.push(Back::Resume { pc: pc as u32, at: at as u32 })
    }

    fn set(&mut self, register: usize, value: u32) -> Result<(), E> {
        self.steps += 1;
        match std::mem::replace(&mut self.registers[register], value) {
            old if old == value => Ok(()),
            old => self.push(Back::Restore { register: register as u32, value: old }),
        }
    }

    fn group(&self, number: usize) -> Option<Range<usize>> {
        let (start, end) = (self.registers[2 * number], self.registers[2 * number + 1]);
        (start != UNSET && end != UNSET).then_some(start as usize..end as usize)
    }

    #[inline]
    fn splits_a_pair(&self, at: usize) -> bool {
        self.program.is_unicode && at > 0 && width_at(self.text, at - 1) == 2
    }

    /// The position `length` code units on.
    #[inline]
    fn moved(&self, at: usize, length: usize, is_backward: bool) -> Option<usize> {
        if is_backward { at.checked_sub(length) } else { Some(at + length).filter(|&to| to <= self.text.len()) }
    }

    /// The position one character on.
    #[inline]
    fn next(&self, at: usize, is_backward: bool) -> Option<usize> {
        let to = self.moved(at, 1, is_backward)?;
        if self.splits_a_pair(to) { self.moved(to, 1, is_backward) } else { Some(to) }
    }

    /// The position `length` code units on, with those units, if they are whole characters.
    fn stretch(&self, at: usize, length: usize) -> Option<(usize, &[u16])> {
        let to = self.moved(at, length, self.is_backward).filter(|&to| !self.splits_a_pair(to))?;
        Some((to, &self.text[at.min(to)..at.max(to)]))
    }

    #[inline]
    fn pass(&mut self, one: One, at: usize, is_backward: bool) -> Option<usize> {
        let to = self.next(at, is_backward)?;
        let units = &self.text[at.min(to)..at.max(to)];
        let fits = match (one, units) {
            (One::Exactly(code), &[unit]) => u32::from(unit) == code,
            (One::Exactly(code), pair) => code_points(pair).eq([code]),
            (One::Any, _) => true,
            (One::AnyInLine, _) => !ends_line(units[0]),
            (One::Among(class), _) => {
                self.steps += if units[0] < 256 { 0 } else { STEPS_TO_ASK };
                self.program.classes[class].holds(units)
            }
        };
        fits.then_some(to)
    }

    fn repeat(&mut self, one: One, Times { min, max }: Times, pc: usize, mut at: usize) -> Result<Option<usize>, E> {
        let (mut count, mut least) = (0, at);
        while count < max
            && let Some(to) = self.pass(one, at, self.is_backward)
        {
            self.step()?;
            (count, at, least) = (count + 1, to, if count < min { to } else { least });
        }
        if count > min {
            self.push(Back::Shorten { pc: pc as u32, at: at as u32, least: least as u32 })?;
        }
        Ok((count >= min).then_some(at))
    }

    /// BackreferenceMatcher. Of the groups that share a name, at most one has taken part.
    fn recall(&mut self, target: &Target, pairs: Option<usize>, at: usize) -> Option<usize> {
        let group = match target {
            Target::Group(number) => self.group(*number),
            Target::Name(name) => self.program.names.iter().filter(|it| it.0 == *name).find_map(|it| self.group(it.1)),
        };
        let earlier = &self.text[group.unwrap_or_default()];
        self.steps += earlier.len() as u64 * if pairs.is_some() { STEPS_TO_ASK } else { 1 };
        let (to, here) = self.stretch(at, earlier.len())?;
        let is_same_but_for_case = |pairs: usize| {
            let mut index = 0;
            while index < here.len() {
                let end = index + if self.program.is_unicode { width_at(here, index) } else { 1 };
                let (left, right) = (&earlier[index..end], &here[index..end]);
                if left != right && !self.program.classes[pairs].holds(&[left, right].concat()) {
                    return false;
                }
                index = end;
            }
            true
        };
        (earlier == here || pairs.is_some_and(is_same_but_for_case)).then_some(to)
    }

    /// A lookaround keeps what it captured, and none of its choices.
    fn look(&mut self, pc: usize, at: usize, is_behind: bool) -> Result<bool, E> {
        let (floor, outer) = (self.trail.len(), std::mem::replace(&mut self.is_backward, is_behind));
        let is_found = self.run(pc, at)?.is_some();
        self.steps += (self.trail.len() - floor) as u64;
        self.trail.extract_if(floor.., |back| !matches!(back, Back::Restore { .. })).for_each(drop);
        self.is_backward = outer;
        Ok(is_found)
    }

    /// Where a match from here ends. If there is none, the registers are as they were.
    fn run(&mut self, mut pc: usize, mut at: usize) -> Result<Option<usize>, E> {
        let (program, floor) = (self.program, self.trail.len());
        loop {
            self.step()?;
            pc += 1;
            let reached = match program.ops[pc - 1] {
                Op::Accept => return Ok(Some(at)),
                Op::One(one) => self.pass(one, at, self.is_backward),
                Op::Run(one, times) => self.repeat(one, times, pc, at)?,
                // Failing then tries the longest first.
                Op::Strings(class) => {
                    for length in 0..=program.classes[class].longest {
                        self.steps += STEPS_TO_ASK;
                        if let Some((to, _)) = self.stretch(at, length).filter(|it| program.classes[class].holds(it.1))
                        {
                            self.fork(pc, to)?;
                        }
                    }
                    None
                }
                Op::Fork(other) => self.fork(other, at).map(|()| Some(at))?,
                Op::Jump(target) => {
                    pc = target;
                    Some(at)
                }
                Op::Mark(register) => self.set(register, at as u32).map(|()| Some(at))?,
                Op::Unset(ref range) => range.clone().try_for_each(|it| self.set(it, UNSET)).map(|()| Some(at))?,
                Op::Enter(counter) => self.set(counter, 0).map(|()| Some(at))?,
                Op::Loop { counter, times, is_greedy, exit } => {
                    match self.registers[counter] {
                        rounds if rounds < times.min => {}
                        rounds if rounds >= times.max => pc = exit,
                        _ if is_greedy => self.fork(exit, at)?,
                        _ => self.fork(std::mem::replace(&mut pc, exit), at)?,
                    }
                    Some(at)
                }
                // Step 2.b of RepeatMatcher: an optional round must not be empty.
                Op::Again { counter, min, head } => {
                    let (rounds, began) = (self.registers[counter], self.registers[counter + 1]);
                    pc = head;
                    self.set(counter, rounds + 1)?;
                    (rounds < min || began as usize != at).then_some(at)
                }
                Op::Look { is_behind, is_negative, next } => {
                    (self.look(std::mem::replace(&mut pc, next), at, is_behind)? != is_negative).then_some(at)
                }
                Op::Edge { is_end, of_line } => {
                    let beyond = if is_end { self.text.get(at) } else { self.text[..at].last() };
                    beyond.is_none_or(|&unit| of_line && ends_line(unit)).then_some(at)
                }
                Op::WordEdge { word, is_negative } => {
                    let [before, after] = [true, false].map(|way| self.pass(One::Among(word), at, way).is_some());
                    ((before != after) != is_negative).then_some(at)
                }
                Op::Reference { ref target, pairs } => self.recall(target, pairs, at),
            };
            match reached.map(|to| (pc, to)).or_else(|| self.go_back(floor)) {
                Some(next) => (pc, at) = next,
                None => return Ok(None),
            }
        }
    }

    /// The latest choice above `floor` that is still open.
    #[inline]
    fn go_back(&mut self, floor: usize) -> Option<(usize, usize)> {
        while self.trail.len() > floor {
            match self.trail.pop()? {
                Back::Restore { register, value } => self.registers[register as usize] = value,
                Back::Resume { pc, at } => return Some((pc as usize, at as usize)),
                Back::Shorten { pc, at, least } => {
                    let at = self.next(at as usize, !self.is_backward)?;
                    if at != least as usize {
                        self.trail.push(Back::Shorten { pc, at: at as u32, least });
                    }
                    return Some((pc as usize, at));
                }
            }
        }
        None
    }
}
