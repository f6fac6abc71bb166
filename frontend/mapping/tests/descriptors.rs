//! Plans maps of descriptors, which are built here directly in hir.

use std::sync::Arc;

use abi::map::MapFlags;
use directives::{Direction, Leaf, MapModifiers, Standard};
use hir::{
    Clause, ClauseKind, Construct, Descriptor, DescriptorWord, Item, Map, Module, Place, Type,
};
use mapping::{Entry, Passing, described, plan_compute, plan_data, plan_mapper};
use source::{Diagnostics, Span};

const ATTACH: MapFlags = MapFlags::ATTACH.union(MapFlags::ALWAYS);

fn allocatable(rank: u8) -> Type {
    Type::Descriptor(Arc::new(Descriptor {
        element: Type::F64,
        rank,
        owns_data: true,
        is_polymorphic: false,
    }))
}

/// A variable of a type with an integer and then an allocatable of rank 1.
fn record(module: &mut Module) -> Place {
    let ty = module.record("field", [("steps".into(), Type::I64), ("u".into(), allocatable(1))]);
    let variable = module.temporary(ty);
    module.place(variable)
}

fn map_from(leaf: Leaf, place: &Place) -> Construct {
    let item = Item {
        place: place.clone(),
        sections: Vec::new(),
        text: "u".into(),
        span: Span::NONE,
        id: None,
    };
    let (direction, modifiers) = (Direction::From, MapModifiers::default());
    let map = Map { item, direction, modifiers, mapper: None, iterators: Vec::new() };
    Construct {
        clauses: vec![Clause { kind: ClauseKind::Map(map), name: "map", span: Span::NONE }],
        ..Construct::new(hir::DirectiveId(0), leaf, Standard::OpenMp, Span::NONE)
    }
}

/// The plan of a region that maps the descriptor at `place`, and reads its extent.
fn compute(module: &mut Module, place: &Place) -> (Passing, Vec<Entry>) {
    let body = [described(place, DescriptorWord::Extent(0)).eval()];
    let mut construct = map_from(Leaf::Compute, place);
    let uses = hir::uses::free_variables(module, &body);
    let planned = plan_compute(module, &mut Diagnostics::default(), &mut construct, &body, &uses);
    (planned.captures[0].passing, planned.plan.entries)
}

fn data(module: &mut Module, place: &Place) -> Vec<Entry> {
    plan_data(module, &mut Diagnostics::default(), &mut map_from(Leaf::Data, place)).plan.entries
}

/// Each entry's size, if it is a constant, and its flags.
fn outline(entries: &[Entry]) -> Vec<(Option<i128>, MapFlags)> {
    entries.iter().map(|entry| (entry.size.as_int(), entry.flags - MapFlags::IMPLICIT)).collect()
}

#[test]
fn bounds_always_go_to_the_device_and_the_address_never_comes_back() {
    let mut module = Module::default();
    let whole = record(&mut module);
    let place = module.field(whole, 1);
    let member = MapFlags::member_of(0).unwrap();
    assert_eq!(
        outline(&compute(&mut module, &place).1),
        [
            (Some(48), MapFlags::TARGET_PARAM),
            (Some(8), member | MapFlags::TO),
            (Some(40), member | MapFlags::TO | MapFlags::ALWAYS),
            (None, MapFlags::FROM),
            (Some(48), ATTACH),
        ]
    );
}

#[test]
fn a_descriptor_that_the_region_only_reads_travels_by_value() {
    let mut module = Module::default();
    let variable = module.temporary(allocatable(2));
    let place = module.place(variable);
    let (passing, entries) = compute(&mut module, &place);
    assert_eq!(passing, Passing::Described);
    assert_eq!(outline(&entries)[0], (None, MapFlags::FROM | MapFlags::TARGET_PARAM));
}

#[test]
fn a_data_directive_refreshes_a_descriptor_that_is_present_and_maps_none() {
    let mut module = Module::default();
    let variable = module.temporary(allocatable(2));
    let place = module.place(variable);
    assert_eq!(outline(&data(&mut module, &place)), [(None, MapFlags::FROM), (Some(72), ATTACH)]);
}

#[test]
fn a_record_is_cut_around_a_descriptor_that_owns_its_data() {
    let mut module = Module::default();
    let place = record(&mut module);
    let [whole] = &data(&mut module, &place)[..] else { panic!("a mapper is one entry") };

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
            (Some(48), ATTACH),
        ]
    );
}
