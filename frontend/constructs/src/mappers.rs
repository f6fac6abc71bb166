//! Default mappers that a block declares for a type from outside it. The type cannot carry such a
//! mapper, so the maps that use it are spelled out.

use directives::{Category, Direction, MapBehavior, MapModifiers, Operand};
use hir::{
    Block, Clause, ClauseKind, Construct, Item, Map, Mapper, MapperId, Module, RecordId, Type,
};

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

/// The mapper for a type where these default ones are visible. If only its members have one that
/// their types do not carry, it is a new mapper, which applies those.
pub fn default_mapper_among(
    module: &mut Module,
    ty: &Type,
    visible: &[(Type, MapperId)],
) -> Option<MapperId> {
    let own = visible.iter().find(|it| it.0 == *ty).map(|it| it.1);
    let is_any_local =
        visible.iter().any(|(ty, mapper)| local(module, ty, Some(*mapper)).is_some());
    let &Type::Record(record) = ty else { return None };
    if own.is_some() || !is_any_local || !holds_local(module, ty, visible, &mut Vec::new()) {
        return own;
    }
    let (variable, span) = (module.temporary(ty.clone()), module[record].span);
    let whole = whole_item(module, variable, span);
    let name = "default".to_owned();
    let mapper = module.mappers.alloc(Mapper { name, variable, maps: Vec::new(), span });
    // A type may hold its own kind.
    let visible = [visible, &[(ty.clone(), mapper)]].concat();
    let map = |item, mapper| {
        let (modifiers, iterators) = Default::default();
        Map { item, direction: Direction::ToFrom, modifiers, mapper, iterators }
    };
    let mut maps = vec![map(whole.clone(), None)];
    for position in 0..module[record].fields.len() as u32 {
        let place = module.field(whole.place.clone(), position);
        let inner =
            owned_element(&place.ty).and_then(|it| default_mapper_among(module, it, &visible));
        maps.extend(inner.map(|it| map(Item { place, ..whole.clone() }, Some(it))));
    }
    module[mapper].maps = maps;
    Some(mapper)
}

/// The type of the objects that a member is, or owns.
fn owned_element(ty: &Type) -> Option<&Type> {
    match ty {
        Type::Descriptor(it) => it.owns_data.then(|| it.element.innermost()),
        other => Some(other.innermost()),
    }
}

fn holds_local(
    module: &Module,
    ty: &Type,
    visible: &[(Type, MapperId)],
    seen: &mut Vec<RecordId>,
) -> bool {
    let &Type::Record(record) = ty else { return false };
    if let Some(&(_, mapper)) = visible.iter().find(|it| it.0 == *ty) {
        return local(module, ty, Some(mapper)).is_some();
    } else if seen.contains(&record) || module[record].default_mapper.is_some() {
        return false;
    }
    seen.push(record);
    let mut members = module[record].fields.iter().filter_map(|it| owned_element(&it.ty));
    members.any(|it| holds_local(module, it, visible, seen))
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
