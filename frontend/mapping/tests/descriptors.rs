//! Plans maps of descriptors, which are built here directly in hir.

use std::sync::Arc;

use abi::map::MapFlags;
use directives::{Direction, Leaf, MapModifiers, Standard};
use hir::{Clause, ClauseKind, Construct, Descriptor, Item, Map, Module, Place, Type};
use mapping::{Entry, plan_data, plan_mapper};
use source::{Diagnostics, Span};

fn allocatable(rank: u8) -> Type {
    Type::Descriptor(Arc::new(Descriptor { element: Type::F64, rank, owns_data: true }))
}

fn map_from(module: &mut Module, place: Place) -> Vec<Entry> {
    let item = Item { place, sections: Vec::new(), text: "u".into(), span: Span::NONE };
    let (direction, modifiers) = (Direction::From, MapModifiers::default());
    let map = Map { item, direction, modifiers, mapper: None, iterators: Vec::new() };
    let mut construct = Construct {
        leaf: Leaf::Data,
        standard: Standard::OpenMp,
        clauses: vec![Clause { kind: ClauseKind::Map(map), name: "map", span: Span::NONE }],
        is_continuation: false,
        span: Span::NONE,
    };
    let mut diagnostics = Diagnostics::default();
    let planned = plan_data(module, &mut diagnostics, &mut construct);
    assert!(!diagnostics.has_errors() && construct.clauses.is_empty());
    planned.plan.entries
}

/// Each entry's size, if it is a constant, and its flags.
fn outline(entries: &[Entry]) -> Vec<(Option<i128>, MapFlags)> {
    entries.iter().map(|entry| (entry.size.as_int(), entry.flags)).collect()
}

#[test]
fn bounds_always_go_to_the_device_and_the_address_never_comes_back() {
    let mut module = Module::new("test");
    let variable = module.temporary(allocatable(2));
    let place = module.place(variable);
    let member = MapFlags::member_of(0).unwrap();
    assert_eq!(
        outline(&map_from(&mut module, place)),
        [
            (Some(72), MapFlags::empty()),
            (Some(8), member | MapFlags::TO),
            (Some(64), member | MapFlags::TO | MapFlags::ALWAYS),
            (None, MapFlags::FROM),
            (Some(8), MapFlags::ATTACH),
        ]
    );
}

#[test]
fn a_record_is_cut_around_a_descriptor_that_owns_its_data() {
    let mut module = Module::new("test");
    let fields = [("steps".into(), Type::I64), ("u".into(), allocatable(1))];
    let record = module.record("field", fields);
    let variable = module.temporary(record);
    let place = module.place(variable);
    let [whole] = &map_from(&mut module, place)[..] else { panic!("a mapper is one entry") };

    let planned = plan_mapper(&mut module, &mut Diagnostics::default(), whole.expansion.unwrap());
    let both_ways = MapFlags::TO | MapFlags::FROM;
    assert_eq!(planned.whole, MapFlags::empty());
    assert_eq!(
        outline(&planned.plan.entries),
        [
            (Some(8), both_ways),
            (Some(8), MapFlags::TO),
            (Some(40), MapFlags::TO | MapFlags::ALWAYS),
            (None, both_ways),
            (Some(8), MapFlags::ATTACH),
        ]
    );
}
