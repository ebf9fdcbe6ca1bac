//! The values that a claim's expression has read, by which a reader can see why it is false.

use std::ops::Range;

use crate::bytecode::Op;
use crate::{Value, Vm};

const MOST_OPERANDS: usize = 6;
const MOST_TEXT: usize = 120;

struct Operand {
    span: Range<u32>,
    name: String,
    is_call: bool,
}

#[derive(Default)]
pub(super) struct Operands {
    /// The one that the last instruction reads, with its register.
    coming: Option<(Operand, usize)>,
    /// A call's result may be garbage by the end, so a primitive is put into words at once.
    read: Vec<(Operand, Result<String, Value>)>,
}

impl Vm {
    /// Evaluates an expression by `work`. Gives each variable, property and call in it that is no part of a longer one,
    /// with its value.
    pub fn operands(&mut self, work: impl FnOnce(&mut Vm)) -> Vec<(String, String)> {
        self.log.insert(Box::default()).operands = Some(Operands::default());
        work(self);
        let read = self.log.take().and_then(|log| log.operands).unwrap_or_default().read;
        let is_part = |Operand { span, .. }: &Operand| {
            read.iter().any(|(it, _)| it.span != *span && it.span.start <= span.start && span.end <= it.span.end)
        };
        let mut shown = Vec::<(String, String)>::new();
        for (Operand { name, .. }, value) in read.iter().filter(|(operand, _)| !is_part(operand)) {
            let text = value.clone().or_else(|value| self.hushed(|vm| vm.inspect(value)).0).unwrap_or_default();
            let text = Vec::from_iter(text.lines().map(str::trim)).join(" ");
            let end = text.floor_char_boundary(MOST_TEXT);
            if shown.len() < MOST_OPERANDS && !text.is_empty() && shown.iter().all(|(known, _)| known != name) {
                shown.push((name.clone(), format!("{}{}", &text[..end], if end < text.len() { "…" } else { "" })));
            }
        }
        shown
    }

    /// Call it just before the top frame runs `op`.
    pub(super) fn note_operand(&self, operands: &mut Operands, op: Op, base: usize) {
        let Some((_, origin)) = self.own_origin(0).filter(|_| self.stack.depth() == 1) else { return };
        if let Some((operand, register)) = operands.coming.take() {
            let value = self.stack.registers[register];
            let words = self.short_value(value).ok_or(value);
            // Of `list.every(…)`, it is the list that says something.
            let is_mute = operand.is_call && (words.is_err() || matches!(value, Value::Bool(_)));
            if !is_mute && !self.is_callable(value) && !["Math", "JSON"].contains(&&*operand.name) {
                operands.read.push((operand, words));
            }
        }
        let (dst, is_call) = match op {
            Op::Load { dst, .. }
            | Op::GetGlobal { dst, .. }
            | Op::GetNamed { dst, .. }
            | Op::GetComputed { dst, .. }
            | Op::Probe { dst, .. } => (dst, false),
            Op::Call { dst, .. } | Op::CallWithList { dst, .. } => (dst, true),
            _ => return,
        };
        let name = Some(self.short_name()).filter(|name| !name.is_empty() && name != "undefined");
        let name = name.map(|name| if is_call { format!("{name}(…)") } else { name });
        let span = origin.start..origin.end;
        operands.coming = name.map(|name| (Operand { span, name, is_call }, base + usize::from(dst)));
    }
}
