//! What a program prints. Each line is part of an outcome.

use loopcheck_script::{JsResult, Site, Vm};

use crate::agents::emit;
use crate::effect::Effect;
use crate::{Line, host_of};

/// A line is kept for the whole search, so it counts for much more than its time.
const LINE_WORK: u64 = 100;

pub fn print_at(vm: &mut Vm, text: String, at: Site) -> JsResult<()> {
    print_line(vm, Line { text, template: None, at })
}

pub fn print_line(vm: &mut Vm, line: Line) -> JsResult<()> {
    host_of(vm).warm_up(loopcheck_script::Slow::Printing);
    if let Some(print) = host_of(vm).hooks.print {
        return print(vm, line);
    }
    let line = match host_of(vm).seat().tab {
        tab @ 2.. => line.edited(|text| format!("tab {tab}: {text}")),
        1 if is_of_other_tab(&line.text) => {
            return Err(vm.unsupported("under `@tabs`, a line that starts with `tab N: `, as those of other tabs do,"));
        }
        _ => line,
    };
    vm.spend_on_state(LINE_WORK + line.text.len() as u64 / 2).and_then(|()| emit(vm, Effect::Print(line)))
}

/// Writes text that has no line break. The next line starts with it.
pub fn write(vm: &mut Vm, text: &str) {
    host_of(vm).world.open_line.push_str(text);
}

/// Prints what has been written, though no line break has followed it.
pub fn end_line(vm: &mut Vm) -> JsResult<()> {
    if host_of(vm).world.open_line.is_empty() { Ok(()) } else { print_at(vm, String::new(), vm.site()) }
}

/// A line that is being printed, behind what was written since the last.
pub(crate) fn whole_line(vm: &mut Vm, line: Line) -> Line {
    let start = std::mem::take(&mut host_of(vm).world.open_line);
    if start.is_empty() { line } else { line.edited(|rest| format!("{start}{rest}")) }
}

/// Under `@tabs`, whether a tab other than the first has printed this.
pub fn is_of_other_tab(line: &str) -> bool {
    let number = line.strip_prefix("tab ").and_then(|rest| rest.split_once(": "));
    number.is_some_and(|(number, _)| matches!(number.parse(), Ok(2..=u8::MAX)))
}
