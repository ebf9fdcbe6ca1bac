//! A pattern as instructions for the backtracking matcher. oxc parses it.
//!
//! <https://tc39.es/ecma262/#sec-compilepattern>

use std::ops::Range;

use oxc_regular_expression::ast::{
    Alternative, BoundaryAssertionKind, Disjunction, LookAroundAssertionKind, Modifier, Pattern, Quantifier, Term,
};
use oxc_span::{GetSpan, Span};
use rustc_hash::FxHashMap;

use super::Rejection;
use super::class::Class;

/// A test of one character.
#[derive(Clone, Copy, Debug)]
pub(super) enum One {
    Exactly(u32),
    Any,
    AnyInLine,
    /// An index into [`Program::classes`].
    Among(usize),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Times {
    pub min: u32,
    pub max: u32,
}

#[derive(Debug)]
pub(super) enum Op {
    One(One),
    /// A greedy repetition of one character, which needs only one choice point.
    Run(One, Times),
    /// A class of the `v` flag that holds strings.
    Strings(usize),
    /// Goes on, and else from the target.
    Fork(usize),
    Jump(usize),
    /// Writes the position to a register.
    Mark(usize),
    Unset(Range<usize>),
    /// Sets the register that counts a loop's rounds to 0. The one after it marks where a round began.
    Enter(usize),
    Loop {
        counter: usize,
        times: Times,
        is_greedy: bool,
        exit: usize,
    },
    Again {
        counter: usize,
        min: u32,
        head: usize,
    },
    /// Its body follows, and ends with `Accept`.
    Look {
        is_behind: bool,
        is_negative: bool,
        next: usize,
    },
    Edge {
        is_end: bool,
        of_line: bool,
    },
    WordEdge {
        word: usize,
        is_negative: bool,
    },
    /// `pairs` holds each two characters that are the same but for case.
    Reference {
        target: Target,
        pairs: Option<usize>,
    },
    Accept,
}

#[derive(Debug)]
pub(super) enum Target {
    Group(usize),
    Name(String),
}

#[derive(Debug, Default)]
pub(super) struct Program {
    pub ops: Vec<Op>,
    pub classes: Vec<Class>,
    /// Each named group with its number, in order. Alternatives may share a name.
    pub names: Vec<(String, usize)>,
    /// Group `n` has the registers `2n` and `2n + 1`, and the whole match is group 0. Those of loops come after them.
    pub groups: usize,
    pub registers: usize,
    pub is_unicode: bool,
    /// Every way through it begins with `^`, so only one position need be tried.
    pub is_anchored: bool,
}

fn is_anchored(ops: &[Op]) -> bool {
    let mut pending = vec![0];
    let mut is_seen = vec![false; ops.len()];
    while let Some(pc) = pending.pop() {
        match ops[pc] {
            _ if std::mem::replace(&mut is_seen[pc], true) => {}
            Op::Edge { is_end: false, of_line: false } => {}
            Op::Fork(other) => pending.extend([pc + 1, other]),
            Op::Jump(target) => pending.push(target),
            Op::Mark(_) | Op::Unset(_) => pending.push(pc + 1),
            _ => return false,
        }
    }
    true
}

struct Compiler<'a> {
    program: Program,
    source: &'a str,
    /// `u`, `v` or nothing.
    mode: &'a str,
    modifiers: Modifier,
    is_backward: bool,
    /// Where each group opens, in order.
    group_starts: Vec<u32>,
    known: FxHashMap<(String, String), usize>,
}

type Built<T = ()> = Result<T, Rejection>;

pub(super) fn compile(pattern: &Pattern, source: &str, flags: &str) -> Built<Program> {
    let mode = ["u", "v"].into_iter().find(|mode| flags.contains(mode)).unwrap_or_default();
    let modifiers = [('i', Modifier::I), ('m', Modifier::M), ('s', Modifier::S)];
    let modifiers = modifiers.into_iter().filter(|&(flag, _)| flags.contains(flag)).map(|(_, it)| it).collect();
    let mut program = Program { is_unicode: !mode.is_empty(), ..Program::default() };
    let mut group_starts = Vec::new();
    terms(&pattern.body).for_each(|term| number_groups(term, &mut group_starts, &mut program.names));
    program.groups = group_starts.len() + 1;
    program.registers = 2 * program.groups;
    let known = FxHashMap::default();
    let mut compiler = Compiler { program, source, mode, modifiers, is_backward: false, group_starts, known };
    compiler.disjunction(&pattern.body)?;
    compiler.emit(Op::Accept);
    Ok(Program { is_anchored: is_anchored(&compiler.program.ops), ..compiler.program })
}

