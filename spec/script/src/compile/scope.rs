//! Bindings: where each one lives, and how it is read and written.

use rustc_hash::FxHashMap;

use super::{Compiler, Emitted};
use crate::bytecode::{Op, Reg, Variable};
use crate::{ErrorKind, Key, Value};

pub(super) type Scope = FxHashMap<String, Binding>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Place {
    /// No closure sees it, so the code is written in the order that it runs, and the compiler knows if it is set.
    Register {
        register: Reg,
        is_initialized: bool,
    },
    Cell(Variable),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mutability {
    Var,
    Let,
    Const,
    /// A function expression's own name, which sloppy code may assign to without effect.
    OwnName,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Binding {
    pub place: Place,
    pub mutability: Mutability,
    pub link: Option<Link>,
}

/// How a binding is tied to a property, in a [lowered](super::lower) module or a namespace. Such a one has a cell.
#[derive(Clone, Copy, Debug)]
pub(super) enum Link {
    /// The cell holds an object, and the binding is this member of it.
    Member(Key),
    /// What is stored in it is also stored in this export.
    Exported(Key),
}

impl Compiler<'_, '_> {
    pub(super) fn scoped<T>(&mut self, body: impl FnOnce(&mut Self) -> Emitted<T>) -> Emitted<T> {
        self.unit.scopes.push(Scope::default());
        let result = self.with_temporaries(body);
        self.unit.scopes.pop();
        result
    }

    pub(super) fn innermost(&mut self) -> &mut Scope {
        self.unit.scopes.last_mut().expect("a scope is open")
    }

    /// Adds an uninitialised binding to the innermost scope, unless it is there already.
    pub(super) fn declare(&mut self, name: &str, mutability: Mutability, needs_cell: bool) {
        if self.innermost().contains_key(name) {
            return;
        }
        let register = self.register();
        let place = if needs_cell || self.unit.usage.is_captured(name) {
            self.load_constant(register, Value::Empty);
            self.emit(Op::NewVariable { dst: register, value: register });
            Place::Cell(Variable::Local(register))
        } else {
            Place::Register { register, is_initialized: false }
        };
        self.innermost().insert(name.to_owned(), Binding { place, mutability, link: None });
    }

    pub(super) fn declare_linked(&mut self, name: &str, mutability: Mutability, link: Option<Link>) {
        self.declare(name, mutability, true);
        self.innermost().entry(name.to_owned()).and_modify(|binding| binding.link = link);
    }

    /// Fills the cell of a binding itself, whatever its link.
    pub(super) fn set_holder(&mut self, name: &str, src: Reg) {
        let variable = self.cell_of(name);
        self.emit(Op::Initialize { variable, src });
    }

    /// Emits `write`, unless the binding is a member, and sets the property that it is linked to.
    fn write_linked(&mut self, link: Option<Link>, (variable, src): (Variable, Reg), write: Op) {
        let (object, key) = match link {
            None => return self.emit(write),
            Some(Link::Member(key)) => (self.produce(|dst| Op::Load { dst, variable }), key),
            Some(Link::Exported(key)) => {
                self.emit(write);
                (self.loaded(super::lower::EXPORTS), key)
            }
        };
        self.emit(Op::SetNamed { object, key, src });
    }

    /// `None` is a global. A binding of an outer function is captured by each function on the way.
    pub(super) fn resolve(&mut self, name: &str) -> Option<Binding> {
        let units: Vec<_> = self.outer.iter_mut().chain([&mut self.unit]).collect();
        let find = |scopes: &[Scope]| scopes.iter().rev().find_map(|scope| scope.get(name).copied());
        let (owner, mut binding) =
            units.iter().enumerate().rev().find_map(|(depth, unit)| Some((depth, find(&unit.scopes)?)))?;
        for unit in units.into_iter().skip(owner + 1) {
            if let Place::Cell(variable @ (Variable::Local(_) | Variable::Captured(_))) = binding.place {
                let captures = &mut unit.code.captures;
                let index = captures.iter().position(|&known| known == variable).unwrap_or(captures.len());
                captures.extend((index == captures.len()).then_some(variable));
                binding.place = Place::Cell(Variable::Captured(index as u16));
            }
        }
        Some(binding)
    }

    /// The cell of a binding that is known to have one.
    pub(super) fn cell_of(&mut self, name: &str) -> Variable {
        match self.resolve(name) {
            Some(Binding { place: Place::Cell(variable), .. }) => variable,
            _ => unreachable!("`{name}` was declared with a cell"),
        }
    }

    /// The cell of a binding whose value never changes. An import's may.
    pub(super) fn constant_cell(&mut self, name: &str) -> Option<Variable> {
        match self.resolve(name).filter(|_| !self.may_be_hidden(name))? {
            Binding { place: Place::Cell(Variable::Imported(_)), .. } => None,
            Binding { place: Place::Cell(variable), mutability: Mutability::Const, link: None } => Some(variable),
            _ => None,
        }
    }

    pub(super) fn load(&mut self, name: &str, dst: Reg) {
        let binding = self.resolve(name);
        match binding.map(|binding| binding.place) {
            Some(Place::Register { register, is_initialized: true }) => self.copy(dst, register),
            Some(Place::Register { .. }) => {
                self.fail(ErrorKind::Reference, &format!("Cannot access '{name}' before initialization"))
            }
            Some(Place::Cell(variable)) => self.emit(Op::Load { dst, variable }),
            None if name == "undefined" => self.load_constant(dst, Value::Undefined),
            None => {
                let key = self.key(name);
                self.emit(Op::GetGlobal { dst, key });
            }
        }
        if let Some(Link::Member(key)) = binding.and_then(|binding| binding.link) {
            self.emit(Op::GetNamed { dst, object: dst, key });
        }
    }

    pub(super) fn loaded(&mut self, name: &str) -> Reg {
        let dst = self.register();
        self.load(name, dst);
        dst
    }

    pub(super) fn store(&mut self, name: &str, src: Reg) {
        let Some(Binding { place, mutability, link }) = self.resolve(name) else {
            let key = self.key(name);
            return self.emit(Op::SetGlobal { key, src });
        };
        match (place, mutability) {
            (_, Mutability::OwnName) if !self.unit.code.is_strict => {}
            (Place::Register { is_initialized: false, .. }, _) | (_, Mutability::Const | Mutability::OwnName) => {
                self.loaded(name);
                self.fail(ErrorKind::Type, "Assignment to constant variable.");
            }
            (Place::Register { register, .. }, _) => self.copy(register, src),
            (Place::Cell(variable), _) => self.write_linked(link, (variable, src), Op::Store { variable, src }),
        }
    }

    pub(super) fn initialize(&mut self, name: &str, src: Reg) {
        let binding = self.unit.scopes.iter_mut().rev().find_map(|scope| scope.get_mut(name));
        let link = binding.as_ref().and_then(|binding| binding.link);
        match binding.map(|binding| &mut binding.place) {
            Some(Place::Register { register, is_initialized }) => {
                let register = *register;
                *is_initialized = true;
                self.copy(register, src);
            }
            Some(&mut Place::Cell(variable)) => {
                self.write_linked(link, (variable, src), Op::Initialize { variable, src })
            }
            None => self.store(name, src),
        }
    }

    /// Declares a binding and gives it the value that `op` produces.
    pub(super) fn define(&mut self, name: &str, mutability: Mutability, needs_cell: bool, op: impl FnOnce(Reg) -> Op) {
        self.declare(name, mutability, needs_cell);
        let value = self.produce(op);
        self.initialize(name, value);
        self.release(value);
    }

    /// CreatePerIterationEnvironment.
    pub(super) fn renew_cells(&mut self) {
        let mut cells: Vec<Reg> = self
            .innermost()
            .values()
            .filter_map(|binding| match (binding.place, binding.mutability) {
                (Place::Cell(Variable::Local(register)), Mutability::Let) => Some(register),
                _ => None,
            })
            .collect();
        cells.sort_unstable();
        for dst in cells {
            self.emit(Op::Load { dst, variable: Variable::Local(dst) });
            self.emit(Op::NewVariable { dst, value: dst });
        }
    }
}
