//! Joining the two sides of a branch on the time, where it makes no difference which is taken.
//!
//! Libraries measure themselves: a development build of React compares readings of the clock hundreds of times in a turn,
//! mostly to decide whether to note another. To fork at each would have no end. So both sides are run here, on the side and
//! without effect, until they come to one instruction with the same registers and the same writes. Numbers may differ: they
//! are joined to a vague one, and if the program ever needs that, the search starts again with exact times. This is the state
//! merging of symbolic execution (Kuznetsov, Kinder, Bucur and Candea, *Efficient State Merging in Symbolic Execution*, 2012).
//!
//! The way that is furthest behind always goes first, so none runs past a place where it could have met another. Only
//! instructions that touch variables and properties, and calls of plain functions, are known here. At any other the
//! attempt is given up.

use std::sync::Arc;

use super::dispatch::address;
use crate::bytecode::{Code, Comparison, Implicit, Label, Op, Reg, Test, Unary, Variable};
use crate::heap::Cell;
use crate::object::{Content, Kind};
use crate::operations::Arithmetic;
use crate::realm::{intrinsics, names};
use crate::symbolic::{Answer, is_vague_time};
use crate::{JsResult, Key, Origin, Ref, Value, Vm};

const MOST_WAYS: usize = 16;
const MOST_STEPS: u32 = 200_000;
const DEEPEST_CALL: u32 = 1000;

/// A variable, or a property of an object.
type Place = (Ref, Option<Key>);

#[derive(Clone)]
struct Way {
    pc: Label,
    registers: Vec<Value>,
    /// The heap has none of these yet.
    writes: Vec<(Place, Value)>,
    work: u64,
}

struct Function {
    code: Arc<Code>,
    closure: Ref,
    this: Value,
}

struct Joiner<'vm> {
    vm: &'vm mut Vm,
    /// Of the first reading that has left a question open.
    origin: Option<Origin>,
    steps: u32,
    depth: u32,
}

/// The two values that an instruction compares. A test of truth is one with zero.
fn tested_by(op: Op, registers: &[Value]) -> Option<[Value; 2]> {
    let r = |register: Reg| registers[usize::from(register)];
    match op {
        Op::Compare { left, right, .. } => Some([r(left), r(right)]),
        Op::JumpIf { src, test: Test::Truthy | Test::Falsy, .. } | Op::Unary { operator: Unary::Not, src, .. } => {
            Some([r(src), 0.into()])
        }
        _ => None,
    }
}

impl Vm {
    /// Call it in place of an instruction that tests a time. Says whether the frame has got past that.
    #[cold]
    pub(super) fn join_branches(&mut self) -> JsResult<bool> {
        let top = self.stack.top();
        let op = self.code(top.code).ops[self.stack.pc as usize - 1];
        let Some(tested) = tested_by(op, &self.stack.registers[top.base..]).filter(|_| self.is_in_package()) else {
            return Ok(false);
        };
        let tie = match (op, tested) {
            _ if tested.into_iter().any(is_vague_time) => None,
            (Op::Compare { operator, .. }, _)
                if !matches!(operator, Comparison::StrictEqual | Comparison::StrictNotEqual) =>
            {
                return Ok(false);
            }
            (_, [time, zero] | [zero, time])
                if zero == 0.into()
                    && let Some(apart) = self.unless_tied(time) =>
            {
                Some((time, apart))
            }
            _ => return Ok(false),
        };
        let (code, base) = (Arc::clone(&self.realm.codes[top.code.0 as usize]), top.base);
        let registers = self.stack.registers[base..][..code.registers.into()].to_vec();
        let (function, first) = (
            Function { code, closure: top.closure, this: top.this },
            Way { pc: self.stack.pc - 1, registers, writes: Vec::new(), work: 0 },
        );
        let mut joiner = Joiner { vm: self, origin: None, steps: 0, depth: 0 };
        let starts = match tie {
            Some((time, apart @ Value::Abstract(origin, _))) => {
                joiner.origin = Some(origin);
                [0.into(), apart].map(|value| first.with(time, value)).into()
            }
            _ => vec![first.clone()],
        };
        let ways = joiner.run(&function, starts, |ways| ways.len() == 1);
        let ways = ways.filter(|ways| ways.len() == 1).or_else(|| joiner.guess(&function, first, tested));
        let Some(way) = ways.and_then(|mut ways| ways.pop()) else { return Ok(false) };

        self.stack.registers[base..][..way.registers.len()].copy_from_slice(&way.registers);
        self.stack.pc = way.pc;
        for ((cell, key), value) in way.writes {
            match key {
                None => self.set_variable(cell, value),
                Some(key) => self.set_member(cell.into(), key, value)?,
            }
        }
        self.spend(way.work).map(|()| true)
    }
}

