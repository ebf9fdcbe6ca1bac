//! The items between an object's brackets.

use super::layout::Block;
use super::outline::Body;
use super::{Inspector, counted, primitive};
use crate::jobs::PromiseState;
use crate::object::{Content, CursorYields, Kind};
use crate::{JsResult, Key, Ref, Value, Vm, caught};

impl Inspector {
    pub(super) fn show_body(&mut self, vm: &mut Vm, object: Ref, body: Body) -> JsResult<Vec<String>> {
        Ok(match body {
            Body::None => Vec::new(),
            Body::Elements { length } => self.show_elements(vm, object, length)?,
            Body::Bytes => self.show_bytes(vm.buffer_bytes(object)),
            Body::Entries => {
                let collection = vm.collection(object);
                let (entries, is_map) = (collection.entries().collect(), collection.class == "Map");
                self.show_entries(vm, entries, |inspector, vm, (key, value)| {
                    let key = inspector.show_inner(vm, key)?;
                    Ok(if is_map { format!("{key} => {}", inspector.show_inner(vm, value)?) } else { key })
                })?
            }
            Body::Remaining => self.show_remaining(vm, object)?,
            Body::Slots => self.show_slots(vm, object)?,
            Body::Unknown => vec!["<items unknown>".into()],
            Body::Settlement => vec![match vm.promise_state(object.into()) {
                Some(PromiseState::Fulfilled(value)) => self.show_inner(vm, value)?,
                Some(PromiseState::Rejected(reason)) => format!("<rejected> {}", self.show_inner(vm, reason)?),
                _ => "<pending>".into(),
            }],
        })
    }

    pub(super) fn show_property(&mut self, vm: &mut Vm, object: Ref, key: Key) -> JsResult<String> {
        let is_enumerable =
            vm.object(object).properties.get(key).is_some_and(|property| property.attributes.enumerable);
        Ok(format!("{}: {}", primitive::property_name(vm, key, is_enumerable), self.show_own(vm, object, key)?))
    }

    /// An own property's value. It calls no getter.
    fn show_own(&mut self, vm: &mut Vm, object: Ref, key: Key) -> JsResult<String> {
        // Only a module's export can throw here.
        let Ok(property) = caught(vm.get_own_property(object, key))? else { return Ok("<uninitialized>".into()) };
        Ok(match property.map(|property| property.content) {
            Some(Content::Data(value)) => return self.show_inner(vm, value),
            Some(Content::Accessor { get: Some(_), set: Some(_) }) => "[Getter/Setter]",
            Some(Content::Accessor { get: Some(_), .. }) => "[Getter]",
            Some(Content::Accessor { set: Some(_), .. }) => "[Setter]",
            _ => "undefined",
        }
        .into())
    }

    /// A run of holes counts as one item.
    fn show_elements(&mut self, vm: &mut Vm, array: Ref, length: usize) -> JsResult<Vec<String>> {
        let indices = vm.own_keys(array)?.into_iter().filter_map(|key| match key {
            Key::Index(index) => Some(index as usize),
            _ => None,
        });
        let (mut items, mut next, mut indices) = (Vec::new(), 0, indices.peekable());
        while next < length && items.len() < self.options.max_array_length {
            if indices.next_if_eq(&next).is_some() {
                items.push(self.show_own(vm, array, Key::Index(next as u32))?);
                next += 1;
            } else {
                let end = indices.peek().copied().unwrap_or(length);
                items.push(format!("<{}>", counted(end - next, "empty item")));
                next = end;
            }
        }
        items.extend(left_out(length.saturating_sub(next)));
        Ok(items)
    }

    fn show_bytes(&self, bytes: Option<&[u8]>) -> Vec<String> {
        let Some(bytes) = bytes else { return vec!["(detached)".into(), "byteLength: 0".into()] };
        let (shown, rest) = bytes.split_at(bytes.len().min(self.options.max_array_length));
        let mut words: Vec<String> = shown.iter().map(|byte| format!("{byte:02x}")).collect();
        words.extend((!rest.is_empty()).then(|| format!("... {}", counted(rest.len(), "more byte"))));
        vec![format!("[Uint8Contents]: <{}>", words.join(" ")), format!("byteLength: {}", bytes.len())]
    }

    fn show_entries(
        &mut self,
        vm: &mut Vm,
        entries: Vec<(Value, Value)>,
        show: impl Fn(&mut Self, &mut Vm, (Value, Value)) -> JsResult<String>,
    ) -> JsResult<Vec<String>> {
        vm.spend(entries.len() as u64 / 4)?;
        let (shown, rest) = entries.split_at(entries.len().min(self.options.max_array_length));
        shown.iter().map(|&entry| show(self, vm, entry)).chain(left_out(rest.len()).map(Ok)).collect()
    }

    fn show_remaining(&mut self, vm: &mut Vm, iterator: Ref) -> JsResult<Vec<String>> {
        let Some((yields, entries)) = remaining(vm, iterator) else { return Ok(Vec::new()) };
        self.show_entries(vm, entries, |inspector, vm, (key, value)| match yields {
            CursorYields::Keys => inspector.show_inner(vm, key),
            CursorYields::Values => inspector.show_inner(vm, value),
            CursorYields::Entries => {
                let items = vec![inspector.show_inner(vm, key)?, inspector.show_inner(vm, value)?];
                Ok(inspector.lay_out(Block { opening: "[".into(), items, ..Block::default() }))
            }
        })
    }
}

/// The entries ahead of a Map or Set iterator, which stays where it is.
pub(super) fn remaining(vm: &Vm, iterator: Ref) -> Option<(CursorYields, Vec<(Value, Value)>)> {
    let Kind::Cursor(mut cursor) = vm.object(iterator).kind else { return None };
    let is_of_set = cursor.class.starts_with("Set");
    let yields = cursor.yields;
    let entries = std::iter::from_fn(|| vm.advance_cursor(&mut cursor));
    Some((yields, entries.map(|(key, value)| (key, if is_of_set { key } else { value })).collect()))
}

fn left_out(count: usize) -> Option<String> {
    (count > 0).then(|| format!("... {}", counted(count, "more item")))
}

pub(super) fn starts_with_numbers(vm: &mut Vm, list: Ref, count: usize) -> JsResult<bool> {
    for index in 0..count as u32 {
        let content = vm.get_own_property(list, Key::Index(index))?.map(|property| property.content);
        if !matches!(
            content,
            Some(Content::Data(
                Value::Number(_) | Value::Id(_) | Value::Abstract(..) | Value::Symbolic(_) | Value::BigInt(_)
            ))
        ) {
            return Ok(false);
        }
    }
    Ok(true)
}
