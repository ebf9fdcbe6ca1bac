//! Segments against the plain walk, on random heaps that are changed, saved and restored.

use std::hash::Hash;

use quickcheck::{Arbitrary, Gen};

use super::{Cell, Heap, Snapshot};
use crate::object::{Array, Elements, Kind, Object};
use crate::{Id, Ref, Value};

const BASE_CELLS: u32 = 6;
const FIELDS: usize = 3;

fn record() -> Cell {
    Cell::Object(Object::new(None, Kind::Record("Test", [Value::Undefined; FIELDS].into())))
}

fn fields(cell: &Cell) -> &[Value] {
    if let Cell::Object(Object { kind: Kind::Record(_, fields), .. }) = cell { fields } else { &[] }
}

fn set(heap: &mut Heap, cell: Ref, field: usize, value: Value) {
    if let Cell::Object(Object { kind: Kind::Record(_, fields), .. }) = heap.write(cell) {
        fields[field] = value;
    }
}

fn below(random: &mut Gen, bound: usize) -> usize {
    u32::arbitrary(random) as usize % bound
}

/// All that the base and `root` reach, and a text that is the same just for heaps of the same shape.
fn survey(heap: &Heap, root: Ref) -> (Vec<Ref>, String) {
    let (mut cells, mut text, mut next) = (Vec::from_iter((0..BASE_CELLS).map(Ref).chain([root])), String::new(), 0);
    while let Some(&cell) = cells.get(next) {
        next += 1;
        for &value in fields(heap.read(cell)) {
            text += &match value {
                Value::Object(it) => {
                    cells.extend((!cells.contains(&it)).then_some(it));
                    format!("{:?}", cells.iter().position(|&known| known == it))
                }
                Value::String(it) => format!("{:?}", heap.read(it)),
                other => format!("{other:?}"),
            };
        }
    }
    (cells, text)
}

fn change(heap: &mut Heap, root: Ref, random: &mut Gen) {
    let (mut cells, _) = survey(heap, root);
    let count = if below(random, 8) == 0 { 120 } else { below(random, 4) };
    for _ in 0..count {
        let [holder, other] = [(); 2].map(|()| cells[cells.len() - 1 - below(random, cells.len())]);
        let value = match below(random, 10) {
            0 => (below(random, 3) as f64).into(),
            1 => Value::Id(Id { counter: 0, number: below(random, 5) as u32 }),
            2 => Value::String(heap.allocate(Cell::String("text".into()))),
            3 => fields(heap.read(other))[0],
            4 => other.into(),
            _ => {
                cells.push(heap.allocate(record()));
                cells[cells.len() - 1].into()
            }
        };
        let vacant = fields(heap.read(holder)).iter().position(|it| it.is_undefined());
        set(heap, holder, vacant.unwrap_or_else(|| below(random, FIELDS)), value);
    }
}

#[test]
fn segments_change_neither_an_identity_nor_what_a_snapshot_holds() {
    let mut replayed = 0;
    for seed in 0..40 {
        let (random, mut heap) = (&mut Gen::from_size_and_seed(usize::MAX, seed), Heap::default());
        (0..BASE_CELLS).for_each(|_| _ = heap.allocate(record()));
        heap.freeze();
        let (mut plain, root) = (heap.fork(), heap.allocate(record()));
        let mut states: Vec<(Snapshot, String)> = vec![(heap.snapshot(0), survey(&heap, root).1)];
        for _ in 0..60 {
            let (snapshot, shape) = &states[states.len() - 1 - below(random, states.len().min(4))];
            heap.restore(snapshot);
            assert_eq!(survey(&heap, root).1, *shape);
            change(&mut heap, root, random);
            if below(random, 10) == 0 {
                heap.collect(0, |tracer| root.hash(tracer));
            }
            let (within_turn, cost) = heap.digest(|tracer| root.hash(tracer));
            let (identity, _) = heap.identity(|tracer| root.hash(tracer));
            states.push((heap.snapshot(0), survey(&heap, root).1));

            plain.restore(&states[states.len() - 1].0);
            plain.dissolve_all();
            let (expected, plain_cost) = plain.digest(|tracer| root.hash(tracer));
            assert_eq!((identity, within_turn), (expected, expected), "seed {seed}");
            plain.collect(0, |tracer| root.hash(tracer));
            assert_eq!(heap.young_count(), plain.young_count(), "garbage was kept, with seed {seed}");
            replayed += usize::from(2 * cost < plain_cost);
        }
    }
    assert!(replayed > 500, "segments spared most of the work only {replayed} times");
}

