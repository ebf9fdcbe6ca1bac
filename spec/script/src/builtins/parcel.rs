//! A structured clone on its way from one heap to another.

use std::sync::Arc;

use indexmap::IndexSet;
use num_bigint::BigInt;

use crate::builtins::regexp::Pattern;
use crate::object::{Collection, Content, ElementType, Kind, Object, View};
use crate::realm::names;
use crate::{Attributes, Form, JsResult, JsString, Ref, Value, Vm};

/// A value and all that it refers to, without addresses. Equal graphs give equal parcels.
#[derive(Clone, Debug, Hash)]
pub struct Parcel {
    root: Item,
    objects: Arc<[Packed]>,
}

#[derive(Clone, Debug, Hash)]
enum Item {
    /// One that lives in no cell.
    Plain(Value),
    Symbolic(Form),
    Text(JsString),
    BigInt(Arc<BigInt>),
    Object(usize),
}

#[derive(Clone, Debug, Hash)]
struct Packed {
    /// The address of an intrinsic, which is the same in every heap. A host's class has none.
    prototype: Option<u32>,
    shape: Shape,
    /// With whether each is enumerable.
    properties: Vec<(Item, Item, bool)>,
}

#[derive(Clone, Debug, Hash)]
enum Shape {
    Ordinary,
    Array(u32),
    Primitive(Item),
    Error(crate::Site),
    DomException([Item; 2], crate::Site),
    RegExp(Arc<Pattern>),
    Collection(&'static str, Vec<(Item, Item)>),
    Buffer(Vec<u8>),
    View { buffer: Item, offset: usize, length: usize, element: ElementType },
    Record(&'static str, Vec<Item>),
}

struct Packer {
    objects: IndexSet<Ref>,
}

impl Packer {
    fn item(&mut self, vm: &Vm, value: Value) -> Item {
        match value {
            Value::String(text) => Item::Text(vm.text(text).clone()),
            Value::BigInt(number) => Item::BigInt(Arc::clone(vm.big_int(number))),
            Value::Object(object) => Item::Object(self.objects.insert_full(object).0),
            Value::Symbolic(_) if let Some(form) = vm.form(value) => {
                vm.ask(|oracle, _| oracle.send(form));
                Item::Symbolic(form.clone())
            }
            // It is the same in every heap, and steers nothing by being sent.
            // Its name would mean nothing in another heap.
            Value::Abstract(origin, number) if origin.has(crate::symbolic::Tag::Unknown) => {
                Item::Plain(Value::Abstract(origin.signed(crate::symbolic::Sign::Any), number))
            }
            Value::Symbol(_) => unreachable!("a clone holds no symbol"),
            _ => Item::Plain(vm.as_number(value).map_or(value, Value::from)),
        }
    }

    fn object(&mut self, vm: &mut Vm, object: Ref) -> JsResult<Packed> {
        let Object { prototype, kind, .. } = vm.object(object);
        let mut item = |value| self.item(vm, value);
        let shape = match kind {
            Kind::Ordinary => Shape::Ordinary,
            Kind::Array(array) => Shape::Array(array.length),
            Kind::Primitive(value) => Shape::Primitive(item(*value)),
            Kind::Error(site) if let Some(parts) = vm.exception_parts(object) => {
                Shape::DomException(parts.map(item), *site)
            }
            Kind::Error(site) => Shape::Error(*site),
            Kind::RegExp(pattern) => Shape::RegExp(Arc::clone(pattern)),
            Kind::Collection(all) => {
                Shape::Collection(all.class, all.entries().map(|(key, value)| (item(key), item(value))).collect())
            }
            Kind::Buffer(bytes) => Shape::Buffer(bytes.as_deref().unwrap_or_default().to_vec()),
            &Kind::View(View { buffer, offset, length, element }) => {
                Shape::View { buffer: item(buffer.into()), offset, length, element }
            }
            Kind::Record(class, slots) => Shape::Record(class, slots.iter().map(|&slot| item(slot)).collect()),
            _ => unreachable!("a clone holds nothing else"),
        };
        let is_of_host = matches!(shape, Shape::Record(..) | Shape::DomException(..))
            && vm.as_record(object.into(), "Date").is_none();
        let prototype = prototype.filter(|_| !is_of_host).map(|prototype| prototype.0);
        let mut properties = Vec::new();
        if matches!(shape, Shape::Ordinary | Shape::Array(_) | Shape::Error(_)) {
            for key in vm.own_keys(object)? {
                vm.spend(1)?;
                if let Some(property) = vm.get_own_property(object, key)?.filter(|it| it.attributes.configurable)
                    && let Content::Data(value) = property.content
                {
                    let key = vm.key_value(key);
                    properties.push((self.item(vm, key), self.item(vm, value), property.attributes.enumerable));
                }
            }
        }
        Ok(Packed { prototype, shape, properties })
    }
}

impl Vm {
    /// `clone` must hold only what [`Vm::structured_clone`] makes. Packing it runs none of the program's code.
    pub fn pack(&mut self, clone: Value) -> JsResult<Parcel> {
        let mut packer = Packer { objects: IndexSet::new() };
        let (root, mut objects) = (packer.item(self, clone), Vec::new());
        while let Some(&object) = packer.objects.get_index(objects.len()) {
            objects.push(packer.object(self, object)?);
        }
        Ok(Parcel { root, objects: objects.into() })
    }

    pub fn unpack(&mut self, parcel: &Parcel) -> JsResult {
        let objects: Vec<Ref> = parcel.objects.iter().map(|_| self.new_object()).collect();
        let value = |vm: &mut Vm, item: &Item| match item {
            Item::Plain(value) => *value,
            Item::Symbolic(form) => vm.number_of(form.clone()),
            Item::Text(text) => vm.string(text.clone()),
            Item::BigInt(number) => vm.new_big_int((**number).clone()),
            Item::Object(index) => objects[*index].into(),
        };
        for (Packed { prototype, shape, properties }, &object) in parcel.objects.iter().zip(&objects) {
            let mut prototype = prototype.map(Ref);
            let made = match shape {
                Shape::Ordinary => object,
                Shape::Array(length) => {
                    let array = self.new_array(Vec::new());
                    self.set(array, names::LENGTH, *length).map(|()| array)?
                }
                Shape::Primitive(item) => {
                    let primitive = value(self, item);
                    self.to_object(primitive)?
                }
                Shape::Error(site) => self.allocate(Object::new(None, Kind::Error(*site))),
                Shape::DomException(parts, site) => {
                    prototype = self.host.borrow().prototype("DOMException");
                    let parts = parts.each_ref().map(|part| value(self, part));
                    self.new_dom_exception(parts, *site)
                }
                Shape::RegExp(pattern) => self.new_regexp(object, Arc::clone(pattern)),
                Shape::Collection(class, entries) => {
                    let made = self.allocate(Object::new(None, Kind::Collection(Box::new(Collection::new(class)))));
                    for (key, content) in entries {
                        let (key, content) = (value(self, key), value(self, content));
                        self.collection_set(made, key, content);
                    }
                    made
                }
                Shape::Buffer(bytes) => self.new_array_buffer(bytes.clone()),
                &Shape::View { ref buffer, offset, length, element } => {
                    let buffer = value(self, buffer).as_object().expect("a view has a buffer");
                    self.new_view(View { buffer, offset, length, element })
                }
                Shape::Record(class, slots) => {
                    let slots: Vec<_> = slots.iter().map(|slot| value(self, slot)).collect();
                    let interface = self.host.borrow().interface_of_copy(class, &slots);
                    prototype = prototype.or_else(|| self.host.borrow().prototype(interface));
                    self.new_record(object, class, &slots)
                }
            };
            // Objects may form cycles, so each had to have its address before any was made.
            *self.object_mut(object) = Object { prototype, ..self.object(made).clone() };
            for (key, content, is_enumerable) in properties {
                let (key, content) = (value(self, key), value(self, content));
                let key = self.to_key(key)?;
                if *is_enumerable {
                    self.create_data_property(object, key, content)?;
                } else {
                    self.put(object, key, content, Attributes::HIDDEN);
                }
            }
        }
        Ok(value(self, &parcel.root))
    }
}
