//! Tables of expressions, each with the text that the console shows for its value or for what it throws.

use loopcheck_script::*;

/// A row is `expression ⇒ text`. A row with no expression adds a line to the text above it.
#[track_caller]
pub fn check(table: &str) {
    let mut rows: Vec<(&str, String)> = Vec::new();
    for (expression, text) in table.lines().filter_map(|line| line.split_once("⇒ ")) {
        match (expression.trim(), rows.last_mut()) {
            ("", Some((_, above))) => *above += &format!("\n{text}"),
            (expression, _) => rows.push((expression, text.trim().into())),
        }
    }
    let wrong = rows.into_iter().filter_map(|(expression, expected)| {
        let shown = show(expression);
        (shown != expected).then(|| format!("{expression}\n  shown    {shown}\n  expected {expected}\n"))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "\n{wrong}");
}

fn show(expression: &str) -> String {
    let mut vm = super::machine();
    vm.define_methods(
        intrinsics::GLOBAL,
        &[
            ("show", 1, |vm, call| vm.inspect(call.argument(0)).map(|text| print(vm, text))),
            ("format", 0, |vm, call| vm.format(call.arguments).map(|text| print(vm, text))),
            ("table", 1, |vm, call| vm.format_table(call.argument(0), call.argument(1)).map(|text| print(vm, text))),
            ("clone", 1, |vm, call| {
                vm.structured_clone(call.argument(0))?.map_err(|message| vm.throw(ErrorKind::Error, message))
            }),
        ],
    );
    let program = format!("try {{ show({expression}) }} catch (error) {{ show(error) }}");
    let source = vm.compile(&program, "row.js", Goal::Either).and_then(|source| vm.link().map(|()| source));
    match vm.run_script(source.unwrap_or_else(|error| panic!("{expression}: {}", error.message))) {
        Ok(_) => vm.host_mut::<super::Bare>().lines.remove(0),
        Err(Abrupt::Halt(halt)) => match *halt {
            Halt::Unsupported { feature, .. } => format!("Unsupported {feature}"),
            other => format!("{other:?}"),
        },
        Err(abrupt) => format!("{abrupt:?}"),
    }
}

fn print(vm: &mut Vm, text: String) -> Value {
    vm.host_mut::<super::Bare>().lines.push(text);
    Value::Undefined
}