fn terms<'a>(body: &'a Disjunction<'a>) -> impl Iterator<Item = &'a Term<'a>> {
    body.body.iter().flat_map(|alternative| &alternative.body)
}

fn number_groups(term: &Term, starts: &mut Vec<u32>, names: &mut Vec<(String, usize)>) {
    let body = match term {
        Term::Quantifier(it) => return number_groups(&it.body, starts, names),
        Term::LookAroundAssertion(it) => &it.body,
        Term::IgnoreGroup(it) => &it.body,
        Term::CapturingGroup(it) => {
            starts.push(it.span.start);
            names.extend(it.name.map(|name| (unescaped(&name), starts.len())));
            &it.body
        }
        _ => return,
    };
    terms(body).for_each(|term| number_groups(term, starts, names));
}

/// What a group's name says. Its only escapes are `\uXXXX` and `\u{X…}`, which the parser has checked.
fn unescaped(name: &str) -> String {
    let mut pieces = name.split("\\u");
    let mut units: Vec<u16> = pieces.next().unwrap_or_default().encode_utf16().collect();
    for piece in pieces {
        let braced = piece.strip_prefix('{').and_then(|rest| rest.split_once('}'));
        let (digits, rest) = braced.or(piece.split_at_checked(4)).unwrap_or_default();
        crate::builtins::textual::units::push_code_point(&mut units, u32::from_str_radix(digits, 16).unwrap_or(0));
        units.extend(rest.encode_utf16());
    }
    String::from_utf16_lossy(&units)
}

