//! Default mappers that a block declares for a type from outside it. The type cannot carry such a
//! mapper, so the maps that use it are spelled out.

use directives::{Category, Direction, MapBehavior, MapModifiers, Operand};
use hir::{Block, Clause, ClauseKind, Construct, Item, Map, MapperId, Module, Type};

use crate::{base_variable, element_type, whole_item};

/// The default mapper that is visible for a type, if the type does not carry it.
fn local(module: &Module, ty: &Type, visible: Option<MapperId>) -> Option<MapperId> {
    let Type::Record(record) = ty else { return None };
    visible.filter(|&mapper| module[*record].default_mapper != Some(mapper))
}

/// Whether only a member of this type has such a mapper.
pub fn hides_local_mapper(
    module: &Module,
    ty: &Type,
    visible: &impl Fn(&Type) -> Option<MapperId>,
) -> bool {
    let Type::Record(record) = ty else { return false };
    let mut members = module[*record].fields.iter().map(|field| field.ty.innermost());
    visible(ty).is_none()
        && members.any(|ty| {
            local(module, ty, visible(ty)).is_some() || hides_local_mapper(module, ty, visible)
        })
}

/// The variables that a compute region uses and its clauses do not name.
pub fn unlisted_items(module: &Module, compute: &Construct, body: &Block) -> Vec<Item> {
    let mut used = hir::uses::free_variables(module, body);
    for operand in compute.kinds().flat_map(ClauseKind::operands) {
        if let Operand::Place(place) = operand {
            used.retain(|&variable, _| base_variable(place) != Some(variable));
        }
    }
    used.into_keys().map(|variable| whole_item(module, variable, compute.span)).collect()
}

/// Adds the implicit map of one of those, if the `visible` default mapper is a block's.
pub fn map_by_local_mapper(
    module: &Module,
    compute: &mut Construct,
    item: Item,
    visible: Option<MapperId>,
) {
    let mapper @ Some(_) = local(module, element_type(&item), visible) else { return };
    let behavior = compute.kinds().find_map(|kind| match kind {
        ClauseKind::DefaultMap { category: Category::Aggregate, behavior } => Some(*behavior),
        _ => None,
    });
    let (direction, present) = match behavior {
        None | Some(MapBehavior::Default) => (Direction::ToFrom, false),
        Some(MapBehavior::Map(direction)) => (direction, false),
        Some(MapBehavior::Present) => (Direction::Neither, true),
        Some(_) => return,
    };
    let modifiers = MapModifiers { implicit: true, present, ..MapModifiers::default() };
    let map = Map { item, direction, modifiers, mapper, iterators: Vec::new() };
    compute.clauses.push(Clause { kind: ClauseKind::Map(map), name: "map", span: compute.span });
}
