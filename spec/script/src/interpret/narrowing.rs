//! Narrows a [touch](crate::Touches) from a whole cell to what an instruction really depends on: one property, or only that
//! a number is added to. So `results[i] = row` and `done++` commute with their like.
//!
//! The general loop shows each instruction before it runs. One that might call or throw is not narrowed.

use xxhash_rust::xxh3::xxh3_64;

use crate::bytecode::{Code, CodeId, Label, Op, Reg, Unary, Use};
use crate::heap::{Cell, CellTouch, Mode};
use crate::object::{Content, Kind, Object};
use crate::operations::Arithmetic;
use crate::realm::intrinsics::GLOBAL;
use crate::realm::names;
use crate::{Key, Ref, Value, Vm};

/// Sums of whole numbers below this are exact in any order, for as many turns as a run can have.
const SMALL: f64 = (1_u64 << 31) as f64;
/// A register that may be read after more instructions than these counts as live.
const MOST_LOOKAHEAD: usize = 100;

/// A variable, or a data property.
#[derive(Clone, Copy)]
struct Place {
    cell: Ref,
    key: Option<u64>,
    value: Option<Value>,
    /// To write it makes its array longer.
    extends: bool,
}

enum Transfer {
    Into(Reg),
    From(Reg),
}

/// A number that has been read into a register. So far it may be that it is only added to and put back.
pub(super) struct Sum {
    place: Place,
    register: Reg,
    has_added: bool,
    /// The frame's depth, its code, and the instruction that must be next.
    next: (usize, CodeId, Label),
}

fn is_small(value: Value) -> bool {
    value.as_plain_number().is_some_and(|number| number.abs() < SMALL && number.fract() == 0.0)
}

/// Whether it reads the register, and whether it writes it.
fn uses(mut op: Op, register: Reg) -> (bool, bool) {
    let mut found = (false, false);
    op.uses(|used| match used {
        Use::Read(other) => found.0 |= other == register,
        Use::Write(other) => found.1 |= other == register,
        Use::Jump(_) => {}
    });
    found
}

/// Whether nothing from this instruction on reads what the register has now.
fn is_dead(code: &Code, from: Label, register: Reg) -> bool {
    let (mut seen, mut next) = (vec![from], 0);
    while let Some(&at) = seen.get(next).filter(|_| next < MOST_LOOKAHEAD) {
        next += 1;
        let Some(mut op) = code.ops.get(at as usize).copied() else { continue };
        let (reads, writes) = uses(op, register);
        if reads {
            return false;
        }
        let mut onwards = Vec::from_iter(code.handler(at).filter(|it| it.exception != register).map(|it| it.target));
        if !writes {
            let ends = matches!(op, Op::Jump { .. } | Op::Return { .. } | Op::Throw { .. } | Op::Rethrow { .. });
            onwards.extend((!ends).then_some(at + 1));
            op.uses(|used| onwards.extend(if let Use::Jump(target) = used { Some(*target) } else { None }));
        }
        onwards.retain(|label| !seen.contains(label));
        seen.append(&mut onwards);
    }
    next == seen.len()
}

impl Vm {
    /// Call it just before the top frame runs `op`.
    pub(super) fn narrow_touch(&mut self, op: Op, base: usize) {
        self.heap.touches().into_iter().for_each(|touches| touches.narrowed = None);
        let here = (self.stack.depth(), self.stack.top().code, self.stack.pc - 1);
        let (next, transfer) = ((here.0, here.1, here.2 + 1), self.transfer(op, base));

        let mut sum = self.log.as_mut().and_then(|log| log.sum.take());
        if let Some(Sum { place, register, has_added, next: expected }) = sum {
            if let Some((target, Transfer::From(source))) = transfer
                && (expected, source, target.cell, target.key) == (here, register, place.cell, place.key)
                && has_added
                && is_dead(self.code(here.1), next.2, register)
            {
                return self.narrow(place, Some(Mode::Add));
            }
            let adds = self.adds_to(op, base, register);
            let only_fetches =
                matches!(op, Op::Constant { .. } | Op::Move { .. }) || matches!(transfer, Some((_, Transfer::Into(_))));
            sum = (expected == here && (adds || only_fetches && uses(op, register) == (false, false))).then_some(Sum {
                place,
                register,
                has_added: has_added || adds,
                next,
            });
            if sum.is_none() {
                self.note(place, Mode::Read);
            }
        }
        match transfer {
            Some((place, Transfer::Into(register))) if sum.is_none() && place.value.is_some_and(is_small) => {
                sum = Some(Sum { place, register, has_added: false, next });
                self.narrow(place, None);
            }
            Some((place, Transfer::Into(_))) => self.narrow(place, Some(Mode::Read)),
            Some((place, Transfer::From(_))) => self.narrow(place, Some(Mode::Write)),
            None => {}
        }
        self.log.iter_mut().zip(sum).for_each(|(log, sum)| log.sum = Some(sum));
    }

    /// What may have been the start of a sum was a plain read.
    pub(crate) fn abandon_sum(&mut self) {
        self.log.as_mut().and_then(|log| log.sum.take()).into_iter().for_each(|sum| self.note(sum.place, Mode::Read));
    }

    fn note(&mut self, Place { cell, key, .. }: Place, mode: Mode) {
        self.heap.touch(CellTouch { cell, key, mode });
    }

