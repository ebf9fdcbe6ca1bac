//! One function's code while it is being written: instructions, registers, labels and constants.

use std::sync::Arc;

use oxc_span::Span;

use super::control::Control;
use super::scope::Scope;
use super::usage::Usage;
use super::{Compiler, Emitted};
use crate::bytecode::{Code, CodeId, FunctionKind, Handler, Label, Op, Origin, Reg, Role, Run, Test, Use, Variable};
use crate::heap::Cell;
use crate::{ErrorKind, JsString, Key, Value};

pub(super) struct Unit<'a> {
    pub code: Code,
    pub usage: Usage<'a>,
    pub scopes: Vec<Scope>,
    pub parameter_names: Vec<&'a str>,
    pub has_simple_parameters: bool,
    /// In a TypeScript constructor, the parameters that become properties.
    pub parameter_properties: Vec<&'a str>,
    pub controls: Vec<Control<'a>>,
    /// Those of the open blocks, the innermost last.
    pub resources: Vec<super::using::Resource>,
    /// Where an optional chain goes when it is cut short.
    pub chain_end: Option<Label>,
    /// In `list.size = list.size + 1`, the cell of the constant `list`, and the register that has its value already.
    pub loaded_constant: Option<(Variable, Reg)>,
    /// In an async function or generator, what its frame returns when it suspends.
    pub promise: Reg,
    /// At the top level of an `eval`, what holds the value of the last statement that has one.
    pub completion: Option<Reg>,
    pub origin: Origin,
    next_register: u32,
    most_registers: u32,
    /// Until the function is finished, a `Label` is an index into this.
    labels: Vec<Label>,
    /// The last instruction that has one.
    last_target: usize,
}

impl Default for Unit<'_> {
    fn default() -> Self {
        let code = Code {
            kind: FunctionKind::plain(Role::TopLevel),
            is_strict: false,
            name: Value::Undefined,
            length: 0,
            parameters: 0,
            wants_list: false,
            registers: 0,
            ops: Vec::new(),
            quickened: Box::default(),
            is_quick_to_enter: false,
            is_quick_to_construct: false,
            only_reads: false,
            constants: Vec::new(),
            shapes: Vec::new(),
            handlers: Vec::new(),
            captures: Vec::new(),
            live: Vec::new(),
            live_before: Default::default(),
            source: 0,
            origin: Origin::default(),
            origins: Vec::new(),
        };
        let (usage, scopes, controls, origin, labels) = Default::default();
        Unit {
            code,
            usage,
            scopes,
            controls,
            parameter_names: Vec::new(),
            has_simple_parameters: false,
            parameter_properties: Vec::new(),
            resources: Vec::new(),
            chain_end: None,
            loaded_constant: None,
            promise: 0,
            completion: None,
            origin,
            next_register: 0,
            most_registers: 0,
            labels,
            last_target: 0,
        }
    }
}

impl From<Span> for Origin {
    fn from(span: Span) -> Self {
        Origin { start: span.start, end: span.end, at: span.start }
    }
}

/// oxc spells a lone surrogate as U+FFFD and four hex digits, and then U+FFFD itself in the same way.
pub(super) fn decode(text: &str, has_lone_surrogates: bool) -> JsString {
    if !has_lone_surrogates {
        return text.into();
    }
    let mut parts = text.split('\u{FFFD}');
    let mut units: Vec<u16> = parts.next().unwrap_or_default().encode_utf16().collect();
    for (unit, rest) in parts.filter_map(|part| part.split_at_checked(4)) {
        units.extend(u16::from_str_radix(unit, 16).ok().into_iter().chain(rest.encode_utf16()));
    }
    units.into()
}

impl Compiler<'_, '_> {
    pub(super) fn emit(&mut self, op: Op) {
        self.unit.code.ops.push(op);
        self.unit.code.origins.push(self.unit.origin);
    }

    /// Says where the following instructions come from.
    pub(super) fn at(&mut self, origin: impl Into<Origin>) {
        self.unit.origin = origin.into();
    }

    /// The same, for a value that no expression stands for, so that a message quotes nothing.
    pub(super) fn at_unnamed(&mut self, span: Span) {
        self.at(Span::empty(span.start));
    }

    pub(super) fn register(&mut self) -> Reg {
        self.registers(1).first
    }

    /// An overflow wraps here, and is refused when the function is finished.
    pub(super) fn registers(&mut self, count: usize) -> Run {
        let first = self.unit.next_register;
        self.unit.next_register += count as u32;
        self.unit.most_registers = self.unit.most_registers.max(self.unit.next_register);
        if self.unit.next_register > Reg::MAX.into() {
            Run { first: 0, count: 0 }
        } else {
            Run { first: first as Reg, count: count as u16 }
        }
    }

    /// Frees the registers that `body` takes.
    pub(super) fn with_temporaries<T>(&mut self, body: impl FnOnce(&mut Self) -> Emitted<T>) -> Emitted<T> {
        let next_register = self.unit.next_register;
        let result = body(self);
        self.unit.next_register = next_register;
        result
    }

    /// Emits an instruction that writes a new register, and returns that.
    pub(super) fn produce(&mut self, op: impl FnOnce(Reg) -> Op) -> Reg {
        let dst = self.register();
        self.emit(op(dst));
        dst
    }

