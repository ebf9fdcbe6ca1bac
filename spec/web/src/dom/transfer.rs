//! `DataTransfer`, and the `files` of a field.
//!
//! <https://html.spec.whatwg.org/multipage/dnd.html#the-datatransfer-interface>

use loopcheck_event_loop::Source;
use loopcheck_host::host_of;
use loopcheck_host::turn::call_back;
use loopcheck_host::work::{Steps, Task, object};
use loopcheck_script::{Call, JsResult, Ref, Value, Vm};

use super::binding::Member::*;
use super::binding::*;
use super::node::*;
use super::reflect::control_type;
use super::{lists, manual};
use crate::idl::{prototype_for_new, prototype_of};

const CLASS: &str = "DataTransfer";
const ITEMS: usize = 0;
const ITEM_LIST: usize = 1;
const DROP_EFFECT: usize = 2;
const EFFECT_ALLOWED: usize = 3;

const ITEM: &str = "DataTransferItem";
const TYPE: usize = 0;
/// A string or a file.
const CONTENT: usize = 1;

pub(super) const TABLES: &[Table] = &[
    (
        CLASS,
        &[
            Property(
                "dropEffect",
                |vm, this, _| Ok(vm.slot(this, DROP_EFFECT)),
                |vm, this, call| set_effect(vm, this, call, DROP_EFFECT, "none copy link move"),
            ),
            Property(
                "effectAllowed",
                |vm, this, _| Ok(vm.slot(this, EFFECT_ALLOWED)),
                |vm, this, call| {
                    set_effect(
                        vm,
                        this,
                        call,
                        EFFECT_ALLOWED,
                        "none copy copyLink copyMove link linkMove move all uninitialized",
                    )
                },
            ),
            Getter("items", |vm, this, _| Ok(vm.slot(this, ITEM_LIST))),
            Getter("types", |vm, this, _| {
                let (files, texts): (Vec<Ref>, _) =
                    objects(vm, vm.slot(this, ITEMS)).into_iter().partition(|&it| is_file(vm, it));
                let mut types: Vec<Value> = texts.into_iter().map(|it| vm.slot(it, TYPE)).collect();
                types.extend((!files.is_empty()).then(|| vm.string("Files")));
                Ok(vm.new_array(types).into())
            }),
            Getter("files", |vm, this, _| {
                let contents = objects(vm, vm.slot(this, ITEMS)).into_iter().map(|it| vm.slot(it, CONTENT));
                file_list(vm, contents.filter(|it| it.is_object()).collect()).map(Value::from)
            }),
            Method("getData", 1, |vm, this, call| {
                let format = format(vm, call)?;
                let found = objects(vm, vm.slot(this, ITEMS)).into_iter().find(|&it| is_text_of(vm, it, Some(&format)));
                Ok(found.map(|it| vm.slot(it, CONTENT)).unwrap_or_else(|| vm.string("")))
            }),
            Action("setData", 2, |vm, this, call| {
                let (format, content) = (format(vm, call)?, vm.to_stored_string(call.argument(1))?);
                clear(vm, this, Some(&format));
                add(vm, this, &format, content);
                Ok(())
            }),
            Action("clearData", 0, |vm, this, call| {
                let format = (!call.argument(0).is_undefined()).then(|| format(vm, call)).transpose()?;
                clear(vm, this, format.as_deref());
                Ok(())
            }),
            // Nothing is dragged, so there is no image to show.
            Action("setDragImage", 3, |vm, _, call| argument_of(vm, call, 0, "Element").map(drop)),
        ],
    ),
    (
        "DataTransferItemList",
        &[
            Method("add", 1, add_item),
            Action("remove", 1, |vm, this, call| {
                let index = vm.to_uint32(call.argument(0))? as usize;
                lists::edit(vm, lists::holder(vm, this), |_, all| (index < all.len()).then(|| all.remove(index)));
                Ok(())
            }),
            Action("clear", 0, |vm, this, _| {
                vm.set_slot(lists::holder(vm, this), ITEMS, Value::Undefined);
                Ok(())
            }),
        ],
    ),
    (
        ITEM,
        &[
            Getter("kind", |vm, this, _| Ok(vm.string(if is_file(vm, this) { "file" } else { "string" }))),
            Getter("type", |vm, this, _| Ok(vm.slot(this, TYPE))),
            Method("getAsFile", 0, |vm, this, _| Ok(nullable(vm.slot(this, CONTENT).as_object()))),
            Action("getAsString", 1, |vm, this, call| {
                if !is_file(vm, this) && vm.is_callable(call.argument(0)) {
                    let steps = Steps::new(&[call.argument(0), vm.slot(this, CONTENT)], |vm, values| {
                        call_back(vm, |vm| vm.call(values[0], Value::Undefined, &values[1..]).map(drop))
                    });
                    let task = Task::new("the text of a transfer", Some(vm.site()), &manual::CLIPBOARD_ASYNC, steps);
                    host_of(vm).queue_task(Source::DomManipulation, task);
                }
                Ok(())
            }),
        ],
    ),
    (
        "HTMLInputElement",
        &[Property(
            "files",
            |vm, this, _| {
                if control_type(vm, this) != "file" {
                    return Ok(Value::Null);
                }
                same_object(vm, this, Rare::Files, |vm| lists::fixed(vm, "FileList", Vec::new(), &[Value::Undefined]))
            },
            |vm, this, call| {
                if !call.argument(0).is_nullish() && control_type(vm, this) == "file" {
                    argument_of(vm, call, 0, "FileList").map(|files| set_rare(vm, this, Rare::Files, files))?;
                }
                Ok(())
            },
        )],
    ),
];