#[test]
fn states_over_different_start_ups_stay_apart() {
    let mut heap = Heap::default();
    let global = heap.allocate(record());
    heap.freeze();
    let states = [1.0, 2.0].map(|number| {
        heap.restore(&Snapshot::default());
        let cell = heap.allocate(record());
        set(&mut heap, global, 0, cell.into());
        set(&mut heap, cell, 0, Value::from(number));
        heap.freeze_start();
        set(&mut heap, cell, 1, Value::Null);
        (heap.identity(|_| {}).0, heap.snapshot(0), cell, number)
    });
    assert_ne!(states[0].0, states[1].0);
    let mut fork = heap.fork();
    for (identity, snapshot, cell, number) in states.iter().chain(&states) {
        fork.restore(snapshot);
        assert_eq!(fields(fork.read(*cell))[..2], [Value::from(*number), Value::Null]);
        assert_eq!(fork.identity(|_| {}).0, *identity);
    }
    fork.restore(&Snapshot::default());
    assert!(fields(fork.read(global))[0].is_undefined());
}

/// A proof of endlessness leaves abstract values in whatever the turn was building.
#[test]
fn values_that_once_drifted_are_kept_in_segments() {
    let mut heap = Heap::default();
    let mut last = heap.allocate(record());
    heap.freeze();
    for number in 0..1000 {
        let next = heap.allocate(record());
        set(&mut heap, last, 0, next.into());
        set(&mut heap, next, 1, Value::Abstract(crate::Origin(1 << 13), number.into()));
        last = next;
    }
    let (identity, whole) = heap.identity(|_| {});
    let (digest, cost) = heap.digest(|_| {});
    assert!(digest == identity && 10 * cost < whole, "{cost} of {whole}");
    heap.drift.is_on = true;
    assert_eq!(heap.digest(|_| {}).1, whole);
}

fn elements(heap: &mut Heap, array: Ref) -> &mut Elements {
    let Cell::Object(Object { kind: Kind::Array(array), .. }) = heap.write(array) else { unreachable!() };
    &mut array.elements
}

#[test]
fn chunks_change_neither_an_identity_nor_what_is_kept_alive() {
    for seed in 0..40 {
        let (random, mut heap) = (&mut Gen::from_size_and_seed(usize::MAX, seed), Heap::default());
        let array = heap.allocate(Cell::Object(Object::new(None, Kind::Array(Array::of(Vec::new())))));
        heap.freeze();
        let (mut plain, mut states) = (heap.fork(), vec![Snapshot::default()]);
        for _ in 0..80 {
            heap.restore(&states[states.len() - 1 - below(random, states.len().min(3))]);
            let old = elements(&mut heap, array).to_vec();
            let items = (0..below(random, 6)).map(|_| match below(random, 6) {
                0 => Value::Id(Id { counter: 0, number: below(random, 5) as u32 }),
                1 => Value::String(heap.allocate(Cell::String("text".into()))),
                2 => old.get(below(random, old.len() + 1)).copied().unwrap_or_default(),
                3 => Value::Abstract(crate::Origin(1 << 13), below(random, 3) as f64),
                _ => heap.allocate(record()).into(),
            });
            let items: Vec<_> = items.collect();
            let start = [0, old.len(), old.len(), below(random, old.len() + 1)][below(random, 4)];
            elements(&mut heap, array).replace(start..old.len().min(start + below(random, 3)), &items);
            let (identity, _) = heap.identity(|_| {});
            states.push(heap.snapshot(0));

            plain.restore(&states[states.len() - 1]);
            *elements(&mut plain, array) = elements(&mut plain, array).to_vec().into();
            plain.dissolve_all();
            assert_eq!(plain.identity(|_| {}).0, identity, "seed {seed}");
            plain.collect(0, |_| {});
            assert_eq!(heap.young_count(), plain.young_count(), "seed {seed}");
        }
        assert!(elements(&mut heap, array).has_chunks());
    }
}

#[test]
fn a_heap_that_grows_a_little_in_each_turn_keeps_few_segments() {
    let mut heap = Heap::default();
    let mut last = heap.allocate(record());
    heap.freeze();
    let mut cost = 0;
    for _ in 0..1000 {
        let next = heap.allocate(record());
        set(&mut heap, last, 0, next.into());
        (last, cost) = (next, heap.identity(|_| {}).1);
        heap.snapshot(0);
    }
    let segments = heap.segments.iter().count();
    assert!(cost / segments > 256, "{segments} segments for {cost} bytes");
}