    pub(super) fn copy(&mut self, dst: Reg, src: Reg) {
        if dst != src {
            self.emit(Op::Move { dst, src });
        }
    }

    /// Says that nothing will read `temporary` again. If it has just been made and copied, it is made in place instead.
    /// A constant is not, since the fast path skips one that is followed by its use.
    pub(super) fn release(&mut self, temporary: Reg) {
        let Unit { code: Code { ops, origins, .. }, last_target, .. } = &mut self.unit;
        if *last_target + 1 < ops.len()
            && let [.., maker, Op::Move { dst: place, src }] = &mut ops[..]
            && let Op::Move { dst, .. }
            | Op::Implicit { dst, .. }
            | Op::Load { dst, .. }
            | Op::Arithmetic { dst, .. }
            | Op::GetNamed { dst, .. }
            | Op::GetComputed { dst, .. }
            | Op::Call { dst, .. }
            | Op::Construct { dst, .. } = maker
            && (*dst, *src) == (temporary, temporary)
        {
            *dst = *place;
            ops.pop();
            origins.pop();
        }
    }

    fn pooled(&mut self, value: Value) -> u32 {
        self.unit.code.constants.push(value);
        self.unit.code.constants.len() as u32 - 1
    }

    pub(super) fn load_constant(&mut self, dst: Reg, value: impl Into<Value>) {
        let index = self.pooled(value.into());
        self.emit(Op::Constant { dst, index });
    }

    pub(super) fn constant(&mut self, value: impl Into<Value>) -> Reg {
        let dst = self.register();
        self.load_constant(dst, value);
        dst
    }

    /// A string constant. It is interned, so that using it as a key costs no lookup.
    pub(super) fn text(&mut self, text: impl Into<JsString>) -> Value {
        let key = self.vm.key(&text.into());
        self.vm.key_value(key)
    }

    pub(super) fn key(&mut self, name: &str) -> Key {
        self.vm.key(name)
    }

    pub(super) fn fail(&mut self, kind: ErrorKind, message: &str) {
        let message = self.text(message);
        let message = self.pooled(message);
        self.emit(Op::Fail { kind, message });
    }

    /// Refuses the program, but only if it gets here.
    pub(super) fn refuse(&mut self, feature: &str) {
        let feature = self.text(feature);
        let feature = self.pooled(feature);
        self.emit(Op::Refuse { feature });
    }

    pub(super) fn label(&mut self) -> Label {
        self.unit.labels.push(0);
        self.unit.labels.len() as Label - 1
    }

    pub(super) fn place(&mut self, label: Label) {
        self.unit.last_target = self.unit.code.ops.len();
        self.unit.labels[label as usize] = self.unit.last_target as Label;
    }

    pub(super) fn jump(&mut self, to: Label) {
        self.emit(Op::Jump { to });
    }

    pub(super) fn jump_if(&mut self, test: Test, src: Reg, to: Label) {
        self.emit(Op::JumpIf { test, src, to });
    }

    /// Emits `body`, to be skipped if `src` passes the test.
    pub(super) fn unless(&mut self, test: Test, src: Reg, body: impl FnOnce(&mut Self) -> Emitted) -> Emitted {
        let end = self.label();
        self.jump_if(test, src, end);
        body(self).map(|()| self.place(end))
    }

    pub(super) fn loop_head(&mut self) -> Label {
        let head = self.label();
        self.place(head);
        self.emit(Op::LoopHead {});
        head
    }

    /// Emits `body` and then `handler`, which runs only if `body` throws.
    pub(super) fn try_catch(
        &mut self,
        exception: Reg,
        body: impl FnOnce(&mut Self) -> Emitted,
        handler: impl FnOnce(&mut Self) -> Emitted,
    ) -> Emitted {
        let (start, after) = (self.unit.code.ops.len() as Label, self.label());
        body(self)?;
        self.jump(after);
        let end = self.unit.code.ops.len() as Label;
        self.unit.code.handlers.push(Handler { start, end, target: end, exception });
        handler(self).map(|()| self.place(after))
    }

    /// Ends the present unit, and goes back to the one around it.
    pub(super) fn finish(&mut self) -> Emitted<CodeId> {
        let Unit { mut code, labels, most_registers, .. } =
            std::mem::replace(&mut self.unit, self.outer.pop().unwrap_or_default());
        let Ok(registers) = Reg::try_from(most_registers.max(code.captures.len() as u32)) else {
            return self.unsupported(
                "a function with more than 65,535 variables and operands",
                Span::empty(code.origin.start),
            );
        };
        (code.registers, code.source) = (registers, self.source);
        for op in &mut code.ops {
            op.uses(|used| {
                if let Use::Jump(label) = used {
                    *label = labels[*label as usize];
                }
            });
        }
        if code.kind.is_async || code.kind.is_generator {
            code.live = self.vm.live_at_suspensions(&code);
        }
        crate::interpret::quicken(&mut code, |text| self.vm.heap.holds(text, |it| matches!(it, Cell::Name(_))));
        let codes = &mut Arc::make_mut(&mut self.vm.realm).codes;
        codes.push(Arc::new(code));
        Ok(CodeId(codes.len() as u32 - 1))
    }
}