    fn narrow(&mut self, place: Place, mode: Option<Mode>) {
        mode.into_iter().for_each(|mode| self.note(place, mode));
        if place.extends {
            // The greater of two lengths is the same in either order.
            self.note(Place { key: Some(self.number_of_key(names::LENGTH)), ..place }, Mode::Add);
        }
        self.heap.touches().into_iter().for_each(|touches| touches.narrowed = Some(place.cell));
    }

    fn adds_to(&self, op: Op, base: usize, register: Reg) -> bool {
        match op {
            Op::Unary { operator: Unary::Increment | Unary::Decrement, dst, src } => [dst, src] == [register; 2],
            Op::Arithmetic { operator: Arithmetic::Add | Arithmetic::Subtract, dst, left, right } => {
                [dst, left] == [register; 2]
                    && right != register
                    && is_small(self.stack.registers[base + usize::from(right)])
            }
            _ => false,
        }
    }

    /// `None` unless all that `op` does is to move a value between a register and one place.
    fn transfer(&mut self, op: Op, base: usize) -> Option<(Place, Transfer)> {
        let r = |vm: &Vm, register: Reg| vm.stack.registers[base + usize::from(register)];
        let computed = |vm: &mut Vm, register| match r(vm, register) {
            key @ Value::Number(_) => vm.to_key(key).ok(),
            key @ Value::String(text) if !matches!(vm.heap.glance(text), Cell::AbstractString(_)) => {
                vm.to_key(key).ok()
            }
            _ => None,
        };
        let private = |name| if let Value::Symbol(name) = name { Some(Key::Private(name)) } else { None };
        let (object, key, transfer) = match op {
            Op::Load { dst, variable } => return self.variable_place(self.locate(variable, base), Transfer::Into(dst)),
            Op::Store { variable, src } => {
                return self.variable_place(self.locate(variable, base), Transfer::From(src));
            }
            Op::GetGlobal { dst, key } if self.lexical(key).is_none() => (GLOBAL.into(), key, Transfer::Into(dst)),
            Op::SetGlobal { key, src } if self.lexical(key).is_none() => (GLOBAL.into(), key, Transfer::From(src)),
            Op::GetNamed { dst, object, key } => (r(self, object), key, Transfer::Into(dst)),
            Op::SetNamed { object, key, src } => (r(self, object), key, Transfer::From(src)),
            Op::GetComputed { dst, object, key } => (r(self, object), computed(self, key)?, Transfer::Into(dst)),
            Op::SetComputed { object, key, src } => (r(self, object), computed(self, key)?, Transfer::From(src)),
            Op::GetPrivate { dst, object, name } => (r(self, object), private(r(self, name))?, Transfer::Into(dst)),
            Op::SetPrivate { object, name, src } => (r(self, object), private(r(self, name))?, Transfer::From(src)),
            _ => return None,
        };
        Some((self.member_place(object.as_object()?, key, matches!(transfer, Transfer::From(_)))?, transfer))
    }

    fn variable_place(&self, cell: Ref, transfer: Transfer) -> Option<(Place, Transfer)> {
        let &Cell::Variable(value) = self.heap.glance(cell) else { return None };
        (value != Value::Empty).then_some((Place { cell, key: None, value: Some(value), extends: false }, transfer))
    }

    /// One whose internal methods do no more than look at its properties.
    fn plain_object(&self, cell: Ref) -> Option<&Object> {
        let Cell::Object(object) = self.heap.glance(cell) else { return None };
        (matches!(object.kind, Kind::Ordinary | Kind::Array(_) | Kind::Record(..)) && !object.is_legacy)
            .then_some(object)
    }

    fn member_place(&self, cell: Ref, key: Key, writes: bool) -> Option<Place> {
        let object = self.plain_object(cell)?;
        let place = |value, extends| Some(Place { cell, key: Some(self.number_of_key(key)), value, extends });
        let array = if let Kind::Array(array) = &object.kind { Some(array) } else { None };
        match (array, key) {
            (Some(_), names::LENGTH) => return place(None, false).filter(|_| !writes),
            (Some(array), Key::Index(index))
                if let Some(&value) = array.elements.get(index as usize).filter(|value| **value != Value::Empty) =>
            {
                return place(Some(value), false);
            }
            _ => {}
        }
        if let Some(own) = object.properties.get(key) {
            let Content::Data(value) = own.content else { return None };
            return place(Some(value), false).filter(|_| own.attributes.writable || !writes);
        }

        let mut link = object.prototype;
        while let Some(cell) = link {
            let prototype = self.plain_object(cell)?;
            let is_harmless = |it: crate::object::Property| matches!(it.content, Content::Data(_)) && !writes;
            prototype.properties.get(key).is_none_or(is_harmless).then_some(())?;
            link = prototype.prototype;
        }
        match (array, key) {
            _ if object.has_gaps || matches!(key, Key::Private(_)) => None,
            _ if !writes => place(None, false),
            // Any other new property has a place in the order of the keys.
            (Some(array), Key::Index(index)) if object.extensible && array.length_is_writable => {
                place(None, index >= array.length)
            }
            _ => None,
        }
    }

    /// It is the same in all states. Two keys with one number only seem to conflict.
    fn number_of_key(&self, key: Key) -> u64 {
        match key {
            Key::Index(index) => index.into(),
            Key::Name(name) => 1 << 32 | u64::from(name.0),
            Key::Symbol(symbol) | Key::Private(symbol) => match self.heap.glance(symbol) {
                Cell::Symbol(it) => {
                    xxh3_64(it.description.iter().map(ToString::to_string).collect::<String>().as_bytes())
                }
                _ => unreachable!("not a symbol"),
            },
        }
    }
}
