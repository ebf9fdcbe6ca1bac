//! `[[Call]]` and `[[Construct]]`, and the making of closures.

use smallvec::SmallVec;

use super::shortcuts::copy;
use super::stack::Frame;
use crate::bytecode::{Code, CodeId, Implicit, Reg, Role};
use crate::object::{Captures, Closure, Content, Kind, Native, Object, Property};
use crate::realm::{intrinsics, names};
use crate::{Attributes, Call, JsResult, Ref, Site, Value, Vm};

pub(super) type Arguments = SmallVec<[Value; 6]>;

/// More arguments than this overflow V8's stack.
const MAX_ARGUMENTS: usize = 120_000;

impl Vm {
    #[inline]
    pub fn call(&mut self, function: Value, this: Value, arguments: &[Value]) -> JsResult {
        let Value::Object(callee) = function else { return Err(self.not_callable(function)) };
        self.dispatch_call(&Call { callee, this, arguments, new_target: None })
    }

    /// `constructor` must be one.
    pub fn construct(&mut self, constructor: Ref, arguments: &[Value], new_target: Ref) -> JsResult<Ref> {
        let call = Call { callee: constructor, this: Value::Undefined, arguments, new_target: Some(new_target) };
        self.dispatch_call(&call).and_then(|instance| self.to_object(instance))
    }

    #[inline(never)]
    pub(super) fn dispatch_call(&mut self, call: &Call) -> JsResult {
        if call.arguments.len() > MAX_ARGUMENTS {
            return Err(self.range_error("Maximum call stack size exceeded"));
        }
        self.spend(1)?;
        self.nested(|vm| match vm.object(call.callee).kind {
            Kind::Native(Native { behaviour, .. }) => {
                let result = behaviour(vm, call);
                vm.show_onlooker();
                result
            }
            Kind::Closure(Closure { code, .. }) => {
                vm.call_quickly(code, call).unwrap_or_else(|| vm.call_in_general_loop(code, call))
            }
            _ => vm.call_exotic(call),
        })
    }

    #[inline(never)]
    fn call_in_general_loop(&mut self, code: CodeId, call: &Call) -> JsResult {
        self.enter(code, call, 0).and_then(|()| self.activate(None))
    }

    #[inline(never)]
    fn call_exotic(&mut self, call: &Call) -> JsResult {
        match (&self.object(call.callee).kind, call.new_target) {
            (Kind::Bound(bound), new_target) => {
                let arguments = [&bound.arguments[..], call.arguments].concat();
                let new_target = new_target.map(|target| if target == call.callee { bound.target } else { target });
                self.dispatch_call(&Call { callee: bound.target, this: bound.this, arguments: &arguments, new_target })
            }
            (&Kind::Proxy(proxy), Some(new_target)) => {
                self.proxy_construct(proxy, call.arguments, new_target).map(Value::Object)
            }
            (&Kind::Proxy(proxy), None) if proxy.is_callable => self.proxy_call(proxy, call.this, call.arguments),
            _ => Err(self.not_callable(call.callee.into())),
        }
    }

    #[inline]
    pub fn show_onlooker(&mut self) {
        if let Some(look) = self.onlooker {
            look(self);
        }
    }

    /// Pushes the frame for a call of a closure.
    #[inline]
    pub(super) fn enter(&mut self, id: CodeId, call: &Call, result: Reg) -> JsResult<()> {
        let &Code { kind, parameters, wants_list, registers, name, .. } = self.code(id);
        let this = match call.new_target {
            None if kind.is_class() => {
                return Err(self
                    .type_error(format!("Class constructor {} cannot be invoked without 'new'", self.describe(name))));
            }
            None => call.this,
            Some(_) if kind.role == Role::DerivedConstructor => Value::Empty,
            Some(_) => {
                let prototype = self.prototype_from_constructor(call.new_target, intrinsics::OBJECT_PROTOTYPE)?;
                self.object_create(Some(prototype)).into()
            }
        };
        let base = self.stack.end;
        let frame = Frame {
            code: id,
            closure: call.callee,
            base,
            pc: 0,
            this,
            new_target: call.new_target,
            coroutine: None,
            result,
        };
        self.push_frame(frame, registers)?;
        let given = call.arguments.len().min(parameters.into());
        let places = self.stack.registers[base..base + given].iter_mut();
        places.zip(call.arguments).for_each(|(place, argument)| copy(place, argument));
        if wants_list {
            self.stack.registers[base + usize::from(parameters)] = self.new_array(call.arguments.to_vec()).into();
        }
        Ok(())
    }