impl Way {
    fn with(&self, old: Value, new: Value) -> Way {
        let registers = self.registers.iter().map(|&value| if value == old { new } else { value }).collect();
        Way { registers, ..self.clone() }
    }

    fn set(&mut self, register: Reg, value: Value) {
        self.registers[usize::from(register)] = value;
    }

    fn written(&self, place: Place) -> Option<Value> {
        self.writes.iter().find(|(other, _)| *other == place).map(|&(_, value)| value)
    }

    fn write(&mut self, place: Place, value: Value) {
        self.writes.retain(|(other, _)| *other != place);
        self.writes.push((place, value));
    }
}

impl Function {
    /// The register of the result, if the way has come to its end.
    fn result(&self, way: &Way) -> Option<Reg> {
        if let Op::Return { src } = self.code.ops[way.pc as usize] { Some(src) } else { None }
    }
}

impl Joiner<'_> {
    /// Takes steps until the ways `are_enough`, or have all come to their ends.
    fn run(&mut self, function: &Function, mut ways: Vec<Way>, are_enough: fn(&[Way]) -> bool) -> Option<Vec<Way>> {
        loop {
            let going = (0..ways.len()).filter(|&index| function.result(&ways[index]).is_none());
            let Some(last) = going.min_by_key(|&index| ways[index].pc) else { return Some(ways) };
            self.steps += 1;
            let way = ways.swap_remove(last);
            for way in self.step(function, way)? {
                match (0..ways.len()).find_map(|index| Some((index, self.joined(function, &ways[index], &way)?))) {
                    Some((index, joined)) => ways[index] = joined,
                    None => ways.push(way),
                }
            }
            if are_enough(&ways) {
                return Some(ways);
            } else if ways.len() > MOST_WAYS || self.steps > MOST_STEPS {
                return None;
            }
        }
    }

    /// The ways after the first instruction, if all that it asks is whether some time has passed at all.
    fn guess(&mut self, function: &Function, first: Way, [left, right]: [Value; 2]) -> Option<Vec<Way>> {
        self.vm.guess_duration(left, right).then_some(())?;
        let ways = self.step(function, first);
        self.vm.end_guess();
        ways
    }

    fn joined(&mut self, function: &Function, one: &Way, other: &Way) -> Option<Way> {
        let value = |way: &Way, register: Reg| way.registers[usize::from(register)];
        let pairs: Vec<(Reg, Reg)> = match function.result(one).zip(function.result(other)) {
            Some(results) => vec![results],
            None if one.pc == other.pc => self.vm.live_before(&function.code, one.pc).map(|it| (it, it)).collect(),
            None => return None,
        };
        let join = |(own, others): (Reg, Reg)| Some((own, self.join(value(one, own), value(other, others))?));
        let registers = pairs.into_iter().map(join).collect::<Option<Vec<_>>>()?;
        let mut joined = Way { work: one.work.max(other.work), ..one.clone() };
        registers.into_iter().for_each(|(register, value)| joined.set(register, value));
        for &(place, _) in one.writes.iter().chain(&other.writes) {
            joined.write(place, self.join(self.read(one, place)?, self.read(other, place)?)?);
        }
        Some(joined)
    }

    fn join(&self, one: Value, other: Value) -> Option<Value> {
        match (one, other) {
            (Value::Number(a), Value::Number(b)) if a.is_same(b) => Some(one),
            (Value::Number(_) | Value::Abstract(..), _) => self.vm.join_numbers(one, other, self.origin?),
            (Value::Symbolic(_), _) if one != other => self.vm.join_numbers(one, other, self.origin?),
            _ => (one == other).then_some(one),
        }
    }

    /// `None` if it has no value, or is more than data.
    fn read(&self, way: &Way, place @ (cell, key): Place) -> Option<Value> {
        way.written(place).or_else(|| match (self.vm.heap.read(cell), key) {
            (Cell::Variable(value), None) => Some(*value).filter(|it| !matches!(it, Value::Empty)),
            (Cell::Object(object), Some(key)) => match (&object.kind, key) {
                (Kind::Array(array), Key::Index(index)) => {
                    array.elements.get(index as usize).copied().filter(|it| !matches!(it, Value::Empty))
                }
                (Kind::Array(array), names::LENGTH) => Some(array.length.into()),
                _ if let Content::Data(value) = object.properties.get(key)?.content => Some(value),
                _ => None,
            },
            _ => None,
        })
    }

    fn plain(&self, object: Ref) -> Option<&crate::object::Object> {
        let Cell::Object(object) = self.vm.heap.read(object) else { return None };
        matches!(object.kind, Kind::Ordinary | Kind::Array(_) | Kind::Closure(_) | Kind::Native(_)).then_some(object)
    }

    fn get(&mut self, mut way: Way, receiver: Value, key: Key, dst: Reg) -> Option<Vec<Way>> {
        let mut holder = receiver.as_object()?;
        let value = loop {
            let object = self.plain(holder)?;
            if let Some(value) = self.read(&way, (holder, Some(key))) {
                break value;
            } else if let Some(property) = object.properties.get(key) {
                let Content::Accessor { get: Some(getter), .. } = property.content else { return None };
                return self.call(way, &[getter.into(), receiver], dst);
            } else if object.has_gaps && self.vm.is_lacking(holder, key) {
                return None;
            }
            let Some(next) = object.prototype else { break Value::Undefined };
            holder = next;
        };
        way.set(dst, value);
        Some(vec![way])
    }

    fn locate(&self, function: &Function, way: &Way, variable: Variable) -> Option<Place> {
        let cell = match variable {
            Variable::Local(register) => address(way.registers[usize::from(register)]),
            Variable::Captured(index) => self.vm.closure(function.closure).captures.get(index)?,
            Variable::Static(cell) => cell,
            Variable::Imported(cell) => self.vm.variable(cell).as_object()?,
        };
        Some((cell, None))
    }

    /// Whether to look at it can neither run the program's code, nor fork the run.
    fn is_simple(&self, value: Value) -> bool {
        match value {
            Value::String(_) => self.vm.vague_text(value).is_none(),
            Value::Undefined | Value::Null | Value::Bool(_) | Value::Number(_) => true,
            _ => false,
        }
    }

    /// Each answer that is possible.
    fn compare(&mut self, operator: Comparison, left: Value, right: Value) -> Option<Vec<bool>> {
        use Comparison::*;
        let is_identity = |it| matches!(it, Value::Object(_) | Value::Symbol(_) | Value::Undefined | Value::Null);
        let is_safe = match operator {
            In | InstanceOf => false,
            _ if self.is_simple(left) && self.is_simple(right) => true,
            StrictEqual | StrictNotEqual => is_identity(left) || is_identity(right),
            Equal | NotEqual => left.is_nullish() || right.is_nullish(),
            _ => false,
        };
        if is_safe {
            return self.vm.comparison(operator, left, right).ok().map(|answer| vec![answer]);
        }
        Some(match self.vm.compare_times(operator, left, right)? {
            Answer::Known(answer) => vec![answer],
            Answer::Open(origin) => {
                self.origin.get_or_insert(origin);
                vec![false, true]
            }
        })
    }

    fn truth(&mut self, value: Value) -> Option<Vec<bool>> {
        match value {
            Value::Abstract(..) => self.compare(Comparison::StrictNotEqual, value, 0.into()),
            Value::Object(_) | Value::Symbol(_) | Value::Id(_) => Some(vec![true]),
            _ => self.is_simple(value).then(|| vec![self.vm.to_boolean(value)]),
        }
    }

    fn compute(&mut self, operator: Arithmetic, left: Value, right: Value) -> Option<Value> {
        let is_number = |it| is_vague_time(it) || matches!(it, Value::Number(_) | Value::Symbolic(_));
        let is_vague = [left, right].into_iter().any(is_vague_time) && is_number(left) && is_number(right);
        (is_vague || self.is_simple(left) && self.is_simple(right))
            .then(|| self.vm.arithmetic(operator, left, right).ok())?
    }

    fn step(&mut self, function: &Function, mut way: Way) -> Option<Vec<Way>> {
        let op = function.code.ops[way.pc as usize];
        way.pc += 1;
        let r = |register: Reg| way.registers[usize::from(register)];
        let each = |way: Way, answers: Vec<bool>, act: &dyn Fn(&mut Way, bool)| {
            let mut ways = vec![way; answers.len()];
            ways.iter_mut().zip(answers).for_each(|(way, answer)| act(way, answer));
            Some(ways)
        };
        match op {
            Op::Constant { dst, index } => way.set(dst, function.code.constants[index as usize]),
            Op::Move { dst, src } => way.set(dst, r(src)),
            Op::Implicit { dst, which: Implicit::This } if function.this.is_object() || function.code.is_strict => {
                way.set(dst, function.this)
            }
            Op::Load { dst, variable } => way.set(dst, self.read(&way, self.locate(function, &way, variable)?)?),
            Op::Store { variable, src } => {
                let place = self.locate(function, &way, variable)?;
                self.read(&way, place)?;
                way.write(place, r(src))
            }
            Op::GetGlobal { dst, key } if self.vm.lexical(key).is_none() => {
                way.set(dst, self.read(&way, (intrinsics::GLOBAL, Some(key)))?)
            }
            Op::GetNamed { dst, object, key } => {
                let object = r(object);
                return self.get(way, object, key, dst);
            }
            Op::GetComputed { dst, object, key } | Op::Probe { dst, object, key } if self.is_simple(r(key)) => {
                let (object, key) = (r(object), self.vm.to_key(r(key)).ok()?);
                return self.get(way, object, key, dst);
            }
            Op::SetNamed { object, key, src } => {
                let place = (r(object).as_object()?, Some(key));
                self.plain(place.0)?.properties.get(key).filter(|it| it.attributes.writable)?;
                way.write(place, r(src))
            }
            Op::Unary { operator: Unary::Not, dst, src } => {
                let answers = self.truth(r(src))?;
                return each(way, answers, &|way, is_true| way.set(dst, (!is_true).into()));
            }
            Op::Unary { operator, dst, src }
                if operator == Unary::TypeOf || self.is_simple(r(src)) || is_vague_time(r(src)) =>
            {
                way.set(dst, self.vm.unary(operator, r(src)).ok()?)
            }
            Op::Arithmetic { operator, dst, left, right } => way.set(dst, self.compute(operator, r(left), r(right))?),
            Op::Compare { operator, dst, left, right } => {
                let answers = self.compare(operator, r(left), r(right))?;
                return each(way, answers, &|way, answer| way.set(dst, answer.into()));
            }
            Op::Jump { to } => way.pc = to,
            Op::JumpIf { test, src, to } => {
                let (answers, wanted) = match test.of_identity(&r(src)) {
                    Some(passes) => (vec![passes], true),
                    None => (self.truth(r(src))?, test == Test::Truthy),
                };
                return each(way, answers, &|way, answer| way.pc = if answer == wanted { to } else { way.pc });
            }
            Op::LoopHead {} => way.work += 1,
            Op::Call { dst, operands } => {
                let values = way.registers[usize::from(operands.first)..][..operands.count.into()].to_vec();
                return self.call(way, &values, dst);
            }
            _ => return None,
        }
        Some(vec![way])
    }

    /// `values` are the function, its `this` and its arguments.
    fn call(&mut self, mut caller: Way, values: &[Value], dst: Reg) -> Option<Vec<Way>> {
        let (closure, this) = (values[0].as_object()?, values[1]);
        let Kind::Closure(callee) = &self.plain(closure)?.kind else { return None };
        let code = Arc::clone(&self.vm.realm.codes[callee.code.0 as usize]);
        if code.wants_list || code.kind.is_class() || self.depth == DEEPEST_CALL {
            return None;
        }
        let mut registers: Vec<_> = values[2..].iter().copied().take(code.parameters.into()).collect();
        registers.resize(code.registers.into(), Value::Undefined);
        let first = Way { pc: 0, registers, writes: std::mem::take(&mut caller.writes), work: caller.work + 1 };
        let function = Function { code, closure, this };
        self.depth += 1;
        let ends = self.run(&function, vec![first], |_| false);
        self.depth -= 1;
        let resume = |end: Way| {
            let result = end.registers[usize::from(function.result(&end)?)];
            let mut way = Way { writes: end.writes, work: end.work, ..caller.clone() };
            way.set(dst, result);
            Some(way)
        };
        ends?.into_iter().map(resume).collect()
    }
}