pub(super) fn construct(vm: &mut Vm, call: &Call) -> JsResult {
    let (prototype, none) = (prototype_for_new(vm, call)?, vm.string("none"));
    let transfer = vm.new_record(prototype, CLASS, &[Value::Undefined, Value::Undefined, none, none]);
    let items = lists::live(vm, "DataTransferItemList", transfer);
    vm.set_slot(transfer, ITEM_LIST, items);
    Ok(transfer.into())
}

fn set_effect(vm: &mut Vm, transfer: Ref, call: &Call, slot: usize, allowed: &str) -> JsResult<()> {
    let effect = text(vm, call, 0)?;
    if allowed.split(' ').any(|it| it == effect) {
        set_text(vm, transfer, slot, effect);
    }
    Ok(())
}

/// The first argument, as the type of an item.
fn format(vm: &mut Vm, call: &Call) -> JsResult<String> {
    Ok(match text(vm, call, 0)?.to_ascii_lowercase().as_str() {
        "text" => "text/plain".into(),
        "url" => "text/uri-list".into(),
        other => other.into(),
    })
}

fn is_file(vm: &Vm, item: Ref) -> bool {
    vm.slot(item, CONTENT).is_object()
}

/// Without a format, any text will do.
fn is_text_of(vm: &Vm, item: Ref, format: Option<&str>) -> bool {
    !is_file(vm, item) && format.is_none_or(|format| spells(vm, vm.slot(item, TYPE), format))
}

fn clear(vm: &mut Vm, transfer: Ref, format: Option<&str>) {
    lists::edit(vm, transfer, |vm, all| all.retain(|&it| !is_text_of(vm, object(it), format)));
}

fn add(vm: &mut Vm, transfer: Ref, format: &str, content: Value) -> Value {
    let slots = [vm.string(format), content];
    let item = vm.new_record(prototype_of(vm, ITEM), ITEM, &slots).into();
    lists::edit(vm, transfer, |_, all| all.push(item));
    item
}

fn add_item(vm: &mut Vm, list: Ref, call: &Call) -> JsResult {
    let transfer = lists::holder(vm, list);
    if call.arguments.len() == 1 {
        let file = vm.as_record(call.argument(0), "Blob");
        let file = file.ok_or_else(|| fail(vm, call, "TypeError", "parameter 1 is not of type 'File'."))?;
        let format = vm.get(file, "type").and_then(|it| vm.to_text(it))?;
        return Ok(add(vm, transfer, &format, file.into()));
    }
    let (content, format) = (vm.to_stored_string(call.argument(0))?, text(vm, call, 1)?.to_ascii_lowercase());
    if objects(vm, vm.slot(transfer, ITEMS)).into_iter().any(|it| is_text_of(vm, it, Some(&format))) {
        return Err(fail(vm, call, "NotSupportedError", &format!("An item already exists for type '{format}'.")));
    }
    Ok(add(vm, transfer, &format, content))
}

/// The name of its first file is kept beside them, for the `value` of a field.
fn file_list(vm: &mut Vm, files: Vec<Value>) -> JsResult<Ref> {
    let name = files.first().map(|&file| vm.get(file, "name")).transpose()?;
    Ok(lists::fixed(vm, "FileList", files, &[name.unwrap_or_default()]))
}

pub(super) fn first_name(vm: &Vm, field: Ref) -> Option<String> {
    let name = vm.slot(lists::holder(vm, rare(vm, field, Rare::Files).as_object()?), 1);
    (!name.is_undefined()).then(|| string(vm, name).to_string())
}