    /// A call instruction. Returns whether it pushed a frame for the interpreter to go on with. If not, the register
    /// `result` is filled.
    #[inline]
    pub(super) fn begin_call(
        &mut self,
        [function, this]: [Value; 2],
        arguments: &[Value],
        is_new: bool,
        result: Reg,
    ) -> JsResult<bool> {
        let callee = match function {
            Value::Object(callee) if !is_new || self.is_constructor(function) => callee,
            _ => return Err(self.cannot_call(is_new)),
        };
        let call = Call {
            callee,
            this: if is_new { Value::Undefined } else { this },
            arguments,
            new_target: this.as_object().filter(|_| is_new),
        };
        let place = self.stack.top().base + usize::from(result);
        match self.object(callee).kind {
            Kind::Closure(Closure { code, .. }) if arguments.len() <= MAX_ARGUMENTS => {
                return self.enter(code, &call, result).map(|()| true);
            }
            Kind::Native(Native { behaviour, .. }) if arguments.len() <= MAX_ARGUMENTS => {
                self.spend(1)?;
                *self.heap.drift.unknowns.last_id.get_mut() = None;
                let returned = self.nested(|vm| behaviour(vm, &call));
                self.show_onlooker();
                match returned {
                    Ok(value) if self.heap.drift.unknowns.last_id.get_mut().is_some() => {
                        self.stack.registers[place] = self.after_reading_an_id(value)
                    }
                    Ok(ref value) => copy(&mut self.stack.registers[place], value),
                    Err(abrupt) => return Err(abrupt),
                }
            }
            _ if self.is_callable(function) => self.stack.registers[place] = self.dispatch_call(&call)?,
            _ => return Err(self.cannot_call(is_new)),
        }
        Ok(false)
    }

    #[cold]
    fn cannot_call(&mut self, is_new: bool) -> crate::Abrupt {
        self.type_error(format!("{} is not a {}", self.quoted(), if is_new { "constructor" } else { "function" }))
    }

    pub(super) fn implicit(&mut self, which: Implicit) -> JsResult {
        let frame = self.stack.top();
        Ok(match which {
            Implicit::This if frame.this.is_object() || self.is_strict() => frame.this,
            Implicit::This if frame.this.is_nullish() => intrinsics::GLOBAL.into(),
            Implicit::This => self.to_object(frame.this)?.into(),
            Implicit::NewTarget => frame.new_target.map(Value::Object).unwrap_or_default(),
            Implicit::Callee => frame.closure.into(),
            Implicit::HomeObject => self.closure(frame.closure).home.map(Value::Object).unwrap_or_default(),
        })
    }

    #[inline]
    pub(crate) fn closure(&self, function: Ref) -> &Closure {
        match &self.object(function).kind {
            Kind::Closure(closure) => closure,
            _ => unreachable!("not a closure"),
        }
    }

    pub(super) fn closure_mut(&mut self, function: Ref) -> &mut Closure {
        match &mut self.object_mut(function).kind {
            Kind::Closure(closure) => closure,
            _ => unreachable!("not a closure"),
        }
    }

    pub(crate) fn new_closure(&mut self, code: CodeId, captures: Box<[Ref]>) -> Ref {
        super::creation::closure(
            &mut &mut self.heap,
            (code, &self.realm.codes[code.0 as usize]),
            Captures::of(&captures),
        )
    }

    /// <https://tc39.es/ecma262/#sec-createmappedargumentsobject>, and its unmapped twin.
    pub(super) fn new_arguments(&mut self, list: Value, is_mapped: bool) -> JsResult {
        let values = self.list_from_array_like(list)?;
        let mapped = vec![None; if is_mapped { values.len() } else { 0 }];
        let arguments = self.allocate(Object::new(Some(intrinsics::OBJECT_PROTOTYPE), Kind::Arguments(mapped.into())));
        for (index, &value) in values.iter().enumerate() {
            self.put(arguments, index as u64, value, Attributes::PLAIN);
        }
        self.put(arguments, names::LENGTH, values.len(), Attributes::HIDDEN);
        let poison = Some(intrinsics::THROW_TYPE_ERROR);
        let callee = if is_mapped {
            Property::data(self.stack.top().closure.into(), Attributes::HIDDEN)
        } else {
            Property { content: Content::Accessor { get: poison, set: poison }, attributes: Attributes::CONSTANT }
        };
        self.object_mut(arguments).properties.insert(names::CALLEE, callee);
        self.put(arguments, names::SYMBOL_ITERATOR, intrinsics::ARRAY_VALUES, Attributes::HIDDEN);
        Ok(arguments.into())
    }

    pub(super) fn map_argument(&mut self, arguments: Ref, index: u16, variable: Ref) {
        if let Kind::Arguments(mapped) = &mut self.object_mut(arguments).kind
            && let Some(link) = mapped.get_mut(usize::from(index))
        {
            *link = Some(variable);
        }
    }

    /// What `Function.prototype.toString` gives.
    pub fn function_text(&self, function: Ref) -> String {
        match &self.object(function).kind {
            Kind::Closure(closure) => {
                let Code { source, origin, .. } = self.code(closure.code);
                self.realm.sources[*source as usize].text[origin.start as usize..origin.end as usize].to_owned()
            }
            Kind::Native(_) => {
                let name = self.peek_property(function, names::NAME).map(|name| self.describe(name));
                format!("function {}() {{ [native code] }}", name.unwrap_or_default())
            }
            _ => "function () { [native code] }".into(),
        }
    }

    /// Where a function was written, unless it is native or built in.
    pub fn function_site(&self, mut function: Value) -> Option<Site> {
        loop {
            match self.kind_of(function)? {
                Kind::Closure(closure) => {
                    return Some(self.code(closure.code).site()).filter(|at| !self.is_built_in(at.source));
                }
                Kind::Bound(bound) => function = bound.target.into(),
                _ => return None,
            }
        }
    }
}