impl Compiler<'_> {
    fn emit(&mut self, op: Op) -> usize {
        self.program.ops.push(op);
        self.program.ops.len() - 1
    }

    /// Makes the instruction at `index` lead to the one that will be emitted next.
    fn land(&mut self, index: usize) {
        let here = self.program.ops.len();
        if let Op::Fork(to) | Op::Jump(to) | Op::Loop { exit: to, .. } | Op::Look { next: to, .. } =
            &mut self.program.ops[index]
        {
            *to = here;
        }
    }

    fn class(&mut self, text: &str) -> Built<usize> {
        let flags = format!("{}{}", self.mode, if self.modifiers.contains(Modifier::I) { "i" } else { "" });
        let key = (text.to_owned(), flags);
        if !self.known.contains_key(&key) {
            self.program.classes.push(Class::new(text, &key.1)?);
            self.known.insert(key.clone(), self.program.classes.len() - 1);
        }
        Ok(self.known[&key])
    }

    fn class_at(&mut self, span: Span) -> Built<usize> {
        self.class(span.source_text(self.source))
    }

    fn disjunction(&mut self, disjunction: &Disjunction) -> Built {
        let Some((last, others)) = disjunction.body.split_last() else { return Ok(()) };
        let mut jumps = Vec::new();
        for alternative in others {
            let fork = self.emit(Op::Fork(0));
            self.alternative(alternative)?;
            jumps.push(self.emit(Op::Jump(0)));
            self.land(fork);
        }
        self.alternative(last)?;
        jumps.into_iter().for_each(|jump| self.land(jump));
        Ok(())
    }

    fn alternative(&mut self, Alternative { body, .. }: &Alternative) -> Built {
        match self.is_backward {
            false => body.iter().try_for_each(|term| self.term(term)),
            true => body.iter().rev().try_for_each(|term| self.term(term)),
        }
    }

    fn term(&mut self, term: &Term) -> Built {
        let ignores_case = self.modifiers.contains(Modifier::I);
        let op = match term {
            Term::Character(it) if ignores_case => {
                let code = it.value;
                let escape = if self.mode.is_empty() { format!("\\u{code:04X}") } else { format!("\\u{{{code:X}}}") };
                Op::One(One::Among(self.class(&escape)?))
            }
            Term::Character(it) => Op::One(One::Exactly(it.value)),
            Term::Dot(_) => Op::One(if self.modifiers.contains(Modifier::S) { One::Any } else { One::AnyInLine }),
            Term::CharacterClass(it) if it.strings => Op::Strings(self.class_at(it.span)?),
            Term::UnicodePropertyEscape(it) if it.strings => Op::Strings(self.class_at(it.span)?),
            Term::CharacterClass(it) => Op::One(One::Among(self.class_at(it.span)?)),
            Term::UnicodePropertyEscape(it) => Op::One(One::Among(self.class_at(it.span)?)),
            Term::CharacterClassEscape(it) => Op::One(One::Among(self.class_at(it.span)?)),
            Term::BoundaryAssertion(it) => match it.kind {
                kind @ (BoundaryAssertionKind::Start | BoundaryAssertionKind::End) => Op::Edge {
                    is_end: kind == BoundaryAssertionKind::End,
                    of_line: self.modifiers.contains(Modifier::M),
                },
                kind => Op::WordEdge { word: self.class("\\w")?, is_negative: kind != BoundaryAssertionKind::Boundary },
            },
            // The parser counts `(?i:` as a group, and so may take an octal escape for a reference.
            Term::IndexedReference(it) if it.index as usize >= self.program.groups => {
                return Err(Rejection::TooComplex);
            }
            Term::IndexedReference(it) => self.reference(Target::Group(it.index as usize))?,
            Term::NamedReference(it) => self.reference(Target::Name(unescaped(&it.name)))?,
            Term::Quantifier(it) => return self.quantifier(it),
            Term::CapturingGroup(it) => {
                let first = self.first_register_from(it.span.start);
                self.emit(Op::Mark(first + usize::from(self.is_backward)));
                self.disjunction(&it.body)?;
                Op::Mark(first + usize::from(!self.is_backward))
            }
            Term::IgnoreGroup(it) => {
                let outer = self.modifiers;
                self.modifiers =
                    it.modifiers.as_ref().map_or(outer, |change| (outer | change.enabling) - change.disabling);
                self.disjunction(&it.body)?;
                self.modifiers = outer;
                return Ok(());
            }
            Term::LookAroundAssertion(it) => {
                use LookAroundAssertionKind::{Lookbehind, NegativeLookahead, NegativeLookbehind};
                let is_behind = matches!(it.kind, Lookbehind | NegativeLookbehind);
                let is_negative = matches!(it.kind, NegativeLookahead | NegativeLookbehind);
                let look = self.emit(Op::Look { is_behind, is_negative, next: 0 });
                let outer = std::mem::replace(&mut self.is_backward, is_behind);
                self.disjunction(&it.body)?;
                self.is_backward = outer;
                self.emit(Op::Accept);
                self.land(look);
                return Ok(());
            }
        };
        self.emit(op);
        Ok(())
    }

    fn reference(&mut self, target: Target) -> Built<Op> {
        let pairs = if self.modifiers.contains(Modifier::I) { Some(self.class("([^])\\1")?) } else { None };
        Ok(Op::Reference { target, pairs })
    }

    /// Of the first group that opens at this offset or later.
    fn first_register_from(&self, offset: u32) -> usize {
        2 * (1 + self.group_starts.partition_point(|&start| start < offset))
    }

    /// RepeatMatcher.
    fn quantifier(&mut self, Quantifier { span, min, max, greedy, body }: &Quantifier) -> Built {
        let clamp = |count: u64| u32::try_from(count).unwrap_or(u32::MAX);
        let (times, counter) = (Times { min: clamp(*min), max: max.map_or(u32::MAX, clamp) }, self.program.registers);
        self.program.registers += 2;
        let start = self.emit(Op::Enter(counter));
        let head = self.emit(Op::Loop { counter, times, is_greedy: *greedy, exit: 0 });
        self.emit(Op::Mark(counter + 1));
        let inside =
            self.emit(Op::Unset(self.first_register_from(body.span().start)..self.first_register_from(span.end)));
        self.term(body)?;
        if let (true, &[Op::One(one)]) = (greedy, &self.program.ops[inside + 1..]) {
            self.program.ops.truncate(start);
            self.program.registers = counter;
            self.emit(Op::Run(one, times));
        } else {
            self.emit(Op::Again { counter, min: times.min, head });
            self.land(head);
        }
        Ok(())
    }
}
