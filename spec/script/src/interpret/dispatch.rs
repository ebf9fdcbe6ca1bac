//! The general loop, which can run any instruction. It takes over wherever the fast path stops.

use super::call::Arguments;
use super::creation;
use super::quickened::Quickened;
use super::stack::Frame;
use crate::bytecode::{CodeId, Op, Reg, Test, Unary};
use crate::{Abrupt, Attributes, Descriptor, JsResult, Key, Ref, Value, Vm};

/// A register that the compiler knows to hold an object or a variable.
pub(super) fn address(value: Value) -> Ref {
    value.as_object().expect("the compiler put an address in this register")
}

macro_rules! registers {
    ($name:ident, $vm:ident, $base:ident) => {
        macro_rules! $name {
            ($register:expr) => {
                $vm.stack.registers[$base + usize::from($register)]
            };
        }
    };
}

impl Vm {
    /// Runs until the frame at `floor` returns or suspends, or until something is thrown.
    pub(super) fn execute(&mut self, floor: usize) -> JsResult {
        'frames: loop {
            if self.may_take_fast_path()
                && self.is_at_quick_instruction()
                && let Some(result) = self.run_fast_path(floor)
            {
                return Ok(result);
            }
            let Frame { code, base, .. } = *self.stack.top();
            registers!(r, self, base);

            let result = loop {
                let op = self.code(code).ops[self.stack.pc as usize];
                self.stack.pc += 1;
                if self.log.is_some() {
                    self.log_access(op, base);
                }
                let is_unknown = |register: Reg| matches!(r!(register), Value::Abstract(..) | Value::Symbolic(_));
                let tests_unknown = match op {
                    Op::Compare { left, right, .. } => is_unknown(left) || is_unknown(right),
                    Op::JumpIf { src, .. } | Op::Unary { operator: Unary::Not, src, .. } => is_unknown(src),
                    _ => false,
                };
                if tests_unknown && self.join_branches()? {
                    continue 'frames;
                }
                match op {
                    Op::Constant { dst, index } => r!(dst) = self.code(code).constants[index as usize],
                    Op::Move { dst, src } => r!(dst) = r!(src),
                    Op::Load { dst, variable } => r!(dst) = self.load(self.locate(variable, base))?,
                    Op::Store { variable, src } => self.store(self.locate(variable, base), r!(src))?,
                    Op::GetGlobal { dst, key } => r!(dst) = self.get_global(key)?,
                    Op::Unary { operator, dst, src } => r!(dst) = self.unary(operator, r!(src))?,
                    Op::Arithmetic { operator, dst, left, right } => {
                        r!(dst) = match (r!(left), r!(right)) {
                            (left, right) if self.heap.drift.is_on => {
                                self.drifting_arithmetic(operator, left, right)?
                            }
                            (Value::Number(left), Value::Number(right)) => operator.apply(left, right).into(),
                            (left, right) => self.arithmetic(operator, left, right)?,
                        }
                    }
                    Op::Compare { operator, dst, left, right } => {
                        r!(dst) = Value::Bool(self.comparison(operator, r!(left), r!(right))?)
                    }
                    Op::Jump { to } => self.stack.pc = to,
                    Op::JumpIf { test, src, to } => {
                        if self.passes(test, r!(src)) {
                            self.stack.pc = to;
                        }
                    }
                    Op::LoopHead {} => self.safe_point()?,
                    Op::GetNamed { dst, object, key } => r!(dst) = self.get_member(r!(object), key)?,
                    Op::SetNamed { object, key, src } => self.set_member(r!(object), key, r!(src))?,
                    Op::GetComputed { dst, object, key }
                        if matches!(r!(key), Value::Symbolic(_) | Value::Abstract(..))
                            && let Some(letter) = self.random_letter(r!(object), r!(key)) =>
                    {
                        r!(dst) = letter
                    }
                    Op::GetComputed { dst, object, key }
                        if matches!(r!(key), Value::Abstract(..)) && self.is_out_of_range(r!(object), r!(key)) =>
                    {
                        r!(dst) = Value::Undefined
                    }
                    Op::GetComputed { dst, object, key } => {
                        r!(dst) =
                            self.member_key(r!(object), r!(key)).and_then(|key| self.get_member(r!(object), key))?;
                    }
                    Op::SetComputed { object, key, src } => {
                        self.member_key(r!(object), r!(key))
                            .and_then(|key| self.set_member(r!(object), key, r!(src)))?;
                    }
                    Op::Call { dst, operands }
                    | Op::Construct { dst, operands }
                    | Op::CallWithList { dst, operands }
                    | Op::ConstructWithList { dst, operands } => {
                        let values = self.stack.run(base, operands);
                        let head = [values[0], values[1]];
                        let arguments = match op {
                            Op::Call { .. } | Op::Construct { .. } => Arguments::from_slice(&values[2..]),
                            _ => self.list_from_array_like(values[2])?.into(),
                        };
                        let is_new = matches!(op, Op::Construct { .. } | Op::ConstructWithList { .. });
                        if self.begin_call(head, &arguments, is_new, dst)? {
                            continue 'frames;
                        }
                    }
                    Op::InitializeFields { dst, this, constructor } => {
                        if let Some(initializer) = self.closure(address(r!(constructor))).fields
                            && self.begin_call([initializer.into(), r!(this)], &[], false, dst)?
                        {
                            continue 'frames;
                        }
                    }
                    Op::Return { src } => {
                        let frame = self.stack.top();
                        break if frame.new_target.is_some() && !r!(src).is_object() { frame.this } else { r!(src) };
                    }
                    Op::Await { src, result, .. } => break self.suspend_for(r!(src)).map(|()| r!(result))?,
                    Op::StartGenerator {} => break self.start_generator()?,
                    Op::Yield { dst, resumption, src } => match self.yield_value(r!(src))? {
                        Some((how, value)) => (r!(dst), r!(resumption)) = (value, (how as u32).into()),
                        None => break r!(src),
                    },
                    _ => self.execute_rare(&op, code, base)?,
                }
                if self.may_take_fast_path() && self.is_at_quick_instruction() {
                    continue 'frames;
                }
            };

            let finished = self.stack.pop();
            if self.stack.frames.len() == floor {
                return Ok(result);
            }
            let caller = self.stack.top().base;
            self.stack.registers[caller + usize::from(finished.result)] = result;
        }
    }

    /// To take the fast path costs more than a return does here.
    #[inline(always)]
    fn is_at_quick_instruction(&self) -> bool {
        let next = &self.code(self.stack.top().code).quickened[self.stack.pc as usize];
        !matches!(next, Quickened::General | Quickened::Return { .. } | Quickened::ReturnUndefined)
    }

    #[inline]
    fn passes(&self, test: Test, value: Value) -> bool {
        test.of_identity(&value).unwrap_or_else(|| self.to_boolean(value) == (test == Test::Truthy))
    }

    #[inline(never)]
    fn execute_rare(&mut self, op: &Op, code: CodeId, base: usize) -> JsResult<()> {
        registers!(r, self, base);
        let private = |name: Value| match name {
            Value::Symbol(name) => Key::Private(name),
            _ => unreachable!("the compiler put a private name in this register"),
        };
        match *op {
            Op::Implicit { dst, which } => r!(dst) = self.implicit(which)?,
            Op::NewVariable { dst, value } => r!(dst) = self.new_variable(r!(value)).into(),
            Op::Initialize { variable, src } => self.set_variable(self.locate(variable, base), r!(src)),
            Op::BindThis { variable, src } => self.bind_this(self.locate(variable, base), r!(src))?,
            Op::DeclareGlobal { key, is_deletable } => self.declare_global(key, None, is_deletable)?,
            Op::DeclareGlobalFunction { key, src, is_deletable } => {
                self.declare_global(key, Some(r!(src)), is_deletable)?
            }
            Op::DirectEval { dst, function, scope } => r!(dst) = self.direct_eval(r!(function), r!(scope)),
            Op::ProbeGlobal { dst, key } => r!(dst) = self.find_global(key)?.unwrap_or_default(),
            Op::Process { dst, stand_in } => {
                let key = self.key("process");
                r!(dst) = if self.assume_environment() { stand_in.into() } else { self.get_global(key)? };
            }
            Op::SetGlobal { key, src } => self.set_global(key, r!(src))?,

            Op::Throw { src } => {
                self.stack.thrown_at = self.site();
                return Err(Abrupt::Throw(r!(src)));
            }
            Op::Rethrow { src } => return Err(Abrupt::Throw(r!(src))),
            Op::Fail { kind, message } => {
                return Err(self.throw(kind, self.describe(self.code(code).constants[message as usize])));
            }
            Op::Refuse { feature } => {
                return Err(self.unsupported(self.describe(self.code(code).constants[feature as usize])));
            }

            Op::Probe { dst, object, key } => r!(dst) = self.probe_member(r!(object), r!(key))?,
            Op::GetMethod { dst, object, key } => r!(dst) = self.get_method(r!(object), key)?.unwrap_or_default(),
            Op::Delete { dst, object, key } => r!(dst) = self.delete_member(r!(object), r!(key))?.into(),
            Op::PrototypeOf { dst, object } => {
                r!(dst) = self.get_prototype_of(address(r!(object)))?.map_or(Value::Null, Value::Object)
            }
            Op::GetSuper { dst, base: home, key, this } => r!(dst) = self.get_super(r!(home), r!(key), r!(this))?,
            Op::SetSuper { base: home, key, this, src } => self.set_super(r!(home), r!(key), r!(this), r!(src))?,
            Op::NewPrivateName { dst, description } => {
                r!(dst) = Value::Symbol(self.new_symbol(Some(self.text(description).clone())))
            }
            Op::GetPrivate { dst, object, name } => r!(dst) = self.get_private(r!(object), private(r!(name)))?,
            Op::SetPrivate { object, name, src } => self.set_private(r!(object), private(r!(name)), r!(src))?,
            Op::HasPrivate { dst, object, name } => r!(dst) = self.has_private(r!(object), private(r!(name)))?.into(),
            Op::DefinePrivate { member, object, name, src } => {
                self.define_private(member, address(r!(object)), private(r!(name)), r!(src))?
            }

            Op::NewObject { dst, .. } => r!(dst) = self.new_object().into(),
            Op::NewArray { dst, .. } => r!(dst) = self.new_array(Vec::new()).into(),
            Op::ObjectLiteral { dst, shape, values } => {
                let (shape, values) =
                    (&self.realm.codes[code.0 as usize].shapes[shape as usize], self.stack.run(base, values));
                r!(dst) = creation::object_literal(&mut &mut self.heap, shape, values).into();
            }
            Op::ArrayLiteral { dst, values } => {
                r!(dst) = creation::array_literal(&mut &mut self.heap, self.stack.run(base, values)).into()
            }
            Op::NewRegExp { dst, source, flags } => {
                let (source, flags) = (self.to_string(r!(source))?, self.to_string(r!(flags))?);
                r!(dst) = self.regexp_create(source, flags)?.into();
            }
            Op::Push { array, src } => self.append(address(r!(array)), &[r!(src)]),
            Op::Spread { array, src } => self.spread(address(r!(array)), r!(src))?,
            Op::Tail { dst, array, start } => {
                let tail = self.list_from_array_like(r!(array))?.into_iter().skip(start.into()).collect();
                r!(dst) = self.new_array(tail).into();
            }
            Op::Define { member, enumerable, object, key, src } => {
                self.define_member(member, enumerable, address(r!(object)), r!(key), r!(src))?
            }
            Op::DefineNamed { object, key, src } => {
                self.define_property_or_throw(address(r!(object)), key, Descriptor::data(r!(src), Attributes::PLAIN))?
            }
            Op::SetPrototype { object, src } => {
                if r!(src).is_object() || r!(src) == Value::Null {
                    self.set_prototype_of(address(r!(object)), r!(src).as_object())?;
                }
            }
            Op::CopyProperties { object, src, excluded } => {
                let excluded = self
                    .stack
                    .run(base, excluded)
                    .to_vec()
                    .into_iter()
                    .map(|key| self.to_key(key))
                    .collect::<JsResult<Vec<Key>>>()?;
                self.copy_data_properties(address(r!(object)), r!(src), &excluded)?;
            }
            Op::RequireObjectCoercible { src, property } => self.require_destructurable(r!(src), property)?,

            Op::Closure { dst, code } => {
                let captures = self.code(code).captures.iter().map(|&variable| self.locate(variable, base)).collect();
                r!(dst) = self.new_closure(code, captures).into();
            }
            Op::NameFunction { function, key } => self.name_function(address(r!(function)), r!(key), "")?,
            Op::SetHome { function, home } => {
                let (function, home) = (address(r!(function)), r!(home).as_object());
                self.closure_mut(function).home = home;
            }
            Op::NewClass { prototype, constructor, heritage } => {
                r!(prototype) = self.new_class(address(r!(constructor)), r!(heritage))?.into()
            }
            Op::SetFields { constructor, initializer } => {
                let (constructor, initializer) = (address(r!(constructor)), r!(initializer).as_object());
                self.closure_mut(constructor).fields = initializer;
            }
            Op::DerivedResult { dst, src, this } => r!(dst) = self.derived_result(r!(src), self.locate(this, base))?,
            Op::NewArguments { dst, list, is_mapped } => r!(dst) = self.new_arguments(r!(list), is_mapped)?,
            Op::MapArgument { arguments, index, variable } => {
                self.map_argument(address(r!(arguments)), index, self.locate(variable, base))
            }

            Op::GetIterator { iterator, next, src, is_async } => {
                let record = self.begin_iteration(r!(src), is_async)?;
                (r!(iterator), r!(next)) = (record.iterator, record.next);
            }
            Op::IteratorStep { dst, iterator, next } => {
                let record = crate::IteratorRecord { iterator: std::mem::take(&mut r!(iterator)), next: r!(next) };
                let value = if record.iterator.is_undefined() { None } else { self.iterator_step_value(record)? };
                (r!(dst), r!(iterator)) = value.map(|value| (value, record.iterator)).unwrap_or_default();
            }
            Op::IteratorClose { iterator } => self.iterator_close(r!(iterator), Ok(()))?,
            Op::RequireIteratorResult { src } => _ = self.iterator_result(r!(src))?,
            Op::NewIteratorResult { dst, src } => r!(dst) = self.new_iterator_result(r!(src), false),
            Op::Enumerate { dst, src } => r!(dst) = self.enumerate(r!(src))?.into(),
            Op::NextKey { dst, enumerator } => r!(dst) = self.next_key(address(r!(enumerator)))?,

            Op::GetDisposer { dst, src, is_async } => r!(dst) = self.get_disposer(r!(src), is_async)?,
            Op::Suppress { dst, error, suppressed } => r!(dst) = self.suppress(r!(error), r!(suppressed)),

            Op::NewPromise { dst } => r!(dst) = self.new_promise().into(),
            Op::Settle { promise, src, rejects: false } => self.resolve_promise(address(r!(promise)), r!(src))?,
            Op::Settle { promise, src, rejects: true } => self.reject_promise(address(r!(promise)), r!(src)),
            Op::FinishAsyncGenerator { src, rejects } => {
                let coroutine = self.stack.top().coroutine.expect("it has started");
                self.finish_async_generator(coroutine, if rejects { Err(r!(src)) } else { Ok(r!(src)) })?;
            }
            Op::Import { dst, specifier, wants_json } => {
                r!(dst) = self.import(self.code(code).source, r!(specifier), wants_json)?.into()
            }
            _ => unreachable!("the main loop runs {op:?}"),
        }
        Ok(())
    }
}
